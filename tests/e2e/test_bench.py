"""The benchmarks' statistics are right, and the benchmarks run. No speed is checked here."""

import random
import sys

import pytest

import measure
from harness import BUILD, MULTICORE, ROOT, compiler_environment, run, tool


def noisy(generator, seconds, rounds=20):
    return [seconds * (1 + generator.expovariate(10)) for _ in range(rounds)]


def test_intervals_hold_the_true_ratio_and_tell_it_from_one(monkeypatch):
    monkeypatch.setattr(measure, "RESAMPLES", 200)
    generator = random.Random(1)
    intervals = [measure.ratio(noisy(generator, 2.4), noisy(generator, 2)).interval
                 for _ in range(100)]
    assert sum(low <= 1.2 <= high for low, high in intervals) >= 88  # 95, less 3 deviations
    assert all(low > 1 for low, _ in intervals)


def test_the_geometric_mean_of_two_and_eight_is_four():
    mean = measure.geometric_mean([measure.ratio([n] * 5, [1] * 5) for n in (2, 8)])
    assert str(mean) == "4.00 (4.00 to 4.00)"


def test_few_rounds_give_no_interval():
    assert str(measure.ratio([3, 4], [2, 9])) == "1.50"


def test_each_round_runs_every_variant_in_a_new_order():
    order = []
    measure.alternate({name: lambda name=name: order.append(name) for name in "abc"}, 30)
    rounds = ["".join(order[i:i + 3]) for i in range(0, 90, 3)]
    assert all(sorted(one) == list("abc") for one in rounds) and len(set(rounds)) == 6


def test_cpu_time_includes_grandchildren():
    spin = "import time\nwhile time.process_time() < 0.2: pass"
    assert measure.run(["sh", "-c", '"$@"; true', "sh", sys.executable, "-c", spin]).cpu_s >= 0.2


def test_a_failed_run_ends_the_benchmark():
    with pytest.raises(SystemExit, match="status 1"):
        measure.run(["false"])


def bench(script, *arguments):
    return run(sys.executable, "-B", ROOT / "bench" / script, "--rounds", 1, *arguments).stdout


def test_overhead_runs():
    tool("/usr/bin/time")
    tables = bench("overhead.py", "--workloads", "loop", "--modes", "record", "memprof-1e-4")
    assert tables.count("\n| loop ") == 3


def test_the_copy_that_only_counts_makes_the_same_parser(tmp_path):
    (tmp_path / "sum.mly").write_text("%token N EOF %start <int> sum %%\n"
                                      "sum: n = list(N) EOF { List.length n }\n")
    run(BUILD / "count-only", tool("menhir"), tmp_path / "copy")
    changed = run("cmp", "-l", tool("menhir"), tmp_path / "copy", status=1).stdout
    assert changed.count("\n") > 10_000

    def parser(program):
        run(program, "--table", "sum.mly", cwd=tmp_path)
        return (tmp_path / "sum.ml").read_text()
    assert parser(tmp_path / "copy") == parser(tool("menhir"))


def test_a_profiled_dune_build_makes_the_same_artefacts():
    tool("dune")
    assert "All builds made the same" in bench("dune_build.py", "--modules", 3)


def test_domains_runs():
    compiler_environment(MULTICORE)
    assert bench("domains.py", "--pairs", 1000000).count("\n| record ") == 2


def test_scaling_runs():
    tool("menhir")
    assert bench("scaling.py", "--workload", "menhir", "--runs", 1).count("\n| export ") == 4


def test_throughput_runs():
    tool("wrk")
    tables = bench("throughput.py", "--versions", "4.13.1", "--seconds", 0.2)
    assert tables.count(" | serve ") == 2


def test_soak_runs():
    compiler_environment(MULTICORE)
    tables = run(sys.executable, "-B", ROOT / "bench" / "soak.py", "--seconds", 2).stdout
    assert tables.count("\n| 0.0 ") == 4


def test_attach_runs():
    tool("wrk")
    compiler_environment(MULTICORE)
    assert bench("attach.py", "--visits", 2).count(" | record ") == 4
