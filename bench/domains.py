#!/usr/bin/python3
"""Whether two busy domains suffer more from being recorded than one, on OCaml 5.3.

The domains do nothing but allocate, at the same site: the worst case for a shared cache line.
"""

import operator
import tempfile
from functools import partial

import measure
import turns
from measure import GCBLAME, Command, Estimate, Launch
from workloads import CHURN, MULTICORE, PROGRAMS, compile_program


def main() -> None:
    parser = measure.argument_parser(__doc__, rounds=10)
    parser.add_argument("--pairs", type=measure.positive, default=500_000_000,
                        help="allocations by each domain (default: %(default)s)")
    options = parser.parse_args()
    program = compile_program(MULTICORE, *CHURN, PROGRAMS / "busy_domains.ml")
    measure.print_method(options.rounds, turns.METHOD)

    def prepare(prefix: Command, domains: int, _: int) -> Launch:
        return Launch([*prefix, program, str(domains), str(options.pairs)])

    with tempfile.NamedTemporaryFile(prefix="gcblame-bench-") as profile:
        prefixes: dict[str, Command] = {"control": [], "stat": [GCBLAME, "stat", "--"],
                                        "record": [GCBLAME, "record", "-o", profile.name, "--"]}
        pairs = {(mode, domains): turns.pairs(partial(prepare, [], domains),
                                              partial(prepare, prefix, domains), options.rounds)
                 for mode, prefix in prefixes.items() for domains in (1, 2)}

    for name, ratio in [("CPU", turns.cpu_ratio), ("Wall", turns.wall_ratio)]:
        rows = []
        for mode in prefixes:
            one, two = (ratio(pairs[mode, domains]) for domains in (1, 2))
            rows.append([mode, one, two, Estimate(
                two.value / one.value, list(map(operator.truediv, two.resampled, one.resampled)))])
        measure.print_table(f"{name} time against the plain run",
                            ["Mode", "1 domain", "2 domains", "2 against 1"], rows)


if __name__ == "__main__":
    main()
