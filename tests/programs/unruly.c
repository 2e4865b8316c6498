/* A host that does what a library would rather it did not. It loads the library itself. */
#include "expect.h"
#include "sim/files.h"
#include "sim/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *library;
static struct sim_machine *machine;
static int (*begin)(const char *name), (*end)(const char *name), (*report)(const char *path);
static int (*init)(void), (*finalize)(void);
static const char *(*last_error)(void);

static void load(void)
{
    EXPECT((library = dlopen(JOULEMARK_LIBRARY, RTLD_NOW | RTLD_LOCAL)));
    *(void **)&begin = dlsym(library, "jm_begin");
    *(void **)&end = dlsym(library, "jm_end");
    *(void **)&report = dlsym(library, "jm_report");
    *(void **)&init = dlsym(library, "jm_init");
    *(void **)&finalize = dlsym(library, "jm_finalize");
    *(void **)&last_error = dlsym(library, "jm_last_error");
}

static void pass(double seconds)
{
    sim_machine_sleep_until(machine, sim_machine_now(machine) + seconds);
}

static void *unload_and_end(void *arg)
{
    EXPECT(begin("plugin") == 0 && end("plugin") == 0 && end("plugin") != 0 &&
           dlclose(library) == 0);
    return arg;
}

/* The thread's destructors, the sampler and the report at exit all run after the dlclose. */
static void unload(void)
{
    for (int round = 0; round < 5; round++) {
        pthread_t thread;
        if (round > 0)
            load();
        EXPECT(pthread_create(&thread, NULL, unload_and_end, NULL) == 0 &&
               pthread_join(thread, NULL) == 0);
        pass(0.05);
    }
}

/* Its own files hold a number, as a counter's does. */
static void close_descriptors(void)
{
    int own[12];
    EXPECT(begin("work") == 0);
    pass(0.3);
    sim_write("own", "5000000\n");
    for (int fd = 3; fd < 64; fd++)
        close(fd);
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        EXPECT((own[i] = open("own", O_RDWR | O_APPEND)) >= 0);
    pass(0.7);
    EXPECT(end("work") == 0 && report("interim.json") == 0);
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        EXPECT(lseek(own[i], 0, SEEK_CUR) == 0 && lseek(own[i], 0, SEEK_END) == 8);
}

/* The call outlasts the program, which must end all the same. */
static void block_a_sensor(void)
{
    EXPECT(begin("work") == 0);
    pass(0.5);
    machine->gpus[0].call_seconds = 1000;
    pass(1);
    EXPECT(end("work") == 0);
}

/* The call returns after the library has given up waiting for its thread. */
static void finalize_during_a_call(void)
{
    const double call_seconds = 4;
    double returns_at = sim_machine_now(machine) + call_seconds;
    machine->gpus[0].call_seconds = call_seconds;
    pass(0.3);
    machine->gpus[0].call_seconds = 0;
    EXPECT(finalize() == 0);
    sim_machine_sleep_until(machine, returns_at + 0.5);
}

static void outlive_a_call(void)
{
    EXPECT(init() == 0);
    finalize_during_a_call();
    EXPECT(init() == 0);
    pass(0.5);
    EXPECT(begin("work") == 0);
    pass(0.5);
    EXPECT(end("work") == 0);
    pass(0.5);
    finalize_during_a_call();
}

static void stop_and_continue(void)
{
    char script[80];
    snprintf(script, sizeof script, "(sleep 2; kill -CONT %ld) &", (long)getpid());
    EXPECT(begin("work") == 0);
    pass(0.5);
    EXPECT(system(script) == 0 && raise(SIGSTOP) == 0); /* NOLINT(cert-env33-c) */
    pass(0.5);
    EXPECT(end("work") == 0);
}

static void *work_once(void *arg)
{
    EXPECT(begin("task") == 0 && end("task") == 0);
    return arg;
}

static void start_many_threads(void)
{
    for (int round = 0; round < 100; round++) {
        pthread_t threads[10];
        for (int i = 0; i < 10; i++)
            EXPECT(pthread_create(&threads[i], NULL, work_once, NULL) == 0);
        for (int i = 0; i < 10; i++)
            EXPECT(pthread_join(threads[i], NULL) == 0);
    }
}

static void make_up_names(void)
{
    char name[16];
    for (int i = 0; i < 1 << 20; i++) {
        snprintf(name, sizeof name, "%d", i);
        EXPECT(begin(name) == 0 && end(name) == 0);
    }
    EXPECT(begin("one more") == -ENOSPC && strstr(last_error(), "1048576 names"));
    EXPECT(begin("7") == 0 && end("7") == 0);
}

static void nest_deeply(void)
{
    for (int depth = 0; depth < 1000000; depth++)
        EXPECT(begin("deep") == (depth < 1020 ? 0 : -EOVERFLOW));
    for (int depth = 0; depth < 1000000; depth++)
        EXPECT(end("deep") == 0);
    EXPECT(report("r.html") == 0 && report("r.csv") == 0 && report("r.md") == 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } acts[] = {
        {"unload", unload},          {"close", close_descriptors},    {"block", block_a_sensor},
        {"stop", stop_and_continue}, {"threads", start_many_threads}, {"names", make_up_names},
        {"nest", nest_deeply},       {"outlive", outlive_a_call}};
    machine = sim_machine_attach();
    alarm(120);
    load();
    for (size_t i = 0; argc > 1 && i < sizeof acts / sizeof acts[0]; i++) {
        if (strcmp(argv[1], acts[i].name) == 0) {
            acts[i].run();
            return 0;
        }
    }
    return 71;
}
