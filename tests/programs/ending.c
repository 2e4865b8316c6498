/* Hosts that end, or whose threads end, at awkward moments. Its argument says which. */
#include "expect.h"
#include "sim/files.h"
#include "sim/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

static void work_in(const char *region, useconds_t microseconds)
{
    EXPECT(jm_begin(region) == 0);
    usleep(microseconds);
    EXPECT(jm_end(region) == 0);
}

static void start_detached(void *(*run)(void *))
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, run, NULL) == 0 && pthread_detach(thread) == 0);
}

static void *pass_on_and_end(void *unused)
{
    static int generation;
    usleep(1000);
    if (++generation < 300)
        start_detached(pass_on_and_end);
    else
        puts("the last thread ended");
    return unused;
}

static void *work_and_pass_on(void *unused)
{
    jm_meter *memory;
    jm_reading grown;
    usleep(50000);
    work_in("work", 100000);
    EXPECT(jm_meter_open(&memory, "rss") == 0 && jm_meter_start(memory) == 0);
    volatile char *block = malloc(1 << 22);
    for (size_t i = 0; block && i < 1 << 22; i += 1024)
        block[i] = 1;
    EXPECT(jm_meter_stop(memory) == 0 && jm_meter_read(memory, &grown) == 0 && grown.value > 0);
    free((void *)block);
    jm_meter_close(memory);
    return pass_on_and_end(unused);
}

/* The threads that come last never use the library. */
static void leave_main(void)
{
    start_detached(work_and_pass_on);
    pthread_exit(NULL);
}

static void use_and_leave_main(void)
{
    work_in("main", 1000);
    EXPECT(jm_report_every("every.json", 1000) == 0);
    leave_main();
}

static void *wait_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void *outlive_start(void *unused)
{
    while (access("started", F_OK) != 0)
        usleep(1000);
    return work_and_pass_on(unused);
}

static void use_beside_a_thread_and_leave_main(void)
{
    start_detached(outlive_start);
    work_in("main", 1000);
    sim_write("started", "\n");
    pthread_exit(NULL);
}

static void *start_beside_main(void *unused)
{
    EXPECT(jm_init() == 0);
    sim_write("started", "\n");
    return unused;
}

static void use_in_a_thread_and_leave_main(void)
{
    start_detached(outlive_start);
    start_detached(start_beside_main);
    pthread_exit(NULL);
}

static void fork_and_leave_main(void)
{
    int status;
    work_in("parent", 1000);
    pid_t child = fork();
    if (child == 0) {
        EXPECT(jm_report_every("child.json", 1000) == 0);
        pthread_exit(NULL);
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0 && access("child.json", R_OK) == 0);
}

static void *terminate_later(void *unused)
{
    usleep(300000);
    kill(getpid(), SIGTERM);
    return wait_for_ever(unused);
}

static void leave_main_and_terminate(void)
{
    work_in("work", 1000);
    start_detached(terminate_later);
    pthread_exit(NULL);
}

static void hang(void)
{
    wait_for_ever(NULL);
}

/* Only the library's threads are left to take the signal. */
static void terminate_as_main_leaves(void)
{
    work_in("work", 1000);
    EXPECT(atexit(hang) == 0);
    char script[80];
    snprintf(script, sizeof script, "(sleep 0.5; kill %ld) &", (long)getpid());
    EXPECT(system(script) == 0); /* NOLINT(cert-env33-c) */
    pthread_exit(NULL);
}

static void spin(void *unused)
{
    (void)unused;
}

static int visit_slowly(const jm_region_info *info, void *arg)
{
    (void)info, (void)arg;
    return pause();
}

static jm_meter *shared_meter;

/* Each goes on until its thread is cancelled. */
__attribute__((noinline)) static void call_for_ever(void *which)
{
    jm_reading last;
    jm_bench_result result;
    jm_bench_options endless = {sizeof endless, .max_seconds = 1000, .target = 1e-9,
                                .waveform_path = "wave.csv"};
    for (;; pthread_testcancel()) {
        switch (*(int *)which) {
        case 0:
            EXPECT(jm_init() == 0 && jm_report("report.json") == 0);
            break;
        case 1:
            EXPECT(jm_meter_start(shared_meter) == 0 && jm_meter_stop(shared_meter) == 0 &&
                   jm_meter_read(shared_meter, &last) == 0);
            break;
        case 2:
            EXPECT(jm_finalize() == 0 && jm_init() == 0);
            break;
        case 3:
            jm_profile_walk(NULL, visit_slowly, NULL);
            break;
        case 4:
            jm_bench(spin, NULL, &endless, &result);
            break;
        default:
            jm_clock_calibrate(1000);
        }
    }
}

/* AddressSanitizer does not see cancellation unwind the stack, and keeps the dead frames' marks. */
static void forget_dead_frames(void *unused)
{
    enum { DEEPER_THAN_ANY_CALL = 1 << 18 };
    (void)unused;
    ASAN_UNPOISON_MEMORY_REGION((char *)__builtin_frame_address(0) - DEEPER_THAN_ANY_CALL,
                                DEEPER_THAN_ANY_CALL);
}

static void *call_until_cancelled(void *which)
{
    pthread_cleanup_push(forget_dead_frames, NULL);
    call_for_ever(which);
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancel_threads(void)
{
    for (int round = 0; round < 12; round++) {
        pthread_t thread;
        void *result;
        int which = round % 6;
        EXPECT(pthread_create(&thread, NULL, call_until_cancelled, &which) == 0);
        usleep(round < 6 ? 0 : 60000);
        EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 &&
               result == PTHREAD_CANCELED);
        EXPECT(shared_meter || jm_meter_open(&shared_meter, "total") == 0);
        work_in("after", 1000);
    }
    jm_meter_close(shared_meter);
}

static void exit_at_once(int signal)
{
    (void)signal;
    exit(3); /* NOLINT(bugprone-signal-handler,cert-sig30-c): programs do */
}

static void report_again(void)
{
    EXPECT(jm_report(NULL) == -EDEADLK && jm_finalize() == -EDEADLK);
    EXPECT(strstr(jm_last_error(), "signal handler"));
}

static ssize_t write_and_interrupt(void *cookie, const char *bytes, size_t length)
{
    (void)cookie, (void)bytes;
    raise(SIGUSR1);
    return (ssize_t)length;
}

/* The stream makes sure that the signal comes inside the call. */
static void exit_while_printing(void)
{
    jm_meter *meter;
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_and_interrupt});
    signal(SIGUSR1, exit_at_once);
    EXPECT(stream && setvbuf(stream, NULL, _IONBF, 0) == 0 && atexit(report_again) == 0);
    work_in("work", 1000);
    EXPECT(jm_meter_open(&meter, "time") == 0);
    jm_meter_print(meter, stream);
}

static void *interrupt_later(void *thread)
{
    struct sim_machine *machine = sim_machine_attach();
    machine->gpus[0].call_seconds = 1000;
    usleep(500000);
    pthread_kill(*(pthread_t *)thread, SIGUSR1);
    return NULL;
}

/* With a GPU that does not answer, reports spend all but a moment waiting, with the profile locked.
 */
static void exit_while_reporting(void)
{
    static pthread_t self, other;
    self = pthread_self();
    signal(SIGUSR1, exit_at_once);
    work_in("work", 1000);
    EXPECT(pthread_create(&other, NULL, interrupt_later, &self) == 0 && pthread_detach(other) == 0);
    for (;;)
        jm_report("report.json");
}

static void exit_on_message(const char *message, void *arg)
{
    (void)message, (void)arg;
    exit(3);
}

static void exit_from_the_log(void)
{
    EXPECT(setenv("JOULEMARK_COLUMNS", "tiem", 1) == 0);
    jm_set_log(exit_on_message, NULL);
    jm_init();
}

static void change_directory(void)
{
    EXPECT(mkdir("elsewhere", 0777) == 0 && chdir("elsewhere") == 0);
    const char *own = getenv("OWN_OUTPUT");
    EXPECT(!own || setenv("JOULEMARK_OUTPUT", own, 1) == 0);
    work_in("work", 1000);
}

/* Prints the true energy. */
static void draw_late(const char *region, bool is_open)
{
    struct sim_machine *machine = sim_machine_attach();
    EXPECT(machine && (is_open || jm_begin(region) == 0));
    double began = sim_machine_now(machine);
    sim_machine_draw(machine, &machine->gpus[0].trace, 400);
    sim_machine_sleep_until(machine, began + 0.6);
    sim_machine_draw(machine, &machine->gpus[0].trace, 75);
    EXPECT(jm_end(region) == 0);
    printf("%.6f\n", sim_trace_joules(&machine->gpus[0].trace, began, sim_machine_now(machine)));
}

static bool destructor_works;

__attribute__((destructor)) static void destroy(void)
{
    if (destructor_works)
        draw_late("destructor", false);
}

static void handle_exit(void)
{
    draw_late("handler", false);
}

static void work_late(void)
{
    EXPECT(atexit(handle_exit) == 0);
    destructor_works = true;
    work_in("work", 300000);
}

static void end_late(void)
{
    draw_late("life", true);
}

static void stay_open_late(void)
{
    EXPECT(atexit(end_late) == 0 && jm_begin("life") == 0);
    usleep(300000);
}

static void begin_late(void)
{
    destructor_works = true;
}

static void exit_abruptly(void)
{
    struct sim_machine *machine = sim_machine_attach();
    uint64_t calls = (uint64_t)machine->nvml_calls;
    usleep(300000);
    _exit(calls > 0 && (uint64_t)machine->nvml_calls == calls ? 0 : 70);
}

static void cut_exit_short(void)
{
    EXPECT(atexit(exit_abruptly) == 0);
    work_in("work", 1000);
}

static void *use_shared_copy(void *region)
{
    void *library = dlopen(JOULEMARK_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    int (*begin)(const char *), (*end)(const char *);
    EXPECT(library);
    *(void **)&begin = dlsym(library, "jm_begin");
    *(void **)&end = dlsym(library, "jm_end");
    EXPECT(begin(region) == 0 && usleep(100000) == 0 && end(region) == 0);
    return NULL;
}

/* The second copy is loaded by another thread than main. */
static void use_two_copies(void)
{
    pthread_t thread;
    work_in("static", 1000);
    EXPECT(pthread_create(&thread, NULL, use_shared_copy, "shared") == 0 &&
           pthread_detach(thread) == 0);
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } acts[] = {{"leave", leave_main},
                {"use-leave", use_and_leave_main},
                {"beside-leave", use_beside_a_thread_and_leave_main},
                {"worker-leave", use_in_a_thread_and_leave_main},
                {"fork-leave", fork_and_leave_main},
                {"leave-terminate", leave_main_and_terminate},
                {"terminate-exit", terminate_as_main_leaves},
                {"cancel", cancel_threads},
                {"exit-printing", exit_while_printing},
                {"exit-reporting", exit_while_reporting},
                {"exit-log", exit_from_the_log},
                {"chdir", change_directory},
                {"late", work_late},
                {"open-late", stay_open_late},
                {"begin-late", begin_late},
                {"cut-short", cut_exit_short},
                {"copies", use_two_copies}};
    for (size_t i = 0; argc > 1 && i < sizeof acts / sizeof acts[0]; i++) {
        if (strcmp(argv[1], acts[i].name) == 0) {
            acts[i].run();
            return 0;
        }
    }
    return 71;
}
