/* --estimate: energy from CPU time and the processor's model. */
#include "shell.h"

#include "sources/thread_power.h"
#include "stats/interval.h"

#include <string.h>

#define INTEL "vendor_id\t: GenuineIntel\ncpu family\t: 6\n"
#define AMD "vendor_id\t: AuthenticAMD\n"
#define SKYLAKE INTEL "model\t\t: 85\nmodel name\t: Intel(R) Xeon(R) Processor\nstepping\t: 4\n"

/* These commands see a processor, and no sensor. */
#define ON_SKYLAKE "export JOULEMARK_SYSROOT=skylake; "
#define ON_UNKNOWN "export JOULEMARK_SYSROOT=unknown; "
static const double WATTS = 4.10, MODEL_ERROR = 0.75;

static void make_machines(void)
{
    shell_new_directory();
    sim_write(here("skylake/proc/cpuinfo"), SKYLAKE);
    sim_write(here("unknown/proc/cpuinfo"), "model name\t: Intel(R) Xeon(R) Processor\n");
}

/* The library's own CPU time is counted too. */
static void assert_burnt(struct jm_quantity energy, double seconds)
{
    assert_true(energy.value > 0.6 * seconds * WATTS);
    assert_true(energy.value < 1.5 * seconds * WATTS);
}

static void assert_wide(struct jm_quantity energy)
{
    assert_true(energy.uncertainty >= 0.9999 * MODEL_ERROR * energy.value);
    assert_true(energy.uncertainty <= 1.0001 * energy.value);
}

/* Checks every estimated figure but a change, wherever it is, and returns their number. */
static size_t count_wide_figures(json_t *top)
{
    JM_ARRAY(void *) pending = {0};
    size_t count = 0, index;
    const char *key;
    json_t *member;
    assert_ok(JM_APPEND(pending, top));
    while (pending.count > 0) {
        json_t *json = pending.at[--pending.count];
        double value = json_number_value(json_object_get(json, "value")),
               uncertainty = json_number_value(json_object_get(json, "uncertainty"));
        json_array_foreach(json_object_get(json, "flags"), index, member)
        {
            if (strcmp(json_string_value(member), "estimated") != 0)
                continue;
            assert_true(uncertainty >= 0.9999 * MODEL_ERROR * value);
            count++;
        }
        json_array_foreach(json, index, member)
        {
            assert_ok(JM_APPEND(pending, member));
        }
        json_object_foreach(json, key, member)
        {
            if (strcmp(key, "energy_change") != 0)
                assert_ok(JM_APPEND(pending, member));
        }
    }
    free(pending.at);
    return count;
}

TEST(a_processor_is_known_by_its_numbers)
{
    static const struct {
        const char *cpuinfo;
        double watts;
        uint32_t flags;
    } cases[] = {
        {SKYLAKE, 4.10, JM_OWN_MODEL},
        {INTEL "model : 85\nstepping : 7\n", 4.06, JM_OWN_MODEL},
        {INTEL "model : 85\nstepping : 11\n", 4.06, JM_BORROWED_MODEL},
        {INTEL "model : 85\nmodel name : Intel(R) Core(TM) i9-7900X\n", 5.16, JM_BORROWED_MODEL},
        {INTEL "model : 143\nstepping : unknown\n", 4.16, JM_OWN_MODEL},
        {INTEL "model : 154\n", 5.16, JM_BORROWED_MODEL},
        {AMD "cpu family : 25\nmodel : 1\nmodel name : AMD EPYC 7763\n", 1.96, JM_OWN_MODEL},
        {AMD "cpu family : 26\nmodel : 2\n", 2.28, JM_BORROWED_MODEL},
        {AMD "cpu family : 6\nmodel : 85\n", 5.16, JM_BORROWED_MODEL},
        {"", 5.16, JM_BORROWED_MODEL}};
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        sim_write(here("proc/cpuinfo"), "%s", cases[i].cpuinfo);
        struct jm_thread_power power = jm_thread_power_find(here(""));
        assert_near(power.busy_watts, cases[i].watts, 0);
        assert_int_equal(power.flags, cases[i].flags);
    }
    /* Arm lists its features first, and there are many. */
    sim_write(here("proc/cpuinfo"),
              "processor\t: 0\nFeatures\t: %0800d\nCPU implementer\t: 0x41\nCPU part\t: 0xd40\n",
              0);
    assert_string_equal(jm_thread_power_find(here("")).name, "Graviton");
}

TEST(the_error_of_the_watts_survives_sums_and_cancels_in_a_ratio)
{
    struct jm_quantity one = {10, 1, JM_ESTIMATED | JM_OWN_MODEL}, sum = one;
    for (int i = 1; i < 100; i++)
        sum = jm_quantity_sum(sum, one);
    assert_near(jm_quantity_widened(sum).uncertainty, 1000 - 900 * 0.25, 1e-9);
    assert_int_equal(jm_quantity_to_reading(sum).flags, JM_ESTIMATED);
    assert_near(jm_quantity_widened(jm_quantity_ratio(sum, jm_exactly(100))).uncertainty, 7.75,
                1e-9);
    assert_near(jm_quantity_widened(jm_quantity_ratio(one, one)).uncertainty, hypot(0.1, 0.1),
                1e-9);

    struct jm_quantity back = jm_quantity_unwidened(jm_quantity_widened(one), MODEL_ERROR);
    assert_near(back.uncertainty, 1, 1e-9);
    assert_int_equal(back.flags, one.flags);
    /* A later release may have saved another width. */
    assert_near(
        jm_quantity_widened(jm_quantity_unwidened((struct jm_quantity){10, 6, 0}, 0.6)).uncertainty,
        6, 0);
}

TEST(it_is_offered_and_given_only_on_request)
{
    make_machines();
    assert_shell(0, ON_SKYLAKE "JOULEMARK_ESTIMATE=0 joulemark run -o r.json -- true");
    load_json("r.json");
    assert_true(json_is_null(json_at("energy/total/value")));
    assert_contains(shell_output.err, "--estimate");
    assert_shell(125, ON_SKYLAKE "JOULEMARK_ESTIMATE=12 joulemark run -- true");
    assert_contains(shell_output.err, "JOULEMARK_WATTS_PER_CORE");

    assert_shell(0, ON_UNKNOWN "joulemark run --estimate -o r.json -- burning plain 0.02");
    load_json("r.json");
    assert_within_percent(number_at("energy/total/value"), 5.16 * number_at("cpu_seconds/value"),
                          1e-6);
    assert_within_percent(number_at("energy/total/uncertainty"),
                          0.95 * number_at("energy/total/value"), 1e-6);

    assert_shell(0, ON_SKYLAKE "joulemark run --estimate --watts-per-core 9 -o r.json -- true");
    load_json("r.json");
    assert_within_percent(number_at("energy/total/value"), 9 * number_at("cpu_seconds/value"),
                          1e-6);
}

TEST(regions_have_their_threads_and_children_in_every_format)
{
    static const char *const busy[] = {"regions/own/energy/total", "regions/thread/energy/total",
                                       "regions/child/energy/total"};
    make_machines();
    assert_shell(0, ON_SKYLAKE
                 "joulemark run --estimate --carbon 400 -o r.json -- burning regions 0.2");
    load_json("r.json");
    assert_true(number_at("energy/total/value") >= 0.6 * WATTS);
    assert_true(number_at("energy/total/value") <= 1.0001 * WATTS * number_at("cpu_seconds/value"));
    for (size_t i = 0; i < JM_COUNT_OF(busy); i++) {
        assert_burnt(quantity_at(busy[i]), 0.2);
        assert_wide(quantity_at(busy[i]));
    }
    assert_wide(quantity_at("energy/total"));
    assert_true(number_at("regions/sleep/energy/total/value") < 0.08 * WATTS);
    assert_wide(quantity_at("carbon_grams"));
    assert_true(count_wide_figures(json_at("regions")) >= 12);
    struct jm_quantity saved = quantity_at(busy[0]);

    assert_shell(
        0, "joulemark report r.json -o again.json -o r.txt -o r.md -o r.csv -o r.html -o "
           "r.trace.json -o r.folded -o r.pprof && "
           "! grep -L -a estimated r.* | grep . && gzip -dc <r.pprof | grep -qa estimated_energy");
    load_json("again.json");
    assert_within_percent(quantity_at(busy[0]).uncertainty, saved.uncertainty, 1e-6);
}

TEST(a_benchmark_keeps_the_width_and_its_gate_still_judges)
{
    make_machines();
    assert_shell(1, ON_SKYLAKE "joulemark bench --estimate --runs 8 --fail-above 10%% -o b.json "
                               "'burning plain 0.02' 'burning plain 0.12'");
    assert_contains(shell_output.out, "FAILS: its estimated energy");
    load_json("b.json");
    assert_wide(quantity_at("benchmarks/0/joules"));
    assert_true(count_wide_figures(json_at("benchmarks")) >= 4);
    assert_within_percent(number_at("benchmarks/0/runs/0/joules_uncertainty"),
                          MODEL_ERROR * number_at("benchmarks/0/runs/0/joules"), 1e-6);
    struct jm_quantity change = quantity_at("benchmarks/1/energy_change");
    assert_true(change.uncertainty < 0.5 * change.value);
}

TEST(it_is_compared_only_with_its_like)
{
    make_machines();
    assert_shell(0,
                 ON_SKYLAKE "joulemark run --estimate -o a.json -- burning plain 0.02 && "
                            "joulemark run --estimate -o b.json -- burning plain 0.1 && " ON_UNKNOWN
                            "joulemark run --estimate -o other.json -- burning plain 0.02 && "
                            "joulemark-sim --sockets 1 -- joulemark run -o real.json -- sleep 0.1");
    assert_shell(1, "joulemark report a.json b.json --fail-above 10%% --noise 2%%");
    assert_shell(3, "joulemark report a.json other.json --fail-above 10%% --noise 2%%");
    assert_contains(shell_output.out, "different watts");
    assert_shell(3, "joulemark report real.json a.json --fail-above 10%% --noise 2%%");
    assert_contains(shell_output.out, "a.json is estimated");
}

/* Compares with a gate on energy, which cannot judge. */
static void assert_only_time_is_compared(const char *sides)
{
    assert_shell(3, "joulemark report %s --fail-above 3%% -o c.json", sides);
    load_json("c.json");
    for (size_t i = 0; i < json_array_size(json_at("changes")); i++) {
        json_t *line = json_array_get(json_at("changes"), i);
        assert_true(json_is_null(json_object_get(json_object_get(line, "energy_change"), "value")));
    }
    assert_true(json_is_number(json_at("changes/0/time_change/value")));
}

TEST(it_is_averaged_only_with_its_like)
{
    static const char *const mixtures[] = {"a.json real.json",  "real.json a.json",
                                           "a.json other.json", "a.json 9.json",
                                           "9.json 5.json",     "real.json gpu.json"};
    char sides[128];
    make_machines();
    assert_shell(
        0, ON_SKYLAKE
        "m() { joulemark run -q \"$@\" -- burning regions 0.01; }; m --estimate -o a.json && "
        "m --watts-per-core 9 -o 9.json && m --watts-per-core 5 -o 5.json && " ON_UNKNOWN
        "m --estimate -o other.json && "
        "joulemark-sim --sockets 1 -- joulemark run -o real.json -- burning regions 0.01 && "
        "joulemark-sim --gpu h100 -- joulemark run -o gpu.json -- sleep 0.3");
    for (size_t i = 0; i < JM_COUNT_OF(mixtures); i++) {
        jm_format_into(sides, sizeof sides, "--before %s --after %.*s", mixtures[i],
                       (int)strcspn(mixtures[i], " "), mixtures[i]);
        assert_only_time_is_compared(sides);
        assert_true(json_is_null(json_at("changes/0/joules_before/value")));
        assert_true(json_is_null(json_at("changes/1/joules_before/value")));
        assert_true(number_at("changes/0/joules_after/value") > 0);
        assert_contains(contents_of("c.json"), "only time is compared");
    }
    assert_shell(0, "joulemark report --before 9.json 9.json --after 5.json 5.json -o c.json");
    assert_contains(contents_of("c.json"), "you gave the two different watts");
    assert_lacks(contents_of("c.json"), "only time is compared");
}

TEST(baselines_without_channels_are_told_apart_by_their_flags)
{
    shell_new_directory();
    for (int i = 0; i < 2; i++)
        sim_write(
            here(i ? "guess.json" : "real.json"),
            "{\"schema\": 1, \"kind\": \"bench\", \"seconds\": {\"value\": 1}, \"energy\": "
            "{\"total\": {}}, \"benchmarks\": [{\"name\": \"t\", \"command\": \"t\", \"seconds\": "
            "{\"value\": 1}, \"joules\": {\"value\": 5, \"flags\": [%s]}, \"runs\": "
            "[{\"seconds\": 1, \"joules\": 5, \"exit_status\": 0}]}]}",
            i ? "\"estimated\"" : "");
    assert_only_time_is_compared("real.json guess.json");
    assert_only_time_is_compared("--before guess.json real.json --after guess.json guess.json");
    assert_true(json_is_null(json_at("changes/0/joules_before/value")));
    assert_shell(0, "joulemark report guess.json --carbon 100");
    assert_contains(shell_output.out, "from the estimated energy");
    assert_shell(0, "joulemark report guess.json guess.json --carbon 100");
    assert_contains(shell_output.out, "from the estimated energy");
    assert_shell(0, "joulemark report real.json guess.json --carbon 100");
    assert_contains(shell_output.out, "from the measured or estimated energy");
}

TEST(it_stands_beside_a_measurement)
{
    shell_new_directory();
    assert_shell(0, "joulemark-sim --sockets 0 --gpu h100 -- joulemark run --estimate -o r.json -- "
                    "burning regions 0.1");
    load_json("r.json");
    assert_near(number_at("energy/total/value"), number_at("energy/gpu:0/value"), 0);
    assert_int_equal(count_wide_figures(json_at("energy")), 1);
    assert_wide(quantity_at("regions/own/energy/estimate"));
    assert_true(number_at("regions/own/energy/estimate/value") > 0);
    assert_contains(contents_of("r.json"), "It is not in the total");
}

TEST(ranks_add_up_without_narrowing)
{
    make_machines();
    assert_shell(0, ON_SKYLAKE
                 "for rank in 0 1 2; do PMI_RANK=$rank PMI_SIZE=3 joulemark run --estimate "
                 "-o %%r.json -- burning plain 0.05; done; "
                 "joulemark report --merge 0.json 1.json 2.json -o job.json");
    load_json("job.json");
    assert_within_percent(number_at("energy/total/value"), WATTS * number_at("cpu_seconds/value"),
                          1e-3);
    assert_wide(quantity_at("energy/total"));
    assert_lacks(contents_of("job.json"), "\"partial\"");

    assert_shell(0, ON_SKYLAKE
                 "for rank in 0 1; do PMI_RANK=$rank PMI_SIZE=2 JOULEMARK_ESTIMATE=$rank "
                 "joulemark run -o %%r.json -- true; done; "
                 "joulemark report --merge 0.json 1.json -o job.json");
    load_json("job.json");
    assert_string_equal(string_at("energy/total/flags/0"), "partial");
}

TEST(a_meter_asks_for_it_by_name)
{
    static const struct {
        const char *name;
        double seconds;
    } figures[] = {{"last", 0.2}, {"all", 0.4}, {"call", 0.02}};
    make_machines();
    assert_shell(0, ON_SKYLAKE "burning meter 0.2 >m.json");
    load_json("m.json");
    assert_near(number_at("total"), -ENODEV, 0);
    for (size_t i = 0; i < JM_COUNT_OF(figures); i++) {
        json_t *figure = json_at(figures[i].name);
        struct jm_quantity energy = {json_number_value(json_object_get(figure, "value")),
                                     json_number_value(json_object_get(figure, "uncertainty")), 0};
        assert_burnt(energy, figures[i].seconds);
        assert_wide(energy);
        assert_int_equal(json_integer_value(json_object_get(figure, "flags")) &
                             ~JM_BELOW_RESOLUTION,
                         JM_ESTIMATED);
    }
}

RUN_TESTS(CASE(a_processor_is_known_by_its_numbers),
          CASE(the_error_of_the_watts_survives_sums_and_cancels_in_a_ratio),
          CASE(it_is_offered_and_given_only_on_request),
          CASE(regions_have_their_threads_and_children_in_every_format),
          CASE(a_benchmark_keeps_the_width_and_its_gate_still_judges),
          CASE(it_is_compared_only_with_its_like), CASE(it_is_averaged_only_with_its_like),
          CASE(baselines_without_channels_are_told_apart_by_their_flags),
          CASE(it_stands_beside_a_measurement), CASE(ranks_add_up_without_narrowing),
          CASE(a_meter_asks_for_it_by_name))
