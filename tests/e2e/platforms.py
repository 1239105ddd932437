"""Links OCaml programs as people ship them: statically, or against another C library."""

from harness import MULTICORE, SYSTEM_VERSION, debian_root, tool

STATIC = ["-ccopt", "-static"]
# What ocamlopt and gcc ask for by themselves, on a system whose own C library that is.
DYNAMIC = ["-ccopt", "-Wl,-E,--eh-frame-hdr"]

PLATFORMS = [(version, kind) for version in [SYSTEM_VERSION, MULTICORE]
             for kind in ["static-glibc", "static-musl", "musl"]
             if version in [SYSTEM_VERSION, "5.3.0"] or kind == "static-glibc"]
STATIC_PLATFORMS = [platform for platform in PLATFORMS if platform[1].startswith("static")]


def linked_for(version, kind, strip=False):
    """Options for `build`."""
    flags = ["-g", *(STATIC if kind.startswith("static") else DYNAMIC)]
    if kind.endswith("musl"):
        flags += ["-I", str(debian_root(f"musl-{version}")), "-cc", tool("musl-gcc")]
    elif version == "5.3.0":
        flags += ["-cc", "/usr/bin/gcc"]
    return {"flags": flags, "strip": strip}
