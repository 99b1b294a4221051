"""Loads an `hf:` reader. For the CPU it is converted to ONNX once, and cached."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from autoeqa_allennlp import __version__
from autoeqa_allennlp.common.cache import Cache
from autoeqa_allennlp.common.fingerprint import compute_fingerprint
from autoeqa_allennlp.inference.review import Review
from autoeqa_allennlp.start_end.onnx_reader import load_onnx_reader
from autoeqa_allennlp.start_end.reader import StartEndReader

_MAX_CACHED_READERS = 4
_EXPORTER_PATH = Path(__file__).parent.parent / "encoder/onnx_export.py"


def load_stock_reader(name: str, cuda_device: int) -> StartEndReader:
    """Returns the reader `name`, which is on the hub or a directory, on `cuda_device`."""
    entry = _find_cache_entry(name) if cuda_device < 0 else None
    if entry is not None and entry.is_dir():
        try:
            return load_onnx_reader(entry, Review())
        except Exception:  # neither ONNX Runtime nor tokenizers has a narrower class
            shutil.rmtree(entry, ignore_errors=True)

    from autoeqa_allennlp.encoder.question_answering import StartEndEncoder

    encoder = StartEndEncoder(name).eval()
    encoder.require_pretrained_head()
    if cuda_device >= 0:
        return StartEndReader(encoder.splitter, encoder.to(cuda_device).compute_logits)
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory, "onnx")
        if not encoder.try_save_onnx(directory):
            return StartEndReader(encoder.splitter, encoder.compute_logits)
        if entry is not None:
            _store_entry(directory, entry)
        return load_onnx_reader(directory, Review())


def _find_cache_entry(name: str) -> Path | None:
    """Its name changes with the model's revision on the hub, or with the files of its directory."""
    if not (cache := Cache()).is_enabled:
        return None
    try:
        version = _get_version(name)
    except OSError, ValueError:  # transformers then reports why `name` does not load
        return None
    return cache.path.parent / "readers" / compute_fingerprint(version, __version__, _EXPORTER_PATH)


def _get_version(name: str) -> object:
    if (directory := Path(name)).is_dir():
        statuses = {str(path.resolve()): path.stat() for path in directory.iterdir()}
        return sorted((path, s.st_size, s.st_ctime_ns) for path, s in statuses.items())
    from huggingface_hub import hf_hub_download

    return hf_hub_download(name, "config.json")  # the path has the commit's hash


def _store_entry(directory: Path, entry: Path) -> None:
    """The entry appears whole or not at all. The oldest ones are evicted."""
    with suppress(OSError):
        entry.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        entry.parent.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=entry.parent) as staging_directory:
            Path(shutil.copytree(directory, Path(staging_directory, "entry"))).rename(entry)
        entries = sorted(entry.parent.iterdir(), key=lambda path: path.stat().st_mtime)
        for path in entries[:-_MAX_CACHED_READERS]:
            shutil.rmtree(path)
