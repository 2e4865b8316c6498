/*
 * What a profile does at each edge besides reading the clock: reading gauges, waiting for the GPU
 * and recording calls. Any of these takes the edges off the fast path.
 */
#ifndef JM_PROFILE_HOOKS_H
#define JM_PROFILE_HOOKS_H

#include "profile/calls.h"
#include "profile/region.h"
#include "session/gauge.h"
#include "session/session.h"
#include "session/thread.h"

/* Each takes room in the totals of every path. */
enum { JM_MAX_UNITS = 16 };

/* Makes the GPU finish its work. */
struct jm_synchroniser {
    void (*hook)(void *arg); /* NULL for the CUDA driver's own way */
    void *arg;
};

/* The OpenMP runtime's omp_get_level() and omp_get_ancestor_thread_num(): see teams.h. */
struct jm_openmp {
    int (*level)(void);
    int (*ancestor_thread)(int level);
};

/*
 * The functions that change it must not be called at once, but any thread may be at an edge
 * meanwhile. So nothing that an edge may be using is changed or freed before jm_hooks_free().
 */
struct jm_hooks {
    _Atomic(struct jm_session *) session;
    bool is_internal;                      /* the library makes the edges, and not the host */
    struct jm_gauge gauges[JM_MAX_GAUGES]; /* they own their strings */
    atomic_size_t gauge_count;
    const struct jm_region *units[JM_MAX_UNITS]; /* of work: names are kept as those of regions */
    atomic_size_t unit_count;
    _Atomic(const struct jm_synchroniser *) synchroniser;
    JM_ARRAY(struct jm_synchroniser *) synchronisers; /* each that was ever set */
    struct jm_openmp openmp; /* NULL unless teams are followed. Set before the first lane */
    size_t most_calls;
    _Atomic(struct jm_call_log *) calls; /* NULL unless they are recorded */
};

void jm_hooks_free(struct jm_hooks *hooks);

/* In a forked child: keeps the settings, and forgets the calls of the parent. */
void jm_hooks_adopt(struct jm_hooks *hooks, struct jm_pool *pool);

/* Copies the gauge's strings. */
int jm_hooks_add_gauge(struct jm_hooks *hooks, struct jm_gauge gauge);

/* -1 if there is none. */
int jm_hooks_find_gauge(const struct jm_hooks *hooks, const char *name);

/* The number of a unit of work, or -1 if there is none. It takes no lock. */
int jm_hooks_find_unit(const struct jm_hooks *hooks, const char *name);

/* The same, but adds it if need be. */
int jm_hooks_add_unit(struct jm_hooks *hooks, const char *name);

/* Copies the synchroniser. NULL removes it. */
int jm_hooks_set_synchroniser(struct jm_hooks *hooks, const struct jm_synchroniser *wanted);

int jm_hooks_log_calls(struct jm_hooks *hooks, struct jm_pool *pool, size_t most);

/* Whether an edge needs more than the cycle counter. */
bool jm_hooks_are_slow(const struct jm_hooks *hooks);

/* At an edge. Returns whether the GPU was made to finish this thread's work. */
bool jm_hooks_synchronise(struct jm_hooks *hooks, const struct jm_thread *thread);

#endif
