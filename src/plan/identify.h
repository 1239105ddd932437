/* Tells which runtime a file holds, checks that against its code, and plans the wrappers. */
#pragma once

#include "symbols/elf_file.h"
#include "wire/plan.h"

/* A runtime that fails the check is refused, never guessed at. */
bool identify_runtime(struct elf_file *file, struct plan_runtime *out, struct error *err);
