/* Values for the GC's parameters, and how they are written. */
#pragma once

#include "profile/rows.h"

#include <stdbool.h>

enum knob {
    KNOB_MINOR_HEAP,
    KNOB_SPACE_OVERHEAD,
    KNOB_MAX_OVERHEAD,
    KNOB_POLICY,
    KNOB_HEAP_INCREMENT,
    KNOB_CUSTOM_MAJOR,
    KNOB_CUSTOM_MINOR,
    KNOB_CUSTOM_MINOR_MAX,
    KNOB_COUNT
};

/* A knob that is left alone, or that the runtime lacks, is PARAMETER_ABSENT. */
struct setting {
    uint64_t values[KNOB_COUNT];
};

struct setting setting_empty(void);
struct setting setting_from_parameters(const struct gc_parameters *parameters);
bool setting_equals(const struct setting *one, const struct setting *other);
bool setting_is_empty(const struct setting *setting);

/* In OCAMLRUNPARAM, and in Gc.control. */
char knob_letter(enum knob knob);
const char *knob_field(enum knob knob);

/* The caller frees these. */

/* "b,s=1M,o=400": `own`, a value of OCAMLRUNPARAM or NULL, with the setting's knobs replaced. */
char *setting_to_variable(const struct setting *setting, const char *own);

/* "Gc.set { (Gc.get ()) with Gc.space_overhead = 400 }" */
char *setting_to_ocaml(const struct setting *setting);
