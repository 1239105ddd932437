#include "arch/labels.h"

#include "arch/copying.h"
#include "arch/tracing.h"

uint64_t copied_address(uint64_t code, const uint8_t *label)
{
    return code + ((uintptr_t)label - (uintptr_t)copied_notes);
}

const uint8_t *copied_code(size_t *size_bytes)
{
    *size_bytes = copied_address(0, copied_end);
    return copied_notes;
}

uint64_t copied_note_taker(uint64_t code, enum note_taker taker)
{
    return copied_address(code, taker == NOTE_ROOT    ? copied_root
                                : taker == NOTE_STACK ? copied_stack
                                                      : copied_root_after_data);
}

uint64_t remote_address(uint64_t code, const uint8_t *label)
{
    return code + ((uintptr_t)label - (uintptr_t)remote_call);
}

const uint8_t *remote_code(size_t *size_bytes)
{
    *size_bytes = remote_address(0, remote_end);
    return remote_call;
}
