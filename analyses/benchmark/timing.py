"""Runs a job's contenders in turn, as whole processes."""

import os
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .contest import Command, Contest, run
from .inputs import Input
from .jobs import Job

# A contender stops repeating once it has run for this long, and at least twice.
SECONDS_EACH = 1.5
LEAST_REPEATS = 2
GROWTH = 10


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


@dataclass(frozen=True)
class Outcome:
    job: Job
    megabytes: float  # of input
    earlytok: Cost
    read: Cost | None
    smaller: Cost | None  # earlytok on a tenth of the input
    peers: dict[str, Cost]


class Bench:
    def __init__(self, folder: Path, scale: float, repeats: int, with_peers: bool) -> None:
        self.folder, self.scale, self.repeats, self.with_peers = folder, scale, repeats, with_peers
        self.tools = folder / "tools"
        self.tools.mkdir(parents=True, exist_ok=True)
        for source in Path(__file__).parent.glob("*.c"):
            compiler = os.environ.get("CC", "cc").split()
            run([*compiler, "-O2", "-pthread", source, "-o", self.tools / source.stem])

    def contests(self, job: Job) -> list[Contest]:
        """At full size and, if its input is made up, at a tenth."""
        can_shrink = any(isinstance(each, Input) for each in job.inputs)
        return [Contest(job, self.folder, self.scale / by) for by in (1, GROWTH)[: 1 + can_shrink]]

    def _time(self, command: Command) -> tuple[str, Cost]:
        record = self.tools / f"cost{os.getpid()}"
        printed = run([self.tools / "stopwatch", record, *command])
        seconds, cpu_seconds, kibibytes = map(float, record.read_text().split())
        record.unlink()
        return printed, Cost(seconds, cpu_seconds, kibibytes * 1024 / 1e6)

    def measure(self, job: Job) -> Outcome:
        contest, *smaller = self.contests(job)
        peers = job.peers if self.with_peers else []
        commands = {"earlytok": contest.earlytok(), **{name: contest.peer(name) for name in peers}}
        for name, each in zip(("read", "smaller"), (contest, *smaller), strict=False):
            if each.paths:
                read: Command = [self.tools / "bare_read", *each.files()]
                run(read)  # to warm the cache
                commands[name] = read if each is contest else each.earlytok()
        costs: dict[str, list[Cost]] = {name: [] for name in commands}
        ours = None
        for turn in range(self.repeats):
            for name, command in commands.items():
                if turn >= LEAST_REPEATS and sum(cost.seconds for cost in costs[name]) > SECONDS_EACH:
                    continue
                printed, cost = self._time(command)
                costs[name].append(cost)
                answer = None if name == "read" else contest.answer(printed)
                if name == "earlytok":
                    ours = answer
                elif name in peers:
                    contest.check(ours, answer, name)
        typical = {name: _typical(each) for name, each in costs.items()}
        size = sum(file.stat().st_size for file in contest.files()) / 1e6
        return Outcome(
            job,
            size,
            typical.pop("earlytok"),
            typical.pop("read", None),
            typical.pop("smaller", None),
            typical,
        )


def _typical(costs: list[Cost]) -> Cost:
    return Cost(
        median(cost.seconds for cost in costs),
        median(cost.cpu_seconds for cost in costs),
        max(cost.megabytes for cost in costs),
    )
