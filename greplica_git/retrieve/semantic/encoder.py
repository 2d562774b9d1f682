"""Embedding of text as unit vectors, with ONNX Runtime."""

import os
from functools import cache

import numpy as np
from numpy.typing import NDArray

from greplica_git.retrieve.semantic import model_files

Vector = NDArray[np.float32]


class TextEncoder:
    def __init__(self) -> None:
        # ONNX Runtime reports to its makers unless this is set before it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            import onnxruntime
            from tokenizers import Tokenizer
        except ImportError as error:
            cure = "install `greplica-git[semantic]` again"
            raise model_files.ModelUnusable(
                f"the model's libraries do not load ({error}); {cure}"
            ) from error

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # On texts this short, more would mostly spin.
        definition = model_files.read(model_files.TOKENIZER).decode()
        self._tokenizer = Tokenizer.from_str(definition).compile()
        self._session = onnxruntime.InferenceSession(
            model_files.read(model_files.WEIGHTS), options, providers=["CPUExecutionProvider"]
        )

    def encode(self, text: str) -> Vector:
        """Embed one text. In a batch, quantisation would make each depend on the others."""
        valid = text[: model_files.MAX_TEXT_CHARS].encode(errors="replace").decode()
        tokens = np.array([self._tokenizer.encode(valid, padding=None).ids], np.int64)
        inputs = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        mean: Vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


@cache
def load() -> TextEncoder:
    """Return the process's one `TextEncoder`, which a long-lived MCP server reuses."""
    return TextEncoder()
