"""`gcblame serve`: its metrics against the runtime's own counters, and its manners as a server."""

import contextlib
import gzip
import os
import shutil
import signal
import socket
from pathlib import Path

import pytest

from harness import BOTH_RUNTIMES, GCBLAME, gcblame, run, tool
from watched import (CHURN_WORDS, REMEMBER_WORDS, Server, eventually, running, serving, started,
                     steady_service)

MINOR_WORDS = 'allocated_words_total{heap="minor"}'


def family(metrics, name):
    return [value for series, value in metrics.items() if series.startswith(name + "{")]


def metrics_after(server, collections):
    def attempt():
        metrics = server.metrics()
        assert metrics.get("minor_collections_total") == collections
        return metrics
    return eventually(attempt)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_metrics_agree_with_the_runtime(version):
    env = {"OCAMLRUNPARAM": "s=128k,o=90"}
    with serving(steady_service(version), env=env) as (program, server):
        for _ in range(20):
            program.ask()
        minor_words, promoted_words, collections, _ = program.ask("counters")
        metrics = metrics_after(server, collections)
        ticks = Path(f"/proc/{program.pid}/stat").read_text().split()[13:15]
        run(tool("promtool"), "check", "metrics", input=server.get("/metrics").decode())
        program.finish()

    assert minor_words >= 20 * (CHURN_WORDS + REMEMBER_WORDS)
    assert metrics[MINOR_WORDS] == pytest.approx(minor_words, abs=100)  # Gc.quick_stat's own
    assert metrics["promoted_words_total"] == promoted_words
    assert metrics["major_heap_bytes"] >= 8 * 8 * REMEMBER_WORDS  # the cache has 8 slots
    assert metrics["minor_heap_bytes"] == 8 * 128 * 1024
    assert metrics["space_overhead_ratio"] == 0.9
    assert metrics["processes"] == 1 and metrics["gaps_total"] == 0

    cpu_s = metrics["process_cpu_seconds_total"] + metrics["agent_cpu_seconds_total"]
    assert cpu_s == pytest.approx(sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), abs=0.03)
    assert 0 < sum(family(metrics, "gc_cpu_seconds_total")) < cpu_s
    buckets = family(metrics, "gc_pause_seconds_bucket")
    assert buckets == sorted(buckets) and buckets[-1] >= collections
    assert buckets[-1] == metrics["gc_pause_seconds_count"]
    assert buckets[-1] == sum(family(metrics, "gc_triggers_total"))
    assert metrics['gc_triggers_total{reason="explicit call"}'] >= 1


def test_processes_add_up_under_the_same_series_and_an_ended_one_leaves_the_gauges():
    script = 'echo $$; "$0" < /dev/null > /dev/null; read -r; echo round | "$0" > /dev/null; "$0"'
    with serving("bash", "-c", script, steady_service()) as (program, server):
        def first_has_ended():
            before = server.metrics()
            assert before["processes"] == 0 and before.get(MINOR_WORDS)
            return before
        before = eventually(first_has_ended)
        assert "major_heap_bytes" not in before
        print(file=program.process.stdin, flush=True)
        program.process.stdout.readline()
        program.ask()
        own_words = program.ask("counters")[0]
        expected = before[MINOR_WORDS] * 2 + own_words + CHURN_WORDS + REMEMBER_WORDS

        def has_all_words():
            after = server.metrics()
            assert after[MINOR_WORDS] == pytest.approx(expected, abs=200)
            return after
        after = eventually(has_all_words)
        assert after["processes"] == 1 and set(after) - set(before) == {
            "major_heap_bytes", "resident_bytes", "all_minor_heaps_bytes", "other_resident_bytes"}


def test_nothing_measured_is_not_shown_as_zero():
    with serving("sh", "-c", "echo $$; read -r line", flags=["--lines"]) as (program, server):
        assert {name.split("{")[0] for name in server.metrics()} == {
            "info", "processes", "gaps_total"}
        assert b"no OCaml program" in server.get("/debug/pprof/allocs", status=503)
        assert "nothing is being profiled yet" in program.process.stderr.readline()


def test_arguments_and_environment_are_not_served_and_a_name_stays_text(tmp_path):
    odd = tmp_path / 'a"b\\c\nd'
    shutil.copy(steady_service(), odd)
    with serving(odd, "hunter2", flags=["--lines"], env={"TOKEN": "hunter2"}) as (program, server):
        program.ask("hoard")
        text = server.get("/metrics")
        pages = [text, server.get("/")] + [
            gzip.decompress(eventually(lambda: server.get(f"/debug/pprof/{name}")))
            for name in ("allocs", "heap", "gc", "profile?seconds=1")]
    run(tool("promtool"), "check", "metrics", input=text.decode())
    assert rb'program="a\"b\\c\\x0ad"' in text
    assert not any(b"hunter2" in page or bytes(tmp_path) in page for page in pages)


@pytest.fixture(scope="module")
def served():
    with serving(steady_service(), flags=["--lines"]) as (program, server):
        program.ask()
        yield program, server
        program.finish()


def connect(server):
    return socket.create_connection((server.host, server.port), timeout=120)


def assert_all_is_well(program, server):
    program.ask()
    metrics_after(server, program.ask("counters")[2])


def test_a_bare_port_is_on_loopback_and_the_program_does_not_inherit_it(served):
    program, server = served
    assert server.host == "127.0.0.1"
    assert sorted(os.listdir(f"/proc/{program.pid}/fd")) == ["0", "1", "2"]


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE", "HEAD"])
def test_only_get_is_served(served, method):
    served[1].get("/metrics", method=method, status=405)


@pytest.mark.parametrize("path, status", [
    ("/metric", 404), ("/debug/pprof/cmdline", 404), ("/debug/pprof/", 200), ("/metrics?x=1", 200),
    *((f"/debug/pprof/gc?seconds={text}", 400) for text in ("0", "-1", "301", "1.5", "x", "9" * 30))
])
def test_statuses(served, path, status):
    served[1].get(path, status=status)


@pytest.mark.parametrize("request_bytes", [
    b"\x00\xff\xfe garbage\r\n\r\n",
    b"GET\r\n\r\n",
    b"GET /metrics HTTP/9.9\r\n\r\n",
    b"GET /metrics HTTP/1.1\r\nContent-Length: many\r\n\r\n",
    b"GET /" + b"a" * 100_000 + b" HTTP/1.1\r\n\r\n",
    b"GET /metrics HTTP/1.1\r\n" + b"Padding: x\r\n" * 10_000 + b"\r\n",
    b"POST /metrics HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n" + b"x" * 1_000_000,
], ids=["binary", "no path", "version", "length", "long path", "many headers", "huge body"])
def test_a_malformed_or_oversized_request_is_turned_away(served, request_bytes):
    reply = b""
    with connect(served[1]) as client, contextlib.suppress(OSError):
        client.sendall(request_bytes)
        client.shutdown(socket.SHUT_WR)
        reply = client.makefile("rb").read()
    assert b" 200 " not in reply.split(b"\n")[0]
    assert_all_is_well(*served)


def test_slow_clients_do_not_lock_out_a_scrape_or_pile_up(served):
    program, server = served
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(connect(server)) for _ in range(300)]
        for client in clients[-50:]:
            client.sendall(b"GET /metrics HTTP/1.1\r\nHost: unfinished")
        assert_all_is_well(program, server)
        assert clients[0].recv(1) == b""
        assert len(os.listdir(f"/proc/{server.process.pid}/fd")) < 100


def test_long_profiles_are_bounded_block_no_scrape_and_end_with_their_clients(served):
    program, server = served
    with contextlib.ExitStack() as stack:
        for _ in range(8):
            stack.callback(server.send("/debug/pprof/allocs?seconds=300").close)
        assert_all_is_well(program, server)
        assert b"8 profiles" in server.get("/debug/pprof/gc", status=429)
    eventually(lambda: server.get("/debug/pprof/gc"))


def test_a_waiting_request_is_answered_when_the_program_ends():
    with serving(steady_service(), flags=["--lines"]) as (program, server):
        program.ask()
        with contextlib.closing(server.send("/debug/pprof/profile?seconds=300")) as waiting:
            server.get("/metrics")
            program.finish()
            assert waiting.getresponse().status == 503


def test_profiles_need_lines_and_a_signal_reaches_the_program():
    with serving(steady_service()) as (program, server):
        assert b"--lines" in server.get("/debug/pprof/heap", status=404)
        program.process.terminate()
        assert program.process.wait() == 128 + signal.SIGTERM


def test_an_attached_server_counts_from_then_on_and_leaves_the_program_running():
    with running(steady_service()) as program:
        program.ask()
        words = program.ask("counters")[0]
        with started(GCBLAME, "serve", "--listen", "localhost:0", "--pid", program.pid) as process:
            server = Server.of(process)
            for _ in range(3):
                program.ask()
            later_words = program.ask("counters")[0]

            def has_counted():
                # The agent may join as late as the program's next collection.
                assert server.metrics().get(MINOR_WORDS) == pytest.approx(later_words - words,
                                                                          abs=300_000)
            eventually(has_counted)
            process.terminate()
            assert process.wait() == 0
        program.ask()
        program.finish()


@pytest.mark.parametrize("flags, cause", [
    ([], "needs a port"), (["--listen", "http"], "takes a port"), (["--listen", "65536"], "65535"),
    (["--listen", ":9464"], "0.0.0.0:9464"), (["--listen", "127.0.0.1:"], "takes a port"),
    (["--listen", "0", "--seed", "1"], "--lines"), (["--listen", "0", "--exact"], "--lines"),
    (["--listen", "0", "--sampled"], "--lines")])
def test_bad_options_are_refused_before_the_program_starts(flags, cause):
    result = gcblame("serve", *flags, "--", "echo", "started", status=125)
    assert cause in result.stderr and not result.stdout


def test_a_port_in_use_is_refused_before_the_program_starts(served):
    result = gcblame("serve", "--listen", served[1].port, "--", "echo", "started", status=125)
    assert "in use" in result.stderr and not result.stdout


def test_only_serve_needs_the_http_library(tmp_path):
    (tmp_path / "libmicrohttpd.so.12").write_text("damaged")
    env = {"LD_LIBRARY_PATH": str(tmp_path)}
    result = gcblame("serve", "--listen", 0, "--", "echo", "started", env=env, status=125)
    assert "install libmicrohttpd12" in result.stderr and not result.stdout
    assert "Allocated" in gcblame("stat", "--", tool("ocamlopt"), "-version", env=env).stderr
