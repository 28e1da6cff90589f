"""earlytok run: its plan, its dumps, what it takes up again, and its report."""

import copy
import json
import os
import shlex
import subprocess
import sys

import earlytok
import h5py
import numpy as np
import pyarrow
import pytest
from earlytok.run_command import main
from earlytok.score import Text, job, score, shards
from earlytok.score.backend import Model
from earlytok.score.windows import sample_protocol
from pyarrow import parquet
from test_scorer import assert_same, metadata
from tokenizers import normalizers

from analyses.python_speed.whole_job import whole_job
from tests.models.gguf_files import write_gguf
from tests.models.mock_server import MockServer

TOKENS, DOCUMENTS = 384, 8


@pytest.fixture(scope="module")
def books(chapters):
    return [chapters[name][:1500] for name in sorted(chapters)[:DOCUMENTS]]


@pytest.fixture
def folder(tiny, tokenizer, books, tmp_path, monkeypatch):
    """The working folder, with text.parquet and the models a, b and c."""
    monkeypatch.chdir(tmp_path)
    parquet.write_table(pyarrow.table({"text": books}), "text.parquet")
    for seed, name in enumerate("abc"):
        tiny("bloom", seed).save_pretrained(name)
        tokenizer.save_pretrained(name)
    return tmp_path


class Meter:
    """Counts the inputs that models run, and may stop them as Ctrl-C does."""

    inputs, limit = 0, None

    def take(self):
        inputs, self.inputs = self.inputs, 0
        return inputs


@pytest.fixture
def meter(monkeypatch):
    meter, real = Meter(), Model.scores

    def scores(self, documents, windows, *more):
        if meter.limit is not None and meter.inputs > meter.limit:
            raise KeyboardInterrupt
        meter.inputs += int(windows["length"].sum())
        return real(self, documents, windows, *more)

    monkeypatch.setattr(Model, "scores", scores)
    return meter


def command(words, status=0):
    assert main(shlex.split(f"--text text.parquet --max-tokens {TOKENS} -o out {words}")) == status


def report_in(folder):
    return json.loads((folder / "out/report.json").read_text())


def statuses(split):
    return {term["status"] for term in split["terms"].values()}


def dumps_in(folder):
    return sorted(path.stem for path in folder.glob("out/dumps/*.h5"))


def test_the_report_quotes_the_text_only_when_asked(folder, books):
    command("a --windows 16,64 --exact --show 2")
    passages = report_in(folder)["tokens"]["passages"]
    assert len(passages) == 4
    for passage in passages:
        book = books[int(passage["doc"].rpartition(":")[2]) - 1]
        assert passage["before"] + passage["text"] + passage["after"] in book
    command("a --windows 16,64 --exact")
    files = [path for path in (folder / "out").iterdir() if path.is_file()]
    assert not [path for path in files if "passage" in path.name or passages[0]["text"] in path.read_text()]


def test_each_dump_is_what_scoring_it_alone_gives(folder, tiny, tokenizer, books, meter, capsys):
    command("a b --windows 64,16,32 --exact")
    printed, inputs = capsys.readouterr(), meter.take()
    protocols = [(window, stride) for window in (16, 32, 64) for stride in (window, window // 8)]
    assert len(dumps_in(folder)) == 2 * len(protocols)
    named = [Text(f"text.parquet:{row + 1}", text) for row, text in enumerate(books)]
    for window, stride in protocols:
        score(tiny("bloom", 1), tokenizer, named, "alone.h5", window=window, stride=stride, max_tokens=TOKENS)
        ending = "" if stride == window else f"_s{stride}"
        assert_same(folder / f"out/dumps/b_w{window}{ending}.h5", folder / "alone.h5")

    longest_by_start = {
        start: window for window, stride in protocols for start in range(0, TOKENS - window + 1, stride)
    }
    assert inputs == 2 * DOCUMENTS * sum(longest_by_start.values())
    assert f"b: {inputs // 2:,} inputs to run" in printed.err
    bars = [line for line in printed.err.splitlines() if "%|" in line]
    assert all(" inputs/s" in line and "<" in line for line in bars)
    assert bars[-1].startswith("b: 100%")
    report = report_in(folder)
    split = report["compare"]
    assert (split["baseline"], split["candidate"], split["horizon"]) == ("a_w16", "b_w64", 16)
    assert statuses(split) == {"measured"}
    assert {rival["name"] for rival in report["rivals"]["runs"] if rival["status"] != "measured"} == {"b_w16"}
    rows = [row for model in report["windows"]["models"] for row in model["windows"]]
    assert [(row["window"], row["sliding"]["status"]) for row in rows] == 2 * [
        (window, "measured") for window in (16, 32, 64)
    ]
    assert report["verdict"] in printed.out


def test_the_report_names_the_command_that_makes_it_again(folder):
    command("a --windows 16,64 --exact --confidence 0.9 --bins 4,16")
    first = report_in(folder)
    assert first["compare"]["terms"]["model"]["nats"] == 0
    assert first["curve"]["runs"][0]["bins"][0]["to"] == 4
    (folder / "out").joinpath("report.json").unlink()
    subprocess.run([os.environ["EARLYTOK"], *shlex.split(first["provenance"]["command"])[1:]], check=True)
    assert report_in(folder) == first


@pytest.mark.parametrize("how", ["", "--exact"])
def test_an_interrupted_run_resumes_to_the_same_report(folder, meter, capsys, how):
    words = f"a b --windows 16,64 --batch-tokens 100 {how}"
    command(words)
    needed = meter.take()
    (folder / "out").rename(folder / "unbroken")
    meter.limit, done = needed // 5, 0
    for _ in range(3):
        command(words, status=130)
        done += meter.take()
    assert "give the same command again" in capsys.readouterr().err
    meter.limit = None
    command(words)
    assert needed // 2 < done < needed == done + meter.take()
    for name in ("report.json", "report.md", "report.html"):
        assert (folder / "out" / name).read_bytes() == (folder / "unbroken" / name).read_bytes()


def test_more_models_and_windows_cost_only_what_is_new(folder, meter):
    command("a --windows 16,64 --exact")
    one_model = meter.take()
    dates = {path: path.stat().st_mtime_ns for path in folder.glob("out/dumps/*.h5")}
    command("a b --windows 16,64 --exact")
    assert meter.take() == one_model
    command("a b --windows 16,32,64 --exact")
    added = meter.take()
    command("a b,name=renamed --windows 16,32,64 --exact")
    assert meter.take() == 0
    assert dates == {path: path.stat().st_mtime_ns for path in dates}
    command("a b --windows 32 --exact -o elsewhere")
    assert 0 < added < meter.take()


@pytest.mark.parametrize(
    "change",
    [
        "c,name=b",
        "b --max-tokens 300",
        "b --bos window",
        "b --dtype bfloat16",
        "b --max-documents 6",
        "new b",
    ],
)
def test_nothing_of_another_model_text_or_setting_is_taken_up(folder, tiny, change):
    command("b --windows 16,64 --exact")
    before = earlytok.ppl("out/dumps/b_w64.h5").runs[0].nll
    if change.startswith("new"):
        tiny("bloom", 7).save_pretrained("b")
    for output in ("out", "fresh"):
        command(f"{change.removeprefix('new')} --windows 16,64 --exact -o {output}")
    for path in folder.glob("fresh/dumps/*.h5"):
        assert_same(path, folder / "out/dumps" / path.name)
        assert metadata(path) == metadata(folder / "out/dumps" / path.name)
    assert earlytok.ppl("out/dumps/b_w64.h5").runs[0].nll != before


def test_a_damaged_dump_is_written_again_without_scoring(folder, meter):
    command("a --windows 16,64 --exact")
    first = report_in(folder)
    (folder / "out/dumps/a_w64.h5").write_bytes((folder / "out/dumps/a_w16.h5").read_bytes())
    meter.take()
    command("a --windows 16,64 --exact")
    assert (meter.take(), report_in(folder)) == (0, first)


def test_the_default_plan_samples_and_a_dry_run_only_tells_its_cost(folder, meter, capsys):
    command("a --windows 8,16,32,64 --dry-run")
    said = capsys.readouterr().err
    assert "too small" not in said
    # Alone, four nonoverlapping runs take 4 passes and four samples 3.5.
    assert 4 < float(said.split(" or ")[1].split()[0]) < 4.9
    assert (meter.take(), (folder / "out").exists()) == (0, False)


def test_text_too_small_for_a_sample_slides_in_full(folder, capsys):
    command("a b --windows 16,64 --max-documents 3")
    assert "too small to sample at 16, 64" in capsys.readouterr().err
    assert statuses(report_in(folder)["compare"]) == {"measured"}


def test_a_baseline_beyond_its_training_length(tiny, tokenizer, books, tmp_path):
    models = [(tiny("llama", seed), tokenizer) for seed in (0, 1)]
    for name, (model, _) in zip("ab", models, strict=True):
        model.name_or_path = name
    text = [{"text": each} for each in books]
    result = earlytok.run(
        *models, text=text, output=tmp_path, windows=[40, 96], exact=True, max_tokens=TOKENS
    )
    assert (result.compare.horizon, statuses(result.compare)) == (16, {"measured"})
    assert result.compare.terms.baseline_beyond.nats != 0


@pytest.mark.parametrize("family", ["dynamic", "longrope"])
def test_rescaled_positions_show_as_the_model_and_not_as_long_range(folder, tiny, tokenizer, family):
    tiny(family).save_pretrained("scaled")
    tokenizer.save_pretrained("scaled")
    command("scaled --windows 16,32,64 --exact")
    report = report_in(folder)
    split = report["compare"]
    assert (split["baseline"], split["candidate"]) == ("scaled_w16", "scaled@64_w64")
    assert statuses(split) == {"measured"}
    assert split["terms"]["model"]["nats"] != 0
    served = earlytok.compare(*(f"out/dumps/scaled@64_{label}.h5" for label in ("w16", "w64", "w16_s2")))
    assert served.terms.model.nats == 0
    assert served.terms.long_range.nats == pytest.approx(split["terms"]["long_range"]["nats"])


def test_windows_default_to_the_configuration_and_skip_what_a_model_cannot_take(folder, tiny_folder):
    command(f"{tiny_folder} --exact")
    assert dumps_in(folder) == ["tiny_w16", "tiny_w16_s2", "tiny_w64", "tiny_w64_s8"]
    # Bloom states no length, so the documents set it. They do not outlast it, so nothing slides there.
    command(f"{tiny_folder} a --exact")
    assert [name for name in dumps_in(folder) if name.startswith("a")] == ["a_w512", "a_w64", "a_w64_s8"]
    assert report_in(folder)["compare"]["baseline"] == "tiny_w64"


def test_checkpoints_keep_the_roles_that_their_order_gives(folder):
    command("a,name=checkpoint-900 b,name=checkpoint-100 --windows 16,64 --exact")
    split = report_in(folder)["compare"]
    assert (split["baseline"], split["candidate"]) == ("checkpoint-900_w16", "checkpoint-100_w64")
    assert "checkpoints" in report_in(folder)


def test_models_with_different_tokenizers_get_the_same_text(folder, tokenizer):
    other = copy.deepcopy(tokenizer)
    other.backend_tokenizer.normalizer = normalizers.Lowercase()
    other.save_pretrained("b")
    command("a b --windows 16,64 --exact")
    split = report_in(folder)["compare"]
    assert split["bits_per_byte"]["cut_documents"] > 0
    assert {split["terms"][name]["status"] for name in ("model", "early", "long_range")} == {"measured"}
    command("a b --windows 16,64 --exact --max-bytes 400 --max-documents 6")
    report = report_in(folder)
    assert {(run["documents"], run["bytes"]) for run in report["ppl"]["runs"]} == {(6, 2400)}
    assert report["compare"]["bits_per_byte"]["documents"] == 6


def test_a_gguf_file_and_a_server_against_their_checkpoint(folder, tiny, tokenizer, tiny_folder):
    write_gguf(tiny("gpt2"), tokenizer, folder / "tiny.gguf")
    options = "--windows 16,32 --exact --max-tokens 64"
    command(f"{tiny_folder} tiny.gguf,threads=1 {options}")
    local = report_in(folder)["compare"]["terms"]
    assert local["model"]["nats"] == pytest.approx(0, abs=2e-3)
    with MockServer(tiny("gpt2"), tokenizer, str(tiny_folder)) as server:
        command(f"{tiny_folder} --server {server.url} {options}")
        server.shutdown()
    for name, term in report_in(folder)["compare"]["terms"].items():
        assert term["nats"] == pytest.approx(local[name]["nats"], abs=2e-3)


def test_two_ranks_give_the_split_of_one(folder):
    words = (
        f"a b --text text.parquet --max-tokens {TOKENS} --windows 16,32 --exact --device cpu -q -o".split()
    )
    assert main([*words, "one"]) == 0
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    subprocess.run([*torchrun, "-m", "earlytok.run_command", *words, "out"], check=True, timeout=600)
    one = json.loads((folder / "one/report.json").read_text())["compare"]["terms"]
    for name, term in report_in(folder)["compare"]["terms"].items():
        assert term["nats"] == pytest.approx(one[name]["nats"], abs=1e-6)

    # The total is in each file too, so a lost last shard shows even after renaming.
    first = min((folder / "out").rglob("shard-00000-of-00002.h5"))
    (folder / "part").mkdir()
    first.rename(folder / "part" / "a.h5")
    with pytest.raises(earlytok.InputError, match="add shards=1"):
        earlytok.ppl(folder / "part")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a a", "two models have the same name"),
        ("a --windows 16,64 --horizon 32", "beyond the shortest window"),
        ("a --bins many", "bins"),
        ("a --text missing.txt", "missing.txt: No such file"),
        ("a --text .", "among the texts"),
        ("a TINY --windows 16,128", "only 64 positions"),
        ("TINY a --windows 96,128", "only 64 positions"),
    ],
)
def test_refusals_come_before_any_scoring(folder, tiny_folder, meter, capsys, words, message):
    command(words.replace("TINY", str(tiny_folder)), status=2)
    assert message in capsys.readouterr().err
    assert (meter.take(), (folder / "out").exists()) == (0, False)


def test_two_jobs_do_not_share_a_folder(folder, capsys):
    (folder / "out/dumps").mkdir(parents=True)
    with job.holding(folder / "out/dumps/.journals", shards.ALONE):
        command("a --windows 16", status=2)
    assert "another job is writing here" in capsys.readouterr().err


@pytest.mark.parametrize("window", [64, 72, 100, 3072])
def test_a_sample_takes_one_window_in_nine_from_every_eighth(window):
    protocol, names = sample_protocol(window), [f"text:{row}" for row in range(900)]
    stride = window // 8
    windows = protocol.windows([72 * stride] * len(names), names)
    starts = windows["start"].reshape(len(names), 8)
    assert (np.diff(starts) == 9 * stride).all()
    assert not windows["skip"].any()
    offsets = np.bincount(starts[:, 0] // stride)
    assert len(offsets) == 9
    assert offsets.min() > 70
    assert np.bincount(starts.ravel() % window * 8 // window).min() > 0.1 * starts.size
    # A document's offset does not depend on the other documents.
    assert np.array_equal(protocol.windows([72 * stride], names[5:6])["start"], starts[5])


def test_a_sample_is_part_of_the_whole_horizon_run(tiny, tokenizer, books, tmp_path, meter):
    given, options = (tiny("bloom"), tokenizer, books), {"max_tokens": TOKENS}
    whole = score(*given, tmp_path / "whole.h5", window=64, horizon=16, **options)
    meter.take()
    sampled = score(*given, tmp_path / "run.h5", window=64, horizon=16, sample=True, **options)
    assert meter.take() < 2.6 * TOKENS * DOCUMENTS
    assert [path.name for path in sampled] == ["run_w16.h5", "run.h5", "run_w16_sample.h5"]
    for path, other in zip(sampled[:2], whole, strict=False):
        assert_same(path, other)
    with h5py.File(sampled[2]) as part, h5py.File(whole[2]) as every:
        rows = {key: row for row, key in enumerate(zip(every["doc"], every["start"], strict=True))}
        chosen = [rows[key] for key in zip(part["doc"], part["start"], strict=True)]
        np.testing.assert_allclose(part["nll"], every["nll"][:][chosen], atol=2e-5)
        assert len(chosen) == pytest.approx(len(rows) / 9, abs=DOCUMENTS)
    assert (metadata(sampled[2])["window"], metadata(sampled[2])["stride"]) == (16, 2)
    assert_same(*score(*given, tmp_path / "alone.h5", window=16, sample=True, **options), sampled[2])


def test_the_benchmark_of_the_whole_job_runs(tiny_folder, tmp_path, capsys):
    whole_job(tmp_path, str(tiny_folder), 2048)
    lines = capsys.readouterr().out.splitlines()
    assert "windows [8, 16, 32, 64]" in lines[0]
    assert sum(" interval" in line for line in lines) == 2 + 2 * 4
