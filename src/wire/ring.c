/* Signal-safe. */
#include "wire/ring.h"

#include <sys/mman.h>

#include "base/macros.h"
#include "wire/shared_file.h"

#include "base/guest.h"

enum {
    FILE_SIZE = RING_HEADER_SIZE + RING_DATA_SIZE,
    MAPPED_SIZE = FILE_SIZE + RING_DATA_SIZE,
};

/* Free space is all zeros, so a type of 0 means "not committed yet". */
struct prefix {
    _Atomic uint32_t size;
    _Atomic uint32_t type;
};

_Static_assert(sizeof(struct ring_header) <= RING_HEADER_SIZE, "the header must fit its pages");

static size_t footprint(size_t size)
{
    return sizeof(struct prefix) + round_up(size, sizeof(struct prefix));
}

static struct prefix *prefix_at(const struct ring *ring, uint64_t position)
{
    return (struct prefix *)(ring->data + position % RING_DATA_SIZE);
}

int ring_create(void)
{
    return shared_file_create(FILE_SIZE);
}

bool ring_map(struct ring *ring, int fd)
{
    if (!shared_file_has_size(fd, FILE_SIZE))
        return false;
    const int access = PROT_READ | PROT_WRITE;
    unsigned char *base = mmap(NULL, MAPPED_SIZE, access, MAP_SHARED, fd, 0);
    if (base == MAP_FAILED)
        return false;
    if (mmap(base + FILE_SIZE, RING_DATA_SIZE, access, MAP_SHARED | MAP_FIXED, fd,
             RING_HEADER_SIZE) == MAP_FAILED) {
        munmap(base, MAPPED_SIZE);
        return false;
    }
    *ring = (struct ring){(struct ring_header *)base, base + RING_HEADER_SIZE};
    return true;
}

void ring_unmap(struct ring *ring)
{
    if (ring->header)
        munmap(ring->header, MAPPED_SIZE);
    *ring = (struct ring){0};
}

void *ring_reserve(struct ring *ring, size_t size)
{
    struct ring_header *header = ring->header;
    uint64_t head = header->head;
    do {
        if (head + footprint(size) > header->tail + RING_DATA_SIZE)
            return NULL;
    } while (!atomic_compare_exchange_weak(&header->head, &head, head + footprint(size)));
    struct prefix *prefix = prefix_at(ring, head);
    atomic_store_explicit(&prefix->size, (uint32_t)size, memory_order_relaxed);
    return prefix + 1;
}

void ring_commit(void *record, uint32_t type)
{
    atomic_store_explicit(&((struct prefix *)record - 1)->type, type, memory_order_release);
}

bool ring_peek(const struct ring *ring, bool writer_is_gone, struct ring_record *record)
{
    uint64_t tail = ring->header->tail;
    uint64_t pending = ring->header->head - tail;
    if (pending == 0 || tail % sizeof(struct prefix) != 0)
        return false;
    struct prefix *prefix = prefix_at(ring, tail);
    record->type = atomic_load_explicit(&prefix->type, memory_order_acquire);
    record->size = prefix->size;
    record->bytes = prefix + 1;
    return (record->type != 0 || writer_is_gone) &&
           footprint(record->size) <= MIN(pending, RING_DATA_SIZE);
}

void ring_consume(struct ring *ring, const struct ring_record *record)
{
    memset((struct prefix *)record->bytes - 1, 0, footprint(record->size));
    ring->header->tail += footprint(record->size);
}
