/* The energy of kernels, and of the ranges that launched them, on simulated time. */
#include "check.h"

#include "profile/kernel_log.h"
#include "profile/tracing.h"
#include "sim/files.h"
#include "sim/kernel_runs.h"

#include <string.h>

static struct sim_kernel_run run;

static void prepare(uint64_t seed)
{
    sim_kernel_run_init(&run, JOULEMARK_SOURCE "/tests/sim/training.csv", SIM_H100_BOTH, seed);
    run.vary = 0.2;
}

static struct sim_kernel_scores play(double seconds)
{
    struct sim_kernel_scores scores = {0};
    sim_kernel_run_play(&run, seconds);
    sim_kernel_scores_add(&scores, &run.result, &run.list);
    return scores;
}

static void assert_adds_up(enum jm_kernel_list list)
{
    const struct jm_kernel_rows *rows = &run.result.kernels.lists[list];
    double joules = 0;
    for (size_t i = 0; i < rows->count; i++)
        joules += rows->at[i].energy.value;
    assert_within_percent(joules, run.result.channels.at[0].energy.value, 1e-6);
}

static void assert_score(struct sim_score score, double misplaced, double width)
{
    assert_true(score.intervals > 0);
    assert_near(100 * score.misplaced / score.joules, 0, misplaced);
    assert_near(100 * score.width / score.joules, 0, width);
    assert_in_range(score.held, score.intervals - 1, score.intervals);
}

/* The host is most of a step ahead, so by its own clock each range would get another's kernels. */
TEST(kernels_and_their_ranges_get_their_own_energy)
{
    prepare(1);
    struct sim_kernel_scores scores = play(15);
    assert_score(scores.kernels, 2, 8);
    assert_score(scores.ranges, 2, 8);
    assert_true(scores.kernels.by_time > 10 * scores.kernels.misplaced);
    assert_adds_up(JM_KERNELS);
    assert_adds_up(JM_KERNEL_SUMS);
    assert_holds(jm_kernel_row(&run.result.kernels, run.trial.card.name, NULL)->energy,
                 run.idle_joules, 20);
    sim_kernel_run_free(&run);
}

/*
 * A step of 150 kernels of under 2 ms. Each operator launches several kernels, each kernel draws
 * another power under each operator, and the mix changes through the step.
 */
static const char *write_operators(uint64_t random)
{
    struct jm_text text = {0};
    double watts[12][6], time = 0;
    for (size_t kernel = 0; kernel < JM_COUNT_OF(watts); kernel++) {
        double usual = 150 + 400 * sim_uniform(&random);
        for (size_t op = 0; op < JM_COUNT_OF(*watts); op++)
            watts[kernel][op] = usual * (0.8 + 0.4 * sim_uniform(&random));
    }
    jm_text_printf(&text, "name,start,end,stream,range,watts\n");
    for (size_t i = 0; i < 150; i++) {
        size_t op = (size_t)(6 * sim_uniform(&random)), kernel = 2 * (op / 2) + i / 25;
        double end = time + 0.002 * sim_uniform(&random);
        jm_text_printf(&text, "k%zu,%.6f,%.6f,7,step/op%zu,%.0f\n", kernel, time, end, op,
                       watts[kernel][op]);
        time = end;
    }
    const char *path = sim_path(sim_directory(), "operators.csv");
    sim_write(path, "%s", text.bytes);
    jm_text_free(&text);
    return path;
}

TEST(operators_that_mingle_within_an_update_hold_their_truth_and_add_up)
{
    struct sim_kernel_scores scores = {0};
    for (uint64_t seed = 1; seed <= 10; seed++) {
        sim_kernel_run_init(&run, write_operators(seed), SIM_H100_COUNTER, seed);
        sim_kernel_run_play(&run, 10);
        sim_kernel_scores_add(&scores, &run.result, &run.list);
        const struct jm_result_region *step = run.result.regions.at;
        double joules = step->energy[0].of[JM_EXCLUSIVE].value;
        for (size_t i = 1; i < run.result.regions.count; i++)
            joules += step[i].energy[0].of[JM_INCLUSIVE].value;
        assert_within_percent(joules, step->energy[0].of[JM_INCLUSIVE].value, 0.01);
        sim_kernel_run_free(&run);
    }
    assert_near(100 * scores.ranges.misplaced / scores.ranges.joules, 0, 6);
    assert_near(100 * scores.ranges.width / scores.ranges.joules, 0, 16);
    assert_true(scores.ranges.held >= 9 * scores.ranges.intervals / 10);
}

/* A fit that ignores the calls' sizes misplaces 21 %, and fewer than half its intervals hold. */
TEST(a_batch_size_that_varies_does_not_mislead_the_fit)
{
    struct sim_kernel_scores scores = {0};
    skip_if_sanitized("it takes too long");
    for (uint64_t seed = 1; seed <= 8; seed++) {
        sim_kernel_run_init(&run, write_operators(seed), SIM_H100_BOTH, seed);
        run.batch_seconds = seed % 2 ? 0.01 : 7;
        sim_kernel_run_play(&run, 20);
        sim_kernel_scores_add(&scores, &run.result, &run.list);
        sim_kernel_run_free(&run);
    }
    assert_near(100 * scores.kernels.misplaced / scores.kernels.joules, 0, 6);
    assert_true(scores.kernels.held >= 9 * scores.kernels.intervals / 10);
}

TEST(a_few_dropped_records_widen_kernels_that_always_run_together)
{
    sim_kernel_run_init(&run, write_operators(1), SIM_H100_COUNTER, 1);
    run.drop_every = 101;
    struct sim_score kernels = play(10).kernels;
    assert_true(kernels.held + 1 >= kernels.intervals);
    assert_true(kernels.width > 0.4 * kernels.joules);
    sim_kernel_run_free(&run);
}

TEST(a_power_cap_widens_kernels_and_their_groups_and_is_told)
{
    struct sim_kernel_scores scores = {0};
    for (uint64_t seed = 1; seed <= 3; seed++) {
        sim_kernel_run_init(&run, write_operators(seed), SIM_H100_BOTH, seed);
        sim_kernel_run_cap(&run, 280);
        sim_kernel_run_play(&run, 10);
        sim_kernel_scores_add(&scores, &run.result, &run.list);
        assert_contains(run.result.warnings.at[0], "at or near its power limit of 280 W");
        sim_kernel_run_free(&run);
    }
    assert_true(scores.kernels.held >= 9 * scores.kernels.intervals / 10);
    assert_int_equal(scores.groups.held, scores.groups.intervals);
}

/* Three kernels in turn, and a hungry one on another stream. With it they reach the card's limit.
 */
static const char *write_overlaps(uint64_t random)
{
    struct jm_text text = {0};
    double time = 0;
    jm_text_printf(&text, "name,start,end,stream,range,watts\n");
    for (size_t i = 0; i < 60; i++) {
        double end = time + 0.001 + 0.008 * sim_uniform(&random);
        size_t kernel = (size_t)(3 * sim_uniform(&random));
        if (i % 30 == 5)
            jm_text_printf(&text, "send,%.6f,%.6f,8,step/all,600\n", time, time + 0.06);
        if (i % 30 < 4 || i % 30 > 6)
            jm_text_printf(&text, "k%zu,%.6f,%.6f,7,step/all,%zu\n", kernel, time, end,
                           150 + 225 * kernel);
        time = end;
    }
    const char *path = sim_path(sim_directory(), "overlaps.csv");
    sim_write(path, "%s", text.bytes);
    jm_text_free(&text);
    return path;
}

TEST(powers_that_do_not_add_in_an_overlap_leave_the_other_calls_right)
{
    struct sim_kernel_scores scores = {0};
    for (uint64_t seed = 1; seed <= 3; seed++) {
        sim_kernel_run_init(&run, write_overlaps(seed), SIM_H100_BOTH, seed);
        sim_kernel_run_play(&run, 15);
        sim_kernel_scores_add(&scores, &run.result, &run.list);
        sim_kernel_run_free(&run);
    }
    assert_score(scores.kernels, 4, 12);
}

/* An epoch lasts 6.4 s here, so two would have been settled without them. */
TEST(settling_waits_for_records_that_are_late)
{
    prepare(2);
    run.trial.epoch_updates = 64;
    run.late = 12;
    struct sim_kernel_scores scores = play(20);
    assert_score(scores.kernels, 3, 10);
    assert_int_equal(run.result.warnings.count, 0);
    sim_kernel_run_free(&run);
}

TEST(dropped_records_flag_kernels_and_ranges_and_widen_them)
{
    prepare(3);
    run.drop_every = 10;
    struct sim_kernel_scores scores = play(8);
    const struct jm_result_kernel *first = run.result.kernels.lists[JM_KERNELS].at;
    assert_int_equal(run.result.kernels.dropped, (run.played.count + 9) / 10);
    assert_true(first->energy.flags & JM_GAP);
    assert_true(run.result.regions.at[0].energy[0].of[JM_INCLUSIVE].flags & JM_GAP);
    assert_true(scores.kernels.width > 0.1 * scores.kernels.joules);
    assert_adds_up(JM_KERNELS);
    sim_kernel_run_free(&run);
}

TEST(a_log_takes_the_memory_of_its_backlog_and_drops_what_has_no_room)
{
    static struct jm_kernel_record records[JM_CHUNK_RECORDS + 1];
    const size_t count = JM_COUNT_OF(records), room = (size_t)JM_KERNEL_CHUNKS * JM_CHUNK_RECORDS;
    struct jm_pool pool = {0};
    struct jm_kernel_log *log = jm_pool_take(&pool, sizeof *log);
    for (uint32_t round = 0; round < 2 * JM_KERNEL_CHUNKS; round++) {
        records[count - 1].name = round;
        assert_int_equal(jm_kernel_log_add(log, &pool, 1, records, count), count);
        uint64_t last = log->head - 1, chunk = last / JM_CHUNK_RECORDS;
        assert_int_equal(log->chunks[chunk % JM_KERNEL_CHUNKS][last % JM_CHUNK_RECORDS].name,
                         round);
        assert_in_range(chunk - log->oldest_chunk, 0, 2);
        log->cursors[0] = log->head;
    }
    size_t added = 0;
    for (size_t round = 0; round < JM_KERNEL_CHUNKS + 2; round++)
        added += jm_kernel_log_add(log, &pool, 1, records, count);
    assert_in_range(added, room - JM_CHUNK_RECORDS, room);
    assert_int_equal(jm_kernel_log_add(log, &pool, 0, records, count), count);
    jm_pool_free(&pool);
}

/* As a launching thread finds it, if it was preempted while the leader's lane was given back. */
TEST(a_launch_survives_the_end_of_the_thread_that_it_works_for)
{
    struct jm_pool pool = {0};
    struct jm_lane *lane = jm_pool_take(&pool, sizeof *lane);
    struct jm_timer open = {.path = 7};
    struct jm_tracing tracing = {.leader = lane};
    lane->current = &open;
    assert_int_equal(jm_tracing_origin(&tracing, NULL), 7);
    jm_pool_give_back(&pool, lane, sizeof *lane);
    assert_int_equal(jm_tracing_origin(&tracing, NULL), 0);
    jm_pool_free(&pool);
}

RUN_TESTS(CASE(a_launch_survives_the_end_of_the_thread_that_it_works_for),
          CASE(kernels_and_their_ranges_get_their_own_energy),
          CASE(operators_that_mingle_within_an_update_hold_their_truth_and_add_up),
          CASE(a_batch_size_that_varies_does_not_mislead_the_fit),
          CASE(a_few_dropped_records_widen_kernels_that_always_run_together),
          CASE(a_power_cap_widens_kernels_and_their_groups_and_is_told),
          CASE(powers_that_do_not_add_in_an_overlap_leave_the_other_calls_right),
          CASE(settling_waits_for_records_that_are_late),
          CASE(dropped_records_flag_kernels_and_ranges_and_widen_them),
          CASE(a_log_takes_the_memory_of_its_backlog_and_drops_what_has_no_room))
