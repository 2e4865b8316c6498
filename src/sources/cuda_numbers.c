#include "sources/cuda_numbers.h"

#include "base/number.h"
#include "sources/cuda.h"

#include <string.h>

bool jm_cuda_name_parse(const char *name, uint64_t *bit)
{
    uint64_t number;
    if (!jm_starts_with(name, "cuda:") || !jm_parse_u64(name + strlen("cuda:"), &number))
        return false;
    *bit = jm_cuda_bit(number);
    return true;
}

/* False if some device is no channel's, as a MIG slice is not: it has a UUID of its own. */
static bool ask_cuda(const struct jm_machine *machine, const struct jm_cuda *cuda,
                     uint64_t *numbers)
{
    int ordinals;
    if (!cuda || cuda->device_count(&ordinals) != 0)
        return false;
    for (int ordinal = 0; ordinal < ordinals; ordinal++) {
        const struct jm_channel *channel = machine->channels.at;
        char uuid[JM_CUDA_UUID_SIZE];
        if (!jm_cuda_uuid(cuda, ordinal, uuid, sizeof uuid))
            return false;
        while (channel < JM_END(machine->channels) &&
               (channel->kind != JM_KIND_GPU || !strstr(channel->uuid, uuid)))
            channel++;
        if (channel == JM_END(machine->channels))
            return false;
        numbers[channel - machine->channels.at] |= jm_cuda_bit((uint64_t)ordinal);
    }
    return true;
}

bool jm_machine_cuda_numbers(const struct jm_machine *machine, bool may_start_cuda,
                             uint64_t numbers[JM_MAX_CHANNELS])
{
    bool is_known = !machine->cuda_order_is_unknown;
    memset(numbers, 0, JM_MAX_CHANNELS * sizeof *numbers);
    if (jm_machine_has(machine, JM_KIND_GPU, false) &&
        ask_cuda(machine, may_start_cuda && !is_known ? jm_cuda_start() : jm_cuda_running(),
                 numbers))
        return true;
    for (size_t c = 0; c < machine->channels.count; c++)
        numbers[c] = is_known ? machine->channels.at[c].cuda_numbers : 0;
    return is_known;
}

void jm_cuda_names_write(struct jm_text *text, uint64_t numbers)
{
    for (; numbers; numbers &= numbers - 1)
        jm_text_printf(text, "cuda:%d%s", __builtin_ctzll(numbers),
                       numbers & (numbers - 1) ? " " : "");
}
