"""Time and words are shown when they happened, and a share is of all that there was."""

import json
import time

import pytest

from harness import (BOTH_RUNTIMES, GCBLAME, SYSTEM_VERSION, build, gcblame, line_of, record,
                     report)
from watched import Server, started

PAIR_WORDS = 20 * 2000 * 3
TICK_S = 0.01  # the CPU clock of a running process is read up to a tick late


def trickle():
    return build(SYSTEM_VERSION, "trickle.ml", libraries=["unix"])


def trace_of(path, *flags):
    text = gcblame("export", "--format", "trace", "-o", "-", *flags, path).stdout
    return json.loads(text)["traceEvents"]


def intervals_of(path):
    """From and to, in seconds, of all but the last."""
    starts = sorted({event["ts"] / 1e6 for event in trace_of(path) if event["name"] == "GC"})
    return list(zip(starts, starts[1:]))


def between(start, end):
    return "--from", f"{start:.9f}", "--to", f"{end:.9f}"


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("verb", ["stat", "record"])
def test_a_range_inside_a_pause_is_all_gc_and_none_has_more_gc_than_cpu(tmp_path, version, verb):
    recording = record(tmp_path, build(version, "long_pause.ml"), verb=verb)
    pause = max((event for event in trace_of(recording.path)
                 if event["ph"] == "X" and "explicit" in event["args"]["reason"]),
                key=lambda event: event["dur"])
    start, end = pause["ts"] / 1e6, (pause["ts"] + pause["dur"]) / 1e6
    ranges = intervals_of(recording.path)
    parts = [report(recording.path, *between(*each))
             for each in [*ranges, (ranges[-1][1], 1e6)]]
    for part in parts:
        assert part["gc"]["cpu_s"] <= part["cpu_s"]
    for key in "cpu_s", "pauses":
        assert sum(part["gc"][key] for part in parts) == pytest.approx(recording.report["gc"][key])

    inside = [each for each in ranges if start < each[0] and each[1] < end]
    flags = between(inside[0][0], inside[-1][1])
    part = report(recording.path, *flags)
    assert part["gc"]["share_of_wall"] == pytest.approx(1)
    assert part["gc"]["cpu_s"] >= part["cpu_s"] - TICK_S
    assert "never ran" not in gcblame("report", *flags, recording.path).stdout
    assert pause in trace_of(recording.path, *flags)
    assert len(part["longest_pauses"]) == 1
    if verb == "record":
        assert part["callers"][0]["line"] == line_of("long_pause.ml", "compact")
        assert part["callers"][0]["share_of_gc"] > 0.5


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_lines_of_stat_show_a_pause_while_it_goes_on(tmp_path, version):
    recording = record(tmp_path, build(version, "long_pause.ml"), verb="stat",
                       flags=["--interval", "50ms", "--json"])
    lines = [line for line in map(json.loads, recording.stderr.splitlines()) if line["gc"]]
    inside = [line for line in lines[1:-1] if not line["gc"]["pauses"] and line["gc"]["cpu_s"]]
    assert any(line["gc"]["share_of_wall"] > 0.99 and line["gc"]["cpu_s"] >= line["cpu_s"] - TICK_S
               for line in inside)
    assert all(line["gc"]["cpu_s"] <= line["cpu_s"] for line in lines[:-1])
    assert lines[-1]["gc"]["cpu_s"] <= lines[-1]["cpu_s"] + TICK_S
    for phase, seconds in recording.report["gc"]["phases_s"].items():
        assert sum(line["gc"]["phases_s"][phase] for line in lines) == pytest.approx(seconds)


def test_the_counters_of_serve_rise_during_a_pause():
    """The program waits after its pause, so that the last scrape finds it."""
    command = GCBLAME, "serve", "--listen", 0, "--", build(SYSTEM_VERSION, "long_pause.ml"), "wait"
    with started(*command) as process:
        server = Server.of(process)
        assert process.stdout.readline() == "ready\n"
        time.sleep(0.06)  # a scrape may be answered from a reading 50 ms old
        scrapes = [server.metrics()]
        print(file=process.stdin, flush=True)
        while scrapes[-1]["compactions_total"] == scrapes[0]["compactions_total"]:
            time.sleep(0.02)
            scrapes.append(server.metrics())
    gc_s = [sum(value for name, value in each.items() if name.startswith("gc_cpu_seconds"))
            for each in scrapes]
    cpu_s = [each["process_cpu_seconds_total"] for each in scrapes]
    assert gc_s[-2] > gc_s[0]
    for at in range(1, len(scrapes)):
        assert 0 <= gc_s[at] - gc_s[at - 1] <= cpu_s[at] - cpu_s[at - 1] + 1e-8


def test_a_range_with_no_collection_has_the_words_of_its_lines(tmp_path):
    recording = record(tmp_path, trickle())
    part = report(recording.path, *between(0.3 * recording.report["wall_s"],
                                           0.8 * recording.report["wall_s"]))
    words = sum(row["minor_words"] for row in part["lines"])
    assert 0 < words < PAIR_WORDS
    assert part["totals"]["minor_words"] == words


def test_without_lines_such_a_range_is_not_measured(tmp_path):
    recording = record(tmp_path, trickle(), verb="stat")
    assert recording.report["totals"]["minor_words"] >= PAIR_WORDS
    for flags in between(0.2, 0.8), ("--from", 0.5):
        assert report(recording.path, *flags)["totals"]["minor_words"] is None
        assert "not measured" in gcblame("report", *flags, recording.path).stdout


def test_lines_of_stat_have_no_words_until_they_are_read_and_then_say_since_when():
    result = gcblame("stat", "--interval", "0.2", "--json", "--", trickle())
    *earlier, last = [line for line in map(json.loads, result.stderr.splitlines()) if line["gc"]]
    busy = [line for line in earlier if line["cpu_s"]]
    assert busy and all(line["totals"]["minor_words"] is None for line in busy)
    assert last["totals"]["minor_words"] >= PAIR_WORDS
    assert last["words_wall_s"] == pytest.approx(sum(line["wall_s"] for line in [*busy, last]))


@pytest.mark.parametrize("view", ["line", "stack"])
def test_a_share_of_words_is_of_the_untraced_ones_too(tmp_path, view):
    """The program runs twice, and only once with lines."""
    halves = [record(tmp_path, trickle(), verb=verb, name=verb).path for verb in ("record", "stat")]
    gcblame("merge", "-o", tmp_path / "both.gcb", *halves)
    text = gcblame("report", "--by", view, "--sort", "words", tmp_path / "both.gcb").stdout
    first_row = next(line for line in text.splitlines() if "Trickle" in line)
    assert "50%" in first_row.replace("?", "").split()  # it may have had few samples
