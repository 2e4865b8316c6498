/* The one result model, which every producer fills and every writer reads. It owns its strings. */
#ifndef JM_RESULT_RESULT_H
#define JM_RESULT_RESULT_H

#include "base/index.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "estimate/estimate.h"
#include "estimate/waveform.h"
#include "result/benchmark.h"
#include "result/counter.h"
#include "result/fields.h"
#include "result/history.h"
#include "result/kernels.h"
#include "result/rows.h"
#include "result/streams.h"

struct jm_result_node {
    char *name;
    uint32_t ranks;
    struct jm_quantity energy; /* its part of the total */
};

/* Of a result that one rank of a job has measured. Without `ranks` it is no such result. */
struct jm_result_rank {
    uint32_t number, ranks;
    char *job, *node_id; /* the same for the ranks of one job, and for those of one node */
    char *node;
    double start; /* as the date, but exact enough to compare ranks by */
};

/* Regions under one parent that the readings cannot tell apart. */
struct jm_result_group {
    uint32_t regions[JM_MOST_GROUP_MEMBERS]; /* in ascending order */
    uint32_t count;
    struct jm_result_region sum; /* only its parent, calls and inclusive energies */
};

/* For the region whose ± is widest among those below resolution. See struct jm_forecast. */
struct jm_result_forecast {
    double uncertainty; /* 0 if there is none */
    double run_seconds, width;
    uint32_t region, cause;
};

enum jm_result_kind {
    JM_RESULT_PROFILE,
    JM_RESULT_RUN,
    JM_RESULT_ANALYSIS,
    JM_RESULT_BENCH,
    JM_RESULT_JOB,
    JM_RESULT_COMPARISON,
    JM_RESULT_KINDS
};

/* As saved results call them. */
extern const char *const jm_result_kind_names[JM_RESULT_KINDS];

/* One line of a comparison: the whole, a region, a command, or a row of one of the lists below. */
struct jm_change {
    char *name;
    char *module;   /* of a function, or a kernel's kind; may be NULL */
    uint32_t depth; /* 0 for all but a region */
    struct jm_quantity before[JM_METRICS], after[JM_METRICS]; /* missing where a result lacks it */
    struct jm_quantity change[JM_METRICS];                    /* as a fraction */
    char *unit;        /* in the list of work, whose figures are for one of these; else NULL */
    double amounts[2]; /* of that unit, before and after; NaN where it was not counted */
};

typedef JM_ARRAY(struct jm_change) jm_changes;

/* The lists that a comparison has beside its regions. */
enum jm_compared_list {
    JM_COMPARED_FUNCTIONS = JM_FUNCTIONS,
    JM_COMPARED_PROCESSES = JM_PROCESSES,
    JM_COMPARED_KERNEL_KINDS,
    JM_COMPARED_KERNELS,
    JM_COMPARED_WORK, /* named by path, in the order of the regions */
    JM_COMPARED_LISTS
};

struct jm_result_waveform {
    char *name; /* of the region or command */
    struct jm_waveform waveform;
};

struct jm_tag {
    char *key, *value;
};

/* What the user says of a result. All zero is nothing. */
struct jm_labels {
    JM_ARRAY(struct jm_tag) tags;
    bool has_carbon;
    double grams_per_kwh; /* of CO2e */
    double pue;           /* 0 if it was not given */
};

struct jm_result {
    enum jm_result_kind kind;
    char *version;             /* of the release that saved it; NULL for this one */
    bool is_unfinished;        /* the program was still running */
    jm_strings subject;        /* the command's words, the log's path, or those of two results */
    jm_strings interpretation; /* how an analysis read its log, as lines for people */
    double date; /* of its begin, in seconds since 1970; 0 if unknown, as for a log without dates */
    struct jm_labels labels;
    double begin; /* on the clock of the machine that measured */
    double seconds;
    double outside_seconds;                      /* in which no region was open; NaN if unknown */
    double waited_seconds;                       /* for the sensors, after the end */
    double user_seconds, system_seconds;         /* NaN if unknown */
    double peak_memory;                          /* likewise */
    int exit_status;                             /* of a run */
    char *processor, *kernel, *clock;            /* may be NULL */
    char *reason, *remedy;                       /* why there is no channel, if there is none */
    JM_ARRAY(struct jm_result_channel) channels; /* all are added before any region */
    uint32_t ranks;                              /* of a job, or else 0; set before any region */
    JM_ARRAY(struct jm_result_node) nodes;
    JM_ARRAY(uint32_t) missing_ranks; /* ascending */
    struct jm_result_rank rank;
    JM_ARRAY(struct jm_result_gauge) gauges;
    JM_ARRAY(struct jm_result_region) regions;
    struct jm_index region_index;
    jm_work_amounts work; /* counted outside every region */
    struct jm_result_kernels kernels;
    struct jm_streams streams;
    JM_ARRAY(struct jm_result_group) groups;
    struct jm_result_forecast forecast;
    struct jm_result_rows rows[JM_ROW_LISTS]; /* such as rows[JM_FUNCTIONS] */
    JM_ARRAY(struct jm_result_frame) frames;
    struct jm_index frame_index;
    struct jm_result_sampling sampling;
    JM_ARRAY(struct jm_benchmark) benchmarks;
    struct jm_quantity idle_watts; /* of the machine, while no benchmark ran */
    JM_ARRAY(struct jm_result_waveform) waveforms;
    struct jm_history history;
    jm_changes changes;
    jm_changes row_changes[JM_COMPARED_LISTS]; /* the largest first; no gate judges them */
    jm_result_counters counters;
    jm_strings verdicts; /* of a gate */
    jm_strings warnings;
};

void jm_result_init(struct jm_result *result, enum jm_result_kind kind);
void jm_result_free(struct jm_result *result);

/* Also forgets what refers to them: work, kernels and the history. */
void jm_result_forget_regions(struct jm_result *result);

void jm_labels_free(struct jm_labels *labels);

/* Replaces an owned string by a copy of `text`. NULL and "" both give NULL. */
int jm_result_set(char **field, const char *text);

/* Replaces its borrowed strings by copies. Free it also on failure. */
int jm_result_channel_own(struct jm_result_channel *channel);
void jm_result_channel_free(struct jm_result_channel *channel);

/* Copies the channel and its strings. */
int jm_result_add_channel(struct jm_result *result, const struct jm_result_channel *channel);

/* Whether CUDA called it by this name, such as "cuda:0". */
bool jm_result_channel_is_cuda(const struct jm_result_channel *channel, const char *name);

/* These return an index, or a negative error. */
int jm_result_find_channel(const struct jm_result *result, const char *name);
int jm_result_find_gauge(const struct jm_result *result, const char *name);
int jm_result_gauge(struct jm_result *result, const char *name, const char *unit);

/* NULL if there is none. */
const struct jm_result_region *jm_result_find_region(const struct jm_result *result,
                                                     uint32_t parent, const char *name);

/* Adds a region with no calls and no energy, even beside one of that name. */
int jm_result_add_region(struct jm_result *result, uint32_t parent, const char *name);
/* Finds the region, or adds it. */
int jm_result_region(struct jm_result *result, uint32_t parent, const char *name);

/* Adds its names from the top down, such as "step/forward". */
void jm_result_path(const struct jm_result *result, uint32_t region, struct jm_text *path);

/* The same for a message. A long one loses its beginning. */
struct jm_short_path {
    char text[80];
};
struct jm_short_path jm_result_short_path(const struct jm_result *result, uint32_t region);

/* Adds a group with no energy. NULL without memory, and valid until the next is added. */
struct jm_result_group *jm_result_add_group(struct jm_result *result, const uint32_t *regions,
                                            size_t count);

/* A warning that is already there is not repeated. */
int jm_result_warn(struct jm_result *result, const char *format, ...) JM_PRINTF(2);
bool jm_result_has_warning(const struct jm_result *result, const char *beginning);

/* Over the channels that make the total. A NULL region means the whole result. */
struct jm_quantity jm_result_total(const struct jm_result *result,
                                   const struct jm_result_region *region, enum jm_energy_kind kind);

/* The same for the energies of a row. */
struct jm_quantity jm_result_total_of(const struct jm_result *result,
                                      const struct jm_energies *energy, enum jm_energy_kind kind);

/* Whether the total is an estimate from CPU time. It is never partly one. */
bool jm_result_is_estimated(const struct jm_result *result);

/* The first channel of the total that has a reason to be missing or incomplete, or NULL. */
const struct jm_result_channel *jm_result_total_cause(const struct jm_result *result);

/* Calls `visit` for each region, parents first, until it returns non-zero. */
int jm_result_walk(const struct jm_result *result,
                   int (*visit)(const struct jm_result_region *region, uint32_t depth, void *arg),
                   void *arg);
/* For each region, its place in that order. For free(); NULL without memory. */
uint32_t *jm_result_places(const struct jm_result *result);

#endif
