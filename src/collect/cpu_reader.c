#include "collect/cpu_reader.h"

#include "base/containers.h"
#include "base/macros.h"
#include "runtime/names.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static const uint64_t plausible_weight = 1ULL << 44;

/* When the limit of stacks has been reached, a new one keeps this many of its innermost items. */
enum { SHORTENED_ITEMS = 2 };

struct native_frame {
    const struct code_file *file; /* NULL if the item is a frame id */
    uint64_t frame;               /* 0 if it has no name */
};

/* A stack being built, from the outside in. */
struct climb {
    struct cpu_reader *reader;
    struct stack_builder *builder;
    bool may_add, is_refused;
    uint64_t stack;
    struct native_frame top;
};

static bool read_object(struct cpu_reader *reader, const struct cpu_destination *to,
                        const struct cpu_object_record *record, const char *path)
{
    size_t size = record->item_count * sizeof(uint64_t);
    if (size == 0 || size > PATH_MAX || path[size - 1] != '\0' || record->start >= record->end)
        return false;
    for (ptrdiff_t at = arrlen(reader->mapped) - 1; at >= 0; at--)
        if (reader->mapped[at].start < record->end && record->start < reader->mapped[at].end)
            arrdelswap(reader->mapped, at);
    struct code_file *file =
        code_files_get(&to->recording->files, to->builder->binaries, to->pid, record, path);
    if (file && arrlen(reader->mapped) < MAX_BINARIES)
        arrput(reader->mapped,
               ((struct mapped_file){record->start, record->end, record->bias, file}));
    return true;
}

static struct native_frame find_native(const struct climb *climb, uint64_t address)
{
    static const struct code_file unknown = {.path = "an unknown file"};
    arreach (mapped, climb->reader->mapped)
        if (address >= mapped->start && address < mapped->end)
            return (struct native_frame){
                mapped->file,
                code_file_frame(mapped->file, climb->builder->profile, address - mapped->bias)};
    return (struct native_frame){&unknown, 0};
}

static const char *name_of_frame(const struct profile *profile, uint64_t frame)
{
    return profile->strings[profile->frames[frame].function];
}

static void add_frame(struct climb *climb, uint64_t frame)
{
    struct profile *profile = climb->builder->profile;
    climb->stack = climb->may_add ? profile_intern_stack(profile, frame, climb->stack)
                                  : profile_find_stack(profile, frame, climb->stack);
    climb->is_refused |= !climb->stack;
}

static void add_stand_in(struct climb *climb, const char *name, enum frame_kind kind)
{
    struct profile *profile = climb->builder->profile;
    struct frame frame = {.function = profile_intern_string(profile, name), .kind = kind};
    add_frame(climb, profile_intern_frame(profile, frame));
    climb->top = (struct native_frame){0};
}

/* Stripped code is named for what is sure: the function of its file that led to it, or its file. */
static void add_unnamed(struct climb *climb, const struct code_file *file)
{
    const struct profile *profile = climb->builder->profile;
    bool is_same_file = climb->top.file == file;
    if (is_same_file && !climb->top.frame)
        return;
    char *name = is_same_file && profile->frames[climb->top.frame].kind == FRAME_NATIVE
                     ? memory_format("(unnamed under %s)", name_of_frame(profile, climb->top.frame))
                     : memory_format("(unnamed in %s)", basename(file->path));
    add_stand_in(climb, name, FRAME_NATIVE);
    free(name);
}

static bool add_item(struct climb *climb, uint64_t item, bool is_leaf)
{
    if (item & CPU_ITEM_IS_FRAME_ID) {
        uint32_t id = (uint32_t)item;
        climb->top = (struct native_frame){0};
        if (!binaries_find_frame(climb->builder->binaries, id).frame)
            return false;
        climb->is_refused |= !stack_builder_call(climb->builder, &climb->stack, id, climb->may_add);
        return true;
    }
    struct native_frame native = find_native(climb, item);
    if (!native.frame)
        add_unnamed(climb, native.file);
    else if (is_leaf || !name_only_switches(name_of_frame(climb->builder->profile, native.frame)))
        add_frame(climb, native.frame);
    else
        return true;
    climb->top = native;
    return true;
}

static bool is_ocaml(const struct climb *climb, uint64_t item)
{
    if (item & CPU_ITEM_IS_FRAME_ID)
        return true;
    uint64_t frame = find_native(climb, item).frame;
    return frame && climb->builder->profile->frames[frame].kind == FRAME_OCAML;
}

/* A phase stands between the OCaml code that started it and the collector's own functions. Where
 * the innermost of those has no name, the phase says more than any stand-in would. */
static bool build_stack(struct climb *climb, const struct cpu_sample_record *record,
                        const uint64_t *items)
{
    uint32_t count = record->item_count, inside = 0;
    bool is_program = record->activity == CPU_IN_PROGRAM && !record->is_in_agent;
    while (!is_program && inside < count && !is_ocaml(climb, items[inside]))
        inside++;
    if (record->is_cut)
        add_stand_in(climb, STACK_CUT_NAME, FRAME_CUT);
    for (uint32_t at = count; at-- > inside && !climb->is_refused;)
        if (!add_item(climb, items[at], at == 0))
            return false;

    if (record->activity < PHASE_COUNT) {
        char name[32];
        snprintf(name, sizeof name, "(GC: %s)", gc_phase_name(record->activity));
        add_stand_in(climb, name, FRAME_GC);
    }
    if (record->is_in_agent) {
        add_stand_in(climb, "(gcblame)", FRAME_AGENT);
    } else if (record->activity < PHASE_COUNT) {
        for (uint32_t at = inside && find_native(climb, items[0]).frame ? inside : 0; at-- > 0;)
            add_item(climb, items[at], at == 0);
    } else if (!climb->stack && !climb->is_refused) {
        add_stand_in(climb, "(runtime)", FRAME_RUNTIME);
    }
    return true;
}

/* The timer's signal waits while C code blocks it, and comes with all that time. */
static bool was_held_back(struct climb *climb, const struct cpu_sample_record *record,
                          const uint64_t *items)
{
    const struct profile *profile = climb->builder->profile;
    uint64_t usual_ns = MAX(NS_PER_S / MAX(profile->session.cpu_samples_hz, 1), 10 * NS_PER_MS);
    if (profile->session.cpu_event || record->weight <= 2 * usual_ns || record->item_count == 0 ||
        items[0] & CPU_ITEM_IS_FRAME_ID)
        return false;
    return strcmp(name_of_frame(profile, find_native(climb, items[0]).frame), "pthread_sigmask") ==
           0;
}

static bool read_sample(struct cpu_reader *reader, const struct cpu_destination *to,
                        struct cpu_sample_record record, const uint64_t *items)
{
    if (record.item_count > CPU_MAX_FRAMES || record.activity > CPU_IN_PROGRAM ||
        record.weight > plausible_weight)
        return false;
    struct climb climb = {
        .reader = reader, .builder = to->builder, .may_add = stack_builder_has_room(to->builder)};
    if (was_held_back(&climb, &record, items))
        return true;
    if (!build_stack(&climb, &record, items))
        return false;
    if (climb.is_refused) {
        stack_builder_note_limit(to->builder);
        record.item_count = MIN(record.item_count, SHORTENED_ITEMS);
        record.is_cut = true;
        climb = (struct climb){.reader = reader, .builder = to->builder, .may_add = true};
        if (!build_stack(&climb, &record, items))
            return false;
    }

    struct open_interval *interval = to->interval;
    if (hmgeti(interval->cpu_rows, climb.stack) < 0) {
        hmput(interval->cpu_rows, climb.stack, arrlenu(interval->rows.cpu_samples));
        arrput(interval->rows.cpu_samples, (struct cpu_samples){.stack = climb.stack});
    }
    struct cpu_samples *row = &interval->rows.cpu_samples[hmget(interval->cpu_rows, climb.stack)];
    row->samples++;
    row->weight += record.weight;
    to->recording->sampled_ns += record.weight;
    return true;
}

bool cpu_reader_drain(struct cpu_reader *reader, struct shared_cpu *shared,
                      const struct cpu_destination *to)
{
    static uint64_t copy[RING_BYTES / sizeof(uint64_t)];
    size_t size = ring_take(&shared->ring, &reader->ring_read_bytes, (uint8_t *)copy);
    uint64_t lost = shared->lost_samples;
    if (size % sizeof *copy != 0 || lost < reader->lost_samples)
        return false;
    to->recording->lost_samples += lost - reader->lost_samples;
    reader->lost_samples = lost;

    for (const uint64_t *at = copy, *end = copy + size / sizeof *copy; at < end;) {
        union {
            struct cpu_sample_record sample;
            struct cpu_object_record object;
        } record = {.object = {0}};
        size_t left = (size_t)(end - at);
        memcpy(&record, at, MIN(left * sizeof *at, sizeof record));
        bool is_sample = record.sample.type == CPU_RECORD_SAMPLE;
        size_t fixed = (is_sample ? sizeof record.sample : sizeof record.object) / sizeof *at;
        if (fixed + record.sample.item_count > left ||
            !(is_sample ? read_sample(reader, to, record.sample, at + fixed)
                        : record.object.type == CPU_RECORD_OBJECT &&
                              read_object(reader, to, &record.object, (const char *)(at + fixed))))
            return false;
        at += fixed + record.sample.item_count;
    }
    return true;
}

uint64_t cpu_reader_take_cost_ns(struct cpu_reader *reader, const struct shared_cpu *shared,
                                 uint64_t limit_ns)
{
    uint64_t now_ns = shared->sampling_ns, gained_ns = now_ns - reader->sampling_ns;
    reader->sampling_ns = now_ns;
    return gained_ns <= limit_ns ? gained_ns : 0;
}

void cpu_reader_free(struct cpu_reader *reader)
{
    arrfree(reader->mapped);
}

void cpu_recording_finish(struct cpu_recording *recording, struct profile *profile)
{
    code_files_free(&recording->files);
    const struct session *session = &profile->session;
    if (recording->lost_samples)
        profile_add_gap(profile,
                        "%lu CPU samples were lost, because gcblame fell behind or the program's "
                        "signal stack was full. A lower --cpu-rate may help.",
                        recording->lost_samples);
    if (!session->cpu_samples_hz || !recording->process_ns)
        return;
    uint64_t missed_ns = recording->process_ns - MIN(recording->sampled_ns, recording->process_ns);
    uint64_t slack_ns = 50 * NS_PER_MS + 4 * NS_PER_S / session->cpu_samples_hz;
    if (!recording->sampled_ns)
        profile_add_gap(profile, "No CPU sample was taken%s.",
                        recording->process_ns < slack_ns ? ": the run was too short"
                        : session->is_attached
                            ? ": after an attach, a thread is sampled once it has allocated"
                            : "");
    else if (!session->cpu_event && missed_ns > slack_ns + recording->process_ns / 20)
        profile_add_gap(
            profile,
            "CPU samples cover only %.0f%% of the CPU time. They miss threads that run no OCaml "
            "code, time with SIGURG blocked and, on a busy machine, some short bursts between the "
            "kernel's ticks, which --cpu-event task-clock sees.",
            100 * (double)recording->sampled_ns / (double)recording->process_ns);
}
