/* UTF-8 locales for R under Wine.
 *
 * Wine 8 honours a manifest that asks for the UTF-8 code page, but its C library has no UTF-8
 * locale and picks code page 1252. R is linked with this DLL ahead of the C library, so that it
 * sees what it sees on Windows: any locale of that code page is presented as a UTF-8 one.
 * The C library's headers are not included, since these functions replace some of theirs. */
#include <stddef.h>
#include <stdint.h>

#define IMPORT __declspec(dllimport)
#define EXPORT __declspec(dllexport)

IMPORT unsigned ___lc_codepage_func(void);
IMPORT wchar_t *_wsetlocale(int category, const wchar_t *name);
IMPORT int *_errno(void);
IMPORT int _wcsnicmp(const wchar_t *left, const wchar_t *right, size_t count);

enum { DEFAULT_CODE_PAGE = 1252, ILLEGAL_SEQUENCE = 42, LONGEST_CHARACTER = 4, NAME_SIZE = 1024 };
enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, END_OF_SURROGATES = 0xe000 };
#define INVALID ((size_t)-1)
#define INCOMPLETE ((size_t)-2)

static int is_utf8(void)
{
    return ___lc_codepage_func() == DEFAULT_CODE_PAGE;
}

static size_t invalid(void)
{
    *_errno() = ILLEGAL_SEQUENCE;
    return INVALID;
}

/* Replaces each `from` in `name` with `to`, which is no longer. */
static void replace(wchar_t *name, const wchar_t *from, size_t length, const wchar_t *to)
{
    for (const wchar_t *rest = name; (*name = *rest);) {
        if (_wcsnicmp(rest, from, length) != 0) {
            name++, rest++;
            continue;
        }
        for (const wchar_t *next = to; *next;)
            *name++ = *next++;
        rest += length;
    }
}

/* Returns the length of the character at `bytes`, of which `size` may be read. */
static size_t decode(uint32_t *code, const char *bytes, size_t size)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (size == 0)
        return INCOMPLETE;
    *code = (unsigned char)bytes[0];
    if (*code < 0x80 || !is_utf8())
        return 1;
    if (*code < 0xc2 || *code > 0xf4)
        return invalid();
    size_t length = *code < 0xe0 ? 2 : *code < 0xf0 ? 3 : 4;
    *code &= 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if (i == size)
            return INCOMPLETE;
        if ((bytes[i] & 0xc0) != 0x80)
            return invalid();
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    int is_surrogate = *code >= HIGH_SURROGATE && *code < END_OF_SURROGATES;
    return *code < least[length] || *code > 0x10ffff || is_surrogate ? invalid() : length;
}

static size_t encode(char *bytes, uint32_t code)
{
    if (code < 0x80 || !is_utf8()) {
        bytes[0] = (char)code;
        return code > 0xff ? invalid() : 1;
    }
    if (code >= HIGH_SURROGATE && code < END_OF_SURROGATES)
        return invalid();
    size_t length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(0xff00 >> length | code);
    return length;
}

EXPORT int ___mb_cur_max_func(void)
{
    return is_utf8() ? LONGEST_CHARACTER : 1;
}

/* A character that needs two wchar_t becomes U+FFFD, as it does on Windows. */
EXPORT size_t mbrtowc(wchar_t *wide, const char *bytes, size_t size, void *state)
{
    (void)state;
    uint32_t code = 0;
    size_t length = bytes ? decode(&code, bytes, size) : 0;
    if (length > LONGEST_CHARACTER)
        return length;
    if (wide)
        *wide = code > 0xffff ? 0xfffd : (wchar_t)code;
    return code ? length : 0;
}

EXPORT int mbtowc(wchar_t *wide, const char *bytes, size_t size)
{
    size_t length = mbrtowc(wide, bytes, size, NULL);
    return length > LONGEST_CHARACTER ? -1 : (int)length;
}

EXPORT size_t mbrlen(const char *bytes, size_t size, void *state)
{
    return mbrtowc(NULL, bytes, size, state);
}

EXPORT int mblen(const char *bytes, size_t size)
{
    return mbtowc(NULL, bytes, size);
}

EXPORT size_t wcrtomb(char *bytes, wchar_t wide, void *state)
{
    (void)state;
    return bytes ? encode(bytes, wide) : 1;
}

EXPORT int wctomb(char *bytes, wchar_t wide)
{
    return bytes ? (int)encode(bytes, wide) : 0;
}

EXPORT size_t mbsrtowcs(wchar_t *wide, const char **source, size_t size, void *state)
{
    (void)state;
    size_t count = 0;
    for (const char *bytes = *source;;) {
        uint32_t code;
        if (wide && count == size)
            return count;
        size_t length = decode(&code, bytes, LONGEST_CHARACTER);
        if (length == INVALID)
            return INVALID;
        size_t units = code > 0xffff ? 2 : 1;
        bytes += length;
        if (wide) {
            if (count + units > size)
                return count;
            if (units == 2)
                wide[count + 1] = LOW_SURROGATE + (code & 0x3ff);
            wide[count] = (wchar_t)(units == 2 ? HIGH_SURROGATE + ((code - 0x10000) >> 10) : code);
            *source = code ? bytes : NULL;
        }
        if (!code)
            return count;
        count += units;
    }
}

EXPORT size_t wcsrtombs(char *bytes, const wchar_t **source, size_t size, void *state)
{
    (void)state;
    size_t count = 0;
    for (const wchar_t *wide = *source;;) {
        if (bytes && count == size)
            return count;
        uint32_t code = *wide++;
        if ((code & 0xfc00) == HIGH_SURROGATE && (*wide & 0xfc00) == LOW_SURROGATE)
            code = 0x10000 + ((code & 0x3ff) << 10 | (*wide++ & 0x3ff));
        char character[LONGEST_CHARACTER];
        size_t length = encode(character, code);
        if (length == INVALID)
            return INVALID;
        if (bytes) {
            if (count + length > size)
                return count;
            for (size_t i = 0; i < length; i++)
                bytes[count + i] = character[i];
            *source = code ? wide : NULL;
        }
        if (!code)
            return count;
        count += length;
    }
}

EXPORT size_t mbstowcs(wchar_t *wide, const char *bytes, size_t size)
{
    return mbsrtowcs(wide, &bytes, size, NULL);
}

EXPORT size_t wcstombs(char *bytes, const wchar_t *wide, size_t size)
{
    return wcsrtombs(bytes, &wide, size, NULL);
}

EXPORT char *setlocale(int category, const char *name)
{
    static char result[NAME_SIZE];
    wchar_t wide[NAME_SIZE];
    if (name) {
        if (mbstowcs(wide, name, NAME_SIZE) >= NAME_SIZE)
            return NULL;
        replace(wide, L".utf8", 5, L".1252");
        replace(wide, L".utf-8", 6, L".1252");
    }
    const wchar_t *chosen = _wsetlocale(category, name ? wide : NULL);
    if (!chosen)
        return NULL;
    for (size_t i = 0; (wide[i] = i < NAME_SIZE - 1 ? chosen[i] : 0); i++)
        continue;
    replace(wide, L".1252", 5, L".utf8");
    return wcstombs(result, wide, NAME_SIZE) < NAME_SIZE ? result : NULL;
}
