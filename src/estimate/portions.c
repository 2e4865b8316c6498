#include "estimate/portions.h"

#include "base/number.h"

/* How the lanes of one element cover an activity, by enum jm_account_kind. */
struct cover {
    uint32_t element; /* plus 1 */
    uint32_t lane;
    float of_lane[2]; /* the part of the time that this lane spends in it */
    float vacancy[2]; /* the part that no earlier lane spends in it, if lanes are independent */
    float threads;    /* the mean number of calls in it */
};

struct lister {
    struct jm_mesh *mesh;
    struct cover *covers;
    uint32_t *touched;
    size_t *next; /* for each list: where its next portion goes, or how many it has so far */
};

static void add_portion(struct lister *lister, size_t list, struct jm_portion portion)
{
    if (lister->mesh->portions)
        lister->mesh->portions[lister->next[list]] = portion;
    lister->next[list]++;
}

static float calls_of(const struct jm_member *member)
{
    return member->weight * (1 + member->others);
}

static void close_lane(struct cover *cover)
{
    for (int kind = 0; kind < 2; kind++) {
        cover->vacancy[kind] *= (float)jm_max(0, 1 - cover->of_lane[kind]);
        cover->of_lane[kind] = 0;
    }
}

/* Returns how many activities are touched now. */
static size_t cover_path(struct lister *lister, uint32_t element, const struct jm_member *member,
                         size_t touched)
{
    for (uint32_t n = member->owner; n > 0; n = lister->mesh->activities.at[n].parent) {
        struct cover *cover = &lister->covers[n];
        if (cover->element != element + 1) {
            *cover = (struct cover){element + 1, member->lane, .vacancy = {1, 1}};
            lister->touched[touched++] = n;
        }
        if (cover->lane != member->lane)
            close_lane(cover);
        cover->lane = member->lane;
        cover->of_lane[JM_INCLUSIVE_ACCOUNT] += member->weight;
        cover->of_lane[JM_EXCLUSIVE_ACCOUNT] += n == member->owner ? member->weight : 0;
        cover->threads += calls_of(member);
    }
    return touched;
}

static void add_portions_of(struct lister *lister, uint32_t e)
{
    const struct jm_mesh *mesh = lister->mesh;
    const struct jm_element *element = &mesh->elements.at[e];
    size_t touched = 0;
    float vacant = 0, threads = 0;
    for (size_t m = element->first_member; m < element->first_member + element->members; m++) {
        const struct jm_member *member = &mesh->members.at[m];
        vacant += member->owner < JM_EXTRA_LANES ? member->weight : 0;
        if (member->owner >= JM_SPECIAL_ACTIVITIES) {
            threads += calls_of(member);
            touched = cover_path(lister, e, member, touched);
        }
    }
    add_portion(lister, 0, (struct jm_portion){e, {1, vacant}, 0});
    while (touched-- > 0) {
        struct cover *cover = &lister->covers[lister->touched[touched]];
        close_lane(cover);
        cover->element = 0;
        float inclusive = 1 - cover->vacancy[JM_INCLUSIVE_ACCOUNT];
        float share = (1 - vacant) * cover->threads / threads;
        struct jm_portion portion = {
            e, {inclusive, 1 - cover->vacancy[JM_EXCLUSIVE_ACCOUNT]}, inclusive - share};
        if (mesh->epoch->options->divides_power)
            portion = (struct jm_portion){e, {share, share}, inclusive - share};
        add_portion(lister, lister->touched[touched], portion);
    }
}

static bool is_in_a_region(const struct jm_mesh *mesh, size_t element)
{
    return jm_element_members(mesh, element)->owner >= JM_SPECIAL_ACTIVITIES;
}

/* A followed call fills its cells, even if the timeline knows it only as a fraction among others.
 */
static void add_followed_portions(struct lister *lister, const struct jm_cell *cell, size_t list)
{
    const struct jm_mesh *mesh = lister->mesh;
    double seconds = 0;
    for (uint32_t e = cell->first_element; e < cell[1].first_element; e++)
        seconds += is_in_a_region(mesh, e) ? mesh->elements.at[e].seconds : 0;
    for (uint32_t e = cell->first_element; e < cell[1].first_element; e++) {
        if (is_in_a_region(mesh, e))
            add_portion(
                lister, list,
                (struct jm_portion){e, {(float)((cell->end - cell->begin) / seconds), 0}, 0});
    }
}

static void add_all_portions(struct lister *lister)
{
    const struct jm_mesh *mesh = lister->mesh;
    const struct jm_ledger *ledger = mesh->epoch->ledger;
    size_t places = JM_FOLLOWED_CALLS;
    while (places > 0 && !(ledger->followed[places - 1].begin < ledger->followed[places - 1].end))
        places--;
    for (const struct jm_cell *cell = mesh->cells.at; cell < JM_END(mesh->cells); cell++) {
        if (!cell->charged)
            continue;
        for (uint32_t e = cell->first_element; e < cell[1].first_element; e++)
            add_portions_of(lister, e);
        for (size_t w = 0; w < places; w++) {
            if (cell->begin >= ledger->followed[w].begin && cell->end <= ledger->followed[w].end)
                add_followed_portions(lister, cell, mesh->activities.count + w);
        }
    }
}

/* The first pass only counts the portions, and the second stores them. */
int jm_mesh_list_portions(struct jm_mesh *mesh)
{
    size_t lists = mesh->activities.count + JM_FOLLOWED_CALLS;
    struct lister lister = {.mesh = mesh};
    JM_TAKE(&mesh->arena, lister.covers, mesh->activities.count);
    JM_TAKE(&mesh->arena, lister.touched, mesh->activities.count);
    JM_TAKE(&mesh->arena, lister.next, lists);
    JM_TAKE(&mesh->arena, mesh->first_portion, lists + 1);
    if (mesh->arena.failed)
        return -ENOMEM;
    add_all_portions(&lister);
    for (size_t list = 0; list < lists; list++) {
        mesh->first_portion[list + 1] = mesh->first_portion[list] + lister.next[list];
        lister.next[list] = mesh->first_portion[list];
    }
    if (!JM_TAKE(&mesh->arena, mesh->portions, mesh->first_portion[lists]))
        return -ENOMEM;
    add_all_portions(&lister);
    return 0;
}

size_t jm_mesh_accounts(const struct jm_mesh *mesh, size_t list, size_t accounts[2])
{
    if (mesh->first_portion[list] == mesh->first_portion[list + 1])
        return 0;
    if (list >= mesh->activities.count) {
        accounts[0] = list - mesh->activities.count;
        return 1;
    }
    uint32_t path = mesh->activities.at[list].path;
    accounts[0] = jm_account_of(path, JM_INCLUSIVE_ACCOUNT);
    accounts[1] = jm_account_of(path, JM_EXCLUSIVE_ACCOUNT);
    return mesh->epoch->ledger->paths.at[path].has_children ? 2 : 1;
}
