"""Event counts add up, fall in the right phase, and fail with a reason."""

import os
import re
from pathlib import Path

import pytest

from harness import (BOTH_RUNTIMES, GCBLAME, SYSTEM_VERSION, build, gcblame, missing, record,
                     report, run, tool)

PAGES = 20000


def habits(version=SYSTEM_VERSION):
    return build(version, "cpu/habits.ml", libraries=("unix", "threads"))


def perf_stat(event, *command):
    """None if perf cannot count it."""
    output = run(tool("perf"), "stat", "-x,", "-e", event, "--", *command, status=None).stderr
    found = re.search(rf"^(\d+),.*{event}", output, re.MULTILINE)
    return int(found[1]) if found else None


def count(folder, events, *command, verb="stat"):
    recording = record(folder, *command, flags=("--events", events), verb=verb)
    if "is forbidden" in recording.stderr:
        missing("permission for perf_event_open")
    return recording, {row["event"].removesuffix(":u"): row for row in recording.report["events"]}


@pytest.fixture
def small_pages():
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    if setting.exists() and "[always]" in setting.read_text():
        pytest.skip("huge pages make the number of faults unknown")


@pytest.mark.parametrize("habit", ["touch", "touch-in-thread", "touch-in-child"])
def test_pages_that_the_program_touches_are_its_own_faults(tmp_path, small_pages, habit):
    few, many = (count(tmp_path, "page-faults", habits(), habit, pages)[1]["page-faults"]
                 for pages in (1, PAGES + 1))
    own = (many["total"] - many["gc"]) - (few["total"] - few["gc"])
    assert own == pytest.approx(PAGES, rel=0.02)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("verb", ["stat", "record"])
def test_pages_filled_by_promotion_are_the_minor_collectors(tmp_path, small_pages, version, verb):
    recording, events = count(tmp_path, "page-faults", habits(version), "promote", PAGES, verb=verb)
    faults = events["page-faults"]
    assert faults["phases"]["minor"] == pytest.approx(PAGES, rel=0.08)
    assert sum(faults["phases"].values()) == faults["gc"] < faults["total"]
    assert not faults["is_scaled"]
    assert re.search(r"The GC has \d+% of page-faults(:u)? and \d+% of CPU",
                     gcblame("report", recording.path).stdout)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_the_total_is_what_perf_stat_counts(tmp_path, small_pages, version):
    command = habits(version), "promote", PAGES
    total = count(tmp_path, "page-faults", *command)[1]["page-faults"]["total"]
    assert total == pytest.approx(perf_stat("page-faults", *command), rel=0.02)


def test_instructions_are_counted_where_the_hardware_can(tmp_path):
    command = habits(), "promote", PAGES
    expected = perf_stat("instructions", *command)
    recording, events = count(tmp_path, "instructions,page-faults", *command)
    assert events["page-faults"]["total"] > 0
    if expected is None:
        assert "The event instructions is not supported here" in recording.stderr
        assert "instructions" not in events
    else:
        assert events["instructions"]["total"] == pytest.approx(expected, rel=0.05)
        assert events["instructions"]["share_in_gc"] > 0.5


def test_an_unknown_event_is_named_and_the_rest_is_recorded(tmp_path):
    recording, events = count(tmp_path, " Faults, cache-mises,,page-faults", habits(), "promote",
                              1000, verb="record")
    assert "The event 'cache-mises' is unknown" in recording.stderr
    assert list(events) == ["page-faults"]
    assert recording.report["lines"]


def test_a_forbidden_event_names_the_setting_and_the_rest_is_recorded(tmp_path):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2:
        pytest.skip("every event is allowed")
    powerless = [tool("setpriv"), "--bounding-set=-all"] if os.geteuid() == 0 else []
    result = run(*powerless, GCBLAME, "record", "--cpu", "--events", "context-switches", "--",
                 habits(), "runtime", cwd=tmp_path)
    assert "The event context-switches is forbidden" in result.stderr
    assert "kernel.perf_event_paranoid" in result.stderr
    figures = report(tmp_path / "gcblame.gcb")
    assert figures["events"] == [] and figures["totals"]["cpu_samples"] > 10


def test_descriptors_that_the_program_takes_over_are_left_alone(tmp_path):
    recording, _ = count(tmp_path, "page-faults,task-clock", habits(), "descriptors")
    assert recording.stdout == "read 0"
    assert "closed gcblame's counters" in recording.stderr


def test_a_program_whose_sandbox_would_kill_it_opens_no_counter(tmp_path):
    if "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("the tests are under a seccomp filter themselves")
    program = build(SYSTEM_VERSION, "cpu/sandbox_stubs.c", "cpu/sandbox.ml")
    recording, _ = count(tmp_path, "page-faults", program)
    assert recording.stdout == "alive"
    assert "could not open a counter" in recording.stderr


def test_an_event_can_drive_the_samples(tmp_path, small_pages):
    recording = record(tmp_path, habits(), "touch", PAGES,
                       flags=("--cpu-event", "page-faults", "--cpu-rate", "5000"))
    if "is forbidden" in recording.stderr:
        missing("permission for perf_event_open")
    assert recording.report["cpu_event"] == "page-faults:u"
    assert recording.function("Habits.touch_pages", "total_share_of_cpu") > 0.8


@pytest.mark.parametrize("flags", [["--events", " ,"], ["-e", "cycles", "-e", "faults"]])
def test_a_list_that_would_lose_events_is_refused(flags):
    assert "--events" in gcblame("stat", *flags, "--", "true", status=125).stderr
