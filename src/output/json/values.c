#include "output/json/values.h"

#include "base/containers.h"
#include "base/macros.h"
#include "output/notes.h"
#include "output/wall_clock.h"

#include <math.h>

json_t *json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_whole(double value)
{
    return fabs(value) < 0x1p62 ? json_integer(llround(value)) : json_number(value);
}

json_t *json_seconds(double ns)
{
    return json_number(round(ns) / NS_PER_S);
}

json_t *json_wall_clock(const struct profile *profile, uint64_t at_ns)
{
    return wall_clock_is_known(profile) ? json_string(wall_clock_utc(profile, at_ns).text)
                                        : json_null();
}

json_t *json_profile_string(const struct profile *profile, uint64_t index)
{
    return index ? json_string(profile->strings[index]) : json_null();
}

json_t *json_phases(const uint64_t by_phase[PHASE_COUNT], json_t *(*convert)(double))
{
    json_t *phases = json_object();
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        json_object_set_new(phases, gc_phase_name(phase), convert((double)by_phase[phase]));
    return phases;
}

json_t *json_notes(char **notes)
{
    json_t *sentences = json_array();
    arreach (note, notes)
        json_array_append_new(sentences, json_string(*note));
    notes_free(notes);
    return sentences;
}
