"""Sentence embeddings on ONNX Runtime, which starts in a fraction of the time that torch takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from autoeqa_allennlp.common.arrays import Floats, batch_by_length
from autoeqa_allennlp.common.cache import Cache
from autoeqa_allennlp.common.onnx_session import OnnxSession, TokenBatch
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.parsing.normalization import normalize_text

MODEL_NAME = "Xenova/all-MiniLM-L6-v2"
"""The ONNX conversion of sentence-transformers/all-MiniLM-L6-v2."""
_FILE_NAMES = "onnx/model.onnx", "tokenizer.json"
_MAX_LENGTH = 256
_MAX_BATCH_TOKENS = 1024
_PROGRESS_DELAY_SECONDS = 2


@dataclass(frozen=True)
class _Embedding:
    vector: Floats


def download_model() -> list[str]:
    """Returns the paths of the model and its tokenizer. It contacts the hub only the first time."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        return [
            str(try_to_load_from_cache(MODEL_NAME, name) or hf_hub_download(MODEL_NAME, name))
            for name in _FILE_NAMES
        ]
    except OSError as error:
        raise AutoEQAError(
            f"Cannot download the retriever's encoder {MODEL_NAME}. Run `autoeqa setup` with a"
            " network, or use `--retriever bm25`."
        ) from error


class SentenceEncoder:
    """Maps texts to unit vectors: the mean hidden state of their first 256 tokens."""

    def __init__(self) -> None:
        from tokenizers import Tokenizer

        self._model_path, tokenizer_path = download_model()
        self._session = OnnxSession(Path(self._model_path))
        self._tokenizer = Tokenizer.from_file(tokenizer_path)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_LENGTH)

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        """Returns the embeddings of `texts`, through the disk cache. Shape: (texts, size)"""
        embeddings = Cache().map(
            _Embedding,
            f"{self._model_path} {_MAX_LENGTH}",
            texts,
            lambda missing: list(map(_Embedding, self.embed_texts(missing))),
        )
        return np.stack([embeddings[text].vector for text in texts])

    def embed_texts(self, texts: Sequence[str]) -> list[Floats]:
        """Returns the embedding of each of `texts`."""
        rows = [self._tokenizer.encode(normalize_text(text).text).ids for text in texts]
        batches = list(batch_by_length(rows, _MAX_BATCH_TOKENS))
        vectors: dict[int, Floats] = {}
        outputs = self._session.run_batches(TokenBatch([rows[i] for i in b]) for b in batches)
        progress = tqdm(batches, "indexing", disable=None, delay=_PROGRESS_DELAY_SECONDS)
        for batch, [states] in zip(progress, outputs, strict=True):
            for index, row in zip(batch, states, strict=True):
                total = row[: len(rows[index])].sum(axis=0)
                vectors[index] = total / np.linalg.norm(total)
        return [vectors[index] for index in range(len(rows))]
