/* How hot the devices are, and whether they are being held back. */
#ifndef JM_SOURCES_CONDITION_H
#define JM_SOURCES_CONDITION_H

#include "sources/source.h"

/* Why a GPU's clock is below its highest. */
enum {
    JM_SLOWED_BY_IDLING = 0x01,
    JM_SLOWED_BY_SETTINGS = 0x02,
    JM_SLOWED_BY_SYNC_BOOST = 0x04,
    JM_SLOWED_BY_POWER_CAP = 0x08,
    JM_SLOWED_BY_HEAT = 0x10,
    JM_SLOWED_BY_POWER_BRAKE = 0x20,
    JM_SLOWED_BY_HARDWARE = 0x40,
    /* The board's own ceilings on clock and voltage, at which a card that runs flat out sits. */
    JM_SLOWED_BY_BOARD_LIMIT = 0x80,
    JM_SLOWED_BY_RELIABILITY = 0x100,
    JM_THROTTLED = JM_SLOWED_BY_POWER_CAP | JM_SLOWED_BY_HEAT | JM_SLOWED_BY_POWER_BRAKE |
                   JM_SLOWED_BY_HARDWARE
};

/* Numbers that are not known are NaN. */
struct jm_condition {
    double celsius;                               /* the highest */
    double core_hertz, memory_hertz, limit_watts; /* of the last GPU */
    bool knows_slowing;
    unsigned slowed_by;       /* of any GPU, now */
    uint64_t throttle_events; /* of the processor, since boot */
};

struct jm_condition jm_machine_condition(const struct jm_machine *machine, jm_channel_set channels);

#endif
