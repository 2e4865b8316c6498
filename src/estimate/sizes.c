#include "estimate/sizes.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* A key is shifted out of a lane's 64 bits of history after 21 more, which is about a layer. */
    BITS_PER_KEY = 3,
    /* Lanes beyond these share a history. */
    LANES = 64,
    /* Work in random order makes a new place with nearly every call, so their number is bounded. */
    MOST_PLACES = UINT16_MAX,
    MOST_KEPT_PLACES = 1 << 14,
    NO_PLACE = MOST_PLACES,
    CALLS_WORTH_KEEPING = 3
};

/* Multiplying by this spreads a number over the high bits. */
static const uint64_t GOLDEN = 0x9E3779B97F4A7C15U;

/* No power follows a line over more than a factor of e² in length. */
static const double MOST_SIZE = 2;

struct tally {
    struct jm_place place;
    uint32_t calls; /* of which `place` has the mean; 0 if an earlier epoch has fixed that */
};

struct sizer {
    struct jm_mesh *mesh;
    JM_ARRAY(struct tally) tallies;
    struct jm_index index;
    uint64_t histories[LANES];
    int status;
};

static void add_tally(struct sizer *sizer, struct tally tally)
{
    if (JM_APPEND(sizer->tallies, tally) != 0 ||
        jm_index_add(&sizer->index, tally.place.hash, sizer->tallies.count - 1) != 0)
        sizer->status = -ENOMEM;
}

/* Kernels take whichever lane is free, so only their common order says anything. */
static uint32_t hash_of_place(struct sizer *sizer, const struct jm_interval *call)
{
    const struct jm_epoch *epoch = sizer->mesh->epoch;
    uint64_t *history = &sizer->histories[epoch->options->divides_power ? 0 : call->lane % LANES];
    uint64_t key = epoch->timeline->paths.at[call->path].key * GOLDEN;
    *history = *history << BITS_PER_KEY ^ key ^ key >> 32;
    return (uint32_t)(*history * GOLDEN >> 32);
}

/* Returns the number of the call's tally, or NO_PLACE. */
static uint16_t count_call(struct sizer *sizer, const struct jm_interval *call, float log_seconds)
{
    uint32_t hash = hash_of_place(sizer, call), found;
    if (sizer->tallies.count > 0 && jm_index_next(&sizer->index, hash, &(size_t){0}, &found)) {
        struct tally *tally = &sizer->tallies.at[found];
        if (tally->calls > 0)
            tally->place.log_seconds +=
                (log_seconds - tally->place.log_seconds) / (float)++tally->calls;
        return (uint16_t)found;
    }
    if (sizer->tallies.count == MOST_PLACES)
        return NO_PLACE;
    add_tally(sizer, (struct tally){{hash, log_seconds}, 1});
    return (uint16_t)(sizer->tallies.count - 1);
}

static bool has_length(const struct jm_mesh *mesh, const struct jm_interval *interval)
{
    return jm_mesh_includes(mesh, interval) && interval->fraction == 1 &&
           interval->end > interval->begin &&
           !jm_timeline_is_waiting(mesh->epoch->timeline, interval->lane);
}

static void size_calls(struct sizer *sizer, uint16_t *places, size_t count)
{
    struct jm_mesh *mesh = sizer->mesh;
    struct jm_ledger *ledger = mesh->epoch->ledger;
    const struct jm_interval *calls = &mesh->epoch->timeline->intervals.at[mesh->first_interval];
    for (size_t i = 0; i < count && sizer->status == 0; i++) {
        places[i] = NO_PLACE;
        if (has_length(mesh, &calls[i])) {
            mesh->sizes[i] = logf((float)(calls[i].end - calls[i].begin));
            places[i] = count_call(sizer, &calls[i], mesh->sizes[i]);
        }
    }
    for (size_t i = 0; i < count && sizer->status == 0; i++) {
        if (places[i] == NO_PLACE) {
            mesh->sizes[i] = 0;
            continue;
        }
        double size = jm_clamp(mesh->sizes[i] - sizer->tallies.at[places[i]].place.log_seconds,
                               -MOST_SIZE, MOST_SIZE);
        double seconds = calls[i].end - calls[i].begin;
        uint32_t key = mesh->activities.at[ledger->paths.at[calls[i].path].activity].key;
        mesh->sizes[i] = (float)size;
        mesh->activities.at[key].size_squares += seconds * size * size;
        ledger->size_squares += seconds * size * size;
        ledger->sized_seconds += seconds;
    }
}

/* A meter has one path, whose calls are each given a figure. A benchmark repeats the same work. */
static bool may_have_sizes(const struct jm_epoch *epoch)
{
    const struct jm_fit_options *options = epoch->options;
    return !epoch->quiet && !options->is_sampled && !options->is_warmed_up && options->bins == 0 &&
           epoch->timeline->paths.count > 2;
}

/* A place's usual length is set once, since the columns' meaning rests on it. */
int jm_mesh_find_sizes(struct jm_mesh *mesh)
{
    struct jm_ledger *ledger = mesh->epoch->ledger;
    struct sizer sizer = {.mesh = mesh};
    size_t count = mesh->end_interval - mesh->first_interval;
    if (count == 0 || !may_have_sizes(mesh->epoch))
        return 0;
    uint16_t *places = malloc(count * sizeof *places);
    sizer.status = places && JM_TAKE(&mesh->arena, mesh->sizes, count) ? 0 : -ENOMEM;
    for (size_t i = 0; i < ledger->places.count && sizer.status == 0; i++)
        add_tally(&sizer, (struct tally){ledger->places.at[i], 0});
    size_calls(&sizer, places, count);
    for (size_t i = 0; i < sizer.tallies.count && sizer.status == 0; i++) {
        if (sizer.tallies.at[i].calls >= CALLS_WORTH_KEEPING &&
            ledger->places.count < MOST_KEPT_PLACES)
            sizer.status = JM_APPEND(ledger->places, sizer.tallies.at[i].place);
    }
    free(places);
    free(sizer.tallies.at);
    jm_index_free(&sizer.index);
    return sizer.status;
}
