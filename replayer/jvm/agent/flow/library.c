#include "replayer/jvm/agent/flow/library.h"

#include "recorder/jvm/agent/internals.h"

#include <sys/param.h>

enum { DEEPEST_FIELD = 2, MOST_FIELDS = 24, MOST_BYTES = 200 };

enum flow_source library_source(const struct frame *frame)
{
    enum effect effect = effect_of(frame);
    return effect < EFFECT_CLOCK ? SOURCE_NONE : SOURCE_CLOCK + (effect - EFFECT_CLOCK);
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
        return (uint64_t)members_count(jni, collection_of(frame));
    const struct shape *shape = objects_at(receiver)->shape;
    if (!shape || frame->at->library || shape->is_throwable || objects_at(receiver)->is_users ||
        stubs_is_mock(receiver) || flow_log_object_at(receiver)->label ||
        flow_log_object_at(receiver)->kind != OBJECT_PLAIN)
        return 0;
    jobject object = JNI(NewLocalRef, objects_at(receiver)->reference);
    return object ? hash_fields(jni, object, DEEPEST_FIELD) : 0;
}

void library_begin(const struct step *step)
{
    step->frame->contents = hash_contents(step);
    members_begin(step->frame);
}

static uint32_t first_object(const struct frame *frame, int first)
{
    for (int i = first; frame->at->operands[i]; i++)
        if (operand_object(frame, i))
            return operand_object(frame, i);
    return 0;
}

void library_note_made(const struct frame *frame, uint32_t made)
{
    uint32_t whole = first_object(frame, 0);
    if (effect_of(frame) == EFFECT_VIEW && whole)
        objects_at(made)->viewed = objects_at(whole)->viewed ?: whole;
    else if (effect_of(frame) == EFFECT_START)
        objects_at(made)->worker = first_object(frame, has_receiver(frame->at));
}

static uint32_t changed_object(const struct step *step, const struct flow_operation *result)
{
    const struct frame *frame = step->frame;
    switch (effect_of(frame)) {
    case EFFECT_CHANGE_THIRD:
        return operand_object(frame, 2);
    case EFFECT_FILL:
        return first_object(frame, 1);
    case EFFECT_GET_OR_MAKE:
        return frame->contents != hash_contents(step) ? collection_of(frame) : 0;
    case EFFECT_TAKE:
    case EFFECT_CHANGE:
    case EFFECT_SET:
    case EFFECT_SET_IF_ABSENT:
    case EFFECT_UPDATE:
    case EFFECT_REMOVE:
        return has_failed(frame, result) ? 0 : collection_of(frame);
    case EFFECT_NONE: {
        bool is_setter = !frame->at->library && has_receiver(frame->at) && frame->at->operands[1] &&
                         strncmp(frame->at->member, "set", strlen("set")) == 0;
        return is_setter || frame->contents != hash_contents(step) ? operand_object(frame, 0) : 0;
    }
    default:
        return 0;
    }
}

// A mock remembers each call, so one that gives nothing counts as a change.
static uint32_t complete_on_mock(const struct step *step)
{
    const struct frame *frame = step->frame;
    struct flow_operation result =
        steps_with_result(step, (struct flow_operation){.kind = FLOW_RESULT});
    uint32_t stub = stubs_note_call(frame, &result);
    result.object = result.type ? 0 : operand_object(frame, 0);
    uint32_t logged = frame_log(frame, result);
    flow_log_input(stub ? ROLE_SAME : ROLE_CALL, stub ?: frame->call);
    return logged;
}

// Gives the longest run without a 0 among the first bytes of a byte[], as format.h has it; or 0.
static uint32_t sample_bytes(JNIEnv *jni, uint32_t id, jint most)
{
    const struct shape *shape = objects_at(id)->shape;
    bool has_bytes = shape && strcmp(shape->short_name, "byte[]") == 0;
    jbyteArray array = has_bytes ? JNI(NewLocalRef, objects_at(id)->reference) : NULL;
    if (!array)
        return 0;
    uint8_t bytes[MOST_BYTES];
    jint size = JNI(GetArrayLength, array), start = 0, length = 0;
    size = MAX(MIN(MIN(size, most), MOST_BYTES), 0);
    JNI(GetByteArrayRegion, array, 0, size, (jbyte *)bytes);
    JNI(DeleteLocalRef, array);
    for (jint at = 0, run = 0; at < size; at++) {
        run = bytes[at] ? run + 1 : 0;
        start = run > length ? at + 1 - run : start;
        length = MAX(length, run);
    }
    char digits[2 * MOST_BYTES];
    for (size_t i = 0; i < 2 * (size_t)length; i++)
        digits[i] = "0123456789abcdef"[bytes[start + i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    return length ? flow_log_text(digits, 2 * (size_t)length) : 0;
}

// Beyond what a read has filled, an array may still have the bytes of an earlier one.
static uint32_t sample_result(const struct step *step, const struct flow_operation *result)
{
    const struct frame *frame = step->frame;
    if (effect_of(frame) != EFFECT_FILL)
        return sample_bytes(step->jni, object_of(result), MOST_BYTES);
    bool has_offset = strlen(frame->at->operands) > 2;
    if (has_offset && flow_log_at(frame_operand(frame, 2))->value.bits)
        return 0;
    bool has_count = result->type == FLOW_INTEGER;
    return sample_bytes(step->jni, result->object,
                        has_count ? (jint)result->value.integer : MOST_BYTES);
}

uint32_t library_complete(const struct step *step)
{
    const struct frame *frame = step->frame;
    if (has_receiver(frame->at) && stubs_is_mock(operand_object(frame, 0)))
        return complete_on_mock(step);
    struct flow_operation result = steps_with_result(
        step, (struct flow_operation){.kind = FLOW_RESULT, .source = library_source(frame)});
    if (effect_of(frame) == EFFECT_STUB)
        stubs_note_stubbing(frame);
    library_note_made(frame, object_of(&result));
    result.object = changed_object(step, &result);
    result.key = sample_result(step, &result);
    return members_log_result(step, result);
}
