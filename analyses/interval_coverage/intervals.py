"""Every interval in a result, wherever it stands in the JSON."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

# The members that tell one row of a list from another. Rows for other contexts repeat one figure, and rows of
# other kinds are other figures.
CONTEXT_LABELS = ("from", "to", "window", "stride", "horizon")
KIND_LABELS = ("by", "subset", "quantile", "check")
# A figure with no status of its own has that of the figure beside it from which it is made.
STATUS_FROM = {
    "curse": ("sliding",),
    "own_gain": ("terms", "early"),
    "long_range_by_window": ("terms", "long_range"),
    "fixed": ("effective_context",),
}


class Interval(NamedTuple):
    """An end that is None is unbounded if the other is not, and else the interval is withheld."""

    value: float | None
    low: float | None
    high: float | None
    status: str


class Place(NamedTuple):
    """The path of a value, and the labels of the rows on the way to it."""

    path: str = ""
    contexts: tuple[object, ...] = ()
    kinds: tuple[str, ...] = ()

    def of_member(self, name: str) -> "Place":
        return self._replace(path=f"{self.path}.{name}")

    def of_row(self, row: Mapping[str, Any]) -> "Place":
        contexts = (*self.contexts, *(row.get(name) for name in CONTEXT_LABELS))
        kinds = (*self.kinds, *(str(row[name]) for name in KIND_LABELS if name in row))
        return Place(self.path, contexts, kinds)


ROOT = Place()


def intervals_in(
    node: Any, place: Place = ROOT, status: str = "measured"
) -> Iterator[tuple[Place, Interval]]:
    if isinstance(node, list):
        for row in node:
            if isinstance(row, dict):
                yield from intervals_in(row, place.of_row(row), status)
        return
    status = _status_of(node, status)
    if "up_to" in node:  # Power laws over different ranges are different figures.
        place = place._replace(contexts=(*place.contexts, node["up_to"]))
    for name, member in node.items():
        if isinstance(member, dict | list):
            yield from intervals_in(member, place.of_member(name), _status_beside(node, name, status))
        elif name.rpartition("_")[2] == "low" and (value := _value_before(node, name)):
            high = node[name.removesuffix("low") + "high"]
            yield place.of_member(value), Interval(node[value], member, high, status)


def _status_of(node: Mapping[str, Any], inherited: str) -> str:
    return node["status"] if node.get("status") in ("measured", "sampled", "estimated") else inherited


def _status_beside(node: Mapping[str, Any], name: str, inherited: str) -> str:
    for step in STATUS_FROM.get(name, ()):
        node = node.get(step) or {}
    return _status_of(node, inherited)


def _value_before(row: Mapping[str, Any], low: str) -> str | None:
    """The member that an interval is for, which comes last before it but for what describes it."""
    names = list(row)
    before = [
        name
        for name in names[: names.index(low)]
        if name.rpartition("_")[2] not in ("se", "status", "stride")
    ]
    return before[-1] if before else None
