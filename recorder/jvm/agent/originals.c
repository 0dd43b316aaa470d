#include "recorder/jvm/agent/originals.h"

#include "recorder/jvm/agent/internals.h"
#include "recorder/syscalls/map.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

bool originals_are_wanted;

// Classes are still verified after a recording has stopped, when threads run side by side.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map originals;

// The result is even, so a key is odd, and never 0.
static uint64_t hash_bytes(uint64_t hash, struct byte_span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        hash = hash_with(hash, bytes.at[i]);
    return hash << 1;
}

// HotSpot adds a plus sign and a number to the name of a hidden class.
uint64_t originals_key_of_name(struct byte_span name)
{
    const uint8_t *plus = memchr(name.at, '+', name.size);
    if (plus)
        name.size = (size_t)(plus - name.at);
    return hash_bytes(0, name) + 1;
}

uint64_t originals_key_of_method(unsigned name, unsigned type, struct byte_span instructions)
{
    return hash_bytes(name << 16 | type, instructions);
}

static struct original *new_original(uint64_t key, struct byte_span bytes)
{
    struct original *original = malloc(sizeof *original + bytes.size);
    if (!original)
        abort();
    *original = (struct original){.key = key, .size = bytes.size};
    memcpy(original->bytes, bytes.at, bytes.size);
    return original;
}

static uint64_t key_of_class(const struct class_view *view)
{
    uint64_t key = originals_key_of_name(view->name);
    for (unsigned i = 0; i < view->method_count; i++) {
        const struct method_view *method = &view->methods[i];
        if (method->code.instructions.size)
            key += originals_key_of_method(method->name, method->type, method->code.instructions);
    }
    return key;
}

void originals_keep(struct byte_span original, struct byte_span changed)
{
    struct class_view view = {0};
    if (originals_are_wanted && class_view_open(&view, changed.at, changed.size)) {
        struct original *newest = new_original(key_of_class(&view), original);
        pthread_mutex_lock(&lock);
        newest->older = map_take(&originals, newest->key);
        map_put(&originals, newest->key, newest);
        pthread_mutex_unlock(&lock);
    }
    class_view_close(&view);
}

struct original *originals_find(uint64_t key)
{
    pthread_mutex_lock(&lock);
    struct original *found = map_get(&originals, key);
    if (found)
        found = new_original(key, (struct byte_span){.at = found->bytes, .size = found->size});
    pthread_mutex_unlock(&lock);
    return found;
}

void originals_drop(uint64_t key)
{
    pthread_mutex_lock(&lock);
    struct original *newest = map_take(&originals, key);
    if (newest && newest->older)
        map_put(&originals, key, newest->older);
    pthread_mutex_unlock(&lock);
    free(newest);
}
