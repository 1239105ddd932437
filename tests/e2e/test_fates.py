"""Estimates of promoted and live words, against programs whose survival is known by arithmetic."""

import json
import math

import pytest

from harness import BOTH_RUNTIMES, MULTICORE, Recording, build, gcblame, line_of, record
from subjects import start, wait_until

LINE_WORDS = 3_000_000
SURVIVAL = {"none": 0, "hundredth": 0.01, "tenth": 0.1, "all": 1}


def errors_off(recording, source, marker, key, truth):
    """How many of its own standard errors the estimate is from the truth."""
    distance = abs(recording.line(source, marker, key) - truth)
    return distance and distance / max(recording.line(source, marker, key + "_error"), 1)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_survival_and_live_sets_are_within_their_stated_error_over_many_seeds(version, tmp_path):
    program = build(version, "survival.ml")
    seeds = range(1, 21)
    promoted, live = [], []
    mean_tenth = capped_runs = 0
    for seed in seeds:
        recording = record(tmp_path, program, *["compact"] * (seed % 2),
                           flags=["--seed", seed, "--sample-words", 3000])
        lines = recording.report["lines"]
        assert all(row["promoted_words"] <= row["minor_words"] for row in lines)
        assert sum(row["promoted_words"] for row in lines) == pytest.approx(
            recording.report["totals"]["promoted_words"], abs=len(lines))
        # A line's estimate stops at the words that it allocated. The sum of the samples does not.
        assert all(row["live_words"] <= row["words"] for row in lines)
        excess = recording.report["selected"]["live_words"] - sum(r["live_words"] for r in lines)
        is_capped = any(0 < row["live_words"] == row["words"] for row in lines)
        assert excess == 0 or (excess > 0 and is_capped)
        capped_runs += excess > 0
        for marker, rate in SURVIVAL.items():
            truth = rate * LINE_WORDS
            promoted.append(errors_off(recording, "survival.ml", marker, "promoted_words", truth))
            live.append(errors_off(recording, "survival.ml", marker, "live_words", truth))
            # An error that rests on five samples is itself uncertain, so this bound is from
            # arithmetic: no sample weighs more than twice the gap.
            for key in "promoted_words", "live_words":
                assert abs(recording.line("survival.ml", marker, key) - truth) <= 6 * math.sqrt(
                    max(truth, 2 * 3000) * 2 * 3000)
        assert recording.line("survival.ml", "dropped", "live_words") == 0
        assert recording.line("survival.ml", "tenth", "promoted_words_error") < 0.01 * LINE_WORDS
        mean_tenth += recording.line("survival.ml", "tenth", "promoted_words") / len(seeds)

    # Of 80 estimates, 4 are expected to be more than two errors off.
    for distances in promoted, live:
        assert sum(distance > 2 for distance in distances) <= 14
    assert capped_runs > 0
    assert mean_tenth == pytest.approx(0.1 * LINE_WORDS, rel=0.05)


def test_fates_are_followed_across_domains_and_their_end(tmp_path):
    source = "survival_domains.ml"
    recording = record(tmp_path, build(MULTICORE, source),
                       flags=["--sample-words", 3000, "--seed", 1])
    for key in "promoted_words", "live_words":
        assert errors_off(recording, source, "tenth", key, 3 * 0.1 * LINE_WORDS) < 5
        assert recording.line(source, "tenth", key + "_error") < 0.03 * LINE_WORDS


def cycles_saved(path):
    result = gcblame("report", "--json", path, status=None)
    return 0 if result.returncode else json.loads(result.stdout)["gc"]["major_cycles"]


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_a_leak_that_starts_late_at_a_hot_line_is_the_only_one_growing(version, tmp_path):
    recording = Recording(tmp_path / "profile.gcb", "", "")
    with start("record", "-o", recording.path, "--sample-words", 3000, "--seed", 1, "--",
               build(version, "late_leak.ml")) as recorder:
        # An interval keeps one census, so each batch gets an interval of its own.
        for order in ["renew"] * 7 + ["leak"] * 5:
            print(order, file=recorder.stdin)
            cycles = int(recorder.stdout.readline())
            wait_until(lambda: cycles_saved(recording.path) >= cycles)
        recorder.communicate()
    hot = line_of("late_leak.ml", "hot")
    (growing,) = recording.report["growing"]
    assert growing["line"] == hot
    assert growing["to_words"] > 2 * growing["from_words"]
    text = gcblame("report", "--by", "live", recording.path).stdout
    assert f"late_leak.ml:{hot}" in text.split("Still growing")[1]


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_boxes_are_told_by_their_tags(version, tmp_path):
    recording = record(tmp_path, build(version, "boxes.ml"))
    truth = {"float": (2_000_000, 0), "int64": (0, 3_000_000), "int32": (0, 3_000_000),
             "nativeint": (0, 3_000_000), "plain": (0, 0)}
    for marker, words in truth.items():
        assert (recording.line("boxes.ml", marker, "boxed_float_words"),
                recording.line("boxes.ml", marker, "boxed_int_words")) == words

    (partial,) = [row for row in recording.report["callers"] if row["function"] == "Boxes.partial"]
    assert partial["line"] == line_of("boxes.ml", "partial")
    assert "partial application" in partial["via"]
    assert partial["words"] == pytest.approx(5_000_000, rel=0.01)

    text = gcblame("report", "--by", "boxed", recording.path).stdout
    assert "Boxes.half" in text and "Boxes.plain" not in text and "[@inline]" in text
