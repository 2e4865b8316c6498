/*
 * The estimator on recordings with an external meter, and how its cost grows with a log's length.
 */
#include "bench.h"

#include "cli/logs/analysis.h"
#include "cli/logs/marks_file.h"
#include "cli/logs/read.h"
#include "cli/logs/waveform.h"
#include "sim/files.h"
#include "sim/trial.h"

#include <stdlib.h>
#include <unistd.h>

/* A log's energy between two times, holding each row until the next. */
static double held_joules(const struct jm_log *log, double begin, double end)
{
    const struct jm_sample *rows = log->channels.at[0].samples.at;
    double joules = 0;
    for (size_t i = 0; i + 1 < log->channels.at[0].samples.count; i++)
        joules += rows[i].value * fmax(0, fmin(end, rows[i + 1].time) - fmax(begin, rows[i].time));
    return joules;
}

struct recording {
    struct jm_log sensor, meter;
    struct jm_marks kernels;
};

/* The meter's rows are stamped at the middle of their millisecond. */
static double metered_joules(const struct recording *recording, double begin, double end)
{
    double shift = recording->sensor.origin - recording->meter.origin + 0.0005;
    return held_joules(&recording->meter, begin + shift, end + shift);
}

static void open_recording(struct recording *recording, const char *directory, const char *column)
{
    bench_require(jm_log_read(&recording->sensor, sim_path(directory, "sensor.csv"),
                              &(struct jm_log_options){.column = column}));
    bench_require(jm_log_read(&recording->meter, sim_path(directory, "meter_1ms.csv"),
                              &(struct jm_log_options){0}));
    bench_require(jm_marks_read(&recording->kernels, sim_path(directory, "kernels.csv"),
                                &recording->sensor, (struct jm_progress){0}));
}

static void close_recording(struct recording *recording)
{
    jm_log_free(&recording->sensor);
    jm_log_free(&recording->meter);
    jm_marks_free(&recording->kernels);
}

/* In percent, from 3 to 5 s into the card's long kernel. */
static double steady_error(const char *truth, const char *step, const char *column)
{
    struct recording recording;
    open_recording(&recording, sim_path(truth, "%s", step), column);
    double begin = 3 - recording.sensor.origin;
    double error = 100 * (held_joules(&recording.sensor, begin, begin + 2) /
                              metered_joules(&recording, begin, begin + 2) -
                          1);
    close_recording(&recording);
    return error;
}

struct trial {
    const char *name, *step, *card, *column;
    double points; /* that it may differ from the steady error by; 0 if it cannot be resolved */
};

static void judge(const char *truth, const struct trial *trial)
{
    struct recording recording;
    struct jm_result result;
    double steady = steady_error(truth, trial->step, trial->column), metered = 0, plain = 0;
    open_recording(&recording, sim_path(truth, "%s", trial->name), trial->column);
    jm_result_init(&result, JM_RESULT_ANALYSIS);
    bench_require(
        jm_analysis_run(&(struct jm_analysis){&recording.sensor, &recording.kernels,
                                              jm_sensor_find(trial->card), .recorder = NULL},
                        &result));
    for (size_t i = 0; i < recording.kernels.intervals.count; i++) {
        const struct jm_interval *kernel = &recording.kernels.intervals.at[i];
        metered += metered_joules(&recording, kernel->begin, kernel->end);
        plain += held_joules(&recording.sensor, kernel->begin, kernel->end);
    }
    struct jm_quantity energy = jm_result_total(&result, &result.regions.at[0], JM_INCLUSIVE);
    double error = 100 * (energy.value / metered - 1), width = 100 * energy.uncertainty / metered;
    bool flagged = energy.flags & JM_BELOW_RESOLUTION;
    char what[80], target[32];
    snprintf(what, sizeof what, "%s, %s", trial->name, trial->column);
    snprintf(target, sizeof target, trial->points > 0 ? "steady ± %.0f" : "flagged, held",
             trial->points);
    bench_report(what,
                 trial->points > 0 ? fabs(error - steady) <= trial->points
                                   : flagged && fabs(error - steady) <= width,
                 target, "%+.1f ± %.1f %%%s; steady %+.1f %%; plain %+.1f %%", error, width,
                 flagged ? ", below-resolution" : "", steady, 100 * (plain / metered - 1));
    jm_result_free(&result);
    close_recording(&recording);
}

/* The meter's mean power in a stretch of the kernels, by time since each began. */
static double folded_watts(const struct recording *recording, double from, double until)
{
    double joules = 0, seconds = 0;
    for (size_t i = 0; i < recording->kernels.intervals.count; i++) {
        const struct jm_interval *kernel = &recording->kernels.intervals.at[i];
        double begin = kernel->begin + from, end = fmin(kernel->end, kernel->begin + until);
        joules += end > begin ? metered_joules(recording, begin, end) : 0;
        seconds += fmax(0, end - begin);
    }
    return joules / seconds;
}

static void fold_square_wave(const char *truth)
{
    enum { STRETCHES = 5 };
    struct recording recording;
    struct jm_result result;
    struct jm_analysis analysis = {&recording.sensor, &recording.kernels, jm_sensor_find("a100"),
                                   .recorder = NULL};
    open_recording(&recording, sim_path(truth, "a100_square"), "power_draw_instant_w");
    jm_result_init(&result, JM_RESULT_ANALYSIS);
    bench_require(jm_analysis_run(&analysis, &result));
    bench_require(jm_analysis_fold(&analysis, NULL, &result));
    const struct jm_waveform *waveform = &result.waveforms.at[0].waveform;
    double step = waveform->bin_seconds;
    for (size_t stretch = 0; stretch < STRETCHES; stretch++) {
        size_t first = stretch * waveform->bins / STRETCHES,
               end = (stretch + 1) * waveform->bins / STRETCHES;
        double watts = 0, doubt = 0,
               metered = folded_watts(&recording, (double)first * step, (double)end * step);
        for (size_t bin = first; bin < end; bin++) {
            watts += waveform->watts[bin] / (double)(end - first);
            doubt += waveform->uncertainty[bin] / (double)(end - first);
        }
        char what[80];
        snprintf(what, sizeof what, "a100_square, waveform from %.0f to %.0f ms",
                 1e3 * (double)first * step, 1e3 * (double)end * step);
        bench_note(what, "%.0f ± %.0f W; meter %.0f W; %+.1f %%", watts, doubt, metered,
                   100 * (watts / metered - 1));
    }
    jm_result_free(&result);
    close_recording(&recording);
}

/* An A100 polled every 10 ms, with a kernel of 20 to 80 ms about every 100 ms. */
static double analysis_seconds(double length)
{
    const char *directory = sim_directory(), *log_path = sim_path(directory, "log.csv"),
               *marks_path = sim_path(directory, "marks.csv");
    FILE *log_file = fopen(log_path, "we"), *marks_file = fopen(marks_path, "we");
    struct sim_trace *trace = calloc(1, sizeof *trace);
    struct sim_sensor sensor = {0};
    uint64_t random = 1;
    if (!log_file || !marks_file || !trace)
        sim_die(directory);
    sim_trace_set(trace, 0, 60);
    for (double now = 1; now < length - 1;) {
        double end = now + 0.02 + 0.06 * sim_uniform(&random);
        sim_trace_set(trace, now, 300);
        sim_trace_set(trace, end, 60);
        fprintf(marks_file, "%.6f,%.6f\n", now, end);
        now = end + 0.1 * sim_uniform(&random);
    }
    for (int row = 0; row < length * 100; row++) {
        sim_sensor_advance(&sensor, sim_card_find("a100"), trace, row / 100.0);
        fprintf(log_file, "%.2f,%.2f\n", row / 100.0, sensor.usual);
    }
    fclose(log_file);
    fclose(marks_file);
    free(trace);

    struct recording recording = {0};
    struct jm_result result;
    double began = bench_clock(CLOCK_THREAD_CPUTIME_ID);
    jm_result_init(&result, JM_RESULT_ANALYSIS);
    bench_require(jm_log_read(&recording.sensor, log_path, &(struct jm_log_options){0}));
    bench_require(
        jm_marks_read(&recording.kernels, marks_path, &recording.sensor, (struct jm_progress){0}));
    bench_require(jm_analysis_run(&(struct jm_analysis){&recording.sensor, &recording.kernels,
                                                        jm_sensor_find("a100"), .recorder = NULL},
                                  &result));
    jm_result_free(&result);
    close_recording(&recording);
    return bench_clock(CLOCK_THREAD_CPUTIME_ID) - began;
}

int main(int argc, char **argv)
{
    static const struct trial trials[] = {
        {"a100_square", "a100_step", "a100", "power_draw_w", 5},
        {"a100_square", "a100_step", "a100", "power_draw_instant_w", 5},
        {"rtx3090_square", "rtx3090_step", "rtx3090", "power_draw_w", 0},
        {"rtx3090_square", "rtx3090_step", "rtx3090", "power_draw_instant_w", 0},
        {"a100_step", "a100_step", "a100", "power_draw_w", 1},
        {"a100_step", "a100_step", "a100", "power_draw_instant_w", 1},
        {"rtx3090_step", "rtx3090_step", "rtx3090", "power_draw_w", 1},
        {"rtx3090_step", "rtx3090_step", "rtx3090", "power_draw_average_w", 1},
        {"rtx3090_step", "rtx3090_step", "rtx3090", "power_draw_instant_w", 1},
        {"k40m_step", "k40m_step", "k40", "power_draw_w", 1},
    };
    bool present = argc > 1 && access(argv[1], R_OK) == 0;
    for (size_t i = 0; i < JM_COUNT_OF(trials) && present; i++)
        judge(argv[1], &trials[i]);
    if (present)
        fold_square_wave(argv[1]);
    else
        bench_note("recordings", "skipped: %s is not there", argc > 1 ? argv[1] : "their folder");
    double shorter = analysis_seconds(600), longer = analysis_seconds(6000);
    bench_report("analyze, a log ten times as long", longer / shorter < 12, "about 10 x",
                 "%.1f x (%.2f s for 10 minutes at 100 Hz)", longer / shorter, shorter);
    return 0;
}
