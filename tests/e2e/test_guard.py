"""check as a guard in CI, and diff where it cannot tell, on a regression in library calls."""

import html
import json
import os
import re
import shutil

import pytest

from harness import (GCBLAME, PROGRAMS, ROOT, SYSTEM_VERSION, build, gcblame, line_of, record, run,
                     tool)

CODEC = PROGRAMS / "reading" / "codec.ml"
BENCH = PROGRAMS / "reading" / "bench.ml"
HEADER_LINE = line_of(CODEC, "header")


def slower_codec(folder):
    (folder / "codec.ml").write_text(CODEC.read_text().replace(
        'String.lowercase_ascii name ^ ": " ^ value',
        'Printf.sprintf "%s: %s" (String.lowercase_ascii name) value'))
    return folder / "codec.ml"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    fast, slow = (build(SYSTEM_VERSION, codec, BENCH) for codec in (CODEC, slower_codec(folder)))
    return {name: record(folder, program, flags=["--seed", seed, *flags], name=name).path
            for seed, (name, program, flags) in enumerate([
                ("before", fast, []), ("again", fast, []), ("after", slow, []),
                ("sampled", fast, ["--sampled"]), ("resampled", fast, ["--sampled"]),
                ("sampled after", slow, ["--sampled"])], 1)}


def check(path, budget, *flags, status=0):
    result = gcblame("check", "--max", budget, *flags, path, status=status)
    return json.loads(result.stdout) if "--json" in flags else result.stdout + result.stderr


def test_the_documented_dune_rule_catches_a_regression_in_callees(tmp_path):
    (rule,) = re.findall(r"```dune\n(.*?)```", (ROOT / "docs" / "comparing.md").read_text(), re.S)
    (tmp_path / "dune-project").write_text("(lang dune 2.0)\n")
    (tmp_path / "dune").write_text("(executable (name bench))\n" + rule)
    command = [tool("dune"), "test", "--root", tmp_path]
    env = {"PATH": f"{GCBLAME.parent}:/usr/bin:/bin"}
    for source in CODEC, BENCH:
        shutil.copy(source, tmp_path)
    assert re.search("^ok ", run(*command, env=env).stderr, re.M)
    run(*command, "--force", env=env | {"CRASH": "1"}, status=1)
    slower_codec(tmp_path)
    errors = run(*command, env=env, status=1).stderr
    assert "OVER" in errors and re.search(rf" line\n.* codec\.ml:{HEADER_LINE}\b", errors)


def test_a_budget_that_covers_little_says_so(runs):
    assert "To guard it all: total-words:Codec.encode" in check(runs["after"],
                                                                "words:Codec.encode=1M")
    assert "Warning" not in check(runs["after"], "words:Codec.Inner.wrap=1M")


@pytest.mark.parametrize("before, again, after", [
    ("before", "again", "after"), ("sampled", "resampled", "sampled after")])
@pytest.mark.parametrize("budget",
                         ["words=+0", "total-words:Codec=+10%", "total-words:Codec.encode=+1M"])
def test_a_relative_limit_fails_on_growth_and_names_the_line(runs, budget, before, again, after):
    assert check(runs[again], budget, "--baseline", runs[before], "--json")["has_passed"]
    (row,) = check(runs[after], budget, "--baseline", runs[before], "--json", status=1)["budgets"]
    assert row["outcome"] == "over" and row["used"] > 3 * row["baseline"]
    assert (row["lines"][0]["file"], row["lines"][0]["line"]) == ("codec.ml", HEADER_LINE)
    assert "The lines that grew" in check(runs[after], budget, "--baseline", runs[before], status=1)


def test_a_relative_limit_is_arithmetic_on_the_baseline(runs):
    for growth, limit in [("+0", 200_000), ("+ 10 %", 220_000), ("+2k", 202_000),
                          ("+8kB", 201_000)]:
        (row,) = check(runs["after"], f"words:Codec.Inner.wrap={growth}", "--json",
                       "--baseline", runs["before"])["budgets"]
        assert (row["baseline"], row["used"], row["limit"], row["basis"]) == (
            200_000, 200_000, limit, "exact")
    assert "needs --baseline" in check(runs["after"], "words=+1%", status=2)
    assert "absent" in check(runs["after"], "words=+1%", "--baseline", "absent", status=2)


def test_growth_within_the_noise_is_unsure_and_passes(runs):
    outcomes = {check(runs[one], "words:Codec.Inner.wrap=+0", "--json", "--baseline",
                      runs[other])["budgets"][0]["outcome"]
                for one, other in [("sampled", "resampled"), ("resampled", "sampled")]}
    assert outcomes == {"ok", "unsure"}


def test_sampled_words_of_a_function_are_estimates_and_totals_stay_exact(runs):
    (row,) = check(runs["sampled"], "words:Codec.Inner.wrap=1M", "--json")["budgets"]
    assert row["basis"] == "estimate" and abs(row["used"] - 200_000) < 5 * row["error"]
    assert "estimate: +/-" in check(runs["sampled"], "words:Codec.checksum=0")
    assert check(runs["sampled"], "words=1G", "--json")["budgets"][0]["basis"] == "exact"


def test_a_function_that_allocates_nothing_meets_zero_but_a_wrong_name_is_an_error(runs):
    assert "allocated nothing" in check(runs["before"], "words:Codec.checksum=0")
    check(runs["before"], "total-words:Codec.checksum=0")
    for name in ["Codec.chekcsum", "Codec.check", "Codek.checksum", "checksum"]:
        assert "nor in the program" in check(runs["before"], f"words:{name}=0", status=2)
    for name in ["Codec.wrap", "Codec.Iner.wrap"]:
        assert "did you mean Codec.Inner.wrap?" in check(runs["before"], f"words:{name}=0",
                                                         status=2)


def test_a_program_that_was_rebuilt_since_vouches_for_no_name(tmp_path):
    program = shutil.copy(build(SYSTEM_VERSION, CODEC, BENCH), tmp_path)
    path = record(tmp_path, program).path
    os.utime(program, (path.stat().st_mtime + 1,) * 2)
    assert "before a rebuild" in check(path, "words:Codec.checksum=0", status=2)


def test_a_crash_fails_if_success_is_required(runs, tmp_path):
    crashed = record(tmp_path, build(SYSTEM_VERSION, CODEC, BENCH), env={"CRASH": "1"},
                     status=2).path
    assert "--require-success" in check(crashed, "words=1G")
    assert "FAILED: the program ended with status 2" in check(
        crashed, "words=1G", "--require-success", status=1)
    check(runs["before"], "words=1G", "--require-success")


def test_markdown_keeps_names_as_text(tmp_path):
    source = tmp_path / "codec.ml"
    file = "a|b`c``<i>*d*[e](f)@g&amp;.ml"
    source.write_text(f'# 1 "{file}"\n' + CODEC.read_text())
    path = record(tmp_path, build(SYSTEM_VERSION, source, BENCH)).path
    budget = "words:Codec.(|*@)=1"
    page = run(tool("cmark-gfm"), "--unsafe", "-e", "table", "-e", "autolink",
               input=check(path, budget, "--markdown", status=1)).stdout
    cells = [html.unescape(cell) for cell in re.findall(r"<td><code>([^<]*)</code></td>", page)]
    assert cells[:2] == [budget, "Codec.(|*@)"] and cells[2].startswith(file + ":")
    assert set(re.findall(r"<(\w+)",
                          page)) == set("table thead tbody tr th td code strong p".split())


def test_diff_says_what_it_selected(runs):
    flags = ["--focus", "Codec", "--library", "Codec.head*", "--to", 1000, runs["before"],
             runs["after"]]
    text = gcblame("diff", *flags).stdout
    assert "with    --focus Codec --library 'Codec.head*'" in text
    assert text.count("Only from 0.000 s to") == 2
    assert json.loads(gcblame("diff", "--json", *flags).stdout)["selection"] == {
        "focus": "Codec", "library": ["Codec.head*"], "own": [], "from_s": 0, "to_s": 1000}


def test_diff_claims_no_change_only_on_evidence(runs):
    exact, sampled = [runs["before"], runs["again"]], [runs["sampled"], runs["resampled"]]
    assert "No change in words, by line." in gcblame("diff", *exact).stdout
    for arguments, advice in [(sampled, "--exact"),
                              (["--metric", "promoted", *exact], "--sample-words")]:
        text = gcblame("diff", *arguments).stdout
        assert "Cannot tell" in text and "No change" not in text
        assert re.search(f"would not show.*{advice}", text)
    rows = json.loads(gcblame("diff", "--json", runs["sampled"],
                              runs["sampled after"]).stdout)["lines"]
    assert rows and all(row["error"] > 0 for row in rows if "Bytes" not in row["function"])
