#include "profile/export.h"

#include "format/wire.h"
#include "sources/cuda.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Raise this when the meaning of anything shared changes, and its size does not. */
enum { REVISION = 1 };

/* For half a million paths or five thousand threads: no more than two arenas of malloc() take. */
enum { ROOM = 128 << 20 };

/* With this many lanes waiting for `run`, it is worth asking whether it is still there. */
enum { MANY_RETIRED = 256 };

/* `run` looks for new segments many times a second. After this long it has failed to map ours. */
static const double LONGEST_IMPORT = 10;

/* An answer takes a tenth of a second or more. */
static const double ANSWER_POLL = 0.002;

static struct jm_export *open_export;

uint64_t jm_export_layout(void)
{
    const size_t sizes[] = {REVISION,
                            sizeof(void *),
                            sizeof(struct jm_export_root),
                            sizeof(struct jm_exported_lane),
                            sizeof(struct jm_timer),
                            sizeof(struct jm_timer_gauge),
                            sizeof(struct jm_timer_work),
                            sizeof(struct jm_timer_extras),
                            JM_LANE_VISITS * sizeof(struct jm_visit),
                            sizeof(struct jm_kernel_log),
                            JM_CHUNK_RECORDS * sizeof(struct jm_kernel_record),
                            sizeof(struct jm_logged_call)};
    uint32_t hash = jm_hash_string(JOULEMARK_VERSION);
    for (size_t i = 0; i < JM_COUNT_OF(sizes); i++)
        hash = jm_hash_under((uint32_t)sizes[i], hash);
    return hash;
}

static void leave_parents_segment(void)
{
    if (open_export) {
        jm_segment_close(&open_export->segment);
        open_export->root = NULL;
    }
    open_export = NULL;
}

void jm_export_set_owed(struct jm_export *export, bool owes)
{
    if (export->inbox && atomic_exchange(&export->owes, owes) != owes)
        export->inbox->page->owed += owes ? 1 : -1;
}

/* It gets the name that `run` looks for only once it is locked and filled in. */
static int create(struct jm_export *export, const struct jm_machine *machine, size_t most_calls)
{
    const char *directory = export->inbox->directory;
    char *template = jm_format("%s/new-%ld-XXXXXX", directory, (long)getpid());
    int status = template ? jm_segment_create(&export->segment, template, sizeof *export->root,
                                              ROOM + jm_call_log_size(most_calls))
                          : jm_out_of_memory();
    if (status == 0) {
        export->root = jm_segment_root(&export->segment);
        export->root->pid = getpid();
        /* A fork has its parent's CUDA driver, which it cannot use. */
        export->root->cuda = jm_fork_generation() > 0 ? JM_CUDA_UNUSED : JM_CUDA_NOT_KNOWN;
        export->root->began_at = jm_real_time.ticks();
        export->root->readers = JM_READER_OF_RUN | (export->may_ask ? JM_READER_OF_ANSWERS : 0);
        jm_export_machine(export, machine);
        export->path = jm_format("%s/" JM_INBOX_SEGMENT "%s", directory,
                                 template + strlen(directory) + strlen("/new-"));
        if (!export->path || rename(template, export->path) != 0) {
            status = jm_fail_errno("cannot rename %s", template);
            jm_segment_close(&export->segment);
            export->root = NULL;
        }
    }
    free(template);
    return status;
}

void jm_export_open(struct jm_export *export, struct jm_inbox *inbox, bool may_ask,
                    const struct jm_machine *machine, size_t most_calls)
{
    *export = (struct jm_export){.inbox = inbox, .may_ask = may_ask && inbox->page->has_energy};
    if (create(export, machine, most_calls) != 0) {
        if (!inbox->page->has_ended)
            jm_log("%s", jm_error_message());
        jm_export_set_owed(export, true);
        return;
    }
    export->pool.segment = &export->segment;
    open_export = export;
    inbox->page->announced++;
}

void jm_export_prepare_for_forks(void)
{
    /* This sets up the handler that makes the threads forget their lanes, which must run first. */
    jm_fork_generation();
    pthread_atfork(NULL, NULL, leave_parents_segment);
}

struct jm_lane *jm_export_take_lane(struct jm_export *export)
{
    struct jm_exported_lane *place = export->first_retired;
    if (export->retired >= MANY_RETIRED && jm_inbox_run_state(export->inbox) == JM_RUN_HAS_GONE)
        export->root->readers = 0;
    uint32_t readers = export->root->readers;
    if (place && (place->finished & readers) == readers) {
        export->retired--;
        export->first_retired = place->next_retired;
        jm_lane_release(&place->lane);
        return &place->lane;
    }
    if (!(place = jm_pool_take(&export->pool, sizeof *place)))
        return NULL;
    *(export->last ? &export->last->next : &export->root->lanes) = place;
    export->last = place;
    return &place->lane;
}

void jm_export_publish_lane(struct jm_lane *lane)
{
    struct jm_exported_lane *place = (struct jm_exported_lane *)lane;
    place->thread.exited_at = 0;
    place->thread.channels = JM_LOAD(lane->thread->state.channels);
    lane->thread->mirror = &place->thread;
    place->finished = 0;
    place->serial++;
}

void jm_export_retire_lane(struct jm_export *export, struct jm_lane *lane)
{
    struct jm_exported_lane *place = (struct jm_exported_lane *)lane;
    place->next_retired = NULL;
    *(export->first_retired ? &export->last_retired->next_retired : &export->first_retired) = place;
    export->last_retired = place;
    export->retired++;
}

void jm_export_hooks(struct jm_export *export, const struct jm_hooks *hooks)
{
    struct jm_export_root *root = export->root;
    if (!root)
        return;
    for (uint32_t g = root->gauge_count; g < hooks->gauge_count; g++) {
        root->gauges[g].name = jm_pool_copy(&export->pool, hooks->gauges[g].name);
        root->gauges[g].unit = jm_pool_copy(&export->pool, hooks->gauges[g].unit);
        root->gauge_count = g + 1;
    }
    for (; root->unit_count < hooks->unit_count; root->unit_count++)
        root->units[root->unit_count] =
            jm_pool_copy(&export->pool, hooks->units[root->unit_count]->name);
    root->calls = JM_LOAD(hooks->calls);
}

void jm_export_machine(struct jm_export *export, const struct jm_machine *machine)
{
    struct jm_export_root *root = export->root;
    if (!root || root->channel_count > 0)
        return;
    for (size_t c = 0; c < machine->channels.count; c++) {
        jm_format_into(root->channels[c], sizeof root->channels[c], "%s",
                       machine->channels.at[c].name);
        root->selected |= machine->channels.at[c].selected ? JM_CHANNEL_BIT(c) : 0;
    }
    root->has_other_channels =
        export->inbox->page->has_energy && !jm_inbox_covers(export->inbox, machine);
    root->channel_count = (uint32_t)machine->channels.count;
}

void jm_export_begin_reset(struct jm_export *export)
{
    bool can_reset = jm_export_can_reset(export);
    jm_export_set_owed(export, !can_reset);
    if (!can_reset) {
        jm_export_withdraw(export);
        return;
    }
    export->root->began_at = jm_real_time.ticks();
    export->root->resets++;
}

void jm_export_end_reset(struct jm_export *export)
{
    if (jm_export_is_live(export))
        export->root->resets++;
}

void jm_export_withdraw(struct jm_export *export)
{
    if (export->root)
        export->root->is_withdrawn = true;
}

static void note_cuda_use(struct jm_export_root *root)
{
    root->cuda = jm_cuda_in_use() ? JM_CUDA_USED : JM_CUDA_UNUSED;
}

void jm_export_note_exit(struct jm_export *export)
{
    if (!export->root)
        return;
    /* Only the first time, since the driver's own exit handlers may have run by the next. */
    if (atomic_exchange(&export->root->exited_at, jm_real_time.ticks()) == 0 &&
        export->root->cuda != JM_CUDA_USED)
        note_cuda_use(export->root);
}

char *jm_export_answer_path(const char *segment_path)
{
    const char *name = strrchr(segment_path, '/') + 1;
    return jm_format("%.*sanswer-%s", (int)(name - segment_path), segment_path, name);
}

int jm_export_ask(struct jm_export *export, struct jm_result *result)
{
    struct jm_export_root *root = export->root;
    double asked = jm_now();
    note_cuda_use(root);
    root->asked_at = jm_real_time.ticks();
    while (root->answered_at != root->asked_at) {
        if (jm_inbox_run_state(export->inbox) != JM_RUN_IS_THERE)
            return jm_fail(ECONNRESET, "this process relied on `joulemark run` to read the "
                                       "sensors, and that has ended or can no longer be reached");
        if (!(root->readers & JM_READER_OF_ANSWERS) ||
            (!root->is_imported && jm_now() > asked + LONGEST_IMPORT))
            return jm_fail(ENOMEM, "this process relied on `joulemark run` to read the sensors, "
                                   "and that could not follow its regions");
        jm_sleep_until(jm_now() + ANSWER_POLL);
    }
    char *path = jm_export_answer_path(export->path);
    int status = path ? jm_wire_load(result, path) : jm_out_of_memory();
    if (path)
        unlink(path);
    free(path);
    return status;
}
