#!/usr/bin/python3
"""Whether the tests of OCaml's own testsuite do the same with and without `record --cpu`.

It takes the native tests that are one file each, from the compiler's source package in Debian.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import measure
from measure import GCBLAME, Command
from workloads import SYSTEM_VERSION, TOOLS

TIME_LIMIT_S = 60  # for the plain run
REPEATS = 10  # of the plain run, to learn whether a test that differs always does the same

SAME, DIFFERENT, UNPROFILED = "same", "DIFFERENT", "NOT PROFILED"
VARYING, TOO_SLOW, UNBUILT = "varies by itself", "too slow", "needs more to compile"
VERDICTS = [SAME, DIFFERENT, UNPROFILED, VARYING, TOO_SLOW, UNBUILT]

LIBRARIES = {"unix": ["unix"], "str": ["str"], "systhreads": ["unix", "threads"],
             "dynlink": ["dynlink"], "runtime_events": ["runtime_events"]}


@dataclass(frozen=True)
class Test:
    source: Path
    script: str  # in the language of ocamltest

    def setting(self, name: str) -> list[str]:
        """The words of its first value."""
        found = re.search(rf'\b{name}\s*\+?=\s*"([^"]*)"', self.script)
        return found[1].split() if found else []

    def includes(self) -> list[str]:
        return re.findall(r"\binclude (\w+)", self.script)

    def sorts_output(self) -> bool:
        """As the testsuite does where threads print in any order."""
        script = self.source.with_suffix(".run")
        return script.exists() and "sort" in script.read_text().lower()

    def is_one_native_file(self) -> bool:
        words = set(re.findall(r"[\w.-]+", re.sub(r'"[^"]*"', "", self.script)))
        other_actions = {"bytecode", "expect", "toplevel", "toplevel.opt", "ocamldoc", "skip"}
        is_default = not (words & other_actions or "setup-" in self.script)
        is_native = is_default or "native" in words or {"ocamlopt.byte", "run"} <= words
        return is_native and not words & {"modules", "all_modules", "target-windows", "windows"}


@dataclass(frozen=True)
class Outcome:
    status: int  # as a shell gives it
    stdout: bytes
    stderr: bytes

    def matches(self, plain: "Outcome") -> bool:
        """gcblame has the last word on standard error."""
        return ((self.status, self.stdout) == (plain.status, plain.stdout) and
                self.stderr.startswith(plain.stderr))


def unpack_testsuite(root: Path, folder: Path) -> Path:
    (package,) = root.glob("usr/src/ocaml-source-*.tar")
    with tarfile.open(package) as outer:
        (name,) = [name for name in outer.getnames() if ".orig.tar." in name]
        outer.extract(name, folder)
    subprocess.run(["tar", "-xf", name, "--strip-components=1", "--wildcards", "*/testsuite"],
                   cwd=folder, check=True)
    return folder / "testsuite"


def find_tests(testsuite: Path, pattern: str) -> list[Test]:
    tests = []
    for source in sorted((testsuite / "tests").rglob("*.ml")):
        text = source.read_text(errors="replace")
        found = re.search(r"\(\* TEST\s((?:\(\*.*?\*\)|.)*?)\*\)", text, re.S)
        asks_name_server = "Unix.gethostby" in text
        is_chosen = re.search(pattern, str(source.relative_to(testsuite)))
        if found and not asks_name_server and is_chosen:
            tests.append(Test(source, re.sub(r"\(\*.*?\*\)", "", found[1], flags=re.S)))
    return [test for test in tests if test.is_one_native_file()]


def compiles(compiler: Path, testsuite: Path, test: Test, folder: Path) -> bool:
    sources = [test.source.with_suffix(".mli"), test.source]
    if "testing" in test.includes():
        sources[:0] = [testsuite / "lib" / "testing.mli", testsuite / "lib" / "testing.ml"]
    command = [str(compiler), *shlex.split(" ".join(test.setting("flags"))), "-g", "-w", "-a"]
    for library in dict.fromkeys(name for word in test.includes()
                                 for name in LIBRARIES.get(word, [])):
        command += ["-I", f"+{library}", f"{library}.cmxa"]
    for source in filter(Path.exists, sources):
        (folder / source.name).write_bytes(source.read_bytes())
        command.append(source.name)
    subprocess.run([*command, "-o", "program"], cwd=folder, capture_output=True)
    return (folder / "program").exists()


def run(test: Test, folder: Path, prefix: Command = (), limit_s: float = TIME_LIMIT_S) -> Outcome:
    env = {**os.environ, "OCAMLRUNPARAM": "".join(test.setting("ocamlrunparam")).lstrip(","),
           **dict(re.findall(r'\bset (\w+)\s*=\s*"([^"]*)"', test.script))}
    # Each run has the same folder, and none finds what the last one left there.
    copy = folder.with_name("run")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(folder, copy, copy_function=os.link)
    with (tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err,
          subprocess.Popen([*prefix, "./program", *test.setting("arguments")], cwd=copy, env=env,
                           stdin=subprocess.DEVNULL, stdout=out, stderr=err,
                           start_new_session=True) as process):
        try:
            status = process.wait(limit_s)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        out.seek(0)
        err.seek(0)
        stdout = b"".join(sorted(out)) if test.sorts_output() else out.read()
        return Outcome(128 - status if status < 0 else status, stdout, err.read())


def was_profiled(profile: Path) -> bool:
    result = subprocess.run([GCBLAME, "report", "--json", profile], capture_output=True)
    return result.returncode == 0 and json.loads(result.stdout)["totals"]["minor_words"] is not None


def judge(test: Test, folder: Path) -> str:
    profile = folder.parent / "profile.gcb"
    profile.unlink(missing_ok=True)
    try:
        plain = run(test, folder)
    except subprocess.TimeoutExpired:
        return TOO_SLOW
    try:
        recorded = run(test, folder, [GCBLAME, "record", "--cpu", "-o", profile, "--"],
                       10 * TIME_LIMIT_S)
    except subprocess.TimeoutExpired:
        return DIFFERENT
    if recorded.matches(plain):
        return SAME if was_profiled(profile) else UNPROFILED
    repeats = (run(test, folder, limit_s=10 * TIME_LIMIT_S) for _ in range(REPEATS))
    return DIFFERENT if all(repeat == plain for repeat in repeats) else VARYING


def run_testsuite(version: str, pattern: str) -> Counter[str]:
    prefix = Path("/usr") if version == SYSTEM_VERSION else TOOLS / f"ocaml-{version}"
    if not prefix.exists():
        sys.exit(f"OCaml {version} is missing; run scripts/install-packages test compilers")
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(prefix="gcblame-bench-") as scratch:
        root = Path("/") if version == SYSTEM_VERSION else prefix / "root"
        testsuite = unpack_testsuite(root, Path(scratch))
        for test in find_tests(testsuite, pattern):
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                is_built = compiles(prefix / "bin" / "ocamlopt", testsuite, test, Path(folder))
                verdict = judge(test, Path(folder)) if is_built else UNBUILT
            verdicts[verdict] += 1
            if verdict != SAME:
                print(f"- {version} {test.source.relative_to(testsuite)}: {verdict}", flush=True)
    return verdicts


def main() -> None:
    versions = [SYSTEM_VERSION, "5.4", "5.5"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--versions", nargs="+", choices=versions, default=versions)
    parser.add_argument("--only", default="", metavar="REGEX", help="tests whose path matches")
    options = parser.parse_args()
    results = {version: run_testsuite(version, options.only) for version in options.versions}
    measure.print_table("Standard output, standard error and exit status", ["OCaml", *VERDICTS],
                        [[version, *(counts[verdict] for verdict in VERDICTS)]
                         for version, counts in results.items()])
    sys.exit(any(counts[DIFFERENT] or counts[UNPROFILED] or not counts[SAME]
                 for counts in results.values()))


if __name__ == "__main__":
    main()
