#include "result/curve.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

const char *const jm_curve_kind_names[JM_CURVE_KINDS] = {"power", "counter", "readings", "averages",
                                                         "region"};

static bool share_a_grain(const struct jm_span *last, double begin, double end, double grain)
{
    return last->end - last->begin < grain && end - begin < grain &&
           floor(last->begin / grain) == floor(begin / grain);
}

bool jm_curve_absorbs(const struct jm_curve *curve, double begin, double end)
{
    return curve->spans.count > 0 &&
           share_a_grain(&curve->spans.at[curve->spans.count - 1], begin, end, curve->grain);
}

/* A long call arrives as several intervals, and a parent's as those of its children. */
static bool is_same_call(const struct jm_span *last, const struct jm_span *next)
{
    const double sliver = 1e-4;
    double length = next->end - next->begin, last_length = last->end - last->begin;
    if (next->begin == last->begin && next->end == last->end)
        return true;
    return next->begin < last->end + 1e-7 && next->begin > last->end - sliver &&
           (jm_min(length, last_length) < sliver ||
            fabs(next->weight / length - last->weight / last_length) < 0.02);
}

static void merge(struct jm_span *into, const struct jm_span *added)
{
    float part = added->weight / (into->weight + added->weight);
    into->begin = jm_min(into->begin, added->begin);
    into->end = jm_max(into->end, added->end);
    into->weight += added->weight;
    into->mean += part * (added->mean - into->mean);
    into->least = added->least < into->least ? added->least : into->least;
    into->most = added->most > into->most ? added->most : into->most;
    if (isnan(into->uncertainty))
        into->uncertainty = added->uncertainty;
    else if (!isnan(added->uncertainty))
        into->uncertainty += part * (added->uncertainty - into->uncertainty);
}

static int by_time(const void *left, const void *right)
{
    const struct jm_span *a = left, *b = right;
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

void jm_curve_sort(struct jm_curve *curve)
{
    if (curve->kind == JM_CURVE_REGION && curve->spans.count > 1)
        qsort(curve->spans.at, curve->spans.count, sizeof *curve->spans.at, by_time);
}

/* Grains are powers of two, so that a coarser one never cuts through a finer. */
static void thin(struct jm_curve *curve, size_t wanted)
{
    struct jm_span *spans = curve->spans.at;
    jm_curve_sort(curve);
    while (curve->spans.count > wanted) {
        size_t kept = 1;
        curve->grain = jm_max(2 * curve->grain, 0x1p-16);
        for (size_t i = 1; i < curve->spans.count; i++) {
            if (share_a_grain(&spans[kept - 1], spans[i].begin, spans[i].end, curve->grain))
                merge(&spans[kept - 1], &spans[i]);
            else
                spans[kept++] = spans[i];
        }
        curve->spans.count = kept;
    }
}

int jm_curve_add(struct jm_curve *curve, struct jm_span span, size_t most)
{
    if (!(span.weight > 0 && span.begin >= 0 && span.end >= span.begin && span.end < 1e12))
        return 0;
    if (curve->spans.count > 0) {
        struct jm_span *last = &curve->spans.at[curve->spans.count - 1];
        if (share_a_grain(last, span.begin, span.end, curve->grain) ||
            (curve->kind == JM_CURVE_REGION && is_same_call(last, &span))) {
            merge(last, &span);
            return 0;
        }
    }
    if (curve->spans.count >= most)
        thin(curve, most - most / 8);
    return JM_APPEND(curve->spans, span);
}
