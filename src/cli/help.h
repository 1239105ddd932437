#pragma once

#include "cli/command.h"

#include <stdio.h>

extern const char help_introduction[];

void help_print_overview(FILE *out);
void help_print_command(FILE *out, const struct command *command);
