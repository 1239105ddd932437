"""Who is blamed for GC time, in programs built so that the answer is plain."""

import math

import pytest

from harness import BOTH_RUNTIMES, build, gcblame, line_of, record, report

pytestmark = pytest.mark.parametrize("version", BOTH_RUNTIMES)


def caller(figures, marker):
    (row,) = [row for row in figures["callers"]
              if (row["file"], row["line"]) == ("culprit.ml", line_of("culprit.ml", marker))]
    return row


def reason(figures, name):
    (row,) = [row for row in figures["gc"]["reasons"] if row["reason"] == name]
    return row


def test_blame_follows_what_survives_whatever_the_minor_heap(version, tmp_path):
    for size in "256k", "250k":
        figures = record(tmp_path, build(version, "culprit.ml"), flags=["--seed", 1],
                         env={"OCAMLRUNPARAM": f"s={size}"}).report
        churn, remember = caller(figures, "churn"), caller(figures, "remember")
        assert churn["words"] > 4 * remember["words"]
        assert remember["share_of_gc"] > 4 * churn["share_of_gc"]
        assert figures["callers"][0] == remember
        assert remember["via"] == "Stdlib.Hashtbl.add"
        assert figures["lines"][0]["file"] == "set.ml"
        blamed = sum(row["share_of_gc"] for row in figures["callers"])
        assert blamed + figures["gc"]["unblamed_share"] == pytest.approx(1)


def test_explicit_collections_are_blamed_on_their_callers(version, tmp_path):
    figures = record(tmp_path, build(version, "culprit.ml"), "explicit").report
    rows = [caller(figures, marker) for marker in ("full_major", "compact", "set")]
    assert all(row["explicit_gc_s"] > 0 for row in rows)
    spent_s = reason(figures, "explicit call")["cpu_s"]
    assert sum(row["triggered_gc_s"] for row in rows) == pytest.approx(spent_s, rel=0.01)
    assert 0.499 < sum(row["explicit_gc_s"] for row in rows) / spent_s < 1.001
    assert "Gc.full_major" in figures["hints"][0]
    longest = figures["longest_pauses"][0]
    assert longest["wall_s"] == figures["gc"]["pause_s"]["max"]
    assert all(pause["stack"][0]["function"] in [row["function"] for row in rows]
               for pause in figures["longest_pauses"] if pause["reason"] == "explicit call")


def test_off_heap_pressure_is_blamed_on_the_bigarrays(version, tmp_path):
    figures = record(tmp_path, build(version, "culprit.ml"), "off-heap").report
    bigarray = caller(figures, "bigarray")
    assert bigarray["off_heap_bytes"] == pytest.approx(400 * 1_000_000, rel=0.01)
    assert figures["callers"][0] == bigarray
    assert any("outside the heap" in hint for hint in figures["hints"])


def test_two_callers_share_words_and_collections_three_to_one(version, tmp_path):
    recording = record(tmp_path, build(version, "two_callers.ml"), flags=["--seed", 1],
                       env={"OCAMLRUNPARAM": "s=16k"})
    for key, draws in ("total_words", "total_samples"), ("total_minor_collections",) * 2:
        three, one = (recording.function(f"Two_callers.{name}", key) for name in ("three", "one"))
        count = recording.function("Two_callers.shared", draws)
        assert count > 500
        assert three / (three + one) == pytest.approx(0.75, abs=4 * math.sqrt(0.75 * 0.25 / count))

    focused = report(recording.path, "--focus", "Two_callers.one")
    for key in "words", "minor_collections":
        assert focused["selected"][key] == recording.function("Two_callers.one", f"total_{key}")
    assert "Two_callers.three" not in [row["name"] for row in focused["functions"]]

    text = gcblame("report", "--by", "trigger", recording.path).stdout
    (row,) = [line.split() for line in text.splitlines() if "Two_callers.one" in line]
    assert row[0] == f"{focused['selected']['minor_collections']:,}"
    assert "heap full" in " ".join(row)

    folded = report(recording.path, "--library", "Two_callers.shared")["callers"]
    assert {(row["function"], row["via"]) for row in folded if row["words"] > 1e6} == {
        ("Two_callers.three", "Two_callers.shared"), ("Two_callers.one", "Two_callers.shared")}
