"""Faults in one dump that would give a wrong perplexity."""

import json

import numpy as np
import pytest
from array_dumps import scores
from pytest import approx
from simulation import Model, lengths, save, save_shards, score, take


def write(earlytok, name, text):
    path = earlytok.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return name


def loss_of(earlytok, dump, **options):
    run = earlytok.json("ppl", dump, **options)["runs"][0]
    return run["tokens"], run["nll"]


@pytest.mark.parametrize("value", ["nan", "", "-inf", "inf", "-9999", "-100", "-65504", "-1e9"])
def test_invalid_values_stop_the_run_or_are_skipped(earlytok, value):
    write(earlytok, "a.csv", f"doc,logprob\na,-1\na,{value}\na,-3\n")
    message = earlytok.refusal("ppl", "a.csv")
    assert "line 3" in message and "invalid=skip" in message
    assert scores(earlytok, "a.csv,invalid=skip") == [("a", 1, None, 1), ("a", 3, None, 3)]
    done = earlytok.run("ppl", "a.csv,invalid=skip", "--format", "json")
    assert json.loads(done.stdout)["runs"][0]["skipped"] == 1 and "dropped 1" in done.stderr


def test_the_line_of_a_fault_far_into_a_file(earlytok):
    write(earlytok, "a.csv", "nll\n" + "1.25\n" * 400_000 + "nan\n" + "2\n" * 400_000 + "inf\n")
    assert "line 400002" in earlytok.refusal("ppl", "a.csv")


def test_skipped_tokens_leave_both_runs_of_a_pair(earlytok):
    a, b = (score(Model(seed), lengths(6), 64) for seed in (1, 2))
    kept = np.arange(len(a["nll"])) % 50 != 7
    dumps = save(earlytok.folder, a=a, b=b | {"nll": np.where(kept, b["nll"], np.inf)})
    result = earlytok.json("compare", *dumps, "--invalid", "skip")
    assert (result["tokens"], result["terms"]["total"]["nats"]) == (
        kept.sum(),
        approx((a["nll"] - b["nll"])[kept].mean()),
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("logprob\n2.5\n", "nll"),
        ("loss\n-2.5\n", "logprob"),
        ("nll\n", "no scores"),
        ("doc,nll\na,\n", "no scores"),
        ("token,surprisal\na,3\n", "unit="),
        ("1.5\n2.5\n", "nll or logprob"),
        ("nll,NLL\n1,2\n", "both"),
        ("context,nll\n0,1\n1,2\n", "context 0"),
        ("pos,nll\n-4,1\n", "limits"),
        ("pos,nll\n9000000000,1\n", "limits"),
    ],
)
def test_what_is_never_guessed(earlytok, text, words):
    assert words in earlytok.refusal("ppl", write(earlytok, "a.csv", text))


@pytest.mark.parametrize(
    ("text", "keys", "loss"),
    [
        ("surprisal\n3\n", ",unit=bits", 3 * np.log(2)),
        ("Loss (bits)\n3\n", "", 3 * np.log(2)),
        ("logprob\n-2\n", ",unit=log10", 2 * np.log(10)),
        ("logprob\n2.5\n", ",nll", 2.5),
        ("logprob,surprisal\n-2,7\n", "", 2),
        ("x,nll\n4,1\n", ",nll=X", 4),
        ("logprob\n1e-7\n", "", -1e-7),
        ("nll\n120.5\n", "", 120.5),
    ],
)
def test_sign_and_unit(earlytok, text, keys, loss):
    assert loss_of(earlytok, write(earlytok, "a.csv", text) + keys) == (1, approx(loss))


@pytest.mark.parametrize(
    "rows",
    ["0,\n1,4\n2,5", "1,4\n2,5", "0,4\n1,5", "1,5\n0,4", "1,\n2,4\n3,5", "0,0.0\n1,4\n2,5", "2,5\n0,\n1,4"],
)
def test_positions_from_any_base(earlytok, rows):
    write(earlytok, "a.csv", f"pos,nll\n{rows}\n")
    assert scores(earlytok, "a.csv,window=full") == [("0", 1, 1, 4), ("0", 2, 2, 5)]


class TestZeros:
    @pytest.mark.parametrize("shape", [(32,), (2, 32), (200_000,)])
    def test_a_run_at_the_end_is_padding_or_real(self, earlytok, shape):
        values = np.full(shape, 2.0)
        values[..., 4:] = 0
        values[..., 1] = 0
        np.save(earlytok.folder / "a.npy", values)
        assert "zeros=padding" in earlytok.refusal("ppl", "a.npy,nll")
        assert loss_of(earlytok, "a.npy,nll,zeros=padding") == (3 * len(shape), 2)
        assert loss_of(earlytok, "a.npy,nll,zeros=keep") == (values.size, approx(values.mean()))

    @pytest.mark.parametrize(
        ("start", "count"), [(5, 1024), (65_000, 2048), (65_500, 30_000), (1000, 130_100)]
    )
    def test_a_part_that_was_never_written(self, earlytok, start, count):
        values = np.full(200_000, 2.0)
        values[start : start + count] = 0
        np.save(earlytok.folder / "a.npy", values)
        assert "unwritten" in earlytok.refusal("ppl", "a.npy,nll")
        assert loss_of(earlytok, "a.npy,nll,zeros=keep") == (len(values), approx(values.mean()))

    def test_real_zeros_stay(self, earlytok):
        np.save(earlytok.folder / "a.npy", np.array([3.0, 0, 0, 1e-7, 2e-7, 0, 3, 1e-5, 0]))
        assert loss_of(earlytok, "a.npy,nll") == (9, approx(6 / 9, abs=1e-5))

    def test_a_placeholder_for_each_first_token(self, earlytok):
        write(
            earlytok,
            "a.tsv",
            "sentence_id\ttoken_id\ttoken\tlogprob\n1\t1\ta\t0.0\n1\t2\tb\t-2\n2\t1\tc\t0.0\n2\t2\td\t-4\n",
        )
        assert "placeholder" in earlytok.refusal("ppl", "a.tsv")
        assert scores(earlytok, "a.tsv,zeros=padding") == [("1", 1, None, 2), ("2", 1, None, 4)]

    def test_a_placeholder_column(self, earlytok):
        np.save(earlytok.folder / "a.npy", np.array([[0, 1.0, 2], [0, 3, 4]]))
        assert "placeholder" in earlytok.refusal("ppl", "a.npy,nll")
        assert [score[1:] for score in scores(earlytok, "a.npy,nll,zeros=padding")] == [
            (1, 1, 1),
            (2, 2, 2),
            (4, 1, 3),
            (5, 2, 4),
        ]


class TestRepeats:
    def shards(self, earlytok, change, reverse=False):
        whole = score(Model(), lengths(8), 64)
        again = take(whole, whole["doc"] == 2)
        again["nll"] = again["nll"] + change(len(again["nll"]))
        both = {name: np.concatenate([whole[name], again[name]]) for name in whole}
        is_first = np.arange(len(both["nll"])) < len(whole["nll"])
        name = "reversed" if reverse else "run"
        save_shards(earlytok.folder / name, both, is_first != reverse)
        return name, whole

    def test_noisy_repeats_count_once_in_any_order(self, earlytok):
        def noise(count):
            return np.random.default_rng(0).normal(0, 0.03, count)

        (name, whole), (other, _) = (self.shards(earlytok, noise, reverse) for reverse in (False, True))
        run = earlytok.json("ppl", name)["runs"][0]
        assert (run["tokens"], run["repeated"]) == (len(whole["nll"]), (whole["doc"] == 2).sum())
        assert (
            run["nll"]
            == approx(whole["nll"].mean(), abs=5e-4)
            == approx(loss_of(earlytok, other)[1], abs=5e-4)
        )
        assert run["nll"] == approx(loss_of(earlytok, other)[1], abs=1e-12)

    @pytest.mark.parametrize("change", [lambda count: 0.15, lambda count: 1.5 * (np.arange(count) == 9)])
    def test_repeats_that_differ_conflict(self, earlytok, change):
        message = earlytok.refusal("ppl", self.shards(earlytok, change)[0])
        assert "conflict" in message and "document 2" in message

    def test_ids_that_restart_in_each_shard(self, earlytok):
        write(earlytok, "run/rank0.jsonl", '{"doc": 0, "nll": [1, 2]}\n')
        write(earlytok, "run/rank1.jsonl", '{"doc": 0, "nll": [6]}\n')
        assert "ids=per-shard" in earlytok.refusal("ppl", "run")
        assert loss_of(earlytok, "run,ids=per-shard") == (3, 3)


class TestShards:
    @pytest.mark.parametrize(
        "names",
        [
            "rank0 rank2",
            "rank1.csv",
            "rank1 rank2",
            "part-2 part-3",
            "s-00000-of-00003 s-00001-of-00003",
            "s1of2",
            "a0 a1 a1.partial",
        ],
    )
    def test_a_missing_shard(self, earlytok, names):
        for name in names.split():
            write(earlytok, f"run/{name}", "nll\n1\n")
        assert any(word in earlytok.refusal("ppl", "run") for word in ("missing", "incomplete"))

    @pytest.mark.parametrize(
        "names", ["s1 s2", "s-1-of-2 s-2-of-2", "at0 at500 at1000", "left right", "s7", "rank0.h5"]
    )
    def test_whole_sets(self, earlytok, names):
        for name in [*names.split(), "README.md", ".DS_Store"]:
            write(earlytok, f"run/{name}", "nll\n1\n")
        assert loss_of(earlytok, "run") == (len(names.split()), 1)

    def test_a_stream_continues_in_natural_order(self, earlytok):
        for shard in range(12):
            write(earlytok, f"run/part{shard}.csv", f"nll\n{shard + 1}\n")
        assert [(pos, loss) for _, pos, _, loss in scores(earlytok, "run")] == [(i, i) for i in range(1, 13)]

    def test_shards_of_two_runs(self, earlytok):
        write(earlytok, "run/a.csv", "doc,nll\na,1\n")
        write(earlytok, "run/b.csv", "context,nll\n1,1\n")
        assert "one run" in earlytok.refusal("ppl", "run")


def test_standard_input_can_be_read_twice(earlytok):
    assert loss_of(earlytok, "-", input=b"doc,pos,nll\na,1,1\nb,1,2\na,2,6\n") == (3, 3)


def test_a_file_whose_name_has_a_comma(earlytok):
    write(earlytok, "a,window=4.csv", "nll\n1\n")
    assert earlytok.json("ppl", "a,window=4.csv,name=x")["runs"][0]["window"] is None


def test_unwritten_rows_too_short_to_be_suspicious_alone(earlytok):
    np.save(earlytok.folder / "run.npy", np.r_[np.full((2, 3), 2.0), np.zeros((8, 3))])
    assert "row 3: 24 scores (80%) are exact zeros" in earlytok.refusal("ppl", "run.npy,nll")
    assert earlytok.json("ppl", "run.npy,nll,zeros=padding")["runs"][0]["nll"] == 2


@pytest.mark.parametrize("name", ["run.jsonl", "run.csv", "run.npz"])
def test_left_padding_of_a_list_or_table(earlytok, name):
    docs = [[1.0] * 11, [0.0] * 9 + [3.0, 5.0]]
    (earlytok.folder / "run.jsonl").write_text("".join(f'{{"nll": {doc}}}\n' for doc in docs))
    rows = "".join(f"{i},{loss}\n" for i, doc in enumerate(docs) for loss in doc)
    (earlytok.folder / "run.csv").write_text("doc,nll\n" + rows)
    np.savez(earlytok.folder / "run.npz", nll=np.ravel(docs), lengths=[11, 11])
    assert "9 scores (40.9%) are exact zeros" in earlytok.refusal("ppl", name)
    assert earlytok.json("ppl", f"{name},zeros=keep")["runs"][0]["tokens"] == 22
    bins = earlytok.json("curve", f"{name},zeros=padding,window=full")["runs"][0]["bins"]
    assert [(b["tokens"], b["nll"]) for b in bins] == [(2, 2), (2, 3), (2, 1), (4, 1), (3, 1)]
    bins = earlytok.json("curve", f"{name},zeros=padding,left=context,window=full")["runs"][0]["bins"]
    assert (bins[0]["tokens"], bins[-1]["tokens"]) == (1, 5)


def test_packed_rows_of_a_table_are_not_one_document(earlytok):
    (earlytok.folder / "run.csv").write_text("position_ids,nll\n0,1\n1,3\n0,2\n")
    assert scores(earlytok, "run.csv,window=full") == [("0", 1, 1, 1), ("0", 2, 2, 3), ("1", 1, 1, 2)]
    assert earlytok.json("ppl", "run.csv,position_ids=none")["runs"][0]["documents"] == 1
    (earlytok.folder / "run.csv").write_text("position_ids,nll\n1,1\n2,3\n0,9\n1,2\n")
    assert scores(earlytok, "run.csv,window=full") == [("0", 1, 1, 1), ("0", 2, 2, 3), ("1", 1, 1, 2)]
    (earlytok.folder / "run.csv").write_text("position_ids,nll\n2,1\n3,3\n2,2\n")
    assert "line 4" in earlytok.refusal("ppl", "run.csv")


def test_a_changed_byte_in_an_uncompressed_archive(earlytok):
    path = earlytok.folder / "run.npz"
    np.savez(path, nll=np.r_[np.ones(20_000), 2.0])
    path.write_bytes(path.read_bytes().replace(np.float64(2).tobytes(), np.float64(4).tobytes()))
    assert "wrong checksum" in earlytok.refusal("ppl", "run.npz")
