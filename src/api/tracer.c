#include "api/tracer.h"

#include "base/adapters.h"
#include "base/guard.h"
#include "sources/cuda.h"

#include <dlfcn.h>
#include <stdlib.h>

static struct {
    struct jm_profile *(*_Atomic find)(struct jm_profile *);
    _Atomic(struct jm_profile *) profile;
    void (*_Atomic flush)(bool is_last);
    atomic_bool is_late; /* the program was already using CUDA */
} tracer;

static void announce(void (*flush)(bool is_last))
{
    tracer.flush = flush;
}

void jm_tracer_flush(bool is_last)
{
    void (*flush)(bool) = tracer.flush;
    if (flush)
        flush(is_last);
}

static uint32_t origin(void)
{
    struct jm_profile *profile = JM_ACQUIRE(tracer.profile);
    return jm_tracing_origin(profile ? &profile->tracing : NULL, jm_global_lane);
}

static int open_log(uint64_t began_ns, bool knows_origins)
{
    JM_GUARD;
    struct jm_profile *profile = tracer.profile ? tracer.profile : tracer.find(NULL);
    tracer.profile = profile;
    if (!profile)
        return -ENOMEM;
    pthread_mutex_lock(&profile->paths.lock);
    struct jm_kernel_log *log = jm_pool_take(profile->paths.shared, sizeof *log);
    if (log) {
        log->watermark_ns = log->began_ns = began_ns;
        log->knows_origins = knows_origins;
        log->is_late = tracer.is_late;
        log->missed_regions = tracer.is_late && profile->paths.list.count > 1;
        profile->tracing.log = log;
    }
    if (profile->export.root)
        profile->export.root->kernels = log;
    pthread_mutex_unlock(&profile->paths.lock);
    return log ? 0 : -ENOMEM;
}

static struct jm_kernel_log *the_log(void)
{
    return tracer.profile->tracing.log;
}

static void name_device(uint32_t device, const uint8_t *uuid)
{
    if (uuid && device < JM_MOST_KERNEL_DEVICES)
        memcpy(the_log()->uuids[device], uuid, sizeof the_log()->uuids[device]);
}

static uint32_t add_name(const char *text)
{
    struct jm_paths *paths = &tracer.profile->paths;
    pthread_mutex_lock(&paths->lock);
    uint32_t number = jm_kernel_log_name(the_log(), paths->shared, text);
    pthread_mutex_unlock(&paths->lock);
    return number;
}

static void add_records(const struct jm_kernel_record *records, size_t count)
{
    struct jm_profile *profile = tracer.profile;
    pthread_mutex_lock(&profile->paths.lock);
    jm_tracing_add(&profile->tracing, &profile->paths, &profile->export,
                   jm_profile_reads_own_kernels(profile), records, count);
    pthread_mutex_unlock(&profile->paths.lock);
}

static void drop(uint64_t count)
{
    the_log()->dropped += count;
}

/* Without a sensor there is no sampler to read the log. */
static void advance(uint64_t watermark_ns)
{
    JM_GUARD;
    struct jm_profile *profile = tracer.profile;
    if (watermark_ns > the_log()->watermark_ns)
        the_log()->watermark_ns = watermark_ns;
    pthread_mutex_lock(&profile->paths.lock);
    bool is_unread = !profile->has_energy && jm_profile_reads_own_kernels(profile);
    pthread_mutex_unlock(&profile->paths.lock);
    if (is_unread)
        jm_profile_update(profile);
}

static void warn(const char *sentence)
{
    struct jm_paths *paths = &tracer.profile->paths;
    pthread_mutex_lock(&paths->lock);
    jm_kernel_log_warn(the_log(), paths->shared, sentence);
    pthread_mutex_unlock(&paths->lock);
}

static void close_log(bool is_complete)
{
    the_log()->state = is_complete ? JM_TRACING_COMPLETE : JM_TRACING_ABANDONED;
}

static const struct jm_kernel_sink SINK = {.announce = announce,
                                           .origin = origin,
                                           .open = open_log,
                                           .device = name_device,
                                           .name = add_name,
                                           .add = add_records,
                                           .drop = drop,
                                           .advance = advance,
                                           .warn = warn,
                                           .close = close_log};

const struct jm_kernel_sink *jm_tracer_sink(struct jm_profile *(*find)(struct jm_profile *))
{
    tracer.find = find;
    return &SINK;
}

int jm_tracer_start(struct jm_profile *global)
{
    char *path = jm_adapter_find(JM_KERNEL_TRACER_LIBRARY), reason[512] = "";
    void *library = dlopen(path ? path : JM_KERNEL_TRACER_LIBRARY, RTLD_NOW);
    void *address = library ? dlsym(library, JM_KERNEL_TRACER_ENTRY) : NULL;
    jm_kernel_tracer_start_fn *start;
    free(path);
    if (!address)
        return jm_fail(ENOENT,
                       "cannot trace kernels: %s. Install that adapter beside the library, or name "
                       "its directory in " JM_ADAPTERS_VARIABLE,
                       dlerror());
    memcpy(&start, &address, sizeof start);
    if (!tracer.flush)
        tracer.is_late = jm_cuda_in_use();
    tracer.profile = global;
    int status = start(&SINK, reason, sizeof reason);
    return status == 0 ? 0 : jm_fail(-status, "cannot trace kernels, because %s", reason);
}

bool jm_tracer_is_running(void)
{
    const struct jm_kernel_log *log = tracer.profile ? the_log() : NULL;
    /* The log is opened on another thread, a little after the announcement. */
    return tracer.flush && (!log || log->state == JM_TRACING);
}
