#include "format/values_read.h"

#include "format/benchmarks.h"

#include <string.h>

/* Only the mean of the runs says whether they are estimates. */
static struct jm_quantity load_joules(struct saved *saved, const json_t *run,
                                      struct jm_quantity mean)
{
    return jm_quantity_unwidened(
        (struct jm_quantity){saved_number(saved, run, "joules"),
                             saved_number(saved, run, "joules_uncertainty"),
                             mean.flags & JM_ESTIMATED},
        jm_model_error(mean.flags));
}

static void load_part(struct saved *saved, const json_t *object, struct jm_benchmark *benchmark)
{
    const json_t *runs = saved_member(saved, object, "runs", JSON_ARRAY);
    const char *path = saved_string(saved, object, "name");
    struct jm_benchmark_part *part =
        jm_benchmark_part(benchmark, path ? path : "", saved_string(saved, object, "unit"),
                          (uint32_t)saved_count(saved, object, "depth", 2048));
    if (!part) {
        saved_note(saved, -ENOMEM);
        return;
    }
    part->mean = (struct jm_part_sample){
        {saved_quantity(saved, object, "joules"), saved_quantity(saved, object, "seconds")},
        saved_number(saved, object, "amount")};
    part->change[JM_METRIC_ENERGY] = saved_quantity(saved, object, "energy_change");
    part->change[JM_METRIC_TIME] = saved_quantity(saved, object, "time_change");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        struct jm_part_sample sample = {{load_joules(saved, run, part->mean.of[JM_METRIC_ENERGY]),
                                         jm_exactly(saved_number(saved, run, "seconds"))},
                                        saved_number(saved, run, "amount")};
        saved_note(saved, JM_APPEND(part->runs, sample));
    }
}

static void load_runs(struct saved *saved, const json_t *runs, struct jm_benchmark *benchmark)
{
    double joules = 0;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        struct jm_run_sample sample = {saved_number(saved, run, "seconds"),
                                       saved_number(saved, run, "user_seconds"),
                                       saved_number(saved, run, "system_seconds"),
                                       load_joules(saved, run, benchmark->joules),
                                       (int)saved_count(saved, run, "exit_status", 255),
                                       saved_number(saved, run, "peak_memory_bytes")};
        benchmark->failures += sample.status != 0;
        joules += sample.joules.value / (double)json_array_size(runs);
        saved_note(saved, JM_APPEND(benchmark->runs, sample));
    }
    benchmark->is_pooled =
        isnan(joules) || (fabs(joules - benchmark->joules.value) > 1e-6 * joules &&
                          !jm_is_missing(benchmark->watts));
}

static void load_parameters(struct saved *saved, json_t *object, jm_strings *parameters)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *name = json_object_iter_key(at);
        if (saved_note(saved, jm_strings_add(parameters, strdup(name))))
            saved_note(saved, jm_strings_add(parameters, saved_name(saved, object, name)));
    }
}

static void load_benchmark(struct saved *saved, const json_t *object)
{
    static const char *const lists[] = {"regions", "work"};
    struct jm_benchmark *benchmark = NEW_ITEM(saved, saved->result->benchmarks);
    if (!benchmark)
        return;
    *benchmark = (struct jm_benchmark){
        .name = saved_name(saved, object, "name"),
        .plain_name = saved_name(saved, object,
                                 json_object_get(object, "plain_name") ? "plain_name" : "name"),
        .command = saved_name(saved, object, "command"),
        .seconds = saved_quantity(saved, object, "seconds"),
        .joules = saved_quantity(saved, object, "joules"),
        .watts = saved_quantity(saved, object, "watts"),
        .joules_above_idle = saved_quantity(saved, object, "joules_above_idle"),
        .energy_delay = saved_quantity(saved, object, "energy_delay"),
        .change = {saved_quantity(saved, object, "energy_change"),
                   saved_quantity(saved, object, "time_change")}};
    load_parameters(saved, saved_member(saved, object, "parameters", JSON_OBJECT),
                    &benchmark->parameters);
    load_runs(saved, saved_member(saved, object, "runs", JSON_ARRAY), benchmark);
    for (size_t l = 0; l < JM_COUNT_OF(lists); l++) {
        const json_t *parts = saved_member(saved, object, lists[l], JSON_ARRAY);
        for (size_t i = 0; i < json_array_size(parts) && saved->status == 0; i++)
            load_part(saved, json_array_get(parts, i), benchmark);
    }
}

void saved_benchmarks(struct saved *saved, const json_t *root)
{
    const json_t *list = saved_member(saved, root, "benchmarks", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(list) && saved->status == 0; i++)
        load_benchmark(saved, json_array_get(list, i));
}
