/* Programs under `joulemark run`, each of which ends, forks or asks for figures in its own way. */
#include "expect.h"
#include "sim/machine.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static const char *const *arguments;

/* Draws 400 W on a GPU, and prints what that really took. Without a simulator it only sleeps. */
static void work_on(int gpu, const char *region, double seconds)
{
    struct sim_machine *machine = sim_machine_attach();
    EXPECT(jm_begin(region) == 0);
    if (machine) {
        struct sim_trace *trace = &machine->gpus[gpu].trace;
        double began = sim_machine_now(machine);
        sim_machine_draw(machine, trace, 400);
        sim_machine_sleep_until(machine, began + seconds);
        sim_machine_draw(machine, trace, 75);
        double joules = sim_trace_joules(trace, began, sim_machine_now(machine));
        EXPECT(jm_end(region) == 0);
        printf("%s %.6f\n", region, joules);
        fflush(stdout);
        sim_machine_detach(machine);
    } else {
        usleep((useconds_t)(1e6 * seconds));
        EXPECT(jm_end(region) == 0);
    }
}

static void work(const char *region, double seconds)
{
    work_on(0, region, seconds);
}

static void mark(const char *region, int calls)
{
    while (calls-- > 0)
        EXPECT(jm_begin(region) == 0 && jm_end(region) == 0);
}

static int count_threads(void)
{
    int threads = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *entry; tasks && (entry = readdir(tasks));)
        threads += entry->d_name[0] != '.';
    EXPECT(tasks && closedir(tasks) == 0);
    return threads;
}

static void plain(void)
{
    work("work", 0.6);
}

static void passive(void)
{
    int before = count_threads();
    EXPECT(jm_init() == 0);
    work("work", 0.1);
    EXPECT(count_threads() == before && jm_finalize() == 0);
}

static void second_gpu(void)
{
    work_on(1, "second", 0.6);
}

static void chooses_second_gpu(void)
{
    EXPECT(jm_thread_channels("gpu:1") == 0);
    second_gpu();
}

static void quits(void)
{
    plain();
    _exit(0);
}

static void is_killed(void)
{
    plain();
    raise(SIGKILL);
}

static void execs(void)
{
    plain();
    EXPECT(jm_begin("left open") == 0);
    execlp("sleep", "sleep", "1", (char *)NULL);
}

/* As a DataLoader's persistent worker, which its parent terminates. */
static void forks(void)
{
    int ends[2];
    char done;
    mark("parent", 1);
    EXPECT(pipe(ends) == 0);
    pid_t worker = fork();
    if (worker == 0) {
        plain();
        EXPECT(write(ends[1], "", 1) == 1);
        pause();
    }
    EXPECT(read(ends[0], &done, 1) == 1 && kill(worker, SIGTERM) == 0 && wait(NULL) == worker);
    mark("parent", 1);
}

static void daemonises(void)
{
    EXPECT(daemon(1, 0) == 0);
    usleep(100000);
    mark("late", 1);
}

static void work_late(void)
{
    work("late", 0.6);
}

static void works_after_exit(void)
{
    EXPECT(atexit(work_late) == 0);
    mark("early", 1);
}

static void changes_user_late(void)
{
    mark("before", 1);
    EXPECT(setuid(NOBODY) == 0);
    mark("after", 3);
}

static void changes_user_first(void)
{
    EXPECT(setuid(NOBODY) == 0);
    mark("after", 3);
}

static void reports(void)
{
    work("work", strtod(arguments[2], NULL));
    EXPECT(jm_report(arguments[3]) == 0);
}

static void reads_a_meter(void)
{
    jm_meter *meter;
    jm_reading reading;
    mark("early", 1);
    EXPECT(jm_meter_open(&meter, "gpu") == 0 && jm_meter_start(meter) == 0);
    plain();
    EXPECT(jm_meter_stop(meter) == 0 && jm_meter_read(meter, &reading) == 0 && reading.value > 200);
    jm_meter_close(meter);
}

static void resets(void)
{
    work("warm-up", 0.2);
    mark("work", 5);
    EXPECT(jm_profile_reset(NULL) == 0);
    plain();
}

static void resets_often(void)
{
    for (int i = 0; i < 10; i++)
        EXPECT(jm_profile_reset(NULL) == 0);
    plain();
}

static void resets_often_and_quits(void)
{
    resets_often();
    _exit(0);
}

static void *mark_once(void *unused)
{
    mark("thread", 1);
    return unused;
}

/* A training loop with a warm-up, beside a forked worker. */
static void resets_beside_a_worker(void)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, mark_once, NULL) == 0 && pthread_join(thread, NULL) == 0);
    work("work", 0.2);
    EXPECT(jm_profile_reset(NULL) == 0);
    if (fork() == 0) {
        work("load", 0.6);
        _exit(0);
    }
    plain();
    EXPECT(wait(NULL) > 0 && jm_report("own.json") == 0);
    _exit(0);
}

static void mark_fork(void)
{
    mark("fork", 1);
}

static void marks_in_fork_handlers(void)
{
    int status;
    EXPECT(pthread_atfork(mark_fork, mark_fork, mark_fork) == 0);
    mark("first", 1);
    if (fork() == 0)
        _exit(0);
    EXPECT(wait(&status) > 0 && status == 0);
}

static void forks_for_second_gpu(void)
{
    mark("first", 1);
    EXPECT(!arguments[2] || jm_thread_channels("gpu:0") == 0);
    if (fork() == 0) {
        chooses_second_gpu();
        _exit(0);
    }
    EXPECT(wait(NULL) > 0);
}

static void leaves_a_region_open(void)
{
    EXPECT(jm_begin("outer") == 0);
    plain();
}

static void lowers_its_limit(void)
{
    mark("first", 1);
    EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){500 << 20, 500 << 20}) == 0);
    void *volatile block = malloc(100 << 20);
    EXPECT(block);
    free(block);
}

static void merges(void)
{
    jm_profile *lap;
    mark("early", 1);
    EXPECT(jm_profile_open(&lap) == 0 && jm_begin("outer") == 0 &&
           jm_profile_begin(lap, "lap") == 0);
    usleep(300000);
    EXPECT(jm_profile_end(lap, "lap") == 0 && jm_profile_merge(NULL, lap) == 0 &&
           jm_end("outer") == 0);
    jm_profile_close(lap);
    plain();
}

static double read_count(void *count)
{
    return (double)++*(int *)count;
}

static void has_gauges(void)
{
    static int count;
    EXPECT(jm_profile_add_custom_gauge(NULL, arguments[2], "things", read_count, &count) == 0);
    mark("counted", 4);
    _exit(0);
}

static void has_many_threads(void)
{
    for (int i = 0; i < 3000; i++) {
        pthread_t thread;
        EXPECT(pthread_create(&thread, NULL, mark_once, NULL) == 0 &&
               pthread_join(thread, NULL) == 0);
        usleep(i % 100 == 0 ? 30000 : 0);
    }
}

/* A limit on files leaves its segment room for a few hundred paths. */
static void outgrows_its_segment(void)
{
    char name[32];
    EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000}) == 0);
    for (int i = 0; i < 2000; i++) {
        snprintf(name, sizeof name, "region %d", i);
        mark(name, 1);
    }
}

static void has_no_room(void)
{
    EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
    mark("work", 1);
}

/* It has room for the result that it hands over, but not for a segment. */
static void has_little_room(void)
{
    EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4000, 4000}) == 0);
    plain();
}

/* Overwrites a part of its segment, as a wild pointer would. */
static void scribbles(void)
{
    char line[512];
    unsigned seed = (unsigned)strtoul(arguments[2], NULL, 10);
    uint64_t *segment = NULL;
    EXPECT(jm_profile_add_gauge(NULL, "cycles") == 0 && jm_profile_record_calls(NULL, 8) == 0 &&
           jm_begin("outer") == 0);
    mark("inner", 3);
    usleep(seed % 2 ? 70000 : 0);
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && !segment && fgets(line, sizeof line, maps)) {
        if (strstr(line, "/process-"))
            EXPECT(sscanf(line, "%p", (void **)&segment) == 1);
    }
    EXPECT(segment);
    /* Only words in use, which are few among the zeros. Small changes keep pointers plausible. */
    for (size_t i = 2; i < (4096 + 32768) / sizeof *segment; i++) {
        if (segment[i] != 0 && rand_r(&seed) % 12 == 0)
            segment[i] += (uint64_t)(rand_r(&seed) % 64 - 32)
                          << (rand_r(&seed) % 2 ? 3 : rand_r(&seed) % 58);
    }
    _exit(0);
}

static volatile sig_atomic_t handled, accepted;

static void mark_in_handler(int signal)
{
    char name[] = {(char)('a' + handled % 26), (char)('a' + handled / 26 % 26),
                   (char)('a' + handled / 676), 0};
    (void)signal;
    handled++;
    /* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): that these are safe is the test */
    accepted += jm_begin(name) == 0;
    jm_end(name);
    /* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */
}

/* The handler meets the thread in malloc(), and in the library with a lock held. */
static void marks_in_a_handler(void)
{
    char name[32];
    mark("first", 1);
    signal(SIGALRM, mark_in_handler);
    EXPECT(setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL) == 0);
    for (int i = 0; handled < 3000; i++) {
        for (size_t size = 2000; size < 60000; size += 3000) {
            void *volatile block = malloc(size);
            free(block);
        }
        snprintf(name, sizeof name, "region %d", i % 1000);
        mark(name, 1);
    }
    signal(SIGALRM, SIG_IGN);
    EXPECT(accepted > 0);
    mark("last", 1);
}

/* Two spans fill the same time, and a fork has one of its own. */
static void has_spans(void)
{
    jm_span first, second;
    int status;
    EXPECT(jm_span_begin(&first, "first", JM_TOP) == 0);
    EXPECT(jm_span_begin(&second, "second", JM_TOP) == 0 && jm_thread_attach(second) == 0);
    work("work", 1);
    EXPECT(jm_thread_detach() == 0 && jm_span_end(second) == 0);
    pid_t child = fork();
    if (child == 0) {
        EXPECT(jm_span_end(first) == -EINVAL && jm_span_begin(&second, "forked", first) == 0);
        EXPECT(jm_span_work(second, "token", 7) == 0 && jm_span_end(second) == 0);
        _exit(0);
    }
    EXPECT(jm_span_work(first, "request", 1) == 0 && jm_span_end(first) == 0);
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

#define ACT(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int argc, const char **argv)
{
    static const struct {
        const char *name;
        void (*act)(void);
    } acts[] = {ACT(plain),
                ACT(passive),
                ACT(second_gpu),
                ACT(chooses_second_gpu),
                ACT(quits),
                ACT(is_killed),
                ACT(execs),
                ACT(forks),
                ACT(daemonises),
                ACT(works_after_exit),
                ACT(changes_user_late),
                ACT(changes_user_first),
                ACT(reports),
                ACT(reads_a_meter),
                ACT(resets),
                ACT(resets_often),
                ACT(resets_often_and_quits),
                ACT(resets_beside_a_worker),
                ACT(marks_in_fork_handlers),
                ACT(forks_for_second_gpu),
                ACT(leaves_a_region_open),
                ACT(lowers_its_limit),
                ACT(merges),
                ACT(has_spans),
                ACT(has_gauges),
                ACT(has_many_threads),
                ACT(outgrows_its_segment),
                ACT(has_no_room),
                ACT(has_little_room),
                ACT(scribbles),
                ACT(marks_in_a_handler)};
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof acts / sizeof *acts; i++) {
        if (strcmp(argv[1], acts[i].name) == 0) {
            acts[i].act();
            return 0;
        }
    }
    return 2;
}
