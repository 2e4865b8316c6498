#include "cli/report/load.h"

#include "base/number.h"
#include "cli/logs/lines.h"
#include "format/json.h"

#include <sys/resource.h>
#include <unistd.h>

static const double MIB = 1 << 20;

/* A result with the most regions that one can have, on one channel, takes 1.3 GiB. */
static const double LARGEST_FILE = 0x1p31;

static double usable_memory(void)
{
    struct rlimit addresses = {RLIM_INFINITY, RLIM_INFINITY}, data = addresses;
    long pages = sysconf(_SC_PHYS_PAGES);
    double bytes = pages > 0 ? (double)pages * (double)sysconf(_SC_PAGESIZE) : INFINITY;
    getrlimit(RLIMIT_AS, &addresses);
    getrlimit(RLIMIT_DATA, &data);
    return jm_min(bytes, jm_min((double)addresses.rlim_cur, (double)data.rlim_cur));
}

/* The text, its strings, and what jansson allocates for each object, array, member and value. */
static double memory_to_parse(const struct jm_text *json)
{
    static const unsigned char costs[256] = {['{'] = 230, ['['] = 130, [':'] = 80, [','] = 50};
    uint64_t bytes = 0;
    for (size_t i = 0; i < json->length; i++)
        bytes += 2 + costs[(unsigned char)json->bytes[i]];
    return (double)bytes;
}

static int read_text(struct jm_lines *lines)
{
    /* The text's buffer may be twice its size, and parsing takes at least as much again. */
    double memory = usable_memory(), largest = jm_min(LARGEST_FILE, memory / 4);
    /* Its start is enough to show that it is something else. */
    const char *start = jm_skip_space(jm_text_string(&lines->ahead));
    if (*start && *start != '{')
        return 0;
    int status = lines->size > largest ? -EFBIG : jm_lines_read_all(lines, largest);
    if (status == -EFBIG)
        return jm_fail(EFBIG, "%s is too large: the limit for a result is %s%.0f MiB%s",
                       lines->path,
                       largest < LARGEST_FILE ? "a quarter of the memory, which makes " : "",
                       largest / MIB, largest < LARGEST_FILE ? " here" : " (2 GiB)");
    double needed = status == 0 ? memory_to_parse(&lines->ahead) : 0;
    if (needed > memory)
        return jm_fail(EFBIG,
                       "%s is too large: loading it takes about %.0f MiB of memory, and the limit "
                       "here is %.0f MiB",
                       lines->path, needed / MIB, memory / MIB);
    return status;
}

int cli_result_load(struct jm_result *result, const char *path)
{
    struct jm_lines lines;
    int status = jm_lines_open(&lines, path);
    if (status == 0 && (status = read_text(&lines)) == 0)
        status = jm_json_read(result, &lines.ahead, path);
    jm_lines_close(&lines);
    return status;
}
