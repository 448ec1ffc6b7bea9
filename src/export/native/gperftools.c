#include "export/gperftools.h"
#include "object/object.h"

enum { PAGE = 4096, LIBRARY_SHIFT = 32 };

#define FIRST_BASE (UINT64_C(0x7000) << LIBRARY_SHIFT)

struct exporter {
    const struct profile *profile;
    struct gperftools_run *run;
    bool *processes;  /* which are included */
    uint64_t *counts; /* for each stack */
    uint64_t carried_ns;
    struct placed_library {
        bool is_placed;
        uint64_t base;
    } * libraries;
};

/* A fork has the same command. */
static void choose_processes(struct exporter *exporter, uint32_t pid)
{
    const struct profile *profile = exporter->profile;
    const char *command = FIRST_OF(profile->runs[1].command, "");
    for (uint32_t i = 1; i <= profile->counts[TABLE_PROCESS]; i++)
        exporter->processes[i] =
            profile->processes[i].pid == pid ||
            string_equals(FIRST_OF(profile->processes[i].command, ""), command);
}

/* A sample is counted whenever the time adds up to another period. */
static void count_sample(void *visitor, const void *row)
{
    struct exporter *exporter = visitor;
    const struct sample *sample = row;
    if (!exporter->processes[exporter->profile->threads[sample->thread].process] ||
        (sample->clock == SAMPLE_WALL && !exporter->run->counts_waits))
        return;
    exporter->carried_ns += sample->weight_ns;
    exporter->counts[sample->stack] += exporter->carried_ns / exporter->run->period_ns;
    exporter->carried_ns %= exporter->run->period_ns;
}

/* A program that is not position-independent stays at its own addresses, as pprof expects. */
static uint64_t place_library(struct gperftools_run *run, const char *path)
{
    char *real = realpath(path, NULL);
    struct object *object = object_open_path(path);
    uint64_t base = FIRST_BASE + (run->mappings.count << LIBRARY_SHIFT);
    struct gperftools_mapping mapping = {base, base + INT32_MAX + 1, 0,
                                         arena_string(&run->paths, FIRST_OF(real, path))};
    if (object) {
        base = object->segments.items[0].address == 0 ? base : 0;
        vector_each (segment, &object->segments)
            if (segment->is_code)
                mapping = (struct gperftools_mapping){
                    base + (segment->address & -PAGE),
                    base + round_up(segment->address + segment->size, PAGE),
                    segment->offset & -PAGE, mapping.path};
        object_close(object);
    }
    vector_push(&run->mappings, mapping);
    free(real);
    return base;
}

/* A caller's frame has an address inside its call, one byte before the return address. */
static void add_record(struct exporter *exporter, uint32_t stack)
{
    const struct profile *profile = exporter->profile;
    struct gperftools_run *run = exporter->run;
    struct gperftools_record record = {exporter->counts[stack], run->addresses.count};
    for (; stack != 0 && record.depth < GPERFTOOLS_DEPTH_LIMIT;
         stack = profile->stacks[stack].parent) {
        const struct frame *frame = &profile->frames[profile->stacks[stack].frame];
        uint32_t library = profile->functions[frame->function].library;
        struct placed_library *placed = &exporter->libraries[library];
        if (frame->kind != FRAME_CALL || library == 0)
            continue;
        if (!placed->is_placed)
            *placed = (struct placed_library){
                true, place_library(run, FIRST_OF(profile->libraries[library].path, ""))};
        vector_push(&run->addresses, placed->base + frame->address + (record.depth++ > 0));
    }
    if (record.depth > 0) {
        vector_push(&run->records, record);
        run->total += record.count;
    }
}

struct error *gperftools_export(const struct profile *profile, uint32_t pid,
                                struct gperftools_run *run)
{
    struct exporter exporter = {
        profile,
        run,
        heap_array(profile->counts[TABLE_PROCESS] + 1, sizeof(bool)),
        heap_array(profile->counts[TABLE_STACK] + 1, sizeof(uint64_t)),
        run->period_ns / 2,
        heap_array(profile->counts[TABLE_LIBRARY] + 1, sizeof(struct placed_library))};
    choose_processes(&exporter, pid);
    struct error *error = profile_each_row(profile, TABLE_SAMPLE, count_sample, &exporter);
    for (uint32_t stack = 1; stack <= profile->counts[TABLE_STACK]; stack++)
        if (exporter.counts[stack] > 0)
            add_record(&exporter, stack);
    free(exporter.processes);
    free(exporter.counts);
    free(exporter.libraries);
    return error;
}
