#include "cli/traces/trace_file.h"

#include "base/number.h"
#include "cli/traces/nesting.h"
#include "cli/traces/readers.h"

#include <string.h>
#include <sys/stat.h>

enum format { OTHER, JSON, GZIP, SQLITE, NSIGHT_REPORT };

/* An input whose first bytes have been looked at. */
struct peeked {
    struct jm_trace_input input;
    char head[256];
    size_t length, taken;
};

struct plain_file {
    FILE *file;
    const char *path;
    double size, taken; /* the size is 0 for a pipe */
    struct jm_progress progress;
};

static int read_plain(void *arg, unsigned char *bytes, size_t size, size_t *length)
{
    struct plain_file *plain = arg;
    *length = fread(bytes, 1, size, plain->file);
    plain->taken += (double)*length;
    if (plain->progress.show && plain->size > 0)
        plain->progress.show(plain->progress.arg, plain->taken / plain->size);
    return ferror(plain->file) ? jm_fail_errno("cannot read %s", plain->path) : 0;
}

static int read_peeked(void *arg, unsigned char *bytes, size_t size, size_t *length)
{
    struct peeked *peeked = arg;
    if (peeked->taken == peeked->length)
        return peeked->input.read(peeked->input.arg, bytes, size, length);
    *length = peeked->length - peeked->taken < size ? peeked->length - peeked->taken : size;
    memcpy(bytes, peeked->head + peeked->taken, *length);
    peeked->taken += *length;
    return 0;
}

/* A table's title may stand in brackets too, so the next token must also fit. */
static bool is_json(const char *head)
{
    head = jm_skip_space(head);
    return (*head == '{' && strchr("\"}", *jm_skip_space(head + 1))) ||
           (*head == '[' && strchr("{[]\"", *jm_skip_space(head + 1)));
}

/* Returns the format, or an error. */
static int peek(struct peeked *peeked, struct jm_trace_input input)
{
    *peeked = (struct peeked){.input = input};
    int status = input.read(input.arg, (unsigned char *)peeked->head, sizeof peeked->head - 1,
                            &peeked->length);
    peeked->taken = jm_starts_with(peeked->head, "\xEF\xBB\xBF") ? 3 : 0;
    return status != 0                                                    ? status
           : is_json(peeked->head + peeked->taken)                        ? JSON
           : jm_starts_with(peeked->head, "\x1F\x8B")                     ? GZIP
           : jm_starts_with(peeked->head, "SQLite format 3")              ? SQLITE
           : jm_starts_with(peeked->head, "NVIDIA Tegra Profiler Report") ? NSIGHT_REPORT
                                                                          : OTHER;
}

static int read_gzipped(struct jm_trace *trace, struct peeked *packed)
{
    struct jm_gzip *gzip;
    struct peeked unpacked;
    int status = jm_gzip_open(&gzip, (struct jm_trace_input){read_peeked, packed}, trace->file);
    if (status == 0)
        status = peek(&unpacked, (struct jm_trace_input){jm_gzip_read, gzip});
    if (status == JSON)
        status = jm_torch_read(trace, (struct jm_trace_input){read_peeked, &unpacked});
    else if (status >= 0)
        status = jm_fail(EINVAL, "%s is compressed, and is not JSON: unpack it first", trace->file);
    jm_gzip_free(gzip);
    return status;
}

/* A pipe cannot be rewound. */
static int put_back(const struct plain_file *plain, const struct peeked *peeked)
{
    for (size_t i = peeked->length; i-- > 0;) {
        if (ungetc((unsigned char)peeked->head[i], plain->file) == EOF)
            return jm_out_of_memory();
    }
    return 0;
}

int jm_trace_read(struct jm_trace **trace, FILE *file, const char *path,
                  struct jm_progress progress)
{
    struct stat about;
    bool is_regular =
        fileno(file) >= 0 && fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode);
    struct plain_file plain = {file, path, is_regular ? (double)about.st_size : 0, 0, progress};
    struct peeked peeked;
    *trace = NULL;
    int format = peek(&peeked, (struct jm_trace_input){read_plain, &plain});
    if (format < 0)
        return format;
    if (format == NSIGHT_REPORT || (format == OTHER && (jm_ends_with_any_case(path, ".nsys-rep") ||
                                                        jm_ends_with_any_case(path, ".qdrep"))))
        return jm_fail(EINVAL,
                       "%s is in Nsight Systems' own format. Convert it with `nsys export --type "
                       "sqlite FILE`, and give the .sqlite file",
                       path);
    if (format == OTHER)
        return put_back(&plain, &peeked);
    if (format == SQLITE && (!is_regular || file == stdin))
        return jm_fail(EINVAL, "a database cannot be read from a pipe: give --marks its file");
    if (!(*trace = jm_trace_new(path)))
        return jm_out_of_memory();
    int status = format == SQLITE ? jm_nsight_read(*trace)
                 : format == GZIP
                     ? read_gzipped(*trace, &peeked)
                     : jm_torch_read(*trace, (struct jm_trace_input){read_peeked, &peeked});
    return status == 0 ? jm_trace_nest(*trace) : status;
}
