#include "base/containers.h"
#include "base/macros.h"
#include "profile/encoding.h"
#include "profile/file.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include <cmocka.h>

static uint64_t below(uint64_t bound)
{
    return (uint64_t)random() * bound >> 31;
}

/* Numbers of every width, since the file stores them in as few bytes as it can. */
static void fill(void *row, size_t size_bytes)
{
    for (size_t i = 0; i < size_bytes / sizeof(uint64_t); i++)
        ((uint64_t *)row)[i] = ((uint64_t)random() << 33 ^ (uint64_t)random() << 2) >> below(64);
}

/* Appends up to three rows of noise to `array`, then lets a block make each one valid. */
#define SOME_ROWS(row, array)                                                                      \
    for (uint64_t left = below(4); left > 0; left--)                                               \
        fill(arraddnptr(array, 1), sizeof *(array));                                               \
    arreach (row, array)

static uint64_t new_string(struct profile *profile)
{
    char text[32];
    snprintf(text, sizeof text, "Módulo.( + )%lu", below(1000));
    return profile_intern_string(profile, text);
}

static uint64_t new_stack(struct profile *profile)
{
    struct frame frame;
    fill(&frame, sizeof frame);
    frame.function = new_string(profile);
    frame.file = below(arrlenu(profile->strings));
    frame.kind %= FRAME_KIND_COUNT;
    frame.origin %= ORIGIN_COUNT;
    return profile_intern_stack(profile, profile_intern_frame(profile, frame),
                                below(arrlenu(profile->stacks)));
}

/* Adds a process or rewrites one, as a recorder does when a process ends. */
static uint64_t change_process(struct profile *profile)
{
    uint64_t index = below(arrlenu(profile->processes) + 1);
    struct process *process = index < arrlenu(profile->processes)
                                  ? &profile->processes[index]
                                  : arraddnptr(profile->processes, 1);
    fill(process, sizeof *process);
    process->program = process->command = new_string(profile);
    process->ocaml_version = process->reason = new_string(profile);
    process->status %= PROCESS_STATUS_COUNT;
    process->end %= END_COUNT;
    process->end_ns |= process->start_ns;
    return index;
}

static void add_interval(struct profile *profile)
{
    struct interval interval = {0};
    fill(&interval.usage, sizeof interval.usage);
    interval.usage.process = change_process(profile);
    arreach (earlier, profile->intervals)
        if (earlier->usage.process == interval.usage.process)
            interval.usage.start_ns = earlier->usage.end_ns;
    interval.usage.end_ns |= interval.usage.start_ns;
    uint64_t stack = new_stack(profile);
    // clang-format off
    SOME_ROWS(row, interval.domains) row->domain %= PROCESS_MAX_DOMAINS;
    SOME_ROWS(row, interval.sites) row->site = new_stack(profile), row->domain = below(4);
    SOME_ROWS(row, interval.samples) {
        row->stack = row->site = stack;
        row->kind %= SAMPLE_KIND_COUNT, row->fate %= FATE_COUNT, row->shape %= SHAPE_COUNT;
        row->weight |= row->unit;
    }
    SOME_ROWS(row, interval.live) row->stack = stack;
    SOME_ROWS(row, interval.dropped_fibers) row->stack = stack;
    SOME_ROWS(row, interval.pauses) {
        row->stack = stack, row->domain = 1;
        row->reason %= REASON_COUNT, row->cause %= CAUSE_COUNT + 1;
    }
    SOME_ROWS(row, interval.causes) row->cause %= CAUSE_COUNT;
    SOME_ROWS(row, interval.clues) row->stack = stack, row->kind %= CLUE_KIND_COUNT;
    SOME_ROWS(row, interval.triggers) row->stack = stack, row->reason %= REASON_COUNT;
    SOME_ROWS(row, interval.pause_buckets) row->pauses |= 1;
    SOME_ROWS(row, interval.cpu_samples) row->stack = stack;
    SOME_ROWS(row, interval.events) row->event = new_string(profile);
    // clang-format on
    arrput(profile->intervals, interval);
}

static void assert_same_rows(const void *a, const void *b, size_t count, size_t row_bytes)
{
    if (count)
        assert_memory_equal(a, b, count * row_bytes);
}

#define ASSERT_SAME(a, b)                                                                          \
    assert_int_equal(arrlenu(a), arrlenu(b));                                                      \
    assert_same_rows(a, b, arrlenu(a), sizeof *(a));

static void assert_first_intervals(const struct profile *read, const struct profile *whole,
                                   size_t count)
{
    assert_int_equal(arrlenu(read->intervals), count);
    for (size_t i = 0; i < count; i++) {
        const struct interval *a = &read->intervals[i], *b = &whole->intervals[i];
        assert_memory_equal(&a->usage, &b->usage, sizeof a->usage);
#define ASSERT_SAME_ARRAY(array) ASSERT_SAME(a->array, b->array)
        INTERVAL_ARRAYS(ASSERT_SAME_ARRAY)
    }
}

static void assert_same_profile(const struct profile *read, const struct profile *whole)
{
    assert_memory_equal(&read->session, &whole->session, sizeof read->session);
    assert_int_equal(arrlenu(read->strings), arrlenu(whole->strings));
    for (size_t i = 0; i < arrlenu(whole->strings); i++)
        assert_string_equal(read->strings[i], whole->strings[i]);
    ASSERT_SAME(read->frames, whole->frames)
    ASSERT_SAME(read->stacks, whole->stacks)
    ASSERT_SAME(read->processes, whole->processes)
    ASSERT_SAME(read->gaps, whole->gaps)
    assert_first_intervals(read, whole, arrlenu(whole->intervals));
}

enum { INTERVALS = 3 };

/* A made-up recording, written an interval at a time. */
struct recording {
    struct profile profile;
    char path[32];
    int descriptor;
    uint8_t *bytes;
    size_t ends[INTERVALS]; /* the file's size after each interval */
};

static void record(struct recording *out, unsigned seed)
{
    srandom(seed);
    *out = (struct recording){.descriptor = memfd_create("profile", 0)};
    snprintf(out->path, sizeof out->path, "/proc/self/fd/%d", out->descriptor);
    struct profile *profile = &out->profile;
    profile_init(profile);
    profile_add_gap(profile, "Seed %u lost something.", seed);
    struct error err;
    struct profile_writer *writer = profile_writer_open(out->path, &err);
    for (int i = 0; i < INTERVALS; i++) {
        add_interval(profile);
        uint64_t wall_ns = profile->session.wall_ns;
        fill(&profile->session, sizeof profile->session);
        profile->session.wall_ns |= wall_ns;
        profile->session.command = profile->session.cpu_event = new_string(profile);
        profile->session.is_finished = i == INTERVALS - 1;
        assert_true(profile_writer_append(writer, profile, &profile->intervals[i], 1, &err));
        out->ends[i] = (size_t)lseek(out->descriptor, 0, SEEK_END);
    }
    profile_writer_close(writer);
    size_t size_bytes = out->ends[INTERVALS - 1];
    assert_int_equal(pread(out->descriptor, arraddnptr(out->bytes, size_bytes), size_bytes, 0),
                     size_bytes);
}

static void recording_free(struct recording *recording)
{
    profile_free(&recording->profile);
    arrfree(recording->bytes);
    close(recording->descriptor);
}

static size_t intervals_before(const struct recording *recording, size_t offset)
{
    size_t count = 0;
    while (count < INTERVALS && recording->ends[count] <= offset)
        count++;
    return count;
}

static void assert_loads_the_same(const struct recording *recording)
{
    struct profile read;
    struct error err;
    assert_true(profile_load(&read, recording->path, &err));
    assert_same_profile(&read, &recording->profile);
    profile_free(&read);
}

static const char *last_gap(const struct profile *profile)
{
    return profile->gaps ? profile->strings[arrlast(profile->gaps).text] : "";
}

static void every_field_survives_appending_and_saving(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 100; seed++) {
        struct recording recording;
        struct error err;
        record(&recording, seed);
        assert_loads_the_same(&recording);
        assert_true(profile_save(&recording.profile, recording.path, &err));
        assert_loads_the_same(&recording);
        recording_free(&recording);
    }
}

static void tables_too_long_for_one_chunk_survive(void **state)
{
    (void)state;
    struct recording recording;
    struct error err;
    record(&recording, 1);
    struct profile *profile = &recording.profile;
    for (uint64_t i = 0; i < 300000; i++) {
        if (i < 10000)
            arrput(profile->strings, memory_format("name %lu", i));
        arrput(profile->frames, ((struct frame){.function = arrlenu(profile->strings) - 1}));
        struct stack stack = {arrlenu(profile->frames) - 1, below(arrlenu(profile->stacks))};
        arrput(profile->stacks, stack);
    }
    profile->session.command = arrlenu(profile->strings) - 1;
    assert_true(profile_save(profile, recording.path, &err));
    assert_loads_the_same(&recording);
    recording_free(&recording);
}

static void a_file_cut_at_any_byte_gives_its_whole_intervals_and_says_so(void **state)
{
    (void)state;
    struct recording recording;
    record(&recording, 2);
    for (size_t size = 0; size < arrlenu(recording.bytes); size++) {
        struct profile read;
        struct error err;
        size_t whole = intervals_before(&recording, size);
        assert_int_equal(profile_parse(&read, recording.bytes, size, "p", &err), whole > 0);
        if (!whole) {
            assert_non_null(strstr(err.message, size ? "cut short" : "empty"));
            continue;
        }
        assert_first_intervals(&read, &recording.profile, whole);
        assert_non_null(strstr(last_gap(&read), "cut short"));
        profile_free(&read);
    }
    recording_free(&recording);
}

static void a_flipped_bit_never_changes_a_figure_or_goes_unreported(void **state)
{
    (void)state;
    struct recording recording;
    record(&recording, 3);
    size_t size = arrlenu(recording.bytes);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        struct profile read;
        struct error err;
        size_t sound = intervals_before(&recording, bit / 8);
        recording.bytes[bit / 8] ^= 1 << bit % 8;
        if (profile_parse(&read, recording.bytes, size, "p", &err)) {
            assert_in_range(arrlenu(read.intervals), sound, INTERVALS);
            assert_first_intervals(&read, &recording.profile, arrlenu(read.intervals));
            /* zstd has a few bits that mean nothing. */
            if (!strstr(last_gap(&read), "damaged"))
                assert_same_profile(&read, &recording.profile);
            profile_free(&read);
        } else {
            assert_int_equal(sound, 0);
        }
        recording.bytes[bit / 8] ^= 1 << bit % 8;
    }
    recording_free(&recording);
}

static void a_missing_chunk_is_noticed_by_its_number(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 20; seed++) {
        struct recording recording;
        record(&recording, seed);
        arrdeln(recording.bytes, recording.ends[0], recording.ends[1] - recording.ends[0]);
        struct profile read;
        struct error err;
        assert_true(profile_parse(&read, recording.bytes, arrlenu(recording.bytes), "p", &err));
        assert_first_intervals(&read, &recording.profile, 1);
        assert_non_null(strstr(last_gap(&read), "a chunk missing"));
        profile_free(&read);
        recording_free(&recording);
    }
}

static void late_changes_to_thousands_of_processes_are_all_written(void **state)
{
    (void)state;
    enum { PROCESSES = 3000 };
    struct recording recording;
    struct error err;
    record(&recording, 4);
    struct profile *profile = &recording.profile;
    struct profile_writer *writer = profile_writer_open(recording.path, &err);
    for (int i = 0; i < PROCESSES; i++)
        arrput(profile->processes, (struct process){.pid = (uint64_t)i});
    for (int i = 0; i < INTERVALS; i++) {
        arreach (process, profile->processes)
            process->end_code++;
        profile->session.is_finished = i == INTERVALS - 1;
        assert_true(profile_writer_append(writer, profile, &profile->intervals[i], 1, &err));
    }
    profile_writer_close(writer);
    assert_loads_the_same(&recording);
    recording_free(&recording);
}

static void assert_refused(const void *bytes, size_t size_bytes, const char *words)
{
    struct profile read;
    struct error err;
    assert_false(profile_parse(&read, bytes, size_bytes, "p", &err));
    if (!strstr(err.message, words))
        fail_msg("'%s' does not say '%s'", err.message, words);
}

static void other_files_and_later_formats_are_named(void **state)
{
    (void)state;
    assert_refused("let () = print_newline ()\n", 26, "not a gcblame profile");
    struct file_header later = current_file_header;
    later.version++;
    assert_refused(&later, sizeof later, "upgrade gcblame");

    struct profile read;
    struct error err;
    assert_false(profile_load(&read, "/dev/zero", &err));
    assert_non_null(strstr(err.message, "not a gcblame profile"));
}

/* The rest build files by hand, from what docs/profile-format.md says. */

#define TABLE(column_count, ...)                                                                   \
    &(Gcb__Table)                                                                                  \
    {                                                                                              \
        PROTOBUF_C_MESSAGE_INIT(&gcb__table__descriptor), column_count,                            \
            COUNT_OF(((uint64_t[]){__VA_ARGS__})), ((uint64_t[]){__VA_ARGS__})                     \
    }

static void append_frame(uint8_t **file, const void *packed, size_t packed_bytes, int copies)
{
    if (!*file)
        memcpy(arraddnptr(*file, 20), "\x5b\x2a\x4d\x18\x0c\0\0\0gcblame\0\x01\0\0", 20);
    size_t room_bytes = ZSTD_compressBound(packed_bytes);
    void *frame = memory_zeroed(room_bytes, 1);
    size_t frame_bytes = ZSTD_compress(frame, room_bytes, packed, packed_bytes, 1);
    while (copies--)
        memcpy(arraddnptr(*file, frame_bytes), frame, frame_bytes);
    free(frame);
}

/* A finished chunk with one string, frame, stack and process, and an interval of these tables. */
static void append_chunk(uint8_t **file, Gcb__Table **tables, size_t count)
{
    Gcb__Interval interval = GCB__INTERVAL__INIT, *intervals = &interval;
    interval.tables = tables;
    interval.n_tables = count;
    Gcb__Chunk chunk = GCB__CHUNK__INIT;
    chunk.session = TABLE(4, 1, 0, 0, 1);
    chunk.strings = (char *[]){"A.\x1b[2J\xff"};
    chunk.frames = TABLE(1, 1);
    chunk.stacks = TABLE(2, 1, 1);
    chunk.processes = TABLE(1, 42);
    chunk.process_indexes = (uint64_t[]){0};
    chunk.intervals = &intervals;
    chunk.n_strings = chunk.n_process_indexes = chunk.n_intervals = 1;
    uint8_t *packed = memory_zeroed(gcb__chunk__get_packed_size(&chunk), 1);
    append_frame(file, packed, gcb__chunk__pack(&chunk, packed), 1);
    free(packed);
}

static void missing_columns_read_as_zero_and_later_ones_are_skipped(void **state)
{
    (void)state;
    Gcb__Table none = GCB__TABLE__INIT;
    Gcb__Table *tables[64] = {TABLE(4, 0, 10, 20, 7), &none,
                              TABLE(8, 1, 1, 0, 0, 30, 31, 40, 41, 50, 51, 60, 61, 70, 71, 99, 99)};
    for (size_t i = 3; i < COUNT_OF(tables); i++)
        tables[i] = &none;
    tables[COUNT_OF(tables) - 1] = TABLE(1, 99);

    for (size_t count = 3; count <= COUNT_OF(tables); count++) {
        uint8_t *file = NULL;
        append_chunk(&file, tables, count);
        struct profile read;
        struct error err;
        assert_true(profile_parse(&read, file, arrlenu(file), "p", &err));
        assert_string_equal(last_gap(&read), "");
        assert_string_equal(read.strings[1], "A.\\x1b[2J\\xff");
        struct usage usage = {.start_ns = 10, .end_ns = 20, .cpu_ns = 7};
        assert_memory_equal(&read.intervals[0].usage, &usage, sizeof usage);
        struct site_words sites[] = {{1, 0, 30, 40, 50, 60, 70}, {1, 0, 31, 41, 51, 61, 71}};
        assert_int_equal(arrlenu(read.intervals[0].sites), 2);
        assert_memory_equal(read.intervals[0].sites, sites, sizeof sites);
        profile_free(&read);
        arrfree(file);
    }
}

static void rows_that_point_nowhere_are_damage(void **state)
{
    (void)state;
    Gcb__Table *good = TABLE(1, 0), *none = &(Gcb__Table)GCB__TABLE__INIT;
    Gcb__Table *cases[][3] = {
        {TABLE(1, 1), none, none},                   /* no such process */
        {TABLE(3, 0, 20, 10), none, none},           /* ends before it starts */
        {TABLE(1, 0, 0), none, none},                /* two rows of usage */
        {good, TABLE(1, PROCESS_MAX_DOMAINS), none}, /* no such domain */
        {good, none, TABLE(1, 2)},                   /* no such stack */
        {good, none, TABLE(1, 0)},                   /* a site with no frame */
        {good, none, TABLE(2, 1, 1, 0)},             /* half a row */
        {good, none, TABLE(0, 1)},
        {good, TABLE(TABLE_MAX_COLUMNS + 1, [TABLE_MAX_COLUMNS] = 0), none},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint8_t *file = NULL;
        append_chunk(&file, cases[i], 3);
        assert_refused(file, arrlenu(file), "damaged");
        arrfree(file);
    }
}

/* Sound chunks of a chosen size: a session of one cell, then a field that no release has. */
static void append_padding(uint8_t **file, size_t size_bytes, int copies)
{
    uint8_t *packed = memory_zeroed(size_bytes, 1);
    size_t rest = size_bytes - 12;
    const uint8_t start[12] = {
        0x0a,      5, 0x08, 1, 0x12, 1, 0, 0x7a, rest | 0x80, rest >> 7 | 0x80, rest >> 14 | 0x80,
        rest >> 21};
    append_frame(file, memcpy(packed, start, sizeof start), size_bytes, copies);
    free(packed);
}

static void a_chunk_is_read_up_to_its_limit_and_no_further(void **state)
{
    (void)state;
    for (size_t excess = 0; excess <= 1; excess++) {
        Gcb__Table *usage = TABLE(1, 0);
        uint8_t *file = NULL;
        append_chunk(&file, &usage, 1);
        append_padding(&file, CHUNK_MAX_BYTES + excess, 1);
        struct profile read;
        struct error err;
        assert_true(profile_parse(&read, file, arrlenu(file), "p", &err));
        assert_int_equal(strstr(last_gap(&read), "damaged") != NULL, excess);
        profile_free(&read);
        arrfree(file);
    }
}

static void a_small_file_that_expands_past_the_limit_is_refused(void **state)
{
    (void)state;
    Gcb__Table domains = GCB__TABLE__INIT, *tables[] = {TABLE(1, 0), &domains};
    domains.columns = 1;
    domains.n_cells = PROFILE_MAX_LOADED_BYTES / sizeof(struct domain_usage) + 1;
    domains.cells = memory_zeroed(domains.n_cells, sizeof *domains.cells);
    uint8_t *file = NULL;
    append_chunk(&file, tables, 2);
    assert_in_range(arrlenu(file), 1, 10000);
    assert_refused(file, arrlenu(file), "limit of 4 GB");
    arrfree(file);
    free(domains.cells);
}

/* Each would fill memory or take minutes before one row was counted. */
static void chunks_full_of_nothing_are_refused(void **state)
{
    (void)state;
    uint8_t *file = NULL, *packed = memory_zeroed(CHUNK_MAX_BYTES, 1);
    for (size_t i = 0; i < CHUNK_MAX_BYTES; i += 2)
        packed[i] = 8 << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED; /* an empty interval */
    append_frame(&file, packed, CHUNK_MAX_BYTES, 1);
    assert_refused(file, arrlenu(file), "damaged");
    arrfree(file);

    append_padding(&file, 1 << 16, 1 << 20);
    assert_refused(file, arrlenu(file), "limit of 4 GB");
    arrfree(file);
    free(packed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_survives_appending_and_saving),
        cmocka_unit_test(tables_too_long_for_one_chunk_survive),
        cmocka_unit_test(a_file_cut_at_any_byte_gives_its_whole_intervals_and_says_so),
        cmocka_unit_test(a_flipped_bit_never_changes_a_figure_or_goes_unreported),
        cmocka_unit_test(a_missing_chunk_is_noticed_by_its_number),
        cmocka_unit_test(late_changes_to_thousands_of_processes_are_all_written),
        cmocka_unit_test(other_files_and_later_formats_are_named),
        cmocka_unit_test(missing_columns_read_as_zero_and_later_ones_are_skipped),
        cmocka_unit_test(rows_that_point_nowhere_are_damage),
        cmocka_unit_test(a_chunk_is_read_up_to_its_limit_and_no_further),
        cmocka_unit_test(a_small_file_that_expands_past_the_limit_is_refused),
        cmocka_unit_test(chunks_full_of_nothing_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
