"""From scored character spans to predictions."""
