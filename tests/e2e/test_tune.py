"""What `tune` does with real programs. The quality of its search is tested on simulated timings.

No test here may turn on a close comparison of times. Where `tune` must see GC time or a gain, the
program has many times more than is needed; where it must see none, the program allocates nothing.
"""

import json
import os
import signal
import subprocess
import time

import pytest

from harness import BOTH_RUNTIMES, GCBLAME, SYSTEM_VERSION, build, gcblame, run

UNHURRIED = ["--budget", "1h", "--max-rss", "200MB"]


@pytest.fixture(autouse=True)
def clean_start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OCAMLRUNPARAM", raising=False)
    monkeypatch.delenv("CAMLRUNPARAM", raising=False)


def tunable(mode, version=SYSTEM_VERSION):
    return [build(version, "tunable.ml", libraries=["unix"]), mode]


def tune(command, *flags, runs=9, **options):
    return gcblame("tune", *UNHURRIED, "--max-runs", runs, *flags, "--", *command, **options)


def tune_json(command, *flags, **options):
    return json.loads(tune(command, "--json", *flags, **options).stdout)


def logged_runs():
    with open("runs") as log:
        return [line.rstrip("\n").split(" ", 1) for line in log]


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_it_ends_with_a_line_to_paste_and_the_equal_call(tmp_path, version):
    result = tune(tunable("plain", version), runs=70, env={"OCAMLRUNPARAM": "b,l=2M"})
    assert "many times" in result.stderr.splitlines()[0]
    assert "noise" not in (result.stdout + result.stderr).splitlines()
    *_, line, call = result.stdout.splitlines()
    assert line.startswith("OCAMLRUNPARAM=b,l=2M,s=")
    assert any(row.startswith("*") for row in result.stdout.splitlines())

    source = tmp_path / "equal.ml"
    source.write_text(f"""
        let () = if Array.length Sys.argv > 1 then {call}
        let () = print_string (Digest.to_hex (Digest.string (Marshal.to_string (Gc.get ()) [])))""")
    equal = build(version, source)
    pasted = run("sh", "-c", f'{line} "$0"', equal).stdout
    assert pasted == run(equal, "call", env={"OCAMLRUNPARAM": "b,l=2M"}).stdout
    assert pasted != run(equal, env={"OCAMLRUNPARAM": "b,l=2M"}).stdout


def test_each_run_is_prepared_fed_and_counted(tmp_path):
    (tmp_path / "input").write_text("some input\n")
    result = tune_json(tunable("plain"), "--input", "input", "--prepare", "echo >>prepared")
    runs = logged_runs()
    assert result["runs"] == len(runs) == len((tmp_path / "prepared").read_text()) <= 9
    assert {text for _, text in runs} == {"some input"}
    assert {variable for variable, _ in runs} == \
        {row["setting"] or "unset" for row in result["settings"]}


def test_runs_in_turns_are_under_way_together_each_in_its_slot(tmp_path):
    logging = 'echo "start $GCBLAME_SLOT" >>log; "$0" "$1"; echo "end $GCBLAME_SLOT" >>log'
    result = tune_json(["sh", "-c", logging, *tunable("plain")], "--turns", runs=12)
    log = (tmp_path / "log").read_text().splitlines()
    assert len(log) == 2 * result["runs"]
    assert log[-4:-2] == ["start 0", "start 1"] and sorted(log[-2:]) == ["end 0", "end 1"]
    assert result["advice"]["cpu_ratio"]["high"] < 1
    assert result["advice"]["pause_p99_ratio"] is None


def test_a_command_that_cannot_run_side_by_side_is_told_so():
    exclusive = 'touch slot$GCBLAME_SLOT; "$0" "$1"; test ! -e slot1'
    result = tune(["sh", "-c", exclusive, *tunable("plain")], "--turns", runs=12, status=125)
    assert "leave out --turns" in result.stderr


def test_the_older_variable_is_carried_over():
    tune(tunable("plain"), runs=2, env={"CAMLRUNPARAM": "b"})
    (own, _), (candidate, _) = logged_runs()
    assert own == "unset" and candidate.startswith("b,")


def test_a_program_that_hardly_collects_gets_no_advice():
    assert tune(tunable("spin")).stdout.endswith("\nno clear gain\n")
    assert len(logged_runs()) == 1


def test_too_few_runs_give_no_advice_and_say_why():
    result = tune(tunable("plain"), runs=1)
    assert "too few runs" in result.stdout and result.stdout.endswith("\nno clear gain\n")


def test_nothing_over_the_memory_limit_is_advised():
    result = tune_json(tunable("plain"), "--max-rss", "1MB")
    assert result["advice"] is None and result["max_rss_bytes"] == 10**6
    assert "over the limit" in result["notes"][0]


def test_a_program_behind_a_wrapper_that_overrides_a_parameter_is_noticed():
    result = tune_json(["sh", "-c", '"$0" "$1"; true', *tunable("bossy")])
    assert result["overridden"] == ["minor_heap_size"]
    assert any("sets s=128k itself" in note for note in result["notes"])


def test_a_program_that_drops_its_own_tuning_is_noticed():
    result = tune_json(tunable("polite"))
    assert (result["dropped"], result["overridden"]) == (["custom_minor_ratio"], [])
    assert any("m=77" in note and "drops" in note for note in result["notes"])


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_off_heap_pressure_brings_in_the_custom_ratios(version):
    result = tune_json(tunable("buffers", version), runs=2)
    assert "M=" in result["settings"][1]["setting"]


def test_the_pause_goal_tries_a_smaller_minor_heap():
    result = tune_json(tunable("plain"), "--goal", "PAUSE", runs=2)
    own, candidate = (row["parameters"]["minor_heap_size"] for row in result["settings"])
    assert result["goal"] == "pause" and candidate < own


def test_a_setting_that_changes_the_status_is_rejected_and_reported():
    result = tune_json(tunable("fragile"))
    assert {row["verdict"] for row in result["settings"][1:]} == {"other status"}
    assert result["advice"] is None
    assert "status 3 instead of 0" in result["notes"][0]


def test_a_command_that_caches_its_work_needs_prepare():
    assert "--prepare" in tune(tunable("cached"), status=125).stderr
    own, candidate = tune_json(tunable("cached"), "--prepare", "rm -f done", runs=2)["settings"]
    assert candidate["verdict"] in ("screened", "unclear")


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_an_interrupt_gives_the_result_so_far(tmp_path, send):
    with subprocess.Popen([GCBLAME, "tune", "--json", *UNHURRIED, "--", *tunable("stalls")],
                          stdout=subprocess.PIPE, start_new_session=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as tuner:
        while not (tmp_path / "stalled").exists() and tuner.poll() is None:
            time.sleep(0.01)
        send(tuner.pid, signal.SIGINT)
        result = json.loads(tuner.communicate(timeout=60)[0])
    assert tuner.returncode == 128 + signal.SIGINT
    assert (result["ending"], result["runs"], result["advice"]) == ("interrupted", 1, None)


@pytest.mark.parametrize("arguments, status, message", [
    ([], 125, "name the command"),
    (["--max-rss", "500", "true"], 125, "such as 500MB"),
    (["--goal", "speed", "true"], 125, "cpu|pause"),
    (["--turns", "--goal", "pause", "true"], 125, "cannot time pauses"),
    (["--input", "absent", "true"], 125, "cannot read --input absent"),
    (["--input", ".", "true"], 125, "not a regular file"),
    (["--prepare", "exit 4", "true"], 125, "exited with status 4"),
    (["true"], 125, "nothing to tune"),
    (["sh", "-c", "kill -9 $$"], 125, "signal 9"),
    (["./absent"], 127, "absent"),
])
def test_bad_input_is_explained(arguments, status, message):
    result = gcblame("tune", *arguments, status=status)
    assert message in result.stderr and result.stdout == ""
