/* The logs of other tools, as they write them and as spreadsheets save them. */
#include "shell.h"

#include "cli/logs/lines.h"
#include "cli/logs/stamp.h"

/* Each makes rows with awk. `i` runs from 1 to 20, and the load is steady. */
static const struct log_case {
    const char *heading, *row, *channel;
    double joules;
    const char *options;
} cases[] = {
    {"# gpu    pwr  gtemp\\n# Idx      W      C",
     "\"    0    200     40\\n    1      -     41\\n\"", "gpu:0", 3800, "--interval 1"},
    {"#Date        Time         gpu    pwr     sm\\n#YYYYMMDD    HH:MM:SS     Idx      W      %",
     "\" 20260102    19:12:%02d      0    100      9\\n 20260102    19:12:%02d      1    200      "
     "9\\n\", i, i",
     "gpu:1", 3800, ""},
    {"",
     "\"Sat Jan 24 21:52:%02d 2026\\n| NVIDIA-SMI 580.95 |\\n|   0  NVIDIA A40      On  |   "
     "00000000:31:00.0 Off |  0 |\\n|  0%%   27C    P0    97W /  300W |  0MiB /  46068MiB |\\n\", "
     "i",
     "gpu:0", 1843, ""},
    {"timestamp gpu_instant gpu_average", "\"%.3f 50.000 49.000\\n\", 1700000000 + i / 2", "gpu:0",
     475, ""},
    {"# started on Fri\\n\\n#           time             counts unit events",
     "\"    %.9f   12.50 Joules power/energy-pkg/\\n    %.9f   2.00 Joules power/energy-ram/\\n\", "
     "i / 2, i / 2",
     "total", 290, ""},
    {"",
     "\"%.9f,S0,1,30.00,Joules,power/energy-pkg/,1,100.00,,\\n%.9f,S1,1,20.00,Joules,power/"
     "energy-pkg/,1,100.00,,\\n\", i, i",
     "cpu:1", 400, ""},
    {"Time_Of_Day_Seconds\\tCore\\tCPU\\tPkgWatt\\tCorWatt",
     "\"%d.5\\t-\\t-\\t40.00\\t30.00\\n%d.5\\t0\\t0\\t40.00\\t30.00\\n\", 1700000000 + 5 * i, "
     "1700000000 + 5 * i",
     "total", 4000, ""},
    {"System Time,RDTSC,Elapsed Time (sec),Processor Power_0(Watt),Cumulative Processor "
     "Energy_0(Joules),Cumulative IA Energy_0(Joules)",
     "\"10:00:%02d:000,1,%d.000,15.0,%d.0,%d.0\\n\", i, i, 15 * i, 9 * i", "total", 300, ""},
    {"Delta,Time,CPU_USAGE_0,DRAM_ENERGY (J),PACKAGE_ENERGY (J),PP0_ENERGY (J)",
     "\"200,17000000%05d,3,%d,%d,%d\\n\", 200 * i, 500 + i, 7000 + 4 * i, 3 * i", "total", 95, ""},
    {"time,cpu:0 W,cores:0 W,gpu:0 W", "\"%d.0000,50.000,30.000,100.000\\n\", i", "total", 3000,
     ""},
    {"Date;Time;Power (W)", "\"31.01.2026;10:00:%02d;12,5\\n\", i", "total", 237.5, ""},
    {"time;watts", "\"%d;1\\302\\240300,25\\n\", i", "total", 24704.75, ""},
    {"TIMESTAMP,POWER.DRAW [W]", "\"1/31/2026 1:00:%02d PM,100\\n\", i", "gpu:0", 1900, ""},
    {"time (days),energy (Wh)", "\"%.9f,%.2f\\n\", 46000 + i / 86400, i / 100", "total", 684, ""},
    {"timestamp, power.draw [W]",
     "\"2026/01/31 10:00:%02d.000, 100 W\\n2026/01/31 10:00:%02d.004, 300 W\\n\", i, i", "gpu:1",
     5700, ""},
};

static void write_case(const struct log_case *log)
{
    assert_shell(0, "awk 'BEGIN { print \"%s\"; for (i = 1; i <= 20; i++) printf %s }' >log",
                 log->heading, log->row);
}

static double joules_in(const char *log, const char *options, const char *channel)
{
    assert_shell(0, "joulemark analyze %s %s -o r.json", log, options);
    load_json("r.json");
    return number_at(sim_path("energy", "%s/value", channel));
}

TEST(each_tools_log_is_recognised)
{
    shell_new_directory();
    for (const struct log_case *log = cases; log < cases + JM_COUNT_OF(cases); log++) {
        write_case(log);
        double joules = joules_in("log", log->options, log->channel);
        assert_within_percent(joules, log->joules, 0.5);
        assert_shell(
            0, "{ printf 'Run 7\\r\\n\\r\\n'; sed 's/$/\\r/' log; } | iconv -t UTF-16 >saved");
        assert_near(joules_in("- <saved", log->options, log->channel), joules, 0);
    }
}

TEST(utf16_survives_split_and_broken_pairs)
{
    /* A pair across the first 16 KiB that are read, each half of one alone, and a zero. */
    static const uint16_t end[] = {0xD83D, 0xDE00, 0xDE00, 0xD83D, 'x', 0, 0xB5};
    enum { BEFORE_END = 8191 };
    static unsigned char bytes[2 * (BEFORE_END + JM_COUNT_OF(end))];
    for (size_t is_big_endian = 0; is_big_endian < 2; is_big_endian++) {
        struct jm_lines lines;
        for (size_t i = 0; i < sizeof bytes / 2; i++) {
            unsigned unit = i == 0 ? 0xFEFF : i < BEFORE_END ? 'a' : end[i - BEFORE_END];
            bytes[2 * i + is_big_endian] = (unsigned char)unit;
            bytes[2 * i + 1 - is_big_endian] = (unsigned char)(unit >> 8);
        }
        assert_int_equal(jm_lines_take(&lines, fmemopen(bytes, sizeof bytes, "r"), "log"), 0);
        assert_int_equal(jm_lines_next(&lines), 1);
        assert_string_equal(lines.line.bytes + BEFORE_END - 2, "a\U0001F600\uFFFD\uFFFDx\u00B5");
        jm_lines_close(&lines);
    }
}

TEST(only_days_that_exist_are_dates)
{
    struct jm_stamp stamp;
    assert_true(jm_stamp_parse(&(struct jm_calendar){0}, "2024-02-29 00:00:01Z", &stamp));
    assert_near(stamp.value, 1709164801, 0);
    assert_true(jm_is_bare_date("1969-12-31"));
    assert_false(jm_is_bare_date("2100-02-29"));
    assert_false(jm_is_bare_date("2026-04-31"));
    assert_false(jm_is_bare_date("2026-13-01"));
    assert_false(jm_is_bare_date("2026-01-00"));
}

TEST(our_own_watch_can_be_read_back)
{
    shell_new_directory();
    assert_shell(0, "joulemark-sim --sockets 1 -- joulemark watch -q -i 50ms -n 10 -o w.csv");
    double joules = joules_in("w.csv", "", "total");
    assert_within_percent(joules, 48 * number_at("seconds/value"), 5);
}

TEST(a_clock_that_steps_is_reported)
{
    shell_new_directory();
    assert_shell(0, "awk 'BEGIN { print \"time,watts\"; for (i = 0; i <= 100; i++) print i - 30 * "
                    "(i > 50) \",10\" }' >log");
    assert_within_percent(joules_in("log", "", "total"), 1000, 0.5);
    assert_contains(shell_output.out, "clock steps back by 30 s");
    assert_shell(0, "awk 'BEGIN { print \"time,watts\"; for (i = 0; i <= 100; i++) print i + 3600 "
                    "* (i > 50) \",10\" }' >log");
    assert_within_percent(joules_in("log", "", "total"), 1000, 2);
    assert_contains(shell_output.out, "1 gap or restart of 3601 s");
}

TEST(sparse_rows_of_an_averaging_sensor_get_a_fair_interval)
{
    shell_new_directory();
    assert_shell(0, "awk 'BEGIN { print \"time,watts\"; for (i = 0; i <= 30; i++) print 60 * i "
                    "\",\" 100 + i * 37 %% 61 }' >log");
    joules_in("log", "--sensor a40", "total");
    assert_holds(quantity_at("energy/total"), 130 * 1800, 20);
}

TEST(a_sharp_step_without_noise_is_not_taken_for_an_average)
{
    shell_new_directory();
    assert_shell(0, "awk 'BEGIN { print \"time,watts\"; for (i = 0; i < 400; i++) print i / 20 "
                    "\",\" (i > 100 && i <= 200 ? 300 : 60) }' >log; echo 5,10 >marks");
    joules_in("log", "--sensor a100 --marks marks", "total");
    assert_holds(quantity_at("regions/marks/energy/total"), 1500, 2);
    assert_lacks(string_at("channels/power/method"), "mean of");
    joules_in("log", "--sensor rtx3090 --marks marks", "total");
    assert_holds(quantity_at("regions/marks/energy/total"), 1500, 5);
    assert_contains(shell_output.out, "do not behave as its model says");
}

TEST(a_long_log_shows_progress_on_a_terminal_only)
{
    shell_needs("script");
    assert_shell(0, "{ echo time,watts; seq -f %%g,60 200000; } >log; joulemark analyze log");
    assert_string_equal(shell_output.err, "");
    /* The bar waits a moment before it shows, and a pipe cannot tell its size. */
    assert_shell(0, "script -qec '{ sleep 0.2; cat log; } | joulemark analyze -' /dev/null");
    assert_contains(shell_output.out, "estimating");
    assert_contains(shell_output.out, "\033[Kjoulemark: -");
}

TEST(what_is_ambiguous_or_too_large_is_refused)
{
    static const char *const refusals[][2] = {
        {"printf '# gpu   pwr  sm\\n# Idx W %%\\n 0 50 1\\n 0 51 1\\n'",
         "line 1: there is no time column"},
        {"printf 'time,watts\\n46000.50000,5\\n46000.50001,5\\n46000.50002,5\\n'",
         "a spreadsheet's days"},
        {"printf 'time,watts\\n1/31/2026 10:00,5\\n1/31/2026 10:00,5\\n1/31/2026 10:01,5\\n'",
         "lost their seconds"},
        {"yes x | tr -d '\\n'", "longer than 1 MiB"},
        {"seq -s, 5000", "more than 4096 columns"},
        {"cat /dev/zero", "not a text file"},
        {"echo time,watts; yes soon,5", "\"soon\" is not a time"},
    };
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(refusals); i++) {
        assert_shell(2, "{ %s; } | joulemark analyze -", refusals[i][0]);
        assert_contains(shell_output.err, refusals[i][1]);
    }
}

/* The joules are the logs' own sums, or their rows added up with the trapezoid rule. */
TEST(logs_from_the_wild)
{
    static const struct {
        const char *path, *options, *channel;
        double joules;
    } logs[] = {{"cpu/energibridge_amd.csv", "", "cpu:0", 9.914},
                {"cpu/power_gadget_mac.csv", "", "total", 144.510},
                {"smi/a100_fast_poll.csv", "", "total", 7248},
                {"smi/v100_fast_poll.csv", "", "total", 6092},
                {"smi/noheader_units_5s.csv", "", "total", 159221},
                {"pmt/w7700_amdsmi.log", "", "total", 1447}};
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(logs); i++)
        assert_within_percent(joules_in(sim_path(shared_data("gpu/logs"), "%s", logs[i].path),
                                        logs[i].options, logs[i].channel),
                              logs[i].joules, 2);
    joules_in(shared_data("gpu/logs/pmt/rtx4000ada_nvml.log"), "", "total");
    assert_near(number_at("regions/marks/calls"), 4, 0);
}

RUN_TESTS(CASE(each_tools_log_is_recognised), CASE(our_own_watch_can_be_read_back),
          CASE(utf16_survives_split_and_broken_pairs), CASE(only_days_that_exist_are_dates),
          CASE(a_clock_that_steps_is_reported),
          CASE(sparse_rows_of_an_averaging_sensor_get_a_fair_interval),
          CASE(a_sharp_step_without_noise_is_not_taken_for_an_average),
          CASE(a_long_log_shows_progress_on_a_terminal_only),
          CASE(what_is_ambiguous_or_too_large_is_refused), CASE(logs_from_the_wild))
