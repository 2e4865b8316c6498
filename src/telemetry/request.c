#include "telemetry/request.h"

#include "base/number.h"

#include <string.h>

/* The place of a word in a list that commas separate, or -1. */
static int place_in(const char *list, const char *word, size_t length)
{
    for (int place = 0;; place++) {
        size_t span = strcspn(list, ",");
        if (span == length && memcmp(list, word, length) == 0)
            return place;
        if (!list[span])
            return -1;
        list += span + 1;
    }
}

static bool lists(const char *list, const char *word)
{
    return place_in(list, word, strlen(word)) >= 0;
}

double jm_band_hertz(const double *requested, int band)
{
    static const double defaults[JM_BANDS] = {1.2e9, 2e9, 4e9};
    return isnan(requested[band]) ? defaults[band] : requested[band];
}

int jm_counters_check(const char *groups, const double *band_hertz)
{
    for (const char *word = groups;; word++) {
        size_t length = strcspn(word, ",");
        if (place_in("all," JM_COUNTER_GROUPS, word, length) < 0)
            return jm_fail(EINVAL, "there is no group of counters \"%.*s\": choose from all,%s",
                           (int)length, word, JM_COUNTER_GROUPS);
        if (!*(word += length))
            break;
    }
    for (int band = 0; band < JM_BANDS; band++) {
        double steps = jm_band_hertz(band_hertz, band) / 1e8;
        if (!(steps >= 0 && steps <= 255) || fabs(steps - round(steps)) > 1e-6)
            return jm_fail(EINVAL,
                           "a band cannot begin at %g MHz: give a multiple of 100 MHz, up to 25500",
                           100 * steps);
    }
    return 0;
}

bool jm_counters_requested(const struct jm_counters_request *request, const char *group,
                           const char *name)
{
    return lists(request->list, "all") || lists(request->list, group) || lists(request->list, name);
}
