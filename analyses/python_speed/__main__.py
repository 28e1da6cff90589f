"""python -m analyses.python_speed PART: prints CPU times, ours against a plain way."""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import median

import earlytok
import numpy as np

ROW = 1000
ROWS_A_DOCUMENT = 100


def cpu_seconds() -> float:
    """Of this process and its finished children, which other work on the machine disturbs least."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def race(title: str, entries: Mapping[str, Callable[[], object]], repeats: int) -> None:
    seconds: dict[str, list[float]] = {name: [] for name in entries}
    for _ in range(repeats):
        for name, entry in entries.items():
            start = cpu_seconds()
            entry()
            seconds[name].append(cpu_seconds() - start)
    first = median(next(iter(seconds.values())))
    times = (f"{name} {median(each):.4f} s ({median(each) / first:.2f}x)" for name, each in seconds.items())
    print(f"{title}: {', '.join(times)}", flush=True)


def calls(folder: Path, scores: int, repeats: int) -> None:
    """The command on a file, against Python on that file and on the same scores in memory."""
    nll = np.random.default_rng(0).standard_exponential((scores // ROW, ROW), np.float32)
    doc = np.arange(len(nll)) // ROWS_A_DOCUMENT
    path = folder / "run.h5"
    with earlytok.Writer(path) as dump:
        dump.append(nll=nll, doc=doc)
    for name in ("ppl", "curve"):
        analysis = partial(getattr(earlytok, name), threads=1)
        command = [os.environ.get("EARLYTOK", "build/earlytok"), name, "--threads=1", str(path)]
        entries: dict[str, Callable[[], object]] = {
            "command": partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True),
            "Python, file": partial(analysis, path),
            "Python, array": partial(analysis, {"nll": nll, "doc": doc}),
        }
        race(name, entries, repeats)


def scorer(folder: Path, tokens: int, repeats: int) -> None:
    """The guide's loop against the whole of score(), from text to file, on distilgpt2 in float32."""
    import torch
    from earlytok.score import score
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from analyses.texts import austen_chapters

    from .guide import passes

    torch.set_num_threads(1)
    model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    text = austen_chapters()["emma/01"]
    ids = torch.tensor(tokenizer(text, verbose=False).input_ids[:tokens])

    def guide(window: int, stride: int) -> object:
        return list(passes(model, ids, window, stride))

    ours = partial(score, model, tokenizer, text, folder / "run.h5", bos="none", max_tokens=len(ids) - 1)
    for window, stride in ((1024, 1024), (1024, 512), (128, 128)):
        entries: dict[str, Callable[[], object]] = {
            "scorer": partial(ours, window=max(window - 1, stride), stride=stride, progress=False),
            "guide": partial(guide, window, stride),
        }
        race(f"window {window}, stride {stride}", entries, repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("calls", "scorer", "measures", "pass", "job"))
    parser.add_argument("--size", type=int, help="scores (default 100 million) or tokens (3072; job 8192)")
    parser.add_argument("--model", default="EleutherAI/pythia-70m", help="for job")
    parser.add_argument("--repeats", type=int, help="default 9 for calls, 3 for the scorer")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.part == "calls":
            calls(Path(folder), arguments.size or 100_000_000, arguments.repeats or 9)
        elif arguments.part == "measures":
            from .measures import contenders

            race("four measures", contenders(Path(folder), arguments.size or 3072), arguments.repeats or 3)
        elif arguments.part == "pass":
            from .one_pass import one_pass

            one_pass(arguments.size, arguments.repeats or 3)
        elif arguments.part == "job":
            from .whole_job import whole_job

            whole_job(Path(folder), arguments.model, arguments.size or 8192)
        else:
            scorer(Path(folder), arguments.size or 3072, arguments.repeats or 3)


if __name__ == "__main__":
    main()
