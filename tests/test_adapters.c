/* The adapters that `joulemark profile` injects, each with a real client. */
#include "shell.h"

#define PROFILE "joulemark profile --by ranges -o out.json -- "
#define CLIENT_PYTHON "${JOULEMARK_CLIENT_PYTHON:-python3} -B " JOULEMARK_SOURCE "/tests/python/"

static void run_client(const char *command, const char *needs)
{
    int status = shell("%s", command);
    if (status == 77 || status == 127) {
        print_message("skipped, because it needs %s\n", needs);
        skip();
    }
    check_shell(status, 0, __FILE__, __LINE__);
    load_json("out.json");
}

static void assert_calls(const char *path, double calls)
{
    assert_near(number_at(sim_path(path, "calls")), calls, 0);
    assert_near(number_at(sim_path(path, "open_calls")), 0, 0);
}

TEST(nvtx_ranges_get_energy_by_default)
{
    shell_new_directory();
    run_client("joulemark-sim --gpu rtx4090 -- joulemark profile -o out.json -- nvtx_client",
               "NVTX's headers");
    assert_within_percent(number_at("regions/train/energy/gpu:0/value"),
                          strtod(shell_output.out, NULL), 10);
    assert_calls("regions/train/regions/step #", 500);
    assert_calls("regions/train/regions/step #/regions/größe", 500);
    assert_calls("regions/train/regions/io", 1);
    assert_calls("regions/load", 1);
    assert_calls("regions/[unnamed range]", 1);
    assert_lacks(shell_output.err, "never fired");
}

TEST(ranges_nest_with_the_regions_of_a_static_copy)
{
    shell_new_directory();
    run_client(PROFILE "nvtx_client_static", "NVTX's headers");
    assert_calls("regions/own", 1);
    assert_calls("regions/own/regions/train/regions/io", 1);
    assert_contains(shell_output.err, "the ITT and Kokkos hooks never fired.");
}

TEST(numbers_can_be_kept)
{
    shell_new_directory();
    run_client("JOULEMARK_KEEP_NUMBERS=1 " PROFILE "nvtx_client", "NVTX's headers");
    assert_calls("regions/train/regions/step 499", 1);
}

static void check_python_client(const char *package)
{
    char command[512];
    skip_if_sanitized("Python cannot load a sanitized adapter");
    shell_new_directory();
    jm_format_into(command, sizeof command, PROFILE CLIENT_PYTHON "ranges_client.py %s", package);
    run_client(command, "that package in JOULEMARK_CLIENT_PYTHON");
    assert_calls("regions/step #/regions/forward", 3);
    assert_calls("regions/load", 1);
}

TEST(pythons_nvtx_is_followed)
{
    check_python_client("nvtx");
}

TEST(pythons_ittapi_is_followed)
{
    check_python_client("ittapi");
}

TEST(kokkos_loops_have_their_labels_or_types)
{
    shell_needs("kokkos_client");
    run_client(PROFILE "kokkos_client", "Kokkos");
    assert_calls("regions/setup", 1);
    assert_calls("regions/solve/regions/app::fill", 3);
    assert_calls("regions/solve/regions/dot", 3);
    assert_calls("regions/solve/regions/prefix", 1);
}

/* No packaged Kokkos has CUDA, so this asks as one would. */
TEST(kokkos_waits_for_the_gpu_unless_kernels_are_traced)
{
    skip_if_sanitized("Python cannot load a sanitized adapter");
    shell_needs("python3");
    sim_write(here("ask.py"), "import ctypes, os\n"
                              "ctypes.CDLL('libcuda.so.1').cuInit(0)\n"
                              "fences = ctypes.c_bool()\n"
                              "tool = ctypes.CDLL(os.environ['KOKKOS_TOOLS_LIBS'])\n"
                              "tool.kokkosp_request_tool_settings(1, ctypes.byref(fences))\n"
                              "print(fences.value)\n");
    assert_shell(0, "joulemark-sim --gpu h100 -- " PROFILE "python3 ask.py");
    assert_string_equal(shell_output.out, "True\n");
    assert_shell(0, "joulemark-sim --gpu h100 -- joulemark profile -- python3 ask.py");
    assert_string_equal(shell_output.out, "False\n");
}

TEST(silent_hooks_are_named_only_if_asked_for)
{
    shell_new_directory();
    assert_shell(0, PROFILE "true");
    assert_contains(shell_output.err, "the NVTX, ITT and Kokkos hooks never fired");
    assert_shell(0, "joulemark profile -- true");
    assert_lacks(shell_output.err, "never fired");
}

TEST(nothing_missing_or_broken_stops_the_program)
{
    shell_new_directory();
    run_client("NVTX_INJECTION64_PATH=other.so " PROFILE "nvtx_client", "NVTX's headers");
    assert_contains(contents_of("out.json"), "NVTX_INJECTION64_PATH names another tool");
    assert_shell(0,
                 "mkdir bin && cp " JOULEMARK_BUILD "/joulemark bin && bin/" PROFILE "nvtx_client");
    assert_contains(contents_of("out.json"), "adapters were not found");
    assert_shell(0, "cp " JOULEMARK_BUILD "/libjoulemark_nvtx.so bin && echo damaged >"
                    "bin/libjoulemark.so.0 && bin/" PROFILE "nvtx_client");
    assert_contains(contents_of("out.json"),
                    "NVTX ranges are missing, because the adapter cannot load");
}

RUN_TESTS(CASE(nvtx_ranges_get_energy_by_default),
          CASE(ranges_nest_with_the_regions_of_a_static_copy), CASE(numbers_can_be_kept),
          CASE(pythons_nvtx_is_followed), CASE(pythons_ittapi_is_followed),
          CASE(kokkos_loops_have_their_labels_or_types),
          CASE(kokkos_waits_for_the_gpu_unless_kernels_are_traced),
          CASE(silent_hooks_are_named_only_if_asked_for),
          CASE(nothing_missing_or_broken_stops_the_program))
