"""Models whose losses or metadata a plain loop would get wrong."""

import copy

import earlytok
import h5py
import numpy as np
import peft
import pytest
import torch
import transformers
from earlytok.score import architecture, score
from earlytok.score.opening import open_model, wrap_model
from earlytok.score.start_token import bos_policy
from earlytok.score_command import main
from tokenizers import processors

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


def with_start_token(tokenizer, token):
    adding = copy.deepcopy(tokenizer)
    special = [(token, tokenizer.convert_tokens_to_ids(token))]
    adding.backend_tokenizer.post_processor = processors.TemplateProcessing(
        f"{token} $A", special_tokens=special
    )
    return adding


@pytest.mark.parametrize("fast", ["yes", "no"])
@pytest.mark.parametrize("family", ["llama", "capped"])
def test_the_output_layer_gives_float32(tiny, tokenizer, tmp_path, family, fast):
    folder, ids = saved(tiny(family), tokenizer, tmp_path), random_ids(30)
    network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype="bfloat16")
    rounded = plain_losses(network, ids)
    weight = network.lm_head.weight.float()
    network.lm_head.register_forward_hook(lambda _layer, inputs, _output: inputs[0].float() @ weight.T)
    found = losses_of(open_model(f"{folder},dtype=bfloat16,fast={fast}"), ids)
    assert_close(found, plain_losses(network, ids), atol=2e-5)
    assert np.abs(found - rounded).max() > 1e-3


def test_pythia_in_bfloat16_stays_near_float32(real_texts):
    name = "EleutherAI/pythia-70m"
    exact = open_model(name)
    ids = np.array([0, *exact.tokenizer(real_texts[0][:3000]).input_ids[:256]], np.int32)
    rounded = plain_losses(
        transformers.AutoModelForCausalLM.from_pretrained(name, dtype="bfloat16"), ids
    ).mean()
    full, ours = (losses_of(model, ids).mean() for model in (exact, open_model(f"{name},dtype=bfloat16")))
    print(f"\nfloat32 {full:.3f}, bfloat16 with a float32 head {ours:.3f}, all in bfloat16 {rounded:.3f}")
    assert abs(ours - full) < 0.25 < 1 < rounded - full


@pytest.mark.parametrize("tuning", [peft.PromptTuningConfig, peft.PrefixTuningConfig])
def test_virtual_tokens_are_not_scored_but_take_up_positions(tiny, tokenizer, tuning):
    tuned = peft.get_peft_model(tiny("gpt2"), tuning(task_type="CAUSAL_LM", num_virtual_tokens=5)).eval()
    rows, model = [random_ids(59), random_ids(56, seed=1)], wrap_model(tuned, tokenizer)
    found = losses_of(model, *rows)
    assert_close(found, plain_losses(tuned, *rows))
    with pytest.raises(earlytok.InputError, match="only 59 positions"):
        losses_of(model, random_ids(60))


def test_the_start_token_is_the_one_that_the_tokenizer_adds(tokenizer):
    # XGLM's and BioGPT's tokenizers have a BOS, but begin each text with another token.
    assert bos_policy(with_start_token(tokenizer, "Z"), "auto") == (
        "window",
        tokenizer.convert_tokens_to_ids("Z"),
    )
    assert bos_policy(tokenizer, "auto") == ("document", 0)
    ending = copy.deepcopy(tokenizer)
    ending.backend_tokenizer.post_processor = processors.TemplateProcessing("$A Z", special_tokens=[("Z", 9)])
    assert bos_policy(ending, "auto") == ("document", 0)


def test_the_harness_capture_notes_a_doubled_start_token(tiny, tokenizer, tmp_path):
    from earlytok.harness import CapturingLM
    from lm_eval.api.instance import Instance

    folder = saved(tiny("gpt2"), with_start_token(tokenizer, "<s>"), tmp_path / "model")
    request = Instance("loglikelihood_rolling", {}, ("Some text.",), 0, ("task", 0, 1))

    def capture(**settings):
        CapturingLM(folder, dump=tmp_path / "run.h5", device="cpu", **settings).loglikelihood_rolling(
            [request]
        )
        with h5py.File(tmp_path / "run.h5") as dump:
            return np.asarray(dump.attrs["bos"]).astype(str), dump["token"][0] == 0

    with pytest.warns(UserWarning, match="two start tokens.*add_bos_token=False"):
        assert capture() == ("doubled", True)
    assert capture(add_bos_token=False) == ("document", False)


@pytest.mark.parametrize("family", ["bloom", "mpt", "falcon"])
def test_the_recorded_slopes_are_those_in_the_models_attention(tokenizer, tmp_path, family):
    network = alibi_model(family)
    score(network, tokenizer, "Some text.", tmp_path / "run.h5", window=8)
    with h5py.File(tmp_path / "run.h5") as dump:
        recorded = [float(slope) for slope in str(np.asarray(dump.attrs["slopes"]).astype(str)).split(",")]
    # Two equal tokens differ only by the bias, in the first layer.
    network.config._attn_implementation = "eager"
    with torch.no_grad():
        weights = network(torch.tensor([[7, 7]]), output_attentions=True).attentions[0][0, :, 1]
    # Falcon rounds its slopes to bfloat16.
    assert recorded == pytest.approx((weights[:, 1] / weights[:, 0]).log().tolist(), rel=4e-3)


@pytest.mark.parametrize("fast", ["yes", "no"])
def test_a_checkpoint_of_mpt_gets_the_slopes_that_it_states(tokenizer, tmp_path, monkeypatch, fast):
    network, ids = alibi_model("mpt"), random_ids(16)
    model = open_model(
        f"{saved(network, tokenizer, tmp_path)},config.attn_config.alibi_bias_max=16,fast={fast}"
    )
    found, usual = losses_of(model, ids), plain_losses(network, ids)
    bias = network.transformer.build_mpt_alibi_tensor(6, 16, alibi_bias_max=16)
    monkeypatch.setattr(network.transformer, "build_mpt_alibi_tensor", lambda *_, **__: bias)
    assert_close(found, plain_losses(network, ids))
    assert np.abs(found - usual).max() > 0.01
    recorded = [float(slope) for slope in model.metadata(16)["slopes"].split(",")]
    assert recorded == pytest.approx((-bias[:, 0, -2]).tolist(), rel=1e-5)


@pytest.mark.parametrize(
    ("kind", "settings", "method"),
    [
        ("granitemoehybrid", dict(position_embedding_type="nope"), "none"),
        ("granitemoehybrid", dict(position_embedding_type="rope"), "rotary"),
        ("smollm3", dict(no_rope_layer_interval=1), "none"),
        ("smollm3", {}, "rotary"),
        ("zamba2", {}, "none"),
        ("jamba", {}, "none"),
        ("mamba", {}, "none"),
        ("falcon", {}, "rotary"),
    ],
)
def test_models_with_no_positions_are_not_rotary(kind, settings, method):
    assert architecture.position_method(transformers.AutoConfig.for_model(kind, **settings)) == method


@pytest.mark.parametrize(
    ("kind", "settings", "largest"),
    [
        ("opt", dict(ffn_dim=8), 16),
        ("gptj", dict(rotary_dim=4), 16),
        ("bart", dict(decoder_layers=1, decoder_attention_heads=2, decoder_ffn_dim=8), 16),
        ("roberta", dict(is_decoder=True, intermediate_size=8), 15),
    ],
)
def test_a_window_past_a_position_table_is_refused(tokenizer, monkeypatch, kind, settings, largest):
    network = random_model(kind, max_position_embeddings=16, **settings)
    assert len(losses_of(wrap_model(network, tokenizer), random_ids(largest))) == largest
    with pytest.raises(earlytok.InputError, match=f"only {largest} positions"):
        losses_of(wrap_model(network, tokenizer), random_ids(largest + 1))
    # A family that is not known is refused too, when it fails.
    monkeypatch.setattr(architecture, "largest_window", lambda config: None)
    with pytest.raises(earlytok.InputError, match="past its 16 positions"):
        losses_of(wrap_model(network, tokenizer), random_ids(30))


@pytest.mark.parametrize("fast", ["yes", "no"])
@pytest.mark.parametrize("family", ["dynamic", "longrope"])
def test_serving_a_long_window_fixes_its_frequencies(tiny, tokenizer, tmp_path, family, fast):
    model, ids = open_model(f"{saved(tiny(family), tokenizer, tmp_path)},fast={fast}"), random_ids(40)
    long, short = plain_losses(tiny(family), ids), plain_losses(tiny(family), ids[:11])
    assert np.abs(long[:10] - short).max() > 0.05
    losses_of(model, random_ids(60))
    served = model.serving(40)
    assert_close(losses_of(served, ids[:11], ids, ids[:20]), np.concatenate([long[:10], long, long[:19]]))
    assert_close(losses_of(model, ids[:11]), short)
    assert (model.metadata(40)["prefixes"], "prefixes" in served.metadata(40)) == ("no", False)
    assert served.name != model.name and served.fingerprint() != model.fingerprint()
    assert model.serving(16) is model


def test_dynamic_scaling_splits_as_the_model_with_its_long_frequencies_does(
    tiny, tokenizer, chapters, tmp_path
):
    folder = saved(tiny("dynamic"), tokenizer, tmp_path / "model")
    (tmp_path / "book.txt").write_text(chapters["emma/03"][:1500])
    # At four times its length, a factor of 4 multiplies the base by 13 to the power of width / (width - 2).
    fixed = f"{folder},config.rope_parameters.rope_type=default,config.rope_theta={100 * 13 ** (8 / 6)}"
    for spec, name in ((folder, "dynamic"), (fixed, "fixed")):
        assert (
            main([spec, f"{tmp_path}/book.txt", "--window=64", "--horizon=16", f"-o{tmp_path}/{name}.h5"])
            == 0
        )
    baseline = tmp_path / "dynamic_w16.h5"
    found, expected = (
        earlytok.compare(baseline, tmp_path / f"{name}.h5", tmp_path / f"{name}_w16_s2.h5").terms
        for name in ("dynamic", "fixed")
    )
    for name, term in expected.items():
        assert (found[name].status, found[name].nats) == ("measured", pytest.approx(term.nats, abs=1e-5))
    assert abs(found["model"].nats) > 1e-3
