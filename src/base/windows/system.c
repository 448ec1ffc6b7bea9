#include "base/system.h"

#include "base/text.h"

const bool has_windows_paths = true;

/* The widths below do not depend on a locale. */
void text_use_utf8(void)
{
}

/* Windows has no wcwidth. These are the main blocks of Unicode whose width is not 1. */
static const struct block {
    uint32_t first;
    uint32_t last;
    size_t width;
} blocks[] = {
    {0x300, 0x36f, 0},     /* combining accents */
    {0x1100, 0x115f, 2},   /* Hangul's first consonants */
    {0x1160, 0x11ff, 0},   /* the vowels and consonants that join them */
    {0x1ab0, 0x1aff, 0},   /* more accents */
    {0x1dc0, 0x1dff, 0},   /* more accents */
    {0x200b, 0x200f, 0},   /* joiners and marks of direction */
    {0x20d0, 0x20ff, 0},   /* accents for symbols */
    {0x2e80, 0x303e, 2},   /* Chinese radicals and punctuation */
    {0x3041, 0x3098, 2},   /* hiragana */
    {0x3099, 0x309a, 0},   /* its combining marks */
    {0x309b, 0xa4cf, 2},   /* katakana, Chinese and Yi */
    {0xac00, 0xd7a3, 2},   /* Hangul */
    {0xf900, 0xfaff, 2},   /* more Chinese */
    {0xfe00, 0xfe0f, 0},   /* variation selectors */
    {0xfe30, 0xfe6f, 2},   /* vertical and small punctuation */
    {0xfeff, 0xfeff, 0},   /* the byte order mark */
    {0xff01, 0xff60, 2},   /* full-width Latin */
    {0xffe0, 0xffe6, 2},   /* full-width signs */
    {0x1f300, 0x1f64f, 2}, /* emoji */
    {0x1f680, 0x1f6ff, 2}, /* more emoji */
    {0x1f900, 0x1faff, 2}, /* more emoji */
    {0x20000, 0x3fffd, 2}, /* rare Chinese */
};

size_t character_width(uint32_t character)
{
    for (size_t i = 0; i < COUNT_OF(blocks) && character >= blocks[i].first; i++)
        if (character <= blocks[i].last)
            return blocks[i].width;
    return 1;
}
