"""Programs and checks that several test files share."""

import re
import subprocess
import time

from harness import GCBLAME, build

STEPS = 1_000_000


def awkward(version, **options):
    return build(version, "awkward_stubs.c", "work.ml", "awkward.ml", libraries=["unix"], **options)


def family(version):
    return build(version, "family_stubs.c", "work.ml", "family.ml", libraries=["unix"])


def assert_steps(recording, steps=STEPS):
    """Work.steps ran this often, by the words of both its lines."""
    assert recording.line("work.ml", "pair", "minor_words") == 3 * steps
    assert recording.line("work.ml", "array", "minor_words") == 5 * steps


def assert_reconciled(report):
    """The lines add up to the runtime's counters, to the word."""
    for key in ["minor_words", "direct_major_words"]:
        assert sum(line[key] for line in report["lines"]) == report["totals"][key]
    assert report["totals"]["unattributed_minor_words"] == 0
    assert report["totals"]["unattributed_major_words"] == 0


def exit_statistics(stderr):
    """What the runtime prints at exit under OCAMLRUNPARAM=v=0x400."""
    return {name: int(value) for name, value in re.findall(r"^(\w+): +(\d+)$", stderr, re.M)}


def start(*arguments, **options):
    """Starts gcblame in a process group of its own, with pipes for its streams."""
    return subprocess.Popen([GCBLAME, *map(str, arguments)], stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, bufsize=1,
                            start_new_session=True, **options)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def program_of(recorder):
    """The pid of the program that a recorder has launched; its other child is the witness."""
    def launched():
        with open(f"/proc/{recorder.pid}/task/{recorder.pid}/children") as children:
            return children.read().split()[1:]
    return int(wait_until(launched)[0])
