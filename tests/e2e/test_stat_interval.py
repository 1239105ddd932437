"""`gcblame stat --interval`, as text and as JSON lines."""

import json
import re

import pytest

from harness import BOTH_RUNTIMES, GCBLAME, gcblame, report
from watched import CHURN_WORDS, REMEMBER_WORDS, running, started, steady_service


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_json_lines_come_as_the_program_runs_and_add_up_to_the_whole(version, tmp_path):
    saved = tmp_path / "stat.gcb"
    with running(GCBLAME, "stat", "--interval", "50ms", "--json", "-o", saved, "--",
                 steady_service(version)) as program:
        texts = []
        for _ in range(10):
            program.ask()
            texts.append(program.process.stderr.readline())
        program.process.stdin.close()
        lines = [json.loads(text) for text in texts + program.process.stderr.readlines()]
    lines = [line for line in lines if line["gc"]]
    whole = report(saved)

    words = sum(line["totals"]["minor_words"] or 0 for line in lines)
    assert words == pytest.approx(10 * (CHURN_WORDS + REMEMBER_WORDS), abs=2000)
    assert words == whole["totals"]["minor_words"]
    for key in ("cpu_s", "minor_collections", "major_cycles"):
        assert sum(line["gc"][key] for line in lines) == pytest.approx(whole["gc"][key])
    assert sum(line["cpu_s"] for line in lines) == pytest.approx(whole["cpu_s"])
    longest = max(line["gc"]["pause_s"]["max"] or 0 for line in lines)
    assert longest == pytest.approx(whole["gc"]["pause_s"]["max"])
    assert [line["unix_time_s"] for line in lines] == sorted(line["unix_time_s"] for line in lines)


def test_text_lines_are_aligned_make_no_share_from_nothing_and_end_in_the_summary():
    with running(GCBLAME, "stat", "-i", "0.05", "--", steady_service()) as program:
        heading = program.process.stderr.readline()
        program.ask()
        collections = program.ask("counters")[2]
        lines = []
        while sum(int(line[9]) for line in lines if line[9] != "-") < collections:
            text = program.process.stderr.readline()
            assert len(text) == len(heading) <= 101
            lines.append(re.sub(r"(\d) (\w+)(?= |$)(?<=[Bs])", r"\1\2", text).split())
        idle = next(text for text in program.process.stderr if text.split()[1] == "0%")
        program.process.stdin.close()
        rest = program.process.stderr.read()
    assert heading.split()[9] == "minors"
    assert sum(int(line[9]) for line in lines if line[9] != "-") == collections
    assert idle.split()[2:7] == ["-"] * 5
    assert "GC took" in rest and f"{collections} minor collections" in rest


def test_with_pid_the_lines_are_on_standard_output_and_a_closed_pipe_ends_it():
    with running(steady_service(), "forever") as program:
        with started(GCBLAME, "stat", "-i", "0.1", "--json", "--pid", program.pid) as stat:
            next(line for line in map(json.loads, stat.stdout)
                 if line["gc"] and line["gc"]["minor_collections"])
            stat.stdout.close()
            assert stat.wait() == 0
        assert program.process.poll() is None


@pytest.mark.parametrize("text", ["0", "10ms", "25h", "soon", "-1"])
def test_a_bad_interval_is_refused_before_the_program_starts(text):
    result = gcblame("stat", f"--interval={text}", "--", "echo", "started", status=125)
    assert "--interval takes" in result.stderr and not result.stdout
