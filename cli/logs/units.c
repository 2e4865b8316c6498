#include "cli/logs/units.h"

#include "base/array.h"
#include "base/number.h"
#include "cli/logs/words.h"

#include <math.h>
#include <string.h>

const struct jm_named_unit jm_usual_units[] = {{"W", {JM_UNIT_POWER, 1}},
                                               {"mW", {JM_UNIT_POWER, 1e-3}},
                                               {"uW", {JM_UNIT_POWER, 1e-6}},
                                               {"kW", {JM_UNIT_POWER, 1e3}},
                                               {"MW", {JM_UNIT_POWER, 1e6}},
                                               {"J", {JM_UNIT_ENERGY, 1}},
                                               {"mJ", {JM_UNIT_ENERGY, 1e-3}},
                                               {"uJ", {JM_UNIT_ENERGY, 1e-6}},
                                               {"Wh", {JM_UNIT_ENERGY, 3600}},
                                               {"kWh", {JM_UNIT_ENERGY, 3.6e6}},
                                               {"kJ", {JM_UNIT_ENERGY, 1e3}},
                                               {"mWh", {JM_UNIT_ENERGY, 3.6}},
                                               {"nJ", {JM_UNIT_ENERGY, 1e-9}},
                                               {"s", {JM_UNIT_TIME, 1}},
                                               {"ms", {JM_UNIT_TIME, 1e-3}},
                                               {"us", {JM_UNIT_TIME, 1e-6}},
                                               {"ns", {JM_UNIT_TIME, 1e-9}},
                                               {"min", {JM_UNIT_TIME, 60}},
                                               {"h", {JM_UNIT_TIME, 3600}},
                                               {"days", {JM_UNIT_TIME, 86400}},
                                               {0}};

static const struct {
    const char *text;
    double factor;
} prefixes[] = {{"", 1},       {"m", 1e-3},     {"milli", 1e-3}, {"u", 1e-6},    {"micro", 1e-6},
                {"k", 1e3},    {"kilo", 1e3},   {"n", 1e-9},     {"nano", 1e-9}, {"mega", 1e6},
                {"giga", 1e9}, {"centi", 1e-2}, {"deci", 1e-1},  {"c", 1e-2},    {"d", 1e-1}};

static const struct {
    const char *spellings;
    struct jm_unit unit;
} bases[] = {
    {"w|watt|watts", {JM_UNIT_POWER, 1}},
    {"j|joule|joules|ws|wattsecond|wattseconds|wattsec", {JM_UNIT_ENERGY, 1}},
    {"wh|whr|whrs|watth|watthr|watthrs|watthour|watthours|wattshour", {JM_UNIT_ENERGY, 3600}},
    {"wmin|wattmin|wattminute|wattminutes", {JM_UNIT_ENERGY, 60}},
    {"s|sec|secs|second|seconds", {JM_UNIT_TIME, 1}}};

/* Spellings that take no prefix. */
static const struct {
    const char *spellings;
    struct jm_unit unit;
} others[] = {{"min|mins|minute|minutes", {JM_UNIT_TIME, 60}},
              {"h|hr|hrs|hour|hours", {JM_UNIT_TIME, 3600}},
              {"day|days", {JM_UNIT_TIME, 86400}},
              {"millis", {JM_UNIT_TIME, 1e-3}},
              {"micros", {JM_UNIT_TIME, 1e-6}},
              {"nanos", {JM_UNIT_TIME, 1e-9}},
              {"util|utilization|utilisation|pct|percent|percentage|c|f|v|mv|volts|a|ma|amps|ah|"
               "mah|va|kva|var|kvar|db|dbm|dbw|"
               "hp|btu|cal|kcal|hz|khz|mhz|ghz|rpm|b|kb|mb|gb|kib|mib|gib",
               {JM_UNIT_OTHER, 0}}};

/* `word` is in lower case, and has a space on each side. */
static struct jm_unit parse_word(char *word)
{
    for (size_t i = 0; i < JM_COUNT_OF(others); i++) {
        if (jm_words_have(word, others[i].spellings))
            return others[i].unit;
    }
    for (size_t p = 0; p < JM_COUNT_OF(prefixes); p++) {
        if (!jm_starts_with(word + 1, prefixes[p].text))
            continue;
        char *rest = word + strlen(prefixes[p].text), last = *rest;
        size_t b = 0;
        for (*rest = ' '; b < JM_COUNT_OF(bases) && !jm_words_have(rest, bases[b].spellings);)
            b++;
        *rest = last;
        if (b < JM_COUNT_OF(bases))
            return (struct jm_unit){bases[b].unit.dimension,
                                    prefixes[p].factor * bases[b].unit.scale};
    }
    return (struct jm_unit){0};
}

/* An energy per time, as in " kwhperh ", is a power. */
static struct jm_unit parse_word_or_rate(char *word)
{
    char *per = strstr(word, "per");
    struct jm_unit plain = parse_word(word);
    if (!per || plain.dimension != JM_UNIT_NONE)
        return plain;
    memcpy(per, (char[]){' ', '\0', ' '}, strlen("per"));
    struct jm_unit energy = parse_word(word), time = parse_word(per + 2);
    return energy.dimension == JM_UNIT_ENERGY && time.dimension == JM_UNIT_TIME
               ? (struct jm_unit){JM_UNIT_POWER, energy.scale / time.scale}
               : (struct jm_unit){0};
}

/* Reads so many bytes of words as one. */
static struct jm_unit parse_joined(const char *words, size_t length)
{
    char word[32] = " ";
    size_t kept = 1;
    for (size_t i = 0; i < length && kept + 2 < sizeof word; i++) {
        if (words[i] != ' ')
            word[kept++] = words[i];
    }
    word[kept] = ' ';
    return parse_word_or_rate(word);
}

void jm_words_with_rates(const char *text, char *words, size_t size)
{
    char spelt[JM_WORDS_SIZE];
    const char *stroke = strrchr(text, '/');
    if (stroke) {
        jm_format_into(spelt, sizeof spelt, "%.*s per %s", (int)(stroke - text), text, stroke + 1);
        jm_heading_words(spelt, words, size);
        memcpy(spelt, words, strlen(words) + 1);
        jm_words_remove_units(spelt);
    }
    /* If no unit takes up the "per", the stroke only parts words, as in "power/mW". */
    if (!stroke || !jm_words_have(words, "per") || jm_words_have(spelt, "per"))
        jm_heading_words(text, words, size);
}

struct jm_unit jm_unit_parse(const char *text)
{
    char words[48];
    text = jm_skip_space(text);
    for (const struct jm_named_unit *usual = jm_usual_units; usual->name; usual++) {
        if (*text == *usual->name && strcmp(text, usual->name) == 0)
            return usual->unit;
    }
    if (strchr(text, '%') || strstr(text, "°"))
        return (struct jm_unit){JM_UNIT_OTHER, 0};
    /* What is left of "µ" in another encoding, or a sign such as '^', would change the unit. */
    for (const char *at = text; *at; at++) {
        if (jm_starts_with(at, "µ") || jm_starts_with(at, "μ") || jm_starts_with(at, "·") ||
            jm_starts_with(at, "\u00A0"))
            at++;
        else if (jm_starts_with(at, "\u202F"))
            at += 2;
        else if ((jm_lower(*at) < 'a' || jm_lower(*at) > 'z') && !strchr(" []()-_*/", *at))
            return (struct jm_unit){0};
    }
    jm_words_with_rates(text, words, sizeof words);
    if (strchr(text, '/') && !jm_words_have(words, "per"))
        return (struct jm_unit){0};
    struct jm_unit unit = parse_joined(words, strlen(words));
    bool is_mega = jm_starts_with(words, " mw") || jm_starts_with(words, " mj");
    unit.scale *= is_mega && text[strcspn(text, "mM")] == 'M' ? 1e9 : 1;
    return unit;
}

static bool is_of(struct jm_unit unit, enum jm_dimension dimension)
{
    return unit.dimension == dimension ||
           (dimension == JM_UNIT_POWER && unit.dimension == JM_UNIT_ENERGY);
}

/*
 * The length of the longest unit, of up to four words, that begins at this word. A single letter
 * is no prefix here, since "phase c w" is not in centiwatts.
 */
static size_t find_unit(const char *word, enum jm_dimension dimension, struct jm_unit *unit)
{
    size_t found = 0, length = 0;
    for (int count = 0; count < 4 && word[length]; count++) {
        length += strcspn(word + length, " ") + 1;
        struct jm_unit tried = parse_joined(word, length);
        if (is_of(tried, dimension)) {
            *unit = tried;
            found = length;
        }
        if (length == 2 && !strchr("wkmj", *word))
            break;
    }
    return found;
}

struct jm_unit jm_unit_in_words(const char *words, enum jm_dimension dimension)
{
    struct jm_unit unit = {0};
    for (const char *word = words + (*words != '\0'); *word;) {
        size_t length = find_unit(word, dimension, &unit);
        word += length > 0 ? length : strcspn(word, " ") + 1;
    }
    return unit;
}

void jm_words_remove_units(char *words)
{
    struct jm_unit unit;
    for (char *word = words + 1; *word;) {
        size_t length = find_unit(word, JM_UNIT_POWER, &unit);
        memmove(word, word + length, strlen(word + length) + 1);
        word += length > 0 ? 0 : strcspn(word, " ") + 1;
    }
}

struct jm_unit_name jm_unit_name(struct jm_unit unit)
{
    struct jm_unit_name name;
    jm_format_into(name.text, sizeof name.text, "%g%s", unit.scale,
                   unit.dimension == JM_UNIT_POWER    ? "W"
                   : unit.dimension == JM_UNIT_ENERGY ? "J"
                                                      : "s");
    for (const struct jm_named_unit *usual = jm_usual_units; usual->name; usual++) {
        if (usual->unit.dimension == unit.dimension &&
            fabs(unit.scale / usual->unit.scale - 1) < 1e-9)
            jm_format_into(name.text, sizeof name.text, "%s", usual->name);
    }
    return name;
}
