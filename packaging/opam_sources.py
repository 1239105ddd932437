#!/usr/bin/python3
"""Brings the list of npm packages in gcblame-tool.opam up to date; with --check, only compares.

opam builds with no network, so it has to fetch the page's libraries beforehand.
"""

import base64
import json
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OPAM = ROOT / "gcblame-tool.opam"
MARK = "# The rest is written by packaging/opam_sources.py.\n"


def main() -> None:
    text = OPAM.read_text().partition(MARK)[0] + MARK
    packages = json.loads((ROOT / "web" / "package-lock.json").read_text())["packages"]
    for path, package in packages.items():
        is_for_us = "linux" in package.get("os", ["linux"]) and "x64" in package.get("cpu", ["x64"])
        if not path or package.get("dev") or not is_for_us:
            continue
        name = path.rpartition("node_modules/")[2]
        file = f"{Path(name).name}-{package['version']}.tgz"
        algorithm, digest = package["integrity"].split("-")
        text += (f'extra-source "{name.replace("/", "-").lstrip("@")}.tgz" {{\n'
                 f'  src: "https://registry.npmjs.org/{name}/-/{file}"\n'
                 f'  checksum: "{algorithm}={base64.b64decode(digest).hex()}"\n}}\n')
    if "--check" not in sys.argv:
        OPAM.write_text(text)
    elif text != OPAM.read_text():
        sys.exit(f"{OPAM.name} is stale; run packaging/opam_sources.py")


if __name__ == "__main__":
    main()
