#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "backend/linux/wire/channel.h"
#include "backend/linux/wire/ring.h"
#include "testing.h"

enum { WRITERS = 3, RECORDS = 20000, LONGEST = 700 };

static struct ring new_ring(void)
{
    struct ring ring = {0};
    int fd = ring_create();
    assert_true(ring_map(&ring, fd));
    close(fd);
    return ring;
}

static struct ring shared;

static void *write_records(void *writer)
{
    for (size_t i = 0; i < RECORDS; i++) {
        size_t size = 1 + i % LONGEST;
        void *record;
        while (!(record = ring_reserve(&shared, size)))
            sched_yield();
        memset(record, (int)(i % 251), size);
        ring_commit(record, (uint32_t)(uintptr_t)writer);
    }
    return NULL;
}

TEST(records_of_many_writers_arrive_whole_and_in_order)
{
    shared = new_ring();
    pthread_t threads[WRITERS];
    size_t seen[WRITERS + 1] = {0};
    for (uintptr_t i = 0; i < WRITERS; i++)
        pthread_create(&threads[i], NULL, write_records, (void *)(i + 1));
    for (int left = WRITERS * RECORDS; left > 0; left--) {
        struct ring_record record;
        while (!ring_peek(&shared, false, &record))
            sched_yield();
        size_t i = seen[record.type]++;
        char expected[LONGEST];
        assert_int_equal(record.size, 1 + i % LONGEST);
        assert_memory_equal(record.bytes, memset(expected, (int)(i % 251), LONGEST), record.size);
        ring_consume(&shared, &record);
    }
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    assert_true(shared.header->tail > 2 * (uint64_t)RING_LARGEST);
    ring_unmap(&shared);
}

TEST(a_full_ring_refuses_and_a_dead_writer_does_not_block)
{
    struct ring ring = new_ring();
    assert_non_null(ring_reserve(&ring, RING_LARGEST / 2));
    assert_null(ring_reserve(&ring, RING_LARGEST / 2));
    ring_commit(ring_reserve(&ring, 8), 7);
    struct ring_record record;
    assert_false(ring_peek(&ring, false, &record));
    assert_true(ring_peek(&ring, true, &record));
    ring_consume(&ring, &record);
    assert_true(ring_peek(&ring, true, &record));
    assert_int_equal(record.type, 7);
    ring_unmap(&ring);
}

TEST(a_scribbled_size_is_not_followed)
{
    struct ring ring = new_ring();
    ring_commit(ring_reserve(&ring, 8), 1);
    memset(ring.data, 0xff, 8);
    assert_false(ring_peek(&ring, true, &(struct ring_record){0}));
    ring_unmap(&ring);
}

TEST(settings_have_exactly_four_fields)
{
    struct settings settings;
    assert_true(settings_parse("1f:ffffffffffffffff:0:3:f4240", &settings));
    assert_int_equal(settings.recorder, 31);
    assert_int_equal(settings.socket_id, UINT64_MAX);
    assert_false(settings_parse("1:2:3", &settings));
    assert_false(settings_parse("1:2:3:4:5:6", &settings));
    assert_false(settings_parse("", &settings));
}

RUN_TESTS(CASE(records_of_many_writers_arrive_whole_and_in_order),
          CASE(a_full_ring_refuses_and_a_dead_writer_does_not_block),
          CASE(a_scribbled_size_is_not_followed), CASE(settings_have_exactly_four_fields))
