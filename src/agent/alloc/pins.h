/* Follows the data of a sampled Bigarray past the Bigarray's death: slices keep it through a proxy,
 * which the last of them frees. Any domain may be the one that does. */
#pragma once

#include "agent/domain/domain.h"

/* 0 stands for none. */
typedef uint32_t pin_id;

/* For a custom block that has not been finalised. */
bool pins_is_bigarray(const uintptr_t *value);

/* False once C code has freed the data early, as Bigstring.unsafe_destroy does. */
bool pins_owns_data(const uintptr_t *bigarray);

/* Before it is finalised. Returns 0 if it was never sliced, or there is no room. */
pin_id pins_add(const struct domain *domain, const uintptr_t *bigarray);

bool pins_is_held(pin_id pin);
void pins_remove(pin_id pin);

/* Before the runtime finalises any Bigarray. */
void pins_note_finalised(const uintptr_t *bigarray);
