"""Which models the study trains, how, and in which windows it scores them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from earlytok.score.windows import Protocol, sample_protocol, sliding_protocol

METHODS = ("sinusoidal", "rotary", "t5", "alibi")
LABELS = {
    "sinusoidal": "sinusoidal",
    "rotary": "rotary",
    "t5": "T5 bias",
    "alibi": "ALiBi",
    "alibi_learned": "learned slopes",
    "alibi_one_slope": "one slope",
    "alibi_concave": "concave penalty",
    "alibi_convex": "convex penalty",
}
SLOPE_VARIANTS = tuple(method for method in LABELS if method not in METHODS)


class Run(NamedTuple):
    method: str
    length: int  # at training
    seed: int
    protocol: Protocol

    @property
    def file_name(self) -> str:
        return f"{self.method}_{self.length}_seed{self.seed}_{self.protocol.label}.h5"


@dataclass(frozen=True)
class Recipe:
    layers: int
    width: int
    heads: int
    vocabulary: int

    length: int  # Most models train at this length.
    long_length: int  # All are scored at this one too, and two train at it.
    seeds: int  # of sinusoidal and ALiBi
    has_slope_variants: bool

    steps: int
    step_tokens: int
    peak_rate: float
    weight_decay: float
    beta2: float

    corpus_kind: Literal["books", "pages"]
    documents: int  # held out
    document_tokens: int  # scored of each

    def __post_init__(self) -> None:
        if self.width % (2 * self.heads):
            raise ValueError(f"a width of {self.width} gives {self.heads} heads no even width each")
        if self.length % 8 or self.long_length <= 2 * self.length:
            raise ValueError("the length must be a multiple of 8, and the long length more than twice it")
        if self.step_tokens % self.length or self.step_tokens % self.long_length:
            raise ValueError(f"a step of {self.step_tokens} tokens must hold whole windows of both lengths")
        if self.document_tokens <= self.long_length:
            raise ValueError("the held-out documents must be longer than the long length")
        if self.seeds < 2:
            raise ValueError("it takes two seeds to tell what seeds differ by")

    def runs(self) -> list[Run]:
        """All that the report reads."""
        length, long_length = self.length, self.long_length
        short, double, long = (Protocol(window, window) for window in (length, 2 * length, long_length))
        sliding, long_sliding = sliding_protocol(length), sliding_protocol(long_length)
        stride_1, sample = Protocol(length, 1), sample_protocol(length)
        models = {
            ("sinusoidal", length, 0): [short, double, long, sliding, stride_1],
            ("alibi", length, 0): [short, double, long, sliding, stride_1, sample, long_sliding],
            ("rotary", length, 0): [short, double, long],
            ("t5", length, 0): [short, double, long],
            ("sinusoidal", long_length, 0): [long, long_sliding],
            ("alibi", long_length, 0): [short, long, sliding, long_sliding],
        }
        for seed in range(1, self.seeds):
            models["sinusoidal", length, seed] = [short]
            models["alibi", length, seed] = [short, long, sliding]
        if self.has_slope_variants:
            models |= {(variant, length, 0): [short, long] for variant in SLOPE_VARIANTS}
        return [Run(*model, protocol) for model, protocols in models.items() for protocol in protocols]


PRESETS = {
    "paper": Recipe(
        layers=8,
        width=512,
        heads=8,
        vocabulary=8192,
        length=512,
        long_length=3072,
        seeds=3,
        has_slope_variants=False,
        steps=2400,
        step_tokens=24576,
        peak_rate=1.5e-3,
        weight_decay=0.1,
        beta2=0.95,
        corpus_kind="books",
        documents=20,
        document_tokens=12288,
    ),
    "small": Recipe(
        layers=3,
        width=128,
        heads=8,
        vocabulary=2048,
        length=64,
        long_length=512,
        seeds=3,
        has_slope_variants=True,
        steps=4000,
        step_tokens=2048,
        peak_rate=4e-3,
        weight_decay=0.01,
        beta2=0.999,
        corpus_kind="pages",
        documents=40,
        document_tokens=5632,
    ),
}
