"""annotate puts figures on the right lines of the right file."""

import os
import re
import shutil

import pytest

from harness import BOTH_RUNTIMES, PROGRAMS, SYSTEM_VERSION, build, gcblame, record, run, tool

SOURCE = PROGRAMS / "sharing" / "parser.ml"
N = 1_000_000
LOOP = b"let () = for i = 1 to 1000 do ignore (Sys.opaque_identity (i, i)) done"


def margins(text):
    """For each line number: its figures by heading, and its text under "source"."""
    lines = text.split("\n\n")[1].split("\n")
    headings = list(re.finditer(r"of \w+|\w+", lines[0]))
    rows = {}
    for line in lines[1:]:
        starts = [0] + [heading.end() for heading in headings]
        row = {heading[0]: line[start:heading.end()].strip()
               for start, heading in zip(starts, headings)}
        if row["line"]:
            rows[int(row["line"])] = {**row, "source": line[starts[-1] + len("  | "):]}
    return rows


def annotate(*arguments, **options):
    return margins(gcblame("annotate", *arguments, **options).stdout)


def words_by_line(rows):
    return {number: row["words"] for number, row in rows.items() if row["words"]}


def marked(rows, marker):
    (row,) = [row for row in rows.values() if f"@{marker} " in row["source"]]
    return row


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_each_line_has_its_words_promotion_and_blame(version, tmp_path):
    recording = record(tmp_path, build(version, SOURCE), N, flags=["--seed", 1])
    rows = annotate(SOURCE, recording.path)
    assert [row["source"] for row in rows.values()] == SOURCE.read_text().splitlines()
    assert [marked(rows, name)["words"] for name in ("triple", "inlined", "kept", "inliner")] == [
        "4,000,000", "3,000,000", "300,000", ""]
    assert float(marked(rows, "kept")["promoted"][:-1]) > 90
    assert float(marked(rows, "triple")["promoted"].strip("<%")) < 5
    assert marked(rows, "nest")["promoted"] == "direct"
    assert marked(rows, "library")["library"] == "6.0M"
    (kept,) = [row for row in recording.report["callers"]
               if (row["file"], str(row["line"])) == ("parser.ml", marked(rows, "kept")["line"])]
    assert float(marked(rows, "kept")["of GC"][:-1]) == pytest.approx(
        100 * kept["share_of_gc"], abs=0.5)


def record_text(folder, text, name="text.ml"):
    (folder / name).write_bytes(text)
    return record(folder, build(SYSTEM_VERSION, folder / name)).path


@pytest.mark.parametrize("text, shown", [
    (b"(* a *)\r\n\r\n" + LOOP + b"\r\n", ["(* a *)", "", LOOP.decode()]),
    (b"(* a\rb *)\r\r\n\x0c\n" + LOOP, [r"(* a\x0db *)", r"\x0c", LOOP.decode()]),
    (b"(*\ta\t*)\n\t\n\t" + LOOP + b"\n", ["(*      a       *)", " " * 8, " " * 8 + LOOP.decode()]),
    (b"(* caf\xe9 *)\n(* caf\xc3\xa9 *)\n" + LOOP, ["(* café *)", "(* café *)", LOOP.decode()]),
    (b"(* \x1b[2J \x00 \x9b *)\n(* \xe2\x80\xa8 *)\n" + LOOP,
     [r"(* \x1b[2J \x00 \xc2\x9b *)", r"(* \xe2\x80\xa8 *)", LOOP.decode()]),
], ids=["crlf", "lone cr, no final newline", "tabs", "latin-1", "control codes"])
def test_source_as_people_save_it_annotates_on_the_right_line(text, shown, tmp_path):
    rows = annotate(tmp_path / "text.ml", record_text(tmp_path, text))
    assert [row["source"] for row in rows.values()] == shown
    assert words_by_line(rows) == {3: "3,000"}


def test_context_keeps_the_lines_near_figures(tmp_path):
    profile = record_text(tmp_path, b"\n" * 10 + LOOP + b"\n" * 10)
    assert list(annotate("-C2", tmp_path / "text.ml", profile)) == [9, 10, 11, 12, 13]


def test_an_edited_source_gets_a_warning(tmp_path):
    source, profile = tmp_path / "text.ml", record_text(tmp_path, b"\n\n" + LOOP)
    assert "Warning" not in gcblame("annotate", source, profile).stdout
    os.utime(source, (0, 2 ** 32))
    assert "newer than the profile" in gcblame("annotate", source, profile).stdout
    source.write_text("\n")
    assert "not the source that was built" in gcblame("annotate", source, profile).stdout


def test_the_standard_librarys_file_is_not_the_users_of_the_same_name(tmp_path):
    profile = record_text(tmp_path, b'# 2 "list.ml"\n' + LOOP + b"\nlet _ = List.init 99 abs\n")
    shutil.copy(tmp_path / "text.ml", tmp_path / "list.ml")
    text = gcblame("annotate", tmp_path / "list.ml", profile).stdout
    assert "list.ml    3,000 words" in text and "lacks" not in text


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Two libraries that each have a util.ml, a generated module, and an unused namesake."""
    root = tmp_path_factory.mktemp("project")
    files = {
        "dune-project": b"(lang dune 2.0)", "unused/util.ml": b"",
        "a/dune": b"(library (name a) (library_flags -linkall))", "a/util.ml": LOOP,
        "b/dune": b"(library (name b) (library_flags -linkall))", "b/util.ml": b"\n" + LOOP,
        "bin/dune": b"(executable (name main) (libraries a b)) (rule (copy template main.ml))",
        "bin/template": b"\n\n" + LOOP}
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(text)
    run(tool("dune"), "build", "--root", root, "bin/main.exe")
    record(root, root / "_build/default/bin/main.exe", name="gcblame.gcb")
    return root


@pytest.mark.parametrize("folder, source, line", [
    (".", "a/util.ml", 1), (".", "./b/util.ml", 2), ("b", "util.ml", 2), ("b", "../a/util.ml", 1),
    (".", "_build/default/b/util.ml", 2), (".", "main.ml", 3), ("unused", "a/util.ml", 1),
])
def test_dune_paths_lead_to_the_right_file(project, folder, source, line):
    rows = annotate(source, project / "gcblame.gcb", cwd=project / folder)
    assert words_by_line(rows) == {line: "3,000"}


@pytest.mark.parametrize("arguments, message", [
    (["util.ml"], "give more of its path"),
    (["unused/util.ml"], "which is not unused/util.ml"),
    (["other.ml"], "has no line of other.ml"),
    (["--source-root", "a", "main.ml"], "cannot find bin/main.ml"),
    (["--source-root", "dune-project", "main.ml"], "Not a directory"),
])
def test_the_wrong_file_is_never_annotated(project, arguments, message):
    assert message in gcblame("annotate", *arguments, cwd=project, status=2).stderr


def annotate_named(folder, name, status=0):
    """Annotates a program whose profile calls its source `name`, with folder/root as the root."""
    profile = record_text(folder, b'# 1 "' + os.fsencode(name) + b'"\n' + LOOP)
    return gcblame("annotate", "--source-root", folder / "root", os.path.basename(name), profile,
                   cwd="/", status=status)


@pytest.mark.parametrize("name", [
    "/workspace_root/src/x.ml", "_build/default/src/x.ml", "/ci/_build/release/src/x.ml",
    "_build/.sandbox/0a1b/default/src/x.ml", "/another/machine/src/x.ml", "{root}/src/x.ml",
    "src/../src/x.ml", "src/\udcff \x1b;.ml",
])
def test_a_name_is_found_under_the_root(name, tmp_path):
    (tmp_path / "root/src").mkdir(parents=True)
    (tmp_path / "root/src" / os.path.basename(name)).write_text("found")
    text = annotate_named(tmp_path, name.format(root=tmp_path / "root")).stdout
    assert margins(text)[1]["source"] == "found" and "\x1b" not in text


@pytest.mark.parametrize("name", [
    "../rootless/x.ml", "{folder}/rootless/x.ml", "/workspace_root/../rootless/x.ml",
    "_build/default/../rootless/x.ml", "folder_link/x.ml", "link.ml", ".hidden/x.ml", "pipe.ml",
])
def test_nothing_outside_the_root_is_read(name, tmp_path):
    root = tmp_path / "root"
    for folder in (root / ".hidden", tmp_path / "rootless"):
        folder.mkdir(parents=True)
        (folder / "x.ml").write_text("private")
    (root / "folder_link").symlink_to("../rootless")
    (root / "link.ml").symlink_to("../rootless/x.ml")
    os.mkfifo(root / "pipe.ml")
    result = annotate_named(tmp_path, name.format(folder=tmp_path), status=2)
    assert "cannot find" in result.stderr and result.stdout == ""


def test_a_huge_file_is_refused(tmp_path):
    profile = record_text(tmp_path, LOOP)
    os.truncate(tmp_path / "text.ml", 17 << 20)
    assert "too large" in gcblame("annotate", tmp_path / "text.ml", profile, status=2).stderr
