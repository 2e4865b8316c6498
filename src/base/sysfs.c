#include "base/sysfs.h"

#include "base/number.h"
#include "base/read_log.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local int trouble;

int jm_sysfs_note_trouble(int error)
{
    if (error == EMFILE || error == ENFILE || error == ENOMEM || (error == EIO && trouble == 0))
        trouble = error;
    return -error;
}

int jm_sysfs_take_trouble(void)
{
    int error = trouble;
    trouble = 0;
    return error;
}

static int read_from_start(int fd, char *text, size_t size)
{
    text[0] = '\0';
    ssize_t length = pread(fd, text, size - 1, 0);
    if (length < 0)
        return jm_sysfs_note_trouble(errno);
    while (length > 0 && (unsigned char)text[length - 1] <= ' ')
        length--;
    text[length] = '\0';
    return 0;
}

static int read_file(const char *path, char *text, size_t size)
{
    text[0] = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return jm_sysfs_note_trouble(errno);
    int status = read_from_start(fd, text, size);
    close(fd);
    return status;
}

int jm_sysfs_text(const char *directory, const char *name, char *text, size_t size)
{
    char path[PATH_MAX];
    jm_format_into(path, sizeof path, "%s%s%s", directory, name ? "/" : "", name ? name : "");
    int status = read_file(path, text, size);
    if (status == 0)
        jm_read_log_text(path, text);
    else
        jm_read_log_failure(path, -status);
    return status;
}

bool jm_sysfs_exists(const char *directory, const char *name)
{
    char path[PATH_MAX];
    jm_format_into(path, sizeof path, "%s/%s", directory, name);
    return access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

int jm_sysfs_u64(const char *directory, const char *name, uint64_t *value)
{
    char text[64];
    int status = jm_sysfs_text(directory, name, text, sizeof text);
    return status == 0 && !jm_parse_u64(text, value) ? -EBADMSG : status;
}

int jm_sysfs_reread_u64(int fd, uint64_t *value)
{
    char text[64];
    int status = read_from_start(fd, text, sizeof text);
    return status == 0 && !jm_parse_u64(text, value) ? -EBADMSG : status;
}

void jm_cpuinfo_field(const char *root, const char *key, char *value, size_t size)
{
    /* The first lines suffice, and the kernel is slow to describe hundreds of processors. */
    char path[PATH_MAX], text[1536];
    value[0] = '\0';
    jm_format_into(path, sizeof path, "%s/proc/cpuinfo", root);
    if (read_file(path, text, sizeof text) != 0)
        return;
    char *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *colon = jm_starts_with(line, key) ? jm_skip_space(line + strlen(key)) : "";
        if (*colon == ':') {
            jm_format_into(value, size, "%s", jm_skip_space(colon + 1));
            jm_format_into(text, sizeof text, "%s : %s", key, value);
            jm_read_log_text(path, text);
            return;
        }
    }
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

int jm_sysfs_list(const char *directory, const char *prefix, jm_strings *paths)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return jm_sysfs_note_trouble(errno);
    size_t first = paths->count;
    int status = 0;
    for (struct dirent *entry; status == 0 && (entry = readdir(listing));) {
        if (entry->d_name[0] != '.' && jm_starts_with(entry->d_name, prefix))
            status = jm_strings_add(paths, jm_format("%s/%s", directory, entry->d_name));
    }
    closedir(listing);
    if (paths->count > first)
        qsort(paths->at + first, paths->count - first, sizeof *paths->at, compare_paths);
    return status;
}
