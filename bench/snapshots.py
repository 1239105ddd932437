"""Takes snapshots of a busy service, and kills gcblame or its copy meanwhile.  Also for tests."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path


def children(pid: int) -> list[int]:
    with contextlib.suppress(OSError):
        return [int(word) for task in Path(f"/proc/{pid}/task").iterdir()
                for word in (task / "children").read_text().split()]
    return []


def processes_marked(mark: str) -> list[int]:
    """The running processes with `mark` among their arguments: a program, and its copies."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if mark.encode() in (folder / "cmdline").read_bytes().split(b"\0"):
                found.append(int(folder.name))
    return found


def progress_of(service: subprocess.Popen[bytes]) -> list[int]:
    """Its rounds of work and its reaped children."""
    assert service.stdin and service.stdout
    service.stdin.write(b"\n")
    return [int(word) for word in service.stdout.readline().split()]


def disturbed_snapshot(gcblame: Path | str, pid: int, victim: str | None,
                       delay_s: float) -> tuple[int, str]:
    """`victim` is None, "gcblame" or "copy". Returns gcblame's status and its standard error."""
    with subprocess.Popen([gcblame, "heap", "--pid", str(pid)], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True) as tool:
        copies: list[int] = []
        while victim == "copy" and not copies and tool.poll() is None:
            copies = children(tool.pid)  # gcblame adopts it
        with contextlib.ExitStack() as stack, contextlib.suppress(ProcessLookupError):
            handles = [stack.enter_context(open(os.pidfd_open(copy))) for copy in copies]
            time.sleep(delay_s if victim else 0)
            for handle in handles:
                signal.pidfd_send_signal(handle.fileno(), signal.SIGKILL)
        if victim == "gcblame":
            tool.kill()
        errors = tool.communicate()[1]
    return tool.returncode, errors


def harm_done(service: subprocess.Popen[bytes], mark: str, patience_s: float = 60) -> str | None:
    """What is wrong with the service or left beside it, or None."""
    deadline = time.monotonic() + patience_s
    before = progress_of(service)
    while True:
        now = progress_of(service)
        if not now:
            return f"it ended with status {service.wait()}"
        left = set(processes_marked(mark)) - {service.pid}
        if not left and now[0] > before[0] + 1 and now[1] > before[1]:
            return None
        if time.monotonic() > deadline:
            return f"{left} were left behind" if left else "it stands still"
        time.sleep(0.01)
