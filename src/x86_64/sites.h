/* Recognises the code that ocamlopt emits for an allocation (asmcomp/amd64/emit.mlp). */
#pragma once

#include "base/span.h"
#include "wire/plan.h"

#include <stdbool.h>
#include <stddef.h>

/* Finds the allocation of `site->words` whose descriptor has `return_address`, and fills in where
 * it is. Returns false if the code is not exactly as expected. */
bool site_match(const struct span *code, uint32_t return_address, uint8_t young_limit_offset,
                struct plan_site *site);
