/* Every recorded machine, with the perf units and event codes that the reference tables give it. */
#include "xeon.h"

#include <string.h>
#include <sys/resource.h>

struct recorded {
    const char *name, *generation;
    int sockets;
};

/* The rate of the event on that line of the table. Each differs, and all lie below the clocks'. */
static double rate_of(const char *metric, int line)
{
    return strstr(metric, "_clocks")       ? 1e9
           : strstr(metric, "transitions") ? 1000.0 * line
                                           : 1e6 * line;
}

static char *read_shared(const char *format, const char *name)
{
    char path[128];
    jm_format_into(path, sizeof path, format, name);
    return sim_read(shared_data(path));
}

static void add_to_mask(struct jm_text *mask, int cpu)
{
    jm_text_printf(mask, "%s%d", mask->length > 0 ? "," : "", cpu);
}

/* Returns the first CPU of each die, for free(). */
static char *build_cpus(const struct recorded *machine)
{
    char *table = read_shared("cpu/machines/%s/topology.csv", machine->name),
         *rest = strchr(table, '\n') + 1;
    struct jm_text dies = {0}, cores = {0};
    static bool has_die[8][16], has_core[8][1024];
    memset(has_die, 0, sizeof has_die);
    memset(has_core, 0, sizeof has_core);
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        int cpu = (int)strtol(line, &line, 10), package = (int)strtol(line + 1, &line, 10);
        int die = (int)strtol(line + 1, &line, 10), core = (int)strtol(line + 1, NULL, 10);
        xeon_add_cpu(cpu, package, die);
        if (!has_die[package][die])
            add_to_mask(&dies, cpu);
        if (!has_core[package][core])
            add_to_mask(&cores, cpu);
        has_die[package][die] = has_core[package][core] = true;
    }
    bool is_amd = strcmp(machine->generation, "AMD") == 0;
    xeon_add_core_units(dies.bytes, cores.bytes,
                        is_amd                                 ? NULL
                        : strcmp(machine->name, "clxap1") == 0 ? "cstate_die"
                                                               : "cstate_pkg");
    jm_text_free(&cores);
    free(table);
    return jm_text_take(&dies);
}

static void build_files(const struct recorded *machine)
{
    char *text = read_shared("cpu/machines/%s/cpuinfo-cpu0.txt", machine->name);
    machine_file("proc/cpuinfo", "%s", text);
    free(text);
    char *rest = text = read_shared("cpu/machines/%s/sysfs.tsv", machine->name);
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *path = strsep(&line, "\t");
        if (line && *path == '/')
            machine_file(path + 1, "%s\n", line);
    }
    free(text);
}

static void build_units(const struct recorded *machine, const char *dies)
{
    const char *root = world.machine->root;
    char *table = read_shared("%s", "cpu/derived/pmu-formats.tsv"), *rest = table, unit[48],
         file[48];
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        if (strcmp(strsep(&line, "\t"), machine->generation) != 0)
            continue;
        jm_format_into(unit, sizeof unit, "%s_0", strsep(&line, "\t"));
        jm_format_into(file, sizeof file, "format/%s", strsep(&line, "\t"));
        sim_perf_add_unit(root, unit, dies);
        sim_perf_add_file(root, unit, file, line);
    }
    free(table);
    sim_perf_add_unit(root, "uncore_ubox", dies);
    sim_perf_add_unit(root, "uncore_cha_0", dies);
    sim_perf_add_file(root, "uncore_cha_0", "format/event", "config:0-7");
    sim_perf_add_unit(root, "cpu", NULL);
}

/* Calls `take` for each of the generation's events. */
static void each_event(const struct recorded *machine,
                       void (*take)(const char *unit, const char *metric, const char *codes,
                                    int line))
{
    char *table = read_shared("%s", "cpu/derived/events.csv"), *rest = table;
    int number = 0;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        if (strcmp(strsep(&line, ","), machine->generation) != 0)
            continue;
        const char *unit = strsep(&line, ","), *metric = strsep(&line, ",");
        take(unit, metric, strchr(line, ',') + 1, ++number);
    }
    free(table);
}

static void set_rate(const char *unit, const char *metric, const char *codes, int line)
{
    char *rest;
    uint64_t config = strtoull(codes, &rest, 16);
    sim_perf_set_rate(world.machine->root, unit, SIM_ANY_CPU, config, strtoull(rest + 1, NULL, 16),
                      rate_of(metric, line));
}

static struct {
    double dies, dram_factor, licences;
    size_t checked;
} expected;

static void check_rank(const char *metric, double rate)
{
    char part[32];
    jm_format_into(part, sizeof part, "channel 0 rank %c", metric[4]);
    double clocks = 1e9 * expected.dram_factor;
    if (strstr(metric, "transitions"))
        assert_within_percent(figure_at("cpu:0", part, "cycles_per_transition"), clocks / rate,
                              0.02);
    else
        assert_near(figure_at("cpu:0", part, "cke_off_residency"),
                    100 * (strstr(metric, "_off_") ? rate : clocks - rate) / clocks, 1e-5);
}

static void check_event(const char *unit, const char *metric, const char *codes, int line)
{
    /* clang-format off */
    static const char *const names[][2] = {
        {"dram_clocks", "dram_frequency"}, {"link_clocks", "link_frequency"}, {"pcu_clocks", "pcu_frequency"},
        {"uncore_clocks", "uncore_frequency"}, {"l0p_tx_cycles", "l0p_tx_residency"}, {"l1_cycles", "l1_residency"},
        {"band0_cycles", "band_0"}, {"band1_cycles", "band_1"}, {"band2_cycles", "band_2"},
        {"cores_c0", "pcu_cores_in_c0"}, {"cores_c3", "pcu_cores_in_c3"}, {"cores_c6", "pcu_cores_in_c6"},
        {"prochot_internal_cycles", "internal_prochot"}, {"prochot_external_cycles", "external_prochot"},
        {"limit_thermal_cycles", "thermal_limit"}, {"limit_power_cycles", "power_limit"},
        {"limit_os_cycles", "os_limit"}, {"limit_current_cycles", "current_limit"},
        {"freq_transition_cycles", "changing_frequency"}, {"freq_transitions", "frequency_transitions"},
        {"ufs_transition_cycles", "ufs_changing"}, {"pc1e_cycles", "pc1e_residency"},
        {"licence0_cycles", "licence_0"}, {"licence1_cycles", "licence_1"}, {"licence2_cycles", "licence_2"}};
    /* clang-format on */
    double rate = rate_of(metric, line);
    const char *name = metric, *part = strstr(unit, "imc")  ? "channel 0"
                                       : strstr(unit, "pi") ? "link 0"
                                                            : "";
    (void)codes;
    expected.checked++;
    if (jm_starts_with(metric, "rank")) {
        check_rank(metric, rate);
        return;
    }
    for (size_t i = 0; i < JM_COUNT_OF(names); i++)
        name = strcmp(names[i][0], metric) == 0 ? names[i][1] : name;
    const struct jm_result_counter *counter = counter_at("cpu:0", part, name);
    double dies = *part ? 1 : expected.dies;
    double value = strcmp(unit, "cpu") == 0 ? 100 * rate / expected.licences
                   : strcmp(counter->unit, "Hz") == 0
                       ? rate * (strstr(unit, "imc") ? expected.dram_factor : 1)
                   : strcmp(counter->unit, "%") == 0     ? rate / 1e7
                   : strcmp(counter->unit, "cores") == 0 ? dies * rate / 1e9
                                                         : dies * rate * 10;
    assert_within_percent(counter->value, value, 0.02);
}

static void sum_licences(const char *unit, const char *metric, const char *codes, int line)
{
    (void)codes;
    expected.licences += strcmp(unit, "cpu") == 0 ? rate_of(metric, line) : 0;
}

static void check_machine(const struct recorded *machine)
{
    world_create();
    build_files(machine);
    char *dies = build_cpus(machine), last[16];
    build_units(machine, dies);
    free(dies);
    each_event(machine, set_rate);
    /* The reference lists these for Haswell alone, and notes that Broadwell has them too. */
    if (jm_starts_with(machine->generation, "BD")) {
        xeon_rate("uncore_pcu", 0x79, 1);
        xeon_rate("uncore_pcu", 0x40079, 1);
    }
    sim_perf_take_tally();
    xeon_count((struct jm_counters_request){.list = "all", .band_hertz = JM_DEFAULT_BANDS}, 10);
    assert_int_equal(sim_perf_take_tally().unknown, 0);
    expected.dies = strcmp(machine->name, "clxap1") == 0 ? 2 : 1;
    expected.dram_factor = strstr("ICX SNR", machine->generation) ? 2 : 1;
    expected.licences = 0;
    each_event(machine, sum_licences);
    each_event(machine, check_event);
    jm_format_into(last, sizeof last, "cpu:%d", machine->sockets - 1);
    assert_near(figure_at(last, "", "core_frequency"), 3e9, 10);
    jm_format_into(last, sizeof last, "cpu:%d", machine->sockets);
    assert_null(jm_result_counters_find(&world.result.counters, last, "", "core_frequency"));
    assert_true(figure_at("cpu:0", "", "os_frequency") > 1e8);
    if (strcmp(machine->generation, "AMD") != 0)
        assert_near(figure_at("cpu:0", "", "pc6_residency"), 6, 1e-6);
    if (strstr("AMD client", machine->generation))
        assert_int_equal(counter_at("cpu:0", "", "power_limit")->state, JM_COUNTER_UNSUPPORTED);
    if (strcmp(machine->name, "gnr0") == 0)
        assert_near(figure_at("cpu:0", "domain 1", "os_uncore_frequency"), 1.2e9, 0);
}

TEST(every_event_of_every_machine_gives_its_figure)
{
    static const struct recorded machines[] = {
        {"ivbep1", "IVB", 2}, {"hswep0", "HSX", 2}, {"bdwep0", "BDX", 2}, {"bdwde0", "BDD", 1},
        {"sklep0", "SKX", 2}, {"clxap1", "SKX", 2}, {"icx2s0", "ICX", 2}, {"snr0", "SNR", 1},
        {"spr1", "SPR", 4},   {"emr0", "EMR", 2},   {"gnr0", "GNR", 2},   {"srf2", "SRF", 2},
        {"rome0", "AMD", 2},  {"turin0", "AMD", 2}, {"adl0", "client", 1}};
    struct rlimit files;
    shared_data("cpu/machines");
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    for (size_t i = 0; i < JM_COUNT_OF(machines); i++) {
        print_message("%s\n", machines[i].name);
        check_machine(&machines[i]);
    }
    assert_true(expected.checked > 400);
}

TEST(sierra_forest_tells_why_it_is_limited)
{
    char *status = read_shared("%s", "cpu/machines/srf8/plr-status.txt");
    xeon_create(0xAF);
    machine_file("sys/kernel/debug/tpmi-0000:00:03.1/plr/domain0/status", "%s", status);
    free(status);
    xeon_count((struct jm_counters_request){.list = "limits", .band_hertz = JM_DEFAULT_BANDS}, 1);
    assert_near(figure_at("cpu:0", "", "limited_by_power"), 100, 0);
    assert_near(figure_at("cpu:0", "", "limited_by_platform"), 0, 0);
}

RUN_TESTS(CASE(every_event_of_every_machine_gives_its_figure),
          CASE(sierra_forest_tells_why_it_is_limited))
