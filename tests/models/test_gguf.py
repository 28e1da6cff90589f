"""GGUF files against transformers on the same weights."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import earlytok
import gguf
import h5py
import numpy as np
import pytest
from earlytok.score import score
from earlytok.score.opening import open_model
from earlytok.score.start_token import bos_policy
from earlytok.score.texts import token_sizes

from tests.models.gguf_files import write_gguf
from tests.models.reference import assert_close, losses_of, plain_losses, random_ids, random_model

# llama.cpp keeps keys and values in float16.
ATOL = 0.02


@pytest.fixture(scope="module")
def gpt2_file(tiny, tokenizer, tmp_path_factory):
    return write_gguf(tiny("gpt2"), tokenizer, tmp_path_factory.mktemp("gguf") / "tiny.gguf")


@pytest.mark.parametrize(("family", "method"), [("gpt2", "learned"), ("llama", "rotary")])
@pytest.mark.parametrize("stride", [40, 9])
def test_every_position_agrees_with_transformers(tiny, tokenizer, texts, tmp_path, family, method, stride):
    file = write_gguf(tiny(family), tokenizer, tmp_path / "tiny.gguf")
    model = open_model(f"{file},batch_tokens=16,threads=1")
    texts = [*texts, "one <s> two\n\n"]
    score(model, None, texts, tmp_path / "gguf.h5", window=40, stride=stride)
    score(tiny(family), tokenizer, texts, tmp_path / "torch.h5", window=40, stride=stride)
    with h5py.File(tmp_path / "gguf.h5") as ours, h5py.File(tmp_path / "torch.h5") as theirs:
        for field in theirs.keys() - {"nll"}:
            assert np.array_equal(ours[field], theirs[field])
        assert_close(ours["nll"], theirs["nll"], 2 * ATOL)
        assert np.nanmean(ours["nll"]) == pytest.approx(np.nanmean(theirs["nll"]), abs=1e-3)
    facts = model.metadata(40)
    assert (facts["position_method"], facts["heads"], facts["precision"]) == (method, 4, "F32")


def test_longrope_takes_the_frequencies_of_the_window_or_of_the_one_served(tokenizer, tmp_path):
    factors = dict(short_factor=[1.0] * 4, long_factor=[3.0] * 4, attention_factor=1.0, factor=4.0)
    rope = dict(factors, rope_type="longrope", original_max_position_embeddings=256)
    network = random_model("llama", intermediate_size=32, max_position_embeddings=1024, rope_parameters=rope)
    model, ids = (
        open_model(f"{write_gguf(network, tokenizer, tmp_path / 'm.gguf')},threads=1"),
        random_ids(300),
    )
    assert_close(losses_of(model, ids[:50], ids), plain_losses(network, ids[:50], ids), ATOL)
    assert_close(losses_of(model.serving(300), ids[:50]), plain_losses(network, ids)[:49], ATOL)
    assert (model.limits.train_length, model.has_prefixes(256), model.has_prefixes(257)) == (256, True, False)


def test_a_sentencepiece_vocabulary_gives_the_bytes_of_the_source(tmp_path):
    writer = gguf.GGUFWriter(tmp_path / "words.gguf", "llama")
    words, kinds = ["▁", "a", "▁a"], gguf.TokenType
    writer.add_tokenizer_model("llama")
    writer.add_token_list(["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *words])
    writer.add_token_types([kinds.UNKNOWN, *[kinds.CONTROL] * 2, *[kinds.BYTE] * 256, *[kinds.NORMAL] * 3])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    tokenizer, text = open_model(f"{tmp_path}/words.gguf").tokenizer, "a a é</s>a"
    offsets = tokenizer([text], add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"][0]
    # Each "a" gets a space before it, which the source has only once, and "é" is two tokens.
    assert token_sizes(text, [end for _, end in offsets]).tolist() == [1, 2, 1, 2, 0, 4, 1]
    assert bos_policy(tokenizer, "auto") == ("window", 1)


def test_a_transformers_tokenizer_must_be_the_files(gpt2_file, tiny_folder):
    assert open_model(f"{gpt2_file},tokenizer={tiny_folder}").tokenizer.name_or_path == str(tiny_folder)
    with pytest.raises(earlytok.InputError, match="other tokens"):
        open_model(f"{gpt2_file},tokenizer=distilbert/distilgpt2").metadata(8)


def test_refusals(gpt2_file, tmp_path):
    (tmp_path / "text.gguf").write_text("not a model")
    (tmp_path / "cut.gguf").write_bytes(Path(gpt2_file).read_bytes()[:-1000])
    for spec, length, message in (
        (gpt2_file, 65, "only 64 positions"),
        (f"{gpt2_file},rope=yarn:2", 8, "no key 'rope'"),
        (f"{tmp_path}/none.gguf", 8, "no such file"),
        (f"{tmp_path}/text.gguf", 8, "cannot load"),
        (f"{tmp_path}/cut.gguf", 8, "cannot load.*not within the file bounds"),
    ):
        with pytest.raises(earlytok.InputError, match=message):
            losses_of(open_model(spec), random_ids(length))


def test_a_gguf_file_needs_neither_torch_nor_transformers(gpt2_file, tmp_path):
    program = f"""
import sys
sys.modules["torch"] = sys.modules["transformers"] = None
from earlytok.score import score
from earlytok.score.opening import open_model
score(open_model("{gpt2_file},threads=1"), None, ["Some text."], "run.h5", window=4, progress=False)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert earlytok.ppl(tmp_path / "run.h5").runs[0].tokens > 4


def test_llama_cpps_own_server_is_refused_because_it_has_no_echo(gpt2_file, tiny_folder):
    program = shutil.which(os.environ.get("LLAMA_SERVER", "llama-server"))
    if program is None:
        pytest.skip("put llama.cpp's llama-server on PATH, or name it in LLAMA_SERVER")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        program,
        "-m",
        gpt2_file,
        "--alias",
        "m",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-t",
        "1",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            assert any("listening" in line for line in server.stdout)
            with pytest.raises(earlytok.InputError, match=r"echo.*use a server that scores prompts"):
                open_model(f"m,server=http://127.0.0.1:{port},tokenizer={tiny_folder}")
        finally:
            server.kill()
