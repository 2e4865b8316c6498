#include "cli/profile/symbols/jit_map.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_BITS = 12, LONGEST_LINE = 16384 };
/* Far above a compiled function, or a runtime's whole interpreter. */
enum { LARGEST_CODE = 16 << 20 };
/* Ten times what a large Java server writes. */
enum { MOST_LINKS = 1 << 20, LARGEST_FILE = 128 << 20 };
/* How many entries of a page are searched, so that endless recompiling does not slow a sample. */
enum { LONGEST_SEARCH = 4096 };

static uint32_t hash_of(uint64_t page)
{
    return (uint32_t)(page * 0x9E3779B97F4A7C15 >> 32);
}

static struct cli_jit_page *find_page(const struct cli_jit_map *map, uint64_t number)
{
    uint32_t item;
    for (size_t cursor = 0; jm_index_next(&map->index, hash_of(number), &cursor, &item);) {
        if (map->pages.at[item].number == number)
            return &map->pages.at[item];
    }
    return NULL;
}

static int link_under(struct cli_jit_map *map, uint64_t number, struct cli_jit_link link)
{
    struct cli_jit_page *page = find_page(map, number);
    if (!page) {
        if (JM_APPEND(map->pages, (struct cli_jit_page){number, 0}) != 0 ||
            jm_index_add(&map->index, hash_of(number), map->pages.count - 1) != 0)
            return -ENOMEM;
        page = &map->pages.at[map->pages.count - 1];
    }
    link.older_plus_one = page->newest_plus_one;
    if (JM_APPEND(map->links, link) != 0)
        return -ENOMEM;
    page->newest_plus_one = (uint32_t)map->links.count;
    return 0;
}

/* Returns what follows the number and its spaces, or NULL. */
static const char *scan_hexadecimal(const char *text, uint64_t *value)
{
    char *end;
    if (!text || !isxdigit((unsigned char)*text))
        return NULL;
    errno = 0;
    *value = strtoull(text, &end, 16);
    return errno == 0 && *end == ' ' ? end + strspn(end, " ") : NULL;
}

static int add_line(struct cli_jit_map *map, const char *line)
{
    uint64_t start = 0, size = 0;
    const char *name = scan_hexadecimal(scan_hexadecimal(line, &start), &size);
    if (!name || !*name || size > LARGEST_CODE || start > UINT64_MAX - size ||
        map->links.count > MOST_LINKS) {
        map->bad_lines += *line != '\0';
        return 0;
    }
    if (size == 0)
        return 0;
    struct cli_jit_link link = {start, (uint32_t)size, (uint32_t)map->names.length, 0};
    jm_text_write(&map->names, name, strlen(name) + 1);
    int status = map->names.failed ? -ENOMEM : 0;
    for (uint64_t page = start >> PAGE_BITS; status == 0 && page <= (start + size - 1) >> PAGE_BITS;
         page++)
        status = link_under(map, page, link);
    return status;
}

int cli_jit_map_read(struct cli_jit_map *map, int fd)
{
    char bytes[LONGEST_LINE];
    for (ssize_t got; (got = pread(fd, bytes, sizeof bytes, (off_t)map->bytes_read)) > 0;) {
        if (map->bytes_read > LARGEST_FILE) {
            map->bad_lines += map->bad_lines == 0;
            break;
        }
        char *line = bytes;
        for (char *end; (end = memchr(line, '\n', (size_t)(bytes + got - line))); line = end + 1) {
            *end = '\0';
            if (!map->is_inside_long_line && add_line(map, line) != 0)
                return -ENOMEM;
            map->is_inside_long_line = false;
        }
        if (line == bytes && got < LONGEST_LINE)
            break; /* the runtime is still writing this line */
        if (line == bytes) {
            map->bad_lines += !map->is_inside_long_line;
            map->is_inside_long_line = true;
            line += got;
        }
        map->bytes_read += (uint64_t)(line - bytes);
    }
    return 0;
}

const char *cli_jit_map_find(const struct cli_jit_map *map, uint64_t address, bool *is_reused)
{
    const struct cli_jit_page *page = find_page(map, address >> PAGE_BITS);
    const char *newest = NULL;
    uint32_t next = page ? page->newest_plus_one : 0;
    *is_reused = false;
    for (int searched = 0; next != 0 && searched < LONGEST_SEARCH && !*is_reused; searched++) {
        const struct cli_jit_link *link = &map->links.at[next - 1];
        if (address - link->start < link->size) {
            const char *name = map->names.bytes + link->name;
            newest = newest ? newest : name;
            *is_reused = name != newest && strcmp(name, newest) != 0;
        }
        next = link->older_plus_one;
    }
    return newest;
}

void cli_jit_map_free(struct cli_jit_map *map)
{
    free(map->links.at);
    free(map->pages.at);
    jm_index_free(&map->index);
    jm_text_free(&map->names);
    *map = (struct cli_jit_map){0};
}
