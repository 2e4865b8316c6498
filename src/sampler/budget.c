#include "sampler/budget.h"

#include "base/number.h"
#include "base/random.h"
#include "clock/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* The rest of the promise is for the credit, and for the call that is under way. */
static const double SPENT_PART = 0.7 * JM_DRIVER_BUDGET;

/* Unused time is kept for this long, which pays for the dense polls that find a sensor's grid. */
static const double CREDIT_SECONDS = 1;

/*
 * A call that takes this many times as long as usual was most likely descheduled. The excess goes
 * to an account of the whole driver, whose longer credit keeps a busy machine from thinning polls.
 */
static const double OUTLIER_FACTOR = 4, OUTLIER_CREDIT_SECONDS = 10;

/*
 * Parts of a channel's share. The readout after the primary checks it, and if it is much cheaper it
 * also gives the detail in time. The last is only a reserve.
 */
static const double SECOND_PART = 0.2, CHEAP_SECOND_PART = 0.6, RESERVE_PART = 0.05;
static const double MUCH_CHEAPER = 0.25;

static const double HUNG_SECONDS = 1;

enum { RECENT_CALLS = 3 };

struct jm_budget {
    pthread_mutex_t turn;         /* held across a call */
    _Atomic double turn_began_at; /* on real time; infinite between calls */

    pthread_mutex_t lock; /* guards the rest */
    unsigned channels;
    double recent[JM_MAX_READOUTS][RECENT_CALLS];
    uint64_t calls[JM_MAX_READOUTS];
    double seconds, longest_recent, paid_at;
};

struct jm_budget *jm_budget_new(void)
{
    struct jm_budget *budget = calloc(1, sizeof *budget);
    if (!budget)
        return NULL;
    pthread_mutex_init(&budget->turn, NULL);
    pthread_mutex_init(&budget->lock, NULL);
    budget->turn_began_at = INFINITY;
    budget->paid_at = -INFINITY;
    return budget;
}

void jm_budget_free(struct jm_budget *budget)
{
    if (budget) {
        pthread_mutex_destroy(&budget->turn);
        pthread_mutex_destroy(&budget->lock);
    }
    free(budget);
}

struct jm_allowance jm_budget_join(struct jm_budget *budget, double now)
{
    double start = now - CREDIT_SECONDS;
    return (struct jm_allowance){budget, start, {NAN, NAN, NAN}, budget ? ++budget->channels : 0};
}

void jm_budget_divide(struct jm_budget *budget, unsigned channels)
{
    pthread_mutex_lock(&budget->lock);
    budget->channels = channels > budget->channels ? channels : budget->channels;
    pthread_mutex_unlock(&budget->lock);
}

static double usual_seconds(const struct jm_budget *budget, int readout)
{
    double least = budget->recent[readout][0];
    for (size_t i = 1; i < RECENT_CALLS && i < budget->calls[readout]; i++)
        least = jm_min(least, budget->recent[readout][i]);
    return least;
}

/* How long a second in the driver takes to pay off, within a readout's own part. */
static double price(const struct jm_budget *budget, int readout, int primary)
{
    bool is_cheap = usual_seconds(budget, readout) < MUCH_CHEAPER * usual_seconds(budget, primary);
    double part = readout <= primary      ? 1
                  : readout > primary + 1 ? RESERVE_PART
                  : is_cheap              ? CHEAP_SECOND_PART
                                          : SECOND_PART;
    return budget->channels / (SPENT_PART * part);
}

double jm_allowance_ready_at(const struct jm_allowance *allowance, int readout, int primary)
{
    struct jm_budget *budget = allowance->budget;
    if (!budget)
        return -INFINITY;
    double ready = allowance->paid_at;
    if (readout > primary)
        ready = fmin(ready + CREDIT_SECONDS / 2, allowance->readout_paid_at[readout]);
    pthread_mutex_lock(&budget->lock);
    ready = jm_max(ready, budget->paid_at);
    pthread_mutex_unlock(&budget->lock);
    return ready;
}

bool jm_allowance_begin_call(struct jm_allowance *allowance)
{
    struct jm_budget *budget = allowance->budget;
    if (!budget)
        return false;
    for (int status = pthread_mutex_trylock(&budget->turn); status != 0;) {
        struct timespec deadline;
        if (jm_now() > budget->turn_began_at + HUNG_SECONDS)
            return false;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline = jm_timespec((double)deadline.tv_sec + 1e-9 * (double)deadline.tv_nsec +
                               HUNG_SECONDS / 10);
        status = pthread_mutex_timedlock(&budget->turn, &deadline);
    }
    budget->turn_began_at = jm_now();
    return true;
}

static void pay(double *paid_at, double earliest, double seconds)
{
    *paid_at = fmax(*paid_at, earliest) + seconds;
}

void jm_allowance_end_call(struct jm_allowance *allowance, bool had_turn, int readout, int primary,
                           double before, double after)
{
    struct jm_budget *budget = allowance->budget;
    if (!budget)
        return;
    if (had_turn) {
        budget->turn_began_at = INFINITY;
        pthread_mutex_unlock(&budget->turn);
    }
    double seconds = after - before, earliest = before - CREDIT_SECONDS;
    /* Polls at fixed intervals could keep step with the work. */
    double dither = 0.8 + 0.4 * jm_random(&allowance->random);
    pthread_mutex_lock(&budget->lock);
    double usual = usual_seconds(budget, readout);
    budget->recent[readout][budget->calls[readout]++ % RECENT_CALLS] = seconds;
    budget->seconds += seconds;
    budget->longest_recent = jm_max(0.9 * budget->longest_recent, seconds);
    /* One call that hangs, or in which the process is stopped, uses up the credit and no more. */
    pay(&budget->paid_at, before - OUTLIER_CREDIT_SECONDS,
        jm_min(seconds / JM_DRIVER_BUDGET, OUTLIER_CREDIT_SECONDS));
    /* With nothing to compare it with, a driver's first call counts as an outlier. */
    double charged = dither * jm_min(seconds, OUTLIER_FACTOR * usual);
    pay(&allowance->paid_at, earliest, charged * price(budget, primary, primary));
    pay(&allowance->readout_paid_at[readout], earliest, charged * price(budget, readout, primary));
    /* A readout that has never been read waits half its turn, so that a start is quick. */
    for (int other = primary + 1; other < JM_MAX_READOUTS; other++) {
        if (isnan(allowance->readout_paid_at[other]))
            allowance->readout_paid_at[other] =
                earliest + usual_seconds(budget, other) * price(budget, other, primary) / 2;
    }
    pthread_mutex_unlock(&budget->lock);
}

void jm_allowance_forgive(struct jm_allowance *allowance, double now)
{
    allowance->paid_at = jm_min(allowance->paid_at, now);
}

double jm_allowance_call_seconds(const struct jm_allowance *allowance, int readout)
{
    struct jm_budget *budget = allowance->budget;
    if (!budget)
        return 0;
    pthread_mutex_lock(&budget->lock);
    double seconds = usual_seconds(budget, readout);
    pthread_mutex_unlock(&budget->lock);
    return seconds;
}

double jm_allowance_call_price(const struct jm_allowance *allowance, int readout, int primary)
{
    struct jm_budget *budget = allowance->budget;
    if (!budget)
        return 0;
    pthread_mutex_lock(&budget->lock);
    double seconds = usual_seconds(budget, readout) * price(budget, readout, primary);
    pthread_mutex_unlock(&budget->lock);
    return seconds;
}

struct jm_spending jm_budget_spending(struct jm_budget *budget)
{
    if (!budget)
        return (struct jm_spending){0};
    pthread_mutex_lock(&budget->lock);
    struct jm_spending spending = {budget->seconds, jm_min(budget->longest_recent, HUNG_SECONDS) *
                                                        (budget->channels + JM_MAX_READOUTS)};
    pthread_mutex_unlock(&budget->lock);
    return spending;
}
