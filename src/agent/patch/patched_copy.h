/* Patching makes the kernel copy nearly every page of a program's code, which is slow beside a
 * short run. So for a program that starts again and again, the plan comes with code that is patched
 * already, and that all its processes share. */
#pragma once

#include "agent/patch/modules.h"

/* Puts that code in place of the module's, if there is any and it fits. */
bool patched_copy_install(const struct module *module, const struct generated_layout *layout);
