"""tokens against naive twins and planted truths."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from array_dumps import save_hdf5
from pytest import approx
from simulated_tokens import Corpus, write_table
from twins import heavy_tailed_interval, ratio_se, skewed_interval

HORIZON, WINDOW, COPY_GAIN, HARM = 16, 128, 3.0, 0.02
LENGTHS = [5000, 700, 10, 1500, 2500, 900, 1200, 300, 2000, 800, 600, 1000, 400, 1100]
DUMPS = ("base.h5", "long.h5", "short.h5")
NOVELS = Path(__file__).parents[2] / "data" / "novels"


def copying(context, token):
    """A token is easier once its last occurrence is in sight, and every token suffers past the horizon."""
    return COPY_GAIN * (token.back > context) + HARM * (context > HORIZON)


class Case:
    """Three dumps, and each token beyond the horizon with its gain."""

    def __init__(self, folder, noise=0.1, lengths=LENGTHS):
        self.text = Corpus(lengths, copying, noise=noise)
        Corpus(lengths, copying, noise=0.4, model="other").write(folder / "base.h5", HORIZON)
        self.long = self.text.write(folder / "long.h5", WINDOW, train_length=HORIZON)
        self.text.write(folder / "short.h5", HORIZON, 1)
        index = np.flatnonzero(self.long.context > HORIZON)
        self.tokens, self.context = self.text.tokens[index], self.long.context[index]
        self.gain = self.text.loss(index, np.full(len(index), HORIZON)) - self.long.loss[index]


def context_for_ngrams(tokens):
    """For each token, the least context that holds an earlier copy of it and the two before it."""
    needed, last, ids = np.full(len(tokens), np.inf), {}, tokens.id.tolist()
    for i, doc in enumerate(tokens.doc.tolist()):
        if i >= 2 and tokens.pos[i] > 2:
            key = doc, *ids[i - 2 : i + 1]
            needed[i], last[key] = i - last.get(key, -np.inf) + 2, i
    return needed


def subsets_of(found):
    return {(row["by"], row["subset"]): row for row in found["subsets"]}


def check_subset(row, case, chosen):
    docs, gain = case.tokens.doc[chosen], case.gain[chosen]
    assert row["tokens"] == len(gain) > 0
    assert (row["mean"]["nats"], row["part"]["nats"]) == approx((gain.mean(), gain.sum() / len(case.long)))
    assert row["mean"]["se"] == approx(ratio_se(np.bincount(docs, gain), np.bincount(docs)))
    assert [row["mean"][key] for key in ("nats", "low", "high")] == approx(heavy_tailed_interval(gain, docs))


def test_subsets_match_a_twin_and_add_up_to_the_split(earlytok, tmp_path):
    case = Case(tmp_path)
    found = earlytok.json("tokens", *DUMPS)
    back, counts = case.tokens.back, Counter(case.text.tokens.id.tolist())
    least = sorted(counts.values(), reverse=True)[-(-len(counts) // 10) - 1]
    is_frequent = np.array([counts[each] >= least for each in case.tokens.id])
    needed = context_for_ngrams(case.text.tokens)[case.long.context > HORIZON]
    twins = {
        ("all", "all"): back > 0,
        ("last_seen", "within the horizon"): back <= HORIZON,
        ("last_seen", "only beyond it"): (back > HORIZON) & (back <= case.context),
        ("last_seen", "never"): back > case.context,
        ("frequency", "frequent"): is_frequent,
        ("frequency", "rare"): ~is_frequent,
        ("ngram", "within the horizon"): needed <= HORIZON,
        ("ngram", "only beyond it"): (needed > HORIZON) & (needed <= case.context),
        ("ngram", "never"): needed > case.context,
    }
    assert list(subsets_of(found)) == list(twins)
    for key, chosen in twins.items():
        check_subset(subsets_of(found)[key], case, chosen)
    whole = earlytok.json("compare", *DUMPS)["terms"]["long_range"]
    assert found["long_range"] == {key: whole[key] for key in found["long_range"]}
    for by in ("last_seen", "ngram", "frequency"):
        assert sum(row["part"]["nats"] for row in found["subsets"] if row["by"] == by) == approx(
            whole["nats"]
        )
    assert sum(row["nats"] for row in found["documents"]) == approx(whole["nats"])
    assert found["tails"]["helped"]["nats"] + found["tails"]["others"]["nats"] == approx(whole["nats"])


def test_a_planted_copying_gain_lands_in_its_subset(earlytok, tmp_path):
    Case(tmp_path, noise=0)
    means = [row["mean"]["nats"] for row in earlytok.json("tokens", *DUMPS)["subsets"][1:4]]
    assert means == approx([-HARM, COPY_GAIN - HARM, -HARM])


def test_quantiles_and_tails_are_within_their_resolution(earlytok, tmp_path):
    case = Case(tmp_path, noise=0.5)
    found = earlytok.json("tokens", *DUMPS)
    for row in found["quantiles"]:
        twin = np.quantile(case.gain, row["quantile"], method="inverted_cdf")
        assert row["nats"] == approx(twin, rel=1 / 32, abs=2**-13)
        assert row["low"] < row["nats"] < row["high"]
    ordered, count = np.sort(case.gain) / len(case.long), round(len(case.gain) / 100)
    tails = found["tails"]
    assert tails["top"]["nats"] == approx(ordered[-count:].sum(), rel=1 / 100)
    assert tails["bottom"]["nats"] == approx(ordered[:count].sum(), rel=1 / 100)
    assert tails["top"]["share"] == approx(ordered[-count:].sum() / ordered.sum(), rel=1 / 100)
    assert tails["helped"]["nats"] == approx(ordered[ordered > 0].sum())


def test_tokens_that_rounding_leaves_unchanged_are_told(earlytok, tmp_path):
    Case(tmp_path)
    assert "unchanged" not in earlytok.run("tokens", *DUMPS).stdout
    rounded = (NOVELS / f"alibi_512_seed0_{protocol}.h5" for protocol in ("w3072", "w512_s1"))
    text = " ".join(earlytok.run("tokens", *rounded).stdout.split())
    assert "% unchanged;" in text
    assert "stored rounded" in text


def test_a_tail_is_lopsided(earlytok, tmp_path):
    case = Case(tmp_path, noise=0.5)
    top = earlytok.json("tokens", *DUMPS)["tails"]["top"]
    fraction, exponent = np.frexp(case.gain)
    gain = np.ldexp((np.floor(64 * fraction) + 0.5) / 64, exponent)  # the middle of each one's bin
    edge, sizes = np.quantile(gain, 0.99, method="inverted_cdf"), np.array(LENGTHS)
    sums = np.bincount(case.tokens.doc, edge / 100 + np.maximum(gain - edge, 0), len(sizes))
    value, low, high = skewed_interval(
        lambda kept: sums[kept].sum() / sizes[kept].sum(), np.arange(len(sizes)), is_lopsided=True
    )
    assert top["high"] + top["low"] - 2 * top["nats"] == approx(high + low - 2 * value, rel=0.02)


@pytest.mark.parametrize("lengths", [LENGTHS, LENGTHS[:4], LENGTHS[:1]])
def test_the_best_and_worst_documents_are_each_listed_once(earlytok, tmp_path, lengths):
    case = Case(tmp_path, lengths=lengths)
    totals = np.bincount(case.tokens.doc, case.gain)
    order = [str(doc) for doc in np.argsort(-totals) if totals[doc]]
    listed = [row["doc"] for row in earlytok.json("tokens", *DUMPS)["documents"]]
    assert listed == (order if len(order) <= 10 else [*order[:5], None, *order[-5:]])


def test_groups_and_text_tokens_in_any_row_order(earlytok, tmp_path):
    case = Case(tmp_path)
    with (tmp_path / "long.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["doc", "pos", "context", "nll", "token", "group"])
        rows = case.long.tolist()
        for i in np.random.default_rng(0).permutation(len(rows)):
            writer.writerow([*rows[i], f"w{case.text.tokens.id[i]}", ("code", "prose")[rows[i][0] % 2]])
    found = subsets_of(earlytok.json("tokens", "base.h5", "long.csv", "short.h5"))
    check_subset(found["group", "code"], case, case.tokens.doc % 2 == 0)
    check_subset(found["group", "prose"], case, case.tokens.doc % 2 == 1)
    for key, row in subsets_of(earlytok.json("tokens", *DUMPS)).items():
        assert found[key]["mean"] == approx(row["mean"], abs=1e-9)


def test_without_token_columns_the_rest_is_given(earlytok, tmp_path):
    Case(tmp_path)
    found = earlytok.json("tokens", *DUMPS, "--token=none")
    assert list(subsets_of(found)) == [("all", "all")]
    assert any("token column" in note for note in found["notes"])


@pytest.mark.parametrize(("stride", "status"), [(2, "measured"), (8, "estimated")])
def test_one_dump_that_holds_both_contexts(earlytok, tmp_path, stride, status):
    text = Corpus([600] * 6, lambda c, t: 0.5 * (c <= HORIZON))
    text.write(tmp_path / "all.h5", 64, stride, train_length=HORIZON)
    found = earlytok.json("tokens", "all.h5")
    assert found["long_range"]["status"] == status
    assert found["long_range"]["nats"] == approx(0.5 * (600 - HORIZON) / 600)
    assert found["tokens_known"] == approx(found["tokens_beyond"] * 2 / stride, rel=0.01)


@pytest.mark.parametrize("keys", ["", ",train_length=1000"])
def test_a_candidate_and_its_sliding_run_need_no_baseline(earlytok, tmp_path, keys):
    Case(tmp_path)
    alone, whole = earlytok.json("tokens", f"long.h5{keys}", "short.h5"), earlytok.json("tokens", *DUMPS)
    for key in ("candidate", "horizon", "long_range"):
        assert alone[key] == approx(whole[key])
    parts = [[row["part"]["nats"] for row in found["subsets"]] for found in (alone, whole)]
    assert parts[0] == approx(parts[1])


def test_a_sliding_run_is_no_candidate_at_a_horizon_below_its_window(earlytok, tmp_path):
    Case(tmp_path)
    alone, whole = (earlytok.json("tokens", *dumps, "--horizon=8") for dumps in (DUMPS[1:], DUMPS))
    assert alone["candidate"] == "long"
    assert alone["long_range"] == approx(whole["long_range"])


def write_sample(case, path, seed):
    """One window in nine, from a random one in each document."""
    tokens, stride = case.text.tokens, HORIZON // 8
    first = np.random.default_rng(seed).integers(9, size=tokens.doc.max() + 1)[tokens.doc] * stride
    context = (tokens.pos - 1 - first) % (9 * stride) + 1
    index = np.flatnonzero((tokens.pos > first) & (context <= HORIZON))
    loss = case.text.loss(index, context[index])
    save_hdf5(
        path, {"doc": tokens.doc[index], "pos": tokens.pos[index], "context": context[index], "nll": loss}
    )


def test_a_sample_gives_the_splits_term_and_covers_the_complete_run(earlytok, tmp_path):
    case = Case(tmp_path)
    case.text.write(tmp_path / "short.h5", HORIZON, HORIZON // 8)
    whole, covered = subsets_of(earlytok.json("tokens", *DUMPS)), []
    for seed in range(10):
        write_sample(case, tmp_path / "sample.h5", seed)
        found = earlytok.json("tokens", "base.h5", "long.h5", "sample.h5")
        parts = subsets_of(found)
        assert found["long_range"]["status"] == "sampled"
        assert found["tokens_known"] == approx(found["tokens_beyond"] / 9, rel=0.02)
        assert parts["all", "all"]["tokens"] == found["tokens_beyond"]
        for rows in [
            found["documents"],
            [row["part"] for (by, _), row in parts.items() if by == "last_seen"],
        ]:
            assert sum(row["nats"] for row in rows) == approx(found["long_range"]["nats"])
        covered += [
            parts[key][figure]["low"] <= row[figure]["nats"] <= parts[key][figure]["high"]
            for key, row in whole.items()
            for figure in ("mean", "part")
        ]
    assert np.mean(covered) >= 0.9
    split = earlytok.json("compare", "base.h5", "long.h5", "sample.h5")["terms"]["long_range"]
    assert all(found["long_range"][key] == split[key] for key in ("nats", "low", "high"))
    assert earlytok.json("tokens", "long.h5", "sample.h5")["long_range"] == approx(found["long_range"])


def test_a_start_that_misleads_about_the_horizon_changes_nothing(earlytok, tmp_path):
    case = Case(tmp_path, lengths=[10] * 20000 + LENGTHS)
    check_subset(subsets_of(earlytok.json("tokens", *DUMPS))["all", "all"], case, case.tokens.back > 0)


def test_refusals_name_what_is_missing(earlytok, tmp_path):
    Case(tmp_path)
    assert "window 16 and stride 2" in earlytok.refusal("tokens", "base.h5", "long.h5")
    assert "longer window second" in earlytok.refusal("tokens", "long.h5", "base.h5")
    assert "--horizon" in earlytok.refusal("tokens", "short.h5")
    assert "two dumps of an evaluator" in earlytok.refusal("tokens", *DUMPS, "long.h5,model=evaluator")
    assert "two dumps of an evaluator" in earlytok.refusal("tokens", *DUMPS, "--alpha=1")
    assert "one with a short" in earlytok.refusal("tokens", "long.h5", *["base.h5,model=evaluator"] * 2)


@pytest.mark.parametrize("lengths", [[40000], [60] * 1500])
def test_threads_change_nothing(earlytok, tmp_path, lengths):
    case = Case(tmp_path, lengths=lengths)
    one, three = (earlytok.json("tokens", *DUMPS, f"--threads={n}") for n in (1, 3))
    assert one == three
    assert one["subsets"][1]["tokens"] == np.sum(case.tokens.back <= HORIZON)
    needed = context_for_ngrams(case.text.tokens)[case.long.context > HORIZON]
    assert subsets_of(one)["ngram", "never"]["tokens"] == np.sum(needed > case.context)
    assert one["subsets"][0]["part"]["se"] == approx(one["long_range"]["se"])


EVALUATOR = ("judge_long.h5,model=evaluator", "judge_short.h5,model=evaluator")


def write_evaluator(folder):
    """Returns its loss for each token, with the whole prefix and in sliding windows."""
    judge = Corpus(LENGTHS, copying, noise=0.4, model="judge")
    long = judge.write(folder / "judge_long.h5", max(LENGTHS))
    context = np.where(long.pos <= 24, long.pos, long.pos - 8 * np.ceil((long.pos - 24) / 8)).astype(int)
    short = judge.loss(np.arange(len(long)), context)
    write_table(folder / "judge_short.h5", long, context=context, loss=short)
    return long.loss, short


@pytest.mark.parametrize(("alpha", "beta"), [(2, -2), (0.5, -3)])
def test_longppl_matches_a_twin(earlytok, tmp_path, alpha, beta):
    case, (long, short) = Case(tmp_path), write_evaluator(tmp_path)
    is_key = (short - long > alpha) & (long < -beta)
    options = (f"--alpha={alpha}", f"--beta={beta}") if alpha != 2 else ()
    found = earlytok.json("tokens", *DUMPS, *EVALUATOR, *options)["longppl"]
    base, candidate = found["runs"]
    assert found["key_tokens"] == is_key.sum() > 100
    assert candidate["longppl"] == approx(np.exp(case.long.loss[is_key].mean()))
    assert found["gain"]["nats"] == approx(np.log(base["longppl"] / candidate["longppl"]))
    assert found["gain"]["low"] > 0
    assert not candidate["is_evaluator"]
    (alone,) = earlytok.json("tokens", *EVALUATOR[::-1], "long.h5", *options)["longppl"]["runs"]
    assert alone["longppl"] == approx(candidate["longppl"])


def test_a_few_key_tokens_in_documents_that_agree_keep_their_own_noise(earlytok, tmp_path):
    key_losses = [1, 2, 3, 4, 5]
    losses = np.array([[1] * 8 + key_losses, [2] * 8 + key_losses[::-1]], float)
    np.savez(tmp_path / "run.npz", nll=losses, doc=[0, 1])
    place = {"doc": np.repeat([0, 1], 13), "pos": np.tile(np.arange(1, 14), 2)}
    np.savez(tmp_path / "long.npz", nll=np.ones(26), context=place["pos"], **place)
    np.savez(
        tmp_path / "short.npz", nll=1 + 3.0 * (place["pos"] > 8), context=place["pos"].clip(max=8), **place
    )
    dumps = ("run.npz", "long.npz,model=evaluator", "short.npz,model=evaluator")
    (found,) = earlytok.json("tokens", *dumps)["longppl"]["runs"]
    assert (found["key_tokens"], found["se"]) == (10, approx(0))
    assert np.log(found["low"]) < 2 < 4 < np.log(found["high"])


def test_a_model_is_never_its_own_evaluator_unasked(earlytok, tmp_path):
    Case(tmp_path)
    assert "longppl" not in earlytok.json("tokens", *DUMPS)
    found = earlytok.json("tokens", *DUMPS, "long.h5,model=evaluator", "short.h5,model=evaluator")
    assert [run["is_evaluator"] for run in found["longppl"]["runs"]] == [False, True]
    assert "selects on the outcome" in found["verdict"]


def write_cut(path, edges, losses, window):
    """Six copies of one text, cut into tokens at these bytes, with the first token unscored."""
    pos = np.tile(np.arange(1, len(edges) - 1), 6)
    columns = [np.repeat(np.arange(6), len(edges) - 2), pos, np.minimum(pos, window), losses[pos]]
    scores = np.rec.fromarrays(columns, names="doc,pos,context,loss")
    write_table(path, scores, bytes=np.diff(edges)[pos], token=edges[pos])


def test_longppl_across_tokenizers_takes_tokens_wholly_inside_key_spans(earlytok, tmp_path):
    random = np.random.default_rng(0)
    coarse, fine = np.arange(0, 30001, 5), np.arange(0, 30001, 3)
    long, losses = random.exponential(2, len(coarse) - 1), random.exponential(2, len(fine) - 1)
    short = long + 3 * (random.random(len(long)) < 0.4) * (np.arange(len(long)) > 8)
    write_cut(tmp_path / "judge_long.h5", coarse, long, len(coarse))
    write_cut(tmp_path / "judge_short.h5", coarse, short, 8)
    write_cut(tmp_path / "run.h5", fine, losses, len(fine))
    is_inside = np.repeat((short - long > 2) & (long < 2), 5).reshape(-1, 3).all(axis=1)
    (found,) = earlytok.json("tokens", "run.h5", *EVALUATOR)["longppl"]["runs"]
    assert found["key_tokens"] == 6 * is_inside.sum()
    assert found["longppl"] == approx(np.exp(losses[is_inside].mean()))
    write_cut(tmp_path / "run.h5", fine[:-50], losses, len(fine))
    assert "29847 bytes of text where the evaluator has 29995" in earlytok.refusal(
        "tokens", "run.h5", *EVALUATOR
    )


def test_tokens_that_only_an_unordered_further_dump_has(earlytok, tmp_path):
    case = Case(tmp_path)
    order = np.random.default_rng(0).permutation(len(case.long))
    write_table(tmp_path / "ids.h5", case.long, order, token=case.text.tokens.id)
    bare = [f"{dump},token=none" for dump in DUMPS]
    check_subset(earlytok.json("tokens", *bare, "ids.h5")["subsets"][1], case, case.tokens.back <= HORIZON)
