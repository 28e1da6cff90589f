"""The tokenizer, the training stream and the held-out documents, cached in the work folder."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from torch import Tensor

from . import sources
from .files import atomic_path

VOCABULARY_SIZE = 2048
BOS_TEXT = "<|bos|>"
BOS = 0
TRAINING_DOMAIN = "python_docs"
TRANSFER_DOMAIN = "austen"
HELD_OUT_DOCUMENTS = 40
# Short documents cannot fill a long window; very long ones would dominate the mean.
MIN_DOCUMENT_BYTES = 8000
MAX_PREDICTED_TOKENS = {TRAINING_DOMAIN: 5632, TRANSFER_DOMAIN: 4096}


@dataclass(frozen=True)
class Corpus:
    tokenizer: Tokenizer
    training_tokens: Tensor  # all training documents end to end, each starting with BOS

    def token_bytes(self) -> Tensor:
        """The UTF-8 length of each token id; BOS has none."""
        # A byte-level vocabulary spells each byte as one character.
        vocabulary = self.tokenizer.get_vocab()
        sizes = torch.tensor([len(text) for text in sorted(vocabulary, key=vocabulary.__getitem__)])
        sizes[BOS] = 0
        return sizes

    def held_out(self, domain: str) -> dict[str, Tensor]:
        """A domain's evaluation documents by name, as token ids starting with BOS."""
        texts = _DOMAIN_TEXTS[domain]()
        limit = 1 + MAX_PREDICTED_TOKENS[domain]
        return {name: _encode(self.tokenizer, texts[name])[:limit] for name in _held_out_names(texts)}


def load_corpus(work: Path) -> Corpus:
    """Load the corpus from the work folder, building it on first use."""
    path = work / "corpus.pt"
    if not path.exists():
        _build(path)
    saved = torch.load(path)
    return Corpus(Tokenizer.from_str(saved["tokenizer"]), saved["training_tokens"].long())


_DOMAIN_TEXTS: dict[str, Callable[[], dict[str, str]]] = {
    TRAINING_DOMAIN: sources.python_docs,
    TRANSFER_DOMAIN: sources.austen_chapters,
}


def _held_out_names(texts: dict[str, str]) -> list[str]:
    # Ranking by a hash of the name gives a split that depends on no random generator.
    names = [name for name, text in texts.items() if len(text.encode()) >= MIN_DOCUMENT_BYTES]
    names.sort(key=lambda name: hashlib.sha256(name.encode()).digest())
    return sorted(names[:HELD_OUT_DOCUMENTS])


def _build(path: Path) -> None:
    texts = sources.python_docs()
    held_out = _held_out_names(texts)
    training_texts = [text for name, text in texts.items() if name not in held_out]
    tokenizer = _train_tokenizer(training_texts)
    tokens = torch.cat([_encode(tokenizer, text) for text in training_texts])
    with atomic_path(path) as temporary:
        torch.save({"tokenizer": tokenizer.to_str(), "training_tokens": tokens.short()}, temporary)


def _train_tokenizer(texts: Iterable[str]) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(  # type: ignore[no-untyped-call]
        vocab_size=VOCABULARY_SIZE,
        special_tokens=[BOS_TEXT],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def _encode(tokenizer: Tokenizer, text: str) -> Tensor:
    return torch.tensor([BOS, *tokenizer.encode(text).ids])
