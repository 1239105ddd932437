#include "output/selection_flags.h"

#include "base/containers.h"
#include "base/text.h"

static void add_flag(const char ***words, const char *flag, const char *value)
{
    arrput(*words, flag);
    arrput(*words, value);
}

char *selection_as_flags(const struct selection *selection)
{
    const char **words = NULL;
    if (selection->focus)
        add_flag(&words, "--focus", selection->focus);
    arreach (pattern, selection->libraries)
        add_flag(&words, "--library", *pattern);
    arreach (pattern, selection->own)
        add_flag(&words, "--own", *pattern);
    arrput(words, NULL);
    char *line = text_command_line((char *const *)words), *text = text_printable(line);
    free(line);
    arrfree(words);
    return text;
}
