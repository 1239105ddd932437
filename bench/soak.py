#!/usr/bin/python3
"""Whether the memory of `gcblame serve --lines` stays flat, under a light load and steady scraping.

Each service has a plain twin that gets the same requests. The agent's memory is the difference of
their resident sizes, which includes the code that patching made private. The pages that agent and
recorder share are counted on both sides.
"""

import argparse
import contextlib
import http.client
import re
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from measure import positive, print_table
from served import Served, build_service, serving
from workloads import MULTICORE, SYSTEM_VERSION

SERVICES = {SYSTEM_VERSION: "http_threads.ml", MULTICORE: "http_domains.ml"}
ROWS_AND_KEPT = ["10000", "300"]
REQUESTS_PER_S = 40
SCRAPE_PERIOD_S = 5
PATHS = ["/metrics", "/debug/pprof/allocs", "/debug/pprof/gc", "/debug/pprof/heap",
         "/debug/pprof/gc?seconds=2", "/debug/pprof/profile?seconds=2"]


def status_mb(pid: int | None, key: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{key}:\s*(\d+) kB", status)[0]) * 1024 / 1e6


def load_for_a_second(services: list[Served]) -> None:
    """On new connections, so that threads come and go."""
    connections = [http.client.HTTPConnection("127.0.0.1", one.port) for one in services]
    start = time.monotonic()
    for request in range(1, REQUESTS_PER_S + 1):
        for connection in connections:
            connection.request("GET", "/")
            connection.getresponse().read()
        time.sleep(max(start + request / REQUESTS_PER_S - time.monotonic(), 0))
    for connection in connections:
        connection.close()


def memory_row(second: int, watched: Served, twin: Served) -> list[str]:
    recorder = status_mb(watched.recorder_pid, "VmRSS")
    service, plain = (status_mb(one.pid, "VmRSS") for one in (watched, twin))
    figures = [plain, service - plain, recorder, recorder + service - plain]
    return [f"{second / 60:.1f}", *(f"{figure:.2f}" for figure in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=positive, default=900, help="(default: %(default)s)")
    parser.add_argument("--readings", type=positive, default=15, help="(default: %(default)s)")
    options = parser.parse_args()
    rows: dict[str, list[list[str]]] = {version: [] for version in SERVICES}
    scrapes: list[Future[bytes]] = []
    with contextlib.ExitStack() as stack:
        pairs = {}
        for version, source in SERVICES.items():
            command = [str(build_service(version, source)), *ROWS_AND_KEPT]
            pairs[version] = [stack.enter_context(serving(command, flags))
                              for flags in (["--lines"], None)]
        scrapers = stack.enter_context(ThreadPoolExecutor(len(PATHS) * len(pairs)))
        for second in range(1, options.seconds + 1):
            load_for_a_second([one for pair in pairs.values() for one in pair])
            for version, (watched, twin) in pairs.items():
                if second % SCRAPE_PERIOD_S == 0:
                    scrapes += [scrapers.submit(watched.fetch, path) for path in PATHS]
                if second % max(options.seconds // options.readings, 1) == 0:
                    rows[version].append(memory_row(second, watched, twin))
        failures = [error for scrape in scrapes if (error := scrape.exception())]
        for version, (watched, _) in pairs.items():
            print_table(f"OCaml {version}: resident MB. The recorder's peak was "
                        f"{status_mb(watched.recorder_pid, 'VmHWM'):.2f}.",
                        ["minute", "plain service", "agent", "recorder", "together"], rows[version])
    print(f"\n{len(failures)} of {len(scrapes)} scrapes failed", *set(map(str, failures)), sep="; ")


if __name__ == "__main__":
    main()
