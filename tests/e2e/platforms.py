"""OCaml programs as people ship them: static, on another C library, or in a container."""

import contextlib
import functools
import shutil

import pytest

from harness import MULTICORE, ROOT, SYSTEM_VERSION, debian_root, run, tool
from subjects import wait_until
from visits import proc, started

STATIC = ["-ccopt", "-static"]
# What ocamlopt and gcc ask for by themselves, on a system whose own C library that is.
DYNAMIC = ["-ccopt", "-Wl,-E,--eh-frame-hdr"]

PLATFORMS = [(version, kind) for version in [SYSTEM_VERSION, MULTICORE]
             for kind in ["static-glibc", "static-musl", "musl"]
             if version in [SYSTEM_VERSION, "5.3.0"] or kind == "static-glibc"]


def linked_for(version, kind, strip=False):
    """Options for `build`."""
    flags = ["-g", *(STATIC if kind.startswith("static") else DYNAMIC)]
    if kind.endswith("musl"):
        flags += ["-I", str(debian_root(f"musl-{version}")), "-cc", tool("musl-gcc")]
    elif version == "5.3.0":
        flags += ["-cc", "/usr/bin/gcc"]
    return {"flags": flags, "strip": strip}


@contextlib.contextmanager
def contained(root, *command, flags=()):
    """Runs a command in new namespaces, in a root that has no /proc. Gives its pid outside."""
    if run("unshare", "--mount", "--net", "--pid", "--fork", *flags, "true",
           status=None).returncode:
        pytest.skip("namespaces cannot be made here")
    with started("unshare", "--mount", "--net", "--pid", "--kill-child", f"--root={root}", *flags,
                 *command) as process:
        yield process, int(wait_until(lambda: proc(process.pid, f"task/{process.pid}/children")))


def root_for(folder, program):
    (folder / "root" / "lib").mkdir(parents=True)
    shutil.copy("/lib/ld-musl-x86_64.so.1", folder / "root" / "lib")
    shutil.copy(program, folder / "root" / "service")
    return folder / "root"


@functools.cache
def release(kind):
    return run(ROOT / "scripts" / "release", kind, timeout=1200).stdout.strip()
