"""AutoEQA: extractive question answering, learned from questions and passages without answers.

Python imports this file at every start (see `_compat`), so it imports nothing up front.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from autoeqa_allennlp.api import AutoEQA, Library

__version__ = "0.1.0"
__all__ = ["AutoEQA", "Library"]


def __getattr__(name: str) -> object:
    if name in __all__:
        from autoeqa_allennlp import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
