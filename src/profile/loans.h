/*
 * A thread's region *lends* its time while it has a child on another lane: a span, or a region of
 * an attached thread. That time is the child's, as it would be on one lane. The thread cannot
 * record this, since the child may begin and end elsewhere, so it is put right after each drain.
 */
#ifndef JM_PROFILE_LOANS_H
#define JM_PROFILE_LOANS_H

#include "profile/drain.h"

/* Takes the lent time out of the intervals that these lanes of one process have just given. */
int jm_loans_settle(struct jm_drain *drain, struct jm_lane_reader *lanes, size_t count);

#endif
