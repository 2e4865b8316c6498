/* The CUPTI adapter, in real time, on the simulated driver and its libcupti. */
#include "shell.h"

#include "sim/files.h"

#include <stdio.h>
#include <string.h>

#define TRAINING JOULEMARK_SOURCE "/tests/sim/training.csv"
#define MACHINE "JOULEMARK_CUPTI=" SIM_DRIVERS "/libcupti.so joulemark-sim "
#define PROFILE "joulemark profile --by kernels -o out.json -- "
#define GEMM "sm90_xmma_gemm_bf16bf16_bf16f32_f32_nt_n"

enum { CALLS_IN_A_PASS = 9 };

/*
 * Each story is a command in a directory of its own. They mostly sleep, so all run at once, and the
 * tests then read what they left.
 */
#define PLAY(options) "sim-player --regions --truth truth.csv --passes 3 " options " " TRAINING
#define PROFILED(faults, options)                                                                  \
    MACHINE "--gpu h100 --cupti '" faults "' -- " PROFILE PLAY(options)
#define LINKED(story)                                                                              \
    "JOULEMARK_KERNELS=1 JOULEMARK_OUTPUT=out.json " MACHINE "--gpu h100 -- launches " story

static const char *const STORIES[][2] = {
    {"long", PROFILED("late=0.2", "--seconds 4 --ahead 0.4 --vary 0.3")},
    {"graphs", PROFILED("", "--graphs")},
    {"old", PROFILED("version=17,fleeting-names,no-devices,first-id=4294967250", "")},
    {"lazy", PROFILED("lazy,no-clock,version=130501", "--end reset")},
    {"found", "joulemark-sim --gpu h100 -- " PROFILE PLAY("")},
    {"second", MACHINE "--gpu a100 --gpu h100 -- " PROFILE "env CUDA_VISIBLE_DEVICES=1 " PLAY("")},
    {"two", MACHINE "--gpu h100 --gpu h100 -- " PROFILE
                    "sh -c '" PLAY("--device 1") " & " PLAY("") "; wait'"},
    {"unchosen", MACHINE
     "--gpu h100 -- joulemark profile --by kernels --channels none -o out.json -- " PLAY("")},
    {"_exit", PROFILED("", "--end _exit")},
    {"drop", PROFILED("drop=9", "")},
    {"lose", PROFILED("lose=7", "")},
    {"zero", PROFILED("zero=9", "")},
    {"garble", PROFILED("garble=9", "")},
    {"hang", PROFILED("hang", "")},
    {"blind", PROFILED("no-callbacks", "")},
    {"nsys", PROFILED("refuse=39", "")},
    {"refused", PROFILED("refuse-kernels=27", "")},
    {"ancient", PROFILED("version=14", "")},
    {"first", PROFILED("", "--profiler 0")},
    {"later", PROFILED("", "--passes 5 --profiler 0.7")},
    {"broken",
     "echo x >bad.so; joulemark-sim --gpu h100 -- env JOULEMARK_CUPTI=./bad.so " PROFILE PLAY("")},
    {"stub",
     "SIM_CUDA_VERSION=0 JOULEMARK_OUTPUT=out.json " MACHINE "--gpu h100 -- " PLAY("--trace")},
    {"newer",
     "SIM_CUDA_VERSION=12040 JOULEMARK_OUTPUT=out.json " MACHINE "--gpu h100 -- " PLAY("--trace")},
    {"called", "JOULEMARK_OUTPUT=out.json " MACHINE "--gpu h100 -- " PLAY("--trace")},
    {"both", MACHINE "--gpu h100 -- " PROFILE "env JOULEMARK_OUTPUT=own.json " PLAY("--trace")},
    {"sensorless", "JOULEMARK_CHANNELS=none " LINKED("helper")},
    {"helper", LINKED("helper")},
    {"nothing-runs", LINKED("nothing-runs")},
    {"asks", "JOULEMARK_KERNELS=1 " MACHINE
             "--gpu h100 -- joulemark run -o out.json -- launches nothing-runs"},
    {"reset", LINKED("reset")},
    /* A forked child leaves the parent's structures where they are. */
    {"forks", "ASAN_OPTIONS=detect_leaks=0 " LINKED("forks")},
    {"late", "JOULEMARK_OUTPUT=out.json " MACHINE "--gpu h100 -- launches late"},
};

/* So many at a time, that a small machine still keeps to the timelines. */
enum { AT_ONCE = 16 };

static void tell_stories(void)
{
    struct jm_text script = {0};
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(STORIES); i++)
        jm_text_printf(
            &script, "(mkdir %s && cd %s && { %s; } >stdout 2>stderr; echo $? >status) &\n%s",
            STORIES[i][0], STORIES[i][0], STORIES[i][1], (i + 1) % AT_ONCE == 0 ? "wait\n" : "");
    sim_write(here("stories.sh"), "%swait\n", jm_text_string(&script));
    jm_text_free(&script);
    assert_shell(0, "sh stories.sh");
}

static const char *current;

static const char *file_of(const char *name)
{
    static char path[64];
    snprintf(path, sizeof path, "%s/%s", current, name);
    return path;
}

/* Every program must have run to its end, whatever became of the tracing. */
static void open_story(const char *name)
{
    current = name;
    if (strcmp(contents_of(file_of("status")), "0\n") != 0)
        fail_msg("%s: %s", name, contents_of(file_of("stderr")));
    load_json(file_of("out.json"));
}

static const char *list_at(const char *path)
{
    static char text[8192];
    json_dumpb(json_at(path), memset(text, 0, sizeof text), sizeof text - 1, 0);
    return text;
}

static const char *warnings(void)
{
    return list_at("warnings");
}

static size_t count_of(const char *list)
{
    return json_array_size(json_object_get(json_at(""), list));
}

/* The path of a key in the first row of a list that has this text under `key`. */
static const char *in_row(const char *list, const char *key, const char *text, const char *wanted)
{
    static char path[128];
    for (size_t i = 0; i < count_of(list); i++) {
        snprintf(path, sizeof path, "%s/%zu/%s", list, i, key);
        if (json_is_string(json_at(path)) && strcmp(string_at(path), text) == 0) {
            snprintf(path, sizeof path, "%s/%zu/%s", list, i, wanted);
            return path;
        }
    }
    fail_msg("%s: %s has no %s", current, list, text);
    return "";
}

static double sum_of(const char *key)
{
    double sum = 0;
    char path[64];
    for (size_t i = 0; i < count_of("kernels"); i++) {
        snprintf(path, sizeof path, "kernels/%zu/%s", i, key);
        sum += number_at(path);
    }
    return sum;
}

static struct {
    double calls, seconds, joules;
} truth;

static void read_truth(const char *name)
{
    const char *line = strstr(contents_of(file_of("truth.csv")), name);
    assert_non_null(line);
    char *rest;
    truth.calls = strtod(line + strlen(name) + 1, &rest);
    truth.seconds = strtod(rest + 1, &rest);
    truth.joules = strtod(rest + 1, NULL);
}

static void assert_is_whole(double passes)
{
    read_truth(GEMM);
    assert_near(sum_of("calls"), passes * CALLS_IN_A_PASS, 0);
    assert_near(number_at(in_row("kernels", "name", GEMM, "seconds/value")), truth.seconds, 1e-6);
    assert_near(number_at(in_row("launches", "path", "step/load", "calls")), passes, 0);
    assert_near(number_at(in_row("launches", "path", "step/optimizer", "calls")), passes, 0);
    assert_lacks(warnings(), "gap:");
    assert_lacks(warnings(), "unsynchronised");
}

/* Live runs are not seeded, so this allows twice the ±. */
static void assert_roughly(const char *path, double joules, double percent)
{
    struct jm_quantity energy = quantity_at(path);
    energy.uncertainty *= 2;
    assert_holds(energy, joules, 2 * percent);
}

static void profile_gives_kernels_and_regions_their_energy_without_waiting(void)
{
    open_story("long");
    assert_contains(contents_of(file_of("stdout")), "with 0 waits");
    read_truth(GEMM);
    assert_is_whole(truth.calls);
    assert_roughly(in_row("kernels", "name", GEMM, "energy/total"), truth.joules, 30);
    assert_within_percent(sum_of("energy/total/value"), number_at("energy/gpu:0/value"), 1e-4);
    read_truth("step/backward");
    assert_roughly("regions/step/regions/backward/energy/total", truth.joules, 15);
    assert_true(number_at("regions/step/regions/load/gpu_seconds/value") > 0.005 * truth.calls / 3);
    assert_lacks(contents_of(file_of("stderr")), " kW");
}

static void every_release_and_habit_of_cupti_gives_the_same_rows(void)
{
    static const char *const stories[] = {"graphs", "old", "lazy", "found", "called", "both"};
    for (size_t i = 0; i < JM_COUNT_OF(stories); i++) {
        open_story(stories[i]);
        assert_is_whole(3);
        assert_string_equal(string_at("kernels/0/channel"), "gpu:0");
    }
    load_json("both/own.json");
    assert_is_whole(3);
}

static void devices_are_matched_by_uuid(void)
{
    open_story("second");
    assert_is_whole(3);
    assert_string_equal(string_at(in_row("kernels", "name", GEMM, "channel")), "gpu:1");
    open_story("two");
    assert_near(sum_of("calls"), 2 * 3 * CALLS_IN_A_PASS, 0);
    assert_within_percent(sum_of("energy/total/value"), number_at("energy/total/value"), 1e-4);
    open_story("unchosen");
    assert_is_whole(3);
    assert_true(json_is_null(json_at(in_row("kernels", "name", GEMM, "energy/total/value"))));
    assert_contains(warnings(), "have no energy");
    open_story("sensorless");
    assert_near(sum_of("calls"), 20, 0);
}

static void what_is_lost_is_counted_and_flagged(void)
{
    static const char *const stories[] = {"drop", "lose", "zero", "garble"};
    for (size_t i = 0; i < JM_COUNT_OF(stories); i++) {
        open_story(stories[i]);
        double lost = 3 * CALLS_IN_A_PASS - sum_of("calls");
        assert_true(lost >= 3);
        assert_near(number_at("dropped_kernels"), lost, strcmp(current, "garble") == 0 ? lost : 0);
        assert_contains(warnings(), "were dropped");
        assert_contains(list_at("kernels/0/energy/total/flags"), "gap");
    }
    open_story("_exit");
    assert_true(sum_of("calls") >= CALLS_IN_A_PASS);
    assert_true(sum_of("calls") == 3 * CALLS_IN_A_PASS || strstr(warnings(), "without exit()"));
    open_story("hang");
    assert_near(sum_of("calls"), 3 * CALLS_IN_A_PASS, 0);
    open_story("blind");
    assert_near(sum_of("calls"), 3 * CALLS_IN_A_PASS, 0);
    assert_contains(warnings(), "did not report the launches");
    assert_contains(warnings(), "unsynchronised");
}

static void it_stands_down_beside_another_profiler(void)
{
    static const char *const stories[] = {"nsys", "first", "later"};
    for (size_t i = 0; i < JM_COUNT_OF(stories); i++) {
        open_story(stories[i]);
        assert_contains(warnings(), "joulemark analyze LOG --marks TRACE");
        assert_contains(warnings(), "unsynchronised");
        if (i > 0)
            assert_contains(contents_of(file_of("stdout")), "its own profiler got records");
    }
    assert_contains(warnings(), "gap: kernels may be missing");
}

static void a_broken_vendor_library_does_not_stop_the_program(void)
{
    static const char *const stories[][2] = {{"refused", "CUPTI_ERROR_NOT_SUPPORTED"},
                                             {"ancient", "older than CUDA 11.7"},
                                             {"broken", "bad.so"},
                                             {"stub", "no NVIDIA driver"},
                                             {"newer", "the driver only for CUDA 12"}};
    for (size_t i = 0; i < JM_COUNT_OF(stories); i++) {
        open_story(stories[i][0]);
        assert_contains(i < 3 ? warnings() : contents_of(file_of("stderr")), stories[i][1]);
        assert_contains(contents_of(file_of("stdout")), "played 27 calls");
        assert_int_equal(count_of("kernels"), 0);
        assert_true(number_at("energy/gpu:0/value") > 0);
    }
}

static void a_linked_program_keeps_its_kernels_through_threads_resets_and_forks(void)
{
    open_story("helper");
    assert_string_equal(string_at(in_row("launches", "path", "backward", "short_name")),
                        "gradient");
    assert_near(number_at("regions/backward/gpu_seconds/value"), 0.4, 0.05);
    for (int is_under_run = 0; is_under_run < 2; is_under_run++) {
        open_story(is_under_run ? "asks" : "nothing-runs");
        assert_lacks(warnings(), "gap:");
        load_json(file_of("early.json"));
        assert_near(number_at(in_row("launches", "path", "work", "calls")), 10, 0);
        assert_lacks(warnings(), "gap:");
    }
    open_story("reset");
    assert_near(number_at(in_row("launches", "path", "work", "calls")), 10, 0);
    assert_true(sum_of("calls") <= 11); /* the last one before may reach a microsecond over */
    open_story("forks");
    assert_near(sum_of("calls"), 10, 0);
    load_json("forks/child.json");
    assert_int_equal(count_of("kernels"), 0);
    open_story("late");
    assert_near(sum_of("calls"), 10, 0);
    assert_contains(warnings(), "CUDA was in use before");
    assert_contains(warnings(), "unsynchronised");
    assert_roughly(in_row("kernels", "name", "layer", "energy/total"), 0.4 * 600, 30);
}

TEST(kernels_are_traced)
{
    tell_stories();
    profile_gives_kernels_and_regions_their_energy_without_waiting();
    every_release_and_habit_of_cupti_gives_the_same_rows();
    devices_are_matched_by_uuid();
    what_is_lost_is_counted_and_flagged();
    it_stands_down_beside_another_profiler();
    a_broken_vendor_library_does_not_stop_the_program();
    a_linked_program_keeps_its_kernels_through_threads_resets_and_forks();
}

RUN_TESTS(CASE(kernels_are_traced))
