/* Input past a stated limit gets a quick refusal that names it, in little memory. */
#include "shell.h"

/* A sanitizer reserves terabytes of addresses. */
#ifdef JOULEMARK_SANITIZED
#define CAPPED "timeout 300 joulemark "
#else
#define CAPPED "ulimit -v 500000; timeout 60 joulemark "
#endif

#define HEADED(lines) "{ echo 'time,power [W]'; " lines "; }"

struct refusal {
    const char *input, *message;
};

static void check_refusals(const struct refusal *cases, size_t count, const char *arguments)
{
    for (size_t i = 0; i < count; i++) {
        assert_shell(2, "%s 2>/dev/null | (" CAPPED "%s)", cases[i].input, arguments);
        assert_contains(shell_output.err, cases[i].message);
    }
}

TEST(endless_input_that_is_no_log_is_refused)
{
    skip_if_sanitized("millions of lines take too long");
    static const struct refusal cases[] = {
        {"yes x | tr -d '\\n'", "1 MiB"},
        {"cat /dev/zero", "16 MiB"},
        {"yes ''", "1000000 in a row"},
        {"yes '# a comment'", "1000000 in a row"},
        {"yes \"# $(printf %9999s)\"", "64 MiB"},
        {"yes 'time,power [W]'", "1000000 in a row"},
        {HEADED("echo 0,5; yes junk"), "lines 1 to 1000001"},
        {HEADED("echo 0,5; echo 1,5; yes 1,5"), "lines 4 to 1000004"},
        {HEADED("seq -f %.0f,N/A 0 1e15"), "1000000 in a row"}};
    shell_new_directory();
    check_refusals(cases, JM_COUNT_OF(cases), "analyze -");
}

TEST(a_log_may_have_more_lines_than_it_may_have_useless_ones)
{
    shell_new_directory();
    assert_shell(0, "%s | (" CAPPED "analyze - -q -o r.json)",
                 HEADED("echo 0,5; echo 1,5; yes '' | head -n 900000; echo 2,5; yes '' | head -n "
                        "900000; echo 3,5"));
    load_json("r.json");
    assert_within_percent(number_at("energy/total/value"), 15, 1);
}

TEST(endless_marks_are_refused)
{
    skip_if_sanitized("millions of lines take too long");
    static const struct refusal cases[] = {
        {"yes a,0,1", "the limit is 4000000"},
        {"seq -f n%.0f,0,1 0 1e15", "the limit is 1048576"},
        {"seq -f \"$(printf %9999s | tr ' ' n)%.0f,0,1\" 0 1e15", "128 MiB"},
        {"{ echo a,0,1; yes ''; }", "1000000 in a row"}};
    shell_new_directory();
    sim_write(here("log.csv"), "time,power [W]\n0,5\n1,6\n2,5\n");
    check_refusals(cases, JM_COUNT_OF(cases), "analyze log.csv --marks -");
}

TEST(a_result_that_is_too_large_is_refused)
{
    shell_new_directory();
    assert_shell(2, "yes | (" CAPPED "report -)");
    assert_contains(shell_output.err, "not whole JSON");
    assert_shell(2,
                 "echo { >big.json; truncate -s 3G big.json; timeout 60 joulemark report big.json");
    assert_contains(shell_output.err, "the limit for a result is");

    skip_if_sanitized("the memory cannot be capped");
    static const struct refusal cases[] = {
        {"{ echo '{\"a\": ['; yes 1,; }", "makes 122 MiB"},
        {"{ echo '{\"a\": ['; yes {}, | head -n 3000000; echo '1]}'; }", "limit here is 488 MiB"},
        /* Two thirds of the memory, which shows that the estimate lets through what fits. */
        {"{ echo '{\"a\": ['; yes {}, | head -n 1200000; echo '1]}'; }", "no \"schema\""}};
    check_refusals(cases, JM_COUNT_OF(cases), "report -");
}

RUN_TESTS(CASE(endless_input_that_is_no_log_is_refused),
          CASE(a_log_may_have_more_lines_than_it_may_have_useless_ones),
          CASE(endless_marks_are_refused), CASE(a_result_that_is_too_large_is_refused))
