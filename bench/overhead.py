#!/usr/bin/python3
"""What gcblame and its alternatives cost: CPU time, memory, file size and start-up time.

CPU time is that of the whole process tree, profiler included. Each mode takes turns with a plain
run. `control` is the plain run again, so its distance from 1 shows the noise. perf samples at
1 kHz and skips its build-id pass. `counts` is `record` with next to no samples, and `count-only` a
copy of the program that counts, with no gcblame: see count_only.c.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import measure
import turns
from measure import GCBLAME, Command, Estimate, Launch, Run, cpu_s, print_table, wall_s
from workloads import FOLDERS, MULTICORE, PROGRAMS, REAL, WORKLOADS, Workload, compile_program

SCRATCH = tempfile.TemporaryDirectory(prefix="gcblame-bench-")
PROFILE = Path(SCRATCH.name) / "profile"
PERF = ["perf", "record", "-q", "-B", "-N", "-F", "1000", "-o", str(PROFILE)]


@dataclass(frozen=True)
class Mode:
    prefix: Callable[[], Command] = list
    env: Mapping[str, str] = field(default_factory=dict)
    applies: Callable[[Workload], bool] = lambda _: True
    follows_children: bool = True
    program: Callable[[Path], Path] = Path  # to run in place of the workload's own

    def apply(self, launch: Launch, wrapper: Command = ()) -> Launch:
        PROFILE.unlink(missing_ok=True)
        program, *arguments = launch.command
        return replace(launch, command=[self.program(Path(program)), *arguments]).under(
            [*self.prefix(), *wrapper], self.env)

    def run(self, launch: Launch, wrapper: Command = ()) -> Run:
        return self.apply(launch, wrapper).run()


def event_reader() -> Command:
    flags = ("-I", "+unix", "unix.cmxa", "-I", "+runtime_events", "runtime_events.cmxa")
    return [compile_program(MULTICORE, PROGRAMS / "read_events.ml", flags=flags)]


def counting_copy(program: Path) -> Path:
    return Path(SCRATCH.name) / program.name


@cache
def can_be_copied(workload: Workload) -> bool:
    """Makes the copy. If that fails, the reason is on standard error."""
    program = Path(workload.prepare().command[0])
    return not subprocess.call([measure.BUILD / "count-only", program, counting_copy(program)])


MODES = {
    "plain": Mode(),
    "control": Mode(),
    "stat": Mode(lambda: [GCBLAME, "stat", "--"]),
    "count-only": Mode(program=counting_copy, applies=can_be_copied),
    "counts": Mode(lambda: [GCBLAME, "record", "--sample-words", "50000000", "-o", PROFILE, "--"]),
    "sampled": Mode(lambda: [GCBLAME, "record", "--sampled", "-o", PROFILE, "--"]),
    "record": Mode(lambda: [GCBLAME, "record", "-o", PROFILE, "--"]),
    "record-cpu": Mode(lambda: [GCBLAME, "record", "--cpu", "-o", PROFILE, "--"]),
    "perf": Mode(lambda: [*PERF, "--"]),
    "perf-dwarf": Mode(lambda: [*PERF, "--call-graph", "dwarf", "--"]),
    "memprof-1e-4": Mode(env={"MEMPROF_RATE": "1e-4"}, applies=lambda load: load.has_memprof),
    "memprof-1e-3": Mode(env={"MEMPROF_RATE": "1e-3"}, applies=lambda load: load.has_memprof),
    "events": Mode(event_reader, applies=lambda load: load.has_runtime_events,
                   follows_children=False),
}


@dataclass
class Cost:
    cpu_s: float
    cpu_ratio: Estimate
    peak_mb: float | None  # resident in the program itself, not in the profiler
    profile_mb: float | None
    wall_s: float


def footprint(mode: Mode, workload: Workload) -> tuple[float | None, float | None, float]:
    """The program's peak memory, the profile's size and the wall time, from a run on its own."""
    peak = PROFILE.with_name("peak")
    wrapper: Command = ["/usr/bin/time", "-f", "%M", "-o", peak] if mode.follows_children else []
    result = mode.run(workload.prepare(), wrapper)
    return (int(peak.read_text()) * 1024 / 1e6 if wrapper else None,
            PROFILE.stat().st_size / 1e6 if PROFILE.exists() else None, result.wall_s)


def without_paths(output: bytes) -> bytes:
    """unison names its folder, and the two runs of a pair have one each."""
    return re.sub(re.escape(FOLDERS.encode()) + rb"1?", b"", output)


def measure_mode(name: str, mode: str, rounds: int) -> Cost:
    workload = WORKLOADS[name]
    alone = footprint(MODES[mode], workload)  # which also warms the caches
    if mode == "plain":
        return Cost(workload.prepare().run().cpu_s, Estimate(1, []), *alone)
    pairs = turns.pairs(workload.prepare_in,
                        lambda slot: MODES[mode].apply(workload.prepare_in(slot)), rounds)
    if any(without_paths(plain.stdout) != without_paths(variant.stdout)
           for plain, variant in pairs):
        sys.exit(f"{name} printed something else under {mode} than in a plain run")
    return Cost(measure.typical([variant.cpu_s for _, variant in pairs]), turns.cpu_ratio(pairs),
                *alone)


def measure_workload(name: str, modes: Sequence[str], rounds: int) -> dict[str, Cost]:
    print(f"Measuring {name}...", file=sys.stderr)
    return {mode: measure_mode(name, mode, rounds)
            for mode in modes if MODES[mode].applies(WORKLOADS[name])}


def print_costs(costs: Mapping[str, Mapping[str, Cost]], modes: Sequence[str]) -> None:
    def rows(cell: Callable[[Cost, Cost], str], columns: Sequence[str]) -> list[list[str]]:
        return [[name, *(cell(by_mode[mode], by_mode["plain"]) if mode in by_mode else ""
                         for mode in columns)] for name, by_mode in costs.items()]

    def cpu(cost: Cost, plain: Cost) -> str:
        return f"{cost.cpu_s:.2f} s" if cost is plain else f"{cost.cpu_ratio:.3f}"

    def memory(cost: Cost, plain: Cost) -> str:
        if cost.peak_mb is None or plain.peak_mb is None:
            return "not measured"
        return f"{cost.peak_mb:.0f}" if cost is plain else f"{cost.peak_mb - plain.peak_mb:+.1f}"

    def size(cost: Cost, _: Cost) -> str:
        return f"{cost.profile_mb:.2f} in {cost.wall_s:.1f} s" if cost.profile_mb else ""

    cpu_rows = rows(cpu, modes)
    real = [by_mode for name, by_mode in costs.items() if name in REAL]
    if len(real) > 1:
        means = [format(measure.geometric_mean([by_mode[mode].cpu_ratio for by_mode in real]),
                        ".3f")
                 if mode in real[0] else "" for mode in modes[1:]]
        cpu_rows.insert(len(real), ["geometric mean of those", "", *means])
    print_table("CPU time against the plain run", ["Workload", *modes], cpu_rows)
    print_table("Peak memory of the program, MB", ["Workload", *modes], rows(memory, modes))
    saving = [mode for mode in modes
              if any(mode in by_mode and by_mode[mode].profile_mb for by_mode in costs.values())]
    if saving:
        print_table("Size of the profile, MB", ["Workload", *saving], rows(size, saving))


def print_start_up(modes: Sequence[str], rounds: int) -> None:
    launch = Launch(["/usr/bin/ocamlopt.opt", "-version"])
    modes = [mode for mode in modes if MODES[mode].applies(WORKLOADS["ocamlopt"])]
    runs = measure.alternate({mode: partial(MODES[mode].run, launch) for mode in modes}, rounds)
    print_table("Start-up and exit: ms added to `ocamlopt -version`", ["Time", *modes[1:]], [
        [name, *(f"{measure.added_ms(time(runs[mode]), time(runs['plain'])):.1f}"
                 for mode in modes[1:])] for name, time in [("CPU", cpu_s), ("wall", wall_s)]])


def main() -> None:
    parser = measure.argument_parser(__doc__, rounds=6)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES, metavar="MODE",
                        help="%(choices)s (default: all; plain and control always run)")
    parser.add_argument("--workloads", nargs="+", choices=["real", *WORKLOADS],
                        default=[name for name in WORKLOADS if name != "coqc-long"], metavar="NAME",
                        help="%(choices)s (default: all but coqc-long; real is the first five)")
    options = parser.parse_args()
    modes = [mode for mode in MODES if mode in ["plain", "control", *options.modes]]
    chosen = [*options.workloads, *(REAL if "real" in options.workloads else [])]

    measure.print_method(options.rounds, turns.METHOD)
    print_costs({name: measure_workload(name, modes, options.rounds)
                 for name in WORKLOADS if name in chosen}, modes)
    print_start_up(modes, 4 * options.rounds)


if __name__ == "__main__":
    with SCRATCH:
        main()
