#!/usr/bin/python3
"""What `gcblame serve` costs an HTTP service that wrk keeps busy.

The service and gcblame share one core, and wrk has another. In each round a variant takes turns
with a plain service, and is scraped once. CPU per request counts the service and gcblame. Every
round starts its services afresh, since a process keeps its luck with memory layout.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

import turns
from measure import Command, argument_parser, print_method, print_table
from served import Served, build_service, serving
from workloads import MULTICORE, SYSTEM_VERSION

VARIANTS: dict[str, list[str] | None] = {
    "control": None, "serve": [], "serve --lines": ["--lines"]}
WARM_UP_S = 0.5


@dataclass
class Load:
    served: Served
    wall_s: float = 0
    cpu_s: float = 0
    requests: int = 0


def pids(served: Served) -> list[int]:
    return list(filter(None, (served.pid, served.recorder_pid)))


def cpu_s(served: Served) -> float:
    """Reads each process's CPU clock, numbered as clock_getcpuclockid does."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids(served))


def send(served: Served, number: int) -> None:
    for pid in pids(served):
        os.kill(pid, number)


@contextlib.contextmanager
def loaded(served: Served) -> Iterator[Load]:
    """The service stands still, but for its turns."""
    load = Load(served, cpu_s=-cpu_s(served))
    send(served, signal.SIGSTOP)
    command = ["wrk", "-t1", "-c4", "-d1h", "--timeout", "1m", f"http://127.0.0.1:{served.port}/"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
        try:
            yield load
        finally:
            wrk.send_signal(signal.SIGINT)
            summary = wrk.communicate()[0]
            load.cpu_s += cpu_s(served)
            send(served, signal.SIGCONT)
    found = re.search(r"(\d+) requests in", summary)
    if not found or not int(found[1]) or "errors" in summary or "Non-2xx" in summary:
        sys.exit(f"wrk did not run cleanly:\n{summary}")
    load.requests = int(found[1])


def take_turn(load: Load, paths: list[str]) -> None:
    start = time.monotonic()
    send(load.served, signal.SIGCONT)
    for path in paths if load.served.recorder_url else []:
        load.served.fetch(path)
    time.sleep(max(0, start + turns.TURN_S - time.monotonic()))
    send(load.served, signal.SIGSTOP)
    load.wall_s += time.monotonic() - start


def compare(services: list[Served], seconds: float, paths: list[str]) -> tuple[float, float]:
    """The second service's throughput and CPU per request, over the first's."""
    with loaded(services[0]) as plain, loaded(services[1]) as variant:
        time.sleep(0.1)  # for wrk to start
        for left in reversed(range(max(1, round(seconds / turns.TURN_S)))):
            for load in plain, variant:
                take_turn(load, paths if left == 0 else [])
    requests = variant.requests / plain.requests
    return requests * plain.wall_s / variant.wall_s, variant.cpu_s / plain.cpu_s / requests


def measure_round(command: Command, flags: list[str] | None, core: int,
                  seconds: float) -> tuple[float, float]:
    with serving(command, None, core) as plain, serving(command, flags, core) as variant:
        compare([plain, variant], min(seconds, WARM_UP_S), [])
        return compare([plain, variant], seconds,
                       ["/metrics", *(["/debug/pprof/gc"] if flags else [])])


def main() -> None:
    parser = argument_parser(__doc__, rounds=6)
    parser.add_argument("--versions", nargs="+", default=[SYSTEM_VERSION, MULTICORE],
                        help="of OCaml (default: %(default)s)")
    parser.add_argument("--rows", default="2000",
                        help="of 6 words, allocated for each request (default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=4,
                        help="that each service runs in a round (default: %(default)s)")
    options = parser.parse_args()
    print_method(options.rounds, turns.METHOD)
    *others, core = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, others or [core])
    rows = []
    for version in options.versions:
        command = [str(build_service(version, "http_threads.ml")), options.rows]
        for name, flags in VARIANTS.items():
            rounds = [measure_round(command, flags, core, options.seconds)
                      for _ in range(options.rounds)]
            rows.append([version, name,
                         *(f"{turns.mean_ratio(ratios):.3f}" for ratios in zip(*rounds))])
    print_table("Against the plain service",
                ["OCaml", "Variant", "Throughput", "CPU per request"], rows)


if __name__ == "__main__":
    main()
