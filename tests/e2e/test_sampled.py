"""Sampled mode: estimates against arithmetic, and a program that cannot tell."""

import re

import pytest

from harness import (BOTH_RUNTIMES, MULTICORE, PROGRAMS, SYSTEM_VERSION, VERSIONS, build, gcblame,
                     line_of, record, run)
from subjects import assert_steps, awkward, estimate_of, exit_statistics
from test_words import DIRECT_WORDS, MINOR_WORDS, RUNS, SOURCES
from visits import attached, build_plugin, changed_code_bytes, need_tracing, visited

# Probes then come every 100 words.
DENSE = ["--sampled", "--sample-words", 400]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("flags, settings", [((), ""), (("-compact",), "s=4k")],
                         ids=["default", "compact-and-small"])
def test_every_line_is_near_arithmetic(tmp_path, version, flags, settings):
    program = build(version, *SOURCES, flags=("-g", *flags))
    recording = record(tmp_path, program, flags=DENSE, env={"OCAMLRUNPARAM": settings})
    for marker, words in MINOR_WORDS.items():
        assert recording.line("arithmetic.ml", marker, "minor_words") == estimate_of(words, 100)
    for marker, words in DIRECT_WORDS.items():
        assert recording.line("arithmetic.ml", marker, "direct_major_words") == words
    assert recording.line("arithmetic.ml", "custom", "off_heap_bytes") == 1000 * RUNS
    known = {line_of("arithmetic.ml", marker) for marker in [*MINOR_WORDS, *DIRECT_WORDS]}
    assert {row["line"] for row in recording.report["lines"]
            if row["file"] == "arithmetic.ml" and row["words"]} <= known


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("flags", [(), ("-g", "-nodynlink", "-ccopt", "-no-pie")],
                         ids=["no-g", "not-pie"])
def test_functions_are_named_however_the_program_was_linked(tmp_path, version, flags):
    recording = record(tmp_path, build(version, *SOURCES, flags=flags), flags=DENSE)
    assert recording.function("Arithmetic.wide", "words") == estimate_of(21 * RUNS, 100)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("settings", ["v=0x400", "v=0x400,s=4k"])
def test_it_collects_exactly_as_it_does_alone(tmp_path, version, settings):
    environment = {"OCAMLRUNPARAM": settings}
    for program in build(version, *SOURCES), build(version, "survival.ml"):
        recording = record(tmp_path, program, flags=DENSE, env=environment)
        printed = exit_statistics(recording.stderr)
        assert printed == exit_statistics(run(program, env=environment).stderr)
        assert recording.report["totals"]["minor_words"] == printed["minor_words"]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("rate", ["1e-5", "1e-2"])
def test_a_programs_own_memprof_hears_what_it_does_alone(tmp_path, version, rate):
    program = build(version, "work.ml", "sampled/own_memprof.ml")
    recording = record(tmp_path, program, rate, flags=DENSE)
    assert int(recording.stdout.split()[0]) > 20
    assert recording.stdout == run(program, rate).stdout
    # Memprof watches 400,000 pairs, and allocates 5 words there for each that it samples.
    records = 400_000 * (1 - (1 - float(rate)) ** 3)
    assert recording.line("work.ml", "pair", "minor_words") == estimate_of(3e6 + 5 * records, 100)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("case", [[], ["compact"]], ids=["major", "compact"])
def test_fates_are_followed(tmp_path, version, case):
    recording = record(tmp_path, build(version, "survival.ml"), *case,
                       flags=["--sampled", "--sample-words", 2000])
    for marker, share in {"none": 0, "tenth": 0.1, "all": 1}.items():
        for key in "promoted_words", "live_words":
            assert recording.line("survival.ml", marker, key) == estimate_of(share * 3e6, 2000)
    assert recording.line("survival.ml", "dropped", "live_words") == 0


@pytest.mark.parametrize("version", VERSIONS)
def test_attaching_patches_only_the_runtime_and_gives_the_trigger_back(tmp_path, version):
    need_tracing()
    with visited(version) as program:
        for _ in range(2):
            with attached(program.pid, tmp_path, flags=DENSE) as recording:
                program.ask("triples", 50_000)  # which does not fill the minor heap
                assert 0 < changed_code_bytes(program.pid) < 100 * 6
            assert changed_code_bytes(program.pid) == 0
            assert recording.line("visited.ml", "triple", "minor_words") == estimate_of(2e5, 100)
            program.ask("triples", 100_000)


def test_a_brief_stage_gets_its_samples_beside_a_dear_one(tmp_path, mode):
    """At worst it is probed every 15,000 words, and so 80 times, give or take 9."""
    recording = record(tmp_path, build(SYSTEM_VERSION, "sampled/stages.ml"))
    assert recording.function("Stages.render", "total_samples") >= 80 - 4 * 9
    assert recording.function("Stages.render", "total_words") == estimate_of(1.2e6, 15_000)
    assert recording.function("Stages.render", "total_words_error") < 0.2 * 1.2e6


def test_every_output_says_that_words_are_estimates(tmp_path):
    recording = record(tmp_path, build(SYSTEM_VERSION, *SOURCES), flags=DENSE)
    report = recording.report
    assert report["mode"] == "sampled" and report["totals"]["unattributed_minor_words"] is None
    assert all(row["words_error"] > 0 for row in report["lines"][:3] if row["minor_words"] > 1000)
    # The probes are scaled to the runtime's total. Each row is rounded.
    assert sum(row["minor_words"] for row in report["lines"]) == pytest.approx(
        report["totals"]["minor_words"], abs=len(report["lines"]))
    views = [["report", "--by", view] for view in ("caller", "line", "function", "module", "stack")]
    for command in [*views, ["annotate", PROGRAMS / "arithmetic.ml"],
                    ["export", "--format", "callgrind", "-o", "/dev/stdout"]]:
        text = " ".join(gcblame(*command, recording.path).stdout.split())
        assert "words by line are estimates" in text
        assert "are exact" not in text and "exact words" not in text


def test_a_figure_from_few_samples_says_so_and_the_advice_helps(tmp_path, mode):
    def lines(gap):
        recording = record(tmp_path, build(SYSTEM_VERSION, "survival.ml"),
                           flags=["--sample-words", gap, "--seed", 1])
        text = gcblame("report", "--by", "line", "--sort", "promoted", recording.path).stdout
        return " ".join(text.split())

    advice = re.search(r"A figure with \? rests on too few samples.*?--sample-words (\d+)",
                       lines(2_000_000))
    assert "too few samples" not in lines(advice[1])


def test_stated_errors_cover_the_truth(tmp_path, mode):
    """Two errors cover 95%. Of 60 such figures, chance leaves 11 outside once in 10,000 times."""
    truths = {("all", "words"): 3e6, ("tenth", "promoted_words"): 3e5, ("all", "live_words"): 3e6}
    outside = 0
    for seed in range(1, 21):
        recording = record(tmp_path, build(SYSTEM_VERSION, "survival.ml"),
                           flags=["--sample-words", 5000, "--seed", seed])
        for (marker, key), truth in truths.items():
            value, error = (recording.line("survival.ml", marker, name)
                            for name in (key, key + "_error"))
            assert error < 0.2 * truth
            outside += abs(value - truth) > 2 * error
    assert outside <= 10


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_a_long_ladder_of_recursion_keeps_its_root_and_each_kind_of_step(tmp_path, version, mode):
    recording = record(tmp_path, build(version, "work.ml", "sampled/ladder.ml"))
    steps = recording.function("Work.steps", "total_words")
    for name in "outermost", "first", "second", "detour", "third":
        assert recording.function(f"Ladder.{name}", "total_words") == pytest.approx(steps, rel=0.05)
    assert steps == estimate_of(800_000)


def test_cpu_samples_and_sampled_words_name_the_same_frames(tmp_path, mode):
    recording = record(tmp_path, awkward(MULTICORE), "selects", flags=["--cpu"])
    assert_steps(recording)


def test_a_file_that_is_rewritten_meanwhile_gives_no_wrong_name(tmp_path):
    need_tracing()
    with visited(SYSTEM_VERSION) as program:
        plugin = build_plugin(SYSTEM_VERSION, tmp_path)
        program.ask("load", plugin)
        with attached(program.pid, tmp_path, flags=DENSE) as recording:
            with open(plugin, "ab") as file:
                file.write(b"more")
            program.ask("plugin", 100_000)
    report = recording.report
    assert any("rewritten" in gap for gap in report["gaps"])
    assert "(unnamed function)" in [row["function"] for row in report["lines"]]


def test_the_two_modes_exclude_each_other():
    assert "choose one" in gcblame("record", "--exact", "--sampled", "true", status=125).stderr
