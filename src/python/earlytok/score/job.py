"""A scoring job: the runs asked for, from documents to finished dumps."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from earlytok.errors import refusal
from earlytok.native import StrPath
from earlytok.writer import Writer

from . import shards
from .backend import Model
from .journal import Journal, inputs_fingerprint
from .opening import wrap_model
from .output import row_width, write_dump
from .start_token import bos_policy
from .texts import Document, Text, tokenize
from .windows import Protocol, horizon_protocol, share


@dataclass(frozen=True)
class Run:
    """A dump to write. With baseline, its nonoverlapping windows are written there as well."""

    path: Path
    protocol: Protocol
    baseline: Path | None = None


def plan_runs(output: Path, protocol: Protocol, horizon: int | None) -> list[Run]:
    runs = [Run(output, protocol)]
    if horizon is not None:
        if not 1 <= horizon < protocol.window:
            cause = f"the horizon {horizon} is not below the window {protocol.window}"
            raise refusal(cause, "give the shorter window that this one is to be compared with")
        extra = horizon_protocol(horizon)
        baseline = output.with_name(f"{output.stem}_w{horizon}{output.suffix}")
        sliding = output.with_name(f"{output.stem}_w{horizon}_s{extra.stride}{output.suffix}")
        runs.append(Run(sliding, extra, baseline))
    for path in dumps_of(runs):
        shards.check_replaceable(path)
    return runs


def dumps_of(runs: Sequence[Run]) -> list[Path]:
    """The dumps in the order that compare and report take them: baseline, candidate, more."""
    return [run.baseline for run in runs if run.baseline] + [run.path for run in runs]


def score(
    model: Any,
    tokenizer: Any,
    texts: Iterable[str | Text],
    output: StrPath,
    *,
    window: int,
    stride: int | None = None,
    horizon: int | None = None,
    all_positions: bool = False,
    bos: Literal["auto", "document", "window", "none"] = "auto",
    max_tokens: int | None = None,
    batch_tokens: int | None = None,
    metadata: Mapping[str, object] | None = None,
    progress: bool = True,
) -> list[Path]:
    """Scores a loaded transformers model on texts, one a document, as earlytok-score does.

    Returns the dumps in the order that compare and report take them. With a horizon there are three.
    With tokenizer None, model is what open_model() returns.
    """
    runs = plan_runs(
        Path(output), Protocol(window, window if stride is None else stride, all_positions), horizon
    )
    opened = model if tokenizer is None else wrap_model(model, tokenizer, batch_tokens)
    policy, bos_id = bos_policy(opened.tokenizer, bos)
    items = [texts] if isinstance(texts, str) else texts
    named = (text if isinstance(text, Text) else Text(str(index), text) for index, text in enumerate(items))
    documents = tokenize(opened.tokenizer, named, bos_id, max_tokens)
    facts = {"bos": policy, **(metadata or {})}
    with closing(opened):
        execute(opened, documents, runs, facts, progress, bos_id if policy == "window" else None)
    return dumps_of(runs)


def execute(
    model: Model,
    documents: Sequence[Document],
    runs: Sequence[Run],
    metadata: Mapping[str, object],
    progress: bool = True,
    window_bos: int | None = None,
) -> None:
    """Scores what an earlier attempt left undone, and writes the dumps."""
    _check(model, documents, runs)
    work = runs[0].path.with_name(f"{runs[0].path.name}.partial")
    # What the library would refuse must not wait for the end of a long run.
    trial = Writer(work.with_suffix(".trial"))
    try:
        trial.set(**metadata)
    finally:
        trial.abandon()
    work.mkdir(exist_ok=True)
    inputs = inputs_fingerprint(model, documents, window_bos)
    with shards.ranks() as ranks:
        for run in runs:
            windows = run.protocol.windows([len(document.ids) - 1 for document in documents])
            width = row_width(windows)
            facts: dict[str, object] = {"window": run.protocol.window, "stride": run.protocol.stride}
            facts |= {**model.metadata(run.protocol.window), **metadata}
            journals = [Journal(work, inputs, part) for part in share(windows, ranks.count)]
            files = [work / shards.shard_name(index, len(journals)) for index in range(len(journals))]
            if ranks.own < len(journals):
                own = journals[ranks.own]
                own.fill(model, documents, window_bos, run.path.name if progress and ranks.own == 0 else None)
                write_dump(files[ranks.own], documents, [own.scores()], width, facts)
            ranks.wait_for_all()
            if ranks.own == 0:
                shards.publish(files, run.path, as_folder=ranks.count > 1)
                if run.baseline:
                    window = run.protocol.window
                    parts = (journal.scores() for journal in journals)
                    chosen = (part[part.windows["start"] % window == 0] for part in parts)
                    write_dump(files[0], documents, chosen, width, facts | {"stride": window})
                    shards.publish(files[:1], run.baseline, as_folder=False)
            ranks.wait_for_all()
        if ranks.own == 0:
            shutil.rmtree(work)


def _check(model: Model, documents: Sequence[Document], runs: Sequence[Run]) -> None:
    if not documents:
        raise refusal("there is no token to score", "give text that is not empty")
    if len({document.name for document in documents}) < len(documents):
        raise refusal("two documents have the same name", "give each a name of its own")
    vocabulary = model.limits.vocabulary
    if vocabulary and max(document.ids.max() for document in documents) >= vocabulary:
        cause = f"the tokenizer gives ids beyond the model's {vocabulary}"
        raise refusal(cause, "use the model's own tokenizer")
    model.limits.check_window(max(run.protocol.window for run in runs))
