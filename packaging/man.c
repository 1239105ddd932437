#include "manual.h"

#include "base/containers.h"
#include "cli/help.h"

/* Writes the first line of `text`, so that troff prints each character as it would be typed. */
static void write_escaped(FILE *out, const char *text)
{
    static const char *const escapes[256] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",  ['|'] = "|\\:"};
    if (*text == '.')
        fputs("\\&", out);
    for (; *text && *text != '\n'; text++) {
        if (escapes[(unsigned char)*text])
            fputs(escapes[(unsigned char)*text], out);
        else
            fputc(*text, out);
    }
}

static void write_line(FILE *out, const char *text)
{
    write_escaped(out, text);
    fputc('\n', out);
}

static void write_description(FILE *out, const char *text)
{
    fputs(".SH DESCRIPTION\n", out);
    bool is_verbatim = false;
    lineeach (line, text) {
        if (line_is_verbatim(line) != is_verbatim)
            fputs(is_verbatim ? ".fi\n" : ".nf\n", out);
        is_verbatim = line_is_verbatim(line);
        if (*line == '\n')
            fputs(".PP\n", out);
        else
            write_line(out, line);
    }
    fputs(is_verbatim ? ".fi\n" : "", out);
}

static void write_heading(FILE *out, const char *page, const char *summary)
{
    fprintf(out, ".TH %s 1 \"\" \"gcblame %s\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", page,
            GCBLAME_VERSION, page);
    write_line(out, summary);
    fputs(".SH SYNOPSIS\n", out);
}

static void write_flag(FILE *out, const struct flag *flag)
{
    fputs(".TP\n", out);
    if (flag->letter)
        fprintf(out, "\\fB\\-%c\\fR, ", flag->letter);
    fputs("\\fB\\-\\-", out);
    write_escaped(out, flag->name);
    if (flag->value) {
        fputs(" \\fI", out);
        write_escaped(out, flag->value);
    }
    fputs("\\fR\n", out);
    write_line(out, flag->help);
}

void man_write_command(FILE *out, const struct command *command)
{
    char *page = memory_format("gcblame-%s", command->name);
    write_heading(out, page, command->summary);
    free(page);
    lineeach (form, command->usage) {
        fprintf(out, "%s.B gcblame %s\n", form == command->usage ? "" : ".br\n", command->name);
        write_line(out, form);
    }
    write_description(out, command->description);
    fputs(".SH OPTIONS\n", out);
    const struct flag **flags = command_flags(command);
    arreach (flag, flags)
        write_flag(out, *flag);
    arrfree(flags);
    fputs(".SH SEE ALSO\n.BR gcblame (1)\n", out);
}

void man_write_overview(FILE *out)
{
    write_heading(out, "gcblame", "GC and allocation profiler for OCaml");
    fputs(".B gcblame\nCOMMAND [OPTION...]\n.br\n.B gcblame \\-\\-version\n", out);
    write_description(out, help_introduction);
    fputs(".SH COMMANDS\n", out);
    commandeach (command) {
        fprintf(out, ".TP\n.BR gcblame\\-%s (1)\n", (*command)->name);
        write_line(out, (*command)->summary);
    }
}
