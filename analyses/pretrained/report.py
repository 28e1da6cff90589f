"""The page on GPT-2. The sentences that give results are earlytok's own, or follow from its intervals."""

from pathlib import Path

import earlytok

from analyses.publishing.page import Page
from analyses.publishing.verdicts import Interval, above, overall

from . import gpt2

TERMS = ("total", "early", "long_range")
HORIZON, WINDOW = gpt2.HORIZON, gpt2.LONG.window
WINDOWS = (256, 512, WINDOW)


def write_report(dumps: Path, folder: Path) -> None:
    long, sample = gpt2.dump(dumps, gpt2.LONG), gpt2.dump(dumps, gpt2.SAMPLE)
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
    _add_curse(page, long, sample)
    _add_split(page, dumps)
    _add_reach(page, long)
    _add_tokens(page, dumps)
    page.write(folder)


def _add_curse(page: Page, long: Path, sample: Path) -> None:
    result = earlytok.windows(long, sample, model="GPT-2")
    page.heading("The curse at each window")
    page.text(
        result.verdict, "Where the stride is more than an eighth of the window, the curse is understated."
    )
    page.figure("windows", "Nonoverlapping and sliding perplexity by window", result.render("svg"))
    page.markdown(result.render("markdown", "windows"))


def _add_split(page: Page, dumps: Path) -> None:
    splits = {window: gpt2.split(dumps, window) for window in WINDOWS}
    shares = {window: Interval.share_of(split.terms.early) for window, split in splits.items()}
    far = (Interval.of(split.terms.long_range) for split in splits.values())
    page.heading("The split")
    page.text(
        f"The horizon is {HORIZON}, and the split rests on a sample of the sliding windows of that length,",
        "whose noise the intervals include. GPT-2 trained at the longest, so unlike a model that",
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
                f"{HORIZON} to {window}",
                *(Interval.of(split.terms[term]) for term in TERMS),
                shares[window],
                above(shares[window], 0.5),
            ]
            for window, split in splits.items()
        ),
    )
    page.text(splits[WINDOW].verdict)
    page.figure("split", "The gain, split by cause", splits[WINDOW].render("svg", "split"))


def _add_reach(page: Page, long: Path) -> None:
    result = earlytok.reach(long, model="GPT-2")
    page.heading("The reach")
    page.text(
        result.verdict, f"The curve is of the same {result.models[0].fixed_tokens:,} tokens throughout."
    )
    page.figure("reach", "Loss against context, on fixed tokens", result.render("svg", "fixed"))
    page.markdown(result.render("markdown", "fixed"))


def _add_tokens(page: Page, dumps: Path) -> None:
    result = earlytok.tokens(*gpt2.runs(dumps, WINDOW))
    page.heading("Which tokens gain")
    page.text(result.verdict)
    page.figure("subsets", "The long-range gain by kind of token", result.render("svg", "subsets"))
    page.markdown(result.render("markdown", "subsets"))
    page.markdown(result.render("markdown", "tails"))
    page.text(*result.notes)
