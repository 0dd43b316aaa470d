// Finds and follows paths. A path is the id of an object's class, a root, and the steps from there.
// A step is the index of an element, or else of a field among those that hold references. The
// fields of a Class are followed by the static fields of the class that it stands for.
//
// A search goes breadth first, and ends as soon as it has what it needs. What a client has looked
// at is mostly a few steps from the innermost frames, so the size of the heap seldom matters.
#include "replayer/jvm/agent/jdwp/heap.h"

#include <classfile_constants.h>

// A search takes this many steps from one group of roots before it adds the next.
enum { STEPS_BEFORE_MORE_ROOTS = 10000 };

struct field_list {
    jfieldID *ids;
    size_t count;
};

struct layout {
    jclass class;
    uint64_t id;
    bool has_elements, is_mirror; // it is an array of references; it is java.lang.Class
    struct field_list fields, statics;
};

// These last for one request.
static struct layout **layouts;
static size_t layout_count;
static struct address_map layouts_by_class; // gives an index plus one

static void add_fields(struct layout *layout, jclass class, bool with_statics)
{
    jint count = 0;
    OWNED jfieldID *fields = NULL;
    JVMTI(GetClassFields, class, &count, &fields);
    for (int i = 0; i < count; i++) {
        jint flags = 0;
        OWNED char *signature = NULL;
        if (JVMTI(GetFieldName, class, fields[i], NULL, &signature, NULL) ||
            !is_reference(*signature) || JVMTI(GetFieldModifiers, class, fields[i], &flags) ||
            (flags & JVM_ACC_STATIC && !with_statics))
            continue;
        struct field_list *list = flags & JVM_ACC_STATIC ? &layout->statics : &layout->fields;
        MAKE_ROOM(list->ids, list->count);
        list->ids[list->count++] = fields[i];
    }
}

static const struct layout *layout_of(JNIEnv *jni, jclass class)
{
    size_t *place = address_map_at(&layouts_by_class, address_of(jni, class));
    if (*place && JNI(IsSameObject, layouts[*place - 1]->class, class))
        return layouts[*place - 1];
    OWNED char *signature = NULL;
    struct layout *layout = malloc(sizeof *layout);
    if (!layout || JVMTI(GetClassSignature, class, &signature, NULL))
        abort();
    *layout = (struct layout){.class = JNI(NewLocalRef, class),
                              .id = class_id(class),
                              .has_elements = *signature == '[' && is_reference(signature[1]),
                              .is_mirror = !strcmp(signature, "Ljava/lang/Class;")};
    for (jclass each = class; each; each = JNI(GetSuperclass, each))
        add_fields(layout, each, each == class);
    MAKE_ROOM(layouts, layout_count);
    layouts[layout_count++] = layout;
    *place = layout_count;
    return layout;
}

void paths_finish(void)
{
    for (size_t i = 0; i < layout_count; i++) {
        free(layouts[i]->fields.ids);
        free(layouts[i]->statics.ids);
        free(layouts[i]);
    }
    layout_count = 0;
    free(layouts_by_class.slots);
    layouts_by_class = (struct address_map){0};
    roots_finish();
}

// An object, with what is needed to take a step from it.
struct parent {
    jobject object;
    const struct layout *layout, *mirrored; // the second is NULL unless the object is a Class
    size_t steps;
};

static struct parent parent_of(JNIEnv *jni, jobject object)
{
    jclass class = JNI(GetObjectClass, object);
    struct parent parent = {.object = object, .layout = layout_of(jni, class)};
    JNI(DeleteLocalRef, class);
    parent.steps = parent.layout->has_elements ? (size_t)JNI(GetArrayLength, object)
                                               : parent.layout->fields.count;
    if (parent.layout->is_mirror) {
        parent.mirrored = layout_of(jni, object);
        parent.steps += parent.mirrored->statics.count;
    }
    return parent;
}

static jobject take_step(JNIEnv *jni, struct parent parent, size_t step)
{
    const struct field_list *fields = &parent.layout->fields;
    if (step >= parent.steps)
        return NULL;
    if (parent.layout->has_elements)
        return JNI(GetObjectArrayElement, parent.object, (jsize)step);
    if (step < fields->count)
        return JNI(GetObjectField, parent.object, fields->ids[step]);
    if (!parent.mirrored)
        return NULL;
    return JNI(GetStaticObjectField, parent.object,
               parent.mirrored->statics.ids[step - fields->count]);
}

jobject paths_follow(JNIEnv *jni, struct wire path)
{
    uint64_t class = wire_id(&path);
    struct root root = {.owner = wire_id(&path)};
    root.kind = (uint32_t)wire_number(&path, 1);
    root.height = wire_int(&path);
    root.slot = wire_int(&path);
    jobject object = path.failed ? NULL : JNI(NewLocalRef, roots_find(jni, root));
    while (object && wire_left(path) >= 4) {
        jobject next = take_step(jni, parent_of(jni, object), wire_number(&path, 4));
        JNI(DeleteLocalRef, object);
        object = next;
    }
    return object && parent_of(jni, object).layout->id == class ? object : NULL;
}

// Searching

#define NO_PARENT UINT32_MAX

struct node {
    jobject object;
    uint32_t parent, step; // without a parent, the step is the index of its root
};

struct search {
    JNIEnv *jni;
    struct node *nodes; // in the order in which they were met
    uint32_t count;
    struct root *roots;
    uint32_t root_count;
    struct address_map met;

    // The search goes on with this step from this node.
    uint32_t next;
    size_t next_step;

    struct sought *sought;
    struct address_map wanted; // gives an index in `sought` plus one
    size_t left, needed_left;
    FILE *out;
};

static void put_path(const struct search *search, uint32_t index)
{
    enum { HEAD_SIZE = 25 };
    FILE *out = search->out;
    uint32_t *steps = NULL;
    size_t count = 0;
    const struct node *node = &search->nodes[index];
    uint64_t class = parent_of(search->jni, node->object).layout->id;
    for (; node->parent != NO_PARENT; node = &search->nodes[node->parent]) {
        MAKE_ROOM(steps, count);
        steps[count++] = node->step;
    }
    const struct root *root = &search->roots[node->step];
    put_int(out, (int64_t)(HEAD_SIZE + count * sizeof *steps));
    put_id(out, class);
    put_id(out, root->owner);
    put_number(out, root->kind, 1);
    put_int(out, root->height);
    put_int(out, root->slot);
    while (count)
        put_int(out, steps[--count]);
    free(steps);
}

// Gives false if the object has been met before.
static bool meet(struct search *search, struct node node)
{
    JNIEnv *jni = search->jni;
    uintptr_t address = address_of(jni, node.object);
    size_t *is_met = address_map_at(&search->met, address);
    if (*is_met)
        return false;
    *is_met = true;
    MAKE_ROOM(search->nodes, search->count);
    search->nodes[search->count++] = node;

    for (size_t place = address_map_get(&search->wanted, address); place;) {
        const struct sought *sought = &search->sought[place - 1];
        if (!JNI(IsSameObject, sought->object, node.object))
            break;
        place = sought->alias;
        put_id(search->out, sought->id);
        put_path(search, search->count - 1);
        search->left--;
        search->needed_left -= sought->is_needed;
    }
    return true;
}

static void meet_root(void *context, struct root root, jobject object)
{
    struct search *search = context;
    MAKE_ROOM(search->roots, search->root_count);
    search->roots[search->root_count] = root;
    meet(search,
         (struct node){.object = object, .parent = NO_PARENT, .step = search->root_count++});
}

// It ends early once `*left` is 0.
static void take_steps(struct search *search, size_t most, const size_t *left)
{
    JNIEnv *jni = search->jni;
    for (; search->next < search->count; search->next++, search->next_step = 0) {
        struct parent parent = parent_of(jni, search->nodes[search->next].object);
        for (; search->next_step < parent.steps; search->next_step++) {
            if (!*left || !most--)
                return;
            struct node child = {.object = take_step(jni, parent, search->next_step),
                                 .parent = search->next,
                                 .step = (uint32_t)search->next_step};
            if (child.object && !meet(search, child))
                JNI(DeleteLocalRef, child.object);
        }
    }
}

static void search_free(struct search *search)
{
    free(search->nodes);
    free(search->roots);
    free(search->met.slots);
    free(search->wanted.slots);
}

void paths_search(JNIEnv *jni, struct sought *sought, size_t count, FILE *out)
{
    struct search search = {.jni = jni, .sought = sought, .out = out};
    for (size_t i = 0; i < count; i++) {
        size_t *place = address_map_at(&search.wanted, address_of(jni, sought[i].object));
        sought[i].alias = *place;
        *place = i + 1;
        search.left++;
        search.needed_left += sought[i].is_needed;
    }
    for (enum root_group group = 0; group < ROOT_GROUPS; group++) {
        const size_t *left = group == ROOTS_NEAR_HIT ? &search.left : &search.needed_left;
        if (!*left)
            break;
        roots_visit(jni, group, meet_root, &search);
        take_steps(&search, group == ROOTS_IN_CLASSES ? SIZE_MAX : STEPS_BEFORE_MORE_ROOTS, left);
    }
    search_free(&search);
}

void paths_visit_all(JNIEnv *jni, void (*visit)(JNIEnv *jni, jobject object, uint64_t class))
{
    struct search search = {.jni = jni, .left = 1};
    for (enum root_group group = 0; group < ROOT_GROUPS; group++)
        roots_visit(jni, group, meet_root, &search);
    take_steps(&search, SIZE_MAX, &search.left);
    for (const struct node *node = search.nodes; node < search.nodes + search.count; node++)
        visit(jni, node->object, parent_of(jni, node->object).layout->id);
    search_free(&search);
}
