"""gcblame html as a command. test_browser.py tests what a page shows."""

import base64
import json
import re
import zlib

import pytest

from harness import ROOT, SYSTEM_VERSION, build, gcblame, record

SOURCE = "let () = for i = 1 to 1000 do ignore (Sys.opaque_identity (Random.bits (), i)) done\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("html")
    (folder / "pairs.ml").write_text(SOURCE)
    record(folder, build(SYSTEM_VERSION, folder / "pairs.ml"), name="gcblame.gcb")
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
    (source,) = data_of(page)["sources"]
    assert source["file"] == "pairs.ml" and source["lines"] == SOURCE.splitlines()
    assert source["warning"] is None


@pytest.mark.parametrize("arguments, message", [
    (["html"], "name the page to write"),
    (["html", "-o", "gcblame.gcb"], "is the profile itself"),
    (["html", "-o", "no/page.html"], "No such file"),
    (["html", "-o", "/dev/full"], "No space left"),
    (["html", "-o", "page.html", "a.gcb", "b.gcb"], "use gcblame diff --html"),
    (["html", "-o", "page.html", "pairs.ml"], "pairs.ml"),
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
