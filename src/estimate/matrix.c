#include "estimate/matrix.h"

#include "base/number.h"

#include <math.h>
#include <string.h>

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

/*
 * The products of a vector with `count` rows that lie `n` apart. Ours are so short that the start
 * and end of a loop cost as much as the rest, so four share one.
 */
static void dot_rows(const double *vector, const double *rows, size_t n, size_t length,
                     size_t count, double products[4])
{
    if (count < 4) {
        for (size_t r = 0; r < count; r++)
            products[r] = jm_dot(vector, &rows[r * n], length);
        return;
    }
    typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));
    pair sums[4] = {0};
    size_t i = 0;
    for (; i + 1 < length; i += 2) {
        for (size_t r = 0; r < 4; r++)
            sums[r] += *(const pair *)&vector[i] * *(const pair *)&rows[r * n + i];
    }
    for (size_t r = 0; r < 4; r++)
        products[r] = sums[r][0] + sums[r][1] + (i < length ? vector[i] * rows[r * n + i] : 0);
}

void jm_cholesky(double *matrix, size_t n)
{
    for (size_t j = 0; j < n; j++) {
        double *row = &matrix[j * n];
        /* Rounding can take a pivot below zero when variances differ by many orders. */
        row[j] = sqrt(jm_max(row[j] - jm_dot(row, row, j), 1e-14 * row[j] + 1e-300));
        double reciprocal = 1 / row[j], products[4];
        for (size_t i = j + 1; i < n; i += 4) {
            dot_rows(row, &matrix[i * n], n, j, n - i, products);
            for (size_t r = 0; r < 4 && i + r < n; r++)
                matrix[(i + r) * n + j] = (matrix[(i + r) * n + j] - products[r]) * reciprocal;
        }
    }
}

void jm_solve_lower(const double *factor, size_t n, double *vector)
{
    size_t first = 0;
    while (first < n && vector[first] == 0)
        first++;
    for (size_t i = first; i < n; i += 4) {
        double products[4];
        dot_rows(&vector[first], &factor[i * n + first], n, i - first, n - i, products);
        for (size_t r = 0; r < 4 && i + r < n; r++) {
            const double *row = &factor[(i + r) * n];
            for (size_t k = i; k < i + r; k++)
                products[r] += row[k] * vector[k];
            vector[i + r] = (vector[i + r] - products[r]) * (1 / row[i + r]);
        }
    }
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
    double products[4];
    /* Row j of scratch becomes column j of L^-1, which is zero above the diagonal. */
    memset(scratch, 0, n * n * sizeof *scratch);
    for (size_t i = 0; i < n; i++) {
        double reciprocal = 1 / factor[i * n + i];
        scratch[i * n + i] = reciprocal;
        for (size_t j = 0; j < i; j += 4) {
            dot_rows(&factor[i * n + j], &scratch[j * n + j], n, i - j, i - j, products);
            for (size_t r = 0; r < 4 && j + r < i; r++)
                scratch[(j + r) * n + i] = -reciprocal * products[r];
        }
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j += 4) {
            dot_rows(&scratch[i * n + i], &scratch[j * n + i], n, n - i, i + 1 - j, products);
            for (size_t r = 0; r < 4 && j + r <= i; r++)
                inverse[i * n + j + r] = inverse[(j + r) * n + i] = products[r];
        }
    }
}
