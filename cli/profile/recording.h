/*
 * Follows a program through its perf records, and gives its functions and processes their energy.
 * It makes no system call for them, so the records and the session may be simulated.
 */
#ifndef CLI_PROFILE_RECORDING_H
#define CLI_PROFILE_RECORDING_H

#include "cli/profile/record.h"
#include "session/session.h"

struct cli_recording;

struct cli_recording_options {
    struct cli_sampling sampling; /* without samples there are no functions */
    bool by_processes;
    double begin, holdback; /* see struct jm_measurement_options */
    const int *sockets;     /* of each CPU */
    size_t cpus;
};

int cli_recording_new(struct cli_recording **recording, struct jm_session *session,
                      const struct cli_recording_options *options);
void cli_recording_free(struct cli_recording *recording);

/* For a process that was running before the first record. */
int cli_recording_attach(struct cli_recording *recording, pid_t pid, const char *name,
                         size_t threads);

/* The records of all the CPUs come in order of time. After a failure it can only be freed. */
int cli_recording_take(struct cli_recording *recording, size_t cpu,
                       const struct cli_record *record);

/* Promises that every record before `until` has come. */
int cli_recording_advance(struct cli_recording *recording, double until);

/* Once: adds the rows to a result that has its times and its channels' energies. */
int cli_recording_conclude(struct cli_recording *recording, struct jm_result *result);

#endif
