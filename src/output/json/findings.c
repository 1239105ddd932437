#include "output/json/findings.h"

#include "base/containers.h"
#include "output/findings/findings.h"
#include "output/json/values.h"

#include <math.h>

static json_t *share_if_known(double share)
{
    return json_number(share > 0 ? share : NAN);
}

static json_t *finding_of(const struct finding *finding)
{
    const struct finding_place *place = &finding->place;
    char *text = finding_text(finding, ' ');
    json_t *row = json_pack("{ss ss? ss? so ss so so}", "kind", finding_kind_name(finding->kind),
                            "function", place->function, "file", place->file, "line",
                            json_whole(place->file ? (double)place->line : NAN), "text", text,
                            "share_of_gc", share_if_known(finding->gc_share), "would_save_share",
                            share_if_known(finding->would_save_share));
    free(text);
    return row;
}

json_t *report_json_findings(const struct analysis *analysis)
{
    struct finding *findings = findings_find(analysis);
    json_t *rows = json_array();
    arreach (finding, findings)
        json_array_append_new(rows, finding_of(finding));
    json_t *both =
        json_pack("{so so}", "findings", rows, "hints", json_notes(findings_as_hints(findings)));
    arrfree(findings);
    return both;
}
