/* When a log's rows and marks were taken, and what may have happened between them. */
#include "shell.h"

#include "cli/logs/marks_file.h"
#include "cli/logs/read.h"

#include <stdlib.h>

/* `row` is the arguments of awk's printf, in the row's number `i`. */
static void write_log(const char *headings, int rows, const char *row)
{
    shell_new_directory();
    assert_shell(0,
                 "awk 'BEGIN { print \"%s\"; for (i = 0; i < %d; i++) { printf %s; print \"\" } }' "
                 ">log",
                 headings, rows, row);
}

static double joules_in_zone(const char *zone, const char *options)
{
    assert_shell(0, "TZ='%s' joulemark analyze log %s -o r.json", zone, options);
    load_json("r.json");
    return number_at("energy/total/value");
}

static double joules(const char *options)
{
    return joules_in_zone("UTC0", options);
}

static void assert_refused(const char *options, const char *advice)
{
    assert_shell(2, "TZ=UTC0 joulemark analyze log %s", options);
    assert_contains(shell_output.err, advice);
}

static size_t flags(void)
{
    return json_array_size(json_at("energy/total/flags"));
}

static size_t warnings(void)
{
    return json_array_size(json_at("warnings"));
}

/* A row of RAPL's counter at the time `t`, when it has counted `used` joules. */
#define RAPL(t, used) "\"%d,%.0f\", t = " t ", (1e9 + 1e6 * (" used ")) % 262143328850"

TEST(a_hole_that_may_hide_a_wrap_is_a_gap)
{
    /* No row shows a wrap in the first, and several do in the second. */
    write_log("time_s,package_energy_uj", 61, RAPL("10 * i + 1400 * (i > 30)", "200 * t"));
    assert_near(joules(""), 200 * 590, 1);
    assert_string_equal(string_at("energy/total/flags/0"), "gap");
    assert_contains(string_at("warnings/0"), "may have wrapped");
    write_log("time,energy_uj", 61, RAPL("60 * i + 1800 * (i > 30)", "200 * t"));
    assert_near(joules(""), 200 * 3540, 1);
    assert_string_equal(string_at("energy/total/flags/0"), "gap");
    write_log("time,energy_j", 61, "\"%d,%d\", t = i + 150 * (i > 0), 100 * t % 10000");
    assert_near(joules("--wrap 10000"), 5900, 1);
    assert_string_equal(string_at("energy/total/flags/0"), "gap");
}

TEST(a_hole_that_cannot_hide_a_wrap_is_counted)
{
    write_log("time,energy_uj", 61, RAPL("60 * i + 600 * (i > 30)", "200 * t"));
    assert_near(joules("--unit s"), 200 * 4200, 1);
    assert_int_equal(flags() + warnings(), 0);
    write_log("time,gpu_energy_j", 61, "\"%d,%d\", t = i + 5000 * (i > 30), 9 + 20 * t");
    assert_near(joules(""), 20 * 5060, 1);
    assert_int_equal(flags() + warnings(), 0);
}

TEST(a_counter_that_wraps_every_few_rows_is_a_running_total)
{
    write_log("time_s,energy_uj", 61, RAPL("600 * i", "200 * t"));
    assert_near(joules(""), 200 * 36000, 1);
    assert_int_equal(flags() + warnings(), 0);
    /* As the energy of each row, it would agree with this power too. */
    write_log("time_s,energy_uj,power_w", 61, RAPL("600 * i", "200 * t") "; printf \",200\"");
    assert_near(joules(""), 200 * 36000, 1);
    write_log("time_s,energy_uj", 61, RAPL("600 * i", "used += i ? 6e4 * (1 + i * i % 7 / 2) : 0"));
    assert_refused("", "--kind total");
    assert_near(joules("--kind total"), 7.23e6, 1);
    write_log("time_s,energy_uj", 60, "\"%d,%.0f\", 600 * i, 1.2e11 + 1e8 * (i * i % 61 - 30.5)");
    assert_within_percent(joules(""), 200 * 36000, 0.1);
}

TEST(rows_too_far_apart_to_count_the_wraps_are_refused)
{
    write_log("time_s,energy_uj", 61, RAPL("1800 * i", "200 * t"));
    assert_refused("", "whole wraps may be missing");
    write_log("time_s,energy_uj", 2, RAPL("3600 * i", "200 * t"));
    assert_refused("--kind total", "whole wraps may be missing");
    write_log("time_s,energy_uj", 61, RAPL("1800 * i", "50 * t"));
    assert_refused("", "less than 146 W, give --kind total --wrap 262143328850");
    assert_near(joules("--kind total --wrap 262143328850"), 50 * 108000, 1);
}

static double marked_in_zone(const char *zone, const char *marks, const char *options)
{
    char all[128];
    sim_write(here("marks"), "%s\n", marks);
    jm_format_into(all, sizeof all, "--marks marks %s", options);
    joules_in_zone(zone, all);
    return number_at("regions/marks/energy/total/value");
}

static double marked(const char *marks)
{
    return marked_in_zone("UTC0", marks, "");
}

static void write_text(const char *text)
{
    shell_new_directory();
    sim_write(here("log"), "%s", text);
}

/* The half hours of a day, as arguments for "%02d:%02d". */
#define HALF_HOUR(i) "(" i ") / 2, (" i ") % 2 * 30"
#define KWH ", i == 4 ? 0.9 : 0.1 + i % 3 / 100"

TEST(a_row_that_is_stamped_with_its_start_covers_the_time_after_it)
{
    static const char *const logs[][2] = {
        {"interval_start,interval_end,kwh",
         "\"2026-03-14 %02d:%02d,2026-03-14 %02d:%02d,%g\", " HALF_HOUR("i") ", " HALF_HOUR("i + 1")
             KWH},
        {"From,To,kWh", "\"2026-03-14 %02d:%02d:00,2026-03-14 %02d:%02d:59,%g\", " HALF_HOUR(
                            "i") ", " HALF_HOUR("i") " + 29" KWH},
        {"start_time,kwh", "\"2026-03-14 %02d:%02d:00,%g\", " HALF_HOUR("i") KWH},
        {"end_time,kwh", "\"2026-03-14 %02d:%02d:00,%g\", " HALF_HOUR("i + 1") KWH}};
    for (size_t i = 0; i < JM_COUNT_OF(logs); i++) {
        write_log(logs[i][0], 12, logs[i][1]);
        assert_within_percent(marked("2026-03-14 02:00:00,2026-03-14 02:30:00"), 3.24e6, 0.5);
        assert_within_percent(number_at("energy/total/value"), 2.11 * 3.6e6, 0.01);
        assert_int_equal(flags(), 0);
    }
}

TEST(rows_with_a_start_and_an_end_last_that_long)
{
    write_text(
        "start,end,avg_power_w\n0,10,100\n10,100,300\n100,110,100\n110,200,300\n200,210,100\n");
    assert_holds((joules(""), quantity_at("energy/total")), 57000, 0.01);
    assert_near(joules("--time start"), 57000, 1);
    write_text(
        "job,start,end,energy_j\nc,100,110,1000\nb,10,100,27000\na,0,10,900\nd,110,200,26000\n"
        "e,200,210,800\n");
    assert_near(joules(""), 55700, 1);
    assert_near(number_at("seconds/value"), 210, 1e-6);
    write_log("gpu,start,end,power_w", 80,
              "\"%d,%d,%d,%d\", i % 2, i / 2, i / 2 + 1, i % 4 < 2 ? 100 : 300");
    assert_near(joules(""), 16000, 1);
    write_text(
        "start,end,mean_w\n23:00:00,23:50:00,100\n23:50:00,00:10:00,200\n00:10:00,00:20:00,10\n");
    assert_near(joules(""), 546000, 1);
    write_text("date,from,to,mean_w\n2026-03-14,23:00,23:50,100\n2026-03-14,23:50,00:10,200\n2026-"
               "03-15,00:10,00:20,10\n");
    assert_near(joules(""), 546000, 1);
    write_text("start_date,start_time,end_date,end_time,mean_w\n2026-03-14,10:00:00,2026-03-14,11:"
               "00:00,100\n"
               "2026-03-14,11:00:00,2026-03-15,12:00:00,10\n2026-03-15,12:00:00,2026-03-15,13:00:"
               "00,100\n");
    assert_near(joules(""), 450 * 3600, 1);
    write_text("start,end,energy_j\n0,1,100\n1,3,200\n3,7,400\n7,15,800\n15,31,1600\n");
    assert_refused("", "--kind per-row");
    assert_near(joules("--kind per-row"), 3100, 1);
    write_text("start,end,energy_j\n5,15,700\n");
    assert_near(joules(""), 700, 1);
}

TEST(the_time_between_two_periods_is_a_gap)
{
    write_text("start,end,avg_power_w\n0,10,100\n50,60,300\n100,120,100\n");
    assert_near(joules(""), 6000, 1);
    assert_string_equal(string_at("energy/total/flags/0"), "gap");
}

TEST(a_start_and_an_end_are_not_always_a_period)
{
    write_log("t_start,t_end,power_w", 11, "\"%d,%d.002,100\", i, i");
    assert_near(joules(""), 1000, 1);
    assert_contains(string_at("warnings/0"), "--kind mean");
    write_log("_start,_stop,_time,power_w", 11, "\"0,100,%d,100\", i");
    assert_near(joules(""), 1000, 1);
    write_log("start,end,avg_power_w", 11, "\"%d,%d,100\", i, i + 5");
    assert_refused("", "--duration none");
    assert_near(joules("--duration none"), 1000, 1);
    write_text("start,end,energy_j\n0,10,500\n5,20,100\n8,30,400\n9,30,300\n30,40,200\n");
    assert_near(joules("--kind per-row"), 1500, 1);
    assert_contains(string_at("warnings/0"), "rows overlap");
}

static double resolution_of(const char *text)
{
    struct jm_log log;
    struct jm_marks marks;
    write_log("time,power_w", 3, "\"%d,100\", 1773489600 + i");
    sim_write(here("marks"), "%s\n", text);
    assert_ok(jm_log_read(&log, here("log"), &(struct jm_log_options){0}));
    assert_ok(jm_marks_read(&marks, here("marks"), &log, (struct jm_progress){0}));
    double resolution = marks.resolution;
    jm_marks_free(&marks);
    jm_log_free(&log);
    return resolution;
}

TEST(a_clocks_readings_without_a_fraction_have_been_cut)
{
    assert_near(resolution_of("1773489605,1773489610"), 1, 0);
    assert_near(resolution_of("start_ms,end_ms\n1773489605000,1773489610123"), 1e-3, 0);
    assert_near(resolution_of("2026-03-14T12:00:00,2026-03-14T12:01:00"), 1, 0);
    assert_near(resolution_of("2026-03-14 12:00,2026-03-14 12:01"), 60, 0);
    assert_near(resolution_of("12:00:05,12:00:10"), 1, 0);
    assert_near(resolution_of("10,20"), 0, 0);
    assert_near(resolution_of("1773489605.000,1773489610.000"), 0, 0);
    assert_near(resolution_of("1773489605,1773489610\n1773489611.5,1773489612"), 0, 0);
    assert_near(resolution_of("2026-03-14 12:00:00,2026-03-14 12:00:01.250"), 0, 0);
}

/* Work of 300 W runs from 2.1 to 6.9 s, so marks that are cut to 2 and 6 miss a fifth of it. */
TEST(marks_in_whole_seconds_widen_the_intervals)
{
    write_log("time,energy_j", 500,
              "\"%.2f,%d\", 1773489600 + i / 50, used += (i > 105 && i <= 345 ? 6 : 1)");
    marked("1773489602,1773489606");
    assert_holds(quantity_at("regions/marks/energy/total"), 1440, 35);
    assert_contains(shell_output.out, "cut to steps of 1 s");
    marked("1773489602.0,1773489606.0");
    assert_holds(quantity_at("regions/marks/energy/total"), 1175, 5);
    assert_lacks(shell_output.out, "cut to steps");
}

#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define CHICAGO "CST6CDT,M3.2.0,M11.1.0"

/* From 12:00 to 17:00 UTC on 14 February 2026, and 300 W only around 13:00 to 14:00. */
#define AFTERNOON(format, hours)                                                                   \
    "\"" format ",%d\", 12 + " hours " + i / 12, i % 12 * 5, (i > 9 && i < 27 ? 300 : 100)"
#define BUSY_HOUR "1771074000,1771077600"

TEST(a_zone_that_the_log_states_is_used)
{
    static const char *const logs[][3] = {
        {"time,power_w", AFTERNOON("Sat Feb 14 %02d:%02d:00 CET 2026", "1"), "UTC0"},
        {"time,power_w", AFTERNOON("2026-02-14 %02d:%02d:00 EST", "-5"), BERLIN},
        {"time,power_w", AFTERNOON("2026-02-14 %02d:%02d:00 CST", "-6"), CHICAGO},
        {"time,power_w", AFTERNOON("2026-02-14 %02d:%02d:00 -0600 CST", "-6"), "UTC0"},
        {"Time (UTC),power_w", AFTERNOON("2026-02-14 %02d:%02d:00", "0"), BERLIN},
        {"time_utc,power_w", AFTERNOON("%02d:%02d:00", "0"), BERLIN},
        {"Time (GMT+2),power_w", AFTERNOON("2026-02-14 %02d:%02d:00", "2"), BERLIN},
        {"Date (JST),Time,power_w", AFTERNOON("2026-02-14,%02d:%02d:00", "9"), BERLIN}};
    for (size_t i = 0; i < JM_COUNT_OF(logs); i++) {
        write_log(logs[i][0], 36, logs[i][1]);
        assert_within_percent(marked_in_zone(logs[i][2], BUSY_HOUR, ""), 1.08e6, 1);
    }
    write_log("time,power_w", 36, AFTERNOON("2026-02-14 %02d:%02d:00", "1"));
    assert_within_percent(
        marked_in_zone(BERLIN, "start (UTC),end (UTC)\n2026-02-14 13:00,2026-02-14 14:00", ""),
        1.08e6, 1);
    write_log("Time (UTC),power_w", 36, AFTERNOON("2026-02-14 %02d:%02d:00", "0"));
    assert_within_percent(marked_in_zone(BERLIN, "2026-02-14 14:00,2026-02-14 15:00", ""), 1.08e6,
                          1);
}

TEST(the_end_of_summer_time_is_no_step_of_the_clock)
{
    write_log("time,power_w", 21,
              "\"2026-10-25 %02d:%02d:00 %s,100\", i / 4 - (i >= 12), i % 4 * 15, i < 12 ? "
              "\"CEST\" : \"CET\"");
    assert_near(joules(""), 1.8e6, 1);
    assert_near(joules_in_zone(BERLIN, ""), 1.8e6, 1);
    assert_lacks(shell_output.out, "steps back");
    write_log("time,power_w", 21,
              "\"2026-11-01 %02d:%02d:00 %s,100\", i / 4 - (i >= 8), i % 4 * 15, i < 8 ? \"CDT\" : "
              "\"CST\"");
    assert_refused("", "TZ=");
    assert_near(joules_in_zone(CHICAGO, ""), 1.8e6, 1);
    assert_lacks(shell_output.out, "steps back");
}

TEST(an_unknown_zone_is_refused_only_where_it_matters)
{
    write_log("time,power_w", 36, AFTERNOON("Sat Feb 14 %02d:%02d:00 CST 2026", "-6"));
    assert_within_percent(marked("3600,7200"), 1.08e6, 1);
    assert_within_percent(marked("2026-02-14 07:00:00 CST,2026-02-14 08:00:00 CST"), 1.08e6, 1);
    sim_write(here("marks"), BUSY_HOUR "\n");
    assert_refused("--marks marks", "the log's time zone is \"CST\"");
    write_log("time,power_w", 36, AFTERNOON("2026-02-14 %02d:%02d:00Z", "0"));
    sim_write(here("marks"), "2026-02-14 13:00:00 IST,2026-02-14 14:00:00 IST\n");
    assert_refused("--marks marks", "the mark's time zone is \"IST\"");
}

TEST(marks_without_a_zone_are_doubted_beside_a_log_in_another)
{
    write_log("time,power_w", 36, AFTERNOON("2026-02-14 %02d:%02d:00 CET", "1"));
    marked_in_zone(BERLIN, "2026-02-14 14:00:00,2026-02-14 14:30:00", "");
    assert_lacks(shell_output.out, "state no time zone");
    marked("2026-02-14 14:00:00,2026-02-14 14:30:00");
    assert_contains(shell_output.out, "1 h ahead");
}

TEST(ordinary_ways_to_write_a_time_are_read)
{
    static const struct {
        const char *headings, *row;
        double step;
    } logs[] = {{"time,power_w",
                 "\"Sat 14 Mar 2026 %02d:%02d:00 PM CET,100\", i < 30 ? 12 : 1, (i + 30) % 60", 60},
                {"time,power_w", "\"%d days %02d:00:00,100\", i / 24, i % 24", 3600},
                {"time,power_w", "\"0 days 00:00:%09.6f,100\", i / 4", 0.25},
                {"time,power_w", "\"%d:%02d,100\", 12 + i / 60, i % 60", 60},
                {"time,power_w",
                 "\"%d:00 %s,100\", (i + 11) % 12 + 1, i % 24 < 12 ? \"AM\" : \"PM\"", 3600},
                {"time,power_w", "\"%d:00,100\", 2 * i", 120},
                {"Time (mm:ss),power_w", "\"%02d:%02d,100\", i / 60, i % 60", 1},
                {"Time (hh:mm),power_w", "\"%02d:%02d,100\", i / 60, i % 60", 60},
                {"date,time,power_w", "\"2026-03-14,%02d:%02d,100\", i / 60, i % 60", 60},
                {"time,power_w", "\"%02d/%02d/2026,100\", i % 31 + 1, 3 + i / 31", 86400},
                {"date,power_w", "\"2026%02d%02d,100\", 3 + i / 31, i % 31 + 1", 86400},
                {"time,power_w", "\"2026-03-14 12:00:%02d,%03d,100\", i / 10, i % 10 * 100", 0.1}};
    for (size_t i = 0; i < JM_COUNT_OF(logs); i++) {
        write_log(logs[i].headings, 61, logs[i].row);
        assert_within_percent(joules(""), 6000 * logs[i].step, 0.01);
    }
}

TEST(a_row_with_a_date_alone_is_of_that_day)
{
    write_log("date,kwh", 10, "\"2026-03-%02d,%d\", i + 1, i == 4 ? 9 : 1 + i % 3");
    assert_within_percent(marked("2026-03-05 00:00:00,2026-03-06 00:00:00"), 9 * 3.6e6, 0.5);
    write_log("date,avg_power_w", 10, "\"2026-03-%02d,100\", i + 1");
    assert_near(joules(""), 100 * 864000, 1);
}

TEST(a_time_that_can_be_read_in_two_ways_is_refused)
{
    write_log("time,power_w", 61, "\"%02d:%02d,100\", i / 60, i % 60");
    assert_refused("", "--unit min or --unit s");
    assert_near(joules("--unit s"), 6000, 1);
    assert_near(joules("--unit min"), 360000, 1);
    write_log("time,power_w", 10, "\"%02d/01/2026,100\", i + 1");
    assert_refused("", "the day or the month first");
    write_log("date,power_w", 48, "\"2026-03-%02d,100\", 1 + i / 24");
    assert_refused("", "--interval");
    write_log("time,power_w", 10, "\"12:00:%02d,100,5\", i");
    assert_refused("", "semicolons");
}

/* The second log begins at the time `again`, and the first has ended at 40. */
#define JOINED(again, reading) "\"%d,%.1f\", t = i <= 40 ? i : i - 41 + " again ", " reading

TEST(logs_that_overlap_count_each_row_once)
{
    write_log("time,power_w", 82, JOINED("20", "(t >= 20 && t < 40 ? 300 : 100) + i % 3 - 1"));
    assert_within_percent(joules(""), 10000, 0.5);
    assert_contains(string_at("warnings/0"), "21 rows are repeated");
    write_log("time,energy_j", 82, JOINED("20", "100 * t"));
    assert_near(joules(""), 6000, 1);
    /* The second column alone could not tell this from a step of the clock. */
    write_log("time,cpu_w,gpu_w", 82, JOINED("20", "100 + t") "; printf \",50\"");
    assert_near(joules(""), 10800, 1);
    write_log("time_s,energy_j", 62, "\"%d,%d\", 10 * (t = i - (i > 40)), 1000 + t * t % 61");
    assert_near(joules(""), 61000 + 1830, 1);
}

TEST(a_clock_that_steps_back_repeats_no_readings)
{
    write_log("time,power_w", 82, JOINED("20", "i < 50 ? 100 : 300"));
    assert_near(joules(""), 100 * 49.5 + 300 * 31.5, 1);
    assert_contains(string_at("warnings/0"), "steps back");
    write_log("time,energy_j", 82, JOINED("20", "100 * i"));
    assert_near(joules(""), 8100, 1);
    /* Two runs of one program are alike, but neither repeats the other. */
    write_log("time,power_w", 82, JOINED("0", "(t >= 10 && t < 30 ? 300 : 100) + i % 3 - 1"));
    assert_within_percent(joules(""), 16100, 0.5);
    write_log("time,energy_j", 82, JOINED("0", "100 + t % 3 + t * t % 41"));
    assert_near(joules("--kind per-row"), 2 * (4100 + 40 + 820), 1);
}

TEST(rows_in_no_order_are_sorted)
{
    write_log("time,power_w", 61, "\"%d,100\", 1773489600 + i ^ 7 % 61 * 11 % 61");
    assert_near(joules(""), 6000, 1);
}

TEST(a_row_of_sums_is_no_reading)
{
    write_log("time,joules", 61,
              "\"%d,%d\", i < 60 ? i + 1 : 1830, i < 60 ? e = 100 + i * i % 61 : sum; sum += e");
    assert_near(joules(""), 6000 + 1829, 1);
    assert_contains(string_at("warnings/0"), "the sums of the rows above");
    write_text("duration,energy_j\n3,300\n5,100\n2,400\n7,200\n17,1000\n");
    assert_near(joules("--duration duration --kind per-row"), 1000, 1);
    write_text("time,power_w\n0,100\n1,100\n2,100\n3,100\n6,100\n");
    assert_near(joules(""), 600, 1);
    write_log("time,gpu,energy_j", 44, "\"%d,%d,%d\", t = int(i / 4), i % 4, 100 * t");
    assert_near(joules(""), 4000, 1);
    assert_lacks(shell_output.out, "the sums");
}

RUN_TESTS(
    CASE(a_hole_that_may_hide_a_wrap_is_a_gap), CASE(a_hole_that_cannot_hide_a_wrap_is_counted),
    CASE(a_counter_that_wraps_every_few_rows_is_a_running_total),
    CASE(rows_too_far_apart_to_count_the_wraps_are_refused),
    CASE(a_row_that_is_stamped_with_its_start_covers_the_time_after_it),
    CASE(rows_with_a_start_and_an_end_last_that_long), CASE(the_time_between_two_periods_is_a_gap),
    CASE(a_start_and_an_end_are_not_always_a_period),
    CASE(a_clocks_readings_without_a_fraction_have_been_cut),
    CASE(marks_in_whole_seconds_widen_the_intervals), CASE(a_zone_that_the_log_states_is_used),
    CASE(the_end_of_summer_time_is_no_step_of_the_clock),
    CASE(an_unknown_zone_is_refused_only_where_it_matters),
    CASE(marks_without_a_zone_are_doubted_beside_a_log_in_another),
    CASE(ordinary_ways_to_write_a_time_are_read), CASE(a_row_with_a_date_alone_is_of_that_day),
    CASE(a_time_that_can_be_read_in_two_ways_is_refused),
    CASE(logs_that_overlap_count_each_row_once), CASE(a_clock_that_steps_back_repeats_no_readings),
    CASE(rows_in_no_order_are_sorted), CASE(a_row_of_sums_is_no_reading))
