"""Words per line, against arithmetic and the runtime's own counters."""

import shutil

import pytest

from harness import (BOTH_RUNTIMES, PROGRAMS, VERSIONS, build, compiler_environment, gcblame,
                     line_of, record, release, run, tool)
from subjects import assert_reconciled, assert_steps, awkward, exit_statistics

SOURCES = ["arithmetic_stubs.c", "arithmetic.ml"]
RUNS = 20_000


def message_words(length):
    """Of a marshalled List.init: a header of 20 bytes, a byte a cell, and each number's code."""
    size = 20 + sum(2 if n < 64 else 3 if n < 128 else 4 for n in range(length)) + 1
    return 1 + size // 8 + 1


# Each block has a header word; a string also has at least one byte of padding.
MINOR_WORDS = {
    "initialiser_pair": 3, "initialiser_six": 7,
    "cons": 3 * RUNS, "float": 2 * RUNS, "int64": 3 * RUNS, "wide": 21 * RUNS,
    "combined_some": 2 * RUNS, "combined_triple": 4 * RUNS, "combined_five": 6 * RUNS,
    "inlined": 2 * 3 * RUNS, "callback": 2 * RUNS, "between_floats": 3 * RUNS,
    "array_minor": 11 * RUNS, "bytes_minor": (1 + 104 // 8) * RUNS, "marshal_minor": 30 * RUNS,
    "stack_arguments": 8 * RUNS, "float_result": 3 * RUNS, "raises": 5 * RUNS,
    "around": (3 + 6) * RUNS, "custom": 3 * RUNS, "many": 10 * 2 * 200_000,
    "short_message": message_words(10),
}
DIRECT_WORDS = {
    "array_major": 1001 * RUNS, "bytes_major": (1 + 10_008 // 8) * RUNS,
    "marshal_major": 10 * 3 * 5000, "long_message": message_words(5000),
}


def assert_arithmetic(report, file="arithmetic.ml"):
    def words_by_line(key):
        found = {}
        for row in report["lines"]:
            if row["file"] == file and row[key]:
                found[row["line"]] = found.get(row["line"], 0) + row[key]
        return found

    def expected(words):
        return {line_of("arithmetic.ml", marker): count for marker, count in words.items()}

    assert words_by_line("minor_words") == expected(MINOR_WORDS)
    assert words_by_line("direct_major_words") == expected(DIRECT_WORDS)
    assert words_by_line("off_heap_bytes") == expected({"custom": 1000 * RUNS})
    assert report["gaps"] == []
    assert_reconciled(report)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("flags", [(), ("-compact",), ("-nodynlink", "-ccopt", "-no-pie")],
                         ids=["default", "compact", "not-pie"])
def test_every_line_matches_arithmetic(tmp_path, version, flags):
    report = record(tmp_path, build(version, *SOURCES, flags=("-g", *flags))).report
    assert_arithmetic(report)
    assert release(report["processes"][0]["ocaml_version"]) == release(version)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("settings", ["s=4k", "s=8M,b", "c"])
def test_words_do_not_depend_on_gc_settings(tmp_path, version, settings):
    report = record(tmp_path, build(version, *SOURCES), env={"OCAMLRUNPARAM": settings}).report
    if settings == "s=4k":  # its pauses can fill the ring between two reads; words are not in it
        report["gaps"] = [gap for gap in report["gaps"]
                          if "fell behind" not in gap and "could not be followed" not in gap]
    assert_arithmetic(report)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("flags", [(), ("-compact",)], ids=["default", "compact"])
def test_words_stay_exact_at_the_highest_sampling_rate(tmp_path, version, flags):
    program = build(version, *SOURCES, flags=("-g", *flags))
    report = record(tmp_path, program, flags=["--sample-words", "100"]).report
    assert_arithmetic({**report, "gaps": [gap for gap in report["gaps"] if "sampled" not in gap
                                          and "lost" not in gap]})


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("verb", ["stat", "record"])
def test_totals_are_those_that_the_runtime_prints(tmp_path, version, verb):
    program = build(version, *SOURCES)
    settings = {"OCAMLRUNPARAM": "v=0x400"}
    recording = record(tmp_path, program, verb=verb, env=settings)
    printed = exit_statistics(recording.stderr)
    totals, gc = recording.report["totals"], recording.report["gc"]
    assert totals["minor_words"] == printed["minor_words"]
    assert totals["promoted_words"] == printed["promoted_words"]
    assert totals["direct_major_words"] == printed["major_words"] - printed["promoted_words"]
    assert gc["minor_collections"] == printed["minor_collections"]
    assert gc["major_cycles"] == printed["major_collections"]
    assert printed == exit_statistics(run(program, env=settings).stderr)


@pytest.mark.parametrize("version", VERSIONS)
def test_without_debug_information_words_go_to_functions(tmp_path, version):
    recording = record(tmp_path, build(version, *SOURCES, flags=()))
    unlocated = {row["function"]: row["minor_words"] for row in recording.report["lines"]
                 if row["file"] is None and row["line"] is None}
    assert unlocated["Arithmetic.cons"] == 3 * RUNS
    assert unlocated["Arithmetic.combined"] == 12 * RUNS
    assert_reconciled(recording.report)
    assert "-g" in gcblame("report", recording.path).stdout


@pytest.mark.parametrize("version", VERSIONS)
def test_inlined_callers_are_in_the_stack(tmp_path, version):
    recording = record(tmp_path, build(version, *SOURCES), flags=["--sample-words", "1000"])
    users = [recording.function(f"Arithmetic.{name}_user", "total_words")
             for name in ["first", "second"]]
    # Each site runs in one caller only, so its samples are scaled to its exact words.
    assert users == pytest.approx([3 * RUNS, 3 * RUNS], rel=0.3)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("profile", ["dev", "release"])
def test_dune_builds(tmp_path, version, profile):
    (tmp_path / "bin").mkdir()
    for source in SOURCES:
        shutil.copy(PROGRAMS / source, tmp_path / "bin")
    (tmp_path / "dune-project").write_text("(lang dune 2.0)\n")
    (tmp_path / "bin" / "dune").write_text(
        "(executable (name arithmetic) (flags :standard -w -a)\n"
        " (foreign_stubs (language c) (names arithmetic_stubs)))\n")
    run(tool("dune"), "build", "--root", tmp_path, "--profile", profile, "bin/arithmetic.exe",
        env=compiler_environment(version))
    report = record(tmp_path, tmp_path / "_build/default/bin/arithmetic.exe").report
    assert_arithmetic(report, "bin/arithmetic.ml")
    assert "Arithmetic.cons" in [row["function"] for row in report["lines"]]


@pytest.mark.parametrize("version", VERSIONS)
def test_a_run_that_never_collects_has_words_and_no_pauses(tmp_path, version):
    recording = record(tmp_path, awkward(version), "brief")
    assert_steps(recording, 100)
    assert_reconciled(recording.report)
    assert recording.report["gc"]["minor_collections"] == 0
    assert recording.report["gc"]["pause_s"] == {"p50": None, "p99": None, "max": None}


@pytest.mark.parametrize("version", VERSIONS)
def test_slices_of_a_bigarray_add_no_off_heap_bytes(tmp_path, version):
    lines = record(tmp_path, awkward(version), "bigarrays").report["lines"]
    made = [row["off_heap_bytes"] for row in lines
            if row["file"] in ["bigarray.ml", "awkward.ml"]]
    assert sum(made) == 100 * 10_000 * 8


@pytest.mark.parametrize("version", VERSIONS)
def test_an_allocation_that_an_exception_interrupts_is_not_counted(tmp_path, version):
    recording = record(tmp_path, awkward(version), "raising-finalisers")
    assert recording.line("awkward.ml", "interrupted", "minor_words") == 3 * int(recording.stdout)
    assert recording.report["finaliser_cpu_s"] >= 20 * 0.005
