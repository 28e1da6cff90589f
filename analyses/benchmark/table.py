"""The table of docs/performance.md."""

import re
from pathlib import Path

from .timing import Outcome

HEADER = (
    "| Job | Input MB | Floor | earlytok | Fastest peer | Faster by "
    "| Peak MB | Peer's MB | Growth | The peer leaves out |\n"
    "|---|--:|--:|--:|--:|--:|--:|--:|--:|---|"
)
LIBRARIES = {"with_polars": "Polars", "with_duckdb": "DuckDB"}


def heading(title: str) -> str:
    return f"| **{title}** |" + " |" * 9


def row(outcome: Outcome, clock: str) -> str:
    """clock is the member of Cost to go by."""
    job, ours = outcome.job, getattr(outcome.earlytok, clock)
    peer = ratio = memory = ""
    if outcome.peers:
        name, cost = min(outcome.peers.items(), key=lambda item: getattr(item[1], clock))
        theirs = getattr(cost, clock)
        peer, memory = f"{LIBRARIES.get(name.split('.')[0], 'numpy')} {theirs:.3f}", f"{cost.megabytes:.0f}"
        ratio = f"{theirs / ours:.1f}x"
    floor = f"{getattr(outcome.floor, clock):.3f}" if outcome.floor else ""
    growth = f"{ours / getattr(outcome.smaller, clock):.1f}x" if outcome.smaller else ""
    cells = (
        *(job.title, f"{outcome.megabytes:,.0f}", floor, f"{ours:.3f}", peer, ratio),
        *(f"{outcome.earlytok.megabytes:.0f}", memory, growth, job.lacks),
    )
    return f"| {' | '.join(cells)} |"


def replace_in(page: Path, lines: list[str]) -> None:
    text, count = re.subn(
        r"(?m)^\| Job \|.*\n(\|.*\n)*", lambda _: "\n".join(lines) + "\n", page.read_text(), count=1
    )
    if not count:
        raise RuntimeError(f"{page} has no table of jobs to replace")
    page.write_text(text)
