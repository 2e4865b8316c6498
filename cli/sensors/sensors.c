/* joulemark sensors: what can be measured, what cannot, and how to mend that. */
#include "base/file.h"
#include "base/number.h"
#include "base/utf8.h"
#include "cli/common/outputs.h"
#include "cli/common/parser.h"
#include "cli/common/session.h"
#include "cli/common/status.h"
#include "profile/collect.h"
#include "profile/profile.h"
#include "report/columns.h"

#include <string.h>

struct request {
    struct cli_options options;
    const char *record_path;
};

static const char udev_rule[] =
    "# Lets the group \"energy\" read RAPL. Save as /etc/udev/rules.d/70-joulemark.rules, then:\n"
    "#   groupadd -f energy && usermod -aG energy USER && udevadm trigger -s powercap\n"
    "# Fine-grained energy readings can leak other users' secrets (CVE-2020-8694), which is why\n"
    "# Linux keeps them from everyone but root. Admit only people whom you trust.\n"
    "SUBSYSTEM==\"powercap\", ACTION==\"add|change\", TEST==\"energy_uj\", "
    "RUN+=\"/bin/chgrp energy /sys%p/energy_uj\", RUN+=\"/bin/chmod g+r /sys%p/energy_uj\"\n";

/* Long enough to measure each sensor's period, and to catch a counter that stands still. */
static int sample_briefly(struct jm_session *session, struct jm_result *result)
{
    struct jm_profile *profile;
    double seconds = 0;
    JM_FOR_EACH_CHANNEL (c, jm_session_channels(session))
        seconds = jm_clamp(12 * session->machine.channels.at[c].model.readouts[0].period,
                           jm_max(seconds, 0.1), 1.5);
    int status = jm_profile_new(&profile, session, NULL);
    if (status != 0)
        return status;
    jm_sleep_until(jm_now() + seconds);
    status = jm_profile_collect(profile, (struct jm_collection){0}, result);
    jm_profile_free(profile);
    return status;
}

static const char *state_of(const struct jm_channel *channel, const struct jm_result_channel *found)
{
    const char *reason = found ? found->reason : channel->reason;
    if (!channel->selected)
        return channel->hidden ? "not visible" : "not chosen";
    if (!reason)
        return "ok";
    static const char *const words[] = {[JM_FAULT_OTHER] = "failed",
                                        [JM_FAULT_DENIED] = "denied",
                                        [JM_FAULT_ASLEEP] = "asleep",
                                        [JM_FAULT_STILL] = "stands still"};
    return words[found ? found->fault : channel->fault];
}

/* A whole may have had to give way to its parts while it was sampled. */
static bool is_in_total(const struct jm_channel *channel, const struct jm_result *result)
{
    int index = jm_result_find_channel(result, channel->name);
    const struct jm_result_channel *found = index >= 0 ? &result->channels.at[index] : NULL;
    return found && found->in_total;
}

static void add_channel(struct jm_layout *layout, const struct jm_channel *channel,
                        const struct jm_result *result)
{
    int index = jm_result_find_channel(result, channel->name);
    const struct jm_result_channel *found = index >= 0 ? &result->channels.at[index] : NULL;
    bool works = found && !jm_is_missing(found->energy);
    bool in_total = is_in_total(channel, result);
    char part_of[80];
    jm_format_into(part_of, sizeof part_of, "%s%s%s", in_total ? "total" : "",
                   in_total && channel->inside[0] ? ", " : "", channel->inside);
    jm_layout_row(layout);
    jm_layout_text(layout, 0, channel->name);
    jm_layout_text(layout, 0, state_of(channel, found));
    jm_layout_text(layout, 0, part_of);
    jm_layout_figure(layout, works ? jm_figure_exact(found->energy.value / result->seconds, "W")
                                   : (struct jm_figure){0});
    jm_layout_figure(layout, works ? jm_figure_exact(found->period, "s") : (struct jm_figure){0});
    jm_layout_text(layout, 0, channel->source->name);
    jm_layout_text(layout, 0, works ? found->method : "");
    jm_layout_text(layout, 0, channel->device);
}

static void write_channels(const struct jm_machine *machine, const struct jm_result *result,
                           struct jm_text *out)
{
    static const char *const headings[] = {"channel", "state",  "part of", "power",
                                           "update",  "source", "reading", "device"};
    struct jm_layout layout = {0};
    struct jm_text total = {0};
    for (size_t i = 0; i < JM_COUNT_OF(headings); i++)
        jm_layout_heading(&layout, headings[i]);
    for (size_t c = 0; c < machine->channels.count; c++) {
        add_channel(&layout, &machine->channels.at[c], result);
        if (is_in_total(&machine->channels.at[c], result))
            jm_text_printf(&total, "%s%s", total.length > 0 ? " + " : "",
                           machine->channels.at[c].name);
    }
    jm_layout_finish(&layout, out);
    jm_text_add(out, "\n");
    if (jm_result_total(result, NULL, JM_INCLUSIVE).flags & JM_PARTIAL)
        jm_text_add(&total, " (partial)");
    jm_paragraph_write(out, "  total = ", total.length > 0 ? jm_text_string(&total) : "nothing");
    jm_text_free(&total);
}

static void add_note_on_dram(const struct jm_machine *machine, struct jm_text *out)
{
    const struct jm_channel *dram = jm_machine_find(machine, JM_KIND_DRAM, 0);
    if (!dram || dram->reason || dram->source == &jm_cray_source)
        return;
    jm_text_add(out, "\n");
    jm_paragraph_write(out, "  ",
                       "RAPL's figure for dram can be far off while the memory is idle: from -5 to "
                       "+156 % against a meter, in one study. The ± does not include that.");
}

static int print_sensors(const struct jm_machine *machine, const struct jm_result *result)
{
    struct jm_text out = {0};
    if (machine->channels.count > 0)
        write_channels(machine, result, &out);
    else
        jm_text_add(&out, machine->switched_off
                              ? "Energy is switched off: the channels are \"none\".\n"
                              : "No energy sensor was found, so only time can be measured "
                                "here.\n" JM_ESTIMATE_OFFER "\n");
    add_note_on_dram(machine, &out);
    jm_text_add(&out, result->warnings.count > 0 ? "\n" : "");
    for (size_t i = 0; i < result->warnings.count; i++)
        jm_paragraph_write(&out, "  ! ", result->warnings.at[i]);
    jm_text_add(&out, machine->absences.count > 0 ? "\nNot found:\n" : "");
    for (size_t i = 0; i < machine->absences.count; i++) {
        const struct jm_absence *absence = &machine->absences.at[i];
        struct jm_text note = {0};
        char label[32];
        jm_format_into(label, sizeof label, "  %-9s ", absence->source->name);
        jm_text_printf(&note, "%s. %s", absence->reason, absence->remedy);
        jm_paragraph_write(&out, label, jm_text_string(&note));
        jm_text_free(&note);
    }
    jm_text_printf(&out, "\nTime comes from %s.\n",
                   jm_clock_has_counter()
                       ? "the processor's cycle counter"
                       : "clock_gettime, since the cycle counter is not safe here");
    return jm_report_print(&out, stdout);
}

/* Adds the channels to the record of the files that discovery read. Neither names the machine. */
static int save_record(const char *path, struct jm_text *record, const struct jm_machine *machine)
{
    for (size_t c = 0; c < machine->channels.count; c++) {
        const struct jm_channel *channel = &machine->channels.at[c];
        jm_text_printf(record, "channel\t%s\t%s\t%s\t%s\t%s\t", channel->name,
                       channel->source->name, channel->reason ? "unreadable" : "readable",
                       channel->in_total ? "total" : "-",
                       channel->inside[0] ? channel->inside : "-");
        jm_utf8_add_printable(record, channel->device);
        for (int readout = 0; readout < channel->model.readout_count; readout++) {
            jm_text_add(record, "; ");
            jm_filter_describe(&channel->model.readouts[readout], record);
        }
        jm_text_add(record, "\n");
    }
    return record->failed ? jm_out_of_memory()
                          : jm_file_replace(path, record->bytes, record->length);
}

static int list_sensors(struct cli_options *options, const char *record_path)
{
    struct jm_text record = {0};
    jm_text_printf(&record, "joulemark\t%s\n", jm_version());
    struct jm_machine_options machine = cli_machine_options(options);
    machine.record = record_path ? &record : NULL;
    struct jm_session session = {0};
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_PROFILE);
    int status = 0;
    if (cli_check_outputs(options) != 0 || cli_open_session_on(&machine, &session) != 0 ||
        (record_path && save_record(record_path, &record, &session.machine) != 0) ||
        sample_briefly(&session, &result) != 0 || print_sensors(&session.machine, &result) != 0)
        status = cli_pass_on(CLI_BAD_INPUT);
    options->quiet = true;
    if (status == 0 && cli_write_outputs(options, &result, stdout) != 0)
        status = CLI_BAD_INPUT;
    int missing = status == 0 ? cli_check_delivered(options, &session, &result) : 0;
    if (missing != 0)
        status = cli_pass_on(missing == -ENODEV ? CLI_NO_SENSOR : CLI_BAD_INPUT);
    jm_result_free(&result);
    jm_session_close(&session);
    jm_text_free(&record);
    return status;
}

static int sensors_command(const struct cli_command *command, int argc, char **argv)
{
    struct request request = {0};
    char **operands;
    int parsed = cli_command_parse(command, argc, argv, &request, &operands);
    int status = parsed < 0 ? CLI_BAD_INPUT : 0;
    if (parsed == 0 && operands[0])
        status = cli_fail(CLI_BAD_INPUT, "sensors takes no \"%s\". See `joulemark sensors --help`.",
                          operands[0]);
    else if (parsed == 0)
        status = list_sensors(&request.options, request.record_path);
    cli_options_free(&request.options);
    return status;
}

static int print_udev_rule(void *field, struct cli_argument *argument)
{
    (void)field, (void)argument;
    fputs(udev_rule, stdout);
    return CLI_ANSWERED;
}

static const struct cli_option option_table[] = {
    CLI_OUTPUT("Also save the short measurement, in any format that `run` has."),
    CLI_REQUIRE("Exit with 3 unless these channels can be read, such as cpu,gpu."),
    CLI_CHANNELS("Look only at these channels."),
    {"record", 0, "FILE",
     "Save what was found on this machine, as for a bug report. The file has no serial numbers or "
     "host names.",
     cli_take_text, .field = offsetof(struct request, record_path)},
    {"udev-rule", 0, NULL,
     "Print a udev rule that lets a group of users read the processor's energy counters (RAPL).",
     .take = print_udev_rule},
    {0},
};

const struct cli_command cli_sensors = {
    .name = "sensors",
    .summary = "show what this machine can measure, and how to enable the rest",
    .run = sensors_command,
    .options = option_table,
    .usage =
        "Usage: joulemark sensors [OPTION]...\n"
        "\n"
        "Reads every energy sensor for a moment. A channel is one measured device, such as cpu:0. "
        "For\n"
        "each, it shows whether it works, its power, how often it updates, and whether it is a "
        "part of\n"
        "the total or of another channel. For what cannot be read, it says why and what to try.\n",
    .notes = "Example:\n"
             "  joulemark sensors --udev-rule | sudo tee /etc/udev/rules.d/70-joulemark.rules\n",
};
