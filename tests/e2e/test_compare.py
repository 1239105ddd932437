"""diff, merge and check, on a program that is rebuilt with known changes."""

import json
import re
import shutil

import pytest

from harness import (BOTH_RUNTIMES, GCBLAME, PROGRAMS, ROOT, SYSTEM_VERSION, build, gcblame,
                     line_of, record, report, run)

SOURCE = "sharing/parser.ml"
N = 1_000_000
PARSE_WORDS = 4 * N + 3 * N // 10
HEADER = "(* three\n   more\n   lines *)\n"
# In the column of the line that follows it, and smaller than the lines that only move.
ADDED = "ignore (Sys.opaque_identity (ref i));"


def edited(added):
    return HEADER + (PROGRAMS / SOURCE).read_text().replace("(* @insert *)", f"\n    {added}")


def record_parser(folder, version=SYSTEM_VERSION, source=SOURCE, size=N, seed=1):
    """Seeded, since diff takes noise for a change in a stated share of comparisons."""
    return record(folder, build(version, source), size, flags=["--seed", seed],
                  name=f"{seed}.gcb").path


def record_edited(folder, added, version=SYSTEM_VERSION):
    (folder / "parser.ml").write_text(edited(added))
    return record_parser(folder, version, folder / "parser.ml", seed=2)


@pytest.fixture(scope="module", params=BOTH_RUNTIMES)
def pair(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    return record_parser(folder, request.param), record_edited(folder, ADDED, request.param)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return record_parser(tmp_path_factory.mktemp("plain"))


def diff(*arguments):
    return json.loads(gcblame("diff", "--json", *arguments).stdout)


def test_an_added_allocation_is_the_only_change_though_every_line_moved(pair):
    changes = diff(*pair)
    line = line_of(SOURCE, "insert") + 4
    assert changes["callers"] == changes["lines"] == [{
        "function": "Parser.parse", "file": "parser.ml", "line": line, "line_before": None,
        "via": None, "before": 0, "after": 2 * N, "change": 2 * N, "error": 0}]
    assert [(row["name"], row["change"]) for row in changes["functions"]] == [
        ("Parser.parse", 2 * N)]
    first_row = gcblame("diff", *pair).stdout.split("\nChanges ")[1].splitlines()[2]
    assert first_row.split() == ["+2,000,000", "0", "2,000,000", "Parser.parse",
                                 f"parser.ml:{line}", "new"]


def test_a_removed_allocation_is_shown_on_its_old_line(pair):
    (row,) = diff(*reversed(pair))["lines"]
    assert (row["line"], row["line_before"], row["change"]) == (
        None, line_of(SOURCE, "insert") + 4, -2 * N)


def test_one_added_block_among_millions_is_found(plain, tmp_path):
    after = record_edited(tmp_path, f"if i = 1 then {ADDED}")
    assert [row["change"] for row in diff(plain, after)["callers"]] == [2]


def test_an_added_library_call_is_charged_to_its_caller(plain, tmp_path):
    after = record_edited(tmp_path, "ignore (Sys.opaque_identity (List.rev [ 1; 2; 3; 4 ]));")
    (row,) = diff(plain, after)["callers"]
    assert (row["function"], row["line"]) == ("Parser.parse", line_of(SOURCE, "insert") + 4)
    assert abs(row["change"] - 12 * N) < 5 * row["error"] < 12 * N


def test_more_work_changes_lines_without_moving_them(plain, tmp_path):
    rows = diff(plain, record_parser(tmp_path, size=2 * N, seed=2))["lines"]
    assert len(rows) >= 4
    assert all(row["line"] == row["line_before"] and row["after"] == 2 * row["before"]
               for row in rows)


def test_two_runs_of_a_real_program_differ_in_nothing(tmp_path):
    paths = [tmp_path / "one.gcb", tmp_path / "two.gcb"]
    for seed, path in enumerate(paths, 1):
        run(ROOT / "bench" / "workloads.sh", "run", "menhir",
            GCBLAME, "record", "--seed", seed, "-o", path, "--")
    assert re.search(r"Left out: [\d,]+ estimates", gcblame(
        "diff", "--by", "caller", *paths).stdout)
    for metric in ["words", "promoted"]:
        changes = diff("--metric", metric, *paths)
        assert changes["callers"] == changes["lines"] == changes["functions"] == []


def test_profiles_without_lines_are_compared_by_their_totals(plain, tmp_path):
    totals = record(tmp_path, build(SYSTEM_VERSION, SOURCE), N, verb="stat").path
    assert re.search(r"words allocated .* same", gcblame("diff", plain, totals).stdout)
    assert diff(plain, totals)["lines"] is None
    assert "no lines" in gcblame("diff", "--by", "line", plain, totals, status=2).stderr


def test_a_merged_profile_is_the_sum_of_its_parts(pair, tmp_path):
    gcblame("merge", "-o", tmp_path / "sum.gcb", *pair)
    whole, parts = report(tmp_path / "sum.gcb"), [report(path) for path in pair]
    for section, key in [("totals", "minor_words"), ("totals", "promoted_words"),
                         ("totals", "samples"), ("gc", "minor_collections"), ("gc", "pauses"),
                         ("gc", "cpu_s"), ("selected", "live_words")]:
        assert whole[section][key] == pytest.approx(sum(part[section][key] for part in parts),
                                                    rel=1e-9)
    assert whole["wall_s"] == pytest.approx(sum(part["wall_s"] for part in parts))
    assert [row["words"] for row in whole["functions"] if row["name"] == "Parser.parse"] == [
        2 * PARSE_WORDS + 2 * N]
    later = report(tmp_path / "sum.gcb", "--from", parts[0]["wall_s"])
    assert later["totals"]["minor_words"] == parts[1]["totals"]["minor_words"]


def test_merge_adds_to_one_of_its_inputs_or_leaves_it_whole(plain, tmp_path):
    total = shutil.copy(plain, tmp_path / "total.gcb")
    gcblame("merge", "-o", total, total, plain)
    assert "absent.gcb" in gcblame("merge", "-o", total, total, "absent.gcb", status=2).stderr
    assert len(report(total)["processes"]) == 2 and list(tmp_path.iterdir()) == [total]


def test_merging_totals_with_lines_leaves_a_reported_remainder(plain, tmp_path):
    totals = record(tmp_path, build(SYSTEM_VERSION, SOURCE), N, verb="stat")
    gcblame("merge", "-o", tmp_path / "sum.gcb", totals.path, plain)
    whole = report(tmp_path / "sum.gcb")
    assert "totals but no lines" in whole["gaps"][0]
    assert whole["totals"]["unattributed_minor_words"] >= totals.report["totals"]["minor_words"]


def check(path, *budgets, status=0):
    result = gcblame("check", *(f"--max={budget}" for budget in budgets), path, status=status)
    return result.stdout + result.stderr


def test_a_budget_passes_before_the_added_allocation_and_fails_after(pair):
    before, after = pair
    assert "exact" in check(before, "words:Parser.parse=4.3M")
    text = check(after, "words:Parser.parse=4.3M", "words:Parser.pair=3M", status=1)
    assert re.search(r"^OVER .* 6,300,000 +4,300,000 +2,000,000 .*\nok ", text, re.M)


@pytest.mark.parametrize("budget, one_less", [
    ("words:Parser.parse=4300000", "words:Parser.parse=4299999"),
    ("WORDS:Parser.parse=4.3m", "Words:Parser.parse=4.299999M"),
    (" minor_words : Parser.parse = 4,300 K\r", "minor-words:Parser.parse=4_299_999"),
    ("words:Parser.parse=34.4mb", "words:Parser.parse=34399999B"),
    ("bytes:Parser.parse=34.4M", "bytes:Parser.parse=34399999"),
    ("words:Parser.(>>=)=300", "words:Parser.(>>=)=299"),
    ("direct-words:Parser=50050", "direct-words:Parser=50049"),
    ("total-words:Parser.parse=7.3M", "total_words:Parser.parse=7299999"),
])
def test_a_limit_holds_to_the_word_however_it_is_spelled(plain, budget, one_less):
    check(plain, budget)
    check(plain, one_less, status=1)


def test_budgets_on_the_whole_program_read_the_reports_figures(plain):
    whole = report(plain)
    totals, gc = whole["totals"], whole["gc"]
    for metric, value, unit in [
            ("words", totals["minor_words"] + totals["direct_major_words"], ""),
            ("promoted", totals["promoted_words"], ""), ("cycles", gc["major_cycles"], ""),
            ("collections", gc["minor_collections"], ""), ("gc", 100 * gc["share_of_cpu"], "%"),
            ("heap", 8 * totals["heap_peak_words"], "b"), ("gc-time", gc["cpu_s"], "S"),
            ("pause", 1e3 * gc["pause_s"]["max"], "ms"), ("p99", 1e6 * gc["pause_s"]["p99"], "us"),
            ("live", sum(row["live_words"] for row in whole["lines"]), "")]:
        check(plain, f"{metric}={value * 1.001}{unit}")
        check(plain, f"{metric}={value * 0.999}{unit}", status=1)


def test_check_says_what_each_budget_rests_on(plain):
    rows = check(plain, "words:Parser.parse=1G", "total-words:Parser.spell=1G",
                 "promoted:Parser.parse=1G", "blame:Parser=100%", "gc=100%").splitlines()[1:]
    assert [re.search("exact|estimate|timed", row)[0] for row in rows] == [
        "exact", "estimate", "estimate", "estimate", "timed"]
    assert "about 7.3M with callees" in rows[0]


@pytest.mark.parametrize("budget, message", [
    ("words:Parser.gone=1G", "is not in the profile"),
    ("words:parser.pars=1G", "did you mean Parser.parse?"),
    ("words:=1G", "must follow the colon"),
    ("wrods=1G", "is not a metric"),
    ("words", "METRIC=LIMIT"),
    ("gc:Parser=5%", "is blame"),
    ("gc=20", "a percentage"),
    ("pause=5", "a time"),
    *((f"words={limit}", "a number of words") for limit in ["", "-1", "nan", "inf", "1,5M", "2%"]),
])
def test_a_budget_that_means_nothing_is_an_error(plain, budget, message):
    assert message in check(plain, "words=1T", budget, status=2)


def test_part_of_a_run_passes_no_budget(plain, tmp_path):
    (tmp_path / "cut.gcb").write_bytes(plain.read_bytes()[:-10])
    check(tmp_path / "cut.gcb", "words=1T", status=2)
    failed = record(tmp_path, build(SYSTEM_VERSION, SOURCE), "not a number", status=2)
    assert "ended with status 2" in check(failed.path, "words=1T")
