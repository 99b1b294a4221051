"""Loads a pretrained model, config or tokenizer of transformers."""

from pathlib import Path
from typing import Any

from autoeqa_allennlp.common.archive_restrictions import is_untrusted
from autoeqa_allennlp.errors import AutoEQAError


def load_pretrained(auto_class: Any, name: str, **options: Any) -> Any:
    """Calls `auto_class.from_pretrained`, without running code that the checkpoint contains.

    # Parameters

    auto_class : `Any`
        A class such as `AutoTokenizer`.
    name : `str`
        A name on the model hub, or a directory.
    options : `Any`
        Passed to `from_pretrained`.
    """
    if is_untrusted(name) and not Path(name).is_dir():
        raise AutoEQAError(f"The archive does not contain the encoder directory {name!r}.")
    try:
        return auto_class.from_pretrained(name, trust_remote_code=False, **options)
    except OSError as error:
        raise AutoEQAError(
            f"Cannot load the encoder {name!r}: it is not a directory, and the model hub does not"
            " have it or is unreachable. Download it elsewhere, and name its directory."
        ) from error
