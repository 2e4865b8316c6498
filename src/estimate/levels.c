#include "estimate/levels.h"

#include "base/number.h"

#include <stdlib.h>

enum { BASE = JM_SPECIAL_ACTIVITIES, BUSY };

enum { FINE_ZONES = (JM_EDGE_SCALES - 1) * JM_REFINEMENT + 1 };

/* A column that this epoch could use, and that the ledger does not have yet. */
struct request {
    struct jm_column column;
    double seconds; /* for which it would apply; infinite if it is required */
    bool is_rare;
};

struct chooser {
    struct jm_mesh *mesh;
    struct jm_ledger *ledger;
    struct jm_index index; /* of the ledger's columns */
    JM_ARRAY(struct request) requests;
    size_t live;
    double *subtree_seconds;
    int status;
};

static uint32_t hash_of(struct jm_column column)
{
    return (column.subject * 0x9E3779B1U >> 7) + (uint32_t)column.term * 7919 + column.zone * 257;
}

static int find_column(const struct chooser *chooser, struct jm_column wanted)
{
    uint32_t item;
    for (size_t cursor = 0; jm_index_next(&chooser->index, hash_of(wanted), &cursor, &item);) {
        const struct jm_column *column = &chooser->ledger->columns.at[item];
        if (column->term == wanted.term && column->subject == wanted.subject &&
            column->zone == wanted.zone)
            return (int)item;
    }
    return -1;
}

static struct jm_column column_for(enum jm_term term, uint32_t subject, uint32_t zone)
{
    return (struct jm_column){term, subject, zone, 0};
}

static struct jm_column common_column(uint32_t subject)
{
    return column_for(subject == JM_PAUSE ? JM_SHORT_PAUSE : JM_COMMON, subject, 0);
}

/* Zones are numbered as if they were refined, so that refining them only adds columns. */
static struct jm_column zone_column(uint32_t key, struct jm_zones zones, uint32_t zone)
{
    return column_for(JM_EDGE, key,
                      zone / zones.count * FINE_ZONES +
                          zone % zones.count * (FINE_ZONES - 1) / (zones.count - 1));
}

static void request_column(struct chooser *chooser, struct jm_column column, double seconds,
                           bool is_rare)
{
    int found = find_column(chooser, column);
    column.used_in = chooser->ledger->epochs;
    if (found >= 0)
        chooser->ledger->columns.at[found] = column;
    else if (JM_APPEND(chooser->requests, (struct request){column, seconds, is_rare}) != 0)
        chooser->status = -ENOMEM;
}

/*
 * The longest zone reaches nearly to the middle of a call, and the shortest is barely visible in an
 * update.
 */
static struct jm_zones zones_for(double call_seconds, double spacing)
{
    double longest = jm_min(0.4 * call_seconds, 4 * spacing),
           shortest = jm_min(longest / 8, spacing / 16);
    return (struct jm_zones){(float)longest,
                             (float)pow(shortest / longest, 1.0 / (JM_EDGE_SCALES - 1)),
                             (float)call_seconds, JM_EDGE_SCALES};
}

/* A key's zones are set once, since its columns mean the first and last so many seconds. */
static void choose_zones(struct chooser *chooser)
{
    const struct jm_epoch *epoch = chooser->mesh->epoch;
    struct jm_mesh_activity *activities = chooser->mesh->activities.at;
    for (int chosen = 0; chosen < JM_SHAPED_KEYS; chosen++) {
        struct jm_mesh_activity *best = NULL;
        for (struct jm_mesh_activity *activity = activities;
             activity < activities + chooser->mesh->activities.count; activity++) {
            if (activity->zones.longest == 0 && activity->long_calls > 0 &&
                activity->long_seconds > 0.01 * (epoch->until - epoch->from) &&
                chooser->ledger->paths.at[activity->path].calls >= JM_CALLS_WORTH_A_SHAPE &&
                (!best || activity->long_seconds > best->long_seconds))
                best = activity;
        }
        if (!best)
            return;
        struct jm_zones *zones = &chooser->ledger->paths.at[best->path].zones;
        if (zones->longest == 0)
            *zones = zones_for(best->long_seconds / best->long_calls, epoch->spacing);
        best->zones = *zones;
        request_column(chooser, column_for(JM_LENGTH, best->path, 0), best->long_seconds, false);
        for (uint32_t zone = 0; zone < 2 * zones->count; zone++)
            request_column(chooser, zone_column(best->path, *zones, zone), best->long_seconds,
                           false);
    }
}

/* A key that is alone needs no drift of its own, since the load's and the gain's stand for it. */
static void choose_drifting_keys(struct chooser *chooser)
{
    struct jm_mesh *mesh = chooser->mesh;
    const struct jm_epoch *epoch = mesh->epoch;
    struct jm_mesh_activity *best;
    do {
        best = NULL;
        for (struct jm_mesh_activity *activity = mesh->activities.at;
             activity < JM_END(mesh->activities); activity++) {
            if (activity->drift == 0 &&
                activity->key_seconds > jm_tuning.drifting_part * (epoch->until - epoch->from) &&
                chooser->ledger->paths.at[activity->path].calls >= JM_CALLS_WORTH_A_SHAPE &&
                (!best || activity->key_seconds > best->key_seconds))
                best = activity;
        }
        if (best)
            best->drift = JM_FIRST_KEY_DRIFT + (uint32_t)mesh->drifting_keys++;
    } while (best && mesh->drifting_keys < JM_DRIFTING_KEYS);
    mesh->drifting_keys = mesh->drifting_keys > 1 ? mesh->drifting_keys : 0;
    for (uint32_t knot = 0; knot < mesh->knots; knot++) {
        for (uint32_t key = 0; key < mesh->drifting_keys; key++)
            request_column(chooser, column_for(JM_DRIFT_KEY, knot, key), INFINITY, false);
    }
    for (struct jm_mesh_activity *activity = mesh->activities.at;
         activity < JM_END(mesh->activities); activity++) {
        if (activity->calls > 0)
            activity->drift = mesh->drifting_keys ? mesh->activities.at[activity->key].drift : 0;
    }
}

static bool varies_in_size(const struct jm_epoch *epoch, const struct jm_mesh_activity *key)
{
    return key->key_seconds > jm_tuning.sized_part * (epoch->until - epoch->from) &&
           key->size_squares > jm_square(jm_tuning.most_overrun) * key->key_seconds;
}

static void request_for_activities(struct chooser *chooser)
{
    const struct jm_mesh *mesh = chooser->mesh;
    const struct jm_path *paths = mesh->epoch->timeline->paths.at;
    for (size_t n = mesh->activities.count; n-- > JM_SPECIAL_ACTIVITIES;) {
        const struct jm_mesh_activity *activity = &mesh->activities.at[n];
        bool is_rare =
            chooser->ledger->paths.at[paths[activity->path].key].calls < JM_CALLS_WORTH_A_COLUMN;
        chooser->subtree_seconds[n] += activity->seconds;
        chooser->subtree_seconds[activity->parent] += chooser->subtree_seconds[n];
        if (activity->path <= mesh->epoch->options->bins)
            continue;
        if (activity->key_seconds > 0)
            request_column(chooser, column_for(JM_KEY, activity->path, 0), activity->key_seconds,
                           is_rare);
        if (varies_in_size(mesh->epoch, activity))
            request_column(chooser, column_for(JM_SIZE, activity->path, 0),
                           sqrt(activity->size_squares * activity->key_seconds), is_rare);
        if (activity->children > 0 && chooser->subtree_seconds[n] > 0)
            request_column(chooser, column_for(JM_FAMILY, activity->path, 0),
                           chooser->subtree_seconds[n],
                           activity->children + (activity->calls > 0) < 2);
        if (activity->calls > 0 && paths[activity->path].has_namesake)
            request_column(chooser, column_for(JM_PATH, activity->path, 0), activity->seconds,
                           activity->calls < JM_CALLS_WORTH_A_COLUMN);
    }
}

static void request_for_all(struct chooser *chooser)
{
    struct jm_mesh *mesh = chooser->mesh;
    size_t updates = jm_cell_update(&mesh->cells.at[jm_mesh_cells(mesh) - 1]);
    mesh->knots = (size_t)jm_min(1 + floor((double)updates / JM_UPDATES_PER_KNOT), JM_MOST_KNOTS);
    for (uint32_t common = 0; common <= BUSY; common++)
        request_column(chooser, common_column(common), INFINITY, false);
    for (uint32_t knot = 0; knot < mesh->knots; knot++) {
        for (enum jm_term term = JM_DRIFT_LOAD; term <= JM_PHASE; term++)
            request_column(chooser, column_for(term, knot, 0), INFINITY, false);
    }
    for (uint32_t bin = 2; bin <= mesh->epoch->options->bins; bin++)
        request_column(chooser, column_for(JM_STEP, bin, 0), INFINITY, false);
    request_for_activities(chooser);
    if (!mesh->epoch->options->is_sampled && mesh->epoch->options->bins == 0) {
        choose_zones(chooser);
        choose_drifting_keys(chooser);
    }
}

static int by_seconds(const void *left, const void *right)
{
    const struct request *a = left, *b = right;
    if (a->seconds != b->seconds)
        return a->seconds > b->seconds ? -1 : 1;
    uint64_t first = (uint64_t)a->column.subject << 16 | a->column.term << 8 | a->column.zone;
    uint64_t second = (uint64_t)b->column.subject << 16 | b->column.term << 8 | b->column.zone;
    return (first > second) - (first < second);
}

/* Frees the column that has gone unused for longest. False if this epoch uses them all. */
static bool evict(struct chooser *chooser)
{
    const struct jm_column *columns = chooser->ledger->columns.at;
    size_t oldest = 0;
    for (size_t c = 0; c < chooser->ledger->columns.count; c++)
        oldest = columns[c].term != JM_TERMS && columns[c].used_in < columns[oldest].used_in
                     ? c
                     : oldest;
    if (columns[oldest].used_in >= chooser->ledger->epochs)
        return false;
    jm_ledger_eliminate(chooser->ledger, oldest);
    chooser->live--;
    return true;
}

static int grant_requests(struct chooser *chooser)
{
    /* Room is always left for the drift's columns, which come and go. */
    const size_t most = JM_MOST_COLUMNS - JM_KNOT_COLUMNS * JM_MOST_KNOTS;
    /* Nearly as many columns as updates could not be resolved, and would only cost time. */
    const struct jm_epoch *epoch = chooser->mesh->epoch;
    double updates = chooser->ledger->updates + (epoch->until - epoch->from) / epoch->spacing;
    double useful = jm_max(JM_CHEAP_COLUMNS, 0.6 * updates);
    size_t count = 0;
    for (size_t i = 0; i < chooser->requests.count; i++) {
        if (!chooser->requests.at[i].is_rare || chooser->live < JM_CHEAP_COLUMNS)
            chooser->requests.at[count++] = chooser->requests.at[i];
    }
    if (count > 0)
        qsort(chooser->requests.at, count, sizeof *chooser->requests.at, by_seconds);
    for (size_t i = 0; i < count; i++) {
        const struct request *request = &chooser->requests.at[i];
        if ((request->is_rare && chooser->live >= JM_CHEAP_COLUMNS) ||
            (isfinite(request->seconds) && (double)chooser->live >= useful))
            continue;
        if (isfinite(request->seconds) && chooser->live >= most && !evict(chooser))
            break;
        int column = jm_ledger_add_column(chooser->ledger, request->column);
        if (column < 0 ||
            jm_index_add(&chooser->index, hash_of(request->column), (size_t)column) != 0)
            return -ENOMEM;
        /* A key's drift has room of its own, and must not crowd out the other keys' levels. */
        chooser->live += request->column.term != JM_DRIFT_KEY;
    }
    return 0;
}

/*
 * Returns the level that adds this column to `parent`, or `parent` if there is no such column. It
 * may be an earlier epoch's that this one has not asked for, such as the family of a path that has
 * no children now. Accounts are charged for all of a level, so the fit must see all of it too.
 */
static uint32_t add_level(struct chooser *chooser, uint32_t parent, struct jm_column column)
{
    int found = find_column(chooser, column);
    if (found < 0)
        return parent;
    chooser->ledger->columns.at[found].used_in = chooser->ledger->epochs;
    if (JM_APPEND(chooser->mesh->levels, (struct jm_level){parent, (uint32_t)found}) != 0)
        chooser->status = -ENOMEM;
    return chooser->status == 0 ? (uint32_t)chooser->mesh->levels.count - 1 : parent;
}

/* On each side, the zones lie one inside the other, so each adds its column to the next longer. */
static void add_zones(struct chooser *chooser, struct jm_mesh_activity *activity, uint32_t key)
{
    int length_column = find_column(chooser, column_for(JM_LENGTH, key, 0));
    bool complete = activity->column >= 0 && length_column >= 0;
    activity->length_column = (uint32_t)length_column;
    for (uint32_t zone = 0; zone < 2 * activity->zones.count; zone++)
        complete &= find_column(chooser, zone_column(key, activity->zones, zone)) >= 0;
    activity->zones.longest = complete ? activity->zones.longest : 0;
    for (uint32_t zone = 0; zone < 2 * activity->zones.count && complete; zone++)
        add_level(chooser, activity->level + (zone % activity->zones.count ? zone : 0),
                  zone_column(key, activity->zones, zone));
}

/* A column from an earlier epoch is used too, or the key's level would stand for another size. */
static uint32_t use_size_column(struct chooser *chooser, uint32_t key)
{
    int found = chooser->mesh->sizes ? find_column(chooser, column_for(JM_SIZE, key, 0)) : -1;
    if (found < 0)
        return 0;
    chooser->ledger->columns.at[found].used_in = chooser->ledger->epochs;
    return (uint32_t)found;
}

static void add_levels(struct chooser *chooser, uint32_t *families, uint32_t *bins)
{
    struct jm_mesh *mesh = chooser->mesh;
    struct jm_mesh_activity *activities = mesh->activities.at;
    add_level(chooser, 0, column_for(JM_COMMON, BASE, 0));
    for (uint32_t n = 0; n < JM_SPECIAL_ACTIVITIES; n++) {
        activities[n].level =
            add_level(chooser, n == JM_PAUSE ? activities[JM_IDLE].level : 0, common_column(n));
        activities[n].column = find_column(chooser, common_column(n));
    }
    families[0] = bins[0] = add_level(chooser, 0, column_for(JM_COMMON, BUSY, 0));
    for (uint32_t bin = 1; bin <= mesh->epoch->options->bins; bin++)
        bins[bin] = add_level(chooser, bins[bin - 1], column_for(JM_STEP, bin, 0));
    for (size_t n = mesh->activities.count; n-- > JM_SPECIAL_ACTIVITIES;)
        activities[n].zones = activities[activities[n].calls > 0 ? activities[n].key : n].zones;
    for (size_t n = JM_SPECIAL_ACTIVITIES; n < mesh->activities.count; n++) {
        struct jm_mesh_activity *activity = &activities[n];
        uint32_t key = mesh->epoch->timeline->paths.at[activity->path].key;
        families[n] = add_level(chooser, families[activity->parent],
                                column_for(JM_FAMILY, activity->path, 0));
        activity->column = find_column(chooser, column_for(JM_KEY, key, 0));
        if (activity->path <= mesh->epoch->options->bins) {
            activity->level = bins[activity->path];
            activity->column = (int32_t)mesh->levels.at[bins[0]].column;
        } else if (activity->calls > 0 ||
                   (activity->key_seconds > 0 && mesh->epoch->options->divides_power)) {
            activity->level = add_level(chooser, families[n], column_for(JM_KEY, key, 0));
            activity->level =
                add_level(chooser, activity->level, column_for(JM_PATH, activity->path, 0));
            activity->size_column = use_size_column(chooser, key);
            if (activity->zones.longest > 0)
                add_zones(chooser, activity, key);
        }
    }
}

int jm_mesh_choose_levels(struct jm_mesh *mesh)
{
    struct jm_ledger *ledger = mesh->epoch->ledger;
    struct chooser chooser = {.mesh = mesh, .ledger = ledger};
    uint32_t *families, *bins;
    JM_TAKE(&mesh->arena, chooser.subtree_seconds, mesh->activities.count);
    JM_TAKE(&mesh->arena, families, mesh->activities.count);
    JM_TAKE(&mesh->arena, bins, mesh->epoch->options->bins);
    chooser.status = mesh->arena.failed ? -ENOMEM : 0;
    for (size_t c = 0; c < ledger->columns.count && chooser.status == 0; c++) {
        chooser.live += ledger->columns.at[c].term != JM_TERMS;
        chooser.status = jm_index_add(&chooser.index, hash_of(ledger->columns.at[c]), c);
    }
    if (chooser.status == 0)
        request_for_all(&chooser);
    if (chooser.status == 0 && (chooser.status = grant_requests(&chooser)) == 0)
        add_levels(&chooser, families, bins);
    for (uint32_t c = 0; c < ledger->columns.count && chooser.status == 0; c++) {
        const struct jm_column *column = &ledger->columns.at[c];
        if (column->term >= JM_DRIFT_LOAD && column->term <= JM_DRIFT_KEY)
            mesh->drift_columns[column->subject][column->term - JM_DRIFT_LOAD + column->zone] = c;
        if (column->term != JM_TERMS && column->used_in >= ledger->epochs)
            chooser.status = JM_APPEND(mesh->used_columns, c);
    }
    jm_index_free(&chooser.index);
    free(chooser.requests.at);
    return chooser.status;
}

bool jm_mesh_refine_zones(const struct jm_mesh *mesh, const double *mean)
{
    struct jm_ledger *ledger = mesh->epoch->ledger;
    size_t fine = 0, before;
    for (const struct jm_mesh_activity *activity = mesh->activities.at;
         activity < JM_END(mesh->activities); activity++)
        fine += activity->key_seconds > 0 && activity->zones.count == FINE_ZONES;
    before = fine;
    for (size_t i = 0; i < mesh->used_columns.count && fine < JM_REFINED_KEYS; i++) {
        size_t c = mesh->used_columns.at[i];
        if (ledger->columns.at[c].term != JM_EDGE ||
            fabs(mean[c]) < jm_tuning.large_step * ledger->scale)
            continue;
        struct jm_zones *zones = &ledger->paths.at[ledger->columns.at[c].subject].zones;
        if (zones->count < FINE_ZONES) {
            zones->count = FINE_ZONES;
            zones->ratio = (float)pow(zones->ratio, 1.0 / JM_REFINEMENT);
            fine++;
        }
    }
    return fine > before;
}
