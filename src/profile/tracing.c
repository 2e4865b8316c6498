#include "profile/tracing.h"

#include "profile/edges.h"

/*
 * A tracer cannot know how many nodes a graph has, so its watermark is not quite a promise. Kernels
 * stay open to latecomers for this many seconds beyond it.
 */
static const double GRACE = 3;

void jm_tracing_clear(struct jm_tracing *tracing)
{
    jm_kernel_reader_forget(&tracing->own);
    jm_kernels_free(tracing->round.kernels);
    tracing->round.kernels = NULL;
    tracing->lacks_memory = false;
}

/*
 * The leader's thread may have exited, and a drain may be giving its lane back to the pool. That
 * memory stays mapped, and the drain first takes the lane out of `tracing`. So whatever was read
 * holds if the lane is still there afterwards.
 */
static uint32_t path_of_leader(struct jm_tracing *tracing, struct jm_lane *leader)
{
    const struct jm_timer *open = JM_ACQUIRE(leader->current);
    uint32_t path = open ? open->path : 0;
    return tracing->leader == leader ? path : 0;
}

uint32_t jm_tracing_origin(struct jm_tracing *tracing, struct jm_lane *lane)
{
    struct jm_lane *leader = tracing ? JM_ACQUIRE(tracing->leader) : NULL;
    if (!lane)
        return leader ? path_of_leader(tracing, leader) : 0;
    uint32_t path = jm_lane_path(lane);
    if (tracing && path > 0 && lane != leader)
        JM_RELEASE(tracing->leader, lane);
    return path;
}

void jm_tracing_add(struct jm_tracing *tracing, struct jm_paths *paths, struct jm_export *export,
                    bool reads_own, const struct jm_kernel_record *records, size_t count)
{
    unsigned own = reads_own ? 1U << JM_OWN_KERNEL_READER : 0;
    unsigned others = export->root ? export->root->readers : 0;
    size_t added = jm_kernel_log_add(tracing->log, paths->shared, own | others, records, count);
    if (added < count && others && jm_inbox_run_state(export->inbox) == JM_RUN_HAS_GONE) {
        export->root->readers = 0;
        added +=
            jm_kernel_log_add(tracing->log, paths->shared, own, &records[added], count - added);
    }
    tracing->log->dropped += count - added;
}

void jm_tracing_begin_round(struct jm_tracing *tracing, struct jm_kernel_round round,
                            bool reads_own)
{
    round.kernels = tracing->round.kernels;
    round.watermark = round.now.time;
    tracing->round = round;
    if (!tracing->own.log && tracing->log && reads_own)
        tracing->own =
            (struct jm_kernel_reader){tracing->log, JM_OWN_KERNEL_READER,
                                      .cursor = tracing->log->oldest_chunk * JM_CHUNK_RECORDS};
    jm_kernel_reader_look(&tracing->own);
}

/* A process that records single calls of its regions gets those of its kernels too. */
static void take(struct jm_tracing *tracing, struct jm_kernel_reader *reader,
                 const struct jm_lane_source *source, bool has_gone,
                 const struct jm_call_log *calls)
{
    struct jm_kernel_round *round = &tracing->round;
    if (!reader->log)
        return;
    if (!round->kernels) {
        if ((tracing->lacks_memory |= jm_kernels_new(&round->kernels, round->begin) != 0))
            return;
        round->kernels->grace = GRACE;
    }
    size_t most = calls ? calls->most : 0;
    if (round->kernels->streams.most_calls == 0 && most <= JM_MOST_CALLS)
        round->kernels->streams.most_calls = most;
    jm_kernel_reader_take(reader, source, has_gone, round);
}

void jm_tracing_take_import(struct jm_tracing *tracing, struct jm_import *import)
{
    const struct jm_call_log *calls = import->root->calls;
    take(tracing, &import->kernels, &import->lanes.source, import->has_had_last_round,
         calls ? jm_segment_locate(&import->segment, calls, sizeof *calls) : NULL);
}

void jm_tracing_end_round(struct jm_tracing *tracing, const struct jm_lane_source *own,
                          const struct jm_call_log *calls)
{
    take(tracing, &tracing->own, own, false, calls);
    if (tracing->round.kernels)
        jm_kernels_advance(tracing->round.kernels, tracing->round.watermark);
}
