#include "cli/logs/waveform.h"

#include "bench/folding.h"

#include <stdlib.h>
#include <string.h>

/* Of marks that overlap, only those on the lane of the wanted ones can be told apart in time. */
static int list_calls(const struct jm_marks *marks, uint32_t path_number,
                      struct jm_folding *folding)
{
    const struct jm_interval *interval = marks->intervals.at,
                             *end = interval + marks->intervals.count, *first = interval;
    int status = 0;
    while (first->path != path_number)
        first++;
    for (; interval < end && status == 0; interval++)
        status = interval->lane == first->lane
                     ? jm_folding_add_call(folding, interval->begin, interval->end, interval->path)
                     : 0;
    return status;
}

int jm_analysis_fold(const struct jm_analysis *analysis, const char *name, struct jm_result *result)
{
    const struct jm_result_region *region =
        name ? jm_result_find_region(result, JM_TOP_LEVEL, name) : result->regions.at;
    if (analysis->marks->trace)
        return jm_fail(EINVAL, "--waveform needs a table of marks, and cannot use a trace");
    if (result->regions.count == 0)
        return jm_fail(EINVAL, "--waveform needs --marks, which say when each call began");
    if (!region)
        return jm_fail(EINVAL, "no marks are called \"%s\"", name ? name : "");
    uint32_t path_number = (uint32_t)(region - result->regions.at) + 1;
    struct jm_folding folding;
    const char **names = calloc(result->channels.count, sizeof *names);
    if (!names)
        return jm_out_of_memory();
    size_t count = 0;
    jm_folding_init(&folding, NULL);
    int status = list_calls(analysis->marks, path_number, &folding);
    for (size_t c = 0; c < result->channels.count; c++) {
        const struct jm_log_channel *channel = &analysis->log->channels.at[c];
        if (!channel->in_total || jm_is_missing(result->channels.at[c].energy))
            continue;
        jm_replay_readings(analysis, channel, &folding.recorder);
        names[count++] = channel->name;
    }
    struct jm_quantity watts = jm_quantity_ratio(jm_result_total(result, region, JM_INCLUSIVE),
                                                 jm_exactly(region->seconds));
    if (watts.flags & JM_GAP || region->threads > 1)
        watts = JM_MISSING;
    struct jm_result_waveform named = {.name = strdup(region->name)};
    if (status == 0)
        status = named.name
                     ? jm_folding_solve(&folding, path_number, names, count, watts, &named.waveform)
                     : jm_out_of_memory();
    if (status != 0 || (status = JM_APPEND(result->waveforms, named)) != 0)
        free(named.name);
    jm_folding_free(&folding);
    free(names);
    return status;
}
