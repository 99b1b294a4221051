"""One patch for each AllenNLP module that needs it.

A patch is a generator: what precedes its `yield` runs before the module's body, the rest after it.
"""

import logging
import os
import sys
import tarfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType, SimpleNamespace
from typing import Any

from autoeqa_allennlp.common.archive_restrictions import check_pipeline_name
from autoeqa_allennlp.common.garbage_collection import suspend_garbage_collection
from autoeqa_allennlp.common.process import configure_process
from autoeqa_allennlp.errors import AutoEQAError

Patch = Callable[[Any], Iterator[None]]
_PATCHES: dict[str, Callable[[ModuleType], AbstractContextManager[None]]] = {}


class _PatchingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        with _PATCHES[self.name](module):
            super().exec_module(module)


def find_patched_spec(name: str, path: list[str] | None) -> ModuleSpec | None:
    """Returns a spec whose loader applies the module's patch, or `None` if it has no patch.

    # Parameters

    name : `str`
        The module's qualified name.
    path : `list[str] | None`
        The `__path__` of its package.
    """
    spec = PathFinder.find_spec(name, path) if name in _PATCHES else None
    if spec is not None and spec.origin is not None:
        spec.loader = _PatchingLoader(name, spec.origin)
    return spec


def _register_patch(*modules: str) -> Callable[[Patch], Patch]:
    def register(patch: Patch) -> Patch:
        _PATCHES.update({f"allennlp.{name}": contextmanager(patch) for name in modules})
        return patch

    return register


@contextmanager
def _add_temporarily(namespace: dict[str, Any], missing: dict[str, Any]) -> Iterator[None]:
    """Adds to `namespace` what it lacks of `missing`, for the duration of one import."""
    added = {name: value for name, value in missing.items() if name not in namespace}
    namespace.update(added)
    try:
        yield
    finally:
        for name in added:
            del namespace[name]


@_register_patch("__main__")
def _hide_user_error_tracebacks(module: Any) -> Iterator[None]:
    yield
    run = module.run

    def run_command() -> None:
        configure_process()
        with suspend_garbage_collection():
            import allennlp.commands  # noqa: F401
        try:
            run()
        except AutoEQAError as error:
            sys.exit(f"allennlp: {error}")

    module.run = run_command


@_register_patch("common.logging")
def _quiet_training_console(module: Any) -> Iterator[None]:
    """Training logs hundreds of lines. Unless a level is set, only its file gets those."""
    yield
    prepare_global_logging = module.prepare_global_logging

    def is_for_user(record: logging.LogRecord) -> bool:
        is_ours = record.name.startswith("autoeqa_allennlp")
        return record.levelno >= (logging.WARNING if is_ours else logging.ERROR)

    def prepare_quiet_logging(*args: Any, **kwargs: Any) -> None:
        prepare_global_logging(*args, **kwargs)
        has_level = os.environ.keys() & {"ALLENNLP_DEBUG", "ALLENNLP_LOG_LEVEL"}
        if "autoeqa_allennlp.plugin" in sys.modules and not has_level:
            warnings.filterwarnings("ignore", category=FutureWarning, module="allennlp")
            logging.getLogger("transformers").setLevel(logging.ERROR)
            for handler in logging.getLogger().handlers:
                if not isinstance(handler, logging.FileHandler):
                    handler.addFilter(is_for_user)

    module.prepare_global_logging = prepare_quiet_logging


@_register_patch("common.push_to_hf")
def _restore_hub_client_names(module: Any) -> Iterator[None]:
    import huggingface_hub

    with _add_temporarily(vars(huggingface_hub), {"HfFolder": None, "Repository": None}):
        yield


@_register_patch(
    "data.image_loader", "modules.vision.grid_embedder", "modules.vision.region_detector"
)
def _stub_torchvision(module: Any) -> Iterator[None]:
    class StubModule(ModuleType):
        def __getattr__(self, name: str) -> Any:
            if name.startswith("__"):
                raise AttributeError(name)
            return self

        def __call__(self, *args: Any, **kwargs: Any) -> None:
            raise ImportError("This part of AllenNLP needs `pip install torchvision`.")

    names = [] if find_spec("torchvision") else ["", ".ops", ".ops.boxes"]
    with _add_temporarily(
        sys.modules, {f"torchvision{name}": StubModule("torchvision") for name in names}
    ):
        yield


@_register_patch("training.optimizers")
def _restore_adamw(module: Any) -> Iterator[None]:
    import torch
    from transformers import Adafactor  # noqa: F401  (may replace `sys.modules["transformers"]`)

    class AdamW(torch.optim.AdamW):
        def __init__(self, params: Any, correct_bias: bool = True, **kwargs: Any) -> None:
            if not correct_bias:
                raise ValueError("correct_bias=false is not available with this transformers.")
            super().__init__(params, **kwargs)

    with _add_temporarily(vars(sys.modules["transformers"]), {"AdamW": AdamW}):
        yield


@_register_patch("common.plugins")
def _remove_default_plugin(module: Any) -> Iterator[None]:
    """Importing all of allennlp_models downloads data, and needs `pkg_resources`."""
    yield
    module.DEFAULT_PLUGINS = tuple(p for p in module.DEFAULT_PLUGINS if p != "allennlp_models")


@_register_patch("models.archival")
def _restrict_archive_loading(module: Any) -> Iterator[None]:
    yield
    from autoeqa_allennlp._compat.archival import compact_after_archiving, restrict_load_archive
    from autoeqa_allennlp._compat.archive_config import read_archive_params

    module.load_archive = restrict_load_archive(module.load_archive)
    module.archive_model = compact_after_archiving(module.archive_model)
    module.Params = SimpleNamespace(from_file=read_archive_params)
    # Weights barely compress, and decompression would slow down every load.
    module.tarfile = SimpleNamespace(open=partial(tarfile.open, compresslevel=0))


@_register_patch("commands.predict", "commands.evaluate")
def _guard_output_files(module: Any) -> Iterator[None]:
    yield
    from autoeqa_allennlp._compat.output_guards import guard_output_files

    name = "_predict" if module.__name__.endswith("predict") else "evaluate_from_args"
    setattr(module, name, guard_output_files(getattr(module, name)))


@_register_patch("training.util")
def _guard_run_directory(module: Any) -> Iterator[None]:
    yield
    from autoeqa_allennlp._compat.output_guards import guard_run_directory

    module.create_serialization_dir = guard_run_directory(module.create_serialization_dir)


@_register_patch("common.registrable")
def _restrict_type_names(module: Any) -> Iterator[None]:
    """AllenNLP imports any dotted name that a config gives as a type."""
    yield
    resolve_class_name = module.Registrable.resolve_class_name.__func__

    def resolve_checked_name(cls: type, name: str) -> Any:
        from autoeqa_allennlp._compat.archive_config import check_type_name

        check_type_name(name, cls)
        return resolve_class_name(cls, name)

    module.Registrable.resolve_class_name = classmethod(resolve_checked_name)


@_register_patch("common.util")
def _restrict_pipeline_names(module: Any) -> Iterator[None]:
    yield
    get_spacy_model = module.get_spacy_model

    def get_checked_model(spacy_model_name: str, *args: Any, **kwargs: Any) -> Any:
        check_pipeline_name(spacy_model_name)
        return get_spacy_model(spacy_model_name, *args, **kwargs)

    module.get_spacy_model = get_checked_model


@_register_patch("common.cached_transformers")
def _restore_tokenizer_methods(module: Any) -> Iterator[None]:
    yield
    get_tokenizer = module.get_tokenizer

    def add_special_tokens(tokenizer: Any, ids: list[int]) -> list[int]:
        sample = tokenizer("a", return_special_tokens_mask=True)
        token_index = sample["special_tokens_mask"].index(0)
        return [*sample["input_ids"][:token_index], *ids, *sample["input_ids"][token_index + 1 :]]

    def get_complete_tokenizer(model_name: str, **kwargs: Any) -> Any:
        kwargs.pop("add_special_tokens", None)  # it had no effect here, and is now an error
        tokenizer = get_tokenizer(model_name, **kwargs)
        type(tokenizer).encode_plus = type(tokenizer).__call__
        type(tokenizer).build_inputs_with_special_tokens = add_special_tokens
        return tokenizer

    module.get_tokenizer = get_complete_tokenizer


@_register_patch("training.learning_rate_schedulers.pytorch_lr_schedulers")
def _ignore_verbose_argument(module: Any) -> Iterator[None]:
    yield
    import torch

    def initialize_scheduler(
        self: Any, optimizer: module.Optimizer, verbose: bool = False, **kwargs: Any
    ) -> None:
        self.lr_scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, **kwargs)

    module.ReduceOnPlateauLearningRateScheduler.__init__ = initialize_scheduler
