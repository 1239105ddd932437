/* Allocation by C code. The runtime allocates with a macro, so there is no function to count in:
 * instead, whatever its counters gain while C runs goes to the OCaml line that called C. */
#pragma once

#include "agent/domain/domain.h"

/* Charges what C has allocated since the last mark, and sets a new one. Needed wherever C hands
 * the domain to OCaml code, to another thread or to the minor collector. */
void c_words_settle(struct domain *domain);

/* C is running again, and the last `ocaml_words` below the allocation pointer are not its own. */
void c_words_mark(struct domain *domain, uint64_t ocaml_words);

/* Charges nothing up to these values of the runtime's counters. */
void c_words_restart(struct domain *domain, uintptr_t young_ptr, uint64_t direct_words);

/* Given the runtime's count, which has fallen if the last restart was within this collection. */
void c_words_after_minor_collection(struct domain *domain, uint64_t direct_words);

/* For a block just made in the major heap or by Marshal, or a run of adjacent ones: samples it. In
 * sampled mode, where nothing is settled, also counts it. */
void c_words_note_block(struct domain *domain, uintptr_t *value);
void c_words_note_blocks(struct domain *domain, uintptr_t *first_header, const uintptr_t *end);

/* Charges and samples the outside memory of a new custom block. */
void c_words_add_off_heap(struct domain *domain, uintptr_t *value, uint64_t bytes);
