#include "cli/profile/symbols/spaces.h"

#include "base/sorted.h"
#include "cli/profile/proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t position_of(const struct cli_spaces *spaces, pid_t pid)
{
    size_t place;
    JM_BISECT(place, spaces->all.count, spaces->all.at[place].pid < pid);
    return place;
}

struct cli_space *cli_spaces_find(const struct cli_spaces *spaces, pid_t pid)
{
    size_t at = position_of(spaces, pid);
    return at < spaces->all.count && spaces->all.at[at].pid == pid ? &spaces->all.at[at] : NULL;
}

static struct cli_space *find_or_add(struct cli_spaces *spaces, pid_t pid)
{
    struct cli_space *space = cli_spaces_find(spaces, pid);
    if (space || JM_RESERVE(spaces->all, spaces->all.count + 1) != 0)
        return space;
    size_t at = position_of(spaces, pid);
    space = &spaces->all.at[at];
    memmove(space + 1, space, (spaces->all.count++ - at) * sizeof *space);
    /* Files are stamped by a clock that lags a little. */
    *space = (struct cli_space){.pid = pid, .not_before = spaces->modules.began.tv_sec - 1};
    return space;
}

static size_t first_ending_after(const struct cli_space *space, uint64_t address)
{
    size_t place;
    JM_BISECT(place, space->areas.count, space->areas.at[place].end <= address);
    return place;
}

const struct cli_area *cli_space_area(const struct cli_space *space, uint64_t address)
{
    if (!space)
        return NULL;
    size_t at = first_ending_after(space, address);
    return at < space->areas.count && space->areas.at[at].start <= address ? &space->areas.at[at]
                                                                           : NULL;
}

static struct cli_area shared(struct cli_area area)
{
    if (area.module)
        area.module->users++;
    return area;
}

/* There must be room for two more: the new area may split an old one. */
static void insert(struct cli_spaces *spaces, struct cli_space *space, struct cli_area area)
{
    struct cli_area *areas = space->areas.at, pieces[3];
    size_t first = first_ending_after(space, area.start), past = first, count = 0;
    while (past < space->areas.count && areas[past].start < area.end)
        past++;
    if (past > first && areas[first].start < area.start) {
        pieces[count] = shared(areas[first]);
        pieces[count++].end = area.start;
    }
    pieces[count++] = area;
    if (past > first && areas[past - 1].end > area.end) {
        pieces[count] = shared(areas[past - 1]);
        pieces[count].offset += area.end - pieces[count].start;
        pieces[count++].start = area.end;
    }
    for (size_t i = first; i < past; i++)
        cli_modules_release(&spaces->modules, areas[i].module);
    memmove(areas + first + count, areas + past, (space->areas.count - past) * sizeof *areas);
    memcpy(areas + first, pieces, count * sizeof *areas);
    space->areas.count = space->areas.count - (past - first) + count;
}

/* The kernel's names for the kinds of memory into which runtimes compile. */
static bool is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//anon",  "[anon", "[heap]",         "[stack",
                                           "/memfd:", "/SYSV", "/anon_hugepage", "/dev/zero"};
    for (size_t i = 0; i < JM_COUNT_OF(prefixes); i++) {
        if (jm_starts_with(path, prefixes[i]))
            return true;
    }
    return path[0] == '\0';
}

int cli_spaces_map(struct cli_spaces *spaces, pid_t pid, const struct cli_mapping *mapping)
{
    struct cli_area area = {mapping->start, mapping->start + mapping->length, mapping->offset,
                            NULL};
    if (area.end <= area.start)
        return 0;
    struct cli_space *space = find_or_add(spaces, pid);
    if (!space || JM_RESERVE(space->areas, space->areas.count + 2) != 0 ||
        (!is_anonymous(mapping->path) &&
         cli_modules_acquire(&spaces->modules, pid, mapping, &area.module) != 0))
        return -ENOMEM;
    insert(spaces, space, area);
    return 0;
}

int cli_spaces_copy(struct cli_spaces *spaces, pid_t parent, pid_t child)
{
    struct cli_space *copy = find_or_add(spaces, child);
    const struct cli_space *original = cli_spaces_find(spaces, parent);
    if (!copy || (original && JM_RESERVE(copy->areas, original->areas.count + 1) != 0))
        return -ENOMEM;
    for (size_t i = 0; original && i < original->areas.count; i++)
        copy->areas.at[copy->areas.count++] = shared(original->areas.at[i]);
    return 0;
}

static char *after_words(char *text, int count)
{
    for (int i = 0; i < count; i++) {
        text += strcspn(text, " ");
        text += strspn(text, " ");
    }
    return text;
}

/* A line is "start-end rwxp offset major:minor inode path". */
static int map_line(struct cli_spaces *spaces, pid_t pid, char *line)
{
    line[strcspn(line, "\n")] = '\0';
    const char *permissions = after_words(line, 1);
    if (strlen(permissions) < 4 || permissions[2] != 'x')
        return 0;
    char *dash;
    struct cli_mapping mapping = {.start = strtoull(line, &dash, 16),
                                  .offset = strtoull(after_words(line, 2), NULL, 16),
                                  .inode = strtoull(after_words(line, 4), NULL, 10),
                                  .path = after_words(line, 5)};
    mapping.length = strtoull(dash + 1, NULL, 16) - mapping.start;
    return cli_spaces_map(spaces, pid, &mapping);
}

/* 0 if it cannot be told. */
static time_t start_of(pid_t pid)
{
    struct cli_proc_status process;
    struct timespec up;
    if (cli_proc_status(pid, &process) != 0 || clock_gettime(CLOCK_BOOTTIME, &up) != 0)
        return 0;
    /* Two seconds allow for the rounding of the three terms. */
    return time(NULL) - up.tv_sec + (time_t)process.started / sysconf(_SC_CLK_TCK) - 2;
}

int cli_spaces_read_proc(struct cli_spaces *spaces, pid_t pid)
{
    char path[32], *line = NULL;
    jm_format_into(path, sizeof path, "/proc/%d/maps", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT ? jm_fail(ESRCH, "there is no process %d", pid)
                               : jm_fail_errno("cannot read %s", path);
    int status = 0;
    for (size_t capacity = 0; status == 0 && getline(&line, &capacity, file) > 0;)
        status = map_line(spaces, pid, line);
    free(line);
    fclose(file);
    struct cli_space *space = cli_spaces_find(spaces, pid);
    if (space)
        space->not_before = start_of(pid);
    return status;
}

void cli_spaces_remove(struct cli_spaces *spaces, pid_t pid)
{
    struct cli_space *space = cli_spaces_find(spaces, pid);
    if (!space)
        return;
    for (size_t i = 0; i < space->areas.count; i++)
        cli_modules_release(&spaces->modules, space->areas.at[i].module);
    free(space->areas.at);
    cli_jit_free(space->jit);
    size_t at = (size_t)(space - spaces->all.at);
    memmove(space, space + 1, (--spaces->all.count - at) * sizeof *space);
}

void cli_spaces_free(struct cli_spaces *spaces)
{
    for (size_t i = 0; i < spaces->all.count; i++) {
        free(spaces->all.at[i].areas.at);
        cli_jit_free(spaces->all.at[i].jit);
    }
    free(spaces->all.at);
    cli_modules_free(&spaces->modules);
    *spaces = (struct cli_spaces){0};
}
