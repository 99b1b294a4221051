"""Writes a start/end reader as a model of transformers and as ONNX."""

import argparse
import tempfile
from pathlib import Path

from autoeqa_allennlp.archives import import_allennlp
from autoeqa_allennlp.commands import options
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.inference.review import Review


def configure_parser(parser: argparse.ArgumentParser) -> None:
    """Adds this command's arguments to `parser`."""
    parser.add_argument("model", metavar="MODEL", help="an archive, a run directory or hf:NAME")
    options.add_output_argument(parser, "a directory that is new or empty")


def run_command(args: argparse.Namespace) -> int:
    """Runs this command with the parsed `args`, and returns the exit status."""
    output = args.output.resolve()
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise AutoEQAError(f"{args.output} exists. Give -o a new or empty directory.")
    not_exportable = AutoEQAError(
        f"{args.model} is not a start/end reader. Distil one from it: `allennlp train"
        " training_config/autoeqa_small.jsonnet`, with `teacher_model` and `train_data_path` in"
        " --overrides."
    )
    if args.model == "lexical":
        raise not_exportable
    import_allennlp()
    from autoeqa_allennlp.models.start_end import StartEndModel
    from autoeqa_allennlp.training.initial_model import open_model

    with open_model(args.model) as source:
        if not isinstance(model := source.model, StartEndModel):
            raise not_exportable
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent) as temporary_directory:
            directory = Path(temporary_directory, "export")
            model.encoder.save_onnx(directory)
            model.encoder.save_pretrained(directory)
            output.mkdir(exist_ok=True)
            mode = (directory / "config.json").stat().st_mode  # safetensors ignores the umask
            for path in directory.iterdir():
                path.chmod(mode)
                path.move_into(output)
    print(f"Wrote a model of transformers and model.onnx: {args.output}")
    if model.review != Review():
        print("It has the fine-tuned weights, but not the stored answers or the calibration.")
    return 0
