#include "snapshot/lost_fibers.h"

#include "base/containers.h"
#include "base/page_size.h"
#include "runtime/stack.h"
#include "snapshot/stacks.h"

#include <fcntl.h>
#include <unistd.h>

struct candidate {
    uint64_t fiber, handler, parent, pc;
};

struct search {
    struct blocks *blocks;
    uint64_t fiber_base;
    struct candidate *found;                               /* stb_ds array, by rising address */
    uint64_t start, words[PIECE_BYTES / sizeof(uint64_t)]; /* at hand */
    size_t size_bytes;
};

static uint64_t word_at(const struct search *search, uint64_t address)
{
    uint64_t word = 0;
    if (address - search->start < search->size_bytes)
        return search->words[(address - search->start) / sizeof word];
    image_peek(search->blocks->image, address, &word, sizeof word);
    return word;
}

/* A fiber begins with pointers to its stack's top and end, and its first frame is known. */
static void consider(struct search *search, uint64_t fiber)
{
    enum { MOST_BYTES = 1 << 30 };
    uint64_t sp = word_at(search, fiber + offsetof(struct fiber, sp));
    if (sp - fiber > MOST_BYTES || sp % sizeof sp)
        return;
    uint64_t handler = word_at(search, fiber + offsetof(struct fiber, handler));
    if (handler - fiber > MOST_BYTES || handler % sizeof handler || sp >= handler ||
        (word_at(search, handler - STACK_BOUNDARY_BYTES - RETURN_ADDRESS_BYTES) &
         RETURN_ADDRESS_MASK) != search->fiber_base)
        return;
    uint64_t pc = word_at(search, sp + stack_top_bytes(search->blocks->code->subject) -
                                      RETURN_ADDRESS_BYTES) &
                  RETURN_ADDRESS_MASK;
    if (code_frame(search->blocks->code, pc))
        arrput(search->found,
               ((struct candidate){
                   fiber, handler,
                   word_at(search, handler + offsetof(struct fiber_handler, parent)), pc}));
}

/* Reading memory that was never touched would be slow, and would give it page tables. */
static bool was_touched(int page_map, uint64_t start, uint64_t end)
{
    uint64_t entries[PIECE_BYTES / SMALLEST_PAGE_BYTES], any = 0;
    ssize_t size_bytes = pread(page_map, entries, (end - start) / page_bytes() * sizeof *entries,
                               (off_t)(start / page_bytes() * sizeof *entries));
    for (ssize_t i = 0; i < size_bytes / (ssize_t)sizeof *entries; i++)
        any |= entries[i] >> 62; /* present, or swapped */
    return any || size_bytes < 0;
}

static void search_memory(struct search *search, const struct progress *progress)
{
    enum { MALLOC_ALIGNMENT = 16, PIECES_PER_TICK = 64 };
    struct image *image = search->blocks->image;
    char *path = memory_format("/proc/%d/pagemap", image->copy->space.pid);
    int page_map = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    arreach (mapping, image->copy->mappings) {
        for (uint64_t start = mapping->start, end; mapping->is_anonymous && start < mapping->end;
             start = end) {
            end = MIN(roundup(start + 1, PIECE_BYTES), mapping->end);
            const struct piece *piece = image_piece(image, start);
            if (start / PIECE_BYTES % PIECES_PER_TICK == 0)
                progress_count(progress, STAGE_WALKING, 0, search->blocks->graph->node_count);
            if (!piece || !(piece->is_loaded || was_touched(page_map, start, end)) ||
                !image_peek(image, start, search->words, end - start))
                continue;
            search->start = start;
            search->size_bytes = end - start;
            for (uint64_t at = start; at < end; at += MALLOC_ALIGNMENT)
                consider(search, at);
        }
    }
    if (page_map >= 0)
        close(page_map);
}

static int by_fiber(const void *left, const void *right)
{
    uint64_t a = ((const struct candidate *)left)->fiber,
             b = ((const struct candidate *)right)->fiber;
    return (a > b) - (a < b);
}

/* Suspending a fiber clears its parent; one that has ended or moved keeps it. */
static bool is_lost(const struct search *search, struct walk_outcome *walked,
                    const struct candidate *candidate)
{
    enum { MOST_NESTED = 64 };
    for (int depth = 0; candidate && candidate->parent && depth < MOST_NESTED; depth++)
        candidate = bsearch(&(struct candidate){.fiber = candidate->parent}, search->found,
                            arrlenu(search->found), sizeof *candidate, by_fiber);
    return candidate && !candidate->parent && hmgeti(walked->met_fibers, candidate->fiber) < 0;
}

/* Each seed's values are the shapes of its fibers. One stack is read for each return address. */
static void gather(struct seeds *seeds, const struct search *search, struct walk_outcome *walked)
{
    struct blocks *blocks = search->blocks;
    struct {
        uint64_t key;
        const struct code_frame *value;
    } *frames = NULL;
    struct stack_contents stack = {0};
    arreach (candidate, search->found) {
        if (!is_lost(search, walked, candidate))
            continue;
        if (!hmget(frames, candidate->pc) &&
            stack_read(&stack, blocks->image, blocks->code,
                       &(struct stack_start){.fiber = candidate->fiber}) == STACK_WHOLE)
            hmput(frames, candidate->pc, stack.innermost);
        const struct code_frame *frame = hmget(frames, candidate->pc);
        if (!frame)
            continue;
        struct seed *seed = seeds_find(
            seeds, (struct heap_root){HOLDER_LOST_FIBERS, frame->module, .place = frame->place}, 0);
        arrput(seed->values,
               block_fiber_shape(blocks, NULL, fiber_bytes(candidate->fiber, candidate->handler)));
    }
    arrfree(stack.values);
    hmfree(frames);
}

uint64_t lost_fibers_add(struct blocks *blocks, struct walk_outcome *walked,
                         const struct progress *progress)
{
    struct search *search = memory_zeroed(1, sizeof *search);
    search->blocks = blocks;
    search->fiber_base = code_fiber_base(blocks->code);
    if (search->fiber_base)
        search_memory(search, progress);
    struct seeds seeds = {0};
    gather(&seeds, search, walked);
    uint64_t count = 0;
    arreach (seed, seeds.all) {
        uint32_t root = graph_add_root(blocks->graph, seed->root);
        arreach (shape, seed->values)
            graph_add_node(blocks->graph, (struct heap_node){root, *shape & INT32_MAX, false}, 0);
        count += arrlenu(seed->values);
    }
    seeds_free(&seeds);
    arrfree(search->found);
    free(search);
    return count;
}
