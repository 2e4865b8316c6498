/*
 * Where the processes under `joulemark run` meet it: a directory that only this user can enter, for
 * a segment of each, and one page that they all map.
 *
 * Two locks tell who is still there. `run` holds one on the directory. Every program that has
 * loaded the library holds a shared one on the page, through its mapping, which a fork inherits.
 */
#ifndef JM_PROFILE_INBOX_H
#define JM_PROFILE_INBOX_H

#include "sources/machine.h"

#include <stdatomic.h>

/* Names the directory. */
#define JM_INBOX_VARIABLE "JOULEMARK_RUN_INBOX"

/* Begins the name of a segment that is ready to be read. */
#define JM_INBOX_SEGMENT "process-"

struct jm_inbox_page {
    uint64_t layout; /* of everything shared. A program with another hands over a file instead */
    char boot[48];   /* another node may see the directory, but not the memory */
    uint32_t has_counter, has_energy;
    uint32_t estimates_beside;            /* `run` makes an estimate, but its total is measured */
    uint32_t channels_hash, devices_hash; /* of the settings that choose them */
    uint32_t offered[JM_MAX_CHANNELS]; /* the hash of the name of each channel that `run` samples */
    int64_t shortest_listed;           /* for a new lane */
    _Atomic uint32_t announced;        /* segments so far */
    _Atomic int32_t owed; /* processes that have regions outside a segment, not yet handed over */
    _Atomic uint32_t has_ended;
};

struct jm_inbox {
    char *directory;
    struct jm_inbox_page *page; /* NULL unless it is open */
    int directory_fd, page_fd;  /* those of `run` */
};

/* For `run`, in a directory of its own. `layout` is jm_export_layout(). */
int jm_inbox_create(struct jm_inbox *inbox, const char *directory, uint64_t layout,
                    const struct jm_machine_options *options);

/* Tells the programs that nobody reads them any more. Accepts one that is all zero. */
void jm_inbox_end(struct jm_inbox *inbox);

/* Whether any program that loaded the library is still running. */
bool jm_inbox_has_members(const struct jm_inbox *inbox);

/* Whether the `run` that made an inbox here has gone, and so have all of its programs. */
bool jm_inbox_is_abandoned(const char *directory);

/* For a program, which keeps it until it ends. False if it cannot share memory with that `run`. */
bool jm_inbox_join(struct jm_inbox *inbox, const char *directory, uint64_t layout);

enum jm_run_state {
    JM_RUN_IS_THERE,
    JM_RUN_HAS_GONE,       /* it has ended, or was killed */
    JM_RUN_IS_OUT_OF_REACH /* as after a change of user. It may still be reading */
};

/* Safe in a signal handler. */
enum jm_run_state jm_inbox_run_state(const struct jm_inbox *inbox);

/* For `run`, before the child starts: says which channels it samples. */
void jm_inbox_offer(struct jm_inbox *inbox, const struct jm_machine *machine,
                    jm_channel_set channels);

/* Whether `run` samples every channel that can be read of this machine's total. */
bool jm_inbox_covers(const struct jm_inbox *inbox, const struct jm_machine *machine);

/* Whether these settings choose other channels than those of `run`, or other GPUs among them. */
bool jm_inbox_has_other_channels(const struct jm_inbox *inbox,
                                 const struct jm_machine_options *options);
bool jm_inbox_has_other_devices(const struct jm_inbox *inbox,
                                const struct jm_machine_options *options);

#endif
