#include "cli/profile/symbols/debug_file.h"

#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEBUG_ROOT "/usr/lib/debug"

/* What tells the right file from one of another build, whose names would be wrong. */
struct proof {
    char id[CLI_BUILD_ID_SIZE];
    uint32_t checksum; /* used where there is no build id */
};

/* The CRC-32 of IEEE 802.3. */
static uint32_t checksum_of(int fd)
{
    uint32_t table[256], sum = UINT32_MAX;
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320 : 0);
    }
    unsigned char bytes[16384];
    for (ssize_t got; (got = read(fd, bytes, sizeof bytes)) > 0;) {
        for (ssize_t i = 0; i < got; i++)
            sum = table[(sum ^ bytes[i]) & 0xFF] ^ sum >> 8;
    }
    return ~sum;
}

static int open_proven(const char *path, const struct proof *proof)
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
        (proof->id[0] ? strcmp(id, proof->id) == 0 : checksum_of(fd) == proof->checksum))
        return fd;
    close(fd);
    return -1;
}

static int open_by_id(const struct proof *proof)
{
    char path[PATH_MAX];
    if (!proof->id[0])
        return -1;
    jm_format_into(path, sizeof path, DEBUG_ROOT "/.build-id/%.2s/%s.debug", proof->id,
                   proof->id + 2);
    return open_proven(path, proof);
}

static int open_beside(const char *root, const char *path, const char *folder, const char *name,
                       const struct proof *proof)
{
    char whole[PATH_MAX];
    const char *slash = strrchr(path, '/');
    if (!slash)
        return -1;
    jm_format_into(whole, sizeof whole, "%s%.*s/%s%s", root, (int)(slash - path), path, folder,
                   name);
    return open_proven(whole, proof);
}

int cli_debug_file_open(const struct cli_elf *elf, const char *path)
{
    struct proof proof = {0};
    cli_elf_build_id(elf, proof.id);
    int fd = open_by_id(&proof);
    struct cli_bytes link = cli_elf_contents(elf, cli_elf_section(elf, ".gnu_debuglink"));
    if (fd < 0 && link.size > sizeof proof.checksum) {
        memcpy(&proof.checksum, link.at + link.size - sizeof proof.checksum, sizeof proof.checksum);
        fd = open_beside("", path, "", link.at, &proof);
        if (fd < 0)
            fd = open_beside("", path, ".debug/", link.at, &proof);
        if (fd < 0)
            fd = open_beside(DEBUG_ROOT, path, "", link.at, &proof);
    }
    free(link.at);
    return fd;
}

int cli_debug_file_open_shared(const struct cli_elf *elf, const char *path)
{
    struct proof proof = {0};
    struct cli_bytes link = cli_elf_contents(elf, cli_elf_section(elf, ".gnu_debugaltlink"));
    size_t name_size = link.at ? strlen(link.at) + 1 : 0;
    if (name_size < link.size)
        cli_build_id_format(link.at + name_size, link.size - name_size, proof.id);
    int fd = open_by_id(&proof);
    if (fd < 0 && link.at && proof.id[0])
        fd = link.at[0] == '/' ? open_proven(link.at, &proof)
                               : open_beside("", path, "", link.at, &proof);
    free(link.at);
    return fd;
}
