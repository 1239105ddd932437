/* Leaves one frame by the call frame information in a loaded file's .eh_frame (DWARF 5, section
 * 6.4, and the System V ABI). Async-signal-safe, and every read is checked. */
#pragma once

#include "arch/unwinding.h"

struct cfi_rule {
    enum { RULE_SAME, RULE_UNDEFINED, RULE_OFFSET, RULE_REGISTER, RULE_EXPRESSION } kind;
    int32_t operand; /* an expression is given by its distance from the function */
};

struct cfi_row {
    struct cfi_rule base; /* of the frame's address: a register or an expression */
    int32_t base_offset;
    struct cfi_rule rules[REGISTER_COUNT];
};

/* Room to work in, which a signal handler's stack may not have. */
struct cfi_scratch {
    struct cfi_row row, initial, remembered[4];
    uintptr_t function; /* where the one that the last step left begins; 0 if unknown */
};

enum cfi_result { CFI_STEPPED, CFI_OUTERMOST, CFI_UNKNOWN };

/* The version of an index whose distances are not from itself, but from the address stored before
 * it. */
enum { CFI_FAR_INDEX = 0x81 };

/* Turns `frame` into its caller's. `index` is the .eh_frame_hdr of the file that holds its pc. */
enum cfi_result cfi_step(struct native_frame *frame, uintptr_t index, struct peek *peek,
                         struct cfi_scratch *scratch);
