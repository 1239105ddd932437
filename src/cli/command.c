#include "cli/command.h"

#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

/* getopt_long returns this plus a flag's position for a flag that has no letter. */
enum { FIRST_LONG_CODE = 256 };

static const struct flag help_flag = {"help", 'h', NULL, "show this text"};

const struct flag **command_flags(const struct command *command)
{
    const struct flag **flags = NULL;
    for (size_t list = 0; list < COUNT_OF(command->flags); list++)
        for (const struct flag *flag = command->flags[list]; flag && flag->name; flag++)
            arrput(flags, flag);
    arrput(flags, &help_flag);
    return flags;
}

bool command_parse(struct arguments *out, int argc, char **argv, struct error *err)
{
    const struct flag **flags = command_flags(out->command);
    struct option *options = memory_zeroed(arrlenu(flags) + 1, sizeof *options);
    char *letters = memory_zeroed(arrlenu(flags) + 2, 2);
    char *end = stpcpy(letters, out->command->launches ? "+:" : ":");
    for (int i = 0; i < arrlen(flags); i++) {
        const struct flag *flag = flags[i];
        options[i] = (struct option){flag->name, flag->value ? required_argument : no_argument,
                                     NULL, flag->letter ? flag->letter : FIRST_LONG_CODE + i};
        if (flag->letter)
            end += sprintf(end, "%c%s", flag->letter, flag->value ? ":" : "");
    }

    bool ok = true;
    for (int code; ok && (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        int at = 0;
        while (options[at].name && options[at].val != code)
            at++;
        if (options[at].name)
            arrput(out->flags, ((struct given_flag){flags[at], flags[at]->value ? optarg : ""}));
        else if (code == '?' && optopt > 0 && optopt < FIRST_LONG_CODE && !strchr(letters, optopt))
            ok = error_set(err, "unknown option -%c; see gcblame %s --help", optopt, argv[0]);
        else
            ok = error_set(err, "%s %s; see gcblame %s --help",
                           code == ':' ? "a value must follow" : "unknown option", argv[optind - 1],
                           argv[0]);
    }
    out->operands = argv + optind;
    out->operand_count = argc - optind;
    free(letters);
    free(options);
    arrfree(flags);
    return ok;
}

int command_fail(const struct arguments *arguments, const struct error *err)
{
    char *message = text_printable(err->message);
    fprintf(stderr, "gcblame: %s\n", message);
    free(message);
    return arguments->command->launches ? STATUS_OWN_FAILURE : STATUS_ERROR;
}

static const struct given_flag *find_given(const struct arguments *arguments, const char *name)
{
    const struct given_flag *last = NULL;
    arreach (given, arguments->flags)
        if (strcmp(given->flag->name, name) == 0)
            last = given;
    return last;
}

const char *flag_text(const struct arguments *arguments, const char *name)
{
    const struct given_flag *given = find_given(arguments, name);
    return given ? given->value : NULL;
}

struct unit {
    const char *suffix;
    double factor;
};

/* Negative if `text` is not a number followed by one of `units`. */
static double scaled_number(const char *text, const struct unit *units)
{
    char *suffix;
    double number = strtod(text, &suffix);
    for (; suffix != text && units->suffix; units++)
        if (strcasecmp(suffix, units->suffix) == 0)
            return number * units->factor;
    return -1;
}

bool flag_count(const struct arguments *arguments, const char *name, uint64_t low, uint64_t high,
                uint64_t *out, struct error *err)
{
    static const struct unit units[] = {{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {0}};
    const char *text = flag_text(arguments, name);
    if (!text)
        return true;
    double count = scaled_number(text, units);
    if (!(count >= (double)low && count <= (double)high && count < 0x1p64) ||
        count != (double)(uint64_t)count)
        return error_set(err, "--%s takes a whole number from %lu to %lu, not '%s'", name, low,
                         high, text);
    *out = (uint64_t)count;
    return true;
}

bool flag_duration_ns(const struct arguments *arguments, const char *name, uint64_t *out,
                      struct error *err)
{
    static const struct unit units[] = {{"", 1e9},   {"ms", 1e6},   {"s", 1e9},
                                        {"m", 60e9}, {"h", 3600e9}, {0}};
    const char *text = flag_text(arguments, name);
    if (!text)
        return true;
    double duration_ns = scaled_number(text, units);
    if (!(duration_ns >= 0 && duration_ns < 0x1p62))
        return error_set(err, "--%s takes seconds, or a time such as 250ms or 2m, not '%s'", name,
                         text);
    *out = (uint64_t)(duration_ns + 0.5);
    return true;
}

bool flag_bytes(const struct arguments *arguments, const char *name, uint64_t *out,
                struct error *err)
{
    static const struct unit units[] = {
        {"k", 1e3},      {"kB", 1e3}, {"KiB", 0x1p10}, {"M", 1e6},      {"MB", 1e6},
        {"MiB", 0x1p20}, {"G", 1e9},  {"GB", 1e9},     {"GiB", 0x1p30}, {0}};
    const char *text = flag_text(arguments, name);
    if (!text)
        return true;
    double bytes = scaled_number(text, units);
    if (!(bytes >= 1 && bytes < 0x1p62))
        return error_set(err, "--%s takes a size with a unit, such as 500MB or 2GiB, not '%s'",
                         name, text);
    *out = (uint64_t)bytes;
    return true;
}

bool flag_choice(const struct arguments *arguments, const char *name, int *out, struct error *err)
{
    const struct given_flag *given = find_given(arguments, name);
    if (!given)
        return true;
    const char *choice = given->flag->value;
    for (int position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (length == strlen(given->value) && strncasecmp(choice, given->value, length) == 0) {
            *out = position;
            return true;
        }
        choice += length + (choice[length] == '|');
    }
    return error_set(err, "--%s takes one of %s, not '%s'", name, given->flag->value, given->value);
}
