#include "api/host.h"

#include "api/private.h"
#include "api/ranges.h"
#include "api/runtime.h"
#include "api/tracer.h"
#include "base/guard.h"
#include "base/launcher.h"

static const struct jm_kernel_sink *kernel_sink(void)
{
    return jm_tracer_sink(jm_runtime_profile);
}

static bool find_rank(uint64_t *rank)
{
    JM_GUARD;
    *rank = jm_launcher_rank();
    return jm_launcher_is_mpi();
}

/* The notes that lead here are in regions.c and spans.c, since a static link takes only the files
 * that the program refers to. */
__attribute__((used)) const struct jm_host jm_host = {
    .release = JOULEMARK_VERSION,
    .size = sizeof jm_host,
    .traces_kernels = jm_tracer_is_running,
    .name = jm_api_range_name,
    .push = jm_api_range_push,
    .pop = jm_api_range_pop,
    .start = jm_api_range_start,
    .end = jm_api_range_end,
    .rank = find_rank,
    .kernel_sink = kernel_sink,
};
