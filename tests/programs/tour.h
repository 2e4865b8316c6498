/* Calls every exported function, with failures, NaNs and callbacks of every kind. */
#ifndef TESTS_PROGRAMS_TOUR_H
#define TESTS_PROGRAMS_TOUR_H

struct tour_checks {
    void (*before)(void);
    void (*after)(const char *call); /* given the call's text */
    void (*in_callback)(void);
};

/* It needs a sensor, and makes no floating-point operation of its own. */
void tour(const struct tour_checks *checks);

#endif
