/* The events that perf knows by the same name on every processor. */
#pragma once

#include "wire/cpu.h"

/* Takes such a name in any letter case, or a raw code such as r01c2; either may end in ":u", which
 * leaves out the kernel. Returns perf's own spelling without that, for the caller to free, or NULL
 * if there is no such event. */
char *event_name_parse(const char *text, struct event_kind *out);
