#include "cli/common/cli.h"

#include "api/environment.h"
#include "base/number.h"
#include "base/utf8.h"
#include "report/columns.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int cli_fail(int status, const char *format, ...)
{
    struct jm_text message = {0}, line = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&message, format, args);
    va_end(args);
    jm_text_add(&line, "joulemark: ");
    jm_utf8_add_printable(&line, jm_text_string(&message));
    jm_text_add(&line, "\n");
    jm_text_free(&message);
    jm_report_print(&line, stderr);
    return status;
}

int cli_pass_on(int status)
{
    return cli_fail(status, "%s", jm_last_error());
}

static int refuse_option(const struct cli_command *command, char **argv, int option)
{
    char letter[] = {'-', (char)optopt, '\0'};
    const char *given = optopt > 0 && optopt < CLI_COLUMNS && option == '?' &&
                                !jm_starts_with(argv[optind - 1], "--")
                            ? letter
                            : argv[optind - 1];
    return cli_fail(CLI_OPTIONS_BAD, "%s %s. See `joulemark %s --help`.", given,
                    option == ':' ? "needs a value" : "is not an option here", command->name);
}

int cli_next_option(const struct cli_command *command, int argc, char **argv, const char *letters,
                    const struct option *names, struct cli_options *options)
{
    for (;;) {
        int option = getopt_long(argc, argv, letters, names, NULL);
        switch (option) {
        case 'h':
            fputs(command->help, stdout);
            return CLI_OPTIONS_HELPED;
        case '?':
        case ':':
            return refuse_option(command, argv, option);
        case 'o':
            if (jm_strings_add(&options->outputs, strdup(optarg)) != 0)
                return cli_pass_on(CLI_OPTIONS_BAD);
            break;
        case 'q':
            options->quiet = true;
            break;
        case CLI_COLUMNS:
            options->columns = optarg;
            break;
        case CLI_SERIES:
            options->series = optarg;
            break;
            /* Through the environment, so that an instrumented child measures the same. */
        case CLI_CHANNELS:
        case CLI_WATTS_PER_CORE:
            setenv(option == CLI_CHANNELS ? "JOULEMARK_CHANNELS" : "JOULEMARK_WATTS_PER_CORE",
                   optarg, 1);
            break;
        case CLI_EVERY:
            setenv("JOULEMARK_EVERY", optarg, 1);
            break;
        case CLI_COUNTERS:
            options->counters.list = optarg;
            break;
        case CLI_BANDS:
            options->bands = optarg;
            break;
        case CLI_REQUIRE:
            options->required = optarg;
            break;
        default:
            return option;
        }
    }
}

int cli_parse_seconds(const char *option, const char *text, double *seconds)
{
    return jm_parse_seconds(text, seconds)
               ? 0
               : jm_fail(EINVAL, "%s %s: give a time above 0, such as 0.5, 100ms or 2m", option,
                         text);
}

int cli_check_counters(struct cli_options *options)
{
    struct jm_counters_request *request = &options->counters;
    const char *rest = options->bands;
    if (rest && !request->list)
        request->list = "bands";
    for (int band = 0; band < JM_BANDS; band++) {
        double megahertz = NAN;
        if (rest && (!(rest = jm_scan_double(rest, &megahertz)) ||
                     *rest++ != (band + 1 < JM_BANDS ? ',' : '\0')))
            return jm_fail(EINVAL,
                           "--bands %s: give three frequencies in MHz, such as 1200,2000,4000",
                           options->bands);
        request->band_hertz[band] = 1e6 * megahertz;
    }
    return request->list ? jm_counters_check(request->list, request->band_hertz) : 0;
}

static const char *chosen_columns(const struct cli_options *options)
{
    return options->columns ? options->columns : getenv("JOULEMARK_COLUMNS");
}

int cli_check_outputs(const struct cli_options *options)
{
    int status = jm_columns_check(chosen_columns(options));
    for (size_t i = 0; i < options->outputs.count && status == 0; i++)
        status = jm_report_check(options->outputs.at[i]);
    return status;
}

int cli_check_not_input(const char *output, const char *input)
{
    struct stat a, b;
    bool is_same = output && input && stat(output, &a) == 0 && stat(input, &b) == 0 &&
                   S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    return is_same ? jm_fail(EINVAL, "cannot write %s: it is one of the inputs", output) : 0;
}

int cli_calls_to_record(const struct cli_options *options, size_t *most)
{
    int status = jm_environment_calls(NULL, most);
    for (size_t i = 0; i < options->outputs.count && status == 0 && *most == 0; i++)
        status = jm_environment_calls(options->outputs.at[i], most);
    return status;
}

int cli_save_outputs(const struct cli_options *options, const struct jm_result *result)
{
    struct jm_report_options report = {chosen_columns(options)};
    int status = 0;
    for (size_t i = 0; i < options->outputs.count; i++) {
        if (jm_report_write(result, options->outputs.at[i], &report) != 0)
            status = cli_pass_on(-EIO);
    }
    return status;
}

int cli_write_outputs(const struct cli_options *options, const struct jm_result *result,
                      FILE *stream)
{
    struct jm_report_options report = {chosen_columns(options)};
    int status = cli_save_outputs(options, result);
    if (options->quiet && status == 0)
        return 0;
    struct jm_text table = {0};
    table.failed |= jm_table_write(result, &report, &table) != 0;
    /* Neither a closed stderr nor `| head` is a reason to hide how a command or a gate ended. */
    int printed = jm_report_print(&table, stream);
    if (printed != 0 && printed != -EPIPE && stream != stderr)
        status = cli_pass_on(-EIO);
    return status;
}

int cli_open_session(const struct cli_options *options, struct jm_session *session)
{
    struct jm_machine_options machine = jm_machine_options_from_environment();
    machine.may_start_cuda = true;
    machine.process = options->process;
    machine.record = options->record;
    int status = jm_session_open(session, &machine, &jm_real_time);
    return status == 0 ? jm_session_start(session) : status;
}

int cli_check_required(const struct cli_options *options, const struct jm_session *session)
{
    jm_channel_set set = 0;
    int status = options->required ? jm_session_resolve(session, options->required, &set) : 0;
    JM_FOR_EACH_CHANNEL (c, status == 0 ? set & ~jm_session_channels(session) : 0) {
        const struct jm_channel *channel = &session->machine.channels.at[c];
        return jm_fail(ENODEV, "cannot measure %s: %s. %s", channel->name, channel->reason,
                       channel->remedy);
    }
    return status;
}

int cli_check_delivered(const struct cli_options *options, const struct jm_session *session,
                        const struct jm_result *result)
{
    jm_channel_set set = 0;
    int status = options->required ? jm_session_resolve(session, options->required, &set) : 0;
    JM_FOR_EACH_CHANNEL (c, status == 0 ? set : 0) {
        const struct jm_result_channel *channel =
            &result->channels
                 .at[jm_result_find_channel(result, session->machine.channels.at[c].name)];
        if (jm_is_missing(channel->energy) || channel->energy.flags & JM_PARTIAL)
            return jm_fail(ENODEV, "%s is required, but %s", channel->name,
                           channel->reason ? channel->reason : "no reading covers the run");
    }
    return status;
}
