#include "result/labels.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The dirtiest grids have about 1,200 g/kWh, and the worst buildings a PUE of about 3. */
static const double MOST_GRAMS_PER_KWH = 1e4, MOST_PUE = 10;

/* The last second that has a year of four digits. */
static const double LAST_DATE = 253402300799;

/* In place of a figure on which a job's ranks differ. No user can give it. */
static const double DIFFERENT = -1;

/* A tag may have another value on each of many thousand ranks. */
enum { MOST_TAG_BYTES = 1000 };

/* That is their count if there is no such tag. */
static size_t place_of_tag(const struct jm_labels *labels, const char *key)
{
    size_t place = 0;
    while (place < labels->tags.count && strcmp(labels->tags.at[place].key, key) != 0)
        place++;
    return place;
}

int jm_labels_set_tag(struct jm_labels *labels, const char *key, const char *value)
{
    struct jm_tag tag = {strdup(key), strdup(value)};
    size_t place = place_of_tag(labels, key);
    if (!tag.key || !tag.value || JM_EXTEND(labels->tags, place + 1) != 0) {
        free(tag.key);
        free(tag.value);
        return jm_out_of_memory();
    }
    struct jm_tag earlier = labels->tags.at[place];
    labels->tags.at[place] = tag;
    free(earlier.key);
    free(earlier.value);
    return 0;
}

int jm_labels_parse_tag(struct jm_labels *labels, const char *source, const char *text)
{
    size_t length = strcspn(text, "=");
    if (length == 0 || !text[length])
        return jm_fail(EINVAL, "%s%s: give a tag as KEY=VALUE, such as model=llama", source, text);
    char *key = strndup(text, length);
    int status = key ? jm_labels_set_tag(labels, key, text + length + 1) : jm_out_of_memory();
    free(key);
    return status;
}

int jm_labels_parse_carbon(struct jm_labels *labels, const char *source, const char *text)
{
    double grams;
    if (!jm_parse_double(text, &grams) || !(grams >= 0 && grams <= MOST_GRAMS_PER_KWH))
        return jm_fail(EINVAL, "%s%s: give your grid's grams of CO2e per kWh, such as 380", source,
                       text);
    labels->has_carbon = true;
    labels->grams_per_kwh = grams;
    return 0;
}

int jm_labels_parse_pue(struct jm_labels *labels, const char *source, const char *text)
{
    double pue;
    if (!jm_parse_double(text, &pue) || !(pue >= 1 && pue <= MOST_PUE))
        return jm_fail(EINVAL,
                       "%s%s: give the building's energy divided by that of its computers, from 1 "
                       "to %g, such as 1.2",
                       source, text, MOST_PUE);
    labels->pue = pue;
    return 0;
}

static int parse_tags(struct jm_labels *labels, const char *list)
{
    char *copy = strdup(list), *rest = NULL;
    int status = copy ? 0 : jm_out_of_memory();
    for (char *tag = copy ? strtok_r(copy, ",", &rest) : NULL; tag && status == 0;
         tag = strtok_r(NULL, ",", &rest))
        status = jm_labels_parse_tag(labels, "JOULEMARK_TAGS has ", jm_skip_space(tag));
    free(copy);
    return status;
}

int jm_labels_read_environment(struct jm_labels *labels)
{
    const char *tags = getenv("JOULEMARK_TAGS"), *carbon = getenv("JOULEMARK_CARBON"),
               *pue = getenv("JOULEMARK_PUE");
    int status = tags ? parse_tags(labels, tags) : 0;
    if (carbon && *carbon && jm_labels_parse_carbon(labels, "JOULEMARK_CARBON=", carbon) != 0)
        status = -EINVAL;
    if (pue && *pue && jm_labels_parse_pue(labels, "JOULEMARK_PUE=", pue) != 0)
        status = -EINVAL;
    return status;
}

int jm_labels_merge(struct jm_labels *labels, const struct jm_labels *later)
{
    int status = 0;
    if (later->has_carbon) {
        labels->has_carbon = true;
        labels->grams_per_kwh = later->grams_per_kwh;
    }
    labels->pue = later->pue > 0 ? later->pue : labels->pue;
    for (size_t i = 0; i < later->tags.count && status == 0; i++)
        status = jm_labels_set_tag(labels, later->tags.at[i].key, later->tags.at[i].value);
    return status;
}

static bool lists_value(const char *list, const char *value, size_t length)
{
    for (;; list++) {
        size_t own = strcspn(list, "|");
        if (own == length && strncmp(list, value, length) == 0)
            return true;
        if (!*(list += own))
            return false;
    }
}

/* The added value may be a list too, since ranks are merged along a tree. */
static int unite_tag(struct jm_labels *labels, const struct jm_tag *added)
{
    size_t place = place_of_tag(labels, added->key);
    if (place == labels->tags.count)
        return jm_labels_set_tag(labels, added->key, added->value);
    struct jm_text list = {0};
    jm_text_add(&list, labels->tags.at[place].value);
    for (const char *value = added->value; value;) {
        size_t length = strcspn(value, "|");
        bool is_new = !lists_value(jm_text_string(&list), value, length);
        if (is_new && list.length < MOST_TAG_BYTES)
            jm_text_printf(&list, "|%.*s", (int)length, value);
        else if (is_new && !lists_value(jm_text_string(&list), "...", 3))
            jm_text_add(&list, "|...");
        value = value[length] ? value + length + 1 : NULL;
    }
    int status = list.failed ? jm_out_of_memory()
                             : jm_labels_set_tag(labels, added->key, jm_text_string(&list));
    jm_text_free(&list);
    return status;
}

int jm_labels_unite(struct jm_labels *labels, const struct jm_labels *other)
{
    int status = 0;
    if (other->has_carbon) {
        bool differs = labels->has_carbon && labels->grams_per_kwh != other->grams_per_kwh;
        labels->grams_per_kwh = differs ? DIFFERENT : other->grams_per_kwh;
        labels->has_carbon = true;
    }
    if (other->pue != 0)
        labels->pue = labels->pue != 0 && labels->pue != other->pue ? DIFFERENT : other->pue;
    for (size_t i = 0; i < other->tags.count && status == 0; i++)
        status = unite_tag(labels, &other->tags.at[i]);
    return status;
}

int jm_result_settle_labels(struct jm_result *job)
{
    struct jm_labels *labels = &job->labels;
    bool carbon_differs = labels->has_carbon && labels->grams_per_kwh == DIFFERENT,
         pue_differs = labels->pue == DIFFERENT;
    if (!carbon_differs && !pue_differs)
        return 0;
    /* Without the PUE, a CO2e would be too low. */
    labels->has_carbon = false;
    labels->pue = pue_differs ? 0 : labels->pue;
    return jm_result_warn(job,
                          "the ranks were given different figures for %s, so none of theirs is "
                          "used for the job's CO2e. `joulemark report` takes --carbon and --pue "
                          "for the whole job.",
                          !pue_differs     ? "--carbon"
                          : carbon_differs ? "--carbon and --pue"
                                           : "--pue");
}

struct jm_quantity jm_facility_energy(const struct jm_labels *labels, struct jm_quantity energy)
{
    return labels->pue > 0 ? jm_quantity_times(energy, labels->pue) : JM_MISSING;
}

struct jm_quantity jm_carbon_grams(const struct jm_labels *labels, struct jm_quantity energy)
{
    double pue = labels->pue > 0 ? labels->pue : 1;
    return labels->has_carbon
               ? jm_quantity_times(energy, pue * labels->grams_per_kwh / JM_JOULES_PER_KWH)
               : JM_MISSING;
}

void jm_result_date_now(struct jm_result *result)
{
    struct timespec now;
    if (result->date > 0 || result->kind == JM_RESULT_ANALYSIS ||
        clock_gettime(CLOCK_REALTIME, &now) != 0)
        return;
    result->date =
        (double)now.tv_sec + 1e-9 * (double)now.tv_nsec - result->waited_seconds - result->seconds;
}

struct jm_date_text jm_date_text(double date)
{
    struct jm_date_text written = {""};
    struct tm parts;
    if (date >= 1 && date <= LAST_DATE && gmtime_r(&(time_t){(time_t)date}, &parts))
        jm_format_into(written.text, sizeof written.text, "%04d-%02d-%02dT%02d:%02d:%02dZ",
                       1900 + parts.tm_year, 1 + parts.tm_mon, parts.tm_mday, parts.tm_hour,
                       parts.tm_min, parts.tm_sec);
    return written;
}

bool jm_date_parse(const char *text, double *date)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    *date = rest && !*rest ? (double)timegm(&parts) : 0;
    return *date > 0;
}
