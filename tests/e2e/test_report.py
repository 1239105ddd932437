"""The report's views and options, as a user meets them."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

import pytest

from harness import GCBLAME, ROOT, SYSTEM_VERSION, build, gcblame, line_of, record, report

VIEWS = ["caller", "line", "function", "module", "stack", "trigger", "pause", "live", "boxed"]


@pytest.fixture(scope="module")
def culprit(tmp_path_factory):
    program = build(SYSTEM_VERSION, "culprit.ml")
    return record(tmp_path_factory.mktemp("culprit"), program, "explicit")


def text(recording, *arguments):
    return gcblame("report", *arguments, recording.path).stdout


def on_terminal(columns, *arguments):
    controller, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
    with subprocess.Popen([GCBLAME, "report", *arguments], stdout=terminal) as process:
        os.close(terminal)
        lines = []
        with open(controller) as screen, pytest.raises(OSError):  # the end, on a terminal
            lines.extend(screen)
    assert process.returncode == 0
    return [line.rstrip() for line in lines]


def source_named(folder, name, code):
    path = folder / os.fsdecode(name)
    path.write_bytes(code)
    return path


def keys_of(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_of, value.values()))
    return set().union(*map(keys_of, value)) if isinstance(value, list) else set()


def test_text_says_what_json_says(culprit):
    figures = culprit.report
    screen = text(culprit)
    share = float(re.search(r"GC took ([\d.]+)% of CPU", screen)[1])
    assert share == pytest.approx(100 * figures["gc"]["share_of_cpu"], abs=0.5)
    assert f"{figures['gc']['minor_collections']:,} minor collections" in screen
    assert re.search(rf"Culprit.remember +culprit.ml:{line_of('culprit.ml', 'remember')} +"
                     "via Hashtbl.add", screen)
    assert "Culprit.churn" in screen

    rows = text(culprit, "--by", "line", "--top", 3).split("Lines by words")[1].splitlines()[2:]
    assert [row.split()[0] for row in rows[:3]] == [
        f"{line['words']:,}" for line in figures["lines"][:3]]
    assert rows[3].endswith("--top 0 shows all")


def test_every_key_is_documented(culprit):
    manual = (ROOT / "docs" / "reports.md").read_text()
    figures = culprit.report
    phases_and_parameters = {*figures["gc"]["phases_s"], *figures["processes"][0]["parameters"]}
    for key in keys_of(figures) - phases_and_parameters:
        assert f"`{key.removeprefix('total_').removesuffix('_error')}`" in manual


def test_ranges_of_time_add_up_to_the_whole(culprit):
    whole = culprit.report
    middle = whole["wall_s"] / 2
    parts = [report(culprit.path, option, middle) for option in ("--to", "--from")]
    for section, key in ("gc", "minor_collections"), ("totals", "minor_words"):
        assert sum(part[section][key] for part in parts) == whole[section][key]
    words = [sum(row["words"] for row in figures["lines"]) for figures in (whole, *parts)]
    assert words[0] == words[1] + words[2] and all(words)
    assert parts[0]["totals"]["unattributed_minor_words"] is None


@pytest.mark.parametrize("view", VIEWS)
def test_views_fit_a_terminal_and_are_whole_through_a_pipe(view, tmp_path):
    name = "a_function_whose_name_goes_on_for_longer_than_any_terminal_of_eighty_columns_is_wide"
    source = source_named(tmp_path, "a_source_file_with_a_long_name_of_its_own.ml", f"""
        let[@inline never] {name} i = Array.init 100 (fun k -> Some (float_of_int (i + k)))
        let () = let kept = Array.init 20_000 {name} in
          Gc.full_major (); ignore (Sys.opaque_identity kept)
        """.encode())
    recording = record(tmp_path, build(SYSTEM_VERSION, source))
    for columns in 80, 120:
        assert max(map(len, on_terminal(columns, "--by", view, recording.path))) <= columns
    assert (source.stem.capitalize() if view == "module" else name) in text(recording, "--by", view)


def test_editor_lines_point_into_the_source(culprit):
    messages = text(culprit, "--editor").splitlines()
    assert all(re.match(r"[\w.]+:\d+:\d+: \S+% of GC time", message) for message in messages)
    number = line_of("culprit.ml", "remember")
    code = (ROOT / "tests" / "programs" / "culprit.ml").read_text().splitlines()[number - 1]
    place = f"culprit.ml:{number}:{code.index('Hashtbl.add') + 1}: "
    assert any(message.startswith(place) for message in messages)


def test_hostile_names_stay_text(tmp_path):
    source = source_named(tmp_path, "hostile.ml", (
        b'# 1 "\x1b[2J\xff</script>;%s\'.ml"\n'
        b"let[@inline never] ( >>= ) a b =" + b" " * 300 + b"(a, b)\n"
        b"let () = let kept = Array.init 500_000 (fun i -> i >>= i) in\n"
        b"  Gc.full_major (); ignore (Sys.opaque_identity kept)\n"))
    recording = record(tmp_path, build(SYSTEM_VERSION, source), b'"\x1b]0;title\x07'.decode())
    top = recording.report["lines"][0]
    assert (top["file"], top["line"], top["function"], top["words"]) == (
        "\\x1b[2J\\xff</script>;%s'.ml", 1, "Hostile.(>>=)", 1_500_000)
    for arguments in [["--by", view] for view in VIEWS] + [["--editor"], ["--json"]]:
        output = subprocess.check_output([GCBLAME, "report", *arguments, recording.path]).decode()
        assert output.replace("\n", "").isprintable()
    assert report(recording.path, "--focus", "Hostile.(>>=)")["lines"][0] == {
        **top, "would_save_share": pytest.approx(top["would_save_share"], abs=1e-5)}  # of floats


def test_a_run_that_never_collects_has_exact_words_and_no_shares(tmp_path):
    source = source_named(tmp_path, "brief.ml",
                          b"let () = for i = 1 to 1000 do ignore (Sys.opaque_identity (i, i)) done")
    recording = record(tmp_path, build(SYSTEM_VERSION, source), verb="run")
    assert "The GC never ran" in recording.stderr
    assert re.search(r"3,000 .* brief.ml:1", recording.stderr)
    assert recording.report["gc"]["pause_s"] == {"p50": None, "p99": None, "max": None}
    top = recording.report["lines"][0]
    assert (top["share_of_gc"], top["live_words"], top["promoted_words"]) == (None, None, 0)
    assert "no major cycle" in gcblame("report", "--by", "live", recording.path, status=2).stderr


def test_true_cost_is_own_cpu_plus_blame(tmp_path):
    recording = record(tmp_path, build(SYSTEM_VERSION, "culprit.ml"), flags=["--cpu-rate", 1000])
    figures = recording.report
    (remember,) = [row for row in figures["true_costs"] if row["name"] == "Culprit.remember"]
    assert remember["true_cost_s"] >= remember["share_of_gc"] * figures["gc"]["cpu_s"] - 1e-6 > 0
    assert sum(row["share_of_cpu"] for row in figures["functions"]) == pytest.approx(1)
    assert "Culprit.remember" in text(recording, "--by", "cost")
    assert "of the samples are inside the GC" in text(recording, "--by", "cpu")


def test_what_has_no_lines_says_why(tmp_path):
    plain = record(tmp_path, build(SYSTEM_VERSION, "boxes.ml", flags=()), verb="run")
    assert "build with -g" in plain.stderr and "Boxes.half" in text(plain, "--by", "function")

    bytecode = record(tmp_path, build(SYSTEM_VERSION, "boxes.ml", compiler="ocamlc"), verb="run")
    assert "GC took" in bytecode.stderr and "native code" in bytecode.stderr

    totals = record(tmp_path, build(SYSTEM_VERSION, "boxes.ml"), verb="stat")
    assert totals.report["lines"] == []
    assert "no lines" in gcblame("report", "--by", "line", totals.path, status=2).stderr
    assert "heap full" in text(totals, "--by", "trigger")


def test_a_process_tree_has_a_table_by_program_and_a_line_for_each_reason(tmp_path):
    boxes, survival = (build(SYSTEM_VERSION, name) for name in ("boxes.ml", "survival.ml"))
    script = f"for i in $(seq 40); do /bin/true; done; {boxes}; {boxes}; {survival}; true"
    recording = record(tmp_path, "sh", "-c", script)
    screen = text(recording)
    assert re.search(r"^ +2 .*/boxes$", screen, re.M)
    assert re.search(r"^ +1 .*/survival$", screen, re.M)
    assert screen.count("Not profiled") == 1 and "true (40 times)" in screen

    focused = report(recording.path, "--focus", "boxes")
    assert len(focused["processes"]) == 2
    assert focused["totals"]["minor_words"] == pytest.approx(2 * 18_000_000, rel=0.001)
    assert "survival.ml" not in {row["file"] for row in focused["lines"]}


@pytest.mark.parametrize("arguments, message", [
    (["--focus", "culprit.Churn"], "did you mean Culprit.churn?"),
    (["--focus", "Absent"], "matches no function, module or program"),
    (["--from", "1h"], "nothing was recorded in that range"),
    (["--from", "2", "--to", "1"], "--to must be later than --from"),
    (["--by", "cpu"], "record with --cpu"),
    (["--by", "colour"], "--by takes one of caller|line"),
    (["--by", "stack", "--editor"], "--editor needs a view of lines"),
])
def test_a_question_with_no_answer_is_refused_with_the_remedy(culprit, arguments, message):
    result = gcblame("report", *arguments, culprit.path, status=2)
    assert message in result.stderr and not result.stdout
