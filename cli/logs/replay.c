#include "cli/logs/replay.h"

#include "attribute/attribution.h"
#include "base/arena.h"
#include "base/number.h"
#include "cli/logs/integral.h"

#include <stdlib.h>

enum { ROWS_PER_STEP = 256, STEPS_PER_SHOW = 64 };

/* A doubt about less of the time than this is left to the ±, and gets no warning. */
static const double NOTABLE_PART = 0.01;

static double row_joules(const struct jm_log_channel *channel)
{
    return jm_log_high_watts(channel) * jm_log_spacing(channel, false);
}

static struct jm_model model_of(const struct jm_analysis *analysis,
                                const struct jm_log_channel *channel)
{
    const struct jm_sensor *card = analysis->sensor ? analysis->sensor
                                                    : jm_sensor_find(channel->product),
                           *known = card || !channel->is_exact ? card : jm_sensor_find("rapl");
    struct jm_sensor sensor = known ? *known : *jm_sensor_unknown();
    /* In the rows of watch, a GPU's counter is up to one of its updates old. */
    if (!card && channel->is_exact && (channel->kind == JM_KIND_GPU || channel->period > 0))
        sensor.period = sensor.window = channel->period > 0 ? channel->period : 0.1;
    double rows = jm_log_spacing(channel, false);
    if (!known) {
        double changes = jm_log_spacing(channel, true);
        bool is_nvidia = channel->kind == JM_KIND_GPU;
        /* Rows further apart than any card's updates say nothing of its period. */
        if (!is_nvidia || (changes > 0 && changes < 0.6 && (rows < 0.1 || changes > 1.5 * rows)))
            sensor.period = sensor.window =
                jm_max(1e-6, changes > 0 && changes < 1000 * rows ? changes : rows);
    }
    struct jm_filter filter = jm_sensor_filter(&sensor, channel->reading);
    /* A counter that has just moved is behind by no more than one row's energy. */
    if (channel->digit > 0)
        filter.step = jm_max(filter.step, jm_min(channel->digit, row_joules(channel)));
    /* If nothing shows a period other than the rows', a reading was most likely taken for its row.
     */
    filter.is_on_demand = !known && !filter.counter && filter.period == rows;
    /* Without a decay, a shorter lag cannot be told from a kernel that begins at a higher power. */
    filter.is_fixed = analysis->log->has_one_kernel && !analysis->log->shows_decay;
    /* Where rows are further apart than the sensor's memory, its average acts as one long window.
     */
    if (filter.average > 1 && rows > jm_filter_memory(&filter)) {
        filter.window = jm_filter_memory(&filter);
        filter.lag = 0;
        filter.average = 1;
    }
    /* As for a live card, so that the fit can tell when it ran at its limit. */
    if (channel->kind == JM_KIND_GPU && channel->limit_watts > 0)
        sensor.max_watts = channel->limit_watts;
    return (struct jm_model){1, {filter}, sensor.max_watts, sensor.limit_watts};
}

/* For turning rows into polls: how long a reading took, and the longest step that is no gap. */
struct polling {
    double reading_time, longest_step;
};

static struct polling polling_of(const struct jm_log_channel *channel, double resolution)
{
    double step = jm_log_spacing(channel, false);
    return (struct polling){jm_clamp(resolution, 1e-7, step / 2 + 1e-7),
                            jm_log_longest_step(channel)};
}

static struct jm_poll poll_at(const struct jm_log_channel *channel, struct polling polling,
                              size_t row)
{
    const struct jm_sample *sample = &channel->samples.at[row];
    bool resumed = row > 0 && (channel->reading == JM_ENERGY_COUNTER
                                   ? sample->value < sample[-1].value
                                   : sample->time - sample[-1].time > polling.longest_step);
    return (struct jm_poll){sample->time, sample->time + polling.reading_time, sample->value,
                            resumed};
}

struct played_channel {
    const struct jm_log_channel *log;
    size_t index; /* in the log and in the result */
    struct jm_model model;
    struct polling polling;
    size_t next_row, end_row;
};

struct player {
    const struct jm_analysis *analysis;
    struct jm_playback *playback;
    struct span span;
    struct jm_attribution *attribution;
    struct played_channel *channels;
    size_t *next_mark; /* of each lane */
    uint32_t *regions; /* of each path */
    jm_intervals batch;
    struct jm_arena arena;
};

/*
 * The fit bridges the time to a device's first or last row, if only one poll is missing there. More
 * than that is a gap, of which no part is counted.
 */
static bool is_gap(const struct played_channel *channel, double seconds)
{
    return seconds > JM_MOST_POLLS_CUT_OFF * jm_max(jm_log_spacing(channel->log, false),
                                                    channel->model.readouts[0].period);
}

/* The plain sum of the rows, if they cover the whole span and, unlike with a trace, no more. */
static bool integrate_directly(const struct player *player, const struct played_channel *channel,
                               struct jm_quantity *joules)
{
    const struct jm_log_channel *rows = channel->log;
    struct span span = player->span;
    return !player->playback && rows->samples.count > 1 &&
           !is_gap(channel, rows->samples.at->time - span.begin) &&
           !is_gap(channel, span.end - JM_END(rows->samples)[-1].time) &&
           jm_log_integrate(rows, &channel->model.readouts[0], span.begin, span.end, joules);
}

/* Some wholes need no fit, such as that of a counter that was read at its rows' very times. */
static bool count_directly(void *arg, size_t c, struct jm_quantity *counted)
{
    const struct player *player = arg;
    const struct jm_log_channel *channel = player->channels[c].log;
    if (channel->reading != JM_ENERGY_COUNTER)
        return integrate_directly(player, &player->channels[c], counted);
    struct span span = player->span;
    double period = player->channels[c].model.readouts[0].period;
    const struct jm_sample *samples = channel->samples.at,
                           *last = &samples[channel->samples.count - 1];
    *counted = (struct jm_quantity){
        0, 0, samples->time > span.begin + period || last->time < span.end - period ? JM_GAP : 0};
    /*
     * Without marks or a model, a fit has nothing to add to any counter's own rise. Nor can it see
     * into the last digit of one that takes several rows to move it.
     */
    bool is_direct = channel->is_exact || channel->digit > row_joules(channel) ||
                     (player->analysis->marks->names.texts.count == 0 &&
                      player->channels[c].model.readouts[0].guessed);
    for (const struct jm_sample *sample = samples + 1; sample <= last && is_direct; sample++) {
        counted->value += jm_max(0, sample->value - sample[-1].value);
        counted->flags |= sample->value < sample[-1].value ? JM_GAP : 0;
    }
    counted->uncertainty = counted->value * period / (last->time - samples->time);
    counted->uncertainty = jm_max(counted->uncertainty, channel->step);
    return is_direct && !player->playback;
}

static int warn_of_gaps(const struct jm_log_channel *channel, struct jm_result *result,
                        size_t index)
{
    if (!(result->channels.at[index].energy.flags & JM_GAP))
        return 0;
    struct polling polling = polling_of(channel, 0);
    size_t gaps = 0;
    double seconds = 0, first = 0;
    for (size_t i = 1; i < channel->samples.count; i++) {
        if (!poll_at(channel, polling, i).resumed)
            continue;
        first = gaps++ == 0 ? channel->samples.at[i - 1].time : first;
        seconds += channel->samples.at[i].time - channel->samples.at[i - 1].time;
    }
    if (gaps == 0)
        return jm_result_warn(
            result,
            "%s: its readings cover only a part of the log, from %.6g to %.6g s after the first "
            "row. Its energy in that gap is unknown, and is not counted.",
            channel->name, channel->samples.at->time, JM_END(channel->samples)[-1].time);
    return jm_result_warn(
        result,
        "%s: the readings have %zu gap%s or restart%s of %.6g s in all, of which the first is %.6g "
        "s after the first row. The energy in that time is unknown, and is not counted.%s",
        channel->name, gaps, gaps > 1 ? "s" : "", gaps > 1 ? "s" : "", seconds, first,
        channel->may_wrap ? " If its counter wraps, give the count at which it does with --wrap."
                          : "");
}

static int diagnose(void *arg, size_t c, struct jm_result *result, size_t index,
                    struct jm_diagnosis *diagnosis)
{
    const struct jm_log_channel *channel = ((const struct player *)arg)->channels[c].log;
    int status = jm_result_take_judgement(result, index, &channel->judgement, channel->range,
                                          channel->reading == JM_ENERGY_COUNTER, diagnosis);
    return status == 0 ? warn_of_gaps(channel, result, index) : status;
}

static int place_of(void *arg, size_t c)
{
    return (int)((const struct player *)arg)->channels[c].index;
}

/* A trace may cover a second of a day's log. Only the rows around it have a bearing on it. */
static struct played_channel channel_to_play(const struct player *player, size_t c)
{
    enum { MARGIN_UPDATES = 20 };
    const struct jm_log *log = player->analysis->log;
    const struct jm_log_channel *channel = &log->channels.at[c];
    struct played_channel played = {channel,
                                    c,
                                    model_of(player->analysis, channel),
                                    polling_of(channel, log->resolution),
                                    0,
                                    channel->samples.count};
    const struct jm_filter *filter = &played.model.readouts[0];
    const struct jm_sample *rows = channel->samples.at;
    double margin = jm_filter_memory(filter) + MARGIN_UPDATES * filter->period;
    while (played.end_row - played.next_row > 2 &&
           rows[played.next_row + 1].time < player->span.begin - margin)
        played.next_row++;
    while (played.end_row - played.next_row > 2 &&
           rows[played.end_row - 2].time > player->span.end + margin)
        played.end_row--;
    return played;
}

static int open_player(struct player *player, const struct jm_result *result)
{
    const struct jm_analysis *analysis = player->analysis;
    const struct jm_marks *marks = analysis->marks;
    struct jm_attribution_options options = {
        player->span.begin, .keeps_history = true, .recorder = analysis->recorder,
        .origin = analysis->log->axis == JM_STAMP_NUMBER ? -analysis->log->origin : 0};
    JM_TAKE(&player->arena, player->channels, result->channels.count);
    JM_TAKE(&player->arena, player->next_mark, marks->lanes);
    JM_TAKE(&player->arena, player->regions, result->regions.count + 1);
    for (size_t c = 0; c < result->channels.count && !player->arena.failed; c++) {
        if (!result->channels.at[c].reason)
            player->channels[options.channels++] = channel_to_play(player, c);
    }
    int status =
        player->arena.failed ? -ENOMEM : jm_attribution_new(&player->attribution, &options);
    for (size_t c = 0; c < options.channels && status == 0; c++) {
        const struct played_channel *channel = &player->channels[c];
        status = jm_attribution_add_channel(
            player->attribution, channel->log->name, &channel->model,
            player->playback ? jm_playback_channel_bit(player->playback, channel->index) : 0);
    }
    if (status != 0)
        return status;
    struct jm_timeline *timeline = &player->attribution->timeline;
    timeline->end = player->span.end;
    timeline->watermark = -INFINITY;
    for (size_t i = marks->intervals.count; i-- > 0;)
        player->next_mark[marks->intervals.at[i].lane] = i;
    for (uint32_t path = 0; path <= result->regions.count; path++)
        player->regions[path] = path - 1;
    for (size_t name = 0; name < marks->names.texts.count && status == 0; name++)
        status = jm_timeline_add_path(timeline, 0, 0);
    return player->playback
               ? jm_playback_attach(player->playback, player->attribution, analysis->most_calls)
               : status;
}

static int add_marks(struct player *player, double until)
{
    const jm_intervals *marks = &player->analysis->marks->intervals;
    player->batch.count = 0;
    if (player->playback && jm_playback_advance(player->playback, until, &player->batch) != 0)
        return -ENOMEM;
    for (uint32_t lane = 0; lane < player->analysis->marks->lanes; lane++) {
        for (size_t *i = &player->next_mark[lane];
             *i < marks->count && marks->at[*i].lane == lane && marks->at[*i].begin < until; ++*i) {
            if (JM_APPEND(player->batch, marks->at[*i]) != 0)
                return -ENOMEM;
        }
    }
    return jm_attribution_advance(player->attribution, player->batch.at, player->batch.count,
                                  until);
}

/* Where the next step ends: infinite once every channel is near its last row. */
static double end_of_step(const struct player *player)
{
    double until = INFINITY;
    for (size_t c = 0; c < player->attribution->count; c++) {
        const struct played_channel *channel = &player->channels[c];
        if (channel->next_row + ROWS_PER_STEP < channel->end_row)
            until = jm_min(
                until,
                poll_at(channel->log, channel->polling, channel->next_row + ROWS_PER_STEP).after);
    }
    return until;
}

static int play(struct player *player)
{
    const struct jm_progress *progress = &player->analysis->progress;
    double until = 0;
    for (size_t step = 0; isfinite(until); step++) {
        until = end_of_step(player);
        if (add_marks(player, until) != 0)
            return -ENOMEM;
        for (size_t c = 0; c < player->attribution->count; c++) {
            struct played_channel *channel = &player->channels[c];
            for (; channel->next_row < channel->end_row; channel->next_row++) {
                struct jm_poll poll = poll_at(channel->log, channel->polling, channel->next_row);
                if (poll.after > until)
                    break;
                if (channel->next_row == 0 && is_gap(channel, poll.before - player->span.begin))
                    jm_attribution_break(player->attribution, c, poll.before);
                jm_attribution_poll(player->attribution, c, 0, &poll);
                if (channel->next_row + 1 == channel->log->samples.count &&
                    is_gap(channel, player->span.end - poll.before))
                    jm_attribution_break(player->attribution, c, poll.before);
            }
            jm_attribution_settle(player->attribution, c, player->span.end);
        }
        if (step % STEPS_PER_SHOW == 0 && progress->show && isfinite(until))
            progress->show(progress->arg,
                           (until - player->span.begin) / (player->span.end - player->span.begin));
    }
    return 0;
}

/* A region with time outside the log is missing that time, or missing altogether. */
static void flag_time_outside(const struct player *player, struct jm_result_region *region,
                              enum jm_coverage coverage)
{
    for (size_t i = 0;
         i < player->attribution->count * JM_ENERGY_KINDS && coverage & JM_OUTSIDE_LOG; i++) {
        struct jm_quantity *energy =
            &region->energy[player->channels[i / JM_ENERGY_KINDS].index].of[i % JM_ENERGY_KINDS];
        if (energy->flags & JM_NOT_CHARGED)
            continue;
        *energy = coverage & JM_INSIDE_LOG ? *energy : JM_MISSING;
        energy->flags |= JM_GAP;
    }
}

/* In a short log that is cut off in a poll, this is a notable part of the total. */
static int warn_of_short_ends(const struct player *player, struct jm_result *result)
{
    const double seconds = player->span.end - player->span.begin;
    size_t devices = 0;
    double longest = 0;
    for (size_t c = 0; c < player->attribution->count; c++) {
        const struct jm_log_channel *channel = player->channels[c].log;
        const struct jm_sample *rows = channel->samples.at;
        double lacking = jm_max(0, rows->time - player->span.begin) +
                         jm_max(0, player->span.end - rows[channel->samples.count - 1].time);
        if (channel->reading == JM_ENERGY_COUNTER || lacking <= NOTABLE_PART * seconds ||
            result->channels.at[player->channels[c].index].energy.flags & JM_GAP)
            continue;
        devices++;
        longest = jm_max(longest, lacking);
    }
    return devices == 0 ? 0
                        : jm_result_warn(result,
                                         "the rows of %zu channel%s begin late or end early, by up "
                                         "to %.3g s of the %.3g s. That time is counted, at the "
                                         "power of the nearest rows.",
                                         devices, devices > 1 ? "s" : "", longest, seconds);
}

static void add_calls(const struct player *player)
{
    const jm_intervals *marks = &player->analysis->marks->intervals;
    struct jm_history *history = &player->attribution->occupancy.history;
    history->most_calls = player->analysis->most_calls;
    if (player->playback)
        jm_playback_add_calls(player->playback, history);
    for (const struct jm_interval *mark = marks->at;
         mark < JM_END(*marks) && history->most_calls > 0; mark++)
        jm_history_add_call(history, (struct jm_call){mark->begin - player->span.begin,
                                                      mark->end - player->span.begin, mark->path,
                                                      mark->lane});
}

/*
 * A mark that was cut is early at both ends, by half its resolution on average. So each call takes
 * in that much of the time before it, and the rest of the error is random. Where one call of a
 * region ends as the next begins, their errors cancel.
 */
static double *find_doubtful_seconds(struct player *player, size_t paths)
{
    const struct jm_marks *marks = player->analysis->marks;
    double *seconds = NULL;
    if (marks->resolution > 0)
        JM_TAKE(&player->arena, seconds, paths);
    for (const struct jm_interval *mark = marks->intervals.at;
         seconds && mark < JM_END(marks->intervals); mark++) {
        bool follows = mark > marks->intervals.at && mark[-1].end == mark->begin;
        seconds[0] += !follows;
        seconds[mark->path] += !follows || mark[-1].path != mark->path;
    }
    for (size_t path = 0; seconds && path < paths; path++) {
        double calls = seconds[path];
        seconds[path] =
            marks->resolution * jm_min(calls, calls / 2 + JM_95_PERCENT * sqrt(2 * calls / 12));
    }
    return seconds;
}

static int warn_of_cut_marks(const struct player *player, const double *doubtful_seconds,
                             struct jm_result *result)
{
    for (size_t r = 0; doubtful_seconds && r < result->regions.count; r++) {
        if (doubtful_seconds[r + 1] > NOTABLE_PART * result->regions.at[r].seconds)
            return jm_result_warn(result,
                                  "the marks' times have been cut to steps of %g s, which widens "
                                  "the regions' ±. Record them more finely, as `date +%%s.%%N` "
                                  "does. If they are exact, write their seconds with \".0\".",
                                  player->analysis->marks->resolution);
    }
    return 0;
}

int jm_replay(const struct jm_analysis *analysis, struct jm_playback *playback, struct span span,
              const enum jm_coverage *coverage, struct jm_result *result)
{
    struct player player = {.analysis = analysis, .playback = playback, .span = span};
    int status = open_player(&player, result);
    const double *doubtful_seconds = find_doubtful_seconds(&player, result->regions.count + 1);
    if (status == 0 && player.arena.failed)
        status = -ENOMEM;
    if (status == 0 && (status = play(&player)) == 0) {
        add_calls(&player);
        status = jm_attribution_conclude(
            player.attribution,
            &(struct jm_attribution_question){
                span.end, player.regions, result->regions.count + 1, .last = true, .ends = true,
                .doubtful_seconds = doubtful_seconds, .arg = &player, .place = place_of,
                .count = count_directly, .judge = diagnose},
            result);
    }
    if (status == 0)
        status = warn_of_short_ends(&player, result);
    if (status == 0)
        status = warn_of_cut_marks(&player, doubtful_seconds, result);
    for (size_t r = 0; r < result->regions.count && status == 0; r++)
        flag_time_outside(&player, &result->regions.at[r], coverage[r]);
    jm_attribution_free(player.attribution);
    jm_arena_free(&player.arena);
    free(player.batch.at);
    return status;
}

void jm_replay_readings(const struct jm_analysis *analysis, const struct jm_log_channel *channel,
                        struct jm_recorder *recorder)
{
    struct jm_model model = model_of(analysis, channel);
    struct jm_series_writer writer = {recorder, channel->name, .model = &model};
    struct polling polling = polling_of(channel, analysis->log->resolution);
    for (size_t row = 0; row < channel->samples.count; row++)
        jm_series_writer_reading(&writer, 0, poll_at(channel, polling, row));
}
