#include "serve/stack_sums.h"

#include "base/containers.h"
#include "base/macros.h"

enum { FLOW_COUNT = STACK_SUMS_METRICS - 1, LIVE = FLOW_COUNT };

static const enum metric metrics[STACK_SUMS_METRICS] = {
    METRIC_WORDS, METRIC_PROMOTED_WORDS,     METRIC_OFF_HEAP_BYTES, METRIC_GC_NS,
    METRIC_CPU,   [LIVE] = METRIC_LIVE_WORDS};

void batch_compute(struct batch *out, const struct analysis *analysis)
{
    const struct summary *summary = &analysis->summary;
    *out = (struct batch){.from_ns = summary->from_ns,
                          .to_ns = summary->to_ns,
                          .cpu_samples = summary->totals.cpu_samples,
                          .probes = summary->totals.probes};
    stack_table_compute(&out->table, analysis, metrics, FLOW_COUNT);
}

static uint64_t root_named(struct profile *profile, const char *name)
{
    struct frame frame = {.function = profile_intern_string(profile, name), .kind = FRAME_CUT};
    return profile_intern_stack(profile, profile_intern_frame(profile, frame), 0);
}

/* The innermost frame of `stack`, and those that it is inlined into, on top of `root`. */
static uint64_t site_on_root(struct profile *profile, uint64_t stack, uint64_t root)
{
    if (!stack)
        return root;
    struct stack top = profile->stacks[stack];
    bool is_inlined = profile->frames[top.frame].is_inlined;
    uint64_t caller = site_on_root(profile, is_inlined ? top.caller : 0, root);
    return profile_intern_stack(profile, top.frame, caller);
}

static int64_t *figures_of(struct stack_sums *sums, struct profile *profile, uint64_t stack)
{
    if (hmgeti(sums->rows, stack) < 0 && hmlen(sums->rows) >= STACK_SUMS_MAX_STACKS)
        stack = site_on_root(profile, stack, root_named(profile, "(too many stacks)"));
    if (hmgeti(sums->rows, stack) < 0)
        hmputs(sums->rows, ((struct stack_sum){.key = stack}));
    return hmgetp(sums->rows, stack)->figures;
}

void stack_sums_add(struct stack_sums *sums, struct profile *profile, const struct batch *batch)
{
    if (!sums->to_ns)
        sums->from_ns = batch->from_ns;
    sums->to_ns = MAX(sums->to_ns, batch->to_ns);
    sums->cpu_samples += batch->cpu_samples;
    sums->probes += batch->probes;
    arreach (entry, batch->table.entries) {
        uint64_t stack = entry->stack;
        if (entry->root)
            stack = site_on_root(profile, stack, root_named(profile, entry->root));
        int64_t *figures = figures_of(sums, profile, stack);
        for (int m = 0; m < FLOW_COUNT; m++)
            figures[m] += stack_table_figures(&batch->table, entry)[m];
    }
}

void stack_sums_add_live(struct stack_sums *sums, const struct monitor *monitor, int sign)
{
    arreach (census, monitor->censuses)
        arreach (live, census->live)
            figures_of(sums, monitor->profile, live->stack)[LIVE] += sign * (int64_t)live->words;
}

void stack_sums_analysis(struct analysis *out, const struct stack_sums *sums,
                         const struct monitor *monitor, int sign)
{
    *out = (struct analysis){
        .profile = monitor->profile,
        .summary = {.from_ns = sums->from_ns,
                    .to_ns = sums->to_ns,
                    .has_lines = true,
                    .totals = {.cpu_samples = sums->cpu_samples, .probes = sums->probes}}};
    arreach (each, monitor->profile->processes)
        out->summary.is_sampled |= each->is_sampled != 0;
    const struct process *process = monitor_main_process(monitor);
    if (process)
        arrput(out->summary.programs, (struct program_totals){.program = process->program});
    for (ptrdiff_t i = 0; i < hmlen(sums->rows); i++) {
        struct stack_cost row = {.stack = sums->rows[i].key};
        bool has_some = false;
        for (int m = 0; m < STACK_SUMS_METRICS; m++) {
            int64_t figure = MAX(sign * sums->rows[i].figures[m], 0);
            /* A cost stores words as minor or direct, and only their sum is wanted. */
            row.cost.value[metrics[m] == METRIC_WORDS ? METRIC_MINOR_WORDS : metrics[m]] =
                (double)figure;
            has_some |= figure > 0;
        }
        if (has_some) {
            arrput(out->stacks, row);
            cost_add(&out->whole, &row.cost);
        }
    }
    out->focused = out->whole;
}

void stack_sums_free(struct stack_sums *sums)
{
    hmfree(sums->rows);
    *sums = (struct stack_sums){0};
}
