/* RAPL's counters as plain differences, without the estimator. */
#include "telemetry/providers.h"

static struct jm_sums read_joules(const struct jm_probe *probe, const struct jm_counters *counters)
{
    struct jm_feed_state state =
        jm_feed_state(jm_sampler_feed(counters->request.sampler, probe->index));
    return (struct jm_sums){state.failure[0] || state.gone ? NAN : state.joules,
                            state.breaks + state.possible_wraps};
}

static int add_domain(struct jm_counters *counters, int socket, enum jm_kind kind,
                      const char *domain)
{
    static const struct {
        const char *name, *unit;
        enum jm_probe_kind kind;
    } figures[] = {{"energy_units", "", JM_PROBE_CHANGE},
                   {"joules", "J", JM_PROBE_CHANGE},
                   {"watts", "W", JM_PROBE_RATE}};
    const struct jm_machine *machine = counters->request.machine;
    const struct jm_channel *channel = jm_machine_find(machine, kind, socket);
    size_t index = channel ? (size_t)(channel - machine->channels.at) : 0;
    const struct jm_feed *feed = channel && counters->request.sampler
                                     ? jm_sampler_feed(counters->request.sampler, index)
                                     : NULL;
    int status = 0;
    for (size_t i = 0; i < JM_COUNT_OF(figures) && status == 0; i++) {
        char name[48];
        jm_format_into(name, sizeof name, "%s_%s", domain, figures[i].name);
        struct jm_label label = {"energy", name, figures[i].unit, "cpu", socket, NULL};
        if (!feed || !jm_feed_is_fast(feed))
            status = jm_counters_refuse(counters, label, JM_COUNTER_UNAVAILABLE,
                                        channel && channel->reason
                                            ? channel->reason
                                            : "no RAPL counter is being read for it");
        else if (i == 0 && channel->unit_joules == 0)
            status = jm_counters_refuse(counters, label, JM_COUNTER_UNAVAILABLE,
                                        "the kernel does not report the counter's unit");
        else
            status = jm_counters_add_probe(counters, label,
                                           (struct jm_probe){figures[i].kind, read_joules,
                                                             i == 0 ? 1 / channel->unit_joules : 1,
                                                             .index = index, .must_move = true});
    }
    return status;
}

int jm_plan_energy(struct jm_counters *counters)
{
    for (size_t s = 0; s < counters->topology.sockets.count; s++) {
        if (add_domain(counters, counters->topology.sockets.at[s], JM_KIND_CPU, "package") != 0 ||
            add_domain(counters, counters->topology.sockets.at[s], JM_KIND_DRAM, "dram") != 0)
            return -ENOMEM;
    }
    return 0;
}
