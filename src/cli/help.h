#pragma once

#include "cli/command.h"

#include <stdio.h>

void help_print_overview(FILE *out);
void help_print_command(FILE *out, const struct command *command);
