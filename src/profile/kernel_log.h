/*
 * The queue in which a process's kernels wait for the profiles that read them: its own, and under
 * `joulemark run` those of the command. It then lies in the segment, so whatever has been added
 * outlasts the process.
 *
 * Records are numbered from 0, and lie in chunks. The writer fills them and then releases `head`.
 * Each reader releases its cursor when it has done with the records before that. A chunk that all
 * have passed is used again, so the memory follows the backlog and not the length of the run.
 */
#ifndef JM_PROFILE_KERNEL_LOG_H
#define JM_PROFILE_KERNEL_LOG_H

#include "base/pool.h"
#include "profile/kernel_record.h"

/* At most 32 MB, for readers that are ten seconds behind 100,000 kernels a second. */
enum { JM_CHUNK_RECORDS = 2048, JM_KERNEL_CHUNKS = 512 };

/* A tracer gives each of its few warnings once. */
enum { JM_MOST_TRACER_WARNINGS = 8 };

/* A reader's number is the place of its bit: those of enum jm_export_reader, and then this. */
enum { JM_OWN_KERNEL_READER = 2, JM_KERNEL_READERS };

enum jm_tracing_state { JM_TRACING, JM_TRACING_COMPLETE, JM_TRACING_ABANDONED };

/* Each count is stored after the items that it counts. */
struct jm_kernel_log {
    uint64_t began_ns;
    uint32_t knows_origins;
    uint32_t is_late;        /* the process had used CUDA before */
    uint32_t missed_regions; /* and had marked regions too */
    _Atomic uint32_t state;  /* stored after the last watermark, as that is after its records */
    _Atomic uint64_t watermark_ns, dropped;

    _Atomic uint64_t head, cursors[JM_KERNEL_READERS];
    uint64_t oldest_chunk; /* the number of the first that has not been used again */
    struct jm_kernel_record *chunks[JM_KERNEL_CHUNKS]; /* by number, modulo their count */

    uint8_t uuids[JM_MOST_KERNEL_DEVICES][16]; /* all zero if unknown */
    _Atomic uint32_t warning_count, name_count;
    const char *warnings[JM_MOST_TRACER_WARNINGS], *names[JM_MOST_KERNEL_NAMES];
};

/* For the writer, who locks the pool that holds the log. Strings are copied. */
uint32_t jm_kernel_log_name(struct jm_kernel_log *log, struct jm_pool *pool, const char *text);
void jm_kernel_log_warn(struct jm_kernel_log *log, struct jm_pool *pool, const char *sentence);

/* `readers` has a bit for each that is still reading. Returns how many records found room. */
size_t jm_kernel_log_add(struct jm_kernel_log *log, struct jm_pool *pool, unsigned readers,
                         const struct jm_kernel_record *records, size_t count);

#endif
