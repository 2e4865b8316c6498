/* The cycle counter, for programs that time their own code. */
#include "clock/clock.h"

#include "api/entry.h"
#include "base/error.h"

int jm_clock_has_counter(void)
{
    return jm_real_time.has_counter();
}

uint64_t jm_clock_ticks(void)
{
    return jm_real_time.ticks();
}

double jm_clock_seconds_per_tick(void)
{
    JM_ENTRY_OR_RETURN(-1);
    return jm_trusted_seconds_per_tick();
}

double jm_clock_calibrate(double seconds)
{
    JM_ENTRY;
    if (!(seconds > 0 && seconds <= 86400))
        return jm_fail(EINVAL, "cannot calibrate for %g s: give a positive time of up to a day",
                       seconds);
    jm_sleep_as_host_until(jm_instant_now().time + seconds);
    return jm_instant_now().seconds_per_tick;
}
