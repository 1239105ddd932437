#!/usr/bin/python3
"""GC time as gcblame measures it, against perf and runtime events watching the very same run.

perf counts a sample as GC if the collector is anywhere in its DWARF stack. Its flat symbol names
would not do: in a stripped binary most of the collector has none. Runtime events give wall time,
so that comparison needs an idle core.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from measure import GCBLAME, print_table, run
from workloads import MULTICORE, PROGRAMS, WORKLOADS, compile_program

COLLECTOR = {"caml_empty_minor_heap", "caml_major_collection_slice", "caml_finish_major_cycle",
             "caml_compact_heap"}
PHASES = ["minor", "mark", "sweep"]


def report(profile: Path) -> Any:
    return json.loads(run([GCBLAME, "report", "--json", profile]).stdout)


def against_perf(folder: Path, name: str, verb: str) -> list[str]:
    profile, data = folder / "profile", folder / "perf.data"
    WORKLOADS[name].prepare().run(["perf", "record", "-q", "-N", "-F", "2000", "-m", "32M",
                                   "--call-graph", "dwarf,4096", "-o", data, "--",
                                   GCBLAME, verb, "-o", profile, "--"])
    figures = report(profile)
    pid = figures["processes"][0]["pid"]
    script = run(["perf", "script", "-i", data, "--no-inline", "--max-stack", "12",
                  "--pid", str(pid), "-F", "comm,ip,sym"]).stdout.decode(errors="replace")
    stacks = [set(sample.split()) for sample in script.strip().split("\n\n")]
    share = sum(bool(stack & COLLECTOR) for stack in stacks) / len(stacks)
    ours = figures["gc"]["share_of_cpu"]
    return [name, verb, f"{ours:.1%}", f"{share:.1%}", f"{100 * (ours - share):+.1f}",
            str(len(stacks))]


def against_events(folder: Path, verb: str) -> list[list[str]]:
    profile = folder / "profile"
    WORKLOADS["indexer-5.3"].prepare().run([GCBLAME, verb, "-o", profile, "--"], {
        "OCAML_RUNTIME_EVENTS_START": "1", "OCAML_RUNTIME_EVENTS_PRESERVE": "1",
        "OCAML_RUNTIME_EVENTS_DIR": str(folder), "OCAMLRUNPARAM": "e=21,d=2"})
    figures = report(profile)
    reader = compile_program(MULTICORE, PROGRAMS / "phase_times.ml",
                             flags=("-I", "+runtime_events", "runtime_events.cmxa"))
    lines = run([reader, folder, str(figures["processes"][0]["pid"])]).stdout.decode().splitlines()
    events_s = {phase: float(seconds) for phase, seconds in map(str.split, lines)}
    rows = []
    for phase in PHASES:
        ours, theirs = (seconds[phase] / figures["cpu_s"]
                        for seconds in [figures["gc"]["phases_s"], events_s])
        rows.append([phase, verb, f"{ours:.1%}", f"{theirs:.1%}", f"{100 * (ours - theirs):+.1f}"])
    return rows


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    verbs = ["stat", "record"]
    with tempfile.TemporaryDirectory(prefix="gcblame-bench-") as scratch:
        folder = Path(scratch)
        print_table("GC share of CPU", ["Workload", "Command", "gcblame", "perf", "Points",
                                        "perf's samples"],
                    [against_perf(folder, name, verb)
                     for name in ["ocamlopt", "coqc"] for verb in verbs])
        print_table("Phases of the indexer on OCaml 5.3, as shares of CPU",
                    ["Phase", "Command", "gcblame", "Runtime events", "Points"],
                    [row for verb in verbs for row in against_events(folder, verb)])


if __name__ == "__main__":
    main()
