/* An R expression as one short line. Signal-safe.
 *
 * The parser keeps parentheses in the tree, so no precedence is needed. Whatever is too deep, too
 * long or not simple is written as "...". */
#include "base/macros.h"
#include "rstack/r_reader.h"

#include "base/guest.h"

enum { DEPTH_LIMIT = 6, DECIMALS_LIMIT = 9, DIGITS_LIMIT = 24 };

struct writer {
    const struct memory *memory;
    char *text;
    size_t size;
};

static bool is_full(const struct writer *out)
{
    return out->size == R_CALL_LIMIT;
}

static void put_span(struct writer *out, struct span span)
{
    size_t size = MIN(span.size, R_CALL_LIMIT - out->size);
    memcpy(out->text + out->size, span.bytes, size);
    out->size += size;
}

static void put(struct writer *out, const char *string)
{
    put_span(out, (struct span){string, strlen(string)});
}

static void put_string(struct writer *out, struct span text)
{
    static const char special[] = {'"', '\\', '\n', '\r', '\t'};
    static const char *const escapes[] = {"\\\"", "\\\\", "\\n", "\\r", "\\t"};
    put(out, "\"");
    for (size_t i = 0; i < text.size && !is_full(out); i++) {
        const char *found = memchr(special, text.bytes[i], sizeof special);
        if (found)
            put(out, escapes[found - special]);
        else
            put_span(out, (struct span){text.bytes + i, 1});
    }
    put(out, "\"");
}

/* Only a number that a few decimals give exactly. */
static void put_number(struct writer *out, double number)
{
    double magnitude = number < 0 ? -number : number;
    double scale = 1;
    for (int decimals = 0; decimals <= DECIMALS_LIMIT && magnitude < 1e9; decimals++) {
        uint64_t digits =
            (uint64_t)(magnitude * scale + 0.5); /* NOLINT(bugprone-incorrect-roundings) */
        if ((double)digits / scale == magnitude) {
            char text[DIGITS_LIMIT] = {0};
            char *at = text + DIGITS_LIMIT - 1;
            for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
                if (place == decimals && place > 0)
                    *--at = '.';
                *--at = (char)('0' + digits % 10);
            }
            put(out, number < 0 ? "-" : "");
            put(out, at);
            return;
        }
        scale *= 10;
    }
    put(out, "...");
}

static void put_constant(struct writer *out, r_object object)
{
    const struct memory *memory = out->memory;
    enum r_type type = r_type_of(memory, object);
    bool is_vector =
        type == R_LOGICALS || type == R_INTEGERS || type == R_REALS || type == R_STRINGS;
    double real = 0;
    if (!is_vector || r_length(memory, object, type) != 1) {
        put(out, type == R_NIL && object ? "NULL" : "...");
    } else if (type == R_STRINGS) {
        struct span text = r_text(memory, object);
        if (span_equals(text, "NA"))
            put(out, "NA");
        else
            put_string(out, text);
    } else if (type == R_REALS) {
        memory_copy(memory, object + R_DATA_OFFSET, &real, sizeof real);
        put_number(out, real);
    } else {
        int32_t value = memory_int(memory, object + R_DATA_OFFSET);
        if (value == INT32_MIN || type == R_LOGICALS) {
            put(out, value == INT32_MIN ? "NA" : value ? "TRUE" : "FALSE");
            return;
        }
        put_number(out, value);
        put(out, "L");
    }
}

static void put_expression(struct writer *out, r_object expression, int depth);

static void put_arguments(struct writer *out, r_object cell, int depth)
{
    const struct memory *memory = out->memory;
    for (const char *comma = ""; r_type_of(memory, cell) == R_PAIRLIST && !is_full(out);
         comma = ", ") {
        struct span tag = r_text(memory, r_tag(memory, cell));
        put(out, comma);
        put_span(out, tag);
        put(out, tag.size > 0 ? " = " : "");
        put_expression(out, r_car(memory, cell), depth);
        cell = r_cdr(memory, cell);
    }
}

/* In a form, a digit is that argument, * is the arguments after the first, and # is the name. The
 * first form that has the name and allows the number of arguments is used. */
static const struct form {
    const char *names;
    size_t arguments; /* 0 for any number */
    const char *text;
} forms[] = {
    {"+ - ! ~", 1, "#1"},
    {"$ @ :: ::: : ^", 2, "1#2"},
    {"+ - * / < > <= >= == != & && | || <- <<- = ~ %*", 2, "1 # 2"},
    {"(", 1, "(1)"},
    {"{", 0, "{ ... }"},
    {"[", 0, "1[*]"},
    {"[[", 0, "1[[*]]"},
    {"if while", 0, "# (1) ..."},
    {"for", 0, "for (1 in 2) ..."},
    {"repeat function", 0, "# ..."},
};

static const struct form *find_form(const struct memory *memory, struct span name, r_object cell)
{
    size_t count = 0;
    for (; r_type_of(memory, cell) == R_PAIRLIST && count < 3; cell = r_cdr(memory, cell))
        count++;
    char word[16] = {0};
    memcpy(word, name.bytes, MIN(name.size, sizeof word - 1));
    for (size_t i = 0; name.size > 0 && i < COUNT_OF(forms); i++)
        if (string_in_words(word, forms[i].names) &&
            (!forms[i].arguments || forms[i].arguments == count))
            return &forms[i];
    return NULL;
}

static void put_call(struct writer *out, r_object call, int depth)
{
    const struct memory *memory = out->memory;
    r_object head = r_car(memory, call);
    r_object arguments = r_cdr(memory, call);
    const struct form *form = find_form(memory, r_text(memory, head), arguments);
    if (!form) {
        put_expression(out, head, depth);
        put(out, "(");
        put_arguments(out, arguments, depth);
        put(out, ")");
    }
    for (const char *at = form ? form->text : ""; *at; at++) {
        if (*at == '1' || *at == '2')
            put_expression(out, r_car(memory, *at == '1' ? arguments : r_cdr(memory, arguments)),
                           depth);
        else if (*at == '*')
            put_arguments(out, r_cdr(memory, arguments), depth);
        else
            put_span(out, *at == '#' ? r_text(memory, head) : (struct span){at, 1});
    }
}

static bool needs_quotes(struct span name)
{
    for (size_t i = 0; i < name.size; i++) {
        char letter = (char)(name.bytes[i] | ' ');
        bool is_inner = (name.bytes[i] >= '0' && name.bytes[i] <= '9') || name.bytes[i] == '_';
        if (!(letter >= 'a' && letter <= 'z') && name.bytes[i] != '.' && !(name.bytes[i] & 0x80) &&
            !(is_inner && i > 0))
            return true;
    }
    return false;
}

static void put_expression(struct writer *out, r_object expression, int depth)
{
    enum r_type type = r_type_of(out->memory, expression);
    if (type == R_SYMBOL) {
        struct span name = r_text(out->memory, expression);
        put(out, needs_quotes(name) ? "`" : "");
        put_span(out, name);
        put(out, needs_quotes(name) ? "`" : "");
    } else if (type == R_CALL && depth < DEPTH_LIMIT && !is_full(out)) {
        put_call(out, expression, depth + 1);
    } else {
        put_constant(out, expression);
    }
}

size_t r_deparse(const struct memory *memory, r_object expression, char text[R_CALL_LIMIT])
{
    struct writer out = {memory};
    out.text = text;
    put_expression(&out, expression, 0);
    if (!is_full(&out))
        return out.size;
    /* The cut must not fall inside a character. */
    for (out.size -= strlen("..."); out.size > 0 && (text[out.size] & 0xc0) == 0x80;)
        out.size--;
    put(&out, "...");
    return out.size;
}
