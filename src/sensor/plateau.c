#include "sensor/plateau.h"

#include <math.h>

int jm_plateaus_add(jm_plateaus *plateaus, const struct jm_poll *poll)
{
    struct jm_plateau *latest = plateaus->count > 0 ? &plateaus->at[plateaus->count - 1] : NULL;
    if (latest && latest->value == poll->value) {
        latest->last = poll->before;
        latest->polls++;
        return 0;
    }
    struct jm_plateau plateau = {
        latest ? latest->last : NAN, poll->before, poll->after, poll->before, poll->value, 1};
    return JM_APPEND(*plateaus, plateau);
}

bool jm_plateaus_keep_latest(struct jm_plateau *plateaus, size_t *count, size_t room,
                             const struct jm_poll *poll)
{
    jm_plateaus list = {plateaus, *count, room};
    if (list.count == room)
        JM_DROP_FIRST(list, 1);
    size_t before = list.count;
    jm_plateaus_add(&list, poll);
    *count = list.count;
    return list.count > before;
}

void jm_levels_seen_add(struct jm_levels_seen *levels, double value)
{
    double change = levels->added++ > 0 ? fabs(value - levels->last) : 0;
    levels->equal_changes += change > 0 && fabs(change - levels->last_change) < 1e-6 * change;
    levels->last = value;
    levels->last_change = change;
    if (levels->count == JM_COUNT_OF(levels->values))
        return;
    size_t i = 0;
    while (i < levels->count && levels->values[i] != value)
        i++;
    levels->has_returned |= i < levels->count;
    if (i == levels->count)
        levels->values[levels->count++] = value;
}

bool jm_levels_follow_load(const struct jm_levels_seen *levels)
{
    return (levels->has_returned && levels->count < JM_COUNT_OF(levels->values)) ||
           (levels->added > 3 && 3 * levels->equal_changes >= 2 * (levels->added - 2));
}
