/* Programs for the search to tune, whose true costs are known and follow other laws than the
 * model's. */
#pragma once

#include "base/containers.h"
#include "base/macros.h"
#include "tune/search.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum { DEFAULT_WORDS = 256 << 10, MEGA = 1 << 20, TRIES = 200 };

struct program {
    /* Seconds with the default setting, beside one second of the program's own. */
    double minor_s, major_s, compaction_s, off_heap_s;
    double live_bytes;
    double noise;               /* standard deviation of the logarithm of the machine's speed */
    bool has_slow_spells;       /* in which the machine takes 1.6 times as long */
    double batch_words;         /* if set, all survives a minor heap that is smaller than this */
    double heap_step_bytes;     /* if set, the heap grows to this and no further */
    bool gains_nothing;         /* the program slows by as much as its GC speeds up */
    bool keeps_everything;      /* so only the speed of copying depends on s */
    bool is_ocaml_4;            /* has O and a */
    uint64_t forced_words;      /* it always sets s */
    uint64_t polite_words;      /* it sets s unless the variable is set */
    uint64_t fails_above_words; /* of s */
    size_t runs_that_work;      /* later ones have nothing to do */
    size_t stop_after_runs;

    unsigned random;
    bool is_slow;
    size_t runs;
    size_t own_went_first;
    size_t last_round;
};

static const struct program compiler = {
    .minor_s = 0.3, .major_s = 0.5, .live_bytes = 30e6, .noise = 0.03};

static inline double gaussian(unsigned *random)
{
    double radius = sqrt(-2 * log((rand_r(random) + 1.0) / (RAND_MAX + 1.0)));
    return radius * cos(2 * M_PI * rand_r(random) / RAND_MAX);
}

static inline struct setting in_force(const struct program *program, const struct setting *asked)
{
    struct setting setting = setting_empty();
    setting.values[KNOB_MINOR_HEAP] = DEFAULT_WORDS;
    setting.values[KNOB_SPACE_OVERHEAD] = 120;
    setting.values[KNOB_CUSTOM_MAJOR] = 44;
    if (program->is_ocaml_4) {
        setting.values[KNOB_MAX_OVERHEAD] = 500;
        setting.values[KNOB_POLICY] = 2;
    }
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        if (asked->values[knob] != PARAMETER_ABSENT)
            setting.values[knob] = asked->values[knob];
    if (program->polite_words && setting_is_empty(asked))
        setting.values[KNOB_MINOR_HEAP] = program->polite_words;
    if (program->forced_words)
        setting.values[KNOB_MINOR_HEAP] = program->forced_words;
    return setting;
}

static inline struct run true_run(const struct program *program, const struct setting *asked)
{
    struct run run = {.in_force = in_force(program, asked), .minor_words = 1e9, .domains = 1};
    const uint64_t *values = run.in_force.values;
    double young = (double)values[KNOB_MINOR_HEAP] / DEFAULT_WORDS;
    double overhead = (double)values[KNOB_SPACE_OVERHEAD];
    double survival = program->keeps_everything ? 1 : 0.4 + 0.6 / sqrt(young);
    if (program->batch_words)
        survival = (double)values[KNOB_MINOR_HEAP] < program->batch_words ? 1 : 0.3;
    double copying = program->keeps_everything && young < 0.5 ? 0.5 : 1;
    run.cost_ns[COST_MINOR] = 1e9 * program->minor_s * survival * copying;
    run.cost_ns[COST_MAJOR] = 1e9 * program->major_s * survival * (0.2 + 96 / overhead);
    run.cost_ns[COST_COMPACTION] =
        values[KNOB_MAX_OVERHEAD] == 500 ? 1e9 * program->compaction_s : 0;
    run.cost_ns[COST_OFF_HEAP_MAJOR] =
        1e9 * program->off_heap_s * 44 / (double)values[KNOB_CUSTOM_MAJOR];
    for (int cost = 0; cost < COST_COUNT; cost++)
        run.gc_ns += run.cost_ns[cost];
    run.cpu_ns = program->gains_nothing ? 1e9 * (1 + program->minor_s + program->major_s)
                                        : run.gc_ns + 1e9 * (1 + 0.2 * young / (young + 40));
    double heap_bytes = program->live_bytes * (1 + overhead / 150);
    if (program->heap_step_bytes)
        heap_bytes = fmin(heap_bytes, program->heap_step_bytes);
    run.peak_bytes = 10e6 + 8.0 * (double)values[KNOB_MINOR_HEAP] + heap_bytes;
    run.pause_p99_ns = run.pause_max_ns = 2e6 * young * survival;
    if (program->fails_above_words && values[KNOB_MINOR_HEAP] > program->fails_above_words)
        run.exit_status = 2;
    return run;
}

/* A spell lasts about half a run, and may go on into the next. */
static inline double slowness(struct program *program)
{
    enum { MOMENTS = 10 };
    double sum = 0;
    for (int moment = 0; moment < MOMENTS; moment++) {
        program->is_slow ^= rand_r(&program->random) % (MOMENTS / 2) == 0;
        sum += program->is_slow ? 1.6 : 1;
    }
    return sum / MOMENTS;
}

static inline bool simulate(void *context, const struct search_step *step, struct run *run)
{
    struct program *program = context;
    if (program->stop_after_runs && program->runs == program->stop_after_runs)
        return false;
    program->runs++;
    program->own_went_first += step->round > program->last_round && setting_is_empty(step->asked);
    program->last_round = MAX(step->round, program->last_round);

    *run = true_run(program, step->asked);
    double speed = exp(program->noise * gaussian(&program->random));
    if (program->has_slow_spells)
        speed *= slowness(program);
    double gc_speed = speed * exp(program->noise / 4 * gaussian(&program->random));
    run->cpu_ns = (run->cpu_ns - run->gc_ns) * speed + run->gc_ns * gc_speed;
    run->gc_ns *= gc_speed;
    for (int cost = 0; cost < COST_COUNT; cost++)
        run->cost_ns[cost] *= gc_speed;
    run->pause_p99_ns *= gc_speed;
    run->elapsed_ns = run->cpu_ns;
    if (program->runs_that_work && program->runs > program->runs_that_work)
        run->minor_words = 1000;
    return true;
}

static inline struct tuning tune(struct program *program, struct search_options options,
                                 unsigned seed)
{
    struct tuning tuning;
    program->random = seed * 2654435761U;
    options.seed = seed * 40503;
    options.budget_ns = options.budget_ns ? options.budget_ns : 60e9;
    options.run = simulate;
    options.context = program;
    search_run(&options, &tuning);
    return tuning;
}

/* The true run of the advice, or of the user's own setting if there is none. */
static inline struct run advised_run(struct program program, struct search_options options,
                                     unsigned seed)
{
    struct tuning tuning = tune(&program, options, seed);
    const struct trial *advice = tuning_best(&tuning, VERDICT_GAIN);
    struct run run = true_run(&program, &(advice ? advice : tuning.trials)->asked);
    tuning_free(&tuning);
    return run;
}

static inline struct run default_run(const struct program *program)
{
    struct setting empty = setting_empty();
    return true_run(program, &empty);
}

static inline double best_of_grid_ns(const struct program *program)
{
    struct run own = default_run(program);
    double best_ns = own.cpu_ns;
    struct setting asked = setting_empty();
    for (uint64_t words = DEFAULT_WORDS; words <= 32 * MEGA; words *= 2) {
        for (uint64_t overhead = 80; overhead <= 800; overhead += 40) {
            asked.values[KNOB_MINOR_HEAP] = words;
            asked.values[KNOB_SPACE_OVERHEAD] = overhead;
            struct run run = true_run(program, &asked);
            if (run.peak_bytes <= 2 * own.peak_bytes)
                best_ns = fmin(best_ns, run.cpu_ns);
        }
    }
    return best_ns;
}
