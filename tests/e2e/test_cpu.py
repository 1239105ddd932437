"""CPU samples find the true split of time, in whole stacks, and the program does not notice."""

import bisect
import itertools
import math
import re
import subprocess
import time
from pathlib import Path

import pytest

from harness import (BOTH_RUNTIMES, GCBLAME, MULTICORE, SYSTEM_VERSION, VERSIONS, Recording, build,
                     gcblame, line_of, missing, record, report, run)

LIBRARIES = ("unix", "threads")
CLOCK_MONOTONIC_COARSE = 6
CPU = ("--cpu-rate", round(1 / time.clock_getres(CLOCK_MONOTONIC_COARSE)))  # each tick
SAMPLES_PER_PLACE = 120  # 3:1 is told from 1:1 by about 80 samples
HIGHEST_RATE = ("--cpu-rate", "5000")
FAST = (*HIGHEST_RATE, "--cpu-event", "task-clock")


def split(version, main="cpu/split_main.ml", **options):
    return build(version, "cpu/split_stubs.c", "cpu/split.ml", main, libraries=LIBRARIES, **options)


def habits(version):
    return build(version, "cpu/habits.ml", libraries=LIBRARIES)


def record_sampled(folder, *command, flags=CPU):
    recording = record(folder, *command, flags=flags)
    if "is forbidden" in recording.stderr:
        missing("permission for perf_event_open")
    return recording


class Stacks:
    def __init__(self, recording):
        self.report = report(recording.path, "--top", "0", "--sort", "cpu")
        self.samples = self.report["totals"]["cpu_samples"]
        self.shares, path = [], []
        for node in self.report["call_tree"]:
            path[node["depth"]:] = [node["name"]]
            self.shares.append((tuple(path), node["share_of_cpu"]))

    def share(self, *names):
        """Of the samples that have these frames, in this order from the outside in."""
        def matches(stack):
            frames = iter(stack)
            return all(name in frames for name in names)
        return sum(share for stack, share in self.shares if matches(stack))

    def total(self, prefix):
        return sum(row["total_share_of_cpu"] for row in self.report["functions"]
                   if row["name"].startswith(prefix))

    def assert_three_to_one(self, *outer):
        heavy, light = (self.share(*outer, f"Split.{name}") for name in ("heavy", "light"))
        samples = round((heavy + light) * self.samples)
        likely = likely_counts(0.75, samples)
        assert samples // 2 < likely.start, "too few samples to tell 3:1 from 1:1"
        assert round(heavy * self.samples) in likely


def split_stacks(folder, program, places):
    """On a crowded machine fewer ticks find the program running, so it may need longer."""
    seconds = SAMPLES_PER_PLACE / CPU[1]
    while (stacks := Stacks(record_sampled(folder, program, seconds))).samples < (
            0.9 * places * SAMPLES_PER_PLACE) and seconds < 10:
        seconds *= 2
    return stacks


def likely_counts(share, samples, false_alarms=1e-5):
    """All but that much of the binomial law."""
    def chance(count):
        ways = math.lgamma(samples + 1) - math.lgamma(count + 1) - math.lgamma(samples - count + 1)
        return math.exp(ways + count * math.log(share) + (samples - count) * math.log(1 - share))
    at_most = list(itertools.accumulate(map(chance, range(samples + 1))))
    return range(bisect.bisect(at_most, false_alarms / 2),
                 bisect.bisect(at_most, 1 - false_alarms / 2) + 1)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_split_of_three_to_one_is_found_in_ocaml_c_callbacks_and_threads(tmp_path, version):
    stacks = split_stacks(tmp_path, split(version), 6)
    stacks.assert_three_to_one("Split_main", "Split.in_ocaml")
    stacks.assert_three_to_one("Split_main", "Split.in_callback", "split_call_back")
    stacks.assert_three_to_one("Thread.create.(fun)")
    for place in "c", "noalloc", "many_arguments":
        stacks.assert_three_to_one("Split_main", f"Split.in_{place}")
    stacks.assert_three_to_one()
    assert stacks.share("Split.in_noalloc", "Split.noalloc_leaf", "split_spin",
                        "(unnamed under split_spin)") > 0.8 * stacks.share("Split.in_noalloc")
    assert stacks.total("(stack cut)") < 0.01


def test_the_default_rate_is_lower_than_the_ticks(tmp_path):
    figures = record(tmp_path, habits(SYSTEM_VERSION), "runtime", flags=("--cpu",)).report
    assert 10 < figures["totals"]["cpu_samples"] < 150 * figures["cpu_s"]


def test_the_split_is_found_in_fibers_and_domains(tmp_path):
    program = split(MULTICORE, "cpu/split_fibers.ml")
    stacks = split_stacks(tmp_path, program, 4)
    fibers = ["Split_fibers.in_a_fiber"] * 2
    stacks.assert_three_to_one("Split_fibers", "Split_fibers.in_fiber", *fibers)
    stacks.assert_three_to_one("Split_fibers", "Split_fibers.noalloc_in_fiber", *fibers)
    stacks.assert_three_to_one("Split_fibers", "Split_fibers.callback_in_fiber", *fibers,
                               "split_call_back")
    stacks.assert_three_to_one("Split_fibers.in_domain")
    stacks.assert_three_to_one()
    assert stacks.total("(stack cut)") < 0.01


def test_stacks_stay_whole_while_fibers_grow_and_switch(tmp_path):
    recording = record_sampled(tmp_path, build(MULTICORE, "cpu/growing_fibers.ml"), flags=FAST)
    assert recording.stdout == str(50000 * (300 + 1))
    stacks = Stacks(recording)
    assert stacks.share("Growing_fibers", "Growing_fibers.deep", "caml_try_realloc_stack") > 0.03
    assert stacks.total("(stack cut)") < 0.03


def test_a_binary_that_is_not_stripped_gives_lines_and_static_names(tmp_path):
    stacks = Stacks(record_sampled(tmp_path, split(SYSTEM_VERSION, strip=False), 0.2, flags=FAST))
    assert stacks.report["cpu_event"] == "task-clock:u"
    stacks.assert_three_to_one("Split.in_ocaml")
    assert stacks.share("Split.in_c", "split_spin", "spin") > 0.04
    hottest = max((row for row in stacks.report["lines"] if row["function"] != "spin"),
                  key=lambda row: row["share_of_cpu"])
    assert (hottest["function"], hottest["file"]) == ("Split.spin", "split.ml")
    assert hottest["line"] == line_of("cpu/split.ml", "spin")


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_samples_and_timing_agree_on_the_share_of_each_phase(tmp_path, version):
    stacks = Stacks(record_sampled(tmp_path, habits(version), "collect"))
    assert stacks.report["gc"]["share_of_cpu"] > 0.1
    for phase in "minor", "mark":
        timed = stacks.report["gc"]["phases_s"][phase] / stacks.report["cpu_s"]
        sampled = round(stacks.total(f"(GC: {phase})") * stacks.samples)
        assert sampled in likely_counts(timed, stacks.samples)
    assert stacks.share("Habits.churn", "(GC: minor)") > 0
    assert stacks.total("(stack cut)") < 0.02


def test_a_backup_thread_is_sampled(tmp_path):
    stacks = Stacks(record_sampled(tmp_path, build(MULTICORE, "cpu/waiting_domain.ml")))
    assert stacks.total("(GC: ") > 0.8
    assert any(stack[0].startswith("(GC: ") for stack, _ in stacks.shares)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_compare_hash_and_the_write_barrier_show_by_caller(tmp_path, version):
    stacks = Stacks(record_sampled(tmp_path, habits(version), "runtime", flags=FAST))
    assert stacks.share("Habits.compares", "caml_compare") > 0.1
    assert stacks.share("Habits.hashes", "caml_hash") > 0.1
    assert stacks.share("Habits.stores", "caml_modify") > 0.01


@pytest.mark.parametrize("version", VERSIONS)
def test_stacks_stay_whole_in_the_midst_of_a_raise(tmp_path, version):
    stacks = Stacks(record_sampled(tmp_path, habits(version), "raises", flags=FAST))
    assert stacks.share("Habits", "Habits.repeat") > 0.95
    assert stacks.total("(stack cut)") < 0.02  # 24 samples, where about 3 are usual


def test_a_stack_that_is_too_deep_is_marked_as_cut(tmp_path):
    recording = record_sampled(tmp_path, habits(MULTICORE), "deep")
    assert recording.stdout == "200000"
    assert recording.function("(stack cut)", "total_share_of_cpu") > 0.7


@pytest.mark.parametrize("flags", [HIGHEST_RATE, FAST])
def test_select_is_never_interrupted(tmp_path, flags):
    recording = record_sampled(tmp_path, habits(SYSTEM_VERSION), "select", flags=flags)
    assert recording.stdout == "0 interrupted"
    assert recording.report["totals"]["cpu_samples"] > 10


@pytest.mark.parametrize("version", VERSIONS)
def test_stack_overflow_is_still_caught(tmp_path, version):
    assert record_sampled(tmp_path, habits(version), "overflow", flags=FAST).stdout == "caught"


def test_the_programs_own_profiling_timer_keeps_its_rate(tmp_path):
    recording = record_sampled(tmp_path, habits(SYSTEM_VERSION), "own-profiler")
    assert 5 <= int(recording.stdout) <= 2 * 0.4 / 0.02
    assert recording.function("Habits.spin", "total_share_of_cpu") > 0.7


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_a_program_that_handles_sigurg_gets_it_back(tmp_path, version):
    recording = record_sampled(tmp_path, habits(version), "own-sigurg")
    assert recording.stdout == "0 heard, default true"
    assert "began to handle SIGURG" in recording.stderr


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_time_with_signals_blocked_is_reported_as_missing(tmp_path, version):
    recording = record_sampled(tmp_path, habits(version), "masks")
    assert recording.stdout == "0 pending"
    assert "CPU samples cover only" in recording.stderr
    assert Stacks(recording).share("Habits.after_unblocking") > 0.7


@pytest.mark.parametrize("flags", [CPU, FAST])
def test_a_forked_child_is_sampled_and_can_exec(tmp_path, flags):
    recording = record_sampled(tmp_path, habits(SYSTEM_VERSION), "fork", flags=flags)
    assert recording.stdout == "7"
    assert recording.function("Habits.in_child", "total_share_of_cpu") > 0.7


def needs_list_of_timers():
    if not Path("/proc/self/timers").exists():
        missing("/proc/self/timers")


@pytest.mark.parametrize("version", VERSIONS)
def test_threads_that_end_leave_no_timer(tmp_path, version):
    needs_list_of_timers()
    assert record_sampled(tmp_path, habits(version), "many-threads").stdout == "1 timers"


def test_the_timer_stops_when_the_recorder_is_killed(tmp_path):
    needs_list_of_timers()
    command = [GCBLAME, "record", "--cpu", "--", habits(SYSTEM_VERSION), "outlive"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as recorder:
        assert [recorder.stdout.readline() for _ in range(2)] == ["started\n", "1 timers\n"]
        recorder.kill()
        assert recorder.stdout.read() == "0 timers\n"


def test_an_event_that_cannot_drive_samples_leaves_cpu_time_to(tmp_path):
    recording = record(tmp_path, habits(SYSTEM_VERSION), "runtime", flags=("--cpu-event", "nope"))
    assert "'nope' is unknown, so CPU time drove the samples instead" in recording.stderr
    assert recording.report["cpu_event"] is None
    assert recording.report["totals"]["cpu_samples"] > 10


@pytest.mark.parametrize("rate", ["0", "5001", "fast"])
def test_a_rate_out_of_range_is_refused(tmp_path, rate):
    result = gcblame("record", "--cpu-rate", rate, "--", "true", status=125, cwd=tmp_path)
    assert "--cpu-rate" in result.stderr


def test_without_the_flag_the_program_has_no_timer_and_no_handler(tmp_path):
    needs_list_of_timers()
    program = build(SYSTEM_VERSION, "cpu/show_signals.ml")
    assert record(tmp_path, program).stdout == run(program).stdout
    assert record(tmp_path, program, flags=CPU).stdout != run(program).stdout


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_a_running_program_is_sampled_and_then_left_with_no_timer(tmp_path, version):
    needs_list_of_timers()
    with subprocess.Popen([habits(version), "forever"], stdout=subprocess.PIPE) as program:
        try:
            program.stdout.readline()
            before = traces(program.pid)
            for flags in CPU, (*FAST, "--events", "page-faults"), CPU:
                path = tmp_path / "profile.gcb"
                gcblame("record", *flags, "-o", path, "--pid", program.pid, "--duration", "1")
                stacks = Stacks(Recording(path, "", ""))
                assert stacks.share("Habits", "Habits.churn") > 0.8
                assert traces(program.pid) == before
        finally:
            program.kill()


def traces(pid):
    """Its timers, descriptors and the signals that it catches."""
    folder = Path("/proc", str(pid))
    return ((folder / "timers").read_text(), sorted((folder / "fd").iterdir()),
            re.findall("SigCgt.*", (folder / "status").read_text()))
