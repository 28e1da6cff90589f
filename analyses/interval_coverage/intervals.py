"""Every interval in a result, wherever it stands in the JSON."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

# The members that tell one row of a list from another.
ROW_LABELS = ("from", "to", "window", "stride", "context", "horizon", "subset", "quantile", "tail", "check")


class Interval(NamedTuple):
    value: float
    low: float
    high: float
    status: str  # "measured" where the result gives none


Place = tuple[str, tuple[object, ...]]  # the path of a value, and the labels of the rows on the way to it


def intervals_in(
    node: Any, path: str = "", labels: tuple[object, ...] = (), status: str = "measured"
) -> Iterator[tuple[Place, Interval]]:
    if isinstance(node, list):
        for row in node:
            if isinstance(row, Mapping):
                yield from intervals_in(row, path, (*labels, *(row.get(name) for name in ROW_LABELS)), status)
    elif isinstance(node, Mapping):
        status = node.get("status") if node.get("status") in ("sampled", "estimated") else status
        for name, member in node.items():
            yield from intervals_in(member, f"{path}.{name}", labels, status)
            if name.rpartition("_")[2] == "low" and (value := _value_before(node, name)):
                interval = Interval(node[value], member, node[name.removesuffix("low") + "high"], status)
                yield (f"{path}.{value}", labels), interval


def _value_before(row: Mapping[str, Any], low: str) -> str | None:
    """The member that an interval is for, which comes last before it but for what describes it."""
    names = list(row)
    before = [
        name
        for name in names[: names.index(low)]
        if name.rpartition("_")[2] not in ("se", "status", "stride")
    ]
    return before[-1] if before else None
