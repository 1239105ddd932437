"""The download works where nothing else is installed."""

import json
import shutil
import subprocess
import urllib.request

import pytest

from harness import INDEXER, SYSTEM_VERSION, build, debian_root, run
from platforms import linked_for, release, root_for
from subjects import wait_until
from visits import need_tracing, proc, started


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("download")
    run("tar", "-xf", release("x86_64"), "-C", folder, "--strip-components", 1)
    return folder


def inside(root, folder, *command):
    """Runs in `root`, with `folder` as its /tmp."""
    mounts = 'mount --bind "$1" "$0/tmp" && mount --rbind /proc "$0/proc" && shift'
    return ["unshare", "--mount", "sh", "-c",
            f'{mounts} && exec env -i unshare -R "$0" -w /tmp "$@"',
            root, folder, *map(str, command)]


@pytest.mark.parametrize("system", ["debian-11", "debian-12", "debian-13", "musl"])
def test_it_profiles_the_example_and_attaches_to_it(tmp_path, unpacked, system):
    need_tracing()
    if run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("mount namespaces are not allowed")
    if system == "musl":
        program = build(SYSTEM_VERSION, *INDEXER, **linked_for(SYSTEM_VERSION, "musl", strip=True))
        root = root_for(tmp_path, program)
        (root / "tmp").mkdir()
        (root / "proc").mkdir()
    else:
        root, program = debian_root(system), build("4.14.2", *INDEXER)  # which runs on any glibc
    home = shutil.copytree(unpacked, tmp_path / "home")
    shutil.copy(program, home)

    def gcblame(*arguments):
        return run(*inside(root, home, "bin/gcblame", *arguments))

    assert "index.ml:14" in gcblame("run", "--cpu", "--", "./indexer").stderr
    report = json.loads(gcblame("report", "--json").stdout)
    assert report["totals"]["unattributed_minor_words"] == 0
    assert any(row["total_share_of_cpu"] for row in report["functions"] if row["name"]
               == "Index.add")
    with started(*inside(root, home, "./indexer", 1_000_000)) as process:
        wait_until(lambda: int(proc(process.pid, "statm").split()[1]) > 5000)
        assert "index.ml:14" in gcblame("run", "--pid", process.pid, "-d", "0.5").stderr
        assert process.poll() is None


def test_it_serves_and_hands_the_users_preload_to_the_program_alone(tmp_path, unpacked):
    (tmp_path / "own.c").write_text(
        '#include <stdio.h>\n__attribute__((constructor)) void greet(void) { puts("hello"); '
        "fflush(stdout); }\n")
    run("cc", "-shared", "-fPIC", "-o", tmp_path / "own.so", tmp_path / "own.c")
    command = [unpacked / "bin/gcblame", "serve", "--listen", "0", "--", "/bin/cat"]
    with started(*command, stderr=subprocess.PIPE,
                 env={"LD_PRELOAD": str(tmp_path / "own.so")}) as server:
        url = server.stderr.readline().split()[-1].decode()
        assert urllib.request.urlopen(url).status == 200
        libraries = [line.split()[-1] for line in proc(server.pid, "maps").splitlines()
                     if ".so" in line]
        assert libraries and all(path.startswith(str(unpacked)) for path in libraries)
        assert proc(server.pid, "comm") == "gcblame\n"
        assert server.communicate()[0] == b"hello\n"
