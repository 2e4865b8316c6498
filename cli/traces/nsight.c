/*
 * The database that `nsys export --type sqlite` writes. It has only the tables for which there were
 * events, and older versions lack some columns. Times are nanoseconds since the session's start.
 */
#include "base/libraries.h"
#include "cli/traces/readers.h"

#include <sqlite3.h>
#include <string.h>

#define FUNCTIONS(X)                                                                               \
    X(sqlite3_open_v2)                                                                             \
    X(sqlite3_close)                                                                               \
    X(sqlite3_errmsg)                                                                              \
    X(sqlite3_prepare_v2)                                                                          \
    X(sqlite3_step)                                                                                \
    X(sqlite3_finalize)                                                                            \
    X(sqlite3_column_type)                                                                         \
    X(sqlite3_column_int64)                                                                        \
    X(sqlite3_column_text)

struct functions {
    FUNCTIONS(JM_FUNCTION_MEMBER)
};

struct reader {
    struct jm_trace *trace;
    struct functions sqlite;
    sqlite3 *database;
    sqlite3_stmt *row;
    size_t graphs, open_ranges;
};

static int64_t integer(const struct reader *reader, int column)
{
    return reader->sqlite.sqlite3_column_int64(reader->row, column);
}

static const char *text(const struct reader *reader, int column)
{
    const unsigned char *found = reader->sqlite.sqlite3_column_text(reader->row, column);
    return found ? (const char *)found : "";
}

/* A global id has the thread in its lowest 24 bits, and the process in the next 24. */
enum { ID_BITS = 24, ID_MASK = (1 << ID_BITS) - 1 };

static uint32_t pid_of(int64_t global_id)
{
    return (uint64_t)global_id >> ID_BITS & ID_MASK;
}

/* Each process counts its own launches. */
static uint64_t correlation_of(int64_t global_id, int64_t number)
{
    return number == 0 ? 0 : (uint64_t)pid_of(global_id) << 32 | (uint32_t)number;
}

static int thread_of(struct reader *reader, int64_t global_id)
{
    return jm_trace_thread(reader->trace, pid_of(global_id), (uint64_t)global_id & ID_MASK);
}

static int take_start(struct reader *reader)
{
    int64_t epoch = integer(reader, 0);
    reader->trace->epoch = epoch > 0 && epoch <= JM_LATEST_TRACE_NS ? epoch : 0;
    return 0;
}

#define KERNEL_COLUMNS "SELECT start, \"end\", globalPid, deviceId, streamId, correlationId, "

static int add_kernel(struct reader *reader, const char *name)
{
    int64_t global_id = integer(reader, 2);
    int number = jm_trace_name(reader->trace, name);
    int device = number < 0 ? number
                            : jm_trace_device(reader->trace, pid_of(global_id),
                                              (uint32_t)integer(reader, 3));
    if (device < 0)
        return device;
    return jm_trace_add_kernel(
        reader->trace,
        (struct jm_trace_kernel){integer(reader, 0), integer(reader, 1),
                                 correlation_of(global_id, integer(reader, 5)), (uint32_t)number,
                                 (uint32_t)device, (uint32_t)integer(reader, 4), 0});
}

static int take_kernel(struct reader *reader)
{
    return add_kernel(reader, text(reader, 6));
}

/* Named as PyTorch names them. The last three kinds are those of unified memory. */
static int take_copy(struct reader *reader)
{
    static const char *const names[] = {"Memcpy",      "Memcpy HtoD", "Memcpy DtoH", "Memcpy HtoA",
                                        "Memcpy AtoH", "Memcpy AtoA", "Memcpy AtoD", "Memcpy DtoA",
                                        "Memcpy DtoD", "Memcpy HtoH", "Memcpy PtoP", "Memcpy HtoD",
                                        "Memcpy DtoH", "Memcpy DtoD"};
    uint64_t kind = (uint64_t)integer(reader, 6);
    return add_kernel(reader, names[kind < JM_COUNT_OF(names) ? kind : 0]);
}

static int take_graph(struct reader *reader)
{
    reader->graphs++;
    return take_kernel(reader);
}

static int take_launch(struct reader *reader)
{
    int thread = thread_of(reader, integer(reader, 2));
    return thread < 0 ? thread
                      : jm_trace_add_launch(reader->trace, thread,
                                            correlation_of(integer(reader, 2), integer(reader, 3)),
                                            integer(reader, 0), integer(reader, 1));
}

/* A range that was open at the end of the capture has no end. Those come after all other events. */
static int take_range(struct reader *reader)
{
    int64_t begin = integer(reader, 0), end = integer(reader, 1);
    if (reader->sqlite.sqlite3_column_type(reader->row, 1) == SQLITE_NULL) {
        end = reader->trace->end > begin ? reader->trace->end : begin;
        reader->open_ranges++;
    }
    /* One that was open at the start of the capture begins before 0. */
    begin = begin < 0 ? 0 : begin;
    int thread = thread_of(reader, integer(reader, 2));
    return thread < 0 ? thread
                      : jm_trace_add_range(reader->trace, thread, text(reader, 3), begin, end);
}

static int take_backward_thread(struct reader *reader)
{
    int thread = thread_of(reader, integer(reader, 0));
    if (thread >= 0)
        reader->trace->threads.at[thread].runs_backward = true;
    return thread < 0 ? thread : 0;
}

static int take_card(struct reader *reader)
{
    int place =
        jm_trace_device(reader->trace, (uint32_t)integer(reader, 0), (uint32_t)integer(reader, 1));
    if (place < 0)
        return place;
    struct jm_trace_device *device = &reader->trace->devices.at[place];
    jm_format_into(device->product, sizeof device->product, "%s", text(reader, 2));
    jm_format_into(device->bus, sizeof device->bus, "%s", text(reader, 3));
    jm_format_into(device->uuid, sizeof device->uuid, "%s", text(reader, 4));
    return 0;
}

#define STRING(id) "(SELECT value FROM StringIds WHERE StringIds.id = " id ")"

/* Types 59 and 60 are a push with its pop, and a start with its end. */
#define RANGES(name, condition)                                                                    \
    "SELECT start, \"end\", globalTid, " name " FROM NVTX_EVENTS WHERE eventType IN (59, 60) "     \
    "AND \"end\" " condition
#define RANGE_QUERIES(condition)                                                                   \
    {                                                                                              \
        RANGES("coalesce(text, " STRING("textId") ")", condition), RANGES("text", condition)       \
    }

#define CARDS(uuid)                                                                                \
    "SELECT pid, cudaId, card.name, card.busLocation, " uuid                                       \
    " FROM TARGET_INFO_CUDA_DEVICE JOIN TARGET_INFO_GPU AS card ON card.id = gpuId"

static const struct table {
    const char *name; /* NULL if the result is right without it */
    int (*take)(struct reader *reader);
    const char *queries[3]; /* the first that fits this version is used */
} tables[] = {
    {NULL, take_start, {"SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME"}},
    {NULL, take_card, {CARDS("card.uuid"), CARDS("NULL")}},
    {NULL,
     take_backward_thread,
     {"SELECT globalTid FROM ThreadNames WHERE " STRING("nameId") " LIKE 'pt_autograd%'"}},
    {"CUPTI_ACTIVITY_KIND_KERNEL",
     take_kernel,
     {KERNEL_COLUMNS "coalesce(" STRING("demangledName") ", " STRING(
          "shortName") ") FROM CUPTI_ACTIVITY_KIND_KERNEL",
      KERNEL_COLUMNS STRING("demangledName") " FROM CUPTI_ACTIVITY_KIND_KERNEL",
      KERNEL_COLUMNS "'kernel ' || demangledName FROM CUPTI_ACTIVITY_KIND_KERNEL"}},
    {"CUPTI_ACTIVITY_KIND_MEMCPY",
     take_copy,
     {KERNEL_COLUMNS "copyKind FROM CUPTI_ACTIVITY_KIND_MEMCPY"}},
    {"CUPTI_ACTIVITY_KIND_MEMSET",
     take_kernel,
     {KERNEL_COLUMNS "'Memset' FROM CUPTI_ACTIVITY_KIND_MEMSET"}},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
     take_graph,
     {KERNEL_COLUMNS "'CUDA graph ' || graphId FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE"}},
    {"CUPTI_ACTIVITY_KIND_RUNTIME",
     take_launch,
     {"SELECT start, \"end\", globalTid, correlationId FROM CUPTI_ACTIVITY_KIND_RUNTIME"}},
    {"NVTX_EVENTS", take_range, RANGE_QUERIES("IS NOT NULL")},
    {"NVTX_EVENTS", take_range, RANGE_QUERIES("IS NULL")},
};

static int refuse(const struct reader *reader)
{
    return jm_fail(EINVAL, "cannot read %s: %s. Is it cut off? Export it again with nsys",
                   reader->trace->file, reader->sqlite.sqlite3_errmsg(reader->database));
}

/* SQLITE_ERROR means that a table or a column is absent. */
static int prepare(struct reader *reader, const char *query)
{
    reader->sqlite.sqlite3_finalize(reader->row);
    return reader->sqlite.sqlite3_prepare_v2(reader->database, query, -1, &reader->row, NULL);
}

/* To leave out a table of events whose columns we do not know would give wrong figures. */
static int check_absent(struct reader *reader, const char *table)
{
    char cause[200], query[100];
    jm_format_into(cause, sizeof cause, "%s", reader->sqlite.sqlite3_errmsg(reader->database));
    jm_format_into(query, sizeof query, "SELECT 1 FROM %s", table);
    if (prepare(reader, query) != SQLITE_OK ||
        reader->sqlite.sqlite3_step(reader->row) != SQLITE_ROW)
        return 0;
    return jm_fail(EINVAL, "%s: the table %s is not as Nsight Systems exports it (%s)",
                   reader->trace->file, table, cause);
}

static int read_table(struct reader *reader, const struct table *table)
{
    int outcome = SQLITE_ERROR;
    for (size_t i = 0;
         i < JM_COUNT_OF(table->queries) && table->queries[i] && outcome == SQLITE_ERROR; i++)
        outcome = prepare(reader, table->queries[i]);
    if (outcome == SQLITE_ERROR)
        return table->name ? check_absent(reader, table->name) : 0;
    if (outcome != SQLITE_OK)
        return refuse(reader);
    while ((outcome = reader->sqlite.sqlite3_step(reader->row)) == SQLITE_ROW) {
        int status = table->take(reader);
        if (status != 0)
            return status;
    }
    return outcome == SQLITE_DONE ? 0 : refuse(reader);
}

static int read_tables(struct reader *reader)
{
    int status = 0;
    for (size_t i = 0; i < JM_COUNT_OF(tables) && status == 0; i++)
        status = read_table(reader, &tables[i]);
    if (status == 0 && reader->graphs > 0)
        status = jm_trace_warn(reader->trace,
                               "the trace has %zu launches of CUDA graphs without their kernels, "
                               "so each graph counts as one kernel. To see inside them, record "
                               "with `nsys profile --cuda-graph-trace=node`.",
                               reader->graphs);
    if (status == 0 && reader->open_ranges > 0)
        status = jm_trace_warn(reader->trace,
                               "%zu of the trace's ranges were still open when it ended, and are "
                               "counted up to there.",
                               reader->open_ranges);
    return status;
}

int jm_nsight_read(struct jm_trace *trace)
{
    static const struct jm_symbol symbols[] = {FUNCTIONS(JM_FUNCTION_SYMBOL)};
    struct reader reader = {.trace = trace};
    int status = jm_library_load(JM_SQLITE, symbols, JM_COUNT_OF(symbols), &reader.sqlite);
    if (status != 0)
        return status;
    status =
        reader.sqlite.sqlite3_open_v2(trace->file, &reader.database,
                                      SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK
            ? read_tables(&reader)
            : refuse(&reader);
    reader.sqlite.sqlite3_finalize(reader.row);
    reader.sqlite.sqlite3_close(reader.database);
    return status;
}
