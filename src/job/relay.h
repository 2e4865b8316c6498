/*
 * Messages along a binomial tree of ranks. A failure travels in place of the message, so every
 * rank sends and receives the same whatever has gone wrong, and none is left waiting.
 */
#ifndef JM_JOB_RELAY_H
#define JM_JOB_RELAY_H

#include "base/text.h"
#include "job/transport.h"

#include <stdint.h>

/* One for each bit of a rank, which is an int. */
enum { JM_MOST_CHILDREN = 31 };

struct jm_relay {
    const struct jm_transport *transport;
    int parent; /* -1 for rank 0 */
    int children[JM_MOST_CHILDREN];
    size_t child_count;
    int status; /* the first failure that this rank knows of */
    char failure[256];
};

void jm_relay_init(struct jm_relay *relay, const struct jm_transport *transport);

/* Takes a status of this rank's own, with jm_error_message(). Returns whether all is still well. */
bool jm_relay_note(struct jm_relay *relay, int status);

/* Frees the bytes. */
void jm_relay_send(struct jm_relay *relay, int to, struct jm_text *bytes);

/* Replaces the bytes. Returns whether all is still well. */
bool jm_relay_receive(struct jm_relay *relay, int from, struct jm_text *bytes);

/* Gives every rank the value and the status of rank 0, and returns that status. */
int jm_relay_conclude(struct jm_relay *relay, void *value, size_t size);

#endif
