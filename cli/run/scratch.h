/* Temporary directories that only this user can enter. */
#ifndef JM_CLI_RUN_SCRATCH_H
#define JM_CLI_RUN_SCRATCH_H

enum cli_scratch_place {
    CLI_SCRATCH_IN_MEMORY, /* /dev/shm if possible, since a disk would be written to all the time */
    CLI_SCRATCH_ANYWHERE   /* TMPDIR if possible, which containers most often share */
};

/* In the first place that has room. NULL if none has. */
char *cli_scratch_make(enum cli_scratch_place place);

/*
 * A `run` that is killed outright cannot remove its directories, so a later one does. Once its
 * inbox is made, each notes there which other directory is its own.
 */
void cli_scratch_note_other(const char *inbox, const char *other);
void cli_scratch_remove_abandoned(void);

/* With all that is in it. Frees the name, and accepts NULL. */
void cli_scratch_remove(char *directory);

#endif
