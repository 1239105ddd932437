#pragma once

#include "base/error.h"

/* The agent library beside this executable, or in ../lib/gcblame. The caller frees the path. */
char *agent_path_find(const char *name, struct error *err);
