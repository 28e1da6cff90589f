"""One nonoverlapping pass: the scorer against a batched loop, on random weights of real shapes."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import numpy as np
import torch
import transformers
from earlytok.score.backend import Ids, Losses
from earlytok.score.model import Scorer, Tuning, default_batch_tokens

# On a CPU a shape runs one window, with its layers and its vocabulary divided by this.
CPU_SHRINK = 8


@dataclass(frozen=True)
class Shape:
    family: str
    window: int
    tokens: int
    layers: int
    width: int
    heads: int
    vocabulary: int
    more: dict[str, Any]

    def shrunk(self) -> "Shape":
        layers = math.ceil(self.layers / CPU_SHRINK)
        return replace(self, tokens=self.window, layers=layers, vocabulary=self.vocabulary // CPU_SHRINK)

    def model(self, device: torch.device, dtype: torch.dtype) -> Any:
        sizes = dict(hidden_size=self.width, num_attention_heads=self.heads, vocab_size=self.vocabulary)
        config = transformers.AutoConfig.for_model(
            self.family, num_hidden_layers=self.layers, **sizes, **self.more
        )
        torch.manual_seed(0)
        with device:
            return transformers.AutoModelForCausalLM.from_config(config, dtype=dtype).eval()


TIED = dict(tie_word_embeddings=True, max_position_embeddings=131072)
SHAPES = {
    "GPT-2": Shape("gpt2", 1024, 1 << 20, 12, 768, 12, 50257, dict(bos_token_id=0, eos_token_id=0)),
    "Qwen 0.5B": Shape(
        "qwen2", 2048, 1 << 19, 24, 896, 14, 151936, dict(TIED, intermediate_size=4864, num_key_value_heads=2)
    ),
    "Llama 1B": Shape(
        "llama",
        4096,
        1 << 18,
        16,
        2048,
        32,
        128256,
        dict(TIED, intermediate_size=8192, num_key_value_heads=8),
    ),
    "Bloom 560M": Shape("bloom", 2048, 1 << 17, 24, 1024, 16, 250880, {}),
}


def batched_loop(model: Any, rows: list[Ids], batch_rows: int) -> list[Losses]:
    """As lm-evaluation-harness scores: whole logits, a log-softmax in the model's type, and a gather."""
    losses = []
    for batch in torch.from_numpy(np.stack(rows)).long().split(batch_rows):
        ids = batch.to(model.device)
        with torch.no_grad():
            logprobs = model(ids[:, :-1], use_cache=False).logits.log_softmax(dim=-1)
        losses += list(-logprobs.gather(2, ids[:, 1:, None])[..., 0].float().cpu().numpy())
    return losses


def race(name: str, shape: Shape, tokens: int | None, repeats: int) -> None:
    """Prints a row. Each entry is warmed up first, so its checks and any compiling are timed apart."""
    on_gpu = torch.cuda.is_available()
    device = torch.device("cuda" if on_gpu else "cpu")
    # Every entry ends by copying its losses to the host, so a GPU has finished when the clock is read.
    clock = time.perf_counter if on_gpu else time.process_time
    shape = shape if on_gpu else shape.shrunk()
    model = shape.model(device, torch.bfloat16 if on_gpu else torch.float32)
    count = max(1, (tokens or shape.tokens) // shape.window)
    rows = list(
        np.random.default_rng(0).integers(shape.vocabulary, size=(count, shape.window + 1), dtype=np.int32)
    )
    batch_tokens = default_batch_tokens(device)
    batch_rows = max(1, batch_tokens // shape.window)

    def scorer(compiled: bool) -> Callable[[list[Ids]], list[Losses]]:
        made = Scorer(model, Tuning(batch_tokens, compile=compiled))
        return lambda some: made.losses(some, [0] * len(some), None, 0)

    torch.compiler.reset()
    entries = {
        "loop": lambda some: batched_loop(model, some, batch_rows),
        "scorer": scorer(False),
        "compiled": scorer(True),
    }
    warm_up, means = {}, {}
    for label, entry in entries.items():
        start = time.perf_counter()
        means[label] = float(np.mean(entry(rows[:batch_rows]), dtype=float))
        warm_up[label] = time.perf_counter() - start
    seconds: dict[str, list[float]] = {label: [] for label in entries}
    for _ in range(repeats):
        for label, entry in entries.items():
            start = clock()
            entry(rows)
            seconds[label].append(clock() - start)

    loop = median(seconds["loop"])
    times = ", ".join(
        f"{label} {median(each):.2f} s ({loop / median(each):.2f}x)" for label, each in seconds.items()
    )
    size = f"{shape.layers} layers, window {shape.window}, {count * shape.window} tokens"
    print(f"{name}, {size} on {device}: {times}")
    difference = max(abs(mean - means["loop"]) for mean in means.values())
    print(
        f"  first compiled batch {warm_up['compiled']:.0f} s; mean losses within {difference:.1g}", flush=True
    )


def one_pass(tokens: int | None, repeats: int) -> None:
    if not torch.cuda.is_available():
        torch.set_num_threads(1)
    for name, shape in SHAPES.items():
        race(name, shape, tokens, repeats)
