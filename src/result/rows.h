/*
 * What `joulemark profile` finds: rows for functions, for processes and for sums of functions, and
 * the tree of stacks. All four lists have one type of row, and a table of fields in rows.c says
 * which of its members each list saves. Rows may be in any order, since the views sort them.
 */
#ifndef JM_RESULT_ROWS_H
#define JM_RESULT_ROWS_H

#include "base/index.h"
#include "result/fields.h"

enum jm_row_list {
    JM_FUNCTIONS,       /* their shares add up to each channel */
    JM_PROCESSES,       /* and so do these */
    JM_MODULES,         /* the sum of each module's functions, named after the module */
    JM_FUNCTION_GROUPS, /* the sum of functions that the readings cannot tell apart */
    JM_ROW_LISTS
};

enum jm_row_kind {
    JM_ROW_CODE,   /* the program's own: a function, a process, a module or a group */
    JM_ROW_KERNEL, /* its time in the kernel */
    JM_ROW_IDLE,   /* idle time and other programs */
    JM_ROW_LOST,   /* time whose samples were lost */
    JM_ROW_KINDS
};

/* As saved results call them. */
extern const char *const jm_row_kind_names[JM_ROW_KINDS];

struct jm_result_row {
    char *name;
    enum jm_row_kind kind;
    char *module, *file;        /* of a function; may be NULL. Set the file with jm_result_set() */
    uint32_t line;              /* 0 if unknown */
    uint32_t pid, processes;    /* of a process; the pid is 0 if the row sums several */
    JM_ARRAY(uint32_t) members; /* of a group: functions */
    uint64_t samples;
    /* Its own, on a CPU. In the idle row, the time in which none of the program ran, or missing. */
    struct jm_quantity seconds;
    struct jm_quantity inclusive_seconds; /* of a function; missing without stacks */
    /* One for each channel: its own as JM_SHARE, and with what it called as JM_INCLUSIVE. */
    struct jm_energies *energy;
};

struct jm_result_rows {
    struct jm_result_row *at;
    size_t count, capacity;
    struct jm_index index;
};

/* A function under one chain of callers. Its figures are its own, without those of its callees. */
struct jm_result_frame {
    uint32_t function;
    uint32_t parent; /* an earlier frame, or JM_TOP_LEVEL */
    uint64_t samples;
    double seconds;
    double joules; /* of the total; NaN without a sensor */
};

struct jm_result_sampling {
    double rate; /* per second of a thread's time on a CPU; 0 if nothing was sampled */
    uint64_t samples, lost_samples;
};

/* Beside these, every row saves its name, kind and energy, and a function its inclusive figures. */
extern const struct jm_fields jm_row_fields[JM_ROW_LISTS], jm_frame_fields, jm_sampling_fields;

/* The lists' keys in JSON, which are also the topics of their tables; and what one row is called.
 */
extern const char *const jm_row_list_keys[JM_ROW_LISTS], *const jm_row_nouns[JM_ROW_LISTS];

void jm_result_row_free(struct jm_result_row *row);
void jm_result_rows_free(struct jm_result_rows *rows);

#endif
