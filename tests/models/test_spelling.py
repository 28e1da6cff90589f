"""The spellings that the scorer stores join into the text that it scored."""

import re

import h5py
import numpy as np
import transformers
from earlytok.score import score
from earlytok.score.spelling import spell
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

TEXT = "It\u2019s a naïve café ,\n\n  日本語 🙂 <0x41> \ufffd Ġ."


def joined(tokenizer, text):
    ids = tokenizer(text, add_special_tokens=False)["input_ids"]
    spellings = spell(tokenizer, {*ids, len(tokenizer)})
    assert set(spellings) == set(ids)
    return b"".join(spellings[each] for each in ids).decode()


def test_byte_level_tokens(distilgpt2):
    assert joined(distilgpt2[1], f"{TEXT}<|endoftext|>") == f"{TEXT}<|endoftext|>"


def test_sentencepiece_tokens_with_byte_fallback():
    entries = [*(f"<0x{byte:02X}>" for byte in range(256)), "▁", "a", "▁a", "é"]
    vocabulary = {entry: index for index, entry in enumerate(entries)}
    pieces = Tokenizer(models.BPE(vocabulary, [("▁", "a")], byte_fallback=True))
    pieces.pre_tokenizer = pre_tokenizers.Metaspace()
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1)]
    pieces.decoder = decoders.Sequence(steps)
    assert joined(transformers.PreTrainedTokenizerFast(tokenizer_object=pieces), TEXT) == f" {TEXT}"


def test_a_dump_holds_the_ids_that_occur_and_no_others(tiny, tokenizer, tmp_path):
    score(tiny("gpt2"), tokenizer, [TEXT], tmp_path / "run.h5", window=16, bos="document", progress=False)
    with h5py.File(tmp_path / "run.h5") as file:
        ids = file["token"][:][~np.isnan(file["nll"][:])].tolist()
        lines = file["earlytok_spellings"][:].tobytes().splitlines()
    table = {
        int(key): re.sub(rb"<0x(..)>", lambda found: bytes.fromhex(found[1].decode()), text)
        for key, text in (line.split(b"\t") for line in lines)
    }
    assert set(table) == set(ids)
    assert b"".join(table[each] for each in ids).decode() == TEXT
