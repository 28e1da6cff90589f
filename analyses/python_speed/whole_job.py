"""earlytok.run against the transformers guide's loop: four windows, each apart and sliding, and the split."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import earlytok
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from analyses.texts import austen_chapters

from .guide import passes

DOCUMENTS = 8
# A document holds this many of the longest window.
WINDOWS_A_DOCUMENT = 4


def whole_job(folder: Path, name: str, tokens: int) -> None:
    """Neither side is charged for loading the model. The guide's loop is not charged for its analysis."""
    torch.set_num_threads(1)
    model = AutoModelForCausalLM.from_pretrained(name, dtype="float32").eval()
    tokenizer = AutoTokenizer.from_pretrained(name)
    chapters = austen_chapters()
    texts = [chapters[key] for key in sorted(chapters)[:: len(chapters) // DOCUMENTS][:DOCUMENTS]]
    length = tokens // DOCUMENTS
    windows = [length // WINDOWS_A_DOCUMENT >> halvings for halvings in (3, 2, 1, 0)]

    def ours(exact: bool) -> Any:
        records = [{"text": text} for text in texts]
        options: dict[str, Any] = {"windows": windows, "max_tokens": length, "exact": exact, "quiet": True}
        return earlytok.run((model, tokenizer), text=records, output=folder / f"exact-{exact}", **options)

    started = time.process_time()
    sampled = ours(exact=False)
    sampled_seconds = time.process_time() - started
    exact = ours(exact=True)
    exact_seconds = time.process_time() - started - sampled_seconds
    for text in texts:
        ids = torch.tensor(tokenizer(text, verbose=False).input_ids[:length])
        for window in windows:
            for stride in (window, window // 8):
                list(passes(model, ids, window, stride))
    guide_seconds = time.process_time() - started - sampled_seconds - exact_seconds

    print(f"{name}, {DOCUMENTS} documents of {length} tokens, windows {windows}: guide {guide_seconds:.1f} s")
    for title, seconds in (("run", sampled_seconds), ("run --exact", exact_seconds)):
        print(f"{title}: {seconds:.1f} s ({guide_seconds / seconds:.2f}x)")
    for title, status, low, high, truth in figures(sampled, exact):
        if low is None:
            print(f"{title}: exact {truth:.4f}, and no interval, as it is {status}")
            continue
        verdict = "inside" if low <= truth <= high else "OUTSIDE"
        print(f"{title}: exact {truth:.4f} is {verdict} the {status} interval, {low:.4f} to {high:.4f}")


def figures(sampled: Any, exact: Any) -> Iterator[tuple[str, str, float, float, float]]:
    """Each figure that rests on a sample: its name, status, interval and exact value."""
    for name in ("early", "long_range"):
        term = sampled.compare.terms[name]
        yield name, term.status, term.low, term.high, exact.compare.terms[name].nats
    rows = {row.window: row for row in sampled.windows.models[0].windows}
    for truth in exact.windows.models[0].windows:
        sliding, curse = rows[truth.window].sliding, rows[truth.window].curse
        yield (
            f"sliding perplexity at {truth.window}",
            sliding.status,
            sliding.low,
            sliding.high,
            truth.sliding.ppl,
        )
        yield f"curse at {truth.window}", sliding.status, curse.low, curse.high, truth.curse.nats
