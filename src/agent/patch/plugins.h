/* OCaml code outside the runtime's own module: Dynlink plugins, mostly. */
#pragma once

#include "agent/patch/modules.h"

/* Builds the trampolines of one that is loaded already. `path` is its file, or NULL for the name
 * that it was loaded by. Returns NULL if it is known, or after reporting a gap. */
struct module *plugins_prepare(struct host_object loaded, const char *path);

/* Patches those that are prepared, and from now on each new one before any of its code runs. */
void plugins_start(void);

bool plugins_are_being_patched(void);
