/* Symmetric positive definite matrices, dense or banded, and their Cholesky factors L L'. */
#ifndef JM_ESTIMATE_MATRIX_H
#define JM_ESTIMATE_MATRIX_H

#include "base/array.h"

#include <stdint.h>

/* The hottest loops are also built for wider vectors. They add in the same order, and so agree. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#define JM_WIDE_LOOPS __attribute__((target_clones("avx2", "default")))
#else
#define JM_WIDE_LOOPS
#endif

double jm_dot(const double *a, const double *b, size_t count);
void jm_add_scaled(double *sum, const double *added, double factor, size_t count);

/*
 * A panel is one element from each of 16 vectors, and an array of panels is those vectors. Solving
 * for them side by side reads the matrix only once.
 */
enum { JM_PANEL = 16 };

struct jm_panel {
    double of[JM_PANEL];
};

/*
 * Four of a panel's values. Given plain loops, gcc vectorises the loop around them instead, and
 * spends most of its time in shuffles.
 */
typedef double jm_quad __attribute__((vector_size(32), aligned(8), may_alias));

static inline void jm_panel_add(struct jm_panel *restrict sum,
                                const struct jm_panel *restrict added, double factor)
{
    for (int i = 0; i < JM_PANEL; i += 4)
        *(jm_quad *)&sum->of[i] += factor * *(const jm_quad *)&added->of[i];
}

static inline double jm_panel_dot(const struct jm_panel *a, const struct jm_panel *b)
{
    jm_quad sums = {0};
    for (int i = 0; i < JM_PANEL; i += 4)
        sums += *(const jm_quad *)&a->of[i] * *(const jm_quad *)&b->of[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* Each value is `size` or its negative. For estimating a variance these do as well as normal ones.
 */
struct jm_panel jm_panel_random_signs(uint64_t *random, double size);

/*
 * The lower triangle, by rows. Row k is stored from column first[k] on, and first[] never falls.
 * A dense matrix has every first[k] at 0. All zero is an empty one.
 */
struct jm_matrix {
    size_t size;
    JM_ARRAY(uint32_t) first;
    JM_ARRAY(size_t) start;
    JM_ARRAY(double) values;
};

/* Row k, to be indexed by column, from first[k] to k. */
static inline double *jm_matrix_row(const struct jm_matrix *matrix, size_t k)
{
    return matrix->values.at + matrix->start.at[k];
}

/* Makes it all zero. `first` may be NULL for a dense one, and is lowered where it would fall. */
int jm_matrix_lay_out(struct jm_matrix *matrix, size_t size, const uint32_t *first);
void jm_matrix_free(struct jm_matrix *matrix);

/* Adds weight v v', where v has these `count` values from index `first` on. */
void jm_matrix_add_outer(struct jm_matrix *matrix, const double *values, size_t first, size_t count,
                         double weight);

/* v' M v, for such a v. */
double jm_matrix_quadratic(const struct jm_matrix *matrix, const double *values, size_t first,
                           size_t count);

/*
 * Replaces the matrix by L, and returns the logarithm of its determinant. `scratch` is NULL, or for
 * a dense matrix a panel of its size, which makes a large one several times faster.
 */
double jm_matrix_factor(struct jm_matrix *matrix, struct jm_panel *scratch);

/* These replace v by the solution x of L x = v, or of L' x = v. */
void jm_solve_lower(const struct jm_matrix *factor, double *vector);
void jm_solve_upper(const struct jm_matrix *factor, double *vector);
void jm_solve_lower_panel(const struct jm_matrix *factor, struct jm_panel *vectors);
void jm_solve_upper_panel(const struct jm_matrix *factor, struct jm_panel *vectors);

/* The entries of (L L')^-1 that lie within the band, by Takahashi's recurrence. */
int jm_matrix_invert_band(const struct jm_matrix *factor, struct jm_matrix *inverse);

#endif
