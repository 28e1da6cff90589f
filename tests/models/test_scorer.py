"""The scorer's dumps against one forward pass a token."""

import copy
import gzip
import json
import os
import shlex
import subprocess
import sys

import earlytok
import h5py
import numpy as np
import pytest
import torch
import transformers
from earlytok.score import model as model_module
from earlytok.score import read_texts, score
from earlytok.score_command import main
from tokenizers import normalizers, processors


def rows_of(path):
    """A dump's (doc, pos, context, token, bytes) for each score, and the losses."""
    keys, losses = [], []
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        with h5py.File(file) as dump:
            doc, nll, token, size = dump["doc"].asstr()[:], dump["nll"][:], dump["token"][:], dump["bytes"][:]
            if nll.ndim == 1:
                doc = np.repeat(doc, dump["length"][:])
                keys += zip(doc, dump["pos"][:], dump["context"][:], token, size, strict=True)
            else:
                row, column = np.nonzero(~np.isnan(nll))
                places = doc[row], dump["start"][:][row] + column + 1, column + 1
                keys += zip(*places, token[row, column], size[row, column], strict=True)
            losses.append(nll[~np.isnan(nll)])
    return keys, np.concatenate(losses)


def assert_same(path, other):
    (keys, losses), (other_keys, other_losses) = rows_of(path), rows_of(other)
    assert keys == other_keys
    np.testing.assert_allclose(losses, other_losses, atol=2e-5)


def metadata(path):
    with h5py.File(path) as dump:
        return {
            key: value.decode() if isinstance(value, bytes) else value for key, value in dump.attrs.items()
        }


def naive_loss(model, inputs, target):
    with torch.no_grad():
        return -model(torch.tensor([inputs])).logits[0, -1].double().log_softmax(-1)[target].item()


@pytest.mark.parametrize(
    ("family", "window", "stride", "bos"),
    [
        ("gpt2", 16, 16, "document"),
        ("gpt2", 64, 64, "none"),
        ("gpt2", 16, 1, "document"),
        ("gpt2", 1, 1, "document"),
        ("bloom", 24, 7, "none"),
        ("llama", 32, 32, "window"),
        ("llama", 12, 4, "window"),
        ("capped", 16, 8, "window"),
        ("scaled", 16, 16, "document"),
        ("mamba", 8, 8, "document"),
    ],
)
def test_each_token_is_scored_once_at_its_context(
    tiny, tokenizer, texts, tmp_path, monkeypatch, family, window, stride, bos
):
    monkeypatch.setattr("earlytok.score.head.CPU_SLICE_LOGITS", 11 * len(tokenizer))
    model = tiny(family)
    score(
        model, tokenizer, texts, tmp_path / "run.h5", window=window, stride=stride, bos=bos, batch_tokens=70
    )
    expected, losses = [], []
    for index, text in enumerate(texts):
        ids = [0] * (bos != "none") + tokenizer(text).input_ids
        for pos in range(1, len(ids)):
            context = pos if pos <= window else pos - stride * -((window - pos) // stride)
            inputs = ids[pos - context : pos]
            expected.append((str(index), pos, context, ids[pos]))
            losses.append(naive_loss(model, [0, *inputs[1:]] if bos == "window" else inputs, ids[pos]))
    keys, found = rows_of(tmp_path / "run.h5")
    assert [key[:4] for key in keys] == expected
    np.testing.assert_allclose(found, losses, atol=1e-4)
    assert earlytok.ppl(tmp_path / "run.h5").runs[0].nll == pytest.approx(np.mean(losses), abs=1e-5)


def test_all_positions_hold_smaller_protocols(tiny, tokenizer, texts, tmp_path):
    model = tiny("bloom")
    score(model, tokenizer, texts, tmp_path / "all.h5", window=32, stride=4, all_positions=True)
    for window, stride in ((32, 4), (32, 32), (8, 8), (12, 4)):
        score(model, tokenizer, texts, tmp_path / "run.h5", window=window, stride=stride)
        selected, direct = earlytok.ppl(f"{tmp_path}/all.h5,at={window}/{stride}", tmp_path / "run.h5").runs
        assert (selected.tokens, selected.nll) == (direct.tokens, pytest.approx(direct.nll, abs=1e-6))


@pytest.mark.parametrize("family", ["dynamic", "longrope"])
def test_rescaled_positions_depend_on_the_window_alone(tiny, tokenizer, texts, tmp_path, family):
    score(
        tiny(family),
        tokenizer,
        texts,
        tmp_path / "long.h5",
        window=40,
        stride=2,
        all_positions=True,
        max_tokens=44,
    )
    expected = []
    for text in texts:
        ids = torch.tensor([0, *tokenizer(text).input_ids[:44]])
        for start in range(0, len(ids) - 1, 2):
            with torch.no_grad():
                logits = tiny(family)(ids[None, :-1][:, start : start + 40]).logits[0]
            expected += torch.nn.functional.cross_entropy(
                logits, ids[start + 1 : start + 41], reduction="none"
            )
    np.testing.assert_allclose(rows_of(tmp_path / "long.h5")[1], expected, atol=1e-4)
    assert metadata(tmp_path / "long.h5")["prefixes"] == "no"
    score(tiny(family), tokenizer, texts, tmp_path / "short.h5", window=16)
    assert "prefixes" not in metadata(tmp_path / "short.h5")


@pytest.mark.parametrize(
    ("family", "method", "length"),
    [("gpt2", "learned", 64), ("bloom", "alibi", None), ("llama", "rotary", 16)],
)
def test_metadata(tiny, tokenizer, tmp_path, family, method, length):
    score(tiny(family), tokenizer, "Some text.", tmp_path / "run.h5", window=32, metadata={"step": 7})
    found = metadata(tmp_path / "run.h5")
    assert (found["position_method"], found.get("train_length"), found["heads"]) == (method, length, 4)
    assert (found["window"], found["stride"], found["bos"], str(found["step"])) == (32, 32, "document", "7")
    assert "prefixes" not in found


def test_a_tokenizer_that_adds_a_bos_gets_one_in_every_window(tiny, tokenizer, texts, tmp_path):
    adding = copy.deepcopy(tokenizer)
    adding.backend_tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A", special_tokens=[("<s>", 0)]
    )
    score(tiny("llama"), adding, texts, tmp_path / "auto.h5", window=8)
    score(tiny("llama"), tokenizer, texts, tmp_path / "asked.h5", window=8, bos="window")
    assert_same(tmp_path / "auto.h5", tmp_path / "asked.h5")


def test_bytes_are_those_of_the_source_text(tiny, tokenizer, tmp_path):
    normalising = copy.deepcopy(tokenizer)
    normalising.backend_tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Strip()])
    text = "  the ﬁrst 日本語 🙂 e\u0301 \n"
    for each in (tokenizer, normalising):
        score(tiny("gpt2"), each, text, tmp_path / "run.h5", window=8)
        assert sum(key[4] for key in rows_of(tmp_path / "run.h5")[0]) == len(text.encode())
    score(tiny("gpt2"), tokenizer, "and the end of it", tmp_path / "run.h5", window=8, max_tokens=4)
    assert all(size == len(tokenizer.decode([token])) for *_, token, size in rows_of(tmp_path / "run.h5")[0])


def test_the_output_layer_sees_only_slices(tiny, tokenizer, chapters, tmp_path, monkeypatch):
    monkeypatch.setattr("earlytok.score.head.CPU_SLICE_LOGITS", 40 * len(tokenizer))
    for family in ("llama", "capped"):
        model, rows = tiny(family), []
        model.lm_head.register_forward_hook(lambda _, __, out, rows=rows: rows.append(out[..., 0].numel()))
        score(model, tokenizer, chapters["emma/03"][:900], tmp_path / "run.h5", window=256)
        assert max(rows) == 32


def test_a_stopped_run_goes_on_where_it_was(tiny, tokenizer, texts, tmp_path, monkeypatch):
    real, calls = model_module.Scorer.losses, []

    def run(name, seed=0, fail_at=None, batch_tokens=16):
        def losses(self, documents, windows, *more):
            if len(calls) == fail_at:
                raise KeyboardInterrupt
            calls.append(len(windows))
            return real(self, documents, windows, *more)

        calls.clear()
        monkeypatch.setattr(model_module.Scorer, "losses", losses)
        model = tiny("gpt2", seed)
        return score(
            model, tokenizer, texts, tmp_path / name, window=32, horizon=8, batch_tokens=batch_tokens
        )

    whole, needed = run("whole.h5"), sum(calls)
    with pytest.raises(KeyboardInterrupt):
        run("run.h5", fail_at=6)
    before = sum(calls)
    (journal,) = (tmp_path / "run.h5.partial").glob("*/*.losses")
    journal.write_bytes(journal.read_bytes() + b"cut")
    resumed = run("run.h5", batch_tokens=50)
    assert 0 < before < needed == before + sum(calls)
    for path, other in zip(whole, resumed, strict=True):
        assert_same(path, other)
    assert not list(tmp_path.glob("*.partial"))

    with pytest.raises(KeyboardInterrupt):
        run("changed.h5", fail_at=1)
    assert not (tmp_path / "changed.h5").exists()
    run("changed.h5", seed=1)
    assert sum(calls) == needed


@pytest.mark.parametrize(("window", "stride", "horizon"), [(64, 64, 16), (48, 8, 20), (40, 40, 7)])
def test_the_printed_command_gives_a_measured_split(
    tiny_folder, chapters, tmp_path, monkeypatch, capsys, window, stride, horizon
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "book.txt").write_text(chapters["emma/03"][:2000])
    options = f"--window {window} --stride {stride} --horizon {horizon}"
    for dtype in ("float32", "bfloat16"):
        assert main(f"{tiny_folder} book.txt {options} --dtype {dtype} -o run.h5".split()) == 0
        command = shlex.split(capsys.readouterr().out)
        subprocess.run([os.environ["EARLYTOK"], *command[1:]], check=True)
        split = json.loads((tmp_path / "report/report.json").read_text())["compare"]
        assert split["horizon"] == horizon
        assert {term["status"] for term in split["terms"].values()} == {"measured"}


def test_two_ranks_give_the_result_of_one(tiny_folder, texts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    words = f"{tiny_folder} texts.jsonl --window 32 --stride 8 --horizon 16 --device cpu -o".split()
    words = ["--measure=entropy", *words]
    assert main([*words, "one.h5"]) == 0
    assert main([*words, "two.h5"]) == 0
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        "2",
        "--master-addr",
        "127.0.0.1",
    ]
    subprocess.run([*torchrun, "-m", "earlytok.score_command", *words, "two.h5"], check=True, timeout=600)
    assert sorted(os.listdir("two.h5")) == ["shard-00000-of-00002.h5", "shard-00001-of-00002.h5"]
    for ending in ("_w16.h5", ".h5", "_w16_s2.h5"):
        assert_same(tmp_path / f"one{ending}", tmp_path / f"two{ending}")
    entropies = [earlytok.curve(f"{n}.h5", measure="entropy").metrics() for n in ("one", "two")]
    assert entropies[0]["entropy"] == pytest.approx(entropies[1]["entropy"], abs=1e-5)
    one, two = (earlytok.compare(f"{n}_w16.h5", f"{n}.h5", f"{n}_w16_s2.h5").terms for n in ("one", "two"))
    for name, term in one.items():
        assert (two[name].nats, two[name].se) == pytest.approx((term.nats, term.se), abs=1e-6)
    assert main([*words, "two.h5"]) == 0
    assert (tmp_path / "two.h5").is_file()


def test_texts_as_users_save_them(tmp_path):
    (tmp_path / "a2.txt").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    (tmp_path / "a10.txt.gz").write_bytes(gzip.compress(b"three"))
    (tmp_path / "b.jsonl").write_text('{"body": "x\u2028y", "set": 3}\n\n{"body": "z", "set": "b"}')
    (tmp_path / ".hidden").write_bytes(b"\xff")
    assert [(text.name, text.text, text.group) for text in read_texts([tmp_path], "body", "set")] == [
        ("a2.txt", "one\ntwo\n", "a2.txt"),
        ("a10.txt.gz", "three", "a10.txt.gz"),
        ("b.jsonl:1", "x\u2028y", "3"),
        ("b.jsonl:3", "z", "b"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", b"", "", "no token to score"),
        ("a.txt", "text".encode("utf-16"), "", "a.txt: this is not UTF-8"),
        ("a.txt.gz", gzip.compress(b"text")[:-5], "", "cut short"),
        ("a.jsonl", b'{"text": "a"}\n{"body": "b"}', "", "line 2: there is no text in the field 'text'"),
        ("a.jsonl", b'{"text": "a', "", "line 1: the line is not a JSON object"),
        ("a.txt", b"text", "a.txt", "named twice"),
        ("a.txt", b"text", "b.txt", "b.txt: No such file"),
        ("a.txt", b"text", "--window 65", "only 64 positions"),
        ("a.txt", b"text", "--stride 9", "stride 9 does not suit window 8"),
        ("a.txt", b"text", "--horizon 8", "not below the window"),
        ("a.txt", b"text", "--device nowhere", "cannot use the device"),
        ("a.txt", b"text", "-o a.txt", "both an input and the output"),
        ("a.txt", b"text", "-o run.csv", "writes HDF5"),
        ("a.txt", b"text", "-o no/run.h5", "no such folder"),
        ("a.txt", b"text", "-o .", "holds other files"),
        ("a.txt", b"text", ".", "among the texts"),
        ("a.txt", b"text", "--tokenizer ./none", "no such folder"),
        ("a.txt", b"text", "--set heads=many", "heads= cannot be 'many'"),
    ],
)
def test_refusals(tiny_folder, tmp_path, monkeypatch, capsys, name, content, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content)
    assert main(f"{tiny_folder} {name} --window 8 -o run.h5 {options}".split()) == 2
    assert message in capsys.readouterr().err
    assert os.listdir() == [name]


def test_models_that_would_give_a_wrong_number_are_refused(tiny, tokenizer, tmp_path, capsys):
    with pytest.raises(earlytok.InputError, match="sees the tokens that it predicts"):
        score(tiny("bert"), tokenizer, "Some text.", tmp_path / "run.h5", window=8)
    broken = tiny("gpt2")
    broken.transformer.wpe.weight.data[9] = torch.inf
    with pytest.raises(earlytok.InputError, match="not finite"):
        score(broken, tokenizer, "Some text that is longer than ten tokens.", tmp_path / "run.h5", window=16)
    tiny("llama").model.save_pretrained(tmp_path / "headless")
    tiny("gpt2").save_pretrained(tmp_path / "wordless")
    assert main([f"{tmp_path}/wordless", __file__, "--window", "8", "-o", f"{tmp_path}/run.h5"]) == 2
    assert "--tokenizer" in capsys.readouterr().err
    tokenizer.save_pretrained(tmp_path / "headless")
    assert main([f"{tmp_path}/headless", __file__, "--window", "8", "-o", f"{tmp_path}/run.h5"]) == 2
    assert "lacks lm_head.weight" in capsys.readouterr().err
    assert not (tmp_path / "run.h5").exists()


def test_remote_code_is_off_unless_asked_for(tmp_path, capsys):
    config = {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert main([str(tmp_path), __file__, "--window", "8", "-o", f"{tmp_path}/run.h5"]) == 2
    assert "--trust-remote-code" in capsys.readouterr().err
    assert not (tmp_path / "ran").exists()


def test_a_pretrained_rotary_model(real_texts, tmp_path):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    score(model, tokenizer, real_texts[0], tmp_path / "run.h5", window=512, max_tokens=512)
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(real_texts[0]).input_ids[:512]]])
    with torch.no_grad():
        own = model(ids, labels=ids).loss.item()
    ours = earlytok.ppl(tmp_path / "run.h5").runs[0].nll
    print(f"\nthe model's own loss {own:.7f}, ours {ours:.7f}")
    assert ours == pytest.approx(own, abs=1e-5)
    assert metadata(tmp_path / "run.h5")["position_method"] == "rotary"
