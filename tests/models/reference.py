"""What the tests of every kind of model share: documents of random ids, and losses by the plainest route."""

import numpy as np
import torch
import transformers
from earlytok.score.texts import Document
from earlytok.score.windows import WINDOW

VOCABULARY = 320
SIZES = dict(vocab_size=VOCABULARY, hidden_size=48, num_hidden_layers=2, num_attention_heads=6)
FALCON = dict(alibi=True, multi_query=False, parallel_attn=False, bias=True)
ALIBI_FAMILIES = {
    "bloom": ("bloom", {}),
    "mpt": ("mpt", dict(max_seq_len=16, attn_config=dict(clip_qkv=2.0))),
    "falcon": ("falcon", FALCON),
    "falcon-multi-query": ("falcon", dict(alibi=True)),
    "falcon-grouped": ("falcon", dict(alibi=True, new_decoder_architecture=True, num_kv_heads=2)),
}


def random_model(kind, seed=0, **settings):
    torch.manual_seed(seed)
    ids = dict(bos_token_id=0, eos_token_id=0, pad_token_id=0)
    config = transformers.AutoConfig.for_model(kind, **(SIZES | ids | {"initializer_range": 0.2} | settings))
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def alibi_model(family):
    kind, settings = ALIBI_FAMILIES[family]
    return random_model(kind, **settings)


def saved(model, tokenizer, folder):
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def random_ids(length, seed=0):
    return np.random.default_rng(seed).integers(1, VOCABULARY, length + 1).astype(np.int32)


def losses_of(model, *rows, skip=0):
    """What an opened model gives for one window on each row of ids."""
    documents = [Document(str(index), row) for index, row in enumerate(rows)]
    windows = np.array([(index, 0, len(row) - 1, skip) for index, row in enumerate(rows)], WINDOW)
    return model.scores(documents, windows)["nll"]


@torch.no_grad()
def plain_losses(network, *rows, skip=0, **keywords):
    """The same from one call of a transformers model for each row."""
    parts = []
    for row in rows:
        ids = torch.from_numpy(row).long()
        logits = network(input_ids=ids[None, :-1], **keywords).logits[0, 1 - len(row) :]
        parts.append(torch.nn.functional.cross_entropy(logits.double(), ids[1:], reduction="none")[skip:])
    return torch.cat(parts).numpy()


def assert_close(found, expected, atol=2e-4):
    np.testing.assert_allclose(found, expected, atol=atol, rtol=0)
