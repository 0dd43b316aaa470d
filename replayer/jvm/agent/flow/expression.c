// Logs the operations that give an expression its value at the goal.
#include "replayer/jvm/agent/evaluator/evaluator.h"
#include "replayer/jvm/agent/flow/frames.h"

// A *path* is a name with any fields and elements after it, such as `a.b[0].c`.
enum { MOST_PATHS = 64 };

struct context {
    struct evaluation evaluation; // each part of the text is evaluated in a copy of this
    const struct frame *frame;
};

static struct typed evaluate_part(const struct context *context, const char *text, const char *end)
{
    FREED char *part = format("%.*s", (int)(end - text), text);
    struct evaluation evaluation = context->evaluation;
    evaluation.at = part;
    evaluation.may_call = false;
    struct typed value = evaluate_whole(&evaluation);
    return *evaluation.error || value.type == NAMES_CLASS ? (struct typed){0} : value;
}

static struct flow_operation with_value(const struct context *context,
                                        struct flow_operation operation, struct typed value)
{
    JNIEnv *jni = context->evaluation.jni;
    if (is_reference(value.type))
        value.value.l = JNI(NewLocalRef, value.value.l);
    objects_describe(jni, value.type, value.value, &operation);
    return operation;
}

static uint32_t log_variable(const struct context *context, int slot, struct typed value)
{
    const struct frame *frame = context->frame;
    struct flow_operation unseen =
        with_value(context, (struct flow_operation){.kind = FLOW_UNSEEN}, value);
    uint32_t shadow = slot < frame->code->variable_slots ? frame->shadows[slot] : 0;
    return shadow && is_same_value(flow_log_at(shadow), &unseen) ? shadow
                                                                 : frame_log(frame, unseen);
}

// `holder` is the operation of the path before it, or 0.
static uint32_t log_member(const struct context *context, struct typed value, uint32_t holder)
{
    JNIEnv *jni = context->evaluation.jni;
    struct place place = value.place;
    struct flow_operation member =
        with_value(context, (struct flow_operation){.kind = FLOW_READ}, value);
    OWNED char *name = NULL, *class = NULL;
    if (place.kind == PLACE_ELEMENT)
        member.key = (uint64_t)place.index;
    else if (!JVMTI(GetFieldName, place.class, place.field, &name, NULL, NULL))
        member.name = flow_text(name);
    if (place.owner)
        member.object = objects_id(jni, JNI(NewLocalRef, place.owner));
    else if (name && !JVMTI(GetClassSignature, place.class, &class, NULL))
        member.object = objects_statics_of(jni, class, name);
    if (!holder && context->frame->code->variable_slots)
        holder = context->frame->shadows[0];
    uint32_t logged = frame_log(context->frame, member);
    if (object_of(flow_log_at(holder)) == member.object)
        flow_log_input(ROLE_HOLDER, holder);
    return logged;
}

static const char *skip_name(const char *at)
{
    while (*at && is_name_character(*at))
        at++;
    return at;
}

// Gives the end of the next part of a path, or `at` if there is none.
static const char *skip_part(const char *at)
{
    if (*at == '.')
        return skip_name(at + 1);
    int depth = 0;
    for (const char *end = at; *at == '[' && *end; end++) {
        depth += (*end == '[') - (*end == ']');
        if (!depth)
            return end + 1;
    }
    return at;
}

// Logs as much of the path as has a value. Gives its last operation or 0, and where that ends.
static uint32_t log_path(const struct context *context, const char *start, const char **rest)
{
    uint32_t last = 0;
    *rest = skip_name(start);
    for (const char *end = *rest, *before = start; end != before;
         before = end, end = skip_part(end)) {
        struct typed value = *end == '(' ? (struct typed){0} : evaluate_part(context, start, end);
        if (!value.type)
            continue;
        *rest = end;
        if (value.place.kind == PLACE_VARIABLE) {
            last = log_variable(context, value.place.index, value);
        } else if (value.place.kind) {
            last = log_member(context, value, last);
        } else if (end - start == strlen("this") && strncmp(start, "this", strlen("this")) == 0) {
            last = log_variable(context, 0, value);
        } else if (last) {
            struct flow_operation length = {.kind = FLOW_READ,
                                            .name = flow_text("length"),
                                            .object = object_of(flow_log_at(last))};
            uint32_t holder = last;
            last = frame_log(context->frame, with_value(context, length, value));
            flow_log_input(ROLE_HOLDER, holder);
        }
    }
    return last;
}

static const char *skip_literal(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote)
        at += *at == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

// Gives how many paths it has found. `*is_path` says that the text is one, and no more.
static int log_paths(const struct context *context, const char *text, uint32_t paths[MOST_PATHS],
                     bool *is_path)
{
    int count = 0;
    text += strspn(text, " \t");
    for (const char *at = text; *at && count < MOST_PATHS;) {
        const char *start = at;
        if (*at == '"' || *at == '\'') {
            at = skip_literal(at);
        } else if (*at == '.' || isdigit((unsigned char)*at)) {
            at = skip_name(at + 1);
        } else if (!is_name_character(*at)) {
            at++;
        } else {
            paths[count] = log_path(context, start, &at);
            *is_path = paths[count] && start == text && !at[strspn(at, " \t")];
            count += paths[count] != 0;
        }
    }
    return count;
}

static uint32_t log_over_paths(const struct frame *frame, struct flow_operation operation,
                               const uint32_t *paths, int count)
{
    uint32_t logged = frame_log(frame, operation);
    for (int i = 0; i < count; i++)
        flow_log_input(ROLE_OPERAND, paths[i]);
    return logged;
}

static uint32_t fail_with(const char *reason)
{
    respond(JVM_RESPONSE_FAULT, reason, strlen(reason) + 1);
    return 0;
}

// The paths are read first, since a call in the expression may change what they hold. What a call
// gives may depend on all that is in them.
uint32_t expression_log(struct evaluation *evaluation, const struct frame *frame)
{

    if (!frame)
        return fail_with("none of your code is running at that point");
    const struct context context = {.evaluation = *evaluation, .frame = frame};
    uint32_t paths[MOST_PATHS];
    bool is_path = false, has_call = strchr(evaluation->at, '(');
    int count = log_paths(&context, evaluation->at, paths, &is_path);
    if (is_path)
        return *paths;
    uint32_t name = flow_text(evaluation->at);
    struct typed value = evaluate_whole(evaluation);
    if (*evaluation->error)
        return fail_with(evaluation->error);
    if (value.type == NAMES_CLASS || !slots_of(value.type))
        return fail_with("the expression has no value");
    struct flow_operation result = with_value(&context, (struct flow_operation){0}, value);
    if (!has_call) {
        result.kind = count ? FLOW_COMPUTE : FLOW_CONSTANT;
        return log_over_paths(frame, result, paths, count);
    }
    uint32_t call = log_over_paths(frame, (struct flow_operation){.kind = FLOW_CALL, .name = name},
                                   paths, count);
    result.kind = FLOW_RESULT;
    uint32_t logged = frame_log(frame, result);
    flow_log_input(ROLE_CALL, call);
    return logged;
}
