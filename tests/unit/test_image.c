#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "debuginfo/debuginfo.h"
#include "os/os.h"
#include "testing.h"

/* A file with the bytes of this program. */
static int copy_self(void)
{
    char path[] = "/tmp/mixprof-image-XXXXXX";
    struct text bytes = {0};
    int fd = mkstemp(path);
    unlink(path);
    assert_true(file_read("/proc/self/exe", SIZE_MAX, &bytes));
    assert_int_equal(write(fd, bytes.items, bytes.count), bytes.count);
    text_deinit(&bytes);
    return fd;
}

/* cmocka has its own handler for SIGBUS during each test, so the cases share one. */
TEST(a_mapped_file_that_is_cut_or_rewritten_is_noticed_and_harmless)
{
    int fd = copy_self();
    struct object *object = object_open(fd, OBJECT_MAP);
    uint64_t address = object->module.code_start + 1000;
    struct binary *binary = binary_create(object, NULL, "self");
    struct code_location location = {0};
    binary_locate(binary, address, &location);
    assert_true(binary_is_intact(binary));
    assert_int_equal(ftruncate(fd, 5000), 0);
    binary_locate(binary, object->module.code_end - 1000, &location);
    assert_false(binary_is_intact(binary));
    binary_destroy(binary);
    vector_deinit(&location.levels);
    close(fd);

    fd = copy_self();
    object = object_open(fd, OBJECT_MAP);
    assert_int_equal(pwrite(fd, "anothers", 8, (off_t)object->module.check_address), 8);
    assert_false(object_is_intact(object));
    object_close(object);
    close(fd);
}

RUN_TESTS(CASE(a_mapped_file_that_is_cut_or_rewritten_is_noticed_and_harmless))
