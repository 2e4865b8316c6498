#include "attribute/kernel_timeline.h"

#include "base/number.h"

#include <stdlib.h>

/*
 * A launch gets a path once it has this part of the device's busy time, and the other launches of
 * its kernel have as much. Less than the seconds given would not show in a sensor's update.
 */
static const double NOTABLE_PART = 0.005, NOTABLE_SECONDS = 0.01;

/* The same for a kernel's overlapping calls, which can differ from its others by far more. */
static const double NOTABLE_OVERLAP = 0.001;

/* Each costs the fit a column or two. */
enum { MOST_FURTHER_PATHS = 200 };

int jm_kernel_timeline_init(struct jm_kernel_timeline *kernels, double begin)
{
    *kernels = (struct jm_kernel_timeline){.busy_until = begin};
    return jm_timeline_init(&kernels->timeline, begin);
}

int jm_kernel_timeline_copy(struct jm_kernel_timeline *copy,
                            const struct jm_kernel_timeline *kernels)
{
    *copy = *kernels;
    int status = jm_timeline_copy(&copy->timeline, &kernels->timeline);
    status |= JM_DUPLICATE(copy->names);
    status |= JM_DUPLICATE(copy->launches);
    return status | JM_DUPLICATE(copy->lanes);
}

void jm_kernel_timeline_free(struct jm_kernel_timeline *kernels)
{
    jm_timeline_free(&kernels->timeline);
    free(kernels->names.at);
    free(kernels->launches.at);
    free(kernels->lanes.at);
}

static bool is_notable(const struct jm_kernel_device *device, const struct jm_launch *launch)
{
    double others = device->seconds_of_names.at[launch->name] - launch->seconds;
    return jm_min(launch->seconds, others) >=
           jm_max(NOTABLE_SECONDS, NOTABLE_PART * device->seconds);
}

static int choose_path(struct jm_kernel_timeline *kernels, const struct jm_kernel_device *device,
                       const struct jm_held_call *call)
{
    const struct jm_launch *launch = &device->launches.at[call->launch];
    struct jm_name_paths *name = &kernels->names.at[launch->name];
    bool has_room = kernels->further_paths < MOST_FURTHER_PATHS;
    if (kernels->busy_until > (call->begin + call->end) / 2) {
        name->overlap_seconds += call->end - call->begin;
        if (name->in_overlap > 0 ||
            (has_room &&
             name->overlap_seconds >= jm_max(NOTABLE_SECONDS, NOTABLE_OVERLAP * device->seconds)))
            return JM_PATH_OF_OVERLAP;
    }
    return kernels->launches.at[call->launch].paths[JM_PATH_OF_LAUNCH] > 0 ||
                   (has_room && is_notable(device, launch))
               ? JM_PATH_OF_LAUNCH
               : JM_PATH_OF_NAME;
}

/* Makes sure that a launch has this one of its paths. */
static int open_path(struct jm_kernel_timeline *kernels, struct jm_launch_paths *launch,
                     uint32_t name, int which)
{
    uint32_t *path = which == JM_PATH_OF_LAUNCH    ? &launch->paths[which]
                     : which == JM_PATH_OF_OVERLAP ? &kernels->names.at[name].in_overlap
                                                   : &kernels->names.at[name].usual;
    if (*path == 0) {
        if (jm_timeline_add_path(&kernels->timeline, 0, (uint64_t)name + 1) != 0)
            return -ENOMEM;
        *path = (uint32_t)kernels->timeline.paths.count - 1;
        kernels->timeline.paths.at[*path].is_added = which == JM_PATH_OF_OVERLAP;
        kernels->further_paths += which != JM_PATH_OF_NAME;
    }
    launch->paths[which] = *path;
    return 0;
}

/* Streams are not lanes: a graph's nodes overlap on one, and a program may make thousands. */
static int add_call(struct jm_kernel_timeline *kernels, const struct jm_kernel_device *device,
                    const struct jm_held_call *call)
{
    struct jm_launch_paths *launch = &kernels->launches.at[call->launch];
    uint32_t lane = 0;
    while (lane < kernels->lanes.count && kernels->lanes.at[lane] > call->begin)
        lane++;
    int which = choose_path(kernels, device, call);
    if (open_path(kernels, launch, device->launches.at[call->launch].name, which) != 0 ||
        JM_EXTEND(kernels->lanes, lane + 1) != 0)
        return -ENOMEM;
    kernels->lanes.at[lane] = call->end;
    kernels->busy_until = jm_max(kernels->busy_until, call->end);
    launch->seconds[which] += call->end - call->begin;
    int status = jm_timeline_add(
        &kernels->timeline,
        (struct jm_interval){call->begin, call->end, 1, launch->paths[which], .lane = lane});
    return status == -ETIME ? 0 : status;
}

int jm_kernel_timeline_advance(struct jm_kernel_timeline *kernels,
                               const struct jm_kernel_device *device, const jm_held_calls *calls,
                               double until)
{
    int status = JM_EXTEND(kernels->launches, device->launches.count);
    status |= JM_EXTEND(kernels->names, device->seconds_of_names.count);
    for (size_t i = 0; i < calls->count && status == 0; i++)
        status = add_call(kernels, device, &calls->at[i]);
    return status == 0 ? jm_timeline_advance(&kernels->timeline, until) : status;
}
