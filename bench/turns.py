"""Compares two commands by running both at once, in turns of 20 ms.

A shared machine's speed drifts by tens of percent from one second to the next, but hardly between
two turns. So one pair of runs gives a ratio to about 1%, which whole runs one after another cannot.

    print(cpu_ratio(pairs(lambda slot: plain_in(slot), lambda slot: variant_in(slot), rounds=8)))
"""

import contextlib
import os
import random
import select
import signal
import statistics
import time
from collections.abc import Callable, Sequence

from measure import FEWEST_ROUNDS_FOR_INTERVAL, RESAMPLES, Estimate, Launch, Process, Run

TURN_S = 0.02

# Readies a run. The two of a pair get slots 0 and 1, and must not write the same files.
Prepare = Callable[[int], Launch]
Pair = tuple[Run, Run]


def take_turns(launches: Sequence[Launch]) -> list[Run]:
    """A run's wall time is that of its own turns."""
    with contextlib.ExitStack() as stack:
        waiting: list[tuple[int, Process]] = []
        for number, launch in enumerate(launches):
            process = stack.enter_context(Process(launch, has_own_group=True))
            os.killpg(process.pid, signal.SIGSTOP)
            waiting.append((number, process))
        runs: dict[int, Run] = {}
        wall_s = [0.0] * len(launches)
        while waiting:
            number, process = waiting.pop(0)
            start = time.monotonic()
            os.killpg(process.pid, signal.SIGCONT)
            has_ended = select.select([process.pidfd], [], [], TURN_S)[0]
            wall_s[number] += time.monotonic() - start
            if has_ended:
                runs[number] = process.finish(wall_s[number])
            else:
                os.killpg(process.pid, signal.SIGSTOP)
                waiting.append((number, process))
    return [runs[number] for number in range(len(launches))]


def pair(baseline: Prepare, variant: Prepare, round_number: int) -> Pair:
    """The two swap slots, and who goes first, from round to round."""
    step = -1 if round_number % 2 else 1
    first, second = take_turns([prepare(slot) for slot, prepare
                                in enumerate([baseline, variant][::step])])[::step]
    return first, second


def pairs(baseline: Prepare, variant: Prepare, rounds: int) -> list[Pair]:
    return [pair(baseline, variant, number) for number in range(rounds)]


def mean_ratio(ratios: Sequence[float]) -> Estimate:
    """Their geometric mean, with an interval from resampling them."""
    generator = random.Random(repr(ratios))
    count = RESAMPLES if len(ratios) >= FEWEST_ROUNDS_FOR_INTERVAL else 0
    mean = statistics.geometric_mean
    return Estimate(mean(ratios),
                    [mean(generator.choices(ratios, k=len(ratios))) for _ in range(count)])


def cpu_ratio(results: Sequence[Pair]) -> Estimate:
    return mean_ratio([variant.cpu_s / baseline.cpu_s for baseline, variant in results])


def wall_ratio(results: Sequence[Pair]) -> Estimate:
    return mean_ratio([variant.wall_s / baseline.wall_s for baseline, variant in results])


METHOD = f"Geometric mean of {{}} pairs of runs that take turns every {1000 * TURN_S:.0f} ms"
