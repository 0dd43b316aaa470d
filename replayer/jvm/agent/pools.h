// Reads the constant pools of loaded classes, by section 4.4 of the JVM's specification. Each text
// that is given out is interned, and is "" if the entry is NULL.
#pragma once

#include "recorder/jvm/agent/objects.h"

struct pool {
    unsigned char *bytes;
    const uint8_t **entries; // each starts with its tag, or is NULL
    jint count;
};

struct pool pool_open(jclass class);
void pool_close(struct pool *pool);

// Gives the entry whose index is at `offset` in an entry or an instruction; or NULL.
const uint8_t *pool_follow(const struct pool *pool, const uint8_t *from, size_t offset);

size_t pool_entry_size(const uint8_t *entry);
const char *pool_text(const uint8_t *entry);
const char *pool_class(const struct pool *pool, const uint8_t *entry); // as a signature

// These take a reference to a field or a method, or a dynamic constant or call site.
const char *pool_member_name(const struct pool *pool, const uint8_t *reference);
const char *pool_member_type(const struct pool *pool, const uint8_t *reference);
