"""The page on the stored dumps: their results beside the other studies', what they mean, and their limits."""

import math
from typing import Any, NamedTuple

import earlytok

from analyses.paper_tables.table import split as paper_split
from analyses.pretrained import gpt2
from analyses.publishing.command import DATA
from analyses.publishing.figures import interval_chart
from analyses.publishing.page import Page
from analyses.publishing.verdicts import Interval

from .claims import MOST, read_claims
from .dumps import Dumps, compare, perplexity
from .report import PAPER_LENGTH, PAPER_LONG_LENGTH, TERMS, add_claims, add_results, describe_models

SHORT_PAIR = [DATA / f"{name}.h5" for name in ("sinusoidal_w64", "alibi_w512", "alibi_w64_s8")]


class Study(NamedTuple):
    label: str
    terms: Any
    own_gain: float
    own_early_share: Interval


def stored_page(dumps: Dumps) -> Page:
    page = Page()
    page.heading("The ALiBi paper's claims, tested at its own lengths", 1)
    page.text(
        "Made by `python -m analyses.position_methods` from [stored dumps](../../data/novels/README.md) of",
        "models trained on English novels.",
        describe_models(dumps),
    )
    page.text(
        "The dumps came from a separate script with the same recipe. This project's training code has not",
        "been run in full at this size. Read the [limits](#limits) before you quote a figure.",
    )
    _add_shares(page, dumps)
    add_results(page, dumps)
    _add_last_positions(page, dumps)
    _add_length_64(page)
    _add_limits(page, dumps)
    return page


def _study(label: str, whole: earlytok.Result, own: earlytok.Result) -> Study:
    return Study(label, whole.terms, own.terms.total.nats, Interval.share_of(own.terms.early))


def _add_shares(page: Page, dumps: Dumps) -> None:
    at_64 = compare(*SHORT_PAIR)
    small = Study("length 64, to 512", at_64.terms, at_64.own_gain.nats, Interval.own_early_share(at_64))
    ours = _study("length 512, to 3072", *map(dumps.split_over_seeds, ("sinusoidal", "alibi")))
    baselines = (f"{method}-{PAPER_LENGTH}" for method in ("sinusoidal", "alibi"))
    published = (paper_split(each, f"alibi-{PAPER_LENGTH}", PAPER_LONG_LENGTH) for each in baselines)
    paper = _study("the paper, 512 to 3072", *published)
    alibi_studies = [small, ours, paper]
    of_gpt2 = gpt2.split()
    pretrained = _study(f"GPT-2, {gpt2.HORIZON} to {gpt2.LONG.window}", of_gpt2, of_gpt2)

    page.heading("What a perplexity table hides")
    page.text(
        "The first three rows go from sinusoidal at its training length to ALiBi at a longer window, with",
        "the model changed first. [GPT-2](../pretrained/README.md) is set against itself. The own gain is",
        "what the second model gets from its longer window alone, and does not depend on the order. The",
        "paper's ranges come from the rounding of [its tables](../paper_tables/README.md), and leave out",
        "text and seed. The first row is seed 0, and the second the mean of three seeds.",
    )
    page.table(
        ["Study", "Gain", *TERMS.values(), "Own gain", "Of that, early-token avoidance"],
        (
            [
                study.label,
                f"{study.terms.total.nats:.3f}",
                *(f"{study.terms[term].nats:.3f}, {study.terms[term].share:.0%}" for term in TERMS),
                f"{study.own_gain:.3f}",
                study.own_early_share,
            ]
            for study in (*alibi_studies, pretrained)
        ),
    )
    own, whole = "of the model's own gain from the longer window", "of the gain over sinusoidal"
    rows = {
        each.label: {own: each.own_early_share, whole: Interval.share_of(each.terms.early)}
        for each in alibi_studies
    }
    rows[pretrained.label] = {own: pretrained.own_early_share}
    page.figure(
        "shares",
        "Early-token avoidance in four studies",
        interval_chart("Share that is early-token avoidance", rows),
    )

    own_shares = [study.own_early_share.value for study in alibi_studies]
    page.finding(
        min(study.own_early_share.low for study in alibi_studies) > 0.8 > pretrained.own_early_share.high,
        "**Where ALiBi's perplexity falls as the window grows, that is little evidence of long-range use.**",
        f"In ALiBi's three rows early-token avoidance is {min(own_shares):.0%} to {max(own_shares):.0%} of",
        "the fall, and a sliding window of the training length gives that part too. Over 100% means that",
        "distant context does harm. This is not true of every model: for GPT-2 the share is",
        f"{pretrained.own_early_share}.",
    )
    shares = [study.terms.early.share for study in alibi_studies]
    page.finding(
        ours.terms.early.share_high < MOST < min(small.terms.early.share_low, paper.terms.early.share_low),
        "**The share of a gain over another model does not carry from one study to the next.** It is",
        f"{shares[0]:.0%} at length 64, {shares[1]:.0%} at length 512 and {shares[2]:.0%} in the paper. Both",
        f"of its parts move: early-token avoidance is worth {small.terms.early.nats:.3f},",
        f"{ours.terms.early.nats:.3f} and {paper.terms.early.nats:.3f} nats, and the better model",
        f"{small.terms.model.nats:.3f}, {ours.terms.model.nats:.3f} and {paper.terms.model.nats:.3f}. So two",
        "perplexities at different windows do not say which model is better, or by how much, and no fixed",
        "discount corrects them. Compare models at one window, and windows with sliding.",
    )


def _add_last_positions(page: Page, dumps: Dumps) -> None:
    short = dumps.recipe.length
    coarse, fine = (dumps.path("sinusoidal", short, stride) for stride in (short // 8, 1))
    cost = Interval.of(compare(fine, coarse).terms.total)
    shares = [dumps.split_in_both_orders(stride).other_order.early.share for stride in (1, short // 8)]
    page.finding(
        cost.low > 0 and shares[0] < shares[1],
        f"The last row's error has a cause in the model. Sinusoidal is {cost} nats worse at stride 1, where",
        f"every token takes its last trained position, than at stride {short // 8}. No stand-in sees that.",
        f"So with the context changed first, early-token avoidance is {shares[0]:.0%} of the gain at stride",
        f"1 and {shares[1]:.0%} at stride {short // 8}.",
    )


def _add_length_64(page: Page) -> None:
    claims = read_claims(DATA / "length_64" / "claims.csv")
    page.heading("Slopes and other claims at length 64")
    page.text(
        "The `small` preset trains 3-layer models at length 64 on Python's documentation, with four variants",
        "of ALiBi. Of most of those models only [the figures](../../data/length_64/README.md) were kept. The",
        "deviation between their seeds is known only by a bound, with 2 degrees of freedom, so comparisons",
        "of two models on one seed have wide intervals.",
    )
    add_claims(page, claims)
    page.text(
        "Each variant starts from the weights of ALiBi's seed 0 and sees its batches. Only one value of a",
        "single slope was tried, so this does not show that heads need different slopes: a better single",
        "slope may exist. Nor was any other power of the penalty tried.",
    )


def _add_limits(page: Page, dumps: Dumps) -> None:
    short, long = dumps.recipe.length, dumps.recipe.long_length
    trained_short = perplexity(dumps.path("sinusoidal", short))
    trained_long = perplexity(dumps.path("sinusoidal", long, length=long))
    page.heading("Limits")
    page.finding(
        math.log(trained_long / trained_short) > 0.1,
        "The models are small and briefly trained, with one recipe and no tuning. That costs sinusoidal",
        f"most. Trained at {long} its perplexity is {trained_long:.2f}, far worse than its",
        f"{trained_short:.2f} at {short}, and the paper's sinusoidal model shows no such loss. So \"a better",
        "model\" here says how fast a method learns as much as how good it ends up, and ALiBi's lead over",
        "sinusoidal trained long is no evidence about well-trained models.",
    )
    page.bullets(
        "Rotary, the T5 bias, the models trained long and the runs at stride 1 have one seed.",
        "The held-out books are by authors whose other books are in the training text.",
        "Scores were computed with matrix products in float16, and are stored rounded.",
    )
