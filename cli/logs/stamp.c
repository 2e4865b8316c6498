#include "cli/logs/stamp.h"

#include "base/array.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/logs/cells.h"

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

static bool scan_time_of_day(const char **text, struct jm_stamp *stamp)
{
    int hour, minute, second = 0;
    if (!scan(text, 1, 2, ":", &hour) || !scan(text, 2, 2, "", &minute) || hour > 23 || minute > 59)
        return false;
    stamp->resolution = **text == ':' ? 1 : 60;
    if (**text == ':' && (++*text, !scan(text, 2, 2, "", &second) || second > 60))
        return false;
    stamp->value = minute * 60 + second;
    if (stamp->resolution == 1 && **text && strchr(".,:", **text)) {
        for (++*text; jm_is_digit(**text); ++*text)
            stamp->value += (**text - '0') * (stamp->resolution /= 10);
    }
    const char *half = **text ? skip_any_space(*text) : *text;
    if ((jm_lower(half[0]) == 'a' || jm_lower(half[0]) == 'p') && jm_lower(half[1]) == 'm') {
        hour = hour % 12 + (jm_lower(half[0]) == 'p' ? 12 : 0);
        *text = half + 2;
    }
    stamp->value += hour * 3600;
    return true;
}

static bool scan_zone(const char **text, int64_t *offset)
{
    const char *rest = *text + (**text == 'Z'                                                  ? 1
                                : jm_starts_with(*text, "UTC") || jm_starts_with(*text, "GMT") ? 3
                                                                                               : 0);
    int sign = *rest == '-' ? -1 : 1, hours = 0, minutes = 0;
    if (*rest == '+' || *rest == '-') {
        rest++;
        if (!scan(&rest, 1, 2, "", &hours))
            return false;
        rest += *rest == ':';
        scan(&rest, 0, 2, "", &minutes);
    }
    *offset = (int64_t)sign * (hours * 3600 + minutes * 60);
    bool found = rest != *text;
    *text = rest;
    return found;
}

static int64_t local_offset(struct jm_calendar *calendar, time_t as_if_utc)
{
    struct tm fields;
    if (!calendar->has_offset || calendar->quarter_hour != as_if_utc / 900) {
        gmtime_r(&as_if_utc, &fields);
        fields.tm_isdst = -1;
        calendar->has_offset = true;
        calendar->quarter_hour = as_if_utc / 900;
        calendar->offset = as_if_utc - mktime(&fields);
    }
    return calendar->offset;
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

static bool parse_date(struct jm_calendar *calendar, const char *text, struct jm_stamp *stamp)
{
    struct date date;
    int64_t offset;
    if (!scan_date(&text, &date))
        return false;
    text += strspn(text, " ,T_");
    if (!scan_time_of_day(&text, stamp))
        return false;
    text = jm_skip_space(text);
    bool has_zone = *text && scan_zone(&text, &offset);
    if (date.year < 0) {
        /* `date` names the local zone here. */
        text += strspn(text, " ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        if (!scan(&text, 4, 4, "", &date.year))
            return false;
    }
    struct jm_day day = day_of(date);
    if (*jm_skip_space(text) || day.by_order[0] == NO_DAY)
        return false;
    time_t midnight = DAY * choose_day(calendar, day);
    stamp->kind = JM_STAMP_DATE;
    stamp->value +=
        (double)(midnight -
                 (has_zone ? offset : local_offset(calendar, midnight + (time_t)stamp->value)));
    return true;
}

bool jm_stamp_parse(struct jm_calendar *calendar, const char *text, struct jm_stamp *stamp)
{
    if (!strchr(text, ':')) {
        *stamp = (struct jm_stamp){JM_STAMP_NUMBER, 0, 0};
        const char *rest = jm_cell_number(text, &stamp->value);
        return rest && (!*jm_skip_space(rest) || strcmp(jm_skip_space(rest), "s") == 0) &&
               fabs(stamp->value) < 1e20;
    }
    if (parse_date(calendar, text, stamp))
        return true;
    /* "12:46" alone could be minutes and seconds. */
    stamp->kind = JM_STAMP_TIME_OF_DAY;
    return scan_time_of_day(&text, stamp) && !*text && stamp->resolution <= 1;
}

double jm_stamp_unit(const char *words, double example)
{
    static const struct {
        const char *words;
        double seconds;
    } units[] = {{"s|sec|secs|seconds", 1},
                 {"ms|msec|millis|milliseconds", 1e-3},
                 {"us|usec|micros|microseconds", 1e-6},
                 {"ns|nsec|nanos|nanoseconds", 1e-9},
                 {"min|minutes", 60},
                 {"h|hours", 3600},
                 {"days", DAY}};
    for (size_t i = 0; i < JM_COUNT_OF(units) && *words; i++) {
        if (jm_words_have(words, units[i].words))
            return units[i].seconds;
    }
    return example > 1e17 ? 1e-9 : example > 1e14 ? 1e-6 : example > 1e11 ? 1e-3 : 1;
}
