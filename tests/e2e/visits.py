"""Drives tests/programs/visited.ml, and attaches to running programs."""

import contextlib
import functools
import operator
import os
import select
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import (BUILD, MULTICORE, PROGRAMS, Recording, build, command_line,
                     compiler_environment, gcblame, run)
from subjects import wait_until

PATIENCE_S = 60


def need_tracing():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if scope.exists() and int(scope.read_text()) > (2 if os.geteuid() == 0 else 0):
        pytest.skip("kernel.yama.ptrace_scope forbids attaching")


def build_visited(version, **options):
    main = "visited_domains.ml" if version == MULTICORE else "visited_threads.ml"
    return build(version, "visited_stubs.c", "visited.ml", main,
                 libraries=("unix", "threads", "dynlink"), **options)


def build_plugin(version, folder):
    shutil.copy(PROGRAMS / "visited_plugin.ml", folder)
    run("ocamlopt", "-g", "-shared", "-I", build_visited(version).parent, "visited_plugin.ml",
        "-o", "plugin.cmxs", cwd=folder, env=compiler_environment(version))
    return folder / "plugin.cmxs"


def proc(pid, name):
    return Path(f"/proc/{pid}/{name}").read_text()


def shares_memory(pid):
    return "/memfd:gcblame (deleted)" in proc(pid, "maps")


def is_traced(pid):
    return "\nTracerPid:\t0\n" not in proc(pid, "status")


def is_asleep(pid):
    return "\nState:\tS" in proc(pid, "status")


def changed_code_bytes(pid):
    """How many bytes of its code differ from their files."""
    count = 0
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for span, rights, offset, _, _, *path in map(str.split, proc(pid, "maps").splitlines()):
            if "x" in rights and path and path[0].startswith("/"):
                start, end = (int(address, 16) for address in span.split("-"))
                stored = Path(path[0]).read_bytes()[int(offset, 16):][:end - start]
                loaded = os.pread(memory.fileno(), len(stored), start)
                assert "w" not in rights
                count += sum(map(operator.ne, loaded, stored)) if loaded != stored else 0
    return count


class Visited:
    def __init__(self, process):
        self.process = process
        self.answer()
        self.pid = self.ask("ping")

    def answer(self):
        assert select.select([self.process.stdout], [], [], PATIENCE_S)[0]
        line = self.process.stdout.readline()
        assert line, f"the program ended with status {self.process.wait()}"
        return int(line)

    def tell(self, command, argument=""):
        self.process.stdin.write(f"{command} {argument}\n".encode())

    def ask(self, command, argument=""):
        """Returns the pid of the process that answered."""
        self.tell(command, argument)
        return self.answer()

    def resume(self):
        """Lets the collection go on that "stall" has left waiting."""
        self.process.stdin.write(b"\n")
        self.answer()


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                          **options) as process:
        try:
            yield process
        finally:
            process.kill()


def ask(process, line):
    process.stdin.write(line if process.text_mode else line.encode())
    return os.fsdecode(process.stdout.readline())


@contextlib.contextmanager
def visited(version, prefix=(), **options):
    with started(*prefix, build_visited(version, **options),
                 env=compiler_environment(version)) as process:
        yield Visited(process)


@contextlib.contextmanager
def attached(pid, folder, verb="record", flags=(), ends_by_itself=False):
    """Attaches for as long as the block runs, and then leaves as after Ctrl-C."""
    recording = Recording(folder / "attached.gcb", "", "")
    command = command_line(verb, *flags, "-o", recording.path, "--pid", pid)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recorder:
        try:
            wait_until(lambda: recorder.poll() is not None
                       or (shares_memory(pid) and not is_traced(pid)))
            yield recording
            if ends_by_itself:  # a Ctrl-C could come too late, and end gcblame after it has saved
                recorder.wait(timeout=60)
        finally:
            if Path(f"/proc/{pid}").exists():  # else the recording ends by itself
                recorder.send_signal(signal.SIGINT)
            recording.stderr = recorder.communicate()[1]
    assert recorder.returncode == 0, recording.stderr


def visit(pid, folder, verb="record", duration="1ms", **options):
    path = folder / "visit.gcb"
    result = gcblame(verb, "-o", path, "--pid", pid, "--duration", duration, **options)
    return Recording(path, result.stdout, result.stderr)


@functools.cache
def signaller():
    library = BUILD / "programs" / f"signal_at_ptrace.{os.getpid()}.so"
    run("gcc", "-shared", "-fPIC", "-o", library, PROGRAMS / "signal_at_ptrace.c")
    return library.rename(library.with_name("signal_at_ptrace.so"))


def visit_with_signal(pid, folder, moment, number, to=0):
    """Signals gcblame, or process `to`, at a moment of a visit. Its stdout says whether it came."""
    return visit(pid, folder, status=None, env={
        "LD_PRELOAD": str(signaller()), "ASAN_OPTIONS": "verify_asan_link_order=0",
        "SIGNAL_AT": str(moment), "SIGNAL_NUMBER": str(int(number)), "SIGNAL_PID": str(to)})
