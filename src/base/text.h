#pragma once

/* A copy of `text` that is valid UTF-8 with no control character: each other byte is spelled \xNN.
 * Safe to print on a terminal; other formats still need their own quoting. The caller frees it. */
char *text_printable(const char *text);

/* The words of a NULL-terminated command, joined and quoted as one would type them in a shell. */
char *text_command_line(char *const *words);
