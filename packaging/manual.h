/* Writers of each form of the command reference. They run at build time only. */
#pragma once

#include "cli/commands.h"

#include <stdio.h>
#include <string.h>

void man_write_overview(FILE *out);
void man_write_command(FILE *out, const struct command *command);
void markdown_write(FILE *out);
void completion_write_bash(FILE *out);
void completion_write_zsh(FILE *out);

#define commandeach(command)                                                                       \
    for (const struct command *const *command = commands; *command; command++)

/* Declares `line`, which points at each line of `text` in turn; see line_length. */
#define lineeach(line, text)                                                                       \
    for (const char *line = (text); *line; line += line_length(line), line += *line == '\n')

static inline int line_length(const char *line)
{
    return (int)strcspn(line, "\n");
}

/* The indented lines of a description are a table or an example, and keep their layout. */
static inline bool line_is_verbatim(const char *line)
{
    return *line == ' ';
}
