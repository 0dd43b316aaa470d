#include "replayer/jvm/agent/flow/library.h"

#include "recorder/jvm/agent/internals.h"
#include "replayer/jvm/agent/previews/collections.h"

enum { DEEPEST_FIELD = 2, MOST_FIELDS = 24, STEPS_TO_COUNT = 256, REMEMBERED_WRITES = 1 << 16 };

// A member of a collection, or the one value of a holder such as an atomic.
struct library_member {
    struct flow_operation place; // has `object`, and `name` or `key`
    uint32_t holder, key;        // the operations that gave those, or 0
};

// The latest write of a value to a collection, by a hash of both.
static struct remembered_write {
    uint32_t write;
    bool is_ambiguous; // the collection has had that value under another key too
} writes[REMEMBERED_WRITES];

static enum effect effect_of(const struct frame *frame)
{
    return frame->at->library ? frame->at->library->effect : EFFECT_NONE;
}

enum flow_source library_source(const struct frame *frame)
{
    enum effect effect = effect_of(frame);
    return effect < EFFECT_CLOCK ? SOURCE_NONE : SOURCE_CLOCK + (effect - EFFECT_CLOCK);
}

static uint32_t operand_object(const struct frame *frame, int number)
{
    return object_of(flow_log_at(frame_operand(frame, number)));
}

static int64_t size_of(JNIEnv *jni, uint32_t collection)
{
    struct excerpt excerpt = {.steps = STEPS_TO_COUNT};
    bool is_read =
        collection_read(jni, JNI(NewLocalRef, objects_at(collection)->reference), &excerpt);
    free(excerpt.members);
    return is_read ? excerpt.size : UNKNOWN_SIZE;
}

// Addresses are left out, since they change. So are the fields in which the JDK caches a result.
static uint64_t hash_fields(JNIEnv *jni, jobject object, int depth)
{
    struct flow_operation value;
    const struct shape *shape = objects_shape_of(jni, object);
    if (objects_is_value(shape)) {
        objects_describe(jni, 'L', (jvalue){.l = object}, &value);
        return value.value.bits;
    }
    uint64_t hash = 1;
    for (int i = 0; depth && i < shape->field_count && i < MOST_FIELDS; i++) {
        const struct shape_field *field = &shape->fields[i];
        jvalue held = read_field(jni, NULL, object, field->id, field->type);
        if (!is_reference(field->type)) {
            hash = hash_with(hash, (uint64_t)held.j);
        } else if (held.l && !shape->collection) {
            hash = hash_with(hash, hash_fields(jni, held.l, depth - 1));
            JNI(DeleteLocalRef, held.l);
        }
    }
    return hash;
}

// What has a bare label cannot change, and its fields may only be caches.
static uint64_t hash_contents(const struct step *step)
{
    JNIEnv *jni = step->jni;
    const struct frame *frame = step->frame;
    uint32_t receiver = has_receiver(frame->at) ? operand_object(frame, 0) : 0;
    if (effect_of(frame) == EFFECT_GET_OR_MAKE)
        return (uint64_t)size_of(jni, receiver);
    const struct shape *shape = objects_at(receiver)->shape;
    if (!shape || frame->at->library || shape->is_throwable || objects_at(receiver)->is_users ||
        flow_log_object_at(receiver)->label || flow_log_object_at(receiver)->kind != OBJECT_PLAIN)
        return 0;
    jobject object = JNI(NewLocalRef, objects_at(receiver)->reference);
    return object ? hash_fields(jni, object, DEEPEST_FIELD) : 0;
}

void library_begin(const struct step *step)
{
    step->frame->contents = hash_contents(step);
}

// A key that has an equals() of its own may stand for the same member as another object does.
static bool is_plain_key(const struct flow_operation *key)
{
    const struct shape *shape = objects_at(object_of(key))->shape;
    return !shape || jdk_field(shape, "ordinal") || strcmp(shape->name, "java.lang.Class") == 0;
}

// Gives false if the member cannot be told from the others.
static bool find_member(const struct step *step, struct library_member *member)
{
    const struct frame *frame = step->frame;
    const struct instruction *call = frame->at;
    int first = has_receiver(call), arguments = (int)strlen(call->operands) - first;
    bool is_single = strstr(call->owner, "/atomic/") && !strstr(call->owner, "Array;");
    *member = (struct library_member){.holder = first ? frame_operand(frame, 0) : 0};
    member->place.object =
        first ? operand_object(frame, 0) : objects_statics_of(step->jni, call->owner, "");
    if (strstr(call->owner, "ThreadLocal;")) {
        member->place.key = (uint64_t)step->task->tid;
    } else if (is_single || arguments <= (effect_of(frame) == EFFECT_SET)) {
        member->place.name = flow_text(first ? "value" : "default");
    } else {
        member->key = frame_operand(frame, first);
        member->place.key = flow_log_at(member->key)->value.bits;
    }
    return member->place.object && is_plain_key(flow_log_at(member->key));
}

static struct remembered_write *remembered(uint32_t object, const struct flow_operation *value)
{
    return &writes[(hash_with(hash_with(object, value->value.bits), 0) >> 32) % REMEMBERED_WRITES];
}

static bool is_write_of(uint32_t write, uint32_t object, const struct flow_operation *value)
{
    return write && flow_log_at(write)->object == object &&
           is_same_value(flow_log_at(write), value);
}

static void log_write(const struct frame *frame, struct library_member member, uint32_t value)
{
    member.place.kind = FLOW_WRITE;
    uint32_t write = frame_log_same(frame, member.place, value);
    flow_log_input(ROLE_HOLDER, member.holder);
    flow_log_input(ROLE_KEY, member.key);
    struct remembered_write *last = remembered(member.place.object, flow_log_at(write));
    last->is_ambiguous = is_write_of(last->write, member.place.object, flow_log_at(write)) &&
                         (last->is_ambiguous || flow_log_at(last->write)->key != member.place.key);
    last->write = write;
}

static uint32_t log_read(const struct frame *frame, struct library_member member,
                         const struct flow_operation *result)
{
    member.place.kind = FLOW_READ;
    member.place.type = result->type;
    member.place.value = result->value;
    uint32_t logged = frame_log(frame, member.place);
    flow_log_input(ROLE_HOLDER, member.holder);
    flow_log_input(ROLE_KEY, member.key);
    return logged;
}

static uint32_t collection_of(const struct frame *frame)
{
    uint32_t receiver = operand_object(frame, 0);
    return objects_at(receiver)->viewed ?: receiver;
}

// An iterator of a list knows its index, and an entry its key. Any other member is known by its
// value.
static uint32_t log_peek(const struct step *step, const struct flow_operation *result)
{
    JNIEnv *jni = step->jni;
    const struct frame *frame = step->frame;
    struct library_member member = {.place.object = collection_of(frame),
                                    .holder = frame_operand(frame, 0)};
    struct known_object receiver = *objects_at(operand_object(frame, 0));
    struct known_object *given = objects_at(object_of(result));
    if (given->shape && given->shape->is_jdks && jdk_field(given->shape, "key"))
        given->viewed = member.place.object;
    jobject object = receiver.viewed ? JNI(NewLocalRef, receiver.reference) : NULL;
    if (object && jdk_field(receiver.shape, "lastRet") && strstr(receiver.shape->name, "List$")) {
        member.place.key = (uint64_t)jdk_integer(jni, object, "lastRet");
        return log_read(frame, member, result);
    }
    struct flow_operation key = {0};
    if (object && jdk_field(receiver.shape, "key"))
        objects_describe(jni, 'L', (jvalue){.l = jdk_object(jni, object, "key")}, &key);
    if (key.type && is_plain_key(&key)) {
        member.place.key = key.value.bits;
        return log_read(frame, member, result);
    }
    const struct remembered_write *last = remembered(member.place.object, result);
    if (!is_write_of(last->write, member.place.object, result) || last->is_ambiguous)
        return 0;
    member.place.key = flow_log_at(last->write)->key;
    return log_read(frame, member, result);
}

static void log_addition(const struct step *step)
{
    const struct frame *frame = step->frame;
    uint32_t collection = operand_object(frame, 0);
    const struct shape *shape = objects_at(collection)->shape;
    bool has_indexes = shape && (strstr(shape->name, "List") || strstr(frame->at->owner, "List;") ||
                                 jdk_field(shape, "elementCount"));
    bool is_at_end = strcmp(frame->at->member, "push") != 0 &&
                     !strstr(frame->at->owner, "Queue;") && !strstr(frame->at->owner, "Deque;");
    int64_t size = has_indexes && is_at_end ? size_of(step->jni, collection) : UNKNOWN_SIZE;
    struct library_member member = {.place.object = collection, .holder = frame_operand(frame, 0)};
    member.place.key = size > 0 ? (uint64_t)size - 1 : objects_at(collection)->additions++;
    log_write(frame, member, frame_operand(frame, 1));
}

static bool is_false(const struct flow_operation *result)
{
    return result->type == FLOW_BOOLEAN && !result->value.integer;
}

// Logs the read or the write that comes before the result. Gives the read, or 0.
static uint32_t log_member(const struct step *step, struct library_member member,
                           const struct flow_operation *result)
{
    const struct frame *frame = step->frame;
    enum effect effect = effect_of(frame);
    uint32_t last = frame_operand(frame, (int)strlen(frame->at->operands) - 1);
    if (effect == EFFECT_SET || (effect == EFFECT_SET_IF_ABSENT && result->type == FLOW_NULL)) {
        if (!is_false(result) || frame->at->result != 'Z')
            log_write(frame, member, last);
        return 0;
    }
    if (effect == EFFECT_UPDATE ||
        (effect == EFFECT_GET_OR_DEFAULT && is_same_value(flow_log_at(last), result)) ||
        (effect == EFFECT_GET_OR_MAKE && frame->contents != hash_contents(step)))
        return 0;
    uint32_t read = log_read(frame, member, result);
    if (effect == EFFECT_REMOVE)
        log_write(frame, member, 0);
    return read;
}

static uint32_t changed_object(const struct step *step, const struct flow_operation *result)
{
    const struct frame *frame = step->frame;
    switch (effect_of(frame)) {
    case EFFECT_CHANGE_THIRD:
        return operand_object(frame, 2);
    case EFFECT_GET_OR_MAKE:
        return frame->contents != hash_contents(step) ? collection_of(frame) : 0;
    case EFFECT_TAKE:
    case EFFECT_CHANGE:
    case EFFECT_SET:
    case EFFECT_SET_IF_ABSENT:
    case EFFECT_UPDATE:
    case EFFECT_REMOVE:
        return is_false(result) && frame->at->result == 'Z' ? 0 : collection_of(frame);
    case EFFECT_NONE: {
        bool is_setter = !frame->at->library && has_receiver(frame->at) && frame->at->operands[1] &&
                         strncmp(frame->at->member, "set", strlen("set")) == 0;
        return is_setter || frame->contents != hash_contents(step) ? operand_object(frame, 0) : 0;
    }
    default:
        return 0;
    }
}

uint32_t library_complete(const struct step *step)
{
    const struct frame *frame = step->frame;
    enum effect effect = effect_of(frame);
    struct flow_operation result = steps_with_result(
        step, (struct flow_operation){.kind = FLOW_RESULT, .source = library_source(frame)});
    struct library_member member;
    bool has_member = effect >= EFFECT_GET && effect <= EFFECT_REMOVE && find_member(step, &member);
    uint32_t read = 0;
    if (has_member)
        read = log_member(step, member, &result);
    else
        result.object = changed_object(step, &result);
    if ((effect == EFFECT_PEEK || effect == EFFECT_TAKE) && frame->at->result == 'L')
        read = log_peek(step, &result);
    else if (effect == EFFECT_ADD && !is_false(&result))
        log_addition(step);
    else if (effect == EFFECT_VIEW)
        objects_at(object_of(&result))->viewed = collection_of(frame);
    uint32_t logged = frame_log(frame, result);
    flow_log_input(read ? ROLE_SAME : ROLE_CALL, read ?: frame->call);
    if (has_member && !read && (effect == EFFECT_UPDATE || effect == EFFECT_GET_OR_MAKE))
        log_write(frame, member, logged);
    return logged;
}
