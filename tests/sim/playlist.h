/* A timeline of kernels for sim-player, and what they truly took when it played them. */
#ifndef SIM_PLAYLIST_H
#define SIM_PLAYLIST_H

#include "sim/cuda.h"

/* A kernel's name, or a range's path such as "step/forward". */
struct sim_label {
    char *text;
    double part; /* of the way from the card's idle power to its limit, unless a row gives watts */
    double longer, hungrier; /* the parts by which a name's calls differ for the current batch */
    struct sim_tally tally;
    struct sim_label *older;
};

struct sim_row {
    struct sim_label *name, *range;
    enum sim_work_kind kind;
    double begin, end; /* from the first begin */
    unsigned stream;
    double watts; /* 0 if the file gives none */
};

struct sim_playlist {
    struct sim_row *rows; /* in the order in which they begin */
    size_t count;
    struct sim_label *names, *ranges;
};

/*
 * Reads a CSV file of `name,start,end,stream[,range[,watts]]`, in seconds. Without that column all
 * is in the range "step". Each name draws a power from `random`. Failures end the program.
 */
void sim_playlist_read(struct sim_playlist *list, const char *path, uint64_t *random);
void sim_playlist_free(struct sim_playlist *list);

/* Finds or adds a range, and those around it. */
struct sim_label *sim_playlist_range(struct sim_playlist *list, const char *path);

/* Writes `kind,name,calls,seconds,joules`, where the kind is "kernel" or "range". */
void sim_playlist_write_truth(const struct sim_playlist *list, const char *path);

#endif
