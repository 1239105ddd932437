"""Loads an HTTP service with wrk, for benchmarks and tests alike."""

import contextlib
import re
import signal
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass
class Load:
    """Filled in when the load ends."""
    requests: int = 0
    failures: int = 0
    summary: str = ""


@contextlib.contextmanager
def running(url: str, connections: int, timeout_s: int, program: str = "wrk") -> Iterator[Load]:
    command = [program, "-t1", f"-c{connections}", "-d1h", "--timeout", f"{timeout_s}s", url]
    load = Load()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
        try:
            yield load
        finally:
            wrk.send_signal(signal.SIGINT)
            load.summary = wrk.communicate()[0]
    load.requests = sum(map(int, re.findall(r"(\d+) requests in", load.summary)))
    errors = " ".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", load.summary))
    load.failures = sum(map(int, re.findall(r"\d+", errors)))
