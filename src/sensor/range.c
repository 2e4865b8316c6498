#include "sensor/range.h"

#include "base/number.h"
#include "sensor/model.h"

#include <string.h>

/* More than any sum of devices, and still finite when multiplied by a time. */
#define UNLIMITED 1e15

/* A limit holds for a mean over some time, and a sensor has a gain error. */
static const double LEAST_OVERSHOOT = 2;

/* The catalogue gives the hungriest board of a kind, which leaves less to allow for. */
static const double CATALOGUE_OVERSHOOT = 1.3;

/*
 * Each `most_watts` is well above the largest device that is sold or announced: a package of 500 W,
 * of which Cray adds up two; a GPU of 2.3 kW; a module with two of those; a server with eight. A
 * processor's limit is a mean over many seconds, which a laptop's passes sixfold in a burst.
 */
static const struct {
    double most_watts, overshoot;
    bool is_never_zero;
} kinds[JM_KINDS] = {
    [JM_KIND_UNKNOWN] = {UNLIMITED, 8, false},  [JM_KIND_CPU] = {1500, 8, false},
    [JM_KIND_DRAM] = {1500, 8, false},          [JM_KIND_GPU] = {2800, 2, false},
    [JM_KIND_MODULE] = {8000, 4, false},        [JM_KIND_NODE] = {40000, 4, true},
    [JM_KIND_CORES] = {1500, 8, false},         [JM_KIND_CORE] = {1500, 8, false},
    [JM_KIND_IGPU] = {1500, 8, false},          [JM_KIND_PLATFORM] = {40000, 8, false},
    [JM_KIND_BATTERY] = {1000, 4, true},        [JM_KIND_OTHER] = {40000, 8, false},
    [JM_KIND_ESTIMATE] = {UNLIMITED, 8, false},
};

static bool is_for_laptops(const char *product)
{
    return strcasestr(product, "laptop") || strcasestr(product, "mobile") ||
           strcasestr(product, "max-q design");
}

struct jm_range jm_range_of(enum jm_kind kind, double limit_watts, const char *product)
{
    const struct jm_sensor *card = kind == JM_KIND_GPU ? jm_sensor_find(product) : NULL;
    double most = kinds[kind].most_watts, least_most = LEAST_OVERSHOOT * limit_watts;
    if (kind == JM_KIND_GPU && is_for_laptops(product))
        most = LEAST_OVERSHOOT * JM_LAPTOP_GPU_WATTS;
    /* This also allows for a program that raises its card's limit. */
    else if (card && card->limit_watts > 0)
        most = CATALOGUE_OVERSHOOT * card->limit_watts;
    else if (limit_watts > 0)
        most = jm_min(most, kinds[kind].overshoot * limit_watts);
    /* NVIDIA's cards draw several watts at rest, but now and then answer 0. */
    bool is_nvidia = card || (jm_kind_may_hold_gpu(kind) && strstr(product, "NVIDIA"));
    return (struct jm_range){jm_max(most, least_most), kinds[kind].is_never_zero || is_nvidia};
}
