/* Compiled so that these loops do not become calls to themselves. Parameters have libc's names. */
#include <stdint.h>
#include <string.h>

void *memcpy(void *restrict dest, const void *restrict src, size_t n)
{
    for (size_t i = 0; i < n; i++)
        ((char *)dest)[i] = ((const char *)src)[i];
    return dest;
}

void *memmove(void *dest, const void *src, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        size_t at = (uintptr_t)dest < (uintptr_t)src ? i : n - 1 - i;
        ((char *)dest)[at] = ((const char *)src)[at];
    }
    return dest;
}

void *memset(void *s, int c, size_t n)
{
    for (size_t i = 0; i < n; i++)
        ((char *)s)[i] = (char)c;
    return s;
}

int memcmp(const void *s1, const void *s2, size_t n)
{
    for (const uint8_t *a = s1, *b = s2; n > 0; n--, a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

void *memchr(const void *s, int c, size_t n)
{
    for (const uint8_t *at = s; n > 0; n--, at++)
        if (*at == (uint8_t)c)
            return (void *)at;
    return NULL;
}

size_t strlen(const char *s)
{
    size_t length = 0;
    while (s[length])
        length++;
    return length;
}

char *strncpy(char *restrict dest, const char *restrict src, size_t n)
{
    for (size_t i = 0; i < n; i++, src += *src != '\0')
        dest[i] = *src;
    return dest;
}

char *strstr(const char *haystack, const char *needle)
{
    for (size_t length = strlen(needle), left = strlen(haystack); left >= length;
         left--, haystack++)
        if (memcmp(haystack, needle, length) == 0)
            return (char *)haystack;
    return NULL;
}
