#include "subscription.h"

#include "base/atomic.h"
#include "buffers.h"
#include "launches.h"
#include "layout.h"

#include <string.h>

enum role { UNFOLLOWED, KERNEL, GRAPH, OTHER, BEGIN_CAPTURE, END_CAPTURE, END_CONTEXT };

static const struct {
    enum role role;
    uint32_t first, last;
} CALLS[] = {
#define CALL(role, first_name, first, last_name, last) {role, first, last},
    JM_CUPTI_DRIVER_CALLS(CALL)};

enum { MOST_IDS = 1024 };

static uint8_t roles[MOST_IDS];
static void *handle;
static uint32_t (*origin_now)(void);
static atomic_bool is_ignored;

/*
 * Launches on a stream that is being captured run nothing. Which stream that is cannot be asked
 * here, so during any capture no launch is counted on.
 */
static atomic_int captures;

static bool has_failed(const char *data)
{
    const int *result;
    memcpy(&result, data + JM_AT_RETURN_VALUE, sizeof result);
    return result && *result != 0;
}

static void note_launch(enum role role, bool is_entry, const char *data)
{
    uint32_t id;
    memcpy(&id, data + JM_AT_CALL_CORRELATION, sizeof id);
    if (is_entry)
        jm_launches_note(id, origin_now(),
                         JM_LOAD(captures) > 0 ? JM_AWAITS_NOTHING
                         : role == KERNEL      ? JM_AWAITS_KERNEL
                         : role == GRAPH       ? JM_AWAITS_GRAPH
                                               : JM_AWAITS_ANY);
    else if (has_failed(data))
        jm_launches_note(id, 0, JM_AWAITS_NOTHING);
}

/* A launch does no floating-point arithmetic and cannot be cancelled, so it needs no guard. */
static void at_call(void *user, int domain, uint32_t id, const void *data)
{
    int site;
    (void)user;
    enum role role = domain == JM_CUPTI_RUNTIME && id == JM_CUDA_DEVICE_RESET ? END_CONTEXT
                     : domain == JM_CUPTI_DRIVER && id < MOST_IDS             ? roles[id]
                                                                              : UNFOLLOWED;
    if (role == UNFOLLOWED || JM_LOAD(is_ignored))
        return;
    memcpy(&site, (const char *)data + JM_AT_SITE, sizeof site);
    bool is_entry = site == JM_CUPTI_ENTRY;
    if (role <= OTHER)
        note_launch(role, is_entry, data);
    else if (role == END_CONTEXT && is_entry)
        jm_cupti.flush(0); /* a context takes its records with it */
    else if (role == BEGIN_CAPTURE && !is_entry && !has_failed(data))
        captures++;
    else if (role == END_CAPTURE && !is_entry && captures > 0)
        captures--;
}

/* An older CUPTI refuses the ids of functions that came later. */
static bool follow_launches(void)
{
    for (size_t i = 0; i < JM_COUNT_OF(CALLS); i++)
        memset(&roles[CALLS[i].first], (int)CALLS[i].role, CALLS[i].last - CALLS[i].first + 1);
    if (jm_cupti.enable_callback(1, handle, JM_CUPTI_DRIVER, CALLS[0].first) != 0)
        return false;
    for (uint32_t id = 0; id < MOST_IDS; id++) {
        if (roles[id] != UNFOLLOWED)
            jm_cupti.enable_callback(1, handle, JM_CUPTI_DRIVER, id);
    }
    jm_cupti.enable_callback(1, handle, JM_CUPTI_RUNTIME, JM_CUDA_DEVICE_RESET);
    return true;
}

static int refuse(const char *what, int result)
{
    const char *name = NULL;
    if (result == JM_CUPTI_HAS_SUBSCRIBER)
        return jm_fail(EBUSY,
                       "another profiler, such as Nsight Systems or torch.profiler, is using "
                       "CUPTI. " JM_IMPORT_ADVICE);
    if (!jm_cupti.result_name || jm_cupti.result_name(result, &name) != 0 || !name)
        name = "error";
    return jm_fail(ENOTSUP, "CUPTI refused to %s: %s (%d)", what, name, result);
}

int jm_subscription_open(struct jm_subscription *subscription, uint32_t (*origin)(void))
{
    static const unsigned COPIES[] = {JM_CUPTI_COPY, JM_CUPTI_SET, JM_CUPTI_PEER_COPY};
    origin_now = origin;
    int result = jm_cupti.subscribe(&handle, at_call, NULL);
    if (result != 0)
        return refuse("start", result);
    subscription->has_our_clock =
        jm_cupti.register_clock && jm_cupti.register_clock(jm_cupti_now) == 0;
    subscription->follows_launches = follow_launches();
    if ((result = jm_cupti.register_buffers(jm_buffers_give, jm_buffers_read)) != 0 ||
        (result = jm_cupti.enable(JM_CUPTI_KERNEL)) != 0) {
        jm_subscription_close();
        return refuse("record kernels", result);
    }
    for (size_t i = 0; i < JM_COUNT_OF(COPIES); i++)
        jm_cupti.enable(COPIES[i]);
    /* A driver that has started already lists no devices, and is then asked for their UUIDs. */
    jm_cupti.enable(JM_CUPTI_DEVICE);
    return 0;
}

void jm_subscription_ignore(void)
{
    is_ignored = true;
    jm_buffers_close();
}

void jm_subscription_close(void)
{
    jm_subscription_ignore();
    jm_cupti.unsubscribe(handle);
}
