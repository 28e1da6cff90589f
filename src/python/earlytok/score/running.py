"""From models and text to a report: what `earlytok run` does."""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from earlytok.analysis import report
from earlytok.dump import Dump
from earlytok.errors import refusal
from earlytok.native import StrPath, spell
from earlytok.result import Result

from . import job, shards
from .corpus import Selection
from .measures import choose_measures
from .opening import as_model
from .sources import check_apart, read_texts
from .spec import Settings
from .study import Study, make_subjects, usual_windows
from .texts import Text, as_texts

T = TypeVar("T", Selection, Settings)
JOURNALS = ".journals"


def run(
    *models: Any,
    text: StrPath | Iterable[Any],
    output: StrPath,
    windows: Sequence[int] | None = None,
    horizon: int | None = None,
    exact: bool = False,
    field: str | None = None,
    group_field: str | None = None,
    articles: bool = False,
    bos: str = "auto",
    measure: str | Sequence[str] = (),
    reference: Any = None,
    metadata: Mapping[str, object] | None = None,
    dry_run: bool = False,
    distributed: bool = False,
    **options: Any,
) -> Result | None:
    """Scores the models on the text, writes their report to the folder output, and returns it.

    A model or the reference is NAME[,key=value]... or a loaded (model, tokenizer). text names one or more
    files, folders or data sets, or else holds Texts or records. Further keywords are those of a Selection, of
    Settings, and of the report. A dry run, and every rank but the first of a distributed one, returns None.
    """
    selection, settings = _take(Selection, options), _take(Settings, options)
    options = {"horizon": horizon, "pair": "first", **options}
    # What the report would refuse must not wait for the end of a long run.
    report(Dump(nll=[[2.0, 1.0]], window=2), **options)
    if windows is not None and (not windows or min(windows) < 1):
        raise refusal(f"the windows cannot be {windows}", "give one or more lengths from 1")
    folder = Path(output, "dumps")
    texts = _texts(text, Path(output), field, group_field, articles)
    measures = choose_measures(measure, reference is not None)
    against = None if reference is None else as_model(reference, settings)
    opened = [as_model(each, settings).measuring(measures, against) for each in models]
    subjects = make_subjects(opened, texts, bos, selection, metadata or {})
    study = Study(subjects, sorted(set(windows or usual_windows(subjects))), horizon, exact, folder)
    runs = study.runs()
    if dry_run:
        _say_cost(study, job.plan(runs, folder / JOURNALS))
        return None
    folder.mkdir(parents=True, exist_ok=True)
    with shards.ranks(distributed) as ranks, job.holding(folder / JOURNALS, ranks):
        tasks = job.plan(runs, folder / JOURNALS)
        if ranks.own == 0 and not settings.quiet:
            _say_cost(study, tasks)
        job.perform(tasks, folder / JOURNALS, ranks, metadata or {}, not settings.quiet)
        return _report([each.path for each in runs], Path(output), options) if ranks.own == 0 else None


def _take(kind: type[T], options: dict[str, Any]) -> T:
    """Makes the dataclass from the options that are its fields, and removes those."""
    return kind(**{each.name: options.pop(each.name) for each in fields(kind) if each.name in options})


def _texts(
    text: StrPath | Iterable[Any], output: Path, field: str | None, group_field: str | None, articles: bool
) -> Iterator[Text]:
    items = [text] if isinstance(text, str | os.PathLike) else text
    if isinstance(items, list | tuple) and all(isinstance(item, str | os.PathLike) for item in items):
        check_apart(items, output / "dumps")
        return read_texts(items, field, group_field, articles)
    if articles:
        raise refusal("only a file or a data set can be joined into articles", "name it, or drop articles")
    return as_texts(items, field, group_field)


def _say_cost(study: Study, tasks: Sequence[job.Task]) -> None:
    """A pass is as many inputs as the text has tokens."""
    documents = len(study.subjects[0].corpus.documents)
    lines = [
        f"Windows {', '.join(map(str, study.windows))} on {documents:,} document{'s' * (documents > 1)}."
    ]
    for task in tasks:
        tokens = sum(task.corpus.score_counts)
        apart = sum(int(run.windows["length"].sum()) for run in task.runs)
        lines.append(
            f"{task.model.name}: {task.inputs:,} inputs to run, or {task.inputs / tokens:.1f} passes over "
            f"{tokens:,} tokens, for {len(task.runs)} dumps that would take {apart / tokens:.1f} one by one."
        )
    protocols = [run.protocol for task in tasks for run in task.runs]
    whole = sorted({each.window for each in protocols if each.stride < each.window and not each.is_sample})
    if whole and not study.is_exact:
        lines.append(
            f"The text is too small to sample at {', '.join(map(str, whole))}, so it is scored in full there."
        )
    print("\n".join(lines), file=sys.stderr, flush=True)


def _report(dumps: Sequence[Path], output: Path, options: Mapping[str, Any]) -> Result:
    words = ["earlytok", "report", *map(str, dumps)]
    for name, value in options.items():
        if value is not None and name != "progress":
            words += [f"--{name.replace('_', '-')}", os.fsdecode(spell(value))]
    result = report(*dumps, command=shlex.join([*words, "-o", str(output)]), **options)
    result.save(output)
    return result
