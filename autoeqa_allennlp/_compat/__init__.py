"""Lets the unmodified AllenNLP 2.10.1 wheels run on today's torch, transformers and Python.

Some of AllenNLP's modules fail before it loads any plugin. So `autoeqa setup` writes a `.pth` file
that calls `install` when Python starts. Nothing more happens until AllenNLP is imported.
"""

import sys

PTH_LINE = (
    "import importlib.util; importlib.util.find_spec('autoeqa_allennlp')"
    " and importlib.import_module('autoeqa_allennlp._compat').install()\n"
)


class _Finder:
    def find_spec(self, name: str, path: list[str] | None, target: object = None) -> object:
        if not name.startswith("allennlp."):
            return None
        from autoeqa_allennlp._compat.patches import find_patched_spec

        return find_patched_spec(name, path)


def install() -> None:
    """Adds the import hook that patches AllenNLP's modules, unless it is already there."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())  # type: ignore[arg-type]
