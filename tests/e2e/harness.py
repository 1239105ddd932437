"""Builds real OCaml programs with each compiler, and runs gcblame on them."""

import fcntl
import functools
import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
BUILD = Path(os.environ.get("GCBLAME_BUILD", ROOT / "build"))
GCBLAME = BUILD / "gcblame"
TOOLS = Path(os.environ.get("GCBLAME_TOOLS", Path.home() / ".cache" / "gcblame"))

# The example program's sources, in the order that `build` needs.
INDEXER = [ROOT / "examples" / "indexer" / name for name in (
    "corpus.mli corpus.ml lexicon.mli lexicon.ml index.mli index.ml score.mli score.ml indexer.ml"
).split()]

# scripts/test-compilers runs the tests again with each further compiler in the place of 5.3.0.
FURTHER_COMPILER = os.environ.get("GCBLAME_OCAML")

SYSTEM_VERSION = "4.13.1"
MULTICORE = "5.3.0" if FURTHER_COMPILER in (None, SYSTEM_VERSION) else FURTHER_COMPILER
VERSIONS = ["4.11.2", SYSTEM_VERSION, "4.14.2", MULTICORE]
BOTH_RUNTIMES = [SYSTEM_VERSION, MULTICORE]

HAS_EXACT_MODE = platform.machine() == "x86_64"


def release(version):
    """(5, 3) for "5.3.0" and for "5.3-flambda"."""
    return tuple(map(int, re.match(r"(\d+)\.(\d+)", version).groups()))


def missing(what):
    """Skips the test by name, except in CI, which requires everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def tool(name):
    return shutil.which(name) or shutil.which(name, path=TOOLS / "usr" / "bin") or missing(name)


def debian_root(name):
    """The folder of a `root` line of scripts/packages.txt. See scripts/debian-root."""
    return TOOLS / name if (TOOLS / name).is_dir() else missing(name)


def skip_if_done_before(version):
    if FURTHER_COMPILER not in (None, version):
        pytest.skip(f"they do not use OCaml {FURTHER_COMPILER}, or not it alone")


@functools.cache
def compiler_environment(version):
    """The environment in which `ocamlopt` is that version."""
    skip_if_done_before(version)
    if version == SYSTEM_VERSION:
        tool("ocamlopt")
        return dict(os.environ)
    prefix = TOOLS / f"ocaml-{version}"
    if not (prefix / "bin" / "ocamlopt").exists():
        missing(f"OCaml {version}")
    if not (prefix / "conda-meta").exists():
        return {**os.environ, "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}
    listing = subprocess.check_output([tool("micromamba"), "run", "-p", prefix, "env", "-0"])
    return dict(os.fsdecode(entry).split("=", 1) for entry in listing.split(b"\0") if b"=" in entry)


def build(version, *sources, flags=("-g",), libraries=(), compiler="ocamlopt", strip=True):
    """Compiles `sources`, names in tests/programs or paths, and returns the executable."""
    skip_if_done_before(version)
    paths = [PROGRAMS / source for source in sources]
    archive = ".cmxa" if compiler == "ocamlopt" else ".cma"
    command = [compiler, "-w", "-a", *flags]
    for library in libraries:
        command += ["-I", f"+{library}", library + archive]
    command += [path.name for path in paths]

    key = repr([version, command, strip, [path.read_bytes() for path in paths]])
    folder = (BUILD / "programs").resolve() / hashlib.sha1(key.encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    executable = folder / (paths[-1].stem + (".cmxs" if "-shared" in flags else ""))
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not executable.exists():
            for path in paths:
                shutil.copy(path, folder)
            environment = compiler_environment(version)
            subprocess.run([*command, "-o", "linked"], cwd=folder, env=environment, check=True)
            if strip and compiler == "ocamlopt":
                subprocess.run(["strip", "linked"], cwd=folder, check=True)
            (folder / "linked").rename(executable)
    return executable


def run(*command, status=0, env=None, timeout=120, **options):
    """Runs a command with `env` added to the environment, and checks its exit status."""
    result = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, errors="replace",
        env={**os.environ, **(env or {})}, timeout=timeout, **options)
    assert status is None or result.returncode == status, result.stderr
    return result


# Set by the fixture `mode`.
MODE_FLAGS = [] if HAS_EXACT_MODE else ["--sampled"]


def command_line(verb=None, *arguments):
    flags = MODE_FLAGS if verb in ("record", "run") else []
    return [GCBLAME, *([] if verb is None else [verb]), *flags, *map(str, arguments)]


def gcblame(*arguments, **options):
    return run(*command_line(*arguments), **options)


def report(path, *arguments):
    return json.loads(gcblame("report", "--json", *arguments, path).stdout)


@dataclass
class Recording:
    path: Path
    stdout: str
    stderr: str

    @functools.cached_property
    def report(self):
        return report(self.path)

    def line(self, source, marker, key):
        """The figure `key` of the line of `source` that is marked (* @marker *)."""
        number = line_of(source, marker)
        return sum(row[key] for row in self.report["lines"]
                   if row["file"] == Path(source).name and row["line"] == number)

    def function(self, name, key):
        (row,) = [row for row in self.report["functions"] if row["name"] == name]
        return row[key]


def record(folder, *command, flags=(), verb="record", name="profile.gcb", **options):
    path = folder / name
    result = gcblame(verb, "-o", path, *flags, "--", *command, **options)
    return Recording(path, result.stdout, result.stderr)


def line_of(source, marker):
    lines = (PROGRAMS / source).read_bytes().split(b"\n")
    (number,) = [n for n, line in enumerate(lines, 1) if f"(* @{marker} *)".encode() in line]
    return number
