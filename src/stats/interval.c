#include "stats/interval.h"

#include "base/number.h"

double jm_student_95(double freedom)
{
    static const double exact[] = {INFINITY, 12.706, 4.303, 3.182, 2.776};
    if (freedom < 5)
        return exact[(size_t)jm_max(0, freedom)];
    /* Fisher's expansion, which is good to three digits from here on. */
    return 1.959964 +
           (2.372271 + (2.822499 + (2.555850 + 1.589534 / freedom) / freedom) / freedom) / freedom;
}

struct jm_quantity jm_mean_of(const struct jm_moments *samples)
{
    double count = (double)samples->count;
    if (count == 0)
        return JM_MISSING;
    double error = sqrt(samples->sum_square_deviation / (count - 1) / count);
    return (struct jm_quantity){samples->total / count,
                                count > 1 ? jm_student_95(count - 1) * error : NAN, 0};
}

struct jm_quantity jm_paired_change(const struct jm_quantity *first,
                                    const struct jm_quantity *other, size_t count)
{
    double first_sum = 0, other_sum = 0, own_squares = 0;
    uint32_t flags = 0;
    for (size_t i = 0; i < count; i++) {
        first_sum += first[i].value;
        other_sum += other[i].value;
        flags |= first[i].flags | other[i].flags;
    }
    if (!(first_sum > 0) || isnan(other_sum))
        return JM_MISSING;
    double ratio = other_sum / first_sum;
    struct jm_moments misfits = {0};
    for (size_t i = 0; i < count; i++) {
        jm_moments_add(&misfits, other[i].value - ratio * first[i].value);
        own_squares += jm_square(other[i].uncertainty) + jm_square(ratio * first[i].uncertainty);
    }
    double scatter = jm_mean_of(&misfits).uncertainty * (double)count;
    return (struct jm_quantity){ratio - 1,
                                count > 1 ? jm_max(scatter, sqrt(own_squares)) / first_sum : NAN,
                                flags & ~JM_MODEL_FLAGS};
}

struct jm_quantity jm_quantity_product(struct jm_quantity a, struct jm_quantity b)
{
    return (struct jm_quantity){a.value * b.value,
                                hypot(a.uncertainty * b.value, b.uncertainty * a.value),
                                a.flags | b.flags};
}

struct jm_quantity jm_quantity_ratio(struct jm_quantity a, struct jm_quantity b)
{
    if (!(b.value > 0))
        return JM_MISSING;
    struct jm_quantity ratio = jm_quantity_product(
        a, (struct jm_quantity){1 / b.value, b.uncertainty / jm_square(b.value), b.flags});
    ratio.flags &= ~(a.flags & b.flags & JM_MODEL_FLAGS);
    return ratio;
}
