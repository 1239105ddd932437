#include "output/findings/gc_time.h"

#include "analysis/findings/costly_lines.h"
#include "analysis/findings/other_causes.h"
#include "analysis/findings/set_up.h"
#include "analysis/names.h"
#include "output/figure.h"

#include <math.h>

static void say_who(FILE *out, const struct finding *finding, const char *otherwise)
{
    sentence_place(out, &finding->place, otherwise);
    fputc(' ', out);
}

/* Ends the first sentence. */
static void say_cost(FILE *out, const struct finding *finding)
{
    fprintf(out, ": %s of GC time", figure_points(finding->gc_share).text);
    if (finding->ns > 0)
        fprintf(out, ", and pauses of up to %s", figure_duration(finding->ns).text);
    fputs(".\n", out);
}

static void say_saving(FILE *out, const struct finding *finding)
{
    fprintf(out, ". Without it, about %.0f%% of GC time would go.\n",
            100 * fmin(finding->would_save_share, 0.99));
}

static bool is_via(const struct finding *finding, const char *const *functions)
{
    for (; finding->place.via && *functions; functions++)
        if (name_is_within(finding->place.via, *functions))
            return true;
    return false;
}

void word_promotion(FILE *out, const struct finding *finding)
{
    say_who(out, finding, "The program");
    bool is_barely = finding->variant == PROMOTION_BARELY,
         is_dead = finding->variant == PROMOTION_DEAD;
    fputs(
        is_barely ? "has blocks that only just outlive the minor heap"
        : is_dead
            ? "has blocks promoted when they are already dead, since a dead old block leads to them"
            : "keeps what it allocates",
        out);
    say_saving(out, finding);
    if (finding->variant == PROMOTION_SCATTERED)
        fprintf(out, "Its blocks are scattered: they are about %s of live data and %s of marking. ",
                figure_points(finding->count).text, figure_points(finding->part).text);
    if (is_dead)
        fputs("That is a queue that never empties, a lazy stream, or a large temporary array. Use "
              "a ring "
              "buffer or Seq, or clear each link or slot once it is read.",
              out);
    else if (is_via(finding, (const char *[]){"(@)", "List.append", NULL}))
        fputs("Each @ copies its left list: add at the front, and reverse once.", out);
    else if (is_barely)
        fprintf(out, "Let them die young in a larger one: OCAMLRUNPARAM=s=%.0fk.",
                4 * finding->bytes / WORD_BYTES / 1024);
    else
        fputs("Keep fewer blocks: update them in place, or hold the fields in flat arrays.", out);
}

void word_direct_major(FILE *out, const struct finding *finding)
{
    say_who(out, finding, "The program");
    fputs("allocates large blocks straight in the major heap", out);
    say_saving(out, finding);
    if (is_via(finding, (const char *[]){"(^)", "String.cat", "Bytes.cat", "Array.append", NULL}))
        fputs("Each append copies the whole: use a Buffer, or join the pieces once.", out);
    else if (is_via(finding, (const char *[]){"Buffer.create", "Hashtbl.create", NULL}))
        fputs("Reuse one, or create it small: it grows when it has to.", out);
    else if (is_via(finding, (const char *[]){"Marshal", "input_value", NULL}))
        fputs("Unmarshal once and share the value, or keep each message under 2 kB.", out);
    else
        fputs("Reuse one buffer, or make it its final size at once.", out);
}

void word_finalisers(FILE *out, const struct finding *finding)
{
    say_who(out, finding, "The program");
    fputs("calls Gc.finalise on short-lived values, and each is promoted for that", out);
    say_cost(out, finding);
    fputs("Release them explicitly, as with Fun.protect.", out);
}

void word_boxing(FILE *out, const struct finding *finding)
{
    bool is_float = finding->variant == BOXING_OF_FLOATS;
    say_who(out, finding, "The program");
    fprintf(out, "boxes %s: about %s words, %s of all.\n",
            is_float ? "floats" : "int32, int64 or nativeint values",
            figure_rounded(finding->count).text, figure_points(finding->part).text);
    fputs(is_float ? "Inline the function, or keep them in a local ref, a float array or an "
                     "all-float record."
                   : "Use int if 63 bits are enough, inline the function, or keep them in Bytes or "
                     "a Bigarray.",
          out);
}

void word_off_heap_pressure(FILE *out, const struct finding *finding)
{
    say_who(out, finding, "Some C code");
    if (finding->variant == PRESSURE_BY_RATIO)
        fputs("calls C code that asks for collections, by the ratio that it gives "
              "caml_alloc_custom or caml_adjust_gc_speed",
              out);
    else
        fprintf(out, "speeds up the GC with %s outside the heap",
                finding->bytes > 0 ? figure_bytes(finding->bytes).text : "what it holds");
    say_cost(out, finding);
    fputs(finding->variant == PRESSURE_BY_RATIO
              ? "Give it a larger max, or use caml_alloc_custom_mem with the real size. No GC "
                "setting helps."
          : finding->place.function ? "Reuse those buffers or channels."
                                    : "gcblame run names the line.",
          out);
}

void word_forced_minor(FILE *out, const struct finding *finding)
{
    say_who(out, finding, "The program");
    fprintf(out, "forces %s", figure_plural((uint64_t)finding->count, "minor collection").text);
    if (finding->variant == FORCED_BY_ARRAY)
        fputs(" by filling a large array with a young value", out);
    say_cost(out, finding);
    fputs(finding->variant == FORCED_BY_ARRAY ? "Fill it with an immediate or an old value. " : "",
          out);
    fputs("A larger minor heap will not help.", out);
}

void word_explicit(FILE *out, const struct finding *finding)
{
    bool is_stat = finding->variant == EXPLICIT_GC_STAT;
    say_who(out, finding, "The program");
    fputs(is_stat ? "calls Gc.stat, which goes through the whole heap"
                  : "asks for collections, as with Gc.minor, Gc.full_major or Gc.compact",
          out);
    say_cost(out, finding);
    fputs(is_stat ? "Use Gc.quick_stat." : "Call it less often.", out);
}

void word_compaction(FILE *out, const struct finding *finding)
{
    bool is_called_off = finding->variant == COMPACTION_CALLED_OFF;
    say_who(out, finding, "The program");
    fprintf(out, "swells the heap, which brings on %s%s",
            figure_plural((uint64_t)finding->count,
                          is_called_off ? "full collection" : "automatic compaction")
                .text,
            is_called_off ? " to see whether to compact it" : "");
    say_cost(out, finding);
    fputs("Reuse that memory, or set OCAMLRUNPARAM=O=1000000, and the heap never shrinks.", out);
}

void word_deep_stack(FILE *out, const struct finding *finding)
{
    if (!finding->place.function) {
        fputs("Every minor collection scans stacks that are deep, or many", out);
        say_cost(out, finding);
        if (finding->variant == STACKS_OF_OTHERS)
            fprintf(out,
                    "They are of threads that wait. Use fewer, or scan them less often: "
                    "OCAMLRUNPARAM=s=%.0fk.",
                    4 * finding->part / 1024);
        else
            fputs("gcblame run names a deep recursion, or says that they are of other threads.",
                  out);
        return;
    }
    say_who(out, finding, "");
    fprintf(out, "recurses deeply, and minor collections scan %s of stack each",
            figure_bytes(finding->bytes).text);
    say_cost(out, finding);
    fputs(
        finding->place.via
            ? "Use a tail-recursive function in its place, such as List.rev_map or List.fold_left."
            : "Make it tail-recursive.",
        out);
}

void word_global_roots(FILE *out, const struct finding *finding)
{
    say_who(out, finding, "Some C code");
    fputs("registers global roots, which collections have to scan", out);
    say_cost(out, finding);
    fputs("Remove those that are done with, and see that the rest are generational: "
          "caml_register_generational_global_root.",
          out);
}

void word_remembered_set(FILE *out, const struct finding *finding)
{
    fputs(finding->place.function ? "Code in or just before " : "", out);
    say_who(out, finding, "The program");
    fprintf(out, "stores young values in %s old fields a collection",
            figure_rounded(finding->part).text);
    say_cost(out, finding);
    fputs("Store an immediate or an old value in them instead.", out);
}

void word_ephemerons(FILE *out, const struct finding *finding)
{
    say_who(out, finding, "The program");
    if (finding->variant != EPHEMERONS_STALL) {
        fputs("makes many ephemerons, which each cycle has to go through", out);
        say_cost(out, finding);
        fputs("Put in only the keys that will be kept.", out);
        return;
    }
    fprintf(out, "makes ephemerons that hold up marking, with %s and a heap of %s",
            figure_plural((uint64_t)finding->count, "major cycle").text,
            figure_bytes(finding->bytes).text);
    say_cost(out, finding);
    fputs("Hold the keys strongly as well, above all where one's data leads to another's key.",
          out);
}

void word_weak(FILE *out, const struct finding *finding)
{
    say_who(out, finding, "The program");
    fputs(finding->variant == WEAK_PROMOTES
              ? "puts short-lived values in a weak table, and this OCaml promotes them all"
              : "fills a weak table, which each major cycle has to clean",
          out);
    say_cost(out, finding);
    fputs("Put in only the values that will be kept.", out);
}

void word_sync(FILE *out, const struct finding *finding)
{
    bool is_idle = finding->variant == SYNC_WITH_IDLE_DOMAIN;
    fprintf(out, "%s at %s: the busiest waits for %s of the time.\n%s",
            is_idle ? "An idle domain has to be woken" : "Domains wait for each other",
            figure_plural((uint64_t)finding->count, "minor collection").text,
            figure_points(finding->part).text,
            is_idle ? "Do some of the work on that domain, and start one fewer."
                    : "Run no more domains than there are free cores.");
}

void word_free_list(FILE *out, const struct finding *finding)
{
    fprintf(out, "Promotion searches a fragmented free list, at %.0f ns a word", finding->count);
    say_cost(out, finding);
    fputs("Use the best-fit allocator: OCAMLRUNPARAM=a=2.", out);
}

void word_setting(FILE *out, const struct finding *finding)
{
    if (finding->variant == SETTING_OF_MINOR_HEAP)
        fprintf(out, "The minor heap is set to only %s words, so short-lived blocks are promoted",
                figure_count(finding->count).text);
    else
        fprintf(out, "space_overhead is set to only %.0f, so the heap is marked too often",
                finding->count);
    say_cost(out, finding);
    fprintf(out, "Take %s out of OCAMLRUNPARAM or Gc.set, if there is memory for that.",
            finding->variant == SETTING_OF_MINOR_HEAP ? "s, or minor_heap_size,"
                                                      : "o, or space_overhead,");
}

void word_spread(FILE *out, const struct finding *finding)
{
    fprintf(out, "The GC takes %s of CPU", figure_points(finding->weight).text);
    if (isnan(finding->part))
        fputs(", for no other cause than allocation.\ngcblame run names the lines, and ", out);
    else if (finding->part >= 1.0 / 3)
        fprintf(out, ", for no other cause than allocation: the first line has %s of that.\n",
                figure_points(finding->part).text);
    else
        fprintf(out, ", and no one line stands out: the largest has %s of that.\n",
                figure_points(finding->part).text);
    fputs("gcblame tune times GC settings that trade memory for speed.", out);
}
