"""The measures that the scorer records, against whole softmaxes in float64."""

import copy
import json
import os

import earlytok
import h5py
import numpy as np
import pytest
import torch
from earlytok.score import head, run, score
from earlytok.score.backend import Model
from earlytok.score.model import FastPath
from earlytok.score.opening import open_model, wrap_model
from earlytok.score.texts import Document
from earlytok.score.windows import WINDOW
from earlytok.score_command import main
from pytest import approx

from tests.models.gguf_files import write_gguf
from tests.models.reference import assert_close, random_ids, random_model, saved

MEASURES = ("entropy", "correct", "kl", "agree")
ROWS = [random_ids(40), random_ids(17, seed=1), random_ids(16, seed=2), random_ids(5, seed=3)]


def rounded(network, steps=40):
    """A crude quantisation, so that the two models often agree and often do not."""
    result = copy.deepcopy(network)
    for weight in result.parameters():
        weight.data = (weight.data * steps).round() / steps
    return result


@torch.no_grad()
def plain_measures(network, reference, rows, skip=0):
    parts = []
    for row in rows:
        ids = torch.from_numpy(row).long()
        # Dynamic scaling keeps the frequencies of its longest input until it sees a short one.
        network(ids[None, :1]), reference(ids[None, :1])
        q, p = (each(ids[None, :-1]).logits[0].double().softmax(dim=1) for each in (network, reference))
        loss = -q[torch.arange(len(q)), ids[1:]].log()
        entropy, kl = -torch.xlogy(q, q).sum(1), (torch.xlogy(p, p) - torch.xlogy(p, q)).sum(1)
        columns = [loss, entropy, q.argmax(1) == ids[1:], kl, q.argmax(1) == p.argmax(1)]
        parts.append(torch.stack(columns)[:, skip:])
    return dict(zip(("nll", *MEASURES), torch.cat(parts, dim=1).numpy(), strict=True))


def scores_of(model, reference, rows, skip=0):
    documents = [Document(str(index), row) for index, row in enumerate(rows)]
    windows = np.array([(index, 0, len(row) - 1, skip) for index, row in enumerate(rows)], WINDOW)
    return model.measuring(MEASURES, reference).scores(documents, windows)


@pytest.mark.parametrize("is_tiled", [True, False])
@pytest.mark.parametrize("family", ["gpt2", "bloom", "capped", "dynamic"])
def test_every_measure_matches_torch(tiny, tokenizer, monkeypatch, family, is_tiled):
    monkeypatch.setattr(head, "CPU_TILE", (16, 100))
    monkeypatch.setattr(head, "CPU_SLICE_LOGITS", 5000)
    if not is_tiled:
        monkeypatch.setattr(head.Head, "can_tile", False)
    original = tiny(family)
    network = rounded(original)
    # A row whose last token is the likeliest, since random ones seldom are.
    likeliest = network(torch.from_numpy(ROWS[3]).long()[None]).logits[0, -1].argmax()
    rows = [*ROWS, np.append(ROWS[3], likeliest).astype(np.int32)]
    model = wrap_model(network, tokenizer)
    found = scores_of(model, wrap_model(original, tokenizer), rows, skip=2)
    assert (FastPath.TILED_HEAD in model.backend.scorer.fast_paths) == is_tiled
    for name, expected in plain_measures(network, original, rows, skip=2).items():
        assert_close(found[name], expected)
    assert 0 < found["correct"].mean() < found["agree"].mean() < 1


def test_a_reference_that_rescales_by_length_is_not_padded_past_its_limit(tiny, tokenizer):
    network, reference = tiny("llama"), tiny("dynamic")
    model, other = wrap_model(network, tokenizer), wrap_model(reference, tokenizer)
    assert_close(scores_of(model, other, ROWS)["kl"], plain_measures(network, reference, ROWS)["kl"])
    assert model.has_prefixes(17)
    assert not model.measuring(MEASURES, other).has_prefixes(17)


def test_a_model_does_not_diverge_from_itself_even_with_huge_or_forbidden_logits(tiny, tokenizer):
    network = tiny("llama")
    offsets = torch.full((network.config.vocab_size,), 1000.0).index_fill(0, torch.tensor(0), -torch.inf)
    network.lm_head = torch.nn.Sequential(network.lm_head)
    network.lm_head.register_forward_hook(lambda _layer, _inputs, logits: logits + offsets)
    found = scores_of(wrap_model(network, tokenizer), wrap_model(network, tokenizer), ROWS)
    assert (found["kl"].max(), found["agree"].min()) == (0, 1)
    assert_close(found["entropy"], plain_measures(network, network, ROWS)["entropy"])


def test_gguf_files_match_torch(tiny, tokenizer, tmp_path):
    original = tiny("gpt2")
    network = rounded(original, 10)
    model = open_model(f"{write_gguf(network, tokenizer, tmp_path / 'a.gguf')},threads=1,batch_tokens=36")
    reference = open_model(f"{write_gguf(original, tokenizer, tmp_path / 'b.gguf')},threads=1")
    found = scores_of(model, reference, ROWS, skip=2)
    for name, expected in plain_measures(network, original, ROWS, skip=2).items():
        # llama.cpp keeps keys and values in float16, which can tip a near tie.
        assert (np.abs(found[name] - expected) > 0.03).sum() <= (name in ("correct", "agree"))
    with pytest.raises(earlytok.InputError, match="not run by the same library"):
        model.measuring(MEASURES, wrap_model(original, tokenizer))


def means(dump):
    return [earlytok.curve(dump, measure=name).runs[0].mean for name in MEASURES]


@pytest.mark.parametrize("stride", [32, 8])
def test_a_dump_holds_what_was_asked_for_and_the_losses_of_a_plain_run(
    tiny, tokenizer, texts, tmp_path, stride
):
    def scored(name, **options):
        return score(tiny("gpt2"), tokenizer, texts, tmp_path / name, window=32, stride=stride, **options)[0]

    plain, own = scored("plain.h5"), scored("own.h5", measure=["entropy"])
    every = scored("all.h5", measure="correct,entropy", reference=(tiny("gpt2", seed=1), tokenizer))
    with h5py.File(plain) as first, h5py.File(own) as second, h5py.File(every) as third:
        assert (second.keys() - first.keys(), third.keys() - first.keys()) == ({"entropy"}, set(MEASURES))
        assert_close(third["nll"], first["nll"], 1e-5)
        is_scored = ~np.isnan(third["nll"][:])
        assert means(every) == approx([third[name][:][is_scored].mean() for name in MEASURES])
    assert earlytok.curve(every, measure="kl").runs[0].reference == "gpt2"
    assert earlytok.gate(plain, every, max_kl=0.001).status == "fail"
    assert earlytok.gate(plain, own, min_agreement="1%").status == "lacks evidence"


def test_a_stopped_run_goes_on_with_its_measures_but_not_with_another_reference(
    tiny, tokenizer, texts, tmp_path, monkeypatch
):
    real, calls = Model.scores, []

    def attempt(name, seed=1, stop_at=None):
        def scores(self, documents, windows, *more):
            if len(calls) == stop_at:
                raise KeyboardInterrupt
            calls.append(len(windows))
            return real(self, documents, windows, *more)

        calls.clear()
        monkeypatch.setattr(Model, "scores", scores)
        options = dict(window=8, batch_tokens=8, measure=MEASURES, reference=(tiny("gpt2", seed), tokenizer))
        score(tiny("gpt2"), tokenizer, texts, tmp_path / name, **options)
        return sum(calls)

    needed = attempt("whole.h5")
    for name in ("resumed.h5", "changed.h5"):
        with pytest.raises(KeyboardInterrupt):
            attempt(name, stop_at=2)
    assert 0 < attempt("resumed.h5") < needed == attempt("changed.h5", seed=2)
    assert means(tmp_path / "resumed.h5") == approx(means(tmp_path / "whole.h5"))


def test_score_and_run_record_the_same_measures(tiny, tiny_folder, tokenizer, texts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(rounded(tiny("gpt2")), tokenizer, tmp_path / "small")
    (tmp_path / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    words = f"small texts.jsonl --window 32 --reference {tiny_folder} --measure entropy,correct -q -o".split()
    assert main([*words, "one.h5"]) == 0
    options = dict(windows=[8, 32], measure="entropy,correct", reference=tiny_folder, quiet=True)
    run("small", text="texts.jsonl", output="out", **options)
    assert means("out/dumps/small_w32.h5") == approx(means("one.h5"), abs=1e-5)


def test_what_cannot_be_measured_is_refused_before_anything_is_written(
    tiny, tokenizer, tiny_folder, tmp_path
):
    renamed = copy.deepcopy(tokenizer)
    renamed.add_tokens(["<other>"])
    wider = random_model("gpt2", vocab_size=321)
    for options, cause in [
        (dict(measure="kl"), "--reference MODEL"),
        (dict(measure=["margin"]), "no measure 'margin'"),
        (dict(reference=(wider, tokenizer)), "321 tokens against 320"),
        (dict(reference=(tiny("gpt2"), renamed)), "the same ids stand for other tokens"),
        (dict(reference=tiny("gpt2")), r"\(model, tokenizer\)"),
        (dict(reference=(random_model("gpt2", n_positions=8), tokenizer)), "only 8 positions"),
    ]:
        with pytest.raises(earlytok.InputError, match=cause):
            score(tiny("gpt2"), tokenizer, ["Some text."], tmp_path / "run.h5", window=16, **options)
    assert not os.listdir(tmp_path)
