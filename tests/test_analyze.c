/* joulemark analyze, on logs as people save them. */
#include "shell.h"

#include <unistd.h>

/* An A100 that idles at 60 W, and draws 300 W from 2 to 2.3 s and from 4 to 4.4 s. */
static double reading_at(double seconds)
{
    static struct sim_trace trace;
    static const double knots[][2] = {{0, 60}, {2, 300}, {2.3, 60}, {4, 300}, {4.4, 60}};
    struct sim_sensor sensor = {0};
    for (size_t i = trace.count; i < JM_COUNT_OF(knots); i++)
        sim_trace_set(&trace, knots[i][0], knots[i][1]);
    sim_sensor_advance(&sensor, sim_card_find("a100"), &trace, seconds);
    return sensor.usual;
}

/* `row` is given the seconds and the watts. */
static void write_log(const char *heading, const char *row, double time_origin, double time_scale,
                      double power_scale)
{
    struct jm_text log = {0};
    jm_text_add(&log, heading);
    for (int i = 0; i <= 600; i++)
        jm_text_printf(&log, row, time_origin + time_scale * i / 100,
                       power_scale * reading_at(i / 100.0));
    shell_new_directory();
    sim_write(here("log.csv"), "%s", log.bytes);
    sim_write(here("marks.csv"), "start,end\n2,2.3\n4,4.4\n");
    jm_text_free(&log);
}

static void write_smi_log(void)
{
    write_log("timestamp, index, name, power.limit [W], power.draw [W]\n",
              "2026/03/01 23:59:%06.3f, 3, NVIDIA A100-PCIE-40GB, 250.00 W, %.2f W\n", 10, 1, 1);
}

static void assert_kernels_found(const char *log, const char *options)
{
    assert_shell(0, "joulemark analyze %s --marks marks.csv -o r.json %s", log, options);
    load_json("r.json");
    assert_near(number_at("regions/0/calls"), 2, 0);
    assert_holds(quantity_at("regions/0/energy/total"), 210, 6);
    assert_holds(quantity_at("energy/total"), 528, 3);
}

TEST(a_name_column_chooses_the_sensor)
{
    write_smi_log();
    assert_kernels_found("log.csv", "--series s");
    assert_contains(string_at("channels/gpu:3/method"), "lag");
    assert_int_equal(json_array_size(json_at("warnings")), 0);
    assert_contains(shell_output.out, "marks");
    assert_shell(0, "wc -l <s.readings.csv; wc -l <s.updates.csv");
    assert_string_equal(shell_output.out, "602\n61\n");
}

TEST(an_unknown_sensor_gets_a_wide_interval)
{
    write_log("time,power\n", "%.2f,%.2f\n", 0, 1, 1);
    assert_kernels_found("log.csv", "--sensor a100");
    double known = number_at("regions/0/energy/total/uncertainty");
    assert_shell(0, "joulemark analyze log.csv --marks marks.csv -o r.json");
    load_json("r.json");
    assert_holds(quantity_at("regions/0/energy/total"), 210, 40);
    assert_true(number_at("regions/0/energy/total/uncertainty") > 1.5 * known);
    assert_contains(shell_output.out, "--sensor");
}

TEST(plain_tables_come_in_many_forms)
{
    static const struct {
        const char *heading, *row;
        double origin, time_scale, power_scale;
        const char *marks, *options;
    } forms[] = {
        {"t_s\tpower_w\r\n", "%.2f\t%.2f\r\n", -1, 1, 1, "start_s,end_s\n1,1.3\n3,3.4", ""},
        {"\xEF\xBB\xBF\"Time (ms)\";\"Power (mW)\"\n", "\"%.0f\";\"%.0f\"\n", 0, 1000, 1000,
         "start;end\n2000;2300\n4000;4400\n", ""},
        {"# logged by a script\n\n", "%.2f   %.2f\n", 0, 1, 1, "2,2.3\n4,4.4\n", ""},
        {"timestamp,watts\n", "%.0f,%.2f\n", 1772409550000, 1000, 1,
         "start,end\n2026-03-01T23:59:12Z,2026-03-02T00:59:12.3+01:00\n2026-03-01 "
         "23:59:14,2026-03-01 23:59:14.4\n",
         ""},
        {"Time,Power\n", "10:00:%06.3f,%.2f\n", 0, 1, 1,
         "name,start,end\n\"a, \"\"b\"\"\",4,4.4\n\"a, \"\"b\"\"\",10:00:02,10:00:02.3\n", ""},
        {"x,y,z\n", "%.2f,7,%.2f\n", 0, 1, 1, NULL, "--column z --interval 10ms"},
    };
    for (size_t i = 0; i < JM_COUNT_OF(forms); i++) {
        write_log(forms[i].heading, forms[i].row, forms[i].origin, forms[i].time_scale,
                  forms[i].power_scale);
        if (forms[i].marks)
            sim_write(here("marks.csv"), "%s", forms[i].marks);
        assert_kernels_found("--sensor a100 log.csv", forms[i].options);
    }
}

TEST(logs_survive_shells_spreadsheets_and_kills)
{
    static const char *const edits[] = {
        "sed '200i timestamp, index, name, power.limit [W], power.draw [W]' log.csv",
        "sed '150s/[0-9.]* W$/[N\\/A]/; 160s/.*/Unable to determine the device handle/' log.csv",
        "cat log.csv; printf '2026/03/01 23:59:16.010, 3, NVIDIA A100-PCIE-40GB, 250.00 W, 6'",
        "cat log.csv; printf '2026/03/01 23:5'",
        "sed 's/$/\\r/' log.csv | iconv -t UTF-16",
        "sed 's/, /;/g; 1!s/\\./,/g' log.csv",
        "echo 'Power of run 7'; echo; cat log.csv",
        "sed 1d log.csv | cut -d, -f1-3,5"};
    write_smi_log();
    for (size_t i = 0; i < JM_COUNT_OF(edits); i++) {
        assert_shell(0, "(%s) >edited.csv", edits[i]);
        assert_kernels_found("- <edited.csv", "");
    }
}

TEST(cards_are_kept_apart_and_added_up)
{
    write_log(
        "timestamp, uuid, power.draw [W], power.draw.instant [W]\n",
        "%1$.2f, GPU-a, [N/A], %2$.2f\n%1$.2f, GPU-b, 50, [N/A]\n%1$.2f, GPU-c, [N/A], [N/A]\n", 0,
        1, 1);
    assert_shell(0, "joulemark analyze log.csv --sensor a100 -o r.json");
    load_json("r.json");
    assert_holds(quantity_at("energy/gpu:0"), 528, 10);
    assert_holds(quantity_at("energy/gpu:1"), 300, 3);
    assert_true(json_is_null(json_at("energy/gpu:2/value")));
    assert_string_equal(string_at("energy/total/flags/0"), "partial");
}

TEST(columns_that_may_overlap_are_not_added)
{
    write_log("time,core_w,package_w\n", "%.2f,20,%.2f\n", 0, 1, 1);
    assert_shell(0, "joulemark analyze log.csv -o r.json");
    load_json("r.json");
    assert_contains(string_at("energy/total/remedy"), "--column");
    assert_holds(quantity_at("energy/core_w"), 120, 6);
}

TEST(a_running_total_of_energy_is_a_counter)
{
    write_log("time,energy [J]\n", "%1$.2f,%1$.2f\n", 100, 1, 1);
    assert_shell(0, "joulemark analyze log.csv -o r.json");
    load_json("r.json");
    assert_within_percent(number_at("energy/total/value"), 6, 0.5);
    assert_int_equal(json_array_size(json_at("energy/total/flags")), 0);
}

TEST(marks_may_overlap_or_leave_the_log)
{
    write_smi_log();
    sim_write(here("marks.csv"),
              "name,start,end\nall,1,5\nsecond,4,4.4\nlate,5.5,9\nabsent,20,21\n");
    assert_shell(0, "joulemark analyze log.csv --marks marks.csv -o r.json");
    load_json("r.json");
    assert_holds(quantity_at("regions/second/energy/total"), 120, 8);
    assert_within_percent(number_at("regions/all/energy/total/value"), 408, 3);
    assert_contains(shell_output.out, "shared");
    assert_contains(shell_output.out, "gap");
    assert_true(json_is_null(json_at("regions/absent/energy/total/value")));
}

TEST(marks_come_as_spreadsheets_save_them)
{
    static const char *const same[] = {
        "My marks\n\nName;Start;End\nk;2;2,3\nk;4;4,4\n;;\n",
        "name,start,end\n-,ms,ms\nk,2000,2300\nk,4000,4400\n",
        "name,start,end\nk,2000 ms,2.3 s\nk,4000 ms,4400 ms\n",
        "name,start (us),end (us)\nk,\"2,000,000\",\"2,300,000\"\nk,\"4,000,000\",\"4,400,000\"\n",
        "name,start,end\nk,2,2.3\nk,4,4.4\nTotal,6,6.7\n",
        "name,start,end\nk,2,2.3\nname,start,end\nk,4,4.4\n"};
    static const char *const refused[][2] = {
        {"start_ms,end_ms\n\"2,000\",\"2,300\"\n", "may group thousands"},
        {"start,end\n59:12.0,59:12.3\n", "has no hour"},
        {"name,start,end\nk,2,2.3\nk,4,\n", "line 3: the mark has no end"}};
    write_smi_log();
    for (size_t i = 0; i < JM_COUNT_OF(same); i++) {
        sim_write(here("marks.csv"), "%s", same[i]);
        assert_kernels_found("log.csv", "");
        assert_int_equal(json_array_size(json_at("regions")), 1);
    }
    for (size_t i = 0; i < JM_COUNT_OF(refused); i++) {
        sim_write(here("marks.csv"), "%s", refused[i][0]);
        assert_shell(2, "joulemark analyze log.csv --marks marks.csv");
        assert_contains(shell_output.err, refused[i][1]);
    }
    sim_write(here("marks.csv"), "name,start,end\nk,2,2.3\nk,4,4.4\ntotal,2,4.4\n");
    assert_shell(0, "joulemark analyze log.csv --marks marks.csv -o r.json");
    load_json("r.json");
    assert_near(number_at("regions/total/seconds/value"), 2.4, 1e-6);
}

TEST(a_quoted_name_may_span_lines)
{
    write_smi_log();
    sim_write(here("marks.csv"), "name,start,end\n\"first\na much longer second line\",2,2.3\n");
    assert_shell(0, "joulemark analyze log.csv --marks marks.csv -o r.json");
    load_json("r.json");
    assert_string_equal(string_at("regions/0/name"), "first\na much longer second line");
}

TEST(a_hole_in_the_log_is_not_bridged)
{
    write_smi_log();
    assert_shell(0, "sed 150,500d log.csv | joulemark analyze - --marks marks.csv -o r.json");
    load_json("r.json");
    assert_true(json_is_null(json_at("regions/0/energy/total/value")));
    assert_contains(shell_output.out, "gap");
}

TEST(bad_input_names_its_cause)
{
    static const char *const cases[][2] = {
        {"joulemark analyze absent.csv", "cannot read absent.csv"},
        {": >x; joulemark analyze x", "x is empty"},
        {"printf 'timestamp, temperature.gpu\\n1, 40\\n' | joulemark analyze -", "no power column"},
        {"printf '55.1\\n56\\n' | joulemark analyze -", "--interval"},
        {"sed 1d log.csv | joulemark analyze -", "several columns of watts"},
        {"head -2 log.csv | joulemark analyze -", "one moment only"},
        {"printf 'time,power\\nmonday,5\\ntuesday,6\\n' | joulemark analyze -",
         "line 2: \"monday\" is not a time"},
        {"printf 'time,power\\n1,0\\n2,0\\n' | joulemark analyze -", "every reading is 0 W"},
        {"gzip <log.csv | joulemark analyze -", "compressed"},
        {"joulemark analyze log.csv --column watts", "no column \"watts\""},
        {"joulemark analyze log.csv --sensor voodoo", "\"voodoo\""},
        {"joulemark analyze log.csv --interval 0", "above 0"},
        {"printf 'start,end\\n3,2\\n' | joulemark analyze log.csv --marks -",
         "line 2: the mark ends before it starts"},
        {"printf 'a,b\\n3,4\\n' | joulemark analyze log.csv --marks -", "start and end"},
        {"printf 'start,end\\n3602,3603\\n' | joulemark analyze log.csv --marks -", "time zone"},
        {"cp log.csv log.txt; joulemark analyze log.txt -o ./log.txt", "one of the inputs"},
    };
    write_smi_log();
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        assert_shell(2, "%s", cases[i][0]);
        assert_contains(shell_output.err, cases[i][1]);
    }
}

TEST(a_waveform_from_a_log)
{
    static struct sim_trace trace;
    struct sim_sensor sensor = {0};
    struct jm_text log = {0}, marks = {0};
    uint64_t random = 1;
    sim_trace_set(&trace, 0, 60);
    for (int call = 0; call < 200; call++) {
        double begin = 1 + 0.1 * call + 0.05 * sim_uniform(&random);
        sim_trace_set(&trace, begin, 350);
        sim_trace_set(&trace, begin + 0.02, 150);
        sim_trace_set(&trace, begin + 0.04, 60);
        jm_text_printf(&marks, "kernel,%.6f,%.6f\n", begin, begin + 0.04);
    }
    for (int row = 0; row < 3000; row++) {
        sim_sensor_advance(&sensor, sim_card_find("a100"), &trace, row * 0.0073);
        jm_text_printf(&log, "%.4f,%.2f\n", row * 0.0073, sensor.usual);
    }
    shell_new_directory();
    sim_write(here("log.csv"), "%s", log.bytes);
    sim_write(here("marks.csv"), "start-up,0.1,0.2\n%s", marks.bytes);
    jm_text_free(&log);
    jm_text_free(&marks);
    assert_shell(0, "joulemark analyze log.csv --marks marks.csv --sensor a100 --waveform w.csv "
                    "--waveform-of kernel -o r.json");
    load_json("r.json");
    assert_within_percent(number_at("waveforms/kernel/watts/15"), 350, 5);
    assert_within_percent(number_at("waveforms/kernel/watts/45"), 150, 5);
    assert_contains(contents_of("w.csv"), "seconds,watts,uncertainty\n0.000333");
    assert_shell(
        2, "joulemark analyze log.csv --marks marks.csv --waveform w.csv --waveform-of absent");
    assert_shell(2, "joulemark analyze log.csv --waveform w.csv");
}

/* The meter's joules for the kernels, at the gain that the card shows under a steady load. */
TEST(recordings_with_an_external_meter)
{
    static const struct {
        const char *name, *card;
        double joules, percent;
    } cases[] = {{"a100_square", "a100", 76 * 10.03 * 0.948, 5},
                 {"a100_step", "a100", 1187.91 * 0.9479, 1},
                 {"rtx3090_step", "rtx3090", 2578.00 * 0.9512, 1},
                 {"k40m_step", "k40", 595.15 * 1.0312, 1},
                 {"rtx3090_square", "rtx3090", 80 * 22.07 * 0.9512, 0}};
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        const char *directory = sim_path(shared_data("gpu/truth"), "%s", cases[i].name);
        assert_shell(0,
                     "joulemark analyze '%s/sensor.csv' --marks '%s/kernels.csv' --sensor %s "
                     "--waveform w.csv -o r.json",
                     directory, directory, cases[i].card);
        load_json("r.json");
        if (cases[i].percent > 0) {
            assert_within_percent(number_at("regions/0/energy/total/value"), cases[i].joules,
                                  cases[i].percent);
            if (i == 0)
                assert_holds(quantity_at("regions/0/energy/total"), cases[i].joules, 5);
        } else {
            assert_holds(quantity_at("regions/0/energy/total"), cases[i].joules, 200);
            assert_string_equal(string_at("regions/0/energy/total/flags/0"), "below-resolution");
            assert_contains(shell_output.out, "so only the mean is known");
        }
    }
}

static void analyse_recording(const char *name, const char *sensor)
{
    const char *directory = shared_data(name);
    assert_shell(0,
                 "joulemark analyze '%s/sensor.csv' --marks '%s/marks.csv' --sensor %s -o r.json",
                 directory, directory, sensor);
    load_json("r.json");
}

TEST(real_power_that_the_marks_do_not_explain)
{
    shell_new_directory();
    analyse_recording("gpu/hard/rtx3090_square_h100", "h100");
    assert_holds(quantity_at("energy/total"), 2685.3, 40);
    assert_holds(quantity_at("regions/kernel/energy/total"), 1751.8, 100);
    analyse_recording("gpu/hard/w7700_ampere", "rtx3090");
    assert_holds(quantity_at("regions/run/energy/total"), 900.26, 1);
    /* The same card's instant column gives 900 J. */
    analyse_recording("gpu/hard/rtx4000ada_average", "ada");
    assert_holds(quantity_at("regions/run/energy/total"), 900, 15);
}

/* The reference is good to 0.1 J. */
TEST(real_rapl_beside_a_meter)
{
    shell_new_directory();
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        analyse_recording(is_sparse ? "cpu/truth/rapl_icelake_106ms" : "cpu/truth/rapl_icelake_5ms",
                          "rapl");
        struct jm_quantity stream = quantity_at("regions/stream/energy/total"),
                           pause = quantity_at("regions/pause/energy/total");
        assert_near(stream.value, 64.8, 0.1 + stream.uncertainty);
        assert_near(pause.value, 14.13, 0.1 + pause.uncertainty);
        assert_true(pause.uncertainty < (is_sparse ? 1.2 : 0.15));
    }
}

RUN_TESTS(CASE(a_name_column_chooses_the_sensor), CASE(an_unknown_sensor_gets_a_wide_interval),
          CASE(plain_tables_come_in_many_forms), CASE(logs_survive_shells_spreadsheets_and_kills),
          CASE(cards_are_kept_apart_and_added_up), CASE(columns_that_may_overlap_are_not_added),
          CASE(a_running_total_of_energy_is_a_counter), CASE(marks_may_overlap_or_leave_the_log),
          CASE(marks_come_as_spreadsheets_save_them), CASE(a_quoted_name_may_span_lines),
          CASE(a_hole_in_the_log_is_not_bridged), CASE(bad_input_names_its_cause),
          CASE(a_waveform_from_a_log), CASE(recordings_with_an_external_meter),
          CASE(real_power_that_the_marks_do_not_explain), CASE(real_rapl_beside_a_meter))
