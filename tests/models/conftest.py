"""Small random models for the scorer's logic, and one real model and text for agreement with other tools."""

import pytest
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from analyses.texts import austen_chapters

VOCABULARY = 320
SIZES = dict(vocab_size=VOCABULARY, hidden_size=32, num_hidden_layers=2, num_attention_heads=4)
LLAMA = dict(SIZES, intermediate_size=64, num_key_value_heads=2, max_position_embeddings=16)
LONGROPE = dict(
    short_factor=[1.0] * 4, long_factor=[3.0] * 4, original_max_position_embeddings=16, factor=4.0
)
FAMILIES = {
    "gpt2": ("gpt2", dict(SIZES, max_position_embeddings=64)),
    "bloom": ("bloom", SIZES),
    "llama": ("llama", LLAMA),
    "dynamic": (
        "llama",
        dict(LLAMA, rope_parameters=dict(rope_type="dynamic", factor=4.0, rope_theta=100.0)),
    ),
    "longrope": (
        "llama",
        dict(LLAMA, max_position_embeddings=64, rope_parameters=dict(LONGROPE, rope_type="longrope")),
    ),
    "capped": ("gemma2", dict(LLAMA, head_dim=8, final_logit_softcapping=2.0, sliding_window=8)),
    "scaled": ("cohere", dict(LLAMA, logit_scale=0.25)),
    "mamba": ("mamba", dict(vocab_size=VOCABULARY, hidden_size=32, num_hidden_layers=2)),
    "bert": ("bert", dict(SIZES, intermediate_size=64)),
}


@pytest.fixture(scope="session")
def chapters():
    return austen_chapters()


@pytest.fixture(scope="session")
def tokenizer(chapters):
    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator([chapters["emma/01"]], VOCABULARY, show_progress=False, special_tokens=["<s>"])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=bpe._tokenizer, bos_token="<s>", eos_token="<s>"
    )


@pytest.fixture(scope="session")
def tiny():
    """Makes a model whose weights are large enough for context to matter."""

    def make(family, seed=0):
        kind, settings = FAMILIES[family]
        torch.manual_seed(seed)
        ids = dict(bos_token_id=0, eos_token_id=0, pad_token_id=0)
        config = transformers.AutoConfig.for_model(kind, initializer_range=0.3, **ids, **settings)
        return transformers.AutoModelForCausalLM.from_config(config).eval()

    return make


@pytest.fixture(scope="session")
def tiny_folder(tiny, tokenizer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "tiny"
    tiny("gpt2").save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def texts(chapters):
    """Documents that are longer than the tests' windows, shorter, and of one token."""
    chapter = chapters["emma/02"]
    return [
        chapter[:190],
        "a",
        chapter[200:220],
        "naïve café 日本語 🙂 " + chapter[300:400],
        chapter[500:620],
    ]


@pytest.fixture(scope="session")
def distilgpt2():
    name = "distilbert/distilgpt2"
    return transformers.AutoModelForCausalLM.from_pretrained(
        name
    ), transformers.AutoTokenizer.from_pretrained(name)


@pytest.fixture(scope="session")
def real_texts(chapters):
    """The first three chapters of Persuasion."""
    return [chapters[f"persuasion/{number:02}"] for number in (1, 2, 3)]
