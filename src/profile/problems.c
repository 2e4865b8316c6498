#include "profile/problems.h"

#include "profile/ranges.h"
#include "profile/tracks.h"
#include "timeline/fold.h"

int jm_problems_warn(uint32_t problems, struct jm_result *result)
{
    int status = 0;
    if (problems & JM_TOO_DEEP)
        status = jm_result_warn(result,
                                "some regions were nested more than %d deep. Their time and energy "
                                "count towards the region around them.",
                                JM_MAX_DEPTH);
    if (status == 0 && problems & JM_REFUSED_IN_HANDLER)
        status = jm_result_warn(
            result, "a signal handler began a new region while it had interrupted joulemark, which "
                    "could not record it. That call counts towards the region around it.");
    if (status == 0 && problems & JM_NO_TRACK)
        status =
            jm_result_warn(result,
                           "some spans lack a part of their energy, because more than %d different "
                           "spans were open at once, or memory ran out. Spans with the same name "
                           "and parent count as one, so leave ids and counters out of their names.",
                           JM_MAX_TRACKS);
    if (status == 0 && problems & JM_TEAM_UNKNOWN)
        status = jm_result_warn(
            result, "some regions of OpenMP workers are at the top level, because joulemark cannot "
                    "tell which of several threads started their team. To put them under the right "
                    "region, call jm_thread_attach() in the workers.");
    if (status == 0 && problems & JM_TOO_MANY_RANGES)
        status = jm_result_warn(
            result,
            "there were too many ranges, so some count towards the region around them. The limits "
            "are %d different paths in a process, and %d ranges open at once on a thread.",
            JM_MOST_RANGE_PATHS, JM_MOST_OPEN_RANGES);
    if (status == 0 && problems & JM_TOO_MANY_NAMES)
        status = jm_result_warn(result, JM_FOLD_WARNING);
    if (status == 0 && problems & JM_RANGES_ENDED_LATE)
        status = jm_result_warn(
            result, "some ranges look longer than they were. They were popped while their thread "
                    "was attached to a span, so they count until it was detached. Pop them before "
                    "the thread is attached, or after it is detached.");
    if (status == 0 && problems & JM_TOO_MANY_UNITS)
        status = jm_result_warn(result,
                                "some work is left out, because the processes of a run can count "
                                "at most %d different units between them.",
                                JM_MAX_UNITS);
    if (status == 0 && problems & JM_SEGMENT_INCOMPLETE)
        status = jm_result_warn(
            result, "some regions or calls of a process are missing. The memory that it shares "
                    "with `joulemark run` was full or damaged, or the processes have over a "
                    "million different regions between them. See whether /dev/shm is full.");
    if (status == 0 && problems & JM_OTHER_CHANNELS)
        status = jm_result_warn(
            result,
            "a process used a device that `joulemark run` does not measure, so its regions are "
            "partial: they lack that device's energy. Check that the --channels and the "
            "CUDA_VISIBLE_DEVICES of `run` include every device that its processes use.");
    if (status == 0 && problems & JM_TOO_MANY_GAUGES)
        status = jm_result_warn(
            result, "some gauges are left out, because a result holds at most %d.", JM_MAX_GAUGES);
    return status;
}
