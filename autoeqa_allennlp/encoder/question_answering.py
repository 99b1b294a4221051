"""An encoder of transformers with a start/end head."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForQuestionAnswering, AutoTokenizer

from autoeqa_allennlp.common.arrays import Floats, batch_by_length
from autoeqa_allennlp.common.onnx_session import TokenBatch
from autoeqa_allennlp.common.pretrained import load_pretrained
from autoeqa_allennlp.encoder.hardware import has_fast_bf16
from autoeqa_allennlp.encoder.loading import load_config
from autoeqa_allennlp.encoder.onnx_export import CALIBRATION_PAIR, export_onnx
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.formats.examples import Example
from autoeqa_allennlp.start_end.onnx_reader import MODEL_NAME, TOKENIZER_NAME
from autoeqa_allennlp.start_end.windows import MAX_LENGTH, Window, WindowSplitter

logger = logging.getLogger(__name__)

_MAX_BATCH_TOKENS = {"cpu": 1024, "cuda": 32768}


def load_splitter(name: str) -> WindowSplitter:
    """Returns the splitter of the model `name`, which is on the hub or a directory."""
    tokenizer, config = load_pretrained(AutoTokenizer, name), load_pretrained(AutoConfig, name)
    limits = getattr(config, "max_position_embeddings", MAX_LENGTH), tokenizer.model_max_length
    copy = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    return WindowSplitter(copy, min(MAX_LENGTH, *limits))


class StartEndEncoder(nn.Module):
    """It runs in torch. On a CPU, a finished model answers with the result of `save_onnx`.

    # Parameters

    name : `str`
        A name on the model hub, or a directory. A checkpoint without the head gets a new one.
    layers : `int | None`
        How many of the lowest layers to keep. `None` keeps all.
    archive_directory : `str | None`
        Set when an archive is loaded: the directory with the config. `name` is then not accessed.
    """

    def __init__(
        self, name: str, layers: int | None = None, archive_directory: str | None = None
    ) -> None:
        super().__init__()
        self.name, self._source = name, archive_directory or name
        self._has_random_head = False
        config = load_config(self._source, layers)
        if archive_directory:
            self.model = AutoModelForQuestionAnswering.from_config(config, dtype=torch.float32)
        else:
            options = {"config": config, "dtype": torch.float32, "output_loading_info": True}
            self.model, report = load_pretrained(AutoModelForQuestionAnswering, name, **options)
            self._has_random_head = bool(report["missing_keys"])
        self.model.get_input_embeddings().requires_grad_(False)
        self.splitter = load_splitter(self._source)

    @property
    def max_batch_tokens(self) -> int:
        """The best size of a batch at inference."""
        return _MAX_BATCH_TOKENS["cpu" if self.model.device.type == "cpu" else "cuda"]

    def require_pretrained_head(self) -> None:
        """Raises `AutoEQAError` if the checkpoint had no start/end head."""
        if self._has_random_head:
            raise AutoEQAError(f"hf:{self.name} is not trained for extractive question answering.")

    def save_config(self, directory: Path) -> None:
        """Writes transformers' config and tokenizer into `directory`."""
        self.model.config.save_pretrained(directory)
        load_pretrained(AutoTokenizer, self._source).save_pretrained(directory)

    def save_pretrained(self, directory: Path) -> None:
        """Writes into `directory` what `AutoModelForQuestionAnswering` and `AutoTokenizer` load."""
        self.save_config(directory)
        self.model.save_pretrained(directory)

    def save_onnx(self, directory: Path) -> None:
        """Creates `directory`, with the int8 model and the tokenizer for `load_onnx_reader`."""
        directory.mkdir()
        self.splitter.save(directory / TOKENIZER_NAME)
        inputs = self._build_inputs(2 * self.splitter(Example(*CALIBRATION_PAIR)))
        export_onnx(self.model, inputs, directory / MODEL_NAME)

    def try_save_onnx(self, directory: Path) -> bool:
        """Calls `save_onnx` with `directory`. It warns and returns false if the export fails."""
        try:
            self.save_onnx(directory)
        except AutoEQAError as error:
            logger.warning("%s On a CPU it runs in torch, which is slower.", error)
            return False
        return True

    def get_autocast(self) -> torch.autocast:
        """Returns a scope in which training uses bf16, where the hardware has it."""
        device = self.model.device
        return torch.autocast(device.type, torch.bfloat16, self.training and has_fast_bf16(device))

    def forward(self, windows: Sequence[Window]) -> Tensor:
        """Returns the start and end logits of `windows`. Shape: (windows, 2, tokens)"""
        inputs = self._build_inputs(windows)
        output = self.model(**{key: value.to(self.model.device) for key, value in inputs.items()})
        return torch.stack([output.start_logits, output.end_logits], dim=1).float()

    @torch.no_grad()
    def compute_logits(self, windows: Iterable[Window]) -> list[Floats]:
        """Returns the result of `forward` for each of `windows`, from batches of similar length."""
        rows, logits = list(windows), dict[int, Floats]()
        for batch in batch_by_length(rows, self.max_batch_tokens):
            logits.update(zip(batch, self([rows[i] for i in batch]).cpu().numpy(), strict=True))
        return [logits[index] for index in range(len(rows))]

    def _build_inputs(self, windows: Sequence[Window]) -> dict[str, Tensor]:
        batch = TokenBatch([w.token_ids for w in windows], [w.type_ids for w in windows])
        inputs = batch.build_inputs()
        if getattr(self.model.config, "type_vocab_size", 0) <= 1:
            del inputs["token_type_ids"]
        return {key: torch.from_numpy(value) for key, value in inputs.items()}
