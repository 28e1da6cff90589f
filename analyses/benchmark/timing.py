"""Runs a job's contenders in turn, as whole processes."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .contest import Command, Contest, run
from .floors import floor
from .inputs import Input
from .jobs import Job

# All contenders have the same turns, so that a slow spell of the machine meets each of them.
SECONDS_A_JOB = 4
MOST_TURNS = 51
GROWTH = 10
# The C programs beside this file, with the libraries that each needs.
TOOLS = {"stopwatch": "", "bare_read": "", "bare_unpack": "libisal libdeflate libzstd"}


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
    floor: Cost | None
    smaller: Cost | None  # earlytok on a tenth of the input
    peers: dict[str, Cost]


class Bench:
    def __init__(self, folder: Path, scale: float, least_turns: int, with_peers: bool) -> None:
        self.folder, self.scale, self.least_turns, self.with_peers = folder, scale, least_turns, with_peers
        self.tools = folder / "tools"
        self.tools.mkdir(parents=True, exist_ok=True)
        compiler = [*os.environ.get("CC", "cc").split(), "-O2", "-pthread"]
        for tool, packages in TOOLS.items():
            flags = run(["pkg-config", "--cflags", "--libs", packages]).split() if packages else []
            run([*compiler, Path(__file__).with_name(f"{tool}.c"), *flags, "-o", self.tools / tool])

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
        for name, each in zip(("floor", "smaller"), (contest, *smaller), strict=False):
            if each.paths:
                least = floor(self.tools, each.files())
                run(least)  # to warm the cache
                commands[name] = least if each is contest else each.earlytok()
        costs: dict[str, list[Cost]] = {name: [] for name in commands}
        ours, end = None, time.monotonic() + SECONDS_A_JOB
        for turn in range(max(MOST_TURNS, self.least_turns)):
            if turn >= self.least_turns and time.monotonic() > end:
                break
            for name, command in commands.items():
                printed, cost = self._time(command)
                costs[name].append(cost)
                answer = None if name == "floor" else contest.answer(printed)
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
            typical.pop("floor", None),
            typical.pop("smaller", None),
            typical,
        )


def _typical(costs: list[Cost]) -> Cost:
    return Cost(
        median(cost.seconds for cost in costs),
        median(cost.cpu_seconds for cost in costs),
        max(cost.megabytes for cost in costs),
    )
