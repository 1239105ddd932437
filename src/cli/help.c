#include "cli/help.h"

#include "base/containers.h"
#include "base/macros.h"
#include "cli/commands.h"

#include <string.h>

enum { PAGE_COLUMNS = 80, HELP_COLUMN = 26 };

const char help_introduction[] =
    "gcblame says what an OCaml program's garbage collector costs, and which source\n"
    "lines cause it. It needs no rebuild. Start with: gcblame run -- ./program";

void help_print_overview(FILE *out)
{
    fprintf(out, "%s\n\nUsage: gcblame COMMAND [OPTION...]\n\n", help_introduction);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-10s%s\n", (*command)->name, (*command)->summary);
    fputs("\nSee gcblame COMMAND --help for a command's options, and gcblame --version.\n", out);
}

static void print_flag(FILE *out, const struct flag *flag)
{
    int column = flag->letter ? fprintf(out, "  -%c, ", flag->letter) : fprintf(out, "      ");
    column += fprintf(out, "--%s%s%s", flag->name, flag->value ? " " : "",
                      flag->value ? flag->value : "");
    if (column >= HELP_COLUMN - 1)
        column = PAGE_COLUMNS;
    for (const char *word = flag->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > PAGE_COLUMNS) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", MAX(HELP_COLUMN - column, 1), "", length, word);
        word += length;
    }
    fputc('\n', out);
}

void help_print_command(FILE *out, const struct command *command)
{
    const char *lead = "Usage:";
    for (const char *form = command->usage; *form; form += strspn(form, "\n")) {
        int length = (int)strcspn(form, "\n");
        fprintf(out, "%6s gcblame %s %.*s\n", lead, command->name, length, form);
        form += length;
        lead = "";
    }
    fprintf(out, "\n%s\n\nOptions:\n", command->description);
    const struct flag **flags = command_flags(command);
    arreach (flag, flags)
        print_flag(out, *flag);
    arrfree(flags);
}
