"""Programs and checks that several test files share."""

import math
import re
import subprocess
import time

import pytest

import harness
from harness import build, command_line

STEPS = 1_000_000


def awkward(version, **options):
    return build(version, "awkward_stubs.c", "work.ml", "awkward.ml", libraries=["unix"], **options)


def family(version):
    return build(version, "family_stubs.c", "work.ml", "family.ml", libraries=["unix"])


def is_sampled():
    return "--sampled" in harness.MODE_FLAGS


def estimate_of(words, gap_words=30_000, errors=5):
    """Probes are a Poisson process. By default they are no further apart than that, for as long as
    these tests' programs run."""
    return pytest.approx(words, abs=errors * math.sqrt(max(words, gap_words) * gap_words))


def assert_words(recording, source, marker, words):
    assert recording.line(source, marker, "minor_words") == (
        estimate_of(words) if is_sampled() else words)


def assert_steps(recording, steps=STEPS):
    """Work.steps ran this often, by the words of both its lines."""
    assert_words(recording, "work.ml", "pair", 3 * steps)
    assert_words(recording, "work.ml", "array", 5 * steps)


def assert_reconciled(report):
    """The lines add up to the runtime's counters, to the word unless they are estimates."""
    if is_sampled():
        assert sum(line["words"] for line in report["lines"]) == estimate_of(
            report["totals"]["minor_words"] + report["totals"]["direct_major_words"])
        return
    for key in ["minor_words", "direct_major_words"]:
        assert sum(line[key] for line in report["lines"]) == report["totals"][key]
    assert report["totals"]["unattributed_minor_words"] == 0
    assert report["totals"]["unattributed_major_words"] == 0


def exit_statistics(stderr):
    """What the runtime prints at exit under OCAMLRUNPARAM=v=0x400."""
    return {name: int(value) for name, value in re.findall(r"^(\w+): +(\d+)$", stderr, re.M)}


def start(*arguments, **options):
    """Starts gcblame in a process group of its own, with pipes for its streams."""
    return subprocess.Popen(command_line(*arguments), stdin=subprocess.PIPE,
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
