#include "result/kernel_names.h"

#include "base/number.h"
#include "base/thread.h"
#include "base/utf8.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* A name leaves room for the figures in a terminal. Template arguments this short are kept. */
enum { WIDEST_NAME = 56, WIDEST_ARGUMENTS = 20 };

static bool is_mangled(const struct jm_result_kernel *row)
{
    return !row->demangled && jm_starts_with(row->name, "_Z");
}

void jm_kernels_demangle(struct jm_result_kernels *kernels, jm_demangle_fn *demangle, void *arg)
{
    struct jm_kernel_rows *rows = &kernels->lists[JM_KERNELS];
    for (struct jm_result_kernel *row = rows->at; row < JM_END(*rows); row++) {
        struct jm_text name = {0};
        if (is_mangled(row) && demangle(arg, row->name, &name))
            row->demangled = jm_text_take(&name);
        jm_text_free(&name);
    }
}

static bool demangle_with(void *function, const char *symbol, struct jm_text *name)
{
    char *(*demangle)(const char *symbol, char *buffer, size_t *length, int *status);
    int status;
    memcpy(&demangle, &function, sizeof demangle);
    char *text = demangle(symbol, NULL, NULL, &status);
    jm_text_add(name, text ? text : "");
    free(text);
    return name->length > 0;
}

struct demangling {
    struct jm_result_kernels *kernels;
    void *function;
};

static void *demangle_all(void *arg)
{
    const struct demangling *demangling = arg;
    jm_kernels_demangle(demangling->kernels, demangle_with, demangling->function);
    return NULL;
}

void jm_kernels_demangle_own(struct jm_result_kernels *kernels)
{
    bool is_needed = false;
    for (size_t i = 0; i < kernels->lists[JM_KERNELS].count; i++)
        is_needed |= is_mangled(&kernels->lists[JM_KERNELS].at[i]);
    if (!is_needed)
        return;
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
    struct demangling demangling = {kernels,
                                    dlsym(library ? library : RTLD_DEFAULT, "__cxa_demangle")};
    pthread_t thread;
    /* It takes some 100 kB of stack for a long symbol, which the host's thread may not have. */
    if (demangling.function &&
        jm_thread_start(&thread, JM_THREAD_NAME, demangle_all, &demangling) == 0)
        pthread_join(thread, NULL);
    if (library)
        dlclose(library);
}

struct word {
    const char *at;
    size_t length;
};

static size_t identifier_length(const char *text)
{
    size_t length = 0;
    while (text[length] == '_' || jm_is_digit(text[length]) ||
           (jm_lower(text[length]) >= 'a' && jm_lower(text[length]) <= 'z'))
        length++;
    return length;
}

/* `list` is words with a space after each. One that begins with '*' stands for an ending. */
static bool is_among(struct word word, const char *list)
{
    for (size_t length; *list; list += length + 1) {
        length = strcspn(list, " ");
        size_t star = *list == '*', wanted = length - star;
        if ((star ? word.length >= wanted : word.length == wanted) &&
            memcmp(word.at + word.length - wanted, list + star, wanted) == 0)
            return true;
    }
    return false;
}

/* Without a demangler: the last of the names that a symbol begins with, each after its length. */
static struct word function_of_symbol(const char *symbol)
{
    struct word word = {symbol, strlen(symbol)};
    const char *at = symbol + strlen("_Z"), *end = symbol + word.length;
    bool is_nested = *at == 'N';
    for (at += strspn(at, "NL"); jm_is_digit(*at) && (is_nested || word.at == symbol);) {
        char *name;
        size_t length = strtoul(at, &name, 10);
        if (length == 0 || length > (size_t)(end - name))
            break;
        word = (struct word){name, length};
        at = name + length;
    }
    return word;
}

/* What follows the template arguments at `at`, if there are any and they are closed. */
static const char *after_arguments(const char *at)
{
    size_t depth = 0;
    for (const char *end = at; *at == '<' && *end; end++) {
        depth += *end == '<';
        if (*end == '>' && --depth == 0)
            return end + 1;
    }
    return at;
}

/* The name before its template arguments or parameters. Its length is 0 if this is no C++. */
static struct word function_of(const char *name)
{
    static const char *const unnamed[] = {"(anonymous namespace)::", "<unnamed>::"};
    for (const char *at = name + (jm_starts_with(name, "void ") ? strlen("void ") : 0);;) {
        size_t length = identifier_length(at);
        const char *next = after_arguments(at + length);
        /* A kernel returns void, which cuBLAS spells as std::enable_if<...>::type. */
        if (length > 0 && jm_starts_with(next, "::"))
            at = next + strlen(jm_starts_with(next, "::type ") ? "::type " : "::");
        else if (jm_starts_with(at, unnamed[0]) || jm_starts_with(at, unnamed[1]))
            at += strlen(unnamed[*at == '<']);
        else
            return (struct word){at, strchr("<(", at[length]) ? length : 0};
    }
}

/* These run whatever they are given, so it is their template arguments that say what they do. */
static const char LAUNCHERS[] =
    "*elementwise_kernel elementwise_kernel_with_index reduce_kernel multi_tensor_apply_kernel "
    "Kernel Kernel2 kernel device_kernel _kernel_agent static_kernel "
    "cuda_parallel_launch_local_memory cuda_parallel_launch_constant_memory "
    "cuda_parallel_launch_global_memory ";

/* And these, among the arguments, only wrap the operation or name a type. */
static const char WRAPPERS[] =
    "void bool char short int long unsigned signed float double const true false anonymous "
    "namespace unnamed lambda operator instance Half BFloat16 complex array Array "
    "gpu_kernel_impl gpu_kernel_impl_nocast *UnaryFunctor BinaryFunctor ReduceOp func_wrapper_t "
    "TensorListMetadata TensorListScalarListMetadata ParallelFor ParallelReduce ParallelScan "
    "ParallelForAgent CombinedFunctorReducer enable_sm90_or_later ";

static struct word operation_in(const char *arguments)
{
    for (const char *at = arguments; *at;) {
        struct word word = {at, identifier_length(at)};
        if (word.length > 0 && !jm_is_digit(*at) && !jm_starts_with(at + word.length, "::") &&
            !is_among(word, WRAPPERS))
            return word;
        at += word.length > 0 ? word.length : 1;
    }
    return (struct word){arguments, 0};
}

static void add_arguments(struct jm_text *text, struct word function)
{
    const char *open = function.at + function.length;
    if (*open != '<')
        return;
    struct word inside = {open + 1, strcspn(open + 1, "<>")};
    if (inside.length > WIDEST_ARGUMENTS || inside.at[inside.length] != '>')
        inside = is_among(function, LAUNCHERS) ? operation_in(open) : (struct word){open, 0};
    if (inside.length > 0)
        jm_text_printf(text, "<%.*s>", (int)inside.length, inside.at);
}

/* It is the beginning of a library's long name that says what it does. */
static char *shorten(const char *name)
{
    struct jm_text text = {0};
    bool is_symbol = jm_starts_with(name, "_Z");
    struct word function = is_symbol ? function_of_symbol(name) : function_of(name);
    if (function.length == 0)
        function = (struct word){name, strlen(name)};
    jm_text_write(&text, function.at, function.length);
    add_arguments(&text, function);
    const char *whole = jm_text_string(&text), *cut = whole;
    for (size_t count = 1; *cut && count < WIDEST_NAME; count++)
        jm_utf8_next(&cut);
    if (*cut && cut[1]) {
        jm_text_truncate(&text, (size_t)(cut - whole));
        jm_text_add(&text, "…");
    }
    return jm_text_take(&text);
}

struct named {
    char **name;
    const char *full_name;
};

static int compare_names(const void *first, const void *second)
{
    const struct named *a = first, *b = second;
    int order = strcmp(*a->name, *b->name);
    return order != 0 ? order : strcmp(a->full_name, b->full_name);
}

/* In the order of their full names, so that a kernel has one number on every device. */
static int number_namesakes(struct named *rows, size_t count)
{
    if (strcmp(rows[0].full_name, rows[count - 1].full_name) == 0)
        return 0;
    for (size_t i = 0, number = 0; i < count; i++) {
        number += i == 0 || strcmp(rows[i].full_name, rows[i - 1].full_name) != 0;
        char *numbered = jm_format("%s #%zu", *rows[i].name, number);
        if (!numbered)
            return jm_out_of_memory();
        free(*rows[i].name);
        *rows[i].name = numbered;
    }
    return 0;
}

int jm_kernels_short_names(const struct jm_result_kernels *kernels, jm_strings *names)
{
    const struct jm_kernel_rows *rows = &kernels->lists[JM_KERNELS];
    struct named *order = calloc(rows->count + 1, sizeof *order);
    int status = order ? 0 : jm_out_of_memory();
    *names = (jm_strings){0};
    for (size_t i = 0; i < rows->count && status == 0; i++)
        status = jm_strings_add(names, shorten(jm_kernel_full_name(&rows->at[i])));
    for (size_t i = 0; i < rows->count && status == 0; i++)
        order[i] = (struct named){&names->at[i], jm_kernel_full_name(&rows->at[i])};
    if (status == 0)
        qsort(order, rows->count, sizeof *order, compare_names);
    for (size_t first = 0, end = 0; first < rows->count && status == 0; first = end) {
        while (end < rows->count && strcmp(*order[end].name, *order[first].name) == 0)
            end++;
        status = number_namesakes(&order[first], end - first);
    }
    free(order);
    return status;
}

const char *jm_kernel_short_name(const struct jm_result_kernels *kernels, const jm_strings *names,
                                 const char *channel, const char *name)
{
    const struct jm_kernel_rows *rows = &kernels->lists[JM_KERNELS];
    const struct jm_result_kernel *row = jm_kernel_find(rows, channel, name);
    return row && (size_t)(row - rows->at) < names->count ? names->at[row - rows->at] : name;
}
