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
    cpu_before_s: float
    wall_s: float = 0


def cpu_s(served: Served) -> float:
    """Reads each process's CPU clock, numbered as clock_getcpuclockid does."""
    pids = filter(None, (served.pid, served.recorder_pid))
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def send(services: list[Served], number: int) -> None:
    for served in services:
        os.kill(served.pid, number)


def take_turn(usage: Usage) -> None:
    start = time.monotonic()
    send([usage.served], signal.SIGCONT)
    time.sleep(turns.TURN_S)
    send([usage.served], signal.SIGSTOP)
    usage.wall_s += time.monotonic() - start


def compare(services: list[Served], seconds: float, paths: list[str]) -> list[tuple[float, float]]:
    """Each service's requests per second, and CPU time per request."""
    send(services, signal.SIGSTOP)
    try:
        usages = [Usage(served, cpu_s(served)) for served in services]
        with loaded(services[0], 4) as first, loaded(services[1], 4) as second:
            time.sleep(0.1)  # for wrk to start
            for usage in usages * max(1, round(seconds / turns.TURN_S)):
                take_turn(usage)
        for served in services:
            for path in paths if served.recorder_url else []:
                served.fetch(path)
        return [(traffic.requests / usage.wall_s,
                 (cpu_s(usage.served) - usage.cpu_before_s) / traffic.requests)
                for usage, traffic in zip(usages, [first, second])]
    finally:
        send(services, signal.SIGCONT)


def measure_round(command: Command, flags: list[str] | None, core: int, seconds: float,
                  round_number: int) -> list[float]:
    """The variant's figures over the plain service's. Who goes first changes each round."""
    step = -1 if round_number % 2 else 1
    first_flags, second_flags = [None, flags][::step]
    with (serving(command, first_flags, core) as first,
          serving(command, second_flags, core) as second):
        compare([first, second], min(seconds, WARM_UP_S), [])
        paths = ["/metrics", *(["/debug/pprof/gc"] if flags else [])]
        plain, variant = compare([first, second], seconds, paths)[::step]
    return [ours / theirs for ours, theirs in zip(variant, plain)]


def main() -> None:
    parser = argument_parser(__doc__, rounds=12)
    parser.add_argument("--versions", nargs="+", default=[SYSTEM_VERSION, MULTICORE],
                        help="of OCaml (default: %(default)s)")
    parser.add_argument("--rows", default="2000",
                        help="of 6 words, allocated for each request (default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=2,
                        help="that each service runs in a round (default: %(default)s)")
    options = parser.parse_args()
    print_method(options.rounds, turns.METHOD)
    *others, core = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, others or [core])
    rows = []
    for version in options.versions:
        command = [str(build_service(version, "http_threads.ml")), options.rows]
        for name, flags in VARIANTS.items():
            rounds = [measure_round(command, flags, core, options.seconds, number)
                      for number in range(options.rounds)]
            rows.append([version, name,
                         *(f"{turns.mean_ratio(ratios):.3f}" for ratios in zip(*rounds))])
    print_table("Against the plain service",
                ["OCaml", "Variant", "Throughput", "CPU per request"], rows)


if __name__ == "__main__":
    main()
