"""Every interval in a result, wherever it stands in the JSON."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

# The members that tell one row of a list from another.
ROW_LABELS = ("from", "to", "window", "stride", "horizon", "subset", "quantile", "tail", "check")
# A figure with no status of its own has that of the figure beside it from which it is made.
STATUS_FROM = {
    "curse": ("sliding",),
    "own_gain": ("terms", "early"),
    "long_range_by_window": ("terms", "long_range"),
    "fixed": ("effective_context",),
}


class Interval(NamedTuple):
    value: float | None
    low: float | None
    high: float | None
    status: str


Place = tuple[str, tuple[object, ...]]  # the path of a value, and the labels of the rows on the way to it


def intervals_in(
    node: Any, path: str = "", labels: tuple[object, ...] = (), status: str = "measured"
) -> Iterator[tuple[Place, Interval]]:
    if isinstance(node, list):
        for row in node:
            if isinstance(row, Mapping):
                yield from intervals_in(row, path, (*labels, *(row.get(name) for name in ROW_LABELS)), status)
    elif isinstance(node, Mapping):
        status = _status_of(node, status)
        if "up_to" in node:  # Power laws over different ranges are different figures.
            labels = (*labels, node["up_to"])
        for name, member in node.items():
            yield from intervals_in(member, f"{path}.{name}", labels, _status_beside(node, name, status))
            if name.rpartition("_")[2] == "low" and (value := _value_before(node, name)):
                interval = Interval(node[value], member, node[name.removesuffix("low") + "high"], status)
                yield (f"{path}.{value}", labels), interval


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
