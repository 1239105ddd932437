#include "output/html/sites.h"

#include "base/containers.h"

/* Sites that share a line and a caller. */
struct site_group {
    struct {
        uint32_t line;
        uint32_t caller; /* 0 if the site is all library */
    } key;
    uint64_t minor_words; /* in the slice at hand */
    uint64_t direct_words;
};

struct site_groups {
    struct site_group *groups; /* hash map, in the order of the table */
    uint32_t *group_of_site;   /* plus 1 */
    json_t *table;
};

static struct site_group *find_group(struct html_report *report, struct site_groups *sites,
                                     uint64_t site)
{
    if (!sites->group_of_site[site]) {
        uint64_t caller = callers_find(&report->callers, site).stack;
        struct site_group group = {.key.line = html_place_of_stack(report, site)};
        if (!report->callers.is_library[report->analysis->profile->stacks[caller].frame])
            group.key.caller = html_place_of_stack(report, caller);
        if (hmgeti(sites->groups, group.key) < 0) {
            hmputs(sites->groups, group);
            html_add_row(sites->table, group.key.line, group.key.caller);
        }
        sites->group_of_site[site] = 1 + (uint32_t)hmgeti(sites->groups, group.key);
    }
    return &sites->groups[sites->group_of_site[site] - 1];
}

static void add_site_words(struct html_report *report, struct site_groups *sites,
                           const struct html_slice *slice)
{
    arreach (interval, slice->intervals) {
        arreach (words, (*interval)->sites) {
            if (!analysis_is_in_focus(report->analysis, words->site))
                continue;
            struct site_group *group = find_group(report, sites, words->site);
            group->minor_words += words->minor_words;
            group->direct_words += words->direct_words;
        }
    }
    json_t *table = html_table(slice->data, "site_words", "step minor direct");
    for (ptrdiff_t previous = 0, i = 0; i < hmlen(sites->groups); i++) {
        struct site_group *group = &sites->groups[i];
        if (!group->minor_words && !group->direct_words)
            continue;
        html_add_row(table, (double)(i - previous), (double)group->minor_words,
                     (double)group->direct_words);
        group->minor_words = group->direct_words = 0;
        previous = i;
    }
}

void html_add_sites(struct html_report *report)
{
    struct site_groups sites = {
        .group_of_site =
            memory_zeroed(arrlenu(report->analysis->profile->stacks), sizeof(uint32_t)),
        .table = html_table(report->page.data, "sites", "line caller"),
    };
    arreach (slice, report->slices)
        add_site_words(report, &sites, slice);
    hmfree(sites.groups);
    free(sites.group_of_site);
}
