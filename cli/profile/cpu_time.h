/*
 * Divides the program's exact time on one CPU among the samples.
 *
 * A timer fires after each period of that time, and gives a sample unless the program is in the
 * kernel. So each sample stands for the period around it, and whole periods that are left over were
 * kernel time. The count is kept for a CPU and not for a thread, because the kernel hands a running
 * timer from one of the program's threads to the next.
 */
#ifndef CLI_PROFILE_CPU_TIME_H
#define CLI_PROFILE_CPU_TIME_H

#include "cli/profile/stacks.h"

struct cli_stretch {
    double begin, end;
};

/* Set the first four, and zero the rest. */
struct cli_cpu_time {
    struct cli_stacks *stacks;
    double period;
    uint32_t lane;
    int socket;

    JM_ARRAY(struct cli_stretch) waiting; /* for the next sample */
    uint32_t frame;                       /* of the last sample; CLI_KERNEL before the first */
    double since_sample;                  /* seconds on the CPU */
    double given;                         /* the part of those that no longer waits */
    double unexplained;                   /* seconds beyond the samples' and the kernel's */
};

void cli_cpu_time_free(struct cli_cpu_time *cpu);

/* The program was on the CPU for this stretch, which follows the earlier ones. */
int cli_cpu_time_run(struct cli_cpu_time *cpu, struct cli_stretch stretch);

/* The same, where its samples were lost. */
int cli_cpu_time_lose(struct cli_cpu_time *cpu, struct cli_stretch stretch);

int cli_cpu_time_sample(struct cli_cpu_time *cpu, double time, uint32_t frame);

/* Gives the tally all the time before `until`, without waiting for the next sample. */
int cli_cpu_time_flush(struct cli_cpu_time *cpu, double until);

#endif
