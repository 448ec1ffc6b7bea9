/* Signal-safe. It maps with system calls, which no memory hook sees. */
#include "backend/linux/wire/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/linux/wire/shared_file.h"
#include "base/macros.h"

#include "base/guest.h"

/* A record that would wrap is put at the start, after one of this type that fills the rest. */
#define PADDING UINT32_MAX

/* Free space is all zeros, so a type of 0 means "not committed yet". */
struct prefix {
    _Atomic uint32_t size;
    _Atomic uint32_t type;
};

_Static_assert(sizeof(struct ring_header) <= RING_HEADER_SIZE, "the header must fit its space");

static size_t footprint(size_t size)
{
    return sizeof(struct prefix) + round_up(size, sizeof(struct prefix));
}

static struct prefix *prefix_at(const struct ring *ring, uint64_t position)
{
    return (struct prefix *)(ring->data + (position & (ring->sink.capacity - 1)));
}

static size_t room_before_end(const struct ring *ring, uint64_t position)
{
    return ring->sink.capacity - (position & (ring->sink.capacity - 1));
}

int ring_create(void)
{
    size_t size = RING_LARGEST;
    int fd;
    while ((fd = shared_file_create(RING_HEADER_SIZE + size)) < 0 && errno == EFBIG &&
           size > RING_SMALLEST)
        size /= 2;
    return fd;
}

static void *map(void *address, size_t size, int flags, int fd)
{
    return (void *)syscall(SYS_mmap, address, RING_HEADER_SIZE + size, PROT_READ | PROT_WRITE,
                           flags | (address ? MAP_FIXED : 0), fd, 0L);
}

static void *reserve_in_sink(struct event_sink *sink, size_t size)
{
    return ring_reserve((struct ring *)sink, size);
}

static void commit_in_sink(struct event_sink *sink, void *record, uint32_t type)
{
    (void)sink;
    ring_commit(record, type);
}

bool ring_map(struct ring *ring, int fd)
{
    size_t size = shared_file_size(fd) - RING_HEADER_SIZE;
    if (size < RING_SMALLEST || size > RING_LARGEST || (size & (size - 1)) != 0) {
        errno = EINVAL;
        return false;
    }
    if (size != ring->sink.capacity)
        ring_detach(ring);
    unsigned char *base =
        map(size == ring->sink.capacity ? ring->header : NULL, size, MAP_SHARED, fd);
    if (base == MAP_FAILED)
        return false;
    *ring = (struct ring){{reserve_in_sink, commit_in_sink, size},
                          (struct ring_header *)base,
                          base + RING_HEADER_SIZE};
    return true;
}

void ring_detach(const struct ring *ring)
{
    if (ring->header)
        map(ring->header, ring->sink.capacity, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

void ring_unmap(struct ring *ring)
{
    if (ring->header)
        munmap(ring->header, RING_HEADER_SIZE + ring->sink.capacity);
    *ring = (struct ring){0};
}

bool ring_refuse(int fd)
{
    const bool is_closed = true;
    return pwrite(fd, &is_closed, sizeof is_closed, offsetof(struct ring_header, is_closed)) > 0;
}

void *ring_reserve(struct ring *ring, size_t size)
{
    struct ring_header *header = ring->header;
    uint64_t head = header->head;
    size_t skipped;
    do {
        skipped = footprint(size) > room_before_end(ring, head) ? room_before_end(ring, head) : 0;
        if (head + skipped + footprint(size) > header->tail + ring->sink.capacity)
            return NULL;
    } while (!atomic_compare_exchange_weak(&header->head, &head, head + skipped + footprint(size)));
    if (skipped > 0) {
        struct prefix *padding = prefix_at(ring, head);
        atomic_store_explicit(&padding->size, (uint32_t)(skipped - sizeof *padding),
                              memory_order_relaxed);
        ring_commit(padding + 1, PADDING);
    }
    struct prefix *prefix = prefix_at(ring, head + skipped);
    atomic_store_explicit(&prefix->size, (uint32_t)size, memory_order_relaxed);
    return prefix + 1;
}

void ring_commit(void *record, uint32_t type)
{
    atomic_store_explicit(&((struct prefix *)record - 1)->type, type, memory_order_release);
}

static bool read_oldest(const struct ring *ring, bool writer_is_gone, struct ring_record *record)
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
           footprint(record->size) <= MIN(pending, room_before_end(ring, tail));
}

bool ring_peek(struct ring *ring, bool writer_is_gone, struct ring_record *record)
{
    if (!read_oldest(ring, writer_is_gone, record))
        return false;
    if (record->type != PADDING)
        return true;
    ring_consume(ring, record);
    return read_oldest(ring, writer_is_gone, record);
}

void ring_consume(struct ring *ring, const struct ring_record *record)
{
    memset((struct prefix *)record->bytes - 1, 0, footprint(record->size));
    ring->header->tail += footprint(record->size);
}
