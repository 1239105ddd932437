#!/usr/bin/python3
"""Follows each remedy that a finding can give, and measures what that gains.

The programs are the tests' own. Each has one trouble, and an argument with which it does what the
finding says. The gain is that of plain runs, without gcblame.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import (ROOT, Launch, Run, alternate, argument_parser, print_method, print_table,
                     ratio)
from workloads import MULTICORE, SYSTEM_VERSION, compile_program

PROGRAMS = ROOT / "tests" / "programs"
ON_4, ON_5 = SYSTEM_VERSION, MULTICORE

FIGURES: dict[str, Callable[[Run], float]] = {
    "CPU time": lambda run: run.cpu_s, "wall time": lambda run: run.wall_s,
    "peak memory": lambda run: run.peak_bytes,
    "final memory": lambda run: int(run.stdout.split()[1])}  # of /proc/self/statm

ON_BOTH = ("finalisers queue lazy_stream temporary_array list_append string_append "
           "large_buffer last_finalisers unmarshal small_minor_heap small_overhead").split()
TROUBLES = {
    ON_4: "forced_minor custom_ratio gc_speed small_bigarrays large_bigarrays global_roots "
          "remembered_set ephemerons weak_dependants gc_stat explicit compaction compaction_check "
          "free_list promotion barely direct_major boxing channels".split() + ON_BOTH,
    ON_5: "forced_minor custom_ratio large_bigarrays deep_stack deep_library global_roots "
          "remembered_set ephemerons weak gc_stat explicit promotion barely direct_major boxing "
          "too_many_domains idle_domain".split() + ON_BOTH}


@dataclass(frozen=True)
class Case:
    name: str
    version: str
    troubled: Launch
    remedied: Launch
    figure: str = "CPU time"


def with_unix(version: str, *sources: str, flags: tuple[str, ...] = ()) -> Path:
    return compile_program(version, *(PROGRAMS / source for source in sources),
                           flags=("-I", "+unix", "unix.cmxa", *flags))


def cases_of_time(version: str) -> list[Case]:
    program = with_unix(version, "causes/troubles_stubs.c", "causes/troubles.ml",
                        *(["causes/waiting.ml"] if version == ON_5 else []))
    sleepers = with_unix(version, "causes/sleepers.ml", flags=("-I", "+threads", "threads.cmxa"))
    return [*(Case(name, version, Launch([program, name]), Launch([program, name, "fixed"]),
                   "wall time" if "domain" in name else "CPU time") for name in TROUBLES[version]),
            Case("waiting threads", version, Launch([sleepers]), Launch([sleepers, "fixed"]))]


def cases_of_memory() -> list[Case]:
    builds = {version: with_unix(version, "heap/leaks_stubs.c", "heap/leaks.ml")
              for version in (ON_4, ON_5)}
    leaks = builds[ON_5]
    fibers = with_unix(ON_5, "heap/fibers.ml")
    return [*(Case(fault, ON_5, Launch([leaks, fault, "leaky", "1000"]),
                   Launch([leaks, fault, "fixed", "1000"]), "peak memory")
              for fault in ("table", "callbacks", "buffers", "slices")),
            *(Case("past peak", version, Launch([program, "fragmentation,statm", "leaky", "1000"]),
                   Launch([program, "fragmentation,statm", "fixed", "1000"]), "final memory")
              for version, program in builds.items()),
            Case("dropped fibers", ON_5, Launch([fibers, "drop-young", "200000"]),
                 Launch([fibers, "discontinue", "200000"]), "peak memory")]


def measure(case: Case, rounds: int) -> str:
    findings = case.troubled.report("record", *(["--heap"] if "memory" in case.figure else []))[
        "findings"]
    runs = alternate({"troubled": case.troubled.run, "control": case.troubled.run,
                      "remedied": case.remedied.run}, rounds)
    values = {name: [FIGURES[case.figure](run) for run in runs[name]] for name in runs}
    over_troubled = functools.partial(ratio, baseline=values["troubled"])
    finding = findings[0]["kind"] if findings else "none"
    return (f"{finding}: {over_troubled(values['remedied']).value:.2f} "
            f"({over_troubled(values['control']).value:.2f})")


def main() -> None:
    options = argument_parser(__doc__, rounds=5).parse_args()
    print_method(options.rounds)
    cases = [*cases_of_time(ON_4), *cases_of_time(ON_5), *cases_of_memory()]
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for case in cases:
        rows.setdefault((case.name, case.figure), {})[case.version] = measure(case, options.rounds)
    print_table("The first finding, and the figure with its remedy over that without (the control)",
                ["Program", "Figure", ON_4, ON_5],
                [[*key, row.get(ON_4, ""), row.get(ON_5, "")] for key, row in rows.items()])


if __name__ == "__main__":
    main()
