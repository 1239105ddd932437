#include "manual.h"

#include "base/containers.h"
#include <string.h>

/* Writes the first line of `text`, with a backslash before each of `special`. */
static void write_escaped(FILE *out, const char *text, const char *special)
{
    for (; *text && *text != '\n'; text++)
        fprintf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void write_prose(FILE *out, const char *text)
{
    write_escaped(out, text, "\\`*<|");
}

static void write_description(FILE *out, const char *text)
{
    bool is_verbatim = false;
    lineeach (line, text) {
        if (line_is_verbatim(line) != is_verbatim)
            fputs("```\n", out);
        is_verbatim = line_is_verbatim(line);
        if (is_verbatim)
            write_escaped(out, line, "");
        else
            write_prose(out, line);
        fputc('\n', out);
    }
    fputs(is_verbatim ? "```\n" : "", out);
}

static void write_flag(FILE *out, const struct flag *flag)
{
    fputs("| ", out);
    if (flag->letter)
        fprintf(out, "`-%c`, ", flag->letter);
    fprintf(out, "`--%s%s", flag->name, flag->value ? " " : "");
    write_escaped(out, flag->value ? flag->value : "", "|");
    fputs("` | ", out);
    write_prose(out, flag->help);
    fputs(" |\n", out);
}

/* A flag that several commands share is explained under the first of them. */
static void write_flags(FILE *out, const struct command *command, const struct flag ***explained)
{
    const struct flag **flags = command_flags(command), **own = NULL;
    size_t shared = 0;
    arreach (flag, flags) {
        if (strcmp((*flag)->name, "help") == 0)
            continue;
        bool is_explained = false;
        arreach (earlier, *explained)
            is_explained |= strcmp((*earlier)->name, (*flag)->name) == 0 &&
                            strcmp((*earlier)->help, (*flag)->help) == 0;
        if (is_explained)
            fprintf(out, "%s`--%s`", shared++ ? ", " : "\nAs above: ", (*flag)->name);
        else
            arrput(own, *flag);
    }
    fputs(shared ? ".\n" : "", out);
    fputs(own ? "\n| Option | Meaning |\n|---|---|\n" : "", out);
    arreach (flag, own) {
        write_flag(out, *flag);
        arrput(*explained, *flag);
    }
    arrfree(own);
    arrfree(flags);
}

static void write_command(FILE *out, const struct command *command, const struct flag ***explained)
{
    fprintf(out, "\n## %s\n\n", command->name);
    lineeach (form, command->usage)
        fprintf(out, "- `gcblame %s %.*s`\n", command->name, line_length(form), form);
    fputc('\n', out);
    write_description(out, command->description);
    write_flags(out, command, explained);
}

void markdown_write(FILE *out)
{
    fputs("<!-- Generated from the tables in src/cli by: cmake --build build --target docs -->\n"
          "# Commands\n\n"
          "`gcblame COMMAND --help` and `man gcblame-COMMAND` give the same text.\n\n"
          "| Command | Does |\n|---|---|\n",
          out);
    commandeach (command) {
        fprintf(out, "| [`%s`](#%s) | ", (*command)->name, (*command)->name);
        write_prose(out, (*command)->summary);
        fputs(" |\n", out);
    }
    const struct flag **explained = NULL;
    commandeach (command)
        write_command(out, *command, &explained);
    arrfree(explained);
}
