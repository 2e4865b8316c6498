/* The lines that all the tables of kernels are made of. */
#ifndef JM_REPORT_KERNEL_TABLE_H
#define JM_REPORT_KERNEL_TABLE_H

#include "report/page.h"

struct jm_kernel_line {
    const char *name, *kind; /* the kind may be NULL */
    uint64_t calls;
    double seconds;
    struct jm_quantity energy;
    const struct jm_result_kernel *row; /* NULL for a sum */
};

typedef JM_ARRAY(struct jm_kernel_line) jm_kernel_lines;

struct jm_kernel_table {
    struct jm_layout layout;
    double whole_joules; /* of which the lines show their percentage */
};

struct jm_kernel_line jm_kernel_line_of(const struct jm_result_kernel *row, const char *name);
void jm_kernel_line_add(struct jm_kernel_line *sum, const struct jm_kernel_line *added);

void jm_kernel_table_start(struct jm_kernel_table *table, const char *heading);
void jm_kernel_table_line(struct jm_kernel_table *table, size_t depth,
                          const struct jm_kernel_line *line);

/*
 * Brings the `top` largest lines to the front, those that are resolved first, and replaces the
 * others by their sum. `whole` is the sum of them all, or is missing.
 */
void jm_kernel_lines_select(jm_kernel_lines *lines, size_t top, struct jm_quantity whole,
                            char (*rest_name)[32]);

#endif
