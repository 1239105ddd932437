"""Tight loops run from a copy. They must compute and allocate just as the original does."""

import collections
import os
import random

import pytest

from harness import BOTH_RUNTIMES, VERSIONS, build, record, run
from subjects import assert_reconciled, program_of, start
from visits import proc

LOOPS = 60
CELL_WORDS = 3

CONDITIONS = ["!i land 3 = 0", "!i land 1 <> 0", "!a < !b", "!a >= !i", "!b > !a", "!b <= !i",
              "!x < 50.", "table.(!i land 7) > 3"]
STEPS = ["a := (!a + !i) land 0xffff", "b := (!b * 3 + 1) land 0xfff", "a := !a lxor !b",
         "x := !x *. 0.5 +. float !b", "b := !b + table.(!a land 7)", "total := !total + !a",
         "a := !a / (!b lor 1)", "if !i = limit - 5 then (show !cells !a; raise Exit)"]
ALLOCATE = "ignore (Sys.opaque_identity (!i, !a)); incr cells"


def loop_source(generator, number):
    """One line, which prints how many cells it allocated and what it computed."""
    def guarded(step, chance):
        is_guarded = generator.random() < chance
        return f"(if {generator.choice(CONDITIONS)} then ({step}))" if is_guarded else f"({step})"

    steps = [guarded(generator.choice(STEPS), 0.3) for _ in range(generator.randrange(3))]
    steps.insert(generator.randrange(len(steps) + 1), guarded(ALLOCATE, 0.3))
    body = "; ".join(steps)
    loop = generator.choice([f"while !i < limit do {body}; incr i done",
                             f"for k = 0 to limit do i := k; {body} done",
                             f"for k = limit downto 0 do i := k; {body} done"])
    return (f"let[@inline never] f{number} limit = let i = ref 0 and a = ref 1 and b = ref 2 "
            f"and x = ref 0. and cells = ref 0 in {loop}; show !cells (!a + !b + truncate !x)")


def program_source():
    generator = random.Random(1)
    return "\n".join([
        "let table = Array.init 8 (fun n -> n * 5 land 7) and total = ref 0",
        'let[@inline never] show cells sum = Printf.printf "%d %d %d\\n%!" cells sum !total',
        *(loop_source(generator, number) for number in range(LOOPS)),
        "let () = List.iter (fun f -> try f 200_000 with Exit -> ()) ["
        + "; ".join(f"f{number}" for number in range(LOOPS)) + "]",
        "let () = if Array.length Sys.argv > 1 then ignore (read_line ())"])


def generated(version, folder):
    source = folder / "loops.ml"
    source.write_text(program_source())
    return build(version, source)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("flags", [[], ["--sample-words", "3000"]], ids=["default", "often"])
def test_random_loops_compute_the_same_and_are_counted_exactly(tmp_path, version, flags):
    program = generated(version, tmp_path)
    recording = record(tmp_path, program, flags=flags)
    assert recording.stdout == run(program).stdout
    cells = [int(line.split()[0]) for line in recording.stdout.splitlines()]
    words = collections.Counter()
    for row in recording.report["lines"]:
        words[row["function"]] += row["minor_words"]
    assert [words[f"Loops.f{number}"] for number in range(LOOPS)] == [
        CELL_WORDS * count for count in cells]
    assert_reconciled(recording.report)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_most_of_those_loops_are_copied(tmp_path, version):
    with start("record", "-o", tmp_path / "p.gcb", "--", generated(version, tmp_path), "wait"
               ) as recorder:
        recorder.stdout.readline()
        pid = program_of(recorder)
        (span,) = [line.split()[0] for line in proc(pid, "maps").splitlines()
                   if "r-xp" in line and len(line.split()) == 5]
        first, end = (int(address, 16) for address in span.split("-"))
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            code = os.pread(memory.fileno(), end - first, first)
        recorder.communicate("\n")
    assert code.count(b"\x01gcbloop") >= LOOPS * 2 // 3


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_cpu_samples_in_a_copy_go_to_its_function(tmp_path, version):
    report = record(tmp_path, build(version, "spinning.ml"), 1_000_000_000,
                    flags=["--cpu-rate", 250]).report
    (row,) = [row for row in report["functions"] if row["name"] == "Spinning.spin"]
    assert row["total_share_of_cpu"] > 0.9
