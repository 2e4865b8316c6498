#include "estimate/matrix.h"

#include "base/number.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

/* A pivot below this part of its diagonal is rounding error, and could turn out negative. */
static const double LEAST_PIVOT = 1e-13;

/* Tails that decay along a band would reach the subnormal numbers, which are very slow. */
static const double NEGLIGIBLE = 1e-100;

/* Several sums, since the compiler may not reorder one. */
static inline double dot(const double *a, const double *b, size_t count)
{
    double sums[8] = {0};
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        for (size_t lane = 0; lane < 8; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    }
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) +
           ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

double jm_dot(const double *a, const double *b, size_t count)
{
    return dot(a, b, count);
}

void jm_add_scaled(double *sum, const double *added, double factor, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sum[i] += factor * added[i];
}

struct jm_panel jm_panel_random_signs(uint64_t *random, double size)
{
    struct jm_panel panel;
    uint64_t signs = (uint64_t)(jm_random(random) * 0x1p32);
    for (size_t i = 0; i < JM_PANEL; i++)
        panel.of[i] = size * ((double)(signs >> i & 1) * 2 - 1);
    return panel;
}

int jm_matrix_lay_out(struct jm_matrix *matrix, size_t size, const uint32_t *first)
{
    if (JM_RESERVE(matrix->first, size + 1) != 0 || JM_RESERVE(matrix->start, size + 1) != 0)
        return -ENOMEM;
    uint32_t lowest = UINT32_MAX;
    for (size_t k = size; k-- > 0;) {
        uint32_t wanted = first ? first[k] : 0;
        matrix->first.at[k] = lowest = wanted < lowest ? wanted : lowest;
    }
    /* Each earlier row holds at least one value, so no start lies before the array. */
    size_t count = 0;
    for (size_t k = 0; k < size; k++) {
        matrix->start.at[k] = count - matrix->first.at[k];
        count += k + 1 - matrix->first.at[k];
    }
    matrix->size = size;
    matrix->values.count = 0;
    return JM_EXTEND(matrix->values, count + 1);
}

void jm_matrix_free(struct jm_matrix *matrix)
{
    free(matrix->first.at);
    free(matrix->start.at);
    free(matrix->values.at);
    *matrix = (struct jm_matrix){0};
}

void jm_matrix_add_outer(struct jm_matrix *matrix, const double *values, size_t first, size_t count,
                         double weight)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i] != 0)
            jm_add_scaled(jm_matrix_row(matrix, first + i) + first, values, weight * values[i],
                          i + 1);
    }
}

double jm_matrix_quadratic(const struct jm_matrix *matrix, const double *values, size_t first,
                           size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const double *row = jm_matrix_row(matrix, first + i) + first;
        if (values[i] != 0)
            sum += values[i] * (2 * dot(row, values, i) + row[i] * values[i]);
    }
    return sum;
}

/* The part of a panel's worth of rows that lies to the left of them all, solved side by side. */
static inline void factor_left_part(struct jm_matrix *matrix, size_t first_row,
                                    struct jm_panel *panel)
{
    struct jm_matrix above = *matrix;
    size_t lanes = matrix->size - first_row < JM_PANEL ? matrix->size - first_row : JM_PANEL;
    above.size = first_row;
    for (size_t i = 0; i < lanes * first_row; i++)
        panel[i / lanes].of[i % lanes] = jm_matrix_row(matrix, first_row + i % lanes)[i / lanes];
    jm_solve_lower_panel(&above, panel);
    for (size_t i = 0; i < lanes * first_row; i++)
        jm_matrix_row(matrix, first_row + i % lanes)[i / lanes] = panel[i / lanes].of[i % lanes];
}

JM_WIDE_LOOPS double jm_matrix_factor(struct jm_matrix *matrix, struct jm_panel *scratch)
{
    double log_determinant = 0;
    for (size_t k = 0; k < matrix->size; k++) {
        size_t first = matrix->first.at[k];
        double *row = jm_matrix_row(matrix, k);
        if (scratch && k % JM_PANEL == 0)
            factor_left_part(matrix, k, scratch);
        for (size_t j = scratch ? k - k % JM_PANEL : first; j < k; j++) {
            const double *above = jm_matrix_row(matrix, j);
            row[j] = (row[j] - dot(row + first, above + first, j - first)) / above[j];
        }
        double pivot = row[k] - dot(row + first, row + first, k - first);
        pivot = jm_max(pivot, LEAST_PIVOT * row[k] + NEGLIGIBLE);
        row[k] = sqrt(pivot);
        log_determinant += log(pivot);
    }
    return log_determinant;
}

void jm_solve_lower(const struct jm_matrix *factor, double *vector)
{
    for (size_t k = 0; k < factor->size; k++) {
        size_t first = factor->first.at[k];
        const double *row = jm_matrix_row(factor, k);
        vector[k] = (vector[k] - dot(row + first, vector + first, k - first)) / row[k];
    }
}

void jm_solve_upper(const struct jm_matrix *factor, double *vector)
{
    for (size_t k = factor->size; k-- > 0;) {
        size_t first = factor->first.at[k];
        const double *row = jm_matrix_row(factor, k);
        vector[k] /= row[k];
        jm_add_scaled(vector + first, row + first, -vector[k], k - first);
    }
}

/* Adding and taking away a tiny number rounds anything far tinier to zero. */
static inline void divide(struct jm_panel *panel, double divisor)
{
    double factor = 1 / divisor;
    for (int i = 0; i < JM_PANEL; i += 4) {
        jm_quad *values = (jm_quad *)&panel->of[i];
        *values = (*values * factor + NEGLIGIBLE) - NEGLIGIBLE;
    }
}

JM_WIDE_LOOPS void jm_solve_lower_panel(const struct jm_matrix *factor, struct jm_panel *vectors)
{
    for (size_t k = 0; k < factor->size; k++) {
        const double *row = jm_matrix_row(factor, k);
        struct jm_panel sum = vectors[k];
        for (size_t j = factor->first.at[k]; j < k; j++)
            jm_panel_add(&sum, &vectors[j], -row[j]);
        divide(&sum, row[k]);
        vectors[k] = sum;
    }
}

JM_WIDE_LOOPS void jm_solve_upper_panel(const struct jm_matrix *factor, struct jm_panel *vectors)
{
    for (size_t k = factor->size; k-- > 0;) {
        const double *row = jm_matrix_row(factor, k);
        divide(&vectors[k], row[k]);
        struct jm_panel solved = vectors[k];
        for (size_t j = factor->first.at[k]; j < k; j++)
            jm_panel_add(&vectors[j], &solved, -row[j]);
    }
}

/* Z[i][j] = ([i = j] / L[j][j] - sum over k > j of Z[i][k] L[k][j]) / L[j][j], for i >= j. */
int jm_matrix_invert_band(const struct jm_matrix *factor, struct jm_matrix *inverse)
{
    size_t size = factor->size, end = size;
    double *column = calloc(2 * size + 1, sizeof *column);
    if (!column || jm_matrix_lay_out(inverse, size, factor->first.at) != 0) {
        free(column);
        return -ENOMEM;
    }
    double *product = column + size;
    for (size_t j = size; j-- > 0;) {
        while (factor->first.at[end - 1] > j)
            end--;
        for (size_t i = j + 1; i < end; i++) {
            const double *row = jm_matrix_row(inverse, i);
            column[i] = jm_matrix_row(factor, i)[j];
            product[i] = dot(row + j + 1, column + j + 1, i - j);
            jm_add_scaled(product + j + 1, row + j + 1, column[i], i - j - 1);
        }
        double pivot = jm_matrix_row(factor, j)[j];
        for (size_t i = j + 1; i < end; i++)
            jm_matrix_row(inverse, i)[j] = -product[i] / pivot;
        jm_matrix_row(inverse, j)[j] =
            (1 + dot(product + j + 1, column + j + 1, end - j - 1)) / (pivot * pivot);
    }
    free(column);
    return 0;
}
