/* Compiled so that these loops do not become calls to themselves. */
#include <stdint.h>
#include <string.h>

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? i : size - 1 - i;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const uint8_t *a = left, *b = right; size > 0; size--, a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

void *memchr(const void *bytes, int wanted, size_t size)
{
    for (const uint8_t *at = bytes; size > 0; size--, at++)
        if (*at == (uint8_t)wanted)
            return (void *)at;
    return NULL;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

char *strncpy(char *restrict to, const char *restrict from, size_t size)
{
    for (size_t i = 0; i < size; i++, from += *from != '\0')
        to[i] = *from;
    return to;
}

char *strstr(const char *text, const char *part)
{
    for (size_t length = strlen(part), left = strlen(text); left >= length; left--, text++)
        if (memcmp(text, part, length) == 0)
            return (char *)text;
    return NULL;
}
