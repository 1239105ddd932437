/* The labels in the code of each CPU's copying.c and remote_call.c, which is run elsewhere. */
#pragma once

#include <stdint.h>

#define LOCAL __attribute__((visibility("hidden")))
extern LOCAL const uint8_t copied_notes[], copied_system_call[], copied_call[], copied_release[],
    copied_root_after_data[], copied_root[], copied_stack[], copied_end[];
extern LOCAL const uint8_t remote_call[], remote_system_call[], remote_done[], remote_parking[],
    remote_fork[], remote_end[];

/* For the start of that assembly: the labels that labels.c needs. */
#define COPIED_GLOBALS                                                                             \
    ".globl copied_notes, copied_root_after_data, copied_root, copied_stack, copied_end\n"
#define REMOTE_GLOBALS ".globl remote_call, remote_end\n"

/* Where a label lies, once its code has been put at `code`. */
uint64_t copied_address(uint64_t code, const uint8_t *label);
uint64_t remote_address(uint64_t code, const uint8_t *label);
