// Searches the constant pools of loaded classes for what the evaluator needs.
#include "recorder/jvm/agent/bytecodes.h"
#include "replayer/jvm/agent/evaluator/classes.h"
#include "replayer/jvm/agent/pools.h"

enum { CACHE_SIZE = 64 };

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
            count = add_classes_in(pool_class(&pool, entry), name, found, count);
        else if (entry && *entry == JVM_CONSTANT_Utf8 &&
                 memmem(entry, pool_entry_size(entry), name, strlen(name)))
            count = add_classes_in(pool_text(entry), name, found, count);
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
            !strcmp(pool_member_name(&pool, entry), member))
            count = add_mention(found, count, pool_class(&pool, pool_follow(&pool, entry, 1)));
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
                  !strcmp(pool_member_name(&pool, pool_follow(&pool, code + at, 1)), name);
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
