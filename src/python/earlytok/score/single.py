"""One model at one window: what `earlytok score` does."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from earlytok.errors import refusal
from earlytok.native import StrPath

from . import job, shards
from .corpus import Selection, make_corpus
from .measures import choose_measures
from .opening import as_model, wrap_model
from .spec import Settings
from .texts import as_texts
from .windows import Protocol, horizon_protocol, sample_protocol


def score(
    model: Any,
    tokenizer: Any,
    texts: Iterable[Any],
    output: StrPath,
    *,
    window: int,
    stride: int | None = None,
    horizon: int | None = None,
    sample: bool = False,
    all_positions: bool = False,
    bos: Literal["auto", "document", "window", "none"] = "auto",
    measure: str | Sequence[str] = (),
    reference: Any = None,
    batch_tokens: int | None = None,
    metadata: Mapping[str, object] | None = None,
    progress: bool = True,
    distributed: bool = False,
    **selection: Any,
) -> list[Path]:
    """Scores a loaded transformers model on texts, one a document, as `earlytok score` does.

    Returns the dumps in the order that compare and report take them. With a horizon there are three.
    With tokenizer None, model is what open_model() returns. Further keywords are those of a Selection.
    measure lists "entropy" or "correct". A reference, by name or as (model, tokenizer), adds kl and agree.
    It works alone, unless every rank of a torch.distributed job calls it with distributed=True.
    """
    output = Path(output)
    wanted = wanted_dumps(output, window, stride, horizon, sample, all_positions)
    opened = model if tokenizer is None else wrap_model(model, tokenizer, batch_tokens)
    measures = choose_measures(measure, reference is not None)
    against = None if reference is None else as_model(reference, Settings(quiet=not progress))
    opened = opened.measuring(measures, against)
    opened.limits.check_window(window)
    corpus = make_corpus(opened.tokenizer, as_texts(texts), bos, Selection(**selection))
    models = [opened] if horizon is None else [opened.serving(horizon), *[opened.serving(window)] * 2]
    runs = [job.Run(path, each, corpus, wanted[path]) for path, each in zip(wanted, models, strict=True)]
    work = output.with_name(f"{output.name}.partial")
    with shards.ranks(distributed) as ranks, job.holding(work, ranks):
        job.perform(job.plan(runs, work), work, ranks, metadata or {}, progress)
        if ranks.own == 0:
            shutil.rmtree(work, ignore_errors=True)
    return list(wanted)


def wanted_dumps(
    output: Path, window: int, stride: int | None, horizon: int | None, sample: bool, all_positions: bool
) -> dict[Path, Protocol]:
    """The one dump or, with a horizon, the baseline, the candidate and the run that splits their gain."""
    main = Protocol(window, window if stride is None else stride, all_positions)
    if horizon is None:
        if sample and stride is not None:
            raise refusal("a sample has a stride of its own", "drop --stride, or give --horizon")
        wanted = {output: sample_protocol(window) if sample else main}
    elif 1 <= horizon < window:
        baseline, extra = (
            Protocol(horizon, horizon),
            (sample_protocol if sample else horizon_protocol)(horizon),
        )
        # Only at horizon 1 would the label leave out the stride, and so be the baseline's.
        labels = baseline.label, extra.label if sample else f"w{horizon}_s{extra.stride}"
        paths = [output.with_name(f"{output.stem}_{label}{output.suffix}") for label in labels]
        wanted = {paths[0]: baseline, output: main, paths[1]: extra}
    else:
        cause = f"the horizon {horizon} is not below the window {window}"
        raise refusal(cause, "give the shorter window that this one is to be compared with")
    for path in wanted:
        shards.check_replaceable(path)
    return wanted
