// Allocation and growable arrays for code outside the agent. Running out of memory ends reprise
// with status 125, so a size that comes from a recording or a peer is bounded before it gets here.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(__typeof__(*(array))))

// If this is set, it is called just before reprise exits for lack of memory.
extern void (*on_no_memory)(void);

// These never return NULL. Free the result with free(). Memory from allocate() is zeroed.
__attribute__((returns_nonnull)) void *allocate(size_t size);
__attribute__((returns_nonnull)) char *copy_text(const char *text);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *format_text(const char *format, ...);

// Returns `items` with room for at least `needed` of them. Growth is geometric.
__attribute__((returns_nonnull)) void *grow(void *items, size_t *capacity, size_t needed,
                                            size_t item_size);

// An array that starts zeroed, and whose owner frees `items`.
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

#define ARRAY_PUSH(array, ...)                                                                     \
    ({                                                                                             \
        __auto_type array_ = (array);                                                              \
        array_->items = grow(array_->items, &array_->capacity, array_->count + 1,                  \
                             sizeof(__typeof__(*array_->items)));                                  \
        array_->items[array_->count++] = (__VA_ARGS__);                                            \
    })

// Takes one item out, and keeps the rest in order.
#define ARRAY_REMOVE(array, item)                                                                  \
    ({                                                                                             \
        __auto_type from_ = (array);                                                               \
        __auto_type item_ = (item);                                                                \
        from_->count--;                                                                            \
        __builtin_memmove(item_, item_ + 1,                                                        \
                          (size_t)(from_->items + from_->count - item_) *                          \
                              sizeof(__typeof__(*item_)));                                         \
    })

// Frees the items, but not what they point to, and leaves the array empty.
#define ARRAY_FREE(array)                                                                          \
    ({                                                                                             \
        __auto_type freed_ = (array);                                                              \
        __builtin_free(freed_->items);                                                             \
        *freed_ = (__typeof__(*freed_)){0};                                                        \
    })

#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__(*(array)->items) *(item) = (array)->items;                                     \
         (item) && (item) < (array)->items + (array)->count; (item)++)

// Bytes that start zeroed, and whose owner frees `data`. Once anything has been added, a NUL
// follows them, so that text can be used in place.
struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

// Adds `size` bytes of room at the end and returns it.
uint8_t *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
