"""Rewrite the README's headline result from the stored dumps."""

import argparse
from pathlib import Path

from analyses.paper_tables.table import split as paper_split
from analyses.position_methods.dumps import NOVELS, compare, perplexity
from analyses.position_methods.perspective import SHORT_PAIR
from analyses.pretrained import gpt2
from analyses.publishing.command import ROOT, plain_errors
from analyses.publishing.page import Page
from analyses.publishing.verdicts import Interval

BEGIN, END = "<!-- `make reports` writes what follows. -->", "<!-- End of what `make reports` writes. -->"


def headline() -> Page:
    short, long = NOVELS.recipe.length, NOVELS.recipe.long_length
    demo, seeds = NOVELS.split_in_both_orders(), NOVELS.split_over_seeds("sinusoidal").terms
    sinusoidal, alibi = (perplexity(NOVELS.path(method, short)) for method in ("sinusoidal", "alibi"))
    alibi_long = perplexity(NOVELS.path("alibi", long))
    own_share = Interval.own_early_share(demo)

    page = Page()
    page.finding(
        own_share.low > 0.5 and alibi_long < alibi,
        f"The demo uses small models trained at the ALiBi paper's length of {short}. ALiBi's perplexity",
        f"falls from {alibi:.2f} at window {short} to {alibi_long:.2f} at {long:,}, and",
        f"**{own_share.value:.0%} of that gain is early-token avoidance** ({own_share.low:.0%} to",
        f"{own_share.high:.0%}). Against sinusoidal at {short} ({sinusoidal:.2f}), the whole gain splits",
        "like this:",
    )
    table = demo.render("markdown", "terms")
    page.markdown(table[table.index("|") :])
    page.markdown("![The gain, split by cause](reports/demo/compare_split.svg)")
    page.text(
        "That split changes the model first. With the context changed first, early-token avoidance is",
        f"{demo.other_order.early.share:.0%} of the gain. [Three seeds](reports/position_methods/README.md)",
        f"give {seeds.total.nats:.3f} nats: {seeds.model.share:.0%} a better model, {seeds.early.share:.0%}",
        f"early-token avoidance and {seeds.long_range.share:.0%} long range. The early share is",
        f"{compare(*SHORT_PAIR).terms.early.share:.0%} for models trained at length 64, and",
        f"{paper_split('sinusoidal-512', 'alibi-512', 3072).terms.early.share:.0%} in",
        "[the paper's own tables](reports/paper_tables/README.md). For [GPT-2](reports/pretrained/README.md)",
        f"from window 128 to 1,024 it is {gpt2.split().terms.early.share:.0%}.",
    )
    return page


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m analyses.headline", description=__doc__)
    parser.add_argument("readme", nargs="?", type=Path, default=ROOT / "README.md", help="(README.md)")
    path = parser.parse_args().readme
    with plain_errors():
        before, _, rest = path.read_text(encoding="utf-8").partition(BEGIN)
        _, end, after = rest.partition(END)
        if not end:
            raise ValueError(f"{path} must have the line {BEGIN} and, after it, {END}")
        path.write_text(f"{before}{BEGIN}\n\n{headline()}\n{END}{after}", encoding="utf-8")


if __name__ == "__main__":
    main()
