"""Packs the code, data, parses and weights for `run_offline.py`, which needs no network."""

import argparse
import json
import os
import shutil
import tempfile
from pathlib import Path

from allennlp.common import Params
from allennlp.data import DatasetReader
from timing import ROOT
from transformers import AutoModelForMaskedLM, AutoTokenizer

import autoeqa_allennlp.plugin  # noqa: F401

CONFIG_NAMES = "paper_base", "autoeqa_gpu", "autoeqa_base"
SOURCE_DIRECTORIES = "autoeqa_allennlp", "benchmarks", "fixtures", "tests", "training_config"


def copy_source(directory: Path) -> None:
    ignore = shutil.ignore_patterns("__pycache__")
    for name in SOURCE_DIRECTORIES:
        shutil.copytree(ROOT / name, directory / name, ignore=ignore)
    shutil.copy(ROOT / "pyproject.toml", directory)


def pack_config(name: str, directory: Path, data_paths: list[str], encoder: str | None) -> None:
    """Saves the config's encoder, fills the cache with its candidates, and points it to both."""
    reader_params = Params.from_file(ROOT / f"training_config/{name}.jsonnet")["dataset_reader"]
    encoder = encoder or reader_params["encoder"]
    encoder_path = f"encoders/{Path(encoder).name}"
    if not (directory / encoder_path).exists():
        for loader in AutoTokenizer, AutoModelForMaskedLM:
            loader.from_pretrained(encoder).save_pretrained(directory / encoder_path)
    reader_params["encoder"] = None
    reader = DatasetReader.from_params(reader_params)
    for path in data_paths:
        reader.generate_candidates(reader.read_examples(directory / path))
    changes = f"encoder:: {json.dumps(encoder_path)}, train_data_path: {json.dumps(data_paths[0])}"
    config = f"(import 'training_config/{name}.jsonnet') + {{ {changes} }}\n"
    (directory / f"{name}.jsonnet").write_text(config)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="the training questions")
    parser.add_argument("test", type=Path, help="the questions to report on, with answers")
    parser.add_argument("output", type=Path, help="the .tar file to write")
    parser.add_argument("--encoder", help="replaces the encoder of every config")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        os.environ["AUTOEQA_CACHE"] = str(directory / "cache")
        copy_source(directory)
        data_paths = [f"{part}/{getattr(args, part).name}" for part in ("train", "test")]
        for source, path in zip((args.train, args.test), data_paths, strict=True):
            (directory / path).parent.mkdir()
            shutil.copy(source, directory / path)
        for name in CONFIG_NAMES:
            pack_config(name, directory, data_paths, args.encoder)
        print(shutil.make_archive(str(args.output).removesuffix(".tar"), "tar", directory))


if __name__ == "__main__":
    main()
