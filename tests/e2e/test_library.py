"""The OCaml library, installed by dune into a fresh prefix and used from a separate project."""

import functools
import re
import shutil
import statistics

import pytest

from harness import (BOTH_RUNTIMES, MULTICORE, PROGRAMS, ROOT, SYSTEM_VERSION, VERSIONS,
                     compiler_environment, record, run, tool)

PHASES = ["minor", "mark", "sweep", "compact", "sync", "other"]
every_version = pytest.mark.parametrize("version", VERSIONS)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Gives the folder of the user's executables for a version."""
    @functools.cache
    def install_and_use(version):
        folder = tmp_path_factory.mktemp(f"library-{version}")
        dune, prefix = tool("dune"), folder / "prefix"
        env = dict(compiler_environment(version))
        where = run("ocamlc", "-where", env=env).stdout.strip()
        env["OCAMLPATH"] = f"{prefix / 'lib'}:{where}"
        # The system's ocamlfind would lead dune to the system's compiler and libraries.
        env["OCAMLFIND_CONF"] = str(folder / "findlib.conf")
        (folder / "findlib.conf").write_text(f'path="{where}"\nstdlib="{where}"\n')

        library = shutil.copytree(ROOT / "ocaml", folder / "library",
                                  ignore=shutil.ignore_patterns("_build"))
        assert run(dune, "build", "@install", cwd=library, env=env).stderr == ""
        run(dune, "install", "--prefix", prefix, "--libdir", prefix / "lib", cwd=library, env=env)
        shutil.rmtree(library)

        user = shutil.copytree(PROGRAMS / "library", folder / "user")
        run(dune, "build", "@all", cwd=user, env=env)
        return user / "_build" / "default"
    return install_and_use


def parse(text):
    rows = (line.split(" ") for line in text.splitlines())
    return {key: value if key == "events" else float(value) for key, value in rows}


@pytest.fixture
def scenario(built, version):
    return lambda name: parse(run(built(version) / "scenarios.exe", name, timeout=30).stdout)


@every_version
def test_every_phase_is_timed_and_they_add_up(scenario):
    stat = scenario("whole_run")
    assert all(stat[phase] > 0 for phase in PHASES[:4])
    assert stat["sync"] == 0
    assert stat["gc_cpu_s"] == pytest.approx(sum(stat[phase] for phase in PHASES), abs=1e-6)
    assert stat["share_of_cpu"] == pytest.approx(stat["gc_cpu_s"] / stat["cpu_s"], abs=1e-6)
    assert 0.5 < stat["share_of_cpu"] < 1
    assert stat["minor_collections"] >= 2_000_000 * 6 // (256 * 1024)
    assert 0 < stat["p50"] <= stat["p99"] <= stat["max"]


@every_version
def test_measuring_nothing_gives_nothing(scenario):
    stat = scenario("nothing")
    keys = ["gc_cpu_s", "pauses", "minor_collections", "minor_words", "direct_major_words"]
    assert [stat[key] for key in keys] == [0] * len(keys)
    assert "max" not in stat


@every_version
def test_measured_words_are_exact(scenario):
    stat = scenario("words")
    assert stat["minor_words"] == 100_000 * 3
    assert 0 <= stat["promoted_words"] - stat["minor_words"] <= 300
    assert stat["direct_major_words"] == 9_999 + 1
    assert stat["minor_collections"] >= 2


@every_version
@pytest.mark.parametrize("call", ["full_major", "compact"])
def test_a_call_that_only_collects_is_all_gc_time(scenario, call):
    stat = scenario(call)
    assert 0.95 < stat["gc_cpu_s"] / stat["cpu_s"] <= 1
    assert stat["mark"] > 0 and stat["sweep"] > 0
    assert (stat["compact"] > 0) == (stat["compactions"] > 0)
    assert call != "compact" or stat["compactions"] == 1


@every_version
def test_the_longest_pause_is_what_the_program_felt(scenario):
    stat = scenario("one_long_pause")
    assert stat["pauses"] >= 200
    assert stat["max"] >= stat["clocked"] / 3  # other processes may have had the rest
    assert stat["p50"] < stat["max"] / 20


@every_version
def test_finalisers_are_not_gc_time_even_if_they_raise(scenario):
    stat = scenario("slow_finaliser")
    assert stat["raised"] == 1
    assert stat["cpu_s"] - stat["gc_cpu_s"] >= 0.099


@every_version
@pytest.mark.parametrize("kind", ["natural_cycles", "forced_cycles", "threaded_cycles"])
def test_the_alarm_fires_once_per_cycle_before_the_end_alarm(scenario, version, kind):
    trace = scenario(kind)
    assert trace["events"].count("S") == trace["cycles"] >= 5
    assert trace["events"].count("E") >= 2
    # The runtime's own alarm skips a cycle now and then. OCaml 5 is always within a cycle, so
    # the one that was under way ends first, and the last to start has not ended.
    assert re.fullmatch("E?(S+E)+S+" if version == MULTICORE else "(S+E)+S*", trace["events"])


@every_version
def test_the_alarm_runs_at_the_next_safe_point(scenario):
    stat = scenario("promptness")
    assert stat["calls"] >= 5
    assert stat["young_words"] < 100


@every_version
def test_alarms_may_raise_collect_and_delete_themselves(scenario):
    stat = scenario("unruly_alarms")
    assert (stat["raised"], stat["once"]) == (5, 1)
    assert stat["steady"] >= 5


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_a_forked_child_goes_on_from_its_parent(scenario):
    stat = scenario("forked")
    assert stat["cpu_s"] > max(stat["parent_cpu_s"], stat["gc_cpu_s"])


def test_each_domain_has_its_own_alarms_and_all_are_timed(built):
    stat = parse(run(built(MULTICORE) / "domains.exe").stdout)
    assert stat["main_calls"] == stat["cycles"]
    assert stat["worker_calls"] > 0
    assert stat["late_calls"] == stat["strays"] == 0
    assert 0 < stat["sync"] < stat["gc_cpu_s"] < stat["cpu_s"]


def test_the_log_line_of_a_program_that_never_collected_has_no_pauses(built):
    line = run(built(SYSTEM_VERSION) / "scenarios.exe", "line").stdout
    assert re.fullmatch(r"GC took 0\.0% of \S+ s CPU: 0 minor collections, 0 major cycles\n", line)


def test_a_program_that_lists_the_library_without_using_it_links(built):
    assert run(built(SYSTEM_VERSION) / "silent.exe").stdout == "linked"


@every_version
@pytest.mark.parametrize("verb", ["stat", "record"])
def test_the_figures_agree_with_the_agents(built, tmp_path, version, verb):
    """The two clocks are read at slightly different moments. A stall between those is in one
    figure of one run, so times are judged by the median of three."""
    errors = {key: [] for key in ["all", *PHASES]}
    for _ in range(3):
        recording = record(tmp_path, built(version) / "scenarios.exe", "whole_run", verb=verb)
        inside, outside = parse(recording.stdout), recording.report["gc"]
        assert recording.report["gaps"] == []
        assert inside["major_cycles"] == outside["major_cycles"]
        assert inside["minor_collections"] == pytest.approx(outside["minor_collections"], abs=1)
        errors["all"].append(inside["gc_cpu_s"] / outside["cpu_s"] - 1)
        for phase in PHASES:
            errors[phase].append((inside[phase] - outside["phases_s"][phase]) / outside["cpu_s"])
    assert abs(statistics.median(errors["all"])) < 0.03
    for phase in PHASES:
        assert abs(statistics.median(errors[phase])) < 0.06


def test_the_figures_agree_with_the_agents_across_domains(built, tmp_path):
    recording = record(tmp_path, built(MULTICORE) / "domains.exe", verb="stat")
    inside, outside = parse(recording.stdout), recording.report["gc"]
    assert inside["minor_collections"] == pytest.approx(outside["minor_collections"], abs=1)
    assert inside["gc_cpu_s"] == pytest.approx(outside["cpu_s"], rel=0.1)
