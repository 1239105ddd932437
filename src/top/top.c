#include "top/top.h"

#include "base/containers.h"
#include "base/macros.h"
#include "monitor/history.h"
#include "top/screen.h"

#include <ctype.h>
#include <curses.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* Long enough for a few major cycles of a busy program, which blame needs. */
static const uint64_t window_ns = 10 * NS_PER_S;
static const size_t largest_window_bytes = 16 << 20;

struct top {
    const struct monitor *monitor;
    const struct selection *folding;
    SCREEN *screen;
    struct history history;
    struct totals this_period;
    double gc_shares[SCREEN_CHART_PERIODS]; /* these go on while the snapshot is paused */
    struct snapshot snapshot;
    struct choices choices;
};

static SCREEN *open_screen(struct error *err)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        error_set(err, "top needs a terminal; for a pipe or a file, use gcblame stat --interval 1");
        return NULL;
    }
    setlocale(LC_CTYPE, "");
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen) {
        error_set(err, "this kind of terminal is unknown; set TERM to one such as xterm");
        return NULL;
    }
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(25); /* the recorder waits meanwhile */
    if (has_colors() && start_color() == OK && use_default_colors() == OK)
        init_pair(1, COLOR_CYAN, -1);
    endwin();
    return screen;
}

struct top *top_open(const struct monitor *monitor, uint64_t period_ns,
                     const struct selection *folding, struct error *err)
{
    SCREEN *screen = open_screen(err);
    if (!screen)
        return NULL;
    struct top *top = memory_zeroed(1, sizeof *top);
    top->monitor = monitor;
    top->folding = folding;
    top->screen = screen;
    top->snapshot.period_ns = period_ns;
    top->choices = (struct choices){.sort = METRIC_GC_NS, .grouping = GROUP_BY_CALLER};
    for (size_t i = 0; i < COUNT_OF(top->gc_shares); i++)
        top->gc_shares[i] = NAN;
    return top;
}

void top_show(struct top *top)
{
    screen_draw(&top->snapshot, &top->choices);
    curs_set(0);
}

void top_hide(struct top *top)
{
    set_term(top->screen);
    if (!isendwin())
        endwin();
}

void top_take(struct top *top, struct interval *interval)
{
    monitor_add_totals(top->monitor, &top->this_period, interval);
    history_take(&top->history, interval);
    uint64_t period_ns = top->snapshot.period_ns;
    history_trim(&top->history, MAX(window_ns, period_ns) - period_ns / 2, largest_window_bytes);
}

/* Their time is in no interval yet, and is blamed on nothing until they end. */
static void add_open_pauses(struct totals *totals, const struct open_pauses *open)
{
    totals->stopped_ns += open->stopped_ns;
    totals->gc_cpu_ns += phases_total(open->phase_cpu_ns);
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        totals->phase_cpu_ns[phase] += open->phase_cpu_ns[phase];
}

static void take_snapshot(struct top *top)
{
    struct snapshot *snapshot = &top->snapshot;
    const struct process *process = monitor_main_process(top->monitor);
    if (!process || !top->history.intervals)
        return;
    analysis_free(&snapshot->analysis);
    history_analyse(&snapshot->analysis, &top->history, top->monitor, top->folding);
    add_open_pauses(&snapshot->analysis.summary.totals, &top->monitor->open);
    snapshot->process = *process;
    snapshot->processes = top->monitor->processes;
    snapshot->memory = top->monitor->memory;
    memcpy(snapshot->gc_shares, top->gc_shares, sizeof top->gc_shares);
}

void top_tick(struct top *top)
{
    memmove(top->gc_shares + 1, top->gc_shares, sizeof top->gc_shares - sizeof *top->gc_shares);
    top->gc_shares[0] = totals_share_of_cpu(&top->this_period);
    top->this_period = (struct totals){0};
    if (top->choices.is_paused)
        return;
    take_snapshot(top);
    screen_draw(&top->snapshot, &top->choices);
}

static void obey(struct top *top, int key)
{
    static const char sort_keys[] = "gwpl";
    static const enum metric sorts[] = {METRIC_GC_NS, METRIC_WORDS, METRIC_PROMOTED_WORDS,
                                        METRIC_LIVE_WORDS};
    struct choices *choices = &top->choices;
    for (size_t i = 0; i < COUNT_OF(sorts); i++)
        if (key == sort_keys[i])
            choices->sort = sorts[i];
    if (key == 'b')
        choices->grouping = (choices->grouping + 1) % (GROUP_BY_FUNCTION + 1);
    if (key == ' ' && !(choices->is_paused = !choices->is_paused))
        take_snapshot(top);
    if (key == ('L' & 0x1f))
        clearok(curscr, true);
}

bool top_read_keys(struct top *top)
{
    bool has_key = false;
    for (int key; (key = getch()) != ERR; has_key = true) {
        key = key <= UCHAR_MAX ? tolower(key) : key;
        if (key == 'q')
            return false;
        obey(top, key);
    }
    if (has_key) /* a change of size is one too */
        screen_draw(&top->snapshot, &top->choices);
    bool has_hung_up = poll(&(struct pollfd){.fd = STDIN_FILENO}, 1, 0) > 0;
    return !has_hung_up;
}

void top_close(struct top *top)
{
    top_hide(top);
    delscreen(top->screen);
    analysis_free(&top->snapshot.analysis);
    history_free(&top->history);
    free(top);
}
