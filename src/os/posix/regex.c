#include <regex.h>
#include <stdlib.h>

#include "base/heap.h"
#include "os/os.h"

struct regex {
    regex_t expression;
};

struct regex *regex_create(const char *text, char *cause, size_t cause_size)
{
    struct regex *regex = HEAP_NEW(struct regex);
    int status = regcomp(&regex->expression, text, REG_EXTENDED | REG_NOSUB);
    if (status == 0)
        return regex;
    regerror(status, &regex->expression, cause, cause_size);
    free(regex);
    return NULL;
}

bool regex_matches(struct regex *regex, const char *string)
{
    return regexec(&regex->expression, string, 0, NULL, 0) == 0;
}

void regex_destroy(struct regex *regex)
{
    regfree(&regex->expression);
    free(regex);
}
