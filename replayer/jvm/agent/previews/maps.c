// The readers of maps, and of the sets and collections that are views of one.
#include "replayer/jvm/agent/previews/collections.h"

// Some maps keep an object of their own in the place of null.
static jobject unmask(JNIEnv *jni, jobject object, jobject mask)
{
    return JNI(IsSameObject, object, mask) ? NULL : object;
}

static void add_chain(JNIEnv *jni, jobject node, const char *link, struct excerpt *excerpt)
{
    for (; node && excerpt_step(excerpt); node = node_follow(jni, node, link))
        excerpt_add(jni, excerpt, jdk_object(jni, node, "key"), jdk_object(jni, node, "value"));
}

static bool in_hash_map(JNIEnv *jni, jobject map, const struct collection_reader *reader,
                        struct excerpt *excerpt)
{
    jobjectArray table = jdk_object(jni, map, reader->field);
    excerpt->size = jdk_integer(jni, map, reader->size_field);
    for (jsize i = 0, length = length_of_array(jni, table); i < length && excerpt_step(excerpt);
         i++)
        add_chain(jni, JNI(GetObjectArrayElement, table, i), "next", excerpt);
    return true;
}

static bool in_hashtable(JNIEnv *jni, jobject map, const struct collection_reader *reader,
                         struct excerpt *excerpt)
{
    jobjectArray table = jdk_object(jni, map, reader->field);
    excerpt->size = jdk_integer(jni, map, reader->size_field);
    for (jsize i = length_of_array(jni, table); i-- && excerpt_step(excerpt);)
        add_chain(jni, JNI(GetObjectArrayElement, table, i), "next", excerpt);
    return table;
}

static bool in_linked_map(JNIEnv *jni, jobject map, const struct collection_reader *reader,
                          struct excerpt *excerpt)
{
    excerpt->size = jdk_integer(jni, map, reader->size_field);
    add_chain(jni, jdk_object(jni, map, reader->field), "after", excerpt);
    return true;
}

// An entry whose key has been collected stays in the table until the map is next used.
static bool in_weak_map(JNIEnv *jni, jobject map, const struct collection_reader *reader,
                        struct excerpt *excerpt)
{
    jobjectArray table = jdk_object(jni, map, reader->field);
    jobject mask = jdk_static(jni, "Ljava/util/WeakHashMap;", "NULL_KEY").l;
    excerpt->counts = true;
    for (jsize i = length_of_array(jni, table); i-- && excerpt_step(excerpt);) {
        for (jobject node = JNI(GetObjectArrayElement, table, i); node && excerpt_step(excerpt);
             node = node_follow(jni, node, "next")) {
            jobject key = jdk_object(jni, node, "referent");
            if (key)
                excerpt_add(jni, excerpt, unmask(jni, key, mask), jdk_object(jni, node, "value"));
        }
    }
    return table;
}

// Each key in the table is followed by its value.
static void add_pair(JNIEnv *jni, jobjectArray table, jsize pair, jobject mask,
                     struct excerpt *excerpt)
{
    jobject key = JNI(GetObjectArrayElement, table, 2 * pair);
    if (key)
        excerpt_add(jni, excerpt, unmask(jni, key, mask),
                    JNI(GetObjectArrayElement, table, 2 * pair + 1));
}

static bool in_identity_map(JNIEnv *jni, jobject map, const struct collection_reader *reader,
                            struct excerpt *excerpt)
{
    jobjectArray table = jdk_object(jni, map, reader->field);
    jobject mask = jdk_static(jni, "Ljava/util/IdentityHashMap;", "NULL_KEY").l;
    excerpt->size = jdk_integer(jni, map, reader->size_field);
    for (jsize i = 0; i < length_of_array(jni, table) / 2 && excerpt_step(excerpt); i++)
        add_pair(jni, table, i, mask, excerpt);
    return table;
}

static bool in_salted_pairs(JNIEnv *jni, jobject map, const struct collection_reader *reader,
                            struct excerpt *excerpt)
{
    jobjectArray table = jdk_object(jni, map, reader->field);
    struct salt salt = salt_for(jni, length_of_array(jni, table) / 2);
    excerpt->size = jdk_integer(jni, map, reader->size_field);
    for (int64_t i = 0; i < salt.slots && excerpt_step(excerpt); i++)
        add_pair(jni, table, salt_slot(salt, i), NULL, excerpt);
    return table;
}

// Without a `field` for the key, the map is empty.
static bool in_one_pair(JNIEnv *jni, jobject map, const struct collection_reader *reader,
                        struct excerpt *excerpt)
{
    excerpt->size = reader->field != NULL;
    if (excerpt->size)
        excerpt_add(jni, excerpt, jdk_object(jni, map, reader->field),
                    jdk_object(jni, map, "v") ?: jdk_object(jni, map, "v0"));
    return true;
}

static bool in_enum_map(JNIEnv *jni, jobject map, const struct collection_reader *reader,
                        struct excerpt *excerpt)
{
    jobjectArray keys = jdk_object(jni, map, "keyUniverse");
    jobjectArray values = jdk_object(jni, map, reader->field);
    jobject mask = jdk_static(jni, "Ljava/util/EnumMap;", "NULL").l;
    jsize length = length_of_array(jni, values);
    if (!values || length != length_of_array(jni, keys))
        return false;
    excerpt->size = jdk_integer(jni, map, reader->size_field);
    for (jsize i = 0; i < length && excerpt_step(excerpt); i++) {
        jobject value = JNI(GetObjectArrayElement, values, i);
        if (value)
            excerpt_add(jni, excerpt, JNI(GetObjectArrayElement, keys, i),
                        unmask(jni, value, mask));
    }
    return true;
}

// A red-black tree is never this deep, unless a race has broken it.
enum { DEEPEST_TREE = 128 };

static void add_subtree(JNIEnv *jni, jobject node, int depth, struct excerpt *excerpt)
{
    if (node && depth == DEEPEST_TREE)
        excerpt->steps = -1;
    if (node && excerpt_step(excerpt)) {
        add_subtree(jni, jdk_object(jni, node, "left"), depth + 1, excerpt);
        if (excerpt->steps >= 0)
            excerpt_add(jni, excerpt, jdk_object(jni, node, "key"), jdk_object(jni, node, "value"));
        add_subtree(jni, jdk_object(jni, node, "right"), depth + 1, excerpt);
    }
    JNI(DeleteLocalRef, node);
}

static bool in_tree(JNIEnv *jni, jobject map, const struct collection_reader *reader,
                    struct excerpt *excerpt)
{
    excerpt->size = jdk_integer(jni, map, reader->size_field);
    add_subtree(jni, jdk_object(jni, map, reader->field), 0, excerpt);
    return true;
}

// A node without a value is a placeholder, or has been removed.
static void add_live_nodes(JNIEnv *jni, jobject node, struct excerpt *excerpt)
{
    for (; node && excerpt_step(excerpt); node = node_follow(jni, node, "next")) {
        jobject value = jdk_object(jni, node, "val");
        if (value)
            excerpt_add(jni, excerpt, jdk_object(jni, node, "key"), value);
    }
}

// While a table grows, a bin that has moved leads to two bins of the next table. A bin with many
// nodes is a tree, which also keeps them in a chain.
static void add_bin(JNIEnv *jni, jobjectArray table, jsize index, struct excerpt *excerpt)
{
    jsize length = JNI(GetArrayLength, table);
    jobject node = JNI(GetObjectArrayElement, table, index);
    jobjectArray next = jdk_object(jni, node, "nextTable");
    if (length_of_array(jni, next) / 2 >= length) {
        add_bin(jni, next, index, excerpt);
        add_bin(jni, next, index + length, excerpt);
        return;
    }
    add_live_nodes(jni, jdk_object(jni, node, "first") ?: node, excerpt);
}

static bool in_concurrent_map(JNIEnv *jni, jobject map, const struct collection_reader *reader,
                              struct excerpt *excerpt)
{
    jobjectArray table = jdk_object(jni, map, reader->field);
    int64_t size = jdk_integer(jni, map, reader->size_field) +
                   jdk_sum_of_cells(jni, jdk_object(jni, map, "counterCells"));
    excerpt->size = size > 0 ? size : 0;
    for (jsize i = 0, length = length_of_array(jni, table); i < length && excerpt_step(excerpt);
         i++)
        add_bin(jni, table, i, excerpt);
    return true;
}

static bool in_skip_list(JNIEnv *jni, jobject map, const struct collection_reader *reader,
                         struct excerpt *excerpt)
{
    jobject adder = jdk_object(jni, map, reader->size_field);
    int64_t size =
        jdk_integer(jni, adder, "base") + jdk_sum_of_cells(jni, jdk_object(jni, adder, "cells"));
    excerpt->size = size > 0 ? size : 0;
    add_live_nodes(jni, jdk_object(jni, jdk_object(jni, map, reader->field), "node"), excerpt);
    return true;
}

// From JDK 21 on, a view of a LinkedHashMap may go backwards.
static bool of_entries(JNIEnv *jni, jobject view, const struct collection_reader *reader,
                       struct excerpt *excerpt)
{
    if (jdk_integer(jni, view, "reversed"))
        return view_read_backwards(jni, view, reader, excerpt);
    return view_read(jni, view, reader, excerpt);
}

static bool of_values(JNIEnv *jni, jobject view, const struct collection_reader *reader,
                      struct excerpt *excerpt)
{
    bool is_read = of_entries(jni, view, reader, excerpt);
    excerpt->form = reader->form;
    return is_read;
}

static bool of_keys(JNIEnv *jni, jobject view, const struct collection_reader *reader,
                    struct excerpt *excerpt)
{
    bool is_read = of_values(jni, view, reader, excerpt);
    for (int64_t i = 0; i < excerpt->count; i++)
        excerpt->members[i].value.l = excerpt->members[i].key;
    return is_read;
}

#define UTIL "java.util."
#define CONCURRENT UTIL "concurrent."
#define MAP(name, function, ...)                                                                   \
    {                                                                                              \
        .class = (name), .read = (function), .form = FORM_MAP, __VA_ARGS__                         \
    }
#define KEYS(name, map)                                                                            \
    {                                                                                              \
        .class = (name), .read = of_keys, .form = FORM_SET, .field = (map)                         \
    }
#define VALUES(name, map)                                                                          \
    {                                                                                              \
        .class = (name), .read = of_values, .form = FORM_LIST, .field = (map)                      \
    }
#define ENTRIES(name, map) MAP(name, of_entries, .field = (map))
#define INNER_VIEWS(prefix)                                                                        \
    KEYS(prefix "KeySet", "this$0"), VALUES(prefix "Values", "this$0"),                            \
        ENTRIES(prefix "EntrySet", "this$0")

// clang-format off
static const struct collection_reader readers[] = {
    MAP(UTIL "HashMap", in_hash_map, .field = "table", .size_field = "size"),
    MAP(UTIL "LinkedHashMap", in_linked_map, .field = "head", .size_field = "size"),
    MAP(UTIL "TreeMap", in_tree, .field = "root", .size_field = "size"),
    MAP(UTIL "EnumMap", in_enum_map, .field = "vals", .size_field = "size"),
    MAP(UTIL "Hashtable", in_hashtable, .field = "table", .size_field = "count"),
    MAP(UTIL "IdentityHashMap", in_identity_map, .field = "table", .size_field = "size"),
    MAP(UTIL "WeakHashMap", in_weak_map, .field = "table"),
    MAP(UTIL "Properties", view_read, .field = "map"),
    MAP(CONCURRENT "ConcurrentHashMap", in_concurrent_map, .field = "table",
        .size_field = "baseCount"),
    MAP(CONCURRENT "ConcurrentSkipListMap", in_skip_list, .field = "head", .size_field = "adder"),

    MAP(UTIL "ImmutableCollections$Map1", in_one_pair, .field = "k0", .title = "Map"),
    MAP(UTIL "ImmutableCollections$MapN", in_salted_pairs, .field = "table", .size_field = "size",
        .title = "Map"),
    MAP(UTIL "Collections$EmptyMap", in_one_pair, .title = "Map"),
    MAP(UTIL "Collections$SingletonMap", in_one_pair, .field = "k", .title = "Map"),
    MAP(UTIL "Collections$UnmodifiableMap", view_read, .field = "m"),
    MAP(UTIL "Collections$SynchronizedMap", view_read, .field = "m"),
    MAP(UTIL "Collections$CheckedMap", view_read, .field = "m"),
    MAP(UTIL "LinkedHashMap$ReversedLinkedHashMapView", view_read_backwards, .field = "base",
        .title = "Map"),

    KEYS(UTIL "HashSet", "map"),
    KEYS(UTIL "TreeSet", "m"),
    KEYS(UTIL "Collections$SetFromMap", "m"),
    KEYS(CONCURRENT "ConcurrentSkipListSet", "m"),

    INNER_VIEWS(UTIL "HashMap$"),
    INNER_VIEWS(UTIL "LinkedHashMap$Linked"),
    INNER_VIEWS(UTIL "EnumMap$"),
    INNER_VIEWS(UTIL "IdentityHashMap$"),
    INNER_VIEWS(UTIL "WeakHashMap$"),
    KEYS(UTIL "Hashtable$KeySet", "this$0"),
    VALUES(UTIL "Hashtable$ValueCollection", "this$0"),
    ENTRIES(UTIL "Hashtable$EntrySet", "this$0"),
    KEYS(UTIL "TreeMap$KeySet", "m"),
    VALUES(UTIL "TreeMap$Values", "this$0"),
    ENTRIES(UTIL "TreeMap$EntrySet", "this$0"),
    KEYS(CONCURRENT "ConcurrentHashMap$KeySetView", "map"),
    VALUES(CONCURRENT "ConcurrentHashMap$ValuesView", "map"),
    ENTRIES(CONCURRENT "ConcurrentHashMap$EntrySetView", "map"),
    KEYS(CONCURRENT "ConcurrentSkipListMap$KeySet", "m"),
    VALUES(CONCURRENT "ConcurrentSkipListMap$Values", "m"),
    ENTRIES(CONCURRENT "ConcurrentSkipListMap$EntrySet", "m"),
};
// clang-format on

const struct collection_reader *map_reader_for(const char *class_name)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (!strcmp(readers[i].class, class_name))
            return &readers[i];
    return NULL;
}
