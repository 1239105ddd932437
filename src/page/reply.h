/* How the engine answers: each call adds to a JavaScript value. web/src/engine.ts defines these.
 * A key is a string literal, or NULL inside a list. web/src/data.ts declares the values. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __wasm__
#define FROM_SCRIPT(name) __attribute__((import_module("reply"), import_name(name)))
#else
#define FROM_SCRIPT(name)
#endif

/* Each holds what follows, up to its reply_end. */
FROM_SCRIPT("object") void reply_object(const char *key);
FROM_SCRIPT("list") void reply_list(const char *key);
FROM_SCRIPT("end") void reply_end(void);

/* NAN stands for what was not measured. */
FROM_SCRIPT("number") void reply_number(const char *key, double value);
FROM_SCRIPT("flag") void reply_flag(const char *key, bool value);

/* NULL becomes "". */
FROM_SCRIPT("text") void reply_text(const char *key, const char *text);

/* These are copied into typed arrays. */
FROM_SCRIPT("numbers") void reply_numbers(const char *key, const double *values, size_t count);
FROM_SCRIPT("indexes") void reply_indexes(const char *key, const uint32_t *values, size_t count);

static inline void reply_count(const char *key, uint64_t count)
{
    reply_number(key, (double)count);
}

/* Frees `text`. */
static inline void reply_made_text(const char *key, char *text)
{
    reply_text(key, text);
    __builtin_free(text);
}
