"""The processes of a torchrun job, and the folder of shards that they write."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from torch import distributed

from earlytok.errors import refusal

SHARD_NAME = re.compile(r"shard-\d{5}-of-\d{5}\.h5")
# After a resume one rank may have nothing left to do and another all of its share.
LONGEST_WAIT = timedelta(days=30)


@dataclass(frozen=True)
class Ranks:
    own: int
    count: int

    def wait_for_all(self) -> None:
        if self.count > 1:
            distributed.barrier()


@contextmanager
def ranks() -> Iterator[Ranks]:
    """Joins the job's other processes, if there are any. They exchange no scores, so gloo serves."""
    if distributed.is_available() and distributed.is_initialized():
        yield Ranks(distributed.get_rank(), distributed.get_world_size())
    elif int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Ranks(0, 1)
    else:
        distributed.init_process_group("gloo", timeout=LONGEST_WAIT)
        try:
            yield Ranks(distributed.get_rank(), distributed.get_world_size())
        finally:
            distributed.destroy_process_group()


def shard_name(index: int, count: int) -> str:
    return f"shard-{index:05}-of-{count:05}.h5"


def check_replaceable(path: Path) -> None:
    """A run replaces a file or an earlier run's shards, and nothing else."""
    if not path.parent.is_dir():
        raise refusal("there is no such folder", "make it first", file=path.parent)
    if path.is_dir() and not all(SHARD_NAME.fullmatch(child.name) for child in path.iterdir()):
        raise refusal("this folder holds other files", "name a file to write, such as run.h5", file=path)


def publish(files: Sequence[Path], path: Path, as_folder: bool) -> None:
    """Moves finished files to path in one step, so that no reader meets some shards without the others."""
    ready = files[0]
    if as_folder:
        ready = ready.parent / "ready"
        ready.mkdir(exist_ok=True)
        for stale in ready.iterdir():
            stale.unlink()
        for file in files:
            file.rename(ready / file.name)
    check_replaceable(path)
    if path.is_dir():
        for shard in path.iterdir():
            shard.unlink()
        path.rmdir()
    elif as_folder:
        path.unlink(missing_ok=True)
    ready.replace(path)
