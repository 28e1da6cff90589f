"""Which runs a report on several models and windows needs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from earlytok.errors import refusal

from .backend import Model
from .corpus import Corpus, Selection, make_corpus
from .job import Run
from .texts import Text
from .windows import STRIDES_A_WINDOW, Protocol, Windows, sample_protocol, sliding_protocol

# The analyses take a sample that reaches five groups, and each stratum that holds 1% of the tokens. These
# leave a margin, since they count whole windows.
LEAST_DOCUMENTS, LEAST_WINDOWS, LEAST_STRATUM = 5, 16, 0.005
LEAST_SHARED = 32
# Tokenizers that cut this alike are taken to be the same.
PROBE = "The 12,345 naïve tokens\n    of 日本語."


@dataclass(frozen=True)
class Subject:
    """A model with its own tokens of the text. stem begins the names of its dumps."""

    model: Model
    corpus: Corpus
    stem: str
    train_length: int | None


def make_subjects(
    models: Sequence[Model],
    texts: Iterator[Text],
    bos: str,
    selection: Selection,
    metadata: Mapping[str, object],
) -> list[Subject]:
    """The first model's tokens choose the documents, so that all models get the same."""
    if not models:
        raise refusal("there is no model", "name one or more")
    stems = _stems([model.name for model in models])
    first = make_corpus(models[0].tokenizer, texts, bos, selection)
    corpora = [first]
    for model in models[1:]:
        corpus = make_corpus(model.tokenizer, first.texts, bos, replace(selection, min_tokens=None))
        if _probe(model) != _probe(models[0]):
            _check_other_tokenizer(model, first)
        corpora.append(corpus)
    stated = str(metadata.get("train_length"))
    return [
        Subject(model, corpus, stem, int(stated) if stated.isdecimal() else model.limits.train_length)
        for model, corpus, stem in zip(models, corpora, stems, strict=True)
    ]


def _stems(names: Sequence[str]) -> list[str]:
    """The shortest ends of the names that tell the models apart, made fit for files and for dumps' keys."""
    parts = [name.rstrip("/").split("/") for name in names]
    for count in range(1, max(map(len, parts)) + 1):
        stems = [_plain("-".join(each[-count:])) for each in parts]
        if len({stem.casefold() for stem in stems}) == len(stems):
            return stems
    raise refusal("two models have the same name", "tell them apart, as in MODEL,name=other")


def _plain(name: str) -> str:
    return re.sub(r"[^\w.@+-]+", "-", name).strip("-.")[:100] or "model"


def _probe(model: Model) -> list[int]:
    return list(model.tokenizer([PROBE], add_special_tokens=False)["input_ids"][0])


def _check_other_tokenizer(model: Model, first: Corpus) -> None:
    if any(isinstance(text.text, np.ndarray) for text in first.texts):
        cause = f"{model.name} has another tokenizer than the first model, so the ids cannot suit both"
        raise refusal(cause, "give text in place of token ids")


def usual_windows(subjects: Sequence[Subject]) -> list[int]:
    """What the candidate's configuration suggests, as far as the baseline and the documents allow."""
    baseline, candidate = subjects[0], subjects[:2][-1]
    suggested = candidate.model.limits.suggested_windows()
    longest = min(suggested[-1], 1 << (max(candidate.corpus.score_counts) - 1).bit_length())
    shortest = suggested[0] if suggested[0] < longest else max(1, longest // 4)
    return sorted({min(shortest, baseline.model.limits.largest_window or shortest), longest})


@dataclass(frozen=True)
class Study:
    """With two or more subjects the second is the candidate, and otherwise the only one is."""

    subjects: Sequence[Subject]
    windows: Sequence[int]  # ascending
    horizon: int | None
    is_exact: bool
    folder: Path
    # Without it, only the splits get sliding runs.
    slides_at_every_window: bool = True

    def runs(self) -> list[Run]:
        """In the order that a report takes them: the baseline, the candidate, and the rest."""
        baseline, candidate = self.subjects[0], self.subjects[:2][-1]
        shortest, longest = self.windows[0], self.windows[-1]
        if self.horizon is not None and not 1 <= self.horizon <= shortest:
            cause = f"the horizon {self.horizon} is beyond the shortest window, {shortest}"
            raise refusal(cause, "add it to the windows as their shortest, or give a smaller one")
        candidate.model.limits.check_window(longest)
        pair = [
            self._run(subject, subject.model.serving(window), Protocol(window, window))
            for subject, window in ((baseline, shortest), (candidate, longest))
        ]
        runs = [*pair, *(run for subject in self.subjects for run in self._runs_of(subject))]
        return list({run.path: run for run in runs}.values())

    def _horizon_of(self, subject: Subject) -> int:
        """As the report finds it, for this subject against the baseline."""
        lengths = [self.windows[0], self.subjects[0].train_length, subject.train_length]
        return self.horizon or min(filter(None, lengths))

    def _runs_of(self, subject: Subject) -> Iterator[Run]:
        """A model that rescales its positions is another model at each window, and each gets its split."""
        shortest = self.windows[0]
        limits = subject.model.limits
        limits.check_window(shortest)
        windows = [each for each in self.windows if each <= (limits.largest_window or each)]
        rivals = self.subjects if subject is self.subjects[0] else [subject]
        horizons = sorted({self._horizon_of(rival) for rival in rivals})
        for window in windows:
            model = subject.model.serving(window)
            for each in (shortest, window):
                yield self._run(subject, model, Protocol(each, each))
            for each in [*horizons, window] if self.slides_at_every_window else horizons:
                if each < max(subject.corpus.score_counts):
                    yield self._sliding_run(subject, model, each)

    def _sliding_run(self, subject: Subject, model: Model, window: int) -> Run:
        whole = self._run(subject, model, sliding_protocol(window))
        sample = self._run(subject, model, sample_protocol(window))
        # A split knows which model a sample is by the scores that it shares with one of its two runs.
        is_known = subject is self.subjects[0] or _count_shared(sample, self.windows[-1]) >= LEAST_SHARED
        return sample if not self.is_exact and is_known and _suffices(sample, whole, self.windows) else whole

    def _run(self, subject: Subject, model: Model, protocol: Protocol) -> Run:
        # A served model's name is its original's with something added.
        stem = _plain(subject.stem + model.name.removeprefix(subject.model.name))
        return Run(self.folder / f"{stem}_{protocol.label}.h5", model, subject.corpus, protocol)


def _suffices(sample: Run, whole: Run, longer_windows: Sequence[int]) -> bool:
    """Whether the analyses can use the sample in place of the whole sliding run."""
    window = sample.protocol.window
    chosen, every = (_slid(run.windows, window) for run in (sample, whole))
    # The groups of a single document are blocks of it.
    has_groups = len(sample.corpus.documents) == 1 or len(np.unique(chosen["doc"])) >= LEAST_DOCUMENTS
    eighths = np.unique(chosen["start"] % window * STRIDES_A_WINDOW // window)
    if not has_groups or len(chosen) < LEAST_WINDOWS or len(eighths) < STRIDES_A_WINDOW:
        return False
    for longer in longer_windows:
        strata, counts = np.unique(_doublings(every, longer), return_counts=True)
        if not np.isin(strata[counts >= LEAST_STRATUM * len(every)], _doublings(chosen, longer)).all():
            return False
    return True


def _count_shared(sample: Run, window: int) -> int:
    """Its scores that have the token and context of a nonoverlapping run's at that window."""
    return int(sample.windows["length"][sample.windows["start"] % window == 0].sum())


def _slid(windows: Windows, window: int) -> Windows:
    """Those that give tokens past a document's first window the full context."""
    return windows[(windows["start"] > 0) & (windows["length"] == window)]


def _doublings(windows: Windows, longer: int) -> np.ndarray:
    """By how many doublings nonoverlapping windows of the longer length outreach each one, at its end."""
    context = (windows["start"] + windows["length"] - 1) % longer + 1
    return np.maximum(0, np.ceil(np.log2(context / windows["length"])))
