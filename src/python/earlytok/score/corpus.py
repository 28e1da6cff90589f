"""Chooses among texts, and tokenises them for one model."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlytok.errors import InputError, refusal

from . import chat
from .spelling import spell
from .start_token import bos_policy
from .texts import Document, Text, token_sizes

TEXTS_A_CALL = 64


@dataclass(frozen=True)
class Selection:
    """What to score of the texts. The steps are taken in the order of these fields."""

    turns: str = "all"
    max_bytes: int | None = None
    min_tokens: int | None = None
    max_tokens: int | None = None
    max_documents: int | None = None

    def __post_init__(self) -> None:
        if self.turns not in ("all", "assistant"):
            raise refusal(f"turns cannot be {self.turns!r}", "give all or assistant")
        for name, limit in vars(self).items():
            if isinstance(limit, int) and limit < 1:
                raise refusal(f"{name} cannot be {limit}", "give a whole number from 1")


@dataclass(frozen=True, eq=False)
class Corpus:
    """The documents that a model is scored on, and the text that each came from."""

    documents: Sequence[Document]
    texts: Sequence[Text]
    bos_policy: str
    # The token that replaces each window's first input, if any.
    window_bos: int | None
    tokenizer: Any = None

    @cached_property
    def score_counts(self) -> list[int]:
        return [len(document.ids) - 1 for document in self.documents]

    @cached_property
    def spellings(self) -> dict[int, bytes]:
        """Of the ids that occur."""
        ids = {each for document in self.documents for each in np.unique(document.ids).tolist()}
        return spell(self.tokenizer, ids)

    @cached_property
    def fingerprint(self) -> str:
        """Of all that the model is given."""
        digest = hashlib.sha256(f"{self.window_bos} {self.score_counts}".encode())
        for document in self.documents:
            digest.update(document.ids.tobytes())
        return digest.hexdigest()


def make_corpus(tokenizer: Any, texts: Iterable[Text], bos: str, selection: Selection) -> Corpus:
    """Reads no further in texts than the selection needs. Texts that give no score are left out."""
    policy, bos_id = bos_policy(tokenizer, bos)
    remaining = iter(texts)
    first = list(islice(remaining, 1))
    if first and not isinstance(first[0].text, str) and (bos, policy) == ("auto", "document"):
        # A chat template, or whoever made the ids, has put there what the model expects.
        policy, bos_id = "none", None
    tokenized = _tokenize(tokenizer, chain(first, remaining), bos_id, selection)
    chosen = list(islice(tokenized, selection.max_documents))
    if not chosen:
        remedy = "lower --min-tokens" if first and selection.min_tokens else "give text that is not empty"
        raise refusal("there is no token to score", remedy)
    documents = [document for _, document in chosen]
    if len({document.name for document in documents}) < len(documents):
        raise refusal("two documents have the same name", "give each a name of its own")
    if any(document.sizes is None for document in documents):
        documents = [replace(document, sizes=None) for document in documents]
    window_bos = bos_id if policy == "window" else None
    return Corpus(documents, [text for text, _ in chosen], policy, window_bos, tokenizer)


def _tokenize(
    tokenizer: Any, texts: Iterator[Text], bos: int | None, selection: Selection
) -> Iterator[tuple[Text, Document]]:
    while batch := list(islice(texts, TEXTS_A_CALL)):
        written = [_write_out(tokenizer, text, selection) for text in batch]
        encoded = tokenizer(
            [string for string, _ in written],
            add_special_tokens=False,
            return_attention_mask=False,
            return_offsets_mapping=_has_offsets(tokenizer),
            verbose=False,
        )
        for index, (text, (string, spans)) in enumerate(zip(batch, written, strict=True)):
            if isinstance(text.text, np.ndarray):
                document = Document(text.name, text.text.astype(np.int32), None, text.group, text.is_scored)
            else:
                offsets = encoded["offset_mapping"][index] if _has_offsets(tokenizer) else None
                document = _document(text, string, encoded["input_ids"][index], offsets, spans)
            has_start = not isinstance(text.text, str) and document.ids[:1].tolist() == [bos]
            if bos is not None and not has_start:
                document = _with_start(document, bos)
            if len(document.ids) <= (selection.min_tokens or 1):
                continue
            document = _cut(document, selection.max_tokens)
            if document.is_scored is None or document.is_scored[1:].any():
                yield text, document


def _has_offsets(tokenizer: Any) -> bool:
    return getattr(tokenizer, "is_fast", False)


def _write_out(tokenizer: Any, text: Text, selection: Selection) -> tuple[str, list[tuple[int, int]] | None]:
    """The string to tokenise, which is empty for ids, and its spans that are scored unless all of it is."""
    content, spans = text.text, None
    try:
        if selection.turns == "assistant" and isinstance(content, str | np.ndarray) and len(content):
            raise refusal("this is not a conversation", "name the messages with --field, or drop --turns")
        if isinstance(content, np.ndarray):
            if selection.max_bytes is not None:
                raise refusal("token ids have no bytes", "cut them with --max-tokens")
            return "", None
        string = content if isinstance(content, str) else chat.render(tokenizer, content)
        if selection.turns == "assistant" and not isinstance(content, str):
            if not _has_offsets(tokenizer):
                remedy = "name one from transformers with --tokenizer"
                raise refusal("the tokenizer does not tell where its tokens lie", remedy)
            spans = chat.assistant_spans(tokenizer, content, string)
    except InputError as error:
        raise refusal(error.cause, error.remedy, place=f"document {text.name}") from error
    if selection.max_bytes is not None:
        string = string.encode()[: selection.max_bytes].decode(errors="ignore")
    return string, spans


def _document(
    text: Text,
    string: str,
    ids: Sequence[int],
    offsets: Sequence[tuple[int, int]] | None,
    spans: Sequence[tuple[int, int]] | None,
) -> Document:
    sizes = is_scored = None
    if offsets:
        ends = [end for _, end in offsets]
        sizes = token_sizes(string, ends)
        if spans is not None:
            # A token ends inside a span when an odd number of the spans' edges lie before its end.
            is_scored = np.searchsorted(np.ravel(spans), ends) % 2 == 1
    return Document(text.name, np.array(ids, np.int32), sizes, text.group, is_scored)


def _edited(document: Document, edit: Callable[[NDArray[Any]], NDArray[Any]]) -> Document:
    """Applies edit to each array that has a value for every token."""
    ids, sizes, is_scored = document.ids, document.sizes, document.is_scored
    return replace(
        document,
        ids=edit(ids),
        sizes=None if sizes is None else edit(sizes),
        is_scored=None if is_scored is None else edit(is_scored),
    )


def _with_start(document: Document, bos: int) -> Document:
    longer = _edited(document, lambda values: np.insert(values, 0, 0))
    longer.ids[0] = bos
    return longer


def _cut(document: Document, tokens: int | None) -> Document:
    """Copies, so that the rest of a long document can be freed."""
    return document if tokens is None else _edited(document, lambda values: values[: tokens + 1].copy())
