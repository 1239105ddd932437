#include "output/html/report.h"

#include "base/containers.h"
#include "base/text.h"
#include "output/facts.h"
#include "output/html/page.h"
#include "output/html/sources.h"
#include "output/json/values.h"
#include "page/pack.h"

/* The command for the same figures, to which the page adds its range. */
static json_t *report_command(const char *path, const struct selection *selection)
{
    const char **words = NULL;
    char *operand = memory_format("%s%s", *path == '-' ? "./" : "", path);
    arrput(words, "gcblame");
    arrput(words, "report");
    arrput(words, operand);
    if (selection->focus) {
        arrput(words, "--focus");
        arrput(words, selection->focus);
    }
    arreach (pattern, selection->libraries) {
        arrput(words, "--library");
        arrput(words, *pattern);
    }
    arrput(words, NULL);
    char *line = text_command_line((char *const *)words);
    char *printable = text_printable(line);
    json_t *command = json_string(printable);
    free(printable);
    free(line);
    free(operand);
    arrfree(words);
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
    size_t source_count = html_add_sources(page.data, analysis, roots);
    html_page_finish(&page, out);
    return source_count;
}
