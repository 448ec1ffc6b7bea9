#include "cli/recording.h"

#include "base/rates.h"

struct error *recording_finish(struct recording *recording, const struct recording_texts *texts)
{
    static const char *const modes[] = {"sampled", "exact"};
    unsigned mode = 0;
    struct error *error = option_choice("--memory", texts->memory, modes, COUNT_OF(modes), &mode);
    recording->memory = texts->wants_memory ? MEMORY_SAMPLED + mode : MEMORY_OFF;
    return error ?: option_integer("--rate", texts->rate, 1, RATE_LIMIT_HZ, &recording->rate_hz);
}
