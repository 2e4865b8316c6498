#include "base/last_thread.h"

#include "base/error.h"
#include "base/guard.h"
#include "base/proc_stat.h"
#include "base/thread.h"
#include "base/ticker.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How late the process may end. A look reads one file, as long as the same thread lives. */
static const double LOOK_INTERVAL = 0.05;

/*
 * A vendor's thread is known by what it inherits from the thread that starts it: our name, or a
 * signal mask that no program has, since Linux never sends the first of these two signals. It may
 * change both, so threads that appear while the host has only one are also remembered.
 */
enum { MARK_BLOCKED = SIGSTKFLT, MARK_UNBLOCKED = SIGPWR };

/* A library that is being opened starts a few threads at most. */
enum { MOST_REMEMBERED = 32 };

struct task {
    long id;
    uint64_t started_at; /* ids recur */
    uint64_t blocked;    /* signals 1 to 31 */
    long threads;        /* in the process */
    bool has_ended;
    char name[16];
};

static struct {
    long id;
    uint64_t started_at;
} remembered[MOST_REMEMBERED];
static atomic_size_t remembered_count;

static pthread_key_t main_key;
static bool has_main_key;
static atomic_bool hears_of_main; /* it runs, and will tell of its end */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for these two */
static struct jm_ticker watcher;
static bool is_torn_down;

static bool read_task(const char *directory, struct task *task)
{
    char path[64], text[1024];
    jm_format_into(path, sizeof path, "%s/stat", directory);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    const char *name = strchr(text, '('), *state = jm_stat_field(text, JM_STAT_STATE);
    if (!name || !state || !jm_stat_field(text, JM_STAT_BLOCKED))
        return false;
    *task = (struct task){.id = strtol(text, NULL, 10),
                          .started_at = jm_stat_number(text, JM_STAT_STARTED_AT),
                          .blocked = jm_stat_number(text, JM_STAT_BLOCKED),
                          .threads = (long)jm_stat_number(text, JM_STAT_THREADS),
                          .has_ended = *state == 'Z' || *state == 'X'};
    jm_format_into(task->name, sizeof task->name, "%.*s", (int)(strrchr(text, ')') - name - 1),
                   name + 1);
    return true;
}

static bool read_thread(long id, struct task *task)
{
    char directory[48];
    jm_format_into(directory, sizeof directory, "/proc/self/task/%ld", id);
    return read_task(directory, task);
}

static bool blocks(const struct task *task, int signal)
{
    return task->blocked >> (signal - 1) & 1;
}

/* The threads of another copy of the library count too. */
static bool is_guest(const struct task *task)
{
    for (size_t i = 0; i < remembered_count; i++) {
        if (remembered[i].id == task->id && remembered[i].started_at == task->started_at)
            return true;
    }
    return strcmp(task->name, JM_THREAD_NAME) == 0 || strcmp(task->name, JM_TICKER_NAME) == 0 ||
           (blocks(task, MARK_BLOCKED) && !blocks(task, MARK_UNBLOCKED));
}

static bool is_hosts(const struct task *task)
{
    return !task->has_ended && !is_guest(task);
}

/* The threads other than the caller. */
struct others {
    bool are_all_known; /* a listing can miss threads that come and go meanwhile */
    long guests;
    long host; /* the id of one that is the host's, or 0 */
};

static struct others list_others(void (*visit)(const struct task *task))
{
    struct others others = {0};
    struct task self, task;
    DIR *tasks = read_task("/proc/thread-self", &self) ? opendir("/proc/self/task") : NULL;
    if (!tasks)
        return others;
    long seen = 1;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        long id = strtol(entry->d_name, NULL, 10);
        if (id == 0 || id == self.id || !read_thread(id, &task))
            continue;
        seen++;
        others.guests += is_guest(&task);
        others.host = others.host == 0 && is_hosts(&task) ? id : others.host;
        if (visit)
            visit(&task);
    }
    closedir(tasks);
    others.are_all_known = seen == self.threads;
    return others;
}

static bool has_no_host(struct others others)
{
    return others.are_all_known && others.host == 0;
}

/* A signal that came while only our threads were left is delivered here. */
static void exit_as_libc_would(const struct task *main_thread)
{
    sigset_t signals;
    sigemptyset(&signals);
    for (int signal = 1; signal < 32; signal++) {
        if (!blocks(main_thread, signal))
            sigaddset(&signals, signal);
    }
    JM_AS_HOST;
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    exit(0);
}

static void look(void *unused)
{
    static long last_found;
    struct task task;
    (void)unused;
    if (last_found != 0 && read_thread(last_found, &task) && is_hosts(&task))
        return;
    struct others others = list_others(NULL);
    last_found = others.host;
    if (!has_no_host(others) || !read_task("/proc/self", &task) || !task.has_ended)
        return;
    /* Under the host's name this thread keeps another copy of the library from exiting too. */
    prctl(PR_SET_NAME, task.name);
    if (has_no_host(list_others(NULL)))
        exit_as_libc_would(&task);
    prctl(PR_SET_NAME, JM_TICKER_NAME);
}

void jm_last_thread_watch(void)
{
    if (hears_of_main)
        return;
    pthread_mutex_lock(&lock);
    if (!is_torn_down && !watcher.started && list_others(NULL).guests > 0 &&
        jm_ticker_start(&watcher, LOOK_INTERVAL, look, NULL) != 0)
        jm_log("the process will not exit by itself when its last thread ends, so call exit(): %s",
               jm_error_message());
    pthread_mutex_unlock(&lock);
}

static void note_end_of_main(void *unused)
{
    JM_GUARD;
    (void)unused;
    hears_of_main = false;
    jm_last_thread_watch();
}

/* If another thread loads the library, the main thread has to be looked for like the rest. */
void jm_last_thread_set_up(void)
{
    pthread_mutex_init(&lock, NULL);
    watcher.started = false;
    has_main_key = has_main_key || pthread_key_create(&main_key, note_end_of_main) == 0;
    hears_of_main = has_main_key && syscall(SYS_gettid) == getpid() &&
                    pthread_setspecific(main_key, &main_key) == 0;
}

void jm_last_thread_tear_down(void)
{
    pthread_mutex_lock(&lock);
    is_torn_down = true;
    if (watcher.started && !pthread_equal(watcher.thread, pthread_self()))
        jm_ticker_stop(&watcher);
    if (has_main_key)
        pthread_key_delete(main_key);
    has_main_key = false;
    pthread_mutex_unlock(&lock);
}

void jm_vendor_scope_begin(struct jm_vendor_scope *scope)
{
    sigset_t mark;
    *scope = (struct jm_vendor_scope){.was_alone = has_no_host(list_others(NULL))};
    /* The main thread's name is the process's, by which others look for it. */
    if (syscall(SYS_gettid) != getpid() && prctl(PR_GET_NAME, scope->name) == 0 && *scope->name)
        prctl(PR_SET_NAME, JM_THREAD_NAME);
    sigemptyset(&mark);
    sigaddset(&mark, MARK_BLOCKED);
    pthread_sigmask(SIG_BLOCK, &mark, &scope->signals);
}

static void remember(const struct task *task)
{
    size_t count = remembered_count;
    if (count == MOST_REMEMBERED || task->has_ended)
        return;
    remembered[count].id = task->id;
    remembered[count].started_at = task->started_at;
    remembered_count = count + 1;
}

void jm_vendor_scope_end(const struct jm_vendor_scope *scope)
{
    pthread_sigmask(SIG_SETMASK, &scope->signals, NULL);
    if (*scope->name)
        prctl(PR_SET_NAME, scope->name);
    if (scope->was_alone)
        list_others(remember);
}
