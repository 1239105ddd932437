"""The account of resident memory, and the findings about it. Each remedy is followed by `fixed`."""

import json
import math

import pytest

from harness import (BOTH_RUNTIMES, INDEXER, MULTICORE, SYSTEM_VERSION, build, gcblame, line_of,
                     record, report)
from visits import need_tracing, proc, started

LEAKS, FIBERS = "heap/leaks.ml", "heap/fibers.ml"
ROUNDS, ROUND_BYTES = 1000, 65536
KINDS = {"table": "leak", "callbacks": "leak", "buffers": "off_heap_leak",
         "slices": "off_heap_leak"}
PARTS = "major_heap minor_heap off_heap_live stack other".split()


def leaks(version):
    return build(version, "heap/leaks_stubs.c", LEAKS, libraries=("unix",))


def fibers():
    return build(MULTICORE, FIBERS, libraries=("unix",))


def about_memory(figures):
    return [(row["kind"], row["line"]) for row in figures["findings"]
            if row["kind"] in ("leak", "off_heap_leak", "fiber_leak", "fragmentation")]


def heap(*arguments):
    need_tracing()
    result = gcblame("heap", "--json", *arguments)
    return json.loads(result.stdout if "--pid" in arguments else result.stderr)


def assert_adds_up(memory):
    parts = sum(memory[f"{part}_bytes"] or 0 for part in PARTS)
    assert parts - memory["untouched_bytes"] == memory["resident_bytes"]


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_heap_names_the_holder_of_each_leak_and_none_once_they_are_fixed(version):
    faults = ",".join(KINDS)
    leaky, fixed = (heap("--", leaks(version), faults, how, 500) for how in ("leaky", "fixed"))
    assert sorted(about_memory(leaky)) == sorted(
        (kind, line_of(LEAKS, fault)) for fault, kind in KINDS.items())
    texts = {row["line"]: row["text"] for row in leaky["findings"]}
    assert "slice" in texts[line_of(LEAKS, "slices")].split(". ")[1]
    assert "slice" not in texts[line_of(LEAKS, "buffers")]
    assert f"(leaks.ml:{line_of(LEAKS, 'closure')})" in texts[line_of(LEAKS, "callbacks")]
    assert_adds_up(leaky["memory"])
    assert about_memory(fixed) == []


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("how", ["leaky", "fixed"])
def test_two_snapshots_of_a_service_say_which_holders_grow(version, how):
    faults = ["table", "callbacks", "buffers"]
    with started(leaks(version), ",".join(faults), how, "5000", "serve") as service:
        service.stdout.readline()
        figures = heap("--pid", service.pid, "--duration", 1)
    assert sorted(about_memory(figures)) == sorted(
        (KINDS[fault], line_of(LEAKS, fault)) for fault in faults if how == "leaky")


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("fault", ["table", "buffers", "slices"])
def test_samples_name_the_line_whose_memory_piles_up(version, fault, mode, tmp_path):
    recording = record(tmp_path, leaks(version), fault, "leaky", ROUNDS)
    figures, memory = recording.report, recording.report["memory"]
    assert about_memory(figures) == [(KINDS[fault], line_of(LEAKS, f"{fault}_line"))]
    assert_adds_up(memory)
    assert memory["live_bytes"] <= memory["major_heap_bytes"]
    if fault == "table":
        return
    assert figures["findings"][0]["kind"] == "off_heap_leak"
    assert ("A slice" in figures["findings"][0]["text"]) == (fault == "slices")
    rows = {row["line"]: row for row in figures["callers"] if row["file"] == "leaks.ml"}
    kept, scratch = rows[line_of(LEAKS, f"{fault}_line")], rows[line_of(LEAKS, "scratch")]
    # The last census leaves out what came after its cycle began, at most 50 rounds before.
    slack = 5 * kept["off_heap_live_bytes_error"]
    assert (ROUNDS - 100) * ROUND_BYTES - slack <= kept["off_heap_live_bytes"]
    assert kept["off_heap_live_bytes"] <= ROUNDS * ROUND_BYTES + slack
    assert scratch["off_heap_live_bytes"] <= 100 * ROUND_BYTES + 5 * scratch[
        "off_heap_live_bytes_error"]
    assert math.isclose(sum(row["off_heap_live_bytes"] for row in figures["lines"]),
                        memory["off_heap_live_bytes"], rel_tol=0.2)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_the_all_clear_comes_only_when_memory_held_steady(version, tmp_path):
    fixed = record(tmp_path, leaks(version), ",".join([*KINDS, "malloc"]), "fixed", ROUNDS)
    assert about_memory(fixed.report) == [] and not fixed.report["memory"]["unexplained_growth"]

    leaky = record(tmp_path, leaks(version), "malloc", "leaky", ROUNDS, name="leaky.gcb")
    assert about_memory(leaky.report) == []
    assert leaky.report["memory"]["other_bytes"] >= (ROUNDS - 100) * ROUND_BYTES
    for view in "caller", "live":
        text = " ".join(gcblame("report", "--by", view, leaky.path).stdout.split())
        assert "samples cannot say why" in text and "gcblame heap --" in text
        assert "No line's" not in text
    for faults in "malloc", "malloc,shrinking":
        figures = heap("--", leaks(version), faults, "leaky", ROUNDS)
        assert "malloc by C code" in figures["memory"]["unexplained_growth"]


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("how", ["leaky", "fixed"])
def test_a_heap_far_larger_than_its_live_data_is_found(version, how):
    with started(leaks(version), "fragmentation", how, "0", "serve") as service:
        service.stdout.readline()
        figures = heap("--pid", service.pid)
        status = dict(line.split(":") for line in proc(service.pid, "status").splitlines())
    assert about_memory(figures) == ([("fragmentation", None)] if how == "leaky" else [])
    assert figures["memory"]["resident_bytes"] == pytest.approx(
        1024 * int(status["VmRSS"].split()[0]), abs=1 << 20)


def test_pages_that_the_heap_has_emptied_are_not_taken_for_memory_outside_it(tmp_path):
    recording = record(tmp_path, leaks(MULTICORE), "spike", "leaky", 0)
    memory = recording.report["memory"]
    assert memory["major_heap_bytes"] < 8e6 and 64e6 <= memory["emptied_heap_bytes"] <= memory[
        "other_bytes"]
    assert "the heap swelled" in memory["unexplained_growth"]


def test_samples_find_a_swollen_heap_too(tmp_path):
    figures = record(tmp_path, leaks(SYSTEM_VERSION), "fragmentation", "leaky", 2500).report
    assert about_memory(figures) == [("fragmentation", None)]


@pytest.mark.parametrize("how", ["drop-young", "drop-old", "discontinue"])
def test_dropped_fibers_are_found_by_samples_and_counted_by_a_snapshot(how, mode, tmp_path):
    count = 100_000
    expected = [] if how == "discontinue" else [("fiber_leak", line_of(FIBERS, "perform"))]
    sampled = record(tmp_path, fibers(), how, count, flags=["--sample-words", 500]).report
    assert about_memory(sampled) == expected
    if mode == "exact":
        figures = heap("--at", "exit", "--", fibers(), how, count)
        assert about_memory(figures) == expected
        assert figures["snapshot"]["dropped_fibers"] == {
            "drop-young": count, "drop-old": count - 20_000, "discontinue": 0}[how]


def test_dropped_fibers_are_found_where_other_garbage_leaves_them_few_samples(tmp_path):
    figures = record(tmp_path, fibers(), "drop-beside-garbage", 200_000).report
    assert about_memory(figures) == [("fiber_leak", line_of(FIBERS, "perform"))]


def test_fibers_that_wait_for_ever_are_charged_to_their_queue():
    figures = heap("--", fibers(), "suspend", 60_000)
    assert about_memory(figures) == [("fiber_leak", line_of(FIBERS, "waiting"))]


def test_live_estimates_show_their_error_and_stay_within_the_heap(tmp_path):
    """With so few samples, about half of the estimates would be over it."""
    for seed in range(6):
        path = record(tmp_path, leaks(SYSTEM_VERSION), "table", "leaky", 300, name=f"{seed}.gcb",
                      flags=["--sample-words", 3_000_000]).path
        figures = report(path)
        assert figures["selected"]["peak_live_words"] <= figures["totals"]["heap_peak_words"]
        text = gcblame("report", "--by", "live", path).stdout
        assert not figures["selected"]["peak_live_words"] or (
            "+/-" in text and "rests on too few samples" in text and "--sample-words" in text)


def test_growth_under_named_holders_is_not_called_unexplained(tmp_path):
    """The indexer's table grows until it is done with, and is then let go."""
    figures = heap("--", build(SYSTEM_VERSION, *INDEXER))
    assert sum(row["grown_words"] or 0 for row in figures["holders"]) > 1e6
    assert not figures["memory"]["unexplained_growth"]
