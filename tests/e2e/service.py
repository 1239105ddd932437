"""Starts the HTTP service of tests/programs/http_service.ml, and loads it with wrk."""

import contextlib
import re
import signal
import subprocess
from dataclasses import dataclass

from harness import MULTICORE, build, tool


@dataclass
class Service:
    process: subprocess.Popen
    url: str

    @property
    def pid(self):
        return self.process.pid


def build_service(version):
    """With three domains on OCaml 5, and with threads on all versions."""
    main = "http_domains.ml" if version == MULTICORE else "http_threads.ml"
    return build(version, "http_service.ml", main, libraries=("unix", "threads"))


@contextlib.contextmanager
def running_service(version, *arguments):
    command = [build_service(version), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Service(process, f"http://127.0.0.1:{int(process.stdout.readline())}/")
        finally:
            process.kill()


@dataclass
class Load:
    """Filled in when the load ends."""
    requests: int = 0
    failures: int = 0


@contextlib.contextmanager
def under_load(service, connections=6):
    command = [tool("wrk"), "-t1", f"-c{connections}", "-d1h", "--timeout", "60s", service.url]
    load = Load()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
        try:
            yield load
        finally:
            wrk.send_signal(signal.SIGINT)
            summary = wrk.communicate()[0]
    load.requests = int(re.search(r"(\d+) requests in", summary)[1])
    errors = " ".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", summary))
    load.failures = sum(map(int, re.findall(r"\d+", errors)))
