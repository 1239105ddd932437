#include "output/html/page.h"

#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"
#include "output/json/values.h"

#include <resolv.h>
#include <string.h>
#include <zlib.h>

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" WEB_FOLDER "/" file "\"\n" #name         \
            "_end: .byte 0\n.popsection");                                                         \
    extern __attribute__((visibility("hidden"))) const char name[], name##_end[]

EMBED(html_script, "page.js");
EMBED(html_style, "page.css");
EMBED(html_engine, "engine.wasm");
EMBED(html_licences, "licences.txt");

/* Higher levels take several times as long to save a few percent. */
enum { COMPRESSION_LEVEL = 4 };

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
    json_object_update_new(
        object,
        json_pack("{ss so ss?}", "command", profile->strings[profile->session.command], "cpuEvent",
                  json_profile_string(profile, profile->session.cpu_event), "focus", focus));
    free(focus);
}

/* Deflated and in base 64, so that no name or source text ever meets the HTML parser. */
static void write_bytes(FILE *out, const char *id, const void *bytes, size_t size_bytes)
{
    uLongf deflated_bytes = compressBound(size_bytes);
    Bytef *deflated = memory_zeroed(deflated_bytes, 1);
    compress2(deflated, &deflated_bytes, bytes, size_bytes, COMPRESSION_LEVEL);
    size_t length = (deflated_bytes + 2) / 3 * 4 + 1;
    char *text = memory_zeroed(length, 1);
    b64_ntop(deflated, deflated_bytes, text, length);
    fprintf(out, "<script type=\"text/plain\" id=\"%s\">%s</script>\n", id, text);
    free(text);
    free(deflated);
}

void html_page_finish(struct html_page *page, FILE *out)
{
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'unsafe-inline' 'wasm-unsafe-eval'; style-src 'unsafe-inline'; "
            "img-src data:\">\n"
            "<title>gcblame</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>%s</style>\n"
            "<body>\n<noscript>This page needs JavaScript.</noscript>\n",
            html_style);
    char *data = json_dumps(page->data, JSON_COMPACT);
    if (!data)
        memory_run_out();
    write_bytes(out, "data", data, strlen(data));
    free(data);
    if (page->pack) {
        write_bytes(out, "engine", html_engine,
                    (uintptr_t)html_engine_end - (uintptr_t)html_engine);
        write_bytes(out, "profile", page->pack, arrlenu(page->pack));
    }
    fprintf(out, "<script>%s</script>\n<script type=\"text/plain\" id=\"licences\">\n%s</script>\n",
            html_script, html_licences);
    json_decref(page->data);
    shfree(page->strings);
    arrfree(page->pack);
}
