/* What joulemark.h declares under JOULEMARK_DISABLE: calls succeed, and readings are missing. */
#ifndef JOULEMARK_DISABLED_H
#define JOULEMARK_DISABLED_H

JM_API const char *jm_version(void)
{
    return JOULEMARK_VERSION;
}

JM_API const char *jm_last_error(void)
{
    return "";
}

JM_API int jm_init(void)
{
    return 0;
}

JM_API int jm_finalize(void)
{
    return 0;
}

JM_API void jm_set_log(void (*log)(const char *message, void *arg), void *arg)
{
    (void)log, (void)arg;
}

JM_API int jm_clock_has_counter(void)
{
    return 0;
}

JM_API uint64_t jm_clock_ticks(void)
{
    return 0;
}

JM_API double jm_clock_seconds_per_tick(void)
{
    return -1.0;
}

JM_API double jm_clock_calibrate(double seconds)
{
    (void)seconds;
    return -1.0;
}

JM_API int jm_meter_open(jm_meter **meter, const char *what)
{
    (void)what;
    *meter = NULL;
    return 0;
}

JM_API int jm_meter_open_custom(jm_meter **meter, const char *name, const char *unit,
                                jm_gauge_fn read, void *arg)
{
    (void)name, (void)unit, (void)read, (void)arg;
    *meter = NULL;
    return 0;
}

JM_API int jm_meter_start(jm_meter *meter)
{
    (void)meter;
    return 0;
}

JM_API int jm_meter_stop(jm_meter *meter)
{
    (void)meter;
    return 0;
}

JM_API int jm_meter_is_active(const jm_meter *meter)
{
    (void)meter;
    return 0;
}

JM_API int jm_meter_status(const jm_meter *meter)
{
    (void)meter;
    return 0;
}

JM_API int jm_meter_read(jm_meter *meter, jm_reading *last)
{
    (void)meter;
    memset(last, 0, sizeof *last);
    last->value = last->uncertainty = (double)NAN;
    return 0;
}

JM_API int jm_meter_keep_cycles(jm_meter *meter, void (*take)(const jm_cycle *cycle, void *arg),
                                void *arg)
{
    (void)meter, (void)take, (void)arg;
    return 0;
}

JM_API int jm_meter_poll(jm_meter *meter, jm_cycle *next)
{
    memset(next, 0, sizeof *next);
    next->seconds = (double)NAN;
    return jm_meter_read(meter, &next->reading);
}

JM_API int jm_meter_flush(jm_meter *meter)
{
    (void)meter;
    return 0;
}

JM_API int jm_meter_stats(jm_meter *meter, jm_stats *all)
{
    (void)meter;
    memset(all, 0, sizeof *all);
    all->min = all->max = all->mean = all->stddev = all->relative_deviation = (double)NAN;
    return 0;
}

JM_API int jm_meter_add(jm_meter *meter, double value)
{
    (void)meter, (void)value;
    return 0;
}

JM_API int jm_meter_merge(jm_meter *into, jm_meter *from)
{
    (void)into, (void)from;
    return 0;
}

JM_API int jm_meter_reset(jm_meter *meter)
{
    (void)meter;
    return 0;
}

JM_API const char *jm_meter_unit(const jm_meter *meter)
{
    (void)meter;
    return "";
}

JM_API int jm_meter_print(jm_meter *meter, FILE *out)
{
    (void)meter, (void)out;
    return 0;
}

JM_API int jm_meter_overhead(jm_meter *meter, double *seconds)
{
    (void)meter;
    *seconds = 0.0;
    return 0;
}

JM_API int jm_meter_synchronise(jm_meter *meter, int on)
{
    (void)meter, (void)on;
    return 0;
}

JM_API int jm_meter_set_stream(jm_meter *meter, void *stream)
{
    (void)meter, (void)stream;
    return 0;
}

JM_API void jm_meter_close(jm_meter *meter)
{
    (void)meter;
}

JM_API int jm_begin(const char *name)
{
    (void)name;
    return 0;
}

JM_API int jm_end(const char *name)
{
    (void)name;
    return 0;
}

JM_API jm_region *jm_region_get(const char *name)
{
    (void)name;
    static char nothing;
    return (jm_region *)(void *)&nothing;
}

JM_API int jm_enter(jm_region *region)
{
    (void)region;
    return 0;
}

JM_API int jm_leave(jm_region *region)
{
    (void)region;
    return 0;
}

JM_API int jm_pop(void)
{
    return 0;
}

JM_API int jm_work(const char *unit, double amount)
{
    (void)unit, (void)amount;
    return 0;
}

JM_API jm_place jm_thread_place(void)
{
    return JM_TOP;
}

JM_API int jm_span_begin(jm_span *span, const char *name, jm_place parent)
{
    (void)name, (void)parent;
    *span = JM_HERE;
    return 0;
}

JM_API int jm_span_enter(jm_span *span, jm_region *region, jm_place parent)
{
    (void)region, (void)parent;
    *span = JM_HERE;
    return 0;
}

JM_API int jm_span_end(jm_span span)
{
    (void)span;
    return 0;
}

JM_API int jm_span_work(jm_place span, const char *unit, double amount)
{
    (void)span, (void)unit, (void)amount;
    return 0;
}

JM_API int jm_thread_attach(jm_place parent)
{
    (void)parent;
    return 0;
}

JM_API int jm_thread_detach(void)
{
    return 0;
}

JM_API int jm_profile_pop(jm_profile *profile)
{
    (void)profile;
    return 0;
}

JM_API int jm_profile_work(jm_profile *profile, const char *unit, double amount)
{
    (void)profile, (void)unit, (void)amount;
    return 0;
}

JM_API jm_place jm_profile_place(jm_profile *profile)
{
    (void)profile;
    return JM_TOP;
}

JM_API int jm_profile_span_enter(jm_profile *profile, jm_span *span, jm_region *region,
                                 jm_place parent)
{
    (void)profile, (void)region, (void)parent;
    *span = JM_HERE;
    return 0;
}

JM_API int jm_profile_span_end(jm_profile *profile, jm_span span)
{
    (void)profile, (void)span;
    return 0;
}

JM_API int jm_profile_span_work(jm_profile *profile, jm_place span, const char *unit, double amount)
{
    (void)profile, (void)span, (void)unit, (void)amount;
    return 0;
}

JM_API int jm_profile_attach(jm_profile *profile, jm_place parent)
{
    (void)profile, (void)parent;
    return 0;
}

JM_API int jm_profile_detach(jm_profile *profile)
{
    (void)profile;
    return 0;
}

JM_API int jm_thread_channels(const char *channels)
{
    (void)channels;
    return 0;
}

JM_API int jm_thread_stream(void *stream)
{
    (void)stream;
    return 0;
}

JM_API int jm_report(const char *path)
{
    (void)path;
    return 0;
}

JM_API int jm_report_every(const char *path, double seconds)
{
    (void)path, (void)seconds;
    return 0;
}

JM_API int jm_report_columns(const char *columns)
{
    (void)columns;
    return 0;
}

JM_API int jm_profile_open(jm_profile **profile)
{
    *profile = NULL;
    return 0;
}

JM_API void jm_profile_close(jm_profile *profile)
{
    (void)profile;
}

JM_API int jm_profile_begin(jm_profile *profile, const char *name)
{
    (void)profile, (void)name;
    return 0;
}

JM_API int jm_profile_end(jm_profile *profile, const char *name)
{
    (void)profile, (void)name;
    return 0;
}

JM_API int jm_profile_enter(jm_profile *profile, jm_region *region)
{
    (void)profile, (void)region;
    return 0;
}

JM_API int jm_profile_leave(jm_profile *profile, jm_region *region)
{
    (void)profile, (void)region;
    return 0;
}

JM_API int jm_profile_report(jm_profile *profile, const char *path)
{
    (void)profile, (void)path;
    return 0;
}

JM_API int jm_profile_add_gauge(jm_profile *profile, const char *what)
{
    (void)profile, (void)what;
    return 0;
}

JM_API int jm_profile_add_custom_gauge(jm_profile *profile, const char *name, const char *unit,
                                       jm_gauge_fn read, void *arg)
{
    (void)profile, (void)name, (void)unit, (void)read, (void)arg;
    return 0;
}

JM_API int jm_profile_record_calls(jm_profile *profile, size_t most)
{
    (void)profile, (void)most;
    return 0;
}

JM_API int jm_profile_synchronise(jm_profile *profile, int on)
{
    (void)profile, (void)on;
    return 0;
}

JM_API int jm_profile_set_synchroniser(jm_profile *profile, void (*hook)(void *arg), void *arg)
{
    (void)profile, (void)hook, (void)arg;
    return 0;
}

JM_API int jm_trace_kernels(void)
{
    return 0;
}

JM_API int jm_profile_reset(jm_profile *profile)
{
    (void)profile;
    return 0;
}

JM_API int jm_profile_merge(jm_profile *into, jm_profile *lap)
{
    (void)into, (void)lap;
    return 0;
}

JM_API int jm_profile_walk(jm_profile *profile, int (*visit)(const jm_region_info *info, void *arg),
                           void *arg)
{
    (void)profile, (void)visit, (void)arg;
    return 0;
}

JM_API int jm_region_info_value(const jm_region_info *info, const char *what, jm_reading *inclusive,
                                jm_reading *exclusive)
{
    (void)info, (void)what, (void)inclusive, (void)exclusive;
    return 0;
}

JM_API int jm_bench(void (*work)(void *), void *arg, const jm_bench_options *options,
                    jm_bench_result *result)
{
    (void)work, (void)arg, (void)options;
    memset(result, 0, sizeof *result);
    jm_meter_read(NULL, &result->seconds);
    result->joules = result->watts = result->idle_watts = result->seconds;
    result->joules_above_idle = result->watts_above_idle = result->seconds;
    result->waveform_resolution = NAN;
    return 0;
}

JM_API int jm_counters_open(jm_counters **counters, const jm_counters_options *options)
{
    (void)options;
    *counters = NULL;
    return 0;
}

JM_API void jm_counters_close(jm_counters *counters)
{
    (void)counters;
}

JM_API int jm_snapshot_take(jm_counters *counters, jm_snapshot **snapshot)
{
    (void)counters;
    *snapshot = NULL;
    return 0;
}

JM_API void jm_snapshot_free(jm_snapshot *snapshot)
{
    (void)snapshot;
}

JM_API int jm_snapshot_compare(const jm_snapshot *before, const jm_snapshot *after,
                               int (*visit)(const jm_counter_info *info, void *arg), void *arg)
{
    (void)before, (void)after, (void)visit, (void)arg;
    return 0;
}

#endif
