#include "output/notes.h"

#include "analysis/hints.h"
#include "analysis/names.h"
#include "base/containers.h"
#include "output/figure.h"

#include <stdio.h>
#include <string.h>

enum { MAX_NAMED_PROGRAMS = 5, FEW_COLLECTIONS = 20 };

#define MIN_UNLOCATED_SHARE 0.01

static const char *const hint_texts[HINT_KIND_COUNT] = {
    [HINT_EXPLICIT] = "of GC time is spent in collections that the program asks for, as with "
                      "Gc.full_major or Gc.compact. Call them less often.",
    [HINT_COMPACTION] = "of GC time is automatic compaction. O=1000000 in OCAMLRUNPARAM turns it "
                        "off, and the heap then never shrinks.",
    [HINT_OFF_HEAP] = "of GC time is paced by memory outside the heap, such as Bigarrays and "
                      "channels. Reuse them, or allow more of it with a larger M in OCAMLRUNPARAM.",
    [HINT_SHORT_LIVED] = "of promoted words are dead by their first major cycle. A larger minor "
                         "heap (s in OCAMLRUNPARAM) may let them die young.",
    [HINT_MARKING] = "of GC time is marking live data. A larger space overhead (o in "
                     "OCAMLRUNPARAM) marks less often, and uses more memory.",
    [HINT_SYNC] = "of GC time is domains waiting for each other. Run no more domains than free "
                  "cores; a larger minor heap (s in OCAMLRUNPARAM) stops them less often.",
};

char **notes_hints(const struct analysis *analysis)
{
    struct hint hints[MAX_HINTS];
    size_t count = hints_find(hints, &analysis->summary);
    char **notes = NULL;
    for (size_t i = 0; i < count; i++)
        arrput(notes, memory_format("%s %s", figure_percent(hints[i].share).text,
                                    hint_texts[hints[i].kind]));
    return notes;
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

char **notes_limits(const struct analysis *analysis)
{
    char **notes = NULL;
    double unlocated = hints_unlocated_share(analysis);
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
