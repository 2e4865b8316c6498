/* The flags and lines of pcm-power. */
#include "shell.h"
#include "xeon.h"

#include "cli/pcm_power/flags.h"
#include "cli/pcm_power/lines.h"

#include <string.h>

enum { SNB = 0x2D, IVB = 0x3E, HSX = 0x3F, BDX = 0x4F, SKX = 0x55, ICX = 0x6A, SPR = 0x8F };

static const char UNSUPPORTED[] = "This PCU profile is not supported on your processor\n";

/* Borrowed until the next call. */
static const char *lines(int memory_profile, int pcu_profile, double seconds)
{
    static struct jm_text text;
    struct jm_text list = {0};
    if (!world.profile)
        world_start();
    struct cli_pcm_view view = {jm_generation_key(&world.session.machine), memory_profile,
                                pcu_profile};
    struct jm_counters_request request = {.ranks = cli_pcm_list_counters(&view, &list),
                                          .band_hertz = JM_DEFAULT_BANDS};
    request.list = list.bytes;
    xeon_count(request, seconds);
    jm_text_free(&list);
    jm_text_truncate(&text, 0);
    cli_pcm_write(&view, &world.result.counters, &text);
    return text.bytes;
}

/* Each event of the control unit is on for as many percent of the time as its code says. */
static void create_server(int model)
{
    static const uint64_t codes[] = {0x04, 0x05, 0x06, 0x07, 0x09, 0x0A, 0x4E, 0x60, 0x74,
                                     0x79, 0x7A, 0x7B, 0x7C, 0x7D, 0x7E, 0x2B, 0x2D};
    xeon_create(model);
    xeon_add_uncore("uncore_pcu");
    xeon_rate("uncore_pcu", model == SPR, 1e9);
    for (size_t i = 0; i < JM_COUNT_OF(codes); i++) {
        xeon_rate("uncore_pcu", codes[i], 1e6 * (double)codes[i]);
        xeon_rate("uncore_pcu", codes[i] | 0x40000, 4 * (double)codes[i]);
    }
    for (uint64_t state = 1; state <= 3; state++)
        xeon_rate("uncore_pcu", 0x80 | state << 14, 1.5e9 * (double)state);
}

TEST(each_profile_has_its_line)
{
    create_server(HSX);
    assert_contains(lines(-1, 0, 1), UNSUPPORTED);
    assert_contains(lines(-1, 1, 1),
                    "S1; PCUClocks: 1000000000; core C0/C3/C6-state residency: 1.50; 3.00; 4.50\n");
    assert_contains(lines(-1, 2, 1),
                    "S0; PCUClocks: 1000000000; Internal prochot cycles: 0.90 %; External prochot "
                    "cycles:1.00 %; Thermal freq limit cycles:0.40 %\n");
    assert_contains(lines(-1, 3, 1), "; Thermal freq limit cycles: 0.40 %; Power freq limit "
                                     "cycles:0.50 %; Clipped freq limit cycles:0.70 %\n");
    assert_contains(lines(-1, 4, 1), "; OS freq limit cycles: 0.60 %; Power freq limit cycles:0.50 "
                                     "%; Clipped freq limit cycles:0.70 %\n");
    assert_contains(
        lines(-1, 5, 1),
        "S0; PCUClocks: 1000000000; Frequency transition count: 464 ; Cycles spent changing "
        "frequency: 11.60 %; UFS transition count: 484 ; UFS transition cycles: 12.10 %\n");
    assert_contains(
        lines(-1, 6, 1),
        "S0; PC1e+ residency: 7.80 %; PC1e+ transition count: 312 ; PC2 residency: 2.00 %; PC2 "
        "transitions: 172 ; PC3 residency: 3.00 %; PC6 residency: 6.00 %; PC6 transitions: 180 \n");
    assert_contains(
        lines(-1, 7, 1),
        "S0; UFS_TRANSITIONS_PERF_P_LIMIT: 12.60 %; UFS_TRANSITIONS_IO_P_LIMIT: 12.50 %; "
        "UFS_TRANSITIONS_UP_RING_TRAFFIC: 12.20 %; UFS_TRANSITIONS_UP_STALL_CYCLES: 12.30 %\n");
    assert_contains(lines(-1, 8, 1), "S1; UFS_TRANSITIONS_DOWN: 12.40 %\n");
    assert_int_equal(sim_perf_take_tally().unknown, 0);
    assert_lacks(lines(-1, -1, 1), "PCU");
}

TEST(lines_follow_the_generation)
{
    create_server(SNB);
    assert_contains(lines(-1, 5, 1), UNSUPPORTED);
    assert_contains(lines(-1, 6, 1), "S0; PC2 residency: 2.00 %; PC2 transitions: unsupported ;");
    create_server(IVB);
    sim_perf_set_rate(world.machine->root, "uncore_pcu", SIM_ANY_CPU, 0x0B, 12, 9e8);
    assert_contains(lines(-1, 0, 1), "S0; PCUClocks: 1000000000; Freq band 0/1/2 cycles: 90.00%; ");
    create_server(BDX);
    assert_contains(lines(-1, 6, 1), "S0; PC1e+ residency: 7.80 %");
    assert_contains(lines(-1, 5, 1), "changing frequency: 11.60 %\n");
    create_server(SPR);
    assert_contains(lines(-1, 5, 1), "changing frequency: 11.60 %\n");
    assert_contains(lines(-1, 7, 1), UNSUPPORTED);

    create_server(SKX);
    xeon_add_uncore("uncore_ubox");
    sim_perf_add_unit(world.machine->root, "cpu", NULL);
    xeon_rate("uncore_ubox", 0xFF, 2.4e9);
    xeon_rate("cpu", 0x0728, 7e8);
    xeon_rate("cpu", 0x1828, 2e8);
    xeon_rate("cpu", 0x2028, 1e8);
    assert_contains(lines(-1, 1, 1),
                    "S0; Uncore Freq: 2.40 Ghz; Core Freq: 3.00 Ghz; Core Power License 0: 70.00%; "
                    "Core Power License 1: 20.00%; Core Power License 2: 10.00%; \nS0; PCUClocks: "
                    "1000000000; core C0_1/C3/C6_7-state residency: ");
    assert_contains(lines(-1, 3, 1), "Power freq limit cycles:0.50 %\n");
    assert_contains(lines(-1, 4, 1), UNSUPPORTED);
    assert_contains(lines(-1, 6, 1), "PC3 residency: unsupported %");
}

TEST(memory_profiles_choose_two_ranks)
{
    create_server(ICX);
    xeon_add_uncore("uncore_imc_0");
    xeon_rate("uncore_imc", 0xFF, 5e8);
    xeon_rate("uncore_imc", 0x447, 9e8);
    xeon_rate("uncore_imc", 0x1040447, 1000);
    xeon_rate("uncore_imc", 0x847, 1e9);
    xeon_rate("uncore_imc", 0x1040847, 0);
    xeon_rate("uncore_imc", 0x43, 11);
    xeon_rate("uncore_imc", 0x1040043, 12);
    xeon_rate("uncore_imc", 0x85, 13);
    assert_contains(lines(1, -1, 2),
                    "S1CH0; DRAMClocks: 2000000000; Rank2 CKE Off Residency: 10.00%; Rank2 CKE Off "
                    "Average Cycles: 100000; Rank2 Cycles per transition: 1000000\n"
                    "S1CH0; DRAMClocks: 2000000000; Rank3 CKE Off Residency: 0.00%; Rank3 CKE Off "
                    "Average Cycles: -1; Rank3 Cycles per transition: -1\n");
    assert_contains(lines(4, -1, 2), "S0CH0; DRAMClocks: 2000000000; Self-refresh cycles: 22; "
                                     "Self-refresh transitions: 24; PPD cycles: 26\n");
    assert_contains(lines(2, -1, 1), "memory controller profile is not supported");
    assert_int_equal(sim_perf_take_tally().unknown, 0);
}

static double number_after(const char *line, const char *label)
{
    return strtod(strstr(line, label) + strlen(label), NULL);
}

static const double RECORDED_SECONDS = 19.954;

/*
 * Sets the machine up to count what a line of the recording shows. Shares are known to two digits.
 */
static void replay(const char *line)
{
    const char *root = world.machine->root;
    char unit[32];
    int socket = line[1] - '0', cpu = 2 * socket;
    if (strstr(line, "QPIClocks")) {
        double rate = number_after(line, "QPIClocks: ") / RECORDED_SECONDS;
        jm_format_into(unit, sizeof unit, "uncore_qpi_%c", line[3]);
        sim_perf_set_rate(root, unit, cpu, 0x14, 0, rate);
        sim_perf_set_rate(root, unit, cpu, 0x0D, 0, rate * number_after(line, "Tx Cycles: ") / 100);
        sim_perf_set_rate(root, unit, cpu, 0x12, 0, 0);
    } else if (strstr(line, "DRAMClocks")) {
        double clocks = number_after(line, "DRAMClocks: ");
        double transitions = floor(clocks / number_after(line, "transition: "));
        double off = transitions * (number_after(line, "Average Cycles: ") + 0.5);
        uint64_t event = 0x83 | 0x100U << (int)number_after(line, "Rank");
        jm_format_into(unit, sizeof unit, "uncore_imc_%c", line[4]);
        sim_perf_set_rate(root, unit, cpu, 0xFF, 0, clocks / RECORDED_SECONDS);
        sim_perf_set_rate(root, unit, cpu, event, 0,
                          clocks > 0 ? (clocks - off) / RECORDED_SECONDS : 0);
        sim_perf_set_rate(root, unit, cpu, event | 0x1040000, 0,
                          fabs(transitions) / RECORDED_SECONDS);
    } else if (strstr(line, "PCUClocks")) {
        sim_perf_set_rate(root, "uncore_pcu", cpu, 0, 0,
                          number_after(line, "PCUClocks: ") / RECORDED_SECONDS);
    } else if (strstr(line, "TjMax")) {
        sim_write(sim_path(root, "sys/class/hwmon/hwmon%d/name", socket), "coretemp\n");
        sim_write(sim_path(root, "sys/class/hwmon/hwmon%d/temp1_label", socket), "Package id %d\n",
                  socket);
        sim_write(sim_path(root, "sys/class/hwmon/hwmon%d/temp1_crit", socket), "90000\n");
        sim_write(sim_path(root, "sys/class/hwmon/hwmon%d/temp1_input", socket), "%.0f\n",
                  90000 - 1000 * number_after(line, "TjMax: "));
    }
}

/* Makes each counter show its raw count as the kernel does, having begun just short of a wrap. */
static void write_raw_counts(const char *recording, double part)
{
    for (int zone = 0; zone < 4; zone++) {
        char label[48];
        jm_format_into(label, sizeof label, "S%d; Consumed %senergy units: ", zone / 2,
                       zone % 2 ? "DRAM " : "");
        uint64_t raw = (UINT32_MAX - 1000000 + (uint64_t)(part * number_after(recording, label))) %
                       ((uint64_t)1 << 32);
        sim_write(world.machine->zones[zone].path, "%llu\n",
                  (unsigned long long)(raw * (zone % 2 ? 15300 : 61035) / 1000));
    }
}

TEST(the_recorded_broadwell_run_comes_out_the_same)
{
    char *recording = sim_read(shared_data("cpu/pcm-power/broadwell-ep-2s.txt")),
         *copy = strdup(recording), *rest = copy;
    struct cli_pcm_view view = {"BDX", 0, 2};
    struct jm_text list = {0}, text = {0};
    jm_counters *counters;
    jm_snapshot *before, *after;
    create_server(BDX);
    for (int unit = 0; unit < 7; unit++)
        xeon_add_uncore(
            sim_path("", unit < 2 ? "uncore_qpi_%d" : "uncore_imc_%d", unit < 2 ? unit : unit - 2) +
            1);
    for (char *line; (line = strsep(&rest, "\n"));)
        replay(line[0] == 'S' && line[1] != 'o' ? line : "S0");
    world_start();
    jm_profile_free(world.profile);
    jm_session_close(&world.session);
    world.profile = NULL;
    world.machine->zone_count = 0;
    write_raw_counts(recording, 0);
    world_start();
    struct jm_counters_request request = {.ranks = cli_pcm_list_counters(&view, &list),
                                          .band_hertz = JM_DEFAULT_BANDS};
    jm_text_add(&list, ",dram_frequency,link_frequency,pcu_frequency");
    request.list = list.bytes;
    assert_ok(jm_session_open_counters(&world.session, request, &counters));
    assert_ok(jm_snapshot_take(counters, &before));
    world_pass(RECORDED_SECONDS);
    write_raw_counts(recording, 1);
    assert_ok(jm_snapshot_take(counters, &after));
    assert_ok(jm_snapshot_subtract(before, after, &world.result.counters));
    cli_pcm_write(&view, &world.result.counters, &text);

    size_t same = 0;
    rest = recording;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (line[0] != 'S' || line[1] == 'o' || strstr(line, "nan") || strstr(line, "band"))
            continue;
        assert_contains(text.bytes, line);
        same++;
    }
    assert_int_equal(same, 24);
    assert_contains(text.bytes, "S0CH4; absent\nS0; PCUClocks: 19972702313; ");
    assert_near(figure_at("cpu:0", "channel 0", "dram_frequency"), 1.068e9, 5e5);
    assert_near(figure_at("cpu:0", "link 0", "link_frequency"), 2.002e9, 5e5);
    assert_near(figure_at("cpu:0", "", "pcu_frequency"), 1.001e9, 5e5);
    jm_snapshot_free(before);
    jm_snapshot_free(after);
    jm_counters_close(counters);
    jm_text_free(&list);
    jm_text_free(&text);
    free(recording);
    free(copy);
}

#define PARSE(flags, ...) cli_pcm_parse((char *[]){__VA_ARGS__, NULL}, flags)

TEST(flags_have_pcm_powers_meanings)
{
    struct cli_pcm_flags flags;
    assert_ok(PARSE(&flags, "-i"));
    assert_true(flags.delay == 1 && flags.iterations == 0 && flags.memory_profile == 0 &&
                flags.pcu_profile == 0);
    assert_true(jm_band_hertz(flags.band_hertz, 0) == 1.2e9 &&
                jm_band_hertz(flags.band_hertz, 2) == 4e9);
    assert_ok(PARSE(&flags, "/i=3", "-m", "-1", "0.25", "-p", "8", "-b", "25", "/csv=out.txt"));
    assert_true(flags.delay == 0.25 && flags.iterations == 3 && flags.memory_profile == -1 &&
                flags.pcu_profile == 8);
    assert_true(flags.band_hertz[1] == 2.5e9 && strcmp(flags.path, "out.txt") == 0);
    assert_ok(PARSE(&flags, "-csv", "--", "sleep", "-p"));
    assert_true(flags.delay == 0 && !flags.path && flags.program);
    assert_fails(PARSE(&flags, "-m", "5"), EINVAL, "from 0 to 4");
    assert_fails(PARSE(&flags, "-p", "-2"), EINVAL, "from 0 to 8");
    assert_fails(PARSE(&flags, "-p"), EINVAL, "needs a value");
    assert_fails(PARSE(&flags, "-a", "256"), EINVAL, "100 MHz");
    assert_fails(PARSE(&flags, "-i=x"), EINVAL, "whole number");
    assert_fails(PARSE(&flags, "-1"), EINVAL, "delay");
    assert_fails(PARSE(&flags, "sleep"), EINVAL, "comes after --");
    assert_fails(PARSE(&flags, "--"), EINVAL, "must follow");
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(the_command_answers_to_its_link)
{
    create_server(SKX);
    world.machine->on_real_time = true;
    sim_machine_write_zones(world.machine);
    shell_new_directory();
    assert_shell(0,
                 "ln -s \"$(command -v joulemark-uncore)\" pcm-power; ./pcm-power 0.02 -i=3 -p 2");
    assert_int_equal(
        occurrences(shell_output.out, "Called sleep function for 20 ms\nS0; Uncore Freq: n/a"), 3);
    assert_int_equal(occurrences(shell_output.out, "Internal prochot cycles: 0.90 %"), 6);
    assert_contains(shell_output.err, "MC counter group: 0\nPCU counter group: 2\n");
    assert_lacks(shell_output.out, "counter group");
    assert_shell(0, "./pcm-power -csv=lines -- sh -c 'sleep 1.1; echo own'");
    assert_string_equal(shell_output.out, "own\n");
    assert_int_equal(occurrences(contents_of("lines"), "Time elapsed"), 1);
    assert_contains(shell_output.err, "Freq bands [0/1/2]: 1200 MHz; 2000 MHz; 4000 MHz;\n");
    assert_shell(4, "./pcm-power -- false");
    assert_shell(2, "./pcm-power -p 9");
    assert_shell(0, "joulemark pcm-power /h");
    assert_shell(3, "mkdir bare; JOULEMARK_SYSROOT=bare joulemark pcm-power -i=1");

    assert_shell(0, "joulemark-uncore run --counters limits,bands -o r.json sleep 0.02");
    assert_contains(shell_output.err, "power_limit       0.50 %  0.50 %");
    assert_contains(shell_output.err,
                    "Unsupported, since this processor does not count it: band_0");
    load_json("r.json");
    assert_string_equal(string_at("counters/band_0/state"), "unsupported");
    assert_true(json_is_null(json_at("counters/band_0/value")));
    assert_near(number_at("counters/power_limit/value"), 0.5, 1e-3);
    assert_shell(0, "joulemark-uncore watch -i 20ms -n 2 --counters limits --format csv");
    assert_contains(shell_output.out, ",cpu:1 power_limit %");
    assert_lacks(shell_output.out, "os_limit");
    assert_contains(shell_output.err, "os_limit");
}

RUN_TESTS(CASE(each_profile_has_its_line), CASE(lines_follow_the_generation),
          CASE(memory_profiles_choose_two_ranks),
          CASE(the_recorded_broadwell_run_comes_out_the_same), CASE(flags_have_pcm_powers_meanings),
          CASE(the_command_answers_to_its_link))
