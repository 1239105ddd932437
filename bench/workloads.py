"""The programs that benchmarks run: Debian's own, from workloads.sh, and ones that are rebuilt."""

import functools
import os
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from measure import BUILD, ROOT, Command, Run, run

PROGRAMS = ROOT / "bench" / "programs"
TOOLS = Path(os.environ.get("GCBLAME_TOOLS", Path.home() / ".cache" / "gcblame"))
SYSTEM_VERSION = "4.13.1"
MULTICORE = "5.3.0"


@dataclass(frozen=True)
class Launch:
    command: Command
    cwd: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)

    def run(self, prefix: Command = (), env: Mapping[str, str] | None = None) -> Run:
        return run([*prefix, *self.command], self.cwd, {**self.env, **(env or {})})


@dataclass(frozen=True)
class Workload:
    prepare: Callable[[], Launch]  # call it before each run
    has_memprof: bool = False  # linked with programs/memprof_tracker.ml
    has_runtime_events: bool = False


@functools.cache
def compile_program(version: str, *sources: Path, flags: tuple[str, ...] = ()) -> Path:
    compiler: Command = ["/usr/bin/ocamlopt"]
    if version != SYSTEM_VERSION:
        prefix = TOOLS / f"ocaml-{version}"
        if not prefix.exists() or not shutil.which("micromamba"):
            sys.exit(f"OCaml {version} is missing; run scripts/install-packages test with "
                     "micromamba installed, or choose other workloads")
        compiler = ["micromamba", "run", "-p", prefix, "ocamlopt"]
    name = sources[-1].stem
    folder = BUILD / "bench" / f"{name}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        shutil.copy(source, folder)
    run([*compiler, "-g", *flags, *(source.name for source in sources), "-o", name], folder)
    return folder / name


def prepare_debian(name: str) -> Launch:
    listing = run([ROOT / "bench" / "workloads.sh", "prepare", name]).stdout
    folder, *words = os.fsdecode(listing).splitlines()
    env = {}
    while not words[0].startswith("/"):
        variable, env[variable] = words.pop(0).split("=", 1)
    return Launch(words, Path(folder), env)


def with_memprof(version: str, sources: Sequence[Path], flags: tuple[str, ...] = ()) -> Path:
    return compile_program(version, PROGRAMS / "memprof_tracker.ml", *sources, flags=flags)


def prepare_relinked_ocamlopt() -> Launch:
    launch = prepare_debian("ocamlopt")
    flags = ("-I", "+compiler-libs", "ocamlcommon.cmxa", "ocamloptcomp.cmxa")
    program = with_memprof(SYSTEM_VERSION, [PROGRAMS / "relinked_ocamlopt.ml"], flags)
    return replace(launch, command=[program, *launch.command[1:]])


def debian(name: str) -> Workload:
    return Workload(lambda: prepare_debian(name))


def rebuilt(version: str, sources: Sequence[Path]) -> Workload:
    return Workload(lambda: Launch([with_memprof(version, sources)]), has_memprof=True,
                    has_runtime_events=version == MULTICORE)


INDEXER = [ROOT / "examples" / "indexer" / name for name in (
    "corpus.mli corpus.ml lexicon.mli lexicon.ml index.mli index.ml score.mli score.ml indexer.ml"
).split()]
CHURN = [PROGRAMS / "churn.mli", PROGRAMS / "churn.ml"]

# The real programs, over which geometric means are taken.
REAL = run([ROOT / "bench" / "workloads.sh", "list"]).stdout.decode().split()

WORKLOADS = {
    **{name: debian(name) for name in REAL},
    "ocamlopt-relinked": Workload(prepare_relinked_ocamlopt, has_memprof=True),
    "indexer": rebuilt(SYSTEM_VERSION, INDEXER),
    "indexer-5.3": rebuilt(MULTICORE, INDEXER),
    "loop": rebuilt(SYSTEM_VERSION, [*CHURN, PROGRAMS / "loop.ml"]),
    "loop-5.3": rebuilt(MULTICORE, [*CHURN, PROGRAMS / "loop.ml"]),
}
