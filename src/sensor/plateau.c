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
