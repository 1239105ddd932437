"""Static programs, other C libraries and containers."""

import pytest

from harness import build, gcblame, record, run
from platforms import PLATFORMS, contained, linked_for, root_for
from subjects import STEPS, assert_reconciled, assert_steps, exit_statistics
from visits import ask, attached, changed_code_bytes, need_tracing, started


def obedient(version, kind):
    return build(version, "work.ml", "harm/obedient.ml", libraries=["unix", "threads"],
                 **linked_for(version, kind))


@pytest.mark.parametrize("version, kind", PLATFORMS)
def test_a_launched_programs_words_are_the_runtimes_own(tmp_path, version, kind, mode):
    recording = record(tmp_path, obedient(version, kind), input=f"work {STEPS}\n",
                       env={"OCAMLRUNPARAM": "v=0x400"})
    assert recording.stdout == "ok\nfinished\n" and recording.report["gaps"] == []
    assert_steps(recording)
    assert_reconciled(recording.report)
    assert recording.report["totals"]["minor_words"] == exit_statistics(
        recording.stderr)["minor_words"]
    assert recording.report["gc"]["cpu_s"] > 0


@pytest.mark.parametrize("version, kind", PLATFORMS)
def test_threads_children_and_cpu_samples(tmp_path, version, kind, mode):
    recording = record(tmp_path, obedient(version, kind), flags=["--cpu", "--cpu-rate", "250"],
                       input=f"fork {STEPS}\nthreads {STEPS}\nwork {8 * STEPS}\nwork wrongly\n",
                       status=2)
    assert recording.stdout == "ok\n" * 3 and len(recording.report["processes"]) == 2
    assert "killed" not in " ".join(recording.report["gaps"])
    assert_steps(recording, 10 * STEPS)
    assert recording.function("Work.steps", "total_share_of_cpu") > 0.5


@pytest.mark.parametrize("version, kind", PLATFORMS)
def test_attaching_twice(tmp_path, version, kind, mode):
    need_tracing()
    with started(obedient(version, kind)) as process:
        assert ask(process, "work 1\n") == "ok\n"
        for orders in [["fork", "work"], ["threads", "work"]]:
            with attached(process.pid, tmp_path) as recording:
                for verb in orders:
                    assert ask(process, f"{verb} {STEPS}\n") == "ok\n"
            assert_steps(recording, 2 * STEPS)
            assert changed_code_bytes(process.pid) == 0
        process.stdin.close()
        assert process.stdout.read() == b"finished\n" and process.wait() == 0


@pytest.mark.parametrize("version, kind", [each for each in PLATFORMS if each[1] != "static-musl"])
@pytest.mark.parametrize("flags", [[], ["--map-root-user"]], ids=["", "own-users"])
def test_attaching_into_a_container(tmp_path, version, kind, flags, mode):
    need_tracing()
    root = root_for(tmp_path, obedient(version, kind))
    with contained(root, "/service", "now", flags=flags) as (process, pid):
        assert ask(process, "work 1\n") == "ok\n"
        with attached(pid, tmp_path, flags=["--cpu", "--cpu-rate", "250"]) as recording:
            assert ask(process, f"fork {STEPS}\n") == ask(process, f"work {7 * STEPS}\n") == "ok\n"
        assert_steps(recording, 8 * STEPS)
        assert recording.function("Work.steps", "total_share_of_cpu") > 0.5
        assert recording.report["command"] == "/service now"
        assert ask(process, "work 1\n") == "ok\n"


def test_a_static_program_that_is_not_ocaml_is_not_even_traced(tmp_path):
    (tmp_path / "plain.c").write_text("#include <sys/ptrace.h>\n"
                                      "int main(void) { return 7 + ptrace(PTRACE_TRACEME); }")
    run("cc", "-static", "-o", tmp_path / "plain", tmp_path / "plain.c")
    assert "statically linked" in gcblame("stat", "--", tmp_path / "plain", status=7).stderr
