"""The page on context extensions. Which method is named in each finding follows from its interval."""

from pathlib import Path
from typing import NamedTuple

import earlytok

from analyses.publishing.figures import interval_chart
from analyses.publishing.page import Page
from analyses.publishing.verdicts import CONTRADICTED, INCONCLUSIVE, SUPPORTED, Interval, above

from . import runs
from .runs import LABELS, dump, in_long_windows


class Outcome(NamedTuple):
    """One method's gains in nats a token. All but the last are over the plain model."""

    split: earlytok.CompareResult  # from the short window to the long one
    in_short_windows: Interval
    over_sliding: Interval
    far: Interval  # what a token past the training length gains from the context beyond it


def _outcome(dumps: Path, kind: str) -> Outcome:
    short, long, model = runs.LENGTH, 2 * runs.LENGTH, in_long_windows(kind)
    baseline, candidate = dump(dumps, "plain", short), dump(dumps, model, long)
    more = [dump(dumps, model, short, short // 8)] + [dump(dumps, model, short)] * (kind != "plain")
    split = earlytok.compare(baseline, candidate, *more)
    # As it is served, dynamic scaling leaves short windows alone.
    in_short_windows = _gain(baseline, dump(dumps, kind, short))
    over_sliding = _gain(dump(dumps, "plain", short, short // 8), candidate)
    return Outcome(split, in_short_windows, over_sliding, Interval.of(split.long_range_by_window.first))


def _gain(baseline: Path, candidate: Path) -> Interval:
    return Interval.of(earlytok.compare(baseline, candidate).terms.total)


def write_report(dumps: Path, folder: Path) -> None:
    outcomes = {label: _outcome(dumps, kind) for kind, label in LABELS.items()}
    text = outcomes["plain"].split
    page = Page()
    page.heading("Do context extensions use the added context?", 1)
    page.text(
        "Made by `python -m analyses.context_extension` from [one `earlytok",
        f"run`](../../data/pythia/README.md). pythia-70m trained at {runs.LENGTH}. It was scored plain, and",
        f"with linear, YaRN and dynamic NTK scaling by a factor of 2, on {text.tokens:,} tokens: the first",
        f"{2 * runs.LENGTH} of {text.documents} documents, half of them chapters of Jane Austen and half",
        "pages of Python's documentation. Gains are in nats a token, so a cost is negative. Intervals are",
        "95%, and cover the choice of documents.",
    )
    _add_findings(page, outcomes)
    _add_splits(page, outcomes)
    _add_perplexities(page, dumps)
    page.heading("Limits")
    page.text(
        "This is one small model at one factor, with no training after the change. Linear scaling and YaRN",
        "are meant to be followed by fine-tuning, which this does not test. The model may have met both",
        "texts in training. Perplexity does not show whether a model can find a fact in its context.",
    )
    page.write(folder)


def _sort_methods(gains: dict[str, Interval], wording: dict[str, str]) -> str:
    """A sentence for each verdict, which names the methods that have it."""
    sentences = []
    for verdict, opening in wording.items():
        if named := [f"{label} {gain}" for label, gain in gains.items() if above(gain) == verdict]:
            sentences.append(f"{opening}: {'; '.join(named)}.")
    return " ".join(sentences)


def _add_findings(page: Page, outcomes: dict[str, Outcome]) -> None:
    short, long = runs.LENGTH, 2 * runs.LENGTH
    extended = {label: outcome for label, outcome in outcomes.items() if label != "plain"}
    users = [label for label, outcome in outcomes.items() if above(outcome.far) == SUPPORTED]
    page.heading("Findings")
    page.text(
        f"**Which use the added context?** {', '.join(users) or 'No method is shown to'}. Take the tokens",
        f"past {short}, and give the same model all of their context in place of about {short} tokens of it.",
        _sort_methods(
            {label: outcome.far for label, outcome in outcomes.items()},
            {SUPPORTED: "It helps", INCONCLUSIVE: "No effect is shown", CONTRADICTED: "It does harm"},
        ),
    )
    page.text(
        "**What does each cost at short range?** This is the gain over the plain model in windows of",
        f"{short}.",
        _sort_methods(
            {label: outcome.in_short_windows for label, outcome in extended.items()},
            {SUPPORTED: "Better", INCONCLUSIVE: "No cost is shown", CONTRADICTED: "Worse"},
        ),
        "Dynamic scaling changes nothing until the input passes the training length. In one pass over",
        f"{long} tokens the new frequencies apply to every token, and at contexts up to {short} they gain",
        f"{Interval.of(outcomes['dynamic'].split.terms.model)}.",
    )
    page.text(
        f"**Does any beat a sliding window?** This is the gain of a window of {long} over the plain model at",
        f"window {short} and stride {short // 8}, which needs no extension and costs more passes.",
        _sort_methods(
            {label: outcome.over_sliding for label, outcome in extended.items()},
            {SUPPORTED: "Better", INCONCLUSIVE: "No difference is shown", CONTRADICTED: "Worse"},
        ),
    )


def _add_splits(page: Page, outcomes: dict[str, Outcome]) -> None:
    terms = {
        "total": "Gain",
        "model": "Model",
        "early": "Early-token avoidance",
        "long_range": "Long-range use",
    }
    rows = {
        label: {name: Interval.of(outcome.split.terms[term]) for term, name in terms.items()}
        for label, outcome in outcomes.items()
    }
    page.heading("The split")
    page.text(
        f"Each row goes from the plain model in nonoverlapping windows of {runs.LENGTH} to a method in",
        f"windows of {2 * runs.LENGTH}. Every term is measured. For dynamic scaling, the shorter runs take",
        "the long window's frequencies, so their cost shows under the model and not as harm from long range.",
        "The interval of a whole gain allows for a rare document that gains or loses far more, so a cost at",
        "short range has a narrower one here, as a term, than above.",
    )
    page.table(["Method", *terms.values()], ([label, *row.values()] for label, row in rows.items()))
    del rows["plain"]
    page.figure("split", "Each extension's gain, by cause", interval_chart("Gain (nats a token)", rows))


def _add_perplexities(page: Page, dumps: Path) -> None:
    short, long = runs.LENGTH, 2 * runs.LENGTH
    rows, curves = [], []
    for kind, label in LABELS.items():
        model = in_long_windows(kind)
        paths = dump(dumps, kind, short), dump(dumps, kind, short, short // 8), dump(dumps, model, long)
        reach = earlytok.reach(paths[2], dump(dumps, model, short), dump(dumps, model, short, short // 8))
        point = reach.models[0]["break"]
        breaks = f"at or before {point.to}" if point.status == "found" else point.status
        rows.append([label, *(f"{run.ppl:.2f}" for run in earlytok.ppl(*paths).runs), breaks])
        curves.append(earlytok.Dump(paths[2], name=label))
    page.heading("Perplexity and break points")
    page.table(
        ["Method", f"Window {short}", f"{short}, stride {short // 8}", f"Window {long}", "Break point"], rows
    )
    by_context = earlytok.curve(*curves)
    page.figure("loss_by_context", "Loss by context in the long window", by_context.render("svg", "loss"))
