"""Words stay exact with domains, threads, effects, plugins and process trees."""

import os
import signal

import pytest

from harness import (BOTH_RUNTIMES, MULTICORE, VERSIONS, Recording, build, compiler_environment,
                     gcblame, line_of, record, run, tool)
from subjects import (STEPS, assert_reconciled, assert_steps, assert_words, family, start,
                      wait_until)


def parallel():
    return build(MULTICORE, "work.ml", "parallel.ml", libraries=["unix"])


@pytest.mark.parametrize("shape", ["four", "short-lived", "effects", "idle"])
def test_parallel_programs(tmp_path, shape, mode):
    recording = record(tmp_path, parallel(), shape)
    assert_steps(recording)
    assert_reconciled(recording.report)
    assert recording.report["gaps"] == []
    assert 0 < recording.report["gc"]["share_of_cpu"] < 1
    assert 0 < recording.report["gc"]["share_of_wall"] < 1


def test_each_domain_has_its_own_words_and_a_stop_is_one_pause(tmp_path):
    report = record(tmp_path, parallel(), "idle").report
    words = [domain["minor_words"] for domain in report["domains"]]
    assert len(words) == 2 and words[0] < 2000 and 0 <= words[1] - 8 * STEPS < 100
    assert all(domain["stopped_s"] > 0 for domain in report["domains"])
    assert report["gc"]["phases_s"]["sync"] > 0
    (full,) = [row for row in report["gc"]["reasons"] if row["reason"] == "heap full"]
    assert full["pauses"] == full["minor_collections"] <= 8 * STEPS // (256 * 1024)


def test_domains_still_running_at_exit(tmp_path, mode):
    recording = record(tmp_path, parallel(), "running-at-exit")
    assert_steps(recording)
    assert "still running" in recording.report["gaps"][0]


@pytest.mark.parametrize("version", VERSIONS)
def test_threads(tmp_path, version, mode):
    program = build(version, "work.ml", "threaded.ml", libraries=["unix", "threads"])
    recording = record(tmp_path, program)
    assert_steps(recording)
    # Unix.stats has 12 fields, and 3 of them are boxed floats.
    stats = [row["minor_words"] for row in recording.report["lines"]
             if row["file"] in ["threaded.ml", "unix.ml"] and row["minor_words"] >= 6500
             and (row["file"], row["line"]) != ("threaded.ml", line_of("threaded.ml", "endless"))]
    assert mode == "sampled" or stats == [2 * 250 * (13 + 3 * 2)]
    assert_reconciled(recording.report)


@pytest.mark.parametrize("version, host", [*((version, "plugin_host.ml") for version in VERSIONS),
                                           (MULTICORE, "plugin_host_parallel.ml")])
def test_plugins_are_patched_before_they_run(tmp_path, version, host, mode):
    plugin = build(version, "plugin.ml", flags=("-g", "-shared"))
    program = build(version, "work.ml", host, flags=("-g", "-linkall"), libraries=["dynlink"])
    recording = record(tmp_path, program, plugin, env=compiler_environment(version))
    assert_words(recording, "plugin.ml", "at_load", 5)
    assert_words(recording, "plugin.ml", "triple", 4 * 500_000)
    assert_words(recording, "plugin.ml", "bytes", 4 * 500_000)
    assert_steps(recording, 1000)
    assert_reconciled(recording.report)


@pytest.mark.parametrize("version", VERSIONS)
def test_children_however_they_end(tmp_path, version, mode):
    recording = record(tmp_path, family(version), "children")
    assert_steps(recording)
    assert_reconciled(recording.report)
    # The parent, four children, and the program that one of them became.
    assert [row["status"] for row in recording.report["processes"]] == ["profiled"] * 6
    assert [row["processes"] for row in recording.report["programs"]] == [6]


@pytest.mark.parametrize("version", VERSIONS)
def test_a_daemon_is_recorded_until_it_ends(tmp_path, version):
    recording = record(tmp_path, family(version), "daemon")
    assert_steps(recording)
    assert_reconciled(recording.report)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_an_interrupt_ends_the_recording_and_spares_the_daemon(tmp_path, version):
    pid_file, fifo, path = tmp_path / "pid", tmp_path / "fifo", tmp_path / "profile.gcb"
    os.mkfifo(fifo)
    recorder = start("record", "-o", path, "--", family(version), "service", pid_file, fifo)
    with open(fifo, "w") as orders:
        assert "Still recording" in recorder.stderr.readline()
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait() == 0
        assert pid_file.exists()
        orders.write("go on\n")
    wait_until(lambda: not pid_file.exists())
    assert_steps(Recording(path, "", ""))


def test_a_shell_wrapper_gives_one_profile_of_several_programs(tmp_path):
    old, new = (family(version) for version in BOTH_RUNTIMES)
    script = f"{old} steps 300000; cat /dev/null; {old} steps 300000; exec {new} steps 400000"
    recording = record(tmp_path, "sh", "-c", script)
    assert_steps(recording)
    assert_reconciled(recording.report)
    programs = {row["program"]: row["processes"] for row in recording.report["programs"]}
    assert programs == {str(old): 2, str(new): 1}
    skipped = [row for row in recording.report["processes"] if row["status"] == "unprofiled"]
    assert [row["reason"] for row in skipped] == ["not an OCaml program"] * 2


@pytest.mark.parametrize("version", VERSIONS)
def test_bytecode_gets_time_and_totals(tmp_path, version):
    (tmp_path / "main.ml").write_text(
        "let () = Work.steps 1_000_000; Gc.full_major (); print_float (Gc.minor_words ())")
    program = build(version, "work.ml", tmp_path / "main.ml", compiler="ocamlc")
    recording = record(tmp_path, program, env=compiler_environment(version))
    report = recording.report
    assert 0 <= report["totals"]["minor_words"] - float(recording.stdout) < 200
    assert report["totals"]["unattributed_minor_words"] is None
    assert report["gc"]["cpu_s"] > 0 and not report["lines"]
    assert "native code" in gcblame("report", recording.path).stdout


def test_a_dune_build_gives_the_same_files_and_the_compilers_lines(tmp_path):
    (tmp_path / "dune-project").write_text("(lang dune 2.0)\n")
    (tmp_path / "dune").write_text("(executable (name m3))\n")
    for i in range(4):
        (tmp_path / f"m{i}.ml").write_text(f"let value = {f'M{i - 1}.value' if i else 0} + 1\n")
    command = [tool("dune"), "build", "--root", tmp_path, "./m3.exe"]
    run(*command)
    plain = (tmp_path / "_build/default/m3.exe").read_bytes()
    run("dune", "clean", "--root", tmp_path)
    report = record(tmp_path, *command).report
    assert (tmp_path / "_build/default/m3.exe").read_bytes() == plain
    assert any(row["file"] == "typing/ctype.ml" for row in report["lines"])
    assert_reconciled(report)


@pytest.mark.parametrize("verb", ["stat", "record"])
def test_cpu_time_after_an_exec_is_not_the_ocaml_programs(tmp_path, verb):
    # The shell has no agent, since its environment is empty. It spins for a second of CPU time.
    spin = "trap exit XCPU; ulimit -S -t 1; while :; do :; done"
    recording = record(tmp_path, family(MULTICORE), "becomes", spin, verb=verb, status=None)
    assert 0 < recording.report["cpu_s"] < 0.5 < recording.report["wall_s"]


def test_a_domain_spawned_with_no_descriptor_to_spare_is_reported(tmp_path):
    result = gcblame("record", "--", "sh", "-c", f"ulimit -n 64; exec {parallel()} no-descriptors",
                     status=None, cwd=tmp_path)
    assert result.returncode in [0, 125] and result.stdout == "finished\n"
    assert "ran out of descriptors" in result.stderr
