/* joulemark pcm-power: a drop-in for scripts that call Intel's tool of that name. */
#include "base/file.h"
#include "base/number.h"
#include "cli/common/help.h"
#include "cli/common/session.h"
#include "cli/common/status.h"
#include "cli/common/telemetry.h"
#include "cli/pcm_power/flags.h"
#include "cli/pcm_power/lines.h"
#include "report/counters.h"
#include "report/formats/terminal.h"
#include "report/report.h"
#include "report/row_file.h"

#include <stdlib.h>

struct pcm {
    struct cli_pcm_flags flags;
    struct cli_pcm_view view;
    struct cli_child child;
    struct jm_session session;
    struct cli_telemetry telemetry;
    jm_result_counters figures;
    struct jm_row_file file;
};

static int open_counters(struct pcm *pcm)
{
    const struct cli_pcm_flags *flags = &pcm->flags;
    struct jm_text list = {0};
    pcm->view = (struct cli_pcm_view){jm_generation_key(&pcm->session.machine),
                                      flags->memory_profile, flags->pcu_profile};
    struct jm_counters_request request = {.ranks = cli_pcm_list_counters(&pcm->view, &list)};
    for (int band = 0; band < JM_BANDS; band++)
        request.band_hertz[band] = flags->band_hertz[band];
    request.list = list.bytes;
    int status = list.failed ? jm_out_of_memory()
                             : cli_telemetry_open(&pcm->telemetry, &pcm->session, &request);
    jm_text_free(&list);
    return status == 0 ? cli_telemetry_next(&pcm->telemetry, &pcm->figures) : status;
}

/* Returns whether anything can be measured. */
static bool announce(const struct pcm *pcm)
{
    const struct cli_pcm_flags *flags = &pcm->flags;
    struct jm_text banner = {0};
    bool measures = jm_result_counters_any_open(&pcm->figures);
    jm_text_printf(&banner, "\n Power Monitoring Utility (joulemark %s)\n", jm_version());
    jm_counters_explain(&pcm->figures, false, JM_TERMINAL_PAGE(&banner));
    jm_text_printf(&banner, "\nMC counter group: %d\nPCU counter group: %d\n",
                   flags->memory_profile, flags->pcu_profile);
    if (flags->pcu_profile == 0)
        jm_text_printf(&banner, "Freq bands [0/1/2]: %.0f MHz; %.0f MHz; %.0f MHz;\n",
                       jm_band_hertz(flags->band_hertz, 0) / 1e6,
                       jm_band_hertz(flags->band_hertz, 1) / 1e6,
                       jm_band_hertz(flags->band_hertz, 2) / 1e6);
    if (!flags->silent || !measures)
        jm_report_print(&banner, stderr);
    jm_text_free(&banner);
    return measures;
}

static int print(struct pcm *pcm, struct jm_text *text)
{
    return pcm->file.path ? jm_row_file_flush(&pcm->file, 0) : jm_report_print(text, stdout);
}

static void write_rule(struct jm_text *text)
{
    jm_text_repeat(text, '-', 94);
    jm_text_add(text, "\n");
}

static int write_intervals(struct pcm *pcm)
{
    bool ended = false;
    const struct cli_pcm_flags *flags = &pcm->flags;
    struct jm_text printed = {0}, *text = pcm->file.path ? &pcm->file.rows : &printed;
    double begin = jm_snapshot_time(pcm->telemetry.last),
           delay = flags->delay > 0 ? flags->delay : INFINITY;
    int status = 0;
    write_rule(text);
    for (uint64_t done = 0;
         status == 0 && !ended && (flags->iterations == 0 || done < flags->iterations); done++) {
        double last = jm_snapshot_time(pcm->telemetry.last);
        ended =
            cli_child_wait(&pcm->child, begin + delay * (floor((last - begin) / delay + 0.25) + 1));
        if ((ended && !flags->program) ||
            (status = cli_telemetry_next(&pcm->telemetry, &pcm->figures)) != 0)
            break;
        jm_text_printf(text, "Time elapsed: %.0f ms\nCalled sleep function for %.0f ms\n",
                       1e3 * (jm_snapshot_time(pcm->telemetry.last) - last), 1e3 * flags->delay);
        cli_pcm_write(&pcm->view, &pcm->figures, text);
        write_rule(text);
        status = print(pcm, text);
    }
    jm_text_free(&printed);
    return status == 0 || status == -EPIPE ? 0 : cli_pass_on(CLI_BAD_INPUT);
}

static int prepare(struct pcm *pcm)
{
    if (cli_open_session(&(struct cli_options){.channels = "cpu,dram"}, 0, &pcm->session) != 0 ||
        open_counters(pcm) != 0)
        return cli_pass_on(CLI_BAD_INPUT);
    if (!announce(pcm))
        return cli_fail(CLI_NO_SENSOR, "nothing can be measured here. See `joulemark sensors`.");
    if ((pcm->flags.path && jm_row_file_open(&pcm->file, pcm->flags.path) != 0) ||
        cli_telemetry_next(&pcm->telemetry, NULL) != 0)
        return cli_pass_on(CLI_BAD_INPUT);
    return 0;
}

static int measure(struct pcm *pcm)
{
    int status = prepare(pcm);
    if (status == 0)
        status = cli_child_start(&pcm->child) == 0 ? write_intervals(pcm)
                                                   : cli_pass_on(CLI_COMMAND_FAILED);
    return cli_child_judge(&pcm->child, status);
}

static int pcm_power_command(const struct cli_command *command, int argc, char **argv)
{
    static struct pcm pcm;
    const struct cli_pcm_flags *flags = &pcm.flags;
    (void)argc;
    if (cli_pcm_parse(argv + 1, &pcm.flags) != 0 ||
        (flags->path && jm_file_check_writable(flags->path) != 0))
        return cli_pass_on(CLI_BAD_INPUT);
    if (flags->help)
        cli_print_help(command);
    else if (flags->version)
        puts("joulemark " JOULEMARK_VERSION);
    if (flags->help || flags->version)
        return 0;
    /* The program keeps its own channels: only our lines are limited to the processor's. */
    int status = cli_child_open(&pcm.child, &(struct cli_options){0}, flags->program) == 0
                     ? measure(&pcm)
                     : cli_pass_on(CLI_COMMAND_FAILED);
    cli_child_close(&pcm.child);
    if (jm_row_file_close(&pcm.file) != 0 && status == 0)
        status = cli_pass_on(CLI_BAD_INPUT);
    cli_telemetry_close(&pcm.telemetry);
    jm_session_close(&pcm.session);
    free(pcm.figures.at);
    return status;
}

const struct cli_command cli_pcm_power = {
    .name = "pcm-power",
    .summary = "stand in for Intel's pcm-power, with its flags and its output",
    .run = pcm_power_command,
    .options = cli_pcm_options,
    .syntax = CLI_SINGLE_DASH,
    .usage = "Usage: joulemark pcm-power [DELAY] [-i[=N]] [-m IMC_PROFILE] [-p PCU_PROFILE] "
             "[-a|-b|-c BAND]\n"
             "                           [-csv[=FILE]] [-silent] [-- PROGRAM [ARGUMENT]...]\n"
             "\n"
             "Takes the flags of Intel's pcm-power and prints its lines, for scripts that were "
             "written for\n"
             "it. A link to joulemark named pcm-power does the same. /h, /i and /csv are "
             "understood too.\n"
             "\n"
             "DELAY is the seconds between readings, and 1 by default. With a program and no "
             "DELAY, or a\n"
             "DELAY of 0, there is one reading, when the program ends.\n",
    .notes = "Examples:\n"
             "  joulemark pcm-power 0.5 -i=10 -p 3\n"
             "  joulemark pcm-power -m 4 -- ./solver\n",
};
