/* Says in words what the sampler has found wrong with a channel during a measurement. */
#ifndef JM_SESSION_WARNINGS_H
#define JM_SESSION_WARNINGS_H

#include "attribute/findings.h"
#include "sampler/feed.h"

/* Of the audit of its counter. */
int jm_result_warn_of_audit(struct jm_result *result, const struct jm_channel *channel,
                            const struct jm_feed_state *state);

/* Of polls that the budget thinned between two states, once for each source. */
int jm_result_warn_of_budget(struct jm_result *result, const struct jm_channel *channel,
                             const struct jm_feed_state *first, const struct jm_feed_state *last);

#endif
