"""Starts the tests' HTTP service on loopback, plain or under `gcblame serve`, and loads it."""

import contextlib
import os
import signal
import subprocess
import sys
import urllib.request
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import wrk
from measure import GCBLAME, ROOT, Command
from workloads import compile_program

PROGRAMS = ROOT / "tests" / "programs"


@dataclass(frozen=True)
class Served:
    pid: int
    port: int
    recorder_pid: int | None
    recorder_url: str | None

    def fetch(self, path: str) -> bytes:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.recorder_url}{path}") as response:
            return bytes(response.read())


def build_service(version: str, main: str) -> Path:
    return compile_program(version, PROGRAMS / "http_service.ml", PROGRAMS / main,
                           flags=("-I", "+unix", "unix.cmxa", "-I", "+threads", "threads.cmxa"))


@contextlib.contextmanager
def serving(command: Command, flags: Sequence[str] | None, core: int | None = None
            ) -> Iterator[Served]:
    """Plain if `flags` is None. Only the service is put on `core`."""
    prefix: Command = [] if flags is None else [GCBLAME, "serve", "--listen", "0", *flags, "--"]
    pinning = [] if core is None else ["taskset", "-c", str(core)]
    with subprocess.Popen([*prefix, *pinning, "sh", "-c", 'echo $$; exec "$@"', "sh", *command],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout and process.stderr
        pid = int(process.stdout.readline())
        try:
            url = process.stderr.readline().split()[-1].removesuffix("/metrics") if prefix else None
            yield Served(pid, int(process.stdout.readline()), process.pid if prefix else None, url)
        finally:
            os.kill(pid, signal.SIGTERM)


@contextlib.contextmanager
def loaded(served: Served, connections: int) -> Iterator[wrk.Load]:
    """Keeps the service busy. A failed request ends the benchmark."""
    with wrk.running(f"http://127.0.0.1:{served.port}/", connections, timeout_s=10) as load:
        yield load
    if load.failures or not load.requests:
        sys.exit(f"wrk did not run cleanly:\n{load.summary}")
