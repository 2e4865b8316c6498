/* A program with the shared library in it. Its argument says what to do; 0 means that all held. */
#include "expect.h"
#include "sim/files.h"
#include "sim/machine.h"

#include <dirent.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void tree(void)
{
    char name[16] = "inner";
    EXPECT(jm_begin("outer") == 0);
    for (int i = 0; i < 1000; i++) {
        snprintf(name, sizeof name, "%s", i % 4 ? "inner" : "other");
        EXPECT(jm_begin(name) == 0 && jm_leave(jm_region_get(name)) == 0);
    }
    EXPECT(jm_end("inner") == -EINVAL);
    EXPECT(jm_end("outer") == 0);
}

/* Prints the kernel's true energy. */
static void kernel(void)
{
    struct sim_machine *machine = sim_machine_attach();
    EXPECT(machine && jm_init() == 0);
    struct sim_trace *gpu = &machine->gpus[0].trace;
    sim_machine_sleep_until(machine, sim_machine_now(machine) + 0.3);
    jm_begin("kernel");
    double began = sim_machine_now(machine);
    sim_machine_draw(machine, gpu, 400);
    sim_machine_sleep_until(machine, began + 1);
    sim_machine_draw(machine, gpu, 75);
    jm_end("kernel");
    printf("%.6f\n", sim_trace_joules(gpu, began, sim_machine_now(machine)));
}

static void draw_in(const char *region, double seconds, double gpu_watts, double cpu_watts)
{
    static struct sim_machine *machine;
    static uint64_t random = 1;
    EXPECT((machine || (machine = sim_machine_attach())) && jm_begin(region) == 0);
    sim_machine_draw(machine, &machine->gpus[0].trace, gpu_watts);
    sim_machine_draw(machine, &machine->zones[0].trace, cpu_watts);
    sim_machine_sleep_until(machine,
                            sim_machine_now(machine) + seconds * (0.5 + sim_uniform(&random)));
    EXPECT(jm_end(region) == 0);
}

/* The program in the README's picture. */
static void solver(void)
{
    draw_in("read mesh", 0.7, 75, 95);
    jm_begin("solve");
    for (int step = 1; step <= 36; step++) {
        draw_in("assemble", 0.05, 120, 170);
        jm_begin("iterate");
        draw_in("multiply", 0.09, 560, 70);
        draw_in("precondition", 0.04, 330, 70);
        jm_end("iterate");
        if (step % 12 == 0)
            draw_in("checkpoint", 0.35, 80, 110);
    }
    jm_end("solve");
}

/* Ends as a job does whose time is up, once that report has been written. */
static void killed(void)
{
    const char *awaited = getenv("AWAITED");
    EXPECT(awaited && jm_report_every("x.json", 0) == -EINVAL &&
           jm_report_every("x.pdf", 1) == -EINVAL);
    EXPECT(strcmp(awaited, "asked.json") != 0 || jm_report_every(awaited, 0.02) == 0);
    tree();
    jm_begin("endless");
    for (char *text = NULL; !text || !strstr(text, "endless"); usleep(10000)) {
        free(text);
        text = access(awaited, R_OK) == 0 ? sim_read(awaited) : NULL;
    }
    raise(SIGKILL);
}

static void report(void)
{
    tree();
    EXPECT(jm_report_columns("calls,clals") == -EINVAL && jm_report_columns("calls, self%") == 0);
    EXPECT(jm_report("report.pdf") == -EINVAL && jm_report("no/such/place.json") == -ENOENT);
    EXPECT(jm_report(NULL) == 0 && jm_report("report.json") == 0);
    EXPECT(jm_report_every("rewritten.md", 1000) == 0);
}

static void finalise(void)
{
    tree();
    EXPECT(jm_finalize() == 0 && rename("out.json", "at-finalize.json") == 0);
    EXPECT(jm_finalize() == 0 && access("out.json", F_OK) != 0);
    EXPECT(jm_init() == 0);
    tree();
    EXPECT(chdir("/") == 0);
}

static void comma_locale(void)
{
    EXPECT(setlocale(LC_ALL, "de_DE.UTF-8") && *localeconv()->decimal_point == ',');
    EXPECT(jm_init() == 0);
    tree();
    EXPECT(jm_report("report.json") == 0 && jm_report(NULL) == 0);
    EXPECT(*localeconv()->decimal_point == ',');
}

/* Calls `inspect` with the status file of each of the library's threads, and counts them. */
static int each_library_thread(void (*inspect)(const char *status))
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    EXPECT(tasks);
    for (struct dirent *task; (task = readdir(tasks));) {
        char *status = task->d_name[0] == '.'
                           ? NULL
                           : sim_read(sim_path("/proc/self/task", "%s/status", task->d_name));
        if (status && strstr(status, "Name:\tjoulemark\n")) {
            count++;
            if (inspect)
                inspect(status);
        }
        free(status);
    }
    closedir(tasks);
    return count;
}

static void no_threads(void)
{
    tree();
    EXPECT(each_library_thread(NULL) == 0);
}

static volatile sig_atomic_t handled;
static char allowed_cpus[128];

static void handle(int signal)
{
    handled += signal == SIGTERM;
}

static void check_thread(const char *status)
{
    unsigned long long blocked = strtoull(strstr(status, "SigBlk:") + 7, NULL, 16);
    for (int signal = 1; signal < 32; signal++)
        EXPECT(signal == SIGKILL || signal == SIGSTOP || blocked >> (signal - 1) & 1);
    EXPECT(strstr(status, allowed_cpus));
}

static void signals_and_pinning(void)
{
    struct sigaction before[32], after;
    cpu_set_t one;
    char *status = sim_read("/proc/self/status"), *line = strstr(status, "Cpus_allowed_list");
    snprintf(allowed_cpus, sizeof allowed_cpus, "%.*s", (int)strcspn(line, "\n") + 1, line);
    free(status);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    EXPECT(sched_setaffinity(0, sizeof one, &one) == 0);
    signal(SIGTERM, handle);
    for (int number = 1; number < 32; number++)
        sigaction(number, NULL, &before[number]);
    EXPECT(jm_init() == 0 && each_library_thread(check_thread) == 3);
    raise(SIGTERM);
    EXPECT(jm_finalize() == 0 && handled == 1);
    for (int number = 1; number < 32; number++)
        EXPECT(sigaction(number, NULL, &after) != 0 ||
               after.sa_handler == before[number].sa_handler);
}

static _Atomic bool stopping;

static void *churn(void *arg)
{
    for (unsigned i = 0; !stopping; i++) {
        char name[16];
        snprintf(name, sizeof name, "churn %u", i % 50);
        EXPECT(jm_begin(name) == 0 && jm_end(name) == 0);
    }
    return arg;
}

static void forks(void)
{
    jm_meter *energy, *time;
    jm_profile *separate;
    pthread_t thread;
    EXPECT(jm_begin("a") == 0 && jm_meter_open(&energy, "total") == 0 &&
           jm_meter_open(&time, "time") == 0);
    EXPECT(jm_profile_open(&separate) == 0 && jm_profile_begin(separate, "a") == 0);
    EXPECT(pthread_create(&thread, NULL, churn, NULL) == 0);
    for (int i = 0; i < 30; i++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            EXPECT(jm_end("a") == -EINVAL && jm_profile_end(separate, "a") == -EINVAL);
            EXPECT(jm_meter_start(energy) == -ENODEV && jm_meter_start(time) == 0);
            EXPECT(jm_begin("child") == 0 && jm_end("child") == 0);
            jm_meter_close(energy);
            exit(0);
        }
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
    stopping = true;
    EXPECT(pthread_join(thread, NULL) == 0 && jm_end("a") == 0);
    jm_meter_close(energy);
    jm_meter_close(time);
    jm_profile_close(separate);
    printf("%ld\n", (long)getpid());
}

static void *work_briefly(void *arg)
{
    for (int i = 0; i < 500; i++)
        EXPECT(jm_begin("task") == 0 && jm_enter(arg) == 0 && jm_leave(arg) == 0 &&
               jm_end("task") == 0);
    return NULL;
}

static int check_sums(const jm_region_info *info, void *arg)
{
    (void)arg;
    EXPECT(info->calls > 0 && info->exclusive_seconds >= 0 &&
           info->exclusive_seconds <= info->seconds);
    EXPECT(!isless(info->energy.value, 0) &&
           !isgreater(info->call_seconds.min, info->call_seconds.max));
    return 0;
}

/* Threads come and go, and reports are taken, while another is in regions until after the exit. */
static void threads(void)
{
    pthread_t endless, brief[4];
    EXPECT(pthread_create(&endless, NULL, churn, NULL) == 0 && pthread_detach(endless) == 0);
    for (int round = 0; round < 50; round++) {
        for (int i = 0; i < 4; i++)
            EXPECT(pthread_create(&brief[i], NULL, work_briefly, jm_region_get("step")) == 0);
        EXPECT(round % 10 > 0 || jm_profile_walk(NULL, check_sums, NULL) == 0);
        EXPECT(round != 25 || jm_profile_add_gauge(NULL, "cycles") == 0);
        for (int i = 0; i < 4; i++)
            EXPECT(pthread_join(brief[i], NULL) == 0);
    }
}

static void openmp(void)
{
#ifdef _OPENMP
#pragma omp parallel num_threads(3)
    work_briefly(jm_region_get("step"));
#else
    exit(77);
#endif
}

static void teams(void)
{
#ifdef _OPENMP
    static const char *const phases[] = {"solve", "output", "solve"};
    for (int phase = 0; phase < 3; phase++) {
        EXPECT(jm_begin(phases[phase]) == 0);
#pragma omp parallel num_threads(3)
        for (int call = 0; call < 10; call++)
            EXPECT(jm_begin("part") == 0 && jm_begin("inner") == 0 && jm_pop() == 0 &&
                   jm_pop() == 0);
        EXPECT(jm_pop() == 0);
    }
#pragma omp parallel num_threads(3)
    EXPECT(jm_begin("outside") == 0 && jm_pop() == 0);
#else
    exit(77);
#endif
}

static void sizes(void)
{
    printf("%zu %zu %zu %zu\n", sizeof(jm_reading), sizeof(jm_stats), sizeof(jm_bench_options),
           sizeof(jm_bench_result));
}

static const struct {
    const char *name;
    void (*run)(void);
} acts[] = {{"tree", tree},
            {"kernel", kernel},
            {"solver", solver},
            {"killed", killed},
            {"report", report},
            {"finalise", finalise},
            {"locale", comma_locale},
            {"no-threads", no_threads},
            {"signals", signals_and_pinning},
            {"forks", forks},
            {"threads", threads},
            {"openmp", openmp},
            {"teams", teams},
            {"sizes", sizes}};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < sizeof acts / sizeof acts[0]; i++) {
        if (strcmp(argv[1], acts[i].name) == 0) {
            acts[i].run();
            return 0;
        }
    }
    return 71;
}
