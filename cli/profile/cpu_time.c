#include "cli/profile/cpu_time.h"

#include "base/number.h"

#include <stdlib.h>

void cli_cpu_time_free(struct cli_cpu_time *cpu)
{
    free(cpu->waiting.at);
}

int cli_cpu_time_run(struct cli_cpu_time *cpu, struct cli_stretch stretch)
{
    cpu->since_sample += stretch.end - stretch.begin;
    if (cpu->waiting.count == 0 || JM_END(cpu->waiting)[-1].end != stretch.begin)
        return JM_APPEND(cpu->waiting, stretch);
    JM_END(cpu->waiting)[-1].end = stretch.end;
    return 0;
}

static int add_span(struct cli_cpu_time *cpu, struct cli_stretch stretch, double fraction,
                    uint32_t frame)
{
    return cli_tally_add(
        &cpu->stacks->tally,
        (struct cli_span){stretch.begin, stretch.end, fraction, frame, cpu->lane, cpu->socket});
}

/* Gives a frame the waiting time, until `reached` seconds have been given or `until` has come. */
static int give(struct cli_cpu_time *cpu, uint32_t frame, double reached, double until)
{
    size_t used = 0;
    int status = 0;
    for (; used < cpu->waiting.count && status == 0; used++) {
        struct cli_stretch *stretch = &cpu->waiting.at[used];
        double end = jm_min(jm_min(stretch->end, until), stretch->begin + (reached - cpu->given));
        if (end > stretch->begin) {
            status = add_span(cpu, (struct cli_stretch){stretch->begin, end}, 1, frame);
            cpu->given += end - stretch->begin;
            stretch->begin = end;
        }
        if (stretch->begin < stretch->end)
            break;
    }
    JM_DROP_FIRST(cpu->waiting, used);
    return status;
}

/* Without a next sample, the last one stands for the whole period after it. */
static double time_of_last_sample(const struct cli_cpu_time *cpu)
{
    return cpu->frame == CLI_KERNEL ? 0 : cpu->period;
}

int cli_cpu_time_flush(struct cli_cpu_time *cpu, double until)
{
    int status = give(cpu, cpu->frame, time_of_last_sample(cpu), until);
    return status == 0 ? give(cpu, CLI_KERNEL, INFINITY, until) : status;
}

int cli_cpu_time_lose(struct cli_cpu_time *cpu, struct cli_stretch stretch)
{
    int status = cli_cpu_time_flush(cpu, INFINITY);
    cpu->since_sample = cpu->given = 0;
    return status == 0 ? add_span(cpu, stretch, 1, CLI_LOST) : status;
}

static int mark(struct cli_cpu_time *cpu, double time, uint32_t frame)
{
    cli_stacks_note_change(cpu->stacks, cpu->frame, frame);
    cpu->frame = frame;
    return add_span(cpu, (struct cli_stretch){time, time}, 0, frame);
}

int cli_cpu_time_sample(struct cli_cpu_time *cpu, double time, uint32_t frame)
{
    double flushed = jm_max(0, cpu->given - time_of_last_sample(cpu));
    cpu->unexplained += cpu->since_sample - flushed - cpu->period;
    double kernel = jm_clamp(round(cpu->unexplained / cpu->period) * cpu->period, 0,
                             cpu->since_sample - cpu->given);
    cpu->unexplained -= kernel;
    double of_last = cpu->frame == CLI_KERNEL ? 0 : (cpu->since_sample - flushed - kernel) / 2;
    int status = give(cpu, cpu->frame, of_last, INFINITY);
    if (status == 0)
        status = give(cpu, CLI_KERNEL, cpu->given + kernel, INFINITY);
    if (status == 0)
        status = give(cpu, frame, INFINITY, INFINITY);
    /* The kernel's periods count as samples. More than two in a row add nothing to what is noted.
     */
    for (int i = 0; i < 2 && i + 0.5 < (kernel + flushed) / cpu->period && status == 0; i++)
        status = mark(cpu, time, CLI_KERNEL);
    cpu->since_sample = cpu->given = 0;
    return status == 0 ? mark(cpu, time, frame) : status;
}
