/* The agent's replacements for functions of the runtime. An OCaml exception unwinds C frames with
 * no cleanup, so a wrapper of anything that can raise does nothing that must be undone. Each
 * wrappers_for_ function fills in its part of a table indexed by enum runtime_symbol. */
#pragma once

#include "agent/patch/patching.h"
#include "runtime/symbols.h"

/* One type fits them all: at most six integer arguments, and a result of at most two words. */
struct returned {
    uintptr_t word, second_word;
};

#define WRAPPER_PARAMETERS                                                                         \
    uintptr_t arg1, uintptr_t arg2, uintptr_t arg3, uintptr_t arg4, uintptr_t arg5, uintptr_t arg6
#define WRAPPER_ARGUMENTS arg1, arg2, arg3, arg4, arg5, arg6

#define WRAPPER(name) static struct returned name(WRAPPER_PARAMETERS)

#define CALL_ORIGINAL(symbol)                                                                      \
    ((struct returned(*)(WRAPPER_PARAMETERS))patching_originals[symbol])(WRAPPER_ARGUMENTS)

/* Defines `name` to run `body(symbol, ...)`, for functions that share one treatment. */
#define WRAPPER_USING(name, body, symbol)                                                          \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        return body(symbol, WRAPPER_ARGUMENTS);                                                    \
    }
