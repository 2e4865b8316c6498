#include "sim/results.h"

#include "base/random.h"
#include "result/functions.h"
#include "result/labels.h"
#include "sim/files.h"

#include <string.h>

static void require(int status)
{
    if (status < 0)
        sim_die(jm_last_error());
}

static size_t below(uint64_t *random, size_t count)
{
    return (size_t)(jm_random(random) * (double)count);
}

static double any_size(uint64_t *random)
{
    return pow(10, 14 * jm_random(random) - 8);
}

static const char *any_name(uint64_t *random)
{
    static const char *const names[] = {"solve",         "io",          "",     " a  b ",
                                        "日本",          "<b>&amp;\"'", "=1+1", "a|b\n\tc",
                                        "bad \xff byte", "total",       "%s%n"};
    return names[below(random, JM_COUNT_OF(names))];
}

static struct jm_quantity any_energy(uint64_t *random)
{
    double joules = any_size(random);
    uint32_t flags = below(random, 3) == 0 ? 1U << below(random, JM_FLAGS) : 0;
    return below(random, 8) == 0
               ? JM_MISSING
               : (struct jm_quantity){joules, joules * jm_random(random) / 5, flags};
}

static void add_channels(struct jm_result *result, uint64_t *random)
{
    static const char *const names[] = {"cpu:0", "cores:0", "gpu:0", "gpu:1"};
    for (uint32_t c = 0; c < JM_COUNT_OF(names); c++) {
        struct jm_result_channel channel = {.name = (char *)names[c],
                                            .kind = jm_kind_parse(names[c]),
                                            .source = "invented",
                                            .device = (char *)any_name(random),
                                            .inside = c == 1 ? "cpu:0" : NULL,
                                            .period = any_size(random),
                                            .gain_error = c < 2 ? NAN : 0.05,
                                            .in_total = c != 1,
                                            .energy = any_energy(random)};
        channel.reason = jm_is_missing(channel.energy) && below(random, 2) ? "denied" : NULL;
        channel.remedy = channel.reason ? "Ask." : NULL;
        require(jm_result_add_channel(result, &channel));
        for (int i = 0; i < 40; i++) {
            float watts = (float)(700 * jm_random(random));
            require(jm_curve_add(
                jm_history_curve(&result->history,
                                 (enum jm_curve_kind)below(random, JM_CURVE_REGION), c),
                (struct jm_span){i / 7.0, (i + 1) / 7.0, 1, watts, watts, watts, watts / 9, 0},
                16));
        }
    }
}

static void add_calls(struct jm_result *result, uint32_t index, uint64_t *random)
{
    struct jm_result_region *region = &result->regions.at[index];
    for (size_t calls = 1 + below(random, 4); calls > 0; calls--) {
        double begin = jm_random(random), seconds = any_size(random);
        jm_moments_add(&region->call_seconds, seconds);
        jm_history_add_call(&result->history, (struct jm_call){begin, begin + seconds, index,
                                                               (uint32_t)below(random, 3)});
        require(jm_curve_add(
            jm_history_curve(&result->history, JM_CURVE_REGION, index),
            (struct jm_span){begin, begin + seconds, (float)seconds, .uncertainty = NAN}, 16));
        if (region->across) {
            struct jm_spread own = jm_spread_of(seconds, (uint32_t)below(random, result->ranks));
            jm_spread_merge(&region->across->seconds, &own);
            jm_spread_merge(&region->across->gauges[0][1], &own);
        }
    }
    jm_curve_sort(jm_history_curve(&result->history, JM_CURVE_REGION, index));
    region->calls = region->call_seconds.count;
    region->threads = 1 + (uint32_t)below(random, 2);
    region->seconds = region->longest_thread_seconds = region->call_seconds.total;
    region->exclusive_seconds = region->seconds * jm_random(random);
    region->gauges[0] = (struct jm_gauge_change){-any_size(random), below(random, 2) ? NAN : 0};
    for (size_t c = 0; c < result->channels.count; c++) {
        bool is_charged = below(random, 8) > 0;
        for (int kind = 0; kind < JM_ENERGY_KINDS; kind++)
            region->energy[c].of[kind] =
                is_charged ? any_energy(random) : (struct jm_quantity){NAN, NAN, JM_NOT_CHARGED};
    }
}

/* The last region, with all its siblings. */
static void add_group(struct jm_result *result, uint64_t *random)
{
    uint32_t siblings[JM_MOST_GROUP_MEMBERS], count = 0;
    for (uint32_t i = 0; i < result->regions.count; i++) {
        if (result->regions.at[i].parent == result->regions.at[result->regions.count - 1].parent)
            siblings[count++] = i;
    }
    struct jm_result_group *group = count > 1 ? jm_result_add_group(result, siblings, count) : NULL;
    for (size_t c = 0; group && c < result->channels.count; c++)
        group->sum.energy[c].of[JM_INCLUSIVE] = any_energy(random);
}

void sim_result_invent(struct jm_result *result, uint64_t seed)
{
    static const enum jm_result_kind kinds[] = {JM_RESULT_PROFILE, JM_RESULT_RUN, JM_RESULT_JOB};
    uint64_t *random = &seed;
    jm_result_init(result, kinds[seed % JM_COUNT_OF(kinds)]);
    result->seconds = any_size(random);
    result->ranks = result->kind == JM_RESULT_JOB ? 2 + (uint32_t)below(random, 1000) : 0;
    result->history.most_calls = 10 * below(random, 10);
    if (result->kind == JM_RESULT_RUN) {
        result->exit_status = (int)below(random, 3);
        result->user_seconds = result->system_seconds = result->peak_memory = any_size(random);
    }
    require(jm_strings_add(&result->subject, strdup(any_name(random))));
    require(jm_result_warn(result, "%s.", any_name(random)));
    require(jm_result_gauge(result, "rss", "B"));
    add_channels(result, random);
    for (size_t count = below(random, 20); count > 0; count--) {
        uint32_t parent = (uint32_t)below(random, result->regions.count + 1) - 1;
        int index = jm_result_region(result, parent, any_name(random));
        require(index);
        add_calls(result, (uint32_t)index, random);
    }
    add_group(result, random);
    result->history.dropped_calls *= result->history.most_calls > 0;
}

static void fill_kernel(struct jm_result_kernel *row, uint64_t *random)
{
    require(row ? 0 : -ENOMEM);
    row->calls = 1 + below(random, 1000);
    row->seconds = any_size(random);
    row->energy = any_energy(random);
}

static void add_kernel(struct jm_result *result, uint64_t *random)
{
    static const char *const names[] = {"sm90_gemm", "Memcpy HtoD", "ncclAllReduce", "_Z1"},
                             *const channels[] = {"gpu:0", "gpu:1", "total"};
    const char *name =
                   below(random, 2) ? any_name(random) : names[below(random, JM_COUNT_OF(names))],
               *channel = channels[below(random, 2 + result->regions.count % 2)];
    uint32_t region = (uint32_t)below(random, result->regions.count + 1) - 1;
    double begin = jm_random(random);
    fill_kernel(jm_kernel_row(&result->kernels, channel, name), random);
    fill_kernel(jm_kernel_row(&result->kernels, channel, NULL), random);
    fill_kernel(jm_kernel_sum(&result->kernels, channel, jm_kernel_kind_of(name)), random);
    fill_kernel(jm_kernel_launch(&result->kernels, channel, name, region), random);
    jm_streams_add(&result->streams,
                   &(struct jm_stream_kernel){begin, begin + any_size(random), channel, name,
                                              (uint32_t)below(random, 3), jm_kernel_kind_of(name)});
    require(jm_work_add(region == JM_TOP_LEVEL ? &result->work : &result->regions.at[region].work,
                        any_name(random), below(random, 8) ? any_size(random) : 0));
}

void sim_result_invent_kernels(struct jm_result *result, uint64_t seed)
{
    uint64_t *random = &seed;
    result->streams.most_calls = 10 * below(random, 3);
    for (size_t count = 1 + below(random, 30); count > 0; count--)
        add_kernel(result, random);
    fill_kernel(jm_kernel_group(&result->kernels, (uint32_t[]){0, 1}, 2), random);
    result->kernels.dropped = below(random, 2);
    result->date = 1e9 * (1 + jm_random(random));
    result->labels.has_carbon = below(random, 2);
    result->labels.grams_per_kwh = 900 * jm_random(random);
    result->labels.pue = below(random, 2) ? 1.25 : 0;
    require(jm_labels_set_tag(&result->labels, any_name(random), any_name(random)));
}

static struct jm_result_row *add_row(struct jm_result *result, enum jm_row_list list,
                                     uint64_t *random)
{
    enum jm_row_kind kind =
        below(random, 3) ? JM_ROW_CODE : (enum jm_row_kind)below(random, JM_ROW_KINDS);
    uint32_t members[] = {0, (uint32_t)below(random, result->rows[JM_FUNCTIONS].count)};
    const char *name = any_name(random), *module = any_name(random);
    int index = list == JM_FUNCTION_GROUPS
                    ? jm_result_add_function_group(result, members, JM_COUNT_OF(members))
                    : jm_result_add_row(result, list, kind, kind == JM_ROW_CODE ? name : NULL,
                                        list == JM_FUNCTIONS ? module : NULL);
    require(index);
    struct jm_result_row *row = &result->rows[list].at[index];
    row->samples = below(random, 1000);
    row->seconds = any_energy(random);
    row->seconds.uncertainty *= (double)below(random, 10);
    for (size_t c = 0; c < result->channels.count; c++)
        row->energy[c].of[JM_SHARE] = any_energy(random);
    return row;
}

void sim_result_invent_functions(struct jm_result *result, uint64_t seed)
{
    uint64_t *random = &seed;
    bool has_stacks = seed % 2;
    result->sampling = (struct jm_result_sampling){1000, 1 + seed % 9000, seed % 3};
    for (size_t count = 1 + below(random, 30); count > 0; count--) {
        struct jm_result_row *row = add_row(result, JM_FUNCTIONS, random);
        require(jm_result_set(&row->file, any_name(random)));
        row->line = (uint32_t)below(random, 3);
        row->inclusive_seconds = has_stacks ? jm_exactly(any_size(random)) : JM_MISSING;
        for (size_t c = 0; has_stacks && c < result->channels.count; c++)
            row->energy[c].of[JM_INCLUSIVE] = any_energy(random);
    }
    for (size_t count = below(random, 4); count > 0; count--) {
        struct jm_result_row *row = add_row(result, JM_PROCESSES, random);
        row->processes = 1 + (uint32_t)below(random, 2);
        row->pid = row->processes == 1 ? 1 + (uint32_t)below(random, 4000000) : 0;
        add_row(result, JM_MODULES, random);
        add_row(result, JM_FUNCTION_GROUPS, random);
    }
    for (size_t count = has_stacks ? 40 : 0; count > 0; count--) {
        uint32_t parent = (uint32_t)below(random, result->frames.count + 1) - 1;
        int index = jm_result_frame(result, parent,
                                    (uint32_t)below(random, result->rows[JM_FUNCTIONS].count));
        require(index);
        result->frames.at[index].samples = below(random, 100);
        result->frames.at[index].seconds = any_size(random);
        result->frames.at[index].joules = any_energy(random).value;
    }
}

static void set_figures(struct jm_result *result, enum jm_row_list list, int index, double seconds,
                        double joules)
{
    require(index);
    struct jm_result_row *row = &result->rows[list].at[index];
    row->samples = (uint64_t)(1000 * seconds);
    row->seconds = (struct jm_quantity){seconds, 0.06 * sqrt(seconds), 0};
    if (result->channels.count > 0)
        row->energy[0].of[JM_SHARE] =
            (struct jm_quantity){joules, seconds > 0 ? 0.06 * joules / sqrt(seconds) : 0, 0};
}

void sim_result_add_call(struct jm_result *result, uint32_t parent, const char *name,
                         double seconds, double watts)
{
    int function = jm_result_row(result, JM_FUNCTIONS, JM_ROW_CODE, name, "solver");
    require(function);
    int index = jm_result_frame(result, parent, (uint32_t)function);
    require(index);
    struct jm_result_row *row = &result->rows[JM_FUNCTIONS].at[function];
    bool is_first = jm_is_missing(row->seconds);
    set_figures(result, JM_FUNCTIONS, function, seconds + (is_first ? 0 : row->seconds.value),
                seconds * watts + (is_first ? 0 : row->energy[0].of[JM_SHARE].value));
    result->frames.at[index].seconds = seconds;
    result->seconds += seconds;
    if (result->channels.count > 0) {
        result->frames.at[index].joules = seconds * watts;
        result->channels.at[0].energy.value += seconds * watts;
    }
}

void sim_result_profile(struct jm_result *result, bool has_sensor)
{
    jm_result_init(result, JM_RESULT_RUN);
    result->sampling = (struct jm_result_sampling){1000, 11000, 0};
    result->seconds = 3;
    if (has_sensor)
        require(jm_result_add_channel(result,
                                      &(struct jm_result_channel){.name = "cpu:0",
                                                                  .kind = jm_kind_parse("cpu:0"),
                                                                  .gain_error = NAN,
                                                                  .in_total = true,
                                                                  .energy = {100, 1, 0}}));
    sim_result_add_call(result, JM_TOP_LEVEL, "main", 0, 0);
    sim_result_add_call(result, 0, "solve", 0, 0);
    sim_result_add_call(result, 1, "multiply", 3, 200);
    sim_result_add_call(result, 1, "copy", 1, 100);
    sim_result_add_call(result, 0, "spin", 4, 50);
    sim_result_add_call(result, 0, "copy", 2, 100);
    set_figures(result, JM_FUNCTIONS,
                jm_result_add_row(result, JM_FUNCTIONS, JM_ROW_KERNEL, NULL, NULL), 1, 60);
    set_figures(result, JM_FUNCTIONS,
                jm_result_add_row(result, JM_FUNCTIONS, JM_ROW_IDLE, NULL, NULL), 2, 40);
}

static void set_kernel(struct jm_result_kernel *row, double seconds, struct jm_quantity energy)
{
    require(row ? 0 : -ENOMEM);
    row->calls = row->kind == JM_KERNEL_IDLE ? 0 : (uint64_t)(100 * seconds);
    row->seconds = seconds;
    row->energy = energy;
}

static struct jm_quantity resolved(double joules)
{
    return (struct jm_quantity){joules, joules / 50, 0};
}

static void add_launcher(struct jm_result *result, uint32_t parent, const char *name,
                         double seconds, double joules)
{
    int index = jm_result_region(result, parent, name);
    require(index);
    struct jm_result_region *region = &result->regions.at[index];
    region->calls = region->threads = 1;
    region->seconds = region->exclusive_seconds = region->longest_thread_seconds = seconds;
    region->gpu_seconds = seconds;
    region->energy[0] =
        (struct jm_energies){{resolved(joules), resolved(joules), resolved(joules)}};
}

void sim_result_kernels(struct jm_result *result, const char *channel)
{
    static const struct {
        const char *name;
        uint32_t region, stream;
        struct jm_quantity energy;
    } ran[] = {{"sgemm", 0, 7, {400, 8, 0}},
               {"norm", 1, 7, {300, 150, JM_BELOW_RESOLUTION}},
               {"softmax", 1, 7, {200, 150, JM_BELOW_RESOLUTION}},
               {"relu", 1, 7, {100, 150, JM_BELOW_RESOLUTION}},
               {"Memcpy HtoD", JM_TOP_LEVEL, 9, {100, 2, 0}}};
    struct jm_result_kernels *kernels = &result->kernels;
    jm_result_init(result, JM_RESULT_PROFILE);
    result->seconds = 7;
    result->streams.most_calls = 10;
    require(jm_result_add_channel(
        result, &(struct jm_result_channel){(char *)channel, JM_KIND_GPU, .gain_error = NAN,
                                            .in_total = true, .energy = resolved(1200)}));
    add_launcher(result, JM_TOP_LEVEL, "step", 4, 1000);
    add_launcher(result, 0, "layer", 3, 600);
    for (uint32_t i = 0; i < JM_COUNT_OF(ran); i++) {
        const char *name = ran[i].name;
        double begin = i == 2 ? 1.99 : i;
        set_kernel(jm_kernel_row(kernels, channel, name), 1, ran[i].energy);
        set_kernel(jm_kernel_launch(kernels, channel, name, ran[i].region), 1, ran[i].energy);
        jm_streams_add(&result->streams,
                       &(struct jm_stream_kernel){begin, begin + 1, channel, name, ran[i].stream,
                                                  jm_kernel_kind_of(name)});
    }
    set_kernel(jm_kernel_row(kernels, channel, NULL), 2, resolved(100));
    set_kernel(jm_kernel_group(kernels, (uint32_t[]){1, 2, 3}, 3), 3, resolved(600));
    set_kernel(jm_kernel_sum(kernels, channel, JM_KERNEL_MATRIX_PRODUCT), 1, resolved(400));
    set_kernel(jm_kernel_sum(kernels, channel, JM_KERNEL_OTHER), 3, resolved(600));
    set_kernel(jm_kernel_sum(kernels, channel, JM_KERNEL_COPY), 1, resolved(100));
    set_kernel(jm_kernel_sum(kernels, channel, JM_KERNEL_IDLE), 2, resolved(100));
}
