/* A JIT map. Read in two parts, as while it is being written, it must give the same names. */
#include "cli/profile/symbols/jit_map.h"
#include "fuzz.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct cli_jit_map in_parts = {0}, whole = {0};
    int fd = memfd_create("input", MFD_CLOEXEC);
    size_t half = length / 2;
    if (write(fd, bytes, half) < 0 || cli_jit_map_read(&in_parts, fd) != 0 ||
        write(fd, bytes + half, length - half) < 0 || cli_jit_map_read(&in_parts, fd) != 0 ||
        cli_jit_map_read(&whole, fd) != 0 || whole.links.count != in_parts.links.count)
        abort();
    for (size_t i = 0; i < whole.links.count && i < 100; i++) {
        bool is_reused;
        uint64_t last = whole.links.at[i].start + whole.links.at[i].size - 1;
        const char *one = cli_jit_map_find(&whole, last, &is_reused);
        const char *other = cli_jit_map_find(&in_parts, last, &is_reused);
        if (!one || !other || strcmp(one, other) != 0)
            abort();
    }
    cli_jit_map_free(&in_parts);
    cli_jit_map_free(&whole);
    close(fd);
    return 0;
}
