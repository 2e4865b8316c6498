/*
 * Puts the regions of OpenMP's workers under the region that started their team.
 *
 * GCC's runtime has no tool interface, and no runtime tells a worker which thread its team belongs
 * to. So each thread that marks regions outside a team, a *starter*, keeps its place up to date,
 * and a worker takes the place of the starter that must be its own.
 */
#ifndef JM_PROFILE_TEAMS_H
#define JM_PROFILE_TEAMS_H

#include "profile/lane.h"

enum jm_team_role { JM_OUTSIDE_TEAMS, JM_TEAM_PRIMARY, JM_TEAM_WORKER };

/* Looks for a runtime that the program has loaded, and leaves the functions NULL without one. */
void jm_teams_find_runtime(struct jm_openmp *openmp);

/* These need a runtime and the guard. `lane` is the calling thread's. */
enum jm_team_role jm_teams_role(const struct jm_openmp *openmp);

/* For a thread outside any team: the teams that it starts now belong under this place. */
void jm_teams_note_place(struct jm_lane *lane, jm_place place);

/* For a worker. Where several starters could be its own, it gets JM_TOP and the report says so. */
jm_place jm_teams_place(struct jm_lane *lane);

#endif
