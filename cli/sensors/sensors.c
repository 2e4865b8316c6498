/* joulemark sensors: what can be measured, what cannot, and how to mend that. */
#include "cli/common/cli.h"

#include "base/file.h"
#include "base/number.h"
#include "base/utf8.h"
#include "profile/profile.h"
#include "report/columns.h"

#include <string.h>

enum { UDEV_RULE = CLI_OWN_OPTIONS, RECORD };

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

static void add_channel(struct jm_layout *layout, const struct jm_channel *channel,
                        const struct jm_result *result)
{
    int index = jm_result_find_channel(result, channel->name);
    const struct jm_result_channel *found = index >= 0 ? &result->channels.at[index] : NULL;
    bool works = found && !jm_is_missing(found->energy);
    char part_of[80];
    jm_format_into(part_of, sizeof part_of, "%s%s%s", channel->in_total ? "total" : "",
                   channel->in_total && channel->inside[0] ? ", " : "", channel->inside);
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
        if (machine->channels.at[c].in_total)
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

static int print_sensors(const struct jm_machine *machine, const struct jm_result *result)
{
    struct jm_text out = {0};
    if (machine->channels.count > 0)
        write_channels(machine, result, &out);
    else
        jm_text_add(&out, machine->switched_off
                              ? "Energy is switched off: the channels are \"none\".\n"
                              : "No energy sensor was found, so only time can be measured here.\n");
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

/* What was read, and what was made of it. Nothing that discovery reads names the machine. */
static int save_record(const char *path, struct jm_text *record, const struct jm_machine *machine)
{
    for (size_t c = 0; c < machine->channels.count; c++) {
        const struct jm_channel *channel = &machine->channels.at[c];
        jm_text_printf(record, "channel\t%s\t%s\t%s\t%s\t%s\t", channel->name,
                       channel->source->name, channel->reason ? "unreadable" : "readable",
                       channel->in_total ? "total" : "-",
                       channel->inside[0] ? channel->inside : "-");
        jm_utf8_add_printable(record, channel->device);
        for (int stream = 0; stream < channel->model.readout_count; stream++) {
            jm_text_add(record, "; ");
            jm_filter_describe(&channel->model.readouts[stream], record);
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
    options->record = record_path ? &record : NULL;
    struct jm_session session = {0};
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_PROFILE);
    int status = 0;
    if (cli_check_outputs(options) != 0 || cli_open_session(options, &session) != 0 ||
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
    options->record = NULL;
    jm_text_free(&record);
    return status;
}

static int sensors_command(int argc, char **argv)
{
    static const struct option names[] = {
        {"output", required_argument, NULL, 'o'},
        {"require", required_argument, NULL, CLI_REQUIRE},
        {"channels", required_argument, NULL, CLI_CHANNELS},
        {"record", required_argument, NULL, RECORD},
        {"udev-rule", no_argument, NULL, UDEV_RULE},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct cli_options options = {0};
    const char *record_path = NULL;
    int option;
    while ((option = cli_next_option(&cli_sensors, argc, argv, ":o:h", names, &options)) == RECORD)
        record_path = optarg;
    int status = option == CLI_OPTIONS_BAD ? CLI_BAD_INPUT : 0;
    if (option == UDEV_RULE)
        fputs(udev_rule, stdout);
    else if (option == CLI_OPTIONS_END && optind < argc)
        status = cli_fail(CLI_BAD_INPUT, "sensors takes no \"%s\". See `joulemark sensors --help`.",
                          argv[optind]);
    else if (option == CLI_OPTIONS_END)
        status = list_sensors(&options, record_path);
    jm_strings_free(&options.outputs);
    return status;
}

const struct cli_command cli_sensors = {
    "sensors", "show what can be measured, what cannot, and how to mend that",
    "Usage: joulemark sensors [OPTION]...\n\n"
    "Reads every sensor for a moment. Shows each channel's state, power and update period, what\n"
    "contains it, and which channels make the total. For the rest it gives a cause and a "
    "remedy.\n\n"
    "  -o, --output FILE    also save that measurement, in any format of `run`\n"
    "      --require LIST   exit with 3 unless these channels can be read: cpu,gpu\n"
    "      --channels LIST  look only at these\n"
    "      --record FILE    save what discovery saw, without serial numbers or host names\n"
    "      --udev-rule      print a rule that lets a group read RAPL\n\n"
    "Example:\n"
    "  joulemark sensors --udev-rule | sudo tee /etc/udev/rules.d/70-joulemark.rules\n",
    sensors_command};
