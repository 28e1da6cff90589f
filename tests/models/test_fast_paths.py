"""Each fast path against the plain one, and what happens when the two disagree."""

import numpy as np
import peft
import pytest
import torch
from earlytok.score import alibi, head
from earlytok.score.model import FastPath
from earlytok.score.opening import open_model, wrap_model
from torch.utils._python_dispatch import TorchDispatchMode

from tests.models.reference import (
    ALIBI_FAMILIES,
    alibi_model,
    assert_close,
    losses_of,
    plain_losses,
    random_ids,
    random_model,
    saved,
)

pytestmark = pytest.mark.filterwarnings("error:earlytok")
ROWS = [random_ids(300), random_ids(290, seed=1), random_ids(9, seed=2)]


class LargestTensor(TorchDispatchMode):
    size = 0

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **(keywords or {}))
        if isinstance(result, torch.Tensor):
            self.size = max(self.size, result.numel())
        return result


@pytest.mark.parametrize("family", ["llama", "capped", "scaled", "biased"])
def test_the_tiled_output_layer(tiny, tokenizer, monkeypatch, family):
    monkeypatch.setattr(head, "CPU_TILE", (64, 100))
    if family == "biased":
        network = random_model("phi", intermediate_size=8)
        torch.nn.init.normal_(network.lm_head.bias)
    else:
        network = tiny(family)
    model = wrap_model(network, tokenizer)
    assert_close(losses_of(model, *ROWS, skip=3), plain_losses(network, *ROWS, skip=3))
    assert FastPath.TILED_HEAD in model.backend.scorer.fast_paths


def test_logits_that_the_model_changes_in_an_unknown_way_are_left_to_it(tiny, tokenizer):
    network = tiny("llama")
    network.register_forward_hook(lambda _, __, output: type(output)(logits=output.logits.clamp(max=3)))
    model = wrap_model(network, tokenizer)
    assert_close(losses_of(model, *ROWS), plain_losses(network, *ROWS))
    assert not model.backend.scorer.fast_paths


@pytest.mark.parametrize("family", ALIBI_FAMILIES)
@pytest.mark.parametrize("keys", ["", ",attention_window=40"])
def test_lean_alibi_gives_the_plain_losses(tokenizer, tmp_path, family, keys):
    spec = saved(alibi_model(family), tokenizer, tmp_path) + keys
    model = open_model(spec)
    assert_close(losses_of(model, *ROWS), losses_of(open_model(f"{spec},fast=no"), *ROWS))
    assert FastPath.LEAN_ALIBI in model.backend.scorer.fast_paths


@pytest.mark.parametrize("family", ["bloom", "mpt", "falcon"])
def test_lean_alibi_holds_nothing_square(tokenizer, family):
    with LargestTensor() as largest:
        losses_of(wrap_model(alibi_model(family), tokenizer), random_ids(2048))
    assert 0 < largest.size < 2048 * 2048 / 8


@pytest.mark.parametrize(
    ("dtype", "atol"), [(torch.float32, 1e-4), (torch.float16, 4e-3), (torch.bfloat16, 3e-2)]
)
def test_the_bias_keeps_its_digits_at_the_end_of_131072_tokens(dtype, atol):
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 1, 2, 200, 64).to(dtype)
    bias = torch.tensor([[0.84], [0.004]]) * torch.arange(131072 - 200, 131072)
    scores = query.double() @ key.double().mT / 8 + bias.double()[:, None]
    scores += torch.full((200, 200), -torch.inf).triu(1)
    found = alibi.attend(query, key, value, bias, 1 / 8)
    assert_close(found.double(), scores.softmax(-1) @ value.double(), atol)


def test_lean_alibi_under_prompt_tuning(tokenizer):
    settings = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=5)
    tuned = peft.get_peft_model(alibi_model("bloom"), settings).eval()
    model = wrap_model(tuned, tokenizer)
    assert_close(losses_of(model, *ROWS), plain_losses(tuned, *ROWS))
    assert FastPath.LEAN_ALIBI in model.backend.scorer.fast_paths


@pytest.mark.parametrize("kind", ["llama", "bloom"])
def test_compiled_layers(tiny, tokenizer, tmp_path, kind):
    torch.compiler.reset()
    model = open_model(f"{saved(tiny(kind), tokenizer, tmp_path)},compile=yes")
    assert_close(losses_of(model, *ROWS[:2]), plain_losses(tiny(kind), *ROWS[:2]))
    assert FastPath.COMPILED in model.backend.scorer.fast_paths


def no_compiler(*_, **__):
    raise RuntimeError("there is no compiler")


def compiled_for_one_shape(function):
    def run(states, *more, **keywords):
        return no_compiler() if 9 in states.shape else function(states, *more, **keywords)

    return run


@pytest.mark.parametrize(
    ("target", "broken", "message"),
    [
        ("earlytok.score.alibi.attend", lambda query, key, value, *_: value, "ALiBi attention lies"),
        ("earlytok.score.head._float32_product", lambda a, b: a @ b.T * 1.01, "tiled output layer lies"),
        ("torch.compile", no_compiler, "compiled model failed with RuntimeError"),
        ("torch.compile", compiled_for_one_shape, "compiled model failed with RuntimeError"),
    ],
)
def test_a_fast_path_that_disagrees_is_dropped(
    tiny, tokenizer, tmp_path, monkeypatch, target, broken, message
):
    monkeypatch.setattr(target, broken)
    keys = ",compile=yes" if target == "torch.compile" else ""
    model = open_model(saved(tiny("bloom"), tokenizer, tmp_path) + keys)
    with pytest.warns(UserWarning, match=message):
        assert_close(losses_of(model, *ROWS), plain_losses(tiny("bloom"), *ROWS))


def test_the_callers_model_is_left_as_it_was(tokenizer):
    network = alibi_model("mpt").train()
    network.transformer.blocks[0].eval()

    def state():
        modules = [
            (each.training, sorted(vars(each)), len(each._forward_hooks)) for each in network.modules()
        ]
        return modules, network.config.to_dict()

    before = state()
    assert np.isfinite(losses_of(wrap_model(network, tokenizer), *ROWS)).all()
    assert state() == before
