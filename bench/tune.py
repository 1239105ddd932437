#!/usr/bin/python3
"""Holds the advice of `gcblame tune` against a full grid of settings, on each workload.

The grid and the final comparison are plain runs, with no gcblame in them. The grid's best is chosen
on noisy figures, so it is measured afresh beside the advice. The grid is kept in build/bench:
delete it to measure again. The workload "calm" counts the advice given to a program that hardly
collects.
"""

import functools
import json
import os
import random
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import (BUILD, GCBLAME, ROOT, Run, alternate, argument_parser, cpu_s, print_method,
                     print_table, ratio, run)
from workloads import REAL, SYSTEM_VERSION, compile_program, prepare_debian

DEFAULT = ""
GRID = [DEFAULT] + [f"s={minor},o={overhead}" for minor in ("256k", "512k", "1M", "4M", "32M")
                    for overhead in (120, 200, 400, 800)]
GRID_ROUNDS = 3
MEMORY_FACTOR = 2
CALM_TRIES = 20


@dataclass
class GridRun:
    setting: str
    cpu_s: float
    rss_bytes: int


def run_plain(workload: str, setting: str) -> Run:
    return prepare_debian(workload).run(env={"OCAMLRUNPARAM": setting} if setting else {})


def fitting(grid: list[GridRun]) -> list[str]:
    """The settings that are not known to exceed the memory limit."""
    peak = {one.setting: one.rss_bytes for one in grid}
    return [one for one in GRID if peak.get(one, 0) <= MEMORY_FACTOR * peak.get(DEFAULT, 0)]


def measure_grid(workload: str) -> list[GridRun]:
    path = BUILD / "bench" / f"tune-grid-{workload}.json"
    if path.exists():
        return [GridRun(**row) for row in json.loads(path.read_text())]
    grid: list[GridRun] = []
    for _ in range(GRID_ROUNDS):
        settings = fitting(grid)
        for setting in random.sample(settings, len(settings)):
            result = run_plain(workload, setting)
            grid.append(GridRun(setting, result.cpu_s, result.peak_bytes))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps([vars(one) for one in grid]))
    return grid


def tune(*arguments: str | Path, cwd: Path | None = None) -> Any:
    return json.loads(run([GCBLAME, "tune", "--json", *arguments], cwd).stdout)


def compare(workload: str, rounds: int) -> list[object]:
    prepare_debian(workload)
    grid = measure_grid(workload)
    best = min(fitting(grid), key=lambda setting: statistics.geometric_mean(
        one.cpu_s for one in grid if one.setting == setting))
    # The limit is on runs, so that a busy machine does not take any away.
    result = tune("--budget", "1h", "--max-runs", str(len(grid) // 3),
                  "--", ROOT / "bench" / "workloads.sh", "run", workload)
    (BUILD / "bench" / f"tune-{workload}.json").write_text(json.dumps(result, indent=2))

    settings = {"default": DEFAULT, "control": DEFAULT, "best": best}
    if result["advice"]:
        settings["advice"] = result["advice"]["ocamlrunparam"]
    runs = alternate({name: functools.partial(run_plain, workload, setting)
                      for name, setting in settings.items()}, rounds)
    cpu = {name: ratio(cpu_s(runs[name]), cpu_s(runs["default"])) for name in runs}

    advice: list[object] = ["no clear gain", "", ""]
    if result["advice"]:
        memory = max(one.peak_bytes for one in runs["advice"]) / runs["default"][0].peak_bytes
        advice = [f"`{settings['advice']}`", cpu["advice"], f"{memory:.2f}"]
    return [workload, *advice, f"`{best}`", cpu["best"], cpu["control"],
            f"{result['runs']} / {len(grid)}"]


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
    parser.add_argument("workloads", nargs="*", default=names, help=", ".join(names))
    arguments = parser.parse_args()
    if not set(arguments.workloads) <= set(names):
        parser.error(f"the workloads are {', '.join(names)}")
    for variable in ("OCAMLRUNPARAM", "CAMLRUNPARAM"):
        os.environ.pop(variable, None)

    print_method(arguments.rounds)
    rows = [compare(name, arguments.rounds) for name in arguments.workloads if name in REAL]
    if rows:
        print_table("CPU time and peak memory over the default's",
                    ["Workload", "Advice", "CPU", "Memory", "Grid's best", "CPU", "Control",
                     "Runs: tune / grid"], rows)
    if "calm" in arguments.workloads:
        print(count_calm_advice())


if __name__ == "__main__":
    main()
