/*
 * One profile's view of a log of kernels, which may belong to another process. Every pointer and
 * number in the log is checked here.
 */
#ifndef JM_PROFILE_KERNEL_READER_H
#define JM_PROFILE_KERNEL_READER_H

#include "attribute/kernels.h"
#include "profile/kernel_log.h"
#include "profile/lane_reader.h"

/* With its ordinal, the label of a device that has told no UUID. */
#define JM_UNKNOWN_DEVICE "cuda:"

/* All zero is one that has no log yet. */
struct jm_kernel_reader {
    struct jm_kernel_log *log;
    size_t number; /* among the log's readers */

    /* The log as of the last look. */
    uint64_t head;
    double watermark;
    enum jm_tracing_state state;

    uint64_t cursor, dropped;
    uint32_t warnings;
    bool has_begun;
    double lost_until; /* the time for which its kernels have been counted as missing */
    /* The profile's number for each of the log's, plus 1; or 0. */
    JM_ARRAY(uint32_t) names;
    uint32_t devices[JM_MOST_KERNEL_DEVICES];
};

/* What one round of reading goes into. */
struct jm_kernel_round {
    struct jm_kernels *kernels;
    const struct jm_session *session;
    jm_channel_set measured;
    double begin; /* of the profile's span */
    struct jm_instant now;
    double watermark; /* the earliest of the logs' so far */
};

/* Notes how far the log has come. The paths that its records name are to be read after this. */
void jm_kernel_reader_look(struct jm_kernel_reader *reader);

/* Takes in what was there at that look. If the process `has_gone`, the rest counts as lost. */
void jm_kernel_reader_take(struct jm_kernel_reader *reader, const struct jm_lane_source *source,
                           bool has_gone, struct jm_kernel_round *round);

/* Whether the process's regions have all their kernels, and so need not wait for the GPU. */
bool jm_kernel_reader_places_all(const struct jm_kernel_reader *reader);

/* Frees what it knows of the profile's kernels. It can go on with new ones. */
void jm_kernel_reader_forget(struct jm_kernel_reader *reader);

#endif
