"""A profile written by any release opens whole in every later one.

Each file is of `family children` (tests/programs), recorded with --cpu and, on x86-64,
--events page-faults.
"""

import re

import pytest

from harness import ROOT, gcblame, report
from subjects import STEPS, assert_reconciled, estimate_of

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


def test_one_from_arm64_opens_on_any_cpu():
    figures = report(ROOT / "tests" / "profiles" / "arm64.gcb")
    assert [row["status"] for row in figures["processes"]] == ["profiled"] * 6
    words = [row["minor_words"] for row in figures["lines"] if row["file"] == "work.ml"]
    assert sorted(words) == [estimate_of(3 * STEPS), estimate_of(5 * STEPS)]


def chunks_of(path):
    """The header, then each zstd frame."""
    return re.split(rb"(?=\x28\xb5\x2f\xfd)", path.read_bytes())


def report_of(folder, chunks):
    (folder / "changed.gcb").write_bytes(b"".join(chunks))
    return report(folder / "changed.gcb")


@pytest.mark.parametrize("path", PROFILES, ids=lambda path: path.stem)
def test_a_repeated_chunk_is_counted_once_and_reported(tmp_path, path):
    chunks, whole = chunks_of(path), report(path)
    for at in range(1, len(chunks)):
        for copy_at in at, len(chunks):
            figures = report_of(tmp_path, [*chunks[:copy_at], chunks[at], *chunks[copy_at:]])
            assert "repeats 1 of its chunks" in figures["gaps"].pop()
            assert figures == whole


@pytest.mark.parametrize("path", PROFILES, ids=lambda path: path.stem)
def test_chunks_out_of_order_are_reported(tmp_path, path):
    chunks = chunks_of(path)
    for at in range(2, len(chunks) - 1):
        swapped = [*chunks[:at], chunks[at + 1], chunks[at], *chunks[at + 2:]]
        assert "damaged" in report_of(tmp_path, swapped)["gaps"][-1], at


@pytest.mark.parametrize("path", PROFILES, ids=lambda path: path.stem)
def test_of_two_files_in_one_the_first_is_read_and_the_remedy_is_named(tmp_path, path):
    figures = report_of(tmp_path, 2 * chunks_of(path))
    assert "use gcblame merge" in figures["gaps"].pop()
    assert figures == report(path)
