#include "measure/rig.h"

#include "measure/thread.h"
#include "sources/cuda.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static const char FORKED[] = "a forked child measures time only";

int jm_rig_open(struct jm_rig *rig, const struct jm_machine_options *options,
                const struct jm_time_source *clock)
{
    *rig = (struct jm_rig){.clock = clock, .generation = jm_fork_generation()};
    rig->paused_at = INFINITY;
    clock->instant();
    int status = jm_machine_open(&rig->machine, options);
    if (status == 0 && jm_machine_readable(&rig->machine))
        status = jm_sampler_new(&rig->sampler, &rig->machine, clock);
    if (status != 0) {
        rig->failure = strdup(jm_last_error());
        jm_machine_close(&rig->machine);
    }
    return status;
}

static bool is_inherited(const struct jm_rig *rig)
{
    return rig->generation != jm_fork_generation();
}

void jm_rig_close(struct jm_rig *rig)
{
    if (!is_inherited(rig) && jm_sampler_free(rig->sampler))
        jm_machine_close(&rig->machine);
    free(rig->failure);
}

jm_channel_set jm_rig_channels(const struct jm_rig *rig)
{
    return rig->sampler && !is_inherited(rig) ? jm_machine_readable(&rig->machine) : 0;
}

jm_channel_set jm_rig_awaited(const struct jm_rig *rig)
{
    jm_channel_set awaited = 0;
    JM_FOR_EACH_CHANNEL (c, jm_rig_channels(rig)) {
        const struct jm_channel *channel = &rig->machine.channels.at[c];
        if (channel->in_total || channel->model.streams[0].period < 0.15)
            awaited |= JM_CHANNEL_BIT(c);
    }
    return awaited;
}

int jm_rig_start(struct jm_rig *rig)
{
    int status = jm_rig_channels(rig) ? jm_sampler_start(rig->sampler) : 0;
    rig->paused_at = INFINITY;
    return status;
}

void jm_rig_pause(struct jm_rig *rig, bool catch_up)
{
    if (!jm_rig_channels(rig) || jm_rig_is_paused(rig))
        return;
    double end = rig->clock->now();
    rig->paused_at = end;
    if (catch_up)
        jm_sampler_wait(rig->sampler, jm_rig_awaited(rig), end);
    jm_sampler_stop(rig->sampler);
}

void jm_rig_poll_fast(struct jm_rig *rig, jm_channel_set channels)
{
    if (!jm_rig_is_paused(rig))
        jm_sampler_poll_fast(rig->sampler, channels);
}

bool jm_rig_has_gpu(const struct jm_rig *rig, jm_channel_set channels)
{
    JM_FOR_EACH_CHANNEL (c, channels & jm_rig_channels(rig)) {
        enum jm_kind kind = rig->machine.channels.at[c].kind;
        if (kind == JM_KIND_GPU || kind == JM_KIND_MODULE || kind == JM_KIND_NODE)
            return true;
    }
    return false;
}

struct wanted_channels {
    const struct jm_machine *machine;
    jm_channel_set set;
};

/* Another thread's GPU is left to run. One that no channel names, such as a MIG slice, is not. */
static bool is_wanted(const char *uuid, void *arg)
{
    const struct wanted_channels *wanted = arg;
    bool named = false;
    for (size_t c = 0; c < wanted->machine->channels.count; c++) {
        const struct jm_channel *channel = &wanted->machine->channels.at[c];
        bool same = *uuid && strstr(channel->uuid, uuid);
        if (wanted->set & JM_CHANNEL_BIT(c) && (same || channel->kind == JM_KIND_NODE))
            return true;
        named |= same;
    }
    return !named;
}

bool jm_rig_synchronise(const struct jm_rig *rig, jm_channel_set channels, void *stream)
{
    struct wanted_channels wanted = {&rig->machine, channels};
    return !is_inherited(rig) &&
           jm_cuda_synchronise(&(struct jm_cuda_wait){stream, is_wanted, &wanted});
}

int jm_rig_resolve(const struct jm_rig *rig, const char *sum, jm_channel_set *set)
{
    if (jm_selection_kinds(sum) < 0)
        return -EINVAL;
    if (rig->failure || is_inherited(rig))
        return jm_fail(ENODEV, "cannot measure %s: %s", sum, rig->failure ? rig->failure : FORKED);
    int status = jm_machine_resolve(&rig->machine, sum, set);
    if (status != 0 || *set & jm_rig_channels(rig))
        return status;
    const struct jm_channel *first = &rig->machine.channels.at[__builtin_ctzll(*set)];
    return jm_fail(ENODEV, "cannot measure %s: %s. %s", first->name, first->reason, first->remedy);
}

int jm_thread_choose_channels(const struct jm_rig *rig, const char *sum)
{
    jm_channel_set set = JM_ALL_CHANNELS;
    struct jm_thread *thread = jm_thread_self();
    int status = !thread ? -ENOMEM : sum ? jm_rig_resolve(rig, sum, &set) : 0;
    if (status == 0)
        thread->channels = sum ? jm_machine_with_parts(&rig->machine, set) : set;
    return status;
}

int jm_rig_open_counters(struct jm_rig *rig, struct jm_counters_request request,
                         struct jm_counters **counters)
{
    if (rig->failure || !rig->machine.root || is_inherited(rig))
        return jm_fail(ENODEV, "cannot read counters: %s",
                       is_inherited(rig) ? FORKED
                       : rig->failure    ? rig->failure
                                         : "out of memory");
    request.machine = &rig->machine;
    request.sampler = rig->sampler;
    request.clock = rig->clock;
    return jm_counters_new(counters, &request);
}

static int describe_host(const struct jm_rig *rig, struct jm_result *result)
{
    char processor[128];
    struct utsname names = {0};
    jm_cpuinfo_field(rig->machine.root ? rig->machine.root : "", "model name", processor,
                     sizeof processor);
    uname(&names);
    if (jm_result_set(&result->processor, processor) != 0 ||
        jm_result_set(&result->kernel, names.release) != 0)
        return -ENOMEM;
    return jm_result_set(&result->clock,
                         rig->clock->has_counter() ? "cycle counter" : "clock_gettime");
}

static int describe_channel(const struct jm_channel *channel, struct jm_result *result)
{
    struct jm_result_channel described = {
        .name = (char *)channel->name,
        .source = (char *)channel->source->name,
        .device = (char *)channel->device,
        .inside = (char *)channel->inside,
        .uuid = (char *)channel->uuid,
        .reason = channel->reason,
        .remedy = channel->remedy,
        .period = channel->reason ? NAN : channel->model.streams[0].period,
        .gain_error = channel->gain_error,
        .in_total = channel->in_total,
        .lacking = channel->beside_total,
        .energy = JM_MISSING,
    };
    if (jm_result_add_channel(result, &described) != 0)
        return -ENOMEM;
    bool covers_more = channel->kind == JM_KIND_MODULE || channel->kind == JM_KIND_NODE ||
                       channel->kind == JM_KIND_BATTERY;
    if (covers_more && channel->in_total &&
        jm_result_warn(result,
                       "the total is that of the whole %s, since its parts cannot all be measured "
                       "on their own.",
                       channel->kind == JM_KIND_MODULE ? "module" : "machine") != 0)
        return -ENOMEM;
    return channel->caveat ? jm_result_warn(result, "%s.", channel->caveat) : 0;
}

static int explain_absence(const struct jm_rig *rig, struct jm_result *result)
{
    struct jm_text reason = {0}, remedy = {0};
    if (rig->failure || is_inherited(rig))
        jm_text_add(&reason, rig->failure ? rig->failure : FORKED);
    else
        jm_machine_explain_absence(&rig->machine, &reason, &remedy);
    int status = jm_result_set(&result->reason, jm_text_string(&reason));
    if (status == 0)
        status = jm_result_set(&result->remedy, jm_text_string(&remedy));
    jm_text_free(&reason);
    jm_text_free(&remedy);
    return status;
}

/* A set of causes is told once, however many channels it stops. */
static int warn_of_unreadable(struct jm_result *result)
{
    int status = 0;
    for (size_t c = 0; c < result->channels.count && status == 0; c++) {
        const struct jm_result_channel *first = &result->channels.at[c];
        struct jm_text names = {0};
        for (size_t other = 0; other < result->channels.count && first->remedy; other++) {
            const struct jm_result_channel *channel = &result->channels.at[other];
            if (!channel->remedy || strcmp(channel->remedy, first->remedy) != 0)
                continue;
            if (other < c)
                break;
            jm_text_printf(&names, "%s%s", other > c ? ", " : "", channel->name);
        }
        if (names.length > 0)
            status = jm_result_warn(result, "%s cannot be measured: %s. %s", names.bytes,
                                    first->reason, first->remedy);
        jm_text_free(&names);
    }
    return status;
}

int jm_rig_describe_channels(const struct jm_rig *rig, jm_channel_set channels,
                             struct jm_result *result)
{
    int status = 0;
    for (size_t c = 0; c < rig->machine.channels.count && !is_inherited(rig) && status == 0; c++) {
        if (rig->machine.channels.at[c].selected && channels & JM_CHANNEL_BIT(c))
            status = describe_channel(&rig->machine.channels.at[c], result);
    }
    return status;
}

int jm_rig_describe(const struct jm_rig *rig, struct jm_result *result)
{
    if (describe_host(rig, result) != 0 ||
        jm_rig_describe_channels(rig, JM_ALL_CHANNELS, result) != 0 ||
        warn_of_unreadable(result) != 0)
        return -ENOMEM;
    for (size_t c = 0; c < result->channels.count; c++) {
        if (result->channels.at[c].in_total)
            return 0;
    }
    return explain_absence(rig, result);
}
