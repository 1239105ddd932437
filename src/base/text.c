#include "base/text.h"

#include "base/memory.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static int is_printable(wchar_t code)
{
    int is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    int reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !is_control && !reorders_text && code <= 0x10ffff;
}

char *text_printable(const char *text)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);

    size_t left = strlen(text);
    char *copy = memory_zeroed(left + 1, sizeof "\\xNN" - 1);
    for (char *end = copy; left > 0;) {
        wchar_t code;
        size_t length = 1;
        if ((code = (unsigned char)*text) >= 0x80)
            length = mbrtowc(&code, text, left, &(mbstate_t){0});
        if (length <= left && is_printable(code)) {
            end = mempcpy(end, text, length);
        } else {
            length = 1;
            end += sprintf(end, "\\x%02x", (unsigned char)*text);
        }
        text += length;
        left -= length;
    }
    uselocale(previous);
    return copy;
}

char *text_command_line(char *const *words)
{
    char *line;
    size_t size;
    FILE *out = open_memstream(&line, &size);
    for (char *const *word = words; *word; word++) {
        const char *quote = !**word || strpbrk(*word, " \t\n'\"\\$`&|;<>()*?[]{}#~!") ? "'" : "";
        fprintf(out, "%s%s", word == words ? "" : " ", quote);
        for (const char *letter = *word; *letter; letter++) {
            if (*letter == '\'')
                fputs("'\\'", out);
            fputc(*letter, out);
        }
        fputs(quote, out);
    }
    fclose(out);
    return line;
}
