"""gcblame html as a command. test_browser.py tests what a page shows."""

import base64
import json
import re
import zlib

import pytest

from harness import ROOT, SYSTEM_VERSION, build, gcblame, record

# Every path through these functions is a stack of its own: over a million in all.
BRANCHING = """
let[@inline never] rec go n path =
  if n = 0 then Obj.size (Sys.opaque_identity (Obj.repr (Array.make 20 path)))
  else if path land 1 = 0 then 1 + left (n - 1) (path lsr 1) else 1 + right (n - 1) (path lsr 1)
and[@inline never] left n path = 1 + go n path
and[@inline never] right n path = 1 + go n path
let () = for _ = 1 to int_of_string Sys.argv.(1) do ignore (go 30 (Random.bits ())) done
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("html")
    (folder / "branching.ml").write_text(BRANCHING)
    record(folder, build(SYSTEM_VERSION, folder / "branching.ml"), 1000, name="gcblame.gcb")
    return folder


def data_of(page):
    (text,) = re.findall(r'id="data">([^<]*)', page)
    return json.loads(zlib.decompress(base64.b64decode(text)))


def test_source_enters_a_page_only_from_a_root(folder, tmp_path):
    assert data_of(gcblame("html", "-o", "-", cwd=folder).stdout)["sources"] == []

    elsewhere = gcblame("html", "-o", "-", "--source-root", tmp_path, cwd=folder)
    assert data_of(elsewhere.stdout)["sources"] == []
    assert "no file of the profile is under --source-root" in elsewhere.stderr

    (folder / "random.ml").write_text("(* Not the standard library's. *)")
    page = gcblame("html", "-o", "-", "--source-root", ".", cwd=folder).stdout
    assert data_of(page)["sources"] == [{"file": "branching.ml", "lines": BRANCHING.splitlines()}]


def test_rare_stacks_are_folded_and_keep_their_words(folder, tmp_path):
    recording = record(tmp_path, build(SYSTEM_VERSION, folder / "branching.ml"), 300_000,
                       flags=["--sample-words", "300"])
    data = data_of(gcblame("html", "-o", "-", recording.path).stdout)
    assert data["has_rare_calls"] and len(data["nodes"]["name"]) < 200_000
    on_stacks = sum(sum(each["parts"][0]["cells"]["value"]) for each in data["slices"])
    assert on_stacks == pytest.approx(recording.report["totals"]["minor_words"], rel=0.005)


@pytest.mark.parametrize("arguments, message", [
    (["html"], "name the page to write"),
    (["html", "-o", "gcblame.gcb"], "is the profile itself"),
    (["html", "-o", "no/page.html"], "No such file"),
    (["html", "-o", "/dev/full"], "No space left"),
    (["html", "-o", "page.html", "a.gcb", "b.gcb"], "use gcblame diff --html"),
    (["html", "-o", "page.html", "branching.ml"], "branching.ml"),
    (["html", "-o", "page.html", "--source-root", "nowhere"], "nowhere"),
    (["html", "-o", "page.html", "--from", "1000"], "nothing was recorded in that range"),
    (["diff", "--html", "gcblame.gcb", "gcblame.gcb", "gcblame.gcb"], "is the profile itself"),
    (["diff", "--html", "page.html", "--json", "gcblame.gcb", "gcblame.gcb"], "leave out --json"),
])
def test_a_mistake_is_named_and_nothing_is_lost(folder, arguments, message):
    profile = (folder / "gcblame.gcb").read_bytes()
    assert message in gcblame(*arguments, cwd=folder, status=2).stderr
    assert (folder / "gcblame.gcb").read_bytes() == profile and not (folder / "page.html").exists()


def test_the_lock_file_works_with_any_registry():
    packages = json.loads((ROOT / "web" / "package-lock.json").read_text())["packages"]
    assert [name for name, package in packages.items() if "resolved" in package] == []
