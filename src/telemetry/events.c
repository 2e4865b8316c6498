/* Turns the recipes that are wanted into groups of perf events, and figures for each socket. */
#include "telemetry/state.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 8, NO_RANK = -1 };

static const char LACKING[] = "this processor does not count it";

/* A recipe for one rank, or for none. */
struct order {
    struct jm_wiring wiring;
    int rank;
    bool supported;
};

typedef JM_ARRAY(struct order) orders;

static int find_bank(struct jm_counters *counters, const struct jm_unit *unit)
{
    struct jm_bank *bank = &counters->banks[unit->kind];
    return bank->unit
               ? 0
               : jm_bank_find(bank, unit, counters->request.machine->root, &counters->topology);
}

static bool encode(const struct jm_counters *counters, const struct jm_event *event, int rank,
                   struct jm_perf_event *encoded)
{
    if (!event)
        return false;
    const struct jm_bank *bank = &counters->banks[event->unit];
    *encoded = (struct jm_perf_event){.config = {event->config}};
    if (event->variant == JM_PER_RANK && rank != NO_RANK) {
        encoded->config[0] |= (uint64_t)0x100 << rank;
    } else if (event->variant >= JM_BAND_0 && event->variant <= JM_BAND_2) {
        int band = (int)event->variant - JM_BAND_0;
        encoded->config[1] =
            (uint64_t)llround(jm_band_hertz(counters->request.band_hertz, band) / 1e8) << 8 * band;
    }
    return !event->alias || bank->failure[0] ||
           jm_perf_find(bank->pmus.at[0], event->alias, encoded) == 0;
}

/* The events that every group of a unit begins with. */
static bool encode_clock(const struct jm_counters *counters, const struct jm_unit *unit,
                         struct jm_perf_event *events, size_t *count)
{
    *count = 0;
    if (unit->clock == JM_CLOCK_EVENT)
        return encode(counters, jm_event_find(counters->generation, unit->kind, "clocks"), 0,
                      &events[(*count)++]);
    for (const struct jm_event *event = NULL;
         unit->clock == JM_CLOCK_SUM &&
         (event = jm_event_next(counters->generation, unit->kind, event));)
        encode(counters, event, 0, &events[(*count)++]);
    return true;
}

static int count_tsc(struct jm_counters *counters)
{
    const struct jm_unit *unit = jm_unit_find(counters->generation, JM_UNIT_MSR);
    struct jm_perf_event clock;
    size_t count, member;
    int status = find_bank(counters, unit);
    if (status == 0 && encode_clock(counters, unit, &clock, &count))
        status = jm_bank_place(&counters->banks[JM_UNIT_MSR], &clock, 1, &member);
    return status < 0 ? status : 0;
}

static int place(struct jm_counters *counters, struct order *order)
{
    const struct jm_recipe *recipe = order->wiring.recipe;
    const struct jm_unit *unit = jm_unit_find(counters->generation, recipe->counted_by);
    struct jm_perf_event events[JM_PERF_GROUP_MOST];
    size_t members[JM_PERF_GROUP_MOST] = {0}, clocks;
    if (!unit || order->rank >= counters->generation->ranks)
        return 0;
    if (find_bank(counters, unit) != 0)
        return -ENOMEM;
    order->supported = encode_clock(counters, unit, events, &clocks);
    size_t count = clocks;
    for (size_t i = 0; i < 2 && recipe->events[i]; i++)
        order->supported &=
            encode(counters, jm_event_find(counters->generation, unit->kind, recipe->events[i]),
                   order->rank, &events[count++]);
    /* Other processors have these units only if the kernel shows them. */
    order->supported &= counters->generation->key[0] || unit->clock != JM_CLOCK_TSC ||
                        !counters->banks[unit->kind].failure[0];
    if (!order->supported)
        return 0;
    int group = jm_bank_place(&counters->banks[unit->kind], events, count, members);
    order->wiring.group = (size_t)group;
    memcpy(order->wiring.members, &members[clocks], sizeof order->wiring.members);
    return group < 0 ? group : unit->clock == JM_CLOCK_TSC ? count_tsc(counters) : 0;
}

static int take_orders(struct jm_counters *counters, const struct jm_recipe *recipe, orders *list)
{
    const struct jm_event *event =
        recipe->events[0]
            ? jm_event_find(counters->generation, recipe->counted_by, recipe->events[0])
            : NULL;
    bool per_rank = event && event->variant == JM_PER_RANK;
    unsigned ranks =
        counters->request.ranks ? counters->request.ranks : (1U << counters->generation->ranks) - 1;
    for (int rank = per_rank ? 0 : NO_RANK; rank < (per_rank ? MOST_RANKS : 0); rank++) {
        struct order order = {.wiring = {.recipe = recipe}, .rank = rank};
        if (per_rank && !(ranks & 1U << rank))
            continue;
        if (place(counters, &order) != 0 || JM_APPEND(*list, order) != 0)
            return -ENOMEM;
    }
    return 0;
}

static int add_wired(struct jm_counters *counters, struct jm_label label, struct jm_wiring wiring)
{
    struct jm_entry *entry = jm_counters_add(counters, label);
    if (entry)
        entry->wiring = wiring;
    return entry ? 0 : -ENOMEM;
}

static int add_figures(struct jm_counters *counters, const struct order *order, int socket)
{
    const struct jm_recipe *recipe = order->wiring.recipe;
    const struct jm_bank *bank = &counters->banks[recipe->counted_by];
    struct jm_label label = {recipe->group, recipe->name, recipe->unit, "cpu", socket, NULL};
    struct jm_wiring wiring = order->wiring;
    wiring.socket = socket;
    if (!order->supported || bank->failure[0]) {
        const struct jm_result_counter *last =
            counters->entries.count > 0 ? &counters->entries.at[counters->entries.count - 1].figure
                                        : NULL;
        if (order->rank != NO_RANK && last && strcmp(last->name, recipe->name) == 0)
            return 0;
        return jm_counters_refuse(
            counters, label, order->supported ? JM_COUNTER_UNAVAILABLE : JM_COUNTER_UNSUPPORTED,
            order->supported ? bank->failure : LACKING);
    }
    if (!bank->unit->part)
        return add_wired(counters, label, wiring);
    char part[32];
    int status = 0, number = 0;
    label.part = part;
    for (wiring.box = 0; wiring.box < bank->boxes.count && status == 0; wiring.box++) {
        if (bank->boxes.at[wiring.box].socket != socket || bank->boxes.at[wiring.box].error)
            continue;
        jm_format_into(part, sizeof part, order->rank == NO_RANK ? "%s %d" : "%s %d rank %d",
                       bank->unit->part, number++, order->rank);
        status = add_wired(counters, label, wiring);
    }
    return status;
}

int jm_plan_events(struct jm_counters *counters)
{
    orders list = {0};
    int status = 0;
    for (size_t r = 0; r < jm_recipe_count && status == 0; r++) {
        if (jm_counters_want(counters, jm_recipes[r].group, jm_recipes[r].name))
            status = take_orders(counters, &jm_recipes[r], &list);
    }
    for (size_t kind = 0; kind < JM_UNIT_KINDS && status == 0; kind++) {
        status = jm_bank_open(&counters->banks[kind]);
        counters->first_reading[kind] = counters->readings;
        counters->readings += jm_bank_readings(&counters->banks[kind]);
    }
    for (size_t s = 0; s < counters->topology.sockets.count; s++) {
        for (size_t i = 0; i < list.count && status == 0; i++)
            status = add_figures(counters, &list.at[i], counters->topology.sockets.at[s]);
    }
    free(list.at);
    return status;
}
