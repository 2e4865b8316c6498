#include "sources/selection.h"

#include "base/number.h"
#include "sources/cuda_numbers.h"

#include <string.h>

struct term {
    char text[64];
    bool is_cuda;
    uint64_t cuda_bit; /* 0 unless it is */
};

/* Terms are separated by ',' or '+'. An empty one is yielded too, to be refused. */
static bool next_term(const char **list, struct term *term)
{
    if (!*list)
        return false;
    const char *start = jm_skip_space(*list);
    size_t length = strcspn(start, ",+");
    *list = start[length] ? &start[length + 1] : NULL;
    while (length > 0 && start[length - 1] == ' ')
        length--;
    jm_format_into(term->text, sizeof term->text, "%.*s", (int)length, start);
    term->cuda_bit = 0;
    term->is_cuda = jm_cuda_name_parse(term->text, &term->cuda_bit);
    return true;
}

static bool is(const struct term *term, const char *word)
{
    return strcmp(term->text, word) == 0;
}

static int kinds_of(const struct term *term)
{
    if (is(term, "none"))
        return 0;
    if (is(term, "all") || is(term, "total"))
        return JM_KIND_BIT(JM_KINDS) - 1;
    enum jm_kind kind = term->is_cuda ? JM_KIND_GPU : jm_kind_parse(term->text);
    if (kind != JM_KIND_UNKNOWN)
        return (int)JM_KIND_BIT(kind);
    return jm_fail(EINVAL,
                   "unknown channel \"%s\": give total, a kind (cpu, dram, gpu), a name that "
                   "`joulemark sensors` lists (gpu:0), or a card as CUDA counts them (cuda:0)",
                   term->text);
}

int jm_selection_kinds(const char *list)
{
    int all = 0;
    for (struct term term; next_term(&list, &term);) {
        int kinds = kinds_of(&term);
        if (kinds < 0)
            return kinds;
        all |= kinds;
    }
    return all;
}

bool jm_selection_names(const char *list, const struct jm_channel *channel)
{
    for (struct term term; next_term(&list, &term);) {
        if (is(&term, channel->name) || term.cuda_bit & channel->cuda_numbers ||
            (is(&term, jm_kind_name(channel->kind)) && !channel->hidden))
            return true;
    }
    return false;
}

static bool has_term(const char *list, const char *word)
{
    for (struct term term; next_term(&list, &term);) {
        if (is(&term, word))
            return true;
    }
    return false;
}

static const struct jm_channel *container(const struct jm_machine *machine,
                                          const struct jm_channel *channel)
{
    for (size_t i = 0; i < machine->channels.count && channel->inside[0]; i++) {
        if (strcmp(machine->channels.at[i].name, channel->inside) == 0)
            return &machine->channels.at[i];
    }
    return NULL;
}

static jm_channel_set bit_of(const struct jm_machine *machine, const struct jm_channel *channel)
{
    return JM_CHANNEL_BIT(channel - machine->channels.at);
}

/* Leaves out each channel that a readable one of the set contains. */
static jm_channel_set outermost(const struct jm_machine *machine, jm_channel_set set)
{
    jm_channel_set kept = set;
    for (size_t i = 0; i < machine->channels.count; i++) {
        const struct jm_channel *outer = &machine->channels.at[i];
        for (int depth = 0; depth < JM_KINDS && (outer = container(machine, outer)); depth++) {
            if (set & bit_of(machine, outer) && !outer->reason)
                kept &= ~JM_CHANNEL_BIT(i);
        }
    }
    return kept;
}

jm_channel_set jm_machine_with_parts(const struct jm_machine *machine, jm_channel_set set)
{
    jm_channel_set all = set;
    for (size_t i = 0; i < machine->channels.count; i++) {
        if (!(outermost(machine, set | JM_CHANNEL_BIT(i)) & JM_CHANNEL_BIT(i)))
            all |= JM_CHANNEL_BIT(i);
    }
    return all;
}

jm_channel_set jm_machine_stand_ins(const struct jm_machine *machine, jm_channel_set set)
{
    jm_channel_set wholes = 0, components = 0;
    for (size_t i = 0; i < machine->channels.count; i++) {
        const struct jm_channel *channel = &machine->channels.at[i];
        wholes |= channel->in_total && jm_kind_is_whole(channel->kind) ? JM_CHANNEL_BIT(i) : 0;
        components |=
            channel->selected && jm_kind_is_component(channel->kind) ? JM_CHANNEL_BIT(i) : 0;
    }
    return set & wholes ? jm_machine_with_parts(machine, set & wholes) & components : 0;
}

/* Whether a module or the whole machine holds something that only its own sensor can measure. */
static bool covers_more(const struct jm_machine *machine, const struct jm_channel *whole)
{
    bool has_cpu = false;
    for (size_t i = 0; i < machine->channels.count; i++) {
        const struct jm_channel *part = &machine->channels.at[i];
        if (!part->selected || part == whole ||
            (whole->kind == JM_KIND_MODULE && container(machine, part) != whole))
            continue;
        if (whole->kind == JM_KIND_MODULE && jm_kind_is_component(part->kind) && part->reason)
            return true;
        has_cpu |= !part->reason && !part->distrusted &&
                   (part->kind == JM_KIND_CPU || part->kind == JM_KIND_MODULE);
    }
    return !has_cpu;
}

static jm_channel_set choose_total(const struct jm_machine *machine, bool as_last_resort)
{
    jm_channel_set set = 0, battery = 0;
    for (size_t i = 0; i < machine->channels.count; i++) {
        const struct jm_channel *channel = &machine->channels.at[i];
        bool whole = channel->selected && !channel->reason && !channel->unverified &&
                     (!channel->distrusted || as_last_resort) &&
                     !jm_kind_is_component(channel->kind) && covers_more(machine, channel);
        if (whole && channel->kind == JM_KIND_NODE)
            return JM_CHANNEL_BIT(i);
        if (whole && channel->kind == JM_KIND_BATTERY)
            battery = JM_CHANNEL_BIT(i);
        if ((channel->selected && jm_kind_is_component(channel->kind) && !channel->beside_total) ||
            (whole && channel->kind == JM_KIND_MODULE))
            set |= JM_CHANNEL_BIT(i);
    }
    set = battery ? battery : outermost(machine, set);
    /* An estimate stands in only where nothing is measured, and then for the processor alone. */
    const struct jm_channel *estimate = jm_machine_find(machine, JM_KIND_ESTIMATE, 0);
    if (!estimate || !estimate->selected || set & jm_machine_readable(machine))
        return set;
    JM_FOR_EACH_CHANNEL (c, set)
        set &= machine->channels.at[c].kind == JM_KIND_GPU ? JM_ALL_CHANNELS : ~JM_CHANNEL_BIT(c);
    return set | bit_of(machine, estimate);
}

static int refuse_unknown_order(const struct term *term)
{
    return jm_fail(ENODEV,
                   "cannot tell which card %s is: the GPUs differ or are partitioned, so CUDA "
                   "numbers them in its own way. "
                   "Start CUDA first (torch.cuda.init()), give UUIDs in CUDA_VISIBLE_DEVICES, or "
                   "for whole cards set CUDA_DEVICE_ORDER=PCI_BUS_ID",
                   term->text);
}

int jm_machine_settle_cuda_numbers(struct jm_machine *machine, const char *list)
{
    uint64_t numbers[JM_MAX_CHANNELS];
    for (struct term term; next_term(&list, &term);) {
        if (!term.is_cuda)
            continue;
        if (!jm_machine_cuda_numbers(machine, machine->may_start_cuda, numbers))
            return refuse_unknown_order(&term);
        machine->cuda_order_is_unknown = false;
        for (size_t i = 0; i < machine->channels.count; i++)
            machine->channels.at[i].cuda_numbers = numbers[i];
    }
    return 0;
}

void jm_machine_select(struct jm_machine *machine, const char *list)
{
    bool all = has_term(list, "all"), total = has_term(list, "total");
    for (size_t i = 0; i < machine->channels.count; i++) {
        struct jm_channel *channel = &machine->channels.at[i];
        channel->selected =
            ((all || total) && !channel->hidden) || jm_selection_names(list, channel);
    }
    jm_channel_set in_total = choose_total(machine, false);
    if (!(in_total & jm_machine_readable(machine)))
        in_total = choose_total(machine, true);
    for (size_t i = 0; i < machine->channels.count; i++)
        machine->channels.at[i].in_total = in_total & JM_CHANNEL_BIT(i);
    jm_channel_set needed = in_total | jm_machine_stand_ins(machine, in_total);
    for (size_t i = 0; i < machine->channels.count; i++) {
        struct jm_channel *channel = &machine->channels.at[i];
        /* One that would have been the total stays, to say why it is not. */
        channel->selected &= all || needed & JM_CHANNEL_BIT(i) ||
                             jm_selection_names(list, channel) ||
                             (channel->distrusted && covers_more(machine, channel));
    }
}

/* The channels that a term names, selected or not. */
static int look_up(const struct jm_machine *machine, const struct term *term, jm_channel_set *set)
{
    uint64_t numbers[JM_MAX_CHANNELS] = {0};
    if (term->is_cuda && !jm_machine_cuda_numbers(machine, machine->may_start_cuda, numbers))
        return refuse_unknown_order(term);
    *set = 0;
    for (size_t i = 0; i < machine->channels.count; i++) {
        const struct jm_channel *channel = &machine->channels.at[i];
        if (is(term, channel->name) || is(term, jm_kind_name(channel->kind)) ||
            term->cuda_bit & numbers[i] || (is(term, "total") && channel->in_total))
            *set |= JM_CHANNEL_BIT(i);
    }
    return 0;
}

static int refuse_term(const struct jm_machine *machine, const struct term *term,
                       jm_channel_set named)
{
    struct jm_text reason = {0}, remedy = {0};
    if (named)
        jm_text_printf(&reason, "%s leaves it out; name it in JOULEMARK_CHANNELS",
                       machine->channels.at[__builtin_ctzll(named)].hidden && machine->hiding[0]
                           ? machine->hiding
                           : "the choice of channels");
    else if (machine->channels.count == 0 || is(term, "total"))
        jm_machine_explain_absence(machine, &reason, &remedy);
    else if (term->is_cuda)
        jm_text_printf(&reason, "CUDA has no such device%s%s", machine->hiding[0] ? " with " : "",
                       machine->hiding);
    else
        jm_text_add(&reason, "this machine has no such channel; `joulemark sensors` lists them");
    jm_error_set("cannot measure %s: %s. %s", term->text, jm_text_string(&reason),
                 jm_text_string(&remedy));
    jm_text_free(&reason);
    jm_text_free(&remedy);
    return -ENODEV;
}

int jm_machine_resolve(const struct jm_machine *machine, const char *sum, jm_channel_set *set)
{
    int kinds = jm_selection_kinds(sum);
    if (kinds < 0)
        return kinds;
    jm_channel_set all = 0;
    for (struct term term; next_term(&sum, &term);) {
        jm_channel_set named = 0, found = 0;
        int status = look_up(machine, &term, &named);
        JM_FOR_EACH_CHANNEL (c, named)
            found |= machine->channels.at[c].selected ? JM_CHANNEL_BIT(c) : 0;
        if (status != 0 || !found)
            return status != 0 ? status : refuse_term(machine, &term, named);
        all |= found;
    }
    const struct jm_channel *estimate = jm_machine_find(machine, JM_KIND_ESTIMATE, 0);
    if (estimate && all & bit_of(machine, estimate) &&
        all & jm_machine_readable(machine) & ~bit_of(machine, estimate))
        return jm_fail(EINVAL, "an estimate cannot be added to what is measured");
    *set = outermost(machine, all);
    return 0;
}
