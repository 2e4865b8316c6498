/* Merging a very large job, with its ranks as threads and a clock for each. */
#include "bench.h"

#include "job/job.h"
#include "sim/ranks.h"

#include <malloc.h>

enum { REGIONS = 500, RANKS_PER_NODE = 4 };

static struct jm_result own;
static double result_bytes;

static void run_rank(const struct jm_transport *transport, void *arg)
{
    char node[24];
    struct jm_relay relay;
    struct jm_result job;
    (void)arg;
    snprintf(node, sizeof node, "node%d", transport->rank / RANKS_PER_NODE);
    jm_result_init(&job, JM_RESULT_JOB);
    jm_relay_init(&relay, transport);
    jm_job_gather(&relay, &own, (struct jm_node_name){node, node}, &job);
    if (transport->rank == 0) {
        bench_require(job.regions.count == REGIONS &&
                              job.regions.at[0].calls == (uint64_t)transport->ranks
                          ? 0
                          : -1);
        result_bytes = (double)mallinfo2().uordblks;
        jm_result_free(&job);
        result_bytes -= (double)mallinfo2().uordblks;
    }
    bench_require(jm_relay_conclude(&relay, NULL, 0));
}

static void fill_rank(void)
{
    static const char *const channels[] = {"cpu:0", "cpu:1", "dram:0", "dram:1",
                                           "gpu:0", "gpu:1", "gpu:2",  "gpu:3"};
    jm_result_init(&own, JM_RESULT_PROFILE);
    for (size_t c = 0; c < JM_COUNT_OF(channels); c++)
        bench_require(
            jm_result_add_channel(&own, &(struct jm_result_channel){.name = (char *)channels[c],
                                                                    .source = "simulated",
                                                                    .in_total = true,
                                                                    .energy = {500, 1, 0}}));
    for (uint32_t i = 0; i < REGIONS; i++) {
        char name[32];
        snprintf(name, sizeof name, "a_typical_routine_%u", i);
        bench_require(jm_result_region(&own, i < 5 ? JM_TOP_LEVEL : i / 5 - 1, name) < 0);
        own.regions.at[i].calls = 1;
        for (size_t c = 0; c < JM_COUNT_OF(channels); c++)
            own.regions.at[i].energy[c] =
                (struct jm_energies){{{1, 0.1, 0}, {1, 0.1, 0}, {1, 0.1, 0}}};
    }
}

int main(void)
{
    fill_rank();
    struct sim_path smaller = sim_ranks_run(1000, run_rank, NULL);
    double smaller_bytes = result_bytes;
    struct sim_path path = sim_ranks_run(10000, run_rank, NULL);
    bench_report("merging 10,000 ranks of 500 regions", path.seconds < 1, "< 1 s",
                 "%.3f s and %d messages on the critical path; %.3f s and %d for 1,000",
                 path.seconds, path.messages, smaller.seconds, smaller.messages);
    bench_note("the merged result at rank 0", "%.2f MiB; %.2f MiB for 1,000 ranks",
               result_bytes / 0x1p20, smaller_bytes / 0x1p20);
    return 0;
}
