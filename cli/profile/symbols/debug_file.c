#include "cli/profile/symbols/debug_file.h"

#include "base/crc32.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEBUG_ROOT "/usr/lib/debug"

/* What tells the right file from one of another build, whose names would be wrong. */
struct identity {
    char id[CLI_BUILD_ID_SIZE];
    uint32_t checksum; /* used where there is no build id */
};

static uint32_t checksum_of(int fd)
{
    uint32_t sum = 0;
    unsigned char bytes[16384];
    for (ssize_t got; (got = read(fd, bytes, sizeof bytes)) > 0;)
        sum = jm_crc32(sum, bytes, (size_t)got);
    return sum;
}

static int open_if_same(const char *path, const struct identity *identity)
{
    struct stat status;
    int fd = cli_open_regular(path, &status);
    if (fd < 0)
        return -1;
    struct cli_elf elf;
    char id[CLI_BUILD_ID_SIZE];
    bool is_right = cli_elf_read(&elf, fd) && cli_elf_is_sound(&elf) &&
                    (cli_elf_section(&elf, ".symtab") || cli_elf_section(&elf, ".debug_info") ||
                     cli_elf_section(&elf, ".debug_str"));
    cli_elf_build_id(&elf, id);
    cli_elf_free(&elf);
    if (is_right &&
        (identity->id[0] ? strcmp(id, identity->id) == 0 : checksum_of(fd) == identity->checksum))
        return fd;
    close(fd);
    return -1;
}

static int open_by_id(const struct identity *identity)
{
    char path[PATH_MAX];
    if (!identity->id[0])
        return -1;
    jm_format_into(path, sizeof path, DEBUG_ROOT "/.build-id/%.2s/%s.debug", identity->id,
                   identity->id + 2);
    return open_if_same(path, identity);
}

static int open_beside(const char *root, const char *path, const char *folder, const char *name,
                       const struct identity *identity)
{
    char whole[PATH_MAX];
    const char *slash = strrchr(path, '/');
    if (!slash)
        return -1;
    jm_format_into(whole, sizeof whole, "%s%.*s/%s%s", root, (int)(slash - path), path, folder,
                   name);
    return open_if_same(whole, identity);
}

int cli_debug_file_open(const struct cli_elf *elf, const char *path)
{
    struct identity identity = {0};
    cli_elf_build_id(elf, identity.id);
    int fd = open_by_id(&identity);
    struct cli_bytes link = cli_elf_contents(elf, cli_elf_section(elf, ".gnu_debuglink"));
    if (fd < 0 && link.size > sizeof identity.checksum) {
        memcpy(&identity.checksum, link.at + link.size - sizeof identity.checksum,
               sizeof identity.checksum);
        fd = open_beside("", path, "", link.at, &identity);
        if (fd < 0)
            fd = open_beside("", path, ".debug/", link.at, &identity);
        if (fd < 0)
            fd = open_beside(DEBUG_ROOT, path, "", link.at, &identity);
    }
    free(link.at);
    return fd;
}

int cli_debug_file_open_shared(const struct cli_elf *elf, const char *path)
{
    struct identity identity = {0};
    struct cli_bytes link = cli_elf_contents(elf, cli_elf_section(elf, ".gnu_debugaltlink"));
    size_t name_size = link.at ? strlen(link.at) + 1 : 0;
    if (name_size < link.size)
        cli_build_id_format(link.at + name_size, link.size - name_size, identity.id);
    int fd = open_by_id(&identity);
    if (fd < 0 && link.at && identity.id[0])
        fd = link.at[0] == '/' ? open_if_same(link.at, &identity)
                               : open_beside("", path, "", link.at, &identity);
    free(link.at);
    return fd;
}
