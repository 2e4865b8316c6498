/* joulemark profile: a run, with its energy by function, process, kernel, range and MPI call. */
#include "base/number.h"
#include "cli/common/parser.h"
#include "cli/common/status.h"
#include "cli/profile/hooks.h"
#include "cli/profile/process_scan.h"
#include "cli/profile/recording.h"
#include "cli/profile/refusal.h"
#include "cli/profile/rings.h"
#include "cli/run/run.h"
#include "sources/rapl.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/*
 * A sample takes up to 25 µs from the program, in a virtual machine. The rate is prime, so that it
 * locks neither to RAPL's updates nor to the scheduler's tick.
 */
enum { USUAL_RATE = 499, LEAST_RATE = 10, MOST_RATE = 20000 };

/* Seconds between rounds of reading, and between looks at a process that is not our child. */
static const double READ_INTERVAL = 0.05, LOOK_INTERVAL = 0.02;

/* The two counts of CPU time always differ a little, at the switches and at the program's start. */
static const double NOTABLE_EXCESS = 0.03, NOTABLE_EXCESS_SECONDS = 0.05;

struct profile {
    struct cli_measured_run run; /* first, for its options */
    unsigned by;                 /* 0 for all */
    uint64_t rate, pid;
    bool no_stacks;

    struct cli_hooks hooks;
    struct cli_proc_status attached; /* as it was at first */
    char *subject[3], pid_text[32];
    struct cli_rings *rings;
    struct cli_recording *recording;
    struct cli_process_scan scan; /* in place of those two, where perf is refused */
    bool scans;
    int refusal; /* an errno */
    struct jm_ticker copier, reader;
    int status; /* of the reader */
};

static bool wants(const struct profile *profile, unsigned what)
{
    return profile->by == 0 || profile->by & what;
}

static int take_record(void *recording, size_t lane, const struct cli_record *record)
{
    return cli_recording_take(recording, lane, record);
}

static void copy_rings(void *rings)
{
    cli_rings_copy(rings);
}

static void read_rings(struct profile *profile, bool last)
{
    double until;
    if (profile->status != 0)
        return;
    profile->status = cli_rings_read(profile->rings, last, take_record, profile->recording, &until);
    if (profile->status == 0 && !last)
        profile->status = cli_recording_advance(profile->recording, until);
}

static void read_more(void *arg)
{
    struct profile *profile = arg;
    if (profile->rings)
        read_rings(profile, false);
    else if (profile->status == 0)
        profile->status = cli_process_scan_update(&profile->scan);
}

/* Takes the list of CPUs over for their sockets. */
static int start_recording(struct profile *profile, struct cli_sampling sampling, jm_cpus *cpus,
                           size_t threads)
{
    struct cli_measured_run *run = &profile->run;
    for (size_t i = 0; i < cpus->count; i++)
        cpus->at[i] = jm_cpu_place(&run->session.machine, cpus->at[i], "physical_package_id");
    struct cli_recording_options options = {sampling,
                                            wants(profile, CLI_BY_PROCESSES),
                                            run->profile->begin,
                                            CLI_RUN_HOLDBACK,
                                            cpus->at,
                                            cpus->count};
    int status = cli_recording_new(&profile->recording, &run->session, &options);
    if (status == 0 && profile->pid) {
        cli_rings_enable(profile->rings, true);
        status = cli_recording_attach(profile->recording, run->child.pid, profile->attached.name,
                                      threads);
    }
    if (status == 0)
        status = jm_ticker_start(&profile->copier, cli_rings_interval(profile->rings), copy_rings,
                                 profile->rings);
    return status == 0 ? jm_ticker_start(&profile->reader, READ_INTERVAL, read_more, profile)
                       : status;
}

static int start_scanning(struct profile *profile)
{
    struct cli_measured_run *run = &profile->run;
    profile->scans = true;
    int status = cli_process_scan_open(&profile->scan, &run->session, run->child.pid,
                                       run->profile->begin, CLI_RUN_HOLDBACK);
    return status == 0 ? jm_ticker_start(&profile->reader, CLI_SCAN_INTERVAL, read_more, profile)
                       : status;
}

static int list_cpus(jm_cpus *cpus)
{
    char text[4096];
    if (jm_sysfs_text("/sys/devices/system/cpu", "online", text, sizeof text) < 0)
        jm_format_into(text, sizeof text, "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    return jm_cpus_parse(text, cpus);
}

static int start(struct cli_measured_run *run)
{
    struct profile *profile = (struct profile *)run;
    if (!wants(profile, CLI_BY_FUNCTIONS | CLI_BY_PROCESSES))
        return 0;
    bool samples = wants(profile, CLI_BY_FUNCTIONS);
    struct cli_sampling sampling = {samples ? (double)profile->rate : 0,
                                    samples && !profile->no_stacks && !cli_symbols_why_no_stacks()};
    jm_cpus cpus = {0};
    cli_pids threads = {0};
    int status = list_cpus(&cpus);
    if (status == 0 && (!profile->pid || cli_proc_list(run->child.pid, &threads) != 0))
        status = JM_APPEND(threads, run->child.pid);
    if (status == 0)
        profile->refusal = -cli_rings_open(&profile->rings, sampling, &cpus, threads.at,
                                           threads.count, !profile->pid);
    if (profile->refusal == ESRCH)
        status = jm_fail(ESRCH, "process %d has ended", (int)run->child.pid);
    else if (profile->rings)
        status = start_recording(profile, sampling, &cpus, threads.count);
    else if (status == 0 && wants(profile, CLI_BY_PROCESSES))
        status = start_scanning(profile);
    free(cpus.at);
    free(threads.at);
    return status;
}

/* Its exit status is only for its parent to know. */
static void await_attached(struct cli_measured_run *run)
{
    const struct cli_proc_status *first = &((struct profile *)run)->attached;
    struct cli_proc_status now = *first;
    run->child.peak_bytes = NAN;
    for (bool is_asked_to_end = false;
         cli_proc_status(run->child.pid, &now) == 0 && now.started == first->started;
         is_asked_to_end =
             cli_telemetry_wait(&run->telemetry, &run->child, jm_now() + LOOK_INTERVAL)) {
        run->child.user_seconds = now.user_seconds - first->user_seconds;
        run->child.system_seconds = now.system_seconds - first->system_seconds;
        if (now.has_ended || is_asked_to_end)
            break;
    }
}

static int warn_of_refusal(const struct profile *profile, struct jm_result *result)
{
    char *why = cli_refusal_explain(cli_refusal_examine(profile->refusal, profile->pid));
    int status = why ? jm_result_warn(result, "%s, because %s",
                                      wants(profile, CLI_BY_FUNCTIONS)
                                          ? "there are no functions"
                                          : "the processes' times are not exact",
                                      why)
                     : jm_out_of_memory();
    free(why);
    return status;
}

/* The rows have the time that was spent on a CPU, and the report's head has Linux's own account. */
static int warn_of_excess(struct jm_result *result)
{
    const struct jm_result_rows *rows =
        &result->rows[result->rows[JM_PROCESSES].count > 0 ? JM_PROCESSES : JM_FUNCTIONS];
    double counted = result->user_seconds + result->system_seconds, excess = -counted;
    for (size_t i = 0; i < rows->count; i++)
        excess += rows->at[i].kind == JM_ROW_IDLE ? 0 : rows->at[i].seconds.value;
    if (!(excess > NOTABLE_EXCESS * counted + NOTABLE_EXCESS_SECONDS))
        return 0;
    return jm_result_warn(result,
                          "the rows have %.2f s more CPU time than Linux gives for the whole "
                          "program. Linux leaves out processes that were not waited for, and time "
                          "that a hypervisor took away while the program was running.",
                          excess);
}

static void stop(struct profile *profile)
{
    if (profile->rings)
        cli_rings_enable(profile->rings, false);
    jm_ticker_stop(&profile->copier);
    jm_ticker_stop(&profile->reader);
}

static int conclude(struct cli_measured_run *run)
{
    struct profile *profile = (struct profile *)run;
    struct jm_result *result = &run->result;
    stop(profile);
    if (cli_hooks_conclude(&profile->hooks, run->collector.directory, result) != 0)
        return -ENOMEM;
    /* The first copy may leave a ring as it is, if the reader is far behind. */
    for (int round = 0; round < 2 && profile->rings; round++) {
        cli_rings_copy(profile->rings);
        read_rings(profile, round == 1);
    }
    if (profile->status != 0)
        return jm_result_warn(result, "there are no functions or processes, because memory ran "
                                      "out while they were followed.");
    if (profile->refusal && warn_of_refusal(profile, result) != 0)
        return -ENOMEM;
    if (!profile->rings)
        return profile->scans ? cli_process_scan_conclude(&profile->scan, result) : 0;
    if (wants(profile, CLI_BY_FUNCTIONS) && !profile->no_stacks && cli_symbols_why_no_stacks() &&
        jm_result_warn(result, "%s.", cli_symbols_why_no_stacks()) != 0)
        return -ENOMEM;
    int status = cli_recording_conclude(profile->recording, result);
    return status == 0 ? warn_of_excess(result) : status;
}

static void close_all(struct cli_measured_run *run)
{
    struct profile *profile = (struct profile *)run;
    stop(profile);
    cli_rings_close(profile->rings);
    cli_recording_free(profile->recording);
    cli_process_scan_close(&profile->scan);
}

static int attach(struct profile *profile)
{
    int pid = cli_proc_leader((pid_t)profile->pid);
    if (pid < 0 || cli_proc_status(pid, &profile->attached) != 0 || profile->attached.has_ended)
        return cli_fail(CLI_RUN_FAILED, "there is no running process %d", (int)profile->pid);
    jm_format_into(profile->pid_text, sizeof profile->pid_text, "(pid %d)", pid);
    profile->subject[0] = profile->attached.name;
    profile->subject[1] = profile->pid_text;
    profile->run.child.pid = pid;
    profile->run.subject = profile->subject;
    profile->run.await = await_attached;
    return cli_measure_run(&profile->run, NULL);
}

static int profile_program(struct profile *profile, char **program)
{
    profile->run.start = start;
    profile->run.conclude = conclude;
    profile->run.close = close_all;
    if (profile->pid && program[0])
        return cli_fail(CLI_RUN_FAILED, "give either -p or a command, and not both.");
    if (!profile->pid && !program[0])
        return cli_fail(CLI_RUN_FAILED, "nothing to profile. Try `joulemark profile -- COMMAND`, "
                                        "or `joulemark profile -p PID`.");
    if (profile->pid && profile->by & CLI_BY_HOOKS)
        return cli_fail(CLI_RUN_FAILED, "kernels, ranges and MPI calls can only be followed from a "
                                        "program's start. Give the command in place of -p.");
    if (profile->pid)
        return attach(profile);
    if (cli_hooks_set(&profile->hooks, profile->by, program, &profile->run.child.environment) != 0)
        return cli_pass_on(CLI_RUN_FAILED);
    return cli_measure_run(&profile->run, program);
}

static int profile_command(const struct cli_command *command, int argc, char **argv)
{
    static struct profile profile = {.rate = USUAL_RATE};
    char **program;
    int parsed = cli_command_parse(command, argc, argv, &profile, &program);
    int status = parsed == 0 ? profile_program(&profile, program) : parsed < 0 ? CLI_RUN_FAILED : 0;
    cli_hooks_free(&profile.hooks);
    cli_options_free(&profile.run.options);
    return status;
}

/* In the order of their bits. */
static const char *const BY_WORDS[] = {"functions", "processes", "kernels", "ranges", "mpi"};

static int take_by(void *field, struct cli_argument *argument)
{
    for (const char *word = argument->text;; word++) {
        size_t length = strcspn(word, ","), bit = 0;
        while (bit < JM_COUNT_OF(BY_WORDS) &&
               (length != strlen(BY_WORDS[bit]) || !jm_starts_with(word, BY_WORDS[bit])))
            bit++;
        if (bit == JM_COUNT_OF(BY_WORDS))
            return jm_fail(EINVAL,
                           "--by %s: give functions, processes, kernels, ranges or mpi, or several "
                           "with commas between them",
                           argument->text);
        *(unsigned *)field |= 1U << bit;
        word += length;
        if (!*word)
            return 0;
    }
}

static int take_rate(void *field, struct cli_argument *argument)
{
    return cli_parse_count(argument, LEAST_RATE, MOST_RATE, field);
}

static int take_pid(void *field, struct cli_argument *argument)
{
    return cli_parse_count(argument, 1, INT_MAX, field);
}

static const struct cli_option option_table[] = {
    CLI_HEADING("What to follow:"),
    {"by", 0, "LIST",
     "Show only these: any of functions, processes, kernels, ranges and mpi. The default is all "
     "that apply to the program.",
     take_by, offsetof(struct profile, by), "functions processes kernels ranges mpi"},
    {"pid", 'p', "PID",
     "Follow a process that is already running, until it ends or you press Ctrl-C. This gives "
     "functions and processes only.",
     take_pid, .field = offsetof(struct profile, pid)},
    {"rate", 'F', "HZ", "Take this many samples in each second of CPU time. The default is 499.",
     take_rate, .field = offsetof(struct profile, rate)},
    {"no-stacks", 0, NULL, "Sample only the running function, and not its callers.", cli_take_flag,
     .field = offsetof(struct profile, no_stacks)},
    CLI_RUN_OPTIONS,
    {0},
};

const struct cli_command cli_profile = {
    .name = "profile",
    .summary = "show a program's energy by function, process, GPU kernel and range",
    .run = profile_command,
    .options = option_table,
    .syntax = CLI_OPTIONS_FIRST,
    .usage = "Usage: joulemark profile [OPTION]... [--] COMMAND [ARGUMENT]...\n"
             "       joulemark profile [OPTION]... -p PID\n"
             "\n"
             "Shows where the time and energy of an unmodified program go: by function, by process "
             "and by CUDA\n"
             "kernel, for all its threads and children. Its NVTX, ITT and Kokkos ranges and its "
             "MPI calls are\n"
             "shown as regions. The report also has all that `joulemark run` prints.\n",
    .notes =
        "Exits with the program's status, as `joulemark run` does. With -p it exits with 0.\n\n"
        "Examples:\n"
        "  joulemark profile -o flames.html -- ./solver\n"
        "  joulemark profile --by processes -- make -j8\n"
        "  joulemark profile --by kernels,ranges -- python train.py\n"
        "  joulemark profile --by mpi -- mpirun -np 4 ./solver\n",
};
