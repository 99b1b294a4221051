"""The HTTP server of `autoeqa serve`."""
