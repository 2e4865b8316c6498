#include "cli/logs/key_columns.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

/* Devices are numbered from about 0, and a machine's own may be only some of them. */
enum { LARGEST_STRAY_INDEX = 16 };

struct group {
    size_t rows, last_row;
    size_t rounds; /* rows that come one round of the other groups after its last */
};

/* The different texts of some columns in the first rows. */
struct groups {
    struct jm_text_set texts;
    JM_ARRAY(struct group) all;
    size_t in_turn; /* rows whose text is that of one round before, and not of the row before */
};

static void free_groups(struct groups *groups)
{
    jm_text_set_free(&groups->texts);
    free(groups->all.at);
    *groups = (struct groups){0};
}

static int find_groups(struct groups *groups, const struct jm_preview *preview,
                       const size_t *columns, size_t count)
{
    struct jm_text text = {0};
    int status = 0, last = 0;
    for (size_t row = 0; row < preview->rows && status == 0; row++) {
        jm_text_truncate(&text, 0);
        for (size_t i = 0; i < count; i++) {
            jm_text_add(&text, i > 0 ? "\n" : "");
            jm_text_add(&text, jm_preview_cell(preview, row, columns[i]));
        }
        int group = text.failed ? jm_out_of_memory()
                                : jm_text_set_add(&groups->texts, jm_text_string(&text));
        if ((status = group < 0 ? group : JM_EXTEND(groups->all, (size_t)group + 1)) != 0)
            break;
        struct group *own = &groups->all.at[group];
        groups->in_turn += own->rows > 0 && group == (last + 1) % (int)groups->all.count;
        own->rounds += own->rows > 0 && group != last && row - own->last_row <= groups->all.count;
        own->rows++;
        own->last_row = row;
        last = group;
    }
    jm_text_free(&text);
    return status;
}

/* How many different rows there are in the keys so far, the metric, and two more columns. */
static int count_groups(const struct jm_interpretation *interpretation, size_t first, size_t second)
{
    size_t columns[16] = {first, second, interpretation->metric}, count = 3;
    struct groups groups = {0};
    for (size_t i = 0; i < interpretation->keys.count && count < JM_COUNT_OF(columns); i++)
        columns[count++] = interpretation->keys.at[i].column;
    int status = find_groups(&groups, &interpretation->preview, columns, count);
    status = status == 0 ? (int)groups.all.count : status;
    free_groups(&groups);
    return status;
}

/* What a column's cells say of it. */
struct evidence {
    bool is_identifier; /* and not a measurement */
    bool has_one_stem;  /* as "node1" and "node2" have */
    bool takes_turns;
    size_t count;
    char examples[2][48];
};

static bool have_one_stem(const jm_strings *texts)
{
    size_t stem = strcspn(texts->at[0], "0123456789");
    for (size_t i = 0; i < texts->count; i++) {
        if (strncmp(texts->at[i], texts->at[0], stem) != 0 || !jm_is_digit(texts->at[i][stem]))
            return false;
    }
    return true;
}

/* From its first row to its last, as a device is that joins late or leaves early. */
static bool is_in_every_round(const struct group *group)
{
    return group->rows >= 3 && 10 * group->rounds >= 9 * (group->rows - 1);
}

/*
 * Otherwise each device has about as many rows as the others, but for one that was cut off. In a
 * long table, though, one device may have more metrics than another.
 */
static bool look_like_indices(const struct groups *groups, bool may_be_uneven)
{
    size_t count = groups->all.count, most = 0, few = 0;
    uint64_t largest = 0, number;
    for (size_t i = 0; i < count; i++) {
        most = groups->all.at[i].rows > most ? groups->all.at[i].rows : most;
        if (jm_parse_u64(groups->texts.texts.at[i], &number) && number > largest)
            largest = number;
    }
    for (size_t i = 0; i < count; i++)
        few += 2 * groups->all.at[i].rows < most && !is_in_every_round(&groups->all.at[i]);
    return (may_be_uneven || few <= (count > 2)) &&
           (largest < LARGEST_STRAY_INDEX || largest <= count);
}

static int examine(struct evidence *evidence, const struct jm_interpretation *interpretation,
                   size_t column, const char *words)
{
    const struct jm_preview *preview = &interpretation->preview;
    const char *heading = jm_column_heading(interpretation, column);
    struct jm_column_cells cells = jm_preview_column(preview, column);
    struct groups groups = {0};
    *evidence = (struct evidence){0};
    if ((cells.texts == 0 && cells.whole_numbers < cells.numbers) ||
        cells.texts + cells.numbers == 0 || strchr(heading, '%'))
        return 0;
    int status = find_groups(&groups, preview, &column, 1);
    size_t count = evidence->count = groups.all.count;
    for (size_t i = 0; i < count && i < 2; i++)
        jm_format_into(evidence->examples[i], sizeof evidence->examples[i], "%s",
                       groups.texts.texts.at[i]);
    if (status == 0) {
        struct jm_stamp stamp;
        bool is_time = jm_stamp_parse(&(struct jm_calendar){0}, evidence->examples[0], &stamp);
        /* Numbered devices may have a row such as "Summe" among them. */
        bool may_be_numbers = cells.texts == 0 || (is_time && stamp.kind == JM_STAMP_NUMBER &&
                                                   cells.whole_numbers == cells.numbers);
        bool is_label =
            interpretation->metric != JM_NO_COLUMN && jm_heading_key_kind(words) < JM_KEY_UNKNOWN;
        evidence->is_identifier =
            may_be_numbers ? jm_heading_is_identifier(words) || look_like_indices(&groups, is_label)
                           : !is_time;
        evidence->has_one_stem = have_one_stem(&groups.texts.texts);
        evidence->takes_turns = count > 1 && preview->rows >= 3 * count &&
                                20 * groups.in_turn >= 19 * (preview->rows - count);
    }
    free_groups(&groups);
    return status;
}

/* The catalogue also has models that are of no card, such as "rapl". */
static bool names_card(const char *cell)
{
    const struct jm_sensor *sensor = jm_sensor_find(cell);
    return !jm_is_digit(*cell) &&
           ((sensor && sensor->products[0]) || jm_starts_with(cell, "NVIDIA"));
}

static void find_product(struct jm_interpretation *interpretation)
{
    for (size_t i = interpretation->preview.columns; i-- > 0;) {
        char words[JM_WORDS_SIZE];
        const char *cell = jm_preview_cell(&interpretation->preview, 0, i);
        jm_heading_words(jm_column_heading(interpretation, i), words, sizeof words);
        bool is_card = i != interpretation->metric && names_card(cell);
        bool is_nvidia = interpretation->values.count > 0 && interpretation->values.at->is_nvidia;
        if (interpretation->preview.has_headings
                ? jm_words_are(words, "name|product|model", "gpu|device|card") &&
                      (is_card || is_nvidia || jm_words_have(words, "product"))
                : is_card)
            interpretation->product = i;
    }
}

/* A bare "index" is nvidia-smi's word for a card, and pandas' for a row. */
static enum jm_key_kind kind_of(const struct jm_interpretation *interpretation, size_t column,
                                const char *words)
{
    bool is_nvidia = false;
    for (size_t i = 0; i < interpretation->values.count; i++)
        is_nvidia |= interpretation->values.at[i].is_nvidia;
    return column == interpretation->product || (is_nvidia && strcmp(words, " index ") == 0)
               ? JM_KEY_GPU
               : jm_heading_key_kind(words);
}

struct search {
    struct jm_interpretation *interpretation;
    struct jm_log *log;
    int devices, moments; /* the groups by the keys so far, without the time and with it */
};

static int add_key(struct search *search, size_t column, enum jm_key_kind kind)
{
    struct jm_interpretation *interpretation = search->interpretation;
    if (column != JM_NO_COLUMN &&
        JM_APPEND(interpretation->keys, (struct jm_key){column, kind}) != 0)
        return -ENOMEM;
    search->devices = count_groups(interpretation, JM_NO_COLUMN, JM_NO_COLUMN);
    search->moments = count_groups(interpretation, interpretation->time.column, JM_NO_COLUMN);
    return search->devices < 0 || search->moments < 0 ? -ENOMEM : 0;
}

/* Its heading says that it names devices. The first of a kind counts even if it has one so far. */
static int try_known(struct search *search, size_t column, enum jm_key_kind kind,
                     const struct evidence *evidence)
{
    const struct jm_interpretation *interpretation = search->interpretation;
    bool is_first = column != interpretation->product;
    for (size_t i = 0; i < interpretation->keys.count; i++)
        is_first &= interpretation->keys.at[i].kind != kind;
    int devices = count_groups(interpretation, column, JM_NO_COLUMN);
    bool numbers_rows = evidence->count == interpretation->preview.rows && evidence->count > 1 &&
                        (size_t)search->moments == evidence->count && kind != JM_KEY_GPU;
    if (devices < 0 || numbers_rows || (!is_first && devices == search->devices))
        return devices < 0 ? devices : 0;
    return add_key(search, column, kind);
}

/* Its heading says little. It counts only if it explains why rows share a moment or take turns. */
static int try_unknown(struct search *search, size_t column, enum jm_key_kind kind,
                       const struct evidence *evidence)
{
    const struct jm_interpretation *interpretation = search->interpretation;
    int rows = (int)interpretation->preview.rows,
        devices = count_groups(interpretation, column, JM_NO_COLUMN),
        moments = count_groups(interpretation, column, interpretation->time.column);
    if (devices < 0 || moments < 0)
        return -ENOMEM;
    bool explains = interpretation->time.column != JM_NO_COLUMN && 2 * devices <= rows &&
                    2 * moments >= 3 * search->moments &&
                    /* A state that often changes within a second parts those rows as well. */
                    (10 * (rows - moments) <= rows - search->moments ||
                     10.0 * moments * search->devices >= 9.0 * search->moments * devices);
    if (devices == search->devices || !(explains || evidence->takes_turns))
        return 0;
    const char *heading = jm_column_heading(interpretation, column);
    struct jm_argument argument = jm_column_argument(interpretation, column);
    char words[JM_WORDS_SIZE];
    jm_heading_words(heading, words, sizeof words);
    bool is_named = !interpretation->preview.has_headings || jm_heading_is_identifier(words);
    jm_heading_words(evidence->examples[0], words, sizeof words);
    is_named |= jm_subject_part(words) != JM_KIND_UNKNOWN;
    if (kind == JM_KEY_OBSERVER || !evidence->has_one_stem || !(explains || is_named))
        return jm_refuse(interpretation,
                         "its rows take turns by \"%s\" (%s, %s%s). If those are separate devices, "
                         "add them up with --device %s. If they overlap, keep one, as with --where "
                         "%s=%s. If it is all one sensor, give --turns 1",
                         heading, evidence->examples[0], evidence->examples[1],
                         evidence->count > 2 ? ", ..." : "", argument.text, argument.text,
                         jm_text_argument(evidence->examples[0]).text);
    int status =
        jm_log_warn(search->log,
                    "the rows take turns by \"%s\", so that is taken to name devices, which "
                    "are added up. If they overlap, keep one with --where %s=VALUE.",
                    heading, argument.text);
    return status == 0 ? add_key(search, column, kind) : status;
}

static int add_given_keys(struct search *search)
{
    struct jm_interpretation *interpretation = search->interpretation;
    const char *list = interpretation->options->device;
    int status = 0;
    for (char name[JM_HEADING_SIZE]; status == 0 && jm_heading_list_next(&list, name);) {
        char words[JM_WORDS_SIZE];
        size_t column;
        if (strcmp(name, "none") == 0 ||
            (status = jm_column_named(interpretation, name, &column)) != 0)
            continue;
        jm_heading_words(jm_column_heading(interpretation, column), words, sizeof words);
        status = add_key(search, column, kind_of(interpretation, column, words));
    }
    return status;
}

/* Of one kind, numbers make the better names, and a product's name tells least. */
static int try_kind(struct search *search, enum jm_key_kind kind, int rank)
{
    const struct jm_interpretation *interpretation = search->interpretation;
    int status = 0;
    for (size_t i = 0; i < interpretation->preview.columns && status == 0; i++) {
        char words[JM_WORDS_SIZE];
        struct evidence evidence;
        uint64_t number;
        jm_heading_words(jm_column_heading(interpretation, i), words, sizeof words);
        const char *cell = jm_preview_cell(&interpretation->preview, 0, i);
        int own_rank =
            i == interpretation->product ? 2 : !(jm_parse_u64(cell, &number) && strlen(cell) < 5);
        if (own_rank != rank || kind_of(interpretation, i, words) != kind ||
            jm_column_is_taken(interpretation, i) ||
            (status = examine(&evidence, interpretation, i, words)) != 0 || !evidence.is_identifier)
            continue;
        status = kind < JM_KEY_UNKNOWN ? try_known(search, i, kind, &evidence)
                 : evidence.count > 1  ? try_unknown(search, i, kind, &evidence)
                                       : 0;
    }
    return status;
}

int jm_find_keys(struct jm_interpretation *interpretation, struct jm_log *log)
{
    const struct jm_log_options *options = interpretation->options;
    struct search search = {interpretation, log, 0, 0};
    if (!interpretation->format->columns)
        find_product(interpretation);
    int status = add_key(&search, JM_NO_COLUMN, JM_KEY_UNKNOWN);
    if (status == 0 && options->device)
        status = add_given_keys(&search);
    /* A column that the user names adds to those that are plainly keys, unless the list has "none".
     */
    if (interpretation->format->columns ||
        (options->device && jm_heading_is_in(options->device, JM_NO_COLUMN - 1, "none")))
        return status;
    enum jm_key_kind last =
        options->device || options->turns > 0 || interpretation->time.duration != JM_NO_COLUMN
            ? JM_KEY_DEVICE
            : JM_KEY_OBSERVER;
    for (enum jm_key_kind kind = 0; kind <= last; kind++) {
        for (int rank = 0; rank <= 2 && status == 0; rank++)
            status = try_kind(&search, kind, rank);
    }
    return status;
}
