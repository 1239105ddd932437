#!/usr/bin/python3
"""What a heap snapshot costs, how much of a real heap it names, and that it harms nothing.

scale:  heaps of small blocks, in order or scattered. Times are of an idle program. Memory is the
        most that gcblame and the copy had to themselves while the program collected without pause.
marking: a scattered table's share of the timed walk, against its share of a real major cycle.
naming: the share of live words under a named holder, or a named set of sharers.
harm:   snapshots of busy services, with gcblame or its copy killed at random in half of them.
"""

import contextlib
import json
import random
import re
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import measure
from measure import GCBLAME, ROOT, Command
from snapshots import children, disturbed_snapshot, harm_done
from workloads import MULTICORE, PROGRAMS, SYSTEM_VERSION, compile_program, prepare_debian

THREADS = ("-I", "+unix", "unix.cmxa", "-I", "+threads", "threads.cmxa")
PARTS = ("scale", "marking", "naming", "harm")


@contextlib.contextmanager
def started(command: Command) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as process:
        try:
            yield process
        finally:
            process.kill()


def private_bytes(pid: int) -> int:
    with contextlib.suppress(OSError):
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        return 1024 * sum(map(int, re.findall(r"^Private_\w+: +(\d+)", rollup, re.MULTILINE)))
    return 0


def peak_bytes_of_snapshot(pid: int) -> int:
    most = 0
    with subprocess.Popen([GCBLAME, "heap", "--pid", str(pid)], stdout=subprocess.DEVNULL) as tool:
        while tool.poll() is None:
            most = max(most, sum(map(private_bytes, [tool.pid, *children(tool.pid)])))
            time.sleep(0.05)
    if tool.returncode:
        sys.exit("The snapshot failed")
    return most


def scale_row(version: str, shape: str, megabytes: int, rounds: int) -> list[object]:
    program = compile_program(version, PROGRAMS / "large_heap.ml")
    with started([program, shape, str(megabytes)]) as process:
        assert process.stdin and process.stdout
        process.stdout.readline()
        runs = [measure.run([GCBLAME, "heap", "--json", "--pid", str(process.pid)])
                for _ in range(rounds)]
        process.stdin.write(b"\n")
        peak_bytes = peak_bytes_of_snapshot(process.pid)
    snapshots = [json.loads(run.stdout)["snapshot"] for run in runs]
    heap_bytes = 8 * snapshots[0]["major_heap_words"]
    return [version, shape, f"{heap_bytes / 1e6:.0f}", f"{snapshots[0]['live_blocks'] / 1e6:.0f}M",
            f"{1000 * measure.typical([each['stopped_s'] for each in snapshots]):.0f}",
            f"{measure.typical(measure.wall_s(runs)):.2f}",
            f"{measure.typical(measure.cpu_s(runs)):.2f}", f"{peak_bytes / heap_bytes:.2f}"]


def marking_row(version: str) -> list[object]:
    with started([compile_program(version, PROGRAMS / "scattered.ml")]) as process:
        assert process.stdout
        process.stdout.readline()
        figures = json.loads(measure.run([GCBLAME, "heap", "--json", "--pid",
                                          str(process.pid)]).stdout)
        in_order_s, scattered_s = map(float, process.communicate(b"\n")[0].split())
    row = next(row for row in figures["holders"] if row["function"] == "Scattered.scattered")
    return [version, f"{row['retained_words'] / figures['snapshot']['live_words']:.0%}",
            f"{row['share_of_marking']:.0%}", f"{scattered_s / (in_order_s + scattered_s):.0%}"]


def is_named(root: dict[str, Any]) -> bool:
    return bool(root["module"] or root["function"])


def naming_row(name: str) -> list[object]:
    launch = prepare_debian(name).under([GCBLAME, "heap", "--json", "--top", "0", "--"])
    errors = measure.run(launch.command, launch.cwd, launch.env).stderr
    figures = json.loads(errors[errors.index(b'{\n "schema"'):])

    def share(rows: list[dict[str, Any]]) -> str:
        words = sum(row["retained_words"] for row in rows)
        return f"{words / figures['snapshot']['live_words']:.1%}"
    named = [row for row in figures["holders"] if all(map(is_named, row["sharers"] or [row]))]
    return [name, f"{figures['memory']['live_bytes'] / 1e6:.0f}",
            share([row for row in named if not row["sharers"]]),
            share([row for row in named if row["sharers"] and not row["has_more_sharers"]]),
            share([row for row in named if row["has_more_sharers"]])]


def harm_row(version: str, main: str, count: int) -> list[object]:
    sources = [ROOT / "tests" / "programs" / "heap" / name for name in ("busy.ml", main)]
    mark, generator, killed = uuid.uuid4().hex, random.Random(1), 0
    with started([compile_program(version, *sources, flags=THREADS), mark]) as service:
        harm, usual_s = harm_done(service, mark), 0.0
        for number in range(count):
            victim = (None, "gcblame", None, "copy")[number % 4]
            start = time.monotonic()
            status, errors = disturbed_snapshot(GCBLAME, service.pid, victim,
                                                generator.uniform(0, usual_s / 2))
            usual_s = usual_s if victim else time.monotonic() - start
            killed += status != 0
            harm = harm or harm_done(service, mark)
            if harm or (status and not victim):
                sys.exit(f"Snapshot {number}, with {victim} killed: {harm or errors}")
    return [version, count, killed, 0]


def main() -> None:
    parser = measure.argument_parser(__doc__, rounds=4)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--megabytes", nargs="+", type=measure.positive, default=[200, 1000, 2000],
                        help="of live data (default: %(default)s)")
    parser.add_argument("--snapshots", type=measure.positive, default=250,
                        help="of each service (default: %(default)s)")
    options = parser.parse_args()
    if "scale" in options.parts:
        measure.print_method(options.rounds)
        measure.print_table(
            "A snapshot of a heap of small blocks",
            ["OCaml", "Shape", "Heap, MB", "Blocks", "Stopped, ms", "Answer, s", "CPU, s",
             "Memory / heap"],
            [scale_row(version, shape, megabytes, options.rounds)
             for version, shape in ((SYSTEM_VERSION, "lists"), (MULTICORE, "table"))
             for megabytes in options.megabytes])
    if "marking" in options.parts:
        measure.print_table("A scattered table beside an array in address order",
                            ["OCaml", "Of live words", "Of the timed walk", "Of a major cycle"],
                            [marking_row(version) for version in (SYSTEM_VERSION, MULTICORE)])
    if "naming" in options.parts:
        measure.print_table("Live words by what names them",
                            ["Program", "Live, MB", "One holder", "2 or 3 sharers", "3 and others"],
                            [naming_row(name) for name in ("coqc", "frama-c")])
    if "harm" in options.parts:
        measure.print_table("Snapshots of a busy service",
                            ["OCaml", "Snapshots", "Cut short by a kill", "Harmed"],
                            [harm_row(SYSTEM_VERSION, "busy_threads.ml", options.snapshots),
                             harm_row(MULTICORE, "busy_domains.ml", options.snapshots)])


if __name__ == "__main__":
    main()
