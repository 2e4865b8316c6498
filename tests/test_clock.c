/* The cycle counter, and its calibration. */
#include "check.h"

TEST(the_rate_is_found_without_waiting_and_survives_a_suspend)
{
    const double rate = 1 / 2.9e9;
    struct jm_calibration calibration = {.origin = {5000, 100, 1e-9}};
    assert_within_percent(jm_calibration_update(&calibration, 5000 + 2900000 + 30, 100.001), rate,
                          0.01);
    assert_within_percent(jm_calibration_update(&calibration, 5000 + 2900000000 + 30, 101), rate,
                          1e-5);
    assert_within_percent(jm_calibration_update(&calibration, 5000 + 602 * 2900000000, 102), rate,
                          1e-5);
    assert_within_percent(jm_calibration_update(&calibration, 5000 + 612 * 2900000000, 112), rate,
                          1e-5);
}

TEST(a_counter_that_the_kernel_distrusts_is_not_used)
{
#if defined(__x86_64__)
    assert_false(jm_counter_is_safe("hpet"));
    assert_false(jm_counter_is_safe("kvm-clock"));
#else
    assert_true(jm_counter_is_safe("arch_sys_counter") == jm_clock_has_counter());
#endif
    assert_near(jm_clock_calibrate(-1), -EINVAL, 0);
}

/* The meter's edges are bracketed by the monotonic clock, so that no delay can fail this. */
TEST(a_second_agrees_with_the_monotonic_clock_within_ten_ppm)
{
    jm_meter *meter;
    jm_reading reading;
    double times[4];
    assert_ok(jm_meter_open(&meter, "time"));
    times[0] = jm_now();
    jm_meter_start(meter);
    times[1] = jm_now();
    assert_true(jm_clock_calibrate(1) > 0);
    times[2] = jm_now();
    jm_meter_stop(meter);
    times[3] = jm_now();
    assert_ok(jm_meter_read(meter, &reading));
    jm_meter_close(meter);
    assert_true(reading.value > (times[2] - times[1]) * (1 - 1e-5));
    assert_true(reading.value < (times[3] - times[0]) * (1 + 1e-5));
    assert_true(jm_clock_seconds_per_tick() > 0);
}

RUN_TESTS(CASE(the_rate_is_found_without_waiting_and_survives_a_suspend),
          CASE(a_counter_that_the_kernel_distrusts_is_not_used),
          CASE(a_second_agrees_with_the_monotonic_clock_within_ten_ppm))
