/* joulemark run and joulemark sensors, as real processes. */
#include "shell.h"

#include <unistd.h>

TEST(help_and_mistakes)
{
    shell_new_directory();
    assert_shell(0, "joulemark --version");
    assert_string_equal(shell_output.out, "joulemark " JOULEMARK_VERSION "\n");
    assert_shell(0, "joulemark --help && joulemark run --help && joulemark sensors -h && joulemark "
                    "help analyze");
    assert_contains(shell_output.out, "--udev-rule");
    assert_shell(2, "joulemark gzip");
    assert_contains(shell_output.err, "joulemark run -- gzip");
    assert_shell(125, "joulemark run --colour -- true");
    assert_contains(shell_output.err, "--colour is not an option");
    assert_shell(125, "joulemark run -o");
    assert_contains(shell_output.err, "-o needs a value");
    assert_shell(125, "joulemark run");
    assert_shell(2, "joulemark sensors --channels gup");
}

TEST(the_childs_status_and_streams_are_its_own)
{
    shell_new_directory();
    assert_shell(43, "echo in | joulemark run -q -o r.json sh -c 'cat; echo err >&2; exit 43'");
    assert_string_equal(shell_output.out, "in\n");
    assert_string_equal(shell_output.err, "err\n");
    load_json("r.json");
    assert_near(number_at("exit_status"), 43, 0);
    assert_string_equal(string_at("command/1"), "-c");
    assert_true(number_at("peak_memory_bytes/value") > 100000);
    assert_true(json_is_null(json_at("energy/total/value")));
    assert_shell(137, "joulemark run -- sh -c 'kill -9 $$'");
    assert_shell(127, "joulemark run -- no-such-program");
    assert_contains(shell_output.err, "command not found");
    assert_shell(126, "touch plain && joulemark run -- ./plain");
    assert_shell(5, "env --ignore-signal=CHLD joulemark run -- sh -c 'exit 5'");
}

TEST(the_child_inherits_nothing_of_ours)
{
    static const char probe[] =
        "sh -c 'ls /proc/$$/fd; grep -E \"^Sig(Blk|Ign)\" /proc/self/status'";
    shell_new_directory();
    assert_shell(0,
                 "%s >bare; TMPDIR=$PWD joulemark-sim --sockets 1 -- env --default-signal=INT "
                 "joulemark run -- %s >measured; cmp bare measured",
                 probe, probe);
    assert_shell(0, "ls");
    assert_string_equal(shell_output.out, "bare\nmeasured\n");
}

TEST(a_signal_reaches_the_child_and_the_report_is_still_written)
{
    shell_new_directory();
    assert_shell(
        143,
        "mkfifo ready; joulemark run -o r.json -- sh -c 'echo $$ >ready; exec sleep 60' & read "
        "child <ready; "
        "kill -TERM $!; wait $!; status=$?; kill -0 $child 2>/dev/null && exit 1; exit $status");
    load_json("r.json");
    assert_near(number_at("exit_status"), 143, 0);
}

TEST(nothing_runs_if_its_report_would_be_lost_or_a_channel_is_missing)
{
    static const char *const cases[][2] = {{"-o missing/r.json", "directory missing"},
                                           {"-o r.pdf", "names no format"},
                                           {"-o .", "cannot write"},
                                           {"--columns tiem", "\"tiem\""},
                                           {"--series missing/s", "missing/s.readings.csv"},
                                           {"--require gpu", "cannot measure gpu"},
                                           {"--require gup", "\"gup\""},
                                           {"--watts-per-core lots", "\"lots\""}};
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        assert_shell(125, "joulemark run %s -- touch ran", cases[i][0]);
        assert_contains(shell_output.err, cases[i][1]);
        assert_int_not_equal(access(here("ran"), F_OK), 0);
    }
    assert_shell(125, "joulemark-sim --sockets 1 --gpu t4 --gpu t4 --fault lost -- joulemark run "
                      "--require cpu,gpu -- true");
    assert_contains(shell_output.err, "gpu:1");
}

TEST(a_required_channel_that_counts_nothing_fails_the_run)
{
    shell_new_directory();
    sim_write(here("sys/class/powercap/intel-rapl:0/name"), "package-0\n");
    sim_write(here("sys/class/powercap/intel-rapl:0/energy_uj"), "5\n");
    assert_shell(125, "JOULEMARK_SYSROOT=. joulemark run --require cpu -- sleep 0.05");
    assert_contains(shell_output.err, "never moved");
    assert_shell(0, "JOULEMARK_SYSROOT=. joulemark run --require cpu -o r.json -- sh -c 'sleep "
                    "0.05; echo 1500005 >sys/class/powercap/intel-rapl:0/energy_uj'");
    assert_contains(contents_of("r.json"), "\"cpu:0\": {\"value\": 1.5,");
}

TEST(an_instrumented_childs_regions_and_energy_are_included)
{
    shell_new_directory();
    assert_shell(0, "joulemark-sim --sockets 2 --gpu h100 -- joulemark run -o r.json -o r.txt "
                    "--series s -- guest kernel");
    assert_string_equal(contents_of("r.txt"), shell_output.err);
    load_json("r.json");
    assert_within_percent(number_at("regions/kernel/energy/gpu:0/value"),
                          strtod(shell_output.out, NULL), 3);
    assert_within_percent(number_at("energy/total/value"),
                          96 * number_at("seconds/value") + number_at("energy/gpu:0/value"), 3);
    assert_contains(contents_of("s.readings.csv"), "channel,seconds,kind,value\n");
    assert_contains(contents_of("s.updates.csv"), ",watts,");
    assert_contains(contents_of("s.power.csv"), "\ndram:1,0.000000,");

    assert_shell(0, "joulemark run -o r.json -- sh -c 'guest tree; guest tree'");
    load_json("r.json");
    assert_near(number_at("regions/outer/regions/inner/calls"), 1500, 0);
}

TEST(an_old_driver_is_enough)
{
    shell_new_directory();
    assert_shell(0,
                 "joulemark-sim --old-driver --gpu h100 -- joulemark run -o r.json -- sleep 0.5");
    load_json("r.json");
    assert_within_percent(number_at("energy/gpu:0/value"), 75 * number_at("seconds/value"), 5);
}

TEST(an_estimate_is_the_cpu_time_of_the_whole_job)
{
    shell_new_directory();
    assert_shell(
        0,
        "joulemark run --watts-per-core 20 -o r.json -- sh -c 'head -c 20M /dev/urandom | cksum'");
    load_json("r.json");
    assert_within_percent(number_at("energy/total/value"), 20 * number_at("cpu_seconds/value"),
                          1e-6);
    assert_string_equal(string_at("energy/total/flags/0"), "estimated");
}

TEST(sensors_gives_states_causes_and_remedies)
{
    shell_new_directory();
    assert_shell(3, "joulemark sensors --require cpu");
    assert_contains(shell_output.out, "modprobe intel_rapl_msr");
    assert_shell(0, "CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=0,1 joulemark-sim --sockets "
                    "1 --gpu v100 --gpu v100 --fault lost --gpu v100 -- joulemark sensors --record "
                    "seen.tsv --require cpu");
    assert_contains(shell_output.out, "total = cpu:0 + dram:0 + gpu:0 + gpu:1 (partial)");
    assert_contains(shell_output.out, "gpu:2    not visible");
    assert_contains(shell_output.out, "GPU is lost");
    assert_contains(contents_of("seen.tsv"),
                    "text\t/sys/class/powercap/intel-rapl:0/name\tpackage-0\n");
    assert_contains(contents_of("seen.tsv"), "channel\tgpu:1\tnvml\tunreadable\ttotal");
    assert_lacks(contents_of("seen.tsv"), "GPU-");
    assert_shell(0, "joulemark-sim --sockets 1 -- joulemark sensors");
    assert_contains(shell_output.out, "dram can be far off");
    assert_shell(0, "joulemark sensors --udev-rule");
    assert_contains(shell_output.out, "\nSUBSYSTEM==\"powercap\"");
}

RUN_TESTS(CASE(help_and_mistakes), CASE(the_childs_status_and_streams_are_its_own),
          CASE(the_child_inherits_nothing_of_ours),
          CASE(a_signal_reaches_the_child_and_the_report_is_still_written),
          CASE(nothing_runs_if_its_report_would_be_lost_or_a_channel_is_missing),
          CASE(a_required_channel_that_counts_nothing_fails_the_run),
          CASE(an_instrumented_childs_regions_and_energy_are_included),
          CASE(an_old_driver_is_enough), CASE(an_estimate_is_the_cpu_time_of_the_whole_job),
          CASE(sensors_gives_states_causes_and_remedies))
