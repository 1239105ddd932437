/* Recordings made up by a test, whose true answers are known by arithmetic. */
#pragma once

#include "analysis/groups.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum { MILLION = 1000000, CELL_WORDS = 3 };

#define assert_near(value, truth, tolerance) assert_true(fabs((value) - (truth)) <= (tolerance))

struct fixture {
    struct profile profile;
    struct analysis analysis;
    struct groups groups;
    unsigned random;
};

static inline void start(struct fixture *f)
{
    profile_init(&f->profile);
    f->profile.session.has_lines = 1;
    arrput(f->profile.processes, (struct process){.status = PROCESS_LINES});
}

static inline void stop(struct fixture *f)
{
    groups_free(&f->groups);
    analysis_free(&f->analysis);
    profile_free(&f->profile);
}

static inline int set_up(void **state)
{
    *state = memory_zeroed(1, sizeof(struct fixture));
    start(*state);
    return 0;
}

static inline int tear_down(void **state)
{
    stop(*state);
    free(*state);
    return 0;
}

static inline uint64_t call(struct fixture *f, uint64_t caller, const char *function)
{
    struct frame frame = {.function = profile_intern_string(&f->profile, function),
                          .file = profile_intern_string(&f->profile, "a.ml")};
    frame.line = frame.function; /* one of its own */
    return profile_intern_stack(&f->profile, profile_intern_frame(&f->profile, frame), caller);
}

/* From names with spaces between, outermost first. */
static inline uint64_t stack_of(struct fixture *f, const char *path)
{
    char *copy = memory_format("%s", path);
    uint64_t stack = 0;
    for (char *rest = copy, *name; (name = strsep(&rest, " "));)
        stack = call(f, stack, name);
    free(copy);
    return stack;
}

/* The next second, on one domain. */
static inline struct interval *add_interval(struct fixture *f)
{
    uint64_t start_ns = arrlenu(f->profile.intervals) * NS_PER_S;
    struct interval interval = {
        .usage = {.start_ns = start_ns, .end_ns = start_ns + NS_PER_S, .cpu_ns = NS_PER_S}};
    arrput(interval.domains, (struct domain_usage){0});
    arrput(f->profile.intervals, interval);
    return &arrlast(f->profile.intervals);
}

static inline double uniform(struct fixture *f)
{
    return (rand_r(&f->random) + 1.0) / (RAND_MAX + 2.0);
}

/* Allocates cells in the last interval, and samples one in `gap` at random. */
static inline void allocate(struct fixture *f, const char *path, uint64_t cells, double survival,
                            uint64_t gap)
{
    const char *leaf = strrchr(path, ' ');
    uint64_t site = stack_of(f, leaf ? leaf + 1 : path);
    uint64_t stack = stack_of(f, path);
    struct interval *interval = &arrlast(f->profile.intervals);
    arrput(interval->sites, ((struct site_words){.site = site, .minor_words = cells * CELL_WORDS}));
    interval->domains[0].minor_words += cells * CELL_WORDS;
    interval->domains[0].promoted_words += (uint64_t)((double)cells * survival) * CELL_WORDS;
    for (double at = 0;
         (at += 1 + floor(log(uniform(f)) / log1p(-1.0 / (double)gap))) <= (double)cells;) {
        enum sample_fate fate = uniform(f) < survival ? FATE_MAJOR : FATE_DIED_YOUNG;
        arrput(interval->samples, ((struct sample){stack, site, SAMPLE_MINOR, fate, SHAPE_OTHER,
                                                   gap * CELL_WORDS, CELL_WORDS, CELL_WORDS, 0}));
    }
}

static inline void collect(struct fixture *f, const char *path, enum gc_reason reason,
                           enum gc_phase phase, uint64_t ms)
{
    struct trigger trigger = {.stack = stack_of(f, path), .reason = reason, .pauses = 1};
    trigger.minor_collections = phase == PHASE_MINOR;
    trigger.phase_cpu_ns[phase] = ms * NS_PER_MS;
    struct interval *interval = &arrlast(f->profile.intervals);
    arrput(interval->triggers, trigger);
    interval->domains[0].phase_cpu_ns[phase] += ms * NS_PER_MS;
    interval->usage.minor_collections += trigger.minor_collections;
}

static inline void analyse(struct fixture *f, enum grouping grouping, struct selection selection)
{
    struct error err;
    groups_free(&f->groups);
    analysis_free(&f->analysis);
    assert_true(analysis_run(&f->analysis, &f->profile, &selection, &err));
    groups_compute(&f->groups, &f->analysis, grouping);
}

static inline const struct group *row(const struct fixture *f, const char *name)
{
    const struct group *found = groups_find(&f->groups, name);
    assert_non_null(found);
    return found;
}

static inline double blame_of(const struct fixture *f, const char *name)
{
    return analysis_share(&f->analysis, &row(f, name)->self, METRIC_GC_NS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
