#include "base/containers.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/help.h"

#include <stdlib.h>
#include <string.h>

static const struct command *find_command(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

/* `argv` begins with the command's name. */
static int run(const struct command *command, int argc, char **argv)
{
    struct arguments arguments = {.command = command};
    struct error err;
    int status = 0;
    if (!command_parse(&arguments, argc, argv, &err))
        status = command_fail(&arguments, &err);
    else if (flag_text(&arguments, "help"))
        help_print_command(stdout, command);
    else
        status = command->main(&arguments);
    arrfree(arguments.flags);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        help_print_overview(stderr);
        return STATUS_ERROR;
    }
    const struct command *command = find_command(argv[1]);
    if (command)
        return run(command, argc - 1, argv + 1);

    if (strcmp(argv[1], "--version") == 0) {
        puts("gcblame " GCBLAME_VERSION);
        return 0;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        command = argc > 2 ? find_command(argv[2]) : NULL;
        if (command)
            help_print_command(stdout, command);
        else
            help_print_overview(stdout);
        return 0;
    }
    char *name = text_printable(argv[1]);
    fprintf(stderr, "gcblame: '%s' is not a command; see gcblame --help\n", name);
    free(name);
    return STATUS_ERROR;
}
