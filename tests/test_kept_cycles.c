/* Meters that give each cycle's figure later, so that a loop never waits. */
#include "check.h"

#include "api/private.h"

enum { MOST = 4000 };

static jm_meter *meter;
static struct sim_trace *device;
static struct {
    double joules, ended; /* the truth */
    jm_cycle cycle;
    double known; /* when it was given */
} steps[MOST];
static size_t made, given;

static void take(const jm_cycle *cycle, void *arg)
{
    (void)arg;
    assert_int_equal(cycle->number, given);
    steps[given].cycle = *cycle;
    steps[given++].known = world.machine->now;
}

static void poll_all(void)
{
    double now = world.machine->now;
    for (jm_cycle cycle; jm_meter_poll(meter, &cycle) == 1;)
        take(&cycle, NULL);
    assert_near(world.machine->now, now, 0);
}

static void start_on(struct sim_trace *trace, void (*callback)(const jm_cycle *, void *))
{
    device = trace;
    made = given = 0;
    world_start();
    assert_ok(jm_energy_meter_open(&meter, &world.session, "total"));
    assert_ok(jm_meter_keep_cycles(meter, callback, NULL));
}

static void step(double seconds, double watts)
{
    sim_machine_write_zones(world.machine);
    assert_ok(jm_meter_start(meter));
    world_work(NULL, seconds, device, watts);
    sim_machine_write_zones(world.machine);
    steps[made].joules = seconds * watts;
    steps[made].ended = world.machine->now;
    assert_ok(jm_meter_stop(meter));
    assert_near(world.machine->now, steps[made++].ended, 0);
}

static void finish(void)
{
    assert_ok(jm_meter_flush(meter));
    poll_all();
    assert_int_equal(given, made);
    jm_meter_close(meter);
}

static struct jm_quantity figure_of(size_t index)
{
    return quantity_of(steps[index].cycle.reading);
}

TEST(steps_of_50_ms_get_figures_that_hold_and_add_up)
{
    static const char *const cards[] = {"h100", "k20"};
    static const size_t counts[] = {80, 300};
    for (size_t c = 0; c < JM_COUNT_OF(cards); c++) {
        uint64_t random = 1 + c;
        double truth = 0, sum = 0, latest = 0, covered = 0, width = 0;
        start_on(&sim_machine_add_gpu(world_create(), cards[c])->trace, NULL);
        while (made < counts[c]) {
            step(0.045 + 0.01 * sim_uniform(&random),
                 (made < counts[c] / 2 ? 140 : 200) + 10 * sim_uniform(&random));
            poll_all();
        }
        assert_true(given > made - 60);
        finish();
        for (size_t i = 0; i < made; i++) {
            truth += steps[i].joules;
            sum += figure_of(i).value;
            width += figure_of(i).uncertainty;
            covered += fabs(figure_of(i).value - steps[i].joules) <= figure_of(i).uncertainty;
            latest = fmax(latest, steps[i].known - steps[i].ended);
        }
        print_message("%s: %.0f of %zu covered, ± %.1f %%, sum %+.2f %%, after at most %.2f s\n",
                      cards[c], covered, made, 100 * width / truth, 100 * (sum / truth - 1),
                      latest);
        assert_true(covered >= 0.9 * (double)made);
        assert_true(width < 0.25 * truth);
        assert_within_percent(sum, truth, 1);
        assert_true(latest < 3);
    }
}

TEST(a_callback_gets_long_and_short_cycles_in_order)
{
    start_on(&sim_machine_add_gpu(world_create(), "h100")->trace, take);
    step(30, 400);
    step(0.5, 200);
    while (made < 2000)
        step(0.001, 300);
    step(0.4, 600);
    step(0.5, 100);
    assert_true(given > 1000);
    finish();
    assert_holds(figure_of(0), 12000, 1);
    assert_holds(figure_of(1), 100, 10);
    for (size_t i = 200; i < 1800; i++) {
        assert_within_percent(figure_of(i).value, 0.3, 10);
        assert_true(figure_of(i).flags & JM_BELOW_RESOLUTION);
    }
    assert_holds(figure_of(2000), 240, 10);
    assert_near(steps[2000].cycle.seconds, 0.4, 1e-9);
}

TEST(on_rapl_and_after_the_loop_has_ended)
{
    start_on(&sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 20)->trace, NULL);
    uint64_t random = 1;
    while (made < 40)
        step(0.045 + 0.01 * sim_uniform(&random), made % 2 ? 40 : 120);
    world_pass(0.5);
    poll_all();
    assert_int_equal(given, 40);
    int covered = 0;
    for (size_t i = 0; i < made; i++) {
        assert_within_percent(figure_of(i).value, steps[i].joules, 5);
        covered += fabs(figure_of(i).value - steps[i].joules) <= figure_of(i).uncertainty;
    }
    print_message("rapl: %d of 40 covered\n", covered);
    assert_true(covered >= 35);
    finish();
}

/* The fit undoes a board's usual lag, which this zone lacks, and so moves energy across each edge.
 */
TEST(a_reading_allows_for_the_jump_in_power_before_its_cycle)
{
    device = &sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 20)->trace;
    world_start();
    assert_ok(jm_energy_meter_open(&meter, &world.session, "total"));
    uint64_t random = 2;
    int covered = 0;
    for (int read = 0; read < 20; read++) {
        jm_reading reading;
        for (made = 0; made < 6;)
            step(0.045 + 0.01 * sim_uniform(&random), made % 2 ? 40 : 120);
        assert_ok(jm_meter_read(meter, &reading));
        assert_true(reading.uncertainty < 0.1 * reading.value);
        covered += fabs(reading.value - steps[5].joules) <= reading.uncertainty;
    }
    assert_in_range(covered, 19, 20);
    jm_meter_close(meter);
}

TEST(a_lost_sensor_gives_missing_figures_and_holds_nothing_up)
{
    struct sim_gpu *gpu = sim_machine_add_gpu(world_create(), "h100");
    start_on(&gpu->trace, NULL);
    step(1, 300);
    world_pass(1);
    gpu->read_error = 15;
    world_pass(1);
    step(1, 300);
    world_pass(3);
    poll_all();
    assert_int_equal(given, 2);
    assert_holds(figure_of(0), 300, 5);
    assert_true(jm_is_missing(figure_of(1)));
    finish();
}

TEST(other_meters_misuse_and_the_limit)
{
    jm_cycle cycle;
    assert_ok(jm_meter_open(&meter, "time"));
    assert_fails(jm_meter_poll(meter, &cycle), EINVAL, "jm_meter_keep_cycles");
    assert_ok(jm_meter_start(meter));
    assert_fails(jm_meter_keep_cycles(meter, NULL, NULL), EBUSY, "while it runs");
    assert_ok(jm_meter_stop(meter));
    assert_ok(jm_meter_keep_cycles(meter, NULL, NULL));
    assert_int_equal(jm_meter_poll(meter, &cycle), 0);
    for (int i = 0; i < 262144 + 5; i++) {
        jm_meter_start(meter);
        jm_meter_stop(meter);
    }
    assert_int_equal(jm_meter_poll(meter, &cycle), 1);
    assert_int_equal(cycle.number, 5);
    assert_true(cycle.reading.value >= 0);
    assert_ok(jm_meter_reset(meter));
    assert_int_equal(jm_meter_poll(meter, &cycle), 0);
    jm_meter_close(meter);
}

/* Runs two meters, the second inside the first or across its end, and returns whether both are
 * flagged. */
static bool are_shared(const char *first, const char *second, uintptr_t task, bool is_nested)
{
    jm_meter *meters[2];
    jm_reading readings[2];
    for (int i = 0; i < 2; i++) {
        assert_ok(jm_energy_meter_open(&meters[i], &world.session, i ? second : first));
        jm_private_meter_set_task(meters[i], i ? task : 0);
        assert_ok(jm_meter_start(meters[i]));
        world_pass(0.2);
    }
    assert_ok(jm_meter_stop(meters[is_nested]));
    assert_ok(jm_meter_stop(meters[!is_nested]));
    for (int i = 0; i < 2; i++) {
        assert_ok(jm_meter_read(meters[i], &readings[i]));
        jm_meter_close(meters[i]);
    }
    assert_int_equal(readings[0].flags & JM_SHARED, readings[1].flags & JM_SHARED);
    return readings[0].flags & JM_SHARED;
}

TEST(meters_of_concurrent_requests_are_flagged)
{
    sim_machine_add_gpu(world_create(), "h100");
    sim_machine_add_gpu(world.machine, "h100");
    world_start();
    assert_true(are_shared("total", "gpu:1", 7, true));
    assert_true(are_shared("gpu:0", "gpu:0", 0, false));
    assert_false(are_shared("gpu:0", "gpu:1", 7, false));
    assert_false(are_shared("gpu:0", "gpu:0", 0, true));
    assert_false(are_shared("total", "gpu:0", 0, false));
}

RUN_TESTS(CASE(steps_of_50_ms_get_figures_that_hold_and_add_up),
          CASE(a_callback_gets_long_and_short_cycles_in_order),
          CASE(on_rapl_and_after_the_loop_has_ended),
          CASE(a_reading_allows_for_the_jump_in_power_before_its_cycle),
          CASE(a_lost_sensor_gives_missing_figures_and_holds_nothing_up),
          CASE(other_meters_misuse_and_the_limit), CASE(meters_of_concurrent_requests_are_flagged))
