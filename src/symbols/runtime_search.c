#include "symbols/runtime_search.h"

#include "base/containers.h"
#include "base/macros.h"

enum { WORD = sizeof(uint64_t), SMALL_FUNCTION_BYTES = 400, RUNTIME_MOST_BYTES = 256 << 10 };

static uint64_t address_of(const struct surveyed *function)
{
    return function ? function->address : 0;
}

static const struct surveyed *function_of(const struct runtime_search *search,
                                          enum runtime_symbol symbol)
{
    return survey_at(search->survey, search->found[symbol]);
}

static bool mentions(const struct surveyed *function, uint64_t address)
{
    return surveyed_uses(function, USE_NUMBER, (int64_t)address);
}

static bool calls(const struct surveyed *function, uint64_t address)
{
    return surveyed_uses(function, USE_CALL, (int64_t)address);
}

/* The other entries from C jump into caml_start_program, and follow it in order. */
static bool find_routines(struct runtime_search *search)
{
    const struct survey *survey = search->survey;
    const struct surveyed *call_gc = survey_at(survey, search->call_gc);
    const struct surveyed *start = survey_at(survey, search->entry_from_c);
    if (!call_gc || !start)
        return false;
    struct only collect = {0};
    arreach (use, call_gc->uses)
        if (use->kind == USE_CALL)
            only_add(&collect, use->value);
    search->found[SYMBOL_GARBAGE_COLLECTION] = (uint64_t)only_get(collect);
    search->found[SYMBOL_START_PROGRAM] = start->address;
    int next = SYMBOL_CALLBACK_ASM;
    arreach (function, survey->functions) {
        bool jumps_in = false;
        arreach (use, function->uses)
            jumps_in |= use->kind == USE_CALL && use->value > start->address &&
                        use->value < start->address + start->size;
        /* The handler of exceptions may have an entry of its own, right after. */
        if (jumps_in && function->address >= start->address + start->size + WORD &&
            next++ <= SYMBOL_CALLBACK3_ASM)
            search->found[next - 1] = function->address;
    }
    return function_of(search, SYMBOL_GARBAGE_COLLECTION) && next == SYMBOL_CALLBACK3_ASM + 1;
}

/* caml_gc_minor_words_unboxed calls nothing, and reads only the domain state. Of a copy that was
 * inlined into a primitive, that is not so. */
static bool find_state(struct runtime_search *search)
{
    const struct state_offsets *state = &search->layout->state;
    struct only counter = {0}, variable = {0};
    arreach (function, search->survey->functions)
        if (function->size < SMALL_FUNCTION_BYTES && !surveyed_count(function, USE_CALL) &&
            !surveyed_count(function, USE_INDIRECT_CALL) &&
            surveyed_uses(function, USE_OFFSET, state->minor_words) &&
            surveyed_uses(function, USE_OFFSET, state->young_end) &&
            !surveyed_uses(function, USE_OFFSET, state->promoted_words))
            only_add(&counter, function->address);
    search->found[SYMBOL_MINOR_WORDS] = (uint64_t)only_get(counter);
    const struct surveyed *function = function_of(search, SYMBOL_MINOR_WORDS);
    bool is_local = search->layout->has_thread_local_state;
    if (!function || is_local != (surveyed_count(function, USE_THREAD_POINTER) > 0) ||
        (state->young_ptr && !surveyed_uses(function, USE_OFFSET, state->young_ptr)))
        return false;
    arreach (use, function->uses)
        if (is_local ? use->value < 0 : survey_is_variable(search->survey, use))
            only_add(&variable, use->value);
    if (is_local)
        search->state_offset = only_get(variable);
    else
        search->found[SYMBOL_STATE] = (uint64_t)only_get(variable);
    return only_get(variable) != 0;
}

/* A compiler that optimises for size leaves each to a tiny helper. */
static size_t count_indirect_calls(const struct survey *survey, const struct surveyed *function)
{
    enum { HELPER_BYTES = 32 };
    size_t count = surveyed_count(function, USE_INDIRECT_CALL);
    arreach (use, function->uses) {
        const struct surveyed *callee =
            use->kind == USE_CALL ? survey_at(survey, (uint64_t)use->value) : NULL;
        if (callee && callee->size <= HELPER_BYTES)
            count += surveyed_count(callee, USE_INDIRECT_CALL);
    }
    return count;
}

/* The first function that reads the words at `pair` and after it, and calls through a pointer. */
static const struct surveyed *caller_of_hooks(const struct survey *survey, uint64_t pair)
{
    arreach (function, survey->functions)
        if (mentions(function, pair) && mentions(function, pair + WORD) &&
            count_indirect_calls(survey, function) >= 2)
            return function;
    return NULL;
}

/* misc.c defines three pairs in a row, which a compiler keeps in order or reverses: for slices, for
 * minor collections, and for finalisers. */
static bool find_hooks(struct runtime_search *search)
{
    const struct survey *survey = search->survey;
    int matches = 0;
    const struct surveyed *finalise = survey_saying(survey, "Calling finalisation functions");
    for (size_t i = 0; finalise && i < arrlenu(finalise->uses); i++) {
        uint64_t begin = (uint64_t)finalise->uses[i].value;
        for (int64_t step = -WORD; step <= WORD; step += 2 * (int64_t)WORD) {
            uint64_t minor = begin - 2 * (uint64_t)step, slice = begin - 4 * (uint64_t)step;
            uint64_t to_pair = step < 0 ? WORD : 0;
            if (!survey_is_variable(survey, &finalise->uses[i]) ||
                begin == search->found[SYMBOL_FINALISE_BEGIN_HOOK] ||
                !mentions(finalise, begin + (uint64_t)step) || mentions(finalise, minor) ||
                !caller_of_hooks(survey, minor - to_pair) ||
                !caller_of_hooks(survey, slice - to_pair))
                continue;
            matches++;
            search->found[SYMBOL_FINALISE_BEGIN_HOOK] = begin;
            search->found[SYMBOL_MINOR_BEGIN_HOOK] = minor;
            search->found[SYMBOL_MINOR_END_HOOK] = minor + (uint64_t)step;
            search->found[SYMBOL_SLICE_BEGIN_HOOK] = slice;
            search->found[SYMBOL_SLICE_END_HOOK] = slice + (uint64_t)step;
        }
    }
    return matches == 1;
}

static const struct surveyed *holder_of_hooks(const struct runtime_search *search,
                                              enum runtime_symbol begin)
{
    return caller_of_hooks(search->survey, MIN(search->found[begin], search->found[begin + 1]));
}

/* It prints the statistics that OCAMLRUNPARAM=v=0x400 asks for. */
static bool find_exit(struct runtime_search *search)
{
    const struct surveyed *leave = survey_saying(search->survey, "minor_collections: ");
    return (search->found[SYMBOL_FREE_RUNTIME] = address_of(leave)) != 0;
}

static bool find_collector_of_4(struct runtime_search *search)
{
    const struct survey *survey = search->survey;
    const struct surveyed *minor = holder_of_hooks(search, SYMBOL_MINOR_BEGIN_HOOK);
    const struct surveyed *slice = holder_of_hooks(search, SYMBOL_SLICE_BEGIN_HOOK);
    const struct surveyed *leave = function_of(search, SYMBOL_FREE_RUNTIME);
    const struct surveyed *full_major = survey_saying(survey, "Full major GC cycle (requested");
    if (!full_major)
        full_major = survey_saying(survey, "Full major GC cycle requested");
    if (!full_major || slice != survey_saying(survey, "ordered work = ") ||
        !mentions(minor, search->found[SYMBOL_STATE]) ||
        !surveyed_uses(minor, USE_OFFSET, search->layout->state.minor_collections))
        return false;
    struct only words = {0}, finish = {0};
    arreach (use, minor->uses)
        if (survey_is_variable(survey, use) &&
            (uint64_t)use->value != search->found[SYMBOL_STATE] &&
            mentions(slice, (uint64_t)use->value) && mentions(leave, (uint64_t)use->value))
            only_add(&words, use->value);
    search->found[SYMBOL_ALLOCATED_WORDS] = (uint64_t)only_get(words);
    arreach (use, full_major->uses)
        if (use->kind == USE_CALL && use->value != minor->address &&
            mentions(survey_at(survey, (uint64_t)use->value), (uint64_t)only_get(words)))
            only_add(&finish, use->value);
    search->found[SYMBOL_MAJOR_SLICE] = slice->address;
    search->found[SYMBOL_FINISH_CYCLE] = (uint64_t)only_get(finish);
    search->found[SYMBOL_COMPACT] = address_of(survey_saying(survey, "Recompacting heap"));
    return only_get(words) && only_get(finish) && search->found[SYMBOL_COMPACT];
}

/* The one variable that is read between the same two calls as the message is. */
static uint64_t variable_printed(const struct survey *survey, const struct surveyed *function,
                                 const char *text)
{
    struct only variable = {0};
    bool is_there = false;
    arreach (use, function->uses) {
        is_there |= survey_says(survey, use, text);
        size_t readings = 0;
        arreach (other, function->uses)
            readings += other->kind == use->kind && other->value == use->value;
        if (survey_is_variable(survey, use) && readings == 1) /* unlike the verbosity */
            only_add(&variable, use->value);
        if (use->kind == USE_CALL && is_there)
            return (uint64_t)only_get(variable);
        if (use->kind == USE_CALL)
            variable = (struct only){0};
    }
    return 0;
}

/* Gc.quick_stat reads the same two counters as the exit does, and they share one callee. */
static bool find_collector_of_5(struct runtime_search *search)
{
    const struct survey *survey = search->survey;
    const struct surveyed *leave = function_of(search, SYMBOL_FREE_RUNTIME);
    uint64_t minors = variable_printed(survey, leave, "minor_collections: ");
    uint64_t cycles = variable_printed(survey, leave, "major_collections: ");
    struct only compute = {0};
    arreach (function, survey->functions)
        if (minors && cycles && function != leave && mentions(function, minors) &&
            mentions(function, cycles))
            arreach (use, function->uses)
                if (use->kind == USE_CALL && calls(leave, (uint64_t)use->value) &&
                    surveyed_count(survey_at(survey, (uint64_t)use->value), USE_THREAD_POINTER))
                    only_add(&compute, use->value);
    search->found[SYMBOL_MINOR_COLLECTIONS] = minors;
    search->found[SYMBOL_MAJOR_CYCLES] = cycles;
    search->found[SYMBOL_COMPUTE_STATS] = (uint64_t)only_get(compute);
    search->found[SYMBOL_STOP_THE_WORLD] = address_of(survey_saying(survey, "requesting STW"));
    return only_get(compute) && search->found[SYMBOL_STOP_THE_WORLD] &&
           surveyed_uses(leave, USE_OFFSET, search->layout->state.allocated_words);
}

/* caml_md5_block calls what calls the rounds of MD5, twice, and less else than the primitives do.
 */
static bool find_digest(struct runtime_search *search)
{
    const int32_t first_round_constant = (int32_t)0xd76aa478;
    const struct survey *survey = search->survey;
    size_t fewest = SIZE_MAX;
    struct only block = {0};
    arreach (function, survey->functions) {
        size_t steps = 0, count = surveyed_count(function, USE_CALL);
        arreach (use, function->uses) {
            const struct surveyed *step =
                use->kind == USE_CALL ? survey_at(survey, (uint64_t)use->value) : NULL;
            bool is_step = false;
            for (size_t i = 0; step && i < arrlenu(step->uses) && !is_step; i++) {
                const struct surveyed *rounds =
                    step->uses[i].kind == USE_CALL
                        ? survey_at(survey, (uint64_t)step->uses[i].value)
                        : NULL;
                is_step = surveyed_uses(rounds, USE_NUMBER, first_round_constant) ||
                          surveyed_uses(rounds, USE_OFFSET, first_round_constant);
            }
            steps += is_step;
        }
        /* A library may have an MD5 of its own, further from the runtime's assembly. */
        if (steps < 2 || count > fewest ||
            function->address + RUNTIME_MOST_BYTES < search->call_gc ||
            function->address > search->call_gc + RUNTIME_MOST_BYTES)
            continue;
        block = count < fewest ? (struct only){0} : block;
        fewest = count;
        only_add(&block, function->address);
    }
    return (search->found[SYMBOL_DIGEST_BLOCK] = (uint64_t)only_get(block)) != 0;
}

/* Unix.fork names itself in its error. A program need not have it. */
static bool find_fork(struct runtime_search *search)
{
    struct only primitive = {0};
    arreach (function, search->survey->functions)
        arreach (use, function->uses)
            if (function->size < SMALL_FUNCTION_BYTES && survey_says(search->survey, use, "fork$"))
                only_add(&primitive, function->address);
    search->found[SYMBOL_UNIX_FORK] = (uint64_t)only_get(primitive);
    return !primitive.is_ambiguous;
}

const char *runtime_search(struct runtime_search *search)
{
    const struct {
        bool (*find)(struct runtime_search *);
        const char *what;
    } steps[] = {
        {find_routines, "the entries from C"},
        {find_state, "the domain state"},
        {find_hooks, "the collector's hooks"},
        {find_exit, "the way out"},
        {search->layout->has_domains ? find_collector_of_5 : find_collector_of_4, "the collector"},
        {find_digest, "the digest of closures"},
        {find_fork, "Unix.fork"},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (!steps[i].find(search))
            return steps[i].what;
    return NULL;
}
