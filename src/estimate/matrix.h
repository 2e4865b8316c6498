/* Small dense symmetric matrices, n by n and row-major. Only the lower triangle is read. */
#ifndef JM_ESTIMATE_MATRIX_H
#define JM_ESTIMATE_MATRIX_H

#include <stddef.h>

/* Four sums at a time, which compilers will not do on their own for floating point. */
static inline double jm_dot(const double *a, const double *b, size_t n)
{
    double sums[4] = {0};
    size_t whole = n - n % 4;
    for (size_t i = 0; i < whole; i += 4) {
        for (size_t k = 0; k < 4; k++)
            sums[k] += a[i + k] * b[i + k];
    }
    for (size_t i = whole; i < n; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static inline void jm_add_scaled(double *restrict sum, const double *restrict term, double factor,
                                 size_t n)
{
    for (size_t i = 0; i < n; i++)
        sum[i] += factor * term[i];
}

/* Adds factor * u u', where u has `length` entries that stand for rows `first` onwards. */
void jm_add_outer(double *matrix, size_t n, const double *u, size_t first, size_t length,
                  double factor);

/* u' matrix u, with u as above. */
double jm_quadratic(const double *matrix, size_t n, const double *u, size_t first, size_t length);

/* Replaces a positive definite matrix by its Cholesky factor L. */
void jm_cholesky(double *matrix, size_t n);

/* Replace `vector` by L^-1 vector and by L'^-1 vector. */
void jm_solve_lower(const double *factor, size_t n, double *vector);
void jm_solve_upper(const double *factor, size_t n, double *vector);

/* The whole inverse of L L'. `scratch` is another n by n matrix. */
void jm_cholesky_inverse(const double *factor, size_t n, double *inverse, double *scratch);

#endif
