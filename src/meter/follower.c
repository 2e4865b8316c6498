#include "meter/follower.h"

enum { PLACES_FOR_PENDING = JM_FOLLOWED_CALLS - 2 };

/*
 * Once half the places are taken, a cycle gets one only if the free places would last this many
 * seconds at its length. So a burst of short cycles leaves room for a long one that follows.
 */
static const double RESERVED_SECONDS = 0.1;

void jm_follower_clear(struct jm_follower *follower)
{
    follower->pending.count = follower->placed = 0;
    for (size_t place = 0; place < JM_FOLLOWED_CALLS; place++)
        follower->begins[place] = INFINITY;
}

int jm_follower_take(struct jm_follower *follower, jm_energy_cycles *ended)
{
    int status = JM_RESERVE(follower->pending, follower->pending.count + ended->count);
    for (size_t i = 0; i < ended->count && status == 0; i++) {
        struct jm_energy_cycle cycle = ended->at[i];
        size_t vacant = PLACES_FOR_PENDING - follower->placed;
        cycle.has_place = vacant > follower->placed ||
                          (cycle.end - cycle.begin) * (double)vacant > RESERVED_SECONDS;
        follower->placed += cycle.has_place;
        follower->pending.at[follower->pending.count++] = cycle;
    }
    ended->count = 0;
    return status;
}

int jm_follower_place(const struct jm_follower *follower, double begin)
{
    for (int place = 0; place < JM_FOLLOWED_CALLS && isfinite(begin); place++) {
        if (follower->begins[place] == begin)
            return place;
    }
    return -1;
}

/* A cycle stays in its place, since its account there already has what is settled of it. */
void jm_follower_follow(struct jm_follower *follower, struct jm_measurement *measurement,
                        const struct jm_energy_cycle *last, double open_begin)
{
    struct {
        double begin, end;
    } wanted[JM_FOLLOWED_CALLS] = {{last->begin, last->end}, {open_begin, INFINITY}};
    size_t count = 2;
    for (const struct jm_energy_cycle *cycle = follower->pending.at;
         cycle < JM_END(follower->pending); cycle++) {
        if (cycle->has_place) {
            wanted[count].begin = cycle->begin;
            wanted[count++].end = cycle->end;
        }
    }
    for (int place = 0; place < JM_FOLLOWED_CALLS; place++) {
        size_t i = 0;
        while (i < count && wanted[i].begin != follower->begins[place])
            i++;
        if (i == count && isfinite(follower->begins[place])) {
            follower->begins[place] = INFINITY;
            jm_measurement_follow(measurement, place, INFINITY, INFINITY);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(wanted[i].begin))
            continue;
        int place = jm_follower_place(follower, wanted[i].begin);
        for (int vacant = 0; place < 0; vacant++)
            place = isfinite(follower->begins[vacant]) ? -1 : vacant;
        follower->begins[place] = wanted[i].begin;
        jm_measurement_follow(measurement, place, wanted[i].begin, wanted[i].end);
    }
}

void jm_follower_release(struct jm_follower *follower, size_t count)
{
    for (size_t i = 0; i < count; i++)
        follower->placed -= follower->pending.at[i].has_place;
    JM_DROP_FIRST(follower->pending, count);
}
