"""The processes of a torchrun job, and the folder of shards that they write."""

import filecmp
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from earlytok.errors import refusal

from .windows import Windows

SHARD_NAME = re.compile(r"shard-\d{5}-of-\d{5}\.h5")
# After a resume one rank may have nothing left to do and another all of its share.
LONGEST_WAIT = timedelta(days=30)


@dataclass(frozen=True)
class Ranks:
    own: int
    count: int

    def wait_for_all(self) -> None:
        if self.count > 1:
            from torch import distributed

            distributed.barrier()

    def part_of(self, windows: Windows) -> Windows:
        """This rank's turns among windows that are in order of length, so all ranks get equal work."""
        return windows[self.own :: self.count]


ALONE = Ranks(0, 1)


@contextmanager
def ranks(is_distributed: bool) -> Iterator[Ranks]:
    """Joins the job's other processes, if asked to. They exchange no scores, so gloo serves."""
    loaded = sys.modules.get("torch.distributed")
    is_joined = loaded is not None and loaded.is_available() and loaded.is_initialized()
    if not is_distributed or (not is_joined and int(os.environ.get("WORLD_SIZE", "1")) == 1):
        yield ALONE
        return
    from torch import distributed

    with ExitStack() as stack:
        if not is_joined:
            distributed.init_process_group("gloo", timeout=LONGEST_WAIT)
            stack.callback(distributed.destroy_process_group)
        yield Ranks(distributed.get_rank(), distributed.get_world_size())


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
    # A dump that has not changed keeps its date, for the sake of tools that copy or rebuild by dates.
    filecmp.clear_cache()
    if not as_folder and path.is_file() and filecmp.cmp(ready, path, shallow=False):
        ready.unlink()
        return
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
