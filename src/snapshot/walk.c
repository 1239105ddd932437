#include "snapshot/walk.h"

#include "base/clock.h"
#include "base/containers.h"
#include "snapshot/ephemerons.h"
#include "snapshot/stacks.h"

/* Odd, so that laps do not keep step with a structure. No lap of marking takes as long as the
 * limit: a longer one was preempted. */
enum { LAP_FIELDS = 251, LAP_MOST_NS = 60000, LAPS_PER_TICK = 2048 };

/* Fetching ahead makes the walk of scattered blocks several times as quick. If the collector does
 * not, then past the first laps of a root only one lap in some is timed, and that one does not. */
enum { FETCH_DISTANCE = 24, LAPS_ALL_TIMED = 1024, LAPS_PER_TIMED = 7 };

/* The fields of a node that are yet to be followed. */
struct pending {
    const uint64_t *next;
    uint32_t left;
    uint32_t node : 31;
    uint32_t has_last_field : 1;
};

struct walk {
    struct walk_outcome outcome;
    struct blocks *blocks;
    struct heap_graph *graph;
    const struct progress *progress;
    const bool *is_cancelled;
    enum mark_state state;
    struct ephemerons ephemerons;

    struct pending *pending;
    size_t depth, capacity;
    uint64_t **lists; /* stb_ds arrays of values that are in no block */
    struct stack_contents fiber;
    struct {
        uint64_t key; /* a proxy */
        uint32_t value;
    } * buffers;
    bool has_glibc_malloc;

    uint32_t lap_fields_left;
    uint32_t lap_weight; /* the laps that this one stands for */
    uint64_t lap_start_ns, loading_ns, laps, root_laps;
    bool fetches_ahead;
};

static inline const uint64_t *loaded_header(const struct walk *walk, uint64_t value)
{
    uint64_t address = value - sizeof value;
    const struct piece *piece =
        value % sizeof value ? NULL : image_piece(walk->blocks->image, address);
    return piece && image_has_page(piece->loaded_heap_pages, address)
               ? (uint64_t *)(address + piece->shift)
               : NULL;
}

/* Unless it is inlined first, gcc finds that such a function has no effect, and drops its calls. */
#define FETCHING static inline __attribute__((always_inline))

FETCHING void fetch(const struct walk *walk, uint64_t value)
{
    const uint64_t *header = loaded_header(walk, value);
    if (header) {
        __builtin_prefetch(header, 1);
        __builtin_prefetch(header + 3);
    }
}

/* The first few of a block that has not been met yet. Returns how many. */
static inline size_t fields_ahead(const struct walk *walk, uint64_t value, const uint64_t **out)
{
    enum { MOST_FIELDS = 4 };
    const uint64_t *header = loaded_header(walk, value);
    if (!header || mark_state(*header) || (uint8_t)*header >= TAG_CLOSURE ||
        (uintptr_t)header % SMALLEST_PAGE_BYTES >=
            SMALLEST_PAGE_BYTES - MOST_FIELDS * sizeof *header)
        return 0;
    *out = header + 1;
    return MIN(header_words(*header) - 1, MOST_FIELDS);
}

/* In an array, each element is fetched three blocks deep, a level at a time as it comes nearer. */
FETCHING void fetch_elements(const struct walk *walk, const uint64_t *next)
{
    const uint64_t *fields, *deeper;
    fetch(walk, next[FETCH_DISTANCE]);
    for (size_t i = fields_ahead(walk, next[2 * FETCH_DISTANCE / 3], &fields); i-- > 0;)
        fetch(walk, fields[i]);
    for (size_t i = fields_ahead(walk, next[FETCH_DISTANCE / 3], &fields); i-- > 0;)
        for (size_t j = fields_ahead(walk, fields[i], &deeper); j-- > 0;)
            fetch(walk, deeper[j]);
}

static inline void push(struct walk *walk, uint32_t node, const uint64_t *fields, uint64_t count)
{
    /* Numbers at the end would keep a whole list on this stack. */
    uint64_t needed = count;
    for (int i = 0; i < 4 && needed && fields[needed - 1] & 1 && !walk->graph->keeps_fields; i++)
        needed--;
    if (!needed)
        return;
    for (uint64_t i = 1; walk->fetches_ahead && i < MIN(needed, FETCH_DISTANCE); i++)
        fetch(walk, fields[i]);
    if (walk->depth == walk->capacity)
        PAGES_GROW(walk->pending, walk->capacity);
    walk->pending[walk->depth++] =
        (struct pending){fields, (uint32_t)needed, node, needed == count};
}

/* Takes over `values`. */
static void push_list(struct walk *walk, uint32_t node, uint64_t *values)
{
    if (!values)
        return;
    arrput(walk->lists, values);
    push(walk, node, values, arrlenu(values));
}

/* A proxy does not say how large its buffer is. glibc's malloc does, in the word before it, rounded
 * up to 16 bytes with that word; this gives the largest multiple of 16 that it could be. */
static uint64_t buffer_bytes(const struct walk *walk, const struct bigarray *array,
                             uint64_t shown_bytes)
{
    enum { MALLOC_FLAGS = 15, IS_MAPPED = 2, OVERHEAD_BYTES = 16 };
    struct image *image = walk->blocks->image;
    uint64_t data = 0, chunk = 0;
    image_peek(image, array->proxy + offsetof(struct bigarray_proxy, data), &data, sizeof data);
    uint64_t least_bytes = array->data - MIN(data, array->data) + shown_bytes;
    if (!data || !walk->has_glibc_malloc ||
        !image_peek(image, data - sizeof chunk, &chunk, sizeof chunk))
        return data ? least_bytes : shown_bytes;
    uint64_t chunk_bytes = chunk & ~(uint64_t)MALLOC_FLAGS;
    return MAX(least_bytes, chunk_bytes - MIN(chunk_bytes, OVERHEAD_BYTES));
}

static void add_buffer(struct walk *walk, uint32_t node, const uint64_t *header, uint64_t words)
{
    const struct bigarray *array = (const void *)(header + 1);
    if (words <= sizeof *array / sizeof *header || !array->proxy ||
        (array->flags & BIGARRAY_OWNERSHIP) != BIGARRAY_OWNS_MALLOCED)
        return;
    uint32_t buffer = hmget(walk->buffers, array->proxy);
    if (buffer) {
        graph_add_edge(walk->graph, (struct heap_edge){node, buffer}, 0);
        return;
    }
    uint32_t shape = block_buffer_shape(
        walk->blocks, buffer_bytes(walk, array, block_bigarray_bytes(walk->blocks, header, words)));
    hmput(walk->buffers, array->proxy,
          graph_add_node(walk->graph, (struct heap_node){node, shape, false}, 0));
}

/* A continuation's first field is its fiber, tagged as a number; or none, once it is resumed. */
static void add_fiber(struct walk *walk, uint32_t node, const uint64_t *header)
{
    struct stack_start start = {.fiber = header[1] & ~(uint64_t)1};
    if (!start.fiber)
        return;
    struct stack_contents *fiber = &walk->fiber;
    walk->outcome.unreadable_fibers +=
        stack_read(fiber, walk->blocks->image, walk->blocks->code, &start) != STACK_WHOLE;
    walk->outcome.fibers += fiber->fibers;
    hmputs(walk->outcome.met_fibers, (__typeof__(*walk->outcome.met_fibers)){fiber->outermost});
    uint32_t shape = block_fiber_shape(walk->blocks, fiber->innermost, fiber->bytes);
    uint64_t *values = NULL;
    arreach (each, fiber->values)
        arrput(values, each->value);
    push_list(walk, graph_add_node(walk->graph, (struct heap_node){node, shape, false}, 0), values);
}

static inline void enter_block(struct walk *walk, uint64_t *header, struct heap_node added,
                               uint32_t field)
{
    struct heap_graph *graph = walk->graph;
    uint64_t before = *header;
    uint32_t shape = added.shape = block_shape_of(walk->blocks, header) & INT32_MAX;
    uint32_t node = graph_add_node(graph, added, field);
    *header = mark_of(walk->state, node, shape);
    walk->outcome.blocks++;
    if (mark_state(before) == MARK_AWAITED) {
        uint64_t *data = NULL;
        ephemerons_meet_key(&walk->ephemerons, before, &data);
        push_list(walk, node, data);
    }
    uint64_t words = graph->shapes[shape].own.words;
    switch (graph->classes[graph->shapes[shape].class].kind) {
    case HELD_BLOCK:
    case HELD_LIST:
    case HELD_ARRAY:
    case HELD_CLOSURE: /* its code is not in the heap, and all else in it looks like numbers */
    case HELD_OBJECT:
    case HELD_LAZY:
        push(walk, node, header + 1, words - 1);
        break;
    case HELD_CONTINUATION:
        add_fiber(walk, node, header);
        break;
    case HELD_BIGARRAY:
        add_buffer(walk, node, header, words);
        break;
    default:
        break;
    }
}

static bool is_over(struct walk *walk)
{
    walk->outcome.is_full =
        walk->graph->node_count + walk->graph->edge_count / 2 > GRAPH_MAX_NODES - 4 * LAP_FIELDS;
    return walk->blocks->image->has_failed || *walk->is_cancelled || walk->outcome.is_full;
}

static void start_lap(struct walk *walk)
{
    walk->fetches_ahead = walk->blocks->code->subject->heap->marks_with_prefetching;
    walk->lap_weight = 1;
    if (!walk->fetches_ahead && ++walk->root_laps > LAPS_ALL_TIMED) {
        walk->fetches_ahead = walk->root_laps % LAPS_PER_TIMED;
        walk->lap_weight = walk->fetches_ahead ? 0 : LAPS_PER_TIMED;
    }
    walk->lap_fields_left = LAP_FIELDS;
    walk->loading_ns = walk->blocks->image->loading_ns;
    walk->lap_start_ns = clock_now_ns();
}

static void end_lap(struct walk *walk, uint32_t node)
{
    uint64_t ns =
        clock_now_ns() - walk->lap_start_ns - (walk->blocks->image->loading_ns - walk->loading_ns);
    uint64_t most_ns = (uint64_t)LAP_MOST_NS * (LAP_FIELDS - walk->lap_fields_left) / LAP_FIELDS;
    if (walk->lap_weight)
        arrput(walk->graph->laps,
               ((struct heap_lap){node, (uint32_t)MIN(ns, most_ns) * walk->lap_weight}));
    if (++walk->laps % LAPS_PER_TICK == 0)
        progress_count(walk->progress, STAGE_WALKING, 0, walk->graph->node_count);
    if (is_over(walk))
        walk->depth = 0;
    start_lap(walk);
}

/* Only for the V8 format. Lists of values that are in no block count down. */
static uint32_t field_of(const struct walk *walk, struct pending from)
{
    uint64_t words = graph_shape(walk->graph, from.node)->own.words;
    return (uint32_t)(words > from.left ? words - 1 - from.left : from.left);
}

static void walk_root(struct walk *walk, const struct seed *seed)
{
    struct heap_graph *graph = walk->graph;
    struct pending from = {.node = graph_add_root(graph, seed->root) & INT32_MAX};
    push(walk, from.node, seed->values, arrlenu(seed->values));
    walk->root_laps = 0;
    start_lap(walk);
    while (walk->depth) {
        struct pending *top = &walk->pending[walk->depth - 1];
        from = *top;
        if (from.left > FETCH_DISTANCE && walk->fetches_ahead)
            fetch_elements(walk, from.next);
        uint64_t value = *top->next++;
        walk->depth -= --top->left == 0;
        uint64_t *header = block_find(walk->blocks, &value);
        uint32_t field = graph->keeps_fields ? field_of(walk, from) : 0;
        if (header && mark_state(*header) == walk->state)
            graph_add_edge(graph, (struct heap_edge){from.node, mark_number(*header)}, field);
        else if (header)
            enter_block(walk, header,
                        (struct heap_node){from.node, 0, from.left == 1 && from.has_last_field},
                        field);
        if (--walk->lap_fields_left == 0)
            end_lap(walk, from.node);
    }
    end_lap(walk, from.node);
}

static void walk_once(struct walk *walk, const struct seeds *seeds, enum mark_state state)
{
    walk->state = state;
    hmfree(walk->outcome.met_fibers);
    walk->outcome = (struct walk_outcome){0};
    graph_forget_nodes(walk->graph);
    ephemerons_await_keys(&walk->ephemerons, walk->blocks);
    arreach (seed, seeds->all)
        if (!is_over(walk))
            walk_root(walk, seed);
    arreach (list, walk->lists)
        arrfree(*list);
    arrfree(walk->lists);
    hmfree(walk->buffers);
}

struct walk_outcome walk_heap(struct blocks *blocks, const struct seeds *seeds,
                              const uint64_t *domains, const struct progress *progress,
                              const bool *is_cancelled)
{
    const struct address_space *space = blocks->code->subject->space;
    struct walk walk = {.blocks = blocks,
                        .graph = blocks->graph,
                        .progress = progress,
                        .is_cancelled = is_cancelled,
                        .has_glibc_malloc = true};
    arreach (mapped, space->files)
        if (loaded_file_find(mapped, "malloc") && !loaded_file_find(mapped, "gnu_get_libc_version"))
            walk.has_glibc_malloc &=
                loaded_file_find(mapped, "_r_debug") && !loaded_file_find(mapped, "printf");
    ephemerons_list(&walk.ephemerons, blocks, domains);
    walk_once(&walk, seeds, MARK_FIRST_WALK);
    if (!is_over(&walk) && ephemerons_drop_unmet(&walk.ephemerons))
        walk_once(&walk, seeds, MARK_SECOND_WALK);
    ephemerons_free(&walk.ephemerons);
    PAGES_FREE(walk.pending, walk.capacity);
    arrfree(walk.fiber.values);
    return walk.outcome;
}
