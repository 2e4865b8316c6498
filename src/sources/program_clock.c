#include "sources/program_clock.h"

#include "base/number.h"
#include "base/sysfs.h"
#include "base/text.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/*
 * A walk through /proc finds the threads and the living descendants. It is followed by a rest of
 * this many times its cost: longer in the program itself, where that cost is counted.
 */
enum { REST_FACTOR = 25, OWN_REST_FACTOR = 100 };

/* Without descendants a walk only lists the threads, which seldom change. */
static const uint64_t CHILDLESS_REST_NS = 100000000;

/* 0 if the clock has gone. */
static uint64_t read_ns(clockid_t clock)
{
    struct timespec time;
    return clock_gettime(clock, &time) == 0
               ? (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec
               : 0;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t process_ns(pid_t process)
{
    clockid_t clock;
    return clock_getcpuclockid(process, &clock) == 0 ? read_ns(clock) : 0;
}

/* The kernel's MAKE_THREAD_CPUCLOCK. libc offers it only for a pthread_t. */
static clockid_t clock_of_thread(pid_t thread)
{
    enum { PER_THREAD = 4, SCHEDULED = 2 };
    return (clockid_t)(~(unsigned)thread << 3 | PER_THREAD | SCHEDULED);
}

static uint64_t own_reaped_ns(void)
{
    struct rusage used = {0};
    getrusage(RUSAGE_CHILDREN, &used);
    return (uint64_t)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000000U +
           (uint64_t)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1000U;
}

/* Of the children that a process has waited for: cutime and cstime in proc_pid_stat(5). */
static uint64_t reaped_ns(pid_t process)
{
    enum { NAME_FIELD = 2, CUTIME_FIELD = 16 };
    char path[32], text[512];
    uint64_t user = 0, system = 0;
    jm_format_into(path, sizeof path, "/proc/%d/stat", process);
    const char *at = jm_sysfs_text(path, NULL, text, sizeof text) == 0 ? strrchr(text, ')') : NULL;
    for (int field = NAME_FIELD; at && field < CUTIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    if (at && (at = jm_scan_u64(at + 1, &user)))
        jm_scan_u64(jm_skip_space(at), &system);
    return (user + system) * (1000000000U / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* What cannot be listed now is counted by a later walk, or when its parent has waited for it. */
static void list_threads(pid_t process, jm_pids *threads)
{
    char path[32];
    uint64_t thread;
    jm_format_into(path, sizeof path, "/proc/%d/task", process);
    DIR *directory = opendir(path);
    threads->count = 0;
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        if (jm_parse_u64(entry->d_name, &thread) && JM_APPEND(*threads, (pid_t)thread) != 0)
            break;
    }
    if (directory)
        closedir(directory);
}

static void add_children(pid_t process, const jm_pids *threads, jm_pids *children)
{
    for (size_t i = 0; i < threads->count; i++) {
        char path[64], text[2048];
        uint64_t child;
        jm_format_into(path, sizeof path, "/proc/%d/task/%d/children", process, threads->at[i]);
        if (jm_sysfs_text(path, NULL, text, sizeof text) != 0)
            continue;
        /* A number at the very end of the buffer may have been cut short. */
        for (const char *at = text;
             (at = jm_scan_u64(jm_skip_space(at), &child)) && at < text + sizeof text - 1;) {
            if (JM_APPEND(*children, (pid_t)child) != 0)
                return;
        }
    }
}

/*
 * Parents come first. So a child that is reaped on the way is missed this once, and is never
 * counted twice.
 */
static uint64_t descendants_ns(pid_t root, uint64_t reaped)
{
    jm_pids found = {0}, threads = {0};
    uint64_t sum = reaped;
    list_threads(root, &threads);
    add_children(root, &threads, &found);
    for (size_t i = 0; i < found.count; i++) {
        pid_t process = found.at[i];
        sum += process_ns(process) + reaped_ns(process);
        list_threads(process, &threads);
        add_children(process, &threads, &found);
    }
    free(found.at);
    free(threads.at);
    return sum;
}

static bool has_children(void)
{
    siginfo_t unused;
    return waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void walk_if_due(struct jm_program_clock *clock)
{
    uint64_t now = read_ns(CLOCK_MONOTONIC);
    if (now < clock->next_walk_ns)
        return;
    bool is_own = clock->process == 0, is_childless = is_own && !has_children();
    if (is_childless && now < clock->next_walk_ns + CHILDLESS_REST_NS)
        return;
    uint64_t began = read_ns(CLOCK_THREAD_CPUTIME_ID);
    pid_t root = is_own ? getpid() : clock->process;
    if (is_own)
        list_threads(root, &clock->threads);
    if (!is_childless)
        clock->descendants_ns =
            larger(clock->descendants_ns,
                   descendants_ns(root, is_own ? own_reaped_ns() : reaped_ns(root)));
    clock->next_walk_ns =
        now + (is_own ? OWN_REST_FACTOR : REST_FACTOR) * (read_ns(CLOCK_THREAD_CPUTIME_ID) - began);
}

uint64_t jm_program_clock_ns(struct jm_program_clock *clock)
{
    walk_if_due(clock);
    /*
     * A process's clock has a running thread's time only up to the last tick, so a short burst of
     * work would show in the sleep after it. Reading the thread's own clock brings it up to date.
     */
    for (size_t i = 0; i < clock->threads.count; i++)
        read_ns(clock_of_thread(clock->threads.at[i]));
    clock->own_ns = larger(clock->own_ns, process_ns(clock->process));
    if (clock->process == 0)
        clock->descendants_ns = larger(clock->descendants_ns, own_reaped_ns());
    return clock->own_ns + clock->descendants_ns;
}

void jm_program_clock_free(struct jm_program_clock *clock)
{
    free(clock->threads.at);
}
