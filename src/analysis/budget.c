#include "analysis/budget.h"

#include "analysis/groups.h"
#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* A figure of the whole program that needs no stacks. */
enum total {
    TOTAL_NONE,
    TOTAL_WORDS,
    TOTAL_MINOR_WORDS,
    TOTAL_DIRECT_WORDS,
    TOTAL_PROMOTED_WORDS,
    TOTAL_MINOR_COLLECTIONS,
    TOTAL_MAJOR_CYCLES,
    TOTAL_HEAP_BYTES,
    TOTAL_GC_SHARE,
    TOTAL_GC_NS,
    TOTAL_LONGEST_PAUSE_NS,
    TOTAL_P99_PAUSE_NS,
    TOTAL_COUNT
};

#define NOT_BY_FUNCTION METRIC_COUNT

struct budget_metric {
    const char *name;
    const char *alias;
    enum budget_unit unit;
    enum total total;
    enum budget_basis total_basis;
    enum metric by_function;
    enum budget_basis function_basis;
};

static const struct budget_metric metrics[] = {
    {"words", "bytes", BUDGET_WORDS, TOTAL_WORDS, BASIS_EXACT, METRIC_WORDS, BASIS_EXACT},
    {"minor-words", "minor", BUDGET_WORDS, TOTAL_MINOR_WORDS, BASIS_EXACT, METRIC_MINOR_WORDS,
     BASIS_EXACT},
    {"direct-words", "direct-major-words", BUDGET_WORDS, TOTAL_DIRECT_WORDS, BASIS_EXACT,
     METRIC_DIRECT_WORDS, BASIS_EXACT},
    {"off-heap", "off-heap-bytes", BUDGET_BYTES, TOTAL_NONE, BASIS_EXACT, METRIC_OFF_HEAP_BYTES,
     BASIS_EXACT},
    {"promoted", "promoted-words", BUDGET_WORDS, TOTAL_PROMOTED_WORDS, BASIS_PACED,
     METRIC_PROMOTED_WORDS, BASIS_ESTIMATE},
    {"live", "live-words", BUDGET_WORDS, TOTAL_NONE, BASIS_ESTIMATE, METRIC_LIVE_WORDS,
     BASIS_ESTIMATE},
    {"peak-live", "peak-live-words", BUDGET_WORDS, TOTAL_NONE, BASIS_ESTIMATE,
     METRIC_PEAK_LIVE_WORDS, BASIS_ESTIMATE},
    {"boxed", "boxed-words", BUDGET_WORDS, TOTAL_NONE, BASIS_ESTIMATE, METRIC_BOXED_WORDS,
     BASIS_ESTIMATE},
    {"blame", "share-of-gc", BUDGET_SHARE, TOTAL_NONE, BASIS_ESTIMATE, METRIC_GC_NS,
     BASIS_ESTIMATE},
    {"collections", "minor-collections", BUDGET_COUNT, TOTAL_MINOR_COLLECTIONS, BASIS_PACED,
     METRIC_MINOR_COLLECTIONS, BASIS_PACED},
    {"cycles", "major-cycles", BUDGET_COUNT, TOTAL_MAJOR_CYCLES, BASIS_PACED, NOT_BY_FUNCTION, 0},
    {"heap", "heap-peak", BUDGET_BYTES, TOTAL_HEAP_BYTES, BASIS_PACED, NOT_BY_FUNCTION, 0},
    {"gc", "gc-share", BUDGET_SHARE, TOTAL_GC_SHARE, BASIS_TIMED, NOT_BY_FUNCTION, 0},
    {"gc-time", "gc-cpu", BUDGET_NS, TOTAL_GC_NS, BASIS_TIMED, NOT_BY_FUNCTION, 0},
    {"pause", "pause-max", BUDGET_NS, TOTAL_LONGEST_PAUSE_NS, BASIS_TIMED, NOT_BY_FUNCTION, 0},
    {"p99", "pause-p99", BUDGET_NS, TOTAL_P99_PAUSE_NS, BASIS_TIMED, NOT_BY_FUNCTION, 0},
};

static const struct suffix {
    const char *text;
    enum budget_unit unit;
    double factor;
} suffixes[] = {
    {"", BUDGET_COUNT, 1},         {"k", BUDGET_COUNT, 1e3},      {"M", BUDGET_COUNT, 1e6},
    {"G", BUDGET_COUNT, 1e9},      {"T", BUDGET_COUNT, 1e12},     {"B", BUDGET_BYTES, 1},
    {"kB", BUDGET_BYTES, 1e3},     {"MB", BUDGET_BYTES, 1e6},     {"GB", BUDGET_BYTES, 1e9},
    {"TB", BUDGET_BYTES, 1e12},    {"KiB", BUDGET_BYTES, 0x1p10}, {"MiB", BUDGET_BYTES, 0x1p20},
    {"GiB", BUDGET_BYTES, 0x1p30}, {"TiB", BUDGET_BYTES, 0x1p40}, {"ns", BUDGET_NS, 1},
    {"us", BUDGET_NS, 1e3},        {"ms", BUDGET_NS, 1e6},        {"s", BUDGET_NS, 1e9},
    {"%", BUDGET_SHARE, 0.01},
};

/* Cuts the spaces around `text`. */
static char *trimmed(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = strchr(text, 0); end > text && isspace((unsigned char)end[-1]);)
        *--end = 0;
    return text;
}

/* Takes out the separators of 2_000 and 2,000, but not a decimal comma. */
static void join_digits(char *text)
{
    char *end = text;
    for (const char *at = text; *at; at++) {
        bool follows_digit = end > text && isdigit((unsigned char)end[-1]);
        bool is_thousands = *at == ',' && *text != '0' && strspn(at + 1, "0123456789") == 3;
        if (!follows_digit || (*at != '_' && !is_thousands))
            *end++ = *at;
    }
    *end = 0;
}

static bool parse_limit(struct budget *budget, char *text, bool counts_bytes, struct error *err)
{
    static const char *const examples[] = {
        [BUDGET_WORDS] = "a number of words such as 1500 or 2.5M, or a size such as 16MB",
        [BUDGET_BYTES] = "a size such as 500MB or 2GiB",
        [BUDGET_COUNT] = "a number such as 40 or 2k",
        [BUDGET_NS] = "a time such as 5ms or 1.5s",
        [BUDGET_SHARE] = "a percentage such as 20%",
    };
    if (*text == '+') {
        budget->relation = strchr(text, '%') ? LIMIT_ADDED_SHARE : LIMIT_ADDED;
        text = trimmed(text + 1);
    }
    enum budget_unit unit = budget->relation == LIMIT_ADDED_SHARE ? BUDGET_SHARE : budget->unit;
    join_digits(text);
    char *rest;
    double number = strtod(text, &rest);
    bool is_number = rest > text && number >= 0 && isfinite(number);
    rest = trimmed(rest);
    for (const struct suffix *suffix = suffixes;
         is_number && suffix < suffixes + COUNT_OF(suffixes); suffix++) {
        bool is_size = (unit == BUDGET_WORDS || unit == BUDGET_BYTES) &&
                       (suffix->unit == BUDGET_COUNT || suffix->unit == BUDGET_BYTES);
        if (strcasecmp(rest, suffix->text) != 0 || (suffix->unit != unit && !is_size))
            continue;
        budget->limit = number * suffix->factor;
        if (unit == BUDGET_WORDS && (suffix->unit == BUDGET_BYTES || counts_bytes))
            budget->limit /= WORD_BYTES;
        /* 4.1M is a hair under 4,100,000 in binary. */
        if (unit != BUDGET_SHARE)
            budget->limit = floor(budget->limit * (1 + 1e-15));
        return true;
    }
    return error_set(err, "the limit must be %s", examples[unit]);
}

static bool parse_metric(struct budget *budget, char *name, struct error *err)
{
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter == '_' ? '-' : tolower((unsigned char)*letter));
    budget->has_callees = strncmp(name, "total-", strlen("total-")) == 0;
    name += budget->has_callees ? strlen("total-") : 0;
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        if (strcmp(name, metrics[i].name) == 0 || strcmp(name, metrics[i].alias) == 0) {
            budget->metric = &metrics[i];
            budget->unit = metrics[i].unit;
            return true;
        }
    }
    return error_set(err, "'%s' is not a metric; gcblame check --help lists them", name);
}

/* An operator's name may hold either separator, but a metric and a limit hold neither. */
static bool parse_parts(struct budget *out, char *text, struct error *err)
{
    char *limit = strrchr(text, '=');
    if (!limit)
        return error_set(err, "a budget is METRIC=LIMIT or METRIC:FUNCTION=LIMIT, as in "
                              "words:Parser.parse=2M");
    *limit++ = 0;
    char *function = strchr(text, ':');
    if (function) {
        *function++ = 0;
        function = trimmed(function);
    }
    char *name = trimmed(text);
    if (!parse_metric(out, name, err) ||
        !parse_limit(out, trimmed(limit), strstr(name, "bytes"), err))
        return false;
    if (function && !*function)
        return error_set(err, "a function or a module must follow the colon");
    if (function && out->metric->by_function == NOT_BY_FUNCTION)
        return error_set(err, "%s is of the whole program; a function's share of GC time is blame",
                         out->metric->name);
    if (!function && out->metric->by_function == METRIC_GC_NS)
        return error_set(err, "blame needs a function; the GC's share of CPU time is gc");
    out->function = function ? memory_format("%s", function) : NULL;
    return true;
}

bool budget_parse(struct budget *out, const char *text, struct error *err)
{
    *out = (struct budget){0};
    char *copy = memory_format("%s", text);
    bool ok = parse_parts(out, copy, err);
    free(copy);
    return ok;
}

void budget_free(struct budget *budget)
{
    free(budget->function);
}

enum metric budget_needs(const struct budget *budget)
{
    bool is_total = !budget->function && budget->metric->total != TOTAL_NONE;
    return is_total ? METRIC_COUNT : budget->metric->by_function;
}

/* With no collection, no pause and no share is over any limit. */
static double read_total(const struct summary *summary, enum total total)
{
    const struct totals *totals = &summary->totals;
    const double values[TOTAL_COUNT] = {
        [TOTAL_WORDS] = totals_words(totals),
        [TOTAL_MINOR_WORDS] = (double)totals->minor_words,
        [TOTAL_DIRECT_WORDS] = (double)totals->direct_words,
        [TOTAL_PROMOTED_WORDS] = (double)totals->promoted_words,
        [TOTAL_MINOR_COLLECTIONS] = (double)totals->minor_collections,
        [TOTAL_MAJOR_CYCLES] = (double)totals->major_cycles,
        [TOTAL_HEAP_BYTES] =
            totals->heap_peak_words ? (double)totals->heap_peak_words * WORD_BYTES : NAN,
        [TOTAL_GC_SHARE] = totals->gc_cpu_ns ? totals_share_of_cpu(totals) : 0,
        [TOTAL_GC_NS] = (double)totals->gc_cpu_ns,
        [TOTAL_LONGEST_PAUSE_NS] = totals->gc_cpu_ns ? summary->pause_max_ns : 0,
        [TOTAL_P99_PAUSE_NS] = totals->gc_cpu_ns ? summary->pause_p99_ns : 0,
    };
    return values[total];
}

const char *budget_metric_name(const struct budget *budget)
{
    return budget->metric->name;
}

enum metric budget_line_metric(const struct budget *budget)
{
    const struct budget_metric *kind = budget->metric;
    if (kind->by_function != NOT_BY_FUNCTION)
        return kind->by_function;
    return kind->total == TOTAL_HEAP_BYTES ? METRIC_PEAK_LIVE_WORDS : METRIC_GC_NS;
}

bool budget_is_in_profile(const struct budget *budget, const struct profile *profile)
{
    for (size_t i = 1; budget->function && i < arrlenu(profile->frames); i++)
        if (name_is_within(profile->strings[profile->frames[i].function], budget->function))
            return true;
    return !budget->function;
}

static const char *own_name(const char *function)
{
    const char *name = function + name_module_length(function), *local = strrchr(name, '.');
    return name[0] && name[1] != '(' && local ? local : name;
}

/* A symbol has a function's unit and its own name, but no module or function between them. */
static bool has_symbol(const char *function, const char *symbol)
{
    size_t length = name_module_length(symbol);
    return symbol[length] && strncmp(function, symbol, length + 1) == 0 &&
           strcmp(own_name(function), symbol + length) == 0;
}

bool budget_check_defined(const struct budget *budget, const struct profile *profile,
                          char *const *defined, struct error *err)
{
    const char *name = budget->function, *symbol = NULL, *similar = NULL;
    arreach (each, defined)
        if (name_is_within(*each, name) || has_symbol(name, *each))
            symbol = *each;
    for (size_t i = 1; i < arrlenu(profile->frames); i++) {
        const char *function = profile->strings[profile->frames[i].function];
        bool is_similar =
            symbol ? has_symbol(function, symbol) : strcasestr(function, name) != NULL;
        if (is_similar && (!similar || strlen(function) < strlen(similar)))
            similar = function;
    }
    if (similar)
        return error_set(err, "%s is not in the profile; did you mean %s?", name, similar);
    if (!defined)
        return error_set(
            err,
            "%s is not in the profile, and the program as it was recorded is not here "
            "to show that the name is right; check where it was built, before a rebuild",
            name);
    return symbol || error_set(err,
                               "%s is not in the profile, nor in the program; "
                               "gcblame report --by function lists the functions that ran",
                               name);
}

/* Without a function, both sums are of everything. */
static bool add_up(struct cost *own, struct cost *all, const char *function,
                   const struct analysis *whole, struct error *err)
{
    struct analysis focused = {0};
    if (function &&
        !analysis_run(&focused, whole->profile, &(struct selection){.focus = function}, err))
        return false;
    struct groups lines;
    groups_compute(&lines, function ? &focused : whole, GROUP_BY_LINE);
    arreach (row, lines.rows) {
        cost_add(all, &row->self);
        if (!function || name_is_within(row->name, function))
            cost_add(own, &row->self);
    }
    groups_free(&lines);
    analysis_free(&focused);
    return true;
}

bool budget_measure(struct spending *out, const struct budget *budget, const struct analysis *whole,
                    struct error *err)
{
    const struct budget_metric *kind = budget->metric;
    enum metric metric = budget_needs(budget);
    if (metric == METRIC_COUNT) {
        *out =
            (struct spending){read_total(&whole->summary, kind->total), .basis = kind->total_basis};
        return !isnan(out->value) ||
               error_set(err, "the profile has no figure for %s; record a longer run", kind->name);
    }
    struct cost own = {0};
    struct cost all = {0};
    if (budget_is_in_profile(budget, whole->profile) &&
        !add_up(&own, &all, budget->function, whole, err))
        return false;
    const struct cost *cost = budget->has_callees ? &all : &own;
    double scale = kind->unit == BUDGET_SHARE ? 1 / fmax(analysis_whole(whole, metric), 1) : 1;
    /* Which callees a function has is known only from samples. */
    bool has_probes =
        whole->summary.is_sampled && (metric == METRIC_WORDS || metric == METRIC_MINOR_WORDS);
    bool is_sampled = budget->function && kind->function_basis == BASIS_EXACT &&
                      (budget->has_callees || has_probes);
    double error = cost_standard_error(cost, metric);
    /* No sample is no proof of no words. */
    if ((is_sampled || kind->function_basis == BASIS_ESTIMATE) && kind->unit == BUDGET_WORDS &&
        cost_value(cost, metric) == 0)
        error =
            cost_value(&whole->whole, METRIC_WORDS) / fmax(whole->whole.value[METRIC_SAMPLES], 1);
    *out = (struct spending){
        .value = scale * cost_value(cost, metric),
        .error = scale * error,
        .basis = is_sampled ? BASIS_ESTIMATE : kind->function_basis,
        .with_callees = scale * cost_value(&all, metric),
    };
    return true;
}
