/*
 * The ledger is what the fit remembers of the epochs that it has settled, in bounded memory.
 *
 * The unknowns that outlast an epoch, such as each key's power and the sensor's true delay, are
 * columns of the linear model. Their normal equations are all that is kept of the readings.
 *
 * An account is one energy that is being added up, such as a path's inclusive energy. To charge an
 * epoch is to add its part to each account. An account is a linear function of the columns,
 *     energy = joules + slopes . columns,
 * so what later epochs reveal about the columns still corrects the earlier ones. An account that
 * has slopes is tracked.
 *
 * A hypothesis is one guess at the sensor's filter. A few are kept side by side, each with its own
 * equations, and with its own balance (joules and variance) for every account.
 */
#ifndef JM_ESTIMATE_LEDGER_H
#define JM_ESTIMATE_LEDGER_H

#include "estimate/estimate.h"
#include "estimate/matrix.h"
#include "estimate/tuning.h"
#include "sensor/variants.h"

/*
 * The first columns are corrections: how far the true filters differ from their variants. A scale
 * is the logarithm of a factor on the window or lag. "Second" means readout 1.
 */
enum jm_correction {
    JM_DELAY,
    JM_SCALE,
    JM_SECOND_DELAY,
    JM_SECOND_SCALE,
    JM_BOARD_LAG,
    JM_SECOND_GAIN,
    JM_CORRECTIONS
};

struct jm_column {
    enum jm_term term; /* JM_TERMS for a column that is free */
    uint32_t subject;  /* a path, a key or a knot */
    uint32_t zone;     /* of a key's calls */
    uint32_t used_in;  /* the last epoch that used it */
};

/*
 * An excess is a factor of 1 or more on a term's variance, which gives the priors heavy tails. Each
 * column has three: for itself, and for the two kinds of effect in its key's calls.
 */
enum { JM_OWN_EXCESS, JM_CALL_EXCESS, JM_WANDER_EXCESS, JM_EXCESSES };

/* What is learned by iteration, and not by the normal equations. */
struct jm_parameters {
    enum jm_variant_kind variant;
    double corrections[JM_CORRECTIONS]; /* around which the filters are taken as linear */
    double centres[JM_CORRECTIONS], sigmas[JM_CORRECTIONS]; /* of their priors */
    double spreads[JM_CORRECTIONS];                         /* their posterior sigmas */
    double variances[JM_TERMS];
};

/* Evidence on a variance: a sum of squares, and its degrees of freedom. */
struct jm_squares {
    double sum, freedom;
};

struct jm_balance {
    double joules;
    double variance;  /* of errors that are independent between epochs */
    double deviation; /* of errors that may not be, so their standard deviations add */
};

/* One guess at the sensor's filter, and all that follows from it. */
struct jm_hypothesis {
    struct jm_parameters parameters;
    struct jm_squares squares[JM_TERMS];
    double misfit;     /* -2 log evidence, but for the part that the columns explain */
    double log_weight; /* against the best */
    /*
     * The normal equations (a matrix and its right side), their solution, the excesses, and the
     * tracked accounts' slopes. Each row has space for the ledger's `capacity` columns.
     */
    double *information, *score, *mean, *excess, *slopes;
    JM_ARRAY(struct jm_balance) balances; /* one for each account */
};

/* The parts of an account that are the same under every hypothesis. See exposure.h. */
struct jm_account {
    double seconds;
    double divided_seconds; /* for which it also ran, but which `divides_power` gave to others */
    double plain;           /* the readings integrated with no model */
    /* Unmarked joules in the updates that it shares with other time: their sum, and of squares. */
    double unmarked, unmarked_squares;
    double unseen_variance; /* from unmarked changes between part-time samples */
    /*
     * The seconds by which part-time readings gave it more weight than its length: the sum over the
     * updates, and the sums of absolute values and of squares.
     */
    double oversampled, oversampled_absolute, oversampled_squares;
    uint32_t row; /* of its slopes, plus 1; 0 if it is not tracked */
    bool missed;  /* some of its time was never read */
};

enum jm_account_kind { JM_INCLUSIVE_ACCOUNT, JM_EXCLUSIVE_ACCOUNT };

/* The followed calls have the first accounts, and then each path has two. */
static inline size_t jm_account_of(uint32_t path, enum jm_account_kind kind)
{
    return JM_FOLLOWED_CALLS + 2 * (size_t)path + kind;
}

/* These two are not for a followed call's account. */
static inline uint32_t jm_path_of_account(size_t account)
{
    return (uint32_t)((account - JM_FOLLOWED_CALLS) / 2);
}

static inline bool jm_is_inclusive_account(size_t account)
{
    return account == jm_account_of(jm_path_of_account(account), JM_INCLUSIVE_ACCOUNT);
}

/*
 * A call's shape is modelled by zones: nested stretches at its start and at its end, each with a
 * level of its own.
 */
struct jm_zones {
    float longest; /* 0 for none */
    float ratio;   /* of each to the one before */
    float usual_call;
    uint32_t count; /* at each end */
};

struct jm_path_record {
    double others_share;      /* joules of its inclusive account that fall to other lanes' time */
    double others_seconds;    /* the time of that */
    struct jm_zones zones;    /* of a key */
    uint32_t calls;           /* of a key */
    uint32_t epoch, activity; /* where it stands in the mesh of that epoch */
    bool has_children;        /* until then, its inclusive account is the exclusive one too */
    bool shared;
};

/* A place in the program (sizes.h), and the usual length of the calls there. */
struct jm_place {
    uint32_t hash;
    float log_seconds;
};

struct jm_ledger {
    double position;    /* the time before this is accounted for */
    double needed_from; /* the next epoch needs the updates from this time on */
    uint32_t epochs;
    double updates; /* that have been fitted */
    int primary;    /* the readout that sets the scale; those before it are not to be trusted */
    int fitted;     /* the readout that the corrections belong to */
    double periods[JM_MAX_READOUTS]; /* as last measured, or 0 */
    double spacing;                  /* between the primary readout's updates that are seen */

    double offset;     /* watts: the prior mean of all power */
    double peak;       /* the highest reading */
    double scale;      /* watts: the unit of the columns' prior sigmas */
    double most_watts; /* the same for JM_COMMON, whose levels no reading may have seen */
    /* The primary readings' sum: of all, and of those at the device's power cap. */
    double read_watts, capped_watts;
    double searched_variation;        /* of the readings, when other filters were last tried */
    double begin_watts, end_watts;    /* as read just before each end of the span */
    double variant_odds[JM_VARIANTS]; /* the log evidence by which each lost then */

    JM_ARRAY(struct jm_column) columns;
    size_t capacity;          /* columns that the tables have space for */
    JM_ARRAY(size_t) tracked; /* the account of each row of slopes */
    struct jm_hypothesis hypotheses[JM_MOST_HYPOTHESES]; /* the best first */
    size_t hypothesis_count;

    JM_ARRAY(struct jm_path_record) paths;
    JM_ARRAY(struct jm_account) accounts;
    JM_ARRAY(struct jm_place) places;
    double sized_seconds, size_squares; /* of all calls at places, and times their squared size */
    struct {
        double begin, end;
    } followed[JM_FOLLOWED_CALLS];
};

/* Free the ledger also when these fail. */
int jm_ledger_init(struct jm_ledger *ledger);
int jm_ledger_copy(struct jm_ledger *copy, const struct jm_ledger *ledger);
void jm_ledger_free(struct jm_ledger *ledger);

int jm_hypothesis_copy(struct jm_hypothesis *copy, const struct jm_hypothesis *hypothesis,
                       const struct jm_ledger *ledger);
void jm_hypothesis_free(struct jm_hypothesis *hypothesis);

static inline double *jm_slopes_of(const struct jm_ledger *ledger,
                                   const struct jm_hypothesis *hypothesis, size_t account)
{
    size_t row = ledger->accounts.at[account].row;
    return row > 0 ? &hypothesis->slopes[(row - 1) * ledger->capacity] : NULL;
}

int jm_ledger_extend(struct jm_ledger *ledger, size_t paths);

/* Gives the accounts slopes, as far as there is room. */
int jm_ledger_track(struct jm_ledger *ledger, const size_t *accounts, size_t count);

/* Starts a path's exclusive account, from its inclusive one. */
int jm_ledger_split(struct jm_ledger *ledger, uint32_t path);

void jm_ledger_clear_account(struct jm_ledger *ledger, size_t account);

/* Returns its index, or -ENOMEM. */
int jm_ledger_add_column(struct jm_ledger *ledger, struct jm_column column);

/*
 * Marginalises a column out of the equations and the accounts (a Schur complement), and frees its
 * place. The accounts' energies and variances stay as they were.
 */
void jm_ledger_eliminate(struct jm_ledger *ledger, size_t column);

/* The filter of readout 0 or 1 under these parameters: the variant, with the corrections applied.
 */
struct jm_filter jm_corrected_filter(const struct jm_filter *model, int readout,
                                     const struct jm_parameters *parameters);

static inline double jm_column_centre(const struct jm_parameters *parameters, size_t column)
{
    return column < JM_CORRECTIONS ? parameters->centres[column] : 0;
}

/* `excess` has JM_EXCESSES values for each column. */
double jm_column_variance(const struct jm_ledger *ledger, const struct jm_parameters *parameters,
                          const double *excess, size_t column);

#endif
