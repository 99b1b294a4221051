"""Installs AllenNLP, spaCy's pipeline and the retriever's encoder. Safe to repeat."""

import argparse
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from pathlib import Path

from autoeqa_allennlp._compat import PTH_LINE
from autoeqa_allennlp.common.languages import load_language_table
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.parsing.parser import DEFAULT_PIPELINE
from autoeqa_allennlp.retrieval.embeddings import download_model

_ALLENNLP_VERSIONS = {"allennlp": "2.10.1", "allennlp-models": "2.10.1", "cached-path": "1.8.10"}
_PIPELINE_VERSION = "3.8.0"


def configure_parser(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments to `parser`."""
    parser.add_argument(
        "--language", metavar="CODE", help="also install this language's pipeline, such as de"
    )


def run_command(args: argparse.Namespace) -> int:
    """Runs this command with the parsed `args`, and returns the exit status."""
    wheels = [
        f"{name}=={v}"
        for name, v in _ALLENNLP_VERSIONS.items()
        if _get_installed_version(name) != v
    ]
    if wheels:
        # Their own pins would downgrade torch and transformers.
        _run_subprocess(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", *wheels)
    (_get_site_packages() / "autoeqa_allennlp_compat.pth").write_text(PTH_LINE)
    _install_pipeline(DEFAULT_PIPELINE)
    if args.language:
        _install_language(args.language)
    try:
        download_model()
    except AutoEQAError as error:  # only retrieval needs it
        print(error, file=sys.stderr)
    print("AutoEQA is ready.")
    return 0


def _install_language(code: str) -> None:
    entry = load_language_table().get(code, {})
    if not entry.get("pipeline"):
        print(f"spaCy has no parser for {code!r}, so its candidates will be n-grams.")
        return
    if requirements := entry.get("requirements"):
        _run_subprocess(sys.executable, "-m", "pip", "install", "--quiet", *requirements)
    _install_pipeline(entry["pipeline"])


def _install_pipeline(name: str) -> None:
    """spaCy downloads from GitHub. conda-forge has most builds too, and is more often mirrored."""
    if _get_installed_version(name) is not None:
        return
    with tempfile.TemporaryDirectory() as temporary_directory:
        prefix = Path(temporary_directory, "pipeline")
        package = f"spacy-model-{name}={_PIPELINE_VERSION}"
        command = "micromamba", "create", "-qyp", prefix, "-c", "conda-forge", "--no-deps", package
        if not shutil.which("micromamba") or subprocess.run(command, check=False).returncode:
            _run_subprocess(sys.executable, "-m", "spacy", "download", name)
            return
        # The metadata goes last, as it marks the pipeline as installed.
        for entry in name, f"{name}-{_PIPELINE_VERSION}.dist-info":
            shutil.copytree(prefix / entry, _get_site_packages() / entry, dirs_exist_ok=True)


def _get_site_packages() -> Path:
    """Returns the directory in which pip installed this package."""
    is_user_install = Path(__file__).is_relative_to(site.getusersitepackages())
    return Path(site.getusersitepackages() if is_user_install else sysconfig.get_path("purelib"))


def _get_installed_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _run_subprocess(*command: str) -> None:
    if subprocess.run(command, check=False).returncode:
        raise AutoEQAError(
            f"`{' '.join(command)}` failed. Fix the cause, and run `autoeqa setup` again."
        )
