/* The sensors that a command measures with, as its options choose and require them. */
#ifndef JM_CLI_COMMON_SESSION_H
#define JM_CLI_COMMON_SESSION_H

#include "cli/common/options.h"
#include "session/session.h"

/* What the environment asks for, unless a flag says otherwise. */
struct jm_machine_options cli_machine_options(const struct cli_options *options);

/*
 * Both find the channels and start sampling. Close the session also when they fail. An estimate
 * counts the CPU time of `child`, or ours for 0.
 */
int cli_open_session(const struct cli_options *options, pid_t child, struct jm_session *session);
int cli_open_session_on(const struct jm_machine_options *machine, struct jm_session *session);

/* -ENODEV if a channel that --require names cannot be read. */
int cli_check_required(const struct cli_options *options, const struct jm_session *session);

/* The same after measuring, for channels that turned out to give nothing. */
int cli_check_delivered(const struct cli_options *options, const struct jm_session *session,
                        const struct jm_result *result);

#endif
