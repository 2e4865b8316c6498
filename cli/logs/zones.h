/* Time zones as stamps and headings name them. Offsets are seconds east of UTC. */
#ifndef JM_CLI_LOGS_ZONES_H
#define JM_CLI_LOGS_ZONES_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum { JM_ZONE_NAME_SIZE = 8 };

/* Ends a message about an unknown zone. */
#define JM_ZONE_ADVICE                                                                             \
    "Put the zone in which it was written before the command, as in TZ=America/Chicago"

/* What is known of a date's zone. Unless it is known, the date is read in the local one. */
enum jm_zone_kind { JM_ZONE_UNSTATED, JM_ZONE_KNOWN, JM_ZONE_UNKNOWN };

struct jm_zone {
    enum jm_zone_kind kind;
    int64_t offset;
    char name[JM_ZONE_NAME_SIZE]; /* an abbreviation such as "CET", or "" */
};

/*
 * Reads "Z", "UTC+1", "+01:00", "+0100 CET" or an abbreviation, and moves past it. An abbreviation
 * is unknown until jm_zone_settle(). Any other text stays, and the zone is then unstated.
 */
struct jm_zone jm_zone_scan(const char **text);

/* The zone in a heading such as "Time (UTC)". It is unstated if it is the local one. */
struct jm_zone jm_zone_in_heading(const char *heading);

/* Sets the offset of a zone that is not known yet, for a date that has been read as if in UTC. */
void jm_zone_settle(struct jm_zone *zone, time_t as_if_utc);

#endif
