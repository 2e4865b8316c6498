#include "cli/profile/symbols/demangle.h"

#include "cli/profile/symbols/demangle_rust.h"

#include <stdlib.h>
#include <string.h>

/* Compilers write Fortran's names in lower case, which leaves the capitals to them. */
static size_t fortran_name_length(const char *text)
{
    return strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_");
}

/* __module_MOD_procedure. A submodule is "module.submodule". */
static bool demangle_gfortran(const char *symbol, struct jm_text *name)
{
    const char *mark = jm_starts_with(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;
    if (!mark || symbol[2] < 'a' || symbol[2] > 'z' || fortran_name_length(mark + 5) == 0)
        return false;
    jm_text_printf(name, "%.*s::%s", (int)(mark - symbol - 2), symbol + 2, mark + 5);
    return true;
}

/* module_mp_procedure_ */
static bool demangle_intel(const char *symbol, struct jm_text *name)
{
    size_t length = fortran_name_length(symbol);
    const char *mark = strstr(symbol, "_mp_");
    if (!mark || symbol[0] == '_' || mark + 5 >= symbol + length || symbol[length - 1] != '_' ||
        (symbol[length] != '\0' && symbol[length] != '.'))
        return false;
    jm_text_printf(name, "%.*s::%.*s%s", (int)(mark - symbol), symbol,
                   (int)(symbol + length - 1 - (mark + 4)), mark + 4, symbol + length);
    return true;
}

/* _Q, then M for a module, S for a submodule and F for a host, and last P for the procedure. */
static bool demangle_flang(const char *symbol, struct jm_text *name)
{
    if (!jm_starts_with(symbol, "_Q"))
        return false;
    for (const char *at = symbol + 2; *at && strchr("MSFP", *at);) {
        size_t length = fortran_name_length(at + 1);
        if (*at == 'P') {
            jm_text_add(name, at + 1);
            return length > 0 && (at[1 + length] == '\0' || at[1 + length] == '.');
        }
        if (length > 0)
            jm_text_printf(name, "%.*s::", (int)length, at + 1);
        at += 1 + length;
    }
    return false;
}

static bool demangle_bare(struct cli_cxx_demangler *cxx, const char *symbol, struct jm_text *name)
{
    /* Rust comes before C++, since its older symbols are valid C++ ones too. */
    static bool (*const languages[])(const char *, struct jm_text *) = {
        cli_demangle_rust, demangle_gfortran, demangle_flang};
    size_t before = name->length;
    for (size_t i = 0; i < sizeof languages / sizeof *languages; i++) {
        if (languages[i](symbol, name))
            return true;
        jm_text_truncate(name, before);
    }
    return jm_starts_with(symbol, "_Z") ? cli_demangle_cxx(cxx, symbol, name)
                                        : demangle_intel(symbol, name);
}

void cli_demangle(struct cli_cxx_demangler *cxx, const char *symbol, struct jm_text *name)
{
    size_t length = strcspn(symbol, "@");
    char *bare = strndup(symbol, length);
    name->failed |= !bare;
    jm_text_add(name, bare && demangle_bare(cxx, bare, name) ? symbol + length : symbol);
    free(bare);
}
