#include "relay.h"

#include "buffers.h"
#include "launches.h"
#include "layout.h"

/* In nanoseconds. A GPU's stamps are mapped onto the host's clock, far better than this. */
static const uint64_t CLOCK_SLACK = 1000000000;

/* CUPTI may keep an empty buffer for ever, so one this old no longer holds anything up. */
static const uint64_t LONGEST_BUFFER = 60000000000;

/*
 * Another client has taken the records if CUPTI has no dealings with us for this many launches,
 * which fill fifty buffers and are more than the driver queues, and for this long.
 */
enum { SILENT_LAUNCHES = 1 << 14 };
static const uint64_t SILENCE = 2000000000;

static struct {
    const struct jm_kernel_sink *sink;
    struct jm_subscription subscription;
    uint64_t began;
    bool tells_clock; /* cuptiGetTimestamp() gives the time of the clock that is registered */
    uint64_t offset;  /* from CUPTI's stamps to ours, modulo 2^64 */

    struct jm_delivery delivery;
    uint32_t names;         /* that the sink has */
    uint64_t named_devices; /* a bit for each */
    uint64_t unusable, dropped, reported;
    uint64_t exchanges, silent_launches, silent_since;
} relay;

/* Sets the offset, and returns whether CUPTI's clock agrees with ours. */
static bool compare_clocks(void)
{
    uint64_t stamp = 0, before = jm_cupti_now();
    if (jm_cupti.timestamp(&stamp) != 0)
        return true;
    uint64_t after = jm_cupti_now();
    /* A thread that was preempted in between would shift the stamps. */
    if (!relay.subscription.has_our_clock && (relay.offset == 0 || after - before < 20000))
        relay.offset = before + (after - before) / 2 - stamp;
    return before <= stamp + CLOCK_SLACK && stamp <= after + CLOCK_SLACK;
}

bool jm_relay_open(const struct jm_kernel_sink *sink, struct jm_subscription subscription,
                   uint64_t began)
{
    relay.sink = sink;
    relay.subscription = subscription;
    relay.began = relay.silent_since = began;
    relay.tells_clock = compare_clocks() && subscription.has_our_clock;
    if (sink->open(began, subscription.follows_launches) != 0)
        return false;
    if (jm_cupti.version > JM_CUPTI_NEWEST)
        sink->warn("this libcupti is newer than CUDA 13.5, the last whose records joulemark knows. "
                   "Compare the kernels' times with another profiler's.");
    if (!subscription.follows_launches)
        sink->warn("CUPTI did not report the launches, so regions have the energy of the time in "
                   "which they were open, and not that of their kernels.");
    return true;
}

static void name_device(uint32_t device)
{
    uint64_t bit = (uint64_t)1 << device;
    uint8_t uuid[16];
    if (relay.named_devices & bit)
        return;
    relay.named_devices |= bit;
    relay.sink->device(device, relay.delivery.listed & bit ? relay.delivery.uuids[device]
                               : jm_cupti_ask_for_uuid((int)device, uuid) ? uuid
                                                                          : NULL);
}

/* A record whose timing failed has 0 for both stamps. */
static void pass_records(void)
{
    uint64_t latest = jm_cupti_now() + CLOCK_SLACK;
    struct jm_kernel_record *records = relay.delivery.records.at;
    size_t kept = 0;
    for (size_t i = 0; i < relay.delivery.records.count; i++) {
        struct jm_kernel_record record = records[i];
        bool is_timed = record.begin_ns != 0;
        record.origin = relay.subscription.follows_launches ? jm_launches_match(record.origin) : 0;
        record.begin_ns += relay.offset;
        record.end_ns += relay.offset;
        if (!is_timed || record.begin_ns > record.end_ns || record.end_ns > latest ||
            record.begin_ns + CLOCK_SLACK < relay.began ||
            record.device >= JM_MOST_KERNEL_DEVICES) {
            relay.unusable++;
            continue;
        }
        while (relay.names <= record.name)
            relay.sink->name(jm_buffers_name(relay.names++));
        name_device(record.device);
        records[kept++] = record;
    }
    relay.sink->add(records, kept);
}

/* The launches without a record are the same losses as CUPTI's own, seen from the other side. */
static void pass_losses(uint64_t now, bool is_last)
{
    size_t dropped = 0;
    if (jm_cupti.count_dropped(NULL, 0, &dropped) == 0)
        relay.dropped += dropped;
    uint64_t known = relay.dropped + relay.delivery.unread;
    uint64_t missing = jm_launches_count_missing(now, is_last);
    uint64_t lost = relay.unusable + (known > missing ? known : missing);
    relay.sink->drop(lost - relay.reported);
    relay.reported = lost;
}

static bool stand_down(void)
{
    jm_subscription_close();
    relay.sink->warn(
        "another profiler, such as torch.profiler, took CUPTI over, so the kernels from "
        "then on are missing. " JM_IMPORT_ADVICE ".");
    relay.sink->close(false);
    return false;
}

/* A forced flush returns every buffer, unless they now go to someone else. */
static bool has_fallen_silent(uint64_t now, uint64_t launches, bool is_last)
{
    if (relay.delivery.exchanges != relay.exchanges) {
        relay.exchanges = relay.delivery.exchanges;
        relay.silent_since = now;
        relay.silent_launches = launches = 0;
    }
    relay.silent_launches += launches;
    return (relay.silent_launches > SILENT_LAUNCHES && now - relay.silent_since > SILENCE) ||
           (is_last && relay.silent_launches > 0 && relay.delivery.oldest_buffer != UINT64_MAX);
}

bool jm_relay_round(bool is_last)
{
    if (!compare_clocks() && relay.tells_clock)
        return stand_down();
    uint64_t now = jm_cupti_now(), launches = jm_launches_update(now);
    jm_cupti.flush(is_last ? JM_CUPTI_FORCED : 0);
    jm_buffers_take(&relay.delivery);
    /* Again, so that every record finds its launch. */
    launches += jm_launches_update(jm_cupti_now());
    pass_records();
    if (has_fallen_silent(now, launches, is_last))
        return stand_down();
    uint64_t oldest = relay.delivery.oldest_buffer < now ? relay.delivery.oldest_buffer : now;
    if (oldest + LONGEST_BUFFER < now)
        oldest = now - LONGEST_BUFFER;
    uint64_t watermark =
        relay.subscription.follows_launches ? jm_launches_watermark(now, oldest) : oldest;
    pass_losses(now, is_last);
    relay.sink->advance(is_last ? now : watermark);
    if (is_last) {
        jm_subscription_ignore();
        relay.sink->close(true);
    }
    return !is_last;
}
