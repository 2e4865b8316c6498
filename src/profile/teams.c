#include "profile/teams.h"

#include "profile/spans.h"

#include <dlfcn.h>

static bool take_functions(struct jm_openmp *openmp, void *library)
{
    void *level = dlsym(library, "omp_get_level");
    void *ancestor = dlsym(library, "omp_get_ancestor_thread_num");
    if (!level || !ancestor)
        return false;
    memcpy(&openmp->level, &level, sizeof level);
    memcpy(&openmp->ancestor_thread, &ancestor, sizeof ancestor);
    return true;
}

/* The runtime of a plug-in or a Python extension is not in the global scope. */
void jm_teams_find_runtime(struct jm_openmp *openmp)
{
    static const char *const runtimes[] = {"libgomp.so.1", "libomp.so.5", "libomp.so",
                                           "libiomp5.so"};
    bool is_found = take_functions(openmp, RTLD_DEFAULT);
    for (size_t i = 0; i < JM_COUNT_OF(runtimes) && !is_found; i++) {
        void *library = dlopen(runtimes[i], RTLD_LAZY | RTLD_NOLOAD);
        is_found = library && take_functions(openmp, library);
    }
}

enum jm_team_role jm_teams_role(const struct jm_openmp *openmp)
{
    int levels = openmp->level();
    for (int level = 1; level <= levels; level++) {
        if (openmp->ancestor_thread(level) > 0)
            return JM_TEAM_WORKER;
    }
    return levels > 0 ? JM_TEAM_PRIMARY : JM_OUTSIDE_TEAMS;
}

void jm_teams_note_place(struct jm_lane *lane, jm_place place)
{
    JM_STORE(lane->starter.place, place);
    if (lane->starter.is_listed)
        return;
    pthread_mutex_lock(&lane->spans->lock);
    lane->starter.is_listed = true;
    lane->starter.next = lane->spans->starters;
    lane->spans->starters = lane;
    JM_STORE(lane->is_tied, true);
    pthread_mutex_unlock(&lane->spans->lock);
}

/* One that has been seen in a team is likelier than one that merely has a region open. */
static int rank_of(const struct jm_lane *starter)
{
    if (starter->thread->state.exited_at != 0)
        return 0;
    return JM_LOAD(starter->starter.has_led) ? 2 : JM_LOAD(starter->starter.place) != JM_TOP;
}

jm_place jm_teams_place(struct jm_lane *lane)
{
    jm_place place = JM_TOP;
    int best = 0;
    bool is_ambiguous = false;
    pthread_mutex_lock(&lane->spans->lock);
    for (const struct jm_lane *each = lane->spans->starters; each; each = each->starter.next) {
        int rank = rank_of(each);
        if (rank > best) {
            best = rank;
            place = JM_LOAD(each->starter.place);
            is_ambiguous = false;
        } else if (rank == best && rank > 0) {
            is_ambiguous |= JM_LOAD(each->starter.place) != place;
        }
    }
    pthread_mutex_unlock(&lane->spans->lock);
    if (is_ambiguous)
        lane->problems |= JM_TEAM_UNKNOWN;
    return is_ambiguous ? JM_TOP : place;
}
