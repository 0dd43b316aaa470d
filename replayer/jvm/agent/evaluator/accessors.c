// Knows where the JDK's atomics and collections keep what their accessors give, so that a
// watchpoint can follow `counter.get()` or `list.size()`.
#include "replayer/jvm/agent/evaluator/classes.h"

#define ATOMIC "concurrent/atomic/Atomic"

// In an expression, `it` is the object and `key` the argument.
static const struct accessor {
    const char *class; // in java.util
    const char *method;
    int arguments;
    const char *expression;
} accessors[] = {
    {ATOMIC "Boolean", "get", 0, "it.value"},
    {ATOMIC "Integer", "get", 0, "it.value"},
    {ATOMIC "Integer", "intValue", 0, "it.value"},
    {ATOMIC "Long", "get", 0, "it.value"},
    {ATOMIC "Long", "longValue", 0, "it.value"},
    {ATOMIC "Reference", "get", 0, "it.value"},
    {ATOMIC "IntegerArray", "get", 1, "it.array[key]"},
    {ATOMIC "LongArray", "get", 1, "it.array[key]"},
    {ATOMIC "ReferenceArray", "get", 1, "it.array[key]"},
    {"ArrayList", "size", 0, "it.size"},
    {"ArrayList", "get", 1, "it.elementData[key]"},
    {"Arrays$ArrayList", "get", 1, "it.a[key]"},
    {"LinkedList", "size", 0, "it.size"},
    {"PriorityQueue", "size", 0, "it.size"},
    {"Vector", "size", 0, "it.elementCount"},
    {"HashMap", "size", 0, "it.size"},
    {"HashMap", "get", 1, "it.getNode(key).value"},
    {"LinkedHashMap", "get", 1, "it.getNode(key).value"},
    {"TreeMap", "size", 0, "it.size"},
    {"TreeMap", "get", 1, "it.getEntry(key).value"},
    {"Hashtable", "size", 0, "it.count"},
    {"HashSet", "size", 0, "it.map.size()"},
    {"TreeSet", "size", 0, "it.m.size()"},
    {"Collections$SynchronizedCollection", "size", 0, "it.c.size()"},
    {"Collections$SynchronizedList", "get", 1, "it.list.get(key)"},
    {"Collections$SynchronizedMap", "size", 0, "it.m.size()"},
    {"Collections$SynchronizedMap", "get", 1, "it.m.get(key)"},
    {"Collections$UnmodifiableCollection", "size", 0, "it.c.size()"},
    {"Collections$UnmodifiableList", "get", 1, "it.list.get(key)"},
    {"Collections$UnmodifiableMap", "size", 0, "it.m.size()"},
    {"Collections$UnmodifiableMap", "get", 1, "it.m.get(key)"},
    {"concurrent/ArrayBlockingQueue", "size", 0, "it.count"},
    {"concurrent/LinkedBlockingQueue", "size", 0, "it.count.get()"},
    {"concurrent/ConcurrentHashMap", "size", 0, "(it.counterCells == null ? it : null).baseCount"},
    {"concurrent/ConcurrentHashMap", "get", 1,
     "it.table[it.spread(((Object) key).hashCode()) & it.table.length - 1]"
     ".find(it.spread(((Object) key).hashCode()), key).val"},
};

static bool is_same_value(JNIEnv *jni, struct typed a, struct typed b)
{
    if (is_reference(a.type) || is_reference(b.type))
        return is_reference(a.type) && is_reference(b.type) &&
               JNI(IsSameObject, a.value.l, b.value.l);
    return operators_convert(a, 'J').value.j == operators_convert(b, 'J').value.j;
}

// Another JDK may keep the value elsewhere, so the place must hold what the call gave.
static struct place place_by(const struct accessor *accessor, struct evaluation *evaluation,
                             struct call_site site, struct typed result)
{
    struct typed key = site.count ? *site.arguments : (struct typed){0};
    struct evaluation inner = {
        .jni = evaluation->jni,
        .at = accessor->expression,
        .may_call = true,
        .wants_place = true,
        .nesting = evaluation->nesting,
        .bindings = {{.name = "it", .type = 'L', .value = site.owner.value},
                     {.name = "key", .type = key.type, .value = key.value}},
        .binding_count = 2,
    };
    struct typed held = evaluate_whole(&inner);
    bool is_right = !*inner.error && is_same_value(evaluation->jni, held, result);
    held.place.may_move |=
        site.count && !strstr(accessor->class, ATOMIC) && !strchr(accessor->class, '$');
    return is_right ? held.place : (struct place){0};
}

struct place accessors_place_of(struct evaluation *evaluation, struct call_site site,
                                struct typed result)
{
    site.owner.signature = NULL;
    const char *declarer = overloads_declarer(evaluation, site.owner, site.name);
    for (const struct accessor *each = accessors; each < accessors + COUNT_OF(accessors); each++)
        if (!strcmp(each->method, site.name) && each->arguments == site.count &&
            declarer == signature_format("Ljava/util/%s;", each->class))
            return place_by(each, evaluation, site, result);
    return (struct place){0};
}
