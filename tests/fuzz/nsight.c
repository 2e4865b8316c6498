/*
 * An export of Nsight Systems. Changing a database's bytes would test SQLite and not our reader, so
 * the input gives the rows: a byte for the table, then two for each cell.
 */
#include "cli/logs/marks_file.h"
#include "fuzz.h"
#include "sim/files.h"

#include <sqlite3.h>

#define ON_GPU "start, end, globalPid, deviceId, streamId, correlationId, "

static const struct table {
    const char *name, *columns;
    size_t count; /* of the cells that the input gives */
    const char *rest;
} tables[] = {
    {"CUPTI_ACTIVITY_KIND_KERNEL", ON_GPU "demangledName, shortName", 8, ""},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", ON_GPU "copyKind", 7, ""},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", ON_GPU "graphId", 7, ""},
    {"CUPTI_ACTIVITY_KIND_RUNTIME", "start, end, globalTid, correlationId", 4, ""},
    {"NVTX_EVENTS", "start, end, globalTid, text, textId, eventType", 5, ", 59"},
    {"StringIds", "id, value", 2, ""},
    {"TARGET_INFO_CUDA_DEVICE", "pid, cudaId, gpuId", 3, ""},
    {"TARGET_INFO_GPU", "id, name, busLocation, uuid", 4, ""},
};

/* The first byte chooses what the second stands for. */
static void write_cell(struct jm_text *sql, const uint8_t *cell)
{
    static const char *const operations[] = {
        "", "* 2000000", "<< 24", "* -1", "+ 9223372036854775552", "|| ' name'", "+ 0.5", "+ NULL"};
    jm_text_printf(sql, "%d %s", cell[1], operations[cell[0] % JM_COUNT_OF(operations)]);
}

static void write_database(const char *path, const uint8_t *bytes, const uint8_t *end)
{
    struct jm_text sql = {0};
    jm_text_add(&sql,
                "PRAGMA synchronous = OFF; BEGIN; CREATE TABLE TARGET_INFO_SESSION_START_TIME "
                "AS SELECT 1767348000000000000 AS utcEpochNs;");
    for (size_t i = 0; i < JM_COUNT_OF(tables); i++)
        jm_text_printf(&sql, "CREATE TABLE %s (%s);", tables[i].name, tables[i].columns);
    while (bytes < end) {
        const struct table *table = &tables[*bytes++ % JM_COUNT_OF(tables)];
        if ((size_t)(end - bytes) < 2 * table->count)
            break;
        jm_text_printf(&sql, "INSERT INTO %s VALUES (", table->name);
        for (size_t i = 0; i < table->count; i++, bytes += 2) {
            jm_text_add(&sql, i > 0 ? ", " : "");
            write_cell(&sql, bytes);
        }
        jm_text_printf(&sql, "%s);", table->rest);
    }
    jm_text_add(&sql, "COMMIT;");
    sqlite3 *database;
    if (sqlite3_open(path, &database) != SQLITE_OK ||
        sqlite3_exec(database, jm_text_string(&sql), NULL, NULL, NULL) != SQLITE_OK)
        abort();
    sqlite3_close(database);
    jm_text_free(&sql);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static char path[4096];
    struct jm_marks marks;
    if (!*path)
        jm_format_into(path, sizeof path, "%s/input.sqlite", sim_directory());
    write_database(path, bytes, bytes + length);
    if (jm_marks_read(&marks, path, fuzz_dated_log(), (struct jm_progress){0}) == 0)
        fuzz_analyse(fuzz_dated_log(), &marks);
    jm_marks_free(&marks);
    remove(path);
    return 0;
}
