"""A profile written by any release opens whole in every later one.

Each file is of `family children` (tests/programs), recorded with --cpu and --events page-faults.
"""

import pytest

from harness import ROOT, gcblame, report
from subjects import STEPS, assert_reconciled

PROFILES = sorted((ROOT / "tests" / "profiles").glob("format-*.gcb"))


def test_there_is_one_for_each_format_version(tmp_path):
    gcblame("merge", "-o", tmp_path / "current.gcb", *PROFILES)
    current = int.from_bytes((tmp_path / "current.gcb").read_bytes()[16:20], "little")
    assert [path.name for path in PROFILES] == [f"format-{n + 1}.gcb" for n in range(current)]


@pytest.mark.parametrize("path", PROFILES, ids=lambda path: path.stem)
def test_it_opens_whole(path):
    figures = report(path)
    assert not any("cut short" in gap for gap in figures["gaps"])
    assert [row["status"] for row in figures["processes"]] == ["profiled"] * 6
    words = [row["minor_words"] for row in figures["lines"] if row["file"] == "work.ml"]
    assert sorted(words) == [3 * STEPS, 5 * STEPS]
    assert_reconciled(figures)
    assert figures["gc"]["pauses"] >= figures["gc"]["minor_collections"] > 0
    assert figures["totals"]["samples"] > 0 and figures["totals"]["cpu_samples"] > 0
    assert [row["event"] for row in figures["events"]] == ["page-faults"]
