/* Every option of every command is parsed, in the help, in the man page, and completed by bash. */
#include "shell.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/common/parser.h"
#include "report/writer.h"

#include <getopt.h>
#include <string.h>

#define PACKAGING JOULEMARK_SOURCE "/packaging/"

/* As a user types it. Borrowed until the next call. */
static const char *word_of(const struct cli_command *command, const struct cli_option *option)
{
    static char word[64];
    if (option->name)
        jm_format_into(word, sizeof word, "%s%s", command->syntax == CLI_SINGLE_DASH ? "-" : "--",
                       option->name);
    else
        jm_format_into(word, sizeof word, "-%c", option->letter);
    return word;
}

/* Whole words only, so that --columns does not pass for --column. */
static void assert_lists(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++) {
        if ((at == text || strchr(" \n", at[-1])) && strchr(" \n,;=", at[strlen(word)]))
            return;
    }
    fail_msg("%s is not in:\n%s", word, text);
}

static void assert_lists_options(const char *text, const struct cli_command *command)
{
    size_t count = 0;
    CLI_FOR_EACH_OPTION (option, command->options) {
        assert_lists(text, word_of(command, option));
        count++;
    }
    assert_true(count > 0);
}

static void complete(const char *words)
{
    assert_shell(0,
                 "bash -c '. " PACKAGING
                 "joulemark.bash; COMP_WORDS=(joulemark \"$@\") COMP_CWORD=$#; "
                 "_joulemark joulemark \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; "
                 "echo \"${COMPREPLY[*]}\"' bash %s",
                 words);
}

/* Leaves out its value, or puts a mistake after it. The message shows that it was recognised. */
static void assert_parsed(const struct cli_command *command, const struct cli_option *option,
                          const char *word)
{
    char expected[96];
    bool needs_value = option->value && (command->syntax != CLI_SINGLE_DASH || option->letter);
    int status = shell("joulemark %s %s %s", command->name, word, needs_value ? "" : "--bogus");
    jm_format_into(expected, sizeof expected, needs_value ? "%s needs a value" : "--bogus is ",
                   word);
    if (strcmp(word, "--udev-rule") == 0) {
        assert_contains(shell_output.out, "SUBSYSTEM");
        return;
    }
    assert_int_not_equal(status, 0);
    assert_contains(shell_output.err, expected);
}

TEST(every_option_is_parsed)
{
    shell_new_directory();
    for (const struct cli_command *const *command = cli_commands; *command; command++) {
        CLI_FOR_EACH_OPTION (option, (*command)->options) {
            assert_parsed(*command, option, word_of(*command, option));
            if (option->letter)
                assert_parsed(*command, option, (char[]){'-', option->letter, '\0'});
        }
    }
}

static int note_option(void *taken, struct cli_argument *argument)
{
    jm_text_printf(taken, "%s=%s ", argument->option, argument->text ? argument->text : "");
    return 0;
}

/* Gives the first `length` letters of `name` in each way that it can have a value. */
static void assert_means(const struct cli_command *real, const char *name, size_t length)
{
    struct cli_option table[64] = {0}, *next = table;
    struct cli_command command = *real;
    struct jm_text taken = {0};
    char word[64], joined[64], expected[128], **operands;
    bool has_value = false;
    CLI_FOR_EACH_OPTION (option, real->options) {
        assert_true(next < table + JM_COUNT_OF(table) - 1);
        *next++ = (struct cli_option){option->name, option->letter, option->value, "",
                                      .take = note_option};
        has_value |= option->name && strcmp(option->name, name) == 0 && option->value;
    }
    command.options = table;
    jm_format_into(word, sizeof word, "--%.*s", (int)length, name);
    jm_format_into(joined, sizeof joined, "%s=b", word);
    jm_format_into(expected, sizeof expected, has_value ? "--%s=a --%s=b " : "--%s= ", name, name);
    char *argv[] = {"joulemark", word, has_value ? "a" : NULL, joined, NULL};
    optind = 0;
    assert_ok(cli_command_parse(&command, has_value ? 4 : 2, argv, &taken, &operands));
    assert_string_equal(jm_text_string(&taken), expected);
    assert_null(*operands);
    jm_text_free(&taken);
}

/* These are from the source of that release, and must never be edited. */
static const char *const OPTIONS_OF_0_1[][30] = {
    {"run", "output", "quiet", "require", "channels", "watts-per-core", "columns", "series",
     "every", "counters", "bands"},
    {"sensors", "output", "require", "channels", "record", "udev-rule"},
    {"bench",          "warmup",      "runs",           "min-runs",
     "max-runs",       "time",        "setup",          "prepare",
     "conclude",       "cleanup",     "parameter-scan", "parameter-step-size",
     "parameter-list", "shell",       "ignore-failure", "command-name",
     "show-output",    "fail-above",  "metric",         "waveform",
     "output",         "export-json", "export-csv",     "export-markdown",
     "quiet",          "require",     "channels",       "watts-per-core"},
    {"watch", "interval", "count", "output", "format", "unix-time", "quiet", "counters", "bands",
     "require", "channels", "watts-per-core"},
    {"analyze", "marks", "sensor", "column", "interval", "waveform", "waveform-of", "output",
     "quiet", "columns", "series"},
    {"report", "fail-above", "metric", "output", "quiet", "columns"}};

TEST(a_shortened_option_keeps_its_meaning_in_later_releases)
{
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(OPTIONS_OF_0_1); i++) {
        const char *const *line = OPTIONS_OF_0_1[i];
        for (const char *const *name = line + 1; *name; name++) {
            for (size_t length = 1; length <= strlen(*name); length++) {
                size_t matches = 0;
                for (const char *const *other = line + 1; *other; other++)
                    matches += strncmp(*other, *name, length) == 0;
                if (matches == 1 || length == strlen(*name))
                    assert_means(cli_command_named(line[0]), *name, length);
            }
        }
        assert_shell(0, "joulemark %s --h", line[0]);
    }
    /* All that began so were names of -o. */
    assert_shell(0, "joulemark bench -q -r 1 --e a.json --export=b.csv true");
    load_json("a.json");
    assert_true(jm_starts_with(contents_of("b.csv"), "name,"));
    assert_shell(0, "joulemark report a.json --m time -q");
    assert_shell(2, "joulemark report a.json --m");
    assert_contains(shell_output.err, "--m needs a value");
    /* No release has given these one meaning. */
    assert_shell(125, "joulemark run --c cpu true");
    assert_shell(125, "joulemark run --t 5 true");
}

TEST(no_option_hides_another)
{
    for (const struct cli_command *const *command = cli_commands; *command; command++) {
        CLI_FOR_EACH_OPTION (option, (*command)->options) {
            assert_int_not_equal(option->letter, 'h');
            CLI_FOR_EACH_OPTION (later, option + 1) {
                assert_false(option->name && later->name && strcmp(option->name, later->name) == 0);
                assert_false(option->letter && option->letter == later->letter);
            }
        }
    }
}

TEST(every_option_is_in_the_help)
{
    shell_new_directory();
    for (const struct cli_command *const *command = cli_commands; *command; command++) {
        assert_shell(0, "joulemark %s --help | sed '/^Example/q'", (*command)->name);
        assert_lists_options(shell_output.out, *command);
    }
}

TEST(every_option_is_in_its_section_of_the_man_page)
{
    shell_new_directory();
    assert_shell(0, "sh " PACKAGING "man-page.sh joulemark page");
    for (const struct cli_command *const *command = cli_commands; *command; command++) {
        assert_shell(0, "sed 's/\\\\-/-/g' page | sed -n '/^.SS %s$/,/^Example/p'",
                     (*command)->name);
        assert_lists_options(shell_output.out, *command);
    }
}

TEST(every_command_option_and_choice_is_completed)
{
    char words[96];
    shell_needs("bash");
    for (const struct cli_command *const *command = cli_commands; *command; command++) {
        complete("''");
        assert_lists(shell_output.out, (*command)->name);
        jm_format_into(words, sizeof words, "%s -", (*command)->name);
        complete(words);
        assert_lists_options(shell_output.out, *command);
        CLI_FOR_EACH_OPTION (option, (*command)->options) {
            if (!option->choices)
                continue;
            jm_format_into(words, sizeof words, "%s %s ''", (*command)->name,
                           word_of(*command, option));
            complete(words);
            assert_lists(shell_output.out, option->choices);
        }
    }
}

TEST(the_help_names_every_output_format)
{
    shell_new_directory();
    assert_shell(0, "joulemark run --help");
#define ASSERT_NAMED(extension, write) assert_non_null(strstr(shell_output.out, " " extension));
    JM_FORMATS(ASSERT_NAMED)
}

TEST(flags_reach_a_child_in_place_of_the_variables)
{
    static const char *const lines[] = {"run -q %s -- env", "bench -q -r 1 --show-output %s env",
                                        "watch -q %s -- env"};
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(lines); i++) {
        char line[128];
        jm_format_into(line, sizeof line, lines[i], "--channels cpu --watts-per-core 7");
        assert_shell(0,
                     "JOULEMARK_CHANNELS=none joulemark-sim --sockets 1 -- joulemark %s | "
                     "grep -E '^JOULEMARK_(CHANNELS|WATTS)' | sort",
                     line);
        assert_string_equal(shell_output.out,
                            "JOULEMARK_CHANNELS=cpu\nJOULEMARK_WATTS_PER_CORE=7\n");
    }
    assert_shell(0, "joulemark run -q --every 10m -o a.trace.json -- env");
    assert_contains(shell_output.out, "JOULEMARK_EVERY=10m\n");
    assert_contains(shell_output.out, "JOULEMARK_TRACE=");
    assert_contains(shell_output.out, "JOULEMARK_RUN_COLLECTS=/");
}

RUN_TESTS(CASE(every_option_is_parsed), CASE(no_option_hides_another),
          CASE(a_shortened_option_keeps_its_meaning_in_later_releases),
          CASE(every_option_is_in_the_help), CASE(every_option_is_in_its_section_of_the_man_page),
          CASE(every_command_option_and_choice_is_completed),
          CASE(the_help_names_every_output_format),
          CASE(flags_reach_a_child_in_place_of_the_variables))
