#include "heap/v8.h"

#include "base/containers.h"
#include "base/text.h"

#include <jansson.h>

enum { NODE_FIELDS = 7 };

/* Positions in the lists of types below. */
enum { NODE_STRING = 2, NODE_OBJECT = 3, NODE_CLOSURE = 5, NODE_NATIVE = 8, NODE_SYNTHETIC = 9 };
enum { EDGE_ELEMENT = 1 };

static const char meta[] =
    "{\"node_fields\":[\"type\",\"name\",\"id\",\"self_size\",\"edge_count\",\"trace_node_id\","
    "\"detachedness\"],"
    "\"node_types\":[[\"hidden\",\"array\",\"string\",\"object\",\"code\",\"closure\",\"regexp\","
    "\"number\",\"native\",\"synthetic\",\"concatenated string\",\"sliced string\",\"symbol\","
    "\"bigint\"],\"string\",\"number\",\"number\",\"number\",\"number\",\"number\"],"
    "\"edge_fields\":[\"type\",\"name_or_index\",\"to_node\"],"
    "\"edge_types\":[[\"context\",\"element\",\"property\",\"internal\",\"hidden\",\"shortcut\","
    "\"weak\"],\"string_or_number\",\"node\"],"
    "\"trace_function_info_fields\":[\"function_id\",\"name\",\"script_name\",\"script_id\","
    "\"line\",\"column\"],"
    "\"trace_node_fields\":[\"id\",\"function_info_index\",\"count\",\"size\",\"children\"],"
    "\"sample_fields\":[\"timestamp_us\",\"last_assigned_id\"],"
    "\"location_fields\":[\"object_index\",\"script_id\",\"line\",\"column\"]}";

/* DevTools groups objects by name, and lumps most other types together. */
static const struct look {
    const char *name;
    int type;
} looks[HELD_KIND_COUNT] = {
    [HELD_BLOCK] = {"block", NODE_OBJECT},
    [HELD_LIST] = {"list cell or pair", NODE_OBJECT},
    [HELD_ARRAY] = {"array or long record", NODE_OBJECT},
    [HELD_STRING] = {"string", NODE_STRING},
    [HELD_FLOAT] = {"boxed float", NODE_OBJECT},
    [HELD_FLOAT_ARRAY] = {"float array", NODE_OBJECT},
    [HELD_CLOSURE] = {"closure", NODE_CLOSURE},
    [HELD_OBJECT] = {"object", NODE_OBJECT},
    [HELD_LAZY] = {"lazy value", NODE_OBJECT},
    [HELD_CONTINUATION] = {"continuation", NODE_OBJECT},
    [HELD_EPHEMERON] = {"ephemeron", NODE_OBJECT},
    [HELD_ABSTRACT] = {"abstract block", NODE_OBJECT},
    [HELD_CUSTOM] = {"custom block", NODE_OBJECT},
    [HELD_BIGARRAY] = {"Bigarray", NODE_OBJECT},
    [HELD_CHANNEL] = {"channel", NODE_OBJECT},
    [HELD_BUFFER] = {"sliced buffer", NODE_NATIVE},
    [HELD_FIBER] = {"fiber", NODE_NATIVE},
};

static const char *const root_names[HOLDER_KIND_COUNT] = {
    [HOLDER_GLOBAL] = "top level",
    [HOLDER_STACK] = "stack",
    [HOLDER_C_ROOT] = "C root",
    [HOLDER_FINALISER] = "finaliser",
    [HOLDER_LOST_FIBERS] = "dropped fibers",
};

/* A row of a list of numbers. fprintf would take most of the time. */
static void write_row(FILE *out, const uint64_t *numbers, size_t count, bool is_first)
{
    char text[NODE_FIELDS * sizeof "18446744073709551615," + 1], *end = text + sizeof text,
                                                                 *at = end;
    *--at = '\n';
    while (count-- > 0) {
        uint64_t number = numbers[count];
        do
            *--at = (char)('0' + number % 10);
        while (number /= 10);
        *--at = ',';
    }
    fwrite_unlocked(at + is_first, 1, (size_t)(end - at - is_first), out);
}

/* The strings are the empty one, each class's name, and each root's. */
static void write_nodes(FILE *out, const struct heap_graph *graph, const uint32_t *edge_counts,
                        const struct progress *progress)
{
    uint64_t next_root_name = 1 + arrlenu(graph->classes);
    for (size_t node = 0; node < graph->node_count; node++) {
        const struct heap_shape *shape = graph_shape(graph, node);
        uint64_t row[NODE_FIELDS] = {(uint64_t)looks[graph->classes[shape->class].kind].type,
                                     1 + shape->class, 2 * node + 1, retained_bytes(&shape->own),
                                     edge_counts[node]};
        if (!graph->nodes[node].parent) {
            row[0] = node ? NODE_OBJECT : NODE_SYNTHETIC;
            row[1] = node ? next_root_name++ : 0;
        }
        write_row(out, row, NODE_FIELDS, node == 0);
        progress_count(progress, STAGE_WRITING, node, graph->node_count);
    }
}

/* Edges go in the order of the nodes that they leave. Uses up `edge_counts`. */
static void write_edges(FILE *out, const struct heap_graph *graph, uint32_t *edge_counts,
                        const struct progress *progress)
{
    size_t count = 0;
    uint32_t *next = edge_counts;
    for (size_t node = 0; node < graph->node_count; node++) {
        uint32_t own = edge_counts[node];
        next[node] = (uint32_t)count;
        count += own;
    }
    uint32_t *order = PAGES_NEW(uint32_t, count); /* a node, or an edge's position after those */
    for (size_t node = 1; node < graph->node_count; node++)
        order[next[graph->nodes[node].parent]++] = (uint32_t)node;
    for (size_t edge = 0; edge < graph->edge_count; edge++)
        order[next[graph->edges[edge].from]++] = (uint32_t)(graph->node_count + edge);
    for (size_t i = 0; i < count; i++) {
        size_t edge = order[i] - graph->node_count;
        bool is_tree = order[i] < graph->node_count;
        uint64_t row[] = {EDGE_ELEMENT,
                          is_tree ? graph->node_fields[order[i]] : graph->edge_fields[edge],
                          (uint64_t)NODE_FIELDS * (is_tree ? order[i] : graph->edges[edge].to)};
        write_row(out, row, 3, i == 0);
        progress_count(progress, STAGE_WRITING, i, graph->node_count);
    }
    PAGES_FREE(order, count);
}

static void write_name(FILE *out, const char *kind, const char *module,
                       const struct heap_place *place)
{
    const char *function = place->function ? place->function : module;
    char *name = memory_format("%s%s%s", kind, function ? " " : "", function ? function : "");
    char *whole = place->file ? memory_format("%s (%s:%u)", name, place->file, place->line)
                              : memory_format("%s", name);
    char *printable = text_printable(whole);
    json_t *string = json_string(printable);
    fputs(",\n", out);
    json_dumpf(string, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(string);
    free(printable);
    free(whole);
    free(name);
}

void v8_write(FILE *out, const struct heap_graph *graph, const struct progress *progress)
{
    uint32_t *edge_counts = PAGES_NEW(uint32_t, graph->node_count);
    for (size_t node = 1; node < graph->node_count; node++)
        edge_counts[graph->nodes[node].parent]++;
    for (size_t edge = 0; edge < graph->edge_count; edge++)
        edge_counts[graph->edges[edge].from]++;

    fprintf(out,
            "{\"snapshot\":{\"meta\":%s,\"node_count\":%zu,\"edge_count\":%zu,\"trace_function_"
            "count\":0},\n\"nodes\":[",
            meta, graph->node_count, graph->node_count - 1 + graph->edge_count);
    write_nodes(out, graph, edge_counts, progress);
    fputs("],\n\"edges\":[", out);
    write_edges(out, graph, edge_counts, progress);
    PAGES_FREE(edge_counts, graph->node_count);

    fputs("],\n\"trace_function_infos\":[],\n\"trace_tree\":[],\n\"samples\":[],\n\"locations\":[],"
          "\n\"strings\":[\"\"",
          out);
    arreach (class, graph->classes)
        write_name(out, looks[class->kind].name, NULL, &class->place);
    arreach (root, graph->roots)
        write_name(out, root_names[root->kind], root->module, &root->place);
    fputs("]}\n", out);
}
