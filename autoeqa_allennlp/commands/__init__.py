"""The `autoeqa` command. Each subcommand has `configure_parser` and `run_command`."""
