#!/usr/bin/python3
"""What `gcblame serve` costs an HTTP service that wrk keeps busy.

In each round a variant takes turns with a plain service on one core, and is scraped once. gcblame's
own process runs on beside wrk, on another core: stopping it at every turn would cost more than all
its work. CPU per request counts it too. Every round starts its services afresh, since a process
keeps its luck with memory layout.
"""

import os
import signal
import time
from dataclasses import dataclass

import turns
from measure import Command, argument_parser, print_method, print_table
from served import Served, build_service, loaded, serving
from workloads import MULTICORE, SYSTEM_VERSION

VARIANTS: dict[str, list[str] | None] = {
    "control": None, "serve": [], "serve --lines": ["--lines"]}
WARM_UP_S = 0.5


@dataclass
class Usage:
    served: Served
    cpu_s: float
    wall_s: float = 0


def cpu_s(served: Served) -> float:
    """Reads each process's CPU clock, numbered as clock_getcpuclockid does."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in (served.pid, served.recorder_pid) if pid)


def send(services: list[Served], number: int) -> None:
    for served in services:
        os.kill(served.pid, number)


def take_turn(usage: Usage) -> None:
    start = time.monotonic()
    send([usage.served], signal.SIGCONT)
    time.sleep(turns.TURN_S)
    send([usage.served], signal.SIGSTOP)
    usage.wall_s += time.monotonic() - start


def compare(services: list[Served], seconds: float, paths: list[str]) -> tuple[float, float]:
    """The second service's throughput and CPU per request, over the first's."""
    send(services, signal.SIGSTOP)
    try:
        plain, variant = (Usage(served, -cpu_s(served)) for served in services)
        with loaded(plain.served, 4) as before, loaded(variant.served, 4) as after:
            time.sleep(0.1)  # for wrk to start
            for _ in range(max(1, round(seconds / turns.TURN_S))):
                take_turn(plain)
                take_turn(variant)
        for path in paths if variant.served.recorder_url else []:
            variant.served.fetch(path)
        cpu = (variant.cpu_s + cpu_s(variant.served)) / (plain.cpu_s + cpu_s(plain.served))
    finally:
        send(services, signal.SIGCONT)
    requests = after.requests / before.requests
    return requests * plain.wall_s / variant.wall_s, cpu / requests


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
