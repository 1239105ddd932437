#!/usr/bin/python3
"""Tests estimates: sampled against exact mode on real programs, and both against arithmetic."""

import statistics
from collections.abc import Iterator
from typing import Any

from measure import ROOT, Launch, argument_parser, print_table
from workloads import REAL, SYSTEM_VERSION, WORKLOADS, compile_program

MODES = ["--exact", "--sampled"]
TOP_LINES = 5

# tests/programs/sampled/stages.ml: eight times, 50,000 cells, and 600 more for each of those.
TRUE_WORDS = {"Stages.render": 8 * 50_000 * 3, "Stages.walk": 8 * 50_000 * 601 * 3}


def points_by_line(report: Any, table: str, key: str) -> dict[tuple[str, str, int], float]:
    whole = report["selected"]["words"] if key == "words" else 1
    return {(row["function"], row["file"], row["line"]): 100 * row[key] / whole
            for row in report[table]}


def widest_difference(exact: Any, sampled: Any, table: str, key: str) -> float:
    """Among the top lines of either mode."""
    both = [points_by_line(report, table, key) for report in (exact, sampled)]
    tops = {line for points in both
            for line in sorted(points, key=points.__getitem__, reverse=True)[:TOP_LINES]}
    return max(abs(both[0].get(line, 0) - both[1].get(line, 0)) for line in tops)


def agreement(rounds: int) -> Iterator[list[str]]:
    for name in REAL:
        pairs = [[WORKLOADS[name].prepare().report("record", mode) for mode in MODES]
                 for _ in range(rounds)]
        row = [name]
        for table, key in ("lines", "words"), ("callers", "share_of_gc"):
            points = [widest_difference(exact, sampled, table, key) for exact, sampled in pairs]
            row += [f"{statistics.median(points):.1f}", f"{max(points):.1f}"]
        yield row


def steadiness(runs: int) -> Iterator[list[str]]:
    program = compile_program(SYSTEM_VERSION, ROOT / "tests/programs/sampled/stages.ml")
    for mode in MODES:
        reports = [Launch([program]).report("record", mode) for _ in range(runs)]
        for name, truth in TRUE_WORDS.items():
            rows = [row for report in reports for row in report["functions"] if row["name"] == name]
            misses = [(abs(row["total_words"] - truth), row["total_words_error"]) for row in rows]
            yield [mode, name, str(sum(miss <= 0.3 * truth for miss, _ in misses)),
                   *(str(sum(miss <= times * error for miss, error in misses)) for times in (1, 2))]


def main() -> None:
    parser = argument_parser(__doc__, rounds=3)
    parser.add_argument("--runs", type=int, default=20, help="of the program with known words")
    options = parser.parse_args()
    print_table(f"Of {options.runs} runs", ["Mode", "Words under", "Within 30%", "Within 1 error",
                                            "Within 2 errors"], list(steadiness(options.runs)))
    print_table(f"Points between the modes, on the worst of the top {TOP_LINES} lines",
                ["Workload", "Words, median", "worst", "GC time, median", "worst"],
                list(agreement(options.rounds)))


if __name__ == "__main__":
    main()
