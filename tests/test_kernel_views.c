/* How kernels are named, listed, merged, compared and drawn. */
#include "shell.h"

#include "report/report.h"
#include "result/kernel_names.h"
#include "result/merge.h"
#include "sim/results.h"

#include <string.h>

static void save(const char *name)
{
    assert_ok(jm_report_write(&world.result, here(name), &(struct jm_report_options){0}));
}

static const char *report(const char *arguments)
{
    assert_shell(0, "joulemark report %s >table && tr -s ' ' <table", arguments);
    return shell_output.out;
}

static void start(void)
{
    shell_new_directory();
    sim_result_kernels(&world.result, "gpu:0");
    save("a.json");
}

TEST(names_say_what_a_kernel_does)
{
    static const char *const cases[][3] = {
        {"void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<float, "
         "float, float, at::native::binary_internal::MulFunctor<float> >, std::array<char*, 3ul> "
         ">(int)",
         "vectorized_elementwise_kernel<MulFunctor>", "other"},
        {"void cutlass::Kernel2<cutlass_80_simt_sgemm_128x32_8x5_nn_align1>(Params)",
         "Kernel2<cutlass_80_simt_sgemm_128x32_8x5_nn_align1>", "matrix product"},
        {"std::enable_if<!(false), void>::type internal::gemvx::step<int, int>(Params<float>)",
         "step<int, int>", "matrix product"},
        {"void Grid<double, 3>::relax<true>(double*)", "relax<true>", "other"},
        {"void flash::flash_fwd_kernel<Flash_fwd_kernel_traits<64, 128, cutlass::half_t>, true>(P)",
         "flash_fwd_kernel", "attention"},
        {"fmha_cutlassF_f16_aligned_64x64_rf_sm80(gemm::Params)",
         "fmha_cutlassF_f16_aligned_64x64_rf_sm80", "attention"},
        {"void (anonymous namespace)::scale<float>(float*)", "scale<float>", "other"},
        {"ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*, unsigned long)",
         "ncclDevKernel_AllReduce_Sum_f32_RING_LL", "collective"},
        {"triton_poi_fused_add_convolution_0", "triton_poi_fused_add_convolution_0", "other"},
        {"Memcpy HtoD (Pageable -> Device)", "Memcpy HtoD (Pageable -> Device)", "copy"},
        {"_ZN2at6native13softmax_innerIfEEv", "softmax_inner", "other"},
        {"_Z999x", "_Z999x", "other"},
        {"never<closed<", "never", "other"}};
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        struct jm_result_kernels kernels = {0};
        jm_strings names;
        const struct jm_result_kernel *row = jm_kernel_row(&kernels, "gpu:0", cases[i][0]);
        assert_ok(jm_kernels_short_names(&kernels, &names));
        assert_string_equal(names.at[0], cases[i][1]);
        assert_string_equal(jm_kernel_kind_names[row->kind], cases[i][2]);
        jm_strings_free(&names);
        jm_result_kernels_free(&kernels);
    }
}

TEST(the_command_and_the_library_demangle_and_number_namesakes)
{
    start();
    assert_non_null(jm_kernel_row(&world.result.kernels, "gpu:0", "_Z4axpyPfi"));
    assert_non_null(jm_kernel_row(&world.result.kernels, "gpu:0", "_Z4axpyPdi"));
    save("a.json");
    assert_contains(report("a.json -o b.json -o b.csv"), " axpy #1 other");
    assert_contains(shell_output.out, " axpy #2 other");
    load_json("b.json");
    assert_string_equal(string_at("kernels/_Z4axpyPfi/demangled"), "axpy(float*, int)");
    assert_contains(contents_of("b.csv"), "\n\"axpy(double*, int)\",");
    jm_kernels_demangle_own(&world.result.kernels);
    save("c.json");
    assert_shell(0, "cmp b.json c.json");
}

TEST(what_is_resolved_leads_and_the_rest_is_under_its_group)
{
    start();
    assert_contains(report("a.json"),
                    " kind on gpu:0 calls time energy energy% power\n"
                    " other 300 3.000 s 600 ± 12 J 50.0 % 200.0 ± 4.0 W\n"
                    " matrix product 100 1.000 s 400.0 ± 8.0 J 33.3 % 400.0 ± 8.0 W\n");
    assert_contains(shell_output.out,
                    " [3 kernels that run together] 300 3.000 s 600 ± 12 J 50.0 % 200.0 ± 4.0 W\n"
                    " norm other 100 1.000 s 300 ± 150 J 25.0 % 300 ± 150 W below-resolution\n"
                    " softmax other 100 1.000 s 200 ± 150 J below-resolution\n"
                    " relu other 100 1.000 s < 250 J below-resolution\n"
                    " sgemm matrix product 100 1.000 s 400.0 ± 8.0 J 33.3 % 400.0 ± 8.0 W\n"
                    " Memcpy HtoD copy 100 1.000 s 100.0 ± 2.0 J 8.3 % 100.0 ± 2.0 W\n"
                    " [idle and other programs] 2.000 s 100.0 ± 2.0 J 8.3 % 50.0 ± 1.0 W\n");
}

/* Two members' own ± add up to 300 J. Their group and the third leave no more than 162 J. */
TEST(the_rest_of_a_table_has_a_sound_uncertainty)
{
    start();
    assert_contains(report("a.json --top 1"), " [2 more] 200 2.000 s 300 ± 162 J below");
    assert_contains(shell_output.out, " [2 more] 200 2.000 s 500 ± 10 J 41.7 %");
}

TEST(kernels_are_listed_under_the_regions_that_launched_them)
{
    start();
    assert_contains(report("a.json -o b.json -o b.csv"),
                    " step (region) 400 4.000 s 1000 ± 20 J 250.0 ± 5.0 W\n"
                    " sgemm matrix product 100 1.000 s 400.0 ± 8.0 J 400.0 ± 8.0 W\n"
                    " layer (region) 300 3.000 s 600 ± 12 J 200.0 ± 4.0 W\n"
                    " norm other 100");
    assert_contains(shell_output.out, " [outside regions] 100 1.000 s 100.0 ± 2.0 J 100.0 ± 2.0 W\n"
                                      " Memcpy HtoD copy");
    assert_contains(contents_of("b.csv"), "\nnorm,step/layer,,100,,1,1,,,,,300,150,");
    load_json("b.json");
    assert_string_equal(string_at("launches/1/path"), "step/layer");
    assert_near(number_at("kernels/sgemm/energy/total/value"), 400, 0);
    assert_near(number_at("groups/0/energy/gpu:0/uncertainty"), 12, 0);
    assert_lacks(report("a.json --depth 1"), "layer");
    assert_contains(strstr(shell_output.out, "launched by"), " norm other 100");
}

/* Its kernels' sum is another thing, so the region's narrow ± must not be lent to them. */
TEST(a_region_has_its_own_figures_with_the_pauses)
{
    start();
    world.result.regions.at[1].gpu_seconds = 3.5;
    world.result.regions.at[1].energy[0].of[JM_INCLUSIVE].value = 630;
    save("a.json");
    assert_contains(report("a.json --top 4"), " layer (region) 300 3.500 s 630 ± 12 J");
    assert_contains(strstr(shell_output.out, "launched by"), " [2 more] 200 2.000 s < 600 J");
}

TEST(many_devices_share_their_tables)
{
    start();
    for (int i = 1; i < 3; i++) {
        struct jm_result other;
        sim_result_kernels(&other, i == 1 ? "gpu:1" : "gpu:2");
        assert_ok(jm_result_merge(&world.result, JM_TOP_LEVEL, &other, 0));
        jm_result_free(&other);
        save("a.json");
        assert_contains(report("a.json"), i == 1 ? " kernel on gpu:1 " : " kernel on 3 GPUs ");
    }
    assert_contains(shell_output.out, " [3 kernels that run together] 900 9.000 s 1800 ± 36 J");
}

static double sum_of(enum jm_kernel_list list)
{
    double joules = 0;
    for (size_t i = 0; i < world.result.kernels.lists[list].count; i++)
        joules += world.result.kernels.lists[list].at[i].energy.value;
    return joules;
}

/* The second process ran after the first, or else beside it, so that both claimed the same joules.
 */
TEST(merged_kernels_still_add_up_to_their_device)
{
    for (int is_beside = 0; is_beside < 2; is_beside++) {
        struct jm_result other;
        jm_result_free(&world.result);
        sim_result_kernels(&world.result, "gpu:0");
        sim_result_kernels(&other, "gpu:0");
        world.result.channels.at[0].energy.value = is_beside ? 1200 : 2500;
        assert_ok(jm_result_merge(&world.result, JM_TOP_LEVEL, &other, 0));
        jm_result_free(&other);
        assert_near(sum_of(JM_KERNELS), world.result.channels.at[0].energy.value, 1e-9);
        assert_near(sum_of(JM_KERNEL_SUMS), sum_of(JM_KERNELS), 1e-9);
        const struct jm_result_kernel *sgemm =
            jm_kernel_find(&world.result.kernels.lists[JM_KERNELS], "gpu:0", "sgemm");
        assert_int_equal(sgemm->calls, 200);
        assert_int_equal(sgemm->energy.flags, is_beside ? JM_SHARED | JM_BELOW_RESOLUTION : 0);
        assert_holds(sgemm->energy, is_beside ? 400 : 800, is_beside ? 100 : 2.01);
    }
}

TEST(a_comparison_pairs_kernels_across_cards)
{
    start();
    jm_result_free(&world.result);
    sim_result_kernels(&world.result, "gpu:1");
    jm_kernel_row(&world.result.kernels, "gpu:1", "sgemm")->energy.value = 300;
    save("b.json");
    assert_contains(report("a.json b.json -o c.json -o c.csv"),
                    " sgemm matrix product 1.000 s 1.000 s +0.00 % 400.0 ± 8.0 J 300.0 ± 8.0 J "
                    "-25.0 ± 2.5 % less\n");
    assert_contains(contents_of("c.csv"), ",kernels,matrix product\n");
    assert_shell(0, "joulemark report -q c.json -o d.json && cmp c.json d.json");
}

TEST(a_trace_has_a_track_for_each_stream)
{
    start();
    save("a.trace.json");
    assert_contains(contents_of("a.trace.json"), "\"name\": \"gpu:0 stream 7\"");
    assert_contains(contents_of("a.trace.json"), "\"name\": \"gpu:0 stream 7, overlapping\"");
    assert_contains(contents_of("a.trace.json"),
                    "\"name\": \"sgemm\", \"pid\": 5, \"tid\": 1, \"ts\": 0, \"dur\": 1000000}");
    assert_lacks(contents_of("a.trace.json"), "matrix product");
    world.result.streams.dropped_calls = 1;
    save("a.trace.json");
    assert_contains(contents_of("a.trace.json"), "\"name\": \"gpu:0 stream 7, matrix product\"");
}

TEST(damaged_kernels_are_refused)
{
    static const char *const cases[][2] = {
        {"s/\"kernel\": 1,/\"kernel\": 9,/", "refers to a kernel"},
        {"s/\"region\": 1,/\"region\": 2,/", "refers to a region"},
        {"s/\"kernels\": \\[1, 2/\"kernels\": [1, -2/", "refers to a kernel"},
        {"s/\"name\": \"relu\"/\"name\": \"norm\"/", "repeats an earlier one"},
        {"s/\"channel\": \"gpu:0\",//", "has no channel"},
        {"s/\\[0, 0, 0.0*,/[0, 5, 0,/", "refers to a stream"}};
    start();
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        assert_shell(2, "sed '%s' a.json | joulemark report -", cases[i][0]);
        assert_contains(shell_output.err, cases[i][1]);
    }
}

RUN_TESTS(CASE(a_region_has_its_own_figures_with_the_pauses), CASE(names_say_what_a_kernel_does),
          CASE(the_command_and_the_library_demangle_and_number_namesakes),
          CASE(what_is_resolved_leads_and_the_rest_is_under_its_group),
          CASE(the_rest_of_a_table_has_a_sound_uncertainty),
          CASE(kernels_are_listed_under_the_regions_that_launched_them),
          CASE(many_devices_share_their_tables), CASE(merged_kernels_still_add_up_to_their_device),
          CASE(a_comparison_pairs_kernels_across_cards), CASE(a_trace_has_a_track_for_each_stream),
          CASE(damaged_kernels_are_refused))
