"""Records real programs, makes their pages, and runs web/tests on them."""

import re

import pytest

from harness import (GCBLAME, MULTICORE, PROGRAMS, ROOT, SYSTEM_VERSION, build, gcblame, missing,
                     record, run, tool)

SOURCES = PROGRAMS / "browser"

# Line 3 allocates. The lines end in CRLF, and the last in nothing.
HOSTILE_SOURCE = (b"(* caf\xe9 </script><img src=x onerror=alert(1)> *)\r\n"
                  b"let[@inline never] ( <!> ) a b =\r\n"
                  b"\tSys.opaque_identity (a, b)\r\n"
                  b"let () = for i = 1 to 1_000_000 do ignore (i <!> i) done")
HOSTILE_NAME = b"<img src=x onerror=alert(1)>'; </script> \x1b[31m\xff.ml"


def make_page(recording, *flags, name=None):
    page = recording.path.with_name(f"{name or recording.path.stem}.html")
    gcblame("html", "-o", page, *flags, recording.path)


def run_tests(name, folder, **env):
    if not (ROOT / "web" / "node_modules" / "playwright-core").exists():
        missing("playwright-core")
    result = run(ROOT / "web" / "run", f"tests/{name}.test.ts", status=None, timeout=600,
                 env={"GCBLAME": str(GCBLAME), "PAGES": str(folder), **env})
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r" pass [1-9]\d*\n. fail 0\n", result.stdout), result.stdout


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    program = build(SYSTEM_VERSION, SOURCES / "phases.ml", libraries=["unix"])
    phases = record(folder, program, name="phases.gcb", flags=["--seed", 1])
    make_page(phases, "--source-root", SOURCES)
    make_page(phases, "--focus", "Phases.late", name="focus")
    make_page(record(folder, program, name="stat.gcb", verb="stat"))
    make_page(record(folder, "sh", "-c", f"{program} & {program}; wait", name="two.gcb"))
    make_page(record(folder, program, name="cpu.gcb", flags=["--cpu-rate", 1000]))
    extra = record(folder, program, "extra", name="extra.gcb", flags=["--seed", 2])
    gcblame("diff", "--html", folder / "diff.html", phases.path, extra.path)

    (folder / "brief.ml").write_text("let _ = Sys.opaque_identity (Sys.argv, 1)\n")
    make_page(record(folder, build(SYSTEM_VERSION, folder / "brief.ml"), name="brief.gcb"))
    (folder / "latin.ml").write_bytes(HOSTILE_SOURCE)
    (folder / "hostile.ml").write_bytes(
        b'# 1 "' + HOSTILE_NAME + b'"\nlet () = for i = 1 to 1_000_000 do '
        b"ignore (Sys.opaque_identity (ref i)) done\n")
    program = build(SYSTEM_VERSION, folder / "latin.ml", folder / "hostile.ml")
    hostile = record(folder, program, '"</script><img src=x>', name="hostile.gcb")
    make_page(hostile, "--source-root", folder)
    gcblame("diff", "--html", folder / "hostile_diff.html", phases.path, hostile.path)
    return folder


def test_the_figures_of_a_page_are_those_of_the_report(pages):
    run_tests("figures", pages)


def test_the_page_in_chromium(pages):
    run_tests("page", pages, CHROMIUM=tool("chromium"))


def test_several_domains_in_chromium(tmp_path):
    chromium = tool("chromium")
    make_page(record(tmp_path, build(MULTICORE, SOURCES / "pipeline.ml"), 100, name="domains.gcb"))
    run_tests("domains", tmp_path, CHROMIUM=chromium)
