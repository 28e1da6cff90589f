"""What the figures draw, their options, and their forms in a terminal and as PDF and PNG."""

import csv
import os
import re
import struct
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from simulated_tokenizers import Scorer, Tokenizer
from simulation import save

SVG = "{http://www.w3.org/2000/svg}"
PAIR = ("short.npy,nll,window=64,rows=documents", "long.npy,nll,window=4096,rows=documents")


@pytest.fixture
def losses(earlytok):
    """Four windows of 4,096 tokens, whose last eighth collapses."""
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (4, 4096))
    context = np.arange(1, 4097)
    long = 3 + 2 / context + 5.5 * (context > 3584) + noise
    np.save(earlytok.folder / "long.npy", long)
    np.save(earlytok.folder / "short.npy", 3 + 2 / ((context - 1) % 64 + 1) + noise)
    return long


def draw(earlytok, *arguments):
    return ElementTree.fromstring(earlytok.run(*arguments, "--format", "svg").stdout)


def labels(figure):
    return [text.text for text in figure.iter(f"{SVG}text")]


def points(figure, run=""):
    """Each point's contexts, and its loss and place."""
    found = {}
    for target in figure.iter(f"{SVG}circle"):
        first, last, loss = re.search(r"context (\d+)(?: to (\d+))?: (\S+)", target[0].text).groups()
        if target[0].text.startswith(run):
            found[int(first), int(last or first)] = float(loss), float(target.get("cx"))
    return found


def test_a_curve_is_drawn_as_finely_as_its_text_allows_and_listed_by_doublings(earlytok, losses):
    drawn = points(draw(earlytok, "curve", PAIR[1]))
    assert list(drawn)[6:10] == [(33, 64), (65, 128), (129, 256), (257, 384)]
    assert list(drawn)[-4:] == [(2049, 2560), (2561, 3072), (3073, 3584), (3585, 4096)]
    assert [first for first, _ in drawn][1:] == [last + 1 for _, last in drawn][:-1]
    for (first, last), (loss, _) in drawn.items():
        assert loss == pytest.approx(losses[:, first - 1 : last].mean(), rel=1e-4)
    bins = earlytok.json("curve", PAIR[1])["runs"][0]["bins"]
    assert [row["to"] for row in bins] == [2**power for power in range(13)]
    assert bins[-1]["nll"] == pytest.approx(losses[:, 2048:].mean(), rel=1e-12)


@pytest.mark.parametrize("keys", ["window=4096", "window=full"])
def test_compare_draws_as_finely_as_its_text_allows(earlytok, losses, keys):
    pair = PAIR[0], f"long.npy,nll,rows=documents,{keys}"
    drawn = points(draw(earlytok, "compare", *pair, "--table=loss"), "long")
    assert list(drawn)[-14:-10] == [(257, 384), (385, 512), (513, 640), (641, 768)]
    assert list(drawn)[-2:] == [(3073, 3584), (3585, 4096)]
    for (first, last), (loss, _) in drawn.items():
        assert loss == pytest.approx(losses[:, first - 1 : last].mean(), rel=1e-4)
    last_bin = earlytok.json("compare", *pair)["bins"][-1]
    assert last_bin["candidate_nll"] == pytest.approx(losses[:, 2048:].mean(), rel=1e-12)


@pytest.mark.parametrize("command", ["curve", "compare"])
def test_quarter_doublings_start_at_33(earlytok, losses, command):
    short = np.load(earlytok.folder / "short.npy").reshape(-1, 64)
    drawn = points(draw(earlytok, command, PAIR[0], f"{PAIR[0]},name=again", "--table=loss"))
    assert list(drawn)[5:] == [(17, 32), (33, 40), (41, 48), (49, 56), (57, 64)]
    for (first, last), (loss, _) in drawn.items():
        assert loss == pytest.approx(short[:, first - 1 : last].mean(), rel=1e-4)


@pytest.mark.parametrize("pair", [PAIR, PAIR[::-1]])
def test_compare_draws_each_run_by_its_own_context(earlytok, losses, pair):
    def values(command):
        figure = draw(earlytok, command, *pair, "--table=loss", "--range=,64")
        return [target[0].text.split(" (")[0] for target in figure.iter(f"{SVG}circle")]

    assert values("compare") == values("curve")


def test_compare_across_tokenizers_draws_the_baseline_in_quarters_too(earlytok):
    sizes = (2500,) * 14
    scores = Scorer(sizes).score(128)
    scores["nll"] += 5 * (scores["context"] > 112)
    dumps = save(earlytok.folder, a=scores, b=Scorer(sizes, Tokenizer(1, pieces=0.2)).score(32))
    drawn = points(draw(earlytok, "compare", *dumps, "--table=loss"))
    assert list(drawn)[-4:] == [(65, 80), (81, 96), (97, 112), (113, 128)]
    assert drawn[113, 128][0] > 1.5 * drawn[97, 112][0]


def test_compare_joins_a_short_end_to_the_point_before_it(earlytok, losses):
    np.save(earlytok.folder / "long.npy", losses[:, :3100])
    np.save(earlytok.folder / "short.npy", losses[:, :3100] + 1)
    drawn = points(draw(earlytok, "compare", *PAIR, "--table=loss"))
    assert list(drawn)[-1] == (2561, 3100)
    assert drawn[2561, 3100][0] == pytest.approx(losses[:, 2560:3100].mean(), rel=1e-4)


@pytest.mark.parametrize("command", ["curve", "compare"])
def test_a_line_that_belies_the_curse_is_explained(earlytok, losses, command):
    def caption(opening):
        losses[:, 0] = opening
        np.save(earlytok.folder / "long.npy", losses)
        return " ".join(earlytok.run(command, *PAIR).stdout.split())

    assert "start low" not in caption(7)
    assert "as that of long does: its first point has only 4 tokens" in caption(0.1)


def test_a_short_end_joins_the_point_before_it(earlytok, losses):
    np.save(earlytok.folder / "cut.npy", losses[:, :3100])
    assert list(points(draw(earlytok, "curve", "cut.npy,nll,window=4096,rows=documents")))[-1] == (2561, 3100)


@pytest.mark.usefixtures("losses")
class TestOptions:
    def test_the_users_bins_are_drawn_as_they_are(self, earlytok):
        drawn = points(draw(earlytok, "curve", PAIR[1], "--bins", "100,2048"))
        assert list(drawn) == [(1, 100), (101, 2048), (2049, 4096)]

    def test_a_linear_axis_spaces_equal_bins_equally(self, earlytok):
        drawn = points(draw(earlytok, "curve", PAIR[1], "--axis", "linear"))
        gaps = np.diff([place for _, place in drawn.values()][-4:])
        assert gaps == pytest.approx([gaps[0]] * 3, rel=0.01)

    def test_a_range_changes_the_figure_alone(self, earlytok):
        assert min(points(draw(earlytok, "curve", PAIR[1], "--range", "1024,"))) == (1025, 1280)
        assert max(points(draw(earlytok, "compare", *PAIR, "--table=loss", "--range", ",32"))) == (17, 32)
        assert earlytok.json("curve", PAIR[1], "--range", "1024,2048") == earlytok.json("curve", PAIR[1])

    @pytest.mark.parametrize(("command", "drawn"), [("curve", "1 to 3832"), ("windows", "4096 to 4096")])
    def test_a_range_with_no_points_is_refused(self, earlytok, command, drawn):
        message = earlytok.refusal(command, PAIR[1], "--range", "9000,10000", "-o", "a.svg")
        assert f"the points lie from {drawn}" in message
        assert not (earlytok.folder / "a.svg").exists()

    @pytest.mark.parametrize("command", ["compare", "report", "reach"])
    def test_so_is_one_that_misses_all_of_several_figures(self, earlytok, command):
        assert "the points lie from" in earlytok.refusal(command, *PAIR, "--range", "9000,10000")

    def test_a_figure_that_a_range_empties_says_so(self, earlytok):
        figure = draw(earlytok, "report", *PAIR, "--range", "100,200", "--table=windows_perplexity")
        assert "No point lies in this figure's range." in labels(figure)

    def test_a_collapse_stays_on_the_axis_beside_a_flat_line(self, earlytok):
        shown = labels(draw(earlytok, "curve", *PAIR, "--axis", "linear", "--range", "32,"))
        assert "8" in shown
        assert not any(label.startswith("off the scale") for label in shown)

    def test_a_range_of_loss_tells_what_it_cuts_off(self, earlytok):
        shown = labels(draw(earlytok, "curve", PAIR[1], "--range", "2,", "--y-range", "2.5,4.5"))
        assert {"2.5", "4.5"} <= set(shown)
        assert any(label.startswith("off the scale, up to 8.") for label in shown)

    @pytest.mark.parametrize(
        "option", ["--axis=cubic", "--range=64", "--range=64,8", "--range=a,b", "--y-range=nan,4"]
    )
    def test_a_bad_value_is_refused(self, earlytok, option):
        assert f"{option.split('=')[0]} cannot be" in earlytok.refusal("curve", PAIR[1], option)

    def test_a_training_length_names_its_model_and_leaves_the_axis_alone(self, earlytok):
        near = draw(earlytok, "curve", f"{PAIR[1]},model=pythia,train_length=2048")
        far = draw(earlytok, "curve", f"{PAIR[1]},model=llama,train_length=131072")
        assert "training length of pythia" in labels(near)
        assert "131072, off the axis: training length of llama" in labels(far)
        assert points(near) == points(far)

    def test_the_name_of_a_run_does_not_pass_for_a_second_model(self, earlytok, losses):
        dumps = save(earlytok.folder, a={"nll": losses}, b={"nll": losses})
        for dump in dumps:
            with h5py.File(earlytok.folder / dump, "a") as file:
                file.attrs.update(model="gpt2", train_length=1024)
        assert "training length of gpt2" in labels(draw(earlytok, "curve", "a.h5,name=mine", "b.h5"))
        assert "training length of mine" in labels(draw(earlytok, "curve", "a.h5,name=mine"))


@pytest.mark.usefixtures("losses")
class TestImages:
    def test_the_extension_chooses_pdf_or_png(self, earlytok):
        for name in ("a.pdf", "a.png"):
            earlytok.run("curve", PAIR[1], "-o", name)
        assert (earlytok.folder / "a.pdf").read_bytes().startswith(b"%PDF")
        png = (earlytok.folder / "a.png").read_bytes()
        assert png.startswith(b"\x89PNG")
        assert png.endswith(b"IEND\xaeB`\x82")
        assert struct.unpack(">I", png[16:20]) == (1920,)

    def test_a_report_has_them_on_request_and_replaces_them(self, earlytok):
        def stems(pattern):
            return {path.stem for path in (earlytok.folder / "out").glob(pattern)}

        earlytok.run("report", *PAIR, "-o", "out", "--figures", "pdf,png")
        assert stems("*.pdf") == stems("*.png") == stems("*.svg") >= {"curve_loss", "compare_split"}
        earlytok.run("report", *PAIR, "-o", "one.pdf", "--table", "curve_loss")
        assert (earlytok.folder / "one.pdf").read_bytes() == (
            earlytok.folder / "out" / "curve_loss.pdf"
        ).read_bytes()
        earlytok.run("report", *PAIR, "-o", "out")
        assert not stems("*.pdf") | stems("*.png")

    @pytest.mark.parametrize(
        ("arguments", "remedy"),
        [
            ("curve --format png", "-o figure.png"),
            ("report -o out --format pdf", "--figures pdf"),
            ("report --figures pdf", "-o FOLDER"),
            ("report -o out --figures jpg", "pdf,png"),
        ],
    )
    def test_an_image_needs_a_file(self, earlytok, arguments, remedy):
        assert remedy in earlytok.refusal(*arguments.split(), PAIR[1])

    def test_a_missing_or_failing_converter_leaves_the_old_file(self, earlytok):
        (earlytok.folder / "a.pdf").write_text("old")
        environment = {**os.environ, "PATH": str(earlytok.folder)}
        assert "librsvg2-bin" in earlytok.refusal("curve", PAIR[1], "-o", "a.pdf", env=environment)
        converter = earlytok.folder / "rsvg-convert"
        converter.write_text("#!/bin/sh\necho half; echo no fonts >&2; exit 1\n")
        converter.chmod(0o755)
        assert "failed: no fonts" in earlytok.refusal("curve", PAIR[1], "-o", "a.pdf", env=environment)
        assert (earlytok.folder / "a.pdf").read_text() == "old"


def test_a_model_has_one_colour_throughout_a_report(earlytok):
    rng = np.random.default_rng(0)
    text, dumps = rng.uniform(2, 4, (20, 256)), []
    for model, skill in {"a": 0.0, "b": 0.4, "c": 0.2}.items():
        own = text - skill + rng.normal(0, 0.1, text.shape)
        for window in (64, 128):
            np.save(earlytok.folder / f"{model}{window}.npy", own + 1 / (np.arange(256) % window + 1))
            dumps.append(f"{model}{window}.npy,nll,rows=documents,window={window},model={model}")
    earlytok.run("report", *dumps, "-o", "out")
    colours = []
    for name in ("leaderboard_windows", "windows_perplexity", "curve_loss"):
        groups = ElementTree.parse(earlytok.folder / "out" / f"{name}.svg").iterfind(f"{SVG}g[{SVG}circle]")
        # The hover text starts with the model's name, and its first line counts.
        colours.append({group[0][0].text[0]: group.get("fill") for group in reversed(list(groups))})
    assert len(set(colours[0].values())) == 3
    assert colours[0] == colours[1] == colours[2]


def test_a_leaderboard_keeps_its_contenders_apart_and_names_each_once(earlytok):
    rng = np.random.default_rng(0)
    text, dumps = rng.uniform(2, 4, (20, 256)), []
    for model, handicap in {"a": 0.0, "b": 0.01, "c": 0.02, "weak": 0.4, "breaks": 0.03}.items():
        own = text + handicap + rng.normal(0, 0.1, text.shape)
        for window in (64, 128):
            context = np.arange(256) % window + 1
            collapse = 3 * (context > 64) * (model == "breaks")
            np.save(earlytok.folder / f"{model}{window}.npy", own + 0.3 / context + collapse)
            dumps.append(f"{model}{window}.npy,nll,rows=documents,window={window},model={model}")
    figure = draw(earlytok, "report", *dumps, "--table=leaderboard_windows")
    legend = labels(figure)[labels(figure).index("Window (tokens)") + 1 :]
    assert legend[:4] + legend[5:7] == ["a", "b", "c", "breaks", "nonoverlapping", "sliding"]
    assert re.fullmatch(r"weak \(\d+\.\d+ and up\)", legend[4])
    heights = [
        float(each.get("cy")) for each in figure.iter(f"{SVG}circle") if re.match("[abc],", each[0].text)
    ]
    assert max(heights) - min(heights) > float(figure.find(f"{SVG}svg").get("height")) / 3


@pytest.mark.usefixtures("losses")
def test_in_a_terminal_a_plot_stands_in_for_the_long_table(earlytok):
    text = earlytok.run("compare", *PAIR, env={**os.environ, "LC_ALL": "C"}).stdout
    assert text.isascii()
    assert max(map(len, text.splitlines())) <= 100
    parts = [
        " is worse than ",
        "total gain  ",
        "Loss (nats)",
        "early-token curse",
        "reads as",
        "--table bins",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert not re.search(r"2049 +4096", text)
    assert re.search(r"2049 +4096", earlytok.run("compare", *PAIR, "--table", "bins").stdout)
    rows = csv.DictReader(earlytok.run("compare", *PAIR, "--table=bins", "--format=csv").stdout.splitlines())
    assert len(list(rows)) == len(earlytok.json("compare", *PAIR)["bins"]) == 13
