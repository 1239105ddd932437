"""Starts the HTTP service of tests/programs/http_service.ml, and loads it with wrk."""

import contextlib
import subprocess
from dataclasses import dataclass

import wrk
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


def under_load(service, connections=6):
    return wrk.running(service.url, connections, timeout_s=60, program=tool("wrk"))
