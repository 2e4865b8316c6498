#include "estimate/matrix.h"

#include "base/number.h"

#include <math.h>

void jm_add_outer(double *matrix, size_t n, const double *u, size_t first, size_t length,
                  double factor)
{
    for (size_t i = 0; i < length; i++) {
        if (u[i] != 0)
            jm_add_scaled(&matrix[(first + i) * n + first], u, factor * u[i], i + 1);
    }
}

double jm_quadratic(const double *matrix, size_t n, const double *u, size_t first, size_t length)
{
    double sum = 0;
    for (size_t i = 0; i < length; i++) {
        const double *row = &matrix[(first + i) * n + first];
        sum += u[i] * (2 * jm_dot(row, u, i) + row[i] * u[i]);
    }
    return sum;
}

static void solve_first_rows(const double *factor, size_t n, size_t rows, double *vector)
{
    size_t first = 0;
    while (first < rows && vector[first] == 0)
        first++;
    for (size_t i = first; i < rows; i++) {
        const double *row = &factor[i * n];
        vector[i] = (vector[i] - jm_dot(row + first, vector + first, i - first)) / row[i];
    }
}

void jm_cholesky(double *matrix, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        double *row = &matrix[i * n];
        solve_first_rows(matrix, n, i, row);
        /* Rounding can take a pivot below zero when variances differ by many orders. */
        row[i] = sqrt(jm_max(row[i] - jm_dot(row, row, i), 1e-14 * row[i] + 1e-300));
    }
}

void jm_solve_lower(const double *factor, size_t n, double *vector)
{
    solve_first_rows(factor, n, n, vector);
}

void jm_solve_upper(const double *factor, size_t n, double *vector)
{
    for (size_t i = n; i-- > 0;) {
        vector[i] /= factor[i * n + i];
        jm_add_scaled(vector, &factor[i * n], -vector[i], i);
    }
}

void jm_cholesky_inverse(const double *factor, size_t n, double *inverse, double *scratch)
{
    /* Row j of scratch becomes column j of L^-1, which is zero above the diagonal. */
    for (size_t i = 0; i < n; i++) {
        double reciprocal = 1 / factor[i * n + i];
        scratch[i * n + i] = reciprocal;
        for (size_t j = 0; j < i; j++)
            scratch[j * n + i] =
                -reciprocal * jm_dot(&factor[i * n + j], &scratch[j * n + j], i - j);
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++)
            inverse[i * n + j] = inverse[j * n + i] =
                jm_dot(&scratch[i * n + i], &scratch[j * n + i], n - i);
    }
}
