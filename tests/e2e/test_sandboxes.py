"""A program that restricts itself, or is restricted, is not killed for what gcblame does."""

import ctypes
import os
import resource
import select
import time

import pytest

from harness import BOTH_RUNTIMES, SYSTEM_VERSION, build, gcblame, record, report, run
from subjects import STEPS, assert_steps, awkward, start, wait_until
from visits import ask, attached, need_tracing, proc, started

CALLS = dict(read=0, write=1, close=3, mmap=9, mprotect=10, munmap=11, brk=12, rt_sigprocmask=14,
             madvise=28, getpid=39, socket=41, sendmsg=46, clone=56, wait4=61, getrusage=98,
             getppid=110, sigaltstack=131, prctl=157, arch_prctl=158, futex=202, timer_create=222,
             timer_delete=226, clock_gettime=228, exit_group=231, openat=257, set_robust_list=273,
             prlimit64=302, memfd_create=319)
PLAIN_NEEDS = ("read write mmap munmap brk rt_sigprocmask madvise getpid clone wait4 sigaltstack "
               "futex exit_group set_robust_list").split()


def sandboxed(version=SYSTEM_VERSION):
    return build(version, "harm/sandboxed_stubs.c", "work.ml", "harm/sandboxed.ml",
                 libraries=["unix"])


def order(verb, *calls):
    return " ".join([verb, *(str(CALLS[name]) for name in calls)]) + "\n"


@pytest.mark.parametrize("call", ["socket", "sendmsg", "memfd_create", "getppid", "getrusage",
                                  "prctl", "openat", "timer_create", "timer_delete"])
def test_a_filter_on_one_call_spares_the_program_and_its_child(tmp_path, call, mode):
    recording = record(tmp_path, sandboxed(), flags=["--cpu"],
                       input=f"work 1\n{order('forbid', call)}fork\nwork {STEPS - 1}\n")
    assert recording.stdout == "ok\n0\nok\nok\nfinished\n"
    has_child = call not in ["socket", "sendmsg", "memfd_create"]
    assert_steps(recording, STEPS + 500_000 * has_child)
    assert has_child or "seccomp" in recording.stderr


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
@pytest.mark.parametrize("has_clock", [True, False])
def test_a_filter_that_keeps_only_what_the_program_needs(tmp_path, version, has_clock, mode):
    kept = order("keep", *PLAIN_NEEDS, *["clock_gettime"] * has_clock)
    script = f"{kept}fork\nwork {STEPS}\n"
    if has_clock:
        script = script.replace("keep", "keep 15")  # rt_sigreturn
    result = gcblame("record", "--", sandboxed(version), input=script, status=None, cwd=tmp_path)
    assert result.stdout == run(sandboxed(version), input=script).stdout == "0\nok\nok\nfinished\n"
    assert result.returncode == (0 if has_clock else 125) and "seccomp" in result.stderr


def test_a_program_started_under_the_filter_is_spared(tmp_path):
    recording = record(tmp_path, sandboxed(), input=order("forbid", "socket") + "run\n")
    assert recording.stdout == "0\nok\nfinished\n"
    assert "any program that it then started was not profiled" in recording.stderr


@pytest.mark.parametrize("call", ["socket", "mprotect"])
def test_a_filtered_program_outlives_the_recorder(tmp_path, call, mode):
    recorder = start("record", "-o", tmp_path / "profile.gcb", "--", sandboxed())
    assert ask(recorder, order("forbid", call)) == "0\n"
    recorder.kill()
    recorder.wait()
    for _ in range(15):  # the agent asks after it once a second of collecting has gone unread
        assert ask(recorder, "work 1000\n") == "ok\n"
        time.sleep(0.1)
    recorder.stdin.close()
    assert recorder.stdout.read() == "finished\n"


@pytest.mark.parametrize("filtering", [order("forbid", "mprotect"), order("forbid", "socket"),
                                       order("keep", *PLAIN_NEEDS, "clock_gettime")],
                         ids=["mprotect", "socket", "most"])
def test_a_filter_installed_while_attached(tmp_path, filtering, mode):
    need_tracing()
    forks = not filtering.startswith("keep")
    spoils_counters = forks and mode == "exact"  # the child may not unmap its parent's
    with started(sandboxed()) as process:
        assert ask(process, "work 1\n") == "ok\n"
        with attached(process.pid, tmp_path, ends_by_itself=spoils_counters) as recording:
            assert ask(process, f"work {STEPS}\n") == "ok\n"
            wait_until(lambda: recording.path.exists()
                       and report(recording.path)["totals"]["minor_words"] >= 8 * STEPS)
            assert ask(process, filtering) == "0\n"
            assert not forks or ask(process, "fork\n") == "ok\n"
        assert "seccomp" in recording.stderr
        for _ in range(12):
            assert ask(process, "work 1000\n") == "ok\n"
            time.sleep(0.1)
        process.stdin.close()
        assert process.stdout.read() == b"finished\n" and process.wait() == 0


def test_root_attaches_through_a_filter_that_allows_it(tmp_path, mode):
    if os.geteuid() != 0:
        pytest.skip("only root can read a filter")
    with started(sandboxed()) as process:
        assert ask(process, order("forbid", "getppid", "timer_create", "openat")) == "0\n"
        with attached(process.pid, tmp_path, flags=["--cpu"]) as recording:
            assert ask(process, f"work {STEPS}\n") == "ok\n"
        assert_steps(recording)


@pytest.mark.parametrize("flag, field", [("-v", "VmPeak"), ("-d", "VmData")])
def test_a_program_that_just_fits_its_memory_limit_still_does(tmp_path, flag, field, mode):
    (tmp_path / "big.ml").write_text(
        "let big = Bytes.create 100_000_000\n"
        'let () = print_endline "fits"; ignore (input_line stdin); ignore (Bytes.length big)')
    program = build(SYSTEM_VERSION, tmp_path / "big.ml")
    with started(program) as process:
        process.stdout.readline()
        needed_kb = int(proc(process.pid, "status").split(field + ":")[1].split()[0])
    result = gcblame("record", "--", "sh", "-c",
                     f"ulimit {flag} {needed_kb + 1000}; exec {program}",
                     input="\n", status=125, cwd=tmp_path)
    assert result.stdout == "fits\n" and f"`ulimit {flag}`" in result.stderr


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_the_memory_limit_that_the_refusal_asks_for_is_enough(tmp_path, limit, mode):
    option = "--as" if limit == resource.RLIMIT_AS else "--data"
    command = [awkward(SYSTEM_VERSION), "exit-3"]
    refusal = record(tmp_path, "prlimit", f"{option}=1000000000", *command, status=3).stderr
    gigabytes = int(refusal.split("raise that to ")[1].split()[0])
    assert_steps(record(tmp_path, "prlimit", f"{option}={gigabytes}000000000", *command, status=3,
                        flags=["--cpu"]))


def test_serve_says_at_once_that_new_code_is_forbidden():
    deny = "import ctypes, os, sys; assert not ctypes.CDLL(None).prctl(65, 1, 0, 0, 0)\n" \
           "os.execv(sys.argv[1], sys.argv[1:])"
    if ctypes.CDLL(None).prctl(66, 0, 0, 0, 0) < 0:
        pytest.skip("this kernel has no PR_SET_MDWE")
    server = start("serve", "--listen", "0", "--", "/usr/bin/python3", "-c", deny,
                   awkward(SYSTEM_VERSION), "on-demand")
    try:
        assert "serving" in server.stderr.readline()
        assert select.select([server.stderr], [], [], 60)[0]
        assert "MemoryDenyWriteExecute" in server.stderr.readline()
    finally:
        assert server.communicate()[0] == "ready\nfinished\n"
