// Reads the constant pools of loaded classes, by section 4.4 of the JVM's specification.
#include "recorder/jvm/agent/bytecodes.h"
#include "replayer/jvm/agent/evaluator/classes.h"

enum { CACHE_SIZE = 64 };

struct pool {
    unsigned char *bytes;
    const uint8_t **entries; // each starts with its tag, or is NULL
    jint count;
};

static size_t entry_size(const uint8_t *entry)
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

static struct pool pool_open(jclass class)
{
    struct pool pool = {0};
    jint size = 0;
    if (JVMTI(GetConstantPool, class, &pool.count, &size, &pool.bytes))
        return (struct pool){0};
    pool.entries = calloc((size_t)pool.count + 1, sizeof *pool.entries);
    if (!pool.entries)
        abort();
    const uint8_t *at = pool.bytes;
    for (int i = 1; i < pool.count && at < pool.bytes + size; i++, at += entry_size(at)) {
        pool.entries[i] = at;
        i += *at == JVM_CONSTANT_Long || *at == JVM_CONSTANT_Double;
    }
    return pool;
}

static void pool_close(struct pool *pool)
{
    release(pool->bytes);
    free(pool->entries);
}

// Gives the entry whose index is at `offset` in an entry or an instruction; or NULL.
static const uint8_t *follow(const struct pool *pool, const uint8_t *from, size_t offset)
{
    uint32_t index = from ? bytecode_number(from + offset, 2) : 0;
    return index < (uint32_t)pool->count ? pool->entries[index] : NULL;
}

static const char *text_of(const uint8_t *entry)
{
    if (!entry || *entry != JVM_CONSTANT_Utf8)
        return "";
    return signature_intern((const char *)entry + 3, bytecode_number(entry + 1, 2));
}

static const char *class_of(const struct pool *pool, const uint8_t *entry)
{
    const char *name = text_of(follow(pool, entry, 1));
    return *name == '[' ? name : signature_format("L%s;", name);
}

static const char *member_name(const struct pool *pool, const uint8_t *reference)
{
    return text_of(follow(pool, follow(pool, reference, 3), 1));
}

static int add_mention(const char *found[MOST_MENTIONS], int count, const char *class)
{
    for (int i = 0; i < count; i++)
        if (found[i] == class)
            return count;
    if (count < MOST_MENTIONS)
        found[count++] = class;
    return count;
}

// Looks through a descriptor or a signature. Any other text is unlikely to look like one.
static int add_classes_in(const char *text, const char *name, const char *found[MOST_MENTIONS],
                          int count)
{
    for (const char *at = strchr(text, 'L'); at; at = strchr(at, 'L')) {
        const char *start = at;
        at += strcspn(at, ";<(): ");
        if ((*at != ';' && *at != '<') || (size_t)(at - start) <= strlen(name))
            continue;
        const char *simple = at - strlen(name);
        if (!strncmp(simple, name, strlen(name)) &&
            (simple == start + 1 || strchr("/$", simple[-1])))
            count = add_mention(found, count, signature_format("%.*s;", (int)(at - start), start));
    }
    return count;
}

int constant_pools_classes_named(jclass class, const char *name, const char *found[MOST_MENTIONS])
{
    struct pool pool = pool_open(class);
    int count = 0;
    for (int i = 1; i < pool.count; i++) {
        const uint8_t *entry = pool.entries[i];
        if (entry && *entry == JVM_CONSTANT_Class)
            count = add_classes_in(class_of(&pool, entry), name, found, count);
        else if (entry && *entry == JVM_CONSTANT_Utf8 &&
                 memmem(entry, entry_size(entry), name, strlen(name)))
            count = add_classes_in(text_of(entry), name, found, count);
    }
    pool_close(&pool);
    return count;
}

int constant_pools_owners_of(jclass class, const char *member, const char *found[MOST_MENTIONS])
{
    struct pool pool = pool_open(class);
    int count = 0;
    for (int i = 1; i < pool.count; i++) {
        const uint8_t *entry = pool.entries[i];
        if (entry && *entry >= JVM_CONSTANT_Fieldref && *entry <= JVM_CONSTANT_InterfaceMethodref &&
            !strcmp(member_name(&pool, entry), member))
            count = add_mention(found, count, class_of(&pool, follow(&pool, entry, 1)));
    }
    pool_close(&pool);
    return count;
}

static bool is_set_by(jclass class, jmethodID method, const char *name)
{
    jint size = 0;
    OWNED unsigned char *code = NULL;
    struct pool pool = pool_open(class);
    bool is_set = false;
    JVMTI(GetBytecodes, method, &size, &code);
    EACH_INSTRUCTION (at, code, 0, (size_t)size)
        is_set |= code[at] == JVM_OPC_putstatic &&
                  !strcmp(member_name(&pool, follow(&pool, code + at, 1)), name);
    pool_close(&pool);
    return is_set;
}

// JVMTI does not show a field's ConstantValue, but any other is set by the class's initialiser.
bool constant_pools_is_constant(jclass class, jfieldID field, const char *name)
{
    static struct cached_answer {
        jfieldID field;
        bool is_constant;
    } cache[CACHE_SIZE];
    struct cached_answer *entry = &cache[id_of_text(name, 0) / 2 % CACHE_SIZE];
    if (entry->field == field)
        return entry->is_constant;
    *entry = (struct cached_answer){.field = field, .is_constant = true};
    jint count = 0;
    OWNED jmethodID *methods = NULL;
    JVMTI(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++)
        if (method_id(methods[i]) == id_of_method("<clinit>", "()V"))
            entry->is_constant = !is_set_by(class, methods[i], name);
    return entry->is_constant;
}
