// Records the lists of classes that an agent asks for. HotSpot's order depends on addresses, and
// its compilers and a debugger load classes that the program has not needed yet.
#include "recorder/jvm/agent/java_agents/java_agents.h"

enum { MOST_CLASSES = 1 << 24 };

struct listed_class {
    char *signature;
    jclass class;
    size_t place; // in HotSpot's list, where the newest loader's classes come first
    bool is_taken;
};

struct class_list {
    struct listed_class *items;
    size_t count;
};

// reprise defines a few classes in java.lang, such as that of the ticks.
static bool is_own_class(const char *signature)
{
    return strstr(signature, "Ljava/lang/") && strstr(signature, "/Reprise");
}

static struct class_list name_classes(const jclass *classes, jint count)
{
    struct class_list list = {.items = calloc((size_t)count + 1, sizeof *list.items)};
    if (!list.items)
        abort();
    for (jint i = 0; i < count; i++) {
        struct listed_class item = {.class = classes[i], .place = (size_t)i};
        if (JVMTI(GetClassSignature, item.class, &item.signature, NULL))
            continue;
        if (is_own_class(item.signature))
            release(item.signature);
        else
            list.items[list.count++] = item;
    }
    return list;
}

static int compare_signatures(const void *left, const void *right)
{
    const struct listed_class *a = left, *b = right;
    return strcmp(a->signature, b->signature);
}

static int compare_classes(const void *left, const void *right)
{
    const struct listed_class *a = left, *b = right;
    return compare_signatures(a, b) ?: (a->place > b->place) - (a->place < b->place);
}

// Gives the first class with that signature in a sorted list, or NULL.
static struct listed_class *find_first(struct class_list list, const char *signature)
{
    struct listed_class wanted = {.signature = (char *)signature};
    struct listed_class *found =
        bsearch(&wanted, list.items, list.count, sizeof wanted, compare_signatures);
    while (found && found > list.items && !compare_signatures(found - 1, found))
        found--;
    return found;
}

// Loads a class that only the recorded JVM had loaded for itself, which is an array's class or a
// boot class. Gives NULL if it is neither.
static jclass find_or_load(JNIEnv *jni, struct class_list list, const char *signature)
{
    typedef jclass class_finder(JNIEnv *, const char *);
    const struct listed_class *found = find_first(list, signature);
    if (found)
        return found->class;
    const char *element = signature + strspn(signature, "[");
    if (*signature == '[' && *element == 'L') {
        jclass component = find_or_load(jni, list, signature + 1);
        jarray empty = component ? JNI(NewObjectArray, 0, component, NULL) : NULL;
        return empty ? JNI(GetObjectClass, empty) : NULL;
    }
    FREED char *name = *signature == 'L'
                           ? format("%.*s", (int)strcspn(signature + 1, ";"), signature + 1)
                           : format("%s", signature);
    return HOTSPOT("JVM_FindClassFromBootLoader", class_finder)(jni, name);
}

// Several loaders may each have a class of one name.
static jclass take_class(JNIEnv *jni, struct class_list list, const char *signature)
{
    for (struct listed_class *each = find_first(list, signature);
         each && each < list.items + list.count && !strcmp(each->signature, signature); each++) {
        if (!each->is_taken) {
            each->is_taken = true;
            return each->class;
        }
    }
    self.in_program = false; // so that no transformer runs
    jclass class = find_or_load(jni, list, signature);
    self.in_program = true;
    if (!class)
        tape_abandon("the class %s had been loaded in the recording", signature);
    return class;
}

void java_agents_transfer_classes(jint *count, jclass **classes)
{
    JNIEnv *jni;
    if (!is_java_thread_on_tape() || (*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_9))
        return;
    struct class_list list = name_classes(*classes, *count);

    tape_begin(EVENT_JAVA_AGENT);
    size_t wanted = tape_size(list.count, MOST_CLASSES);
    const char **signatures = calloc(wanted + 1, sizeof *signatures);
    if (!signatures)
        abort();
    for (size_t i = 0; i < wanted; i++)
        signatures[i] = tape_text(replaying ? NULL : list.items[i].signature) ?: "";
    tape_end();

    release(*classes);
    if (JVMTI(Allocate, (jlong)((wanted + 1) * sizeof(jclass)), (unsigned char **)classes))
        abort();
    if (replaying)
        qsort(list.items, list.count, sizeof *list.items, compare_classes);
    for (size_t i = 0; i < wanted; i++)
        (*classes)[i] = replaying ? take_class(jni, list, signatures[i]) : list.items[i].class;
    *count = (jint)wanted;
    for (size_t i = 0; i < list.count; i++)
        release(list.items[i].signature);
    free(list.items);
    free(signatures);
}
