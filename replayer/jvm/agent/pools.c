#include "replayer/jvm/agent/pools.h"

#include "recorder/jvm/agent/bytecodes.h"
#include "replayer/jvm/agent/evaluator/signatures.h"

#include <classfile_constants.h>

size_t pool_entry_size(const uint8_t *entry)
{
    switch (*entry) {
    case JVM_CONSTANT_Utf8:
        return 3 + bytecode_number(entry + 1, 2);
    case JVM_CONSTANT_Long:
    case JVM_CONSTANT_Double:
        return 9;
    case JVM_CONSTANT_MethodHandle:
        return 4;
    case JVM_CONSTANT_Class:
    case JVM_CONSTANT_String:
    case JVM_CONSTANT_MethodType:
        return 3;
    default:
        return 5;
    }
}

struct pool pool_open(jclass class)
{
    struct pool pool = {0};
    jint size = 0;
    if (JVMTI(GetConstantPool, class, &pool.count, &size, &pool.bytes))
        return (struct pool){0};
    pool.entries = calloc((size_t)pool.count + 1, sizeof *pool.entries);
    if (!pool.entries)
        abort();
    const uint8_t *at = pool.bytes;
    for (int i = 1; i < pool.count && at < pool.bytes + size; i++, at += pool_entry_size(at)) {
        pool.entries[i] = at;
        i += *at == JVM_CONSTANT_Long || *at == JVM_CONSTANT_Double;
    }
    return pool;
}

void pool_close(struct pool *pool)
{
    release(pool->bytes);
    free(pool->entries);
}

const uint8_t *pool_follow(const struct pool *pool, const uint8_t *from, size_t offset)
{
    uint32_t index = from ? bytecode_number(from + offset, 2) : 0;
    return index < (uint32_t)pool->count ? pool->entries[index] : NULL;
}

const char *pool_text(const uint8_t *entry)
{
    if (!entry || *entry != JVM_CONSTANT_Utf8)
        return "";
    return signature_intern((const char *)entry + 3, bytecode_number(entry + 1, 2));
}

const char *pool_class(const struct pool *pool, const uint8_t *entry)
{
    const char *name = pool_text(pool_follow(pool, entry, 1));
    return *name == '[' ? name : signature_format("L%s;", name);
}

const char *pool_member_name(const struct pool *pool, const uint8_t *reference)
{
    return pool_text(pool_follow(pool, pool_follow(pool, reference, 3), 1));
}

const char *pool_member_type(const struct pool *pool, const uint8_t *reference)
{
    return pool_text(pool_follow(pool, pool_follow(pool, reference, 3), 3));
}
