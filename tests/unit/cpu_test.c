/* The unwinder on this program's own frames and on garbage, and the arithmetic of events. */
#include "base/containers.h"
#include "collect/cpu_reader.h"
#include "collect/event_reader.h"
#include "profile/validate.h"
#include "record/event_names.h"
#include "unwind/cfi.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <cmocka.h>

static enum cfi_result step(struct native_frame *frame, struct peek *peek)
{
    struct dl_find_object object;
    struct cfi_scratch scratch;
    if (_dl_find_object((void *)native_frame_instruction(frame), &object) != 0)
        return CFI_UNKNOWN;
    return cfi_step(frame, (uintptr_t)object.dlfo_eh_frame, peek, &scratch);
}

static void a_walk_finds_the_callers_that_libc_finds(void **state)
{
    (void)state;
    void *expected[64];
    int count = backtrace(expected, COUNT_OF(expected));
    ucontext_t context;
    getcontext(&context);
    struct native_frame frame = native_frame_of_context(&context);
    struct peek peek = {0};
    uintptr_t found[64];
    int steps = 0;
    enum cfi_result result;
    while ((result = step(&frame, &peek)) == CFI_STEPPED && steps < 64)
        found[steps++] = frame.registers[REGISTER_PC];
    assert_int_equal(result, CFI_OUTERMOST);
    assert_in_range(steps, 3, count - 1);
    for (int i = 1; i <= steps; i++)
        assert_int_equal(found[steps - i], (uintptr_t)expected[count - i]);
}

static void only_mapped_and_readable_memory_is_read(void **state)
{
    (void)state;
    enum { PAGE = SMALLEST_PAGE_BYTES };
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages[PAGE - 8] = 42;
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    struct peek peek = {0};
    uintptr_t word, edge = (uintptr_t)pages + PAGE;
    assert_int_equal(peek_word(&peek, edge - 8), 42);
    const uintptr_t unreadable[] = {0, 8, edge - 7, edge, 1ULL << 47, UINTPTR_MAX - 3};
    for (size_t i = 0; i < COUNT_OF(unreadable); i++)
        assert_false(peek_bytes(&peek, unreadable[i], &word, sizeof word));
    munmap(pages, 2 * PAGE);
}

/* Tables of random bytes, behind a header that leads to them, and next to an unreadable page. */
static void no_table_and_no_registers_make_a_step_fault(void **state)
{
    (void)state;
    enum { PAGE = SMALLEST_PAGE_BYTES };
    static const uint8_t start[] = {1,    0x1b, 3,    0x3b, 0, 0,    0,  0,  1, 0,    0,
                                    0,    0,    0,    0,    0, 44,   0,  0,  0, /* index */
                                    20,   0,    0,    0,    0, 0,    0,  0,  1, 'z',  'R',
                                    0,    1,    0x78, 16,   1, 0x1b, 12, 7,  8, 0x90, /* common */
                                    1,    0,    0,    40,   0, 0,    0,  28, 0, 0,    0,
                                    0xcc, 0xff, 0xff, 0xff, 0, 1,    0,  0,  0}; /* function */
    uint8_t *pages =
        mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    uint8_t *table = pages + PAGE - 88;
    unsigned short seed[3] = {1, 2, 3};
    int stepped = 0;
    for (int round = 0; round < 100000; round++) {
        memset(table, 0, 88);
        memcpy(table, start, sizeof start);
        for (int changes = round % 8; changes > 0; changes--)
            table[nrand48(seed) % 88] = (uint8_t)nrand48(seed);
        struct native_frame frame = {.is_interrupted = true};
        for (int i = 0; i < REGISTER_COUNT; i++)
            frame.registers[i] = (uintptr_t)table + (uintptr_t)(nrand48(seed) % 128);
        struct cfi_scratch scratch;
        stepped += cfi_step(&frame, (uintptr_t)table, &(struct peek){0}, &scratch) == CFI_STEPPED;
    }
    assert_in_range(stepped, 1000, 99000);
    munmap(pages, 2 * PAGE);
}

static void a_damaged_ring_is_refused_or_gives_a_valid_interval(void **state)
{
    (void)state;
    static struct shared_cpu shared;
    struct profile profile;
    profile_init(&profile);
    arrput(profile.processes, (struct process){0});
    struct stack_builder builder = {.profile = &profile, .binaries = &(struct binaries){0}};
    struct cpu_recording recording = {0};
    struct cpu_reader reader = {0};
    unsigned short seed[3] = {4, 5, 6};
    uint64_t written_bytes = 0;
    int accepted = 0;
    for (int round = 0; round < 5000; round++) {
        struct {
            struct cpu_object_record object;
            char path[8];
            struct cpu_sample_record sample;
            uint64_t items[2];
        } records = {{CPU_RECORD_OBJECT, 1, 100, 200, 0, 0, 0, 0},
                     "/none",
                     {CPU_RECORD_SAMPLE, 2, 1000, (uint32_t)round % (CPU_IN_PROGRAM + 1),
                      round % 3 == 0, false},
                     {150, 300}};
        for (int changes = round % 4; changes > 0; changes--)
            ((uint8_t *)&records)[(size_t)nrand48(seed) % sizeof records] = (uint8_t)nrand48(seed);
        assert_true(ring_push(&shared.ring, &written_bytes, &records, sizeof records, NULL, 0));
        struct open_interval open = {0};
        bool is_accepted = cpu_reader_drain(
            &reader, &shared, &(struct cpu_destination){&recording, &builder, &open, getpid()});
        struct interval rows = open_interval_take(&open);
        assert_true(interval_is_valid(&profile, &rows));
        assert_true(round % 4 || (is_accepted && rows.cpu_samples->weight == 1000));
        accepted += is_accepted;
        interval_free(&rows);
    }
    assert_in_range(accepted, 1250, 4500);
    cpu_reader_free(&reader);
    stack_builder_free(&builder);
    cpu_recording_finish(&recording, &profile);
    profile_free(&profile);
}

static void a_counter_that_ran_part_of_the_time_is_scaled(void **state)
{
    (void)state;
    assert_int_equal(event_value_scaled((struct event_value){300, 1000, 250}), 1200);
    assert_int_equal(event_value_scaled((struct event_value){300, 1000, 1000}), 300);
    assert_int_equal(event_value_scaled((struct event_value){0, 1000, 0}), 0);
    assert_int_equal(event_value_scaled((struct event_value){1ULL << 50, 3ULL << 50, 1ULL << 50}),
                     3ULL << 50);
}

/* The numbers are those that `perf stat -vv` prints. */
static void names_give_the_codes_that_perf_gives(void **state)
{
    (void)state;
    static const struct {
        const char *text, *name;
        struct event_kind kind;
    } cases[] = {
        {"Cache-Misses", "cache-misses", {3, 0, false}},
        {"cpu-cycles:u", "cycles", {0, 0, true}},
        {"faults", "page-faults", {2, 1, false}},
        {"llc-load-misses", "LLC-load-misses", {0x10002, 3, false}},
        {"dTLB-stores", "dTLB-stores", {0x103, 3, false}},
        {"r01c2", "r01c2", {0x1c2, 4, false}},
    };
    struct event_kind kind;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = event_name_parse(cases[i].text, &kind);
        assert_string_equal(name, cases[i].name);
        assert_memory_equal(&kind, &cases[i].kind, sizeof kind);
        free(name);
    }
    const char *unknown[] = {"", ":u", "r", "rxyz", "cycles:k", "LLC-"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_null(event_name_parse(unknown[i], &kind));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_finds_the_callers_that_libc_finds),
        cmocka_unit_test(only_mapped_and_readable_memory_is_read),
        cmocka_unit_test(no_table_and_no_registers_make_a_step_fault),
        cmocka_unit_test(a_damaged_ring_is_refused_or_gives_a_valid_interval),
        cmocka_unit_test(a_counter_that_ran_part_of_the_time_is_scaled),
        cmocka_unit_test(names_give_the_codes_that_perf_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
