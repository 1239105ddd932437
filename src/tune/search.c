#include "tune/search.h"

#include "base/containers.h"
#include "base/macros.h"
#include "tune/model.h"

#include <math.h>

enum {
    MAX_SCREENINGS = 12,
    MAX_FINALISTS = 3,
    ROUNDS_BEFORE_STOPPING = 6,
    ROUNDS_PER_FINALIST = 10, /* there are several finalists only if each can have these */
    MAX_ROUNDS = 30,
};

/* The most that profiling adds to a peak. Doubled with the rest, it would loosen the limit. */
static const double agent_bytes = 2e6;
static const double promising_score = 0.97;
static const double worthwhile_ratio = 0.98;

struct search {
    const struct search_options *options;
    struct tuning *tuning;
    unsigned random;
};

static bool is_over(const struct search *search)
{
    return search->tuning->ending >= ENDING_STOPPED;
}

static size_t runs_left(const struct search *search)
{
    const struct tuning *tuning = search->tuning;
    double run_ns = tuning_run_ns(tuning);
    size_t left = (size_t)(fmax(search->options->budget_ns - tuning->elapsed_ns, 0) / run_ns);
    return search->options->max_runs ? MIN(left, search->options->max_runs - tuning->runs) : left;
}

static bool count_runs(struct tuning *tuning, bool have_run, const struct run *runs, size_t count)
{
    if (!have_run)
        tuning->ending = ENDING_STOPPED;
    for (size_t i = 0; have_run && i < count; i++) {
        tuning->runs++;
        tuning->elapsed_ns += runs[i].elapsed_ns;
    }
    return have_run;
}

static bool run_once(struct search *search, struct setting asked, size_t round, struct run *run)
{
    const struct search_options *options = search->options;
    bool ok = options->run(options->context, &(struct search_step){&asked, round}, run);
    return count_runs(search->tuning, ok, run, 1);
}

/* Notes the run in `trial`, and returns whether it behaved like the very first. No setting changes
 * what a program allocates by much, so one that allocates far less has skipped its work. */
static bool check_run(const struct tuning *tuning, struct trial *trial, const struct run *run)
{
    const struct run *first = &tuning->trials[0].screening;
    double words = run->minor_words + run->direct_words;
    double first_words = first->minor_words + first->direct_words;
    trial->exit_status = run->exit_status;
    trial->peak_bytes = fmax(trial->peak_bytes, run->peak_bytes);

    enum verdict fault = VERDICT_OWN;
    if (run->exit_status != first->exit_status)
        fault = VERDICT_OTHER_STATUS;
    else if (words < first_words / 2 || words > first_words * 2)
        fault = VERDICT_OTHER_WORK;
    else if (trial != tuning->trials && run->peak_bytes > tuning->max_bytes)
        fault = VERDICT_OVER_MEMORY;
    if (fault != VERDICT_OWN) {
        trial->verdict = fault;
        trial->is_racing = false;
    }
    return fault < VERDICT_OTHER_STATUS;
}

/* A setting may be blamed for a change only if the command still behaves without it. */
static void check_repeatable(struct search *search)
{
    struct run run;
    if (runs_left(search) > 0 && run_once(search, setting_empty(), 0, &run) &&
        !check_run(search->tuning, &search->tuning->trials[0], &run))
        search->tuning->ending = ENDING_UNREPEATABLE;
}

/* Whether no OCaml starts with this value, for the two knobs that most trials ask for. */
static bool is_chosen_value(enum knob knob, uint64_t value)
{
    return (knob == KNOB_MINOR_HEAP && value != 256 << 10) ||
           (knob == KNOB_SPACE_OVERHEAD && value != 80 && value != 120);
}

/* Learns from the parameters in force what the program does to them. A trial of which only a part
 * took effect goes on as that part. */
static void check_parameters(struct search *search, struct trial *trial)
{
    struct tuning *tuning = search->tuning;
    const uint64_t *own = tuning->trials[0].screening.in_force.values;
    const uint64_t *in_force = trial->screening.in_force.values;
    struct setting effective = trial->asked;
    bool is_usable = true;
    for (int knob = 0; knob < KNOB_COUNT; knob++) {
        if (effective.values[knob] == PARAMETER_ABSENT) {
            tuning->is_dropped[knob] |= in_force[knob] != own[knob];
        } else if (in_force[knob] != effective.values[knob]) {
            tuning->is_overridden[knob] = true;
            effective.values[knob] = PARAMETER_ABSENT;
            is_usable &= in_force[knob] == own[knob];
        } else if (!search->options->has_own_variable) {
            tuning->is_dropped[knob] |= is_chosen_value(knob, own[knob]);
        }
    }
    for (const struct trial *earlier = tuning->trials; earlier < trial; earlier++)
        is_usable &= !setting_equals(&earlier->screening.in_force, &trial->screening.in_force);
    if (is_usable && !setting_is_empty(&effective))
        trial->asked = effective;
    else
        trial->verdict = VERDICT_OVERRIDDEN;
}

static double best_score(const struct tuning *tuning)
{
    double best = INFINITY;
    arreach (trial, tuning->trials)
        if (trial->verdict == VERDICT_SCREENED)
            best = fmin(best, model_score(tuning, trial));
    return best;
}

/* Takes a quarter of the runs at most. With runs to spare it also tries the neighbours of the best,
 * since the model can only guess what a minor heap costs the program itself. */
static void screen(struct search *search)
{
    struct tuning *tuning = search->tuning;
    size_t quota = CLAMP(runs_left(search) / 4, 1, MAX_SCREENINGS);
    double margin = quota >= MAX_SCREENINGS ? 1.03 : 0.985;
    for (size_t count = 0; count < quota && !is_over(search); count++) {
        struct trial added = {.verdict = VERDICT_SCREENED};
        if (!model_propose(tuning, fmin(margin * best_score(tuning), promising_score),
                           &added.asked)) {
            if (count == 0)
                tuning->ending = ENDING_NOTHING_TO_TRY;
            return;
        }
        if (runs_left(search) == 0) {
            tuning->ending = ENDING_OUT_OF_BUDGET;
            return;
        }
        if (!run_once(search, added.asked, 0, &added.screening))
            return;
        arrput(tuning->trials, added);
        struct trial *trial = &arrlast(tuning->trials);
        if (check_run(tuning, trial, &trial->screening)) {
            check_parameters(search, trial);
        } else {
            /* It may have failed before its parameters could be read. */
            for (int knob = 0; knob < KNOB_COUNT; knob++)
                trial->screening.in_force.values[knob] =
                    added.asked.values[knob] != PARAMETER_ABSENT
                        ? added.asked.values[knob]
                        : tuning->trials[0].screening.in_force.values[knob];
            check_repeatable(search);
        }
    }
}

/* A further finalist must offer what screening cannot judge, another size of minor heap, or else a
 * real saving of memory. */
static bool adds_variety(const struct tuning *tuning, const struct trial *trial)
{
    uint64_t words = trial->screening.in_force.values[KNOB_MINOR_HEAP];
    arreach (chosen, tuning->trials) {
        uint64_t chosen_words = chosen->screening.in_force.values[KNOB_MINOR_HEAP];
        if (chosen->verdict == VERDICT_UNCLEAR &&
            MAX(words, chosen_words) < 4 * MIN(words, chosen_words) &&
            trial->peak_bytes > 0.85 * chosen->peak_bytes)
            return false;
    }
    return true;
}

static void choose_finalists(struct search *search)
{
    struct tuning *tuning = search->tuning;
    size_t places = CLAMP(runs_left(search) / ROUNDS_PER_FINALIST, 2, MAX_FINALISTS + 1) - 1;
    for (; tuning->finalists < places; tuning->finalists++) {
        struct trial *best = NULL;
        arreach (trial, tuning->trials)
            if (trial->verdict == VERDICT_SCREENED && adds_variety(tuning, trial) &&
                model_score(tuning, trial) < (best ? model_score(tuning, best) : promising_score))
                best = trial;
        if (!best)
            return;
        best->verdict = VERDICT_UNCLEAR;
        best->is_racing = true;
    }
}

/* The user's own setting and the finalists that are left, in random order: an stb_ds array. */
static struct trial **shuffle_racers(struct search *search)
{
    struct trial **racers = NULL;
    arreach (trial, search->tuning->trials) {
        if (trial->is_racing || trial->verdict == VERDICT_OWN) {
            ptrdiff_t place = rand_r(&search->random) % (arrlen(racers) + 1);
            arrins(racers, place, trial);
        }
    }
    return racers;
}

static bool run_together(struct search *search, struct trial **racers, size_t round,
                         struct run *runs)
{
    const struct search_options *options = search->options;
    struct setting asked[MAX_FINALISTS + 1];
    for (ptrdiff_t i = 0; i < arrlen(racers); i++)
        asked[i] = racers[i]->asked;
    bool ok = options->run_round(options->context, round, asked, arrlenu(racers), runs);
    return count_runs(search->tuning, ok, runs, arrlenu(racers));
}

static void run_round(struct search *search, struct trial **racers, size_t round)
{
    struct tuning *tuning = search->tuning;
    struct run runs[MAX_FINALISTS + 1];
    bool is_together = search->options->run_round;
    if (is_together && !run_together(search, racers, round, runs))
        return;
    for (ptrdiff_t i = 0; i < arrlen(racers) && !is_over(search); i++) {
        if (!is_together && !run_once(search, racers[i]->asked, round, &runs[i]))
            return;
        if (check_run(tuning, racers[i], &runs[i]))
            arrput(racers[i]->rounds, runs[i]);
        else if (racers[i] == tuning->trials)
            tuning->ending = is_together ? ENDING_NOT_SIDE_BY_SIDE : ENDING_UNREPEATABLE;
        else if (!is_together)
            check_repeatable(search);
    }
}

/* Ends the race of a finalist whose result is known. Looking after every round would find chance
 * gains, so stopping on a gain takes far stronger evidence than the final verdict does. */
static void retire_settled(struct tuning *tuning)
{
    const struct trial *own = &tuning->trials[0];
    const struct trial *leader = tuning_best(tuning, VERDICT_UNCLEAR);
    double risk = tuning_risk(tuning);
    bool has_rival = false;
    arreach (trial, tuning->trials) {
        if (!trial->is_racing)
            continue;
        bool is_hopeless = trial_ratio(trial, own, tuning->goal, risk).low > worthwhile_ratio;
        struct estimate to_leader = trial_ratio(trial, leader, tuning->goal, risk);
        trial->is_racing = !is_hopeless && (trial == leader || to_leader.low < 0.99);
        has_rival |= trial->is_racing && trial != leader;
    }
    arreach (trial, tuning->trials)
        if (trial->is_racing && !has_rival)
            trial->is_racing = trial_ratio(trial, own, tuning->goal, risk / 20).high >= 1;
}

static void confirm(struct search *search)
{
    struct tuning *tuning = search->tuning;
    for (size_t round = 1; round <= MAX_ROUNDS && tuning->ending == ENDING_COMPLETE; round++) {
        struct trial **racers = shuffle_racers(search);
        size_t count = arrlenu(racers);
        if (count > 1 && runs_left(search) < count)
            tuning->ending = ENDING_OUT_OF_BUDGET;
        else if (count > 1)
            run_round(search, racers, round);
        arrfree(racers);
        if (count <= 1)
            return;
        if (round >= ROUNDS_BEFORE_STOPPING && tuning->ending == ENDING_COMPLETE)
            retire_settled(tuning);
    }
}

static void judge(struct tuning *tuning)
{
    const struct trial *own = &tuning->trials[0];
    arreach (trial, tuning->trials) {
        if (trial->verdict != VERDICT_UNCLEAR ||
            MIN(arrlen(trial->rounds), arrlen(own->rounds)) < SEARCH_MIN_ROUNDS)
            continue;
        struct estimate ratio = trial_ratio(trial, own, tuning->goal, tuning_risk(tuning));
        if (tuning->goal == GOAL_PAUSE &&
            tuning_figures(tuning, trial).cpu_ratio.value > PAUSE_GOAL_MAX_CPU_RATIO)
            trial->verdict = VERDICT_OVER_CPU;
        else if (ratio.high < 1 && ratio.value <= worthwhile_ratio)
            trial->verdict = VERDICT_GAIN;
    }
}

void search_run(const struct search_options *options, struct tuning *tuning)
{
    *tuning = (struct tuning){.goal = options->goal, .max_bytes = options->max_bytes};
    struct search search = {options, tuning, options->seed};
    struct trial own = {.asked = setting_empty(), .verdict = VERDICT_OWN};
    if (!run_once(&search, own.asked, 0, &own.screening))
        return;
    arrput(tuning->trials, own);
    check_run(tuning, &tuning->trials[0], &own.screening);
    if (options->max_bytes == 0)
        tuning->max_bytes = 2 * own.screening.peak_bytes - agent_bytes;

    screen(&search);
    if (!is_over(&search))
        choose_finalists(&search);
    confirm(&search);
    if (tuning->ending < ENDING_UNREPEATABLE)
        judge(tuning);
}
