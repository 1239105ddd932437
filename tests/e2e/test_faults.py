"""Whatever happens to gcblame, the program finishes, and what was recorded can be read."""

import os
import random
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import (BOTH_RUNTIMES, MULTICORE, ROOT, SYSTEM_VERSION, Recording, build, gcblame,
                     record, report, run)
from subjects import STEPS, assert_reconciled, assert_steps, awkward, program_of, start, wait_until

KILL_RUNS = int(os.environ.get("GCBLAME_KILL_RUNS", 12))


def start_on_demand(version, path, *flags, **options):
    recorder = start("record", "-o", path, *flags, "--", awkward(version), "on-demand", **options)
    assert recorder.stdout.readline() == "ready\n"
    return recorder


def demand(recorder, steps):
    recorder.stdin.write(f"{steps}\n")
    assert recorder.stdout.readline() == "done\n"


def is_readable(path):
    return gcblame("report", path, status=None).returncode == 0


def patched_bytes(pid, executable):
    """How many bytes of the process's code differ from its file."""
    (mapping,) = [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
                  if line.endswith(str(executable)) and "x" in line.split()[1]]
    low, high = (int(address, 16) for address in mapping[0].split("-"))
    with open(f"/proc/{pid}/mem", "rb") as memory:
        memory.seek(low)
        loaded = memory.read(high - low)
    return sum(a != b for a, b in zip(loaded, executable.read_bytes()[int(mapping[2], 16):]))


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_a_killed_program_loses_no_word(tmp_path, version):
    path = tmp_path / "profile.gcb"
    recorder = start_on_demand(version, path)
    demand(recorder, STEPS)
    os.kill(program_of(recorder), signal.SIGKILL)
    assert recorder.wait() == 128 + signal.SIGKILL
    recording = Recording(path, "", "")
    assert_steps(recording)
    assert "killed" in recording.report["gaps"][0]


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_the_program_outlives_the_recorder_and_gets_its_code_back(tmp_path, version, mode):
    path = tmp_path / "profile.gcb"
    recorder = start_on_demand(version, path)
    pid = program_of(recorder)
    wait_until(lambda: is_readable(path))
    assert patched_bytes(pid, awkward(version)) > (2000 if mode == "exact" else 0)
    recorder.kill()
    recorder.wait()

    def has_only_wrappers_left():
        demand(recorder, 10_000)
        return patched_bytes(pid, awkward(version)) < 300
    wait_until(has_only_wrappers_left)
    demand(recorder, STEPS)
    recorder.stdin.close()
    assert recorder.stdout.read() == "finished\n"
    assert "cut short" in report(path)["gaps"][0]


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_a_full_ring_loses_samples_and_says_so(tmp_path, version):
    path = tmp_path / "profile.gcb"
    recorder = start_on_demand(version, path, "--sample-words", "100",
                               env={**os.environ, "OCAMLRUNPARAM": "s=4k"})
    recorder.send_signal(signal.SIGSTOP)
    demand(recorder, 5 * STEPS)
    recorder.send_signal(signal.SIGCONT)
    recorder.communicate()
    recording = Recording(path, "", "")
    assert_steps(recording, 5 * STEPS)
    assert_reconciled(recording.report)
    gaps = "\n".join(recording.report["gaps"])
    assert "samples were lost" in gaps and "pauses were lost" in gaps


def test_a_full_disk_does_not_stop_the_program():
    result = gcblame("record", "-o", "/dev/full", "--", awkward(SYSTEM_VERSION), "on-demand",
                     input="1000000\n", status=125)
    assert result.stdout == "ready\ndone\nfinished\n"
    assert "No space left on device" in result.stderr


@pytest.mark.parametrize("limit", ["-f 1000", "-n 3"])
def test_a_tight_limit_leaves_the_program_untouched(tmp_path, limit, mode):
    script = f"ulimit {limit}; exec {awkward(SYSTEM_VERSION)} on-demand"
    plain = run("sh", "-c", script, input="1000\n", status=None)
    result = gcblame("record", "--", "sh", "-c", script, input="1000\n", status=None, cwd=tmp_path)
    assert result.stdout == plain.stdout
    assert result.returncode == (plain.returncode or 125)
    assert "nothing was profiled" in result.stderr


def test_the_file_size_limit_that_the_manual_asks_for_is_enough(tmp_path):
    manual = (ROOT / "docs" / "troubleshooting.md").read_text()
    limit = int(re.search(r"`ulimit -f` to (\d+) MB", manual)[1]) * 1_000_000
    assert_reconciled(record(tmp_path, "prlimit", f"--fsize={limit}", awkward(SYSTEM_VERSION),
                             "brief").report)


def test_the_program_keeps_its_limit_on_descriptors(tmp_path):
    def lower():
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 1000))
    script = f"{awkward(SYSTEM_VERSION)} brief; ulimit -n; ls /proc/self/fd"
    recording = record(tmp_path, "sh", "-c", script, preexec_fn=lower)
    assert recording.stdout == run("sh", "-c", script, preexec_fn=lower).stdout


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("case", ["scribbles-all", "scribbles-counters"])
def test_overwritten_shared_memory_is_noticed(tmp_path, version, case):
    result = gcblame("record", "--", awkward(version), case, status=None, cwd=tmp_path)
    assert result.stdout == f"1\n{sum(range(500_000))}\n"
    assert result.returncode in [0, 125]
    assert "overwrote the memory" in result.stderr


def group_is_gone(group):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, its_group = stat.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        if int(its_group) == group and state != "Z":
            return False
    return True


@pytest.mark.parametrize("seed", range(KILL_RUNS))
def test_killed_at_a_random_moment(tmp_path, seed):
    program = build(MULTICORE, "work.ml", "mixed.ml", libraries=["unix"])
    began = time.monotonic()
    expected = run(program, seed).stdout
    plain_s = time.monotonic() - began

    path = tmp_path / "profile.gcb"
    recorder = start("record", "-o", path, "--sample-words", "3000", "--", program, seed,
                     cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path)})
    victim = os.pidfd_open(program_of(recorder) if seed % 2 else recorder.pid)
    if seed % 2 == 0:
        program_of(recorder)
    time.sleep(random.Random(seed).uniform(0, plain_s))
    try:
        signal.pidfd_send_signal(victim, signal.SIGKILL)
    except ProcessLookupError:
        pass
    os.close(victim)
    try:
        stdout, stderr = recorder.communicate(timeout=120)
    except subprocess.TimeoutExpired:
        os.killpg(recorder.pid, signal.SIGKILL)
        raise

    assert recorder.returncode in [0, 128 + signal.SIGKILL if seed % 2 else -signal.SIGKILL], stderr
    assert stdout == expected or (seed % 2 and stdout == "")
    wait_until(lambda: group_is_gone(recorder.pid))
    # A profile is begun only once there is an interval to put in it.
    assert list(tmp_path.iterdir()) in [[], [path]]
    if path.exists():
        assert report(path)["totals"]["minor_words"] > 0
    elif seed % 2:
        assert "nothing was profiled" in stderr
