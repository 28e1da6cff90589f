"""published and slopes, which read no dumps."""

import itertools
import re

import numpy as np
import pytest
from conftest import ROOT
from pytest import approx
from simulation import Model, save, score

PAPER = ROOT / "data" / "paper" / "alibi_wikitext103.csv"
HEADER = "model,train_length,window,stride,ppl\n"


def split(earlytok, baseline="sinusoidal-512", candidate="alibi-512", window=3072, *more, table=PAPER):
    runs = ("--baseline", baseline, "--candidate", candidate, "--window", window)
    return earlytok.json("published", table, *runs, *more)


def nats_of(found):
    return {term: values["nats"] for term, values in found["terms"].items()}


def test_the_papers_split_and_its_own_test(earlytok):
    found = split(earlytok)
    expected = {"total": 0.08587849, "model": 0.01608883, "early": 0.07740024, "long_range": -0.00761059}
    assert nats_of(found) == approx(expected | {"baseline_beyond": 0}, abs=1e-8)
    assert (found["horizon"], found["missing"]) == (512, [])
    assert found["stride_1"]["surviving"] == approx(np.log(18.35 / 18.3))
    assert found["stride_1"]["curse_share"] == approx(0.97, abs=0.005)


def test_ranges_are_the_worst_that_rounding_allows(earlytok):
    figures = np.array([19.73, 17.98, 18.40]) + list(itertools.product((-0.005, 0.005), repeat=3))
    corners = np.log(figures) @ [1 / 6, 5 / 6, -1]
    term = split(earlytok)["terms"]["long_range"]
    assert (term["low"], term["high"]) == approx((corners.min(), corners.max()), abs=1e-6)
    assert term["se"] is None


def test_a_planted_split_is_recovered(earlytok, tmp_path):
    """Both models lose 1/c at context c up to 16. Past that the baseline breaks and the candidate gains."""
    rows = ""
    for name, level, beyond in (("a", 3.0, 0.8), ("b", 2.9, -0.04)):
        losses = np.array([level + 1 / min(c, 16) + beyond * (c > 16) for c in range(1, 129)])
        rows += f"{name},16,16,1,{np.exp(losses[15])}\n"
        rows += "".join(f"{name},16,{w},{w},{np.exp(losses[:w].mean())}\n" for w in (16, 32, 128))
    (tmp_path / "t.csv").write_text(HEADER + rows)
    early = np.sum(1 / np.arange(1, 17) - 1 / 16) * (1 / 32 - 1 / 128)
    truth = {"model": 0.1, "early": early, "long_range": 0.04 * 7 / 8, "baseline_beyond": 0.4}
    found = split(earlytok, "a", "b", 128, "--baseline-window=32", table="t.csv")
    assert nats_of(found) == approx(truth | {"total": sum(truth.values())})


def test_missing_cells_are_named(earlytok):
    found = split(earlytok, "sinusoidal-512", "rotary-512", 1012)
    assert found["terms"]["early"]["status"] == found["terms"]["long_range"]["status"] == "unidentified"
    assert nats_of(found)["unidentified"] == approx(np.log(20.07 / 21.37))
    assert "lacks rotary-512 at window 512, stride 1" in found["verdict"]
    assert {"model": "rotary-512", "window": 1012, "stride": 1} in found["missing"]


def test_one_window_leaves_long_range_untested(earlytok):
    terms = split(earlytok, window=512)["terms"]
    assert (terms["long_range"]["status"], terms["model"]["nats"]) == ("untested", terms["total"]["nats"])


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + ",,,,,\r\n",
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").replace("\t3072\t", "\t3,072\t"),
        lambda text: "Table 2\n\n" + text.replace(",", ", ").replace("train_length", "Train Length"),
        lambda text: (
            text.replace("18.40", "18.4").replace(",512,", ",512.0,") + "alibi-512,512,3072,3072,OOM,5"
        ),
    ],
)
def test_a_resaved_table_gives_the_same(earlytok, tmp_path, resave):
    (tmp_path / "t.csv").write_bytes(resave(PAPER.read_text()).encode())
    assert split(earlytok, table="t.csv") == split(earlytok)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEADER + "a,8,8,8,20\nb,8,16,16,19\n", "lacks b at window 32, stride 32"),
        (HEADER + "a,8,8,8,20\nc,8,16,16,19\n", "no model named 'b'; it has a, c"),
        (HEADER + "a,8,8,8,20\nb,8,32,32,19\nb,8,32,32,18\n", "both 19 and 18"),
        (HEADER + "a,8,8,8,20\nb,8,32,32,19\nb,16,32,1,18\n", "two training lengths"),
        (HEADER + "a,8,8,8,20\n\nb,8,32,32,-2.9\n", "line 4: '-2.9' is not a valid ppl"),
        (HEADER + "a,8,8,,20\n", "not a valid stride"),
        (HEADER + "a,,8,8,20\nb,,32,32,19\n", "--baseline-window"),
        (HEADER + "a,8,8,8,20\nb,8,32,32,>1e3\n", "stride 32, as its cell is only a bound"),
        (HEADER, "no rows"),
        ("model,window,ppl\na,8,20\n", "no column is named stride"),
        ("model,context,ppl\na,8,20\nb,32,19\n", "no column is named window"),
        ("model,8,32\na,20,19\nb,19\n", "line 3: the row has 2 cells"),
        ("model,8,32\na,20,19\nb,19,soon\n", "line 3: 'soon' is not a valid ppl"),
        ("model,8,1,024\na,20,19\n", "split at its comma"),
        ("model,8,32,8\na,20,19,18\n", "as in 8/1"),
        ("model,8,32\na,20,19\nSliding windows,,\nb,18,17\n", "gives no stride"),
        ("model,bits_per_byte_w8,bits_per_byte_w32\na,1.5,1.4\nb,1.3,1.2\n", "for perplexities"),
    ],
)
def test_bad_tables_are_refused(earlytok, tmp_path, text, words):
    (tmp_path / "t.csv").write_text(text)
    assert words in earlytok.refusal("published", "t.csv", "--baseline=a", "--candidate=b", "--window=32")


LONG = HEADER + (
    "a,1024,1024,1024,20.5\na,1024,1024,1,18.25\n"
    "b,1024,1024,1024,20.25\nb,1024,2048,2048,19.5\nb,1024,1024,1,18.125\n"
)


@pytest.mark.parametrize(
    "text",
    [
        ",1024,2048,1024/1\na,20.5,,18.25\nb,20.25,19.5,18.125\n",
        "Table 2\n\nModel,L=1024,L = 2048,L=1024 (stride 1)\n"
        "a,20.5,-,18.25\nb,20.25,19.5,18.125\n\nSource: ours\n",
        "Perplexity at 512, 1024, 2048\nmodel,w1024,w2048,w1024_s1\na,20.5,OOM,18.25\nb,20.25,19.5,18.125\n",
        'Variant,Params,"1,024","2,048",1k/1\na,7,20.5,\u2014,18.25\nb,13,20.25,19.5,18.125\n',
        "\ufeffMethod;1.024;2.048 tokens;1.024/1\r\na;20,5;\u2013;18,25\r\nb;20,25;19,5;18,125\r\n;;;\r\n",
        "\tEvaluation window\t\nmodel\tstride\t1K\t2k\n"
        "a\t\t20.5\tn/a\na\t1\t18.25\t\nb\t\t20.25\t19.5\nb\t1\t18.125\t\n",
        "| model | 1024 | 2048 | 1024/1 |\n|---|--:|--:|--:|\n"
        "| a | 20.5 | - | 18.25 |\n| b | 20.25 | 19.5 | 18.125 |\n",
        "model   1024   2048  1024/1\na       20.5      -   18.25\nb      20.25   19.5  18.125\n",
        ",model,1024.0,2048.0,1024/1\n0,a,20.5,~19.9,18.25\n1,b,20.25,19.5,18.125\n",
    ],
)
def test_a_wide_table_gives_what_the_long_one_does(earlytok, tmp_path, text):
    (tmp_path / "long.csv").write_text(LONG)
    (tmp_path / "wide.csv").write_bytes(text.encode())
    wide, long = (
        split(earlytok, "a", "b", 2048, "--horizon=1024", table=f"{name}.csv") for name in ("wide", "long")
    )
    assert wide == long
    assert wide["terms"]["long_range"]["status"] == "measured"


def split_with_cell(earlytok, cell, status="", window=2048):
    """The cell is the candidate's at stride 1, which early and long_range need."""
    header = "model,1024,2048,1024/1,1024/1 status,4096\n"
    text = f'{header}a,20.5,-,18.25,,{cell}\nb,20.25,19.5,{cell},"{status}",{cell}\n'
    (earlytok.folder / "t.csv").write_bytes(text.encode())
    return split(earlytok, "a", "b", window, "--horizon=1024", table="t.csv")


@pytest.mark.parametrize(
    ("cell", "status", "reason"),
    [
        ("~18.1", "", "only an estimate"),
        ("\\~18.1", "", "only an estimate"),
        (">1e3", "", "only a bound"),
        ("$>10^3$", "", "only a bound"),
        ("1000+", "", "only a bound"),
        ("OOM", "", "a run that failed"),
        ("inf", "", "a run that failed"),
        ("\u202018.1", "", "fewer seeds"),
        ("\u2020\\*18.1", "", "fewer seeds"),
        ("18.1", "fewer seeds", "fewer seeds"),
        ("18.1", "sampled, fewer seeds", "fewer seeds"),
        ("18.1", "estimated, fewer seeds", "only an estimate"),
        ("18.1", "untested", "other than measured"),
    ],
)
def test_a_cell_that_is_no_measurement_like_the_rest_is_absent(earlytok, cell, status, reason):
    found = split_with_cell(earlytok, cell, status)
    assert found["terms"]["long_range"]["status"] == "unidentified"
    assert {"model": "b", "window": 1024, "stride": 1} in found["missing"]
    assert re.search(f"lacks b at window 1024, stride 1, as its cell [^.]*{reason}", found["verdict"])
    assert "cell" not in split_with_cell(earlytok, cell, status, window=1024)["verdict"]


@pytest.mark.parametrize("cell", ["<b>20.1</b>", "20.1<sup>1</sup>"])
def test_a_tag_of_html_is_no_bound(earlytok, cell):
    (earlytok.folder / "t.csv").write_text(f"model,512,1024\na,21,22\nb,20.5,{cell}\n")
    options = "--baseline=a", "--candidate=b", "--baseline-window=512", "--window=1024"
    assert "give a perplexity" in earlytok.refusal("published", "t.csv", *options)


@pytest.mark.parametrize(
    ("cell", "status", "standing"),
    [
        ("*18.1", "", "sampled"),
        ("\\*18.1", "", "sampled"),
        ("18.1", "sampled", "sampled"),
        ("**18.1**", "", "measured"),
    ],
)
def test_a_sampled_cell_is_read_and_told_but_bold_is_no_mark(earlytok, cell, status, standing):
    found = split_with_cell(earlytok, cell, status)
    assert nats_of(found) == nats_of(split_with_cell(earlytok, "18.1"))
    assert [found["terms"][term]["status"] for term in ("model", "long_range")] == ["measured", standing]
    assert ("marked as sampled" in found["verdict"]) == (standing == "sampled")


def test_a_total_from_a_sampled_cell_is_sampled(earlytok):
    (earlytok.folder / "t.csv").write_text("model,train_length,512,1024\nm,512,*20.1,19.2\n")
    found = earlytok.json("published", "t.csv", "--baseline=m", "--candidate=m", "--window=1024")
    assert found["terms"]["total"]["status"] == "sampled"


def test_a_leaderboards_table_is_read_back_without_its_estimates(earlytok):
    sizes, runs = [512] * 8, {}
    for seed, name in enumerate("abc"):
        model = Model(seed, long_range=0.1)
        runs |= {f"{name}_w{window}": score(model, sizes, window) for window in (8, 64)}
    dumps = [
        f"{dump},train_length=8" for dump in save(earlytok.folder, **runs, b_s1=score(Model(1), sizes, 8, 1))
    ]
    earlytok.run("report", *dumps, "-o", "out")
    table = "out/leaderboard_table.csv"
    found = split(earlytok, "a", "b", 64, table=table)
    assert nats_of(found)["total"] == approx(runs["a_w8"]["nll"].mean() - runs["b_w64"]["nll"].mean())
    assert found["terms"]["long_range"]["status"] == "measured"
    assert "estimated" in (earlytok.folder / table).read_text()
    assert {"model": "c", "window": 8, "stride": 1} in split(earlytok, "a", "c", 64, table=table)["missing"]
    named = [f"{dump},model={dump[0]}:8b" for dump in dumps]
    earlytok.run("report", *named, "--table=leaderboard_table", "-o", "table.md")
    rounded = split(earlytok, "a:8b", "b:8b", 64, "--horizon=8", table="table.md")
    assert nats_of(rounded) == approx(nats_of(found), abs=1e-4)


def paper_slopes(heads):
    power = 2 ** int(np.log2(heads))
    slopes = [(2 ** (-8 / power)) ** (i + 1) for i in range(power)]
    return slopes if power == heads else slopes + paper_slopes(2 * power)[::2][: heads - power]


@pytest.mark.parametrize("heads", [1, 3, 8, 12, 16, 112])
def test_slopes_are_the_papers(earlytok, heads):
    assert [head["slope"] for head in earlytok.json("slopes", "--heads", heads)["heads"]] == approx(
        paper_slopes(heads)
    )


def test_each_heads_reach_matches_a_softmax(earlytok):
    heads = earlytok.json("slopes", "--slopes", "[0.5, 1e-2, 1e-12, 0]", "--window=300", "--horizon=20")[
        "heads"
    ]
    assert len(heads) == 4
    for head in heads:
        weights = np.exp(-head["slope"] * np.arange(300))
        assert head["share_beyond"] == approx(weights[20:].sum() / weights.sum())
    assert np.exp(-0.01 * heads[1]["halving_distance"]) == approx(0.5)
    assert heads[3]["halving_distance"] is None


@pytest.mark.parametrize(
    "options", [[], ["--heads=0"], ["--slopes=0.5,x"], ["--slopes=-1"], ["--slopes=1", "--heads=2"]]
)
def test_bad_slopes_are_refused(earlytok, options):
    assert "--" in earlytok.refusal("slopes", *options)
