"""The page of study 3. The sentences that give results are earlytok's own, or follow from its intervals."""

from pathlib import Path

import earlytok

from analyses.estimator_coverage import gpt2
from analyses.publishing.page import Page
from analyses.publishing.verdicts import Interval, above, overall

TERMS = ("total", "early", "long_range")
HORIZON, WINDOW = gpt2.SHORT.window, gpt2.LONG.window
# (short window, long window): the dumps measure every term of these.
PAIRS = ((64, 256), (64, 1024), (128, 256), (128, 512), (128, 1024))


def write_report(long: Path, short: Path, folder: Path) -> None:
    text = earlytok.ppl(long).runs[0]
    page = Page()
    page.heading("The early-token curse in GPT-2", 1)
    page.text(
        f"Made by `python -m analyses.pretrained`. `{gpt2.MODEL}` (124M parameters, trained at {WINDOW})",
        f"scored {text.tokens:,} tokens: the beginnings of {text.documents} documents, half of them chapters",
        "of Jane Austen and half pages of Python's documentation. GPT-2 may have met either in training.",
        "Each document starts with a BOS, and its later windows start with text. Matrix products ran in",
        "bfloat16. Losses are in nats a token. Intervals are 95%, and cover the choice of documents.",
    )
    _add_curse(page, long, short)
    _add_split(page, long, short)
    _add_reach(page, long, short)
    _add_tokens(page, long, short)
    page.write(folder)


def _run(path: Path, window: int) -> earlytok.Dump:
    return earlytok.Dump(path, at=window, name=f"GPT-2 at {window}", model="GPT-2")


def _add_curse(page: Page, long: Path, short: Path) -> None:
    result = earlytok.windows(long, short, model="GPT-2")
    page.heading("The curse at each window")
    page.text(
        result.verdict, "Where the stride is more than an eighth of the window, the curse is understated."
    )
    page.figure("windows", "Nonoverlapping and sliding perplexity by window", result.render("svg"))
    page.markdown(result.render("markdown", "windows"))


def _add_split(page: Page, long: Path, short: Path) -> None:
    splits = {pair: earlytok.compare(_run(short, pair[0]), _run(long, pair[1])) for pair in PAIRS}
    shares = {pair: Interval.share_of(split.terms.early) for pair, split in splits.items()}
    far = (Interval.of(split.terms.long_range) for split in splits.values())
    page.heading("The split")
    page.text(
        "The horizon is the shorter window. GPT-2 trained at the longest, so unlike a model that",
        "extrapolates it has had the chance to learn to use all of this context.",
    )
    page.text(
        f"**GPT-2 gains from context beyond the horizon: {overall(map(above, far))}.**",
        "**Its gain at longer windows is mostly early-token avoidance:",
        f"{overall(above(share, 0.5) for share in shares.values())}.**",
    )
    page.table(
        ["Windows", "Gain", "Early-token avoidance", "Long-range use", "Early share", "Mostly early"],
        (
            [
                f"{pair[0]} to {pair[1]}",
                *(Interval.of(split.terms[term]) for term in TERMS),
                shares[pair],
                above(shares[pair], 0.5),
            ]
            for pair, split in splits.items()
        ),
    )
    page.text(splits[HORIZON, WINDOW].verdict)
    page.figure("split", "The gain, split by cause", splits[HORIZON, WINDOW].render("svg", "split"))


def _add_reach(page: Page, long: Path, short: Path) -> None:
    result = earlytok.reach(long, short, model="GPT-2")
    page.heading("The reach")
    page.text(
        result.verdict, f"The curve is of the same {result.models[0].fixed_tokens:,} tokens throughout."
    )
    page.figure("reach", "Loss against context, on fixed tokens", result.render("svg", "fixed"))
    page.markdown(result.render("markdown", "fixed"))


def _add_tokens(page: Page, long: Path, short: Path) -> None:
    result = earlytok.tokens(_run(short, HORIZON), _run(long, WINDOW))
    page.heading("Which tokens gain")
    page.text(result.verdict)
    page.figure("subsets", "The long-range gain by kind of token", result.render("svg", "subsets"))
    page.markdown(result.render("markdown", "subsets"))
    page.markdown(result.render("markdown", "tails"))
    page.text(*result.notes)
