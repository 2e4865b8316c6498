/* What must hold for any input. Each test draws its inputs from fixed seeds. */
#include "check.h"

#include "base/random.h"
#include "result/merge.h"
#include "sim/results.h"

#include <malloc.h>

static void assert_same(double a, double b)
{
    assert_true((isnan(a) && isnan(b)) || fabs(a - b) <= 1e-9 * fmax(fabs(a), fabs(b)));
}

static void assert_same_regions(const struct jm_result *left, const struct jm_result *right)
{
    uint32_t places[64];
    assert_int_equal(left->regions.count, right->regions.count);
    for (size_t i = 0; i < left->regions.count; i++) {
        const struct jm_result_region *a = &left->regions.at[i],
                                      *b = jm_result_find_region(right,
                                                                 a->parent == JM_TOP_LEVEL
                                                                     ? JM_TOP_LEVEL
                                                                     : places[a->parent],
                                                                 a->name);
        assert_non_null(b);
        places[i] = (uint32_t)(b - right->regions.at);
        assert_true(a->calls == b->calls && a->threads == b->threads &&
                    a->call_seconds.min == b->call_seconds.min &&
                    a->call_seconds.max == b->call_seconds.max);
        assert_same(a->seconds, b->seconds);
        assert_same(a->call_seconds.mean, b->call_seconds.mean);
        assert_same(a->call_seconds.sum_square_deviation, b->call_seconds.sum_square_deviation);
        assert_same(a->gauges[0].exclusive, b->gauges[0].exclusive);
        for (size_t c = 0; c < left->channels.count; c++) {
            struct jm_quantity first = a->energy[c].of[JM_INCLUSIVE],
                               second = b->energy[c].of[JM_INCLUSIVE];
            assert_same(first.value, second.value);
            assert_same(first.uncertainty, second.uncertainty);
            /* That one flag is judged anew from each partial sum. */
            assert_int_equal(first.flags | JM_BELOW_RESOLUTION, second.flags | JM_BELOW_RESOLUTION);
        }
    }
}

TEST(merging_is_associative)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct jm_result a[2], b[2], c;
        uint32_t flags = seed % 2 ? JM_SHARED : 0;
        for (int i = 0; i < 2; i++) {
            sim_result_invent(&a[i], 9 * seed);
            sim_result_invent(&b[i], 9 * seed + 3);
        }
        sim_result_invent(&c, 9 * seed + 6);
        assert_ok(jm_result_merge(&a[0], JM_TOP_LEVEL, &b[0], flags));
        assert_ok(jm_result_merge(&a[0], JM_TOP_LEVEL, &c, flags));
        assert_ok(jm_result_merge(&b[1], JM_TOP_LEVEL, &c, flags));
        assert_ok(jm_result_merge(&a[1], JM_TOP_LEVEL, &b[1], flags));
        assert_same_regions(&a[0], &a[1]);
        for (int i = 0; i < 2; i++) {
            jm_result_free(&a[i]);
            jm_result_free(&b[i]);
        }
        jm_result_free(&c);
    }
}

/* Enters and leaves regions at random, with stays from microseconds to a second. */
static void wander(struct sim_trace *device, uint64_t *random)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    size_t open[4], depth = 0;
    for (int step = 0; step < 150 || depth > 0; step++) {
        if (step < 150 && (depth == 0 || (depth < JM_COUNT_OF(open) && jm_random(random) < 0.5)))
            assert_ok(jm_profile_begin(world.profile,
                                       names[open[depth++] = (size_t)(4 * jm_random(random))]));
        else
            assert_ok(jm_profile_end(world.profile, names[open[--depth]]));
        world_work(NULL, pow(10, -5 * jm_random(random) - 0.5), device,
                   depth > 0 ? 100 + 50 * (double)open[depth - 1] : 60);
    }
}

TEST(energy_is_conserved)
{
    static const char *const cards[] = {"h100", "a100", "v100", "rtx3090"};
    for (uint64_t seed = 0, random = 1; seed < 12; seed++) {
        struct sim_trace *gpu =
            &sim_machine_add_gpu(world_create(), cards[seed % JM_COUNT_OF(cards)])->trace;
        world_start();
        world_pass(0.5);
        wander(gpu, &random);
        world_pass(0.5);
        const struct jm_result *result = world_collect();
        struct jm_quantity whole = energy_of(NULL, "gpu:0");
        assert_within_percent(
            whole.value, sim_trace_joules(gpu, result->begin, result->begin + result->seconds), 1);

        for (uint32_t parent = JM_TOP_LEVEL; parent + 1 <= result->regions.count; parent++) {
            double children = 0;
            for (size_t i = 0; i < result->regions.count; i++)
                children += result->regions.at[i].parent == parent
                                ? result->regions.at[i].energy[0].of[JM_INCLUSIVE].value
                                : 0;
            if (parent == JM_TOP_LEVEL) {
                assert_true(children <= whole.value);
                continue;
            }
            const struct jm_quantity *own = result->regions.at[parent].energy[0].of;
            assert_true(own[JM_EXCLUSIVE].value >= 0);
            assert_near(own[JM_EXCLUSIVE].value + children, own[JM_INCLUSIVE].value,
                        1e-6 * whole.value);
        }
    }
}

/* The sampler gets a turn once a minute, except in the dense work at each end of the month. */
static void pass_a_day(struct sim_zone *zone, bool with_dense_work)
{
    uint64_t random = 1;
    for (int call = 0; call < 400 && with_dense_work; call++)
        world_work(call % 2 ? "cool" : "hot", 0.01 + 0.04 * jm_random(&random), &zone->trace,
                   call % 2 ? 100 : 300);
    sim_machine_draw(world.machine, &zone->trace, 350);
    assert_ok(jm_profile_begin(world.profile, "steady"));
    for (int minute = 0; minute < 24 * 60; minute++) {
        world_stall(60);
        world_pass(0);
    }
    assert_ok(jm_profile_end(world.profile, "steady"));
}

TEST(a_month_with_wraps_stays_exact_in_flat_memory)
{
    struct sim_zone *zone = sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 350);
    size_t heap = 0;
    world_start();
    for (int day = 0; day < 31; day++) {
        pass_a_day(zone, day % 30 == 0);
        heap = day == 2 ? mallinfo2().uordblks : heap;
        assert_true(day != 29 || mallinfo2().uordblks <= heap + 1024);
    }
    const struct jm_result *result = world_collect();
    /* Only the last update of the counter, a millisecond, may be missing. */
    assert_near(energy_of(NULL, "total").value,
                sim_trace_joules(&zone->trace, result->begin, result->begin + result->seconds),
                0.35);
    assert_int_equal(energy_of(NULL, "total").flags, 0);
    assert_near(region_at("steady")->seconds, 31 * 86400.0, 1e-3);
    assert_holds(energy_of("steady", "total"), 350 * 31 * 86400.0, 0.01);
    assert_within_percent(energy_of("hot", "total").value, 300 * region_at("hot")->seconds, 2);
}

RUN_TESTS(CASE(merging_is_associative), CASE(energy_is_conserved),
          CASE(a_month_with_wraps_stays_exact_in_flat_memory))
