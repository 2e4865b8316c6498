/* The ranges of adapters among each other and the program's regions, on simulated time. */
#include "check.h"

#include "profile/ranges.h"

static struct sim_trace *package;
static struct jm_lane *lane;
static const char stacks[3];

static void start(void)
{
    package = &sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 40)->trace;
    world_start();
    lane = jm_profile_lane(world.profile);
}

static int push(int stack, const char *name)
{
    return jm_ranges_push(lane, &stacks[stack], jm_region_get(name));
}

static int pop(int stack)
{
    return jm_ranges_pop(lane, &stacks[stack]);
}

static void draw(double seconds, double watts)
{
    world_work(NULL, seconds, package, watts);
}

TEST(stacks_need_not_nest)
{
    start();
    assert_int_equal(push(0, "a"), 0);
    draw(1, 100);
    assert_int_equal(push(1, "b"), 0);
    draw(1, 150);
    assert_int_equal(pop(0), 0);
    assert_int_equal(push(1, "c"), 1);
    draw(1, 60);
    assert_int_equal(pop(1), 1);
    assert_int_equal(pop(1), 0);
    assert_int_equal(pop(1), -1);
    draw(1, 40);
    world_collect();
    assert_near(region_at("a")->seconds, 2, 1e-6);
    assert_near(region_at("a/b")->seconds, 2, 1e-6);
    assert_int_equal(region_at("a/b")->calls, 1);
    assert_holds(energy_of("a/b", "total"), 210, 1);
    assert_holds(energy_of("a/b/c", "total"), 60, 1);
}

TEST(the_programs_own_ends_pass_over_ranges)
{
    start();
    assert_ok(jm_profile_begin(world.profile, "own"));
    push(0, "range");
    assert_fails(jm_profile_end(world.profile, "other"), EINVAL, "cannot end");
    draw(1, 100);
    assert_ok(jm_profile_pop(world.profile));
    draw(1, 100);
    pop(0);
    world_collect();
    assert_near(region_at("own")->seconds, 1, 1e-6);
    assert_near(region_at("own/range")->seconds, 2, 1e-6);
}

TEST(a_pop_waits_for_an_attachment)
{
    jm_span span;
    start();
    assert_ok(jm_profile_span_enter(world.profile, &span, jm_region_get("task"), JM_TOP));
    push(0, "before");
    assert_ok(jm_profile_attach(world.profile, span));
    pop(0);
    push(0, "inside");
    draw(1, 100);
    assert_ok(jm_ranges_detach(lane));
    draw(1, 100);
    pop(0);
    assert_ok(jm_profile_span_end(world.profile, span));
    world_collect();
    assert_near(region_at("before")->seconds, 1, 1e-6);
    assert_near(region_at("task/inside")->seconds, 2, 1e-6);
    assert_contains(all_warnings(), "popped while their thread was attached");
}

/* Stack 2 is the program's own, which it ends by name or with a pop. */
TEST(any_interleaving_keeps_every_calls_length)
{
    static const char *const names[] = {"a", "b", "own"};
    for (unsigned round = 1; round <= 20; round++) {
        unsigned seed = round, open[3] = {0};
        double seconds[3] = {0}, calls[3] = {0};
        start();
        for (int step = 0; step < 200 || open[0] + open[1] + open[2] > 0; step++) {
            int stack = rand_r(&seed) % 3;
            if (step < 200 && open[stack] < 3 && rand_r(&seed) % 2) {
                assert_true((stack < 2 ? push(stack, names[stack])
                                       : jm_profile_begin(world.profile, "own")) >= 0);
                open[stack]++;
                calls[stack]++;
            } else if (open[stack] > 0) {
                assert_true((stack < 2  ? pop(stack)
                             : step % 2 ? jm_profile_pop(world.profile)
                                        : jm_profile_end(world.profile, "own")) >= 0);
                open[stack]--;
            }
            world_pass(1e-3);
            for (stack = 0; stack < 3; stack++)
                seconds[stack] += open[stack] * 1e-3;
        }
        world_collect();
        for (size_t i = 0; i < world.result.regions.count; i++) {
            const struct jm_result_region *region = &world.result.regions.at[i];
            int stack = region->name[1] ? 2 : region->name[0] - 'a';
            assert_int_equal(region->open_calls, 0);
            seconds[stack] -= region->seconds;
            calls[stack] -= (double)region->calls;
        }
        for (int stack = 0; stack < 3; stack++) {
            assert_near(calls[stack], 0, 0);
            assert_near(seconds[stack], 0, 1e-6);
        }
    }
}

TEST(ranges_that_are_never_popped_leave_room_for_regions)
{
    start();
    for (int depth = 0; depth < 5000; depth++)
        assert_int_equal(push(0, "leak"), depth);
    world_work("own", 1, package, 100);
    for (int depth = 5000; depth-- > 0;)
        assert_int_equal(pop(0), depth);
    world_collect();
    assert_int_equal(world.result.regions.count, JM_MOST_OPEN_RANGES + 1);
    assert_int_equal(region_at("leak")->open_calls, 0);
    assert_contains(all_warnings(), "too many ranges, so some count towards the region around");
}

TEST(paths_are_capped)
{
    char name[16];
    world_create();
    world_start();
    lane = jm_profile_lane(world.profile);
    for (int i = 0; i < JM_MOST_RANGE_PATHS + 100; i++) {
        jm_format_into(name, sizeof name, "n%d", i % (JM_MOST_RANGE_PATHS + 99));
        push(0, name);
        pop(0);
    }
    world_work("own", 1, &world.machine->zones[0].trace, 0);
    world_collect();
    assert_int_equal(world.result.regions.count, JM_MOST_RANGE_PATHS + 1);
    assert_int_equal(region_at("n0")->calls, 2);
    assert_contains(all_warnings(), "20000 different paths");
}

RUN_TESTS(CASE(stacks_need_not_nest), CASE(the_programs_own_ends_pass_over_ranges),
          CASE(a_pop_waits_for_an_attachment), CASE(any_interleaving_keeps_every_calls_length),
          CASE(ranges_that_are_never_popped_leave_room_for_regions), CASE(paths_are_capped))
