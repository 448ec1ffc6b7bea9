#include "os/windows/command_line.h"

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
