#include "heap/sharers.h"

#include "base/containers.h"
#include "base/macros.h"

#include <string.h>

/* The graph with each head standing for all that it dominates. An edge from one such part to
 * another can only end at a head. */
struct heads {
    size_t count, edge_count;
    uint32_t *of_root;
    struct heap_edge *direct; /* stb_ds array: from a root's own head to one that it points to */
    uint32_t *ends;           /* of each head's run in `targets` */
    uint32_t *targets;
};

static void place_edge(struct heads *heads, uint32_t from, uint32_t to, bool is_from_root)
{
    if (from == to)
        return;
    if (is_from_root && heads->targets)
        arrput(heads->direct, ((struct heap_edge){from, to}));
    if (heads->targets)
        heads->targets[heads->ends[from]] = to;
    heads->ends[from]++;
}

/* Counts the edges, or with `targets` stores them. */
static void place_edges(struct heads *heads, const struct heap_graph *graph,
                        const uint32_t *dominators, const uint32_t *head_of,
                        const struct progress *progress)
{
    for (size_t node = 1; node < graph->node_count; node++) {
        uint32_t parent = graph->nodes[node].parent;
        if (!dominators[node] && parent)
            place_edge(heads, head_of[parent], head_of[node], !graph->nodes[parent].parent);
        progress_count(progress, STAGE_RANKING, node, graph->node_count);
    }
    for (size_t i = 0; i < graph->edge_count; i++) {
        struct heap_edge edge = graph->edges[i];
        if (!dominators[edge.to])
            place_edge(heads, head_of[edge.from], head_of[edge.to],
                       !graph->nodes[edge.from].parent);
        progress_count(progress, STAGE_RANKING, i, graph->node_count);
    }
}

static void link_heads(struct heads *heads, const struct heap_graph *graph,
                       const uint32_t *dominators, const uint32_t *head_of,
                       const struct progress *progress)
{
    heads->ends = PAGES_NEW(uint32_t, heads->count);
    place_edges(heads, graph, dominators, head_of, progress);
    for (size_t head = 0; head < heads->count; head++) {
        uint32_t length = heads->ends[head];
        heads->ends[head] = (uint32_t)heads->edge_count;
        heads->edge_count += length;
    }
    heads->targets = PAGES_NEW(uint32_t, heads->edge_count);
    place_edges(heads, graph, dominators, head_of, progress);
}

struct arrival {
    uint32_t head, root;
};

struct search {
    struct sharers *out;
    struct arrival *queue;
    size_t queued, queue_capacity;
    struct {
        uint64_t key; /* a set, and a root to add */
        uint32_t value;
    } * extended;
    uint64_t last_key;
    uint32_t last_set;
};

static uint32_t extend(struct search *search, uint32_t set, uint32_t root)
{
    uint64_t key = (uint64_t)set << 32 | root;
    if (search->last_set && key == search->last_key)
        return search->last_set;
    uint32_t larger = hmget(search->extended, key);
    if (!larger) {
        struct root_set made = search->out->sets[set];
        made.roots[made.count++] = root;
        larger = (uint32_t)arrlenu(search->out->sets);
        arrput(search->out->sets, made);
        hmput(search->extended, key, larger);
    }
    search->last_key = key;
    return search->last_set = larger;
}

/* A full set passes no more roots on: all that lies behind it will be full too. */
static void arrive(struct search *search, const struct heads *heads, struct arrival arrival)
{
    uint32_t *set = &search->out->set_of_head[arrival.head];
    const struct root_set *known = &search->out->sets[*set];
    if (known->count == COUNT_OF(known->roots))
        return;
    for (uint32_t i = 0; i < known->count; i++)
        if (known->roots[i] == arrival.root)
            return;
    *set = extend(search, *set, arrival.root);
    if (heads->ends[arrival.head] == (arrival.head ? heads->ends[arrival.head - 1] : 0))
        return;
    if (search->queued == search->queue_capacity)
        PAGES_GROW(search->queue, search->queue_capacity);
    search->queue[search->queued++] = arrival;
}

/* Breadth first from all roots at once, so that the nearest come first. */
static void spread(struct search *search, const struct heads *heads, size_t blocks,
                   const struct progress *progress)
{
    size_t turn = 0;
    for (size_t next = 0; next < search->queued; next++) {
        struct arrival from = search->queue[next];
        for (uint32_t at = from.head ? heads->ends[from.head - 1] : 0; at < heads->ends[from.head];
             at++) {
            arrive(search, heads, (struct arrival){heads->targets[at], from.root});
            progress_count(progress, STAGE_RANKING, ++turn, blocks);
        }
        if (next > 4096 && next > search->queued / 2) {
            search->queued -= next;
            memmove(search->queue, search->queue + next, search->queued * sizeof *search->queue);
            next = 0;
        }
    }
    search->queued = 0;
}

/* A root that points straight at a block is nearer than one that gets there through its own. */
static void start(struct search *search, const struct heads *heads, const struct heap_graph *graph,
                  bool is_passing)
{
    for (uint32_t root = 0; root < arrlenu(graph->roots); root++)
        if (graph->roots[root].is_passing == is_passing)
            arrive(search, heads, (struct arrival){heads->of_root[root], root});
    arreach (edge, heads->direct) {
        const struct root_set *own = &search->out->sets[search->out->set_of_head[edge->from]];
        if (own->count)
            arrive(search, heads, (struct arrival){edge->to, own->roots[0]});
    }
}

void sharers_find(struct sharers *out, const struct heap_graph *graph, const uint32_t *dominators,
                  const struct progress *progress)
{
    struct heads heads = {0};
    uint32_t *head_of = PAGES_NEW(uint32_t, graph->node_count);
    for (size_t node = 1; node < graph->node_count; node++) {
        head_of[node] = dominators[node] ? head_of[dominators[node]] : (uint32_t)heads.count++;
        progress_count(progress, STAGE_RANKING, node, graph->node_count);
    }
    link_heads(&heads, graph, dominators, head_of, progress);
    arreach (root, graph->roots)
        arrput(heads.of_root, head_of[root->node]);
    PAGES_FREE(head_of, graph->node_count);

    *out = (struct sharers){.set_of_head = PAGES_NEW(uint32_t, heads.count),
                            .head_count = heads.count};
    arrput(out->sets, (struct root_set){0});
    struct search search = {.out = out};
    for (int is_passing = 0; is_passing < 2; is_passing++) {
        start(&search, &heads, graph, is_passing);
        spread(&search, &heads, graph->node_count, progress);
    }

    arrfree(heads.of_root);
    arrfree(heads.direct);
    hmfree(search.extended);
    PAGES_FREE(search.queue, search.queue_capacity);
    PAGES_FREE(heads.ends, heads.count);
    PAGES_FREE(heads.targets, heads.edge_count);
}

void sharers_free(struct sharers *sharers)
{
    arrfree(sharers->sets);
    PAGES_FREE(sharers->set_of_head, sharers->head_count);
}
