#include "sim/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Thread_local volatile bool sim_is_at_work;

static char top[64];
static pid_t owner;
static bool in_memory;

void sim_die(const char *what)
{
    fprintf(stderr, "simulator: %s: %s\n", what, strerror(errno));
    abort();
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void sim_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void remove_top(void)
{
    if (getpid() == owner)
        sim_remove(top);
}

void sim_prefer_memory(void)
{
    in_memory = true;
}

const char *sim_directory(void)
{
    static char paths[8][96];
    static unsigned made;
    if (!top[0]) {
        /* Like sysfs, memory has no journal to slow a read. */
        snprintf(top, sizeof top, "%s/joulemark-sim-XXXXXX",
                 in_memory && access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
        /* Tests of permissions look at it as another user. */
        if (!mkdtemp(top) || chmod(top, 0755) != 0)
            sim_die(top);
        owner = getpid();
        atexit(remove_top);
    }
    char *path = paths[made % 8];
    snprintf(path, sizeof paths[0], "%s/%ld-%u", top, (long)getpid(), made++);
    if (mkdir(path, 0755) != 0)
        sim_die(path);
    return path;
}

const char *sim_path(const char *directory, const char *format, ...)
{
    static char paths[16][PATH_MAX];
    static unsigned made;
    char whole[PATH_MAX];
    int length = snprintf(whole, sizeof whole, "%s/", directory);
    va_list args;
    va_start(args, format);
    vsnprintf(whole + length, sizeof whole - (size_t)length, format, args);
    va_end(args);
    return memcpy(paths[made++ % 16], whole, sizeof whole);
}

static int create(const char *path, int flags)
{
    char copy[PATH_MAX];
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0644);
    snprintf(copy, sizeof copy, "%s", path);
    for (char *slash = copy; fd < 0 && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(copy, 0755);
    }
    if (fd < 0 && (fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0644)) < 0)
        sim_die(path);
    return fd;
}

void sim_write(const char *path, const char *format, ...)
{
    int fd = create(path, O_TRUNC);
    va_list args;
    va_start(args, format);
    if (vdprintf(fd, format, args) < 0 || close(fd) != 0)
        sim_die(path);
    va_end(args);
}

void sim_write_at(const char *path, long long offset, const void *bytes, size_t length)
{
    int fd = create(path, 0);
    if (pwrite(fd, bytes, length, (off_t)offset) != (ssize_t)length || close(fd) != 0)
        sim_die(path);
}

char *sim_read(const char *path)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        sim_die(path);
    if (getdelim(&text, &size, '\0', file) < 0) {
        free(text);
        text = strdup("");
    }
    fclose(file);
    return text;
}

static void rebuild_file(const char *root, char *line)
{
    const char *kind = strsep(&line, "\t"), *name = strsep(&line, "\t");
    const char *path = name && !strstr(name, "/../") ? sim_path(root, "%s", name) : NULL;
    if (!path)
        return;
    if (strcmp(kind, "denied") == 0) {
        sim_write(path, "\n");
        chmod(path, 0);
    } else if (line && strcmp(kind, "text") == 0) {
        int fd = create(path, strstr(name, "cpuinfo") || strstr(name, "/properties") ? O_APPEND
                                                                                     : O_TRUNC);
        dprintf(fd, "%s\n", line);
        close(fd);
    } else if (line && strcmp(kind, "bytes") == 0) {
        long long offset = strtoll(line, &line, 10);
        for (line += *line == '\t'; line[0] && line[1]; line += 2)
            sim_write_at(path, offset++,
                         &(char){(char)strtol((char[]){line[0], line[1], 0}, NULL, 16)}, 1);
    }
}

void sim_rebuild(const char *root, const char *record)
{
    char *copy = strdup(record), *rest = copy;
    sim_remove(sim_path(root, "proc/cpuinfo"));
    for (char *line; (line = strsep(&rest, "\n"));)
        rebuild_file(root, line);
    free(copy);
}
