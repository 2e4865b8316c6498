#include "estimate/tuning.h"

#define FIXED(sigma)                                                                               \
    {                                                                                              \
        sigma, 0, sigma, sigma, sigma                                                              \
    }

const struct jm_prior jm_priors[JM_TERMS] = {
    /* usual, weight, least, most, start */

    /* Of the reading. Recorded cards show 0.1 to 1 %. Far more than that is real power. */
    [JM_NOISE] = {0.005, 1, 3e-4, 0.03, 0.01},
    [JM_AVERAGED_NOISE] = {0.0015, 1, 1e-4, 0.03, 0.003},
    [JM_SECOND_NOISE] = {0.005, 1, 3e-4, 0.1, 0.01},
    /* Of the period: how far an update is from the time that the polls give it. */
    [JM_TIMING] = {0.002, 0.5, 1e-4, 0.3, 0.01},
    /* Watts: rounding, the time between polls, and what a stale reading would have missed. */
    [JM_KNOWN_ERROR] = FIXED(1),

    /* Of the level: between calls, and within one from cell to cell. */
    [JM_CALL] = {0.02, 1, 1e-3, 0.6, 0.05},
    [JM_WANDER] = {0.005, 0.5, 2e-4, 0.6, 0.02},
    /*
     * Of the headroom, from the level to the least or most power. It matters only with an excess.
     */
    [JM_OUTLIER] = FIXED(1e-3),
    /* Of the level, common to all that runs in a cell. A counter's noise is shared out as this. */
    [JM_ROUGHNESS] = {0.005, 0.5, 2e-4, 0.6, 0.02},
    /* Of the peak: another program's load. */
    [JM_FAST_LOAD] = {0.002, 0.5, 1e-4, 0.5, 0.01},
    [JM_SLOW_LOAD] = {0.002, 0.5, 1e-4, 0.5, 0.01},
    /* Of the level above the least power: clocks, power caps, and ramps within long calls. */
    [JM_FAST_GAIN] = {0.005, 0.5, 1e-4, 1.5, 0.02},
    [JM_SLOW_GAIN] = {0.01, 0.5, 1e-4, 1.5, 0.03},

    /* The rest are of the ledger's scale. These two are the same over seconds, as from warming. */
    [JM_DRIFT_LOAD] = {0.003, 1, 1e-4, 0.5, 0.01},
    [JM_DRIFT_GAIN] = {0.02, 1, 1e-3, 0.5, 0.03},
    /* The column is scaled by the error of the update grid's phase. */
    [JM_PHASE] = FIXED(1),
    /* One key's power against the others', as when a program moves on to other data. */
    [JM_DRIFT_KEY] = {0.01, 1, 1e-3, 0.5, 0.05},

    /* Levels that a few readings must be free to put anywhere: base, busy, idle and the like. */
    [JM_COMMON] = FIXED(0.7),
    /* Short pauses against long ones. In strictly periodic work this is all that is known of them.
     */
    [JM_SHORT_PAUSE] = FIXED(0.15),
    /* What the children of one path share. */
    [JM_FAMILY] = {0.12, 2, 0.03, 0.5, 0.12},
    /* Keys that all draw the same must not prove that a rare one does too: hence the floor. */
    [JM_KEY] = {0.28, 4, 0.12, 0.6, 0.28},
    /* One key under different parents. */
    [JM_PATH] = {0.15, 2, 0.03, 0.5, 0.15},
    /* The first and last milliseconds of a key's calls. Larger steps must be outliers, and so few.
     */
    [JM_EDGE] = {0.03, 1, 0.002, 0.03, 0.02},
    /*
     * For a call twice its usual length. Fixed work that takes longer draws less, so the small
     * differences in length within strictly periodic work must not be trusted to tell the levels
     * apart.
     */
    [JM_LENGTH] = FIXED(0.4),
    /* For a call e times as long as usual, which is other work: a larger batch draws more. */
    [JM_SIZE] = {0.01, 1, 0.005, 1, 0.5},
    /* From one bin of a waveform to the next. */
    [JM_STEP] = {0.01, 0.5, 0.001, 0.4, 0.05},
    /* Their sizes come with the sensor's variant. */
    [JM_CORRECTION] = FIXED(1),
};

const struct jm_tuning jm_tuning = {
    /* Edges closer than this are blurred. A board's own lag is longer. */
    .finest_slice = 250e-6,
    /* Among many lanes a step of the sweep is this long for each, which bounds its cost. */
    .seconds_per_lane = 30e-6,
    /* Beyond the first and the last update, power is extrapolated over this many of them. */
    .extrapolated_updates = 1.5,
    /* Seconds. Recordings with an external meter show from nearly none to 2 ms. */
    .board_lag = 0.0008,
    .board_lag_sigma = 0.0008,
    /* A card's power readings against its own counter. */
    .second_gain_sigma = 0.05,
    /* A squared residual, in variances, that noise passes once in a thousand updates. */
    .outlier_threshold = 11,
    /*
     * A factor on the evidence that an outlier near an edge costs, where the times of a sensor's
     * updates are unknown. Such a reading is more likely late than a sign of unmarked work.
     */
    .untimed_outlier_price = 2,
    /*
     * Relative to an outlier in one element near an edge: one in any other element, and one in a
     * whole update.
     */
    .far_from_edges = 0.08,
    .whole_update = 0.4,
    /*
     * Of the headroom, where a loop starts or stops. In strictly periodic work those updates alone
     * tell the levels apart, so nothing else could show that they are not typical.
     */
    .in_transition = 0.7,
    /* Earlier epochs count for at most this many observations of a variance, so it can change. */
    .past_freedom = 16,
    /* Learning stops when a pass promises less evidence than this, for every hundred updates. */
    .settled_nats = 0.2,
    /* A hypothesis with less weight than this, against the best, is dropped. */
    .least_log_weight = -8,
    /* Learning can make up for a deficit in evidence at the start, but not for this much. */
    .hopeless_nats = 40,
    /*
     * A known sensor's filter is given up only if the marked regions explain the readings to within
     * this part of their spread.
     */
    .most_unmarked = 0.3,
    /*
     * And only if the other filter gains this much log evidence for each update. A smoother filter
     * gains a little by noise alone.
     */
    .other_form_nats = 0.25,
    /*
     * Operations that one epoch's search may spend: a second or so. Once the variances are known
     * from earlier epochs, learning gets an eighth of that.
     */
    .pass_budget = 4e9,
    /* Of an epoch. A key with less time than this shows too faintly to be worth a drift's columns.
     */
    .drifting_part = 0.04,
    /* A factor on the variance of a key's drift: about how many knots a program's phase spans. */
    .knots_per_phase = 9,
    /* Of an epoch: the least time of a key whose power may follow its calls' size. */
    .sized_part = 0.002,
    /* Of the scale: a step inside a call that is worth finer zones. */
    .large_step = 0.06,
    /* Such a step's energy is taken as unmarked, and this part of it once more. */
    .large_step_extra = 0.7,
    /* A call that differs from the usual length by more than this part is other work. */
    .most_overrun = 0.04,
    /* Of one update. A counter's noise looks like power, so no fit can see it. */
    .reading_noise = 0.004,
    /*
     * Of what the fit adds to the plain integral, which is only as good as the filter's form. Lags
     * and averages were fitted to recordings: the recorded A100 is a percent off by its lag.
     */
    .fitted_filter_error = 0.018,
    .guessed_filter_error = 0.22,
    /* The same, for each part of noise in the deconvolved readings: a recorded Ada card needs this.
     */
    .misfit_error = 0.75,
    /*
     * Of unmarked energy beside an edge: what may lie on its other side, once or every time. The
     * first counts only what is beyond so many times the usual, since the variances cover the rest.
     */
    .unmarked_error = 1.5,
    .unusual_unmarked = 2.5,
    .unmarked_bias = 0.12,
    /* Of the energy that could lie in time that part-time readings always missed, or always hit. */
    .locked_error = 0.35,
    /*
     * How one-sided the oversampling must be for that. Work that slips by half a cycle against the
     * sensor stays below this.
     */
    .locked_from = 0.7,
    /*
     * On the variance that the corrections cause. Their slopes come from levels that are themselves
     * estimates, and so make the filter seem better known than it is.
     */
    .linearised = 3,
    /* With only this many updates to learn the variances from, the variance of an energy doubles.
     */
    .few_updates = 17,
    /*
     * Far from resolved, an answer rests on priors and on filters taken as linear, and its errors
     * have long tails. Between this relative ± and twice it, the ± grows by up to a half.
     */
    .long_tails = 0.5,
    .long_tails_from = 0.4,
};
