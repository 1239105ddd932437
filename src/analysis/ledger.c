#include "analysis/ledger.h"

#include "base/containers.h"

#include <math.h>

/* The stacks of one site, for one metric. */
struct account {
    double on_stacks;
    double target;
    double owed; /* so far; rounding the running sum loses nothing */
    int64_t paid;
};

/* Sites as a trie, from the innermost frame outwards. Node 0 is its root. */
struct site_index {
    struct {
        struct stack key; /* `caller` is the node before */
        size_t value;
    } * steps;
    size_t *account_of_node; /* the position in analysis->sites, plus 1; 0 if no site ends here */
};

static void index_site(struct site_index *index, const struct stack *stacks, uint64_t site,
                       size_t account)
{
    size_t node = 0;
    for (uint64_t at = site; at; at = stacks[at].caller) {
        struct stack step = {stacks[at].frame, node};
        node = hmget(index->steps, step);
        if (!node) {
            node = arrlenu(index->account_of_node);
            hmput(index->steps, step, node);
            arrput(index->account_of_node, 0);
        }
    }
    index->account_of_node[node] = account;
}

/* For each of analysis->stacks. Those that end in no site share account 0. */
static size_t *find_accounts(const struct analysis *analysis)
{
    const struct stack *stacks = analysis->profile->stacks;
    struct site_index index = {0};
    arrput(index.account_of_node, 0);
    for (size_t i = 0; i < arrlenu(analysis->sites); i++)
        index_site(&index, stacks, analysis->sites[i].site, i + 1);

    size_t *accounts = memory_zeroed(arrlenu(analysis->stacks), sizeof *accounts);
    for (size_t i = 0; i < arrlenu(analysis->stacks); i++) {
        size_t node = 0;
        for (uint64_t at = analysis->stacks[i].stack; at; at = stacks[at].caller) {
            node = hmget(index.steps, ((struct stack){stacks[at].frame, node}));
            if (!node)
                break;
            if (index.account_of_node[node])
                accounts[i] = index.account_of_node[node];
        }
    }
    hmfree(index.steps);
    arrfree(index.account_of_node);
    return accounts;
}

/* The cap keeps sums of a damaged file's figures from overflowing. */
static int64_t whole(double value)
{
    return llround(fmin(fmax(value, 0), 0x1p56));
}

static void add_entry(struct ledger *ledger, struct ledger_entry entry, const int64_t *figures)
{
    bool has_some = false;
    for (size_t m = 0; m < ledger->metric_count; m++)
        has_some |= figures[m] != 0;
    if (!has_some)
        return;
    arrput(ledger->entries, entry);
    for (size_t m = 0; m < ledger->metric_count; m++)
        arrput(ledger->figures, figures[m]);
}

static void add_stacks(struct ledger *ledger, const struct analysis *analysis,
                       const enum metric *metrics)
{
    size_t count = ledger->metric_count;
    size_t *account_of = find_accounts(analysis);
    struct account *accounts =
        memory_zeroed((arrlenu(analysis->sites) + 1) * count, sizeof *accounts);
    for (size_t i = 0; i < arrlenu(analysis->stacks); i++) {
        for (size_t m = 0; m < count; m++) {
            struct account *account = &accounts[account_of[i] * count + m];
            account->on_stacks += cost_value(&analysis->stacks[i].cost, metrics[m]);
            account->target = account->on_stacks;
        }
    }

    int64_t figures[METRIC_COUNT];
    for (size_t i = 0; i < arrlenu(analysis->sites); i++) {
        for (size_t m = 0; m < count; m++) {
            struct account *account = &accounts[(i + 1) * count + m];
            account->target += cost_value(&analysis->sites[i].cost, metrics[m]);
            figures[m] = account->on_stacks > 0 ? 0 : whole(account->target);
        }
        add_entry(ledger, (struct ledger_entry){analysis->sites[i].site, "(callers not sampled)"},
                  figures);
    }
    for (size_t i = 0; i < arrlenu(analysis->stacks); i++) {
        for (size_t m = 0; m < count; m++) {
            struct account *account = &accounts[account_of[i] * count + m];
            double value = cost_value(&analysis->stacks[i].cost, metrics[m]);
            account->owed += value > 0 ? value / account->on_stacks * fmax(account->target, 0) : 0;
            figures[m] = whole(account->owed) - account->paid;
            account->paid += figures[m];
        }
        add_entry(ledger, (struct ledger_entry){analysis->stacks[i].stack, NULL}, figures);
    }
    free(accounts);
    free(account_of);
}

/* What the runtime or the clock counted, traced or not; 0 if nothing counts the metric. */
static double counted(const struct analysis *analysis, enum metric metric)
{
    switch (metric) {
    case METRIC_MINOR_WORDS:
    case METRIC_DIRECT_WORDS:
    case METRIC_WORDS:
    case METRIC_PROMOTED_WORDS:
    case METRIC_GC_NS:
    case METRIC_MINOR_COLLECTIONS:
        return analysis_whole(analysis, metric);
    default:
        return 0;
    }
}

static void add_remainder(struct ledger *ledger, const struct analysis *analysis,
                          const enum metric *metrics)
{
    int64_t figures[METRIC_COUNT];
    for (size_t m = 0; m < ledger->metric_count; m++) {
        double rest = counted(analysis, metrics[m]);
        arreach (entry, ledger->entries)
            rest -= (double)ledger_figures(ledger, entry)[m];
        figures[m] = whole(rest);
    }
    add_entry(ledger, (struct ledger_entry){0, "(unattributed)"}, figures);
}

void ledger_compute(struct ledger *out, const struct analysis *analysis, const enum metric *metrics,
                    size_t metric_count)
{
    *out = (struct ledger){.metric_count = metric_count};
    add_stacks(out, analysis, metrics);
    if (!analysis->is_stack_in_focus)
        add_remainder(out, analysis, metrics);
}

void ledger_free(struct ledger *ledger)
{
    arrfree(ledger->entries);
    arrfree(ledger->figures);
}
