/* NVIDIA GPUs, through NVML. */
#include "base/number.h"
#include "base/sysfs.h"
#include "sources/nvml_cards.h"

#include "sources/condition.h"
#include "sources/nvml_modules.h"
#include "sources/selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each takes a thread, and on a superchip two channels. */
enum { MOST_MEASURED_CARDS = 32 };

struct state {
    struct jm_nvml nvml;
    bool initialised;
    struct jm_card cards[JM_MOST_LISTED_CARDS];
    size_t count, unlisted;
};

enum call { ENERGY, USUAL_POWER, INSTANT_POWER, MODULE_INSTANT_POWER, MODULE_AVERAGE_POWER };

static int call(const struct jm_card *card, enum call which, uint64_t *value)
{
    if (which == ENERGY)
        return jm_nvml_read_energy(card->nvml, card->device, value);
    if (which == USUAL_POWER)
        return jm_nvml_read_power(card->nvml, card->device, value);
    return jm_nvml_read_field(
        card->nvml, card->device,
        which == MODULE_AVERAGE_POWER ? JM_NVML_AVERAGE_POWER : JM_NVML_INSTANT_POWER,
        which == INSTANT_POWER ? JM_NVML_SCOPE_GPU : JM_NVML_SCOPE_MODULE, value);
}

static int read_input(struct jm_input *input, uint64_t *count)
{
    const struct jm_card *card = input->handle;
    int code = call(card, (enum call)input->selector, count);
    if (code != 0)
        return jm_fail(code == JM_NVML_GPU_LOST ? ENODEV : EIO, "NVML: %s (error %d)",
                       jm_nvml_error(card->nvml, code), code);
    return 0;
}

/* The product's name is the most exact. Failing that, its generation. */
static const struct jm_sensor *find_sensor(const struct jm_card *card)
{
    static const char *const generations[] = {NULL,     NULL,     "kepler",   "maxwell",
                                              "pascal", "volta",  "turing",   "ampere",
                                              "ada",    "hopper", "blackwell"};
    const unsigned UNKNOWN = 0xFFFFFFFF;
    enum { BLACKWELL_MAJOR = 10 };
    const struct jm_nvml *nvml = card->nvml;
    const struct jm_sensor *sensor = jm_sensor_find(card->name);
    unsigned architecture;
    int major, minor;
    if (sensor)
        return sensor;
    if (!nvml->capability || nvml->capability(card->device, &major, &minor) != 0)
        major = minor = 0;
    if (!nvml->architecture || nvml->architecture(card->device, &architecture) != 0)
        architecture = UNKNOWN;
    if (major == 8 && minor == 0)
        return jm_sensor_find("a100");
    if (architecture < JM_COUNT_OF(generations))
        return generations[architecture] ? jm_sensor_find(generations[architecture])
                                         : jm_sensor_unknown();
    return architecture != UNKNOWN || major >= BLACKWELL_MAJOR ? jm_sensor_newest()
                                                               : jm_sensor_unknown();
}

/* Adds a readout if the card answers the call. Returns NVML's code. */
static int try_readout(struct jm_channel *channel, struct jm_card *card,
                       const struct jm_sensor *sensor, enum call which)
{
    static const enum jm_reading_kind kinds[] = {
        JM_ENERGY_COUNTER, JM_USUAL_POWER, JM_INSTANT_POWER, JM_INSTANT_POWER, JM_AVERAGE_POWER};
    uint64_t value;
    int code = call(card, which, &value);
    if (code != 0)
        return code;
    int readout = channel->model.readout_count++;
    channel->model.readouts[readout] = jm_sensor_filter(sensor, kinds[which]);
    channel->inputs[readout][0] =
        (struct jm_input){.handle = card, .selector = which, .counts_per_unit = 1000};
    channel->input_counts[readout] = 1;
    if (which == USUAL_POWER || which == MODULE_AVERAGE_POWER)
        channel->harmless_readout = readout;
    return 0;
}

/* In watts. The program may raise the limit that is in force. */
static double highest_limit(const struct jm_card *card, unsigned enforced)
{
    unsigned least, most;
    if (!card->nvml->limit_bounds || card->nvml->limit_bounds(card->device, &least, &most) != 0)
        most = 0;
    return jm_max(enforced, most) / 1000;
}

static void describe(struct jm_channel *channel, struct jm_card *card,
                     const struct jm_sensor *sensor)
{
    unsigned limit = 0;
    if (!card->nvml->power_limit || card->nvml->power_limit(card->device, &limit) != 0)
        limit = 0;
    bool whole_module = channel->kind == JM_KIND_MODULE || channel->inside[0];
    channel->limit_watts = whole_module ? 0 : highest_limit(card, limit);
    channel->model.max_watts = limit > 0 ? limit / 1000.0 : sensor->max_watts;
    /* The enforced limit is a mean over tens of milliseconds, which short work can pass. */
    if (!whole_module && sensor->limit_watts > 0)
        channel->model.limit_watts = jm_max(sensor->limit_watts, limit / 1000.0);
    channel->gain_error = 0.05;
    channel->hidden = !card->visible;
    jm_format_into(channel->uuid, sizeof channel->uuid, "%s", card->uuid);
    jm_format_into(channel->device, sizeof channel->device, "%s%s", card->name,
                   channel->kind == JM_KIND_MODULE ? ", whole module"
                   : card->partitioned             ? ", whole board"
                                                   : "");
}

/* Other cards may answer for the module's scope too, but with their own power. */
static bool is_superchip(const struct jm_card *card, const struct jm_sensor *sensor)
{
    uint64_t module, gpu;
    if (strcmp(sensor->name, "gh200") == 0)
        return true;
    return call(card, MODULE_AVERAGE_POWER, &module) == 0 && module > 0 &&
           jm_nvml_read_field(card->nvml, card->device, JM_NVML_AVERAGE_POWER, JM_NVML_SCOPE_GPU,
                              &gpu) == 0 &&
           (double)module > 1.1 * (double)gpu + 10000;
}

/* From Grace Blackwell on a module has two GPUs, and what their counters cover is not known. */
static int module_size(const struct jm_card *card)
{
    if (strstr(card->name, "GB200") || strstr(card->name, "GB300") ||
        card->sensor == jm_sensor_newest())
        return is_superchip(card, card->sensor) ? 2 : 0;
    return is_superchip(card, card->sensor);
}

static int add_module(struct jm_machine *machine, struct jm_card *card, int index,
                      const struct jm_sensor *sensor)
{
    struct jm_channel *module = jm_machine_find(machine, JM_KIND_MODULE, index);
    if (module) {
        module->hidden &= !card->visible;
        return 0;
    }
    if (!(module = jm_machine_add(machine, &jm_nvml_source, JM_KIND_MODULE, index)))
        return -ENOMEM;
    describe(module, card, sensor);
    int code = card->module_size > 1 ? 0 : try_readout(module, card, sensor, ENERGY);
    try_readout(module, card, sensor, MODULE_INSTANT_POWER);
    try_readout(module, card, sensor, MODULE_AVERAGE_POWER);
    return module->model.readout_count > 0 ? 0
                                           : jm_channel_refuse(module, "A newer driver may help.",
                                                               "NVML gives no module power: %s",
                                                               jm_nvml_error(card->nvml, code));
}

/* On Grace Hopper the counter covers the whole module, and only field 186 is surely the GPU's. */
static int add_superchip(struct jm_machine *machine, struct jm_card *card, int index,
                         const struct jm_sensor *sensor)
{
    int module = card->module;
    struct jm_channel *gpu = add_module(machine, card, module, sensor) == 0
                                 ? jm_machine_add(machine, &jm_nvml_source, JM_KIND_GPU, index)
                                 : NULL;
    if (!gpu)
        return -ENOMEM;
    jm_format_into(gpu->inside, sizeof gpu->inside, "module:%d", module);
    jm_machine_enclose(machine, JM_KIND_CPU, module, gpu->inside);
    describe(gpu, card, sensor);
    if (try_readout(gpu, card, sensor, INSTANT_POWER) == 0)
        return 0;
    return jm_channel_refuse(gpu, "The module's channel includes it.",
                             "NVML measures only the whole module");
}

/* SMBIOS's numbers for a portable, a laptop, a notebook and their like. */
static bool is_portable(const struct jm_machine *machine)
{
    uint64_t type;
    return jm_sysfs_u64(machine->root, "sys/class/dmi/id/chassis_type", &type) == 0 &&
           ((type >= 8 && type <= 10) || type == 14 || (type >= 30 && type <= 32));
}

static int add_card(struct jm_machine *machine, struct jm_card *card, int index)
{
    const struct jm_sensor *sensor = card->sensor;
    if (card->module_size > 0)
        return add_superchip(machine, card, index, sensor);
    struct jm_channel *channel = jm_machine_add(machine, &jm_nvml_source, JM_KIND_GPU, index);
    if (!channel)
        return -ENOMEM;
    channel->hidden = !card->visible;
    if (card->asleep)
        return jm_channel_refuse_asleep(channel);
    if (!sensor)
        return jm_channel_refuse(channel, "See whether nvidia-smi can reach the card.",
                                 "NVML cannot reach the card: %s (error %d)",
                                 jm_nvml_error(card->nvml, card->failure), card->failure);
    describe(channel, card, sensor);
    if (channel->limit_watts == 0 && is_portable(machine))
        channel->limit_watts = JM_LAPTOP_GPU_WATTS;
    if (card->partitioned) {
        channel->flags |= JM_SHARED;
        channel->caveat = jm_format("%s is split with MIG and has one sensor for the whole board, "
                                    "so its energy includes the other partitions",
                                    channel->name);
        if (!channel->caveat)
            return jm_out_of_memory();
    }
    try_readout(channel, card, sensor, ENERGY);
    if (sensor->average > 1)
        try_readout(channel, card, sensor, INSTANT_POWER);
    int code = try_readout(channel, card, sensor, USUAL_POWER);
    if (channel->model.readout_count > 0)
        return 0;
    return jm_channel_refuse(channel, "Some desktop cards and virtual GPUs have no power sensor.",
                             "the card reports neither energy nor power: %s (error %d)",
                             jm_nvml_error(card->nvml, code), code);
}

static void look_up(struct jm_card *card, unsigned index)
{
    const struct jm_nvml *nvml = card->nvml;
    unsigned mig = 0, pending;
    card->failure = nvml->by_index(index, &card->device);
    if (card->failure != 0) {
        card->device = NULL;
        return;
    }
    if (!nvml->name || nvml->name(card->device, card->name, sizeof card->name - 1) != 0)
        jm_format_into(card->name, sizeof card->name, "NVIDIA GPU");
    if (nvml->uuid && nvml->uuid(card->device, card->uuid, sizeof card->uuid - 1) != 0)
        card->uuid[0] = '\0';
    card->partitioned = nvml->mig_mode && nvml->mig_mode(card->device, &mig, &pending) == 0 && mig;
}

static int explain_failed_start(struct jm_machine *machine, const struct state *state, int code)
{
    const char *error = jm_nvml_error(&state->nvml, code);
    const char *remedy = code == JM_NVML_VERSION_MISMATCH
                             ? "The driver was updated but is not yet running: reboot."
                             : "See whether nvidia-smi works.";
    if (state->count == 0 && (code == JM_NVML_DRIVER_NOT_LOADED || code == JM_NVML_NO_GPU))
        return jm_machine_explain(machine, &jm_nvml_source, remedy, "NVML: %s (error %d)", error,
                                  code);
    struct jm_channel *channel = jm_machine_add(machine, &jm_nvml_source, JM_KIND_GPU, 0);
    if (!channel)
        return -ENOMEM;
    channel->hidden = machine->options.visible_devices && !*machine->options.visible_devices;
    channel->cuda_numbers = !channel->hidden;
    return jm_channel_refuse(channel, remedy, "NVML does not start: %s (error %d)", error, code);
}

static bool is_named(const struct jm_machine *machine, size_t index, bool is_hidden)
{
    /* Before the cards have CUDA's numbers, "cuda:0" may mean any of them. */
    const struct state *state = machine->nvml;
    struct jm_channel named = {.kind = JM_KIND_GPU,
                               .hidden = is_hidden,
                               .cuda_numbers = state->initialised ? state->cards[index].cuda_numbers
                                                                  : UINT64_MAX};
    jm_format_into(named.name, sizeof named.name, "gpu:%zu", index);
    return jm_selection_names(machine->options.channels, &named);
}

/* Returns NVML's code. Makes no call at all if every card sleeps. */
static int list_cards(struct jm_machine *machine, struct state *state)
{
    state->count = jm_cards_on_bus(machine->root, state->cards, JM_MOST_LISTED_CARDS);
    bool all_asleep = state->count > 0;
    for (size_t i = 0; i < JM_MOST_LISTED_CARDS; i++) {
        state->cards[i].nvml = &state->nvml;
        state->cards[i].asleep &= !is_named(machine, i, false);
        all_asleep &= state->cards[i].asleep || i >= state->count;
    }
    if (all_asleep)
        return 0;
    unsigned count = 0;
    int code = state->nvml.init();
    state->initialised = code == 0;
    if (code != 0 || (code = state->nvml.count(&count)) != 0)
        return code;
    bool same_cards = count == state->count;
    state->count = count < JM_MOST_LISTED_CARDS ? count : JM_MOST_LISTED_CARDS;
    state->unlisted = count - state->count;
    for (unsigned i = 0; i < state->count; i++) {
        state->cards[i].asleep &= same_cards;
        if (!state->cards[i].asleep)
            look_up(&state->cards[i], i);
    }
    return 0;
}

/* Shows every card, since the right one is among them, but lets none of them into the total. */
static int keep_cards_out_of_total(struct jm_machine *machine, size_t first)
{
    for (size_t i = first; i < machine->channels.count; i++) {
        struct jm_channel *channel = &machine->channels.at[i];
        /* A card that is named is wanted, whatever CUDA calls it. */
        channel->hidden = true;
        channel->beside_total = !jm_selection_names(machine->options.channels, channel);
        channel->hidden = false;
        if (!channel->beside_total)
            continue;
        free(channel->caveat);
        channel->caveat = strdup("CUDA_VISIBLE_DEVICES is ambiguous: the GPUs differ, so CUDA may "
                                 "number them differently from NVML. They are left out of the "
                                 "total. Set CUDA_DEVICE_ORDER=PCI_BUS_ID, or give UUIDs");
        if (!channel->caveat)
            return jm_out_of_memory();
    }
    return 0;
}

/* Those that are named come first, and then those that are visible. */
static void choose_measured(const struct jm_machine *machine, struct state *state,
                            bool *is_measured)
{
    size_t room = MOST_MEASURED_CARDS;
    for (int pass = 0; pass < 3; pass++) {
        for (size_t i = 0; i < state->count && room > 0; i++) {
            struct jm_card *card = &state->cards[i];
            if (is_measured[i] || (pass == 0 && !is_named(machine, i, true)) ||
                (pass == 1 && !card->visible))
                continue;
            is_measured[i] = true;
            room--;
            card->sensor = card->device ? find_sensor(card) : NULL;
            card->module_size = card->sensor ? module_size(card) : 0;
        }
    }
}

/* The first visible card for which there is no room stands for them all. */
static int add_cards(struct jm_machine *machine, struct state *state)
{
    bool is_measured[JM_MOST_LISTED_CARDS] = {0};
    size_t left_out = machine->options.visible_devices ? 0 : state->unlisted, first = state->count;
    choose_measured(machine, state, is_measured);
    jm_cards_find_modules(machine->root, state->cards, state->count);
    for (size_t i = 0; i < state->count; i++) {
        if (is_measured[i] && add_card(machine, &state->cards[i], (int)i) != 0)
            return -ENOMEM;
        if (is_measured[i])
            jm_machine_find(machine, JM_KIND_GPU, (int)i)->cuda_numbers =
                machine->cuda_order_is_unknown ? 0 : state->cards[i].cuda_numbers;
        left_out += !is_measured[i] && state->cards[i].visible;
        first = !is_measured[i] && state->cards[i].visible && i < first ? i : first;
    }
    if (left_out == 0)
        return 0;
    struct jm_channel *channel = jm_machine_add(machine, &jm_nvml_source, JM_KIND_GPU, (int)first);
    return channel ? jm_channel_refuse(
                         channel, "Choose fewer with CUDA_VISIBLE_DEVICES.",
                         "at most %d GPUs are measured, and there are %zu more, from this one on",
                         MOST_MEASURED_CARDS, left_out)
                   : -ENOMEM;
}

static int discover(struct jm_machine *machine)
{
    struct jm_nvml nvml;
    if (jm_nvml_load(&nvml) != 0)
        return jm_machine_explain(machine, &jm_nvml_source,
                                  "If there is an NVIDIA GPU, install its driver. In a container, "
                                  "pass the GPU in (--gpus all).",
                                  "%s", jm_error_message());
    struct state *state = machine->nvml = calloc(1, sizeof *state);
    if (!state)
        return jm_out_of_memory();
    state->nvml = nvml;
    int code = list_cards(machine, state);
    if (code != 0)
        return explain_failed_start(machine, state, code);
    if (state->count == 0)
        return jm_machine_explain(machine, &jm_nvml_source, "See whether nvidia-smi lists any.",
                                  "NVML lists no GPU");
    bool certain = jm_cards_choose_visible(state->cards, state->count, machine);
    size_t first = machine->channels.count;
    if (add_cards(machine, state) != 0)
        return -ENOMEM;
    return certain ? 0 : keep_cards_out_of_total(machine, first);
}

static void inspect(const struct jm_channel *channel, struct jm_condition *condition)
{
    enum { GRAPHICS_CLOCK = 0, MEMORY_CLOCK = 2 };
    static const struct {
        unsigned bits, reason;
    } reasons[] = {{0x1, JM_SLOWED_BY_IDLING},       {0x2 | 0x100, JM_SLOWED_BY_SETTINGS},
                   {0x4, JM_SLOWED_BY_POWER_CAP},    {0x8, JM_SLOWED_BY_HARDWARE},
                   {0x10, JM_SLOWED_BY_SYNC_BOOST},  {0x20 | 0x40, JM_SLOWED_BY_HEAT},
                   {0x80, JM_SLOWED_BY_POWER_BRAKE}, {0x200, JM_SLOWED_BY_BOARD_LIMIT},
                   {0x400, JM_SLOWED_BY_RELIABILITY}};
    const struct jm_card *card = channel->inputs[0][0].handle;
    const struct jm_nvml *nvml = card->nvml;
    unsigned value;
    unsigned long long bits;
    if (nvml->temperature && nvml->temperature(card->device, 0, &value) == 0)
        condition->celsius = fmax(condition->celsius, value);
    if (nvml->clock && nvml->clock(card->device, GRAPHICS_CLOCK, &value) == 0)
        condition->core_hertz = 1e6 * value;
    if (nvml->clock && nvml->clock(card->device, MEMORY_CLOCK, &value) == 0)
        condition->memory_hertz = 1e6 * value;
    if (nvml->power_limit && nvml->power_limit(card->device, &value) == 0)
        condition->limit_watts = value / 1e3;
    if (!nvml->clock_reasons || nvml->clock_reasons(card->device, &bits) != 0)
        return;
    condition->knows_slowing = true;
    for (size_t i = 0; i < JM_COUNT_OF(reasons); i++)
        condition->slowed_by |= bits & reasons[i].bits ? reasons[i].reason : 0;
}

static void close_nvml(struct jm_machine *machine)
{
    struct state *state = machine->nvml;
    if (state && state->initialised && state->nvml.shutdown)
        state->nvml.shutdown();
    free(state);
}

const struct jm_source jm_nvml_source = {
    .name = "nvml",
    .kinds = JM_KIND_BIT(JM_KIND_GPU) | JM_KIND_BIT(JM_KIND_MODULE),
    .blocks = true,
    .driver_lock = JM_ONE_DRIVER_LOCK,
    .discover = discover,
    .read = read_input,
    .inspect = inspect,
    .close = close_nvml,
};
