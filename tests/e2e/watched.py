"""Runs tests/programs/steady_service.ml, alone or under gcblame, and talks to it and to `serve`."""

import contextlib
import http.client
import os
import subprocess
import time
from dataclasses import dataclass

from harness import GCBLAME, SYSTEM_VERSION, build

# Of one round, with the program's default settings. A list cell has three words.
CHURN_WORDS = 3 * 1_000_000
REMEMBER_WORDS = 3 * 30_000
HOARD_WORDS = 3 * 1_000_000
STATUS_AT_END_OF_INPUT = 3


def steady_service(version=SYSTEM_VERSION, **options):
    return build(version, "steady_service.ml", libraries=("unix",), **options)


def eventually(attempt, timeout_s=120):
    """Repeats `attempt` until it raises no AssertionError, and gives its result."""
    deadline = time.monotonic() + timeout_s
    while True:
        try:
            return attempt()
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.05)


@contextlib.contextmanager
def started(*command, env=None):
    """With pipes for all three streams. gcblame passes on the SIGTERM that ends it."""
    with subprocess.Popen([str(word) for word in command], text=True, env=os.environ | (env or {}),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


@dataclass
class Program:
    process: subprocess.Popen  # gcblame's, if that started it
    pid: int

    def ask(self, order="round"):
        """Gives the numbers that it answers with."""
        print(order, file=self.process.stdin, flush=True)
        *numbers, last = self.process.stdout.readline().split()
        assert last == "done"
        return [int(number) for number in numbers]

    def finish(self):
        """Gives the rest of standard error."""
        errors = self.process.communicate()[1]
        assert self.process.returncode == STATUS_AT_END_OF_INPUT, errors
        return errors


@contextlib.contextmanager
def running(*command, env=None):
    with started(*command, env=env) as process:
        yield Program(process, int(process.stdout.readline()))


@dataclass
class Server:
    process: subprocess.Popen
    host: str
    port: int

    @classmethod
    def of(cls, process):
        line = next(line for line in process.stderr if "serving" in line)
        host, port = line.split("/")[2].rsplit(":", 1)
        return cls(process, host, int(port))

    @property
    def url(self):
        return f"http://{self.host}:{self.port}"

    def send(self, path, method="GET", **options):
        connection = http.client.HTTPConnection(f"{self.host}:{self.port}", timeout=120)
        connection.request(method, path, **options)
        return connection

    def get(self, path, status=200, **options):
        with contextlib.closing(self.send(path, **options)) as connection:
            response = connection.getresponse()
            body = response.read()
        assert response.status == status, body
        return body

    def metrics(self):
        """By name and labels as written, less the prefix."""
        lines = self.get("/metrics").decode().splitlines()
        pairs = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
        return {name.removeprefix("gcblame_"): float(value) for name, value in pairs}


@contextlib.contextmanager
def serving(*command, flags=(), env=None):
    with running(GCBLAME, "serve", "--listen", 0, *flags, "--", *command, env=env) as program:
        yield program, Server.of(program.process)
