#!/usr/bin/python3
"""What attaching does to a running program.

First, an HTTP service under load from wrk is attached to and left again and again, in turn by stat
and by record, and must fail no request. Then a program that reads the clock without pause reports
its longest stall while gcblame attaches for the first time, and while it leaves.
"""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import measure
from measure import GCBLAME, Command
from served import build_service, loaded, serving
from workloads import MULTICORE, PROGRAMS, SYSTEM_VERSION, compile_program

THREADS = ("-I", "+unix", "unix.cmxa", "-I", "+threads", "threads.cmxa")
COMPILER = ("-linkall", "-I", "+compiler-libs", "ocamlcommon.cmxa", "ocamloptcomp.cmxa")


def visit_under_load(version: str, main: str, visits: int, profile: str) -> list[object]:
    with serving([build_service(version, main)], None) as service, loaded(service, 6) as traffic:
        runs = [measure.run([GCBLAME, ("record", "stat")[number % 2], "-o", profile,
                             "--pid", str(service.pid), "--duration", "30ms"])
                for number in range(visits)]
    if any(b"could not restore" in run.stderr for run in runs):
        sys.exit("The service's code was not restored")
    return [version, visits, traffic.requests, 0]


def is_attached(pid: int) -> bool:
    return ("/memfd:gcblame (deleted)" in Path(f"/proc/{pid}/maps").read_text()
            and "\nTracerPid:\t0\n" in Path(f"/proc/{pid}/status").read_text())


def stalls_ms(command: Command, verb: str, profile: str) -> tuple[float, float, float]:
    """While attaching, while leaving, and for as long as attaching took without gcblame."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
        def longest_ms() -> float:
            assert program.stdout
            program.send_signal(signal.SIGUSR1)
            return 1000 * float(program.stdout.readline())

        assert program.stdout
        try:
            program.stdout.readline()
            time.sleep(0.1)  # for its threads to fall asleep
            longest_ms()
            start = time.monotonic()
            with subprocess.Popen([GCBLAME, verb, "-o", profile, "--pid", str(program.pid)],
                                  stderr=subprocess.PIPE) as recorder:
                while recorder.poll() is None and not is_attached(program.pid):
                    time.sleep(0.02)
                attaching, attach_s = longest_ms(), time.monotonic() - start
                recorder.send_signal(signal.SIGINT)
                errors = recorder.communicate()[1]
            if recorder.returncode:
                sys.exit(os.fsdecode(errors))
            leaving = longest_ms()
            time.sleep(attach_s)
            return attaching, leaving, longest_ms()
        finally:
            program.kill()


def meter(version: str, main: str, threads: int = 0, flags: tuple[str, ...] = ()) -> Command:
    sources = [PROGRAMS / name for name in ("stall_meter.mli", "stall_meter.ml", main)]
    return [compile_program(version, *sources, flags=THREADS + flags), str(threads)]


def spread(values: Sequence[float]) -> str:
    return f"{measure.typical(values):.1f} / {statistics.median(values):.1f} / {max(values):.0f}"


def main() -> None:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--visits", type=measure.positive, default=100,
                        help="to each service (default: %(default)s)")
    options = parser.parse_args()
    meters = {
        "small, 4.13": meter(SYSTEM_VERSION, "stalls.ml"),
        "with all of ocamlopt linked in, 4.13":
            meter(SYSTEM_VERSION, "stalls_large.ml", flags=COMPILER),
        "200 threads, 4.13": meter(SYSTEM_VERSION, "stalls.ml", threads=200),
        "3 domains, 5.3": meter(MULTICORE, "stalls_domains.ml")}
    print(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}.")

    with tempfile.NamedTemporaryFile(prefix="gcblame-bench-") as profile:
        measure.print_table("A service under load", ["OCaml", "Visits", "Requests", "Failed"], [
            visit_under_load(SYSTEM_VERSION, "http_threads.ml", options.visits, profile.name),
            visit_under_load(MULTICORE, "http_domains.ml", options.visits, profile.name)])
        results = measure.alternate({
            (name, verb): partial(stalls_ms, command, verb, profile.name)
            for name, command in meters.items() for verb in ("stat", "record")}, options.rounds)
    measure.print_table(
        f"Longest stall in ms, over {options.rounds} shuffled runs: "
        "mean of the best quarter / median / worst",
        ["Program", "Command", "Attaching", "Leaving", "Control"],
        [[*key, *map(spread, zip(*runs))] for key, runs in results.items()])


if __name__ == "__main__":
    main()
