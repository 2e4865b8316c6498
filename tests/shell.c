#include "shell.h"

#include <limits.h>
#include <sys/wait.h>
#include <unistd.h>

struct shell_output shell_output;

static char directory[128];
static json_t *document;

const char *shell_new_directory(void)
{
    jm_format_into(directory, sizeof directory, "%s", sim_directory());
    return directory;
}

const char *here(const char *name)
{
    return sim_path(directory, "%s", name);
}

const char *contents_of(const char *name)
{
    static char *contents;
    free(contents);
    assert_int_equal(access(here(name), R_OK), 0);
    return contents = sim_read(here(name));
}

int shell(const char *format, ...)
{
    struct jm_text script = {0};
    va_list args;
    int status;
    jm_text_printf(
        &script, "cd %s; PATH='%s':'%s/tests':'%s/examples':$PATH; exec >.out 2>.err </dev/null; ",
        directory, JOULEMARK_BUILD, JOULEMARK_BUILD, JOULEMARK_BUILD);
    va_start(args, format);
    jm_text_vprintf(&script, format, args);
    va_end(args);
    pid_t child = fork();
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", script.bytes, (char *)NULL);
        _exit(99);
    }
    jm_text_free(&script);
    assert_int_equal(waitpid(child, &status, 0), child);
    free(shell_output.out);
    free(shell_output.err);
    shell_output = (struct shell_output){sim_read(here(".out")), sim_read(here(".err"))};
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void shell_needs(const char *program)
{
    shell_new_directory();
    if (shell("command -v %s", program) != 0) {
        print_message("skipped, because there is no %s\n", program);
        skip();
    }
}

void check_shell(int status, int expected, const char *file, int line)
{
    if (status == expected && !strstr(shell_output.err, "Sanitizer"))
        return;
    fprintf(stderr, "exit status %d, not %d:\n%s%s\n", status, expected, shell_output.out,
            shell_output.err);
    _fail(file, line);
}

void load_json(const char *name)
{
    json_error_t error;
    json_decref(document);
    document = json_load_file(here(name), JSON_REJECT_DUPLICATES, &error);
    if (!document)
        fail_msg("%s, line %d: %s", name, error.line, error.text);
}

static json_t *member(json_t *value, const char *key)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(value, i), "name"));
        if (name && strcmp(name, key) == 0)
            return json_array_get(value, i);
    }
    if (json_is_array(value))
        return key[strspn(key, "0123456789")] ? NULL
                                              : json_array_get(value, strtoul(key, NULL, 10));
    return json_object_get(value, key);
}

json_t *json_at(const char *path)
{
    char copy[512];
    json_t *value = document;
    jm_format_into(copy, sizeof copy, "%s", path);
    for (char *rest = copy, *key; *path && (key = strsep(&rest, "/"));)
        value = member(value, key);
    if (!value) {
        json_dumpf(document, stderr, JSON_INDENT(1));
        fail_msg("there is no %s", path);
    }
    return value;
}

double number_at(const char *path)
{
    assert_true(json_is_number(json_at(path)));
    return json_number_value(json_at(path));
}

const char *string_at(const char *path)
{
    assert_true(json_is_string(json_at(path)));
    return json_string_value(json_at(path));
}

struct jm_quantity quantity_at(const char *path)
{
    return (struct jm_quantity){number_at(sim_path(path, "value")),
                                number_at(sim_path(path, "uncertainty")), 0};
}
