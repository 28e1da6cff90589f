"""The bytes that token ids stand for, which a dump stores so that its text can be shown."""

import re
from collections.abc import Iterable
from typing import Any

# Byte-level BPE writes a printable byte as itself, and the others, in order, as the characters from 256.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_UNPRINTABLE = sorted(set(range(256)) - set(_PRINTABLE))
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + index): byte for index, byte in enumerate(_UNPRINTABLE)
}


def spell(tokenizer: Any, ids: Iterable[int]) -> dict[int, bytes]:
    """Each id as it reads in the middle of a text. Those that the tokenizer lacks are left out."""
    if not hasattr(tokenizer, "piece") and not hasattr(tokenizer, "batch_decode"):
        return {}
    size = len(tokenizer)
    known = [each for each in ids if each < size]
    if hasattr(tokenizer, "piece"):
        return {each: tokenizer.piece(each) for each in known}
    # Decoders drop the space before a text's first word, so each token is decoded after another.
    lead = tokenizer(["a"], add_special_tokens=False)["input_ids"][0][-1:]
    rows = [lead, *([*lead, each] for each in known)]
    start, *texts = tokenizer.batch_decode(rows, clean_up_tokenization_spaces=False)
    return {
        each: _bytes_of(tokenizer, each, text.removeprefix(start))
        for each, text in zip(known, texts, strict=True)
    }


def _bytes_of(tokenizer: Any, token: int, decoded: str) -> bytes:
    """A part of a character decodes as U+FFFD, and only the vocabulary's own entry tells its bytes."""
    entry = tokenizer.convert_ids_to_tokens(token) if "\ufffd" in decoded else None
    if isinstance(entry, bytes):
        return entry
    if entry and re.fullmatch("<0x[0-9A-F]{2}>", entry):
        return bytes.fromhex(entry[3:5])
    if entry and all(character in _BYTE_OF for character in entry):
        return bytes(_BYTE_OF[character] for character in entry)
    return decoded.encode()
