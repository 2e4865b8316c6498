/*
 * A program to sample: spins for so many seconds of CPU time in each of four places, which are the
 * main thread, another thread, a forked child and a library that it loads. Usage: turns SECONDS
 */
#include <dlfcn.h>
#include <joulemark.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static double seconds;
static volatile double sink;

static double cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Each has another step, so that the compiler cannot merge them. */
#define SPIN(step)                                                                                 \
    for (double end = cpu_time() + seconds; cpu_time() < end;) {                                   \
        volatile double sum = 0;                                                                   \
        for (int i = 0; i < 100000; i++)                                                           \
            sum += (step);                                                                         \
        sink = sum;                                                                                \
    }

NOINLINE static void in_main(void){SPIN(1)}

NOINLINE static void *in_thread(void *arg)
{
    SPIN(2)
    return arg;
}

NOINLINE static void in_child(void){SPIN(3)}

NOINLINE static void in_library(unsigned long (*sum)(unsigned long))
{
    for (double end = cpu_time() + seconds; cpu_time() < end;)
        sink = (double)sum(100000);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    seconds = argc > 1 ? strtod(argv[1], NULL) : 0.1;
    jm_begin("marked");
    in_main();
    jm_end("marked");
    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    wait(NULL);
    if (pthread_create(&thread, NULL, in_thread, NULL) != 0)
        return 1;
    unsigned long (*sum)(unsigned long);
    void *library = dlopen(TURNS_LIBRARY, RTLD_NOW);
    if (!library || !(*(void **)&sum = dlsym(library, "loaded_sum")))
        return 1;
    in_library(sum);
    return pthread_join(thread, NULL);
}
