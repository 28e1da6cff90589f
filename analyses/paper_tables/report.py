"""The page on the ALiBi paper's tables."""

from collections.abc import Sequence
from pathlib import Path

import earlytok

from analyses.publishing.figures import Line, Panel, line_chart
from analyses.publishing.page import Page
from analyses.publishing.verdicts import Interval, above, overall

from .table import TERMS, Cell, has_stride_test, is_whole, read_cells, split, splits

METHODS = {"sinusoidal": "sinusoidal", "rotary": "rotary", "t5_bias": "T5 bias", "alibi": "ALiBi"}
LENGTHS = (512, 1024, 3072)
LONGEST_SLID = 3072


def write_report(folder: Path) -> None:
    cells = read_cells()
    results = list(splits(cells))
    page = Page()
    page.heading("The ALiBi paper's tables", 1)
    page.text(
        "Made by `python -m analyses.paper_tables` from the WikiText-103 validation perplexities of Press,",
        "Smith and Lewis ([source and caveats](../../data/paper/README.md)), with `earlytok published`.",
        "`alibi-512` is ALiBi trained at 512 tokens. Gains are in nats a token, and positive favours the",
        "candidate. Ranges come from the rounding of the figures alone. The paper's own deviation between",
        "seeds, 0.24 perplexity or 0.013 nats, comes on top wherever two models are compared.",
    )
    _add_verdicts(page, results)
    _add_splits(page, results)
    _add_stride_tests(page, results)
    _add_figures(page, cells)
    page.write(folder)


def _add_verdicts(page: Page, results: Sequence[earlytok.Result]) -> None:
    shares = [
        Interval.share_of(result.terms.early)
        for result in results
        if result.baseline == result.candidate and result.candidate.startswith("alibi")
        if result.window >= 2 * result.horizon and is_whole(result)
    ]
    values = [share.value for share in shares]
    page.heading("Findings")
    page.text(
        "**ALiBi's gain at longer windows is mostly early-token avoidance:",
        f"{overall(above(share, 0.5) for share in shares)}.** In the {len(shares)} runs of an ALiBi model at",
        "twice its training length or more that can be split, early-token avoidance is",
        f"{min(values):.0%} to {max(values):.0%} of the gain. Above 100%, distant context does harm.",
        "Nearer windows are left out, since where the windows happen to fall moves so small a gain.",
    )
    edges = {length: split(f"sinusoidal-{length}", f"alibi-{length}", length) for length in LENGTHS}
    removed = (f"{edge.stride_1.curse_share:.0%} at {length}" for length, edge in edges.items())
    page.text(
        "**ALiBi's edge over sinusoidal at equal length.** The share of it that goes when both models are",
        f"scored at stride 1 is {', '.join(removed)}. A negative share means that the edge grows.",
    )
    headline = split(f"sinusoidal-{LONGEST_SLID}", "alibi-512", LONGEST_SLID)
    page.text(
        f"**Train short, test long.** At a window of {LONGEST_SLID}, `{headline.candidate}` gains",
        f"{headline.terms.total.nats:+.3f} nats on `{headline.baseline}` in nonoverlapping windows, and",
        f"{headline.stride_1.surviving:+.3f} at stride 1.",
    )


def _add_splits(page: Page, results: Sequence[earlytok.Result]) -> None:
    header = ["baseline", "candidate", "window", "horizon", *TERMS, "stride_1_surviving", "stride_1_curse"]
    rows = (
        [*_names(result), result.horizon, *_nats(result), result.stride_1.surviving, result.stride_1.curse]
        for result in results
    )
    whole = [result for result in results if is_whole(result)]
    page.heading("The split")
    page.text(
        "A baseline is a model in nonoverlapping windows of its training length. The tables give every term",
        f"for {len(whole)} pairs, and the stride-1 test for {sum(map(has_stride_test, results))}.",
        f"{page.attach('splits', header, rows)} has them all. Rotary has no figure at stride 1, so it is",
        f"never a candidate. These are the pairs with the candidate at {LONGEST_SLID}:",
    )
    page.table(
        ["baseline", "candidate", "window", "gain", "model", "early", "long range", "early share"],
        (
            [*_names(result), *(f"{nats:+.4f}" for nats in _nats(result)), _early_share(result)]
            for result in whole
            if result.window == LONGEST_SLID
        ),
        labels=2,
    )
    example = split("sinusoidal-512", "alibi-512", LONGEST_SLID)
    page.text(f"From `{example.baseline}` to `{example.candidate}` at {example.window}:")
    page.figure("split", "The gain, split by cause", example.render("svg", "split"))


def _add_stride_tests(page: Page, results: Sequence[earlytok.Result]) -> None:
    page.heading("The paper's own test")
    page.text(
        "Appendix B scores both runs again at stride 1, where no token is early. What survives is a better",
        "model or long-range use. The split averages over the contexts of a nonoverlapping window and this",
        "test gives every token the whole window, so their shares differ. These are the pairs of ALiBi with",
        "itself, and with the sinusoidal model of the same training length or of the same window:",
    )
    page.table(
        ["baseline", "candidate", "window", "gain", "survives", "does not", "share that does not"],
        (
            [
                *_names(result),
                *(
                    f"{nats:+.4f}"
                    for nats in (result.terms.total.nats, result.stride_1.surviving, result.stride_1.curse)
                ),
                "-" if result.stride_1.curse_share is None else f"{result.stride_1.curse_share:.0%}",
            ]
            for result in results
            if has_stride_test(result) and _is_main_pair(result)
        ),
        labels=2,
    )


def _is_main_pair(result: earlytok.Result) -> bool:
    method, _, length = result.candidate.partition("-")
    peers = (result.candidate, f"sinusoidal-{length}", f"sinusoidal-{result.window}")
    return method == "alibi" and result.baseline in peers


def _names(result: earlytok.Result) -> list[object]:
    return [result.baseline, result.candidate, result.window]


def _nats(result: earlytok.Result) -> list[float | None]:
    return [result.terms[term].nats if result.terms[term].status == "measured" else None for term in TERMS]


def _early_share(result: earlytok.Result) -> str:
    return str(Interval.share_of(result.terms.early)) if result.terms.total.low > 0 else "no gain"


def _add_figures(page: Page, cells: Sequence[Cell]) -> None:
    page.heading("The paper's figures, redrawn")
    page.text("Extrapolation, in nonoverlapping windows. The T5 bias ran out of memory at the longest ones.")
    panels = [
        Panel(f"Trained at {length}", "Perplexity", _lines(cells, length, sliding=False), log_y=True)
        for length in LENGTHS[:2]
    ]
    ticks = [512, 1024, 2048, 4096, 8192, 16384]
    page.figure("extrapolation", "Perplexity by window", line_chart("Window (tokens)", ticks, panels))

    page.text(
        "The models that have figures at stride 1, which are dashed, beside their nonoverlapping ones.",
        "A line that leaves a panel belongs to a model that breaks.",
    )
    near = [cell for cell in cells if cell.window <= LONGEST_SLID and not cell.model.startswith("rotary")]
    panels = [
        Panel(
            f"Trained at {length}",
            "Perplexity",
            sorted(
                _lines(near, length, sliding=False) + _lines(near, length, sliding=True),
                key=lambda line: line.colour,
            ),
            floor=17,
            ceiling=21,
        )
        for length in LENGTHS[:2]
    ]
    ticks = [512, 1024, 1536, 2048, 3072]
    page.figure("sliding", "Perplexity at stride 1", line_chart("Window (tokens)", ticks, panels))


def _lines(cells: Sequence[Cell], train_length: int, *, sliding: bool) -> list[Line]:
    lines = []
    for colour, (method, label) in enumerate(METHODS.items()):
        points = sorted(
            (cell.window, cell.ppl)
            for cell in cells
            if cell.model == f"{method}-{train_length}" and cell.stride == (1 if sliding else cell.window)
        )
        if points:
            lines.append(Line(label + ", stride 1" * sliding, points, colour, dashed=sliding))
    return lines
