"""A GGUF file's metadata and tokenizer, which llama.cpp reads without the weights."""

import ctypes
import os
import weakref
from collections import deque
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np

from earlytok.errors import refusal

VALUE_BYTES = 256
# How far ahead a token's text is looked for, after one whose text the tokenizer changed.
LONGEST_GAP = 16
LOG_LEVEL_ERROR = 4

_errors: deque[str] = deque(maxlen=3)


@llama_cpp.llama_log_callback
def _log(level: int, text: bytes, _user_data: object) -> None:
    """Keeps errors for a refusal, and drops the rest: llama.cpp warns of every window but the trained one."""
    if level == LOG_LEVEL_ERROR:
        _errors.append(text.decode(errors="replace").strip())


@cache
def _start_library() -> None:
    llama_cpp.llama_log_set(_log, None)
    llama_cpp.llama_backend_init()


def take_errors() -> str:
    """What llama.cpp has said went wrong since the last call."""
    said = "; ".join(_errors) or "it gives no reason"
    _errors.clear()
    return said


def load_file(path: Path, **settings: object) -> Any:
    """llama.cpp's handle of a model, for llama_model_free."""
    _start_library()
    parameters = llama_cpp.llama_model_default_params()
    for name, value in settings.items():
        setattr(parameters, name, value)
    handle = llama_cpp.llama_model_load_from_file(os.fsencode(path), parameters)
    if not handle:
        remedy = "check that it is a whole GGUF file, and that llama-cpp-python is recent enough for it"
        raise refusal(f"llama.cpp cannot load this file ({take_errors()})", remedy, file=path)
    return handle


class Vocabulary:
    """It can be called as a transformers tokenizer is."""

    is_fast = True
    chat_template = None

    def __init__(self, path: Path) -> None:
        self.name_or_path = path.name
        self._model = load_file(path, vocab_only=True)
        weakref.finalize(self, llama_cpp.llama_model_free, self._model)
        self._handle = llama_cpp.llama_model_get_vocab(self._model)
        special = llama_cpp.llama_vocab_bos(self._handle), llama_cpp.llama_vocab_eos(self._handle)
        self.bos_token_id, self.eos_token_id = (None if token < 0 else token for token in special)
        self._pieces: dict[int, bytes] = {}

    def __len__(self) -> int:
        return int(llama_cpp.llama_vocab_n_tokens(self._handle))

    def field(self, key: str) -> str | None:
        """A value of the file's metadata."""
        buffer = ctypes.create_string_buffer(VALUE_BYTES)
        size = llama_cpp.llama_model_meta_val_str(self._model, key.encode(), buffer, len(buffer))
        return None if size < 0 else buffer.value.decode(errors="replace")

    def __call__(
        self,
        texts: Sequence[str],
        *,
        add_special_tokens: bool = True,
        return_offsets_mapping: bool = False,
        **_: Any,
    ) -> dict[str, list[Any]]:
        sources = [text.encode() for text in texts]
        encoded: dict[str, list[Any]] = {
            "input_ids": [self._encode(each, add_special_tokens) for each in sources]
        }
        if return_offsets_mapping:
            encoded["offset_mapping"] = list(map(self._offsets, sources, encoded["input_ids"]))
        return encoded

    def apply_chat_template(self, *_: Any, **__: Any) -> Any:
        raise refusal(
            "chats need a transformers tokenizer", "add tokenizer=NAME to the model", file=self.name_or_path
        )

    def _encode(self, source: bytes, add_special_tokens: bool) -> list[int]:
        room = len(source) // 2
        while True:
            ids = (llama_cpp.llama_token * room)()
            count = llama_cpp.llama_tokenize(
                self._handle, source, len(source), ids, room, add_special_tokens, True
            )
            if count >= 0:
                return list(ids[:count])
            room = -count

    def piece(self, token: int) -> bytes:
        """A token's text, which may be part of a character."""
        room = 32
        while token not in self._pieces:
            buffer = ctypes.create_string_buffer(room)
            size = llama_cpp.llama_token_to_piece(self._handle, token, buffer, room, 0, True)
            if size >= 0:
                self._pieces[token] = buffer.raw[:size]
            room = -size
        return self._pieces[token]

    def _offsets(self, source: bytes, ids: Sequence[int]) -> list[tuple[int, int]]:
        """The characters that each token covers. llama.cpp does not tell, so the source is searched."""
        ends = [0]
        for token in ids:
            piece, start = self.piece(token), ends[-1]
            # SentencePiece puts a space that the source lacks before the first word.
            piece = piece if source.startswith(piece, start) else piece.removeprefix(b" ")
            found = source.find(piece, start, start + len(piece) + LONGEST_GAP)
            ends.append(start if found < 0 else found + len(piece))
        character_starts = np.flatnonzero(np.frombuffer(source, np.uint8) & 0xC0 != 0x80)
        return list(pairwise(np.searchsorted(character_starts, ends).tolist()))
