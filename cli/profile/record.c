#include "cli/profile/record.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* It holds nearly all of CPython's stacks. Each sample takes this much of a ring. */
enum { STACK_BYTES = 16384 };

/* With our sample_type, every record but a sample ends with this. */
struct identity {
    uint32_t pid, tid;
    uint64_t time_ns;
};

struct perf_event_attr cli_record_request(struct cli_sampling sampling)
{
    bool samples = sampling.rate > 0;
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = samples ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
        .sample_period = samples ? (uint64_t)llround(1e9 / sampling.rate) : 1,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .disabled = 1,
        .inherit = 1,
        /* An ordinary user must ask for all three. */
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .exclude_callchain_kernel = 1,
        .mmap = samples,
        .mmap2 = samples,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .sample_id_all = 1,
        .context_switch = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC};
    if (sampling.stacks) {
        event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        event.sample_regs_user = cli_symbols_register_mask();
        event.sample_stack_user = STACK_BYTES;
    }
    return event;
}

/* The words are the ABI, the registers unless that is none, a size, the copy, and its used size. */
static void parse_stack(const uint64_t *words, size_t count, struct cli_stack_sample *sample)
{
    size_t registers = (size_t)__builtin_popcountll(cli_symbols_register_mask());
    if (count < registers + 3 || words[0] != PERF_SAMPLE_REGS_ABI_64)
        return;
    uint64_t size = words[1 + registers];
    if (size / 8 > count - registers - 3)
        return;
    uint64_t used = words[2 + registers + size / 8];
    sample->registers = &words[1];
    sample->stack = &words[2 + registers];
    sample->stack_size = used < size ? used : size / 8 * 8;
}

static const char *text_in(const char *body, size_t size, size_t offset)
{
    return offset < size && memchr(body + offset, 0, size - offset) ? body + offset : NULL;
}

static enum cli_record_kind parse_map(const char *body, size_t size, struct cli_mapping *mapping)
{
    struct {
        uint32_t pid, tid;
        uint64_t start, length, offset;
        uint32_t major, minor;
        uint64_t inode, generation;
        uint32_t protection, flags;
    } map;
    const char *path = text_in(body, size, sizeof map);
    if (!path)
        return CLI_RECORD_OTHER;
    memcpy(&map, body, sizeof map);
    *mapping = (struct cli_mapping){map.start, map.length, map.offset, map.major,
                                    map.minor, map.inode,  path};
    return CLI_RECORD_MAP;
}

static enum cli_record_kind parse_body(const struct perf_event_header *header, size_t size,
                                       struct cli_record *record)
{
    const char *body = (const char *)(header + 1);
    switch (header->type) {
    case PERF_RECORD_SWITCH:
        return header->misc & PERF_RECORD_MISC_SWITCH_OUT ? CLI_RECORD_SWITCH_OUT
                                                          : CLI_RECORD_SWITCH_IN;
    case PERF_RECORD_MMAP2:
        return parse_map(body, size, &record->mapping);
    case PERF_RECORD_COMM:
        record->name = text_in(body, size, 2 * sizeof(uint32_t));
        return record->name && header->misc & PERF_RECORD_MISC_COMM_EXEC ? CLI_RECORD_EXEC
                                                                         : CLI_RECORD_OTHER;
    case PERF_RECORD_FORK:
        if (size < sizeof record->child)
            return CLI_RECORD_OTHER;
        memcpy(&record->child, body, sizeof record->child);
        return CLI_RECORD_FORK;
    case PERF_RECORD_EXIT:
        return CLI_RECORD_EXIT;
    case PERF_RECORD_LOST:
        return CLI_RECORD_LOST;
    case PERF_RECORD_THROTTLE:
        return CLI_RECORD_THROTTLE;
    default:
        return CLI_RECORD_OTHER;
    }
}

struct cli_record cli_record_parse(const struct perf_event_header *header, bool stacks)
{
    struct cli_record record = {.kind = CLI_RECORD_OTHER};
    struct identity identity;
    const uint64_t *words = (const uint64_t *)(header + 1);
    bool is_sample = header->type == PERF_RECORD_SAMPLE;
    if (header->size / 8 < (is_sample ? 4 : 3))
        return record;
    size_t count = header->size / 8 - 1;
    memcpy(&identity, &words[is_sample ? 1 : count - 2], sizeof identity);
    record.time = (double)identity.time_ns * 1e-9;
    record.pid = (pid_t)identity.pid;
    if (!is_sample) {
        record.kind = parse_body(header, 8 * (count - 2), &record);
        return record;
    }
    record.kind = CLI_RECORD_SAMPLE;
    record.sample = (struct cli_stack_sample){.pid = record.pid, .address = words[0]};
    if (stacks)
        parse_stack(&words[3], count - 3, &record.sample);
    return record;
}
