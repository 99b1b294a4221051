"""Restrictions that apply while a model is constructed from an archive's config.

They are scoped to the loading thread, and exempt the names that the user passed as overrides.
"""

import re
import sys
from collections.abc import Iterator, Set
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from autoeqa_allennlp.errors import AutoEQAError

MAX_NESTING_DEPTH = 8
_NETWORK_EVENTS = "connect getaddrinfo gethostbyaddr gethostbyname sendmsg sendto".split()
_FORBIDDEN_EVENTS = {
    **{f"socket.{name}": "open a network connection" for name in _NETWORK_EVENTS},
    "pickle.find_class": "unpickle an object",
}

_trusted_names: ContextVar[tuple[Set[str], ...]] = ContextVar("trusted_names", default=())
"""One set for each archive that is being loaded, the outermost first."""


@contextmanager
def restrict_loading(trusted_names: Set[str]) -> Iterator[None]:
    """Forbids network connections, unpickling and untrusted names within the block.

    # Parameters

    trusted_names : `Set[str]`
        The strings in the user's own overrides.
    """
    enclosing = _trusted_names.get()
    if len(enclosing) >= MAX_NESTING_DEPTH:
        raise AutoEQAError(f"Archives are nested more than {MAX_NESTING_DEPTH} deep.")
    _install_audit_hook()
    with _trusted_names.set((*enclosing, trusted_names)):
        yield


def is_untrusted(name: str) -> bool:
    """Returns whether an archive is being loaded and `name` did not come from the user.

    # Parameters

    name : `str`
        A string from a config.
    """
    scopes = _trusted_names.get()
    return bool(scopes) and not any(name in names for names in scopes)


def check_pipeline_name(name: str) -> None:
    """Raises `AutoEQAError` if an archive names anything but an installed spaCy pipeline.

    spaCy would import any installed package, or call the functions that a directory names.

    # Parameters

    name : `str`
        The argument for `spacy.load`.
    """
    if is_untrusted(name) and not re.fullmatch("blank:[a-z]{2,3}", name):
        from spacy.util import get_installed_models

        if name not in get_installed_models():
            raise AutoEQAError(
                f"The archive's pipeline {name!r} is not an installed spaCy pipeline. Install it"
                " with `spacy download`, or with `spacy package` and pip if it is a directory."
            )


@cache
def _install_audit_hook() -> None:
    def check_event(event: str, arguments: tuple) -> None:
        if event in _FORBIDDEN_EVENTS and _trusted_names.get():
            raise AutoEQAError(f"Loading an archive may not {_FORBIDDEN_EVENTS[event]}.")

    sys.addaudithook(check_event)
