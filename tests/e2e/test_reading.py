"""Whose lines are the user's, who calls them, and when a pause came."""

import json
import re
import shutil
from datetime import datetime

import pytest

from harness import PROGRAMS, SYSTEM_VERSION, build, gcblame, line_of, record, report, run, tool

SOURCES = PROGRAMS / "reading"
WATCH = ("Watcher.watch", line_of("reading/watcher.ml", "watch"))


def project(folder, files):
    for name, text in {"dune-project": "(lang dune 2.0)", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text or (SOURCES / name.split("/")[-1]).read_text())
    return folder


LIBRARY = {"promises.opam": " ", "lib/dune": "(library (public_name promises))",
           "lib/promises.ml": None}
APP = {"bin/dune": "(executable (name app) (libraries watcher))", "bin/app.ml": None,
       "lib/dune": "(library (name watcher) (libraries promises))", "lib/watcher.ml": None}


@pytest.fixture(scope="module")
def switch(tmp_path_factory):
    """A prefix in which the library is installed, as opam would."""
    folder = project(tmp_path_factory.mktemp("promises"), LIBRARY)
    run(tool("dune"), "build", "--release", "@install", cwd=folder)
    shutil.copytree(folder / "_build" / "install" / "default", folder / "switch")
    return folder / "switch"


@pytest.fixture(scope="module")
def app(switch, tmp_path_factory):
    folder = project(tmp_path_factory.mktemp("app"), APP)
    run(tool("dune"), "build", cwd=folder, env={"OCAMLPATH": str(switch / "lib")})
    return folder / "_build" / "default" / "bin" / "app.exe"


def top_row(path, *flags):
    row = max(report(path, *flags)["callers"], key=lambda row: row["words"])
    return row["function"], row["line"]


def test_dune_tells_an_installed_library_from_one_of_the_project(app, tmp_path):
    path = record(tmp_path, app).path
    assert top_row(path) == WATCH and report(path)["dependencies"] == ["Promises"]
    assert "call them: Promises. To undo that: --own Promises" in gcblame("report", path).stdout
    for pattern in ["Promises", "*"]:
        assert top_row(path, "--own", pattern)[0] == "Promises.on_success"
        assert "Dependencies" not in gcblame("report", "--own", pattern, path).stdout


def test_far_from_its_sources_only_an_installed_package_is_folded(app, switch, tmp_path):
    copy = shutil.copy(app, tmp_path)
    assert top_row(record(tmp_path, copy).path)[0] == "Promises.on_success"
    assert top_row(record(tmp_path, copy, env={"OPAM_SWITCH_PREFIX": str(switch)}).path) == WATCH


def test_a_package_is_its_authors_own_code_though_it_is_installed_too(switch, tmp_path):
    program = build(SYSTEM_VERSION,
                    *(f"reading/{name}.ml" for name in ("promises", "watcher", "app")))
    recording = record(tmp_path, program, env={"OPAM_SWITCH_PREFIX": str(switch)})
    assert top_row(recording.path)[0] == "Promises.on_success"


def test_a_vendored_library_is_a_dependency(tmp_path):
    project(tmp_path, APP | {f"vendor/{name}": text for name, text in LIBRARY.items()}
            | {"vendor/dune-project": "(lang dune 2.0)"})
    run(tool("dune"), "build", "bin/app.exe", cwd=tmp_path)
    assert top_row(record(tmp_path, tmp_path / "_build/default/bin/app.exe").path) == WATCH


@pytest.mark.parametrize("name, is_folded", [("app", True), ("lwt-tool", False)])
def test_a_well_known_library_is_folded_unless_the_program_is_named_for_it(
        tmp_path, name, is_folded):
    shutil.copy(SOURCES / "promises.ml", tmp_path / "lwt_promises.ml")
    (tmp_path / "watcher.ml").write_text(
        (SOURCES / "watcher.ml").read_text().replace("Promises", "Lwt_promises"))
    program = build(SYSTEM_VERSION, tmp_path / "lwt_promises.ml", tmp_path / "watcher.ml",
                    "reading/app.ml")
    deployed = tmp_path / "opt" / "service" / "bin" / name
    deployed.parent.mkdir(parents=True)
    shutil.copy(program, deployed)
    assert (top_row(record(tmp_path, deployed).path) == WATCH) == is_folded


@pytest.fixture(scope="module")
def walker(tmp_path_factory):
    return record(tmp_path_factory.mktemp("walker"),
                  build(SYSTEM_VERSION, "reading/walker.ml", libraries=("unix",)),
                  flags=["--seed", 1, "--sample-words", 3000])


def test_the_first_screen_says_who_calls_a_helper(walker):
    text = gcblame("report", "--sort", "promoted", walker.path).stdout
    rows = re.findall(r"(\d+)% +Walker\.(\w+) +walker.ml:(\d+)",
                      text.split("Who calls Walker.map")[1])
    assert [(name, int(line)) for _, name, line in rows] == [
        (name, line_of("reading/walker.ml", name)) for name in ("wide", "narrow")]
    assert int(rows[0][0]) == pytest.approx(75, abs=5)  # 5 deviations of 2,000 samples


def test_an_inverted_tree_splits_a_function_among_its_callers(walker):
    nodes = report(walker.path, "--invert", "--focus", "Walker.map", "--sort", "words")["call_tree"]
    assert [(node["name"], node["depth"]) for node in nodes if node["depth"] < 2] == [
        ("Walker.map", 0), ("Walker.wide", 1), ("Walker.narrow", 1)]
    words = {node["name"]: node["total_words"] for node in nodes}
    assert words["Walker.wide"] == pytest.approx(15_000 * 300, rel=0.13)  # likewise
    assert words["Walker.wide"] + words["Walker.narrow"] == pytest.approx(words["Walker.map"],
                                                                          abs=2)
    text = gcblame("report", "--by", "stack", "--invert", "--sort", "words", walker.path).stdout
    assert re.search(r"  Walker.map\n.*  < Walker.wide\n", text) and "List.map" not in text
    assert "--by stack" in gcblame("report", "--by", "line", "--invert", status=2).stderr


@pytest.mark.parametrize("flags", [[], ["--invert"]])
def test_a_ladder_of_mutual_recursion_is_a_few_rows(walker, flags):
    def rungs(*more):
        return gcblame("report", "--by", "stack", "--sort", "words", *flags, *more,
                       walker.path).stdout.count("Walker.eval_all")
    assert 1 <= rungs("--top", 1000) <= 4
    assert flags or rungs("--top", 0) > 4


def test_a_pauses_stack_names_each_of_the_users_functions_once(walker):
    rows = gcblame("report", "--by", "pause", "--top", 0, "--focus", "Walker.eval_all",
                   walker.path).stdout
    stacks = set(re.findall(r"walker.ml:\d+ +(.*)", rows))
    assert stacks and stacks <= {"Walker.eval < Walker.eval_all < Walker",
                                 "Walker.eval_all < Walker.eval < Walker"}


def test_a_pause_has_the_time_of_day_that_the_program_saw(walker, tmp_path):
    before, after = map(float, walker.stdout.split())
    pause = max((pause for pause in report(walker.path, "--top", 0)["longest_pauses"]
                 if pause["reason"] == "explicit call"), key=lambda pause: pause["wall_s"])
    time = datetime.fromisoformat(pause["start_time"])
    assert before - 0.02 <= time.timestamp() <= after - pause["wall_s"] + 0.02

    in_india = datetime.utcfromtimestamp(time.timestamp() + 5.5 * 3600)
    text = gcblame("report", "--by", "pause", "--top", 0, "--from", "1ms", "--to", 1e4, walker.path,
                   env={"TZ": "IST-5:30"}).stdout
    assert in_india.strftime("%T.%f")[:-3] in text and " IST)" in text
    gcblame("export", "-f", "trace", "-o", tmp_path / "trace.json", walker.path)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert pause["start_time"] in [event["args"].get("time") for event in events]

    gcblame("merge", "-o", tmp_path / "sum.gcb", walker.path, walker.path)
    assert report(tmp_path / "sum.gcb")["longest_pauses"][0]["start_time"] is None
