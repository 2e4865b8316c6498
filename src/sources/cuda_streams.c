#include "sources/cuda_streams.h"

#include "base/error.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The wait for another thread's question has an end, since after a fork that thread is gone. */
enum { MOST_YIELDS = 10000 };

/* Entries are used again and never freed, so the list can be walked while it changes. */
struct jm_stream_entry {
    _Atomic(void *) stream;
    atomic_bool is_taken;
    atomic_uint askers;
    struct jm_stream_entry *next;
};

static _Atomic(struct jm_stream_entry *) entries;

static struct jm_stream_entry *take_entry(void)
{
    for (struct jm_stream_entry *entry = entries; entry; entry = entry->next) {
        if (!atomic_exchange(&entry->is_taken, true))
            return entry;
    }
    struct jm_stream_entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    entry->is_taken = true;
    entry->next = entries;
    while (!atomic_compare_exchange_weak(&entries, &entry->next, entry))
        continue;
    return entry;
}

int jm_stream_name(struct jm_named_stream *named, void *stream)
{
    if (stream == named->stream)
        return 0;
    if (!named->entry && !(named->entry = take_entry()))
        return jm_out_of_memory();
    named->entry->stream = named->stream = stream;
    for (int i = 0; i < MOST_YIELDS && named->entry->askers > 0; i++)
        sched_yield();
    if (!stream) {
        named->entry->is_taken = false;
        named->entry = NULL;
    }
    return 0;
}

bool jm_streams_any(bool (*test)(void *stream, const void *arg), const void *arg)
{
    bool holds = false;
    for (struct jm_stream_entry *entry = entries; entry && !holds; entry = entry->next) {
        entry->askers++;
        void *stream = entry->stream;
        holds = stream && test(stream, arg);
        entry->askers--;
    }
    return holds;
}
