#include "cli/bench/plan.h"

#include "base/file.h"
#include "base/number.h"
#include "cli/bench/words.h"

#include <stdlib.h>
#include <string.h>

enum { FAIL_ABOVE = CLI_OWN_OPTIONS, METRIC, WAVEFORM, TIME, SHOW_OUTPUT };
enum { MOST_CONTENDERS = 1000, MOST_PARAMETERS = 8 };

struct parameter {
    const char *name, *list; /* the list is NULL for a scan */
    double first, last;
};

/* What only matters until the commands have been spelt out. */
struct given {
    JM_ARRAY(const char *) texts[CLI_STEPS];
    struct parameter parameters[MOST_PARAMETERS];
    size_t parameter_count;
    double step;
    bool has_least;
};

static int parse_count(const char *option, uint64_t least, uint64_t *count)
{
    if (jm_parse_u64(optarg, count) && *count >= least && *count <= 1000000000)
        return 0;
    return jm_fail(EINVAL, "%s %s: give a whole number of at least %d", option, optarg, (int)least);
}

/* These options take more values than getopt knows of. */
static int take_parameter(struct given *given, bool scan, int argc, char **argv)
{
    if (given->parameter_count == MOST_PARAMETERS)
        return jm_fail(EINVAL, "there can be at most %d parameters", MOST_PARAMETERS);
    struct parameter *parameter = &given->parameters[given->parameter_count++];
    *parameter = (struct parameter){.name = optarg};
    if (!scan && optind < argc) {
        parameter->list = argv[optind++];
        return 0;
    }
    if (!scan || optind + 1 >= argc || !jm_parse_double(argv[optind], &parameter->first) ||
        !jm_parse_double(argv[optind + 1], &parameter->last) || parameter->last < parameter->first)
        return jm_fail(EINVAL, "%s",
                       scan ? "--parameter-scan takes a name, a least and a greatest number"
                            : "--parameter-list takes a name and a list of values");
    optind += 2;
    return 0;
}

static int take_option(struct cli_bench_plan *plan, struct given *given, int option, int argc,
                       char **argv)
{
    switch (option) {
    case 1:
    case 'p':
    case 'C':
    case 'n':
        return JM_APPEND(given->texts[option == 1     ? CLI_MEASURED
                                      : option == 'p' ? CLI_PREPARE
                                      : option == 'C' ? CLI_CONCLUDE
                                                      : CLI_NAME],
                         optarg);
    case 'w':
        return parse_count("--warmup", 0, &plan->warmup);
    case 'r':
        given->has_least = true;
        return parse_count("--runs", 1, &plan->least_runs) == 0
                   ? parse_count("--runs", 1, &plan->most_runs)
                   : -EINVAL;
    case 'm':
        given->has_least = true;
        return parse_count("--min-runs", 1, &plan->least_runs);
    case 'M':
        return parse_count("--max-runs", 1, &plan->most_runs);
    case 'P':
    case 'L':
        return take_parameter(given, option == 'P', argc, argv);
    case 'D':
        return jm_parse_double(optarg, &given->step) && given->step > 0
                   ? 0
                   : jm_fail(EINVAL, "--parameter-step-size %s: give a number above 0", optarg);
    case 'S':
    case 'N':
        plan->shell = option == 'N' || strcmp(optarg, "none") == 0 ? NULL
                      : strcmp(optarg, "default") == 0             ? "sh"
                                                                   : optarg;
        return 0;
    case FAIL_ABOVE:
        return cli_gate_take_threshold(&plan->gate, optarg);
    case METRIC:
        return cli_gate_take_metric(&plan->gate, optarg);
    case TIME:
        return cli_parse_seconds("--time", optarg, &plan->seconds);
    case 'i':
    case SHOW_OUTPUT:
        *(option == 'i' ? &plan->ignores_failure : &plan->shows_output) = true;
        return 0;
    default:
        *(option == 's' ? &plan->setup : option == 'c' ? &plan->cleanup : &plan->waveform) = optarg;
        return 0;
    }
}

static int list_values(const struct parameter *parameter, double step, jm_strings *values)
{
    int status = 0;
    for (const char *rest = parameter->list; rest && status == 0;) {
        size_t length = strcspn(rest, ",");
        status = jm_strings_add(values, strndup(rest, length));
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    for (int i = 0; !parameter->list && i <= MOST_CONTENDERS &&
                    parameter->first + (i - 1e-9) * step <= parameter->last && status == 0;
         i++)
        status = jm_strings_add(values, jm_format("%.12g", parameter->first + i * step));
    return status;
}

/* Adds a copy of the texts, with a parameter replaced if there is one. */
static int add_contender(struct cli_bench_plan *plan, const char *const *texts, const char *name,
                         const char *value)
{
    if (plan->contenders.count == MOST_CONTENDERS)
        return jm_fail(EINVAL, "that makes more than %d commands", MOST_CONTENDERS);
    if (JM_EXTEND(plan->contenders, plan->contenders.count + 1) != 0)
        return -ENOMEM;
    struct cli_contender *contender = &plan->contenders.at[plan->contenders.count - 1];
    for (int step = 0; step < CLI_STEPS; step++) {
        if (texts[step] &&
            !(contender->texts[step] =
                  name ? cli_substitute(texts[step], name, value) : strdup(texts[step])))
            return jm_out_of_memory();
    }
    return 0;
}

static void free_contenders(struct cli_contender *contenders, size_t count)
{
    for (size_t i = 0; i < count * CLI_STEPS; i++)
        free(contenders[i / CLI_STEPS].texts[i % CLI_STEPS]);
    free(contenders);
}

static bool mentions(const char *text, const char *name)
{
    char braced[256];
    jm_format_into(braced, sizeof braced, "{%s}", name);
    return text && strstr(text, braced);
}

static int multiply(struct cli_bench_plan *plan, const struct parameter *parameter, double step)
{
    if (mentions(plan->setup, parameter->name) || mentions(plan->cleanup, parameter->name))
        return jm_fail(EINVAL,
                       "--setup and --cleanup run once, since the commands take turns, and cannot "
                       "use {%s}: use --prepare",
                       parameter->name);
    struct cli_contender *before = plan->contenders.at;
    size_t count = plan->contenders.count;
    jm_strings values = {0};
    int status = list_values(parameter, step, &values);
    memset(&plan->contenders, 0, sizeof plan->contenders);
    for (size_t i = 0; i < values.count * count && status == 0; i++) {
        const char *texts[CLI_STEPS];
        memcpy(texts, before[i % count].texts, sizeof texts);
        /* Where the name would not show the value, that is added to it. */
        char *name =
            mentions(texts[CLI_NAME], parameter->name)
                ? NULL
                : jm_format("%s (%s = {%s})", texts[CLI_NAME], parameter->name, parameter->name);
        texts[CLI_NAME] = name ? name : texts[CLI_NAME];
        status = add_contender(plan, texts, parameter->name, values.at[i / count]);
        free(name);
    }
    free_contenders(before, count);
    jm_strings_free(&values);
    return status;
}

static int spell_out(struct cli_bench_plan *plan, const struct given *given)
{
    static const char *const options[CLI_STEPS] = {"--prepare", "", "--conclude", "--command-name"};
    size_t count = given->texts[CLI_MEASURED].count;
    int status =
        count > 0
            ? 0
            : jm_fail(EINVAL, "nothing to measure. Try: joulemark bench 'sleep 0.1' 'sleep 0.2'");
    for (size_t i = 0; i < count && status == 0; i++) {
        const char *texts[CLI_STEPS];
        for (int step = 0; step < CLI_STEPS; step++) {
            size_t have = given->texts[step].count;
            if (have > count || (step != CLI_NAME && have > 1 && have < count))
                return jm_fail(EINVAL, "%s is given %zu times, for %zu commands", options[step],
                               have, count);
            texts[step] = i < have           ? given->texts[step].at[i]
                          : step == CLI_NAME ? texts[CLI_MEASURED]
                          : have == 1        ? given->texts[step].at[0]
                                             : NULL;
        }
        status = add_contender(plan, texts, NULL, NULL);
    }
    for (size_t p = 0; p < given->parameter_count && status == 0; p++)
        status = multiply(plan, &given->parameters[p], given->step);
    return status;
}

static int complete(struct cli_bench_plan *plan, const struct given *given)
{
    int status = spell_out(plan, given);
    if (status != 0)
        return status;
    if (!given->has_least && plan->least_runs > plan->most_runs)
        plan->least_runs = plan->most_runs;
    if (plan->least_runs > plan->most_runs)
        return jm_fail(EINVAL, "--min-runs is more than --max-runs");
    if (!isnan(plan->gate.threshold) && plan->contenders.count < 2)
        return jm_fail(EINVAL, "--fail-above needs two commands: the first is the baseline");
    if (plan->seconds == 0)
        plan->seconds = plan->waveform ? 20 : 3;
    return (status = cli_check_outputs(&plan->options)) == 0 && plan->waveform
               ? jm_file_check_writable(plan->waveform)
               : status;
}

int cli_bench_plan_read(struct cli_bench_plan *plan, int argc, char **argv)
{
    static const struct option names[] = {
        {"warmup", required_argument, NULL, 'w'},
        {"runs", required_argument, NULL, 'r'},
        {"min-runs", required_argument, NULL, 'm'},
        {"max-runs", required_argument, NULL, 'M'},
        {"time", required_argument, NULL, TIME},
        {"setup", required_argument, NULL, 's'},
        {"prepare", required_argument, NULL, 'p'},
        {"conclude", required_argument, NULL, 'C'},
        {"cleanup", required_argument, NULL, 'c'},
        {"parameter-scan", required_argument, NULL, 'P'},
        {"parameter-step-size", required_argument, NULL, 'D'},
        {"parameter-list", required_argument, NULL, 'L'},
        {"shell", required_argument, NULL, 'S'},
        {"ignore-failure", no_argument, NULL, 'i'},
        {"command-name", required_argument, NULL, 'n'},
        {"show-output", no_argument, NULL, SHOW_OUTPUT},
        {"fail-above", required_argument, NULL, FAIL_ABOVE},
        {"metric", required_argument, NULL, METRIC},
        {"waveform", required_argument, NULL, WAVEFORM},
        {"output", required_argument, NULL, 'o'},
        {"export-json", required_argument, NULL, 'o'},
        {"export-csv", required_argument, NULL, 'o'},
        {"export-markdown", required_argument, NULL, 'o'},
        {"quiet", no_argument, NULL, 'q'},
        {"require", required_argument, NULL, CLI_REQUIRE},
        {"channels", required_argument, NULL, CLI_CHANNELS},
        {"watts-per-core", required_argument, NULL, CLI_WATTS_PER_CORE},
        {"help", no_argument, NULL, 'h'},
        {0}};
    struct given given = {.step = 1};
    int option;
    *plan =
        (struct cli_bench_plan){.least_runs = 10, .most_runs = UINT64_MAX, .gate.threshold = NAN};
    do {
        option = cli_next_option(&cli_bench, argc, argv, "-:w:r:m:M:s:p:C:c:P:D:L:S:Nin:o:qh",
                                 names, &plan->options);
        if (option >= 0 && take_option(plan, &given, option, argc, argv) != 0)
            option = cli_pass_on(CLI_OPTIONS_BAD);
    } while (option >= 0);
    for (; option == CLI_OPTIONS_END && optind < argc; optind++)
        option = JM_APPEND(given.texts[CLI_MEASURED], argv[optind]) == 0
                     ? option
                     : cli_pass_on(CLI_OPTIONS_BAD);
    if (option == CLI_OPTIONS_END && complete(plan, &given) != 0)
        option = cli_pass_on(CLI_OPTIONS_BAD);
    for (int step = 0; step < CLI_STEPS; step++)
        free(given.texts[step].at);
    return option;
}

void cli_bench_plan_free(struct cli_bench_plan *plan)
{
    free_contenders(plan->contenders.at, plan->contenders.count);
    jm_strings_free(&plan->options.outputs);
}

int cli_bench_words(const struct cli_bench_plan *plan, const char *line, jm_strings *words,
                    bool *wants_shell)
{
    bool ignored = false;
    int status = cli_split_words(plan->shell ? plan->shell : line, words,
                                 plan->shell ? &ignored : wants_shell);
    if (status == 0 && plan->shell && (status = jm_strings_add(words, strdup("-c"))) == 0)
        status = jm_strings_add(words, strdup(line));
    return status == 0 ? JM_APPEND(*words, NULL) : status;
}
