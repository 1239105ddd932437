/* The runtime of a process whose heap is to be read. */
#pragma once

#include "ptrace/address_space.h"
#include "runtime/heap.h"
#include "runtime/symbols.h"
#include "wire/plan.h"

struct subject {
    struct address_space *space;
    struct loaded_file *file; /* that holds the runtime */
    struct plan plan;         /* only its `runtime` */
    const struct runtime_layout *layout;
    const struct heap_layout *heap;
};

/* Surveys the files of `space`, and refuses a runtime whose heap it cannot read. */
bool subject_open(struct subject *out, struct address_space *space, struct error *err);

/* These give 0 if there is no such thing. */
uint64_t subject_symbol(const struct subject *subject, enum runtime_symbol symbol);
uint64_t subject_find(const struct subject *subject, const char *name, const char *other_name);
uint64_t subject_word(const struct subject *subject, uint64_t address);

#define SUBJECT_STATE(subject, domain, name)                                                       \
    subject_word(subject, (domain) + (subject)->layout->state.name)
