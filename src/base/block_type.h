/* What a block of memory is. The hooks and the profile's file share this. */
#pragma once

enum block_type {
    BLOCK_MALLOC, /* and its family, with operator new */
    BLOCK_MAPPING,
    /* The rest are R's heap. */
    BLOCK_PAGE,   /* holds small vectors, and all of R's objects that are not vectors */
    BLOCK_VECTOR, /* of a type that was not seen */
    BLOCK_LOGICAL,
    BLOCK_INTEGER,
    BLOCK_DOUBLE,
    BLOCK_COMPLEX,
    BLOCK_CHARACTER,
    BLOCK_STRING, /* the text of one element of a character vector */
    BLOCK_RAW,
    BLOCK_LIST,
    BLOCK_TYPE_COUNT,
};

enum memory_mode { MEMORY_OFF, MEMORY_SAMPLED, MEMORY_EXACT };

/* Blocks of this size are always recorded, each with its own size. */
enum { LARGE_BLOCK = 500000 };
