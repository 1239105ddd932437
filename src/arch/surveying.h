/* What a compiled C function refers to, for telling which one it is when it has no name. */
#pragma once

#include "base/span.h"

enum use_kind {
    USE_CALL,          /* or a jump out of the function: the target */
    USE_INDIRECT_CALL, /* or such a jump */
    USE_NUMBER, /* an address or a constant: code that is not position-independent has no other */
    USE_OFFSET, /* from some pointer */
    USE_THREAD_POINTER,
};

struct code_use {
    enum use_kind kind;
    int64_t value;
};

/* An stb_ds array, in the order of the code. Empty on a CPU without ARCH_COUNTS_SITES. */
struct code_use *function_list_uses(const struct span *code, uint32_t address, size_t size);
