/*
 * What crosses processes. The input is a list of changes to a sound message, so it needs no seeds.
 */
#include "fuzz.h"

#include "format/wire.h"
#include "job/inventory.h"
#include "result/merge.h"
#include "sim/results.h"

static void damage(struct jm_text *message, const uint8_t *changes, size_t length)
{
    for (; length >= 3; changes += 3, length -= 3)
        message->bytes[(size_t)(changes[0] | changes[1] << 8) % message->length] = (char)changes[2];
    if (length == 2)
        jm_text_truncate(message, (size_t)(changes[0] | changes[1] << 8));
}

static void read_profile(const struct jm_text *message, struct jm_result *into)
{
    struct jm_result read;
    const char *cursor = message->bytes;
    jm_result_init(&read, JM_RESULT_PROFILE);
    if (jm_wire_read(&read, &cursor, cursor + message->length) == 0 && into->ranks == 0 &&
        jm_result_merge(into, JM_TOP_LEVEL, &read, 0) == 0)
        fuzz_render(into);
    jm_result_free(&read);
}

static void read_inventory(const struct jm_result *own, const uint8_t *changes, size_t length)
{
    struct jm_inventory inventory = {0};
    jm_inventory_places places = {0};
    struct jm_text message = {0};
    if (jm_inventory_add_own(&inventory, own, 0, (struct jm_node_name){"id", "node"}, &places) != 0)
        abort();
    jm_inventory_write(&inventory, &message);
    damage(&message, changes, length);
    jm_inventory_absorb(&inventory, &message, &places);
    jm_inventory_take_answer(&inventory, &message);
    jm_text_free(&message);
    jm_inventory_free(&inventory);
    free(places.at);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct jm_result result;
    struct jm_text message = {0};
    if (length == 0)
        return 0;
    sim_result_invent(&result, bytes[0]);
    if (bytes[0] % 4 == 0)
        sim_result_invent_kernels(&result, bytes[0]);
    read_inventory(&result, bytes + 1, length - 1);
    jm_wire_write(&result, &message);
    damage(&message, bytes + 1, length - 1);
    read_profile(&message, &result);
    jm_text_free(&message);
    jm_result_free(&result);
    return 0;
}
