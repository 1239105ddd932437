#include "output/export/pprof.h"

#include "analysis/names.h"
#include "analysis/stack_table.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/export/metrics.h"
#include "output/export/pprof.pb-c.h"
#include "output/notes.h"

#include <string.h>
#include <zlib.h>

enum { MAPPING_ID = 1, PENDING_BYTES = 1 << 16 };
static const uint64_t end_address = 1ULL << 62;

struct function_key {
    int64_t name;
    int64_t file;
};

/* Protobuf messages that follow each other read as one, so each part is written as it is met. */
struct writer {
    FILE *out;
    const struct profile *profile;
    z_stream gzip;
    uint8_t *pending; /* stb_ds array: not yet compressed */
    struct {
        char *key;
        int64_t value;
    } * strings;
    struct {
        struct function_key key;
        uint64_t value;
    } * functions;
    struct {
        char *key; /* the functions and lines, spelled out */
        uint64_t value;
    } * locations;
    uint64_t *hash_of_function;  /* stb_ds array, by id less 1 */
    uint32_t *location_of_stack; /* of its innermost frame and those that it is inlined into */
    uint32_t *location_of_frame; /* the same, for a frame that is not inlined */
};

static void compress_pending(struct writer *writer, int flush)
{
    writer->gzip.next_in = writer->pending;
    writer->gzip.avail_in = (uInt)arrlenu(writer->pending);
    do {
        uint8_t packed[PENDING_BYTES];
        writer->gzip.next_out = packed;
        writer->gzip.avail_out = sizeof packed;
        deflate(&writer->gzip, flush);
        fwrite(packed, 1, sizeof packed - writer->gzip.avail_out, writer->out);
    } while (writer->gzip.avail_out == 0);
    arrfree(writer->pending);
}

static void write_part(struct writer *writer, const Pprof__Profile *part)
{
    size_t size_bytes = pprof__profile__get_packed_size(part);
    pprof__profile__pack(part, arraddnptr(writer->pending, size_bytes));
    if (arrlenu(writer->pending) >= PENDING_BYTES)
        compress_pending(writer, Z_NO_FLUSH);
}

#define WRITE_ITEM(writer, list, item)                                                             \
    do {                                                                                           \
        __typeof__(item) items[] = {item};                                                         \
        Pprof__Profile part = PPROF__PROFILE__INIT;                                                \
        part.list = items;                                                                         \
        part.n_##list = 1;                                                                         \
        write_part(writer, &part);                                                                 \
    } while (0)

static int64_t string_index(struct writer *writer, const char *text)
{
    if (shgeti(writer->strings, text) < 0) {
        int64_t index = shlen(writer->strings);
        shput(writer->strings, text, index);
        WRITE_ITEM(writer, strings, (char *)text);
    }
    return shget(writer->strings, text);
}

/* FNV-1a, which gives the same in every run. */
static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size_bytes)
{
    for (size_t i = 0; i < size_bytes; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash;
}

/* Collectors tell stacks apart by their addresses alone, from one profile to the next. */
static uint64_t address_of(const struct writer *writer, const Pprof__Line *lines, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t place[] = {writer->hash_of_function[lines[i].function - 1],
                            (uint64_t)lines[i].line};
        hash = hash_bytes(hash, place, sizeof place);
    }
    return 1 + hash % (end_address - 1);
}

static Pprof__Line line_of(struct writer *writer, const char *name, const char *file,
                           uint64_t number)
{
    struct function_key key = {string_index(writer, name), string_index(writer, file)};
    if (hmgeti(writer->functions, key) < 0) {
        /* With no system name, pprof does not take the name for C++ and cut its brackets. */
        Pprof__Function function = PPROF__FUNCTION__INIT;
        function.id = hmlenu(writer->functions) + 1;
        function.name = key.name;
        function.file = key.file;
        hmput(writer->functions, key, function.id);
        uint64_t hash = hash_bytes(0xcbf29ce484222325, name, strlen(name) + 1);
        arrput(writer->hash_of_function, hash_bytes(hash, file, strlen(file)));
        WRITE_ITEM(writer, functions, &function);
    }
    Pprof__Line line = PPROF__LINE__INIT;
    line.function = hmget(writer->functions, key);
    line.line = (int64_t)number;
    return line;
}

static uint64_t location_id(struct writer *writer, Pprof__Line *lines, size_t count)
{
    char *key = memory_zeroed(count, 2 * sizeof "ffffffffffffffff,");
    for (size_t i = 0, length = 0; i < count; i++)
        length += (size_t)sprintf(key + length, "%lx,%lx,", lines[i].function, lines[i].line);
    uint64_t id = shget(writer->locations, key);
    if (!id) {
        Pprof__Location location = PPROF__LOCATION__INIT;
        location.id = id = shlenu(writer->locations) + 1;
        location.mapping = MAPPING_ID;
        location.address = address_of(writer, lines, count);
        for (; location.n_lines < count; location.n_lines++)
            arrput(location.lines, &lines[location.n_lines]);
        shput(writer->locations, key, id);
        WRITE_ITEM(writer, locations, &location);
        arrfree(location.lines);
    }
    free(key);
    return id;
}

/* The stack that is left after the innermost frame and those that it is inlined into. */
static uint64_t real_caller(const struct profile *profile, uint64_t stack)
{
    while (profile_top_frame(profile, stack)->is_inlined)
        stack = profile->stacks[stack].caller;
    return profile->stacks[stack].caller;
}

static uint64_t stack_location(struct writer *writer, uint64_t stack)
{
    const struct profile *profile = writer->profile;
    uint32_t *known = profile_top_frame(profile, stack)->is_inlined
                          ? &writer->location_of_stack[stack]
                          : &writer->location_of_frame[profile->stacks[stack].frame];
    if (!*known) {
        Pprof__Line *lines = NULL;
        uint64_t end = real_caller(profile, stack);
        for (uint64_t at = stack; at != end; at = profile->stacks[at].caller) {
            const struct frame *frame = profile_top_frame(profile, at);
            arrput(lines, line_of(writer, profile->strings[frame->function],
                                  profile->strings[frame->file], frame->line));
        }
        *known = (uint32_t)location_id(writer, lines, arrlenu(lines));
        arrfree(lines);
    }
    return *known;
}

static void write_samples(struct writer *writer, const struct analysis *analysis,
                          const enum metric *metrics, size_t count, int sign)
{
    struct stack_table table;
    stack_table_compute(&table, analysis, metrics, count);
    arreach (entry, table.entries) {
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        for (uint64_t at = entry->stack; at; at = real_caller(writer->profile, at))
            arrput(sample.locations, stack_location(writer, at));
        if (entry->root) {
            Pprof__Line line = line_of(writer, entry->root, "", 0);
            arrput(sample.locations, location_id(writer, &line, 1));
        }
        sample.n_locations = arrlenu(sample.locations);
        int64_t values[METRIC_COUNT];
        for (size_t m = 0; m < count; m++)
            values[m] = sign * stack_table_figures(&table, entry)[m] *
                        export_metric_of(writer->profile, metrics[m]).pprof_factor;
        sample.values = values;
        sample.n_values = count;
        WRITE_ITEM(writer, samples, &sample);
        arrfree(sample.locations);
    }
    stack_table_free(&table);
}

static Pprof__ValueType value_type(struct writer *writer, enum metric metric)
{
    struct export_metric names = export_metric_of(writer->profile, metric);
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type = string_index(writer, names.pprof_type);
    type.unit = string_index(writer, names.pprof_unit);
    return type;
}

static void write_mapping(struct writer *writer, uint64_t program)
{
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING_ID;
    mapping.end_address = end_address;
    mapping.file = string_index(writer, name_of_file(writer->profile->strings[program]));
    mapping.has_functions = mapping.has_files = mapping.has_lines = true;
    mapping.has_inlined_frames = true;
    WRITE_ITEM(writer, mappings, &mapping);
}

static void write_header(struct writer *writer, const struct analysis *analysis,
                         enum metric default_metric, const struct pprof_options *options)
{
    const struct session *session = &writer->profile->session;
    const struct summary *summary = &analysis->summary;
    Pprof__Profile header = PPROF__PROFILE__INIT;
    header.started_unix_ns =
        (int64_t)(session->started_unix_ns + (summary->is_whole ? 0 : summary->from_ns));
    header.duration_ns = (int64_t)summary_wall_ns(summary, writer->profile);
    if (options->ended_unix_ns) {
        header.duration_ns = options->is_running_total ? 0 : header.duration_ns;
        header.started_unix_ns = (int64_t)options->ended_unix_ns - header.duration_ns;
    }
    header.default_sample_type = value_type(writer, default_metric).type;

    Pprof__ValueType period_type = value_type(writer, METRIC_CPU);
    if (default_metric != METRIC_CPU) {
        period_type.type = string_index(writer, "space");
        period_type.unit = string_index(writer, "bytes");
        header.period = (int64_t)(session->sample_words * WORD_BYTES);
    } else if (summary->totals.cpu_samples) {
        header.period =
            (int64_t)(analysis->whole.value[METRIC_CPU] / (double)summary->totals.cpu_samples);
    }
    header.period_type = &period_type;

    if (options->has_command)
        arrput(header.comments, string_index(writer, writer->profile->strings[session->command]));
    char **notes = notes_missing(analysis);
    arreach (note, notes)
        arrput(header.comments, string_index(writer, *note));
    notes_free(notes);
    header.n_comments = arrlenu(header.comments);
    write_part(writer, &header);
    arrfree(header.comments);
}

static void *allocate_for_zlib(void *context, uInt count, uInt size_bytes)
{
    (void)context;
    return memory_zeroed(count, size_bytes);
}

static void open_writer(struct writer *writer, FILE *out, const struct profile *profile)
{
    enum { GZIP_WINDOW = MAX_WBITS + 16 };
    *writer = (struct writer){
        .out = out,
        .profile = profile,
        .gzip.zalloc = allocate_for_zlib,
        .location_of_stack = memory_zeroed(arrlenu(profile->stacks), sizeof(uint32_t)),
        .location_of_frame = memory_zeroed(arrlenu(profile->frames), sizeof(uint32_t)),
    };
    deflateInit2(&writer->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                 Z_DEFAULT_STRATEGY);
    sh_new_arena(writer->strings);
    sh_new_arena(writer->locations);
    string_index(writer, "");
}

static void close_writer(struct writer *writer)
{
    compress_pending(writer, Z_FINISH);
    deflateEnd(&writer->gzip);
    shfree(writer->strings);
    hmfree(writer->functions);
    arrfree(writer->hash_of_function);
    shfree(writer->locations);
    free(writer->location_of_stack);
    free(writer->location_of_frame);
}

void pprof_write(FILE *out, const struct analysis *analysis, const struct pprof_options *options)
{
    enum metric measured[METRIC_COUNT];
    const enum metric *metrics = options->metric_count ? options->metrics : measured;
    size_t count =
        options->metric_count ? options->metric_count : export_metrics_measured(measured, analysis);
    struct writer writer;
    open_writer(&writer, out, analysis->profile);
    for (size_t m = 0; m < count; m++) {
        Pprof__ValueType type = value_type(&writer, metrics[m]);
        WRITE_ITEM(&writer, sample_types, &type);
    }
    write_mapping(&writer, analysis->summary.programs ? analysis->summary.programs->program : 0);
    write_header(&writer, analysis, metrics[0], options);
    write_samples(&writer, analysis, metrics, count, 1);
    if (options->minus)
        write_samples(&writer, options->minus, metrics, count, -1);
    close_writer(&writer);
}

static void write_holder_sample(struct writer *writer, const struct holder_frame *frames,
                                const struct holder_frame *frame)
{
    int64_t values[] = {(int64_t)(frame->heap_bytes + frame->off_heap_bytes),
                        (int64_t)frame->heap_bytes, (int64_t)frame->off_heap_bytes};
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    for (; frame; frame = frame->parent ? &frames[frame->parent - 1] : NULL) {
        Pprof__Line line = line_of(writer, frame->name, frame->file, frame->line);
        arrput(sample.locations, location_id(writer, &line, 1));
    }
    sample.n_locations = arrlenu(sample.locations);
    sample.values = values;
    sample.n_values = COUNT_OF(values);
    WRITE_ITEM(writer, samples, &sample);
    arrfree(sample.locations);
}

void pprof_write_holders(FILE *out, const struct profile *profile, const struct interval *snapshot,
                         const struct holder_frame *frames)
{
    static const char *const types[] = {"retained_space", "retained_heap_space",
                                        "retained_off_heap_space"};
    struct writer writer;
    open_writer(&writer, out, profile);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
        type.type = string_index(&writer, types[i]);
        type.unit = string_index(&writer, "bytes");
        WRITE_ITEM(&writer, sample_types, &type);
    }
    write_mapping(&writer, profile->processes[snapshot->usage.process].program);
    Pprof__Profile header = PPROF__PROFILE__INIT;
    header.started_unix_ns = (int64_t)(profile->session.started_unix_ns + snapshot->usage.end_ns);
    header.default_sample_type = string_index(&writer, types[0]);
    write_part(&writer, &header);
    arreach (frame, frames)
        if (frame->heap_bytes || frame->off_heap_bytes)
            write_holder_sample(&writer, frames, frame);
    close_writer(&writer);
}
