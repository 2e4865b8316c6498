#include "sources/motion.h"

#include "base/sysfs.h"
#include "clock/clock.h"

/* Live counters move every millisecond, and at worst every 100. Held ones stay for a second. */
static const double STEP_SECONDS = 0.002, PATIENCE_SECONDS = 0.25;

/* One change may be the end of a hold. */
enum { CHANGES = 2 };

bool jm_counter_keeps_moving(const char *directory, const char *name)
{
    uint64_t last = 0, count;
    int values = 0;
    for (double end = jm_now() + PATIENCE_SECONDS; jm_now() < end;
         jm_sleep_until(jm_now() + STEP_SECONDS)) {
        if (jm_sysfs_u64(directory, name, &count) != 0 || (values > 0 && count == last))
            continue;
        last = count;
        if (++values > CHANGES)
            return true;
    }
    return false;
}
