#include "job/rank.h"

#include "base/launcher.h"
#include "clock/clock.h"

#include <inttypes.h>
#include <stdlib.h>

/* Containers on one node have host names of their own, but share its boot id. */
struct jm_node_name jm_node_name_find(struct jm_host_names *host)
{
    const char *given = getenv("JOULEMARK_NODE"), *name = host->names.nodename;
    if (given && *given)
        return (struct jm_node_name){given, given};
    uname(&host->names);
    jm_sysfs_text("/proc/sys/kernel/random/boot_id", NULL, host->boot, sizeof host->boot);
    return (struct jm_node_name){*host->boot ? host->boot : name, *name ? name : "node"};
}

static int set_id(char **field, uint64_t hash)
{
    char text[24];
    jm_format_into(text, sizeof text, "%016" PRIx64, hash);
    return jm_result_set(field, text);
}

int jm_result_note_rank(struct jm_result *result)
{
    struct jm_launcher_job job = jm_launcher_job();
    struct jm_result_rank *rank = &result->rank;
    struct jm_host_names host = {0};
    struct timespec now;
    if (job.ranks == 0 || rank->ranks > 0)
        return 0;
    struct jm_node_name node = jm_node_name_find(&host);
    if (set_id(&rank->job, job.id) != 0 || jm_result_set(&rank->node, node.label) != 0 ||
        set_id(&rank->node_id, jm_hash_more(0, node.identity)) != 0)
        return -ENOMEM;
    clock_gettime(CLOCK_REALTIME, &now);
    rank->start = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec - (jm_now() - result->begin);
    rank->number = (uint32_t)job.rank;
    rank->ranks = (uint32_t)job.ranks;
    return 0;
}
