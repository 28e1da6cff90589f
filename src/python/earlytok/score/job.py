"""A scoring job: from the runs that are wanted, by the fewest forward passes, to finished dumps."""

import fcntl
import os
import sys
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np
from tqdm import tqdm

from earlytok.errors import refusal
from earlytok.writer import Writer

from . import shards
from .backend import Model, Scores, digest
from .corpus import Corpus
from .journal import Journal
from .output import row_width, write_dump
from .windows import Protocol, Windows, fewest, share

BATCHES_A_SAVE = 8


@dataclass(frozen=True)
class Run:
    """A dump to write."""

    path: Path
    model: Model
    corpus: Corpus
    protocol: Protocol

    @cached_property
    def windows(self) -> Windows:
        """The protocol's windows, without those that would predict only masked tokens."""
        documents = self.corpus.documents
        windows = self.protocol.windows(self.corpus.score_counts, [each.name for each in documents])
        if all(document.is_scored is None for document in documents):
            return windows
        masks = (
            (documents[doc].is_scored, slice(start + skip + 1, start + length + 1))
            for doc, start, length, skip in windows.tolist()
        )
        return windows[np.array([mask is None or mask[span].any() for mask, span in masks], bool)]


@dataclass(frozen=True)
class Task:
    """The runs of one model on one corpus, and the forward passes that its journal still lacks."""

    model: Model
    corpus: Corpus
    runs: Sequence[Run]
    journal: Journal
    missing: Windows

    @property
    def inputs(self) -> int:
        return int(self.missing["length"].sum())


def plan(runs: Sequence[Run], work: Path) -> list[Task]:
    """Loads no weights and writes nothing. work is the folder of the journals."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        _check(run)
        groups.setdefault(digest(run.model.fingerprint(), run.corpus.fingerprint)[:32], []).append(run)
    tasks = []
    for name, group in groups.items():
        model, corpus = group[0].model, group[0].corpus
        longest = _longest_with_prefixes(model, max(corpus.score_counts))
        journal = Journal(work / name, longest, model.score_type)
        wanted = np.concatenate([run.windows for run in group])
        tasks.append(Task(model, corpus, group, journal, fewest(wanted[journal.lacks(wanted)], longest)))
    return tasks


def _check(run: Run) -> None:
    if run.path.exists():
        shards.check_replaceable(run.path)
    limits = run.model.limits
    limits.check_window(run.protocol.window)
    if limits.vocabulary and max(each.ids.max() for each in run.corpus.documents) >= limits.vocabulary:
        cause = f"the text has ids beyond the model's {limits.vocabulary}"
        raise refusal(cause, "use the model's own tokenizer")
    if not len(run.windows):
        raise refusal("the text is too short for a sample", "drop --sample", file=run.path)


def _longest_with_prefixes(model: Model, most: int) -> int:
    return bisect_left(range(1, most + 1), True, key=lambda window: not model.has_prefixes(window))


@contextmanager
def holding(work: Path, ranks: shards.Ranks) -> Iterator[None]:
    """Makes the folder of the journals, and keeps other jobs out of it. It goes if it stays empty."""
    if ranks.own > 0:
        yield
        return
    work.mkdir(exist_ok=True)
    with ExitStack() as stack:
        descriptor = os.open(work, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            remedy = (
                "wait for it, or name another output; ranks that call score() together need distributed=True"
            )
            raise refusal("another job is writing here", remedy, file=work) from None
        except OSError:
            pass  # Some network file systems have no locks.
        try:
            yield
        finally:
            with suppress(OSError):
                work.rmdir()


def perform(
    tasks: Sequence[Task], work: Path, ranks: shards.Ranks, metadata: Mapping[str, object], progress: bool
) -> None:
    """Runs what is missing, one model at a time under one progress bar, and writes the dumps."""
    if ranks.own == 0:
        _try_metadata(work, metadata)
    # The ranks divide the work alike only if all have read the journals before any adds to them.
    ranks.wait_for_all()
    total = sum(int(ranks.part_of(task.missing)["length"].sum()) for task in tasks)
    with _only_bar(total, progress and ranks.own == 0 and total > 0) as bar:
        # A model and those that serving() makes of it have one corpus, and one set of weights.
        for _, family in groupby(tasks, key=lambda task: task.corpus):
            with ExitStack() as stack:
                for task in family:
                    stack.callback(task.model.close)
                    _fill(task, ranks.part_of(task.missing), bar)
                    ranks.wait_for_all()
                    task.journal.read()
                    for run in task.runs:
                        _write(run, task.journal, work, ranks, metadata)


@contextmanager
def _only_bar(total: int, is_shown: bool) -> Iterator[tqdm]:
    """Keeps transformers from drawing a bar of its own across this one for each model that it loads."""
    with ExitStack() as stack:
        logging = sys.modules.get("transformers.utils.logging")
        if logging is not None and logging.is_progress_bar_enabled():
            from huggingface_hub.utils import enable_progress_bars

            logging.disable_progress_bar()
            enable_progress_bars()  # A download may take minutes, and keeps its bar.
            stack.callback(logging.enable_progress_bar)
        bar = tqdm(total=total, unit=" inputs", unit_scale=True, smoothing=0.1, disable=not is_shown)
        yield stack.enter_context(bar)


def _try_metadata(work: Path, metadata: Mapping[str, object]) -> None:
    """What the library would refuse must not wait for the end of a long run."""
    trial = Writer(work / "trial")
    try:
        trial.set(**metadata)
    finally:
        trial.abandon()


def _fill(task: Task, windows: Windows, bar: tqdm) -> None:
    def run(batch: Windows) -> Scores:
        scores = task.model.scores(task.corpus.documents, batch, task.corpus.window_bos)
        bar.update(int(batch["length"].sum()))
        return scores

    if len(windows):
        bar.set_description(task.model.name.rpartition("/")[2])
        task.model.expect(int(windows["length"].sum()))
        task.journal.fill(windows, run, BATCHES_A_SAVE * task.model.batch_tokens)


def _write(
    run: Run, journal: Journal, work: Path, ranks: shards.Ranks, metadata: Mapping[str, object]
) -> None:
    """A dump is always made from its journal, so a file that merely has its name is never trusted."""
    protocol = run.protocol
    facts = {
        "window": protocol.window,
        "stride": protocol.stride,
        **run.model.metadata(protocol.window),
        "bos": run.corpus.bos_policy,
        **metadata,
    }
    parts = share(run.windows, ranks.count)
    files = [work / shards.shard_name(index, len(parts)) for index in range(len(parts))]
    if len(parts) > 1:
        facts["shards"] = len(parts)
    if ranks.own < len(parts):
        width = row_width(run.windows)
        write_dump(files[ranks.own], run.corpus, parts[ranks.own], journal.scores, width, facts)
    ranks.wait_for_all()
    if ranks.own == 0:
        shards.publish(files, run.path, as_folder=ranks.count > 1)
    ranks.wait_for_all()
