"""The files in deploy/, and the query in docs/monitoring.md, in a real Prometheus on loopback."""

import contextlib
import json
import re
import socket
import subprocess
import urllib.parse

import pytest

from harness import GCBLAME, MULTICORE, ROOT, SYSTEM_VERSION, run, tool
from watched import Server, eventually, running, serving, steady_service

DEPLOY = ROOT / "deploy"

# From hardly any GC to mostly GC.
SERVICES = {
    "young": (SYSTEM_VERSION, {"ROWS": "500000", "KEPT": "0"}),
    "mixed": (MULTICORE, {"ROWS": "500000", "KEPT": "10000"}),
    "old": (SYSTEM_VERSION, {"ROWS": "1000", "KEPT": "40000"}),
}
ROUNDS = 200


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
    """Each service has a twin under `stat`. They take turns, so both meet the same machine."""
    with contextlib.ExitStack() as stack:
        programs, servers, twins = {}, {}, {}
        for name, (version, env) in SERVICES.items():
            service = steady_service(version)
            programs[name], servers[name] = stack.enter_context(serving(service, env=env))
            twins[name] = stack.enter_context(
                running(GCBLAME, "stat", "--json", "--", service, env=env))
        server = stack.enter_context(prometheus(tmp_path_factory.mktemp("prometheus"), servers))

        def has_scraped(expected):
            assert by_service(server, "gcblame_minor_collections_total") == expected
        eventually(lambda: has_scraped({name: 0 for name in SERVICES}))
        first = {name: each.metrics() for name, each in servers.items()}
        for _ in range(ROUNDS):
            for name in SERVICES:
                programs[name].ask()
                twins[name].ask()
        collections = {name: program.ask("counters")[2] for name, program in programs.items()}
        eventually(lambda: has_scraped(collections))
        counters = {name: (first[name], each.metrics()) for name, each in servers.items()}
        yield server, counters, {name: json.loads(twin.finish())["gc"]["share_of_cpu"]
                                 for name, twin in twins.items()}


def test_the_documented_query_gives_the_share_that_stat_does(fleet):
    server, counters, shares = fleet
    page = (ROOT / "docs" / "monitoring.md").read_text()
    documented = by_service(server, re.search(r"```promql\n(.*?)```", page, re.DOTALL)[1])
    print(f"Prometheus: {documented}\nstat: {shares}")
    assert shares["young"] < shares["mixed"] < shares["old"]
    for name, (first, last) in counters.items():
        # rate() may extrapolate over any part of the time before the first scrape.
        before_s, cpu_s = (each["process_cpu_seconds_total"] for each in (first, last))
        gc_s = gc_seconds(last)
        assert 0.99 * gc_s / cpu_s < documented[name] < 1.01 * gc_s / (cpu_s - before_s)
    # A twin is another process, whose page faults may have been slower.
    assert documented == pytest.approx(shares, abs=0.1)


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
