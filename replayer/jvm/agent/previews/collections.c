// The readers of arrays, lists, queues and immutable sets. Most sets are views of maps (maps.c).
#include "replayer/jvm/agent/previews/collections.h"

#include <sys/param.h>

#define IMMUTABLE "Ljava/util/ImmutableCollections;"

// A view of a view is common, but only reflection can make a circle of them.
enum { MOST_VIEWS = 64 };

bool excerpt_step(struct excerpt *excerpt)
{
    return (excerpt->counts || excerpt->count < excerpt->wanted) && excerpt->steps-- > 0;
}

bool excerpt_is_partial(const struct excerpt *excerpt)
{
    bool has_stopped = excerpt->steps < 0 || excerpt->count == excerpt->wanted;
    return excerpt->size == UNKNOWN_SIZE ||
           (has_stopped && excerpt->first + excerpt->count < excerpt->size);
}

static void keep(struct excerpt *excerpt, struct member member)
{
    // The room doubles each time that the count comes to a power of two.
    if (!(excerpt->count & (excerpt->count - 1)))
        excerpt->members =
            realloc(excerpt->members, (size_t)(2 * excerpt->count + 1) * sizeof member);
    if (!excerpt->members)
        abort();
    excerpt->members[excerpt->count++] = member;
}

void excerpt_add(JNIEnv *jni, struct excerpt *excerpt, jobject key, jobject value)
{
    if (excerpt->passed++ >= excerpt->first && excerpt->count < excerpt->wanted) {
        keep(excerpt, (struct member){.key = key, .value = {.l = value}});
        return;
    }
    JNI(DeleteLocalRef, key);
    JNI(DeleteLocalRef, value);
}

jobject node_follow(JNIEnv *jni, jobject node, const char *link)
{
    jobject next = jdk_object(jni, node, link);
    JNI(DeleteLocalRef, node);
    return next;
}

// The elements begin at `start`, and wrap round at the end of the array.
static bool read_ring(JNIEnv *jni, jarray array, int64_t start, int64_t size,
                      struct excerpt *excerpt)
{
    if (!array || start < 0)
        return false;
    jsize length = JNI(GetArrayLength, array);
    excerpt->type = shape_of(jni, array)->element_type;
    excerpt->size = size;
    for (int64_t at = excerpt->first; at < MIN(size, length) && excerpt->count < excerpt->wanted;
         at++) {
        jvalue value = read_element(jni, array, (int)((start + at) % length), excerpt->type);
        keep(excerpt, (struct member){.value = value});
    }
    return true;
}

static bool in_array(JNIEnv *jni, jobject object, const struct collection_reader *reader,
                     struct excerpt *excerpt)
{
    jarray array = jdk_object(jni, object, reader->field);
    int64_t size = reader->size_field ? jdk_integer(jni, object, reader->size_field)
                                      : length_of_array(jni, array);
    return read_ring(jni, array, jdk_integer(jni, object, "takeIndex"), size, excerpt);
}

static bool in_deque(JNIEnv *jni, jobject object, const struct collection_reader *reader,
                     struct excerpt *excerpt)
{
    jarray array = jdk_object(jni, object, reader->field);
    int64_t head = jdk_integer(jni, object, "head");
    int64_t size = jdk_integer(jni, object, "tail") - head;
    return read_ring(jni, array, head, size < 0 ? size + length_of_array(jni, array) : size,
                     excerpt);
}

static bool in_list_nodes(JNIEnv *jni, jobject object, const struct collection_reader *reader,
                          struct excerpt *excerpt)
{
    excerpt->size = jdk_integer(jni, object, reader->size_field);
    for (jobject node = jdk_object(jni, object, reader->field); node && excerpt_step(excerpt);
         node = node_follow(jni, node, "next"))
        excerpt_add(jni, excerpt, NULL, jdk_object(jni, node, "item"));
    return true;
}

// A node without an item is a placeholder, or has been removed. A deque's head may lag behind its
// first node.
static bool in_queue_nodes(JNIEnv *jni, jobject object, const struct collection_reader *reader,
                           struct excerpt *excerpt)
{
    jobject node = jdk_object(jni, object, reader->field);
    excerpt->counts = !reader->size_field;
    if (reader->size_field)
        excerpt->size = jdk_integer(jni, jdk_object(jni, object, reader->size_field), "value");
    while (jdk_object(jni, node, "prev") && excerpt_step(excerpt))
        node = node_follow(jni, node, "prev");
    for (; node && excerpt_step(excerpt); node = node_follow(jni, node, "next")) {
        jobject item = jdk_object(jni, node, "item");
        if (item)
            excerpt_add(jni, excerpt, NULL, item);
    }
    return true;
}

// Without a `field` it is empty, and without a `size_field` it has one element.
static bool in_copies(JNIEnv *jni, jobject object, const struct collection_reader *reader,
                      struct excerpt *excerpt)
{
    excerpt->size =
        reader->size_field ? jdk_integer(jni, object, reader->size_field) : reader->field != NULL;
    for (excerpt->passed = excerpt->first;
         excerpt->passed < excerpt->size && excerpt_step(excerpt);)
        excerpt_add(jni, excerpt, NULL, jdk_object(jni, object, reader->field));
    return true;
}

struct salt salt_for(JNIEnv *jni, int64_t slots)
{
    uint64_t salt = (uint64_t)jdk_static(jni, IMMUTABLE, "SALT32L").j;
    return (struct salt){.start = (int64_t)(salt * (uint64_t)slots >> 32),
                         .slots = slots,
                         .ascends = jdk_static(jni, IMMUTABLE, "REVERSE").z};
}

jsize salt_slot(struct salt salt, int64_t visited)
{
    int64_t distance = salt.ascends ? visited + 1 : salt.slots - visited - 1;
    return (jsize)((salt.start + distance) % salt.slots);
}

static bool in_two_fields(JNIEnv *jni, jobject object, const struct collection_reader *reader,
                          struct excerpt *excerpt)
{
    jobject both[] = {jdk_object(jni, object, "e0"), jdk_object(jni, object, "e1")};
    if (!both[1])
        return false;
    excerpt->size = JNI(IsSameObject, both[1], jdk_static(jni, IMMUTABLE, "EMPTY").l) ? 1 : 2;
    bool swaps = excerpt->size == 2 && reader->form == FORM_SET && salt_for(jni, 2).ascends;
    excerpt_add(jni, excerpt, NULL, both[swaps]);
    if (excerpt->size == 2)
        excerpt_add(jni, excerpt, NULL, both[!swaps]);
    return true;
}

static bool in_salted_slots(JNIEnv *jni, jobject object, const struct collection_reader *reader,
                            struct excerpt *excerpt)
{
    jobjectArray slots = jdk_object(jni, object, reader->field);
    struct salt salt = salt_for(jni, length_of_array(jni, slots));
    excerpt->size = jdk_integer(jni, object, reader->size_field);
    for (int64_t i = 0; i < salt.slots && excerpt_step(excerpt); i++) {
        jobject element = JNI(GetObjectArrayElement, slots, salt_slot(salt, i));
        if (element)
            excerpt_add(jni, excerpt, NULL, element);
    }
    return slots;
}

// The bits are in one long, or in an array of them.
static bool in_enum_bits(JNIEnv *jni, jobject object, const struct collection_reader *reader,
                         struct excerpt *excerpt)
{
    enum { BITS = 64 };
    jobjectArray constants = jdk_object(jni, object, "universe");
    jlongArray words = jdk_object(jni, object, reader->field);
    uint64_t word = (uint64_t)jdk_integer(jni, object, reader->field);
    excerpt->counts = true;
    for (jsize i = 0; i < length_of_array(jni, constants); i++) {
        if (i % BITS == 0 && i / BITS < length_of_array(jni, words))
            word = (uint64_t)read_element(jni, words, i / BITS, 'J').j;
        if (word >> i % BITS & 1)
            excerpt_add(jni, excerpt, NULL, JNI(GetObjectArrayElement, constants, i));
    }
    return constants;
}

bool view_read(JNIEnv *jni, jobject object, const struct collection_reader *reader,
               struct excerpt *excerpt)
{
    return collection_read(jni, jdk_object(jni, object, reader->field), excerpt);
}

// This reads a part of the other collection, and then says that it began at `first` again.
static bool read_moved(JNIEnv *jni, jobject other, int64_t start, int64_t most,
                       struct excerpt *excerpt)
{
    int64_t first = excerpt->first, wanted = excerpt->wanted;
    excerpt->first = start;
    excerpt->wanted = MAX(0, MIN(wanted, most));
    bool is_read = start >= 0 && collection_read(jni, other, excerpt);
    excerpt->first = first;
    excerpt->wanted = wanted;
    return is_read;
}

static bool in_sublist(JNIEnv *jni, jobject object, const struct collection_reader *reader,
                       struct excerpt *excerpt)
{
    int64_t size = jdk_integer(jni, object, reader->size_field);
    int64_t start = jdk_integer(jni, object, "offset") + excerpt->first;
    jobject whole = jdk_object(jni, object, reader->field);
    bool is_read = read_moved(jni, whole, start, size - excerpt->first, excerpt);
    excerpt->size = size;
    return is_read;
}

bool view_read_backwards(JNIEnv *jni, jobject object, const struct collection_reader *reader,
                         struct excerpt *excerpt)
{
    jobject other = jdk_object(jni, object, reader->field);
    struct excerpt whole = {.steps = excerpt->steps};
    if (!collection_read(jni, other, &whole) || whole.size == UNKNOWN_SIZE)
        return false;
    int64_t end = whole.size - excerpt->first, start = MAX(0, end - excerpt->wanted);
    if (!read_moved(jni, other, start, end - start, excerpt))
        return false;

    // A walk that was cut short has missed the members that come first here.
    if (excerpt->steps < 0)
        excerpt->count = 0;
    for (int64_t low = 0, high = excerpt->count - 1; low < high; low++, high--) {
        struct member lower = excerpt->members[low];
        excerpt->members[low] = excerpt->members[high];
        excerpt->members[high] = lower;
    }
    return true;
}

#define UTIL "java.util."
#define CONCURRENT UTIL "concurrent."
#define READER(name, function, shown_as, ...)                                                      \
    {                                                                                              \
        .class = (name), .read = (function), .form = (shown_as), __VA_ARGS__                       \
    }
#define LIST(name, function, ...) READER(name, function, FORM_LIST, __VA_ARGS__)
#define SET(name, function, ...) READER(name, function, FORM_SET, __VA_ARGS__)

// clang-format off
static const struct collection_reader readers[] = {
    LIST(UTIL "ArrayList", in_array, .field = "elementData", .size_field = "size"),
    LIST(UTIL "Vector", in_array, .field = "elementData", .size_field = "elementCount"),
    LIST(UTIL "PriorityQueue", in_array, .field = "queue", .size_field = "size"),
    LIST(UTIL "Arrays$ArrayList", in_array, .field = "a", .title = "List"),
    LIST(UTIL "ArrayDeque", in_deque, .field = "elements"),
    LIST(UTIL "LinkedList", in_list_nodes, .field = "first", .size_field = "size"),
    SET(UTIL "EnumSet", in_enum_bits, .field = "elements", .title = "EnumSet"),

    LIST(UTIL "ImmutableCollections$List12", in_two_fields, .title = "List"),
    LIST(UTIL "ImmutableCollections$ListN", in_array, .field = "elements", .title = "List"),
    SET(UTIL "ImmutableCollections$Set12", in_two_fields, .title = "Set"),
    SET(UTIL "ImmutableCollections$SetN", in_salted_slots, .field = "elements",
        .size_field = "size", .title = "Set"),
    LIST(UTIL "Collections$EmptyList", in_copies, .title = "List"),
    LIST(UTIL "Collections$SingletonList", in_copies, .field = "element", .title = "List"),
    LIST(UTIL "Collections$CopiesList", in_copies, .field = "element", .size_field = "n",
         .title = "List"),
    SET(UTIL "Collections$EmptySet", in_copies, .title = "Set"),
    SET(UTIL "Collections$SingletonSet", in_copies, .field = "element", .title = "Set"),

    LIST(UTIL "Collections$UnmodifiableCollection", view_read, .field = "c"),
    LIST(UTIL "Collections$UnmodifiableList", view_read, .field = "c", .title = "UnmodifiableList"),
    SET(UTIL "Collections$UnmodifiableSet", view_read, .field = "c"),
    LIST(UTIL "Collections$SynchronizedCollection", view_read, .field = "c"),
    LIST(UTIL "Collections$SynchronizedList", view_read, .field = "c", .title = "SynchronizedList"),
    SET(UTIL "Collections$SynchronizedSet", view_read, .field = "c"),
    LIST(UTIL "Collections$CheckedCollection", view_read, .field = "c"),
    LIST(UTIL "Collections$CheckedList", view_read, .field = "c", .title = "CheckedList"),
    SET(UTIL "Collections$CheckedSet", view_read, .field = "c"),
    LIST(UTIL "Collections$AsLIFOQueue", view_read, .field = "q"),
    LIST(UTIL "ArrayList$SubList", in_sublist, .field = "root", .size_field = "size"),
    LIST(UTIL "AbstractList$SubList", in_sublist, .field = "root", .size_field = "size",
         .title = "SubList"),
    LIST(UTIL "ImmutableCollections$SubList", in_sublist, .field = "root", .size_field = "size"),
    LIST(UTIL "ReverseOrderListView", view_read_backwards, .field = "base", .title = "List"),
    LIST(UTIL "ReverseOrderDequeView", view_read_backwards, .field = "base", .title = "Deque"),
    LIST(UTIL "LinkedList$ReverseOrderLinkedListView", view_read_backwards, .field = "list",
         .title = "LinkedList"),

    LIST(CONCURRENT "CopyOnWriteArrayList", in_array, .field = "array"),
    LIST(CONCURRENT "CopyOnWriteArrayList$COWSubList", in_sublist, .field = "expectedArray",
         .size_field = "size", .title = "SubList"),
    LIST(CONCURRENT "CopyOnWriteArrayList$Reversed", view_read_backwards, .field = "base",
         .title = "List"),
    SET(CONCURRENT "CopyOnWriteArraySet", view_read, .field = "al"),
    LIST(CONCURRENT "ArrayBlockingQueue", in_array, .field = "items", .size_field = "count"),
    LIST(CONCURRENT "PriorityBlockingQueue", in_array, .field = "queue", .size_field = "size"),
    LIST(CONCURRENT "ScheduledThreadPoolExecutor$DelayedWorkQueue", in_array, .field = "queue",
         .size_field = "size"),
    LIST(CONCURRENT "DelayQueue", view_read, .field = "q"),
    LIST(CONCURRENT "LinkedBlockingDeque", in_list_nodes, .field = "first", .size_field = "count"),
    LIST(CONCURRENT "LinkedBlockingQueue", in_queue_nodes, .field = "head", .size_field = "count"),
    LIST(CONCURRENT "ConcurrentLinkedQueue", in_queue_nodes, .field = "head"),
    LIST(CONCURRENT "ConcurrentLinkedDeque", in_queue_nodes, .field = "head"),
    LIST(CONCURRENT "atomic.AtomicIntegerArray", in_array, .field = "array"),
    LIST(CONCURRENT "atomic.AtomicLongArray", in_array, .field = "array"),
    LIST(CONCURRENT "atomic.AtomicReferenceArray", in_array, .field = "array"),
};
// clang-format on

const struct collection_reader *collection_reader_for(const char *class_name)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (!strcmp(readers[i].class, class_name))
            return &readers[i];
    return map_reader_for(class_name);
}

bool collection_read(JNIEnv *jni, jobject object, struct excerpt *excerpt)
{
    static int views;
    const struct shape *shape = object ? shape_of(jni, object) : NULL;
    if (!shape || views == MOST_VIEWS)
        return false;
    excerpt->title = shape->short_name;
    excerpt->form = FORM_LIST;
    if (shape->element_type)
        return read_ring(jni, object, 0, JNI(GetArrayLength, object), excerpt);
    const struct collection_reader *reader = shape->collection;
    excerpt->type = 'L';
    views++;
    bool is_read = reader && reader->read(jni, object, reader, excerpt);
    views--;
    if (!is_read)
        return false;
    if (excerpt->counts)
        excerpt->size = excerpt->steps < 0 ? UNKNOWN_SIZE : excerpt->passed;
    excerpt->counts = false;

    // A wrapper of a map's entries stays a map.
    excerpt->form = excerpt->form == FORM_MAP ? FORM_MAP : reader->form;
    excerpt->title = reader->title && shape->is_jdks ? reader->title : shape->short_name;
    return true;
}
