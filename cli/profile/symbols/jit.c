#include "cli/profile/symbols/jit.h"

#include "cli/profile/symbols/elf_file.h"
#include "cli/profile/symbols/jit_map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MODULE "[jit]"
#define UNNAMED "[unnamed compiled code]"

/* Compilers start a function at a multiple of this, so such a piece belongs to one function. */
enum { ALIGNMENT = 16 };
/* A megabyte of sampled code. */
enum { MOST_PROVISIONAL = 1 << 16 };

struct cli_jit {
    char paths[2][64]; /* as the process sees it, and as we do once it has gone */
    uid_t owner;
    time_t not_before;
    size_t number;
    uint64_t last_sample;
    struct cli_jit_map map;
    JM_ARRAY(uint32_t) provisional;
    struct cli_jit_totals *totals;
};

/* In a container a process knows itself by another number, which is the last of these. */
static long own_pid_of(pid_t pid)
{
    char line[256];
    long own = pid;
    jm_format_into(line, sizeof line, "/proc/%d/status", pid);
    FILE *file = fopen(line, "re");
    while (file && fgets(line, sizeof line, file)) {
        if (jm_starts_with(line, "NSpid:\t"))
            own = strtol(strrchr(line, '\t'), NULL, 10);
    }
    if (file)
        fclose(file);
    return own;
}

struct cli_jit *cli_jit_new(pid_t pid, time_t not_before, struct cli_jit_totals *totals)
{
    struct cli_jit *jit = calloc(1, sizeof *jit);
    if (!jit)
        return NULL;
    *jit =
        (struct cli_jit){.not_before = not_before, .number = totals->processes++, .totals = totals};
    char folder[32];
    struct stat status;
    jm_format_into(folder, sizeof folder, "/proc/%d", pid);
    jit->owner = stat(folder, &status) == 0 ? status.st_uid : geteuid();
    jm_format_into(jit->paths[0], sizeof *jit->paths, "%s/root/tmp/perf-%ld.map", folder,
                   own_pid_of(pid));
    jm_format_into(jit->paths[1], sizeof *jit->paths, "/tmp/perf-%d.map", pid);
    return jit;
}

void cli_jit_free(struct cli_jit *jit)
{
    if (!jit)
        return;
    cli_jit_map_free(&jit->map);
    free(jit->provisional.at);
    free(jit);
}

/* Anyone can write in /tmp, so a link or a stranger's file is not believed. */
static bool is_believable(const struct cli_jit *jit, const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_mtime >= jit->not_before &&
           (status->st_uid == jit->owner || status->st_uid == geteuid());
}

static int read_map(struct cli_jit *jit)
{
    for (size_t i = 0; i < JM_COUNT_OF(jit->paths); i++) {
        struct stat status;
        if (lstat(jit->paths[i], &status) != 0 || !is_believable(jit, &status))
            continue;
        if ((uint64_t)status.st_size == jit->map.bytes_read)
            return 0;
        if ((uint64_t)status.st_size < jit->map.bytes_read)
            cli_jit_map_free(&jit->map); /* it was written anew */
        int fd = cli_open_regular(jit->paths[i], &status);
        if (fd < 0)
            return 0;
        int result = is_believable(jit, &status) ? cli_jit_map_read(&jit->map, fd) : 0;
        jit->totals->has_bad_lines |= jit->map.bad_lines > 0;
        close(fd);
        return result;
    }
    return 0;
}

int cli_jit_find(struct cli_jit *jit, struct cli_catalogue *catalogue, uint64_t sample,
                 uint64_t address, uint32_t *function)
{
    if (sample != jit->last_sample && read_map(jit) != 0)
        return -ENOMEM;
    jit->last_sample = sample;
    bool is_reused;
    const char *name = cli_jit_map_find(&jit->map, address, &is_reused);
    if (!name && jit->totals->provisional_functions >= MOST_PROVISIONAL) {
        name = UNNAMED;
        jit->totals->has_unnamed = true;
    }
    if (name)
        return cli_catalogue_number(catalogue, MODULE, name, function);

    /* No line of a map can give this name. */
    char key[48];
    jm_format_into(key, sizeof key, "\n%zu %" PRIx64, jit->number, address / ALIGNMENT);
    size_t before = catalogue->functions.count;
    int status = cli_catalogue_number(catalogue, MODULE, key, function);
    if (status != 0 || *function < before)
        return status;
    catalogue->functions.at[*function].address = address;
    jit->totals->provisional_functions++;
    return JM_APPEND(jit->provisional, *function);
}

int cli_jit_finish(struct cli_jit *jit, struct cli_catalogue *catalogue)
{
    if (!jit || jit->provisional.count == 0)
        return 0;
    int status = read_map(jit);
    for (size_t i = 0; i < jit->provisional.count; i++) {
        struct cli_sampled_function *function = &catalogue->functions.at[jit->provisional.at[i]];
        bool is_reused;
        const char *name = cli_jit_map_find(&jit->map, function->address, &is_reused);
        jit->totals->has_unnamed |= !name || is_reused;
        function->name = cli_valid_text(name && !is_reused ? name : UNNAMED);
        status = function->name ? status : -ENOMEM;
    }
    jit->provisional.count = 0;
    return status;
}
