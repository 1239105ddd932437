#include "runtime/ephemerons.h"

#include "base/macros.h"
#include "runtime/block.h"
#include "runtime/minor_tables.h"

/* struct caml_ephe_ref_elt */
struct young_slot {
    const volatile uintptr_t *ephemeron;
    size_t field;
};

enum { SLOTS_LOOKED_AT = 8, MOST_BLOCKS_UNDER_A_SLOT = 24, FIRST_UNSCANNED_TAG = 245 };

static bool is_young(const struct runtime *runtime, struct caml_state *state, uintptr_t word)
{
    return word % sizeof word == 0 && block_is_young(runtime, state, (const uintptr_t *)word);
}

/* Other domains may be promoting these blocks already, so nothing here is trusted. */
static uint64_t young_words_under(const struct runtime *runtime, struct caml_state *state,
                                  uintptr_t root)
{
    const uintptr_t *blocks[MOST_BLOCKS_UNDER_A_SLOT] = {(const uintptr_t *)root};
    const uintptr_t *end = (const uintptr_t *)STATE_FIELD(runtime, state, young_end);
    uint64_t words = 0;
    for (size_t next = 0, count = is_young(runtime, state, root); next < count; next++) {
        uintptr_t header = block_header(blocks[next]);
        size_t fields = MIN(header_words(header) - 1, (size_t)(end - blocks[next]));
        words += fields + 1;
        for (size_t i = 0; (uint8_t)header < FIRST_UNSCANNED_TAG &&
                           i < MIN(fields, MAX_YOUNG_WORDS) && count < COUNT_OF(blocks);
             i++) {
            uintptr_t field = ((const volatile uintptr_t *)blocks[next])[i];
            if (is_young(runtime, state, field))
                blocks[count++] = (const uintptr_t *)field;
        }
    }
    return words;
}

uint64_t ephemerons_young_words(const struct runtime *runtime, struct caml_state *state)
{
    const struct minor_table *table = minor_table_of(runtime, state, MINOR_TABLE_EPHEMERONS);
    const struct young_slot *slots = (const void *)table->base;
    size_t count = minor_table_bytes(table) / sizeof *slots,
           looked_at = MIN(count, SLOTS_LOOKED_AT);
    uint64_t words = 0;
    for (size_t i = 0; i < looked_at; i++) {
        const struct young_slot *slot = &slots[i * count / looked_at];
        words += young_words_under(runtime, state, slot->ephemeron[slot->field]);
    }
    return looked_at ? words * count / looked_at : 0;
}

/* mark_slice in major_gc.c turns to them only with an empty mark stack, after the roots. */
bool ephemerons_are_next(const struct runtime *runtime, struct caml_state *state)
{
    enum { PHASE_MARKING = 0, PHASE_CLEANING = 1, SUBPHASE_ROOTS = 10 };
    const uintptr_t *list = runtime->symbols[SYMBOL_EPHEMERONS];
    const int *subphase = runtime->symbols[SYMBOL_GC_SUBPHASE];
    if (!list || !*list || !subphase)
        return false;
    int phase = *(const int *)runtime->symbols[SYMBOL_GC_PHASE];
    if (phase != PHASE_MARKING || !runtime->layout.state.mark_stack)
        return phase == PHASE_CLEANING;
    const struct {
        void *entries;
        size_t count;
    } *stack = (const void *)STATE_FIELD(runtime, state, mark_stack);
    return *subphase != SUBPHASE_ROOTS && stack->count == 0;
}
