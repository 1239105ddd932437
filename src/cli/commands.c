#include "cli/commands.h"

#include <stddef.h>

#define COMMAND(name) extern const struct command name##_command;
#include "cli/commands.def"
#undef COMMAND

#define COMMAND(name) &name##_command,
const struct command *const commands[] = {
#include "cli/commands.def"
    NULL};
