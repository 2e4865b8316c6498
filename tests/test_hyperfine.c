/* `joulemark bench` in scripts that were written for hyperfine. */
#include "shell.h"

#include <string.h>

TEST(the_exports_have_hyperfines_fields_under_any_name)
{
    shell_new_directory();
    assert_shell(0, "joulemark bench -r 4 -L n -1,2 'true {n}' --export-json out.dat --export-csv "
                    "table --export-markdown page.txt -o r.csv --style none");
    assert_string_equal(shell_output.out, "");
    load_json("out.dat");
    double times[4];
    for (int i = 0; i < 4; i++)
        times[i] = json_number_value(json_array_get(json_at("results/1/times"), (size_t)i));
    assert_near(times[3], number_at("benchmarks/1/runs/3/seconds"), 0);
    jm_sort_doubles(times, 4);
    double mean = (times[0] + times[1] + times[2] + times[3]) / 4, squares = 0;
    for (int i = 0; i < 4; i++)
        squares += (times[i] - mean) * (times[i] - mean);
    assert_near(number_at("results/1/mean"), mean, 1e-12);
    assert_near(number_at("results/1/stddev"), sqrt(squares / 3), 1e-12);
    assert_near(number_at("results/1/median"), (times[1] + times[2]) / 2, 1e-12);
    assert_near(number_at("results/1/min"), times[0], 0);
    assert_near(number_at("results/1/max"), times[3], 0);
    assert_string_equal(string_at("results/1/parameters/n"), "2");
    assert_contains(
        contents_of("table"),
        "command,mean,stddev,median,user,system,min,max,parameter_n,name,command_line,");
    assert_contains(contents_of("table"), ",-1,true -1,true -1,4,0,");
    assert_contains(contents_of("r.csv"), "name,command,runs,failures,seconds,");
    assert_contains(contents_of("page.txt"), "| median | range |");
    assert_shell(0, "joulemark report out.dat -q -o again.json && cmp out.dat again.json");
}

TEST(input_and_output_go_where_they_are_sent)
{
    shell_new_directory();
    sim_write(here("in"), "words\n");
    assert_shell(0, "joulemark bench -q -r 2 --input in --output inherit cat");
    assert_string_equal(shell_output.out, "words\nwords\n");
    assert_shell(0, "joulemark bench -q -r 2 --output pipe --output null --output pipe "
                    "'test -p /dev/stdout' 'test -c /dev/stdout' 'head -c 1000000 /dev/zero'; ls");
    assert_string_equal(shell_output.out, "in\n");
    assert_shell(0, "joulemark bench -q -r 1 --output r.json true && test -s r.json");
    assert_shell(0, "joulemark bench -q -r 1 -s 'touch made' --input made cat");
    assert_shell(2, "joulemark bench --input absent cat");
    assert_contains(shell_output.err, "cannot read absent");
}

TEST(the_tables_take_a_reference_an_order_and_a_unit)
{
    shell_new_directory();
    assert_shell(0,
                 "joulemark bench -r 1 --reference 'sleep 0.5' --reference-name slow -n fast true "
                 "--sort mean-time -u microsecond -o r.json");
    assert_true(strstr(shell_output.out, "fast ") < strstr(shell_output.out, "slow "));
    assert_lacks(shell_output.out, " ms");
    load_json("r.json");
    assert_string_equal(string_at("results/0/command"), "slow");
    assert_true(number_at("benchmarks/fast/time_change/value") < 0);
    assert_shell(0, "joulemark bench -r 30 --style full 'sleep 0.005'");
    assert_contains(shell_output.err, "░");
    assert_shell(2, "joulemark bench --sort speed true");
}

TEST(a_command_that_fails_for_want_of_a_shell_is_told_so)
{
    static const char *const lines[] = {"'A=1 true'", "'true; true'", "'ls | wc'",
                                        "-p 'cd . && true' true"};
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(lines); i++) {
        assert_shell(4, "joulemark bench -r 1 %s", lines[i]);
        assert_contains(shell_output.err, "--shell sh");
        assert_shell(0, "joulemark bench -r 1 --shell sh %s", lines[i]);
    }
    assert_shell(4, "joulemark bench 'false a=1'");
    assert_lacks(shell_output.err, "--shell");
}

static const char *const SCRIPTS[] = {
    "-L a 1,2 -L b x,y 'true {a}{b}' 'true z{a}'",
    "-P n 1 3 -n one -n two -n three 'true {n}'",
    "-L size 'a\\,b,c' -n 'of {size}' 'true {size}'",
    "-L a 1,2 -p 'true 1' -p 'true 2' -n same true",
    "-i false true",
};

TEST(each_expanded_command_can_have_a_name)
{
    shell_new_directory();
    assert_shell(0, "joulemark bench -r 1 %s -o r.json", SCRIPTS[1]);
    load_json("r.json");
    assert_string_equal(string_at("benchmarks/two/command"), "true 2");
    assert_shell(0, "joulemark bench -r 1 %s -o r.json", SCRIPTS[2]);
    load_json("r.json");
    assert_string_equal(string_at("benchmarks/0/name"), "of a,b");
    assert_shell(2, "joulemark bench -P n 1 3 -n one -n two 'true {n}'");
}

/* The figures differ from run to run, and all else must be equal. */
static void assert_has_keys_of(json_t *theirs, const json_t *ours)
{
    for (void *at = json_object_iter(theirs); at; at = json_object_iter_next(theirs, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *their = json_object_iter_value(at), *our = json_object_get(ours, key);
        assert_non_null(our);
        assert_int_equal(json_is_number(our), json_is_number(their));
        assert_int_equal(json_array_size(our), json_array_size(their));
        if (!json_is_number(our) && (!json_is_array(our) || strcmp(key, "exit_codes") == 0))
            assert_true(json_equal(our, their));
    }
}

TEST(the_real_hyperfine_gives_the_same_commands_and_keys)
{
    shell_needs("hyperfine");
    for (size_t i = 0; i < JM_COUNT_OF(SCRIPTS); i++) {
        assert_shell(0,
                     "hyperfine -N -r 2 %s --export-json h.json --export-csv h.csv && "
                     "joulemark bench -N -r 2 %s --export-json j.json --export-csv j.csv && "
                     "head -1 j.csv | grep \"^$(head -1 h.csv),\"",
                     SCRIPTS[i], SCRIPTS[i]);
        load_json("h.json");
        json_t *theirs = json_incref(json_at("results"));
        load_json("j.json");
        assert_int_equal(json_array_size(json_at("results")), json_array_size(theirs));
        for (size_t r = 0; r < json_array_size(theirs); r++)
            assert_has_keys_of(json_array_get(theirs, r), json_array_get(json_at("results"), r));
        json_decref(theirs);
    }
}

RUN_TESTS(CASE(the_exports_have_hyperfines_fields_under_any_name),
          CASE(input_and_output_go_where_they_are_sent),
          CASE(the_tables_take_a_reference_an_order_and_a_unit),
          CASE(a_command_that_fails_for_want_of_a_shell_is_told_so),
          CASE(each_expanded_command_can_have_a_name),
          CASE(the_real_hyperfine_gives_the_same_commands_and_keys))
