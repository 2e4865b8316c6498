/* The INA3221 monitors on the power rails of a Jetson module. */
#include "sources/source.h"

#include "base/sysfs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RAILS = 12 };

/* The chips average many conversions, and the driver does not always say how many. */
static const double USUAL_PERIOD = 0.1;

struct rail {
    char label[32];
    char *directory;
    int number;
    bool gives_power; /* in milliwatts, as the older driver does; else volts and amps */
};

struct rails {
    struct rail at[MAX_RAILS];
    size_t count;
};

/* The rails that add up to the module, with no other between them. The first that is there wins. */
static const char *const module_rails[][4] = {
    {"VDD_IN"}, {"VIN"}, {"POM_5V_IN"}, {"VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"}};

/*
 * The path is the directory's, and the selector the rail's number plus 1, or 0 for one power file.
 */
static int read_input(struct jm_input *input, uint64_t *count)
{
    if (input->selector == 0)
        return jm_input_read_file(input, count);
    char voltage[24], current[24];
    uint64_t millivolts, milliamps;
    jm_format_into(voltage, sizeof voltage, "in%d_input", (int)input->selector - 1);
    jm_format_into(current, sizeof current, "curr%d_input", (int)input->selector - 1);
    int status = jm_sysfs_u64(input->path, voltage, &millivolts);
    if (status == 0 && (status = jm_sysfs_u64(input->path, current, &milliamps)) == 0) {
        *count = millivolts * milliamps;
        return 0;
    }
    return jm_fail(EIO, "cannot read %s/%s and its current: %s", input->path, voltage,
                   strerror(-status));
}

static int add_rail_input(struct jm_channel *channel, const struct rail *rail)
{
    static const char remedy[] = "An administrator can make the monitor's files readable.";
    char file[32];
    uint64_t value;
    if (channel->model.readout_count == 0)
        jm_channel_add_power(channel, USUAL_PERIOD, 0.04);
    jm_format_into(file, sizeof file, rail->gives_power ? "in_power%d_input" : "curr%d_input",
                   rail->number);
    if (rail->gives_power || jm_sysfs_u64(rail->directory, file, &value) == -EACCES)
        return jm_channel_add_file(channel, 0, rail->directory, file,
                                   (struct jm_input){.counts_per_unit = 1e3}, remedy);
    struct jm_input input = {.path = strdup(rail->directory),
                             .selector = (uint64_t)rail->number + 1,
                             .counts_per_unit = 1e6};
    if (!input.path)
        return jm_out_of_memory();
    read_input(&input, &value);
    return jm_channel_add_input(channel, 0, input);
}

/* Numbers beyond 3 are sums that the chip makes of the others. */
static int list_chip(struct rails *rails, const char *directory, bool older)
{
    for (int number = !older; number < 3 + !older && rails->count < MAX_RAILS; number++) {
        char file[24];
        struct rail rail = {.number = number, .gives_power = older};
        jm_format_into(file, sizeof file, older ? "rail_name_%d" : "in%d_label", number);
        if (jm_sysfs_text(directory, file, rail.label, sizeof rail.label) != 0 || !rail.label[0] ||
            strcmp(rail.label, "NC") == 0)
            continue;
        if (!(rail.directory = strdup(directory)))
            return jm_out_of_memory();
        rails->at[rails->count++] = rail;
    }
    return 0;
}

static int list_rails(const char *root, bool older, struct rails *rails)
{
    char directory[PATH_MAX];
    jm_strings chips = {0}, sensors = {0};
    jm_format_into(directory, sizeof directory, "%s/sys/bus/i2c/drivers/ina3221%s", root,
                   older ? "x" : "");
    int status = jm_sysfs_list(directory, "", &chips) == -ENOMEM ? -ENOMEM : 0;
    for (size_t i = 0; i < chips.count && status == 0; i++) {
        jm_format_into(directory, sizeof directory, "%s%s", chips.at[i], older ? "" : "/hwmon");
        status =
            jm_sysfs_list(directory, older ? "iio" : "hwmon", &sensors) == -ENOMEM ? -ENOMEM : 0;
    }
    for (size_t i = 0; i < sensors.count && status == 0; i++)
        status = list_chip(rails, sensors.at[i], older);
    jm_strings_free(&chips);
    jm_strings_free(&sensors);
    return status;
}

static const struct rail *find_rail(const struct rails *rails, const char *label)
{
    for (size_t i = 0; i < rails->count; i++) {
        if (strcmp(rails->at[i].label, label) == 0)
            return &rails->at[i];
    }
    return NULL;
}

static const char *const *find_module(const struct rails *rails)
{
    for (size_t m = 0; m < JM_COUNT_OF(module_rails); m++) {
        const char *const *label = module_rails[m];
        while (*label && find_rail(rails, *label))
            label++;
        if (!*label)
            return module_rails[m];
    }
    return NULL;
}

static int add_rails(struct jm_machine *machine, const struct rails *rails)
{
    const char *const *module = find_module(rails);
    int status = 0;
    if (module) {
        struct jm_channel *channel = jm_machine_add(machine, &jm_jetson_source, JM_KIND_MODULE, 0);
        if (!channel)
            return -ENOMEM;
        jm_format_into(channel->device, sizeof channel->device, "Jetson module (%s%s)", module[0],
                       module[1] ? " and two more rails" : "");
        for (const char *const *label = module; *label && status == 0; label++)
            status = add_rail_input(channel, find_rail(rails, *label));
        /* NVML may list the GPU, and then refuse to say anything of it. */
        jm_machine_enclose(machine, JM_KIND_GPU, 0, "module:0");
    }
    for (size_t i = 0; i < rails->count && status == 0; i++) {
        if (module && module[0] && !module[1] && strcmp(rails->at[i].label, module[0]) == 0)
            continue;
        struct jm_channel *channel =
            jm_machine_add_other(machine, &jm_jetson_source, "rail", rails->at[i].label);
        if (!channel)
            return -ENOMEM;
        jm_format_into(channel->inside, sizeof channel->inside, "%s", module ? "module:0" : "");
        status = add_rail_input(channel, &rails->at[i]);
    }
    return status;
}

static int discover(struct jm_machine *machine)
{
    struct rails rails = {0};
    int status = list_rails(machine->root, false, &rails);
    if (status == 0 && (status = list_rails(machine->root, true, &rails)) == 0)
        status = add_rails(machine, &rails);
    for (size_t i = 0; i < rails.count; i++)
        free(rails.at[i].directory);
    return status;
}

const struct jm_source jm_jetson_source = {
    .name = "jetson",
    .kinds = JM_KIND_BIT(JM_KIND_MODULE) | JM_KIND_BIT(JM_KIND_OTHER),
    .blocks = true,
    .discover = discover,
    .read = read_input,
};
