/* Spans, places and attachments. */
#include "api/entry.h"
#include "api/lanes.h"
#include "api/private.h"
#include "base/notes.h"
#include "profile/ranges.h"

JM_NOTE(JM_NOTE_HOST, jm_host);

static int enter(jm_profile *profile, jm_span *span, const struct jm_region *region,
                 jm_place parent)
{
    struct jm_lane *lane = jm_api_lane(profile);
    return lane ? jm_spans_begin(lane, span, region,
                                 parent == JM_HERE ? jm_lane_place(lane) : parent)
                : -ENOMEM;
}

int jm_profile_span_enter(jm_profile *profile, jm_span *span, jm_region *region, jm_place parent)
{
    if (span)
        *span = 0;
    JM_ENTRY;
    JM_REQUIRE(span);
    JM_REQUIRE(region);
    return enter(profile, span, region, parent);
}

int jm_span_enter(jm_span *span, jm_region *region, jm_place parent)
{
    return jm_profile_span_enter(NULL, span, region, parent);
}

int jm_span_begin(jm_span *span, const char *name, jm_place parent)
{
    if (span)
        *span = 0;
    JM_ENTRY;
    JM_REQUIRE(span);
    const struct jm_region *region;
    int status = jm_region_intern(name, &region);
    return status == 0 ? enter(NULL, span, region, parent) : status;
}

int jm_profile_span_end(jm_profile *profile, jm_span span)
{
    JM_ENTRY;
    struct jm_lane *lane = jm_api_lane(profile);
    return lane ? jm_spans_end(lane, span) : -ENOMEM;
}

int jm_span_end(jm_span span)
{
    return jm_profile_span_end(NULL, span);
}

int jm_private_span_pause(jm_span span, int pauses)
{
    JM_ENTRY;
    struct jm_lane *lane = jm_api_lane(NULL);
    return lane ? jm_spans_pause(lane, span, pauses) : -ENOMEM;
}

jm_place jm_profile_place(jm_profile *profile)
{
    JM_ENTRY_OR_RETURN(JM_TOP);
    struct jm_lane *lane = jm_api_lane(profile);
    return lane ? jm_lane_place(lane) : JM_TOP;
}

jm_place jm_thread_place(void)
{
    return jm_profile_place(NULL);
}

int jm_profile_attach(jm_profile *profile, jm_place parent)
{
    JM_ENTRY;
    struct jm_lane *lane = jm_api_lane(profile);
    return lane ? jm_lane_attach(lane, parent) : -ENOMEM;
}

int jm_thread_attach(jm_place parent)
{
    return jm_profile_attach(NULL, parent);
}

int jm_profile_detach(jm_profile *profile)
{
    JM_ENTRY;
    struct jm_lane *lane = jm_api_lane(profile);
    return lane ? jm_ranges_detach(lane) : -ENOMEM;
}

int jm_thread_detach(void)
{
    return jm_profile_detach(NULL);
}
