/* The graphics cards that a kernel driver shows in sysfs. */
#ifndef JM_SOURCES_DRM_H
#define JM_SOURCES_DRM_H

#include "base/sysfs.h"
#include "sources/source.h"

struct jm_drm_card {
    char *device;      /* the PCI device's directory */
    jm_strings hwmons; /* the directories of its sensors */
    char address[24];  /* such as "0000:c1:00.0", or "" if sysfs does not tell */
    int render_minor;  /* N of /dev/dri/renderDN, or -1 */
};

typedef JM_ARRAY(struct jm_drm_card) jm_drm_cards;

/*
 * The cards with a hwmon whose name starts with `driver`, by PCI address. Free them also on
 * failure.
 */
int jm_drm_list(const struct jm_machine *machine, const char *driver, jm_drm_cards *cards);
void jm_drm_free(jm_drm_cards *cards);

/*
 * Adds the next gpu:N or module:N with its power limit, or refused if the card sleeps. NULL without
 * memory.
 */
struct jm_channel *jm_drm_add(struct jm_machine *machine, const struct jm_source *source,
                              enum jm_kind kind, const struct jm_drm_card *card, const char *maker);

/* An inspect operation, for a channel with an input in its card's hwmon directory. */
void jm_drm_inspect(const struct jm_channel *channel, struct jm_condition *condition);

#endif
