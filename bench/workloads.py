"""The programs that benchmarks run: Debian's own, from workloads.sh, and ones that are rebuilt."""

import functools
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from measure import BUILD, ROOT, Command, Launch, run

PROGRAMS = ROOT / "bench" / "programs"
TOOLS = Path(os.environ.get("GCBLAME_TOOLS", Path.home() / ".cache" / "gcblame"))
FOLDERS = os.environ.get("GCBLAME_WORKLOADS", str(ROOT / "build" / "workloads"))
SYSTEM_VERSION = "4.13.1"
MULTICORE = "5.3.0"


@dataclass(frozen=True)
class Workload:
    prepare_in: Callable[[int], Launch]  # before each run; runs at the same time need a slot each
    has_memprof: bool = False  # linked with programs/memprof_tracker.ml
    has_runtime_events: bool = False

    def prepare(self) -> Launch:
        return self.prepare_in(0)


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


def prepare_debian(name: str, slot: int = 0) -> Launch:
    listing = run([ROOT / "bench" / "workloads.sh", "prepare", name],
                  env={"GCBLAME_WORKLOADS": f"{FOLDERS}{slot or ''}"}).stdout
    folder, *words = os.fsdecode(listing).splitlines()
    env = {}
    while not words[0].startswith("/"):
        variable, env[variable] = words.pop(0).split("=", 1)
    return Launch(words, Path(folder), env)


def with_memprof(version: str, sources: Sequence[Path], flags: tuple[str, ...] = ()) -> Path:
    return compile_program(version, PROGRAMS / "memprof_tracker.ml", *sources, flags=flags)


def prepare_relinked_ocamlopt(slot: int) -> Launch:
    launch = prepare_debian("ocamlopt", slot)
    flags = ("-I", "+compiler-libs", "ocamlcommon.cmxa", "ocamloptcomp.cmxa")
    program = with_memprof(SYSTEM_VERSION, [PROGRAMS / "relinked_ocamlopt.ml"], flags)
    return replace(launch, command=[program, *launch.command[1:]])


def debian(name: str) -> Workload:
    return Workload(functools.partial(prepare_debian, name))


def rebuilt(version: str, sources: Sequence[Path]) -> Workload:
    return Workload(lambda _: Launch([with_memprof(version, sources)]), has_memprof=True,
                    has_runtime_events=version == MULTICORE)


INDEXER = [ROOT / "examples" / "indexer" / name for name in (
    "corpus.mli corpus.ml lexicon.mli lexicon.ml index.mli index.ml score.mli score.ml indexer.ml"
).split()]
CHURN = [PROGRAMS / "churn.mli", PROGRAMS / "churn.ml"]

# The real programs, over which geometric means are taken.
REAL = run([ROOT / "bench" / "workloads.sh", "list"]).stdout.decode().split()

WORKLOADS = {
    **{name: debian(name) for name in REAL},
    "coqc-long": debian("coqc-long"),
    "ocamlopt-relinked": Workload(prepare_relinked_ocamlopt, has_memprof=True),
    "indexer": rebuilt(SYSTEM_VERSION, INDEXER),
    "indexer-5.3": rebuilt(MULTICORE, INDEXER),
    "loop": rebuilt(SYSTEM_VERSION, [*CHURN, PROGRAMS / "loop.ml"]),
    "loop-5.3": rebuilt(MULTICORE, [*CHURN, PROGRAMS / "loop.ml"]),
}
