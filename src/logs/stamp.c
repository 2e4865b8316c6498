#include "logs/stamp.h"

#include "base/number.h"
#include "logs/rows.h"

#include <math.h>
#include <string.h>
#include <time.h>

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

static bool scan_time_of_day(const char **text, struct jm_stamp *stamp)
{
    int hour, minute, second;
    if (!scan(text, 1, 2, ":", &hour) || !scan(text, 2, 2, ":", &minute) ||
        !scan(text, 2, 2, "", &second) || hour > 23 || minute > 59 || second > 60)
        return false;
    stamp->value = hour * 3600 + minute * 60 + second;
    stamp->resolution = 1;
    if (**text && strchr(".,:", **text)) {
        for (++*text; jm_is_digit(**text); ++*text)
            stamp->value += (**text - '0') * (stamp->resolution /= 10);
    }
    return true;
}

static bool scan_zone(const char *text, int64_t *offset)
{
    int sign = *text == '-' ? -1 : 1, hours, minutes = 0;
    *offset = 0;
    if (strcmp(text, "Z") == 0 || strcmp(text, "UTC") == 0 || strcmp(text, "GMT") == 0)
        return true;
    if (!strchr("+-", *text++) || !scan(&text, 2, 2, "", &hours))
        return false;
    text += *text == ':';
    if (*text && !scan(&text, 2, 2, "", &minutes))
        return false;
    *offset = (int64_t)sign * (hours * 3600 + minutes * 60);
    return !*text;
}

static int64_t local_offset(struct jm_calendar *calendar, time_t as_if_utc)
{
    struct tm fields;
    if (calendar->known && calendar->quarter_hour == as_if_utc / 900)
        return calendar->offset;
    gmtime_r(&as_if_utc, &fields);
    fields.tm_isdst = -1;
    *calendar = (struct jm_calendar){true, as_if_utc / 900, as_if_utc - mktime(&fields)};
    return calendar->offset;
}

static bool parse_date(struct jm_calendar *calendar, const char *text, struct jm_stamp *stamp)
{
    int year, month, day;
    if (!scan(&text, 4, 4, "/-", &year) || !scan(&text, 1, 2, "/-", &month) ||
        !scan(&text, 1, 2, " T_", &day) || !scan_time_of_day(&text, stamp))
        return false;
    struct tm fields = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    time_t midnight = timegm(&fields);
    int64_t offset;
    text = jm_skip_space(text);
    if (fields.tm_mday != day || fields.tm_mon != month - 1 || (*text && !scan_zone(text, &offset)))
        return false;
    if (!*text)
        offset = local_offset(calendar, midnight + (time_t)stamp->value);
    stamp->kind = JM_STAMP_DATE;
    stamp->value += (double)(midnight - offset);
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
    stamp->kind = JM_STAMP_TIME_OF_DAY;
    return scan_time_of_day(&text, stamp) && !*text;
}

double jm_stamp_unit(const char *words, double example)
{
    if (jm_words_have(words, "s|sec|secs|seconds"))
        return 1;
    if (jm_words_have(words, "ms|msec|millis|milliseconds"))
        return 1e-3;
    if (jm_words_have(words, "us|usec|micros|microseconds"))
        return 1e-6;
    if (jm_words_have(words, "ns|nsec|nanos|nanoseconds"))
        return 1e-9;
    return example > 1e17 ? 1e-9 : example > 1e14 ? 1e-6 : example > 1e11 ? 1e-3 : 1;
}
