// Lists and finds the objects at which paths begin: those of the present hit, threads, the
// variables of frames, and classes.
#include "recorder/syscalls/threads.h"
#include "replayer/jvm/agent/jdwp/heap.h"
#include "replayer/jvm/agent/jdwp/jdwp.h"

enum { NEAR_FRAMES = 3, MOST_KNOWN_ROOTS = 64 };

struct named_class {
    uint64_t id;
    jclass class; // or NULL if several loaders have a class of that name
};

// All of this lasts for one request.
static struct {
    jthread *suspended;
    size_t suspended_count;
    struct named_class *classes; // sorted by id, once they are needed
    size_t class_count;

    // To read a variable is slow, and many paths begin at the same one.
    struct known_root {
        struct root root;
        jobject object;
    } known[MOST_KNOWN_ROOTS];
    size_t known_count;
} cache;

// Newer JDKs show the variables only of a suspended thread.
static jthread suspended_thread(int number)
{
    jthread thread = thread_numbered(number);
    if (thread && !JVMTI(SuspendThread, thread)) {
        MAKE_ROOM(cache.suspended, cache.suspended_count);
        cache.suspended[cache.suspended_count++] = thread;
    }
    return thread;
}

void roots_finish(void)
{
    for (size_t i = 0; i < cache.suspended_count; i++)
        JVMTI(ResumeThread, cache.suspended[i]);
    free(cache.suspended);
    free(cache.classes);
    memset(&cache, 0, sizeof cache);
}

static int compare_classes(const void *left, const void *right)
{
    uint64_t a = ((const struct named_class *)left)->id,
             b = ((const struct named_class *)right)->id;
    return (a > b) - (a < b);
}

static void list_classes(void)
{
    if (cache.classes)
        return;
    jint count = 0;
    OWNED jclass *loaded = NULL;
    JVMTI(GetLoadedClasses, &count, &loaded);
    struct named_class *classes = calloc((size_t)count + 1, sizeof *classes);
    if (!classes)
        abort();
    for (int i = 0; i < count; i++)
        classes[i] = (struct named_class){.id = class_id(loaded[i]), .class = loaded[i]};
    qsort(classes, (size_t)count, sizeof *classes, compare_classes);
    for (int i = 1; i < count; i++)
        if (classes[i].id == classes[i - 1].id)
            classes[i].class = classes[i - 1].class = NULL;
    cache.classes = classes;
    cache.class_count = (size_t)count;
}

static jclass find_class(uint64_t id)
{
    list_classes();
    const struct named_class *found = bsearch(&(struct named_class){.id = id}, cache.classes,
                                              cache.class_count, sizeof *found, compare_classes);
    return found ? found->class : NULL;
}

static int count_frames(jthread thread)
{
    jint count = 0;
    if (thread)
        JVMTI(GetFrameCount, thread, &count);
    return count;
}

static jobject read_slot(jthread thread, int depth, int slot)
{
    jobject object = NULL;
    jvmtiError error = slot == THIS_SLOT ? JVMTI(GetLocalInstance, thread, depth, &object)
                                         : JVMTI(GetLocalObject, thread, depth, slot, &object);
    return error ? NULL : object;
}

static jobject find_local(struct root root)
{
    for (const struct known_root *known = cache.known; known < cache.known + cache.known_count;
         known++)
        if (known->root.owner == root.owner && known->root.height == root.height &&
            known->root.slot == root.slot)
            return known->object;
    jthread thread = suspended_thread((int)root.owner);
    int depth = count_frames(thread) - 1 - root.height;
    jobject object = depth >= 0 ? read_slot(thread, depth, root.slot) : NULL;
    if (cache.known_count < MOST_KNOWN_ROOTS)
        cache.known[cache.known_count++] = (struct known_root){.root = root, .object = object};
    return object;
}

jobject roots_find(JNIEnv *jni, struct root root)
{
    switch (root.kind) {
    case ROOT_HIT_OBJECT:
        return last_hit.object;
    case ROOT_HIT_VALUE:
        return is_reference(last_hit.type) ? last_hit.value.l : NULL;
    case ROOT_THREAD:
        return thread_numbered((int)root.owner);
    case ROOT_CARRIER:
        return platform_thread_numbered(jni, (int)root.owner);
    case ROOT_LOCAL:
        return find_local(root);
    case ROOT_CLASS:
        return find_class(root.owner);
    default:
        return NULL;
    }
}

struct visitor {
    root_visitor *visit;
    void *context;
};

static void offer(struct visitor visitor, struct root root, jobject object)
{
    if (object)
        visitor.visit(visitor.context, root, object);
}

// Without a table of variables, each slot is tried.
static void visit_frame(struct visitor visitor, jthread thread, int depth, struct root root)
{
    jvmtiFrameInfo frame;
    jint count = 0, slots = 0;
    OWNED jvmtiLocalVariableEntry *locals = NULL;
    if (JVMTI(GetFrameLocation, thread, depth, &frame.method, &frame.location))
        return;
    root.slot = THIS_SLOT;
    offer(visitor, root, read_slot(thread, depth, THIS_SLOT));
    if (JVMTI(GetLocalVariableTable, frame.method, &count, &locals))
        JVMTI(GetMaxLocals, frame.method, &slots);
    for (root.slot = 0; root.slot < slots; root.slot++)
        offer(visitor, root, read_slot(thread, depth, root.slot));
    for (const jvmtiLocalVariableEntry *local = locals; count--; local++) {
        root.slot = local->slot;
        if (is_reference(*local->signature) && is_in_scope(local, frame.location))
            offer(visitor, root, read_slot(thread, depth, root.slot));
        release(local->name);
        release(local->signature);
        release(local->generic_signature);
    }
}

static void visit_frames(struct visitor visitor, int number, int from, int until)
{
    jthread thread = suspended_thread(number);
    int count = count_frames(thread);
    for (int depth = from; depth < count && depth < until; depth++)
        visit_frame(visitor, thread, depth,
                    (struct root){.owner = (uint64_t)number,
                                  .kind = ROOT_LOCAL,
                                  .height = count - 1 - depth});
}

static void visit_near_hit(JNIEnv *jni, struct visitor visitor)
{
    visit_frames(visitor, present_thread, 0, NEAR_FRAMES);
    for (struct root root = {.kind = ROOT_HIT_OBJECT}; root.kind <= ROOT_HIT_VALUE; root.kind++)
        offer(visitor, root, roots_find(jni, root));
    for (int number = 1; number < program_threads; number++) {
        struct root root = {.owner = (uint64_t)number, .kind = ROOT_THREAD};
        for (; root.kind <= ROOT_CARRIER; root.kind++)
            offer(visitor, root, roots_find(jni, root));
    }
}

void roots_visit(JNIEnv *jni, enum root_group group, root_visitor *visit, void *context)
{
    struct visitor visitor = {.visit = visit, .context = context};
    if (group == ROOTS_NEAR_HIT) {
        visit_near_hit(jni, visitor);
    } else if (group == ROOTS_IN_FRAMES) {
        for (int number = 1; number < program_threads; number++)
            visit_frames(visitor, number, number == present_thread ? NEAR_FRAMES : 0, MOST_FRAMES);
    } else {
        list_classes();
        for (size_t i = 0; i < cache.class_count; i++)
            offer(visitor, (struct root){.owner = cache.classes[i].id, .kind = ROOT_CLASS},
                  cache.classes[i].class);
    }
}
