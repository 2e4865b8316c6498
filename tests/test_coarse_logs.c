/* Logs without noise, or in whole watts, as a power strip, a BMC or a script gives them. */
#include "shell.h"

/* `value` is an expression of awk in the row's number `i`. Rows are `seconds` apart. */
static void analyze(const char *heading, int rows, double seconds, const char *value,
                    const char *marks, const char *options)
{
    shell_new_directory();
    sim_write(here("marks"), "start,end\n%s", marks);
    assert_shell(
        0,
        "awk 'BEGIN { print \"time,%s\"; for (i = 0; i < %d; i++) "
        "printf \"%%.2f,%%.3f\\n\", i * %g, (%s) }' >log; joulemark analyze log %s %s -o r.json",
        heading, rows, seconds, value, *marks ? "--marks marks" : "", options);
    load_json("r.json");
}

static struct jm_quantity total(void)
{
    return quantity_at("energy/total");
}

static struct jm_quantity marked(void)
{
    return quantity_at("regions/marks/energy/total");
}

TEST(a_reading_that_stays_is_a_power_that_stays)
{
    analyze("power_w", 11, 1, "i < 5 ? 100 : 300", "", "");
    assert_near(total().value, 2100, 1);
    analyze("power_w", 11, 1, "i < 5 ? 300 : 100", "", "--sensor a100");
    assert_near(total().value, 1900, 1);
    analyze("power_w", 201, 0.1, "i < 100 ? 100 : 300", "1,3\n", "");
    assert_holds(total(), 4010, 5);
    assert_within_percent(marked().value, 200, 3);
    analyze("power_w", 101, 0.1, "i < 10 ? 300 : 100", "0.2,0.5\n", "");
    assert_holds(total(), 1190, 3);
}

TEST(the_rhythm_of_a_load_is_not_that_of_the_sensor)
{
    analyze("power_w", 110, 1, "i % 20 < 10 ? 100 : 300", "10,20\n30,40\n50,60\n70,80\n90,100\n",
            "");
    assert_holds(marked(), 50 * 300, 4);
    /* In whole watts, a ramp changes at even times too. */
    analyze("power_w", 1001, 0.01, "int(50.5 + i / 5)", "1,3\n", "");
    assert_holds(marked(), 2 * 90, 0.5);
    analyze("power_w", 601, 0.1, "int(100.5 + i / 5)", "20,30\n",
            "--sensor period=100ms,window=25ms");
    assert_within_percent(marked().value, 10 * 150, 0.2);
}

TEST(the_interval_covers_an_unknown_sensors_delay_across_a_jump)
{
    analyze("power_w", 121, 1, "i % 40 < 20 ? 50 : 250", "30.5,45.5\n", "");
    assert_holds(marked(), 9 * 250 + 6 * 50, 10);
}

TEST(a_counter_with_few_digits_keeps_its_rounding_error_beside_marks)
{
    analyze("energy_kwh", 101, 60, "int(i * 6000 / 3600) / 1000", "600,1200\n", "");
    assert_holds(marked(), 60000, 4);
    analyze("energy_kwh", 1001, 1,
            "int((3200 + 200 * (i < 300 ? 0 : i < 600 ? i - 300 : 300)) / 3600) / 1000",
            "300,600\n", "");
    assert_holds(total(), 60000, 7);
}

/* 36 calls of 4.5 s at 300 W, one every 8.13 s, and 100 W between them. It is the power at `t`. */
#define POWER_AT(t)                                                                                \
    "(" t " >= 3.37 && " t " < 296 && (" t " - 3.37) % 8.13 < 4.5 ? 300 : 100) + sin(i * i)"

TEST(an_unknown_sensor_may_be_read_on_demand_or_run_freely)
{
    struct jm_text marks = {0};
    for (int call = 0; call < 36; call++)
        jm_text_printf(&marks, "%.2f,%.2f\n", 3.37 + 8.13 * call, 7.87 + 8.13 * call);
    analyze("power_w", 301, 1, POWER_AT("i"), jm_text_string(&marks), "");
    assert_holds(marked(), 48600, 4);
    assert_within_percent(marked().value, 48600, 1);
    assert_holds(total(), 62400, 1);
    analyze("power_w", 301, 1, POWER_AT("0.993 * int(i / 0.993)"), jm_text_string(&marks), "");
    assert_holds(marked(), 48600, 4);
    assert_holds(total(), 62400, 2);
    jm_text_free(&marks);
}

TEST(marks_do_not_spoil_the_total_of_a_few_rows)
{
    for (int rows = 2; rows <= 5; rows++) {
        analyze("power_w", rows, 10, "100", "2,7\n", rows == 2 ? "--sensor h100" : "");
        assert_holds(total(), 1000 * (rows - 1), 1);
        assert_near(marked().value, 500, marked().uncertainty);
    }
}

/* Each counts 200 W, but for the time from 40 to 80 s. */
#define STOPS_A_WHILE "1000 + 200 * (i < 40 ? i : i < 80 ? 40 : i - 40)"
#define CATCHES_UP "1000 + 200 * (i < 40 || i >= 80 ? i : 40)"

TEST(a_counter_that_stops_leaves_a_gap)
{
    analyze("gpu_energy_j", 121, 1, STOPS_A_WHILE, "45,70\n", "");
    assert_near(total().value, 16000, 50);
    assert_string_equal(string_at("energy/total/flags/0"), "gap");
    assert_true(json_is_null(json_at("regions/marks/energy/total/value")));
    analyze("cpu_energy_j", 121, 1, "200 * (i < 60 ? i : 60)", "10,30\n", "");
    assert_string_equal(string_at("energy/total/flags/0"), "gap");
    assert_near(number_at("seconds/value"), 120, 0);
    assert_holds(marked(), 4000, 1);
    analyze("cpu_energy_j", 121, 1, "5000 + 200 * (i < 60 ? 60 : i)", "70,90\n", "");
    assert_string_equal(string_at("energy/total/flags/0"), "gap");
    assert_holds(marked(), 4000, 1);
}

TEST(a_counter_that_catches_up_did_not_count_nothing)
{
    analyze("energy_j", 121, 1, CATCHES_UP, "45,70\n", "");
    assert_holds(total(), 24000, 1);
    assert_holds(marked(), 5000, 10);
}

TEST(a_device_that_may_be_off_or_idle_has_no_gap)
{
    analyze("energy_j", 121, 1, STOPS_A_WHILE, "", "");
    assert_int_equal(json_array_size(json_at("energy/total/flags")), 0);
    assert_contains(string_at("warnings/0"), "stands still for 40 s, from 40 s after");
    /* At 3 W, the last digit takes 20 minutes. */
    analyze("gpu_energy_kwh", 2001, 1, "int((i < 1000 ? 300 * i : 297000 + 3 * i) / 3600) / 1000",
            "", "");
    assert_int_equal(json_array_size(json_at("energy/total/flags")), 0);
    assert_null(strstr(shell_output.out, "stands still"));
}

RUN_TESTS(CASE(an_unknown_sensor_may_be_read_on_demand_or_run_freely),
          CASE(marks_do_not_spoil_the_total_of_a_few_rows), CASE(a_counter_that_stops_leaves_a_gap),
          CASE(a_counter_that_catches_up_did_not_count_nothing),
          CASE(a_device_that_may_be_off_or_idle_has_no_gap),
          CASE(a_reading_that_stays_is_a_power_that_stays),
          CASE(the_rhythm_of_a_load_is_not_that_of_the_sensor),
          CASE(the_interval_covers_an_unknown_sensors_delay_across_a_jump),
          CASE(a_counter_with_few_digits_keeps_its_rounding_error_beside_marks))
