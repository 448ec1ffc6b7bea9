#include "backend/linux/agent/regions.h"

#include <errno.h>
#include <link.h>
#include <sched.h>

#include "../../../../inst/include/mixprof.h"
#include "backend/linux/agent/agent.h"
#include "backend/linux/agent/libraries.h"
#include "backend/linux/agent/output.h"
#include "base/hash.h"
#include "base/macros.h"
#include "os/posix/clock.h"

enum { NOTE_ALIGNMENT = 4, NOTE_TYPE = 1, SLOT_COUNT = 2 * REGION_LIMIT };

/* Looking up takes no lock: a slot is set only once its region is whole. */
static struct {
    struct event_region regions[REGION_LIMIT];
    _Atomic uint16_t slots[SLOT_COUNT];
    uint32_t count;
    atomic_bool is_adding;
} known;

static _Atomic uint16_t *find_slot(uint32_t parent, const char *name, size_t size)
{
    for (size_t i = hash_bytes(parent, name, size) % SLOT_COUNT;; i = (i + 1) % SLOT_COUNT) {
        const struct event_region *region = &known.regions[known.slots[i]];
        if (region == known.regions ||
            (region->parent == parent && memcmp(region->name, name, size) == 0 &&
             region->name[size] == '\0'))
            return &known.slots[i];
    }
}

/* 0 if there is no room for it. */
static uint32_t find_region(uint32_t parent, const char *name, size_t size)
{
    uint32_t number = *find_slot(parent, name, size);
    if (number != 0)
        return number;
    while (atomic_exchange(&known.is_adding, true))
        sched_yield();
    _Atomic uint16_t *slot = find_slot(parent, name, size);
    if (*slot == 0 && known.count + 1 < REGION_LIMIT) {
        struct event_region *region = &known.regions[known.count + 1];
        *region = (struct event_region){known.count + 1, parent};
        memcpy(region->name, name, size);
        if (encoder_send(&output_encoder, EVENT_REGION, region, sizeof *region))
            *slot = (uint16_t)++known.count;
    }
    number = *slot;
    known.is_adding = false;
    return number;
}

static void move_to(struct thread *thread, uint32_t region)
{
    thread->regions.current = region;
    if (thread->is_main)
        atomic_store_explicit(&agent.ring.header->main_region, region, memory_order_relaxed);
}

/* A region that begins inside itself is counted, but its time is running already. */
static void open_region(struct thread *thread, struct open_region *open, const char *name)
{
    size_t size = strnlen(name, REGION_NAME_SIZE - 1);
    while (size > 0 && (name[size] & 0xc0) == 0x80)
        size--;
    *open = (struct open_region){.outer = thread->regions.current};
    for (uint32_t outer = open->outer; outer != 0 && !open->counted;
         outer = known.regions[outer].parent)
        if (memcmp(known.regions[outer].name, name, size) == 0 &&
            known.regions[outer].name[size] == '\0')
            open->counted = outer;
    if (!open->counted && (open->counted = find_region(open->outer, name, size)) != 0) {
        move_to(thread, open->counted);
        open->time = clock_now();
        open->cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
    }
    agent.ring.header->regions[open->counted].count++;
}

static unsigned begin(const char *name)
{
    if (!agent_enter())
        return MIXPROF_NO_DEPTH;
    int saved_errno = errno;
    struct thread *thread = current_thread ? current_thread : threads_adopt_current(NULL);
    unsigned depth = thread && thread->is_running ? thread->regions.depth++ : MIXPROF_NO_DEPTH;
    if (depth < REGION_DEPTH_LIMIT)
        open_region(thread, &thread->regions.open[depth], name ? name : "");
    else
        agent.ring.header->regions[0].count++;
    errno = saved_errno;
    agent_leave();
    return depth;
}

static void end_to(unsigned depth)
{
    struct thread *thread = current_thread;
    if (!thread || !agent_enter())
        return;
    while (thread->regions.depth > depth) {
        if (--thread->regions.depth >= REGION_DEPTH_LIMIT)
            continue;
        const struct open_region *open = &thread->regions.open[thread->regions.depth];
        if (open->time != 0) {
            struct region_totals *totals = &agent.ring.header->regions[open->counted];
            totals->cpu_ns += clock_read(CLOCK_THREAD_CPUTIME_ID) - open->cpu_ns;
            totals->wall_ns += clock_now() - open->time;
        }
        move_to(thread, open->outer);
    }
    agent_leave();
}

static void end(void)
{
    if (current_thread && current_thread->regions.depth > 0)
        end_to(current_thread->regions.depth - 1);
}

void regions_end_all(void)
{
    end_to(0);
}

static void connect_notes(struct cursor notes, const struct mixprof_hooks *hooks)
{
    for (Elf64_Nhdr note; cursor_copy(&notes, &note, sizeof note);) {
        const char *name = cursor_take(&notes, round_up(note.n_namesz, NOTE_ALIGNMENT));
        struct cursor body = notes;
        if (cursor_take(&notes, round_up(note.n_descsz, NOTE_ALIGNMENT)) &&
            note.n_type == NOTE_TYPE && note.n_namesz == sizeof MIXPROF_NOTE_NAME &&
            memcmp(name, MIXPROF_NOTE_NAME, note.n_namesz) == 0) {
            uintptr_t address = (uintptr_t)body.at;
            address += (uintptr_t)cursor_signed(&body, sizeof(int32_t));
            *(const struct mixprof_hooks *volatile *)address = hooks;
        }
    }
}

static int connect_library(struct dl_phdr_info *library, size_t size, void *hooks)
{
    (void)size;
    for (const Elf64_Phdr *segment = library->dlpi_phdr;
         segment < library->dlpi_phdr + library->dlpi_phnum; segment++)
        if (segment->p_type == PT_NOTE && segment->p_align == NOTE_ALIGNMENT)
            connect_notes(cursor_over((const void *)(library->dlpi_addr + segment->p_vaddr),
                                      segment->p_filesz),
                          hooks);
    return 0;
}

void regions_connect(bool is_on)
{
    static const struct mixprof_hooks hooks = {begin, end, end_to};
    libraries_each(connect_library, is_on ? (void *)&hooks : NULL);
}

void regions_forget(void)
{
    if (known.count > 0)
        memset(&known, 0, sizeof known);
}

void regions_resume_after_fork(void)
{
    if (known.is_adding)
        known.is_adding = false;
    for (uint32_t i = 1; i <= known.count; i++)
        encoder_send(&output_encoder, EVENT_REGION, &known.regions[i], sizeof *known.regions);
    struct thread *thread = current_thread;
    for (uint32_t i = 0; thread && i < MIN(thread->regions.depth, REGION_DEPTH_LIMIT); i++)
        thread->regions.open[i].time = 0;
    if (thread)
        move_to(thread, thread->regions.current);
}
