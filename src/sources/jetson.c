/* The INA3221 and INA238 monitors on the power rails of a Jetson module. */
#include "sources/source.h"

#include "base/number.h"
#include "base/sysfs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RAILS = 12 };

/* The chips average many conversions, and the driver does not always say how many. */
static const double USUAL_PERIOD = 0.1;

/* 16 rounds of three conversions of 1,052 µs: INA238_ADC_CONFIG_DEFAULT in Linux's ina238.c. */
static const double INA238_PERIOD = 0.0505;

enum driver {
    INA3221,  /* gives millivolts and milliamps */
    INA3221X, /* NVIDIA's older driver for that chip, which gives milliwatts */
    INA238    /* has one rail, and gives microwatts */
};

static const char *const driver_names[] = {"ina3221", "ina3221x", "ina238"};

struct rail {
    char label[32];
    char *directory;
    int number;
    enum driver driver;
    double period;
};

struct rails {
    struct rail at[MAX_RAILS];
    size_t count;
};

/* The rails that add up to the module, with no other between them. The first that is there wins. */
static const char *const module_rails[][7] = {
    {"VDD_IN"},                                     /* TX1, TX2, Xavier NX, Orin NX and Nano */
    {"VIN"},                                        /* Thor on NVIDIA's carrier board */
    {"POM_5V_IN"},                                  /* Nano */
    {"VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"},   /* AGX Orin */
    {"VDD_GPU", "VDD_CPU_SOC_MSS", "VIN_SYS_5V0"},  /* Thor on another */
    {"GPU", "CPU", "SOC", "CV", "VDDRQ", "SYS5V"}}; /* AGX Xavier */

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
        jm_channel_add_power(channel, rail->period, 0.04);
    struct jm_filter *filter = &channel->model.readouts[0];
    filter->period = filter->window = jm_max(filter->period, rail->period);
    if (rail->driver == INA238)
        return jm_channel_add_file(channel, 0, rail->directory, "power1_input",
                                   (struct jm_input){.counts_per_unit = 1e6}, remedy);
    jm_format_into(file, sizeof file,
                   rail->driver == INA3221X ? "in_power%d_input" : "curr%d_input", rail->number);
    if (rail->driver == INA3221X || jm_sysfs_u64(rail->directory, file, &value) == -EACCES)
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

static const struct rail *find_rail(const struct rails *rails, const char *label)
{
    for (size_t i = 0; i < rails->count; i++) {
        if (strcmp(rails->at[i].label, label) == 0)
            return &rails->at[i];
    }
    return NULL;
}

static int keep_rail(struct rails *rails, const char *directory, struct rail rail)
{
    uint64_t milliseconds = 0;
    if (!rail.label[0] || strcmp(rail.label, "NC") == 0 || rails->count == MAX_RAILS)
        return 0;
    jm_sysfs_u64(directory, "update_interval", &milliseconds);
    /* An INA3221 at its slowest takes 51 s. */
    rail.period = milliseconds > 0 && milliseconds < 60000 ? (double)milliseconds / 1000
                  : rail.driver == INA238                  ? INA238_PERIOD
                                                           : USUAL_PERIOD;
    if (!(rail.directory = strdup(directory)))
        return jm_out_of_memory();
    rails->at[rails->count++] = rail;
    return 0;
}

/* The driver has no labels of its own. hwmon adds the device tree's, if that has one. */
static int list_ina238(struct rails *rails, const char *directory)
{
    static const char *const files[] = {"label", "in1_label", "power1_label"};
    struct rail rail = {.driver = INA238};
    for (size_t i = 0; i < JM_COUNT_OF(files) && !rail.label[0]; i++)
        jm_sysfs_text(directory, files[i], rail.label, sizeof rail.label);
    if (!rail.label[0])
        jm_format_into(rail.label, sizeof rail.label, "%s",
                       find_rail(rails, "VDD_CPU_SOC_MSS") && !find_rail(rails, "VIN") ? "VIN"
                                                                                       : "ina238");
    return keep_rail(rails, directory, rail);
}

/* Numbers beyond 3 are sums that the chip makes of the others. */
static int list_ina3221(struct rails *rails, const char *directory, enum driver driver)
{
    bool older = driver == INA3221X;
    int status = 0;
    for (int number = !older; number < 3 + !older && status == 0; number++) {
        char file[24];
        struct rail rail = {.number = number, .driver = driver};
        jm_format_into(file, sizeof file, older ? "rail_name_%d" : "in%d_label", number);
        jm_sysfs_text(directory, file, rail.label, sizeof rail.label);
        status = keep_rail(rails, directory, rail);
    }
    return status;
}

static int list_chips(const char *root, enum driver driver, jm_strings *sensors)
{
    char directory[PATH_MAX];
    jm_strings chips = {0};
    bool older = driver == INA3221X;
    jm_format_into(directory, sizeof directory, "%s/sys/bus/i2c/drivers/%s", root,
                   driver_names[driver]);
    int status = jm_sysfs_list(directory, "", &chips) == -ENOMEM ? -ENOMEM : 0;
    for (size_t i = 0; i < chips.count && status == 0; i++) {
        jm_format_into(directory, sizeof directory, "%s%s", chips.at[i], older ? "" : "/hwmon");
        status =
            jm_sysfs_list(directory, older ? "iio" : "hwmon", sensors) == -ENOMEM ? -ENOMEM : 0;
    }
    jm_strings_free(&chips);
    /* A container may show only the class. */
    if (status != 0 || sensors->count > 0 || older)
        return status;
    jm_format_into(directory, sizeof directory, "%s/sys/class/hwmon", root);
    status = jm_sysfs_list(directory, "hwmon", &chips) == -ENOMEM ? -ENOMEM : 0;
    for (size_t i = 0; i < chips.count && status == 0; i++) {
        char name[16];
        jm_sysfs_text(chips.at[i], "name", name, sizeof name);
        if (strcmp(name, driver_names[driver]) == 0)
            status = jm_strings_add(sensors, strdup(chips.at[i]));
    }
    jm_strings_free(&chips);
    return status;
}

static int list_rails(const char *root, enum driver driver, struct rails *rails)
{
    jm_strings sensors = {0};
    int status = list_chips(root, driver, &sensors);
    for (size_t i = 0; i < sensors.count && status == 0; i++)
        status = driver == INA238 ? list_ina238(rails, sensors.at[i])
                                  : list_ina3221(rails, sensors.at[i], driver);
    jm_strings_free(&sensors);
    return status;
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
                       module[1] ? " and the other rails" : "");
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
    int status = list_rails(machine->root, INA3221, &rails);
    if (status == 0)
        status = list_rails(machine->root, INA3221X, &rails);
    /* An INA238 by itself is no sign of a Jetson, and is left to hwmon. */
    if (status == 0 && rails.count > 0 && (status = list_rails(machine->root, INA238, &rails)) == 0)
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
