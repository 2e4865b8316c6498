#include "cli/bench/plan.h"

#include "base/file.h"
#include "base/number.h"
#include "cli/bench/words.h"
#include "cli/common/outputs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_COMMANDS = 1000, USUAL_RUNS = 10 };

struct expansion {
    const struct cli_bench_given *given;
    jm_strings values[CLI_MOST_PARAMETERS];
    size_t lines, count; /* of the commands as given, and with all values; without the reference */
};

/* Returns what follows the value, or NULL after the last. A comma in a value is written "\,". */
static const char *read_value(const char *list, struct jm_text *value)
{
    for (; *list && *list != ','; list++) {
        list += *list == '\\' && (list[1] == ',' || list[1] == '\\');
        jm_text_write(value, list, 1);
    }
    return *list ? list + 1 : NULL;
}

static int list_values(const struct cli_parameter *parameter, double step, jm_strings *values)
{
    int status = 0;
    for (const char *rest = parameter->list; rest && status == 0;) {
        struct jm_text value = {0};
        rest = read_value(rest, &value);
        status = jm_strings_add(values, jm_text_take(&value));
    }
    for (int i = 0; !parameter->list && i <= MOST_COMMANDS &&
                    parameter->first + (i - 1e-9) * step <= parameter->last && status == 0;
         i++)
        status = jm_strings_add(values, jm_format("%.12g", parameter->first + i * step));
    return status;
}

static bool mentions(const char *text, const char *name)
{
    char braced[256];
    jm_format_into(braced, sizeof braced, "{%s}", name);
    return text && strstr(text, braced);
}

static int count_commands(struct expansion *expansion)
{
    const struct cli_bench_given *given = expansion->given;
    expansion->count = expansion->lines = given->texts[CLI_MEASURED].count;
    if (expansion->lines == 0)
        return jm_fail(EINVAL, "nothing to measure. Try: joulemark bench 'sleep 0.1' 'sleep 0.2'");
    for (size_t p = 0; p < given->parameter_count && expansion->count <= MOST_COMMANDS; p++) {
        const char *name = given->parameters[p].name;
        if (mentions(given->plan.setup, name) || mentions(given->plan.cleanup, name))
            return jm_fail(EINVAL,
                           "--setup and --cleanup run once, since the commands take turns, and "
                           "cannot use {%s}: use --prepare",
                           name);
        for (size_t earlier = 0; earlier < p; earlier++) {
            if (strcmp(given->parameters[earlier].name, name) == 0)
                return jm_fail(EINVAL, "the parameter %s is given twice", name);
        }
        if (list_values(&given->parameters[p], given->step, &expansion->values[p]) != 0)
            return -ENOMEM;
        expansion->count *= expansion->values[p].count;
    }
    return expansion->count > MOST_COMMANDS
               ? jm_fail(EINVAL,
                         "with every value of the parameters, there would be more than %d commands",
                         MOST_COMMANDS)
               : 0;
}

/* Names may run out before the commands do, and the reference has an option for its own. */
static int check_repeats(const struct expansion *expansion, enum cli_step step)
{
    static const char *const options[CLI_STEPS] = {"--prepare", "", "--conclude", "--command-name",
                                                   "--output"};
    size_t have = expansion->given->texts[step].count,
           extra = expansion->given->reference && step != CLI_NAME;
    bool fits = step == CLI_MEASURED || have <= 1 || have == expansion->lines + extra ||
                have == expansion->count + extra || (step == CLI_NAME && have < expansion->lines);
    return fits ? 0
                : jm_fail(EINVAL,
                          "%s is given %zu times, for %zu commands. Give it once, or once for each "
                          "command",
                          options[step], have, expansion->count + extra);
}

/* `index` counts without the reference. NULL if the command has no such text. */
static const char *text_of(const struct expansion *expansion, enum cli_step step, size_t index)
{
    const jm_strings *texts = &expansion->given->texts[step];
    size_t extra = expansion->given->reference && step != CLI_NAME && step != CLI_MEASURED;
    if (texts->count == 1 && step != CLI_NAME)
        return texts->at[0];
    size_t place =
        extra + (texts->count == expansion->count + extra ? index : index % expansion->lines);
    return place < texts->count ? texts->at[place] : NULL;
}

static int add_command(struct cli_bench_plan *plan, const char *const texts[CLI_STEPS])
{
    if (JM_EXTEND(plan->commands, plan->commands.count + 1) != 0)
        return -ENOMEM;
    struct cli_bench_command *command = &plan->commands.at[plan->commands.count - 1];
    int status = 0;
    for (int step = 0; step < CLI_STEPS && status == 0; step++) {
        const char *text = step == CLI_NAME && !texts[step] ? texts[CLI_MEASURED] : texts[step];
        if (text && !(command->texts[step] = strdup(text)))
            status = jm_out_of_memory();
    }
    return status == 0 && !(command->full_name = strdup(command->texts[CLI_NAME]))
               ? jm_out_of_memory()
               : status;
}

/* Takes the new text, which is NULL without memory. */
static int replace(char **text, char *by)
{
    free(*text);
    *text = by;
    return by ? 0 : jm_out_of_memory();
}

static int set_parameter(struct cli_bench_command *command, const char *name, const char *value,
                         bool has_own_name)
{
    jm_strings *list = &command->parameters;
    int status = replace(&command->full_name,
                         has_own_name || mentions(command->full_name, name)
                             ? cli_substitute(command->full_name, name, value)
                             : jm_format("%s (%s = %s)", command->full_name, name, value));
    for (int step = 0; step < CLI_STEPS && status == 0; step++) {
        if (command->texts[step])
            status =
                replace(&command->texts[step], cli_substitute(command->texts[step], name, value));
    }
    if (status != 0 || jm_strings_add(list, strdup(name)) != 0 ||
        jm_strings_add(list, strdup(value)) != 0)
        return -ENOMEM;
    return 0;
}

static int compare_parameters(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

/* As in hyperfine, the commands change fastest, and then each parameter's values in turn. */
static int add_expanded(struct cli_bench_plan *plan, const struct expansion *expansion,
                        size_t index)
{
    const struct cli_bench_given *given = expansion->given;
    const char *texts[CLI_STEPS];
    for (enum cli_step step = 0; step < CLI_STEPS; step++)
        texts[step] = text_of(expansion, step, index);
    int status = add_command(plan, texts);
    if (status != 0 || given->parameter_count == 0)
        return status;
    struct cli_bench_command *command = &plan->commands.at[plan->commands.count - 1];
    index /= expansion->lines;
    for (size_t p = 0; p < given->parameter_count && status == 0; p++) {
        const jm_strings *values = &expansion->values[p];
        status =
            set_parameter(command, given->parameters[p].name, values->at[index % values->count],
                          given->texts[CLI_NAME].count > expansion->lines);
        index /= values->count;
    }
    if (status == 0)
        qsort(command->parameters.at, given->parameter_count, 2 * sizeof(char *),
              compare_parameters);
    return status;
}

static int add_reference(struct cli_bench_plan *plan, const struct cli_bench_given *given)
{
    const char *texts[CLI_STEPS];
    for (int step = 0; step < CLI_STEPS; step++)
        texts[step] = given->texts[step].count > 0 ? given->texts[step].at[0] : NULL;
    texts[CLI_MEASURED] = given->reference;
    texts[CLI_NAME] = given->reference_name;
    return add_command(plan, texts);
}

static int expand(struct cli_bench_plan *plan, const struct cli_bench_given *given)
{
    struct expansion expansion = {.given = given};
    int status = given->reference_name && !given->reference
                     ? jm_fail(EINVAL, "--reference-name needs --reference")
                     : count_commands(&expansion);
    for (enum cli_step step = 0; step < CLI_STEPS && status == 0; step++)
        status = check_repeats(&expansion, step);
    if (status == 0 && given->reference)
        status = add_reference(plan, given);
    for (size_t i = 0; i < expansion.count && status == 0; i++)
        status = add_expanded(plan, &expansion, i);
    for (size_t p = 0; p < CLI_MOST_PARAMETERS; p++)
        jm_strings_free(&expansion.values[p]);
    return status;
}

int cli_bench_check_input(const struct cli_bench_plan *plan)
{
    const char *path = plan->input;
    struct stat file;
    if (!path)
        return 0;
    if (stat(path, &file) != 0 || access(path, R_OK) != 0)
        return jm_fail_errno("--input: cannot read %s", path);
    return S_ISDIR(file.st_mode) ? jm_fail(EISDIR, "--input: %s is a directory", path) : 0;
}

int cli_bench_plan_complete(struct cli_bench_plan *plan, const struct cli_bench_given *given)
{
    int status = expand(plan, given);
    /* A file that --setup or --prepare makes is not there yet. */
    if (status == 0 && !plan->setup && given->texts[CLI_PREPARE].count == 0)
        status = cli_bench_check_input(plan);
    if (status != 0)
        return status;
    plan->options.quiet |= plan->style == CLI_STYLE_NONE;
    if (plan->least_runs == 0)
        plan->least_runs = plan->most_runs < USUAL_RUNS ? plan->most_runs : USUAL_RUNS;
    if (plan->least_runs > plan->most_runs)
        return jm_fail(EINVAL, "--min-runs is more than --max-runs");
    if (!isnan(plan->gate.threshold) && plan->commands.count < 2)
        return jm_fail(EINVAL, "--fail-above needs two commands: the first is the baseline");
    if (plan->seconds == 0)
        plan->seconds = plan->waveform ? 20 : 3;
    return (status = cli_check_outputs(&plan->options)) == 0 && plan->waveform
               ? jm_file_check_writable(plan->waveform)
               : status;
}

void cli_bench_plan_free(struct cli_bench_plan *plan)
{
    for (struct cli_bench_command *command = plan->commands.at; command < JM_END(plan->commands);
         command++) {
        for (int step = 0; step < CLI_STEPS; step++)
            free(command->texts[step]);
        free(command->full_name);
        jm_strings_free(&command->parameters);
    }
    free(plan->commands.at);
    cli_options_free(&plan->options);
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
