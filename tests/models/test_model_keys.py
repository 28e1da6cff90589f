"""A spec's keys against the same change made in transformers by hand."""

import json
import shutil

import earlytok
import numpy as np
import peft
import pytest
import torch
import transformers
from earlytok.score.opening import open_model, wrap_model
from earlytok.score.spec import Spec

from tests.models.reference import (
    alibi_model,
    assert_close,
    losses_of,
    plain_losses,
    random_ids,
    random_model,
    saved,
)

pytestmark = pytest.mark.filterwarnings("error:earlytok")
IDS = random_ids(50)


@pytest.fixture(scope="module")
def llama(tiny, tokenizer, tmp_path_factory):
    return saved(tiny("llama"), tokenizer, tmp_path_factory.mktemp("llama"))


def by_hand(folder, **fields):
    return transformers.AutoModelForCausalLM.from_pretrained(folder, **fields)


def test_a_spec_is_cut_at_commas_outside_brackets(tmp_path):
    spec = Spec.parse('org/model,config.a=[1,2],config.b={"c":1,"d":2},name=x=y')
    assert spec == Spec("org/model", {"config.a": "[1,2]", "config.b": '{"c":1,"d":2}', "name": "x=y"})
    (tmp_path / "lr=1,seed=2").mkdir()
    assert Spec.parse(f"{tmp_path}/lr=1,seed=2") == Spec(f"{tmp_path}/lr=1,seed=2")


@pytest.mark.parametrize("kind", ["yarn", "linear", "dynamic"])
def test_rope_scales_positions_and_keeps_the_training_length(llama, kind):
    model = open_model(f"{llama},rope={kind}:4")
    rope = dict(rope_type=kind, factor=4.0, rope_theta=10000.0)
    assert_close(losses_of(model, IDS), plain_losses(by_hand(llama, rope_parameters=rope), IDS))
    assert np.abs(losses_of(model, IDS) - losses_of(open_model(llama), IDS)).max() > 0.1
    assert (model.metadata(64)["train_length"], model.limits.suggested_windows()) == (16, [16, 64])
    assert model.name == f"{llama} rope={kind}:4"


def test_yarn_in_a_checkpoint_keeps_the_training_length(tokenizer):
    rope = dict(rope_type="yarn", factor=4.0, original_max_position_embeddings=16)
    network = random_model("llama", intermediate_size=8, max_position_embeddings=64, rope_parameters=rope)
    assert wrap_model(network, tokenizer).metadata(64)["train_length"] == 16


def test_config_keys(llama):
    model = open_model(
        f"{llama},config.rope_theta=50.0,config.hidden_act=relu,config.max_position_embeddings=99"
    )
    expected = by_hand(llama, hidden_act="relu", rope_parameters=dict(rope_type="default", rope_theta=50.0))
    assert_close(losses_of(model, IDS), plain_losses(expected, IDS))
    assert model.limits.suggested_windows() == [16, 99]
    lowered = open_model(f"{llama},config.max_position_embeddings=8,rope=dynamic:2")
    assert (lowered.limits.train_length, lowered.has_prefixes(8), lowered.has_prefixes(9)) == (8, True, False)


@pytest.mark.parametrize("family", ["llama", "gpt2"])
def test_an_attention_window_is_a_banded_mask(tiny, tokenizer, tmp_path, family):
    folder = saved(tiny(family), tokenizer, tmp_path)
    distance = torch.arange(50)[:, None] - torch.arange(50)
    band = ((distance >= 0) & (distance < 5))[None, None]
    found = losses_of(open_model(f"{folder},attention_window=5"), IDS)
    assert_close(found, plain_losses(tiny(family), IDS, attention_mask=band))
    assert_close(losses_of(open_model(folder), IDS), plain_losses(tiny(family), IDS))


def test_a_model_without_attention_has_no_attention_window(tiny, tokenizer, tmp_path):
    with pytest.raises(earlytok.InputError, match="cannot be narrowed"):
        losses_of(open_model(f"{saved(tiny('mamba'), tokenizer, tmp_path)},attention_window=5"), IDS)


@pytest.mark.parametrize("fast", ["yes", "no"])
def test_mpt_runs_past_its_configured_length(tokenizer, tmp_path, fast):
    folder = saved(alibi_model("mpt"), tokenizer, tmp_path)
    model = open_model(f"{folder},fast={fast}")
    assert_close(losses_of(model, IDS), plain_losses(by_hand(folder, max_seq_len=50), IDS))
    assert model.metadata(50)["train_length"] == 16


def test_a_lora_folder(llama, tmp_path):
    settings = peft.LoraConfig(
        task_type="CAUSAL_LM", target_modules=["q_proj", "lm_head"], init_lora_weights=False
    )
    adapted = peft.get_peft_model(by_hand(llama), settings).eval()
    adapted.save_pretrained(tmp_path, save_embedding_layers=False)
    assert np.abs(plain_losses(adapted, IDS) - plain_losses(by_hand(llama), IDS)).max() > 0.1
    for spec in (str(tmp_path), f"{llama},lora={tmp_path}"):
        assert_close(losses_of(open_model(spec), IDS), plain_losses(adapted, IDS))
        assert open_model(spec).tokenizer.name_or_path == llama
        assert open_model(spec).fingerprint() != open_model(llama).fingerprint()

    file = tmp_path / "adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"target_modules": ["q_proj", "v_proj"]}))
    with pytest.raises(earlytok.InputError, match="missing adapter keys"):
        losses_of(open_model(str(tmp_path)), IDS)


def test_a_model_that_is_spread_over_devices(llama, tokenizer, tmp_path):
    expected = plain_losses(by_hand(llama), IDS)
    assert_close(losses_of(open_model(f"{llama},device_map=auto"), IDS), expected)
    places = {
        "model.embed_tokens": "disk",
        "model.layers.0": "cpu",
        "model.layers.1": "disk",
        "lm_head": "disk",
    }
    places |= {"model.norm": "cpu", "model.rotary_emb": "cpu"}
    offloaded = by_hand(llama, device_map=places, offload_folder=tmp_path)
    assert offloaded.lm_head.weight.is_meta
    assert_close(losses_of(wrap_model(offloaded, tokenizer), IDS), expected)


def test_the_fingerprint_follows_the_losses_and_loads_no_weights(llama, tiny, tmp_path):
    changes = ("", ",rope=linear:2", ",attention_window=4", ",dtype=bfloat16", ",config.hidden_act=relu")
    assert len({open_model(llama + keys).fingerprint() for keys in changes}) == len(changes)
    assert open_model(f"{llama},name=x,batch_tokens=7").fingerprint() == open_model(llama).fingerprint()
    shutil.copytree(llama, tmp_path / "copy")
    model = open_model(f"{tmp_path}/copy")
    before = model.fingerprint()
    assert model.backend.scorer is None
    losses_of(model, IDS)
    assert model.fingerprint() == before
    model.close()
    tiny("llama", seed=1).save_pretrained(tmp_path / "copy")
    assert open_model(f"{tmp_path}/copy").fingerprint() != before


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("colour=red", "has no key 'colour'; its keys are name, rope"),
        ("name", "is not key=value"),
        ("name=a,name=b", "given twice"),
        ("rope=yarn", "write rope=KIND:FACTOR"),
        ("rope=ntk:2", "write rope=KIND:FACTOR"),
        ("rope=linear:nan", "write rope=KIND:FACTOR"),
        ("attention_window=0", "a whole number from 1"),
        ("dtype=int4", "write dtype=float32|"),
        ("config.rope_thetta=5", "has no rope_thetta"),
        ("config.hidden_size=wide", "cannot be 'wide'"),
        ("config.intermediate_size=8", "has another size"),
        ("config.num_hidden_layers=3", "lacks model.layers.2"),
        ("config.rope_parameters.rope_type=yarn,rope=linear:2", "already scales"),
        ("lora=.", "no usable adapter_config.json"),
    ],
)
def test_refusals(llama, keys, message):
    with pytest.raises(earlytok.InputError) as refused:
        losses_of(open_model(f"{llama},{keys}"), IDS)
    assert message in str(refused.value)


def test_rope_needs_rotary_positions(tiny_folder):
    with pytest.raises(earlytok.InputError, match="no rotary positions"):
        open_model(f"{tiny_folder},rope=yarn:4")
