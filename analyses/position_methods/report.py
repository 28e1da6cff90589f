"""The sections that any recipe's dumps give. Their sentences say what was done, never what was found."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import earlytok

from analyses.paper_tables.table import Cell, read_cells
from analyses.publishing.figures import Line, Panel, line_chart
from analyses.publishing.page import Page, wrap
from analyses.publishing.verdicts import Interval

from .claims import Claim, all_claims
from .dumps import Dumps, compare, perplexity
from .recipe import LABELS, METHODS

TERMS = {"model": "Better model", "early": "Early-token avoidance", "long_range": "Long-range use"}
PAPER_LENGTH, PAPER_LONG_LENGTH = 512, 3072
# The paper has only ALiBi at exactly 1,024 and 3,072. For the others its windows go up to this one.
PAPER_WIDEST = 3512


def trained_page(dumps: Dumps) -> Page:
    page = Page()
    page.heading("The ALiBi paper's claims, tested on trained models", 1)
    page.text("Made by `python -m analyses.position_methods --train`.", describe_models(dumps))
    add_results(page, dumps)
    return page


def describe_models(dumps: Dumps) -> str:
    recipe, text = dumps.recipe, earlytok.ppl(dumps.path("alibi", dumps.recipe.length)).runs[0]
    models = {(run.method, run.length, run.seed) for run in recipe.runs()}
    return wrap(
        f"{len(models)} causal transformers of {recipe.layers} layers and width {recipe.width}, alike but",
        f"for their position method, trained for {recipe.steps:,} steps of {recipe.step_tokens:,} tokens at",
        f"a length of {recipe.length} or {recipe.long_length}. They were scored on {text.tokens:,} tokens of",
        f"{text.documents} held-out documents. Gains are in nats a token, and intervals are 95%. The paper's",
        "figures are those of Press, Smith and Lewis (arXiv 2108.12409) on WikiText-103.",
    )


def add_results(page: Page, dumps: Dumps) -> None:
    _add_verdicts(page, dumps)
    _add_split(page, dumps)
    _add_perplexities(page, dumps)
    _add_sliding_test(page, dumps)
    _add_break_points(page, dumps)
    _add_shortcuts(page, dumps)


def add_claims(page: Page, claims: Sequence[Claim]) -> None:
    page.table(
        ["Claim", "Verdict", "Measure", "Seeds", "Figure"],
        ([each.statement, f"**{each.verdict}**", each.measure, each.seeds, each.interval] for each in claims),
        labels=3,
    )


def _nats(term: Any) -> Interval:
    """Of any status, so a caller must say which it is."""
    return Interval.unknown() if term.nats is None else Interval(term.nats, term.low, term.high, "+.4f")


def _add_verdicts(page: Page, dumps: Dumps) -> None:
    claims, spread = all_claims(dumps), dumps.seed_spread
    page.heading("Verdicts")
    add_claims(page, claims)
    page.text(
        '"A over B" is how much lower A\'s loss is on the same tokens, and to extrapolate is to have a',
        "lower loss in windows longer than those of training. A claim is supported or contradicted only if",
        "its whole interval is. Intervals cover the choice of text and, with several seeds, the seed. Where",
        '"A over B" rests on one seed of two models, it is widened by Student\'s t for a deviation between',
        f"seeds of {spread.deviation:.4f} nats, pooled over sinusoidal and ALiBi at the training length",
        f"({spread.degrees_of_freedom} degrees of freedom). A model that has broken down may vary more. The",
        "other figures from one seed hold for those very models.",
        f"{page.attach('claims', Claim._fields, claims)} has the parts of each interval.",
    )


def _add_split(page: Page, dumps: Dumps) -> None:
    short, long, seeds = dumps.recipe.length, dumps.recipe.long_length, dumps.recipe.seeds
    whole, exact = dumps.split_over_seeds("sinusoidal"), dumps.split_in_both_orders()
    trained_long = [(short, short), (long, long), (short, short // 8)]
    rows = {
        f"sinusoidal to ALiBi, {seeds} seeds": whole.terms,
        "the same for seed 0, at stride 1": exact.terms,
        "the same, with the context changed first": {**exact.terms, **exact.other_order},
        f"ALiBi to itself, {seeds} seeds": dumps.split_over_seeds("alibi").terms,
        f"ALiBi trained at {long} to itself, seed 0": compare(
            *(dumps.path("alibi", *protocol, length=long) for protocol in trained_long)
        ).terms,
    }

    def cell(term: earlytok.Result) -> str:
        return str(_nats(term)) + ("" if term.share is None else f", {term.share:.0%}")

    page.heading("The split, in both orders")
    page.text(
        f"Each row is the gain from nonoverlapping windows of {short} to windows of {long}, split at a",
        f"horizon of {short} with a further run at stride {short // 8}, unless it says stride 1. The usual",
        "order changes the model first, so it counts what ALiBi gains from sliding as early-token avoidance.",
        "The other counts what sinusoidal gains from it. The figure shows the first row.",
        "The interval of a whole gain allows for a rare document that gains far more, so the models' gap",
        "has a narrower one here, as a term, than in the other tables.",
    )
    page.table(
        ["Pair", "Gain", *TERMS.values()],
        ([label, _nats(row["total"]), *(cell(row[term]) for term in TERMS)] for label, row in rows.items()),
    )
    page.figure("split", "The gain from sinusoidal to ALiBi, by cause", whole.render("svg", "split"))


@cache
def _paper_cells(method: str, length: int) -> list[Cell]:
    model = f"{'t5_bias' if method == 't5' else method}-{length}"
    return sorted(cell for cell in read_cells() if cell.model == model and cell.window <= PAPER_WIDEST)


def paper_cell(method: str, window: int, *, slides: bool = False, length: int = PAPER_LENGTH) -> Cell | None:
    """The paper's nonoverlapping run, or its run at stride 1, in the nearest window that it has."""
    cells = (cell for cell in _paper_cells(method, length) if cell.stride == (1 if slides else cell.window))
    return min(cells, key=lambda cell: abs(cell.window - window), default=None)


def _paper_perplexity(method: str, window: int, slides: bool, length: int) -> str:
    cell = paper_cell(method, window, slides=slides, length=length)
    if cell is None or not 0.8 < cell.window / window < 1.25:
        return "-"
    return f"{cell.ppl:.2f}" + f" at {cell.window}" * (cell.window != window)


def _our_perplexity(dumps: Dumps, method: str, window: int, slides: bool, length: int) -> str:
    """Sliding is at the finest stride that was run, and otherwise estimated at the training length."""
    for stride in (1, window // 8) if slides else (window,):
        if (path := dumps.path(method, window, stride, length=length)).exists():
            return f"{perplexity(path):.2f}" + f" at stride {stride}" * (slides and stride > 1)
    if not slides or window != length:
        return "-"
    sliding = earlytok.windows(dumps.path(method, window, length=length)).models[0].windows[-1].sliding
    return f"about {sliding.ppl:.1f}" if sliding.status == "estimated" else "-"


def _add_perplexities(page: Page, dumps: Dumps) -> None:
    short, long = dumps.recipe.length, dumps.recipe.long_length
    windows, paper_windows = (short, 2 * short, long), (PAPER_LENGTH, 2 * PAPER_LENGTH, PAPER_LONG_LENGTH)
    models = [(method, short, PAPER_LENGTH) for method in METHODS]
    models += [(method, long, PAPER_LONG_LENGTH) for method in ("sinusoidal", "alibi")]

    def add_table(slides: bool) -> None:
        rows = (
            [
                f"{LABELS[method]}-{length}",
                *(_our_perplexity(dumps, method, window, slides, length) for window in windows),
                *(_paper_perplexity(method, window, slides, paper_length) for window in paper_windows),
            ]
            for method, length, paper_length in models
        )
        header = [f"Here, {each}" for each in windows] + [f"Paper, {each}" for each in paper_windows]
        page.table(["Sliding" if slides else "Nonoverlapping", *header], rows)

    page.heading("Perplexity by window")
    page.text(
        "Seed 0 of each model, named by its training length. The texts and the tokens differ from the",
        "paper's, so compare the shapes and not the levels.",
    )
    add_table(slides=False)
    ours, theirs = [], []
    for colour, method in enumerate(METHODS):
        points = [(window, perplexity(dumps.path(method, window))) for window in windows]
        ours.append(Line(LABELS[method], _relative(points), colour))
        cells = (cell for cell in _paper_cells(method, PAPER_LENGTH) if cell.stride == cell.window)
        theirs.append(Line(LABELS[method], _relative([(cell.window, cell.ppl) for cell in cells]), colour))
    y_label = "Relative perplexity"
    panels = [
        Panel(title, y_label, lines, log_y=True, floor=0.85, ceiling=10)
        for title, lines in (
            (f"Here, trained at {short}", ours),
            (f"The paper, trained at {PAPER_LENGTH}", theirs),
        )
    ]
    chart = line_chart("Window, in training lengths", [1, 2, 4, long // short], panels)
    page.figure("extrapolation", "Perplexity by nonoverlapping window, here and in the paper", chart)
    page.text(
        'Sliding is at stride 1 unless a cell says otherwise. "About" marks earlytok\'s estimate from the',
        "nonoverlapping run, where none slid. It stands for a stride of an eighth of the window.",
    )
    add_table(slides=True)


def _relative(points: Sequence[tuple[int, float]]) -> list[tuple[float, float]]:
    length, first = points[0]
    return [(window / length, ppl / first) for window, ppl in points]


def _add_sliding_test(page: Page, dumps: Dumps) -> None:
    short, long = dumps.recipe.length, dumps.recipe.long_length
    paper_sizes = {short: PAPER_LENGTH, long: PAPER_LONG_LENGTH}
    # Each run is (method, training length, window).
    pairs = [
        (("sinusoidal", short, short), ("alibi", short, short)),
        (("sinusoidal", short, short), ("alibi", short, long)),
        (("alibi", short, short), ("alibi", short, long)),
        (("sinusoidal", long, long), ("alibi", short, long)),
        (("alibi", long, long), ("alibi", short, long)),
    ]

    def our_dump(method: str, length: int, window: int, slides: bool) -> Path:
        stride = 1 if window == short else window // 8
        return dumps.path(method, window, stride if slides else window, length=length)

    def paper_loss(method: str, length: int, window: int, slides: bool) -> float:
        cell = paper_cell(method, paper_sizes[window], slides=slides, length=paper_sizes[length])
        assert cell and cell.window == paper_sizes[window]
        return math.log(cell.ppl)

    rows = []
    for baseline, candidate in pairs:
        row: list[object] = [
            f"{LABELS[method]}-{length} at {window}" for method, length, window in (baseline, candidate)
        ]
        for slides in (False, True):
            row.append(_nats(compare(our_dump(*baseline, slides), our_dump(*candidate, slides)).terms.total))
        for slides in (False, True):
            row.append(f"{paper_loss(*baseline, slides) - paper_loss(*candidate, slides):+.4f}")
        rows.append(row)

    page.heading("The paper's Appendix B test, and training short")
    page.text(
        "The paper scores both runs again at stride 1, where no token is early. What survives is a better",
        f"model or long-range use. Here windows of {short} slide at stride 1, and windows of {long} at",
        f"stride {long // 8}, so every token past a document's first window has over {long - long // 8} of",
        f"context. The last two rows set ALiBi trained at {short} against models trained at {long}. These",
        "are seed 0, and the intervals cover the text alone.",
    )
    page.table(["From", "To", "Gain here", "Sliding", "Gain in the paper", "Sliding"], rows, labels=2)


def _add_break_points(page: Page, dumps: Dumps) -> None:
    def ours(method: str) -> str:
        windows = dumps.recipe.long_length, 2 * dumps.recipe.length, dumps.recipe.length
        point = earlytok.reach(*(dumps.path(method, window) for window in windows)).models[0]["break"]
        if point.status != "found":
            return f"none up to {point.tested_to}" if point.status == "none" else str(point.status)
        return f"{point.context} to {point.to}" if point.to > point.context else str(point.context)

    def paper(method: str) -> str:
        model = _paper_cells(method, PAPER_LENGTH)[0].model
        first, *rest = sorted(
            cell for cell in read_cells() if cell.model == model and cell.stride == cell.window
        )
        return next(
            (str(cell.window) for cell in rest if cell.ppl > first.ppl), f"none up to {rest[-1].window}"
        )

    page.heading("Where each method breaks")
    page.text(
        "A model breaks at or before the first context whose loss is reliably above that at its training",
        "length. The paper has no loss by context, so its column is the first window whose perplexity is",
        "above that at the training length. That comes later, since a window's early tokens hide the rise.",
    )
    page.table(
        ["Method", "Break point here, seed 0", "First worse window in the paper"],
        ([LABELS[method], ours(method), paper(method)] for method in METHODS),
    )
    long = dumps.recipe.long_length
    curves = earlytok.curve(*(earlytok.Dump(dumps.path(each, long), name=LABELS[each]) for each in METHODS))
    page.figure("loss_by_context", "Loss by context in the long window", curves.render("svg", "loss"))
    page.text(
        "The first points of these lines rest on few tokens, one for each long window. Those that open a",
        "document can be easy, so the lines need not start high as they do in short windows.",
    )


def _add_shortcuts(page: Page, dumps: Dumps) -> None:
    short, long = dumps.recipe.length, dumps.recipe.long_length
    pair = dumps.path("sinusoidal", short), dumps.path("alibi", long)
    truth, stand_in = dumps.split_in_both_orders(), dumps.split_in_both_orders(short // 8)
    shortcuts = [
        (f"stride {short // 8} standing for stride 1", 8, stand_in.terms),
        ("a sample of those windows", 0.89, compare(*pair, dumps.sample).terms),
        ("the two dumps alone", 0, compare(*pair).terms),
    ]

    def row(
        label: str, passes: float, term: str, found: earlytok.Result, true: earlytok.Result
    ) -> list[object]:
        if found.nats is None:
            return [label, TERMS[term], found.status, passes, "-", "-", "-"]
        holds = "yes" if found.low <= true.nats <= found.high else "**no**"
        return [
            label,
            TERMS[term],
            found.status,
            passes,
            _nats(found),
            f"{found.nats - true.nats:+.4f}",
            holds,
        ]

    rows = [
        row(label, cost, term, terms[term], truth.terms[term])
        for label, cost, terms in shortcuts
        for term in TERMS
    ]
    label = f"stride {short // 8}, context changed first"
    rows.append(row(label, 16, "early", stand_in.other_order.early, truth.other_order.early))
    page.heading("What the cheaper splits get wrong")
    page.text(
        f"Stride 1 costs {short} passes over the text and gives the true split of seed 0, which is in the",
        "table of splits above. earlytok has three cheaper ways. This is one trial of each, not a rate of",
        "coverage.",
    )
    page.table(
        ["From", "Term", "Status", "Extra passes", "Figure", "Error", "Interval holds the truth"],
        rows,
        labels=3,
    )
