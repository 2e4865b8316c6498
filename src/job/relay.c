#include "job/relay.h"

#include "base/error.h"

#include <string.h>

/* A rank without memory can still take a piece of this size onto its stack, and throw it away. */
enum { PIECE = 8192 };

struct header {
    uint64_t length;
    int64_t status;
    char failure[256];
};

void jm_relay_init(struct jm_relay *relay, const struct jm_transport *transport)
{
    int64_t rank = transport->rank;
    *relay = (struct jm_relay){.transport = transport,
                               .parent = rank > 0 ? (int)(rank & (rank - 1)) : -1};
    for (int64_t step = 1; !(rank & step) && rank + step < transport->ranks; step *= 2)
        relay->children[relay->child_count++] = (int)(rank + step);
}

bool jm_relay_note(struct jm_relay *relay, int status)
{
    if (status != 0 && relay->status == 0) {
        relay->status = status;
        jm_format_into(relay->failure, sizeof relay->failure, "rank %d: %s", relay->transport->rank,
                       status == -ENOMEM ? "out of memory" : jm_error_message());
    }
    return relay->status == 0;
}

static size_t piece_at(uint64_t done, uint64_t length)
{
    return length - done < PIECE ? (size_t)(length - done) : PIECE;
}

static void send_bytes(struct jm_relay *relay, int to, const char *bytes, size_t length)
{
    const struct jm_transport *transport = relay->transport;
    struct header header = {relay->status == 0 ? length : 0, relay->status, ""};
    memcpy(header.failure, relay->failure, sizeof header.failure);
    int status = transport->send(transport->arg, to, &header, sizeof header);
    for (size_t done = 0; done < header.length && status == 0; done += PIECE)
        status = transport->send(transport->arg, to, bytes + done, piece_at(done, header.length));
    jm_relay_note(relay, status);
}

void jm_relay_send(struct jm_relay *relay, int to, struct jm_text *bytes)
{
    jm_relay_note(relay, bytes->failed ? -ENOMEM : 0);
    send_bytes(relay, to, bytes->bytes, bytes->length);
    jm_text_free(bytes);
}

/* Into `bytes`, or else into `value`, which has room. */
static void receive_bytes(struct jm_relay *relay, int from, struct jm_text *bytes, char *value)
{
    const struct jm_transport *transport = relay->transport;
    struct header header = {0};
    char piece[PIECE];
    int status = transport->receive(transport->arg, from, &header, sizeof header);
    if (status == 0 && header.status != 0 && relay->status == 0) {
        relay->status = (int)header.status;
        memcpy(relay->failure, header.failure, sizeof header.failure - 1);
    }
    for (uint64_t done = 0; done < header.length && status == 0; done += PIECE) {
        status = transport->receive(transport->arg, from, bytes ? piece : value + done,
                                    piece_at(done, header.length));
        if (bytes && relay->status == 0)
            jm_text_write(bytes, piece, piece_at(done, header.length));
    }
    jm_relay_note(relay, status);
}

bool jm_relay_receive(struct jm_relay *relay, int from, struct jm_text *bytes)
{
    jm_text_truncate(bytes, 0);
    receive_bytes(relay, from, bytes, NULL);
    return jm_relay_note(relay, bytes->failed ? -ENOMEM : 0);
}

int jm_relay_conclude(struct jm_relay *relay, void *value, size_t size)
{
    if (relay->parent >= 0)
        receive_bytes(relay, relay->parent, NULL, value);
    for (size_t i = relay->child_count; i-- > 0;)
        send_bytes(relay, relay->children[i], value, size);
    return relay->status == 0 ? 0 : jm_fail(-relay->status, "%s", relay->failure);
}
