/* A CUDA program for the simulated machine, which links the library. Its argument picks a story. */
#include "expect.h"
#include "joulemark.h"
#include "sim/cuda.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void launch(const char *name, int count, double seconds, double watts)
{
    for (int i = 0; i < count; i++)
        sim_cuda_submit(&(struct sim_work){.name = name, .seconds = seconds, .watts = watts});
}

static void launch_in(const char *region, const char *name, double watts)
{
    EXPECT(jm_begin(region) == 0);
    launch(name, 10, 0.04, watts);
    EXPECT(jm_end(region) == 0);
}

static void *run_backward(void *unused)
{
    sim_cuda_use_device(0);
    launch("gradient", 10, 0.04, 300);
    return unused;
}

/* As in PyTorch, a thread that knows no regions launches while the main one waits. */
static void helper(void)
{
    pthread_t thread;
    launch_in("forward", "layer", 600);
    EXPECT(jm_begin("backward") == 0);
    EXPECT(pthread_create(&thread, NULL, run_backward, NULL) == 0);
    EXPECT(pthread_join(thread, NULL) == 0 && jm_end("backward") == 0);
}

/* None of these gives a record, and none may be waited for or counted as lost. */
static void nothing_runs(void)
{
    sim_cuda_launch_badly();
    sim_cuda_begin_capture();
    launch("captured", 3, 0.01, 300);
    sim_cuda_end_capture();
    launch_in("work", "layer", 600);
    cuCtxSynchronize();
    EXPECT(jm_report("early.json") == 0);
}

static void reset(void)
{
    launch_in("warm-up", "tuning", 300);
    cuCtxSynchronize();
    EXPECT(jm_profile_reset(NULL) == 0);
    launch_in("work", "layer", 600);
}

static void forks(void)
{
    int status;
    launch_in("work", "layer", 600);
    pid_t child = fork();
    if (child == 0)
        exit(jm_begin("child") || jm_end("child") || jm_report("child.json"));
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void late(void)
{
    launch_in("before", "tuning", 300);
    cuCtxSynchronize();
    EXPECT(jm_trace_kernels() == 0 && jm_trace_kernels() == 0);
    launch_in("work", "layer", 600);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*tell)(void);
    } stories[] = {{"helper", helper},
                   {"nothing-runs", nothing_runs},
                   {"reset", reset},
                   {"forks", forks},
                   {"late", late}};
    EXPECT(argc == 2);
    jm_init();
    sim_cuda_use_device(0);
    for (size_t i = 0; i < sizeof stories / sizeof *stories; i++) {
        if (strcmp(argv[1], stories[i].name) == 0)
            stories[i].tell();
    }
    return cuCtxSynchronize();
}
