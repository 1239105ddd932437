"""The agent is a guest: what the program and its children would do alone, they still do."""

import os
import resource
import shutil
import signal
import struct

import pytest

from harness import (BOTH_RUNTIMES, BUILD, GCBLAME, PROGRAMS, SYSTEM_VERSION, VERSIONS, build,
                     debian_root, gcblame, record, run, tool)
from subjects import assert_reconciled, assert_steps, awkward, program_of, start, wait_until
from visits import need_tracing, proc, started, visit

AGENT = BUILD / "libgcblame-agent.so"


@pytest.mark.parametrize("libc", ["musl", "debian-11"])
def test_a_child_on_another_c_library_runs_untouched(tmp_path, libc):
    compiler = tool("musl-gcc") if libc == "musl" else debian_root(libc) / "gcc"
    (tmp_path / "child.c").write_text(
        "#include <errno.h>\n#include <stdio.h>\n#include <sys/prctl.h>\n"
        'int main(void) { int got = prctl(-1); printf("%d %d ", got, errno == EINVAL); }')
    run(compiler, "-o", tmp_path / "child", tmp_path / "child.c")
    recording = record(tmp_path, "sh", "-c", f"{tmp_path}/child && {awkward(SYSTEM_VERSION)} brief")
    assert recording.stdout == "-1 1 " and "preloaded" not in recording.stderr
    assert str(tmp_path / "child") in [row["program"] for row in recording.report["processes"]]


@pytest.mark.parametrize("version", VERSIONS)
def test_cpu_samples_beside_the_programs_own_timers(tmp_path, version, mode):
    program = build(version, "work.ml", "harm/two_timers.ml", libraries=["unix"])
    recording = record(tmp_path, program, flags=["--cpu", "--cpu-rate", "1000"])
    assert recording.stdout == "ok"
    assert recording.function("Work.steps", "total_share_of_cpu") > 0.5


@pytest.fixture
def signalled(tmp_path):
    run("cc", "-o", tmp_path / "signalled", PROGRAMS / "harm/signalled.c")
    recorder = start("stat", "--", tmp_path / "signalled")
    assert recorder.stdout.readline() == "ready\n"
    yield recorder
    recorder.terminate()
    assert recorder.communicate(timeout=60)[0] == "" and recorder.returncode == 3


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to-gcblame", "to-the-group"])
def test_every_signal_arrives_once(signalled, send):
    for number in sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM}):
        send(signalled.pid, number)
        assert signalled.stdout.readline() == f"{number} 0\n"
        wait_until(lambda: "ShdPnd:\t0000000000000000" in proc(signalled.pid, "status"))


def test_a_stop_and_a_continue_in_quick_succession_arrive_once_each(signalled):
    for number in [signal.SIGCONT.value, signal.SIGTSTP.value] * 20_000:
        os.killpg(signalled.pid, number)
        assert signalled.stdout.readline() == f"{number} 0\n"


def test_a_queued_signal_keeps_its_value(signalled):
    run("/bin/kill", "--queue", 42, "-s", signal.SIGRTMIN + 1, signalled.pid)
    assert signalled.stdout.readline() == f"{signal.SIGRTMIN + 1} 42\n"


def test_a_stopped_group_goes_on_when_gcblame_alone_is_continued(signalled):
    pid = program_of(signalled)
    os.killpg(signalled.pid, signal.SIGSTOP)
    for child in proc(signalled.pid, f"task/{signalled.pid}/children").split():
        wait_until(lambda: "State:\tT" in proc(child, "status"))
    signalled.send_signal(signal.SIGCONT)
    wait_until(lambda: "State:\tT" not in proc(pid, "status"))
    while signalled.stdout.readline() != f"{signal.SIGCONT.value} 0\n":
        pass


def installed_copy(folder):
    for file in [GCBLAME, *BUILD.glob("libgcblame-*.so")]:
        shutil.copy(file, folder)
    content = AGENT.read_bytes()
    digest = struct.pack("<Q", int((BUILD / "build_digest.c").read_text().split("0x")[1][:16], 16))
    (folder / "other.so").write_bytes(content.replace(digest, bytes(8)))
    return folder / "gcblame"


def test_an_agent_of_another_build_is_refused(tmp_path):
    copy = installed_copy(tmp_path)
    (tmp_path / "other.so").rename(tmp_path / AGENT.name)
    result = run(copy, "stat", "--", "echo", "ran", status=125)
    assert result.stdout == "" and "another build" in result.stderr


def test_an_agent_replaced_during_the_recording_is_not_answered(tmp_path):
    program = awkward(SYSTEM_VERSION)
    script = f"{program} brief; mv other.so {AGENT.name}; {program} exit-3"
    result = run(installed_copy(tmp_path), "record", "--", "sh", "-c", script, status=3,
                 cwd=tmp_path)
    assert "another build" in result.stderr


@pytest.mark.parametrize("version", VERSIONS)
def test_a_hook_that_the_program_has_removed_stops_running(tmp_path, version):
    program = build(version, "harm/passing_hook_stubs.c", "work.ml", "harm/passing_hook.ml")
    recording = record(tmp_path, program)
    assert recording.stdout == "0 " * 6
    assert_steps(recording, 12 * 300_000)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_a_runtime_that_counts_differently_is_never_patched(tmp_path, version, mode):
    (tmp_path / "counting.c").write_text("""#define CAML_NAME_SPACE
        #include <caml/mlvalues.h>
        double caml_gc_minor_words_unboxed(void) { return Caml_state->stat_minor_words +
            (Caml_state->%s - Caml_state->young_ptr) / 2; }""" % (
        "young_alloc_end" if version == SYSTEM_VERSION else "young_end"))
    (tmp_path / "waits.ml").write_text('let () = print_endline "ready"; ignore (read_line ())')
    program = build(version, tmp_path / "counting.c", tmp_path / "waits.ml",
                    flags=["-ccopt", "-Wl,--allow-multiple-definition"])
    recorder = start("record", "-o", tmp_path / "profile.gcb", "--", program)
    assert recorder.stdout.readline() == "ready\n"
    code = [part for part in proc(program_of(recorder), "smaps").split(" r-xp ")
            if str(program) in part.partition("\n")[0]]
    assert "counts words differently" in recorder.communicate("\n")[1]
    assert [part.split("Anonymous:")[1].split()[0] for part in code] == ["0"]


def test_a_runtime_whose_remembered_set_lies_elsewhere_is_refused(tmp_path):
    (tmp_path / "moved.c").write_text("void caml_initialize(long *to, long v) { *to = v; }")
    (tmp_path / "main.ml").write_text('let () = print_string "hello"')
    program = build(SYSTEM_VERSION, tmp_path / "moved.c", tmp_path / "main.ml",
                    flags=["-ccopt", "-Wl,--allow-multiple-definition"])
    result = gcblame("stat", "--", program, status=125)
    assert result.stdout == "hello" and "laid out differently" in result.stderr


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("is_hidden", [False, True])
def test_no_module_is_skipped(tmp_path, version, is_hidden):
    shutil.copy(PROGRAMS / "work.ml", tmp_path / "t.ml")
    (tmp_path / "main.ml").write_text("let () = T.steps 1000")
    (tmp_path / "hide").write_text("{ local: camlT*; };")
    flags = ["-ccopt", f"-Wl,--version-script={tmp_path}/hide"] * is_hidden
    report = record(tmp_path, build(version, tmp_path / "t.ml", tmp_path / "main.ml",
                                    flags=["-g", *flags])).report
    assert sum(row["words"] for row in report["lines"] if row["file"] == "t.ml") == 8000
    assert_reconciled(report)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_a_program_without_section_headers_is_profiled(tmp_path, version, mode):
    content = bytearray(awkward(version).read_bytes())
    content[0x28:0x30], content[0x3c:0x40] = bytes(8), bytes(4)
    (tmp_path / "bare").write_bytes(content)
    (tmp_path / "bare").chmod(0o755)
    assert_steps(record(tmp_path, tmp_path / "bare", "exit-3", status=3))


def test_file_capabilities_are_named(tmp_path):
    program = shutil.copy(awkward(SYSTEM_VERSION), tmp_path)
    if run(tool("setcap"), "cap_net_raw=ep", program, status=None).returncode:
        pytest.skip("file capabilities cannot be set here")
    # Root would gain nothing by them.
    result = run("setpriv", "--reuid=65534",
                 "--ambient-caps=+dac_override", "--inh-caps=+dac_override", GCBLAME, "stat", "--",
                 program, "brief", status=125)
    assert "file capabilities" in result.stderr


def test_the_programs_own_stack_overflow_is_no_fault_of_the_agent(tmp_path):
    need_tracing()
    small = (64 << 10, 64 << 10)
    with started(build("4.14.2", "harm/overflowing.ml"),
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, small)) as process:
        process.stdout.readline()
        for _ in range(15):
            visit(process.pid, tmp_path, verb="stat")
        assert process.poll() is None


def test_an_attach_during_exec_gives_no_false_reason(tmp_path):
    need_tracing()
    (tmp_path / "again.ml").write_text("let () = Unix.execv Sys.argv.(0) Sys.argv")
    with started(build(SYSTEM_VERSION, tmp_path / "again.ml", libraries=["unix"])) as process:
        for _ in range(30):
            said = visit(process.pid, tmp_path, verb="stat", status=None).stderr
            assert "cannot attach" not in said or "another program" in said, said
        assert process.poll() is None
