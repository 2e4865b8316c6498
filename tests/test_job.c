/* Merging the ranks of a job, with the ranks as threads. */
#include "check.h"

#include "job/job.h"
#include "job/merge.h"
#include "job/power.h"
#include "result/functions.h"
#include "result/per_unit.h"
#include "sim/ranks.h"
#include "sim/results.h"
#include "sim/scarcity.h"

#include <string.h>

enum { MOST_RANKS = 200 };

static struct {
    struct jm_result own[MOST_RANKS];
    char nodes[MOST_RANKS][16];
    int statuses[MOST_RANKS];
    char errors[MOST_RANKS][64];
    int starved_rank;
    long starved_allocation;
    bool starved;
} job;

static struct jm_result *add_rank(int rank, int node, double seconds)
{
    jm_result_free(&job.own[rank]);
    job.own[rank].seconds = seconds;
    job.starved_rank = -1;
    jm_format_into(job.nodes[rank], sizeof job.nodes[rank], "n%d", node);
    return &job.own[rank];
}

static struct jm_result_channel *add_channel(struct jm_result *own, const char *name,
                                             const char *uuid, double joules)
{
    assert_ok(jm_result_add_channel(
        own, &(struct jm_result_channel){.name = (char *)name,
                                         .kind = jm_kind_parse(name),
                                         .uuid = (char *)uuid,
                                         .in_total = true,
                                         .reason = isnan(joules) ? "permission denied" : NULL,
                                         .energy = {joules, joules / 100, 0}}));
    return &own->channels.at[own->channels.count - 1];
}

/* One call, in which each channel draws its mean power. */
static struct jm_result_region *add_region(struct jm_result *own, uint32_t parent, const char *name,
                                           double seconds)
{
    int index = jm_result_region(own, parent, name);
    struct jm_result_region *region = &own->regions.at[index];
    region->calls = region->threads = 1;
    region->seconds = region->exclusive_seconds = region->longest_thread_seconds = seconds;
    jm_moments_add(&region->call_seconds, seconds);
    for (size_t c = 0; c < own->channels.count; c++) {
        struct jm_quantity whole = own->channels.at[c].energy;
        struct jm_quantity part = {whole.value * seconds / own->seconds, whole.uncertainty,
                                   whole.flags};
        region->energy[c] = (struct jm_energies){{part, part, part}};
    }
    return region;
}

static void run_rank(const struct jm_transport *transport, void *arg)
{
    int rank = transport->rank;
    struct jm_relay relay;
    struct jm_result merged;
    (void)arg;
    jm_result_init(&merged, JM_RESULT_JOB);
    jm_relay_init(&relay, transport);
    if (rank == job.starved_rank)
        sim_fail_request(SIM_ALLOCATION, job.starved_allocation / 2, job.starved_allocation % 2);
    jm_job_gather(&relay, &job.own[rank], (struct jm_node_name){job.nodes[rank], job.nodes[rank]},
                  &merged);
    if (rank == job.starved_rank)
        job.starved = sim_allow_requests();
    job.statuses[rank] = jm_relay_conclude(&relay, NULL, 0);
    jm_format_into(job.errors[rank], sizeof job.errors[rank], "%s", jm_last_error());
    if (rank == 0)
        world.result = merged;
    else
        jm_result_free(&merged);
}

static struct sim_path merge(int ranks)
{
    world_create();
    struct sim_path path = sim_ranks_run(ranks, run_rank, NULL);
    for (int rank = 0; rank < ranks; rank++)
        assert_int_equal(job.statuses[rank], job.starved_rank >= 0 && job.starved ? -ENOMEM : 0);
    return path;
}

TEST(a_node_is_counted_once)
{
    for (int rank = 0; rank < 4; rank++) {
        struct jm_result *own = add_rank(rank, rank % 2, 4);
        add_channel(own, "cpu:0", NULL, rank % 2 ? 60 : 100);
        add_region(own, JM_TOP_LEVEL, "a", rank + 1);
    }
    merge(4);
    assert_near(energy_of(NULL, "total").value, 160, 1e-9);
    assert_near(energy_of(NULL, "n1/cpu:0").value, 60, 1e-9);
    assert_near(energy_of("a", "total").value, 100 * 2.0 / 4 + 60 * 3.0 / 4, 1e-9);
    assert_near(energy_of("a", "total").uncertainty, 1.6, 1e-9);
    const struct jm_spread *seconds = &region_at("a")->across->seconds;
    assert_true(seconds->sum == 10 && seconds->min == 1 && seconds->min_rank == 0 &&
                seconds->max == 4 && seconds->max_rank == 3);
    assert_near(jm_spread_imbalance(seconds), 0.6, 1e-12);
    assert_near(region_at("a")->call_seconds.sum_square_deviation, 5, 1e-12);
    assert_true(world.result.nodes.count == 2 && world.result.nodes.at[1].ranks == 2 &&
                world.result.nodes.at[1].energy.value == 60);
    assert_contains(rendered_table(NULL),
                    "ranks  calls  rank-min  rank-mean  rank-max  max-rank  imbalance");
    assert_contains(rendered_table(NULL),
                    "4      4   1.000 s    2.500 s   4.000 s         3     60.0 %");
    assert_contains(rendered_table("cpu,time%"), "95.0 ± 1.6 J  62.5 %");
}

TEST(a_region_of_one_rank_shows_no_imbalance)
{
    for (int rank = 0; rank < 2; rank++)
        add_region(add_rank(rank, 0, 4), JM_TOP_LEVEL, rank == 0 ? "read" : "write", rank + 1);
    merge(2);
    assert_contains(rendered_table(NULL), "ranks  calls  rank-mean  max-rank\n");
    assert_contains(rendered_table(NULL), "write       1      1    2.000 s         1\n");
}

/* Eight ranks draw 160 J on two nodes in 4 s, and the slowest is in the region for all that time.
 */
TEST(work_is_summed_and_its_energy_counted_once)
{
    for (int rank = 0; rank < 8; rank++) {
        struct jm_result *own = add_rank(rank, rank % 2, 4);
        add_channel(own, "cpu:0", NULL, rank % 2 ? 60 : 100);
        assert_ok(
            jm_work_add(&add_region(own, JM_TOP_LEVEL, "a", rank < 2 ? 4 : 2)->work, "cell", 50));
        own->date = 1e9 + (rank + 3) % 8;
    }
    merge(8);
    struct jm_per_unit each = jm_per_unit_of(&world.result, 0, 400);
    assert_near(jm_work_amount_of(&region_at("a")->work, "cell"), 400, 0);
    assert_near(each.joules.value, 160 * 2.5 / 4 / 400, 1e-12);
    assert_near(each.per_second.value, 100, 1e-12);
    assert_near(world.result.date, 1e9, 0);
    assert_contains(rendered_table(NULL), "400.0 ± 4.0 mJ/cell  100 cells/s");
}

TEST(kernels_keep_their_device_and_their_region)
{
    for (int rank = 0; rank < 6; rank++) {
        add_rank(rank, rank, 7);
        sim_result_kernels(&job.own[rank], "gpu:0");
    }
    merge(6);
    const struct jm_kernel_rows *lists = world.result.kernels.lists;
    assert_near(jm_kernel_find(&lists[JM_KERNELS], "n5/gpu:0", "sgemm")->energy.value, 400, 0);
    assert_near(jm_kernel_find(&lists[JM_KERNELS], "n5/gpu:0", NULL)->seconds, 2, 0);
    assert_true(lists[JM_KERNEL_GROUPS].count == 6 && lists[JM_LAUNCHES].count == 30);
    assert_contains(rendered_table(NULL), "kernel on 6 GPUs");
}

TEST(gpus_are_told_apart_by_their_uuids)
{
    add_channel(add_rank(0, 0, 1), "gpu:0", "GPU-a", 10);
    add_channel(add_rank(1, 0, 1), "gpu:0", "GPU-b", 20);
    add_channel(add_rank(2, 0, 1), "gpu:1", "GPU-b", 20);
    add_region(&job.own[0], JM_TOP_LEVEL, "a", 1);
    add_region(&job.own[1], JM_TOP_LEVEL, "a", 1);
    merge(3);
    assert_near(energy_of(NULL, "total").value, 30, 0);
    assert_near(energy_of("a", "n0/gpu:0").value, 10, 0);
    assert_near(energy_of("a", "n0/gpu:0#2").value, 10, 0);
}

TEST(a_rank_that_names_its_gpu_has_it_to_itself)
{
    for (int rank = 0; rank < 2; rank++) {
        struct jm_result *own = add_rank(rank, 0, 1);
        add_channel(own, "gpu:0", "GPU-a", 10);
        add_channel(own, "gpu:1", "GPU-b", 20);
        add_region(own, JM_TOP_LEVEL, "a", 1)->energy[!rank].of[JM_INCLUSIVE] =
            (struct jm_quantity){NAN, NAN, JM_NOT_CHARGED};
    }
    merge(2);
    assert_near(energy_of("a", "total").value, 30, 0);
    assert_int_equal(energy_of("a", "total").flags, 0);
}

static void add_uneven_ranks(void)
{
    for (int rank = 0; rank < 3; rank++)
        add_channel(add_rank(rank, 0, rank < 2 ? 10 : 0.001), "cpu:0", NULL, rank < 2 ? 300 : 0.03);
    add_region(&job.own[0], JM_TOP_LEVEL, "a", 1);
    add_region(&job.own[0], JM_TOP_LEVEL, "io", 2);
    jm_result_gauge(&job.own[1], "rss", "B");
    add_region(&job.own[1], JM_TOP_LEVEL, "b", 5);
    add_region(&job.own[1], JM_TOP_LEVEL, "a", 3)->gauges[0] = (struct jm_gauge_change){-7, -3};
    add_region(&job.own[1], 1, "inner", 1);
    jm_result_warn(&job.own[2], "a warning.");
}

TEST(trees_may_differ_or_be_empty)
{
    add_uneven_ranks();
    merge(3);
    assert_near(energy_of(NULL, "total").value, 300, 0);
    assert_true(region_at("a")->across->calls.count == 2 &&
                jm_spread_mean(&region_at("a")->across->seconds) == 2);
    assert_true(region_at("b")->across->calls.count == 1 &&
                region_at("b")->across->seconds.min_rank == 1);
    assert_near(region_at("io")->seconds, 2, 0);
    assert_near(energy_of("a", "total").value, 30 * 4.0 / 3, 1e-9);
    assert_near(energy_of("a/inner", "total").value, 10, 1e-9);
    assert_true(region_at("a")->across->gauges[0][1].count == 1 &&
                region_at("a")->across->gauges[0][1].max == -3);
    assert_contains(all_warnings(), "a warning");
}

TEST(what_some_ranks_cannot_read_is_never_zero)
{
    add_channel(add_rank(0, 0, 1), "cpu:0", NULL, NAN);
    add_channel(add_rank(1, 0, 1), "cpu:0", NULL, 50);
    add_channel(add_rank(2, 1, 1), "cpu:0", NULL, NAN);
    jm_result_set(&add_rank(3, 2, 1)->reason, "no sensor");
    add_channel(add_rank(4, 3, 1), "estimate", NULL, 9)->energy.flags = JM_ESTIMATED;
    for (int rank = 0; rank < 5; rank++)
        add_region(&job.own[rank], JM_TOP_LEVEL, "a", 1);
    merge(5);
    assert_near(energy_of("a", "total").value, 50, 0);
    assert_int_equal(energy_of("a", "total").flags, JM_PARTIAL);
    assert_true(jm_is_missing(energy_of("a", "n1/cpu:0")) &&
                jm_is_missing(energy_of("a", "n2/node")));
    assert_string_equal(channel_called("n2/node")->reason, "no sensor");

    for (int rank = 0; rank < 2; rank++) {
        add_channel(add_rank(rank, 0, 1), "estimate", NULL, 9 + rank)->energy.flags = JM_ESTIMATED;
        add_region(&job.own[rank], JM_TOP_LEVEL, "a", 1);
    }
    merge(2);
    assert_true(energy_of(NULL, "total").value == 19 && energy_of("a", "total").value == 19);

    for (int rank = 0; rank < 2; rank++)
        jm_result_set(&add_rank(rank, rank, 1)->reason, "no sensor");
    merge(2);
    assert_int_equal(world.result.channels.count, 0);
    assert_string_equal(world.result.reason, "no sensor");
}

TEST(a_whole_and_its_parts_are_not_added)
{
    add_channel(add_rank(0, 0, 1), "node", NULL, 500);
    jm_result_set(&add_channel(add_rank(1, 0, 1), "cpu:0", NULL, 100)->inside, "node");
    merge(2);
    assert_near(energy_of(NULL, "total").value, 500, 0);
}

TEST(a_large_job_sums_its_nodes_in_few_steps)
{
    for (int rank = 0; rank < MOST_RANKS; rank++) {
        struct jm_result *own = add_rank(rank, rank / 2, 2);
        add_channel(own, "cpu:0", NULL, 100);
        add_channel(own, "dram:0", NULL, rank / 2 == 7 ? NAN : 10);
        add_region(own, JM_TOP_LEVEL, "a", rank == 131 ? 2 : 1);
        jm_result_warn(own, "rank %d has its own warning.", rank);
    }
    assert_true(merge(MOST_RANKS).messages <= 4 * 8);
    assert_int_equal(world.result.channels.count, 2);
    assert_int_equal(world.result.nodes.count, 100);
    assert_int_equal(world.result.warnings.count, 33);
    assert_near(energy_of(NULL, "total").value, 10990, 1e-9);
    assert_near(energy_of("a", "*/cpu:0").value, 5025, 1e-9);
    assert_int_equal(energy_of("a", "*/dram:0").flags, JM_PARTIAL);
    assert_int_equal(region_at("a")->across->seconds.max_rank, 131);
}

TEST(a_rank_without_memory_hangs_nobody)
{
    add_uneven_ranks();
    add_region(add_rank(3, 1, 1), JM_TOP_LEVEL, "c", 1);
    for (job.starved_rank = 0; job.starved_rank < 4; job.starved_rank++) {
        char message[64];
        jm_format_into(message, sizeof message, "rank %d: out of memory", job.starved_rank);
        for (job.starved_allocation = 0; merge(4), job.starved; job.starved_allocation++)
            assert_string_equal(job.errors[3 - job.starved_rank], message);
        assert_true(job.starved_allocation > 20);
    }
}

/* Gives it away, as a file would have it. */
static int load_rank(struct jm_result *own, const char *path, void *arg)
{
    (void)arg;
    *own = job.own[strtol(path, NULL, 10)];
    jm_result_init(&job.own[own->rank.number], JM_RESULT_RUN);
    return 0;
}

static void merge_saved(int ranks, const double *starts)
{
    jm_strings paths = {0};
    world_create();
    jm_result_init(&world.result, JM_RESULT_JOB);
    for (int rank = 0; rank < ranks; rank++) {
        job.own[rank].rank = (struct jm_result_rank){
            (uint32_t)rank,          (uint32_t)ranks,         strdup("job"),
            strdup(job.nodes[rank]), strdup(job.nodes[rank]), 1.8e9 + starts[rank]};
        assert_ok(jm_strings_add(&paths, jm_format("%d", rank)));
    }
    assert_ok(jm_job_merge(&world.result, &(struct jm_rank_files){&paths, load_rank, NULL}));
    jm_strings_free(&paths);
}

static void add_span(struct jm_result *own, enum jm_curve_kind kind, uint32_t subject, double begin,
                     double end, float watts)
{
    assert_ok(jm_curve_add(
        jm_history_curve(&own->history, kind, subject),
        (struct jm_span){begin, end, (float)(end - begin), watts, watts, watts, 0, 0}, SIZE_MAX));
}

static double watts_at(size_t channel, double time)
{
    const struct jm_curve *power = jm_result_curve(&world.result, JM_CURVE_POWER, channel);
    for (size_t i = 0; power && i < power->spans.count; i++) {
        if (power->spans.at[i].begin <= time && time < power->spans.at[i].end)
            return power->spans.at[i].mean;
    }
    return NAN;
}

/* The device draws 100 W for 4 s, and then 300 W for 2 s. A third rank comes after a pause. */
TEST(ranks_that_run_at_different_times_count_each_moment_once)
{
    struct jm_result *first = add_rank(0, 0, 4), *second = add_rank(1, 0, 3),
                     *third = add_rank(2, 0, 1);
    add_channel(first, "cpu:0", NULL, 400);
    add_span(first, JM_CURVE_POWER, 0, 0, 4, 100);
    add_region(first, JM_TOP_LEVEL, "alone", 3);
    add_span(first, JM_CURVE_REGION, 0, 0, 3, 0);
    add_region(first, JM_TOP_LEVEL, "together", 1);
    add_span(first, JM_CURVE_REGION, 1, 3, 4, 0);
    add_region(first, JM_TOP_LEVEL, "without a curve", 1);
    add_channel(second, "cpu:0", NULL, 700);
    add_span(second, JM_CURVE_POWER, 0, 0, 1, 100);
    add_span(second, JM_CURVE_POWER, 0, 1, 3, 300);
    add_region(second, JM_TOP_LEVEL, "together", 1)->energy->of[JM_INCLUSIVE].value = 100;
    add_span(second, JM_CURVE_REGION, 0, 0, 1, 0);
    add_channel(third, "cpu:0", NULL, 50);
    merge_saved(3, (double[]){0, 3, 7});
    assert_near(world.result.seconds, 8, 1e-6);
    assert_near(energy_of(NULL, "total").value, 400 + 600 + 50, 1e-3);
    assert_near(world.result.nodes.at[0].energy.value, 1050, 1e-3);
    assert_near(energy_of("alone", "total").value, 300, 1e-3);
    assert_near(energy_of("together", "total").value, 100, 1e-3);
    assert_holds(energy_of("without a curve", "total"), 50, 100);
    assert_holds(energy_of("without a curve", "total"), 100, 100);
    assert_true(watts_at(0, 3.5) == 100 && watts_at(0, 5) == 300 && isnan(watts_at(0, 6.5)));
}

static void add_function(struct jm_result *own, enum jm_row_kind kind, const char *name,
                         double joules)
{
    int index = jm_result_add_row(own, JM_FUNCTIONS, kind, name, NULL);
    own->rows[JM_FUNCTIONS].at[index].energy->of[JM_SHARE] = jm_exactly(joules);
}

static struct jm_quantity function_energy(enum jm_row_kind kind, const char *name)
{
    int index = jm_result_find_row(&world.result, JM_FUNCTIONS, kind, name, NULL);
    assert_true(index >= 0);
    return jm_result_total_of(&world.result, world.result.rows[JM_FUNCTIONS].at[index].energy,
                              JM_SHARE);
}

/* Each rank gives all that the device drew, while it ran, to its own functions. */
TEST(functions_share_a_device_only_with_ranks_that_are_busy)
{
    static const double busy[][2] = {{1, 1}, {1, 0}, {0.5, 0.5}};
    for (size_t i = 0; i < JM_COUNT_OF(busy); i++) {
        for (int rank = 0; rank < 2; rank++) {
            struct jm_result *own = add_rank(rank, 0, 4);
            add_channel(own, "cpu:0", NULL, 400);
            add_function(own, JM_ROW_CODE, rank ? "wait" : "solve", 400 * busy[i][rank]);
            add_function(own, JM_ROW_IDLE, NULL, 400 * (1 - busy[i][rank]));
        }
        merge_saved(2, (double[]){0, 0});
        struct jm_quantity solve = function_energy(JM_ROW_CODE, "solve");
        assert_near(solve.value + function_energy(JM_ROW_CODE, "wait").value +
                        function_energy(JM_ROW_IDLE, NULL).value,
                    400, 1e-6);
        if (i < 2) {
            assert_near(solve.value, i == 0 ? 200 : 400, 1e-6);
            assert_near(solve.uncertainty, 0, 1e-6);
        } else {
            /* They may have run at the same moments, or in turns. */
            assert_near(solve.value, 150, 1e-6);
            assert_near(solve.uncertainty, 50, 1e-6);
        }
    }
}

/* As under torchrun, where each rank sees every card and uses one. */
TEST(a_traced_card_is_charged_to_the_ranks_that_used_it)
{
    jm_result_free(&job.own[0]);
    sim_result_kernels(&job.own[0], "gpu:0");
    jm_format_into(job.nodes[0], sizeof job.nodes[0], "n0");
    add_channel(add_rank(1, 0, 7), "gpu:0", job.own[0].channels.at[0].uuid, 1200);
    add_region(&job.own[1], JM_TOP_LEVEL, "step", 7);
    double launched = job.own[0].regions.at[0].energy->of[JM_INCLUSIVE].value;
    merge(2);
    assert_near(energy_of("step", "total").value, launched, 1e-6);
    merge_saved(2, (double[]){0, 0});
    assert_near(energy_of("step", "total").value, launched, 1e-6);
}

/* Each of two ranks gives `step` 1000 J of the card's 1200 J, and `step/layer` 600 J. */
TEST(ranks_whose_kernels_share_a_card_do_not_count_it_twice)
{
    for (int rank = 0; rank < 2; rank++) {
        struct jm_result *own = add_rank(rank, 0, 7);
        sim_result_kernels(own, "gpu:0");
        own->regions.at[0].gpu_seconds = 4;
        own->regions.at[1].gpu_seconds = 3;
    }
    for (int saved = 0; saved < 2; saved++) {
        if (saved)
            merge_saved(2, (double[]){0, 0});
        else
            merge(2);
        struct jm_quantity step = energy_of("step", "total"),
                           layer = energy_of("step/layer", "total");
        assert_near(energy_of(NULL, "total").value, 1200, 1e-6);
        assert_true(step.flags & layer.flags & JM_SHARED);
        assert_near(step.value, 1100, 20);
        assert_near(step.uncertainty, 120, 20);
        assert_near(layer.value, 900, 20);
        assert_near(layer.uncertainty, 320, 20);
        assert_contains(rendered_table(NULL), "several ranks ran kernels on one GPU");
    }
}

TEST(the_power_of_a_large_job_is_summed_over_its_nodes)
{
    for (int rank = 0; rank < MOST_RANKS; rank++) {
        /* A late start shortens a span, and all end together. */
        struct jm_result *own = add_rank(rank, rank < 150 ? rank : rank - 150, rank < 100 ? 4 : 2);
        add_channel(own, "cpu:0", NULL, 10 * own->seconds);
        add_span(own, JM_CURVE_POWER, 0, 0, own->seconds, 10);
    }
    merge(MOST_RANKS);
    assert_string_equal(world.result.channels.at[0].name, "*/cpu:0");
    assert_near(watts_at(0, 1), 1000, 1e-3);
    assert_near(watts_at(0, 3), 1500, 1e-3);
}

/* Returns the calls to NVML and the polls of RAPL, in 10 s with two regions. */
static double count_polls(unsigned neighbours, double *rapl_polls)
{
    struct sim_gpu *gpu = sim_machine_add_gpu(world_create(), "h100");
    uint64_t random = 1;
    double truth = 0;
    sim_machine_add_zone(world.machine, "intel-rapl:0", "package-0", 100);
    world.options.neighbours = neighbours;
    world_start();
    while (world.machine->now < 10) {
        double seconds = 0.4 * sim_uniform(&random);
        world_work("hot", seconds, &gpu->trace, 400);
        world_work("cold", 0.4 * sim_uniform(&random), &gpu->trace, 100);
        truth += 400 * seconds;
    }
    world_collect();
    assert_holds(energy_of("hot", "gpu:0"), truth, 10);
    assert_within_percent(
        energy_of(NULL, "total").value,
        sim_trace_joules(&gpu->trace, 0, world.result.seconds) + 100 * world.result.seconds, 1);
    /* A cursor counts the polls before it. */
    *rapl_polls = (double)jm_feed_seek(jm_sampler_feed(world.session.sampler, 0), INFINITY) + 1;
    return (double)world.machine->nvml_calls;
}

TEST(ranks_that_cannot_share_a_sampler_poll_less_often)
{
    double rapl[3],
        nvml[] = {count_polls(1, &rapl[0]), count_polls(8, &rapl[1]), count_polls(128, &rapl[2])};
    assert_true(nvml[1] < 0.4 * nvml[0] && nvml[2] < 0.4 * nvml[0]);
    assert_true(rapl[1] < 0.3 * rapl[0] && rapl[2] < 0.06 * rapl[0]);
    setenv("SLURM_STEP_TASKS_PER_NODE", "48(x2),47", 1);
    assert_int_equal(jm_machine_options_from_environment().neighbours, 48);
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "6", 1);
    assert_int_equal(jm_machine_options_from_environment().neighbours, 6);
}

RUN_TESTS(CASE(a_node_is_counted_once), CASE(a_region_of_one_rank_shows_no_imbalance),
          CASE(work_is_summed_and_its_energy_counted_once),
          CASE(kernels_keep_their_device_and_their_region),
          CASE(ranks_whose_kernels_share_a_card_do_not_count_it_twice),
          CASE(gpus_are_told_apart_by_their_uuids),
          CASE(a_rank_that_names_its_gpu_has_it_to_itself), CASE(trees_may_differ_or_be_empty),
          CASE(what_some_ranks_cannot_read_is_never_zero),
          CASE(a_whole_and_its_parts_are_not_added), CASE(a_large_job_sums_its_nodes_in_few_steps),
          CASE(a_rank_without_memory_hangs_nobody),
          CASE(ranks_that_cannot_share_a_sampler_poll_less_often),
          CASE(ranks_that_run_at_different_times_count_each_moment_once),
          CASE(functions_share_a_device_only_with_ranks_that_are_busy),
          CASE(a_traced_card_is_charged_to_the_ranks_that_used_it),
          CASE(the_power_of_a_large_job_is_summed_over_its_nodes))
