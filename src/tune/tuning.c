#include "tune/tuning.h"

#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* The first run may have had cold caches. */
double tuning_run_ns(const struct tuning *tuning)
{
    double later_ns = tuning->elapsed_ns - tuning->trials[0].screening.elapsed_ns;
    return fmax(tuning->runs > 1 ? later_ns / (double)(tuning->runs - 1) : tuning->elapsed_ns, 1);
}

/* The finalists share a 5% risk that one of them shows a gain that it does not have. */
double tuning_risk(const struct tuning *tuning)
{
    return 0.05 / (double)MAX(tuning->finalists, 1);
}

/* A run with no pause counts as one with very short pauses. */
static double measure(const struct run *run, enum goal goal)
{
    return goal == GOAL_CPU ? run->cpu_ns : fmax(run->pause_p99_ns, 1000);
}

struct estimate trial_ratio(const struct trial *trial, const struct trial *reference,
                            enum goal goal, double risk)
{
    double *ratios = NULL;
    for (ptrdiff_t i = 0; i < MIN(arrlen(trial->rounds), arrlen(reference->rounds)); i++)
        arrput(ratios, measure(&trial->rounds[i], goal) / measure(&reference->rounds[i], goal));
    struct estimate ratio = statistics_geometric_mean(ratios, arrlenu(ratios), risk);
    arrfree(ratios);
    return ratio;
}

struct trial_figures tuning_figures(const struct tuning *tuning, const struct trial *trial)
{
    const struct run *runs = trial->rounds ? trial->rounds : &trial->screening;
    size_t count = trial->rounds ? arrlenu(trial->rounds) : 1;
    double *cpu = memory_zeroed(4 * count, sizeof *cpu);
    double *share = cpu + count;
    double *p99 = share + count;
    double *longest = p99 + count;
    for (size_t i = 0; i < count; i++) {
        cpu[i] = runs[i].cpu_ns;
        share[i] = runs[i].gc_ns / runs[i].cpu_ns;
        p99[i] = runs[i].pause_p99_ns;
        longest[i] = runs[i].pause_max_ns;
    }
    double risk = tuning_risk(tuning);
    struct trial_figures figures = {
        .runs = count,
        .cpu_ns = statistics_geometric_mean(cpu, count, risk),
        .gc_share = statistics_mean(share, count, risk),
        .pause_p99_ns = statistics_geometric_mean(p99, count, risk),
        .pause_max_ns = statistics_geometric_mean(longest, count, risk),
        .cpu_ratio = trial_ratio(trial, &tuning->trials[0], GOAL_CPU, risk),
        .pause_ratio = trial_ratio(trial, &tuning->trials[0], GOAL_PAUSE, risk),
    };
    if (runs->took_turns) {
        figures.pause_p99_ns = statistics_geometric_mean(&trial->screening.pause_p99_ns, 1, risk);
        figures.pause_max_ns = statistics_geometric_mean(&trial->screening.pause_max_ns, 1, risk);
        figures.pause_ratio = (struct estimate){NAN, NAN, NAN};
    }
    if (count > 1) {
        figures.gc_share.low = fmax(figures.gc_share.low, 0);
        figures.gc_share.high = fmin(figures.gc_share.high, 1);
    }
    free(cpu);
    return figures;
}

static double goal_ratio(const struct tuning *tuning, const struct trial *trial)
{
    return trial_ratio(trial, &tuning->trials[0], tuning->goal, tuning_risk(tuning)).value;
}

bool tuning_is_worth_having(const struct tuning *tuning, const struct trial *trial)
{
    if (trial->verdict != VERDICT_GAIN)
        return false;
    arreach (rival, tuning->trials)
        if (rival->verdict == VERDICT_GAIN && rival->peak_bytes <= trial->peak_bytes &&
            goal_ratio(tuning, rival) < goal_ratio(tuning, trial))
            return false;
    return true;
}

const struct trial *tuning_best(const struct tuning *tuning, enum verdict verdict)
{
    const struct trial *best = NULL;
    double best_ratio = INFINITY;
    arreach (trial, tuning->trials) {
        if (trial->verdict == verdict && goal_ratio(tuning, trial) < best_ratio) {
            best = trial;
            best_ratio = goal_ratio(tuning, trial);
        }
    }
    return best;
}

struct setting tuning_gc_set(const struct tuning *tuning, const struct trial *trial)
{
    struct setting setting = trial->asked;
    const struct setting *own = &tuning->trials[0].screening.in_force;
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        if (trial->screening.in_force.values[knob] != own->values[knob])
            setting.values[knob] = trial->screening.in_force.values[knob];
    return setting;
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[VERDICT_COUNT] = {
        [VERDICT_OWN] = "own",
        [VERDICT_SCREENED] = "screened",
        [VERDICT_UNCLEAR] = "unclear",
        [VERDICT_GAIN] = "gain",
        [VERDICT_OVERRIDDEN] = "overridden",
        [VERDICT_OVER_MEMORY] = "over memory",
        [VERDICT_OVER_CPU] = "over CPU",
        [VERDICT_OTHER_STATUS] = "other status",
        [VERDICT_OTHER_WORK] = "other work",
    };
    return names[verdict];
}

void tuning_free(struct tuning *tuning)
{
    arreach (trial, tuning->trials)
        arrfree(trial->rounds);
    arrfree(tuning->trials);
}
