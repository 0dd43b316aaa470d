// Logs the reads and writes of single members that the JDK's collections and holders make.
#include "recorder/jvm/agent/internals.h"
#include "replayer/jvm/agent/flow/library.h"
#include "replayer/jvm/agent/previews/collections.h"

enum { STEPS_TO_COUNT = 256, REMEMBERED_WRITES = 1 << 16 };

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

int64_t members_count(JNIEnv *jni, uint32_t collection)
{
    struct excerpt excerpt = {.steps = STEPS_TO_COUNT};
    bool is_read =
        collection_read(jni, JNI(NewLocalRef, objects_at(collection)->reference), &excerpt);
    free(excerpt.members);
    return is_read ? excerpt.size : UNKNOWN_SIZE;
}

static bool is_writing(const struct frame *frame)
{
    return frame->at->action == ACTION_CALL && has_receiver(frame->at) &&
           (effect_of(frame) == EFFECT_SET || effect_of(frame) == EFFECT_ADD);
}

void members_begin(const struct frame *frame)
{
    if (is_writing(frame))
        objects_at(collection_of(frame))->writers++;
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
    bool is_single = strstr(call->owner, "/atomic/")
                         ? !strstr(call->owner, "Array;")
                         : strstr(call->owner, "Future") || strstr(call->owner, "Task;");
    *member = (struct library_member){.holder = first ? frame_operand(frame, 0) : 0};
    member->place.object =
        first ? collection_of(frame) : objects_statics_of(step->jni, call->owner, "");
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

static bool has_indexes(const struct frame *frame)
{
    const struct shape *shape = objects_at(collection_of(frame))->shape;
    return shape && (strstr(shape->name, "List") || strstr(frame->at->owner, "List;") ||
                     jdk_field(shape, "elementCount"));
}

// In any other collection, a member's key says how many were added before it.
static void log_addition(const struct step *step)
{
    const struct frame *frame = step->frame;
    uint32_t collection = collection_of(frame);
    bool is_at_end = has_indexes(frame) && (strcmp(frame->at->member, "push") != 0 ||
                                            strstr(frame->at->owner, "/Stack;"));
    int64_t size = is_at_end ? members_count(step->jni, collection) : UNKNOWN_SIZE;
    struct library_member member = {.place.object = collection, .holder = frame_operand(frame, 0)};
    member.place.key = size > 0 ? (uint64_t)size - 1 : objects_at(collection)->additions++;
    log_write(frame, member, frame_operand(frame, 1));
}

static uint32_t last_operand(const struct frame *frame)
{
    return frame_operand(frame, (int)strlen(frame->at->operands) - 1);
}

// A write is logged as its call returns, but another thread may read the value before that.
static void log_early_write(const struct step *reader, uint32_t object,
                            const struct flow_operation *result)
{
    for (struct task *task = frames_newest_task(); task; task = task->older) {
        struct step step = {.jni = reader->jni, .task = task, .frame = frames_top(task)};
        struct library_member member;
        if (task == reader->task || !step.frame || !is_writing(step.frame) ||
            step.frame->has_written || collection_of(step.frame) != object ||
            !is_same_value(flow_log_at(last_operand(step.frame)), result))
            continue;
        tracing_enter_task(task);
        if (effect_of(step.frame) == EFFECT_ADD)
            log_addition(&step);
        else if (find_member(&step, &member))
            log_write(step.frame, member, last_operand(step.frame));
        step.frame->has_written = true;
        tracing_enter_task(reader->task);
        return;
    }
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
    if (receiver.viewed && strstr(receiver.shape->name, "EntryIterator") && given->shape)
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

// Logs the read or the write that comes before the result. Gives the operation that has the
// result's value, or 0.
static uint32_t log_member(const struct step *step, struct library_member member,
                           const struct flow_operation *result)
{
    const struct frame *frame = step->frame;
    enum effect effect = effect_of(frame);
    uint32_t last = last_operand(frame);
    if (effect == EFFECT_SET || (effect == EFFECT_SET_IF_ABSENT && result->type == FLOW_NULL)) {
        if (!frame->has_written && !has_failed(frame, result))
            log_write(frame, member, last);
        return 0;
    }
    if (effect == EFFECT_UPDATE ||
        (effect == EFFECT_GET_OR_DEFAULT && is_same_value(flow_log_at(last), result)) ||
        (effect == EFFECT_GET_OR_MAKE &&
         frame->contents != (uint64_t)members_count(step->jni, member.place.object)))
        return 0;
    uint32_t returned = objects_at(objects_at(member.place.object)->worker)->returned;
    if (returned && is_same_value(flow_log_at(returned), result))
        return returned;
    uint32_t read = log_read(frame, member, result);
    if (effect == EFFECT_REMOVE)
        log_write(frame, member, 0);
    return read;
}

uint32_t members_log_result(const struct step *step, struct flow_operation result)
{
    const struct frame *frame = step->frame;
    enum effect effect = effect_of(frame);
    uint32_t source = 0, collection = has_receiver(frame->at) ? collection_of(frame) : 0;
    if (objects_at(collection)->writers && is_writing(frame))
        objects_at(collection)->writers--;
    else if (objects_at(collection)->writers && result.type)
        log_early_write(step, collection, &result);

    struct library_member member;
    bool has_member = effect >= EFFECT_GET && effect <= EFFECT_REMOVE && find_member(step, &member);
    if (has_member) {
        source = log_member(step, member, &result);
        result.object = 0;
    } else if ((effect == EFFECT_PEEK || effect == EFFECT_TAKE) && frame->at->result == 'L') {
        source = log_peek(step, &result);
        if (source && effect == EFFECT_TAKE && !has_indexes(frame)) {
            log_write(frame,
                      (struct library_member){
                          .place = {.object = collection, .key = flow_log_at(source)->key},
                          .holder = frame_operand(frame, 0)},
                      0);
            result.object = 0;
        }
    } else if (effect == EFFECT_ADD && !frame->has_written && !has_failed(frame, &result)) {
        log_addition(step);
    }
    uint32_t logged = frame_log(frame, result);
    flow_log_input(ROLE_SAME, source);
    if (!source || result.object)
        flow_log_input(ROLE_CALL, frame->call);
    if (has_member && !source && (effect == EFFECT_UPDATE || effect == EFFECT_GET_OR_MAKE))
        log_write(frame, member, logged);
    return logged;
}
