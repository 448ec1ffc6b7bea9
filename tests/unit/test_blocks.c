#include "decode/live_blocks.h"
#include "testing.h"

TEST(a_set_of_blocks_agrees_with_a_plain_array)
{
    enum { ADDRESSES = 5000, STEPS = 200000 };
    static uint64_t sizes[ADDRESSES];
    struct live_blocks blocks = {0};
    size_t count = 0;
    for (uint64_t step = 1; step <= STEPS; step++) {
        size_t i = random_below(ADDRESSES);
        struct block block;
        assert_int_equal(live_blocks_take(&blocks, (i + 1) * 4096, &block), sizes[i] != 0);
        if (sizes[i] != 0)
            assert_int_equal(block.size, sizes[i]);
        count -= sizes[i] != 0;
        sizes[i] = random_below(STEPS) > step ? step : 0;
        if (sizes[i] != 0)
            live_blocks_add(&blocks, &(struct block){(i + 1) * 4096, step});
        count += sizes[i] != 0;
        assert_int_equal(blocks.count, count);
    }
    live_blocks_deinit(&blocks);
}

RUN_TESTS(CASE(a_set_of_blocks_agrees_with_a_plain_array))
