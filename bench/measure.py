"""What every benchmark shares: timing a process tree, alternating runs, and ratios with intervals.

    runs = alternate({"plain": lambda: run(command), "control": lambda: run(command),
                      "stat": lambda: run([GCBLAME, "stat", "--", *command])}, rounds=20)
    print(ratio(cpu_s(runs["stat"]), cpu_s(runs["plain"])))

Noise on a shared machine only ever adds time, so a variant's figure is the mean of the fastest
quarter of its runs. Intervals hold 95%, and come from resampling whole rounds. For
commands that take a second or more, turns.py is far more precise.
"""

import argparse
import json
import operator
import os
import random
import re
import select
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("GCBLAME_BUILD", ROOT / "build")).resolve()
GCBLAME = BUILD / "gcblame"

RESAMPLES = 2000
FEWEST_ROUNDS_FOR_INTERVAL = 5

Command = Sequence[str | Path]
Name = TypeVar("Name")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Run:
    cpu_s: float  # user and system, of the command and every descendant that was waited for
    wall_s: float
    stdout: bytes
    stderr: bytes
    peak_bytes: int  # resident, of the largest process


@dataclass(frozen=True)
class Launch:
    command: Command
    cwd: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)  # added to the environment

    def under(self, prefix: Command = (), env: Mapping[str, str] | None = None) -> "Launch":
        return Launch([*prefix, *self.command], self.cwd, {**self.env, **(env or {})})

    def run(self, prefix: Command = (), env: Mapping[str, str] | None = None) -> Run:
        start = time.monotonic()
        with Process(self.under(prefix, env)) as process:
            select.select([process.pidfd], [], [])
            return process.finish(time.monotonic() - start)

    def report(self, *options: str) -> Any:
        """Runs under gcblame with that verb and those flags, and returns `report --json`."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "profile.gcb"
            self.run([GCBLAME, *options, "-o", path, "--"])
            return json.loads(run([GCBLAME, "report", "--json", path]).stdout)


class Process:
    """A launch that has started. Leaving its `with` block early kills it."""

    def __init__(self, launch: Launch, has_own_group: bool = False) -> None:
        self.command = launch.command
        self.stdout, self.stderr = tempfile.TemporaryFile(), tempfile.TemporaryFile()
        folder = {"PWD": str(launch.cwd)} if launch.cwd else {}  # frama-c finds its input by it
        self.popen = subprocess.Popen(launch.command, cwd=launch.cwd,
                                      env={**os.environ, **folder, **launch.env},
                                      stdin=subprocess.DEVNULL, stdout=self.stdout,
                                      stderr=self.stderr, start_new_session=has_own_group)
        self.pid = self.popen.pid
        self.pidfd = os.pidfd_open(self.pid)
        self.kill = os.killpg if has_own_group else os.kill

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        if self.popen.returncode is None:
            self.kill(self.pid, signal.SIGKILL)
            self.popen.wait()
        os.close(self.pidfd)
        self.stdout.close()
        self.stderr.close()

    def finish(self, wall_s: float) -> Run:
        """A failure ends the benchmark."""
        _, status, usage = os.wait4(self.pid, 0)
        self.popen.returncode = os.waitstatus_to_exitcode(status)
        self.stdout.seek(0)
        self.stderr.seek(0)
        result = Run(usage.ru_utime + usage.ru_stime, wall_s, self.stdout.read(),
                     self.stderr.read(), usage.ru_maxrss * 1024)
        if self.popen.returncode:
            sys.exit(f"{shlex.join(map(str, self.command))} ended with status "
                     f"{self.popen.returncode}:\n{result.stderr.decode(errors='replace')}")
        return result


def run(command: Command, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> Run:
    return Launch(command, cwd, env or {}).run()


def alternate(variants: Mapping[Name, Callable[[], Result]], rounds: int,
              seed: int = 1) -> dict[Name, list[Result]]:
    """Runs every variant once a round, in a new order each time."""
    generator = random.Random(seed)
    results: dict[Name, list[Result]] = {name: [] for name in variants}
    for _ in range(rounds):
        for name in generator.sample(list(variants), len(variants)):
            results[name].append(variants[name]())
    return results


def cpu_s(runs: Iterable[Run]) -> list[float]:
    return [one.cpu_s for one in runs]


def wall_s(runs: Iterable[Run]) -> list[float]:
    return [one.wall_s for one in runs]


def typical(values: Sequence[float]) -> float:
    return statistics.fmean(sorted(values)[:(len(values) + 3) // 4])


@dataclass(frozen=True)
class Estimate:
    value: float
    resampled: Sequence[float]  # empty if there were too few rounds

    @property
    def interval(self) -> tuple[float, float]:
        cuts = statistics.quantiles(self.resampled, n=40)
        return cuts[0], cuts[-1]

    def __format__(self, spec: str) -> str:
        spec = spec or ".2f"
        if not self.resampled:
            return format(self.value, spec)
        low, high = self.interval
        return f"{self.value:{spec}} ({low:{spec}} to {high:{spec}})"

    def __str__(self) -> str:
        return format(self)


def estimate(formula: Callable[..., float], *series: Sequence[float]) -> Estimate:
    """Applies `formula` to the typical value of each series. All come from the same rounds."""
    rounds = range(len(series[0]))
    generator = random.Random(repr(series))

    def of(chosen: Sequence[int]) -> float:
        return formula(*(typical([values[i] for i in chosen]) for values in series))

    count = RESAMPLES if len(rounds) >= FEWEST_ROUNDS_FOR_INTERVAL else 0
    return Estimate(of(rounds),
                    [of(generator.choices(rounds, k=len(rounds))) for _ in range(count)])


def ratio(values: Sequence[float], baseline: Sequence[float]) -> Estimate:
    return estimate(operator.truediv, values, baseline)


def added_ms(seconds: Sequence[float], baseline: Sequence[float]) -> Estimate:
    return estimate(lambda value, base: 1000 * float(value - base), seconds, baseline)


def geometric_mean(ratios: Sequence[Estimate]) -> Estimate:
    mean = statistics.geometric_mean
    return Estimate(mean(one.value for one in ratios),
                    [mean(draw) for draw in zip(*(one.resampled for one in ratios))])


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown that also reads well in a terminal."""
    cells = [[str(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in cells:
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |", flush=True)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def argument_parser(description: str | None, rounds: int = 20) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=positive, default=rounds,
                        help="runs of each variant (default: %(default)s)")
    return parser


def print_method(rounds: int, method: str = "Mean of the fastest quarter of {} shuffled runs"
                 ) -> None:
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    print(f"{len(os.sched_getaffinity(0))} cores of {model}, load {os.getloadavg()[0]:.1f}. "
          + method.format(rounds)
          + (", with 95% intervals." if rounds >= FEWEST_ROUNDS_FOR_INTERVAL else "."))
