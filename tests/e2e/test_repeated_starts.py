"""From its third start in a recording, a program gets code that is patched already."""

import re
import signal

import pytest

from harness import GCBLAME, PROGRAMS, SYSTEM_VERSION, VERSIONS, build, record, run
from subjects import STEPS, assert_reconciled, assert_steps
from visits import Visited, attached, build_visited, need_tracing, proc, started, visit

STARTS = 4


def shared_copies(maps):
    return len(re.findall(r"r-xp .*/memfd:gcblame-plan", maps))


def record_starts(folder, program, before=""):
    return record(folder, "sh", "-c", f'{before}"$0"; ' * STARTS, program)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("flags", [(), ("-compact",), ("-nodynlink", "-ccopt", "-no-pie")],
                         ids=["default", "compact", "not-pie"])
def test_words_are_exact_with_shared_code(tmp_path, version, flags):
    program = build(version, "work.ml", "own_maps.ml", flags=("-g", *flags))
    recording = record_starts(tmp_path, program)
    assert shared_copies(recording.stdout) == STARTS - 2
    assert_steps(recording, STARTS * STEPS)
    assert_reconciled(recording.report)


def test_code_that_something_else_has_written_to_is_kept(tmp_path):
    library = tmp_path / "touch_code.so"
    run("cc", "-shared", "-fPIC", "-o", library, PROGRAMS / "touch_code.c")
    recording = record_starts(tmp_path, build(SYSTEM_VERSION, "work.ml", "own_maps.ml"),
                              before=f'LD_PRELOAD="$LD_PRELOAD:{library}" ')
    assert shared_copies(recording.stdout) == 0
    assert_steps(recording, STARTS * STEPS)


def test_such_a_program_can_be_attached_to_once_its_gcblame_is_dead(tmp_path):
    need_tracing()
    script = '"$0" </dev/null >/dev/null; ' * 2 + 'exec "$0"'
    with started(GCBLAME, "record", "-o", tmp_path / "killed.gcb", "--", "sh", "-c", script,
                 build_visited(SYSTEM_VERSION)) as recorder:
        program = Visited(recorder)
        assert shared_copies(proc(program.pid, "maps")) == 1
        recorder.send_signal(signal.SIGKILL)
        recorder.wait()
        program.ask("busy")
        visit(program.pid, tmp_path)
        program.ask("rest")
        with attached(program.pid, tmp_path) as recording:
            program.ask("triples", 100_000)
        assert recording.line("visited.ml", "triple", "minor_words") == 400_000
