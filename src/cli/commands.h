#pragma once

#include "cli/command.h"

/* NULL-terminated, in the order of `gcblame --help`. */
extern const struct command *const commands[];
