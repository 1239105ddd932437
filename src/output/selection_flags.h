#pragma once

#include "analysis/selection.h"

/* "--focus Index --library 'Base*'", quoted for a shell and printable; or "". The range is left
 * out. The caller frees it. */
char *selection_as_flags(const struct selection *selection);
