/* joulemark analyze, with a profiler's trace as its marks. */
#include "shell.h"

/*
 * From 2026-01-02 10:00:00 UTC on, an A100 idles at 60 W. It runs "gemm" at 300 W from 2 to 3 s and
 * "relu" at 160 W from 3 to 4 s. The host launched both long before they ran.
 */
#define EPOCH "1767348000"

static double reading_at(double seconds)
{
    static struct sim_trace trace;
    static const double knots[][2] = {{0, 60}, {2, 300}, {3, 160}, {4, 60}};
    struct sim_sensor sensor = {0};
    for (size_t i = trace.count; i < JM_COUNT_OF(knots); i++)
        sim_trace_set(&trace, knots[i][0], knots[i][1]);
    sim_sensor_advance(&sensor, sim_card_find("a100"), &trace, seconds);
    return sensor.usual;
}

/* The first of the cards does the work, and the others idle. `column` tells them apart. */
static void write_cards(const char *column, const char *const *cards, size_t count)
{
    struct jm_text log = {0};
    jm_text_printf(&log, "timestamp, %s, name, power.draw [W]\n", column);
    for (int i = 0; i <= 300; i++) {
        for (size_t c = 0; c < count; c++)
            jm_text_printf(&log, "2026/01/02 10:00:%06.3f, %s, NVIDIA A100-PCIE-40GB, %.2f W\n",
                           i / 50.0, cards[c], c == 0 ? reading_at(i / 50.0) : 60);
    }
    sim_write(here("log.csv"), "%s", log.bytes);
    jm_text_free(&log);
}

#define WRITE_CARDS(column, ...)                                                                   \
    write_cards(column, (const char *[]){__VA_ARGS__}, JM_COUNT_OF(((const char *[]){__VA_ARGS__})))

static void begin(void)
{
    shell_new_directory();
    setenv("TZ", "UTC", 1);
    WRITE_CARDS("index", "0");
    if (shell("joulemark --version 2>&1 | grep -E 'yajl|zlib|SQLite'") == 0) {
        fputs(shell_output.out, stderr);
        skip();
    }
}

#define EVENT(category, name, thread, start, length, args)                                         \
    "{\"ph\":\"X\",\"cat\":\"" category "\",\"name\":\"" name "\",\"pid\":5,\"tid\":" #thread      \
    ",\"ts\":" #start ",\"dur\":" #length ",\"args\":{" args "}},\n"
#define RANGE(name, thread, start, length) EVENT("cpu_op", name, thread, start, length, "")
#define LAUNCH(thread, start, id)                                                                  \
    EVENT("cuda_runtime", "cudaLaunchKernel", thread, start, 5, "\"correlation\":" #id)
#define KERNEL(name, device, start, length, id)                                                    \
    EVENT("kernel", name, 7, start, length,                                                        \
          "\"device\":" #device ",\"stream\":7,\"grid\":[1,1,1],\"correlation\":" #id)

/* clang-format off */
#define KERNELS(device) KERNEL("relu", device, 3e6, 1e6, 2) KERNEL("gemm", device, 2e6, 1e6, 1)
#define HOST \
    EVENT("user_annotation", "ProfilerStep#7", 5, 1e6, 3.5e6, "") \
    EVENT("python_function", "train.py(3): step", 5, 1e6, 3e6, "") \
    EVENT("gpu_user_annotation", "ProfilerStep#7", 7, 2e6, 2e6, "") \
    RANGE("aten::mm", 5, 1000100.5, 50) LAUNCH(5, 1000110, 1) \
    RANGE("aten::relu", 5, 1000200, 50) LAUNCH(5, 1000210, 2)
/* clang-format on */

#define A100(id) "{\"id\":" #id ",\"name\":\"NVIDIA A100-PCIE-40GB\"}"

static void write_torch(const char *cards, const char *events)
{
    sim_write(here("trace"),
              "{\"deviceProperties\":[%s],\"traceEvents\":[%s{}],\"baseTimeNanoseconds\":" EPOCH
              "000000000}",
              cards, events);
}

static void analyse(const char *options)
{
    assert_shell(0, "joulemark analyze log.csv --marks trace -o r.json %s", options);
    load_json("r.json");
}

static void assert_refused(const char *options, const char *part)
{
    assert_shell(2, "joulemark analyze log.csv --marks trace %s", options);
    assert_contains(shell_output.err, part);
}

static void assert_kernels_on(const char *channel)
{
    assert_string_equal(string_at("kernels/gemm/channel"), channel);
    assert_holds(quantity_at("kernels/gemm/energy/total"), 300, 8);
    assert_holds(quantity_at("kernels/relu/energy/total"), 160, 12);
}

#define STEP "regions/ProfilerStep#/"

TEST(a_kernel_is_charged_to_the_operator_that_launched_it)
{
    begin();
    write_torch(A100(0), KERNELS(0) HOST);
    analyse("");
    assert_kernels_on("gpu:0");
    assert_near(number_at("seconds/value"), 3.5, 1e-6);
    assert_holds(quantity_at("energy/total"), 550, 4);
    assert_int_equal(json_array_size(json_at("regions")), 1);
    assert_int_equal(json_array_size(json_at(STEP "regions")), 2);
    assert_holds(quantity_at(STEP "energy/total"), 550, 4);
    assert_near(number_at(STEP "regions/aten::mm/seconds/value"), 50e-6, 1e-12);
    assert_holds(quantity_at(STEP "regions/aten::mm/energy/total"), 300, 8);
    assert_holds(quantity_at(STEP "regions/aten::relu/energy/total"), 160, 12);
}

/* Without the one between them, the other two would be too far apart for their gap to be relu's. */
TEST(a_kernel_that_was_rounded_to_no_length_still_ends_a_gap)
{
    begin();
    write_torch(A100(0),
                KERNEL("relu", 0, 4000040, 0, 2) KERNEL("relu", 0, 4000080, 20, 2) KERNELS(0) HOST);
    analyse("");
    assert_near(number_at(STEP "regions/aten::relu/gpu_seconds/value"), 1 + 150e-6, 1e-6);
}

TEST(packing_and_piping_change_nothing)
{
    begin();
    write_torch(A100(0), KERNELS(0) HOST);
    assert_shell(0, "a='joulemark analyze log.csv --marks'; $a trace >plain && "
                    "{ head -c 99 trace | gzip; tail -c +100 trace | gzip; } >packed && "
                    "$a packed | cmp plain && cat packed | $a - | cmp plain && "
                    "{ printf '\\357\\273\\277'; cat trace; } | $a - | cmp plain");
    assert_contains(contents_of("plain"), "gemm");
}

TEST(the_oldest_files_have_other_categories_and_absolute_times)
{
    begin();
    /* clang-format off */
    sim_write(here("trace"), "[%s{}]",
              EVENT("Operator", "aten::mm", "5", 1767348001000000, 50, "")
              EVENT("Runtime", "launch", "5", 1767348001000010, 5, "\"correlation\":1")
              EVENT("Kernel", "gemm", "stream 7", 1767348002000000, 1e6,
                    "\"device\":0,\"correlation\":1")
              EVENT("Kernel", "relu", "stream 7", 1767348003000000, 1e6,
                    "\"device\":0,\"correlation\":2"));
    /* clang-format on */
    analyse("");
    assert_kernels_on("gpu:0");
    assert_holds(quantity_at("regions/aten::mm/energy/total"), 300, 8);
    assert_contains(shell_output.out, "what launched 1 of its 2 kernels");
}

TEST(the_backward_pass_lies_under_the_range_that_waits_for_it)
{
    begin();
    /* clang-format off */
    write_torch(A100(0), KERNELS(0)
                RANGE("forward", 5, 1e6, 100) LAUNCH(5, 1000010, 1)
                RANGE("backward", 5, 1000200, 500)
                RANGE("autograd::engine::evaluate_function: Mm", 6, 1000300, 50)
                LAUNCH(6, 1000310, 2)
                RANGE("loader", 9, 1000290, 100));
    /* clang-format on */
    analyse("");
    assert_holds(quantity_at("regions/backward/energy/total"), 160, 12);
    assert_holds(quantity_at("regions/backward/regions/0/energy/total"), 160, 12);
    assert_true(number_at("regions/loader/energy/total/value") < 0.1);
}

/* The host goes on for 100 us in "prepare" while the GPU waits, and for 400 us while it works. */
TEST(idle_time_goes_to_the_range_that_the_gpu_waits_for)
{
    struct jm_text events = {0};
    begin();
    for (int at = 1000000; at < 1500000; at += 500) {
        jm_text_printf(&events, RANGE("prepare", 5, % d, 100), at);
        jm_text_printf(&events, RANGE("wait", 5, % d, 400), at + 100);
        jm_text_printf(&events, KERNEL("spin", 0, % d, 400, 0), at + 100);
    }
    write_torch(A100(0), events.bytes);
    jm_text_free(&events);
    analyse("");
    assert_near(number_at("regions/prepare/gpu_seconds/value"), 0.1, 1e-3);
}

TEST(without_kernels_a_range_gets_the_energy_of_its_own_time)
{
    begin();
    write_torch("", RANGE("first", 5, 2e6, 1e6) RANGE("second", 5, 3e6, 1e6));
    analyse("");
    assert_holds(quantity_at("regions/first/energy/total"), 300, 8);
    assert_contains(shell_output.out, "the trace has no kernels");
}

TEST(a_trace_in_another_zone_is_refused_with_advice_that_works)
{
    begin();
    write_torch(A100(0), KERNELS(0) HOST);
    setenv("TZ", "UTC-5:30", 1);
    assert_refused("", "runs from 2026-01-02 15:30:01.000 to 2026-01-02 15:30:04.500");
    assert_contains(shell_output.err, "from 2026-01-02 10:00:00.000 to 2026-01-02 10:00:06.000");
    assert_contains(shell_output.err, "5 h 30 min behind");
    assert_contains(shell_output.err, "TZ=UTC+0:00");
    setenv("TZ", "UTC+0:00", 1);
    analyse("");
    assert_kernels_on("gpu:0");

    assert_shell(0, "sed -i 's|^2026/01/02 10|2026/01/02 02|' log.csv");
    assert_refused("", "TZ=UTC+8:00");
    setenv("TZ", "UTC+8:00", 1);
    analyse("");
    assert_kernels_on("gpu:0");
}

TEST(the_start_can_be_given)
{
    begin();
    write_torch(A100(0), KERNELS(0) HOST);
    assert_shell(0, "sed -i 's|^2026|2027|' log.csv");
    assert_refused("", "No time zone explains that");
    analyse("--trace-start '2027/01/02 10:00:01'");
    assert_kernels_on("gpu:0");
    assert_refused("--trace-start 100", "Check --trace-start");

    assert_shell(0, "sed -i 's|^2027/01/02 10:00:||' log.csv");
    assert_refused("", "the log has no dates");
    analyse("--trace-start 1");
    assert_kernels_on("gpu:0");
}

TEST(work_beyond_the_log_is_missing_and_not_zero)
{
    begin();
    write_torch(A100(0), KERNELS(0) HOST RANGE("late", 5, 1000300, 50) LAUNCH(5, 1000310, 3)
                             KERNEL("sum", 0, 7e6, 1e6, 3) RANGE("later", 5, 7e6, 50));
    analyse("");
    assert_contains(shell_output.out, "overlaps only a part");
    assert_true(json_is_null(json_at("regions/later/energy/total/value")));
    assert_shell(0, "joulemark report r.json | grep ' late .*gap'");
}

TEST(a_card_is_matched_only_where_the_files_settle_it)
{
    static const struct {
        const char *logged[2], *visible, *events;
        const char *channel; /* NULL if it takes the flag */
    } cases[] = {
        {{"3"}, A100(0), KERNELS(0), "gpu:3"},
        {{"1"}, A100(0) "," A100(1), KERNELS(1), "gpu:1"},
        {{"0"}, A100(0) "," A100(1), KERNELS(1), NULL},
        {{"1", "0"}, A100(0) "," A100(1), KERNELS(1), "gpu:1"},
        {{"1", "0"}, A100(0), KERNELS(0), NULL},
        {{"1", "0"}, A100(0) ",{\"id\":1,\"name\":\"Tesla T4\"}", KERNELS(0), NULL},
    };
    begin();
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        write_cards("index", cases[i].logged, cases[i].logged[1] ? 2 : 1);
        write_torch(cases[i].visible, cases[i].events);
        if (cases[i].channel) {
            analyse("");
            assert_kernels_on(cases[i].channel);
        } else {
            assert_refused("", "Give --trace-gpus");
        }
    }
    assert_contains(shell_output.err, "gpu:0 (60 W)");
    analyse("--trace-gpus 0=gpu:1");
    assert_kernels_on("gpu:1");
    analyse("--trace-gpus 1,0");
    assert_kernels_on("gpu:1");
    analyse("--trace-gpus 0=none");
    assert_true(json_is_null(json_at("kernels/gemm/energy/total/value")));
    assert_refused("--trace-gpus 0=gpu:7", "names no channel");
    assert_refused("--trace-gpus 4=gpu:1", "leaves out a device");
}

TEST(a_file_that_is_no_whole_trace_is_refused_with_the_cause)
{
    static const char *const cases[][2] = {
        {"head -c 600 whole", "is cut off after"},
        {"gzip <whole | head -c 200", "is cut off"},
        {"sed 's/\"dur\":50/\"dur\":?/' whole", "not valid JSON at byte"},
        {"echo '{\"schema\": 1}'", "not a trace of torch.profiler"},
        {"echo '{\"traceEvents\": []}'", "holds no kernels"},
        {"echo start,end | gzip", "unpack it first"},
        {"echo NVIDIA Tegra Profiler Report", "nsys export --type sqlite"},
    };
    begin();
    write_torch(A100(0), KERNELS(0) HOST);
    assert_shell(0, "mv trace whole");
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        assert_shell(0, "%s >trace", cases[i][0]);
        assert_refused("", cases[i][1]);
    }
}

TEST(a_table_of_many_operators_shows_the_outer_levels)
{
    struct jm_text events = {0};
    begin();
    jm_text_add(&events, KERNELS(0) HOST);
    for (int i = 0; i < 100; i++)
        jm_text_printf(&events, RANGE("inner %c%c", 5, 1000100.5, 40), 'a' + i / 10, 'a' + i % 10);
    write_torch(A100(0), events.bytes);
    jm_text_free(&events);
    analyse("");
    assert_contains(shell_output.out, "inner aa");
    assert_lacks(shell_output.out, "inner jj");
    assert_contains(shell_output.err, "--depth 102");
    analyse("--depth 102");
    assert_contains(shell_output.out, "inner jj");
}

/* Processes 5 and 6 both number their launches from 1, and each sees one card as its device 0. */
static const char EXPORT[] =
    "CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT " EPOCH "000000000 AS utcEpochNs;"
    "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);"
    "INSERT INTO StringIds VALUES (1, 'gemm'), (2, 'relu'), (3, 'activate'), (4, 'other');"
    "CREATE TABLE TARGET_INFO_GPU (id, name, busLocation, uuid);"
    "INSERT INTO TARGET_INFO_GPU VALUES (0, 'A100', '0000:3B:00.0', 'a1a1-aa'),"
    "  (1, 'A100', '0000:1A:00.0', 'b2b2-bb');"
    "CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);"
    "INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (0, 0, 5), (1, 0, 6);"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, globalPid, deviceId, streamId,"
    "  correlationId, demangledName, shortName);"
    "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (2e9, 3e9, 5 << 24, 0, 7, 1, 1, 1),"
    "  (3e9, 4e9, 5 << 24, 0, 7, 2, 2, 2), (2e9, 3e9, 6 << 24, 0, 7, 1, 4, 4);"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId);"
    "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1e9 + 10, 1e9 + 20, 5 << 24 | 5, 1),"
    "  (1e9 + 210, 1e9 + 220, 5 << 24 | 5, 2), (1e9 + 10, 1e9 + 20, 6 << 24 | 6, 1);"
    "CREATE TABLE NVTX_EVENTS (start, end, eventType, globalTid, text, textId);"
    "INSERT INTO NVTX_EVENTS VALUES (1e9, 1e9 + 100, 59, 5 << 24 | 5, 'multiply', NULL),"
    "  (1e9 + 200, 1e9 + 300, 59, 5 << 24 | 5, NULL, 3),"
    "  (1e9, 1e9 + 100, 60, 6 << 24 | 6, 'peer', NULL),"
    "  (1e9, NULL, 34, 5 << 24 | 5, 'a mark, and no range', NULL);";

static void write_export(const char *changes)
{
    shell_needs("sqlite3");
    setenv("TZ", "UTC", 1);
    sim_write(here("export.sql"), "BEGIN; %s %s; COMMIT;", EXPORT, changes);
    assert_shell(0, "sqlite3 -bail trace <export.sql");
    WRITE_CARDS("uuid", "GPU-a1a1-aa", "GPU-b2b2-bb");
}

TEST(an_export_is_joined_by_process_and_matched_by_uuid)
{
    begin();
    write_export("");
    analyse("");
    assert_kernels_on("gpu:0");
    assert_int_equal(json_array_size(json_at("regions")), 3);
    assert_holds(quantity_at("regions/multiply/energy/total"), 300, 8);
    assert_holds(quantity_at("regions/activate/energy/total"), 160, 12);
    assert_near(number_at("regions/peer/energy/gpu:1/value"), 60, 1);

    WRITE_CARDS("uuid", "GPU-c3c3-cc");
    assert_refused("", "other UUIDs");
    WRITE_CARDS("index", "1", "0");
    assert_refused("", "--trace-gpus 5:0=CHANNEL,6:0=CHANNEL");
    analyse("--trace-gpus 5:0=1,6:0=0");
    assert_kernels_on("gpu:1");
}

TEST(the_bus_gives_the_order_of_cards_that_cuda_numbers_otherwise)
{
    begin();
    write_export("INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 1, 5), (0, 1, 6)");
    WRITE_CARDS("index", "1", "0");
    analyse("");
    assert_kernels_on("gpu:1");
}

TEST(an_export_may_lack_tables_but_not_their_columns)
{
    begin();
    write_export("DROP TABLE NVTX_EVENTS; DROP TABLE CUPTI_ACTIVITY_KIND_RUNTIME");
    analyse("");
    assert_kernels_on("gpu:0");
    assert_shell(0, "cp trace whole && sqlite3 trace "
                    "'ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL RENAME deviceId TO gpu'");
    assert_refused("", "CUPTI_ACTIVITY_KIND_KERNEL is not as Nsight Systems exports it");
    assert_shell(0, "head -c 5000 whole >trace");
    assert_refused("", "cut off");
}

/* The counts are those that Python's json and sqlite3 find. */
TEST(real_traces_keep_every_kernel)
{
    static const struct {
        const char *file, *options;
        double calls;
    } traces[] = {{"resnet50_v100.pt.trace.json.gz", "", 9258},
                  {"qwen05b_h100.json.gz", "", 1707},
                  {"h100_2gpu_1s.sqlite", "--trace-gpus 0,none", 4368}};
    begin();
    for (size_t i = 0; i < JM_COUNT_OF(traces); i++) {
        assert_shell(0, "joulemark analyze log.csv -q --trace-start 2 -o r.json --marks %s/%s %s",
                     shared_data("gpu/traces"), traces[i].file, traces[i].options);
        load_json("r.json");
        double calls = 0;
        for (size_t k = 0; k < json_array_size(json_at("kernels")); k++)
            calls += number_at(sim_path("kernels", "%zu/calls", k));
        assert_near(calls, traces[i].calls, 0);
    }
}

RUN_TESTS(CASE(a_kernel_is_charged_to_the_operator_that_launched_it),
          CASE(a_kernel_that_was_rounded_to_no_length_still_ends_a_gap),
          CASE(packing_and_piping_change_nothing),
          CASE(the_oldest_files_have_other_categories_and_absolute_times),
          CASE(the_backward_pass_lies_under_the_range_that_waits_for_it),
          CASE(idle_time_goes_to_the_range_that_the_gpu_waits_for),
          CASE(without_kernels_a_range_gets_the_energy_of_its_own_time),
          CASE(a_trace_in_another_zone_is_refused_with_advice_that_works),
          CASE(the_start_can_be_given), CASE(work_beyond_the_log_is_missing_and_not_zero),
          CASE(a_card_is_matched_only_where_the_files_settle_it),
          CASE(a_file_that_is_no_whole_trace_is_refused_with_the_cause),
          CASE(a_table_of_many_operators_shows_the_outer_levels),
          CASE(an_export_is_joined_by_process_and_matched_by_uuid),
          CASE(the_bus_gives_the_order_of_cards_that_cuda_numbers_otherwise),
          CASE(an_export_may_lack_tables_but_not_their_columns),
          CASE(real_traces_keep_every_kernel))
