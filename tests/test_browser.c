/* The HTML report, in headless Chromium. tests/browser.js uses the page and says what it saw. */
#include "shell.h"

#include "report/report.h"
#include "sim/results.h"

static void use_page(const char *scenario)
{
    assert_shell(
        0,
        "{ sed 's|<head>|&<script>const errors = []; onerror = text => "
        "errors.push(text);</script>|; /<\\/body>/,$d' r.html;"
        " echo '<script>'; cat '" JOULEMARK_SOURCE
        "/tests/browser.js'; echo 'play(%s);</script>'; } >used.html\n"
        "HOME=$PWD LD_LIBRARY_PATH= $(command -v chromium-headless-shell || command -v chromium) "
        "--headless --no-sandbox --disable-gpu --window-size=1200,900 --user-data-dir=profile"
        " --host-resolver-rules='MAP * ~NOTFOUND' --dump-dom file://$PWD/used.html 2>/dev/null | "
        "grep -o 'data-outcome=\"[^\"]*\"'",
        scenario);
    assert_string_equal(shell_output.out, "data-outcome=\"passed\"\n");
}

static void need_chromium(void)
{
    skip_if_sanitized("it sees nothing of the browser");
    shell_new_directory();
    if (shell("command -v chromium-headless-shell") != 0)
        shell_needs("chromium");
}

TEST(each_kind_of_result_can_be_used_from_the_keyboard)
{
    static const char *const kinds[] = {"run", "bench", "job", "comparison"};
    need_chromium();
    for (size_t i = 0; i < JM_COUNT_OF(kinds); i++) {
        assert_shell(0,
                     "joulemark report -q '" JOULEMARK_SOURCE "/tests/saved/1/%s.json' -o r.html",
                     kinds[i]);
        use_page(kinds[i]);
    }
}

TEST(hostile_names_and_missing_figures_break_nothing)
{
    need_chromium();
    sim_result_invent(&world.result, 5);
    sim_result_invent_functions(&world.result, 5);
    sim_result_invent_kernels(&world.result, 5);
    assert_true(jm_result_region(&world.result, JM_TOP_LEVEL,
                                 "</script><img src=x onerror=errors.push(1)><!--") >= 0);
    assert_ok(jm_report_write(&world.result, here("r.html"), &(struct jm_report_options){0}));
    use_page("hostile");
}

TEST(a_profile_can_be_searched_and_inverted)
{
    need_chromium();
    sim_result_profile(&world.result, true);
    assert_ok(jm_report_write(&world.result, here("r.html"), &(struct jm_report_options){0}));
    use_page("profile");
}

TEST(streams_are_drawn_and_groups_of_kernels_fold)
{
    need_chromium();
    sim_result_kernels(&world.result, "gpu:0");
    assert_ok(
        jm_report_write(&world.result, here("r.html"), &(struct jm_report_options){.depth = 1}));
    use_page("kernels");
}

TEST(one_wild_change_does_not_stretch_the_chart)
{
    need_chromium();
    sim_result_kernels(&world.result, "gpu:0");
    assert_ok(jm_report_write(&world.result, here("b.json"), &(struct jm_report_options){0}));
    world.result.regions.at[1].seconds = 3e-6;
    world.result.regions.at[1].energy[0].of[JM_INCLUSIVE] = (struct jm_quantity){0.03, 0.4, 0};
    assert_ok(jm_report_write(&world.result, here("a.json"), &(struct jm_report_options){0}));
    assert_shell(0, "joulemark report -q a.json b.json -o r.html");
    use_page("outliers");
}

TEST(the_chart_of_ranks_has_the_paths_that_several_ranks_ran)
{
    need_chromium();
    assert_shell(0, "for rank in 0 1; do PMI_RANK=$rank PMI_SIZE=2 joulemark run -q -o %%r.json -- "
                    "joulemark run --region step -- joulemark run --region solve -- "
                    "joulemark run --region \"rank $rank\" -- sleep 0.$rank; done\n"
                    "joulemark report -q --merge 0.json 1.json -o r.html");
    use_page("unevenRanks");
}

/* A recursion 20,000 calls deep, and 40,000 functions whose names are long and need escapes. */
TEST(a_huge_profile_makes_a_small_page)
{
    need_chromium();
    sim_result_profile(&world.result, true);
    for (uint32_t i = 0; i < 20000; i++)
        sim_result_add_call(&world.result, (uint32_t)world.result.frames.count - 1, "recurse", 1e-4,
                            100);
    for (uint32_t i = 0; i < 40000; i++) {
        char name[128];
        jm_format_into(name, sizeof name,
                       "space::deep::<img src=x>::function_%u<a<b<c<d>>>>(int, double const*)", i);
        sim_result_add_call(&world.result, i % 5, name, 1e-5 * (1 + i % 997), 80);
    }
    assert_ok(jm_report_write(&world.result, here("r.html"), &(struct jm_report_options){0}));
    /* The curves, of which it has none, may take 2 MB more. */
    assert_true(strlen(contents_of("r.html")) < 3000000);
    use_page("huge");
}

RUN_TESTS(CASE(streams_are_drawn_and_groups_of_kernels_fold),
          CASE(the_chart_of_ranks_has_the_paths_that_several_ranks_ran),
          CASE(one_wild_change_does_not_stretch_the_chart),
          CASE(a_profile_can_be_searched_and_inverted), CASE(a_huge_profile_makes_a_small_page),
          CASE(each_kind_of_result_can_be_used_from_the_keyboard),
          CASE(hostile_names_and_missing_figures_break_nothing))
