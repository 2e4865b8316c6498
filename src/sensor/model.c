#include "sensor/model.h"

#include "base/array.h"
#include "base/number.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

/* NVIDIA's "1 s average" is the plain mean of the last 11 updates, and of 10 on recorded H100s. */
enum { NVIDIA_AVERAGE = 11, HOPPER_AVERAGE = 10 };

/*
 * Periods and windows are from Yang, Adamek and Armour (arXiv 2312.02741), the lags from fits to
 * recordings. The first row that matches wins, so cards come before their generations. The newest
 * generation is last.
 */
static const struct jm_sensor sensors[] = {
    /* name, products, period, window, lag, delay, max_watts, limit_watts, average, counter, guessed
     */
    {"unknown", "", 0.1, 0.1, 0, 0, 0, 0, 1, false, true},
    {"rapl", "", 0.001, 0.001, 0, 0, 250, 0, 1, true, false},
    {"fermi", "[cm]20[5-9][05]|gtx [45][0-9]0", 0.1, 0.1, 0, 0, 250, 0, 1, false, true},
    {"k20", "k20|k20[cmsx]*", 0.01506, 0, 0.84, 0, 235, 300, 1, false, false},
    {"k40", "k40|k40[cmst]*", 0.015, 0, 0.054, 0, 235, 300, 1, false, false},
    /* A rise from 10 to 90 % in 0.48 s. */
    {"k80", "k80", 0.1, 0, 0.22, 0, 150, 225, 1, false, false},
    {"kepler", "k10|k[456]000|gtx [67][6-9]0", 0.015, 0, 0.1, 0, 235, 0, 1, false, true},
    {"m40", "m40", 0.031, 0.014, 0, 0, 250, 300, 1, false, false},
    {"maxwell", "m[16]0|m[2-6]000|k620|gtx 9[5-8]0|gtx 7[45][05]", 0.1, 0, 0.2, 0, 250, 0, 1, false,
     true},
    {"pascal", "p100|gp100|p4|p40|p[1-6]000|gtx 10[5-8]0|titan xp", 0.02, 0.01, 0, 0, 250, 375, 1,
     false, false},
    {"volta", "v100*|gv100|titan v", 0.02, 0.01, 0, 0, 300, 450, 1, true, false},
    {"rtx8000", "rtx 8000", 0.1, 0.02, 0, 0, 260, 375, 1, true, false},
    {"turing", "t4|quadro rtx|rtx 20[678]0|gtx 16[56]0|titan rtx", 0.1, 0.1, 0, 0, 250, 520, 1,
     true, false},
    /* A lag fits the recorded A100 far better than the published 25 ms window does. */
    {"a100", "a100|a100x|a800|a30|a30x|ga100", 0.1012, 0, 0.0125, 0, 400, 500, 1, true, false},
    {"ampere", "rtx 30[5-9]0|a[1-6][05]00|a[45]00|a2|a10|a10g|a16|a40", 0.1, 0.1, 0, 0, 350, 520,
     NVIDIA_AVERAGE, true, false},
    {"rtx4090", "rtx 4090*", 0.1, 0.11, 0, 0, 450, 675, NVIDIA_AVERAGE, true, false},
    {"ada", "rtx 40[5-8]0|l4|l20|l40|l40s", 0.1, 0.1, 0, 0, 350, 450, NVIDIA_AVERAGE, true, false},
    {"gh200", "gh200", 0.1, 0.02, 0, 0, 900, 1000, HOPPER_AVERAGE, true, false},
    {"hopper", "h100*|h200*|h800*|h20", 0.1, 0.025, 0, 0, 700, 700, HOPPER_AVERAGE, true, false},
    {"blackwell", "b[123]00|gb[23]00|rtx 50[5-9]0", 0.1, 0.025, 0, 0, 1000, 0, HOPPER_AVERAGE, true,
     true},
};

const struct jm_sensor *jm_sensor_unknown(void)
{
    return &sensors[0];
}

const struct jm_sensor *jm_sensor_newest(void)
{
    return &sensors[JM_COUNT_OF(sensors) - 1];
}

/* "NVIDIA A100-PCIE" becomes " nvidia a100 pcie ", and "rtx3090" " rtx 3090 ". */
static void split_into_words(const char *name, char *words, size_t size)
{
    size_t length = 0;
    words[length++] = ' ';
    for (; *name && length + 3 < size; name++) {
        char letter = jm_lower(*name);
        if (!jm_is_digit(letter) && (letter < 'a' || letter > 'z'))
            letter = ' ';
        if (letter != ' ' && length > 2 && strncmp(&words[length - 2], "tx", 2) == 0)
            words[length++] = ' ';
        if (letter != ' ' || words[length - 1] != ' ')
            words[length++] = letter;
    }
    jm_format_into(&words[length], 2, "%s", " ");
}

static bool has_words(const char *words, const char *patterns)
{
    while (*patterns) {
        char glob[64];
        size_t length = strcspn(patterns, "|");
        jm_format_into(glob, sizeof glob, "* %.*s *", (int)length, patterns);
        if (fnmatch(glob, words, 0) == 0)
            return true;
        patterns += length + (patterns[length] == '|');
    }
    return false;
}

const struct jm_sensor *jm_sensor_find(const char *name)
{
    char words[128];
    split_into_words(name, words, sizeof words);
    for (size_t i = 0; i < JM_COUNT_OF(sensors); i++) {
        if (has_words(words, sensors[i].name) || has_words(words, sensors[i].products))
            return &sensors[i];
    }
    return NULL;
}

static int refuse_name(const char *name)
{
    struct jm_text names = {0};
    for (size_t i = 0; i < JM_COUNT_OF(sensors); i++)
        jm_text_printf(&names, "%s, ", sensors[i].name);
    jm_error_set("unknown sensor \"%s\": give a card's name (h100, rtx3090), a model (%sas in the "
                 "manual) or parameters (period=100ms,window=25ms)",
                 name, jm_text_string(&names));
    jm_text_free(&names);
    return -EINVAL;
}

static int set_parameter(struct jm_sensor *sensor, const char *key, const char *text)
{
    double value = 0;
    const char *unit = jm_scan_double(text, &value);
    if (strcmp(key, "average") == 0) {
        if (!unit || *unit || value < 1 || value > 32 || value != floor(value))
            return jm_fail(EINVAL, "sensor parameter average=%s: give a whole number from 1 to 32",
                           text);
        sensor->average = (int)value;
        return 0;
    }
    if (unit && strcmp(unit, "ms") == 0)
        value /= 1000;
    else if (!unit || (*unit && strcmp(unit, "s") != 0))
        return jm_fail(EINVAL, "sensor parameter %s=%s: give a time, such as 0.1 or 100ms", key,
                       text);
    bool is_delay = strcmp(key, "delay") == 0;
    if (value > 3600 || value < (is_delay ? -3600 : 1e-6))
        return jm_fail(EINVAL, "sensor parameter %s=%s: give a time from 1 us to an hour", key,
                       text);
    if (is_delay) {
        sensor->delay = value;
    } else if (strcmp(key, "period") == 0) {
        sensor->window = sensor->window == sensor->period ? value : sensor->window;
        sensor->period = value;
    } else if (strcmp(key, "window") == 0 || strcmp(key, "lag") == 0) {
        sensor->window = key[0] == 'w' ? value : 0;
        sensor->lag = key[0] == 'w' ? 0 : value;
        sensor->guessed = false;
    } else {
        return jm_fail(EINVAL,
                       "unknown sensor parameter \"%s\": there are period, window, lag, "
                       "delay and average",
                       key);
    }
    return 0;
}

int jm_sensor_parse(const char *text, struct jm_sensor *sensor)
{
    char copy[256];
    if (strlen(text) >= sizeof copy)
        return refuse_name(text);
    jm_format_into(copy, sizeof copy, "%s", text);
    struct jm_sensor parsed = *jm_sensor_unknown();
    parsed.name = "custom";
    char *rest = copy;
    for (char *item; (item = strsep(&rest, ","));) {
        char *equals = strchr(item, '=');
        if (equals) {
            *equals = '\0';
            int status = set_parameter(&parsed, jm_skip_space(item), jm_skip_space(equals + 1));
            if (status != 0)
                return status;
            continue;
        }
        const struct jm_sensor *named = item == copy ? jm_sensor_find(item) : NULL;
        if (!named)
            return refuse_name(item);
        parsed = *named;
    }
    *sensor = parsed;
    return 0;
}

struct jm_filter jm_sensor_filter(const struct jm_sensor *sensor, enum jm_reading_kind kind)
{
    struct jm_filter filter = {
        .guessed = sensor->guessed, .average = 1, .period = sensor->period, .delay = sensor->delay};
    if (kind == JM_ENERGY_COUNTER) {
        filter.counter = true;
        filter.step = 1e-3;
        return filter;
    }
    filter.window = sensor->window;
    filter.lag = sensor->lag;
    filter.step = 0.01;
    if (kind == JM_USUAL_POWER || (kind == JM_AVERAGE_POWER && sensor->average > 1))
        filter.average = sensor->average;
    else if (kind == JM_AVERAGE_POWER)
        filter.average = NVIDIA_AVERAGE;
    return filter;
}

bool jm_filter_is_part_time(const struct jm_filter *filter)
{
    return !filter->counter && filter->window + 2 * filter->lag < 0.7 * filter->period;
}

double jm_filter_memory(const struct jm_filter *filter)
{
    double one_update = filter->counter ? filter->period : filter->window + 2 * filter->lag;
    return one_update + (filter->average - 1) * filter->period;
}

double jm_filter_settling(const struct jm_filter *filter)
{
    /* A lag need not die away, but its decay must be seen for long enough to check its length. */
    return filter->delay + (filter->average + 1) * filter->period + 1.5 * filter->lag;
}

struct jm_period_text jm_period_text(double seconds)
{
    struct jm_period_text period;
    /* Three digits of anything from 999.5 on would be written with an exponent. */
    if (seconds < 0.9995)
        jm_format_into(period.text, sizeof period.text, "%.3g ms", 1000 * seconds);
    else
        jm_format_into(period.text, sizeof period.text, seconds < 999.5 ? "%.3g s" : "%.0f s",
                       seconds);
    return period;
}

void jm_filter_describe(const struct jm_filter *filter, struct jm_text *text)
{
    if (filter->counter) {
        jm_text_add(text, "energy counter");
        return;
    }
    if (filter->average > 1)
        jm_text_printf(text, "mean of %d updates of ", filter->average);
    double seconds = filter->lag > 0 ? filter->lag : filter->window;
    jm_text_printf(text, filter->lag > 0 ? "power with a %s lag" : "power over %s",
                   jm_period_text(seconds).text);
}
