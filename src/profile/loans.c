#include "profile/loans.h"

#include "base/number.h"

/* Sums read from running threads are a little off. Less than this part is no time at all. */
static const double SLIVER = 1.0 / 16;

/* A change in what the children do. */
struct step {
    double time;
    int whole;   /* in the number of those whose edges are known */
    double part; /* in the fraction of those on `blurred_lane` */
};

/* A stretch of the lender's time in which they do not change. */
struct piece {
    struct jm_interval own;
    double taken;   /* of its fraction */
    double blurred; /* their fraction; 0 if a child fills the stretch */
};

/* One timer's loan in one round. */
struct loan {
    struct jm_drain *drain;
    const struct jm_paths *paths;
    uint32_t path, lane;
    uint32_t blurred_lane; /* the first that has children with unknown edges */
    JM_ARRAY(struct step) steps;
    JM_ARRAY(size_t) blurred; /* their intervals, in order of time */
    JM_ARRAY(struct piece) pieces;
};

static bool is_below(const struct jm_paths *paths, uint32_t path, uint32_t above)
{
    uint32_t parent = paths->list.at[path].parent;
    while (parent > above)
        parent = paths->list.at[parent].parent;
    return parent == above;
}

/* Shell's sort, since qsort() may call malloc(): see struct jm_paths. */
static void sort_steps(struct step *steps, size_t count)
{
    for (size_t gap = count / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (size_t i = gap; i < count; i++) {
            struct step step = steps[i];
            size_t place = i;
            for (; place >= gap && steps[place - gap].time > step.time; place -= gap)
                steps[place] = steps[place - gap];
            steps[place] = step;
        }
    }
}

static int list_steps(struct loan *loan)
{
    struct jm_drain *drain = loan->drain;
    int status = 0;
    loan->steps.count = loan->blurred.count = 0;
    for (size_t i = 0; i < drain->borrowed.count && status == 0; i++) {
        const struct jm_interval *child = &drain->intervals.at[drain->borrowed.at[i]];
        bool is_whole = child->fraction == 1;
        if (child->lane == loan->lane || child->fraction == 0 ||
            (!is_whole && loan->blurred.count > 0 && child->lane != loan->blurred_lane) ||
            !is_below(loan->paths, child->path, loan->path))
            continue;
        double part = is_whole ? 0 : child->fraction;
        if (!is_whole) {
            loan->blurred_lane = child->lane;
            status = JM_POOL_APPEND(&drain->pool, loan->blurred, drain->borrowed.at[i]);
        }
        status |=
            JM_POOL_APPEND(&drain->pool, loan->steps, (struct step){child->begin, is_whole, part});
        status |=
            JM_POOL_APPEND(&drain->pool, loan->steps, (struct step){child->end, -is_whole, -part});
    }
    sort_steps(loan->steps.at, loan->steps.count);
    return status;
}

static int add_piece(struct loan *loan, struct jm_interval own, struct step children)
{
    double blurred = children.whole == 0 && children.part > 1e-9 ? children.part : 0;
    double taken = children.whole > 0 ? own.fraction : jm_min(own.fraction, blurred);
    return JM_POOL_APPEND(&loan->drain->pool, loan->pieces, (struct piece){own, taken, blurred});
}

/* Empties the lender's intervals, which are in order of time, into pieces. */
static int list_pieces(struct loan *loan)
{
    jm_intervals *intervals = &loan->drain->intervals;
    const struct step *next = loan->steps.at, *end = JM_END(loan->steps);
    struct step children = {0};
    int status = 0;
    loan->pieces.count = 0;
    for (struct jm_interval *own = intervals->at; own < JM_END(*intervals); own++) {
        if (own->lane != loan->lane || own->path != loan->path || own->fraction == 0)
            continue;
        struct jm_interval piece = *own;
        while (piece.begin < own->end && status == 0) {
            for (; next < end && next->time <= piece.begin; next++) {
                children.whole += next->whole;
                children.part += next->part;
            }
            piece.end = next < end ? jm_min(next->time, own->end) : own->end;
            status = add_piece(loan, piece, children);
            piece.begin = piece.end;
        }
        own->fraction = 0;
    }
    return status;
}

static int add_interval(struct jm_drain *drain, struct jm_interval interval)
{
    return JM_POOL_APPEND(&drain->pool, drain->intervals, interval);
}

/*
 * The fit takes lanes with unknown edges to be independent, but such a child runs just when its
 * parent does not. So it moves to the lender's lane, in place of the time that it takes.
 */
static int move_blurred(struct loan *loan, size_t index, double scale, size_t *first)
{
    struct jm_interval child = loan->drain->intervals.at[index];
    double left = 1;
    int status = 0;
    while (*first < loan->pieces.count && loan->pieces.at[*first].own.end <= child.begin)
        ++*first;
    for (const struct piece *piece = &loan->pieces.at[*first];
         piece < JM_END(loan->pieces) && piece->own.begin < child.end && status == 0; piece++) {
        if (piece->blurred == 0)
            continue;
        struct jm_interval moved = child;
        double part = scale * piece->taken / piece->blurred;
        moved.begin = piece->own.begin;
        moved.end = piece->own.end;
        moved.fraction *= part;
        moved.lane = loan->lane;
        left -= part * (moved.end - moved.begin) / (child.end - child.begin);
        status = add_interval(loan->drain, moved);
    }
    loan->drain->intervals.at[index].fraction *= left > SLIVER ? left : 0;
    return status;
}

/* Gives up the children's time, but no more than `most` seconds. */
static int settle(struct loan *loan, double most)
{
    int status = list_steps(loan);
    if (status != 0 || loan->steps.count == 0 || (status = list_pieces(loan)) != 0)
        return status;
    double seconds = 0;
    for (const struct piece *piece = loan->pieces.at; piece < JM_END(loan->pieces); piece++)
        seconds += piece->taken * (piece->own.end - piece->own.begin);
    double scale = most < (1 - SLIVER) * seconds ? most / seconds : 1;
    for (size_t i = 0; i < loan->pieces.count && status == 0; i++) {
        struct jm_interval own = loan->pieces.at[i].own;
        own.fraction -= scale * loan->pieces.at[i].taken;
        status = own.fraction > 0 ? add_interval(loan->drain, own) : 0;
    }
    for (size_t i = 0, first = 0; i < loan->blurred.count && status == 0; i++)
        status = move_blurred(loan, loan->blurred.at[i], scale, &first);
    return status;
}

static void drop_empty(jm_intervals *intervals)
{
    size_t kept = 0;
    for (size_t i = 0; i < intervals->count; i++) {
        if (intervals->at[i].fraction > 0)
            intervals->at[kept++] = intervals->at[i];
    }
    intervals->count = kept;
}

/*
 * Children are known by their path, and not by the thread that they hang under. So where several
 * threads lend, each gives up no more than it has lent.
 */
int jm_loans_settle(struct jm_drain *drain, struct jm_lane_reader *lanes, size_t count)
{
    size_t lenders = 0;
    for (size_t i = 0; i < count; i++)
        lenders += JM_LOAD(lanes[i].lane->has_lent);
    if (lenders == 0 || drain->borrowed.count == 0)
        return 0;
    struct loan loan = {.drain = drain, .paths = lanes->source->paths};
    int status = 0;
    for (struct jm_lane_reader *lane = lanes; lane < lanes + count; lane++) {
        uint64_t until = jm_lane_reader_present(lane, drain->until.ticks);
        for (size_t i = JM_LOAD(lane->lane->has_lent) ? lane->timers.count : 0;
             i-- > 0 && status == 0;) {
            struct jm_timer_view *timer = &lane->timers.at[i];
            uint64_t lent = jm_lane_reader_lent(lane, timer->timer, until);
            if (lent <= timer->lent)
                continue;
            loan.path = timer->path;
            loan.lane = lane->number;
            status = settle(&loan, lenders > 1 ? (double)(lent - timer->lent) *
                                                     drain->until.seconds_per_tick
                                               : INFINITY);
            timer->lent = lent;
        }
    }
    drop_empty(&drain->intervals);
    JM_POOL_GIVE_BACK(&drain->pool, loan.steps);
    JM_POOL_GIVE_BACK(&drain->pool, loan.blurred);
    JM_POOL_GIVE_BACK(&drain->pool, loan.pieces);
    return status != 0 ? -ENOMEM : 0;
}
