#include "alarms.h"

#include "wrap.h"

#include <caml/callback.h>
#include <caml/finalise.h>
#include <caml/memory.h>
#include <caml/signals.h>
#include <caml/version.h>
#include <stdbool.h>

enum { FIELD_IS_ACTIVE, FIELD_CALLBACK };

struct alarm {
    value root;
    uintnat announced_cycles;
    struct alarm *next;
};

struct domain_alarms {
    struct alarm *first;
    uintnat started_cycles;
    int owner;
    bool is_running;
};

#if OCAML_VERSION_MAJOR < 5
enum { MAX_DOMAINS = 1 };
#define DOMAIN_SLOT 0
#define DOMAIN_IDENTITY 0
#define REQUEST_SAFE_POINT() caml_set_action_pending()
#define IS_CYCLE_STILL_YOUNG false
#else
enum { MAX_DOMAINS = 4096 };
#define DOMAIN_SLOT (Caml_state->id)
#define DOMAIN_IDENTITY (Caml_state->unique_id)
#define REQUEST_SAFE_POINT() caml_set_action_pending(Caml_state)
#define IS_CYCLE_STILL_YOUNG (!Caml_state->final_info->updated_first)
#endif

#if OCAML_VERSION < 50300
typedef value outcome;
#define SUCCESS Val_unit
#define HAS_RAISED(result) Is_exception_result(result)
#define CALL(closure) caml_callback_exn(closure, Val_unit)
#define real_run_finalisers real_caml_final_do_calls_exn
#define wrap_run_finalisers wrap_caml_final_do_calls_exn
WRAP(caml_final_do_calls_exn);
#else
typedef caml_result outcome;
#define SUCCESS Result_unit
#define HAS_RAISED(result) caml_result_is_exception(result)
#define CALL(closure) caml_callback_res(closure, Val_unit)
#define real_run_finalisers real_caml_final_do_calls_res
#define wrap_run_finalisers wrap_caml_final_do_calls_res
WRAP(caml_final_do_calls_res);
#endif

static struct domain_alarms domains[MAX_DOMAINS];

static void unlink_alarm(struct alarm **link)
{
    struct alarm *alarm = *link;
    *link = alarm->next;
    caml_remove_generational_global_root(&alarm->root);
    caml_stat_free(alarm);
}

/* A domain that ends leaves its slot to a later one, but not its alarms. */
static struct domain_alarms *own_alarms(void)
{
    struct domain_alarms *alarms = &domains[DOMAIN_SLOT];
    while (alarms->owner != DOMAIN_IDENTITY && alarms->first)
        unlink_alarm(&alarms->first);
    alarms->owner = DOMAIN_IDENTITY;
    return alarms;
}

void gcblame_alarms_add(value root)
{
    struct domain_alarms *alarms = own_alarms();
    struct alarm **link = &alarms->first;
    while (*link) {
        if (Bool_val(Field((*link)->root, FIELD_IS_ACTIVE)))
            link = &(*link)->next;
        else
            unlink_alarm(link);
    }
    struct alarm *alarm = caml_stat_alloc(sizeof *alarm);
    *alarm = (struct alarm){.root = root, .announced_cycles = alarms->started_cycles};
    caml_register_generational_global_root(&alarm->root);
    *link = alarm;
}

void gcblame_alarms_note_cycle_start(void)
{
    struct domain_alarms *alarms = &domains[DOMAIN_SLOT];
    alarms->started_cycles++;
    if (alarms->first)
        REQUEST_SAFE_POINT();
}

/* The alarm that is furthest behind, leaving aside the `withheld` latest cycles. */
static struct alarm *find_due(struct domain_alarms *alarms, uintnat withheld)
{
    struct alarm *due = NULL;
    for (struct alarm **link = &alarms->first; *link;) {
        struct alarm *alarm = *link;
        if (!Bool_val(Field(alarm->root, FIELD_IS_ACTIVE))) {
            unlink_alarm(link);
            continue;
        }
        if (alarm->announced_cycles + withheld < alarms->started_cycles &&
            (!due || alarm->announced_cycles < due->announced_cycles))
            due = alarm;
        link = &alarm->next;
    }
    return due;
}

/* OCaml 5 ends a cycle and starts the next in one step. With `awaits_finalisers`, that start is
 * left until the finalisers of the cycle that ended have run, so that starts and ends alternate. */
static outcome announce(struct domain_alarms *alarms, bool awaits_finalisers)
{
    outcome result = SUCCESS;
    uintnat cycles_before = alarms->started_cycles;
    alarms->is_running = true;
    while (!HAS_RAISED(result)) {
        struct alarm *alarm = find_due(alarms, awaits_finalisers && IS_CYCLE_STILL_YOUNG);
        if (!alarm)
            break;
        /* An alarm that allocates a cycle's worth would otherwise never let the program resume. */
        if (alarm->announced_cycles > cycles_before) {
            alarm->announced_cycles = alarms->started_cycles;
            continue;
        }
        alarm->announced_cycles++;
        result = CALL(Field(alarm->root, FIELD_CALLBACK));
    }
    alarms->is_running = false;
    return result;
}

/* Every safe point ends by running finalisers, and Gc.create_alarm is one. They wait for a running
 * alarm as they wait for each other, or a cycle's end could overtake its start. */
outcome wrap_run_finalisers(void)
{
    struct domain_alarms *alarms = own_alarms();
    if (alarms->is_running)
        return SUCCESS;
    if (!alarms->first)
        return real_run_finalisers();

    outcome result = announce(alarms, true);
    if (!HAS_RAISED(result))
        result = real_run_finalisers();
    if (HAS_RAISED(result) || alarms->is_running || !find_due(alarms, 0))
        return result;
    result = announce(alarms, false);
    return HAS_RAISED(result) ? result : real_run_finalisers();
}
