#include "cli/common/session.h"

struct jm_machine_options cli_machine_options(const struct cli_options *options)
{
    struct jm_machine_options machine = jm_machine_options_from_environment();
    machine.may_start_cuda = true;
    if (options->channels)
        machine.channels = options->channels;
    if (options->watts_per_core)
        machine.watts_per_core = options->watts_per_core;
    if (options->estimates)
        machine.estimate = "1";
    return machine;
}

int cli_open_session(const struct cli_options *options, pid_t child, struct jm_session *session)
{
    struct jm_machine_options machine = cli_machine_options(options);
    machine.process = child;
    return cli_open_session_on(&machine, session);
}

int cli_open_session_on(const struct jm_machine_options *machine, struct jm_session *session)
{
    int status = jm_session_open(session, machine, &jm_real_time);
    return status == 0 ? jm_session_start(session) : status;
}

int cli_check_required(const struct cli_options *options, const struct jm_session *session)
{
    jm_channel_set set = 0;
    int status = options->required ? jm_session_resolve(session, options->required, &set) : 0;
    JM_FOR_EACH_CHANNEL (c, status == 0 ? set & ~jm_session_channels(session) : 0) {
        const struct jm_channel *channel = &session->machine.channels.at[c];
        return jm_fail(ENODEV, "cannot measure %s: %s. %s", channel->name, channel->reason,
                       channel->remedy);
    }
    return status;
}

int cli_check_delivered(const struct cli_options *options, const struct jm_session *session,
                        const struct jm_result *result)
{
    jm_channel_set set = 0;
    int status = options->required ? jm_session_resolve(session, options->required, &set) : 0;
    JM_FOR_EACH_CHANNEL (c, status == 0 ? set : 0) {
        const struct jm_result_channel *channel =
            &result->channels
                 .at[jm_result_find_channel(result, session->machine.channels.at[c].name)];
        if (jm_is_missing(channel->energy) || channel->energy.flags & JM_PARTIAL)
            return jm_fail(ENODEV, "%s is required, but %s", channel->name,
                           channel->reason ? channel->reason : "no reading covers the run");
    }
    return status;
}
