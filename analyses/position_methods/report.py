"""The page of study 1. Its fixed sentences say what was done; what was found comes from the numbers."""

import statistics
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import earlytok

from analyses.publishing.figures import Line, Panel, interval_chart, line_chart
from analyses.publishing.page import Page
from analyses.publishing.verdicts import Interval

from . import claims
from .claims import Claim, Test
from .corpus import TRAINING_DOMAIN
from .cost import TIMED_STEPS, TrainingCost
from .design import CONTROL, DOMAINS, LABELS, METHODS, Design, Run
from .measures import compare, gain, own_split, seed_gap
from .model import HEADS, LAYERS, WIDTH
from .positions import geometric_slopes
from .recipe import TOKENS_PER_STEP
from .store import load_model, load_record

TERMS = ("total", "model", "early", "long_range")


def write_report(design: Design, costs: Sequence[TrainingCost], folder: Path) -> None:
    body = Page()
    found = [*_add_early_tokens(body, design), *_add_extrapolation(body, design), *_add_slopes(body, design)]
    if costs:
        found += _add_cost(body, costs)
    _add_models(body, design)

    page = Page()
    page.heading("The ALiBi paper's claims, tested on small models", 1)
    page.text(
        f"Made by `python -m analyses.position_methods`. {len(design.models)} causal transformers, alike but",
        "for their position method, were trained on Python's documentation at a length of",
        f"{design.length} and scored up to {design.long_window}, on held-out pages and on Jane Austen's",
        f"novels. They have {LAYERS} layers of width {WIDTH}, so a verdict says nothing sure of large",
        "models.",
    )
    _add_summary(page, found)
    page.extend(body)
    page.write(folder)


def _add_summary(page: Page, found: Sequence[Claim]) -> None:
    page.heading("Verdicts")
    page.table(
        ["Claim", "Verdict", "First of its tests", "Figure (95% interval)"],
        (
            [claim.statement, f"**{claim.verdict}**", _setting(claim.tests[0]), claim.tests[0].interval]
            for claim in found
        ),
        labels=3,
    )
    header = ["claim", "test", "text", "seeds", "value", "low", "high", "verdict"]
    rows = (
        [claim.statement, test.measure, test.domain, test.seeds, *astuple(test.interval)[:3], test.verdict]
        for claim in found
        for test in claim.tests
    )
    page.text(
        '"A over B" is how much lower A\'s loss is, in nats a token, on the same tokens. A test is supported',
        'or contradicted only if its whole interval is; "partly" means that other tests of the claim are',
        'inconclusive, and "mixed" that they disagree. Intervals cover the choice of text and, where there',
        "are several seeds, the seed too. Where two models are compared on a single seed, the interval must",
        "also clear the largest gap between two seeds of ALiBi or of either method.",
        f"{page.attach('tests', header, rows)} has every test.",
    )


def _setting(test: Test) -> str:
    return test.measure + (f", {LABELS[test.domain]}" if test.domain else "")


def _add_claims(page: Page, found: Sequence[Claim]) -> None:
    for claim in found:
        page.text(f"**{claim.statement}: {claim.verdict}.**")
        page.table(
            ["Test", "Verdict", "Seeds", "Figure (95% interval)"],
            ([_setting(test), test.verdict, test.seeds or "-", test.interval] for test in claim.tests),
            labels=2,
        )


def _add_early_tokens(page: Page, design: Design) -> list[Claim]:
    found = claims.early_tokens(design)
    short, long = design.length, design.long_window
    headline = compare(design, design.short("sinusoidal"), design.long("alibi"), design.sliding("alibi"))
    splits = {f"sinusoidal to ALiBi, {LABELS[TRAINING_DOMAIN]}": headline}
    splits |= {f"ALiBi, {LABELS[domain]}": own_split(design, "alibi", domain) for domain in DOMAINS}
    if design.seeds(CONTROL):
        splits[f"{LABELS[CONTROL]}, {LABELS[TRAINING_DOMAIN]}"] = own_split(design, CONTROL, TRAINING_DOMAIN)

    page.heading("Where ALiBi's gain comes from")
    page.text(
        f"Each row is the gain from nonoverlapping windows of {short} to windows of {long}, split at a",
        f"horizon of {short}. Every term is measured, with a further run at window {short} and stride",
        f"{short // 8}. The figure shows the first row.",
    )
    page.table(
        ["Gain in nats", "Total", "Better model", "Early-token avoidance", "Long-range use"],
        ([label, *(Interval.of(split.terms[term]) for term in TERMS)] for label, split in splits.items()),
    )
    page.figure("split", "The gain from sinusoidal to ALiBi, by cause", headline.render("svg", "split"))
    page.text("Below, a share's interval runs from the lowest to the highest bound among the seeds.")
    _add_claims(page, found[:-1])

    edges = [gain(design, runs("sinusoidal"), runs("alibi")) for runs in (design.short, design.sliding)]
    lost = found[-1].tests[0].interval
    page.heading("The edge at equal length", 3)
    page.text(
        f"At window {short} both models meet the same early tokens, so the split calls all of the edge a",
        "better model. It could still be a model that is better just on those tokens. Then sliding would",
        f"remove it. ALiBi's edge is {edges[0]} nats in nonoverlapping windows, and {edges[1]} at stride",
        f"{short // 8}.",
        *(
            [f"So the share of it that sliding removes is {lost.value / edges[0].value:.0%}."]
            if edges[0].low > 0
            else []
        ),
    )
    _add_claims(page, found[-1:])
    by_context = earlytok.curve(*(_named(design, design.short(each)[0]) for each in ("sinusoidal", "alibi")))
    page.figure("equal_length", "Loss by context at the training length", by_context.render("svg", "loss"))
    return found


def _add_extrapolation(page: Page, design: Design) -> list[Claim]:
    found = claims.extrapolation(design)
    methods = [method for method in METHODS if design.seeds(method)]
    page.heading("Extrapolation")
    page.text("To extrapolate is to have a lower loss in windows longer than those of training.")
    _add_claims(page, found)

    page.text(f"Seed 0 of each method on the {LABELS[TRAINING_DOMAIN]}, by window and then by context:")
    lines = [
        Line(
            LABELS[each],
            [(run.window, _ppl(design, [run])) for run in design.sweep(each)],
            METHODS.index(each),
        )
        for each in methods
    ]
    panel = Panel(f"Trained at {design.length}", "Perplexity", lines, log_y=True)
    chart = line_chart("Nonoverlapping window (tokens)", design.windows, [panel])
    page.figure("extrapolation", "Perplexity by window", chart)
    curves = earlytok.curve(*(_named(design, design.long(method)[0]) for method in methods))
    page.figure("loss_by_context", "Loss by context in the long window", curves.render("svg", "loss"))

    page.text(
        "The break point is the first context at which loss is reliably above that at the training length."
    )
    page.table(
        ["Break point, seed 0", *(LABELS[domain] for domain in DOMAINS)],
        (
            [LABELS[method], *(_break_point(design, method, domain) for domain in DOMAINS)]
            for method in design.methods()
        ),
    )
    return found


def _break_point(design: Design, method: str, domain: str) -> str:
    runs = design.long(method, domain)[0], design.short(method, domain)[0]
    point = earlytok.reach(*map(design.dump, runs), model=method).models[0]["break"]
    if point.status == "found":
        return f"{point.context} to {point.to}" if point.to > point.context else str(point.context)
    return f"none up to {point.tested_to}" if point.status == "none" else str(point.status)


def _add_slopes(page: Page, design: Design) -> list[Claim]:
    found = claims.slopes(design)
    page.heading("Slopes")
    page.text(
        "The slopes are the paper's, which were chosen on WikiText-103, and neither text here had a say in",
        "them. They transfer if ALiBi still beats sinusoidal and still extrapolates.",
    )
    _add_claims(page, found[:1])
    if variants := found[1:]:
        _add_variants(page, design, variants)
    return found


def _add_variants(page: Page, design: Design, variants: Sequence[Claim]) -> None:
    gaps = (
        f"{seed_gap(design, 'alibi', domain, window):.3f} ({LABELS[domain]} at {window})"
        for domain in DOMAINS
        for window in (design.length, design.long_window)
    )
    page.text(
        "Each variant starts from the weights of ALiBi's seed 0 and sees its batches. The one slope is the",
        "geometric mean of the paper's, and the concave and convex penalties are (slope x distance) to the",
        "powers 0.5 and 2; no other values were tried. Learning does not help if it gains less than two",
        f"seeds differ by. The largest gaps between ALiBi's seeds, in nats, are {', '.join(gaps)}.",
    )
    _add_claims(page, variants)
    rows: dict[str, dict[str, Interval]] = {}
    for test in (test for claim in variants for test in claim.tests if test.domain):
        rows.setdefault(test.measure, {})[LABELS[str(test.domain)]] = test.interval
    page.figure("slopes", "ALiBi against its variants", interval_chart("Gain (nats a token)", rows))

    learned = load_model(design.work, "alibi_learned", 0, design.recipe).position.state_dict()["log_slopes"]
    slopes = {"Fixed, and the start of learning": geometric_slopes(HEADS), "Learned": learned.exp()}
    page.table(
        ["Slope of head", *map(str, range(1, HEADS + 1))],
        ([label, *(f"{slope:.4f}" for slope in each.tolist())] for label, each in slopes.items()),
    )


def _add_cost(page: Page, costs: Sequence[TrainingCost]) -> list[Claim]:
    found = claims.cost(costs)
    page.heading("The cost of training")
    page.text(
        f"Optimiser steps of the ALiBi model on {TOKENS_PER_STEP:,} tokens. These are the only figures that",
        f"earlytok does not make. Time is the median of {TIMED_STEPS} steps, with an interval from their",
        "ranks. Memory is an exact count of what the backward pass keeps. This attention builds the full",
        "matrix of scores. A fused kernel does not, so its memory a token would hardly grow with the length.",
    )
    _add_claims(page, found)
    seconds = [(cost.length, 1e6 * statistics.median(cost.seconds_per_token)) for cost in costs]
    memory = [(cost.length, cost.activation_bytes_per_token / 1000) for cost in costs]
    panels = [
        Panel("Time", "Microseconds a token", [Line("ALiBi", seconds, 0)], floor=0),
        Panel("Memory", "Kilobytes a token", [Line("ALiBi", memory, 0)], floor=0),
    ]
    chart = line_chart("Training length (tokens)", [cost.length for cost in costs], panels)
    page.figure("cost", "The cost of a training token by length", chart)
    return found


def _add_models(page: Page, design: Design) -> None:
    texts = {
        domain: earlytok.ppl(design.dump(design.short("alibi", domain)[0])).runs[0] for domain in DOMAINS
    }
    sizes = (f"{LABELS[domain]}, {run.tokens:,} tokens in {run.documents}" for domain, run in texts.items())
    records = [load_record(design.work, name, seed, design.recipe) for name, seed in design.models]
    page.heading("The models")
    page.text(
        f"Each model has {HEADS} heads and trained for {design.recipe.steps:,} steps of {TOKENS_PER_STEP:,}",
        f"tokens. All together took {sum(record.cpu_seconds for record in records) / 60:.0f} CPU minutes, on",
        f"the device `{records[0].device}`. The held-out texts are {' documents; and '.join(sizes)}",
        "documents. The table has nonoverlapping perplexity, as the geometric mean over seeds.",
    )
    settings = [(domain, runs) for domain in DOMAINS for runs in (design.short, design.long)]
    page.table(
        ["Model", "Seeds", *(f"{LABELS[domain]} at {runs('alibi')[0].window}" for domain, runs in settings)],
        (
            [
                LABELS[method],
                len(design.seeds(method)),
                *(f"{_ppl(design, runs(method, domain)):.2f}" for domain, runs in settings),
            ]
            for method in design.methods()
        ),
    )


def _ppl(design: Design, runs: Sequence[Run]) -> float:
    return statistics.geometric_mean(run.ppl for run in earlytok.ppl(*map(design.dump, runs)).runs)


def _named(design: Design, run: Run) -> earlytok.Dump:
    return earlytok.Dump(design.dump(run), name=LABELS[run.method])
