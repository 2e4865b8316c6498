#include "launches.h"

#include "base/array.h"
#include "profile/kernel_record.h"

#include <pthread.h>
#include <stdlib.h>

/* Those of 2.6 s at 100,000 a second, in 6 MB. The driver queues far fewer. */
enum { KEPT_BITS = 18, KEPT = 1 << KEPT_BITS };

/*
 * CUPTI puts a record into a buffer at the launch, so a launch without a buffer gets none. That is
 * not documented, and so a kernel is awaited a while longer, and is called missing only much later.
 */
static const uint64_t PATIENCE = 2000000000, MISSING_AFTER = 30000000000;

struct note {
    uint32_t id, origin;
    enum jm_launch_state state;
};

typedef JM_ARRAY(struct note) note_list;

struct launch {
    struct note note;
    uint32_t back;    /* how far before it the last launch with the same hash is, or 0 */
    uint64_t seen_at; /* the update after it */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static note_list fresh; /* guarded by that */

/* Launches are numbered from 1, and kept modulo KEPT. Each cursor is a number. */
static struct {
    note_list taken;
    struct launch *launches;
    uint32_t *latest; /* for each hash, the low half of a number */
    uint64_t next, awaited, judged;
    uint64_t awaited_since; /* the update before the launch at `awaited` */
    uint64_t updated_at, missing;
} table;

void jm_launches_note(uint32_t id, uint32_t origin, enum jm_launch_state state)
{
    pthread_mutex_lock(&lock);
    /* Without room its record has no origin, which flags the result. */
    if (fresh.count < KEPT)
        (void)JM_APPEND(fresh, (struct note){id, origin, state});
    pthread_mutex_unlock(&lock);
}

int jm_launches_open(uint64_t now)
{
    table.launches = calloc(KEPT, sizeof *table.launches);
    table.latest = calloc(KEPT, sizeof *table.latest);
    table.next = table.awaited = table.judged = 1;
    table.updated_at = table.awaited_since = now;
    return table.launches && table.latest ? 0 : jm_out_of_memory();
}

static struct launch *launch_at(uint64_t number)
{
    return &table.launches[number % KEPT];
}

/* Ids rise by small steps, so as their own hashes they keep memory's reads in order. */
static uint32_t *latest_like(uint32_t id)
{
    return &table.latest[(id ^ id >> KEPT_BITS) % KEPT];
}

static struct launch *find(uint32_t id)
{
    uint64_t age = (uint32_t)table.next - *latest_like(id);
    while (age > 0 && age <= KEPT && age < table.next) {
        struct launch *launch = launch_at(table.next - age);
        if (launch->note.id == id)
            return launch;
        age = launch->back > 0 ? age + launch->back : 0;
    }
    return NULL;
}

static void judge_next(void)
{
    table.missing += launch_at(table.judged++)->note.state == JM_OVERDUE;
}

static void stop_awaiting_next(void)
{
    struct launch *launch = launch_at(table.awaited++);
    if (launch->note.state == JM_AWAITS_KERNEL)
        launch->note.state = JM_OVERDUE;
    if (table.awaited < table.next && launch_at(table.awaited)->seen_at > launch->seen_at)
        table.awaited_since = launch->seen_at;
}

static void add(struct note note, uint64_t now)
{
    struct launch *earlier = note.state == JM_AWAITS_NOTHING ? find(note.id) : NULL;
    if (earlier) {
        earlier->note.state = note.state;
        return;
    }
    if (table.next - table.awaited == KEPT) {
        launch_at(table.awaited)->note.state = JM_AWAITS_NOTHING; /* it may still come */
        stop_awaiting_next();
    }
    if (table.next - table.judged == KEPT)
        judge_next();
    if (table.awaited == table.next)
        table.awaited_since = table.updated_at;
    uint32_t *latest = latest_like(note.id);
    *launch_at(table.next) = (struct launch){note, (uint32_t)table.next - *latest, now};
    *latest = (uint32_t)table.next++;
}

uint64_t jm_launches_update(uint64_t now)
{
    note_list empty = table.taken;
    empty.count = 0;
    pthread_mutex_lock(&lock);
    table.taken = fresh;
    fresh = empty;
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < table.taken.count; i++)
        add(table.taken.at[i], now);
    table.updated_at = now;
    return table.taken.count;
}

uint32_t jm_launches_match(uint32_t id)
{
    struct launch *launch = find(id);
    if (!launch)
        return JM_UNKNOWN_ORIGIN;
    bool may_have_more =
        launch->note.state == JM_AWAITS_GRAPH || launch->note.state == JM_AWAITS_ANY;
    launch->note.state = may_have_more ? JM_AWAITS_ANY : JM_AWAITS_NOTHING;
    return launch->note.origin;
}

static bool is_awaited(const struct launch *launch, uint64_t oldest_buffer)
{
    enum jm_launch_state state = launch->note.state;
    return state != JM_AWAITS_NOTHING &&
           oldest_buffer < launch->seen_at + (state == JM_AWAITS_ANY ? 0 : PATIENCE);
}

uint64_t jm_launches_watermark(uint64_t now, uint64_t oldest_buffer)
{
    while (table.awaited < table.next && !is_awaited(launch_at(table.awaited), oldest_buffer))
        stop_awaiting_next();
    return table.awaited < table.next && table.awaited_since < now ? table.awaited_since : now;
}

uint64_t jm_launches_count_missing(uint64_t now, bool is_last)
{
    while (is_last && table.awaited < table.next)
        stop_awaiting_next();
    while (table.judged < table.awaited &&
           (is_last || launch_at(table.judged)->seen_at + MISSING_AFTER < now))
        judge_next();
    return table.missing;
}
