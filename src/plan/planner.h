/* Finds the code of each allocation point, and lays out the plan that agents patch from. */
#pragma once

#include "runtime/layout.h"
#include "symbols/ocaml_code.h"
#include "wire/plan.h"

/* `header` gives the runtime's part and the first frame id. The caller frees the result. */
struct plan *planner_plan(const struct plan *header, const struct elf_file *file,
                          const struct ocaml_code *code, const struct runtime_layout *layout,
                          size_t *unmatched_sites);
