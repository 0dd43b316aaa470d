#include "replayer/jvm/agent/flow/patches.h"

#include "recorder/jvm/agent/internals.h"

enum { BREAKPOINT_OPCODE = 0xca, LAST_KNOWN_JDK = 25 };

// This is HotSpot's BreakpointInfo.
struct node {
    int32_t opcode, index;
    uint16_t name, signature; // constants
    struct node *next;
};

// HotSpot puts its own nodes at the head of the list, so all of these come after them.
struct patched_class {
    struct node first; // which matches nothing
    struct patches *favoured;
};

struct patches {
    jmethodID method;
    struct patched_class *class;
    struct patches *before, *after; // in the list, if it has nodes
    struct node *nodes;
    int count;
    char *counters; // a MethodCounters that the JVM has been lent, or NULL
};

static bool is_direct;

static struct {
    size_t constant_part, counters, pool, name, signature, holder, list;
    size_t breakpoints, invoke_mask, backedge_mask;
    size_t code, size_of_counters;
} offsets;

#define FIELD(type, object, offset) (*(type *)((char *)(object) + offsets.offset))

static bool is_at(const char *field, size_t offset)
{
    size_t found;
    return internals_find_field("BreakpointInfo", field, &found) && found == offset;
}

// Up to JDK 25, a method's id is the address of a pointer to it.
void patches_prepare(void)
{
    jint version = 0;
    JVMTI(GetVersionNumber, &version);
    offsets.code = internals_size_of_type("ConstMethod");
    offsets.size_of_counters = internals_size_of_type("MethodCounters");
    is_direct =
        (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR <= LAST_KNOWN_JDK &&
        offsets.code && offsets.size_of_counters &&
        internals_size_of_type("BreakpointInfo") == sizeof(struct node) &&
        is_at("_orig_bytecode", offsetof(struct node, opcode)) &&
        is_at("_bci", offsetof(struct node, index)) &&
        is_at("_name_index", offsetof(struct node, name)) &&
        is_at("_signature_index", offsetof(struct node, signature)) &&
        is_at("_next", offsetof(struct node, next)) &&
        internals_find_field("Method", "_constMethod", &offsets.constant_part) &&
        internals_find_field("Method", "_method_counters", &offsets.counters) &&
        internals_find_field("ConstMethod", "_constants", &offsets.pool) &&
        internals_find_field("ConstMethod", "_name_index", &offsets.name) &&
        internals_find_field("ConstMethod", "_signature_index", &offsets.signature) &&
        internals_find_field("ConstantPool", "_pool_holder", &offsets.holder) &&
        internals_find_field("InstanceKlass", "_breakpoints", &offsets.list) &&
        internals_find_field("MethodCounters", "_number_of_breakpoints", &offsets.breakpoints) &&
        internals_find_field("MethodCounters", "_invoke_mask", &offsets.invoke_mask) &&
        internals_find_field("MethodCounters", "_backedge_mask", &offsets.backedge_mask);
}

static void *allocate_zeroed(size_t size)
{
    void *memory = calloc(1, size + 1);
    if (!memory)
        abort();
    return memory;
}

static char *constant_part_of(jmethodID method)
{
    return FIELD(char *, *(char **)method, constant_part);
}

// The JVM would free the nodes of a class that it unloads, so the class is kept. The nodes from
// before a redefinition are all gone but their first.
struct patched_class *patches_open_class(JNIEnv *jni, jclass class, jmethodID any_method)
{
    struct patched_class *patched = allocate_zeroed(sizeof *patched);
    patched->first.index = -1;
    if (!is_direct)
        return patched;
    JNI(NewGlobalRef, class);
    char *holder = FIELD(char *, FIELD(char *, constant_part_of(any_method), pool), holder);
    struct node **link = &FIELD(struct node *, holder, list);
    while (*link && (*link)->index >= 0)
        link = &(*link)->next;
    *link = &patched->first;
    return patched;
}

struct patches *patches_open(struct patched_class *class, jmethodID method)
{
    struct patches *patches = allocate_zeroed(sizeof *patches);
    *patches = (struct patches){.method = method, .class = class};
    return patches;
}

static void unlink_nodes(struct patches *patches)
{
    struct patches *before = patches->before, *after = patches->after;
    struct node *last = before ? &before->nodes[before->count - 1] : &patches->class->first;
    last->next = after ? after->nodes : NULL;
    *(before ? &before->after : &patches->class->favoured) = after;
    if (after)
        after->before = before;
}

static void link_nodes(struct patches *patches)
{
    struct patched_class *class = patches->class;
    patches->before = NULL;
    patches->after = class->favoured;
    if (patches->after)
        patches->after->before = patches;
    patches->nodes[patches->count - 1].next = class->first.next;
    class->first.next = patches->nodes;
    class->favoured = patches;
}

void patches_favour(struct patches *patches)
{
    if (!patches->before || !patches->count)
        return;
    unlink_nodes(patches);
    link_nodes(patches);
}

// A method has no counters until it first runs. With these masks, those that it is lent never call
// for a compilation.
static void count_breakpoints(struct patches *patches, int change)
{
    char **counters = &FIELD(char *, *(char **)patches->method, counters);
    if (!*counters) {
        *counters = patches->counters =
            patches->counters ?: allocate_zeroed(offsets.size_of_counters);
        FIELD(int32_t, *counters, invoke_mask) = FIELD(int32_t, *counters, backedge_mask) = -1;
    }
    FIELD(uint16_t, *counters, breakpoints) += change;
    if (*counters == patches->counters && !FIELD(uint16_t, *counters, breakpoints))
        *counters = NULL;
}

static void clear_nodes(struct patches *patches)
{
    if (!is_direct) {
        for (int i = 0; i < patches->count; i++)
            hooks_clear_breakpoint(patches->method, patches->nodes[i].index);
        return;
    }
    uint8_t *code = (uint8_t *)constant_part_of(patches->method) + offsets.code;
    for (int i = 0; i < patches->count; i++)
        code[patches->nodes[i].index] = (uint8_t)patches->nodes[i].opcode;
    unlink_nodes(patches);
    count_breakpoints(patches, -1);
}

// Where the JVM has a breakpoint already, it stays the JVM's.
static void add_node(struct patches *patches, int index)
{
    struct node *node = &patches->nodes[patches->count];
    *node = (struct node){.index = index, .next = node + 1};
    char *part = is_direct ? constant_part_of(patches->method) : NULL;
    uint8_t *opcode = part ? (uint8_t *)part + offsets.code + index : NULL;
    if (!opcode || *opcode == BREAKPOINT_OPCODE) {
        hooks_set_breakpoint(patches->method, index);
        patches->count += !opcode;
        return;
    }
    node->opcode = *opcode;
    node->name = FIELD(uint16_t, part, name);
    node->signature = FIELD(uint16_t, part, signature);
    *opcode = BREAKPOINT_OPCODE;
    patches->count++;
}

void patches_set(struct patches *patches, const int *indexes, int count)
{
    if (patches->count)
        clear_nodes(patches);
    free(patches->nodes);
    patches->nodes = allocate_zeroed((size_t)count * sizeof *patches->nodes);
    patches->count = 0;
    for (int i = 0; i < count; i++)
        add_node(patches, indexes[i]);
    if (!is_direct || !patches->count)
        return;
    link_nodes(patches);
    count_breakpoints(patches, 1);
}

void patches_decompile(const struct patches *patches)
{
    if (is_direct && !hooks_set_breakpoint(patches->method, 0))
        hooks_clear_breakpoint(patches->method, 0);
}
