#include "os/windows/command_line.h"

#include "os/os.h"

/* A backslash is special only in a run that a quotation mark follows, the closing one included. */
void command_line_append(struct text *line, const char *argument)
{
    text_append(line, line->count > 0 ? " " : "");
    /* A program built with MinGW may expand wildcards that are not quoted. */
    if (argument[0] && !strpbrk(argument, " \t\n\v\"*?")) {
        text_append(line, argument);
        return;
    }
    text_append(line, "\"");
    for (const char *at = argument; *at;) {
        size_t backslashes = strspn(at, "\\");
        at += backslashes;
        text_repeat(line, '\\',
                    *at == '"' ? 2 * backslashes + 1
                    : *at      ? backslashes
                               : 2 * backslashes);
        if (*at)
            text_append_bytes(line, at++, 1);
    }
    text_append(line, "\"");
}

char *command_line_create(char *const *arguments)
{
    struct text line = {0};
    for (; *arguments; arguments++)
        command_line_append(&line, *arguments);
    return text_release(&line);
}

/* Between double quotation marks, PowerShell still gives a meaning to a backtick and to most dollar
 * signs, and cmd.exe to %NAME% if there is such a variable. */
static bool suits_double_quotes(const char *word)
{
    for (const char *at = word; (at = strchr(at, '$')); at++)
        if (at[1] && !strchr("/ ", at[1]))
            return false;
    const char *percent = strchr(word, '%');
    return !strpbrk(word, "`\"") && !(percent && strchr(percent + 1, '%')) &&
           !string_ends_with(word, "\\");
}

/* What cannot suit both cmd.exe and PowerShell is written for PowerShell. */
bool shell_append_word(struct text *command, const char *word)
{
    static const char safe[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+:./";
    bool suits_both = suits_double_quotes(word);
    const char *quote = !suits_both ? "'" : word[0] && !word[strspn(word, safe)] ? "" : "\"";
    text_append(command, quote);
    for (; *word; word++)
        text_repeat(command, *word, !suits_both && *word == '\'' ? 2 : 1);
    text_append(command, quote);
    return suits_both;
}
