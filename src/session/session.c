#include "session/session.h"

#include "attribute/wholes.h"
#include "session/thread.h"
#include "sources/cuda.h"
#include "sources/cuda_numbers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static const char FORKED[] = "a forked child measures time only";

/* Beside the total, a sensor that is slower than any of NVIDIA's is not worth a report's wait. */
static const double AWAITED_PERIOD = 0.15;

int jm_session_open(struct jm_session *session, const struct jm_machine_options *options,
                    const struct jm_time_source *clock)
{
    *session = (struct jm_session){.clock = clock, .generation = jm_fork_generation()};
    session->paused_at = INFINITY;
    clock->instant();
    int status = jm_machine_open(&session->machine, options);
    if (status == 0 && jm_machine_readable(&session->machine))
        status = jm_sampler_new(&session->sampler, &session->machine, options->job, clock);
    if (status != 0) {
        session->failure = strdup(jm_error_message());
        jm_machine_close(&session->machine);
    }
    return status;
}

static bool is_inherited(const struct jm_session *session)
{
    return session->generation != jm_fork_generation();
}

void jm_session_close(struct jm_session *session)
{
    if (!is_inherited(session) && jm_sampler_free(session->sampler))
        jm_machine_close(&session->machine);
    free(session->failure);
}

jm_channel_set jm_session_channels(const struct jm_session *session)
{
    return session->sampler && !is_inherited(session) ? jm_machine_readable(&session->machine) : 0;
}

jm_channel_set jm_session_awaited(const struct jm_session *session)
{
    jm_channel_set awaited = 0;
    JM_FOR_EACH_CHANNEL (c, jm_session_channels(session)) {
        const struct jm_channel *channel = &session->machine.channels.at[c];
        if (channel->in_total || channel->model.readouts[0].period < AWAITED_PERIOD)
            awaited |= JM_CHANNEL_BIT(c);
    }
    return awaited;
}

int jm_session_start(struct jm_session *session)
{
    int status = jm_session_channels(session) ? jm_sampler_start(session->sampler) : 0;
    session->paused_at = INFINITY;
    return status;
}

void jm_session_pause(struct jm_session *session, bool catch_up)
{
    if (!jm_session_channels(session) || jm_session_is_paused(session))
        return;
    double end = session->clock->now();
    session->paused_at = end;
    if (catch_up)
        jm_sampler_wait(session->sampler, jm_session_awaited(session), end);
    jm_sampler_stop(session->sampler);
}

void jm_session_poll_fast(struct jm_session *session, jm_channel_set channels)
{
    if (!jm_session_is_paused(session))
        jm_sampler_poll_fast(session->sampler, channels);
}

bool jm_session_has_gpu(const struct jm_session *session, jm_channel_set channels)
{
    JM_FOR_EACH_CHANNEL (c, channels & jm_session_channels(session)) {
        if (jm_kind_may_hold_gpu(session->machine.channels.at[c].kind))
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

bool jm_session_synchronise(const struct jm_session *session, jm_channel_set channels)
{
    struct wanted_channels wanted = {&session->machine, channels};
    return !is_inherited(session) &&
           jm_cuda_synchronise(&(struct jm_cuda_wait){is_wanted, &wanted});
}

int jm_session_resolve(const struct jm_session *session, const char *sum, jm_channel_set *set)
{
    if (jm_selection_kinds(sum) < 0)
        return -EINVAL;
    if (session->failure || is_inherited(session))
        return jm_fail(ENODEV, "cannot measure %s: %s", sum,
                       session->failure ? session->failure : FORKED);
    int status = jm_machine_resolve(&session->machine, sum, set);
    if (status != 0 || *set & jm_session_channels(session))
        return status;
    const struct jm_channel *first = &session->machine.channels.at[__builtin_ctzll(*set)];
    return jm_fail(ENODEV, "cannot measure %s: %s. %s", first->name, first->reason, first->remedy);
}

int jm_thread_choose_channels(const struct jm_session *session, const char *sum)
{
    jm_channel_set set = JM_ALL_CHANNELS;
    struct jm_thread *thread = jm_thread_self();
    int status = !thread ? -ENOMEM : sum ? jm_session_resolve(session, sum, &set) : 0;
    if (status == 0)
        jm_thread_set_channels(thread, sum ? jm_machine_with_parts(&session->machine, set) : set);
    return status;
}

int jm_session_open_counters(struct jm_session *session, struct jm_counters_request request,
                             struct jm_counters **counters)
{
    if (session->failure || !session->machine.root || is_inherited(session))
        return jm_fail(ENODEV, "cannot read counters: %s",
                       is_inherited(session) ? FORKED
                       : session->failure    ? session->failure
                                             : "out of memory");
    request.machine = &session->machine;
    request.sampler = session->sampler;
    request.clock = session->clock;
    return jm_counters_new(counters, &request);
}

static int describe_host(const struct jm_session *session, struct jm_result *result)
{
    char processor[128];
    struct utsname names = {0};
    jm_cpuinfo_field(session->machine.root ? session->machine.root : "", "model name", processor,
                     sizeof processor);
    uname(&names);
    if (jm_result_set(&result->processor, processor) != 0 ||
        jm_result_set(&result->kernel, names.release) != 0)
        return -ENOMEM;
    return jm_result_set(&result->clock,
                         session->clock->has_counter() ? "cycle counter" : "clock_gettime");
}

static int describe_channel(const struct jm_channel *channel, struct jm_result *result)
{
    struct jm_result_channel described = {
        .name = (char *)channel->name,
        .kind = channel->kind,
        .source = (char *)channel->source->name,
        .device = (char *)channel->device,
        .inside = (char *)channel->inside,
        .uuid = (char *)channel->uuid,
        .reason = channel->reason,
        .remedy = channel->remedy,
        .fault = channel->fault,
        .period = channel->reason ? NAN : channel->model.readouts[0].period,
        .gain_error = channel->gain_error,
        .in_total = channel->in_total,
        .lacking = channel->beside_total,
        .energy = JM_MISSING,
    };
    if (jm_result_add_channel(result, &described) != 0)
        return -ENOMEM;
    if (jm_result_warn_of_whole(result, result->channels.count - 1) != 0)
        return -ENOMEM;
    bool stands_aside = channel->kind == JM_KIND_ESTIMATE && !channel->in_total;
    return channel->caveat
               ? jm_result_warn(result, "%s.%s", channel->caveat,
                                stands_aside
                                    ? " It is not in the total, which has only what is measured. "
                                      "For the estimate alone, give --channels estimate."
                                    : "")
               : 0;
}

static int explain_absence(const struct jm_session *session, struct jm_result *result)
{
    struct jm_text reason = {0}, remedy = {0};
    if (session->failure || is_inherited(session))
        jm_text_add(&reason, session->failure ? session->failure : FORKED);
    else
        jm_machine_explain_absence(&session->machine, &reason, &remedy);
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
    bool offers_estimate = true;
    int status = 0;
    for (size_t c = 0; c < result->channels.count; c++)
        offers_estimate &= result->channels.at[c].reason || !result->channels.at[c].in_total;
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
            status = jm_result_warn(
                result, "%s cannot be measured: %s. %s%s", names.bytes, first->reason,
                first->remedy,
                offers_estimate && first->kind == JM_KIND_CPU ? " " JM_ESTIMATE_OFFER : "");
        jm_text_free(&names);
    }
    return status;
}

int jm_session_describe_channels(const struct jm_session *session, jm_channel_set channels,
                                 struct jm_result *result)
{
    int status = 0;
    for (size_t c = 0; c < session->machine.channels.count && !is_inherited(session) && status == 0;
         c++) {
        if (session->machine.channels.at[c].selected && channels & JM_CHANNEL_BIT(c))
            status = describe_channel(&session->machine.channels.at[c], result);
    }
    return status;
}

int jm_session_name_for_cuda(const struct jm_session *session, struct jm_result *result)
{
    const struct jm_machine *machine = &session->machine;
    uint64_t numbers[JM_MAX_CHANNELS];
    int status = 0;
    jm_machine_cuda_numbers(machine, false, numbers);
    for (size_t c = 0; c < machine->channels.count && status == 0; c++) {
        struct jm_text names = {0};
        int index = jm_result_find_channel(result, machine->channels.at[c].name);
        jm_cuda_names_write(&names, numbers[c]);
        if (index >= 0)
            status = jm_result_set(&result->channels.at[index].cuda, jm_text_string(&names));
        jm_text_free(&names);
    }
    return status;
}

int jm_session_describe(const struct jm_session *session, struct jm_result *result)
{
    return jm_session_describe_some(session, JM_ALL_CHANNELS, result);
}

int jm_session_describe_some(const struct jm_session *session, jm_channel_set channels,
                             struct jm_result *result)
{
    if (describe_host(session, result) != 0 ||
        jm_session_describe_channels(session, channels, result) != 0 ||
        jm_session_name_for_cuda(session, result) != 0 || warn_of_unreadable(result) != 0)
        return -ENOMEM;
    if (session->machine.dropped_channels > 0 &&
        jm_result_warn(result,
                       "%zu channels that are not part of the total are not shown, since there can "
                       "be at most %d. Name those that you want in JOULEMARK_CHANNELS.",
                       session->machine.dropped_channels, JM_MAX_CHANNELS) != 0)
        return -ENOMEM;
    for (size_t c = 0; c < result->channels.count; c++) {
        if (result->channels.at[c].in_total)
            return jm_machine_lacks_processor(&session->machine)
                       ? jm_result_warn(
                             result, "the processor is not measured, since no sensor was found for "
                                     "it, so the total leaves it out. See `joulemark sensors`.")
                       : 0;
    }
    return explain_absence(session, result);
}
