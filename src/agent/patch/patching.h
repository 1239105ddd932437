/* Changes a module's code, and changes it back. Functions that fail set host_error and change
 * nothing.
 */
#pragma once

#include "agent/patch/modules.h"

/* Builds the module's trampolines. For the runtime's module, `wrappers` gives the replacement for
 * each enum runtime_symbol, or NULL; for a plugin it is NULL itself. */
bool patching_prepare(struct module *module, void *const *wrappers);

/* No thread may be running, or be stopped in the midst of, the bytes that change. */
bool patching_apply(struct module *module);

/* Gives every allocation site its own code back. No thread may be running OCaml code. */
void patching_restore_sites(void);

/* Does that in `copy`, which holds a patched module's code. */
void patching_restore_in_copy(const struct module *module, uint8_t *copy);

/* The wrapped functions too. As for patching_apply, and no thread may be inside a trampoline. */
bool patching_restore_all(void);

bool patching_has_entry_patches(void);

/* What a wrapper calls to do the work of the function that it replaces. */
extern void *patching_originals[PLAN_MAX_SYMBOLS];
