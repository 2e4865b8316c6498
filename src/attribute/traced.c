#include "attribute/traced.h"

#include "base/number.h"

#include <stdlib.h>

/*
 * Kernels draw anything from near idle to the card's limit, and the few that the readings resolve
 * say little about the many that they do not. This is a fifth of the limit, in the fit's scale.
 */
static const double BETWEEN_KERNELS = 0.33;

/* The same for one kernel under different regions, or beside another: a fifth of a busy card's
 * power. */
static const double BETWEEN_PATHS = 0.15;

int jm_traced_new(struct jm_traced **created, size_t device, const struct jm_fit *fit,
                  const struct jm_timeline *host, const struct jm_kernels *kernels)
{
    struct jm_traced *traced = *created = calloc(1, sizeof *traced);
    if (!traced)
        return jm_out_of_memory();
    traced->device = device;
    const struct jm_fit_options *options = jm_fit_options(fit);
    double settled = jm_max(host->begin, jm_fit_position(fit));
    const struct jm_filter *filter = options->model.readouts;
    double resolution = jm_max(filter->period, jm_filter_memory(filter));
    struct jm_fit_options of_kernels = {options->model, .epoch_updates = options->epoch_updates,
                                        .divides_power = true, .least_key_spread = BETWEEN_KERNELS,
                                        .least_path_spread = BETWEEN_PATHS};
    if (jm_region_timeline_init(&traced->regions, host->begin, options->channel_bit, resolution) !=
            0 ||
        jm_kernel_timeline_init(&traced->kernels, jm_max(settled, kernels->untraced_until)) != 0 ||
        jm_fit_new_beside(&traced->fit, &of_kernels, fit) != 0)
        return -ENOMEM;
    return jm_region_timeline_advance(&traced->regions, host, kernels, &(jm_held_calls){0},
                                      settled);
}

int jm_traced_copy(struct jm_traced **copy, const struct jm_traced *traced)
{
    if (!(*copy = calloc(1, sizeof **copy)))
        return jm_out_of_memory();
    (*copy)->device = traced->device;
    return jm_region_timeline_copy(&(*copy)->regions, &traced->regions) == 0
               ? jm_kernel_timeline_copy(&(*copy)->kernels, &traced->kernels)
               : -ENOMEM;
}

void jm_traced_free(struct jm_traced *traced)
{
    if (!traced)
        return;
    jm_region_timeline_free(&traced->regions);
    jm_kernel_timeline_free(&traced->kernels);
    jm_fit_free(traced->fit);
    free(traced);
}

int jm_traced_advance(struct jm_traced *traced, const struct jm_timeline *host,
                      const struct jm_kernels *kernels, double until)
{
    const struct jm_kernel_device *device = &kernels->devices.at[traced->device];
    jm_held_calls calls = {0};
    int status = jm_kernel_device_peek(device, until, &calls);
    traced->kernels.timeline.end = host->end;
    if (status == 0)
        status = jm_region_timeline_advance(&traced->regions, host, kernels, &calls, until);
    if (status == 0)
        status = jm_kernel_timeline_advance(&traced->kernels, device, &calls, until);
    free(calls.at);
    return status;
}

static int settle(struct jm_fit *fit, struct jm_timeline *timeline, double limit)
{
    int status = jm_fit_advance(fit, timeline, limit);
    jm_timeline_forget(timeline, jm_min(timeline->watermark, jm_fit_horizon(fit)));
    return status;
}

int jm_traced_settle(struct jm_traced *traced, struct jm_fit *fit, double limit)
{
    int status = settle(fit, &traced->regions.timeline, limit);
    return status == 0 ? settle(traced->fit, &traced->kernels.timeline, limit) : status;
}
