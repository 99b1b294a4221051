"""Escapes user text for display in a terminal."""

import logging
import unicodedata


def escape_control_characters(text: str) -> str:
    """Returns `text` on one line, with its control characters written as escape sequences."""
    return "".join(
        ascii(character)[1:-1] if unicodedata.category(character) in ("Cc", "Cs") else character
        for character in " ".join(text.split())
    )


class EscapingFormatter(logging.Formatter):
    """Applies `escape_control_characters` to log messages."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return escape_control_characters(record.message)
