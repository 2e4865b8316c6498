#include "cli/logs/stamp.h"

#include "base/number.h"
#include "base/text.h"
#include "cli/logs/cells.h"
#include "cli/logs/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DAY = 86400 };

/* Reads `least` to `most` digits, and then one of the characters in `then`, if any are given. */
static bool scan(const char **text, int least, int most, const char *then, int *value)
{
    int digits = 0;
    for (*value = 0; digits < most && jm_is_digit(**text); digits++)
        *value = *value * 10 + *(*text)++ - '0';
    if (digits < least || (*then && (!**text || !strchr(then, **text))))
        return false;
    *text += *then != '\0';
    return true;
}

/* Newer spreadsheets put a narrow no-break space before "PM". */
static const char *skip_any_space(const char *text)
{
    text = jm_skip_space(text);
    return text + (jm_starts_with(text, "\xE2\x80\xAF") ? 3
                   : jm_starts_with(text, "\xC2\xA0")   ? 2
                                                        : 0);
}

/* Takes the seconds' decimals, if there are any. */
static void scan_fraction(const char **text, struct jm_stamp *stamp)
{
    int64_t digits = 0, divisor = 1;
    if (**text != '.' && **text != ',' && **text != ':')
        return;
    for (++*text; jm_is_digit(**text); ++*text) {
        if (divisor < 1000000000) {
            digits = 10 * digits + (**text - '0');
            divisor *= 10;
        }
    }
    stamp->value += (double)digits / (double)divisor;
    stamp->resolution = 1 / (double)divisor;
}

static bool scan_time_of_day(const char **text, struct jm_stamp *stamp)
{
    int hour, minute, second = 0;
    if (!scan(text, 1, 2, ":", &hour) || !scan(text, 1, 2, "", &minute) || hour > 23 || minute > 59)
        return false;
    stamp->resolution = **text == ':' ? 1 : 60;
    if (**text == ':' && (++*text, !scan(text, 1, 2, "", &second) || second > 60))
        return false;
    stamp->value = minute * 60 + second;
    if (stamp->resolution == 1)
        scan_fraction(text, stamp);
    const char *half = **text ? skip_any_space(*text) : *text;
    if ((jm_lower(half[0]) == 'a' || jm_lower(half[0]) == 'p') && jm_lower(half[1]) == 'm') {
        hour = hour % 12 + (jm_lower(half[0]) == 'p' ? 12 : 0);
        *text = half + 2;
    }
    stamp->value += hour * 3600;
    return true;
}

static int64_t offset_of(struct jm_calendar *calendar, struct jm_zone zone, time_t as_if_utc)
{
    if (zone.kind == JM_ZONE_UNSTATED)
        zone = calendar->heading_zone;
    /* Only a zone that is given in figures is known and has no name. */
    bool is_as_before = calendar->quarter_hour == as_if_utc / 900 + 1 &&
                        strcmp(zone.name, calendar->zone.name) == 0 &&
                        (*zone.name || calendar->zone.kind == JM_ZONE_UNSTATED);
    if (zone.kind != JM_ZONE_KNOWN && is_as_before)
        zone = calendar->zone;
    else if (zone.kind != JM_ZONE_KNOWN)
        jm_zone_settle(&zone, as_if_utc);
    calendar->changes_zone |=
        calendar->quarter_hour != 0 && strcmp(zone.name, calendar->zone.name) != 0;
    calendar->zone = zone;
    calendar->quarter_hour = as_if_utc / 900 + 1;
    calendar->has_offset |= zone.kind != JM_ZONE_KNOWN;
    if (zone.kind == JM_ZONE_UNKNOWN && !*calendar->unknown_zone)
        memcpy(calendar->unknown_zone, zone.name, sizeof zone.name);
    return zone.offset;
}

#define NO_DAY INT64_MIN

static int64_t days_since_1970(int year, int month, int day)
{
    struct tm date = {
        .tm_year = year + (year < 100 ? 2000 : 0) - 1900, .tm_mon = month - 1, .tm_mday = day};
    time_t midnight = timegm(&date);
    /* timegm() turns a day that does not exist, such as 30 February, into one that does. */
    return date.tm_mon == month - 1 && date.tm_mday == day ? midnight / DAY : NO_DAY;
}

/*
 * Returns the place, from 1, of the three-letter name that the text begins with, and passes the
 * word.
 */
static int scan_name(const char **text, const char *names)
{
    for (int place = 1; *names; place++, names += 3) {
        const char *word = *text;
        if (jm_lower(word[0]) != names[0] || jm_lower(word[1]) != names[1] ||
            jm_lower(word[2]) != names[2])
            continue;
        while (jm_lower(*word) >= 'a' && jm_lower(*word) <= 'z')
            word++;
        *text = word + strspn(word, " ,.-/");
        return place;
    }
    return 0;
}

struct date {
    int year, month, day; /* the year is -1 if it follows the time */
    bool may_swap;
};

static bool scan_named_date(const char **text, struct date *date)
{
    static const char months[] = "janfebmaraprmayjunjulaugsepoctnovdec";
    scan_name(text, "montuewedthufrisatsun");
    bool day_is_first = scan(text, 1, 2, "", &date->day);
    *text += strspn(*text, " .-/");
    if (!(date->month = scan_name(text, months)) ||
        (!day_is_first && !scan(text, 1, 2, "", &date->day)))
        return false;
    *text += strspn(*text, " ,");
    date->year = -1;
    return (*text)[strspn(*text, "0123456789")] == ':' || scan(text, 2, 4, "", &date->year);
}

static bool scan_date(const char **text, struct date *date)
{
    size_t digits = strspn(*text, "0123456789");
    char separator = (*text)[digits];
    *date = (struct date){0};
    if (digits == 8)
        return scan(text, 4, 4, "", &date->year) && scan(text, 2, 2, "", &date->month) &&
               scan(text, 2, 2, "", &date->day);
    if (digits == 4)
        return scan(text, 4, 4, "/-.", &date->year) && scan(text, 1, 2, "/-.", &date->month) &&
               scan(text, 1, 2, "", &date->day);
    if (digits == 0 || !separator || !jm_is_digit((*text)[digits + 1]))
        return scan_named_date(text, date);
    date->may_swap = separator != '.';
    return scan(text, 1, 2, "/-.", date->may_swap ? &date->month : &date->day) &&
           scan(text, 1, 2, "/-.", date->may_swap ? &date->day : &date->month) &&
           scan(text, 2, 4, "", &date->year);
}

static struct jm_day day_of(struct date date)
{
    int64_t plain = days_since_1970(date.year, date.month, date.day);
    int64_t swapped = date.may_swap ? days_since_1970(date.year, date.day, date.month) : NO_DAY;
    return (struct jm_day){
        {plain != NO_DAY ? plain : swapped, swapped != NO_DAY ? swapped : plain}};
}

static int64_t choose_day(struct jm_calendar *calendar, struct jm_day day)
{
    if (!calendar->has_first)
        calendar->first = day;
    calendar->has_first = true;
    int64_t since[] = {day.by_order[0] - calendar->first.by_order[0],
                       day.by_order[1] - calendar->first.by_order[1]};
    if (!calendar->has_order && since[0] != since[1]) {
        calendar->has_order = true;
        calendar->day_is_first = llabs(since[1]) < llabs(since[0]);
    }
    return calendar->first.by_order[0] + since[calendar->day_is_first];
}

bool jm_is_bare_date(const char *text)
{
    struct date date;
    return scan_date(&text, &date) && !*text && date.year >= 0 &&
           day_of(date).by_order[0] != NO_DAY;
}

bool jm_date_is_unclear(const char *text)
{
    struct date date;
    return scan_date(&text, &date) && date.may_swap && date.month <= 12 && date.day <= 12;
}

static bool parse_date(struct jm_calendar *calendar, const char *text, struct jm_stamp *stamp)
{
    struct date date;
    if (!scan_date(&text, &date))
        return false;
    text += strspn(text, " ,T_");
    if (!*text && calendar->takes_days)
        stamp->resolution = DAY;
    else if (!scan_time_of_day(&text, stamp))
        return false;
    text = jm_skip_space(text);
    struct jm_zone zone = jm_zone_scan(&text);
    text = jm_skip_space(text);
    /* `date` writes the year after the zone. */
    if (date.year < 0 && !scan(&text, 4, 4, "", &date.year))
        return false;
    struct jm_day day = day_of(date);
    if (*jm_skip_space(text) || day.by_order[0] == NO_DAY)
        return false;
    time_t midnight = DAY * choose_day(calendar, day);
    stamp->kind = JM_STAMP_DATE;
    stamp->value += (double)(midnight - offset_of(calendar, zone, midnight + (time_t)stamp->value));
    return true;
}

static bool parse_clock(struct jm_calendar *calendar, const char *text, struct jm_stamp *stamp)
{
    if (parse_date(calendar, text, stamp))
        return true;
    stamp->kind = JM_STAMP_TIME_OF_DAY;
    stamp->cycle = DAY;
    /* "12:46" alone could be minutes and seconds. */
    return scan_time_of_day(&text, stamp) && !*text &&
           (stamp->resolution <= 1 || calendar->pair_unit == 60 || jm_lower(text[-1]) == 'm');
}

/* "28:02.6", to which a spreadsheet cuts a time that has decimals. */
static bool parse_minutes(const struct jm_calendar *calendar, const char *text,
                          struct jm_stamp *stamp)
{
    int minute, second;
    bool is_stated = calendar->pair_unit == 1;
    if (!scan(&text, 1, is_stated ? 5 : 2, ":", &minute) || !scan(&text, 2, 2, "", &second) ||
        *text == ':')
        return false;
    *stamp = (struct jm_stamp){JM_STAMP_NUMBER, 60 * minute + second, is_stated, .unit = 1,
                               .cycle = 3600};
    scan_fraction(&text, stamp);
    return !*text && stamp->resolution > 0;
}

/* "2 days 03:00:00.5", as pandas writes a span of time. */
static bool parse_days(const char *text, struct jm_stamp *stamp)
{
    int days;
    *stamp = (struct jm_stamp){JM_STAMP_NUMBER, .unit = 1};
    if (!scan(&text, 1, 5, " ", &days) || !jm_starts_with(text, "day"))
        return false;
    text += 3 + strspn(text + 3, "s, ");
    if (!scan_time_of_day(&text, stamp))
        return false;
    stamp->value += (double)days * DAY;
    return !*text;
}

/*
 * Writes, in the usual way, a stamp whose fields have other separators or none: 20300314T120030,
 * 2030-03-14_12-00-30, or Ada's " 2030- 3- 14  12: 0: 1. 50", which ends in milliseconds.
 */
static bool respell(const char *text, char *usual, size_t size)
{
    int fields[6] = {0}, milliseconds;
    size_t digits = strspn(text, "0123456789");
    bool has_date = digits != 5 && digits != 6,
         has_century = digits != 12 || jm_starts_with(text, "20");
    for (int i = has_date ? 0 : 3; i < 6 && (i < 5 || *text); i++) {
        int most = i == 0 && has_century ? 4 : i == 3 && digits == 5 ? 1 : 2;
        text += i > 0 ? strspn(text, " -/:._T") : 0;
        if (!scan(&text, i == 0 ? most : 1, most, "", &fields[i]))
            return false;
    }
    jm_format_into(usual, size, "%02d-%d-%d ", fields[0], fields[1], fields[2]);
    size_t length = has_date ? strlen(usual) : 0;
    bool is_padded = jm_starts_with(text, ". ");
    if (is_padded && (text += 2, !scan(&text, 1, 3, "", &milliseconds)))
        return false;
    jm_format_into(usual + length, size - length, "%d:%d:%d%s", fields[3], fields[4], fields[5],
                   is_padded || jm_is_digit(*text) ? "." : "");
    length = strlen(usual);
    if (is_padded)
        jm_format_into(usual + length, size - length, "%03d%s", milliseconds, text);
    else
        jm_format_into(usual + length, size - length, "%s", text);
    return true;
}

static void remember_minute(struct jm_minute *minute, const char *text,
                            const struct jm_stamp *stamp)
{
    struct jm_stamp seconds = {0};
    const char *colon = strchr(strchr(text, ':') + 1, ':'), *after = colon ? colon + 1 : "";
    int second;
    minute->length = 0;
    if (stamp->resolution > 1 || !scan(&after, 2, 2, "", &second) ||
        (size_t)(colon - text) + 1 >= sizeof minute->before)
        return;
    scan_fraction(&after, &seconds);
    if (strlen(after) >= sizeof minute->after)
        return;
    minute->length = (size_t)(colon - text) + 1;
    memcpy(minute->before, text, minute->length);
    memcpy(minute->after, after, strlen(after) + 1);
    minute->stamp = *stamp;
    minute->stamp.value = round(stamp->value - seconds.value) - second;
    minute->stamp.resolution = 1;
}

static bool parse_in_minute(const struct jm_minute *minute, const char *text,
                            struct jm_stamp *stamp)
{
    if (minute->length == 0 || strncmp(text, minute->before, minute->length) != 0)
        return false;
    text += minute->length;
    if (text[0] < '0' || text[0] > '5' || !jm_is_digit(text[1]))
        return false;
    *stamp = minute->stamp;
    stamp->value += 10 * (text[0] - '0') + (text[1] - '0');
    text += 2;
    scan_fraction(&text, stamp);
    return *text == minute->after[0] && (!*text || strcmp(text, minute->after) == 0);
}

static bool parse_number(const struct jm_calendar *calendar, const char *text,
                         struct jm_stamp *stamp)
{
    const char *rest = jm_cell_number(text, calendar->grouping, &stamp->value);
    if (!rest || !(fabs(stamp->value) < 1e20))
        return false;
    if (!*rest || !*jm_skip_space(rest))
        return true;
    struct jm_unit unit = jm_unit_parse(rest);
    stamp->unit = unit.scale;
    return unit.dimension == JM_UNIT_TIME;
}

bool jm_stamp_parse(struct jm_calendar *calendar, const char *text, struct jm_stamp *stamp)
{
    char usual[96];
    if (parse_in_minute(&calendar->minute, text, stamp))
        return true;
    *stamp = (struct jm_stamp){.kind = JM_STAMP_NUMBER};
    if (calendar->takes_days && jm_is_bare_date(text))
        return parse_date(calendar, text, stamp);
    if (!calendar->is_compact && parse_number(calendar, text, stamp))
        return true;
    *stamp = (struct jm_stamp){0};
    if (strchr(text, ':') && parse_clock(calendar, text, stamp)) {
        remember_minute(&calendar->minute, text, stamp);
        return true;
    }
    if (parse_minutes(calendar, text, stamp) || parse_days(text, stamp))
        return true;
    *stamp = (struct jm_stamp){0};
    if (respell(text, usual, sizeof usual) && parse_clock(calendar, usual, stamp))
        return true;
    *stamp = (struct jm_stamp){.kind = JM_STAMP_NUMBER};
    return calendar->is_compact && parse_number(calendar, text, stamp);
}

static double unit_by_size(double number)
{
    return number > 1e17 ? 1e-9 : number > 1e14 ? 1e-6 : number > 1e11 ? 1e-3 : 1;
}

bool jm_is_unix_time(double number)
{
    double seconds = number * unit_by_size(number);
    return seconds >= 946684800 && seconds < 4102444800;
}

double jm_stamp_unit(const char *words, double example)
{
    struct jm_unit unit = jm_unit_in_words(words, JM_UNIT_TIME);
    return unit.dimension == JM_UNIT_TIME ? unit.scale : unit_by_size(example);
}
