#include "cli/profile/recording.h"

#include "base/number.h"
#include "cli/profile/cpu_time.h"
#include "cli/profile/function_rows.h"
#include "cli/profile/processes.h"

#include <stdlib.h>

/* Time on a CPU waits this long for its next sample, which is many periods at the lowest rate. */
static const double LONGEST_WAIT = 0.5;

/* The records miss the kernel's work on a process's end, and on its first exec. */
static const double UNSEEN_SECONDS = 0.0005;

/* The scheduler's own count of CPU time differed from the records' by this for each switch. */
static const double SWITCH_SECONDS = 1.5e-6;

struct cpu {
    struct cli_cpu_time time;
    double since; /* all before this has been passed on */
    bool is_busy, is_throttled;
    bool has_just_lost; /* its last record was of a loss */
    uint32_t command;
};

struct cli_recording {
    struct cli_recording_options options;
    struct cli_symbols *symbols; /* NULL without samples */
    struct cli_stacks stacks;
    struct cli_processes processes;
    double ended_threads;
    struct cpu cpus[];
};

int cli_recording_new(struct cli_recording **created, struct jm_session *session,
                      const struct cli_recording_options *options)
{
    struct cli_recording *recording =
        calloc(1, sizeof *recording + options->cpus * sizeof *recording->cpus);
    *created = NULL;
    if (!recording)
        return jm_out_of_memory();
    recording->options = *options;
    bool samples = options->sampling.rate > 0;
    for (uint32_t i = 0; i < options->cpus; i++)
        recording->cpus[i] =
            (struct cpu){.time = {&recording->stacks, samples ? 1 / options->sampling.rate : 0, i,
                                  .socket = options->sockets[i]},
                         .since = options->begin};
    int status = samples ? cli_symbols_new(&recording->symbols) : 0;
    if (status == 0 && samples)
        status = cli_stacks_open(&recording->stacks, session, options->begin, options->holdback);
    if (status == 0 && options->by_processes)
        status =
            cli_tally_open(&recording->processes.tally, session, options->begin, options->holdback);
    if (status != 0)
        cli_recording_free(recording);
    *created = status == 0 ? recording : NULL;
    return status;
}

void cli_recording_free(struct cli_recording *recording)
{
    if (!recording)
        return;
    for (size_t i = 0; i < recording->options.cpus; i++)
        cli_cpu_time_free(&recording->cpus[i].time);
    cli_symbols_free(recording->symbols);
    cli_stacks_close(&recording->stacks);
    cli_processes_close(&recording->processes);
    free(recording);
}

int cli_recording_attach(struct cli_recording *recording, pid_t pid, const char *name,
                         size_t threads)
{
    if (cli_processes_exec(&recording->processes, pid, name) != 0)
        return -ENOMEM;
    cli_processes_find(&recording->processes, pid)->threads = (uint32_t)threads;
    /* Mappings that cannot be read cost only their names. */
    return recording->symbols && cli_symbols_attach(recording->symbols, pid) == -ENOMEM ? -ENOMEM
                                                                                        : 0;
}

/* Passes on a CPU's time up to `until`. */
static int pass(struct cli_recording *recording, struct cpu *cpu, double until, bool is_lost)
{
    struct cli_stretch stretch = {cpu->since, until};
    int status = 0;
    cpu->since = jm_max(cpu->since, until);
    if (!cpu->is_busy || !(stretch.end > stretch.begin))
        return 0;
    if (recording->symbols)
        status = is_lost || cpu->is_throttled ? cli_cpu_time_lose(&cpu->time, stretch)
                                              : cli_cpu_time_run(&cpu->time, stretch);
    if (status == 0 && recording->options.by_processes)
        status = cli_tally_add(&recording->processes.tally,
                               (struct cli_span){stretch.begin, stretch.end, 1, cpu->command,
                                                 cpu->time.lane, cpu->time.socket});
    return status;
}

static int take_sample(struct cli_recording *recording, struct cpu *cpu,
                       const struct cli_record *record)
{
    struct cli_stack stack;
    stack.count = 1;
    stack.cut = false;
    int status = recording->options.sampling.stacks
                     ? cli_symbols_unwind(recording->symbols, &record->sample, &stack)
                     : cli_symbols_find(recording->symbols, record->pid, record->sample.address,
                                        stack.functions);
    int frame = status == 0 ? cli_stacks_add(&recording->stacks, &stack) : status;
    cpu->is_throttled = false;
    return frame < 0 ? frame : cli_cpu_time_sample(&cpu->time, cpu->since, (uint32_t)frame);
}

static int follow(struct cli_recording *recording, struct cpu *cpu, const struct cli_record *record)
{
    struct cli_symbols *symbols = recording->symbols;
    switch (record->kind) {
    case CLI_RECORD_SAMPLE:
        return symbols ? take_sample(recording, cpu, record) : 0;
    case CLI_RECORD_MAP:
        return symbols ? cli_symbols_map(symbols, record->pid, &record->mapping) : 0;
    case CLI_RECORD_FORK:
        if (symbols && cli_symbols_fork(symbols, record->pid, record->child) != 0)
            return -ENOMEM;
        return cli_processes_fork(&recording->processes, record->pid, record->child);
    case CLI_RECORD_EXEC:
        if (symbols)
            cli_symbols_exec(symbols, record->pid);
        return cli_processes_exec(&recording->processes, record->pid, record->name);
    case CLI_RECORD_EXIT:
        recording->ended_threads++;
        if (cli_processes_exit(&recording->processes, record->pid) && symbols)
            cli_symbols_exit(symbols, record->pid);
        return 0;
    case CLI_RECORD_THROTTLE:
        cpu->is_throttled = true;
        return 0;
    default:
        return 0;
    }
}

/*
 * Switches are lost too, but a ring overflows only on a busy CPU. A loss may be reported twice:
 * when the ring is found full, and with the CPU's next record, however much later that is.
 */
static int take_loss(struct cli_recording *recording, struct cpu *cpu, double time)
{
    cpu->is_busy = !cpu->has_just_lost && recording->processes.list.count > 0;
    int status = pass(recording, cpu, time, true);
    recording->processes.flags = JM_GAP;
    cpu->has_just_lost = true;
    cpu->is_busy = false;
    return status;
}

int cli_recording_take(struct cli_recording *recording, size_t lane,
                       const struct cli_record *record)
{
    struct cpu *cpu = &recording->cpus[lane];
    enum cli_record_kind kind = record->kind;
    if (kind == CLI_RECORD_OTHER)
        return 0;
    if (kind == CLI_RECORD_LOST)
        return take_loss(recording, cpu, record->time);
    cpu->has_just_lost = false;
    if (pass(recording, cpu, record->time, false) != 0 || follow(recording, cpu, record) != 0)
        return -ENOMEM;
    /* No switch is recorded before the first exec or an attachment, nor after an exit. */
    cpu->is_busy = kind != CLI_RECORD_SWITCH_OUT && kind != CLI_RECORD_EXIT;
    if (!cpu->is_busy)
        return 0;
    const struct cli_process *process = cli_processes_find(&recording->processes, record->pid);
    int command =
        process ? (int)process->command : cli_processes_command(&recording->processes, "[unknown]");
    if (command < 0)
        return command;
    cpu->command = (uint32_t)command;
    if (kind == CLI_RECORD_SWITCH_IN)
        recording->processes.list.at[command].seconds_error += SWITCH_SECONDS;
    return 0;
}

static int flush(struct cli_recording *recording, double until, double wait)
{
    for (struct cpu *cpu = recording->cpus; cpu < recording->cpus + recording->options.cpus;
         cpu++) {
        if (pass(recording, cpu, until - wait, false) != 0 ||
            (recording->symbols && cli_cpu_time_flush(&cpu->time, until - wait) != 0))
            return -ENOMEM;
    }
    return 0;
}

int cli_recording_advance(struct cli_recording *recording, double until)
{
    int status = flush(recording, until, LONGEST_WAIT);
    if (status == 0 && recording->symbols)
        status = cli_tally_advance(&recording->stacks.tally, until - LONGEST_WAIT);
    if (status == 0 && recording->options.by_processes)
        status = cli_tally_advance(&recording->processes.tally, until - LONGEST_WAIT);
    return status;
}

int cli_recording_conclude(struct cli_recording *recording, struct jm_result *result)
{
    int status = flush(recording, result->begin + result->seconds, 0);
    if (status == 0 && recording->symbols)
        status =
            cli_add_function_rows(&recording->stacks, recording->symbols,
                                  recording->options.sampling, recording->ended_threads, result);
    if (status != 0 || !recording->options.by_processes)
        return status;
    if (recording->processes.flags & JM_GAP &&
        jm_result_warn(result, "some records of the processes' switches were lost. That time is "
                               "charged to the process that last ran on the CPU, and one that "
                               "began meanwhile is [unknown].") != 0)
        return -ENOMEM;
    return cli_processes_conclude(&recording->processes, UNSEEN_SECONDS, result);
}
