"""Where runtimes differ, by their version or by what their C compiler inlined."""

import re

import pytest

from harness import MULTICORE, PROGRAMS, ROOT, VERSIONS, build, compiler_environment, record
from subjects import STEPS, assert_reconciled, assert_steps, exit_statistics
from visits import attached, need_tracing, visited

both_verbs = pytest.mark.parametrize("verb", ["stat", "record"])


def everything(version, *more, libraries=()):
    main = "runtimes/domains.ml" if version == MULTICORE else "runtimes/one_domain.ml"
    return build(version, *more, "runtimes/everything_stubs.c", "work.ml", "runtimes/everything.ml",
                 main, flags=("-g", "-linkall"), libraries=["unix", "threads", *libraries])


def wrapped_and_hooks():
    header = (ROOT / "src" / "runtime" / "symbols.h").read_text()
    wrapped, used = header.split("#define RUNTIME_USED_SYMBOLS")
    return sorted({*re.findall(r'"(\w+)"', wrapped), *re.findall(r'"(\w+_hook)"', used)})


@pytest.mark.parametrize("version", VERSIONS)
def test_the_runtime_reaches_every_wrapper_and_hook(tmp_path, version):
    program = everything(version, "runtimes/tripwires.c", "runtimes/load_plugin.ml",
                         libraries=["dynlink"])
    plugin = build(version, "plugin.ml", flags=("-g", "-shared"))
    names, tripped = wrapped_and_hooks(), tmp_path / "tripped"
    tripped.write_bytes(bytes(len(names)))
    env = {**compiler_environment(version), "OCAMLRUNPARAM": "c", "TRIPWIRES": " ".join(names),
           "TRIPPED": str(tripped)}
    scenarios = ["all", "_exit", "execv", "execve", "execvp", "execvpe"]
    for scenario in scenarios + ["joined", "unjoined"] * (version == MULTICORE):
        record(tmp_path, program, scenario, plugin, flags=["--cpu"], env=env)
    record(tmp_path, program, "all", plugin, flags=["--sampled"], env=env)

    states = dict(zip(names, tripped.read_text()))
    assert states["caml_minor_gc_begin_hook"] == states["caml_c_call"] == "r"
    assert [name for name, state in states.items() if state == "a"] == []


@both_verbs
@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("ending", ["return", "shutdown"])
def test_a_runtime_that_frees_itself_is_measured_to_the_end(tmp_path, version, ending, verb):
    settings = "c,v=0x400" if ending == "return" else ""
    recording = record(tmp_path, everything(version), ending, verb=verb,
                       env={"OCAMLRUNPARAM": settings})
    report = recording.report
    assert report["gaps"] == []
    assert 0 <= report["totals"]["minor_words"] - 8 * STEPS < 5000
    if ending == "return":
        truth = exit_statistics(recording.stderr)
        # After printing these, the runtime flushes its channels once more.
        assert 0 < report["totals"]["minor_words"] - truth["minor_words"] < 20
    if verb == "record":
        assert_steps(recording)
        assert_reconciled(report)


def test_the_runtime_may_free_itself_while_a_domain_sleeps(tmp_path):
    recording = record(tmp_path, everything(MULTICORE), "unjoined", env={"OCAMLRUNPARAM": "c"})
    assert_steps(recording)


@both_verbs
def test_a_joined_domain_has_ended(tmp_path, verb):
    report = record(tmp_path, everything(MULTICORE), "joined", verb=verb).report
    assert report["gaps"] == []
    assert 0 <= report["domains"][1]["minor_words"] - 8 * STEPS < 100


@both_verbs
def test_a_domain_does_not_inherit_the_words_of_one_that_ended_before_the_visit(tmp_path, verb):
    need_tracing()
    with visited(MULTICORE) as program:
        program.ask("domain_triples", 2_000_000)
        with attached(program.pid, tmp_path, verb) as recording:
            program.ask("domain_triples", 500_000)
    assert 0 <= recording.report["totals"]["minor_words"] - 2 * 4 * 500_000 < 5000


def test_a_program_without_spare_bytes_can_be_visited(tmp_path):
    # The C library that comes with 5.5 has none either.
    need_tracing()
    flags = ("-g", str(PROGRAMS / "runtimes" / "full_page.c"))
    with visited(MULTICORE, flags=flags) as program, attached(program.pid, tmp_path) as recording:
        program.ask("triples", 1000)
    assert recording.line("visited.ml", "triple", "minor_words") == 4 * 1000


@pytest.mark.parametrize("waiting", ["blocked", "spinning"])
def test_a_waiting_domain_stands_still_until_the_last_one_comes(tmp_path, waiting):
    # It joins by calls that a C compiler may inline. Half of the 0.4 s is left for it to wake up.
    report = record(tmp_path, everything(MULTICORE), waiting, verb="stat").report
    assert report["domains"][0]["stopped_s"] > 0.2
