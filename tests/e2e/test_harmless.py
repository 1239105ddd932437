"""The program behaves as it does alone, and its GC time is measured right."""

import json
import os
import platform
import resource
import shutil
import signal
import statistics
import time
from pathlib import Path

import pytest

from harness import (BOTH_RUNTIMES, BUILD, GCBLAME, MULTICORE, SYSTEM_VERSION, VERSIONS, Recording,
                     build, gcblame, record, run)
from subjects import (STEPS, assert_reconciled, assert_steps, awkward, program_of, start,
                      wait_until)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("case, status, ending", [
    ("exit-3", 3, (3, None)), ("crash", 128 + signal.SIGSEGV, (None, signal.SIGSEGV))])
def test_the_status_is_the_programs(tmp_path, version, case, status, ending, mode):
    recording = record(tmp_path, awkward(version), case, status=status, cwd=tmp_path)
    assert_steps(recording)
    (process,) = recording.report["processes"]
    assert (process["exit_status"], process["signal"]) == ending


@pytest.mark.parametrize("verb", ["stat", "record", "run"])
def test_streams_are_left_alone(tmp_path, verb):
    recording = record(tmp_path, awkward(SYSTEM_VERSION), "echo", verb=verb, input="hello\n")
    assert recording.stdout == "hello\n"
    assert recording.stderr.startswith("to stderr\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to-gcblame", "to-the-group"])
def test_a_signal_arrives_once(tmp_path, send, number):
    path = tmp_path / "profile.gcb"
    recorder = start("record", "-o", path, "--", awkward(SYSTEM_VERSION), "signals")
    assert recorder.stdout.readline() == "ready\n"
    # The recorder is held back, so that a second delivery could not merge with the first.
    os.kill(recorder.pid, signal.SIGSTOP)
    send(recorder.pid, number)
    if send is os.kill:
        os.kill(recorder.pid, signal.SIGCONT)
    assert recorder.stdout.readline() == "heard\n"
    os.kill(recorder.pid, signal.SIGCONT)
    wait_until(lambda: "ShdPnd:\t0000000000000000" in
               Path(f"/proc/{recorder.pid}/status").read_text())
    os.kill(recorder.pid, signal.SIGUSR2)
    assert recorder.communicate()[0] == "1\n"
    assert recorder.returncode == 0
    assert_reconciled(Recording(path, "", "").report)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("verb", ["stat", "record"])
def test_a_program_that_tunes_itself_still_does(tmp_path, version, verb, monkeypatch):
    monkeypatch.delenv("OCAMLRUNPARAM", raising=False)
    recording = record(tmp_path, awkward(version), "tunes-itself", verb=verb)
    assert recording.stdout == run(awkward(version), "tunes-itself").stdout
    parameters = recording.report["processes"][0]["parameters"]
    assert (parameters["minor_heap_words"], parameters["space_overhead"]) == (1 << 20, 200)
    if verb == "record":
        assert_reconciled(recording.report)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_select_is_never_interrupted(tmp_path, version, mode):
    assert_steps(record(tmp_path, awkward(version), "selects"))


@pytest.mark.parametrize("version", VERSIONS)
def test_the_programs_own_profiling_timer(tmp_path, version, mode):
    recording = record(tmp_path, awkward(version), "own-timer")
    assert_steps(recording, int(recording.stdout))


@pytest.mark.parametrize("version", VERSIONS)
def test_the_programs_own_memprof(tmp_path, version):
    recording = record(tmp_path, awkward(version), "own-memprof")
    assert int(recording.stdout) == pytest.approx(8 * STEPS * 1e-3, rel=0.1)
    assert recording.line("work.ml", "pair", "minor_words") == 3 * STEPS
    # Memprof makes a record or two of its own inside each C call that it samples.
    assert 0 < recording.line("work.ml", "array", "minor_words") - 5 * STEPS < 20 * 5000


def test_the_programs_own_runtime_events(tmp_path, mode):
    program = build(MULTICORE, "work.ml", "own_events.ml", libraries=["runtime_events"])
    recording = record(tmp_path, program, cwd=tmp_path)
    seen, counted = map(int, recording.stdout.split())
    assert seen == counted > 0
    assert_steps(recording)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("case", ["chained-hooks", "replaced-hooks"])
def test_the_programs_own_gc_hooks(tmp_path, version, case):
    recording = record(tmp_path, awkward(version), case)
    called, counted = map(int, recording.stdout.split())
    assert called == counted > 20
    gc = recording.report["gc"]
    timed = sum(row["minor_collections"] for row in gc["reasons"])
    if timed < gc["minor_collections"]:
        assert case == "replaced-hooks" and timed >= gc["minor_collections"] - 3
        assert "timing hooks" in recording.report["gaps"][0]
    assert recording.line("work.ml", "pair", "minor_words") == 3 * STEPS


@pytest.mark.parametrize("version", VERSIONS)
def test_stack_overflow_is_still_caught(tmp_path, version, mode):
    recording = record(tmp_path, awkward(version), "overflow", flags=["--sample-words", "1000"],
                       preexec_fn=lambda: limit_stack(2 << 20))
    assert recording.stdout == "caught\n" * 3
    has_paused = any("stack was nearly full" in gap for gap in recording.report["gaps"])
    assert has_paused == (platform.machine() == "aarch64" and version.startswith("4"))
    assert_steps(recording)


def limit_stack(size):
    resource.setrlimit(resource.RLIMIT_STACK, (size, resource.getrlimit(resource.RLIMIT_STACK)[1]))


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_a_stack_a_million_deep_is_cut_and_says_so(tmp_path, version, mode):
    recording = record(tmp_path, awkward(version), "deep", preexec_fn=lambda: limit_stack(64 << 20))
    assert_steps(recording)
    steps = recording.function("Work.steps", "total_words") if mode == "sampled" else 8 * STEPS
    assert recording.function("(stack cut)", "total_words") == pytest.approx(steps, rel=0.01)


@pytest.mark.parametrize("version", VERSIONS)
def test_time_after_a_raising_finaliser_or_handler_is_not_gc(tmp_path, version):
    recording = record(tmp_path, awkward(version), "raise-then-compute")
    assert recording.stdout == "raised\n" * 2
    report = recording.report
    assert report["cpu_s"] + report["agent_cpu_s"] >= 0.3
    assert report["gc"]["cpu_s"] + report["finaliser_cpu_s"] <= report["cpu_s"] - 0.25


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("verb", ["stat", "record"])
def test_explicit_collections_take_the_time_that_the_program_sees(tmp_path, version, verb):
    recording = record(tmp_path, awkward(version), "explicit", verb=verb)
    gc = recording.report["gc"]
    clocked = [float(line) for line in recording.stdout.split()]
    trace = json.loads(gcblame("export", "--format", "trace", "-o", "-", recording.path).stdout)
    pauses = [sum(event["args"]["cpu_ns"].values()) / 1e9 for event in trace["traceEvents"]
              if event["ph"] == "X" and event["args"]["reason"] == "explicit call"]
    each, left = divmod(len(pauses), len(clocked))
    assert each and not left
    ratios = [sum(pauses[i * each:(i + 1) * each]) / seconds for i, seconds in enumerate(clocked)]
    # A slow page fault beside a pause spoils one round, and a wrong clock all of them.
    assert statistics.median(ratios) == pytest.approx(1, abs=0.03)
    (explicit,) = [row for row in gc["reasons"] if row["reason"] == "explicit call"]
    assert explicit["cpu_s"] == pytest.approx(sum(pauses))
    assert all(gc["phases_s"][phase] > 0 for phase in ["minor", "mark", "sweep", "compact"])
    assert sum(gc["phases_s"].values()) == pytest.approx(gc["cpu_s"])


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_sleep_counts_in_wall_time_only(tmp_path, version):
    report = record(tmp_path, awkward(version), "sleeps", verb="stat").report
    assert report["wall_s"] >= report["cpu_s"] + 0.45
    assert report["gc"]["share_of_cpu"] == pytest.approx(report["gc"]["cpu_s"] / report["cpu_s"])


@pytest.mark.parametrize("version, seconds", [(SYSTEM_VERSION, 10.1), (MULTICORE, 0.5)])
def test_a_long_pause_shows_and_is_not_cpu_time(tmp_path, version, seconds):
    path = tmp_path / "profile.gcb"
    recorder = start("stat", "-o", path, "--", awkward(version), "stops-in-collection")
    pid = program_of(recorder)
    wait_until(lambda: "T (stopped)" in Path(f"/proc/{pid}/status").read_text())
    time.sleep(seconds)
    os.kill(pid, signal.SIGCONT)
    assert recorder.wait() == 0
    report = Recording(path, "", "").report
    assert seconds <= report["gc"]["pause_s"]["max"] <= report["wall_s"]
    assert report["gc"]["cpu_s"] < report["cpu_s"] < seconds


@pytest.mark.parametrize("version", VERSIONS)
def test_closures_are_marshalled_to_and_from_plain_runs(tmp_path, version, mode):
    program = build(version, "closures.ml")
    run(program, "write", tmp_path / "plain")
    record(tmp_path, program, "write", tmp_path / "recorded")
    assert (tmp_path / "recorded").read_bytes() == (tmp_path / "plain").read_bytes()
    assert record(tmp_path, program, "read", tmp_path / "plain").stdout == "42"


def test_a_path_with_spaces_and_the_users_own_preload(tmp_path):
    home = tmp_path / "my tools"
    home.mkdir()
    for file in [GCBLAME, BUILD / "libgcblame-agent.so"]:
        shutil.copy(file, home)
    (tmp_path / "own.c").write_text(
        '#include <stdio.h>\n#include <errno.h>\nextern char *program_invocation_short_name;\n'
        '__attribute__((constructor)) void greet(void) { puts(program_invocation_short_name); '
        'fflush(stdout); }\n')
    run("cc", "-shared", "-fPIC", "-o", tmp_path / "own.so", tmp_path / "own.c")
    path = tmp_path / "profile.gcb"
    result = run(home / "gcblame", "record", "-o", path, "--", awkward(SYSTEM_VERSION), "brief",
                 env={"LD_PRELOAD": str(tmp_path / "own.so"),
                      "ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert result.stdout == "gcblame\nawkward\n"
    assert_steps(Recording(path, "", ""), 100)


def test_the_agent_leaves_the_heap_where_it_would_be(tmp_path):
    """OCaml 4 sweeps in address order, so holes among its chunks would change when it collects."""
    sizes = run("size", BUILD / "libgcblame-agent.so").stdout.split()
    assert int(sizes[sizes.index("filename") + 4]) < 2 << 20
    recorder = start("record", "-o", tmp_path / "profile.gcb", "--", awkward(SYSTEM_VERSION),
                     "on-demand")
    assert recorder.stdout.readline() == "ready\n"
    maps = Path(f"/proc/{program_of(recorder)}/maps").read_text().splitlines()
    recorder.communicate()
    starts = [int(line.split("-")[0], 16) for line in maps if "memfd:gcblame" in line]
    assert len(starts) == 2 and max(starts) < 1 << 46
