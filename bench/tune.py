#!/usr/bin/python3
"""Holds the advice of `gcblame tune` against a full grid of settings, on each workload.

The grid and the final comparison are plain runs that take turns, with no gcblame in them. The
grid's best is measured afresh beside the advice, so that luck in choosing it does not count. The
grid is kept in build/bench: delete it to measure again. The workload "calm" counts the advice given
to a program that hardly collects.
"""

import json
import os
import random
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import (BUILD, GCBLAME, ROOT, Estimate, argument_parser, positive, print_method,
                     print_table, run)
from turns import TURN_S, mean_ratio, take_turns
from workloads import FOLDERS, REAL, SYSTEM_VERSION, compile_program, prepare_debian

DEFAULT = ""
GRID = [f"s={minor},o={overhead}" for minor in ("256k", "512k", "1M", "4M", "32M")
        for overhead in (120, 200, 400, 800)]
GROUP_SIZE = 5  # more at once would push each other out of the caches
# After each round of the grid but the last, those this far behind the best are dropped.
GRID_MARGINS = [0.08, 0.05, 0.03]
ORDINARY_REPEATS = 3
MEMORY_FACTOR = 2
CALM_TRIES = 20
RESULTS = BUILD / "bench"


@dataclass
class Ratios:
    """Of one setting over the default, round by round."""
    cpu: list[float]
    memory: list[float]

    def mean(self) -> float:
        return statistics.geometric_mean(self.cpu)


def measure_round(workload: str, results: dict[str, Ratios], settings: Sequence[str]) -> None:
    """Runs them all in turns with the default. DEFAULT among them is a control."""
    everyone = [DEFAULT, *settings]
    order = random.sample(range(len(everyone)), len(everyone))
    runs = dict(zip(order, take_turns([
        prepare_debian(workload, slot).under(env={"OCAMLRUNPARAM": everyone[i]} if everyone[i]
                                             else {}) for slot, i in enumerate(order)])))
    for i, setting in enumerate(settings, 1):
        ratios = results.setdefault(setting, Ratios([], []))
        ratios.cpu.append(runs[i].cpu_s / runs[0].cpu_s)
        ratios.memory.append(runs[i].peak_bytes / runs[0].peak_bytes)


def warm_up(workload: str, slots: int) -> None:
    """In a folder that is new, or whose files have left the page cache, a run takes longer."""
    for slot in range(slots):
        prepare_debian(workload, slot).run()


def fitting(grid: dict[str, Ratios]) -> list[str]:
    return [setting for setting in grid if max(grid[setting].memory) <= MEMORY_FACTOR]


def best_of(grid: dict[str, Ratios]) -> str:
    """Of those that lasted every round."""
    return min(fitting(grid), key=lambda setting: (-len(grid[setting].cpu), grid[setting].mean()))


def measure_grid(workload: str) -> dict[str, Ratios]:
    path = RESULTS / f"tune-grid-turns-{workload}.json"
    if path.exists():
        return {setting: Ratios(**row) for setting, row in json.loads(path.read_text()).items()}
    grid: dict[str, Ratios] = {}
    left = list(GRID)
    warm_up(workload, 1 + GROUP_SIZE)
    for margin in [*GRID_MARGINS, 0]:
        random.shuffle(left)
        for start in range(0, len(left), GROUP_SIZE):
            measure_round(workload, grid, left[start:start + GROUP_SIZE])
        limit = grid[best_of(grid)].mean() + margin
        left = [one for one in fitting(grid) if one in left and grid[one].mean() <= limit]
    path.write_text(json.dumps({setting: vars(ratios) for setting, ratios in grid.items()}))
    return grid


def ordinary_runs(grid: dict[str, Ratios]) -> int:
    """What the grid and the default take when run one after another, as tune must run them. A
    setting over the memory limit is not repeated."""
    return 1 + len(grid) + (ORDINARY_REPEATS - 1) * (1 + len(fitting(grid)))


def tune(*arguments: str | Path, cwd: Path | None = None) -> Any:
    return json.loads(run([GCBLAME, "tune", "--json", *arguments], cwd).stdout)


def points_behind(ratios: Ratios, best: Ratios) -> Estimate:
    behind = mean_ratio([one / other for one, other in zip(ratios.cpu, best.cpu)])
    scale = 100 * best.mean()
    return Estimate(scale * (behind.value - 1), [scale * (one - 1) for one in behind.resampled])


def compare(workload: str, rounds: int, tries: int) -> tuple[list[object], list[list[object]]]:
    """A row on the grid, and one for each answer that tune gave."""
    print(f"Measuring {workload}...", file=sys.stderr)
    grid = measure_grid(workload)
    best = best_of(grid)
    warm_up(workload, 2)
    # The limit is on runs, so that a busy machine does not take any away.
    in_slot = f'GCBLAME_WORKLOADS="{FOLDERS}${{GCBLAME_SLOT#0}}" exec "$0" run "$1"'
    results = [tune("--budget", "1h", "--max-runs", str(ordinary_runs(grid) // 3), "--turns", "--",
                    "sh", "-c", in_slot, ROOT / "bench" / "workloads.sh", workload)
               for _ in range(tries)]
    answers = Counter(one["advice"]["ocamlrunparam"] if one["advice"] else DEFAULT
                      for one in results)

    fresh: dict[str, Ratios] = {}
    settings = list({DEFAULT, best, *answers})
    warm_up(workload, 1 + len(settings))
    for _ in range(rounds):
        measure_round(workload, fresh, settings)
    (RESULTS / f"tune-{workload}.json").write_text(json.dumps(
        {"tries": results, "fresh": {one: vars(fresh[one]) for one in fresh}}, indent=2))

    def figures(setting: str) -> list[object]:
        return [f"`{setting}`", mean_ratio(fresh[setting].cpu), f"{max(fresh[setting].memory):.2f}"]

    return ([workload, *figures(best), mean_ratio(fresh[DEFAULT].cpu), ordinary_runs(grid),
             max(one["runs"] for one in results)],
            [[workload, f"{count} of {tries}",
              *(figures(answer) if answer else ["no clear gain", "", ""]),
              f"{points_behind(fresh[answer], fresh[best]):+.1f}"]
             for answer, count in answers.most_common()])


def count_calm_advice() -> str:
    program = compile_program(SYSTEM_VERSION, ROOT / "tests" / "programs" / "tunable.ml",
                              flags=("unix.cmxa",))
    with tempfile.TemporaryDirectory() as folder:
        results = [tune("--", program, "calm", cwd=Path(folder)) for _ in range(CALM_TRIES)]
    silent = sum(result["advice"] is None for result in results)
    share = statistics.median(one["settings"][0]["gc_share_of_cpu"]["value"] for one in results)
    return f'calm, GC share {share:.2%}: "no clear gain" in {silent} of {CALM_TRIES} tries'


def main() -> None:
    names = [*REAL, "calm"]
    parser = argument_parser(__doc__, rounds=5)
    parser.add_argument("--tries", type=positive, default=5,
                        help="times that tune is asked on each workload (default: %(default)s)")
    parser.add_argument("workloads", nargs="*", default=names, help=", ".join(names))
    arguments = parser.parse_args()
    if not set(arguments.workloads) <= set(names):
        parser.error(f"the workloads are {', '.join(names)}")
    for variable in ("OCAMLRUNPARAM", "CAMLRUNPARAM"):
        os.environ.pop(variable, None)
    RESULTS.mkdir(parents=True, exist_ok=True)

    print_method(arguments.rounds, "Geometric mean of {} rounds of runs that take turns every "
                 f"{1000 * TURN_S:.0f} ms")
    rows = [compare(name, arguments.rounds, arguments.tries)
            for name in arguments.workloads if name in REAL]
    if rows:
        print_table("The grid: CPU time and peak memory over the default's",
                    ["Workload", "Grid's best", "CPU", "Memory", "Control", "Grid's runs",
                     "tune's runs"], [on_grid for on_grid, _ in rows])
        print_table("The advice", ["Workload", "Tries", "Advice", "CPU", "Memory", "Points behind"],
                    [row for _, on_advice in rows for row in on_advice])
    if "calm" in arguments.workloads:
        print(count_calm_advice())


if __name__ == "__main__":
    main()
