// Replaces bytes that are compressed or encrypted by others of the same size. It finds them even
// where a read or a protocol has cut them in pieces.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct swaps *swaps_create(void);
void swaps_free(struct swaps *swaps);

// `is_plain` says that the old bytes hold plain text, which may well stand elsewhere too. Fewer
// than eight bytes are ignored.
void swaps_add(struct swaps *swaps, const uint8_t *old, const uint8_t *new, size_t size,
               bool is_plain);

void swaps_apply(const struct swaps *swaps, uint8_t *data, size_t size);
