/* POSIX's extended regular expressions, by PCRE2. The two differ in a few signs, which are
 * rewritten so that a pattern means what it does with glibc. */
#define PCRE2_CODE_UNIT_WIDTH 8

#include <ctype.h>
#include <pcre2.h>
#include <stdlib.h>

#include "base/heap.h"
#include "os/os.h"

struct regex {
    pcre2_code *code;
    pcre2_match_data *match;
};

/* Copies a set such as [^]a\[:digit:]], in which a backslash is plain. Returns what follows it. */
static const char *rewrite_set(struct text *out, const char *at)
{
    size_t opening = at[1] == '^' ? 2 : 1;
    text_append_bytes(out, at, opening);
    at += opening;
    for (const char *first = at; *at && (*at != ']' || at == first);) {
        const char *class_end = string_starts_with(at, "[:") ? strstr(at + 2, ":]") : NULL;
        size_t size = class_end ? (size_t)(class_end + 2 - at) : 1;
        text_append(out, !class_end && strchr("\\[]:.=", *at) ? "\\" : "");
        text_append_bytes(out, at, size);
        at += size;
    }
    text_append(out, *at ? "]" : "");
    return at + (*at != '\0');
}

/* Rewrites a backslash and the sign after it. PCRE2 has a meaning for most letters. */
static const char *rewrite_escape(struct text *out, const char *at)
{
    if (at[1] == '<' || at[1] == '>')
        text_append(out, at[1] == '<' ? "\\b(?=\\w)" : "\\b(?<=\\w)");
    else if (at[1] == '`' || at[1] == '\'')
        text_append(out, at[1] == '`' ? "^" : "$");
    else if (isalpha((unsigned char)at[1]) && !strchr("wWsSbB", at[1]))
        text_append_bytes(out, at + 1, 1);
    else
        text_append_bytes(out, at, at[1] ? 2 : 1);
    return at + (at[1] ? 2 : 1);
}

/* Rewrites a run of *, + and ?. To POSIX, each repeats all that is before it; to PCRE2, a+? and
 * a*+ are other ways to search, and (? and (* start commands. */
static const char *rewrite_repeats(struct text *out, const char *at, bool starts_group)
{
    size_t count = strspn(at, "*+?");
    bool are_alike = strspn(at, (char[]){at[0], '\0'}) == count;
    text_format(out, "%s%c", starts_group ? "?:" : "", are_alike ? at[0] : '*');
    return at + count;
}

static char *rewrite(const char *at)
{
    struct text out = {0};
    size_t depth = 0;
    for (bool starts_group = false; *at;) {
        char sign = *at;
        if (sign == '[') {
            at = rewrite_set(&out, at);
        } else if (sign == '\\') {
            at = rewrite_escape(&out, at);
        } else if (strchr("*+?", sign)) {
            at = rewrite_repeats(&out, at, starts_group);
        } else {
            text_append(&out, sign == ')' && depth == 0 ? "\\" : "");
            text_append_bytes(&out, at++, 1);
            text_append(&out, sign == '{' && *at == ',' ? "0" : "");
            depth += sign == '(';
            depth -= sign == ')' && depth > 0;
        }
        starts_group = sign == '(';
    }
    return text_release(&out);
}

struct regex *regex_create(const char *text, char *cause, size_t cause_size)
{
    const uint32_t options =
        PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_UCP | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY;
    char *rewritten = rewrite(text);
    int status;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)rewritten, PCRE2_ZERO_TERMINATED, options, &status,
                                     &offset, NULL);
    free(rewritten);
    if (!code) {
        pcre2_get_error_message(status, (PCRE2_UCHAR *)cause, cause_size);
        return NULL;
    }
    struct regex *regex = HEAP_NEW(struct regex);
    regex->code = code;
    while (!(regex->match = pcre2_match_data_create(1, NULL)))
        heap_make_room();
    return regex;
}

bool regex_matches(struct regex *regex, const char *string)
{
    return pcre2_match(regex->code, (PCRE2_SPTR)string, PCRE2_ZERO_TERMINATED, 0, 0, regex->match,
                       NULL) >= 0;
}

void regex_destroy(struct regex *regex)
{
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
    free(regex);
}
