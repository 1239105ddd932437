"""scripts/install-packages, on lists that need nothing to be downloaded."""

import shutil

import pytest

from harness import ROOT, run


@pytest.fixture
def install(tmp_path):
    """Runs a copy of the script, where there is no micromamba and no apt-get."""
    (tmp_path / "bin").mkdir()
    for name in ("dirname", "dpkg-query", "grep", "tr"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    script = shutil.copy(ROOT / "scripts" / "install-packages", tmp_path)

    def with_list(text, group="test", ci="", status=0):
        (tmp_path / "packages.txt").write_text(text)
        env = {"PATH": str(tmp_path / "bin"), "GCBLAME_TOOLS": str(tmp_path), "CI": ci}
        return run(script, group, env=env, status=status).stderr
    return with_list


def test_nothing_is_done_for_what_is_there_or_in_another_group(install):
    listing = "# test apt absent\r\n\r\ntest apt dpkg\r\ntest apt absent grep\r\nlint apt absent"
    assert install(listing) == ""
    assert "absent" in install(listing, group="lint", status=1)


def test_without_micromamba_a_compiler_is_skipped_by_name_except_in_ci(install):
    listing = "test conda ocaml=5.3.0 ocaml-5.3.0\n"
    assert "skipping ocaml=5.3.0" in install(listing)
    assert "CI requires ocaml=5.3.0" in install(listing, ci="true", status=1)


def test_mistakes_are_named(install):
    assert "no group 'tests'" in install("test apt dpkg\n", group="tests", status=1)
    assert "the source of six is none of those" in install("test pip six\n", status=1)
