#include "output/notes.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "output/figure.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_NAMED_PROGRAMS = 5, FEW_COLLECTIONS = 20 };

#define MIN_UNLOCATED_SHARE 0.01
#define MIN_NOTED_GC_NS 1e7
#define MOST_BLAME_ERROR 0.2

/* The share of traced words from OCaml code that was built without -g. */
static double unlocated_share(const struct analysis *analysis)
{
    double all_words = 0;
    double unlocated_words = 0;
    arreach (interval, analysis->intervals) {
        arreach (site, (*interval)->sites) {
            const struct frame *frame = profile_top_frame(analysis->profile, site->site);
            double words = (double)site->minor_words + (double)site->direct_words;
            all_words += words;
            unlocated_words += frame->kind == FRAME_OCAML && !frame->file ? words : 0;
        }
    }
    return share_of(unlocated_words, all_words);
}

/* The processes that have less than was asked for, for one reason. */
struct shortfall {
    struct {
        uint64_t reason;
        uint64_t status;
    } key;
    struct {
        char *key; /* the program's file name */
        size_t value;
    } * programs;
};

static struct shortfall *find_shortfalls(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    bool *is_selected = selection_processes(&analysis->selection, profile);
    struct shortfall *shortfalls = NULL;
    for (size_t i = 0; i < arrlenu(profile->processes); i++) {
        const struct process *process = &profile->processes[i];
        bool lacks_lines = process->is_bytecode && profile->session.has_lines;
        if (!is_selected[i] ||
            !(process->reason || process->status == PROCESS_UNPROFILED || lacks_lines))
            continue;
        struct shortfall empty = {.key = {process->reason, process->status}};
        if (hmgeti(shortfalls, empty.key) < 0)
            hmputs(shortfalls, empty);
        struct shortfall *shortfall = hmgetp(shortfalls, empty.key);
        const char *name = name_of_file(profile->strings[process->program]);
        size_t count = shget(shortfall->programs, name);
        shput(shortfall->programs, name, count + 1);
    }
    free(is_selected);
    return shortfalls;
}

static char *describe_shortfall(const struct profile *profile, const struct shortfall *shortfall)
{
    static const char *const leads[PROCESS_STATUS_COUNT] = {
        [PROCESS_UNPROFILED] = "Not profiled",
        [PROCESS_TOTALS] = "GC time and totals only",
        [PROCESS_LINES] = "Partly profiled",
    };
    static const char *const plain_reasons[PROCESS_STATUS_COUNT] = {
        [PROCESS_UNPROFILED] = "no reason was recorded",
        [PROCESS_TOTALS] = "this is bytecode, and lines need native code (ocamlopt)",
        [PROCESS_LINES] = "this is bytecode",
    };
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fprintf(out, "%s: ", leads[shortfall->key.status]);
    size_t programs = shlenu(shortfall->programs);
    for (size_t i = 0; i < programs && i < MAX_NAMED_PROGRAMS; i++) {
        fprintf(out, "%s%s", i ? ", " : "", shortfall->programs[i].key);
        if (shortfall->programs[i].value > 1)
            fprintf(out, " (%s times)", figure_count((double)shortfall->programs[i].value).text);
    }
    if (programs > MAX_NAMED_PROGRAMS)
        fprintf(out, " and %zu more", programs - MAX_NAMED_PROGRAMS);
    fprintf(out, ": %s",
            shortfall->key.reason ? profile->strings[shortfall->key.reason]
                                  : plain_reasons[shortfall->key.status]);
    fclose(out);
    return text;
}

char *notes_more_samples(const struct analysis *analysis)
{
    return memory_format("Record for longer, or with --sample-words %" PRIu64 ".",
                         analysis_denser_sample_words(analysis));
}

/* What holds of all the estimates together. */
static void add_sampling_notes(char ***notes, const struct analysis *analysis)
{
    const struct summary *summary = &analysis->summary;
    if (summary->is_sampled)
        arrput(*notes,
               memory_format("Sampled mode: words by line are estimates, from %s, and totals "
                             "are the runtime's own. --exact counts every word.",
                             figure_plural(summary->totals.probes, "probe").text));
    double gc_ns = analysis->focused.value[METRIC_GC_NS];
    if (gc_ns < MIN_NOTED_GC_NS ||
        cost_standard_error(&analysis->focused, METRIC_GC_NS) <= MOST_BLAME_ERROR * gc_ns)
        return;
    char *advice = notes_more_samples(analysis);
    arrput(*notes, memory_format("Blame rests on few surviving samples. %s", advice));
    free(advice);
}

char **notes_limits(const struct analysis *analysis)
{
    char **notes = NULL;
    add_sampling_notes(&notes, analysis);
    double unlocated = unlocated_share(analysis);
    if (unlocated >= MIN_UNLOCATED_SHARE)
        arrput(notes, memory_format("%s of the words have a function but no line. To get lines, "
                                    "build with -g.",
                                    figure_percent(unlocated).text));

    const struct summary *summary = &analysis->summary;
    uint64_t collections = summary->totals.minor_collections;
    if (!summary->is_whole && !summary->has_lines && collections && collections < FEW_COLLECTIONS)
        arrput(notes, memory_format("Words are read at collections, and this range has few: its "
                                    "words may be off by the size of the minor heap."));

    struct shortfall *shortfalls = find_shortfalls(analysis);
    for (ptrdiff_t i = 0; i < hmlen(shortfalls); i++) {
        arrput(notes, describe_shortfall(analysis->profile, &shortfalls[i]));
        shfree(shortfalls[i].programs);
    }
    hmfree(shortfalls);
    return notes;
}

void notes_free(char **notes)
{
    arreach (note, notes)
        free(*note);
    arrfree(notes);
}

char **notes_missing(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    char **notes = notes_limits(analysis);
    arreach (gap, profile->gaps)
        arrput(notes, memory_format("Missing: %s", profile->strings[gap->text]));
    return notes;
}
