"""Which model is scored on which text under which protocol, and where each dump lies."""

from dataclasses import dataclass
from pathlib import Path

from .corpus import HELD_OUT_DOCUMENTS, TRAINING_DOMAIN, TRANSFER_DOMAIN
from .recipe import FULL_RECIPE, MODELS, Recipe

DOMAINS = (TRAINING_DOMAIN, TRANSFER_DOMAIN)
METHODS = ("sinusoidal", "rotary", "t5", "alibi")
MAIN_PAIR = ("sinusoidal", "alibi")
CONTROL = "alibi_4x"
LABELS = {
    "sinusoidal": "sinusoidal",
    "rotary": "rotary",
    "t5": "T5 bias",
    "alibi": "ALiBi",
    "alibi_learned": "learned slopes",
    "alibi_one_slope": "one slope",
    "alibi_concave": "concave penalty",
    "alibi_convex": "convex penalty",
    CONTROL: "ALiBi trained at 4x",
    TRAINING_DOMAIN: "Python docs",
    TRANSFER_DOMAIN: "Austen",
}


@dataclass(frozen=True)
class Run:
    method: str
    seed: int
    domain: str
    window: int
    stride: int

    @property
    def name(self) -> str:
        return f"{self.method}_w{self.window}" + f"_s{self.stride}" * (self.stride < self.window)


@dataclass(frozen=True)
class Design:
    work: Path
    recipe: Recipe = FULL_RECIPE
    models: tuple[tuple[str, int], ...] = MODELS
    factor: int = 8  # the long window, in training lengths
    documents: int = HELD_OUT_DOCUMENTS

    @property
    def length(self) -> int:
        return self.recipe.length

    @property
    def long_window(self) -> int:
        return self.factor * self.length

    @property
    def windows(self) -> tuple[int, ...]:
        return self.length, 2 * self.length, 4 * self.length, self.long_window

    def seeds(self, method: str) -> list[int]:
        return [seed for name, seed in self.models if name == method]

    def short(self, method: str, domain: str = TRAINING_DOMAIN) -> list[Run]:
        """Each seed in nonoverlapping windows of the training length."""
        return self._each_seed(method, domain, self.length, self.length)

    def long(self, method: str, domain: str = TRAINING_DOMAIN) -> list[Run]:
        return self._each_seed(method, domain, self.long_window, self.long_window)

    def sliding(self, method: str, domain: str = TRAINING_DOMAIN) -> list[Run]:
        """The runs that make a split at the training length a measured one."""
        return self._each_seed(method, domain, self.length, self.length // 8)

    def sweep(self, method: str) -> list[Run]:
        """The first seed at each window."""
        return [Run(method, 0, TRAINING_DOMAIN, window, window) for window in self.windows]

    def demo(self) -> list[Run]:
        return [self.short("sinusoidal")[0], self.long("alibi")[0], self.sliding("alibi")[0]]

    def runs(self) -> list[Run]:
        """All that the report reads, the demo's first."""
        runs = self.demo()
        for domain in DOMAINS:
            for method in self.methods():
                runs += self.short(method, domain) + self.long(method, domain)
            runs += self.sliding("alibi", domain)
        runs += self.sliding("sinusoidal") + self.sliding(CONTROL)
        runs += [run for method in METHODS if self.seeds(method) for run in self.sweep(method)]
        return list(dict.fromkeys(runs))

    def methods(self) -> list[str]:
        return [method for method in LABELS if self.seeds(method)]

    def dump(self, run: Run) -> Path:
        folder = self.work / self.recipe.name / f"{run.domain}_{self.documents}"
        return folder / f"{run.name}_seed{run.seed}.h5"

    def _each_seed(self, method: str, domain: str, window: int, stride: int) -> list[Run]:
        return [Run(method, seed, domain, window, stride) for seed in self.seeds(method)]
