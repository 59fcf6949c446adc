#include "base/rows.h"

void tl_row_index_grow(struct tl_row_index *index, const void *rows, size_t count, size_t row_size)
{
    free(index->slots);
    index->size = index->size ? 2 * index->size : 16;
    index->slots = tl_alloc(index->size * sizeof *index->slots);
    for (size_t i = 0; i < count; i++) {
        size_t at = tl_scramble(tl_load64((const char *)rows + i * row_size));
        while (index->slots[at & (index->size - 1)])
            at++;
        index->slots[at & (index->size - 1)] = (uint32_t)i + 1;
    }
}
