#include "meter/batches.h"

#include "base/number.h"
#include "estimate/tuning.h"

/* With more than this waiting for a silent channel, the oldest are settled without it. */
enum { MAX_WAITING = 1 << 17 };

int jm_batch_list_add_cycle(jm_batch_list *list, double begin, double end)
{
    if ((list->count == 0 || end - list->at[list->count - 1].begin > jm_tuning.finest_slice) &&
        JM_APPEND(*list, (struct jm_batch){.begin = begin}) != 0)
        return -ENOMEM;
    struct jm_batch *batch = &list->at[list->count - 1];
    batch->end = end;
    jm_moments_add(&batch->seconds, end - begin);
    return 0;
}

int jm_batches_add(struct jm_batches *batches, const jm_batch_list *finished, double open_begin)
{
    for (size_t i = 0; i < finished->count; i++) {
        struct jm_batch batch = finished->at[i];
        batch.joules = batch.begin == batches->open_begin ? batches->open_joules : 0;
        if (JM_APPEND(batches->waiting, batch) != 0)
            return -ENOMEM;
    }
    if (open_begin != batches->open_begin)
        batches->open_joules = 0;
    batches->open_begin = open_begin;
    return 0;
}

static size_t count_ended(const jm_batch_list *list, double time)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->at[middle].end > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void jm_batches_take_piece(void *arg, const struct jm_piece *piece)
{
    struct jm_batches *batches = arg;
    for (size_t i = count_ended(&batches->waiting, piece->begin);
         i < batches->waiting.count && batches->waiting.at[i].begin < piece->end; i++) {
        struct jm_batch *batch = &batches->waiting.at[i];
        double seconds = jm_overlap(batch->begin, batch->end, piece->begin, piece->end);
        if (seconds > 0)
            batch->joules +=
                piece->region_watts * batch->seconds.total * seconds / (batch->end - batch->begin);
    }
    batches->open_joules +=
        piece->region_watts * jm_overlap(batches->open_begin, INFINITY, piece->begin, piece->end);
}

void jm_batches_settle(struct jm_batches *batches, double time)
{
    size_t count = count_ended(&batches->waiting, time);
    if (batches->waiting.count - count > MAX_WAITING)
        count = batches->waiting.count - MAX_WAITING / 2;
    for (size_t i = 0; i < count; i++) {
        const struct jm_batch *batch = &batches->waiting.at[i];
        struct jm_moments joules = jm_moments_scaled(
            batch->seconds, batch->seconds.total > 0 ? batch->joules / batch->seconds.total : 0);
        jm_moments_merge(&batches->joules, &joules);
    }
    JM_DROP_FIRST(batches->waiting, count);
}

double jm_batches_joules(const struct jm_batches *batches, double begin, double end)
{
    size_t index = count_ended(&batches->waiting, begin);
    if (index == batches->waiting.count || batches->waiting.at[index].begin > begin)
        return 0;
    const struct jm_batch *batch = &batches->waiting.at[index];
    return batch->joules * (end - begin) / batch->seconds.total;
}

double jm_batches_total(const struct jm_batches *batches)
{
    double joules = batches->joules.total;
    for (size_t i = 0; i < batches->waiting.count; i++)
        joules += batches->waiting.at[i].joules;
    return joules;
}

int jm_batches_copy(struct jm_batches *copy, const struct jm_batches *batches)
{
    *copy = *batches;
    return JM_DUPLICATE(copy->waiting);
}
