"""Texts as users give them, and the documents of tokens that they become."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlytok.errors import InputError, refusal

FIELDS = ("text", "messages", "input_ids")
# What trainers call a list that is 0 at the tokens that they leave out of the loss.
LOSS_MASKS = ("loss_mask", "completion_mask", "assistant_masks")
IGNORED_LABEL = -100

Messages = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Text:
    """text is a string, a conversation's messages or token ids. With ids, is_scored may mask some."""

    name: str
    text: str | Messages | NDArray[np.int32]
    group: str | None = None
    is_scored: NDArray[np.bool_] | None = None


@dataclass(frozen=True)
class Document:
    """ids[pos] is the token at pos, so ids[0] is never predicted. sizes holds each token's UTF-8 length.

    Where is_scored is false a token is only context.
    """

    name: str
    ids: NDArray[np.int32]
    sizes: NDArray[np.int32] | None = None
    group: str | None = None
    is_scored: NDArray[np.bool_] | None = None


def as_texts(
    items: str | Iterable[Any], field: str | None = None, group_field: str | None = None
) -> Iterator[Text]:
    """Each item is a Text, what a Text holds, or a record such as a row of a data set."""
    if isinstance(items, Mapping):
        raise refusal("the texts are a mapping", "give one split of a data set, or a list of records")
    for index, item in enumerate([items] if isinstance(items, str) else items):
        if isinstance(item, Text):
            record = {"text": item.text, "loss_mask": item.is_scored}
            yield replace(text_of(record, item.name, None, None, place=f"text {item.name}"), group=item.group)
        else:
            record = dict(item) if isinstance(item, Mapping) else {field or "text": item}
            yield text_of(record, str(index), field, group_field, place=f"text {index}")


def text_of(
    record: Mapping[str, Any], name: str, field: str | None, group_field: str | None, **where: str
) -> Text:
    """With no field, takes the first of FIELDS that the record has. where places a refusal."""
    if group_field is not None and record.get(group_field) is None:
        remedy = f"name one of {list(record)} with --group-field"
        raise refusal(f"there is no field {group_field!r}", remedy, **where)
    group = None if group_field is None else str(record[group_field])
    field = field or next((each for each in FIELDS if record.get(each) is not None), FIELDS[0])
    value = record.get(field)
    if isinstance(value, str):
        if re.search("[\ud800-\udfff]", value):
            raise refusal("the text holds half of a surrogate pair", "mend or remove it", **where)
        return Text(name, value, group)
    if isinstance(value, list) and all(isinstance(item, Mapping) and "role" in item for item in value):
        return Text(name, value or "", group)
    ids = _integers(value)
    if ids is None:
        remedy = f"name one of {list(record)} with --field: a string, messages with roles, or token ids"
        raise refusal(f"there is no text in the field {field!r}", remedy, **where)
    try:
        real_ids, is_scored = _apply_masks(ids, record)
    except InputError as error:
        raise refusal(error.cause, error.remedy, **where) from None
    return Text(name, real_ids, group, is_scored)


def _integers(value: Any, kinds: str = "iu") -> NDArray[Any] | None:
    """A list, array or tensor as a flat array, if it holds whole numbers."""
    try:
        array = np.asarray(value.cpu() if hasattr(value, "cpu") else value)
    except ValueError:
        return None
    return array if array.ndim == 1 and array.dtype.kind in kinds else None


def _apply_masks(
    ids: NDArray[Any], record: Mapping[str, Any]
) -> tuple[NDArray[np.int32], NDArray[np.bool_] | None]:
    """The ids without padding, and which of them are scored unless all are."""

    def column(name: str, default: NDArray[Any]) -> NDArray[Any]:
        values = default if record.get(name) is None else _integers(record[name], "iub")
        if values is None or len(values) != len(ids):
            raise refusal(f"{name} is not a whole number for each token", "mend or remove that field")
        return values

    everywhere = np.ones(len(ids), bool)
    is_real = column("attention_mask", everywhere) != 0
    labels = column("labels", ids)
    is_scored = labels != IGNORED_LABEL
    if (labels != ids)[is_real & is_scored].any():
        raise refusal("the labels are not the token ids", "give labels that are not shifted, or none")
    for name in LOSS_MASKS:
        is_scored &= column(name, everywhere) != 0
    ids, is_scored = ids[is_real], is_scored[is_real]
    if ((ids < 0) | (ids > np.iinfo(np.int32).max)).any():
        raise refusal("a token id is negative or too large", "give the ids that the tokenizer made")
    return ids.astype(np.int32), None if is_scored[1:].all() else is_scored


def token_sizes(text: str, ends: Sequence[int]) -> NDArray[np.int32]:
    """Shares all of the text's UTF-8 bytes among tokens that end at these character offsets.

    Decoding tokens one by one would miscount characters that are split, normalised or unknown. Here a
    character belongs to the first token that covers it, or else to the next one.
    """
    data = np.frombuffer(text.encode(), np.uint8)
    character_starts = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
    byte_ends = character_starts[np.maximum.accumulate(ends)]
    byte_ends[-1] = len(data)
    return np.diff(byte_ends, prepend=0).astype(np.int32)
