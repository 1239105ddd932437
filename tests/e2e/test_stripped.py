"""Static programs with no symbols at all, against the same file with its symbols."""

import pytest

from harness import INDEXER, MULTICORE, SYSTEM_VERSION, build, debian_root, gcblame, record, run
from platforms import PLATFORMS, linked_for
from subjects import STEPS, exit_statistics
from visits import ask, attached, changed_code_bytes, need_tracing, started

STATIC = [each for each in PLATFORMS if each[1].startswith("static")]


def stripped(folder, program):
    run("strip", "-o", folder / "stripped", program)
    return folder / "stripped"


def obedient(version, kind):
    return build(version, "work.ml", "harm/obedient.ml", libraries=["unix", "threads"],
                 **linked_for(version, kind))


def words_by_line(figures):
    return {(row["file"], row["line"]): row["minor_words"] for row in figures["lines"]
            if row["file"] and row["minor_words"]}


@pytest.mark.parametrize("version, kind", STATIC)
def test_the_example_has_the_same_words_collections_and_culprit(tmp_path, version, kind):
    program = build(version, *INDEXER, **linked_for(version, kind))
    named = record(tmp_path, program, 60, name="named.gcb").report
    recording = record(tmp_path, stripped(tmp_path, program), 60, env={"OCAMLRUNPARAM": "v=0x400"})
    figures, truth = recording.report, exit_statistics(recording.stderr)
    found, all_words = words_by_line(figures), words_by_line(named)
    assert all(words <= all_words[line] for line, words in found.items())  # less those of C
    for line in ("index.ml", 10), ("index.ml", 14), ("index.ml", 15), ("score.ml", 15):
        assert found[line] == all_words[line]
    assert sum(found.values()) > 0.8 * sum(all_words.values())
    assert figures["totals"]["unattributed_minor_words"] > 0
    assert figures["gc"]["minor_collections"] == truth["minor_collections"]
    assert figures["gc"]["major_cycles"] == truth["major_collections"]
    assert figures["totals"]["promoted_words"] == truth["promoted_words"]
    assert figures["gc"]["phases_s"]["minor"] > 0 and figures["gc"]["phases_s"]["mark"] > 0
    assert (figures["callers"][0]["file"], figures["callers"][0]["line"]) == ("index.ml", 14)
    assert any("static and stripped" in gap for gap in figures["gaps"])


@pytest.mark.parametrize("version, kind", STATIC)
def test_threads_and_children_are_counted(tmp_path, version, kind, mode):
    recording = record(tmp_path, stripped(tmp_path, obedient(version, kind)), flags=["--cpu"],
                       input=f"fork {STEPS}\nthreads {STEPS}\n")
    assert recording.stdout == "ok\nok\nfinished\n" and len(recording.report["processes"]) == 2
    assert recording.line("work.ml", "pair", "minor_words") == 3 * 2 * STEPS


@pytest.mark.parametrize("version", [SYSTEM_VERSION, MULTICORE])
def test_closures_are_marshalled_to_plain_runs(tmp_path, version):
    program = stripped(tmp_path,
                       build(version, "closures.ml", **linked_for(version, "static-glibc")))
    record(tmp_path, program, "write", tmp_path / "closure")
    assert run(program, "read", tmp_path / "closure").stdout


@pytest.mark.parametrize("version, kind", STATIC)
def test_attaching_works_on_ocaml_4_and_is_refused_on_5(tmp_path, version, kind):
    need_tracing()
    with started(stripped(tmp_path, obedient(version, kind))) as process:
        assert ask(process, "work 1\n") == "ok\n"
        assert "roots cannot be found" in gcblame("heap", "--pid", process.pid, status=125).stderr
        if version == MULTICORE:
            assert "start it under gcblame" in gcblame("stat", "-p", process.pid, status=125).stderr
        else:
            with attached(process.pid, tmp_path) as recording:
                assert ask(process, f"work {STEPS}\n") == "ok\n"
            assert recording.line("work.ml", "pair", "minor_words") == 3 * STEPS
        assert changed_code_bytes(process.pid) == 0 and ask(process, "work 1\n") == "ok\n"


@pytest.mark.parametrize("text, what", [(b"minor_collections: ", "the way out"),
                                        (b"Recompacting heap", "the collector"),
                                        (b"4.13.1", "its version")])
def test_it_runs_untouched_if_anything_is_not_found(tmp_path, text, what):
    program = stripped(tmp_path, obedient(SYSTEM_VERSION, "static-glibc"))
    program.write_bytes(program.read_bytes().replace(text, b"x" * len(text)))
    result = gcblame("stat", "--", program, input="work 1\n", status=125)
    assert result.stdout == "ok\nfinished\n" and f"cannot be sure of {what};" in result.stderr


def test_a_packed_program_is_refused_by_name(tmp_path):
    need_tracing()
    upx = debian_root("upx")
    libraries = upx / "usr/lib/x86_64-linux-gnu"
    program = stripped(tmp_path, obedient(SYSTEM_VERSION, "static-glibc"))
    run(libraries / "ld-linux-x86-64.so.2", "--library-path", libraries, upx / "usr/bin/upx-ucl",
        "-1", program)
    result = gcblame("stat", "--", program, input="", status=125)
    assert result.stdout == "finished\n" and "packed with UPX" in result.stderr
    with started(program) as process:
        assert ask(process, "work 1\n") == "ok\n"
        assert "packed with UPX" in gcblame("stat", "--pid", process.pid, status=125).stderr
