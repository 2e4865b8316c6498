/* The total of a log with several hosts, a column that fails, or an unusual unit or counter. */
#include "shell.h"

struct log {
    const char *heading;
    const char *row; /* the arguments of awk's printf, for `i` from 0 to 100 */
    double joules;
    const char *said; /* in the interpretation or a warning; NULL for nothing in particular */
    const char *options;
    bool is_partial;
};

static void write_log(const struct log *log, int last_row)
{
    sim_write(
        here("make.awk"),
        "function min(a, b) { return a < b ? a : b }\n"
        "function signed(n, bits) { return (n + 2 ^ (bits - 1)) %% 2 ^ bits - 2 ^ (bits - 1) }\n"
        "BEGIN { print \"%s\"; for (i = 0; i <= %d; i++) printf %s }",
        log->heading, last_row, log->row);
    assert_shell(0, "awk -f make.awk >log");
}

static bool is_said(const char *text)
{
    static const char *const lists[] = {"interpretation", "warnings"};
    for (size_t l = 0; l < JM_COUNT_OF(lists); l++) {
        for (size_t i = 0; i < json_array_size(json_at(lists[l])); i++) {
            if (strstr(json_string_value(json_array_get(json_at(lists[l]), i)), text))
                return true;
        }
    }
    return false;
}

/* Nothing may be said of a fault that the log does not have. */
static void check_log(const struct log *log)
{
    static const char *const faults[] = {"not used as the total", "unlike", "could not be read"};
    if (shell("joulemark analyze log %s -o r.json", log->options ? log->options : "") != 0)
        fail_msg("%s, %s: %s", log->heading, log->row, shell_output.err);
    load_json("r.json");
    bool is_right =
        fabs(json_number_value(json_at("energy/total/value")) / log->joules - 1) <= 0.005 &&
        (strstr(shell_output.out, "partial") != NULL) == log->is_partial &&
        (!log->said || is_said(log->said));
    for (size_t i = 0; i < JM_COUNT_OF(faults); i++)
        is_right &= !is_said(faults[i]) || (log->said && strstr(log->said, faults[i]));
    if (!is_right)
        fail_msg("%s, %s should give %g J: %s", log->heading, log->row, log->joules,
                 shell_output.out);
    if (log->is_partial)
        assert_string_equal(string_at("energy/total/flags/0"), "partial");
}

static void check_logs(const struct log *logs, size_t count)
{
    shell_new_directory();
    for (const struct log *log = logs; log < logs + count; log++) {
        write_log(log, 100);
        check_log(log);
    }
}

#define CHECK_LOGS(...)                                                                            \
    static const struct log logs[] = {__VA_ARGS__};                                                \
    check_logs(logs, JM_COUNT_OF(logs))

/* So many rows at each moment. */
#define ONE(a) "\"%d," a "\\n\", i"
#define TWO(a, b) "\"%d," a "\\n%d," b "\\n\", i, i"
#define THREE(a, b, c) "\"%d," a "\\n%d," b "\\n%d," c "\\n\", i, i, i"
#define FOUR(a, b, c, d) "\"%d," a "\\n%d," b "\\n%d," c "\\n%d," d "\\n\", i, i, i, i"

#define POOL "gke-production-cluster-gpu-pool-a100-80gb-highmem-"

TEST(a_host_is_held_against_its_own_parts)
{
    CHECK_LOGS(
        {"time,host,gpu,gpu_w,node_w",
         FOUR("a,0,150,400", "a,1,150,400", "b,0,150,500", "b,1,150,500"), .joules = 90000},
        {"time,host,gpu,gpu_w,node_w", TWO(POOL "a,0,300,400", POOL "b,0,300,500"),
         .joules = 90000},
        {"time,chassis,gpu_w,node_w", TWO("a,300,400", "b,300,500"), .joules = 90000},
        {"time,node1_gpu_w,node1_w,node2_gpu_w,node2_w", ONE("300,400,300,500"), .joules = 90000},
        {"time,host,gpu_w,node_w", TWO("a,300,100", "b,300,500"), 80000,
         "a/node_w is not used as the total, since it reads 100 W, which is less than the 300 W",
         .is_partial = true});
}

TEST(each_host_adds_its_own_total)
{
    CHECK_LOGS({"time,node1_cpu_w,node1_total_w,node2_cpu_w,node2_total_w", ONE("30,50,30,60"),
                11000, .said = "is node1_total_w + node2_total_w"},
               {"time,node1_cpu_w,node1_total_w", ONE("30,50"), .joules = 5000},
               {"time,cpu_host1_w,total_host1_w,cpu_host2_w,total_host2_w", ONE("30,50,30,60"),
                .joules = 11000},
               {"time,node1_cpu_w,node1_total_w,node2_cpu_w,node2_total_w,total_w",
                ONE("30,50,30,60,110"), 11000, .said = "is total_w"},
               {"time,node1_gpu0_w,node1_gpu1_w,node1_total_gpu_w,node2_gpu0_w", ONE("30,50,80,60"),
                .joules = 14000},
               {"time,node1_cpu_w,node1_w,node2_w", ONE("30,300,500"), .joules = 80000},
               {"time,node0_cpu_w,node1_cpu_w,gpu_w", ONE("30,50,100"), .joules = 18000},
               {"time,host,metric,value", THREE("a,cpu_w,20", "a,gpu_w,50", "b,cpu_w,40"),
                .joules = 11000});
}

TEST(a_host_without_a_total_adds_its_parts_and_is_flagged)
{
    CHECK_LOGS(
        {"time,host,metric,value", THREE("a,cpu_w,20", "a,total_w,50", "b,cpu_w,40"), 9000,
         "the host of b/cpu_w", .is_partial = true},
        {"time,host,metric,value", THREE("a,gpu_w,20", "a,node_w,50", "b,gpu_w,40"), 9000,
         .is_partial = true},
        {"time,host,cpu_w,total_w", TWO("a,20,50", "b,40,N/A"), 9000, .is_partial = true},
        {"time,host,cpu_w,total_w", TWO("a,20,50", "b,N/A,N/A"), 5000, .is_partial = true},
        {"time,node1_cpu_w,node1_total_w,node2_cpu_w", ONE("20,50,40"), 9000, .is_partial = true},
        {"time,host,metric,value", THREE("a,cpu_w,20", "a,total_w,50", "b,cpu_w,40"), 6000,
         .options = "--column cpu_w"});
}

/* A power of 100 W, and beside it this. */
#define BESIDE(cell) "\"%d,100,%s\\n\", i, (" cell ")"

TEST(a_column_that_fails_gives_way_to_one_that_does_not)
{
    CHECK_LOGS(
        {"time,power_w,energy_j", BESIDE("i < 60 ? 1000 + 100 * i : \"N/A\""), 10000,
         .said = "from 0 to 59 s after the first row, unlike \"power_w\""},
        {"time,power_w,energy_j", BESIDE("i < 60 ? 1000 + 100 * i : \"N/A\""), 5900,
         .options = "--column energy_j"},
        {"time,power_w,energy_j", BESIDE("i < 20 ? \"\" : 100 * i"), 10000, .said = "unlike"},
        {"time,power_w,energy_j", BESIDE("i < 20 ? 0 : 1e6 + 100 * i"), 10000, .said = "unlike"},
        {"time,power_w,energy_j", BESIDE("1000 + 100 * min(i, 88)"), 10000,
         .said = "stops counting 88 s after the first row, unlike"},
        {"time,power_w,energy", BESIDE("100000 * min(i, 30)"), 10000, .said = "unlike"},
        {"time,power_w,energy_j", BESIDE("100 * (i < 50 ? min(i, 40) : i - 10)"), 10000,
         .said = "unlike"},
        {"time,power_w,energy_j", BESIDE("i < 90 ? 1000 + 100 * i : 0"), 10000, .said = "unlike"},
        {"time,power.draw [W],power.draw.instant [W]", BESIDE("i < 60 ? 100 : \"N/A\""), 10000,
         .said = "unlike"},
        {"time,gpu,power_w,energy_j",
         "\"%d,0,100,%d\\n%d,1,300,%d\\n\", i, 100 * i, i, 300 * min(i, 90)", 40000,
         .said = "\"energy_j\" of 1 stops counting 90 s after the first row, unlike"});
}

TEST(a_counter_that_is_only_slow_or_at_rest_is_kept)
{
    static const char KEPT[] = "in place of \"power_w\"";
    CHECK_LOGS(
        {"time,power_w,energy_j", BESIDE("100 * (i < 50 ? min(i, 40) : i)"), 10000, .said = KEPT},
        {"time,power_w,energy_j", BESIDE("400 * int(i / 4)"), 10000, .said = KEPT},
        {"time,power_w,energy_j", BESIDE("105 * int(i / 1.05)"), 10000, .said = KEPT},
        {"time,power_w,energy_j", "\"%d,%d,%d\\n\", i, i < 80 ? 100 : 0, 100 * min(i, 80)", 8000,
         .said = KEPT},
        {"time,power_w,energy_j", "\"%d,%d,%d\\n\", i, i < 80 ? 100 : 2, 100 * min(i, 80)", 8000,
         .said = KEPT},
        {"time,power_w,energy_j", "\"%d,%s,%d\\n\", i, i < 60 ? 100 : \"N/A\", 100 * i", 10000,
         .said = KEPT});
}

TEST(a_row_without_its_energy_is_a_gap)
{
    CHECK_LOGS({"time,power_w,energy_j", BESIDE("i < 70 || i > 80 ? 100 + sin(i * i) : \"N/A\""),
                9000, .said = "1 gap or restart of 11 s"},
               {"time,delta_j", "\"%d,%s\\n\", i, i % 40 == 1 ? \"\" : 100", 9800,
                .said = "3 gaps or restarts of 3 s"});
}

/* Spare columns are not read to the end of a long log. */
TEST(a_counter_may_fail_late_in_a_long_log)
{
    struct log log = {"time,power_w,energy_j", BESIDE("100 * min(i, 66000)"), 7e6,
                      .said = "unlike"};
    shell_new_directory();
    write_log(&log, 70000);
    check_log(&log);
}

TEST(an_energy_per_time_is_a_power)
{
    CHECK_LOGS({"time,kWh/h", ONE("0.1"), 10000, .said = "as power in kW"},
               {"time,energy (Wh / min)", ONE("2"), .joules = 12000},
               {"time,energy [kJ/s]", ONE("0.1"), .joules = 10000},
               {"time,load (MWh/h)", ONE("0.001"), .joules = 100000},
               {"time,joules per second", ONE("100"), 10000, .said = "as power in W"},
               {"time,power", ONE("0.1 kJ/s"), .joules = 10000},
               {"time,power", ONE("0.1"), 10000, .options = "--unit kWh/h"},
               {"time,energy/J", "\"%d,%d\\n\", i, 100 * i", 10000, .said = "running total"});
}

TEST(an_option_that_is_not_taken_is_refused_before_other_advice)
{
    struct log log = {"time,kWh", "\"%d,%.4f\\n\", i, 0.1 + sin(i * i) / 1e3", 10000,
                      .options = "--column kWh --unit kW"};
    shell_new_directory();
    write_log(&log, 100);
    assert_shell(2, "joulemark analyze log --kind power --unit kW");
    assert_contains(shell_output.err, "--column kWh --unit W");
    check_log(&log);
}

#define COUNT(count) "\"%d,%.0f\\n\", i, (" count ")"

TEST(a_signed_counter_wraps)
{
    CHECK_LOGS({"time,energy_uj", COUNT("signed(1e8 * i, 32)"), 10000, .said = "wraps at 4294.9"},
               {"time,energy_mj", COUNT("signed(2.145e9 + 1e5 * i, 32)"), .joules = 10000},
               {"time,energy_j", COUNT("signed(1000 * i, 16)"), 100000, .options = "--wrap 65536"},
               {"time,energy_uj", COUNT("i == 50 ? -999 : (1e8 * i + 3e9) % 2 ^ 32"), 10000,
                .said = "1 cell could not be read"},
               {"time,energy_j", COUNT("-100 * i"), 10000, .options = "--unit -J"});
    struct log log = {"time,energy_uj", COUNT("-2e9 + 1e7 * i"), 1000,
                      .options = "--wrap 4294967296"};
    write_log(&log, 100);
    assert_shell(2, "joulemark analyze log");
    assert_contains(shell_output.err, log.options);
    check_log(&log);
}

TEST(turbostat_needs_no_column_for_the_cpu)
{
    CHECK_LOGS(
        {"", "\"PkgWatt\\tRAMWatt\\n37.5\\t2.5\\n18.4\\t1\\n18.1\\t1.5\\n\"", 4040,
         .options = "--interval 1"},
        {"", "\"PkgWatt\\n40.1\\n39.9\\n\"", 4050, .options = "--interval 1"},
        {"", "\"Busy%%\\tPkgWatt\\n2.2\\t40\\n1.8\\t25\\n2.8\\n7.0\\n0.9\\n4.8\\t15\\n0.5\\n\"",
         4040, .options = "--interval 1"},
        {"", "\"Time_Of_Day_Seconds\\tPkg_J\\n%d.9\\t40\\n%d.8\\t25\\n\", 19e8 + i, 19e8 + i",
         .joules = 4040},
        {"Time_Of_Day_Seconds\\tPkgWatt", "\"%d.5\\t40\\n\", 19e8 + i", .joules = 4040},
        {"PkgWatt", "\"40\\n\"", 4040, .options = "--interval 1"},
        {"", "\"%s40\\n\", i % 5 ? \"\" : \"PkgWatt\\n\"", 4040, "as --Summary writes",
         .options = "--interval 1"});
}

#define EVENT(joules, name) " %d.000000000 " joules ".00 Joules power/energy-" name "/\\n"

TEST(perf_may_group_thousands_and_repeat_an_event)
{
    CHECK_LOGS(
        {"", "\" %d.000000000  1 979,20 Joules power/energy-pkg/\\n\", 10 * i + 10",
         .joules = 101 * 1979.2},
        {"", "\" %d.000000000 S0 1  1 979,20 Joules power/energy-pkg/\\n\", 10 * i + 10",
         .joules = 101 * 1979.2},
        {"", "\"%d.000000000,979,20,Joules,power/energy-pkg/\\n\", 10 * i + 10",
         .joules = 101 * 979.2},
        {"",
         "\"" EVENT("100", "pkg") EVENT("20", "ram") EVENT("100", "pkg") "\", i + 1, i + 1, i + 1",
         12120, .said = "counted once"},
        {"",
         "\"" EVENT(
             "100",
             "pkg") "%s\", i + 1, i < 100 ? \"\" : \" 10 100,00 Joules power/energy-pkg/\\n\"",
         10100, .said = "101 rows"});
}

#define CODECARBON "timestamp,run_id,duration,energy_consumed"

/* The row of a run at 360 W, written at that time. */
#define FLUSH(time, duration)                                                                      \
    "\"%d,r,%d,%.4f\\n\", 19e8 + (" time "), " duration ", (" duration ") / 1e4"

TEST(a_flushed_run_counts_once_in_any_order)
{
    CHECK_LOGS({CODECARBON, FLUSH("i", "1 + i"), .joules = 101 * 360},
               {CODECARBON, FLUSH("100 - i", "101 - i"), .joules = 101 * 360},
               {CODECARBON, FLUSH("i * 37 % 101", "1 + i * 37 % 101"), .joules = 101 * 360},
               {CODECARBON, FLUSH("i", "1 + i % 60"), .joules = 101 * 360},
               {CODECARBON, FLUSH("100 - i", "1 + (100 - i) % 60"), .joules = 101 * 360});
}

#define RAPL "%d,node_rapl_package_joules_total,%s%d\\n%d,node_rapl_dram_joules_total,%s%d\\n"
#define RAPL_COUNTS(label) "i, \"" label "\", 100 * i, i, \"" label "\", 20 * i"

TEST(a_processor_and_a_card_are_not_one_sensor)
{
    CHECK_LOGS(
        {"time,__name__,value", "\"" RAPL "\", " RAPL_COUNTS(""), .joules = 12000},
        {"time,__name__,gpu,value",
         "\"" RAPL
         "%d,DCGM_FI_DEV_POWER_USAGE,0,300\\n%d,DCGM_FI_DEV_POWER_USAGE,1,200\\n\", " RAPL_COUNTS(
             ",") ", i, i",
         .joules = 62000},
        {"time,DCGM_FI_DEV_POWER_USAGE,package_energy_j", BESIDE("100 * i"), .joules = 20000},
        {"time,power.draw [W],cpu_energy_uj", BESIDE("i \"00000000\""), .joules = 20000},
        {"time,cpu_power_w,DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", BESIDE("3e5 * i"),
         .joules = 40000},
        {"time,gpu,power.draw [W],package_w", TWO("0,300,100", "1,200,100"), .joules = 60000},
        {"time,power.draw [W],energy_j", BESIDE("100 * i"), 10000, .said = "in place of"},
        {"time,power.draw [W],gpu_energy_uj", BESIDE("i \"00000000\""), 10000,
         .said = "in place of"});
    struct log log = {"time,power.draw,energy_uj", BESIDE("i \"00000000\""), 20000,
                      .options = "--sum energy_uj,power.draw"};
    write_log(&log, 100);
    assert_shell(2, "joulemark analyze log");
    assert_contains(shell_output.err, log.options);
    check_log(&log);
}

TEST(rows_that_hold_others_are_not_added_to_them)
{
    static const char SUM[] = "the sum of the others";
    CHECK_LOGS(
        {"time,device,watts",
         FOUR("intel-rapl:0,100", "intel-rapl:0:0,70", "intel-rapl:1,90", "intel-rapl:1:0,5"),
         19000, .said = "named as parts"},
        {"time,device,watts", TWO("intel-rapl:0,100", "intel-rapl:0:0,20"), 12000,
         .options = "--sum watts"},
        {"time,device,watts", TWO("intel-rapl:1,100", "intel-rapl:10,20"), .joules = 12000},
        {"time,host,watts", THREE("node1,600", "node2,100", "cluster,703"), 70000, .said = SUM},
        {"time,host,watts", THREE("node1,600", "node2,100", "rack1,703"), 70000, .said = SUM},
        {"time,host,energy_j",
         "\"%d,n1,%d\\n%d,n2,%d\\n%d,rack,%d\\n\", i, 9e5 + 600 * i, i, 100 * i, i, 700 * i", 70000,
         .said = SUM},
        {"time,host,watts", THREE("node1,600", "node2,100", "node3,700"), .joules = 140000},
        {"time,host,watts", THREE("node1,600", "node2,1", "login,600"), .joules = 120100},
        {"time,host,watts", THREE("web1,600", "web2,100", "db,700"), 140000,
         .said = "--where host=db"});
}

TEST(some_metrics_may_be_of_one_card_only)
{
    CHECK_LOGS({"time,__name__,gpu,value",
                FOUR("power_w,0,300", "power_w,1,200", "limit,0,400", "fan,0,30"),
                .joules = 50000});
}

TEST(whole_lines_may_be_quoted)
{
    CHECK_LOGS({"\\\"time,power_w\\\"", "\"\\\"%d,100.5\\\"\\n\", i", .joules = 10050},
               {"\\\"power, W\\\"", "\"\\\"12,5\\\"\\n\"", 1250, .options = "--interval 1"});
}

TEST(rocm_smi_has_an_energy_counter)
{
    CHECK_LOGS({"",
                "\"%d\\ndevice,Energy counter,Accumulated Energy "
                "(uJ)\\ncard0,7,%.1f\\ncard1,7,%.1f\\n\\n\", 19e8 + i, 1e10 + 3e8 * i, 1e8 * i",
                .joules = 40000});
}

TEST(no_column_is_advised_where_none_would_do)
{
    shell_new_directory();
    write_log(&(struct log){"", "\"%d INFO power=298.5W\\n\", 19e8 + i", .joules = 0}, 100);
    assert_shell(2, "joulemark analyze log");
    assert_contains(shell_output.err, "power=298.5W");
    assert_null(strstr(shell_output.err, "--column"));
}

RUN_TESTS(CASE(a_host_is_held_against_its_own_parts), CASE(each_host_adds_its_own_total),
          CASE(a_host_without_a_total_adds_its_parts_and_is_flagged),
          CASE(a_column_that_fails_gives_way_to_one_that_does_not),
          CASE(a_counter_that_is_only_slow_or_at_rest_is_kept),
          CASE(a_row_without_its_energy_is_a_gap), CASE(a_counter_may_fail_late_in_a_long_log),
          CASE(an_energy_per_time_is_a_power),
          CASE(an_option_that_is_not_taken_is_refused_before_other_advice),
          CASE(a_signed_counter_wraps), CASE(turbostat_needs_no_column_for_the_cpu),
          CASE(perf_may_group_thousands_and_repeat_an_event),
          CASE(a_flushed_run_counts_once_in_any_order),
          CASE(a_processor_and_a_card_are_not_one_sensor),
          CASE(rows_that_hold_others_are_not_added_to_them),
          CASE(some_metrics_may_be_of_one_card_only), CASE(whole_lines_may_be_quoted),
          CASE(rocm_smi_has_an_energy_counter), CASE(no_column_is_advised_where_none_would_do))
