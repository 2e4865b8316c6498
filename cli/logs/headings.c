#include "cli/logs/headings.h"

#include "base/array.h"
#include "base/number.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

/* Letters with accents are no part of words, so that "Énergie" is "nergie". */
#define POWER_WORDS "power|pwr|wattage|leistung|puissance|potencia|potenza|vermogen"
#define ENERGY_WORDS "energy|energie|nergie|energia|energ"

/* These say how a value was read, and not of what. */
#define READING_WORDS                                                                              \
    "draw|drawn|usage|use|used|consumption|consumed|reading|value|current|now|instant|"            \
    "instantaneous|inst|average|avg|mean|measured|active|real|in|of|total|sum|all|cumulative|cum|" \
    "accumulated|counter|delta|diff|increment|interval|per|row|sample|since|start|boot|last|dcgm|" \
    "fi|dev|nvml|limit|cap|tdp|enforced|mgmt"

#define NO_READING_WORDS                                                                           \
    "limit|cap|max|min|maximum|minimum|peak|default|management|mgmt|state|status|mode|brake|"      \
    "reasons|smoothing|inforom|uncertainty|error|err|tdp|profile|profiles|threshold|target|"       \
    "budget|requested|std|stdev|stddev|variance|efficiency|factor|ratio|violation|apparent|"       \
    "reactive|unit|units|source|cost|price|accumulator|resolution"

#define IDENTIFIER_WORDS "id|ids|idx|index|no|nr|num|number|name|ip|addr|address|label"

/* People also run words together, as in "gpupower" and "hostid". */
static void part_words(char *words, size_t size)
{
    static const char *const beginnings[] = {" gpu",  " cpu",  " pkg",  " total", " device",
                                             " node", " host", " card", " power", " socket"};
    for (size_t i = 0; i < JM_COUNT_OF(beginnings); i++) {
        char *rest = strstr(words, beginnings[i]), next[32];
        if (!rest || *(rest += strlen(beginnings[i])) == ' ' || strlen(words) + 1 >= size)
            continue;
        jm_format_into(next, sizeof next, " %.*s ", (int)strcspn(rest, " "), rest);
        if (jm_words_have(next,
                          "power|energy|watt|watts|w|mw|draw|usage|limit|cap|" IDENTIFIER_WORDS)) {
            memmove(rest + 1, rest, strlen(rest) + 1);
            *rest = ' ';
        }
    }
}

/* The text in its last brackets, or "". */
static const char *bracketed(const char *text, char *inside, size_t size)
{
    const char *open = "";
    for (const char *at = text; (at = strpbrk(at, "([")); at++)
        open = at + 1;
    jm_format_into(inside, size, "%.*s", (int)strcspn(open, ")]"), open);
    return inside;
}

/* "MW" is megawatts only where the heading has lower case too. */
static bool says_mega(const char *text)
{
    const char *unit = strstr(text, "MW") ? strstr(text, "MW") : strstr(text, "MJ");
    return unit && (unit == text || strchr(" ([_", unit[-1])) &&
           (unit == text || strpbrk(text, "abcdefghijklmnopqrstuvwxyz"));
}

static bool is_letter(char character)
{
    return jm_lower(character) >= 'a' && jm_lower(character) <= 'z';
}

/* Whether the number from `begin` to `end` multiplies or divides: x10, 10x, W/10 or 0.1W. */
static bool is_factor(const char *text, const char *begin, const char *end)
{
    const char *before = begin, *after = end + strspn(end, " _)]");
    char unit[8];
    while (before > text && strchr(" _", before[-1]))
        before--;
    int sign = before > text ? jm_lower(before[-1]) : ' ';
    /* The x of "RTX10" or of "X10 power" is a part of a name. */
    bool is_in_name = before - text < 2 || (is_letter(before[-2]) && before[-2] != 'W');
    /* "node-10 W" is a node's number and a unit, but no device is numbered 0.1 or 1e-3. */
    if (begin + strspn(begin, "0123456789") < end)
        end += strspn(end, " _");
    jm_format_into(unit, sizeof unit, "%.*s", (int)strcspn(end, " _)]"), end);
    return (sign == 'x' && !is_in_name) || sign == '*' || (sign == '/' && !*after) ||
           (before - text > 1 && jm_starts_with(before - 2, "×")) ||
           ((begin == text || !is_letter(begin[-1])) &&
            (strcasecmp(unit, "x") == 0 || jm_unit_parse(unit).dimension == JM_UNIT_POWER ||
             jm_unit_parse(unit).dimension == JM_UNIT_ENERGY));
}

/*
 * "power x10" may be the size of a count, or say what the values were multiplied by. Only powers of
 * ten are taken for such factors, since "PCIe x16" is none.
 */
static bool names_factor(const struct jm_heading *heading, const char *text)
{
    for (const char *at = text, *end; *(at += strcspn(at, "0123456789")); at = end) {
        double factor = 1;
        if (!(end = jm_scan_double(at, &factor)))
            return false;
        double exponent = round(log10(factor));
        if (exponent != 0 && fabs(factor / pow(10, exponent) - 1) < 1e-9 &&
            is_factor(text, at, end))
            return true;
    }
    return jm_words_have(heading->words, "tenths|hundredths|thousandths") ||
           (heading->unit.dimension == JM_UNIT_NONE &&
            jm_words_have(heading->words, "scaled|milli|centi|deci|kilo"));
}

static void find_odd_unit(struct jm_heading *heading, const char *text)
{
    char inside[sizeof heading->odd_unit], words[JM_WORDS_SIZE];
    enum jm_dimension dimension = jm_unit_parse(bracketed(text, inside, sizeof inside)).dimension;
    jm_heading_words(inside, words, sizeof words);
    jm_words_remove(words, READING_WORDS "|#");
    bool is_one_word =
        *inside && !strchr(inside, ' ') && (words[1] || !strpbrk(inside, "aeiouAEIOU0123456789"));
    /* In brackets, any number before the unit is a factor: "(0.25 W)". */
    const char *after_factor = inside + strspn(inside, "x*/0123456789.,^- ");
    bool has_factor = strcspn(inside, "0123456789") < (size_t)(after_factor - inside) &&
                      jm_unit_parse(after_factor).dimension == heading->measures;
    if (has_factor || names_factor(heading, text)) {
        strcpy(heading->odd_unit, JM_SCALED_UNIT);
    } else if (dimension == JM_UNIT_POWER || dimension == JM_UNIT_ENERGY) {
        heading->unit.dimension = dimension;
    } else if (dimension == JM_UNIT_OTHER ||
               (is_one_word && jm_subject_part(words) == JM_KIND_UNKNOWN &&
                (heading->unit.dimension == JM_UNIT_NONE ||
                 jm_unit_in_words(words, JM_UNIT_POWER).dimension != JM_UNIT_NONE))) {
        memcpy(heading->odd_unit, inside, sizeof inside);
    } else if (strchr(text, '%')) {
        strcpy(heading->odd_unit, "%");
    } else if (heading->unit.dimension == JM_UNIT_NONE) {
        const char *last = heading->words + strlen(heading->words) - 1;
        while (last > heading->words && *--last != ' ')
            continue;
        /* A single letter is more often the name of a phase or a supply. */
        if (strlen(last) > 3 && jm_unit_parse(last).dimension == JM_UNIT_OTHER)
            jm_format_into(heading->odd_unit, sizeof heading->odd_unit, "%.*s",
                           (int)strlen(last) - 2, last + 1);
    }
}

/* As "GFLOPS/W" and "J/token" are. In "power/mW" and "gpu0/watts" the stroke only parts words. */
static bool is_ratio(const char *text, const char *words)
{
    return strchr(text, '/') &&
           jm_words_have(words, "flop|flops|mflops|gflop|gflops|tflops|ops|tops|fps|tok|token|"
                                "tokens|img|image|images|inference|inferences|request|requests");
}

void jm_heading_read(struct jm_heading *heading, const char *text)
{
    char *words = heading->words;
    *heading = (struct jm_heading){0};
    jm_words_with_rates(text, words, sizeof heading->words);
    part_words(words, sizeof heading->words);
    heading->unit = jm_unit_in_words(words, JM_UNIT_POWER);
    heading->unit.scale *= heading->unit.scale < 10 && says_mega(text) ? 1e9 : 1;
    heading->measures = heading->unit.dimension != JM_UNIT_NONE ? heading->unit.dimension
                        : jm_words_have(words, ENERGY_WORDS)    ? JM_UNIT_ENERGY
                        : jm_words_have(words, POWER_WORDS)     ? JM_UNIT_POWER
                                                                : JM_UNIT_NONE;
    if (heading->measures != JM_UNIT_NONE)
        find_odd_unit(heading, text);
    if (heading->odd_unit[0])
        heading->unit = (struct jm_unit){0};
    else if (heading->unit.dimension != JM_UNIT_NONE)
        heading->measures = heading->unit.dimension;
    heading->is_limit = heading->measures != JM_UNIT_ENERGY &&
                        jm_words_have(words, "limit|cap|tdp") &&
                        !jm_words_have(words, "min|minimum|default|reasons");
    memcpy(heading->subject, words, sizeof heading->subject);
    jm_words_remove_units(heading->subject);
    heading->is_no_reading = jm_words_have(heading->subject, NO_READING_WORDS) ||
                             is_ratio(text, words) ||
                             (jm_words_have(heading->subject, "per") &&
                              !jm_words_have(words, "per row|per sample|per interval|per gpu"));
    heading->is_total = jm_words_have(words, "total|sum|all");
    jm_words_remove(heading->subject, POWER_WORDS "|" ENERGY_WORDS "|" READING_WORDS);
    heading->is_nvidia_field =
        !heading->subject[1] && (jm_words_have(words, "dcgm|nvml") || strstr(text, "power.draw"));
}

bool jm_heading_is(const char *name, size_t index, const char *heading)
{
    char wanted[JM_WORDS_SIZE], words[JM_WORDS_SIZE];
    uint64_t number;
    if (jm_parse_u64(name, &number))
        return number - 1 == index;
    if (strcmp(name, heading) == 0 ||
        (strpbrk(name, "*?") && fnmatch(name, heading, FNM_CASEFOLD) == 0))
        return true;
    jm_heading_words(name, wanted, sizeof wanted);
    jm_heading_words(heading, words, sizeof words);
    if (!wanted[1] || !jm_starts_with(words, wanted))
        return false;
    const char *rest = words + strlen(wanted);
    return !*rest || jm_unit_parse(rest).dimension != JM_UNIT_NONE;
}

bool jm_heading_list_next(const char **list, char name[JM_HEADING_SIZE])
{
    const char *start = jm_skip_space(*list);
    size_t length = strcspn(start, ",");
    jm_format_into(name, JM_HEADING_SIZE, "%.*s", (int)length, start);
    *list = start + length + (start[length] == ',');
    return *start != '\0';
}

bool jm_heading_is_in(const char *list, size_t index, const char *heading)
{
    bool is_in = strcmp(list, heading) == 0;
    for (char name[JM_HEADING_SIZE]; !is_in && jm_heading_list_next(&list, name);)
        is_in = jm_heading_is(name, index, heading);
    return is_in;
}

int jm_heading_time_rank(const char *words)
{
    static const char *const ranks[] = {
        "epoch|unix|seconds|second|sec|secs|s|ms|millis|us|micros|ns|nanos|minutes|hours",
        "time|t|ts|zeit|uhrzeit|temps|heure|tiempo|hora|tempo|tijd|clock|uptime|walltime|unixtime",
        "elapsed", "datetime|date|datum|fecha", "timestamp|stamp|zeitstempel|horodatage"};
    static const char PLAIN[] =
        "time|date|utc|gmt|local|iso|#|unix|epoch|wall|system|sample|rel|relative|abs|monotonic|"
        "mono|since|from|start|in|of|day|days|s|sec|secs|second|seconds|ms|msec|millis|milli|"
        "milliseconds|us|usec|micros|micro|microseconds|ns|nsec|nanos|nano|nanoseconds|min|mins|"
        "minutes|h|hr|hrs|hours|clock|elapsed";
    if (jm_words_have(words, "duration|delta|dt|interval|latency|period|diff|per"))
        return 0;
    for (int rank = JM_COUNT_OF(ranks); rank-- > 0;) {
        /* Alone, "epoch" is more often one of training. */
        if (jm_words_are(words, ranks[rank], PLAIN) && strcmp(words, " epoch ") != 0)
            return rank + 2;
    }
    for (size_t rank = 1; rank < JM_COUNT_OF(ranks); rank++) {
        if (jm_words_have(words, ranks[rank]))
            return 1;
    }
    return 0;
}

enum jm_key_kind jm_heading_key_kind(const char *words)
{
    static const char *const kinds[] = {
        [JM_KEY_HOST] = "host|hostname|node|nodename|server|machine|instance|computer|nid",
        [JM_KEY_GPU] = "gpu|card|uuid|bus|busid|bdf|minor|cuda|accelerator|accel|xpu|npu|tpu|hpu|"
                       "dcu|gcd|serial|adapter",
        [JM_KEY_SOCKET] = "socket|skt|package|pkg|die",
        [JM_KEY_DEVICE] = "device|dev|entity|outlet|pdu|psu|plug|meter|rack|slot|chassis|blade|"
                          "board|chip"};
    for (enum jm_key_kind kind = 0; kind < JM_KEY_UNKNOWN; kind++) {
        if (jm_words_are(words, kinds[kind],
                         kind == JM_KEY_HOST ? IDENTIFIER_WORDS
                                             : "pci|device|cpu|nvidia|physical|" IDENTIFIER_WORDS))
            return kind;
    }
    return jm_words_have(words,
                         "rank|pid|process|worker|thread|tid|cpu|core|task|job|user|pod|"
                         "container|mig|instance|gi|ci|i|xcp|partition|tile|sample|seq|step|iter|"
                         "iteration|tick|count|n")
               ? JM_KEY_OBSERVER
               : JM_KEY_UNKNOWN;
}

bool jm_heading_is_identifier(const char *words)
{
    return jm_words_have(words, IDENTIFIER_WORDS "|serial|sn");
}

enum jm_kind jm_subject_part(const char *subject)
{
#define PLACES "#|node|host|rapl|intel|amd|nvidia|domain|device"
#define PACKAGE "cpu|cpus|package|pkg|socket|processor"
    static const struct {
        enum jm_kind kind;
        const char *needed, *allowed;
    } parts[] = {{JM_KIND_GPU, "gpu|gpus|card|cuda|graphics|accelerator|accel",
                  PLACES "|package|socket|board"},
                 {JM_KIND_CORES, "cores|pp|ia", PLACES "|" PACKAGE},
                 {JM_KIND_CORE, "core", PLACES "|" PACKAGE},
                 {JM_KIND_IGPU, "uncore|igpu", PLACES "|" PACKAGE},
                 {JM_KIND_DRAM, "dram|ram|dimm|mem|memory", PLACES "|" PACKAGE},
                 {JM_KIND_CPU, PACKAGE, PLACES},
                 {JM_KIND_PLATFORM, "psys|platform", PLACES},
                 {JM_KIND_NODE, "node|host|system|sys|server|machine|wall|ipmi|bmc", PLACES}};
    for (size_t i = 0; i < JM_COUNT_OF(parts); i++) {
        if (jm_words_are(subject, parts[i].needed, parts[i].allowed))
            return parts[i].kind;
    }
    return JM_KIND_UNKNOWN;
}

bool jm_heading_measures(const char *text)
{
    struct jm_heading heading;
    jm_heading_read(&heading, text);
    return heading.measures != JM_UNIT_NONE;
}
