#include "cli/logs/zones.h"

#include "base/array.h"
#include "base/number.h"
#include "base/text.h"

#include <string.h>
#include <strings.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Each of these stands for several zones: CST for those of Chicago, China and Cuba. */
static const char AMBIGUOUS[] = " CST CDT IST AST ";

static const struct {
    const char *name;
    double hours;
} KNOWN[] = {{"WET", 0},   {"WEST", 1},  {"BST", 1},   {"CET", 1},   {"CEST", 2},   {"MEZ", 1},
             {"MESZ", 2},  {"EET", 2},   {"EEST", 3},  {"SAST", 2},  {"MSK", 3},    {"HKT", 8},
             {"SGT", 8},   {"AWST", 8},  {"JST", 9},   {"KST", 9},   {"ACST", 9.5}, {"ACDT", 10.5},
             {"AEST", 10}, {"AEDT", 11}, {"NZST", 12}, {"NZDT", 13}, {"EST", -5},   {"EDT", -4},
             {"MST", -7},  {"MDT", -6},  {"PST", -8},  {"PDT", -7},  {"AKST", -9},  {"AKDT", -8},
             {"HST", -10}};

static bool look_up(struct jm_zone *zone)
{
    for (size_t i = 0; i < JM_COUNT_OF(KNOWN); i++) {
        if (strcmp(zone->name, KNOWN[i].name) == 0) {
            zone->kind = JM_ZONE_KNOWN;
            zone->offset = (int64_t)(3600 * KNOWN[i].hours);
            return true;
        }
    }
    return false;
}

static bool is_local(const char *name)
{
    tzset();
    return strcmp(name, tzname[0]) == 0 || strcmp(name, tzname[1]) == 0;
}

static int scan_two_digits(const char **text)
{
    int value = 0;
    for (int i = 0; i < 2 && jm_is_digit(**text); i++)
        value = 10 * value + *(*text)++ - '0';
    return value;
}

/* Copies a word of capitals, and returns its length. 0 if it is too short or long for a zone. */
static size_t take_name(struct jm_zone *zone, const char *text)
{
    size_t length = strspn(text, CAPITALS);
    if (length < 3 || length > 5)
        return 0;
    jm_format_into(zone->name, sizeof zone->name, "%.*s", (int)length, text);
    return length;
}

struct jm_zone jm_zone_scan(const char **text)
{
    struct jm_zone zone = {.kind = JM_ZONE_KNOWN};
    bool is_utc = strncasecmp(*text, "UTC", 3) == 0 || strncasecmp(*text, "GMT", 3) == 0;
    const char *rest = *text + (is_utc ? 3 : **text == 'Z'), *sign = jm_skip_space(rest);
    if ((*sign == '+' || *sign == '-') && jm_is_digit(sign[1])) {
        rest = sign + 1;
        zone.offset = 3600L * scan_two_digits(&rest);
        rest += *rest == ':';
        zone.offset = (zone.offset + 60L * scan_two_digits(&rest)) * (*sign == '-' ? -1 : 1);
        /* Go writes the name as well. */
        rest += *rest == ' ' ? 1 + strspn(rest + 1, CAPITALS) : 0;
    } else if (rest == *text) {
        rest += take_name(&zone, rest);
        zone.kind = rest != *text ? JM_ZONE_UNKNOWN : JM_ZONE_UNSTATED;
    }
    *text = rest;
    return zone;
}

static bool is_letter(char character)
{
    return jm_lower(character) >= 'a' && jm_lower(character) <= 'z';
}

struct jm_zone jm_zone_in_heading(const char *heading)
{
    for (const char *at = heading; *at; at++) {
        const char *rest = at;
        if (!is_letter(*at) || *at == 'Z' ||
            (at > heading && is_letter(at[-1]) && !(at[-1] >= 'a' && *at < 'a')))
            continue;
        struct jm_zone zone = jm_zone_scan(&rest);
        char word[JM_ZONE_NAME_SIZE + 2];
        jm_format_into(word, sizeof word, " %s ", zone.name);
        if (zone.kind == JM_ZONE_UNSTATED || is_letter(*rest))
            continue;
        /* People write "CET" above a column in the summer too. */
        if (zone.kind == JM_ZONE_UNKNOWN && is_local(zone.name))
            break;
        if (zone.kind == JM_ZONE_KNOWN || look_up(&zone) || strstr(AMBIGUOUS, word))
            return zone;
    }
    return (struct jm_zone){0};
}

/* `is_summer` is as for mktime(). Returns whether the local zone has that zone's name then. */
static bool take_local(struct jm_zone *zone, time_t as_if_utc, int is_summer)
{
    struct tm fields = {0};
    gmtime_r(&as_if_utc, &fields);
    fields.tm_isdst = is_summer;
    zone->offset = as_if_utc - mktime(&fields);
    return fields.tm_zone && strcmp(fields.tm_zone, zone->name) == 0 &&
           fields.tm_gmtoff == zone->offset;
}

void jm_zone_settle(struct jm_zone *zone, time_t as_if_utc)
{
    if (zone->kind == JM_ZONE_UNKNOWN && is_local(zone->name) &&
        (take_local(zone, as_if_utc, 0) || take_local(zone, as_if_utc, 1)))
        zone->kind = JM_ZONE_KNOWN;
    else if (!look_up(zone))
        take_local(zone, as_if_utc, -1);
}
