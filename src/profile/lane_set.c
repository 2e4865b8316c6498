#include "profile/lane_set.h"

#include "profile/loans.h"

#include <stdlib.h>

int jm_lane_set_add(struct jm_lane_set *set, struct jm_lane *lane,
                    const struct jm_thread_state *thread, uint32_t number)
{
    if (JM_POOL_RESERVE(&set->source.paths->pool, set->readers, set->readers.count + 1) != 0)
        return -ENOMEM;
    set->readers.at[set->readers.count++] =
        (struct jm_lane_reader){&set->source, lane, thread, number, 0, {0}};
    return 0;
}

void jm_lane_set_free(struct jm_lane_set *set)
{
    struct jm_pool *pool = &set->source.paths->pool;
    for (size_t i = 0; i < set->readers.count; i++)
        jm_lane_reader_free(&set->readers.at[i]);
    JM_POOL_GIVE_BACK(pool, set->readers);
    JM_POOL_GIVE_BACK(pool, set->retired);
    free(set->source.imported.at);
    *set = (struct jm_lane_set){.source.paths = set->source.paths};
}

static int update(struct jm_lane_set *set, struct jm_lane_reader *reader)
{
    uint64_t last_edge = JM_LOAD(reader->lane->last_edge);
    set->last_edge = last_edge > set->last_edge ? last_edge : set->last_edge;
    return jm_lane_reader_update(reader);
}

int jm_lane_set_update(struct jm_lane_set *set)
{
    int status = 0;
    for (size_t i = 0; i < set->readers.count && status == 0; i++)
        status = update(set, &set->readers.at[i]);
    return status;
}

bool jm_lane_set_has_moved(const struct jm_lane_set *set, uint64_t since)
{
    for (size_t i = 0; i < set->readers.count; i++) {
        if (JM_LOAD(set->readers.at[i].lane->last_edge) > since)
            return true;
    }
    return false;
}

int jm_lane_set_drain(struct jm_lane_set *set, struct jm_drain *drain, bool steers)
{
    int status = 0;
    drain->borrowed.count = 0;
    for (size_t i = 0; i < set->readers.count && status == 0; i++) {
        if (steers)
            JM_STORE(set->readers.at[i].lane->shortest_listed, drain->shortest_listed);
        status = jm_drain_lane(drain, &set->readers.at[i]);
    }
    return status == 0 ? jm_loans_settle(drain, set->readers.at, set->readers.count) : status;
}

int jm_path_totals_extend(jm_path_totals *totals, struct jm_paths *paths)
{
    if (JM_POOL_RESERVE(&paths->pool, *totals, paths->list.count) != 0)
        return -ENOMEM;
    while (totals->count < paths->list.count)
        totals->at[totals->count++] = (struct jm_totals){0};
    return 0;
}

void jm_lane_set_retire(struct jm_lane_set *set, uint64_t until,
                        void (*retired)(struct jm_lane *lane, void *arg), void *arg)
{
    size_t kept = 0;
    for (size_t i = 0; i < set->readers.count; i++) {
        struct jm_lane_reader *reader = &set->readers.at[i];
        uint64_t exited_at = reader->thread->exited_at;
        if (exited_at == 0 || exited_at >= until ||
            (!set->source.segment && JM_ACQUIRE(reader->lane->is_tied)) ||
            update(set, reader) != 0 ||
            jm_path_totals_extend(&set->retired, set->source.paths) != 0) {
            set->readers.at[kept++] = *reader;
            continue;
        }
        jm_totals_add_lane(set->retired.at, reader, until);
        jm_lane_reader_free(reader);
        retired(reader->lane, arg);
    }
    set->readers.count = kept;
}

void jm_lane_set_sum(struct jm_lane_set *set, uint64_t now, struct jm_totals *totals)
{
    for (size_t p = 0; p < set->retired.count; p++)
        jm_totals_add(&totals[p], &set->retired.at[p]);
    for (size_t i = 0; i < set->readers.count; i++)
        jm_totals_add_lane(totals, &set->readers.at[i], now);
}
