/* joulemark-sim: runs a command on a simulated machine, in real time. */
#include "sim/files.h"
#include "sim/machine.h"

#include <getopt.h>
#include <linux/perf_event.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const char USAGE[] =
    "Usage: joulemark-sim [OPTION]... -- COMMAND...\n\n"
    "  --sockets N      RAPL packages, each with DRAM\n"
    "  --gpu CARD       k20, k40, k80, m40, p100, v100, t4, a100, rtx3090, rtx4090, h100, gh200,\n"
    "                   gb200, laptop, future\n"
    "  --fault NAME     of the last GPU: stuck, lossy, lost, slow, no-counter, sampled-counter,\n"
    "                   fast-counter, very-slow\n"
    "  --replay FILE    the last GPU's true power: CSV of seconds and watts, from the start\n"
    "  --follow-cpu     the first package draws 30 W more for each core that the command keeps "
    "busy\n"
    "  --old-driver     an NVML without field values\n"
    "  --cupti FAULTS   of libcupti, with commas between: late=SECONDS, drop=EVERY, zero=EVERY,\n"
    "                   refuse=CODE, version=N, and the others in tests/sim/cupti_faults.h\n";

static int add_fault(struct sim_gpu *gpu, const char *name)
{
    if (strcmp(name, "stuck") == 0)
        gpu->counter_stuck = true;
    else if (strcmp(name, "lossy") == 0)
        gpu->reads_lose_energy = true;
    else if (strcmp(name, "lost") == 0)
        gpu->lookup_error = 15;
    else if (strcmp(name, "slow") == 0)
        gpu->call_seconds = 0.005;
    else if (strcmp(name, "very-slow") == 0)
        gpu->call_seconds = 0.05;
    else if (strcmp(name, "fast-counter") == 0)
        gpu->counter_gain_error = 1;
    else if (strcmp(name, "no-counter") == 0)
        gpu->card.has_counter = false;
    else if (strcmp(name, "sampled-counter") == 0)
        gpu->card.counter_sums_samples = true;
    else
        return -1;
    return 0;
}

static void add_sockets(struct sim_machine *machine, long count)
{
    for (long socket = 0; socket < count; socket++) {
        char id[48], name[48];
        snprintf(id, sizeof id, "intel-rapl:%ld", socket);
        snprintf(name, sizeof name, "package-%ld", socket);
        sim_machine_add_zone(machine, id, name, 40);
        snprintf(id, sizeof id, "intel-rapl:%ld:0", socket);
        sim_machine_add_zone(machine, id, "dram", 8);
    }
}

/* A counter of the CPU time of the command, its threads and its children, or -1. */
static int count_cpu_time(void)
{
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .disabled = 1,
                                    .enable_on_exec = 1,
                                    .inherit = 1,
                                    .exclude_kernel = 1};
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* The fourth field of loadavg counts the threads that can run at this instant, this one too. */
static double runnable_threads(void)
{
    char *text = sim_read("/proc/loadavg"), *slash = strchr(text, '/');
    while (slash && slash > text && slash[-1] != ' ')
        slash--;
    long others = slash ? strtol(slash, NULL, 10) - 1 : 0;
    free(text);
    return (double)others;
}

/* The cores that the command kept busy since the last call. Without perf, the machine's. */
static double busy_cores(int counter, double seconds)
{
    static uint64_t last_ns;
    uint64_t ns;
    if (counter < 0 || read(counter, &ns, sizeof ns) != sizeof ns)
        return runnable_threads();
    double cores = (double)(ns - last_ns) * 1e-9 / seconds;
    last_ns = ns;
    return cores;
}

/* Sets the power of the time that has just passed, so that a late wake-up adds no energy. */
static void follow_cpu(struct sim_machine *machine, int counter)
{
    enum { WATTS_PER_CORE = 30, CORES = 8 };
    static double last_time;
    struct sim_zone *package = &machine->zones[0];
    double now = sim_machine_now(machine);
    double cores = fmin(busy_cores(counter, now - last_time), CORES);
    sim_trace_set(&package->trace, last_time, package->card.idle_watts + WATTS_PER_CORE * cores);
    /* Until the next call says more, so that the counter never has to go back. */
    sim_trace_set(&package->trace, now, package->card.idle_watts);
    last_time = now;
}

static int supervise(struct sim_machine *machine, char **command, bool follows_cpu)
{
    int status, counter = follows_cpu ? count_cpu_time() : -1;
    pid_t child = fork();
    if (child == 0) {
        execvp(command[0], command);
        perror(command[0]);
        _exit(127);
    }
    if (child < 0)
        sim_die("fork");
    signal(SIGINT, SIG_IGN);
    while (waitpid(child, &status, machine->zone_count > 0 ? WNOHANG : 0) == 0) {
        double period = machine->zones[0].card.period;
        sim_machine_sleep_until(
            machine, period * (double)(1 + (long long)(sim_machine_now(machine) / period)));
        if (follows_cpu)
            follow_cpu(machine, counter);
        sim_machine_write_zones(machine);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void use_drivers(const char *directory)
{
    char *paths;
    const char *others = getenv("LD_LIBRARY_PATH");
    if (asprintf(&paths, "%s%s%s", directory, others ? ":" : "", others ? others : "") < 0)
        sim_die("asprintf");
    setenv("LD_LIBRARY_PATH", paths, 1);
    free(paths);
}

int main(int argc, char **argv)
{
    static const struct option names[] = {
        {"sockets", required_argument, NULL, 's'}, {"gpu", required_argument, NULL, 'g'},
        {"fault", required_argument, NULL, 'f'},   {"replay", required_argument, NULL, 'r'},
        {"follow-cpu", no_argument, NULL, 'c'},    {"old-driver", no_argument, NULL, 'o'},
        {"cupti", required_argument, NULL, 'u'},   {0}};
    sim_prefer_memory();
    struct sim_machine *machine = sim_machine_new(true);
    struct sim_gpu *gpu = NULL;
    machine->has_one_lock = true;
    bool follows_cpu = false, old_driver = false, understood = true;
    for (int option; understood && (option = getopt_long(argc, argv, "+", names, NULL)) != -1;) {
        follows_cpu |= option == 'c';
        old_driver |= option == 'o';
        if (option == 's')
            add_sockets(machine, strtol(optarg, NULL, 10));
        else if (option == 'g')
            understood = sim_card_find(optarg) && (gpu = sim_machine_add_gpu(machine, optarg));
        else if (option == 'f')
            understood = gpu && add_fault(gpu, optarg) == 0;
        else if (option == 'r')
            understood = gpu && sim_trace_replay(&gpu->trace, optarg, 0) == 0;
        else if (option == 'u')
            setenv("SIM_CUPTI", optarg, 1);
        else
            understood = option != '?';
    }
    if (!understood || optind == argc) {
        fputs(USAGE, stderr);
        return 2;
    }
    use_drivers(old_driver ? SIM_OLD_DRIVERS : SIM_DRIVERS);
    return supervise(machine, &argv[optind], follows_cpu && machine->zone_count > 0);
}
