/* Call trees and their energy, on simulated time. */
#include "check.h"

#include "format/wire.h"
#include "result/merge.h"

#include <semaphore.h>

static struct sim_trace *package;

static void start_on_rapl(void)
{
    package = &sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 40)->trace;
    world_start();
}

static void start_without_sensors(void)
{
    package = &world_create()->zones[0].trace;
    world_start();
}

static void begin(const char *name)
{
    assert_ok(jm_profile_begin(world.profile, name));
}

static void end(const char *name)
{
    assert_ok(jm_profile_end(world.profile, name));
}

static struct jm_quantity total_of(const char *path, enum jm_energy_kind kind)
{
    return jm_result_total(&world.result, region_at(path), kind);
}

TEST(times_add_up_by_path)
{
    start_without_sensors();
    begin("main");
    for (int call = 1; call <= 4; call++) {
        world_work("solve", call, package, 0);
        begin("output");
        world_work("solve", 0.5, package, 0);
        end("output");
    }
    world_pass(3);
    end("main");
    world_collect();
    const struct jm_result_region *solve = region_at("main/solve");
    assert_int_equal(world.result.regions.count, 4);
    assert_int_equal(solve->calls, 4);
    assert_near(solve->seconds, 10, 1e-8);
    assert_near(solve->call_seconds.min, 1, 1e-8);
    assert_near(solve->call_seconds.max, 4, 1e-8);
    assert_near(solve->call_seconds.sum_square_deviation, 5, 1e-7);
    assert_near(region_at("main/output/solve")->seconds, 2, 1e-8);
    assert_near(region_at("main")->seconds, 15, 1e-8);
    assert_near(region_at("main")->exclusive_seconds, 3, 1e-8);
}

TEST(names_are_compared_by_content)
{
    char name[301] = {0};
    memset(name, 'x', 300);
    start_without_sensors();
    for (int call = 0; call < 6; call++) {
        name[299] = (char)('a' + call % 2);
        begin(name);
        assert_ok(jm_profile_leave(world.profile, jm_region_get(name)));
    }
    world_work("", 1, package, 0);
    world_collect();
    assert_int_equal(world.result.regions.count, 3);
    assert_int_equal(region_at(name)->calls, 3);
    assert_contains(rendered_table(NULL), name);
}

TEST(a_wrong_end_changes_nothing)
{
    start_without_sensors();
    assert_fails(jm_profile_end(world.profile, "a"), EINVAL, "no open region");
    assert_fails(jm_profile_end(world.profile, ""), EINVAL, "no open region");
    assert_fails(jm_profile_begin(world.profile, NULL), EINVAL, "NULL");
    assert_fails(jm_profile_enter(world.profile, NULL), EINVAL, "NULL");
    assert_fails(jm_profile_leave(world.profile, NULL), EINVAL, "NULL");
    begin("a");
    begin("b");
    assert_fails(jm_profile_end(world.profile, "a"), EINVAL,
                 "cannot end \"a\": the innermost open region is \"b\"");
    assert_fails(jm_profile_leave(world.profile, jm_region_get("a")), EINVAL, "\"b\"");
    world_pass(1);
    end("b");
    end("a");
    world_work("later", 2, package, 0);
    world_collect();
    assert_near(region_at("a/b")->seconds, 1, 1e-8);
    assert_near(region_at("later")->seconds, 2, 1e-8);
}

TEST(recursion_nests_up_to_the_limit)
{
    start_on_rapl();
    for (int depth = 0; depth < JM_MAX_DEPTH; depth++)
        begin("down");
    for (int depth = 0; depth < 5; depth++)
        assert_fails(jm_profile_begin(world.profile, "down"), EOVERFLOW, "at most 1020 deep");
    world_pass(1);
    for (int depth = 0; depth < JM_MAX_DEPTH + 5; depth++)
        end("down");
    world_collect();
    assert_int_equal(world.result.regions.count, JM_MAX_DEPTH);
    assert_int_equal(region_at("down")->open_calls, 0);
    assert_near(region_at("down/down")->seconds, 1, 1e-8);
    assert_holds(energy_of("down", "total"), 40, 1);
    assert_contains(all_warnings(), "more than 1020 deep");
}

TEST(open_regions_count_up_to_the_report)
{
    start_on_rapl();
    world_work("step", 1, package, 100);
    begin("step");
    world_pass(2);
    world_collect();
    assert_int_equal(region_at("step")->calls, 2);
    assert_int_equal(region_at("step")->open_calls, 1);
    assert_int_equal(region_at("step")->call_seconds.count, 1);
    assert_near(region_at("step")->seconds, 3, 1e-8);
    assert_holds(energy_of("step", "total"), 300, 1);
    world_pass(4 - world.machine->now);
    end("step");
    world_collect();
    assert_holds(energy_of("step", "total"), 400, 1);
    assert_string_equal(all_warnings(), "");
}

TEST(a_report_and_a_pause_between_calls_disturb_nothing)
{
    start_on_rapl();
    begin("A");
    world_work(NULL, 0.2, package, 10);
    world_work("B", 0.1, package, 30);
    world_collect();
    world_work(NULL, 0.2, package, 20);
    end("A");
    world_work(NULL, 1, package, 100);
    world_work("A", 0.1, package, 10);
    world_collect();
    assert_int_equal(region_at("A")->calls, 2);
    assert_within_percent(energy_of("A/B", "total").value, 3, 3);
    assert_within_percent(energy_of("A", "total").value, 10, 3);
    assert_within_percent(total_of("A", JM_EXCLUSIVE).value, 7, 4);
}

static void alternate(struct sim_trace *device, double seconds, double mean_length)
{
    uint64_t random = 11;
    begin("loop");
    for (double until = world.machine->now + seconds; world.machine->now < until;) {
        world_work("hot", -mean_length * log(1 - sim_uniform(&random)), device, 330);
        world_work("cool", -mean_length * log(1 - sim_uniform(&random)), device, 120);
    }
    end("loop");
    world_work(NULL, 0, device, 60);
    world_collect();
}

static void assert_separated(double percent)
{
    assert_holds(energy_of("loop/hot", "total"), 330 * region_at("loop/hot")->seconds, percent);
    assert_holds(energy_of("loop/cool", "total"), 120 * region_at("loop/cool")->seconds, percent);
    assert_near(total_of("loop", JM_EXCLUSIVE).value + energy_of("loop/hot", "total").value +
                    energy_of("loop/cool", "total").value,
                energy_of("loop", "total").value, 1e-6);
}

TEST(regions_far_shorter_than_an_update_get_their_own_power)
{
    package = &sim_machine_add_gpu(world_create(), "h100")->trace;
    world_start();
    alternate(package, 8, 0.005);
    assert_separated(5);
    start_on_rapl();
    alternate(package, 8, 0.0003);
    assert_separated(5);
}

TEST(visits_too_short_to_list_are_known_from_their_sums)
{
    uint64_t random = 3;
    start_on_rapl();
    begin("loop");
    for (int phase = 0; phase < 40; phase++) {
        double hot_part = sim_uniform(&random);
        for (int call = 0; call < 2000; call++) {
            world_work("hot", 40e-6 * hot_part, package, 330);
            world_work("cool", 40e-6 * (1 - hot_part), package, 120);
        }
    }
    end("loop");
    assert_int_equal(world.profile->own.readers.at[0].lane->head, 0);
    world_collect();
    assert_separated(5);
}

/* The thread reads the clock for an edge, and is held up before it can write that down. */
TEST(a_pause_at_an_edge_is_one_regions_time_and_energy)
{
    start_on_rapl();
    for (int round = 0; round < 12; round++) {
        for (int call = 0; call < 12000; call++) {
            world_work("first", 2e-6, package, 60);
            world_work("second", 4e-6, package, 60);
        }
        struct jm_lane *lane = world.profile->own.readers.at[0].lane;
        begin("first");
        uint64_t read_at = world.session.clock->ticks();
        world_pass(0.07);
        assert_ok(jm_lane_ascend(lane, lane->current, read_at));
    }
    world_collect();
    assert_holds(energy_of("first", "total"), 60 * region_at("first")->seconds, 400);
    assert_holds(energy_of("second", "total"), 60 * region_at("second")->seconds, 100);
    assert_within_percent(energy_of("second", "total").value, 60 * region_at("second")->seconds,
                          50);
}

/* A group crosses processes and adds up, until a member gets energy that the group lacks. */
static void assert_group_survives_merging(void)
{
    struct jm_result sum, sent;
    struct jm_text bytes = {0};
    jm_result_init(&sum, JM_RESULT_RUN);
    jm_result_init(&sent, JM_RESULT_PROFILE);
    jm_wire_write(&world.result, &bytes);
    const char *cursor = bytes.bytes;
    assert_ok(jm_wire_read(&sent, &cursor, cursor + bytes.length));
    assert_ok(jm_result_add_channel(&sum, channel_called("gpu:0")));
    for (int copies = 1; copies <= 2; copies++) {
        assert_ok(jm_result_merge(&sum, JM_TOP_LEVEL, &sent, 0));
        assert_int_equal(sum.groups.count, 1);
        assert_holds(jm_result_total(&sum, &sum.groups.at[0].sum, JM_INCLUSIVE), copies * 1800, 2);
    }
    assert_near(sum.forecast.run_seconds, world.result.forecast.run_seconds, 0);
    sent.groups.count = 0;
    assert_ok(jm_result_merge(&sum, JM_TOP_LEVEL, &sent, 0));
    assert_int_equal(sum.groups.count, 0);
    sent.groups.count = 1;
    jm_result_free(&sum);
    jm_result_free(&sent);
    jm_text_free(&bytes);
}

TEST(regions_in_a_fixed_ratio_are_flagged_and_their_sum_is_not)
{
    package = &sim_machine_add_gpu(world_create(), "rtx3090")->trace;
    world_start();
    begin("loop");
    for (int call = 0; call < 800; call++) {
        world_work("hot", 0.005, package, 330);
        world_work("cool", 0.005, package, 120);
    }
    end("loop");
    world_collect();
    assert_true(energy_of("loop/hot", "total").flags & JM_BELOW_RESOLUTION);
    assert_holds(energy_of("loop/hot", "total"), 1320, 200);
    assert_holds(energy_of("loop/cool", "total"), 480, 400);
    assert_holds(energy_of("loop", "total"), 1800, 2);
    assert_contains(all_warnings(), "shares a reading with the same other work");
    assert_contains(all_warnings(), "measure it alone");
    const struct jm_result_group *group = world.result.groups.at;
    assert_int_equal(world.result.groups.count, 1);
    assert_int_equal(group->count, 2);
    assert_holds(jm_result_total(&world.result, &group->sum, JM_INCLUSIVE), 1800, 2);
    assert_contains(rendered_table(NULL), "loop: hot + cool");
    assert_group_survives_merging();
}

TEST(a_region_of_nanoseconds_is_never_a_trusted_zero)
{
    start_on_rapl();
    world_pass(0.5);
    world_work("blink", 4e-9, package, 40);
    world_pass(0.5);
    world_collect();
    assert_true(energy_of("blink", "total").flags & JM_BELOW_RESOLUTION);
    assert_true(energy_of("blink", "total").uncertainty > 0);
}

/*
 * Another thread that does one thing at a time, when it is told to, so that time stays simulated.
 */
struct puppet {
    pthread_t thread;
    sem_t told, done;
    char order;
    const char *name;
    int status;
};

static void *obey(void *arg)
{
    struct puppet *puppet = arg;
    while (sem_wait(&puppet->told) == 0 && puppet->order != 'x') {
        puppet->status = puppet->order == 'c'
                             ? jm_thread_choose_channels(&world.session, puppet->name)
                         : puppet->order == 'b' ? jm_profile_begin(world.profile, puppet->name)
                                                : jm_profile_end(world.profile, puppet->name);
        sem_post(&puppet->done);
    }
    return NULL;
}

static void hire(struct puppet *puppet)
{
    sem_init(&puppet->told, 0, 0);
    sem_init(&puppet->done, 0, 0);
    assert_int_equal(pthread_create(&puppet->thread, NULL, obey, puppet), 0);
}

static void tell(struct puppet *puppet, char order, const char *name)
{
    puppet->order = order;
    puppet->name = name;
    sem_post(&puppet->told);
    assert_int_equal(order == 'x' ? pthread_join(puppet->thread, NULL) : sem_wait(&puppet->done),
                     0);
    assert_int_equal(puppet->status, 0);
}

TEST(threads_merge_by_path_and_share_the_device)
{
    struct puppet other = {0};
    start_on_rapl();
    hire(&other);
    begin("work");
    world_work(NULL, 1, package, 100);
    tell(&other, 'b', "work");
    world_pass(1);
    end("work");
    begin("other");
    world_pass(2);
    tell(&other, 'e', "work");
    tell(&other, 'x', NULL);
    end("other");
    world_pass(1);
    world_collect();
    assert_int_equal(world.profile->own.readers.count, 1);
    assert_int_equal(region_at("work")->threads, 2);
    assert_near(region_at("work")->seconds, 5, 1e-8);
    assert_near(region_at("work")->longest_thread_seconds, 3, 1e-8);
    assert_holds(energy_of("work", "total"), 400, 1);
    assert_holds(energy_of("other", "total"), 200, 1);
    assert_int_equal(energy_of("other", "total").flags, JM_SHARED);
    assert_holds(total_of("work", JM_SHARE), 300, 1);
    assert_holds(total_of("other", JM_SHARE), 100, 2);
    assert_contains(rendered_table(NULL), "share");
}

TEST(a_region_left_open_ends_with_its_thread)
{
    struct puppet other = {0};
    start_on_rapl();
    hire(&other);
    tell(&other, 'b', "forgotten");
    world_pass(1);
    tell(&other, 'x', NULL);
    world_pass(5);
    world_collect();
    assert_near(region_at("forgotten")->seconds, 1, 1e-8);
    assert_holds(energy_of("forgotten", "total"), 40, 1);
    assert_contains(all_warnings(), "\"forgotten\" was still open");
}

TEST(a_thread_is_charged_for_its_own_channels)
{
    struct puppet drivers[2] = {0};
    world_create();
    for (int g = 0; g < 2; g++)
        sim_trace_hold(&sim_machine_add_gpu(world.machine, "h100")->trace, 100 + 200 * g);
    world_start();
    world_pass(0.5);
    for (int g = 0; g < 2; g++) {
        hire(&drivers[g]);
        tell(&drivers[g], 'c', g == 0 ? "gpu:0" : "gpu:1");
        tell(&drivers[g], 'b', g == 0 ? "first" : "second");
    }
    world_pass(2);
    for (int g = 0; g < 2; g++) {
        tell(&drivers[g], 'e', g == 0 ? "first" : "second");
        tell(&drivers[g], 'x', NULL);
    }
    world_collect();
    assert_holds(energy_of("first", "total"), 200, 2);
    assert_holds(energy_of("second", "total"), 600, 2);
    assert_int_equal(energy_of("second", "total").flags, 0);
    assert_true(jm_is_missing(energy_of("second", "gpu:0")));
    assert_fails(jm_thread_choose_channels(&world.session, "gpu:7"), ENODEV, "no such channel");
}

static double read_level(void *level)
{
    return *(double *)level;
}

TEST(gauges_give_inclusive_and_exclusive_changes)
{
    double level = 1e6;
    start_without_sensors();
    begin("before");
    assert_ok(jm_profile_add_custom_gauge(world.profile, "cells", "", read_level, &level));
    assert_fails(jm_profile_add_custom_gauge(world.profile, "cells", "", read_level, NULL), EEXIST,
                 "cells");
    assert_fails(jm_profile_add_gauge(world.profile, "rs"), EINVAL, "rss");
    for (int call = 0; call < 2; call++) {
        begin("outer");
        level += 10;
        begin("inner");
        level -= 3;
        end("inner");
        end("outer");
    }
    end("before");
    world_collect();
    assert_true(isnan(region_at("before")->gauges[0].inclusive));
    assert_near(region_at("before/outer")->gauges[0].inclusive, 14, 0);
    assert_near(region_at("before/outer")->gauges[0].exclusive, 20, 0);
    assert_near(region_at("before/outer/inner")->gauges[0].inclusive, -6, 0);
    assert_contains(rendered_table("self-gauge:cells"), "20");
}

TEST(a_lap_merges_under_the_open_region)
{
    jm_profile *lap;
    start_on_rapl();
    assert_ok(jm_profile_new(&lap, &world.session, NULL));
    begin("run");
    for (int round = 0; round < 3; round++) {
        sim_machine_draw(world.machine, package, 100);
        assert_ok(jm_profile_begin(lap, "step"));
        assert_fails(jm_profile_reset(lap), EBUSY, "\"step\"");
        world_pass(1);
        assert_ok(jm_profile_end(lap, "step"));
        world_work(NULL, 0.5, package, 40);
        assert_ok(jm_profile_merge(world.profile, lap));
        assert_ok(jm_profile_reset(lap));
    }
    end("run");
    assert_fails(jm_profile_merge(lap, lap), EINVAL, "itself");
    jm_profile_close(lap);
    world_collect();
    assert_int_equal(region_at("run/step")->calls, 3);
    assert_near(region_at("run/step")->seconds, 3, 1e-8);
    assert_near(region_at("run")->exclusive_seconds, region_at("run")->seconds - 3, 1e-8);
    assert_holds(energy_of("run/step", "total"), 300, 1);
    assert_within_percent(total_of("run", JM_EXCLUSIVE).value, 60, 2);
}

/* Their squares, in ticks, are far beyond 64 bits. */
TEST(long_calls_have_an_exact_spread)
{
    world_create();
    world_start();
    for (int i = 0; i < 3; i++) {
        begin("long");
        world_pass(i == 0 ? 2000 : i == 1 ? 1000 : 6000);
        end("long");
    }
    world_collect();
    assert_near(region_at("long")->call_seconds.sum_square_deviation, 14e6, 1e-3);
}

TEST(a_reset_profile_starts_afresh)
{
    start_on_rapl();
    world_work("old", 1, package, 200);
    world_work("both", 1, package, 200);
    assert_ok(jm_profile_reset(world.profile));
    world_work("both", 2, package, 50);
    world_collect();
    assert_int_equal(world.result.regions.count, 1);
    assert_int_equal(region_at("both")->calls, 1);
    assert_near(world.result.seconds, 2, 1e-8);
    assert_holds(energy_of("both", "total"), 100, 1);
}

static int note_visit(const jm_region_info *info, void *arg)
{
    jm_reading energy;
    assert_ok(jm_region_info_value(info, "cpu:0", &energy, NULL));
    assert_fails(jm_region_info_value(info, "gpu:0", &energy, NULL), ENOENT, "gpu:0");
    jm_text_printf(arg, "%u %s %.0f s %.0f J;", info->depth, info->name, info->seconds,
                   energy.value);
    return strcmp(info->name, "stop") == 0 ? 7 : 0;
}

TEST(a_walk_visits_parents_first_until_told_to_stop)
{
    struct jm_text visits = {0};
    start_on_rapl();
    world_work("a", 1, package, 10);
    world_work("stop", 1, package, 10);
    world_work("unseen", 1, package, 10);
    begin("a");
    world_work("child", 2, package, 10);
    end("a");
    assert_int_equal(jm_profile_walk(world.profile, note_visit, &visits), 7);
    assert_string_equal(visits.bytes, "0 a 3 s 30 J;1 child 2 s 20 J;0 stop 1 s 10 J;");
    jm_text_free(&visits);
}

TEST(a_pause_ends_the_span_or_leaves_a_gap)
{
    start_on_rapl();
    world_work("first", 1, package, 40);
    sim_machine_write_zones(world.machine);
    jm_session_pause(&world.session, true);
    world_pass(10);
    world_collect();
    assert_near(world.result.seconds, 1, 1e-6);
    assert_holds(energy_of(NULL, "total"), 40, 1);
    assert_int_equal(energy_of(NULL, "total").flags, 0);
    world_work("second", 1, package, 40);
    world_collect();
    assert_true(jm_is_missing(energy_of("second", "total")));
    assert_true(energy_of(NULL, "total").flags & JM_GAP);
}

RUN_TESTS(CASE(times_add_up_by_path), CASE(names_are_compared_by_content),
          CASE(a_wrong_end_changes_nothing), CASE(recursion_nests_up_to_the_limit),
          CASE(open_regions_count_up_to_the_report),
          CASE(a_report_and_a_pause_between_calls_disturb_nothing),
          CASE(regions_far_shorter_than_an_update_get_their_own_power),
          CASE(visits_too_short_to_list_are_known_from_their_sums),
          CASE(a_pause_at_an_edge_is_one_regions_time_and_energy),
          CASE(regions_in_a_fixed_ratio_are_flagged_and_their_sum_is_not),
          CASE(a_region_of_nanoseconds_is_never_a_trusted_zero),
          CASE(threads_merge_by_path_and_share_the_device),
          CASE(a_region_left_open_ends_with_its_thread),
          CASE(a_thread_is_charged_for_its_own_channels),
          CASE(gauges_give_inclusive_and_exclusive_changes),
          CASE(a_lap_merges_under_the_open_region), CASE(long_calls_have_an_exact_spread),
          CASE(a_reset_profile_starts_afresh), CASE(a_walk_visits_parents_first_until_told_to_stop),
          CASE(a_pause_ends_the_span_or_leaves_a_gap))
