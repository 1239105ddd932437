#include "cli/watching.h"

#include "base/clock.h"
#include "base/containers.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>

/* How long a launcher may take to start an OCaml program before that is worth a warning. */
static const uint64_t patience_ns = 5 * NS_PER_S;

bool watching_parse_interval(const struct arguments *arguments, uint64_t *out, struct error *err)
{
    if (!flag_duration_ns(arguments, "interval", out, err))
        return false;
    const char *text = flag_text(arguments, "interval");
    return !text || (*out >= 50 * NS_PER_MS && *out <= NS_PER_S * 24 * 3600) ||
           error_set(err, "--interval takes from 50ms to 24h, not '%s'", text);
}

void watching_print_gaps(struct watching *watching)
{
    const struct profile *profile = &watching->recording.profile;
    while (watching->printed_gaps < arrlenu(profile->gaps))
        fprintf(stderr, "gcblame: %s\n",
                profile->strings[profile->gaps[watching->printed_gaps++].text]);
}

/* Other commands say this when the program ends, which a service never does. */
static void warn_of_nothing(struct watching *watching)
{
    if (watching->has_warned_of_nothing || monitor_main_process(&watching->monitor))
        return;
    const struct profile *profile = &watching->recording.profile;
    const char *reason = NULL;
    arreach (process, profile->processes)
        if (process->reason && strcmp(profile->strings[process->reason], RECORDER_NOT_OCAML) != 0)
            reason = profile->strings[process->reason];
    if (!reason && clock_now_ns() - watching->started_ns < patience_ns)
        return;
    watching->has_warned_of_nothing = true;
    fprintf(stderr, "gcblame: nothing is being profiled yet: %s\n",
            reason ? reason
                   : "the command has started no OCaml program that is linked dynamically");
}

static void flush(void *context)
{
    const struct watching *watching = context;
    if (watching->recorder)
        recorder_flush(watching->recorder);
}

static void take(void *context, struct interval *interval)
{
    struct watching *watching = context;
    monitor_take(&watching->monitor, interval);
    watching->view.take(watching->view.self, interval);
}

static bool tick_if_due(struct watching *watching)
{
    const struct live_view *view = &watching->view;
    uint64_t elapsed_ns = clock_now_ns() - watching->started_ns;
    if (elapsed_ns < watching->next_tick_ns)
        return true;
    watching->next_tick_ns = roundup(elapsed_ns + view->period_ns / 2, view->period_ns);
    /* A tick just before the end would leave a sliver for the last period. */
    uint64_t duration_ns = watching->recording.options.duration_ns;
    if (duration_ns && elapsed_ns + view->period_ns / 4 >= duration_ns)
        return true;
    monitor_refresh(&watching->monitor);
    if (!view->shows_gaps) {
        watching_print_gaps(watching);
        warn_of_nothing(watching);
    }
    return !view->tick || view->tick(view->self);
}

static void wait_for_work(const struct watching *watching)
{
    uint64_t elapsed_ns = clock_now_ns() - watching->started_ns;
    uint64_t left_ns = watching->next_tick_ns - MIN(watching->next_tick_ns, elapsed_ns);
    struct pollfd waited[] = {{.fd = recorder_descriptor(watching->recorder), .events = POLLIN},
                              {.fd = watching->view.descriptor, .events = POLLIN}};
    poll(waited, COUNT_OF(waited), MIN((int)howmany(left_ns, NS_PER_MS), watching->wait_ms));
}

static bool step(void *context, struct recorder *recorder)
{
    struct watching *watching = context;
    const struct live_view *view = &watching->view;
    if (!watching->recorder) {
        watching->recorder = recorder;
        watching->started_ns = clock_now_ns();
        watching->next_tick_ns = view->period_ns;
        if (view->begin)
            view->begin(view->self);
    }
    wait_for_work(watching);
    watching->wait_ms = 1000;
    bool is_running = recorder_step(recorder, 0);
    bool is_wanted = is_running && tick_if_due(watching) &&
                     (!view->work || view->work(view->self, &watching->wait_ms));
    if (is_running && (is_wanted || watching->recording.options.command))
        return true;
    monitor_refresh(&watching->monitor);
    watching->recorder = NULL;
    if (view->end)
        view->end(view->self);
    return false;
}

bool watching_run(struct watching *watching, const struct arguments *arguments, int *status)
{
    struct recording *recording = &watching->recording;
    const struct watcher watcher = {take, step, watching};
    watching->monitor =
        (struct monitor){.profile = &recording->profile, .flush = flush, .context = watching};
    recording->watcher = &watcher;
    recording->options.interval_ns = INT64_MAX; /* only the monitor ends intervals */
    bool has_profiled = recording_run(recording, arguments, status);
    recording->watcher = NULL;
    return has_profiled;
}

void watching_free(struct watching *watching)
{
    monitor_free(&watching->monitor);
    profile_free(&watching->recording.profile);
}
