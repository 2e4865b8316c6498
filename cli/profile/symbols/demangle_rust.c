/* The grammar of v0 is in the rustc book, under "Symbol Mangling". A function here reads the
 * production of its name, and prints it as Rust source would have it. */
#include "cli/profile/symbols/demangle_rust.h"

#include "base/number.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Back references let a short symbol stand for an endless name, so the work is limited. */
enum { DEEPEST = 200, MOST_STEPS = 20000, LONGEST_NAME = 65536 };

struct parser {
    const char *symbol; /* after "_R" */
    size_t at, length;
    struct jm_text *name;
    int muted, depth, steps;
    uint64_t bound_lifetimes;
    bool failed;
};

struct identifier {
    const char *text;
    size_t length;
    bool is_punycode;
};

static void put_some(struct parser *parser, const char *text, size_t length)
{
    parser->failed |= parser->name->length > LONGEST_NAME;
    if (!parser->muted && !parser->failed)
        jm_text_write(parser->name, text, length);
}

static void put(struct parser *parser, const char *text)
{
    put_some(parser, text, strlen(text));
}

static void put_number(struct parser *parser, uint64_t number)
{
    char digits[24];
    jm_format_into(digits, sizeof digits, "%" PRIu64, number);
    put(parser, digits);
}

static char next(struct parser *parser)
{
    parser->failed |= parser->at >= parser->length;
    if (parser->failed)
        return '\0';
    return parser->symbol[parser->at++];
}

static bool accept(struct parser *parser, char wanted)
{
    bool is_there = !parser->failed && parser->symbol[parser->at] == wanted;
    parser->at += is_there;
    return is_there;
}

/* For the lists that end in E. Prints the separator before every item but the first. */
static bool has_item(struct parser *parser, size_t index, const char *separator)
{
    if (parser->failed || accept(parser, 'E'))
        return false;
    put(parser, index > 0 ? separator : "");
    return true;
}

static uint64_t base62(struct parser *parser)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (accept(parser, '_'))
        return 0;
    uint64_t value = 0;
    while (!parser->failed && !accept(parser, '_')) {
        const char *digit = memchr(digits, next(parser), sizeof digits - 1);
        parser->failed |= !digit;
        value = value * 62 + (digit ? (uint64_t)(digit - digits) : 0);
    }
    return value + 1;
}

static uint64_t tagged_number(struct parser *parser, char tag)
{
    return accept(parser, tag) ? base62(parser) + 1 : 0;
}

static struct identifier identifier(struct parser *parser)
{
    struct identifier word = {"", 0, accept(parser, 'u')};
    size_t length = 0;
    parser->failed |= !jm_is_digit(parser->symbol[parser->at]);
    if (!accept(parser, '0')) {
        while (!parser->failed && jm_is_digit(parser->symbol[parser->at]) &&
               length <= parser->length)
            length = 10 * length + (size_t)(next(parser) - '0');
    }
    accept(parser, '_');
    parser->failed |= length > parser->length - parser->at;
    if (!parser->failed) {
        word.text = parser->symbol + parser->at;
        word.length = length;
        parser->at += length;
    }
    return word;
}

/* A name that is not ASCII stays encoded, in the form that the rustc book allows for that. */
static void put_identifier(struct parser *parser, struct identifier word)
{
    put(parser, word.is_punycode ? "punycode{" : "");
    put_some(parser, word.text, word.length);
    put(parser, word.is_punycode ? "}" : "");
}

static void put_lifetime(struct parser *parser, uint64_t index)
{
    uint64_t depth = parser->bound_lifetimes - index;
    put(parser, "'");
    if (index == 0 || index > parser->bound_lifetimes || depth >= 26)
        put(parser, "_");
    else
        put_some(parser, &"abcdefghijklmnopqrstuvwxyz"[depth], 1);
}

static void binder(struct parser *parser)
{
    uint64_t count = tagged_number(parser, 'G');
    parser->failed |= count > DEEPEST;
    for (uint64_t i = 0; i < count && !parser->failed; i++) {
        put(parser, i == 0 ? "for<" : ", ");
        parser->bound_lifetimes++;
        put_lifetime(parser, 1);
    }
    put(parser, count > 0 ? "> " : "");
}

/* NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and `descend` limits the depth. */

/* A trait's path leaves its list of arguments open, for the associated types that may follow. */
enum production { VALUE_PATH, TYPE_PATH, TRAIT_PATH, TYPE, CONSTANT };

/* Returns whether a list was left open. */
static bool descend(struct parser *parser, enum production production);

static void nested_path(struct parser *parser, enum production production)
{
    char space = next(parser);
    descend(parser, production);
    uint64_t number = tagged_number(parser, 's');
    struct identifier word = identifier(parser);
    if (space < 'A' || space > 'Z') {
        put(parser, word.length > 0 ? "::" : "");
        put_identifier(parser, word);
        return;
    }
    put(parser, "::{");
    put(parser, space == 'C' ? "closure" : space == 'S' ? "shim" : (char[]){space, '\0'});
    put(parser, word.length > 0 ? ":" : "");
    put_identifier(parser, word);
    put(parser, "#");
    put_number(parser, number);
    put(parser, "}");
}

static bool path(struct parser *parser, enum production production)
{
    enum production inner = production == VALUE_PATH ? VALUE_PATH : TYPE_PATH;
    char tag = next(parser);
    if (tag == 'C') {
        tagged_number(parser, 's');
        put_identifier(parser, identifier(parser));
    } else if (tag == 'N') {
        nested_path(parser, inner);
    } else if (tag == 'M' || tag == 'X' || tag == 'Y') {
        if (tag != 'Y') { /* where the impl is written, which a reader does not need */
            tagged_number(parser, 's');
            parser->muted++;
            descend(parser, TYPE_PATH);
            parser->muted--;
        }
        put(parser, "<");
        descend(parser, TYPE);
        if (tag != 'M') {
            put(parser, " as ");
            descend(parser, TYPE_PATH);
        }
        put(parser, ">");
    } else if (tag == 'I') {
        descend(parser, inner);
        put(parser, production == VALUE_PATH ? "::<" : "<");
        for (size_t i = 0; has_item(parser, i, ", "); i++) {
            if (accept(parser, 'L'))
                put_lifetime(parser, base62(parser));
            else
                descend(parser, accept(parser, 'K') ? CONSTANT : TYPE);
        }
        put(parser, production == TRAIT_PATH ? "" : ">");
    } else {
        parser->failed = true;
    }
    return tag == 'I' && production == TRAIT_PATH;
}

static void function_type(struct parser *parser)
{
    binder(parser);
    put(parser, accept(parser, 'U') ? "unsafe " : "");
    if (accept(parser, 'K')) {
        put(parser, "extern \"");
        put_identifier(parser, accept(parser, 'C') ? (struct identifier){"C", 1, false}
                                                   : identifier(parser));
        put(parser, "\" ");
    }
    put(parser, "fn(");
    for (size_t i = 0; has_item(parser, i, ", "); i++)
        descend(parser, TYPE);
    put(parser, ")");
    if (!accept(parser, 'u')) {
        put(parser, " -> ");
        descend(parser, TYPE);
    }
}

static void dyn_type(struct parser *parser)
{
    uint64_t outer_lifetimes = parser->bound_lifetimes;
    put(parser, "dyn ");
    binder(parser);
    for (size_t i = 0; has_item(parser, i, " + "); i++) {
        bool is_open = descend(parser, TRAIT_PATH);
        for (; accept(parser, 'p'); is_open = true) {
            put(parser, is_open ? ", " : "<");
            put_identifier(parser, identifier(parser));
            put(parser, " = ");
            descend(parser, TYPE);
        }
        put(parser, is_open ? ">" : "");
    }
    parser->bound_lifetimes = outer_lifetimes;
    parser->failed |= !accept(parser, 'L');
    uint64_t lifetime = base62(parser);
    if (lifetime != 0) {
        put(parser, " + ");
        put_lifetime(parser, lifetime);
    }
}

static void type(struct parser *parser)
{
    static const char *const basic[26] = {"i8",   "bool",  "char",  "f64", "str", "f32", NULL,
                                          "u8",   "isize", "usize", NULL,  "i32", "u32", "i128",
                                          "u128", "_",     NULL,    NULL,  "i16", "u16", "()",
                                          "...",  NULL,    "i64",   "u64", "!"};
    uint64_t outer_lifetimes = parser->bound_lifetimes;
    char tag = next(parser);
    if (tag >= 'a' && tag <= 'z' && basic[tag - 'a']) {
        put(parser, basic[tag - 'a']);
    } else if (tag == 'R' || tag == 'Q') {
        put(parser, "&");
        uint64_t lifetime = accept(parser, 'L') ? base62(parser) : 0;
        if (lifetime != 0) {
            put_lifetime(parser, lifetime);
            put(parser, " ");
        }
        put(parser, tag == 'Q' ? "mut " : "");
        descend(parser, TYPE);
    } else if (tag == 'P' || tag == 'O') {
        put(parser, tag == 'P' ? "*const " : "*mut ");
        descend(parser, TYPE);
    } else if (tag == 'A' || tag == 'S') {
        put(parser, "[");
        descend(parser, TYPE);
        if (tag == 'A') {
            put(parser, "; ");
            descend(parser, CONSTANT);
        }
        put(parser, "]");
    } else if (tag == 'T') {
        size_t count = 0;
        for (put(parser, "("); has_item(parser, count, ", "); count++)
            descend(parser, TYPE);
        put(parser, count == 1 ? ",)" : ")");
    } else if (tag == 'F') {
        function_type(parser);
    } else if (tag == 'D') {
        dyn_type(parser);
    } else if (!parser->failed) {
        parser->at--;
        descend(parser, TYPE_PATH);
    }
    parser->bound_lifetimes = outer_lifetimes;
}

/* Integers, bool and char, which is all that stable Rust allows. */
static void constant(struct parser *parser)
{
    char tag = next(parser);
    if (tag == 'p') {
        put(parser, "_");
        return;
    }
    parser->failed |= !strchr("abchijlmnostxy", tag);
    put(parser, accept(parser, 'n') ? "-" : "");
    const char *digits = parser->symbol + parser->at;
    size_t length = strspn(digits, "0123456789abcdef");
    uint64_t value = length > 0 ? strtoull(digits, NULL, 16) : 0;
    parser->at += length;
    parser->failed |= !accept(parser, '_');
    if (length > 2 * sizeof value) {
        put(parser, "0x");
        put_some(parser, digits, length);
    } else if (tag == 'b') {
        put(parser, value ? "true" : "false");
    } else if (tag == 'c' && value >= ' ' && value <= '~') {
        put(parser, (char[]){'\'', (char)value, '\'', '\0'});
    } else {
        put_number(parser, value);
    }
}

static bool descend(struct parser *parser, enum production production)
{
    parser->failed |= parser->depth >= DEEPEST || ++parser->steps > MOST_STEPS;
    if (parser->failed)
        return false;
    bool is_open = false;
    size_t start = parser->at;
    parser->depth++;
    if (accept(parser, 'B')) {
        uint64_t earlier = base62(parser);
        size_t after = parser->at;
        parser->failed |= earlier >= start;
        if (!parser->failed && !parser->muted) {
            parser->at = (size_t)earlier;
            is_open = descend(parser, production);
            parser->at = after;
        }
    } else if (production == TYPE) {
        type(parser);
    } else if (production == CONSTANT) {
        constant(parser);
    } else {
        is_open = path(parser, production);
    }
    parser->depth--;
    return is_open;
}

/* NOLINTEND(misc-no-recursion) */

static bool demangle_v0(const char *symbol, struct jm_text *name)
{
    struct parser parser = {.symbol = symbol, .length = strlen(symbol), .name = name};
    descend(&parser, VALUE_PATH);
    if (symbol[parser.at] >= 'A' && symbol[parser.at] <= 'Z') { /* the crate that instantiated it */
        parser.muted++;
        descend(&parser, VALUE_PATH);
    }
    return !parser.failed && (symbol[parser.at] == '\0' || symbol[parser.at] == '.');
}

/* Such as $LT$ or $u7b$. Returns its length, or 0 if it is none. */
static size_t put_escape(const char *text, size_t most, struct jm_text *name)
{
    static const char *const escapes[] = {"@$SP$", "*$BP$", "&$RF$", "<$LT$",
                                          ">$GT$", "($LP$", ")$RP$", ",$C$"};
    for (size_t i = 0; i < sizeof escapes / sizeof *escapes; i++) {
        if (strlen(escapes[i] + 1) <= most && jm_starts_with(text, escapes[i] + 1)) {
            jm_text_write(name, escapes[i], 1);
            return strlen(escapes[i] + 1);
        }
    }
    size_t digits = text[1] == 'u' ? strspn(text + 2, "0123456789abcdef") : 0;
    if (digits == 0 || digits > 5 || digits + 3 > most || text[2 + digits] != '$')
        return 0;
    uint32_t character = (uint32_t)strtoul(text + 2, NULL, 16);
    if (character < ' ')
        return 0;
    jm_utf8_add(name, character);
    return digits + 3;
}

static void put_legacy_word(const char *text, size_t length, struct jm_text *name)
{
    for (size_t at = jm_starts_with(text, "_$"); at < length;) {
        size_t escape = text[at] == '$' ? put_escape(text + at, length - at, name) : 0;
        if (escape > 0) {
            at += escape;
        } else if (at + 1 < length && jm_starts_with(text + at, "..")) {
            jm_text_add(name, "::");
            at += 2;
        } else {
            jm_text_write(name, text + at++, 1);
        }
    }
}

/* Words, each after its length. The last is "h" and a hash of 16 digits, and E follows it. */
static bool demangle_legacy(const char *symbol, struct jm_text *name)
{
    const char *end = symbol + strlen(symbol);
    for (const char *at = symbol; jm_is_digit(*at);) {
        uint64_t length;
        const char *word = jm_scan_u64(at, &length);
        if (!word || length >= (uint64_t)(end - word))
            return false;
        if (word[length] == 'E')
            return at != symbol && length == 17 && word[0] == 'h' &&
                   strspn(word + 1, "0123456789abcdef") == 16 &&
                   (word[length + 1] == '\0' || word[length + 1] == '.');
        jm_text_add(name, at != symbol ? "::" : "");
        put_legacy_word(word, (size_t)length, name);
        at = word + length;
    }
    return false;
}

bool cli_demangle_rust(const char *symbol, struct jm_text *name)
{
    size_t before = name->length;
    return ((jm_starts_with(symbol, "_R") && demangle_v0(symbol + 2, name)) ||
            (jm_starts_with(symbol, "_ZN") && demangle_legacy(symbol + 3, name))) &&
           name->length > before;
}
