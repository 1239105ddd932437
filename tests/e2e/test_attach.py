"""--pid: exact figures from a running program, which is left as it was found."""

import contextlib
import itertools
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from harness import (BOTH_RUNTIMES, BUILD, GCBLAME, MULTICORE, SYSTEM_VERSION, VERSIONS,
                     build, gcblame, run, tool)
from service import running_service, under_load
from subjects import assert_reconciled, assert_words, is_sampled, wait_until
from visits import (Visited, attached, build_plugin, build_visited, changed_code_bytes,
                    is_asleep, is_traced, need_tracing, proc, shares_memory, started, visit,
                    visit_with_signal, visited)

# A call that was under way when gcblame came or left can keep its few words from every line.
EDGE_WORDS = 200

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture(autouse=True)
def may_trace():
    need_tracing()


def assert_remainder(recording, most_words):
    if is_sampled() and most_words == EDGE_WORDS:
        assert_reconciled(recording.report)
    elif not is_sampled():
        assert abs(recording.report["totals"]["unattributed_minor_words"]) <= most_words


def assert_reconciles(recording):
    assert recording.report["gaps"] == []
    assert_remainder(recording, EDGE_WORDS)


def assert_reconciles_as_far_as_it_claims(recording):
    """Among many threads on few cores, a moment when none is in C may not come in time."""
    gaps = recording.report["gaps"]
    assert all("long call to C" in gap for gap in gaps)
    heap_words = recording.report["processes"][0]["parameters"]["minor_heap_words"]
    assert_remainder(recording, EDGE_WORDS + len(gaps) * heap_words)


def assert_left_clean(pid):
    assert changed_code_bytes(pid) == 0
    assert not shares_memory(pid) and not is_traced(pid)


@contextlib.contextmanager
def public_copies():
    """A folder in which any user can run gcblame and the program."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        for file in [GCBLAME, BUILD / "libgcblame-agent.so", build_visited(SYSTEM_VERSION)]:
            shutil.copy(file, folder)
        yield folder


def refusal(pid, **options):
    return gcblame("stat", "--pid", pid, "--duration", "1ms", status=125, **options).stderr


@pytest.mark.parametrize("version", VERSIONS)
def test_each_visit_counts_exactly_what_happens_during_it(tmp_path, version):
    with visited(version) as program:
        for count, verb in enumerate(["stat", "record", "stat", "record"], 300_000):
            program.ask("triples", 77_777)
            with attached(program.pid, tmp_path, verb) as recording:
                program.ask("triples", count)
                assert changed_code_bytes(program.pid) > 0
            assert_left_clean(program.pid)
            assert 0 <= recording.report["totals"]["minor_words"] - 4 * count < 2000
            assert recording.report["gc"]["minor_collections"] in (4, 5, 6)
            if verb == "record":
                assert recording.line("visited.ml", "triple", "minor_words") == 4 * count
                assert_reconciles(recording)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_busy_program_keeps_its_registers_and_its_words_reconcile(tmp_path, version, mode):
    with visited(version) as program:
        program.ask("fiber" if version == MULTICORE else "busy")
        for _ in range(4):
            assert_reconciles(visit(program.pid, tmp_path, duration="10ms"))
        program.ask("rest")


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("moment", ["coming", "leaving"])
def test_a_collection_that_waits_midway_moves_no_words(tmp_path, version, moment, mode):
    with visited(version) as program:
        if moment == "coming":
            program.ask("stall")
        with attached(program.pid, tmp_path) as recording:
            if moment == "coming":
                program.resume()
            program.ask("large", 5000)
            if moment == "leaving":
                program.ask("stall")
        if moment == "leaving":
            program.resume()
        program.ask("major")
    assert recording.report["totals"]["direct_major_words"] == 5000
    assert recording.line("visited.ml", "large", "direct_major_words") == 5000


@pytest.mark.parametrize("version", VERSIONS)
def test_a_service_under_load_fails_no_request(tmp_path, version, mode):
    with running_service(version) as service:
        with under_load(service) as load:
            wait_until(lambda: len(os.listdir(f"/proc/{service.pid}/task")) > 6)
            for verb in ["record", "stat"] * 2:
                recording = visit(service.pid, tmp_path, verb, "50ms")
                if verb == "record":
                    assert_reconciles_as_far_as_it_claims(recording)
        assert service.process.poll() is None
        assert_left_clean(service.pid)
    assert load.requests > 0 and load.failures == 0


@pytest.mark.parametrize("version, work", [(SYSTEM_VERSION, "threads"), (MULTICORE, "domains")])
def test_threads_and_domains_may_come_and_go(tmp_path, version, work, mode):
    with visited(version) as program:
        program.ask(work)
        for _ in range(6):
            assert_reconciles_as_far_as_it_claims(visit(program.pid, tmp_path, duration="10ms"))
        program.ask("rest")


def test_domains_that_start_during_a_visit_are_counted(tmp_path):
    with visited(MULTICORE) as program:
        for _ in range(2):
            with attached(program.pid, tmp_path) as recording:
                program.ask("domain_triples", 500_000)
            assert recording.line("visited.ml", "triple", "minor_words") == 2 * 4 * 500_000
            assert_reconciles(recording)


WAITS = ["select", "pselect", "poll", "epoll_wait", "nanosleep", "sigtimedwait", "recv"]


@pytest.mark.parametrize("version, borrowed", zip(itertools.cycle(VERSIONS), WAITS))
def test_no_system_call_is_interrupted(tmp_path, version, borrowed):
    with visited(version) as program:
        for call in WAITS:
            program.ask("wait", call)
        program.tell("wait_here", borrowed)
        for _ in range(3):
            wait_until(lambda: is_asleep(program.pid))
            visit(program.pid, tmp_path)
        assert program.process.poll() is None


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_visits_leak_nothing_and_chain_no_hook_twice(tmp_path, version):
    def footprint():
        return proc(program.pid, "maps").count("\n"), proc(program.pid, "statm").split()[0], \
            os.listdir(f"/proc/{program.pid}/fd")

    with visited(version) as program:
        visit(program.pid, tmp_path)
        program.ask("chain_hook")
        program.ask("collect")
        visit(program.pid, tmp_path, "stat")
        before = footprint()
        for verb in ["record", "stat"] * 3:
            with attached(program.pid, tmp_path, verb):
                program.ask("collect")
        assert footprint() == before


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_plugins_count_whenever_they_were_loaded(tmp_path, version):
    plugin = build_plugin(version, tmp_path)
    for is_loaded in [True, False]:
        with visited(version) as program:
            if is_loaded:
                program.ask("load", plugin)
            for _ in range(2):
                with attached(program.pid, tmp_path) as recording:
                    if not is_loaded:
                        is_loaded = program.ask("load", plugin)
                    program.ask("plugin", 100_000)
                assert recording.line("visited_plugin.ml", "pair", "minor_words") == 300_000
                assert_left_clean(program.pid)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_a_child_forked_during_a_visit_is_counted_and_restored(tmp_path, version, mode):
    with visited(version) as program:
        with attached(program.pid, tmp_path) as recording:
            child = program.ask("fork")
            program.ask("triples", 100_000)
        assert [row["pid"] for row in recording.report["processes"]] == [program.pid, child]
        assert_words(recording, "visited.ml", "triple", 400_000)
        assert_left_clean(program.pid)
        assert_left_clean(child)
        visit(child, tmp_path)
        assert program.ask("triples", 100_000) == child


def test_the_recording_ends_with_the_program(tmp_path):
    with visited(SYSTEM_VERSION) as program, attached(program.pid, tmp_path) as recording:
        program.ask("triples", 100_000)
        program.process.stdin.close()
        assert program.process.wait() == 0
    assert recording.line("visited.ml", "triple", "minor_words") == 400_000
    assert_reconciles(recording)


def test_a_program_that_becomes_another_is_left_alone(tmp_path):
    with visited(SYSTEM_VERSION) as program:
        with attached(program.pid, tmp_path):
            program.ask("exec", build_visited(SYSTEM_VERSION))
        assert "libgcblame-agent" not in proc(program.pid, "maps")
        program.ask("triples", 100_000)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_program_that_stays_in_one_loop_is_left_clean(tmp_path, version):
    with started(build(version, "spinning.ml"), str(10**15)) as program:
        program.stdout.readline()
        for _ in range(3):
            recording = visit(program.pid, tmp_path, duration="20ms")
            assert_reconciles(recording)
            assert_left_clean(program.pid)
        assert program.poll() is None


def test_bytecode_gives_its_totals(tmp_path):
    with visited(SYSTEM_VERSION, compiler="ocamlc", flags=("-custom",)) as program:
        with attached(program.pid, tmp_path, "stat") as recording:
            program.ask("triples", 300_000)
        assert 0 <= recording.report["totals"]["minor_words"] - 4 * 300_000 < 2000
        program.ask("busy")
        visit(program.pid, tmp_path)
        program.ask("rest")


def test_a_thread_that_never_leaves_c_is_no_obstacle(tmp_path):
    with visited(MULTICORE) as program:
        program.ask("spin_in_c")
        with attached(program.pid, tmp_path) as recording:
            program.ask("triples", 100_000)
        assert recording.line("visited.ml", "triple", "minor_words") == 400_000
        assert any("long call to C" in gap for gap in recording.report["gaps"])
        assert_left_clean(program.pid)


@pytest.mark.parametrize("version, work", [(SYSTEM_VERSION, "busy"), (MULTICORE, "fiber")])
def test_gcblame_may_be_killed_at_any_moment(tmp_path, version, work):
    for moment in itertools.count(1):
        with visited(version) as program:
            program.ask("wait", "poll")
            program.ask(work)
            if not visit_with_signal(program.pid, tmp_path, moment, signal.SIGKILL).stdout:
                break
            program.ask("rest")
            # The runtime itself blocks a signal for as long as its handler runs.
            wait_until(lambda: "\nSigBlk:\t0000000000000000\n" in proc(program.pid, "status"))
            if moment % 5 == 0:
                visit(program.pid, tmp_path)
                assert not shares_memory(program.pid)
            program.ask("triples", 100_000)
    assert moment > 50


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_the_agent_restores_the_sites_once_gcblame_is_dead(tmp_path, version):
    with visited(version) as program:
        with started(GCBLAME, "record", "-o", tmp_path / "killed.gcb", "--pid", str(program.pid)):
            wait_until(lambda: shares_memory(program.pid) and not is_traced(program.pid))
            patched = changed_code_bytes(program.pid)
        wait_until(lambda: program.ask("major") and changed_code_bytes(program.pid) < patched / 10)


def test_signals_reach_a_waiting_program_at_any_moment(tmp_path):
    with visited(SYSTEM_VERSION) as program:
        for moment in itertools.count(1):
            program.ask("await_signal")
            wait_until(lambda: is_asleep(program.pid))
            recording = visit_with_signal(program.pid, tmp_path, moment, signal.SIGUSR1,
                                          program.pid)
            assert "Saved" in recording.stderr
            if not recording.stdout:
                break
            program.answer()
    assert moment > 20


def test_the_program_may_die_at_any_moment(tmp_path):
    for moment in itertools.count(1, 3):
        with visited(SYSTEM_VERSION) as program:
            program.ask("wait", "poll")
            recording = visit_with_signal(program.pid, tmp_path, moment, signal.SIGKILL,
                                          program.pid)
            if not recording.stdout:
                break
            assert program.process.wait() == -signal.SIGKILL
            assert "Saved" in recording.stderr or "it ended" in recording.stderr
    assert moment > 50


def test_a_program_that_another_gcblame_profiles_is_refused(tmp_path):
    with visited(SYSTEM_VERSION) as program, attached(program.pid, tmp_path) as recording:
        assert "another gcblame is profiling it" in refusal(program.pid)
        program.ask("triples", 1000)
    assert recording.line("visited.ml", "triple", "minor_words") == 4000


def test_a_launched_program_can_be_attached_to_once_its_gcblame_is_dead(tmp_path):
    launcher = [GCBLAME, "record", "-o", tmp_path / "launched.gcb", "--"]
    with visited(MULTICORE, prefix=launcher) as program:
        assert "another gcblame is profiling it" in refusal(program.pid)
        program.process.kill()
        program.process.wait()
        visit(program.pid, tmp_path)
        assert_left_clean(program.pid)
        with attached(program.pid, tmp_path) as recording:
            program.ask("triples", 1000)
        assert recording.line("visited.ml", "triple", "minor_words") == 4000


def test_what_is_no_ocaml_process_is_refused():
    with started("cat") as process:
        wait_until(lambda: is_asleep(process.pid))
        assert "not an OCaml program" in refusal(process.pid)
        process.stdin.close()
        wait_until(lambda: "State:\tZ" in proc(process.pid, "status"))
        assert "it has ended" in refusal(process.pid)
    assert "no such process" in refusal(1 << 22)  # the kernel's pids stay below this


def test_a_thread_a_stopped_program_and_a_seccomp_filter_are_refused():
    with visited(SYSTEM_VERSION) as program:
        program.ask("wait", "poll")
        thread = max(set(map(int, os.listdir(f"/proc/{program.pid}/task"))) - {program.pid})
        assert f"the pid of its process, {program.pid}" in refusal(thread)
        program.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: "State:\tT" in proc(program.pid, "status"))
        assert "kill -CONT" in refusal(program.pid)
        program.process.send_signal(signal.SIGCONT)
        program.ask("forbid_sockets")
        assert "seccomp" in refusal(program.pid)
        program.ask("ping")


def test_a_traced_program_is_refused():
    with visited(SYSTEM_VERSION, prefix=[tool("strace"), "-o", os.devnull]) as program:
        assert f"process {program.process.pid} is tracing it" in refusal(program.pid)
        program.ask("ping")


@as_root
def test_another_users_program_needs_root():
    nobody = {"user": 65534, "group": 65534, "extra_groups": []}
    with public_copies() as folder, visited(SYSTEM_VERSION) as roots:
        stat = [folder / "gcblame", "stat", "--duration", "1ms", "--pid"]
        assert "another user (uid 0)" in run(*stat, roots.pid, status=125, **nobody).stderr
        with started(folder / "visited_threads", **nobody) as process:
            program = Visited(process)
            (folder / "libgcblame-agent.so").chmod(0o700)
            assert "Permission denied" in run(*stat, program.pid, status=125).stderr
            (folder / "libgcblame-agent.so").chmod(0o755)
            run(*stat, program.pid)
            program.ask("ping")


@as_root
@pytest.mark.parametrize("scope, remedy", [(1, "sysctl kernel.yama.ptrace_scope=0"),
                                           (3, "start the program under gcblame")])
def test_a_refusal_under_yama_names_the_setting(scope, remedy):
    """The kernel refuses because the program cannot be read; the setting is in a private mount."""
    if run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("mount namespaces are not allowed")
    setting = (f"mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama && "
               f"echo {scope} >/proc/sys/kernel/yama/ptrace_scope")
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    with public_copies() as folder:
        (folder / "visited_threads").chmod(0o711)
        with started(*nobody, "env", folder / "visited_threads") as process:
            message = run("unshare", "--mount", "sh", "-c", setting + ' && exec "$@"', "sh",
                          *nobody, folder / "gcblame", "stat", "--pid", Visited(process).pid,
                          status=125).stderr
    assert f"kernel.yama.ptrace_scope is {scope}" in message and remedy in message


@as_root
def test_other_namespaces_work_or_are_refused(tmp_path):
    if run("unshare", "--mount", "--net", "true", status=None).returncode:
        pytest.skip("namespaces cannot be made here")
    with visited(SYSTEM_VERSION, prefix=["unshare", "--mount"]) as program:
        visit(program.pid, tmp_path)
    hide = ["unshare", "--mount", "sh", "-c", 'mount --bind /dev/null "$0" && exec "$1"',
            BUILD / "libgcblame-agent.so"]
    with visited(SYSTEM_VERSION, prefix=hide) as program:
        visit(program.pid, tmp_path)
    with visited(SYSTEM_VERSION, prefix=["unshare", "--net"]) as program:
        visit(program.pid, tmp_path)
    with visited(SYSTEM_VERSION, prefix=["unshare", "--time", "--monotonic", "99"]) as program:
        assert f"nsenter --target {program.pid} --time" in refusal(program.pid)


@pytest.mark.parametrize("arguments, message", [
    (["--pid", "x"], "--pid"), (["--pid", "0"], "--pid"),
    (["--pid", 1 << 22, "true"], "choose one"),
    (["--pid", 1 << 22, "--duration", "0"], "--duration"),
    (["--duration", "1", "true"], "--duration needs --pid")])
def test_wrong_flags_are_explained(arguments, message):
    assert message in gcblame("stat", *arguments, status=125).stderr
