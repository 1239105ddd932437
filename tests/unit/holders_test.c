/* Holders against their definition, on seeded random graphs with sharing and cycles. */
#include "base/containers.h"
#include "base/macros.h"
#include "heap/dominators.h"
#include "heap/holders.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MAX_NODES = 120, MAX_FIELDS = 4, GRAPHS = 3000 };

/* Nodes below `roots` are the roots; node i has i + 1 words. */
struct model {
    int nodes, roots;
    int field_counts[MAX_NODES], fields[MAX_NODES][MAX_FIELDS];
    uint32_t numbers[MAX_NODES]; /* in the graph; 0 if unreachable */
};

static const struct progress silent = {0};

static struct model random_model(unsigned *seed)
{
    struct model model = {.roots = 1 + rand_r(seed) % 6};
    int blocks = 1 + rand_r(seed) % (MAX_NODES - model.roots);
    model.nodes = model.roots + blocks;
    int percent_far = rand_r(seed) % 60; /* the other pointers make long chains */
    for (int node = 0; node < model.nodes; node++) {
        model.field_counts[node] = rand_r(seed) % 8 ? 1 + rand_r(seed) % 2 : rand_r(seed) % 5;
        for (int i = 0; i < model.field_counts[node]; i++) {
            bool is_far = node < model.roots || rand_r(seed) % 100 < percent_far;
            int block = is_far ? rand_r(seed) : node - model.roots + 1 + rand_r(seed) % 2;
            model.fields[node][i] = model.roots + block % blocks;
        }
    }
    return model;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_NODES deep. */
static void add_fields(struct heap_graph *graph, struct model *model, int node)
{
    for (int i = 0; i < model->field_counts[node]; i++) {
        int to = model->fields[node][i];
        if (model->numbers[to]) {
            graph_add_edge(graph, (struct heap_edge){model->numbers[node], model->numbers[to]}, 0);
            continue;
        }
        uint32_t class = graph_add_class(graph, (struct heap_class){.kind = HELD_BLOCK});
        uint32_t shape = graph_add_shape(
            graph, (struct heap_shape){to % 2 ? class : 1, {.words = (uint64_t)to + 1}});
        model->numbers[to] =
            graph_add_node(graph, (struct heap_node){model->numbers[node], shape, false}, 0);
        add_fields(graph, model, to);
    }
}

static void make_graph(struct heap_graph *graph, struct model *model)
{
    graph_init(graph, false);
    for (int root = 0; root < model->roots; root++) {
        model->numbers[root] = graph_add_root(
            graph, (struct heap_root){.place.line = (uint32_t)root, .is_passing = root % 3 == 1});
        add_fields(graph, model, root);
    }
}

/* From the roots in the mask, without passing `removed`. */
static void reach(const struct model *model, unsigned roots, int removed, bool reached[MAX_NODES])
{
    int pending[MAX_NODES], count = 0;
    for (int node = 0; node < model->nodes; node++)
        if ((reached[node] = node < model->roots && roots >> node & 1 && node != removed))
            pending[count++] = node;
    while (count > 0) {
        int node = pending[--count];
        for (int i = 0; i < model->field_counts[node]; i++) {
            int to = model->fields[node][i];
            if (to != removed && !reached[to])
                reached[pending[count++] = to] = true;
        }
    }
}

static bool dominates(const uint32_t *dominators, uint32_t above, uint32_t node)
{
    while (node > above)
        node = dominators[node];
    return node == above;
}

static void a_node_dominates_what_its_removal_would_free(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < GRAPHS; round++) {
        struct model model = random_model(&seed);
        struct heap_graph graph;
        make_graph(&graph, &model);
        uint32_t *dominators = dominators_find(&graph, &silent);
        for (int removed = 0; removed < model.nodes; removed++) {
            bool reached[MAX_NODES];
            reach(&model, ~0U, removed, reached);
            for (int node = 0; model.numbers[removed] && node < model.nodes; node++)
                if (model.numbers[node])
                    assert_int_equal(
                        dominates(dominators, model.numbers[removed], model.numbers[node]),
                        !reached[node]);
        }
        PAGES_FREE(dominators, graph.node_count);
        graph_free(&graph);
    }
}

/* By the mask of the roots that reach them. */
static void words_by_sharers(const struct model *model, uint64_t words[64])
{
    unsigned masks[MAX_NODES] = {0};
    for (int root = 0; root < model->roots; root++) {
        bool reached[MAX_NODES];
        reach(model, 1U << root, -1, reached);
        for (int node = model->roots; node < model->nodes; node++)
            masks[node] |= (unsigned)reached[node] << root;
    }
    for (int node = model->roots; node < model->nodes; node++)
        words[masks[node]] += masks[node] ? (uint64_t)node + 1 : 0;
}

static void each_block_is_under_exactly_the_roots_that_reach_it(void **state)
{
    (void)state;
    unsigned seed = 2;
    int shared_rows = 0;
    for (int round = 0; round < GRAPHS; round++) {
        struct model model = random_model(&seed);
        struct heap_graph graph;
        make_graph(&graph, &model);
        struct profile profile;
        profile_init(&profile);
        struct interval interval = {0};
        arrput(interval.snapshots, (struct heap_snapshot){0});
        holders_rank(&graph, &profile, &interval, &silent);

        uint64_t words[64] = {0}, among_more = 0;
        words_by_sharers(&model, words);
        arreach (holder, interval.holders) {
            unsigned mask = 0;
            for (uint64_t i = 0; i < holder->root_count; i++)
                mask |= 1U << holder->roots[i].line;
            shared_rows += holder->root_count > 1;
            if (holder->has_more_roots) {
                among_more += holder->retained.words;
                continue;
            }
            assert_int_equal(holder->retained.words, words[mask]);
            words[mask] = 0;
        }
        for (unsigned mask = 1; mask < 64; mask++) {
            assert_true(!words[mask] || __builtin_popcount(mask) > HOLDER_NAMED_ROOTS);
            among_more -= words[mask];
        }
        assert_int_equal(among_more, 0);
        interval_free(&interval);
        profile_free(&profile);
        graph_free(&graph);
    }
    assert_true(shared_rows > GRAPHS);
}

/* Climbing the list for each element would take hours. */
static void a_long_list_whose_elements_an_array_holds_too_is_ranked(void **state)
{
    (void)state;
    enum { CELLS = 2000000 };
    struct heap_graph graph;
    graph_init(&graph, false);
    uint32_t pair = graph_add_node(
        &graph, (struct heap_node){.parent = graph_add_root(&graph, (struct heap_root){0})}, 0);
    for (uint32_t cell = pair, i = 0; i < CELLS; i++) {
        cell = graph_add_node(&graph, (struct heap_node){.parent = cell}, 0);
        graph_add_node(&graph, (struct heap_node){.parent = cell}, 0);
    }
    uint32_t array = graph_add_node(&graph, (struct heap_node){.parent = pair}, 0);
    for (uint32_t element = pair + 2; element < array; element += 2)
        graph_add_edge(&graph, (struct heap_edge){array, element}, 0);

    uint32_t *dominators = dominators_find(&graph, &silent);
    for (uint32_t element = pair + 2; element < array; element += 2)
        assert_int_equal(dominators[element], pair);
    PAGES_FREE(dominators, graph.node_count);
    graph_free(&graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_dominates_what_its_removal_would_free),
        cmocka_unit_test(each_block_is_under_exactly_the_roots_that_reach_it),
        cmocka_unit_test(a_long_list_whose_elements_an_array_holds_too_is_ranked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
