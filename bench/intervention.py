#!/usr/bin/python3
"""Tests blame by intervention: what "would save" says of each source, against leaving it out.

The programs are mixes of the sources in programs/gc_sources.ml. GC time is measured by `stat`.
"""

import functools
import json
import statistics
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import (GCBLAME, Estimate, alternate, argument_parser, estimate, print_method,
                     print_table, run)
from workloads import MULTICORE, PROGRAMS, SYSTEM_VERSION, compile_program

ROUNDS_OF_PROGRAM = 5000
TOLERANCE_POINTS = 10

# It is never left out: it stands for the data that a program holds whatever else it does.
RESIDENT = "Resident"

SOURCES = {
    "cache": {"Churn": 8000, "Ring": 700, "Large": 3},
    "buffers": {"Churn": 4000, "Window": 60, "Bigarrays": 1},
    "tidy": {"Churn": 4000, "Ring": 500, "Explicit": 600},
    "maps": {"Tree": 100, "Window": 60, "Large": 2},
    "all": {"Churn": 4000, "Tree": 50, "Ring": 400, "Large": 2, "Bigarrays": 1, "Explicit": 1500},
}

# Beside 3.6M resident words, no source holds much of the heap. With none, they hold all of it.
MIXES = {**{name: {RESIDENT: 600, **sources} for name, sources in SOURCES.items()},
         "cache-alone": SOURCES["cache"], "tidy-alone": SOURCES["tidy"]}

# The model was made without these, and is not to be fitted to them.
UNSEEN = {"server": {"Jobs": 300, "Text": 300, "Churn": 2000},
          "batch": {RESIDENT: 200, "Table": 150, "Sorting": 300},
          "report": {"Table": 100, "Jobs": 100, "Text": 600}}


def profile(verb: str, program: Path, mix: Mapping[str, int]) -> Any:
    arguments = [str(ROUNDS_OF_PROGRAM), *(f"{name}={amount}" for name, amount in mix.items())]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "profile.gcb"
        run([GCBLAME, verb, "-o", path, "--", program, *arguments])
        return json.loads(run([GCBLAME, "report", "--json", path]).stdout)


def module_figure(report: Any, source: str, key: str) -> float:
    name = f"Gc_sources.{source}"
    return float(sum(row[key] for row in report["modules"] if row["name"] == name))


def points_saved(without_s: float, whole_s: float) -> float:
    return 100 * (1 - without_s / whole_s)


@dataclass(frozen=True)
class Verdict:
    source: str
    words: float  # all in points
    blamed: float
    would_save: float
    saved: Estimate

    @property
    def miss(self) -> float:
        return abs(self.would_save - self.saved.value)


def intervene(program: Path, mix: Mapping[str, int], rounds: int) -> tuple[list[Verdict], Estimate]:
    """Returns a verdict for each source, and the saving of a control that leaves nothing out."""
    sources = [source for source in mix if source != RESIDENT]
    variants: dict[str, Callable[[], Any]] = {
        source: functools.partial(profile, "stat", program,
                                  {name: mix[name] for name in mix if name != source})
        for source in [*sources, "whole", "control"]}
    variants["record"] = functools.partial(profile, "record", program, mix)
    reports = alternate(variants, rounds)

    def saving(variant: str) -> Estimate:
        series = ([one["gc"]["cpu_s"] for one in reports[name]] for name in (variant, "whole"))
        return estimate(points_saved, *series)

    def median(source: str, key: str) -> float:
        return statistics.median(module_figure(one, source, key) for one in reports["record"])

    all_words = reports["record"][0]["selected"]["words"]
    return [Verdict(source, 100 * median(source, "total_words") / all_words,
                    100 * median(source, "total_share_of_gc"),
                    100 * median(source, "total_would_save_share"), saving(source))
            for source in sources], saving("control")


def print_mixes(title: str, mixes: Mapping[str, Mapping[str, int]], versions: list[str],
                rounds: int) -> None:
    cells: dict[tuple[str, str], list[str]] = {}
    misses, controls = [], []
    for version in versions:
        program = compile_program(version, PROGRAMS / "gc_sources.ml")
        for name, mix in mixes.items():
            verdicts, control = intervene(program, mix, rounds)
            controls.append(control.value)
            for one in verdicts:
                mark = "" if one.miss <= TOLERANCE_POINTS else "**"
                cells.setdefault((name, one.source), [f"{one.words:.0f}"]).extend(
                    [f"{one.blamed:.0f}", f"{mark}{one.would_save:.0f}{mark}", f"{one.saved:.0f}"])
                misses.append(one.miss)
    columns = [f"{version} {kind}" for version in versions
               for kind in ("share", "would save", "saved")]
    if misses:
        print_table(f"{title}, in percent of GC time. Of {len(misses)} figures, "
                    f"{sum(miss <= TOLERANCE_POINTS for miss in misses)} are within 10 points and "
                    f"{sum(miss <= 20 for miss in misses)} within 20. Controls saved "
                    f"{min(controls):.0f} to {max(controls):.0f}.",
                    ["Program", "Source", "% of words", *columns],
                    [[*key, *row] for key, row in cells.items()])


def main() -> None:
    parser = argument_parser(__doc__, rounds=12)
    parser.add_argument("--ocaml", action="append", choices=[SYSTEM_VERSION, MULTICORE])
    parser.add_argument("--mix", action="append", choices=[*MIXES, *UNSEEN])
    options = parser.parse_args()
    print_method(options.rounds)
    for title, mixes in ("Programs that shaped the model", MIXES), ("Unseen programs", UNSEEN):
        print_mixes(title, {name: mixes[name] for name in mixes if name in (options.mix or mixes)},
                    options.ocaml or [SYSTEM_VERSION, MULTICORE], options.rounds)


if __name__ == "__main__":
    main()
