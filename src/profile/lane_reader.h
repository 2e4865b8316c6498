/*
 * One reader's view of a lane, which may belong to another process. The drain and the totals see a
 * lane only through this, so every pointer and number of another process is checked here.
 */
#ifndef JM_PROFILE_LANE_READER_H
#define JM_PROFILE_LANE_READER_H

#include "profile/lane.h"

#define JM_NO_TIMER UINT32_MAX

/* The process whose lanes are read. */
struct jm_lane_source {
    struct jm_paths *paths;           /* the reader's, whose lock every call here needs */
    const struct jm_segment *segment; /* NULL for this process, and then the rest is unused */
    uint32_t resets;
    uint64_t began_at;         /* in ticks: of the process, or of its last reset */
    uint64_t ended_at;         /* in ticks; 0 while it runs */
    int gauges[JM_MAX_GAUGES]; /* the reader's number for each of its gauges, or -1 */
    int units[JM_MAX_UNITS];   /* likewise; negative for none */
    jm_channel_set measured;   /* the reader's channels that the process is charged for */
    jm_channel_set channels[JM_MAX_CHANNELS]; /* the reader's bit for each of its channels, or 0 */
    JM_ARRAY(uint32_t) imported;              /* the reader's number for each of its paths, or 0 */
    bool is_incomplete; /* something lay outside the segment, or made no sense */
};

struct jm_timer_view {
    struct jm_timer *timer;
    uint32_t path;      /* in the reader's profile */
    uint32_t parent;    /* its place */
    uint64_t accounted; /* for the drain: the ticks that the timeline has been given */
    double in_children; /* for the totals */
    bool is_open;       /* likewise */
    uint64_t lent, brief_ticks, brief_others; /* for the drain: how much of these it has used */
};

struct jm_lane_reader {
    struct jm_lane_source *source;
    struct jm_lane *lane;
    const struct jm_thread_state *thread;
    uint32_t number;                       /* among the lanes of the reader's profile */
    uint64_t cursor;                       /* in the ring */
    JM_ARRAY(struct jm_timer_view) timers; /* by place, so parents come first */
};

/* A visit, or a stretch of the lane that no listed visit covers. */
struct jm_stretch {
    uint64_t begin, end;
    uint32_t timer;  /* its place, or JM_NO_TIMER */
    uint32_t others; /* see struct jm_lane */
};

/* Takes in the timers that are new, and adds their paths. */
int jm_lane_reader_update(struct jm_lane_reader *reader);
void jm_lane_reader_free(struct jm_lane_reader *reader);

/* `now`, or the tick at which the lane's thread or process ended, if that is earlier. */
uint64_t jm_lane_reader_present(const struct jm_lane_reader *reader, uint64_t now);

/* The visit that is running, up to `until`. */
struct jm_stretch jm_lane_reader_open_visit(const struct jm_lane_reader *reader, uint64_t until);

/* Copies the visit at the cursor, once that has skipped what is overwritten. False at the head. */
bool jm_lane_reader_peek(struct jm_lane_reader *reader, struct jm_stretch *visit);

/* The reader's channels that the lane is charged for. */
jm_channel_set jm_lane_reader_channels(const struct jm_lane_reader *reader);

/* NULL if it has none. */
struct jm_timer_gauge *jm_lane_reader_gauges(const struct jm_lane_reader *reader,
                                             struct jm_timer *timer);

/* Likewise. */
struct jm_timer_work *jm_lane_reader_work(const struct jm_lane_reader *reader,
                                          struct jm_timer *timer);
struct jm_timer_extras *jm_lane_reader_extras(const struct jm_lane_reader *reader,
                                              struct jm_timer *timer);

/* The part of a timer's own ticks in which it had a child on another lane. */
uint64_t jm_lane_reader_lent(const struct jm_lane_reader *reader, struct jm_timer *timer,
                             uint64_t now);

/* The reader's number for one of the lane's units; negative for none. */
static inline int jm_lane_reader_unit(const struct jm_lane_reader *reader, size_t unit)
{
    return reader->source->segment ? reader->source->units[unit] : (int)unit;
}

/* The reader's number for one of the lane's gauges, or -1. */
static inline int jm_lane_reader_gauge(const struct jm_lane_reader *reader, size_t gauge)
{
    return reader->source->segment ? reader->source->gauges[gauge] : (int)gauge;
}

#endif
