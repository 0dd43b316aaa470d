// Keeps the objects that have ids, and carries those ids between processes (`enum carry_command`).
//
// While the process may still run on, it holds them weakly, so that a collection clears just what
// it cleared in the recording. Once it is being inspected, it holds them strongly and tags them.
#include "recorder/syscalls/threads.h"
#include "replayer/jvm/agent/jdwp/heap.h"
#include "replayer/jvm/agent/jdwp/jdwp.h"

struct entry {
    uint64_t id;
    jobject object;    // or NULL if it was collected before the inspection began
    uintptr_t address; // at the mark, or 0
};

static struct entry *entries;
static size_t entry_count;
static struct address_map entries_by_id; // gives an index plus one
static uint64_t generation;              // or 0 until the inspection begins
static uint32_t last_serial;

// The instances of some classes as they were at the mark.
static struct entry *tracked;
static size_t tracked_count;
static struct wire tracked_classes; // during that request
static bool is_tracking, has_lost_address;

static struct entry *entry_with_id(uint64_t id)
{
    size_t place = id ? address_map_get(&entries_by_id, id) : 0;
    return place ? &entries[place - 1] : NULL;
}

static uint64_t tag_on(jobject object)
{
    jlong tag = 0;
    JVMTI(GetTag, object, &tag);
    return (uint64_t)tag;
}

// An object that has several ids is given out under the first.
static void hold_strongly(JNIEnv *jni, struct entry *entry, jobject object)
{
    entry->object = JNI(NewGlobalRef, object);
    if (entry->object && !tag_on(entry->object))
        JVMTI(SetTag, entry->object, (jlong)entry->id);
}

static void add_entry(JNIEnv *jni, uint64_t id, jobject object)
{
    if (!id || !object || entry_with_id(id))
        return;
    MAKE_ROOM(entries, entry_count);
    struct entry *entry = &entries[entry_count++];
    *address_map_at(&entries_by_id, id) = entry_count;
    *entry = (struct entry){.id = id, .address = addresses_at_mark(jni, object)};
    has_lost_address |= !is_tracking && addresses_have_changed();
    if (generation)
        hold_strongly(jni, entry, object);
    else
        entry->object = JNI(NewWeakGlobalRef, object);
}

void ids_start(JNIEnv *jni, uint64_t given)
{
    if (generation)
        return;
    generation = given;
    for (struct entry *entry = entries; entry < entries + entry_count; entry++)
        hold_strongly(jni, entry, entry->object);
    own_classes_define_time(jni);
}

uint64_t object_id(JNIEnv *jni, jobject object)
{
    if (!object)
        return 0;
    uint64_t id = is_thread(jni, object) ? (uint64_t)tid_of(object) : 0; // its constructor sets it
    if (!id)
        id = tag_on(object) ?: generation << GENERATION_SHIFT | ++last_serial;
    add_entry(jni, id, object);
    return id;
}

static jthread running_thread_with_id(uint64_t id)
{
    JNIEnv *jni;
    (*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_9);
    for (int number = 1; number < program_threads; number++) {
        jthread both[] = {thread_numbered(number), platform_thread_numbered(jni, number)};
        for (size_t i = 0; i < COUNT_OF(both); i++)
            if (both[i] && (uint64_t)tid_of(both[i]) == id)
                return both[i];
    }
    return NULL;
}

jobject object_with_id(uint64_t id)
{
    const struct entry *entry = entry_with_id(id);
    if (entry)
        return entry->object;
    return id && !(id >> GENERATION_SHIFT) ? running_thread_with_id(id) : NULL;
}

// Most objects are still where they were, and then need no search.
static void list_paths(JNIEnv *jni, struct wire in, FILE *out)
{
    enum { SEARCH_ALL, SEARCH_NEAR, IS_LISTED };
    uint8_t *plans = calloc(entry_count + 1, 1);
    struct sought *sought = calloc(entry_count + 1, sizeof *sought);
    if (!plans || !sought)
        abort();
    while (wire_left(in) && !in.failed) {
        const struct entry *entry = entry_with_id(wire_id(&in));
        bool is_needed = wire_number(&in, 1);
        struct wire path = wire_block(&in);
        if (!entry)
            continue;
        plans[entry - entries] = is_needed ? SEARCH_ALL : SEARCH_NEAR;
        jobject found = paths_follow(jni, path);
        if (found && JNI(IsSameObject, found, entry->object)) {
            plans[entry - entries] = IS_LISTED;
            put_id(out, entry->id);
            put_block(out, path);
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < entry_count; i++) {
        jobject object = plans[i] == IS_LISTED ? NULL : JNI(NewLocalRef, entries[i].object);
        if (object)
            sought[count++] = (struct sought){
                .id = entries[i].id, .object = object, .is_needed = plans[i] == SEARCH_ALL};
    }
    paths_search(jni, sought, count, out);
    free(sought);
    free(plans);
}

// After a collection, only the tracked objects have known addresses.
static void give_tracked_addresses(JNIEnv *jni)
{
    if (!is_tracking || !addresses_have_changed())
        return;
    struct address_map at_mark = {0};
    for (const struct entry *each = tracked; each < tracked + tracked_count; each++) {
        uintptr_t address = address_of(jni, each->object);
        if (address)
            *address_map_at(&at_mark, address) = each->address;
    }
    for (struct entry *entry = entries; entry < entries + entry_count; entry++)
        if (!entry->address)
            entry->address = address_map_get(&at_mark, address_of(jni, entry->object));
    free(at_mark.slots);
}

static void follow_paths(JNIEnv *jni, struct wire in)
{
    while (wire_left(in) && !in.failed) {
        uint64_t id = wire_id(&in);
        add_entry(jni, id, paths_follow(jni, wire_block(&in)));
    }
    give_tracked_addresses(jni);
}

static void track(JNIEnv *jni, jobject object, uint64_t class)
{
    for (struct wire classes = tracked_classes; wire_left(classes) >= sizeof class;) {
        uint64_t wanted = wire_id(&classes);
        if (wanted && wanted != class)
            continue;
        MAKE_ROOM(tracked, tracked_count);
        tracked[tracked_count++] = (struct entry){.object = JNI(NewWeakGlobalRef, object),
                                                  .address = addresses_at_mark(jni, object)};
        return;
    }
}

// A mark that tracks classes comes after a fork, and keeps the addresses of the mark before that.
static void mark(JNIEnv *jni, struct wire classes)
{
    is_tracking = wire_left(classes);
    tracked_classes = classes;
    if (is_tracking) {
        paths_visit_all(jni, track);
        return;
    }
    addresses_mark();
    has_lost_address = false;
    for (struct entry *entry = entries; entry < entries + entry_count; entry++)
        entry->address = addresses_at_mark(jni, entry->object);
}

static void list_addresses(JNIEnv *jni, FILE *out)
{
    give_tracked_addresses(jni);
    fputc(has_lost_address, out);
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++) {
        if (!entry->address)
            continue;
        put_id(out, entry->id);
        put_id(out, entry->address);
    }
}

static void follow_addresses(JNIEnv *jni, struct wire in)
{
    struct address_map places = {0}; // gives an index in `tracked` plus one
    for (size_t i = 0; addresses_have_changed() && i < tracked_count; i++)
        if (tracked[i].address)
            *address_map_at(&places, tracked[i].address) = i + 1;
    while (wire_left(in) && !in.failed) {
        uint64_t id = wire_id(&in), address = wire_id(&in);
        size_t place = address_map_get(&places, address);
        add_entry(jni, id,
                  place ? JNI(NewLocalRef, tracked[place - 1].object)
                        : addresses_object_at(jni, address));
    }
    free(places.slots);
}

void ids_carry(JNIEnv *jni, struct message request, const void *data)
{
    struct wire in = {.at = data, .end = (const uint8_t *)data + request.size};
    struct wire_writer reply;
    wire_writer_open(&reply);
    switch (request.inspect.command) {
    case CARRY_LIST_PATHS:
        list_paths(jni, in, reply.file);
        break;
    case CARRY_FOLLOW_PATHS:
        follow_paths(jni, in);
        break;
    case CARRY_MARK:
        mark(jni, in);
        break;
    case CARRY_LIST_ADDRESSES:
        list_addresses(jni, reply.file);
        break;
    case CARRY_CHECK_MARK:
        fputc(addresses_have_changed(), reply.file);
        break;
    default:
        follow_addresses(jni, in);
    }
    paths_finish();
    struct wire bytes = wire_written(&reply);
    respond(JVM_RESPONSE_REPLY, bytes.at, wire_left(bytes));
    wire_writer_close(&reply);
}
