#include "output/html/report.h"

#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"
#include "output/facts.h"
#include "output/html/page.h"
#include "output/html/sources.h"
#include "output/json/values.h"
#include "output/selection_flags.h"
#include "output/wall_clock.h"
#include "page/pack.h"

/* The command for the same figures, to which the page adds its range. */
static json_t *report_command(const char *path, const struct selection *selection)
{
    char *operand = memory_format("%s%s", *path == '-' ? "./" : "", path);
    char *quoted = text_command_line((char *[]){operand, NULL}), *file = text_printable(quoted);
    char *flags = selection_as_flags(selection);
    json_t *command = json_sprintf("gcblame report %s%s%s", file, *flags ? " " : "", flags);
    free(flags);
    free(file);
    free(quoted);
    free(operand);
    return command;
}

size_t html_write_report(FILE *out, const char *path, const struct analysis *analysis,
                         const struct source_roots *roots)
{
    struct html_page page;
    html_page_init(&page, "report");
    page.pack = pack_write(analysis->profile, &analysis->selection);
    html_describe(page.data, analysis);
    char **facts = facts_of_run(analysis);
    arrput(facts, facts_main_parameters(analysis));
    json_object_set_new(page.data, "facts", json_notes(facts));
    json_object_set_new(page.data, "reportCommand", report_command(path, &analysis->selection));
    double started_ms = (double)analysis->profile->session.started_unix_ns / NS_PER_MS;
    json_object_set_new(page.data, "startedUnixMs",
                        wall_clock_is_known(analysis->profile) ? json_real(started_ms)
                                                               : json_null());
    size_t source_count = html_add_sources(page.data, analysis, roots);
    html_page_finish(&page, out);
    return source_count;
}
