/* What a heap snapshot must know of OCaml, besides layout.h: where roots are, and what blocks hold.
 */
#pragma once

#include "runtime/layout.h"

/* One row for each version. Offsets are in the domain state. */
struct heap_layout {
    const char *version;
    uint16_t saved_registers, local_roots;
    uint16_t ephemerons; /* the offset of a pointer to their two lists; 0 if there is one, global */

    /* The major heap is a list of chunks, and a pointer may lead out of it to anything. If this is
     * 0, it leads to a block with a header, whose colour says if it is in the heap. */
    uint8_t chunk_head_bytes;

    bool marks_with_prefetching;
    bool lacks_poll_points;          /* so a loop that does not allocate cannot be interrupted */
    bool keeps_ended_thread_current; /* though it is freed, until another takes the lock */
};

/* NULL if there is no row. */
const struct heap_layout *heap_layout_of(const struct runtime_layout *layout);

/* caml/mlvalues.h; block.h has more. */
enum {
    TAG_CONTINUATION = 245, /* with fibers */
    TAG_LAZY = 246,
    TAG_OBJECT = 248,
    TAG_INFIX = 249,
    TAG_FORWARD = 250,
    TAG_STRING = 252,
    TAG_DOUBLE_ARRAY = 254,
    FIRST_UNSCANNED_TAG = 251,
    COLOUR_OUTSIDE_HEAP = 0x300,
};

/* Fields: of heap_chunk_head in caml/major_gc.h, and of an ephemeron in caml/weak.h. */
enum { CHUNK_SIZE = 2, CHUNK_NEXT = 3 };
enum { EPHEMERON_LINK, EPHEMERON_DATA, EPHEMERON_FIRST_KEY };

/* If a closure's first field is a stub that takes one argument, this has its own code. */
enum { CLOSURE_FULL_CODE = 2 };

/* struct caml__roots_block: what CAMLparam and CAMLlocal register. */
struct local_roots {
    uint64_t next, table_count, table_length, tables[5];
};

/* struct caml_context: on 4.x, the OCaml code behind a callback. */
struct callback_link {
    uint64_t sp, pc, saved_registers;
};

/* A custom block with struct caml_ba_array. */
struct bigarray {
    uint64_t operations, data, dimension_count, flags, proxy, dimensions[];
};

struct bigarray_proxy {
    uint64_t references, data;
};

enum { BIGARRAY_KIND = 0xff, BIGARRAY_OWNERSHIP = 0x600, BIGARRAY_OWNS_MALLOCED = 0x200 };
enum { BIGARRAY_KIND_COUNT = 14, CHANNEL_BUFFER_BYTES = 65536 };

#define BIGARRAY_IDENTIFIER "_bigarr02"
#define CHANNEL_IDENTIFIER "_chan"

#define HEAP_CHUNKS "caml_heap_start"
#define HEAP_EPHEMERONS "caml_ephe_list_head"
#define HEAP_TAKE_LOCK_HOOK "caml_leave_blocking_section_hook"
#define HEAP_TAKE_DOMAIN "caml_acquire_domain_lock"
#define HEAP_ELEMENT_SIZES "caml_ba_element_size"

/* Each calls an action on some roots. Where there are two names, a version has the first or else
 * the second. Systhreads calls the last, from caml_scan_roots_hook, for each thread that waits. */
#define HEAP_SCAN_C_ROOTS "caml_scan_global_roots"
#define HEAP_SCAN_FINALISERS "caml_final_do_roots"
#define HEAP_SCAN_MEMPROF "caml_memprof_do_roots", "caml_memprof_scan_roots"
#define HEAP_SCAN_STACK "caml_do_local_roots_nat", "caml_do_local_roots"

/* Symbols of a unit: the list of its blocks of top-level values, and the code that fills them. */
#define UNIT_ROOTS_SUFFIX "gc_roots"
#define UNIT_INITIALISER_SUFFIX "entry"

/* A program without this unit makes no fibers. */
#define EFFECT_MODULE "Stdlib.Effect"
