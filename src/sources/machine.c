#include "sources/machine.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct jm_channel *jm_machine_add(struct jm_machine *machine, const struct jm_source *source,
                                  enum jm_kind kind, int index)
{
    if (JM_EXTEND(machine->channels, machine->channels.count + 1) != 0)
        return NULL;
    struct jm_channel *channel = &machine->channels.at[machine->channels.count - 1];
    channel->source = source;
    channel->kind = kind;
    channel->index = index;
    channel->gain_error = NAN;
    bool single = kind == JM_KIND_NODE || kind == JM_KIND_PLATFORM || kind == JM_KIND_BATTERY ||
                  kind == JM_KIND_ESTIMATE;
    jm_format_into(channel->name, sizeof channel->name, single && index == 0 ? "%s" : "%s:%d",
                   jm_kind_name(kind), index);
    return channel;
}

struct jm_channel *jm_machine_find(const struct jm_machine *machine, enum jm_kind kind, int index)
{
    for (size_t i = 0; i < machine->channels.count; i++) {
        if (machine->channels.at[i].kind == kind && machine->channels.at[i].index == index)
            return &machine->channels.at[i];
    }
    return NULL;
}

struct jm_channel *jm_machine_add_other(struct jm_machine *machine, const struct jm_source *source,
                                        const char *owner, const char *label)
{
    struct jm_channel *channel = jm_machine_add(machine, source, JM_KIND_OTHER,
                                                jm_machine_next_index(machine, JM_KIND_OTHER));
    if (!channel)
        return NULL;
    char *name = channel->name;
    jm_format_into(channel->device, sizeof channel->device, "%s %s", owner, label);
    jm_format_into(name, sizeof channel->name - 4, "hwmon:%s-%s", owner, label);
    for (char *letter = name + strlen("hwmon:"); *letter; letter++) {
        *letter = jm_lower(*letter);
        if (!jm_is_digit(*letter) && (*letter < 'a' || *letter > 'z') && *letter != '_')
            *letter = '-';
    }
    for (const struct jm_channel *other = machine->channels.at; other < channel; other++) {
        if (strcmp(other->name, name) == 0)
            jm_format_into(name + strlen(name), 4, "-%d", channel->index);
    }
    return channel;
}

int jm_machine_next_index(const struct jm_machine *machine, enum jm_kind kind)
{
    int next = 0;
    for (size_t i = 0; i < machine->channels.count; i++) {
        if (machine->channels.at[i].kind == kind && machine->channels.at[i].index >= next)
            next = machine->channels.at[i].index + 1;
    }
    return next;
}

bool jm_machine_has(const struct jm_machine *machine, enum jm_kind kind, bool readable)
{
    for (size_t i = 0; i < machine->channels.count; i++) {
        if (machine->channels.at[i].kind == kind && !(readable && machine->channels.at[i].reason))
            return true;
    }
    return false;
}

void jm_machine_enclose(struct jm_machine *machine, enum jm_kind kind, int index,
                        const char *inside)
{
    for (size_t i = 0; i < machine->channels.count; i++) {
        struct jm_channel *channel = &machine->channels.at[i];
        if (channel->kind == kind && channel->index == index)
            jm_format_into(channel->inside, sizeof channel->inside, "%s", inside);
    }
}

void jm_machine_drop(struct jm_machine *machine, enum jm_kind kind)
{
    size_t kept = 0;
    for (size_t i = 0; i < machine->channels.count; i++) {
        if (machine->channels.at[i].kind == kind)
            jm_channel_close(&machine->channels.at[i]);
        else
            machine->channels.at[kept++] = machine->channels.at[i];
    }
    machine->channels.count = kept;
}

jm_channel_set jm_machine_readable(const struct jm_machine *machine)
{
    jm_channel_set set = 0;
    for (size_t i = 0; i < machine->channels.count; i++) {
        if (machine->channels.at[i].selected && !machine->channels.at[i].reason)
            set |= JM_CHANNEL_BIT(i);
    }
    return set;
}

bool jm_machine_lacks_processor(const struct jm_machine *machine)
{
    for (size_t i = 0; i < machine->channels.count; i++) {
        const struct jm_channel *channel = &machine->channels.at[i];
        if (channel->kind == JM_KIND_CPU ||
            (channel->in_total &&
             (jm_kind_is_whole(channel->kind) || channel->kind == JM_KIND_ESTIMATE)))
            return false;
    }
    return machine->kinds & JM_KIND_BIT(JM_KIND_CPU);
}

static bool hides_every_gpu(const struct jm_machine *machine)
{
    size_t gpus = 0, hidden = 0;
    for (size_t i = 0; i < machine->channels.count; i++) {
        gpus += machine->channels.at[i].kind == JM_KIND_GPU;
        hidden += machine->channels.at[i].kind == JM_KIND_GPU && machine->channels.at[i].hidden;
    }
    return gpus > 0 && hidden == gpus && machine->hiding[0];
}

void jm_machine_explain_absence(const struct jm_machine *machine, struct jm_text *reason,
                                struct jm_text *remedy)
{
    if (machine->switched_off) {
        jm_text_add(reason, "energy is switched off (the channels are \"none\")");
        return;
    }
    if (hides_every_gpu(machine)) {
        jm_text_printf(reason, "%s hides every GPU, and no other sensor can give a total",
                       machine->hiding);
        jm_text_add(remedy, "Unset it, or name a card in JOULEMARK_CHANNELS, such as gpu:0.");
        return;
    }
    jm_text_add(reason, machine->channels.count > 0
                            ? "none of the chosen channels can count towards a total"
                            : "no energy sensor was found");
    /* The later routes to RAPL only say the same as the first. */
    for (size_t i = 0; i < machine->absences.count; i++) {
        if (i == 0 || machine->absences.at[i].kinds != machine->absences.at[0].kinds)
            jm_text_printf(reason, "%s%s", i == 0 ? ": " : "; ", machine->absences.at[i].reason);
    }
    jm_text_add(remedy, "`joulemark sensors` shows what was tried, and what may help.");
    if (machine->kinds & JM_KIND_BIT(JM_KIND_ESTIMATE))
        jm_text_add(remedy, " " JM_ESTIMATE_OFFER);
}
