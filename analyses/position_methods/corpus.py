"""From a folder of text files to a tokenizer, a stream to train on and held-out documents."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import ByteLevelBPETokenizer, Tokenizer
from torch import Tensor

from .recipe import Recipe

BOS_TEXT, BOS = "<|bos|>", 0
# A shorter page cannot fill a long window.
LEAST_PAGE_BYTES = 8000


@dataclass(frozen=True)
class Corpus:
    tokenizer: Tokenizer
    training_tokens: Tensor  # all training documents end to end, each starting with BOS
    held_out: dict[str, str]


def load_corpus(folder: Path, recipe: Recipe, tokenizer_path: Path) -> Corpus:
    """The tokenizer is trained once and kept, so that the models of a resumed study all share it."""
    texts = {
        path.relative_to(folder).as_posix().removesuffix(".txt"): path.read_text("utf-8", errors="replace")
        for path in sorted(folder.rglob("*.txt"))
    }
    if recipe.corpus_kind == "books":
        texts = {name: " ".join(text.split()) for name, text in texts.items()}
    eligible = _shortest_of_each_author(texts) if recipe.corpus_kind == "books" else _shuffled_pages(texts)
    if len(eligible) < recipe.documents or len(texts) == recipe.documents:
        raise ValueError(
            f"{folder} has {len(texts)} .txt files, of which {len(eligible)} could be held out; "
            f"the study must hold out {recipe.documents}, and train on the rest"
        )
    held_out = {name: texts.pop(name) for name in sorted(eligible[: recipe.documents])}

    if not tokenizer_path.exists():
        trained = ByteLevelBPETokenizer()
        trained.train_from_iterator(
            texts.values(), recipe.vocabulary, special_tokens=[BOS_TEXT], show_progress=False
        )
        trained.save(str(tokenizer_path))
    tokenizer = Tokenizer.from_file(str(tokenizer_path))
    tokens = torch.cat([torch.tensor([BOS, *tokenizer.encode(text).ids]) for text in texts.values()])
    if len(tokens) <= recipe.long_length:
        raise ValueError(f"{folder} leaves {len(tokens)} tokens to train on, which fill no long window")
    return Corpus(tokenizer, tokens, held_out)


def _shortest_of_each_author(books: dict[str, str]) -> list[str]:
    """Shortest first, which leaves the most to train on. A book is named AUTHOR_TITLE."""
    shortest: dict[str, str] = {}
    for name in sorted(books, key=lambda name: len(books[name])):
        shortest.setdefault(name.partition("_")[0], name)
    return list(shortest.values())


def _shuffled_pages(pages: dict[str, str]) -> list[str]:
    """Ranking by a hash of the name gives an order that depends on no random generator."""
    names = [name for name, text in pages.items() if len(text.encode()) >= LEAST_PAGE_BYTES]
    return sorted(names, key=lambda name: hashlib.sha256(name.removesuffix(".rst").encode()).digest())
