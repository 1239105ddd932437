"""Each way to install gives a gcblame that works away from the checkout, for a plain user."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, ROOT, gcblame, run, tool
from platforms import release

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


@pytest.fixture
def folder():
    """Unlike tmp_path, open to every user."""
    with tempfile.TemporaryDirectory(prefix="gcblame-install-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    output = tmp_path_factory.mktemp("packages")
    tool("dpkg-shlibdeps")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", output, timeout=600)
    return output


def assert_profiles_ocamlopt(prefix, folder):
    work = folder / "work"
    work.mkdir()
    work.chmod(0o777)
    (work / "hello.ml").write_text('let () = print_endline "hello"\n')
    user = {"cwd": work, "env": {"HOME": str(work), "XDG_RUNTIME_DIR": str(work)}, **NOBODY}
    installed = prefix / "bin" / "gcblame"
    command = [installed, "run", "--", "/usr/bin/ocamlopt", "-c", "hello.ml"]

    assert "Saved gcblame.gcb" in run(*command, **user).stderr
    assert (work / "hello.cmx").stat().st_uid != 0
    report = json.loads(run(installed, "report", "--json", **user).stdout)
    assert any(row["file"] == "typing/env.ml" and row["minor_words"] for row in report["lines"])

    for name in ("man/man1/gcblame-run.1", "bash-completion/completions/gcblame",
                 "zsh/site-functions/_gcblame", "doc/gcblame/commands.md"):
        assert (prefix / "share" / name).stat().st_size

    # It was this agent that ran, not the one in the checkout.
    (prefix / "lib" / "gcblame" / "libgcblame-agent.so").unlink()
    assert "libgcblame-agent.so" in run(*command, status=125, **user).stderr


def test_the_debian_package(packages, folder):
    (package,) = packages.glob("*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert "libzstd1" in depends and "libmicrohttpd12" in depends and "ocaml" not in depends
    run("dpkg-deb", "--extract", package, folder / "root")
    assert_profiles_ocamlopt(folder / "root" / "usr", folder)


def test_the_download_under_a_path_with_spaces_and_through_a_link(folder):
    prefix = folder / "my tools"
    prefix.mkdir()
    run("tar", "-xf", release("x86_64"), "-C", prefix, "--strip-components", 1)
    (folder / "link").symlink_to(prefix / "bin" / "gcblame")
    run(folder / "link", "stat", "--", "/usr/bin/ocamlopt", "-version", **NOBODY)
    assert_profiles_ocamlopt(prefix, folder)


def test_opam_builds_the_source_release_in_its_sandbox_and_its_prefix_moves(folder):
    if run(tool("bwrap"), "--unshare-net", "--bind", "/", "/", "true", status=None).returncode:
        pytest.skip("opam's sandbox cannot be made here")
    for name in ["source", "repository/packages", "refusing"]:
        (folder / name).mkdir(parents=True)
    (folder / "repository" / "repo").write_text('opam-version: "2.0"\n')
    run("tar", "-xf", release("source"), "-C", folder / "source", "--strip-components", 1)
    for name in ["npm", "node", "clang"]:
        (folder / "refusing" / name).symlink_to("/bin/false")
    # The flags keep the test short. The sandbox has a /tmp of its own, so the root is not there.
    with tempfile.TemporaryDirectory(dir=BUILD) as root:
        env = {"OPAMROOT": f"{root}/opam", "OPAMYES": "1", "OPAMROOTISOK": "1", "CFLAGS": "-w",
               "CMAKE_BUILD_TYPE": "None", "PATH": f"{folder}/refusing:{os.environ['PATH']}"}
        run(tool("opam"), "init", "--bare", "--no-setup", "own", folder / "repository", env=env)
        assert "sandbox.sh" in run("opam", "option", "wrap-build-commands", "--global",
                                   env=env).stdout
        run("opam", "switch", "create", "own", "--empty", env=env)
        run("opam", "pin", "add", "gcblame-tool", folder / "source", env=env, timeout=1200)
        shutil.move(f"{root}/opam/own", folder / "moved")
    shutil.rmtree(folder / "source")
    assert_profiles_ocamlopt(folder / "moved", folder)


@pytest.mark.parametrize("name", ["gcblame-tool.opam", "ocaml/gcblame.opam"])
def test_opam_files_carry_the_version_of_the_tool(name):
    (version,) = re.findall(r'^version: "(.*)"', (ROOT / name).read_text(), re.MULTILINE)
    assert gcblame("--version").stdout == f"gcblame {version}\n"
