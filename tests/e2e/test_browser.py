"""Records real programs, makes their pages, and runs web/tests on them."""

import re
import shutil
from pathlib import Path

import pytest

from harness import (GCBLAME, INDEXER, MULTICORE, PROGRAMS, ROOT, SYSTEM_VERSION, build, gcblame,
                     missing, record, run, tool)
from visits import started

SOURCES = PROGRAMS / "browser"

# Line 3 allocates. The lines end in CRLF, and the last in nothing.
HOSTILE_SOURCE = (b"(* caf\xe9 </script><img src=x onerror=alert(1)> *)\r\n"
                  b"let[@inline never] ( <!> ) a b =\r\n"
                  b"\tSys.opaque_identity (a, b)\r\n"
                  b"let () = for i = 1 to 1_000_000 do ignore (i <!> i) done")
HOSTILE_NAME = b"<img src=x onerror=alert(1)>'; </script> \x1b[31m\xff.ml"


def program(name, version=SYSTEM_VERSION):
    return build(version, SOURCES / f"{name}.ml", libraries=["unix"])


def make_page(recording, *flags, name=None):
    page = recording.path.with_name(f"{name or recording.path.stem}.html")
    gcblame("html", "-o", page, *flags, "--", recording.path.name, cwd=page.parent)
    return recording


def make_diff(name, before, after, *flags):
    gcblame("diff", "--html", f"{name}.html", *flags, before.path.name, after.path.name,
            cwd=before.path.parent)


def run_tests(name, folder, browser="chromium"):
    if not (ROOT / "web" / "node_modules" / "playwright-core").exists():
        missing("playwright-core")
    result = run(ROOT / "web" / "run", f"tests/{name}.test.ts", status=None, timeout=600,
                 env={"GCBLAME": str(GCBLAME), "PAGES": str(folder), "BROWSER": tool(browser)})
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r" pass [1-9]\d*\n. fail 0\n", result.stdout), result.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


@pytest.fixture(scope="module")
def phases(folder):
    recording = record(folder, program("phases"), name="phases.gcb", flags=["--seed", 1])
    return make_page(recording, "--source-root", SOURCES)


@pytest.fixture(scope="module")
def example(folder):
    recording = record(folder, build(SYSTEM_VERSION, *INDEXER), name="example.gcb",
                       flags=["--heap"])
    return make_page(recording, "--source-root", INDEXER[0].parent)


@pytest.fixture(scope="module")
def compilers(folder):
    """ocamlopt alone, and a build in which several run, some at once."""
    library = Path(run("/usr/bin/ocamlopt", "-where").stdout.strip())
    for name in ["set", "map", "scanf"]:
        shutil.copy(library / f"{name}.ml", folder / f"my_{name}.ml")
    ocamlopt = "/usr/bin/ocamlopt.opt -w -a -c"
    make_page(record(folder, *ocamlopt.split(), "my_set.ml", "my_map.ml", "my_scanf.ml",
                     name="ocamlopt.gcb", cwd=folder))
    steps = (f"/usr/bin/ocamldep.opt my_set.ml; {ocamlopt} my_set.ml & "
             "/usr/bin/ocamlc.opt -w -a -c my_map.ml my_scanf.ml; wait")
    make_page(record(folder, "sh", "-c", steps, name="build.gcb", cwd=folder))


@pytest.mark.parametrize("browser", ["chromium", "firefox-esr"])
def test_the_main_path(folder, phases, browser):
    run_tests("main_path", folder, browser)


def test_every_figure_is_that_of_the_commands(folder, phases, example, compilers):
    make_page(record(folder, program("pipeline", MULTICORE), 100, name="domains.gcb"))
    make_page(record(folder, program("phases"), name="sampled.gcb",
                     flags=["--sampled", "--cpu-rate", 1000]))
    make_page(phases, "--focus", "Phases.phase", "--library", "Phases.la*", "--from", 0.1,
              name="selected")
    run_tests("figures", folder)


def test_the_timeline_shows_what_happened_when(folder):
    steady = program("steady")
    make_page(record(folder, program("stall"), name="stall.gcb"))
    make_page(record(folder, steady, name="steady.gcb"))
    make_page(record(folder, steady, name="steady_stat.gcb", verb="stat"))
    make_page(record(folder, "sh", "-c", f"{steady}; sleep 1; {steady}", name="gap.gcb"))
    beside = f"{steady} & {steady} & {steady} & {program('lanes', MULTICORE)}; wait"
    make_page(record(folder, "sh", "-c", beside, name="lanes.gcb"))
    run_tests("timeline", folder)


def test_a_comparison_says_what_diff_says(folder, phases):
    extra = record(folder, program("phases"), "extra", name="extra.gcb", flags=["--seed", 2])
    make_diff("diff", phases, extra)
    make_diff("diff_back", extra, phases, "--focus", "Phases", "--from", "0.1")
    few_samples = ["--sample-words", 30_000]
    make_diff("diff_library", *(
        record(folder, program("mapping"), rounds, name=f"map{rounds}.gcb", flags=few_samples)
        for rounds in [2000, 1700]))
    run_tests("diff", folder)


def make_hostile_pages(folder, phases):
    (folder / "latin.ml").write_bytes(HOSTILE_SOURCE)
    (folder / "hostile.ml").write_bytes(
        b'# 1 "' + HOSTILE_NAME + b'"\nlet () = for i = 1 to 1_000_000 do '
        b"ignore (Sys.opaque_identity (ref i)) done\n")
    executable = build(SYSTEM_VERSION, folder / "latin.ml", folder / "hostile.ml")
    hostile = record(folder, executable, '"</script><img src=x>', name="hostile.gcb")
    make_page(hostile, "--source-root", folder)
    make_diff("hostile_diff", phases, hostile)
    shutil.copy(hostile.path, folder / "-it's.gcb")
    gcblame("html", "-o", "quoted.html", "--focus", "Latin.(<!>)", "--library", "Host*", "--",
            "-it's.gcb", cwd=folder)


def test_the_rest_of_the_page(folder, phases, example, compilers):
    make_page(record(folder, program("phases"), name="stat.gcb", verb="stat"))
    (folder / "brief.ml").write_text("let _ = Sys.opaque_identity (Sys.argv, 1)\n")
    make_page(record(folder, build(SYSTEM_VERSION, folder / "brief.ml"), name="brief.gcb"))
    with started(program("stall"), "wait") as process:
        process.stdout.readline()
        gcblame("heap", "--pid", process.pid, "-o", folder / "snapshot.gcb")
    gcblame("html", "-o", "snapshot.html", "snapshot.gcb", cwd=folder)
    mapping = record(folder, program("mapping"), 2000, name="mapping.gcb")
    shutil.copyfile(SOURCES / "mapping.ml", folder / "mapping.ml")
    make_page(mapping, "--source-root", folder)
    make_hostile_pages(folder, phases)
    run_tests("page", folder)
