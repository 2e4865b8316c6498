/* How the ranks of a job reach each other. */
#ifndef JM_JOB_TRANSPORT_H
#define JM_JOB_TRANSPORT_H

#include <stddef.h>

/* Messages between two ranks keep their order, and are received with the length that they have. */
struct jm_transport {
    int rank, ranks;
    void *arg;
    /* 0, or a negative errno value with a message. */
    int (*send)(void *arg, int to, const void *bytes, size_t length);
    int (*receive)(void *arg, int from, void *bytes, size_t length);
};

#endif
