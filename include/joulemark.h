/*
 * joulemark: the time and energy of programs, functions and GPU kernels, with their uncertainty.
 *
 * Units are seconds, joules, watts and bytes. A function that returns int gives 0 on success and
 * a negative errno value on failure, unless it says otherwise. A failed call changes nothing, and
 * jm_last_error() then names the cause. Any thread may call any function; exceptions are stated.
 *
 * A call raises no floating-point exception, and leaves the exception flags, the rounding mode and
 * errno as they were. It needs under 24 kB of stack, besides what callbacks and vendors' libraries
 * need. A call from the log callback, or from a signal handler that has interrupted the library,
 * may fail with -EDEADLK. Any call that needs memory may fail with -ENOMEM, and a NULL where none
 * is allowed gives -EINVAL.
 *
 * Define JOULEMARK_DISABLE to compile every call out. The library need not be linked then.
 */
#ifndef JOULEMARK_H
#define JOULEMARK_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define JOULEMARK_VERSION "0.2.0"

#if defined(JOULEMARK_DISABLE)
#include <math.h>
#include <string.h>
#define JM_API static inline
#elif defined(__has_attribute)
#if __has_attribute(noplt)
#define JM_API __attribute__((visibility("default"), noplt))
#else
#define JM_API __attribute__((visibility("default")))
#endif
#else
#define JM_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Values ---- */

/* Bits of jm_reading.flags. */
enum {
    JM_PARTIAL = 0x01,          /* a channel that exists is left out, or was lost on the way */
    JM_BELOW_RESOLUTION = 0x02, /* the sensor could not resolve this: see the uncertainty */
    JM_INTEGRATED = 0x04,       /* from power readings, not from an energy counter */
    JM_GAP = 0x08,              /* the sensor missed part of the time, which is not counted */
    JM_SHARED = 0x10,           /* other threads, tasks or processes measured the same time */
    JM_ESTIMATED = 0x20,        /* computed from CPU time, not measured */
    JM_UNSYNCHRONISED = 0x40    /* GPU work may have crossed the region's edges */
};

typedef struct jm_reading {
    double value;       /* NaN when missing, never 0 */
    double uncertainty; /* half-width of a 95 % interval, without the sensor's gain error */
    uint32_t flags;
    uint32_t reserved[7];
} jm_reading;

/* With a count of 0, total and sum_square_deviation are 0 and the other figures are NaN. */
typedef struct jm_stats {
    uint64_t count;
    double total;
    double min;
    double max;
    double mean;
    double sum_square_deviation;
    double stddev;             /* over n, not n - 1 */
    double relative_deviation; /* percent of |mean|; infinite at mean 0 */
    double total_uncertainty;  /* as jm_reading.uncertainty, for total */
    uint32_t flags;
    uint32_t reserved[13];
} jm_stats;

/* One meter over the ranks of a job: see jm_mpi_meter_stats(). */
typedef struct jm_job_stats {
    jm_stats cycles;  /* of every rank's cycles, as each measured them */
    jm_reading total; /* their sum, but with the energy of each device counted once */
    double min;       /* these four are over the totals of the ranks that had a cycle */
    double mean;
    double max;
    double imbalance; /* max / mean - 1 */
    uint32_t ranks;   /* that had a cycle */
    int32_t min_rank; /* -1 if none had */
    int32_t max_rank;
    uint32_t reserved[17];
} jm_job_stats;

/* ---- The library ---- */

/* The version of the library that is running. Static storage. */
JM_API const char *jm_version(void);

/* This thread's last failure, or "". Borrowed until this thread's next failure. */
JM_API const char *jm_last_error(void);

/*
 * Finds the sensors and starts sampling. Optional: the first region or energy meter does it
 * otherwise, before it takes its time stamp. A machine without sensors is no failure.
 */
JM_API int jm_init(void);

/*
 * Writes the report that JOULEMARK_OUTPUT asks for and stops sampling. Optional: exit does it
 * otherwise. Results stay readable, and jm_init() resumes sampling.
 */
JM_API int jm_finalize(void);

/*
 * Receives failures that have no caller to return to, such as a lost sensor or an unwritable
 * report at exit. `log` may run on any thread and must not call the library. NULL removes it.
 */
JM_API void jm_set_log(void (*log)(const char *message, void *arg), void *arg);

/* ---- The clock ---- */

/* 1 if jm_clock_ticks() reads the processor's counter, 0 if it counts CLOCK_MONOTONIC's ns. */
JM_API int jm_clock_has_counter(void);

JM_API uint64_t jm_clock_ticks(void);

/* Never waits. Negative while unknown: for the first 10 ms after the clock's first use. */
JM_API double jm_clock_seconds_per_tick(void);

/* Sleeps for `seconds` and returns the seconds per tick found, or a negative errno value. */
JM_API double jm_clock_calibrate(double seconds);

/* ---- Meters ---- */

/* One thread at a time may use a meter. Different meters may overlap in any way. */
typedef struct jm_meter jm_meter;

/* A gauge of your own: returns its present level. A cycle's value is the level's change. */
typedef double (*jm_gauge_fn)(void *arg);

/*
 * `what` is "time", "cycles", "cpu-time", "rss", "heap", "cuda-time", or energy channels joined by
 * '+': "total", "cpu", "gpu:0", "cuda:0", "cpu+gpu:1". Fails with -ENODEV when none of the channels
 * can be read and with -EINVAL for an unknown name. Release *meter with jm_meter_close().
 * "estimate" needs no sensor: it is rough joules from CPU time, flagged JM_ESTIMATED.
 */
JM_API int jm_meter_open(jm_meter **meter, const char *what);

/* A meter on your own gauge. `name` and `unit` are copied. */
JM_API int jm_meter_open_custom(jm_meter **meter, const char *name, const char *unit,
                                jm_gauge_fn read, void *arg);

/* Begins a cycle. -EALREADY if one is running. */
JM_API int jm_meter_start(jm_meter *meter);

/* Ends the cycle, without waiting for a sensor. -EINVAL if none is running. */
JM_API int jm_meter_stop(jm_meter *meter);

/* 1 between start and stop, else 0. */
JM_API int jm_meter_is_active(const jm_meter *meter);

/* The error of the last refused start or stop since the meter was opened or reset, else 0. */
JM_API int jm_meter_status(const jm_meter *meter);

/* The last finished cycle; -ENODATA if none. May wait, boundedly, for the sensor to catch up. */
JM_API int jm_meter_read(jm_meter *meter, jm_reading *last);

/* One finished cycle of a meter. */
typedef struct jm_cycle {
    uint64_t number;    /* from 0, since jm_meter_keep_cycles() or the last reset */
    double seconds;     /* its length, for a meter of energy; else NaN */
    jm_reading reading; /* in the meter's unit */
    uint64_t reserved[9];
} jm_cycle;

/*
 * From now on, works out each cycle's reading in the background, so that a loop need not wait for
 * the sensor in jm_meter_read(). -EBUSY while a cycle is running.
 *
 * If `take` is NULL, the cycles are kept for jm_meter_poll(). Only the latest 262,144 are, and a
 * jump in their numbers shows a loss. Otherwise jm_meter_stop() and jm_meter_flush() call `take`,
 * on the caller's thread, once for each cycle whose reading has become known, oldest first. `cycle`
 * is borrowed for that call, and `take` must not use this meter.
 */
JM_API int jm_meter_keep_cycles(jm_meter *meter, void (*take)(const jm_cycle *cycle, void *arg),
                                void *arg);

/*
 * Takes the oldest kept cycle, and never waits. Returns 1 if it has filled in *next, and 0 if no
 * reading is known yet. -EINVAL before jm_meter_keep_cycles().
 */
JM_API int jm_meter_poll(jm_meter *meter, jm_cycle *next);

/*
 * Waits like jm_meter_read(), until the readings of all finished cycles are known. They then go to
 * `take`, or can be polled for. -EINVAL before jm_meter_keep_cycles().
 */
JM_API int jm_meter_flush(jm_meter *meter);

/* Statistics over the finished cycles. Waits like jm_meter_read(). */
JM_API int jm_meter_stats(jm_meter *meter, jm_stats *all);

/* Counts a cycle that was measured elsewhere. `value` must be finite. */
JM_API int jm_meter_add(jm_meter *meter, double value);

/* Adds the finished cycles of `from`, which keeps them. The units must match. */
JM_API int jm_meter_merge(jm_meter *into, jm_meter *from);

/* Forgets every cycle, a running one too, and the status. */
JM_API int jm_meter_reset(jm_meter *meter);

/* "s", "ticks", "B", "J" or the custom unit. Borrowed until the meter is closed. */
JM_API const char *jm_meter_unit(const jm_meter *meter);

/* Writes the statistics as one line, with the unit. A NULL `out` means stderr. */
JM_API int jm_meter_print(jm_meter *meter, FILE *out);

/* Measures the wall time that one start and stop of such a meter take. */
JM_API int jm_meter_overhead(jm_meter *meter, double *seconds);

/*
 * A meter on a GPU's energy waits for the program's CUDA work at its start and stop. 0 switches
 * that off, and its readings are then flagged JM_UNSYNCHRONISED in a program that uses CUDA.
 */
JM_API int jm_meter_synchronise(jm_meter *meter, int on);

/*
 * The CUstream or cudaStream_t that a "cuda-time" meter times, and that a GPU meter checks for
 * graph capture. NULL means the thread's (jm_thread_stream), or else the default stream.
 * Name another, or close the meter, before you destroy the stream.
 */
JM_API int jm_meter_set_stream(jm_meter *meter, void *stream);

/* Accepts NULL. */
JM_API void jm_meter_close(jm_meter *meter);

/* ---- Regions ---- */

typedef struct jm_region jm_region;

/* Opens a region under this thread's innermost open one. Names are compared by content. */
JM_API int jm_begin(const char *name);

/* Closes this thread's innermost region. -EINVAL if that has another name. */
JM_API int jm_end(const char *name);

/* A handle, valid in any thread and profile until the process ends. NULL on failure. */
JM_API jm_region *jm_region_get(const char *name);

/* As jm_begin() and jm_end(), a little faster. The two kinds can be mixed. */
JM_API int jm_enter(jm_region *region);
JM_API int jm_leave(jm_region *region);

/* Closes this thread's innermost region, whatever its name. -EINVAL if there is none. */
JM_API int jm_pop(void);

/*
 * Counts work, such as 128 of "token", so that reports can give joules per token and tokens a
 * second. It counts towards this thread's innermost open region, or towards the whole result if
 * none is open. `unit` is copied. -EINVAL for an empty unit, or an amount that is negative or not
 * finite. -ENOSPC for a profile's 17th different unit.
 */
JM_API int jm_work(const char *unit, double amount);

/*
 * Charges this thread's regions, from now on, for these channels only ("gpu:1", "cpu+gpu:0").
 * NULL means all of them.
 */
JM_API int jm_thread_channels(const char *channels);

/*
 * Names the CUDA stream that this thread works on; NULL forgets it. Waiting for the GPU would break
 * the capture of a graph, and CUDA reports a capture on a non-blocking stream only when asked about
 * that very stream. No thread waits for the GPU while any named stream is being captured. Any
 * thread may ask CUDA about a named stream, so forget it before you destroy it.
 */
JM_API int jm_thread_stream(void *stream);

/*
 * Writes the global profile, in the format that the extension names: .txt, .json, .html, .md, .csv,
 * .trace.json, .folded, or .pprof (also .pb.gz). NULL writes the table to stderr. Open regions
 * count up to now. Waits like jm_meter_read().
 */
JM_API int jm_report(const char *path);

/*
 * Has a thread rewrite that report at this interval, and once more at the end, so that a kill loses
 * little. It replaces an earlier request, and a NULL path only ends that. Failures go to the log.
 */
JM_API int jm_report_every(const char *path, double seconds);

/* Chooses the table's columns, such as "calls,time,time%,energy,gpu:0". NULL is the default. */
JM_API int jm_report_columns(const char *columns);

/* ---- Spans ---- */

/*
 * A place in the tree of regions, under which spans and other threads' regions can be put. It is
 * JM_TOP, JM_HERE, a span, or what jm_thread_place() returned. It is a plain value that needs no
 * release. Any thread may use it, also after the region or span that it names has ended. In a
 * forked child, the parent's places count as JM_TOP.
 */
typedef uint64_t jm_place;

/*
 * One call of a region that belongs to no thread, such as a request in a server. Unlike regions,
 * spans may overlap, end in any order, and end on another thread than they began on.
 */
typedef jm_place jm_span;

enum {
    JM_TOP = 0, /* the top level */
    JM_HERE = 1 /* what jm_thread_place() would return on the calling thread */
};

/*
 * The place of this thread's innermost open region. Without one it is the place that the thread is
 * attached to, or else JM_TOP. It is JM_TOP after a failure too.
 */
JM_API jm_place jm_thread_place(void);

/*
 * Opens a span under `parent`, by name or by handle. `name` is copied. End it with jm_span_end().
 * *span is 0 on failure, and only then. -ENOSPC when some 500,000 are open, and -EOVERFLOW when it
 * would be nested more than 1,020 deep.
 */
JM_API int jm_span_begin(jm_span *span, const char *name, jm_place parent);
JM_API int jm_span_enter(jm_span *span, jm_region *region, jm_place parent);

/*
 * Ends a span, on any thread, even after its parent has ended. -EINVAL if it is not open: it has
 * ended already, or it began before a fork.
 */
JM_API int jm_span_end(jm_span span);

/* As jm_work(), but towards a span or any other place, even one that has ended. */
JM_API int jm_span_work(jm_place span, const char *unit, double amount);

/*
 * Until jm_thread_detach(), the regions that this thread begins, the work that it counts and the
 * kernels that it launches go under `parent`. Regions that it already has open stay open, and
 * cannot be ended meanwhile. Attachments nest, and fail with -EOVERFLOW beyond 1,020.
 */
JM_API int jm_thread_attach(jm_place parent);

/*
 * Undoes this thread's latest attachment. -EBUSY while a region that it has begun since is still
 * open, and -EINVAL if it is not attached.
 */
JM_API int jm_thread_detach(void);

/* ---- Profiles ---- */

/* A set of call trees. Where a function takes one, NULL means the global profile. */
typedef struct jm_profile jm_profile;

/* A separate, empty profile. Release it with jm_profile_close(). */
JM_API int jm_profile_open(jm_profile **profile);

/* No other thread may be using the profile. NULL does nothing. */
JM_API void jm_profile_close(jm_profile *profile);

/* As jm_begin(), jm_end(), jm_enter() and so on, but in the given profile. */
JM_API int jm_profile_begin(jm_profile *profile, const char *name);
JM_API int jm_profile_end(jm_profile *profile, const char *name);
JM_API int jm_profile_enter(jm_profile *profile, jm_region *region);
JM_API int jm_profile_leave(jm_profile *profile, jm_region *region);
JM_API int jm_profile_pop(jm_profile *profile);
JM_API int jm_profile_work(jm_profile *profile, const char *unit, double amount);
JM_API int jm_profile_report(jm_profile *profile, const char *path);

/*
 * As jm_thread_place(), jm_span_enter() and so on, but in the given profile. A place or a span
 * belongs to one profile. In any other, the place counts as JM_TOP and the span as not open.
 */
JM_API jm_place jm_profile_place(jm_profile *profile);
JM_API int jm_profile_span_enter(jm_profile *profile, jm_span *span, jm_region *region,
                                 jm_place parent);
JM_API int jm_profile_span_end(jm_profile *profile, jm_span span);
JM_API int jm_profile_span_work(jm_profile *profile, jm_place span, const char *unit,
                                double amount);
JM_API int jm_profile_attach(jm_profile *profile, jm_place parent);
JM_API int jm_profile_detach(jm_profile *profile);

/*
 * Also reads this gauge ("rss", "heap", "cpu-time", "cycles") at the edges of every call that
 * begins from now on. A profile holds at most 8 gauges.
 */
JM_API int jm_profile_add_gauge(jm_profile *profile, const char *what);

/* The same with your own gauge. `read` runs on the region's thread and must not use regions. */
JM_API int jm_profile_add_custom_gauge(jm_profile *profile, const char *name, const char *unit,
                                       jm_gauge_fn read, void *arg);

/*
 * Also records the calls that begin from now on one by one, for a trace: the first `most`, or
 * 100,000 for 0, at 24 bytes each. Reports say how many were dropped. -EALREADY for another number.
 */
JM_API int jm_profile_record_calls(jm_profile *profile, size_t most);

/* Whether each edge of a region first waits for the program's CUDA work. Off at first. */
JM_API int jm_profile_synchronise(jm_profile *profile, int on);

/* Calls `hook` to do that instead, for any kind of GPU. NULL switches synchronising off. */
JM_API int jm_profile_set_synchroniser(jm_profile *profile, void (*hook)(void *arg), void *arg);

/*
 * Follows this process's CUDA kernels from now on, through NVIDIA's CUPTI. Reports of the global
 * profile then list them, and charge each to the region that launched it, without waiting for the
 * GPU. Call it before the program first uses CUDA, since earlier kernels are not seen. A second
 * call does no harm. JOULEMARK_KERNELS=1 does the same.
 *
 * After a failure the program goes on untraced. It is -ENODEV without NVIDIA's driver, -ENOENT
 * without a usable libcupti or libjoulemark_cupti.so, -EBUSY while another profiler is using CUPTI,
 * and -ENOTSUP if CUPTI refuses.
 */
JM_API int jm_trace_kernels(void);

/*
 * Forgets all figures. -EBUSY while a region or a span is open. No other thread may be using the
 * profile.
 */
JM_API int jm_profile_reset(jm_profile *profile);

/* Adds the tree of `lap`, which keeps it, under this thread's innermost open region of `into`. */
JM_API int jm_profile_merge(jm_profile *into, jm_profile *lap);

/* One path of the merged tree. It and its strings are borrowed for the visit. */
typedef struct jm_region_info {
    const char *name;
    uint32_t depth; /* 0 at the top level */
    uint32_t threads;
    uint64_t calls;           /* open ones included */
    double seconds;           /* inclusive, summed over threads */
    double exclusive_seconds; /* without the children */
    jm_stats call_seconds;    /* over finished calls */
    jm_reading energy;        /* inclusive, on the total */
    jm_reading exclusive_energy;
    const void *internal[2];
    uint64_t reserved[16];
} jm_region_info;

/* Visits every path, parents first. A visit that returns non-zero ends the walk with that value. */
JM_API int jm_profile_walk(jm_profile *profile, int (*visit)(const jm_region_info *info, void *arg),
                           void *arg);

/* During a visit: the figures of a channel ("gpu:0") or gauge ("rss"). Outputs may be NULL. */
JM_API int jm_region_info_value(const jm_region_info *info, const char *what, jm_reading *inclusive,
                                jm_reading *exclusive);

/* ---- Benchmarks ---- */

/* Set `size` to sizeof(jm_bench_options). 0 or NULL in any other field means its default. */
typedef struct jm_bench_options {
    size_t size;
    const char *meter;  /* energy channels, "estimate" or "time"; by default the total, if any */
    double max_seconds; /* in all: just under 3 by default, or 20 with a waveform */
    const char *waveform_path; /* a CSV file for the power inside a call */
    void (*reset)(void *arg);  /* runs before each call, maybe several times, and is not counted */
    double target;         /* the uncertainty at which to stop, as a fraction: 0.01 by default */
    double warmup_seconds; /* 0.1 by default; there is always one such call */
    double steady_seconds; /* first works for up to this long, until the temperature is steady */
    int (*is_cancelled)(
        void *arg); /* asked after each call; non-zero makes it fail with -ECANCELED */
} jm_bench_options;

/* Bits of jm_bench_result.warnings. */
enum {
    JM_BENCH_THROTTLED = 0x01, /* a device was held back, for its power or its heat */
    JM_BENCH_DRIFTED = 0x02,   /* the time or the power changed by more than 3 % on the way */
    JM_BENCH_NOT_STEADY = 0x04 /* the temperature did not settle in time, or is not known */
};

/* Figures are per call. Without a sensor all but `seconds` are missing. */
typedef struct jm_bench_result {
    jm_reading seconds;
    jm_reading joules;
    jm_reading watts;
    jm_reading joules_above_idle;
    jm_reading watts_above_idle;
    jm_reading idle_watts; /* in the pauses between calls */
    uint64_t calls;        /* without the warm-up */
    int converged;
    uint32_t warnings;
    double waveform_resolution; /* the shortest stretch that it resolves; NaN without one */
    uint64_t reserved[32];
} jm_bench_result;

/*
 * Calls `work` over and over, waiting for its CUDA work each time, until its time and energy are
 * known to the target or time is up. `options` may be NULL. Fails with -ENODEV for a meter that is
 * named and cannot be read. With -ENODATA the figures are valid, but there is no waveform.
 */
JM_API int jm_bench(void (*work)(void *), void *arg, const jm_bench_options *options,
                    jm_bench_result *result);

/* ---- Power-management counters ---- */

/* Of processors and GPUs. One thread at a time may use them, and not in a forked child. */
typedef struct jm_counters jm_counters;
typedef struct jm_snapshot jm_snapshot;

/* Set `size` to sizeof(jm_counters_options). 0 or NULL in any other field means its default. */
typedef struct jm_counters_options {
    size_t size;
    /*
     * "all", or some of energy,frequency,bands,cstates,limits,transitions,thermal,memory,links,gpu
     */
    const char *groups;
    double band_hertz[3]; /* multiples of 100 MHz: 1.2, 2 and 4 GHz by default */
} jm_counters_options;

/*
 * One figure, over the time between two snapshots. It and its strings are borrowed for the visit.
 */
typedef struct jm_counter_info {
    const char *group;
    const char *device; /* "cpu:0" for a socket, or "gpu:0" */
    const char *part;   /* such as "channel 2 rank 1", or "" */
    const char *name;
    const char *unit;   /* "" for a count */
    const char *reason; /* why the value is missing, or "" */
    double value;       /* NaN when missing, never 0 */
    double counted; /* the part of the time that was counted; the value is scaled to all of it */
    int supported;  /* 0 if the device has no such thing */
    uint32_t reserved[15];
} jm_counter_info;

/*
 * Starts counting. `options` may be NULL. Counters that cannot be had are no failure: their
 * figures say why. Release *counters with jm_counters_close(), which accepts NULL.
 */
JM_API int jm_counters_open(jm_counters **counters, const jm_counters_options *options);
JM_API void jm_counters_close(jm_counters *counters);

/* Release *snapshot with jm_snapshot_free(), which accepts NULL. */
JM_API int jm_snapshot_take(jm_counters *counters, jm_snapshot **snapshot);
JM_API void jm_snapshot_free(jm_snapshot *snapshot);

/*
 * Visits every figure, while the counters are open. A visit that returns non-zero ends it with that
 * value.
 */
JM_API int jm_snapshot_compare(const jm_snapshot *before, const jm_snapshot *after,
                               int (*visit)(const jm_counter_info *info, void *arg), void *arg);

#ifdef JOULEMARK_DISABLE
#include "joulemark_disabled.h"
#endif

#ifdef __cplusplus
}
#endif

#endif
