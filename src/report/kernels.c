#include "report/kernels.h"

#include "report/kernel_table.h"
#include "report/launches.h"
#include "result/kernel_merge.h"
#include "result/kernel_names.h"

#include <stdlib.h>
#include <string.h>

/* More devices than this share their tables, or a job would print two for each of its cards. */
enum { MOST_DEVICES = 2 };

/* A group or a region shows one kernel for this many rows of a table. */
enum { ROWS_PER_MEMBER = 4 };

struct view {
    const struct jm_result_kernels *kernels;
    const char *channel;
    jm_strings names;
    size_t top, members_top;
    struct jm_kernel_line idle; /* its name is NULL if there is none */
    struct jm_quantity busy;    /* all the kernels' energy, as the device less that row */
    struct jm_kernel_table table;
};

static bool is_listed(const struct view *view, const struct jm_result_kernel *row)
{
    return row->kind != JM_KERNEL_IDLE && strcmp(row->channel, view->channel) == 0;
}

static void start_table(struct view *view, const char *noun)
{
    char heading[96];
    jm_format_into(heading, sizeof heading, "%s on %.60s", noun, view->channel);
    jm_kernel_table_start(&view->table, heading);
}

static void finish_table(struct view *view, const char *topic, struct jm_page *page)
{
    if (view->idle.name)
        jm_kernel_table_line(&view->table, 0, &view->idle);
    jm_page_table(page, topic, &view->table.layout);
}

static int write_kinds(struct view *view, struct jm_page *page)
{
    const struct jm_kernel_rows *rows = &view->kernels->lists[JM_KERNEL_SUMS];
    jm_kernel_lines lines = {0};
    char rest_name[32];
    int status = 0;
    for (const struct jm_result_kernel *row = rows->at; row < JM_END(*rows) && status == 0; row++) {
        struct jm_kernel_line line = jm_kernel_line_of(row, row->name);
        line.kind = NULL;
        status = is_listed(view, row) ? JM_APPEND(lines, line) : 0;
    }
    /* One kind's sum says nothing that the kernels do not. */
    if (lines.count > 1) {
        jm_kernel_lines_select(&lines, JM_KERNEL_KINDS, JM_MISSING, &rest_name);
        start_table(view, "kind");
        for (size_t i = 0; i < lines.count; i++)
            jm_kernel_table_line(&view->table, 0, &lines.at[i]);
        finish_table(view, "kinds", page);
    }
    free(lines.at);
    return status;
}

static struct jm_kernel_line line_at(const struct view *view, size_t place)
{
    return jm_kernel_line_of(&view->kernels->lists[JM_KERNELS].at[place], view->names.at[place]);
}

static int add_group(struct view *view, struct jm_kernel_line line)
{
    const struct jm_result_kernel *group = line.row;
    jm_kernel_lines members = {0};
    char name[48], rest_name[32];
    int status = 0;
    jm_format_into(name, sizeof name, "[%zu kernels that run together]", group->members.count);
    line.name = name;
    jm_kernel_table_line(&view->table, 0, &line);
    for (size_t i = 0; i < group->members.count && status == 0; i++)
        status = JM_APPEND(members, line_at(view, group->members.at[i]));
    jm_kernel_lines_select(&members, view->members_top, group->energy, &rest_name);
    for (size_t i = 0; i < members.count; i++)
        jm_kernel_table_line(&view->table, 1, &members.at[i]);
    free(members.at);
    return status;
}

/* The groups, and the kernels that are in none. Together they have every kernel once. */
static int list_lines(const struct view *view, jm_kernel_lines *lines)
{
    const struct jm_kernel_rows *rows = &view->kernels->lists[JM_KERNELS],
                                *groups = &view->kernels->lists[JM_KERNEL_GROUPS];
    bool *is_grouped = calloc(rows->count + 1, sizeof *is_grouped);
    int status = is_grouped ? 0 : jm_out_of_memory();
    for (const struct jm_result_kernel *group = groups->at; group < JM_END(*groups) && status == 0;
         group++) {
        bool is_new = is_listed(view, group);
        for (size_t i = 0; i < group->members.count; i++)
            is_new &= !is_grouped[group->members.at[i]];
        for (size_t i = 0; i < group->members.count && is_new; i++)
            is_grouped[group->members.at[i]] = true;
        status = is_new ? JM_APPEND(*lines, jm_kernel_line_of(group, group->name)) : 0;
    }
    for (size_t i = 0; i < rows->count && status == 0; i++) {
        if (is_listed(view, &rows->at[i]) && !is_grouped[i])
            status = JM_APPEND(*lines, line_at(view, i));
    }
    free(is_grouped);
    return status;
}

static int write_kernels(struct view *view, struct jm_page *page)
{
    jm_kernel_lines lines = {0};
    char rest_name[32];
    int status = list_lines(view, &lines);
    jm_kernel_lines_select(&lines, view->top, view->busy, &rest_name);
    start_table(view, "kernel");
    for (const struct jm_kernel_line *line = lines.at; line < JM_END(lines) && status == 0;
         line++) {
        if (line->row && line->row->members.count > 0)
            status = add_group(view, *line);
        else
            jm_kernel_table_line(&view->table, 0, line);
    }
    finish_table(view, "kernels", page);
    free(lines.at);
    return status;
}

static int write_device(struct view *view, const char *channel, struct jm_quantity whole,
                        struct jm_page *page)
{
    const struct jm_result_kernel *idle =
        jm_kernel_find(&view->kernels->lists[JM_KERNELS], channel, NULL);
    view->channel = channel;
    view->table.whole_joules = whole.value;
    view->idle = idle ? jm_kernel_line_of(idle, idle->name) : (struct jm_kernel_line){0};
    view->busy = idle ? jm_quantity_rest(whole, idle->energy) : JM_MISSING;
    int status = write_kinds(view, page);
    return status == 0 ? write_kernels(view, page) : status;
}

typedef JM_ARRAY(const char *) device_list;

static int list_devices(const struct jm_kernel_rows *rows, device_list *devices)
{
    for (const struct jm_result_kernel *row = rows->at; row < JM_END(*rows); row++) {
        size_t later = devices->count;
        while (later > 0 && strcmp(devices->at[later - 1], row->channel) != 0)
            later--;
        if (later == 0 && JM_APPEND(*devices, row->channel) != 0)
            return -ENOMEM;
    }
    return 0;
}

static struct jm_quantity energy_of(const struct jm_result *result, const char *channel)
{
    int index = jm_result_find_channel(result, channel);
    return index >= 0 ? result->channels.at[index].energy : JM_MISSING;
}

static int write_together(const struct jm_result *result, const device_list *devices,
                          struct view *view, struct jm_page *page)
{
    struct jm_result_kernels summed = {0};
    struct jm_quantity whole = JM_MISSING;
    char label[32];
    jm_format_into(label, sizeof label, "%zu GPUs", devices->count);
    for (size_t i = 0; i < devices->count; i++)
        whole = jm_quantity_sum(whole, energy_of(result, devices->at[i]));
    view->kernels = &summed;
    int status = jm_kernels_merge(
        &summed, &result->kernels,
        &(struct jm_kernel_mapping){.renamed = &(struct jm_renamed_channel){NULL, label},
                                    .renamed_count = 1});
    if (status == 0 && (status = jm_kernels_short_names(&summed, &view->names)) == 0)
        status = write_device(view, label, whole, page);
    jm_result_kernels_free(&summed);
    view->kernels = NULL;
    view->channel = NULL;
    return status;
}

int jm_kernels_write(const struct jm_result *result, const struct jm_report_options *options,
                     struct jm_page *page)
{
    size_t top = jm_page_top(page, options->top);
    struct view view = {&result->kernels, .top = top,
                        .members_top = top > ROWS_PER_MEMBER ? top / ROWS_PER_MEMBER : 1};
    device_list devices = {0};
    int status = list_devices(&result->kernels.lists[JM_KERNELS], &devices);
    if (status == 0)
        status = devices.count > MOST_DEVICES
                     ? write_together(result, &devices, &view, page)
                     : jm_kernels_short_names(&result->kernels, &view.names);
    for (size_t i = 0; i < devices.count && devices.count <= MOST_DEVICES && status == 0; i++)
        status = write_device(&view, devices.at[i], energy_of(result, devices.at[i]), page);
    free(devices.at);
    jm_strings_free(&view.names);
    struct jm_launch_limits limits = {top - top / 2, options->depth, view.members_top};
    return status == 0 ? jm_launches_write(result, limits, page) : status;
}

void jm_kernels_explain(const struct jm_result *result, struct jm_page *page)
{
    const struct jm_kernel_rows *lists = result->kernels.lists;
    struct jm_text note = {0};
    bool has_energy = false;
    for (size_t i = 0; i < lists[JM_KERNELS].count; i++)
        has_energy |= !jm_is_missing(lists[JM_KERNELS].at[i].energy);
    if (!has_energy)
        return;
    jm_text_add(&note, "A kernel's energy includes its share of the base power, which the GPU "
                       "draws whatever it runs.");
    if (lists[JM_LAUNCHES].count > 0)
        jm_text_add(&note, " A region's energy also includes the pauses between its kernels.");
    if (lists[JM_KERNEL_GROUPS].count > 0)
        jm_text_add(&note, " The sensor cannot tell apart kernels that always run together, so "
                           "their sum is known far better than each of them.");
    jm_page_note(page, JM_NOTE_PLAIN, &note);
}
