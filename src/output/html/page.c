#include "output/html/page.h"

#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"
#include "output/findings/findings.h"
#include "output/json/values.h"
#include "output/notes.h"

#include <resolv.h>
#include <string.h>
#include <zlib.h>

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" WEB_FOLDER "/" file "\"\n"               \
            ".byte 0\n.popsection");                                                               \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(html_script, "page.js");
EMBED(html_style, "page.css");
EMBED(html_licences, "licences.txt");

/* Higher levels take several times as long to save a few percent. */
enum { COMPRESSION_LEVEL = 4 };

const struct html_metric html_metrics[] = {
    {"gc", METRIC_GC_NS},        {"words", METRIC_WORDS}, {"promoted", METRIC_PROMOTED_WORDS},
    {"live", METRIC_LIVE_WORDS}, {"cpu", METRIC_CPU},     {0},
};

void html_page_init(struct html_page *page, const char *kind)
{
    *page = (struct html_page){
        .data = json_pack("{ss ss s[s]}", "kind", kind, "version", GCBLAME_VERSION, "strings", "")};
    sh_new_arena(page->strings);
}

uint32_t html_string(struct html_page *page, const char *text)
{
    if (!text || !*text)
        return 0;
    uint32_t index = shget(page->strings, text);
    if (index)
        return index;
    index = (uint32_t)shlen(page->strings) + 1;
    shput(page->strings, text, index);
    json_array_append_new(json_object_get(page->data, "strings"), json_string_nocheck(text));
    return index;
}

json_t *html_table(json_t *parent, const char *name, const char *columns)
{
    json_t *table = json_object();
    while (*columns) {
        size_t length = strcspn(columns, " ");
        json_object_setn_new(table, columns, length, json_array());
        columns += length + (columns[length] == ' ');
    }
    json_object_set_new(parent, name, table);
    return table;
}

uint32_t html_add_values(json_t *table, const double *values)
{
    /* Most values are small, and sharing them saves most of the memory. */
    static json_t *small[4096];
    const size_t small_count = COUNT_OF(small);
    size_t rows = 0;
    for (void *at = json_object_iter(table); at; at = json_object_iter_next(table, at), values++) {
        json_t *column = json_object_iter_value(at);
        rows = json_array_size(column);
        double nearest = *values + 0.5;
        if (!(nearest >= 0 && nearest < (double)small_count)) {
            json_array_append_new(column, json_whole(*values));
            continue;
        }
        json_t **shared = &small[(size_t)nearest];
        if (!*shared)
            *shared = json_integer((json_int_t)nearest);
        json_array_append(column, *shared);
    }
    return (uint32_t)rows;
}

void html_describe(json_t *object, const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    char *focus = analysis->selection.focus ? text_printable(analysis->selection.focus) : NULL;
    struct finding *findings = findings_find(analysis);
    json_object_update_new(
        object,
        json_pack("{ss so ss? so so}", "command", profile->strings[profile->session.command],
                  "cpu_event", json_profile_string(profile, profile->session.cpu_event), "focus",
                  focus, "hints", json_notes(findings_as_hints(findings)), "limits",
                  json_notes(notes_missing(analysis))));
    arrfree(findings);
    free(focus);
}

static int append_text(const char *text, size_t size_bytes, void *context)
{
    char **array = context;
    if (size_bytes)
        memcpy(arraddnptr(*array, size_bytes), text, size_bytes);
    return 0;
}

/* Deflated and in base 64, so that no name or source text ever meets the HTML parser. */
static char *encode(const json_t *data)
{
    char *json = NULL;
    json_dump_callback(data, append_text, &json, JSON_COMPACT);
    uLongf size_bytes = compressBound(arrlenu(json));
    Bytef *deflated = memory_zeroed(size_bytes, 1);
    compress2(deflated, &size_bytes, (Bytef *)json, arrlenu(json), COMPRESSION_LEVEL);
    arrfree(json);

    size_t length = (size_bytes + 2) / 3 * 4 + 1;
    char *text = memory_zeroed(length, 1);
    b64_ntop(deflated, size_bytes, text, length);
    free(deflated);
    return text;
}

void html_page_finish(struct html_page *page, FILE *out)
{
    char *data = encode(page->data);
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
            "<title>gcblame</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>%s</style>\n"
            "<body>\n<noscript>This page needs JavaScript.</noscript>\n"
            "<script type=\"text/plain\" id=\"data\">%s</script>\n<script>%s</script>\n"
            "<script type=\"text/plain\" id=\"licences\">\n%s</script>\n",
            html_style, data, html_script, html_licences);
    free(data);
    json_decref(page->data);
    shfree(page->strings);
}
