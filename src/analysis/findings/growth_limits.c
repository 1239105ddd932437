#include "analysis/findings/growth_limits.h"

#define MIN_OPEN_ENDED_BYTES 250e3
#define MIN_BOUNDED_BYTES 8e6
#define MIN_BOUNDED_SHARE 0.1

bool process_is_open_ended(const struct profile *profile, uint64_t process)
{
    const struct process *row = &profile->processes[process];
    if (row->end == END_EXITED || row->end == END_EXECUTED)
        return false;
    return row->is_launched || profile->session.is_attached;
}

bool growth_matters(const struct profile *profile, uint64_t process, double grown_bytes,
                    double resident_bytes)
{
    if (process_is_open_ended(profile, process))
        return grown_bytes >= MIN_OPEN_ENDED_BYTES;
    return grown_bytes >= MIN_BOUNDED_BYTES && !(grown_bytes < MIN_BOUNDED_SHARE * resident_bytes);
}
