"""A report: a folder with a markdown page, and the figures and tables that it links to."""

import csv
import io
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

WIDTH = 120


def wrap(*sentences: str, indent: str = "") -> str:
    text = " ".join(sentences)
    return textwrap.fill(
        text, WIDTH, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )


class Page:
    def __init__(self) -> None:
        self._blocks: list[str] = []
        self._files: dict[str, str] = {}

    def heading(self, title: str, level: int = 2) -> None:
        self._blocks.append(f"{'#' * level} {title}")

    def text(self, *sentences: str) -> None:
        self._blocks.append(wrap(*sentences))

    def bullets(self, *items: str) -> None:
        self._blocks.append("\n".join(wrap(f"- {item}", indent="  ") for item in items))

    def finding(self, holds: bool, *sentences: str) -> None:
        """Sentences that interpret the figures. They are never printed once they have ceased to hold."""
        if not holds:
            raise ValueError(f"the results no longer support this: {' '.join(sentences)}")
        self.text(*sentences)

    def markdown(self, source: str) -> None:
        self._blocks.append(source.strip())

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> None:
        """The first `labels` columns are set left, and the rest right."""
        rule = ["---" if column < labels else "--:" for column in range(len(header))]
        self._blocks.append("\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows)))

    def figure(self, name: str, description: str, svg: str) -> None:
        self._files[f"{name}.svg"] = svg
        self._blocks.append(f"![{description}]({name}.svg)")

    def attach(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        """Adds a CSV file, and returns the link to it."""
        text = io.StringIO()
        rounded = ([round(cell, 6) if isinstance(cell, float) else cell for cell in row] for row in rows)
        csv.writer(text, lineterminator="\n").writerows([header, *rounded])
        self._files[f"{name}.csv"] = text.getvalue()
        return f"[{name}.csv]({name}.csv)"

    def __str__(self) -> str:
        return "\n\n".join(self._blocks) + "\n"

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in {**self._files, "README.md": str(self)}.items():
            (folder / name).write_text(content, encoding="utf-8")
        print(f"wrote {folder / 'README.md'}")
