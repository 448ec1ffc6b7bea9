#include "backend/choice.h"

#include "base/text.h"

enum { CHOICES_NAMED = 8 };

struct error *choice_of_process(pid_t id, const char *name, const pid_vector *found, pid_t *pid)
{
    if (found->count == 0)
        return error_failure("there is no R in process %d (%s), or below it", (int)id, name);
    if (found->count == 1) {
        *pid = found->items[0];
        return NULL;
    }
    struct text list = {0};
    for (size_t i = 0; i < MIN(found->count, CHOICES_NAMED); i++)
        text_format(&list, "%s%d", i ? ", " : "", found->items[i]);
    struct error *error =
        error_failure("process %d (%s) has %zu R processes below it; name one: %s%s", (int)id, name,
                      found->count, text_string(&list), found->count > CHOICES_NAMED ? "..." : "");
    text_deinit(&list);
    return error;
}
