/* The kernel's perf records: what we ask for, and how to read them. It makes no system call. */
#ifndef CLI_PROFILE_RECORD_H
#define CLI_PROFILE_RECORD_H

#include "cli/profile/symbols/symbols.h"

#include <linux/perf_event.h>

enum cli_record_kind {
    CLI_RECORD_SAMPLE,
    CLI_RECORD_SWITCH_IN,
    CLI_RECORD_SWITCH_OUT,
    CLI_RECORD_MAP,
    CLI_RECORD_FORK, /* of a thread too, and then `child` is `pid` */
    CLI_RECORD_EXEC,
    CLI_RECORD_EXIT,     /* of a thread */
    CLI_RECORD_LOST,     /* some records are missing between the last one and this */
    CLI_RECORD_THROTTLE, /* samples stop until the next one */
    CLI_RECORD_OTHER
};

/* Its pointers are borrowed from the bytes that it was read from. */
struct cli_record {
    enum cli_record_kind kind;
    double time; /* on the monotonic clock */
    pid_t pid;   /* the process that was on the CPU */
    pid_t child;
    const char *name; /* after an exec */
    struct cli_stack_sample sample;
    struct cli_mapping mapping;
};

struct cli_sampling {
    double rate; /* 0 for no samples, which leaves the switches */
    bool stacks;
};

/* The event whose records cli_record_parse() reads. It starts disabled. */
struct perf_event_attr cli_record_request(struct cli_sampling sampling);

/* The record must be whole and aligned to 8 bytes. One that is too short is CLI_RECORD_OTHER. */
struct cli_record cli_record_parse(const struct perf_event_header *header, bool stacks);

#endif
