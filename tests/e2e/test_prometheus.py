"""The files in deploy/, and the query in docs/monitoring.md, in a real Prometheus on loopback."""

import contextlib
import itertools
import json
import re
import socket
import statistics
import subprocess
import time
import urllib.parse

import pytest

from harness import BOTH_RUNTIMES, MULTICORE, ROOT, SYSTEM_VERSION, run, tool
from watched import Server, eventually, serving, steady_service

DEPLOY = ROOT / "deploy"

# From hardly any GC to mostly GC.
SERVICES = {
    "young": (SYSTEM_VERSION, {"ROWS": "500000", "KEPT": "0"}),
    "mixed": (MULTICORE, {"ROWS": "500000", "KEPT": "10000"}),
    "old": (SYSTEM_VERSION, {"ROWS": "1000", "KEPT": "40000"}),
}
ROUNDS = 200
FRESHNESS_S = 0.06  # serve answers from a reading up to 50 ms old


def test_the_configuration_is_valid_and_the_rules_pass_their_tests():
    folder = DEPLOY / "prometheus"
    run(tool("promtool"), "check", "config", "--lint-fatal", folder / "prometheus.yml")
    run(tool("promtool"), "test", "rules", folder / "gcblame.rules.test.yml")


@contextlib.contextmanager
def prometheus(folder, servers):
    """The shipped configuration, with these targets and a faster pace."""
    shipped = (DEPLOY / "prometheus" / "prometheus.yml").read_text()
    head = shipped[:shipped.index("      - targets:")].replace("15s", "200ms")
    targets = "".join(f"      - {{targets: ['{server.host}:{server.port}'], "
                      f"labels: {{service: {name}}}}}\n" for name, server in servers.items())
    (folder / "prometheus.yml").write_text(head + targets)
    (folder / "gcblame.rules.yml").symlink_to(DEPLOY / "prometheus" / "gcblame.rules.yml")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([tool("prometheus"), "--config.file=prometheus.yml", "--log.level=error",
                           "--storage.tsdb.path=data", f"--web.listen-address=127.0.0.1:{port}"],
                          cwd=folder) as process:
        try:
            yield Server(process, "127.0.0.1", port)
        finally:
            process.kill()


def query(server, expression):
    try:
        body = server.get("/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
    except ConnectionRefusedError as error:
        raise AssertionError("Prometheus is not listening") from error
    return json.loads(body)["data"]["result"]


def gc_seconds(metrics):
    return sum(value for series, value in metrics.items() if series.startswith("gc_cpu_seconds"))


def by_service(server, expression):
    return {row["metric"]["service"]: float(row["value"][1]) for row in query(server, expression)}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        programs, servers = {}, {}
        for name, (version, env) in SERVICES.items():
            service = steady_service(version)
            programs[name], servers[name] = stack.enter_context(serving(service, env=env))
        server = stack.enter_context(prometheus(tmp_path_factory.mktemp("prometheus"), servers))

        def has_scraped(expected):
            assert by_service(server, "gcblame_minor_collections_total") == expected
        eventually(lambda: has_scraped({name: 0 for name in SERVICES}))
        first = {name: each.metrics() for name, each in servers.items()}
        for _ in range(ROUNDS):
            for name in SERVICES:
                programs[name].ask()
        collections = {name: program.ask("counters")[2] for name, program in programs.items()}
        eventually(lambda: has_scraped(collections))
        counters = {name: (first[name], each.metrics()) for name, each in servers.items()}
        yield server, counters


def test_the_documented_query_gives_the_share_in_the_counters(fleet):
    server, counters = fleet
    page = (ROOT / "docs" / "monitoring.md").read_text()
    documented = by_service(server, re.search(r"```promql\n(.*?)```", page, re.DOTALL)[1])
    assert documented["young"] < documented["mixed"] < documented["old"]
    for name, (first, last) in counters.items():
        # rate() may extrapolate over any part of the time before the first scrape.
        before_s, cpu_s = (each["process_cpu_seconds_total"] for each in (first, last))
        gc_s = gc_seconds(last)
        assert 0.99 * gc_s / cpu_s < documented[name] < 1.01 * gc_s / (cpu_s - before_s)


@pytest.mark.parametrize("version", BOTH_RUNTIMES)
def test_the_counters_keep_the_time_that_the_program_clocks_itself(version):
    """It computes without allocating, and times its own collections."""
    with serving(steady_service(version)) as (program, server):
        def read_both():
            clocked_us = program.ask("clock")
            time.sleep(FRESHNESS_S)
            metrics = server.metrics()
            cpu_s = metrics["process_cpu_seconds_total"] + metrics["agent_cpu_seconds_total"]
            return *(us / 1e6 for us in clocked_us), cpu_s, gc_seconds(metrics)
        program.ask("hoard")
        readings = [read_both()]
        for _ in range(5):
            program.ask("spin")
            program.ask("collect")
            readings.append(read_both())
    errors = []
    for before, after in itertools.pairwise(readings):
        own_cpu_s, own_gc_s, cpu_s, gc_s = (b - a for a, b in zip(before, after))
        errors.append(abs(gc_s / cpu_s - own_gc_s / own_cpu_s))
    assert statistics.median(errors) < 0.01


def test_every_series_in_the_rules_and_every_dashboard_query_finds_data(fleet):
    rules = (DEPLOY / "prometheus" / "gcblame.rules.yml").read_text()
    dashboard = json.loads((DEPLOY / "grafana" / "gcblame.json").read_text())
    drawn = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    named = re.findall(r"record: (\S+)", rules) + re.findall(r"(?<= |\()gcblame_\w+", rules)
    for expression in named + drawn:
        filled = re.sub(r"\$service|\$instance", ".*", expression).replace("$__rate_interval", "5m")

        def finds_data():
            assert query(fleet[0], filled), filled
        eventually(finds_data)
