/*
 * How the simulated libcupti misbehaves. SIM_CUPTI lists members by name, with hyphens for
 * underscores, as in "late=0.5,drop=100,lazy". One without a value is 1.
 */
#ifndef SIM_CUPTI_FAULTS_H
#define SIM_CUPTI_FAULTS_H

#define SIM_CUPTI_FAULTS(X)                                                                        \
    X(version)        /* what cuptiGetVersion() gives, which sets the records' sizes; 130001 */    \
    X(late)           /* seconds from the end of some work until its record is finished */         \
    X(drop)           /* one record in so many is dropped, and counted */                          \
    X(lose)           /* one record in so many is dropped, and not counted */                      \
    X(zero)           /* one record in so many has no stamps */                                    \
    X(garble)         /* one record in so many is incomplete, which hides the rest of a buffer */  \
    X(refuse)         /* what cuptiSubscribe() returns; 39 is another profiler */                  \
    X(refuse_kernels) /* what enabling the kernels' records returns */                             \
    X(lazy)           /* a buffer is asked for only when a record is finished, one for each */     \
    X(fleeting_names) /* names are valid only in the callback, and their addresses recur */        \
    X(first_id)       /* the first correlation id */                                               \
    X(no_callbacks)   /* cuptiEnableCallback() fails */                                            \
    X(no_devices)     /* there are no records of devices */                                        \
    X(no_clock)       /* cuptiActivityRegisterTimestampCallback() fails */                         \
    X(hang)           /* a forced flush never returns */

struct sim_cupti_faults {
#define SIM_MEMBER(name) double name;
    SIM_CUPTI_FAULTS(SIM_MEMBER)
#undef SIM_MEMBER
};

/* Ends the program on a name that it does not know. */
struct sim_cupti_faults sim_cupti_faults_read(void);

#endif
