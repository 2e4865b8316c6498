/* The energy of any sum of a tally's items, with its ±. */
#ifndef CLI_PROFILE_SHARES_H
#define CLI_PROFILE_SHARES_H

#include "cli/profile/tally.h"

struct cli_shares;

/*
 * Ends the tally and its fits where the result ends. The result has its channels' energies, to
 * which the shares will add up. `period` is that of the samples, or 0 if the spans are exact.
 */
int cli_shares_new(struct cli_shares **shares, struct cli_tally *tally, double period,
                   const struct jm_result *result);
void cli_shares_free(struct cli_shares *shares);

/* There is one sum at a time. */
void cli_shares_clear(struct cli_shares *shares);
void cli_shares_add(struct cli_shares *shares, uint32_t item);
double cli_shares_seconds(const struct cli_shares *shares);

/* Sets the sum's energy on each channel. The ± and flags of its `seconds` carry over. */
void cli_shares_energy(const struct cli_shares *shares, struct jm_quantity seconds,
                       struct jm_energies *energy, enum jm_energy_kind kind);

/* One item's part of the total, or NaN. */
double cli_shares_joules(const struct cli_shares *shares, uint32_t item);

/* Adds the row for idle time and other programs. */
int cli_shares_add_idle_row(const struct cli_shares *shares, enum jm_row_list list,
                            struct jm_result *result);

/* The part of the time in which the keys alternated faster than the sampling. */
double cli_shares_mixed_part(const struct cli_shares *shares);

/*
 * Gives each path a number, which is the same for those that mostly alternate with each other
 * faster than the sampling. The rare keys' path stays alone.
 */
void cli_shares_find_mixed(const struct cli_shares *shares, uint32_t sets[CLI_TALLY_PATHS]);

#endif
