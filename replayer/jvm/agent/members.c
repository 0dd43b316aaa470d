// Finds what the names in an expression stand for: variables, fields, classes and methods.
#include "replayer/jvm/agent/expressions.h"

#include <classfile_constants.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 32, MOST_OUTER_CLASSES = 16 };

static struct typed field_of(JNIEnv *jni, jclass class, jobject object, const char *name)
{
    struct typed found = {0};
    jint flags = 0;
    for (; class; class = JNI(GetSuperclass, class)) {
        found.field = own_field(class, name, &found.type);
        if (found.field)
            break;
    }
    if (!found.field || JVMTI(GetFieldModifiers, class, found.field, &flags) ||
        !(object || (flags & JVM_ACC_STATIC)))
        return (struct typed){0};
    found.class = class;
    found.owner = flags & JVM_ACC_STATIC ? NULL : object;
    found.value = read_field(jni, class, found.owner, found.field, found.type);
    return found;
}

static jclass class_named(JNIEnv *jni, const char *wanted, const char *near)
{
    jint count = 0;
    OWNED jclass *classes = NULL;
    jclass best = NULL;
    size_t best_score = 0, size = strlen(wanted);
    JVMTI(GetLoadedClasses, &count, &classes);
    for (int i = 0; i < count; i++) {
        char *name = class_name(classes[i]);
        size_t lead = strlen(name) - size, score = 0;
        if (!strcmp(name, wanted))
            score = SIZE_MAX;
        else if (strlen(name) > size && !strcmp(name + lead, wanted) &&
                 strchr(".$", name[lead - 1]))
            score = !strncmp(name, near, lead - 1)             ? 3 + lead
                    : !strncmp(name, "java.lang.", lead)       ? 3
                    : !strncmp(name, "java.", strlen("java.")) ? 2
                                                               : 1;
        free(name);
        if (score > best_score)
            best = classes[i], best_score = score;
        else
            JNI(DeleteLocalRef, classes[i]);
    }
    return best;
}

// A class file has no imports, so this takes the loaded class of that name that is nearest to the
// frame's own.
struct typed members_find_class(struct evaluation *evaluation, const char *name)
{
    jmethodID method = evaluation->frame.method;
    jclass class = class_named(evaluation->jni, name, method ? method_info_of(method)->class : "");
    return (struct typed){.type = class ? NAMES_CLASS : 0, .value = {.l = class}};
}

struct typed members_find(JNIEnv *jni, struct typed owner, const char *name)
{
    jobject object = owner.value.l;
    if (owner.type != NAMES_CLASS)
        return !strcmp(name, "length") && element_type(jni, object)
                   ? (struct typed){.type = 'I', .value = {.i = JNI(GetArrayLength, object)}}
                   : field_of(jni, JNI(GetObjectClass, object), object, name);
    struct typed found = strcmp(name, "class") ? field_of(jni, object, NULL, name)
                                               : (struct typed){.type = 'L', .value = owner.value};
    if (found.type)
        return found;
    char *outer = class_name(object), *inner = format("%s$%s", outer, name);
    found.value.l = class_named(jni, inner, "");
    found.type = found.value.l ? NAMES_CLASS : 0;
    free(outer);
    free(inner);
    return found;
}

static struct typed local_named(const struct evaluation *evaluation, const char *name)
{
    static jvmtiLocalVariableEntry last_found;
    jint count = 0;
    struct typed found = {0};
    OWNED jvmtiLocalVariableEntry *locals = NULL;
    JVMTI(GetLocalVariableTable, evaluation->frame.method, &count, &locals);
    for (const jvmtiLocalVariableEntry *local = locals; count--; local++) {
        if (!strcmp(local->name, name) && is_in_scope(local, evaluation->frame.location) &&
            read_local(evaluation->thread, evaluation->depth, local->slot, *local->signature,
                       &found.value)) {
            last_found = *local;
            found.type = *local->signature;
            found.local = &last_found;
        }
        release(local->name);
        release(local->signature);
        release(local->generic_signature);
    }
    return found;
}

// Gives `this`, or the class if the method is static.
static struct typed receiver_of(const struct evaluation *evaluation)
{
    struct typed receiver = {.type = 'L'};
    if (JVMTI(GetLocalInstance, evaluation->thread, evaluation->depth, &receiver.value.l) ||
        !receiver.value.l) {
        receiver.type = NAMES_CLASS;
        JVMTI(GetMethodDeclaringClass, evaluation->frame.method, &receiver.value.l);
    }
    return receiver;
}

// javac keeps what an inner class has captured, and its outer object, in fields of these names.
static struct typed field_in_reach(JNIEnv *jni, jclass class, jobject object, const char *name)
{
    char *captured = format("val$%s", name);
    struct typed found = {0};
    for (int level = 0; class && level < MOST_OUTER_CLASSES; level++) {
        found = field_of(jni, class, object, name);
        if (!found.type)
            found = field_of(jni, class, object, captured);
        if (found.type)
            break;
        char *outer = class_name(class), *mark = strrchr(outer, '$');
        jobject inner = object;
        object = NULL;
        for (char link[] = "this$0"; inner && !object && link[5] <= '9'; link[5]++)
            object = field_of(jni, class, inner, link).value.l;
        if (mark)
            *mark = 0;
        class = object ? JNI(GetObjectClass, object) : mark ? class_named(jni, outer, "") : NULL;
        free(outer);
    }
    free(captured);
    return found;
}

struct typed members_find_variable(struct evaluation *evaluation, const char *name)
{
    if (!evaluation->frame.method)
        return (struct typed){0};
    struct typed found = local_named(evaluation, name);
    if (found.type)
        return found;
    jclass class = NULL;
    struct typed receiver = receiver_of(evaluation);
    jobject object = receiver.type == 'L' ? receiver.value.l : NULL;
    if (!strcmp(name, "this"))
        return object ? receiver : found;
    JVMTI(GetMethodDeclaringClass, evaluation->frame.method, &class);
    return field_in_reach(evaluation->jni, class, object, name);
}

// Calls `visit` for the class and all that it extends or implements, until that gives true.
static bool any_ancestor(JNIEnv *jni, jclass class, bool (*visit)(jclass, void *), void *context)
{
    jint count = 0;
    OWNED jclass *interfaces = NULL;
    if (!class || visit(class, context) ||
        any_ancestor(jni, JNI(GetSuperclass, class), visit, context))
        return class;
    JVMTI(GetImplementedInterfaces, class, &count, &interfaces);
    for (int i = 0; i < count; i++)
        if (any_ancestor(jni, interfaces[i], visit, context))
            return true;
    return false;
}

static bool has_id(jclass class, void *id)
{
    return class_id(class) == *(uint64_t *)id;
}

static jobject boxed(JNIEnv *jni, struct typed value)
{
    static const char *const boxes[] = {"ZBoolean", "BByte", "CCharacter", "SShort",
                                        "IInteger", "JLong", "FFloat",     "DDouble"};
    const char *const *box = boxes;
    while (**box != value.type)
        box++;
    char *name = format("java/lang/%s", *box + 1), *signature = format("(%c)L%s;", **box, name);
    jclass class = JNI(FindClass, name);
    jmethodID make = JNI(GetStaticMethodID, class, "valueOf", signature);
    free(name);
    free(signature);
    return JNI(CallStaticObjectMethodA, class, make, &value.value);
}

// Gives a score for how well the argument fits the parameter's type, or 0 if it cannot be passed.
static int fit(JNIEnv *jni, struct typed argument, const char *type, jvalue *passed)
{
    enum { BOXED = 1, GENERAL, EXACT = 16 };
    static const char widening[] = "BSCIJFD";
    if (!argument.type || !strchr("ZBCSIJFDL[", argument.type))
        return 0;
    bool boxes = is_reference(*type) != is_reference(argument.type);
    if (!is_reference(*type)) {
        argument = operators_unbox(jni, argument);
        const char *from = strchr(widening, argument.type), *to = strchr(widening, *type);
        if (argument.type != *type && (!from || !to || to < from || *type == 'C'))
            return 0;
        *passed = operators_convert(argument, *type).value;
        return boxes ? BOXED : EXACT - (from ? (int)(to - from) : 0);
    }
    passed->l = boxes ? boxed(jni, argument) : argument.value.l;
    if (!passed->l)
        return GENERAL;
    char *signature = strndup(type, (size_t)(next_type(type) - type));
    uint64_t id = id_of_text(signature, 0);
    jclass class = JNI(GetObjectClass, passed->l);
    bool fits =
        any_ancestor(jni, class, has_id, &id) ||
        (!strcmp(signature, "[Ljava/lang/Object;") && is_reference(element_type(jni, passed->l)));
    int score = boxes                ? BOXED
                : has_id(class, &id) ? EXACT
                                     : GENERAL + !!strcmp(signature, "Ljava/lang/Object;");
    free(signature);
    return fits ? score : 0;
}

struct overload {
    JNIEnv *jni;
    const char *name;
    const struct typed *arguments;
    int count;
    bool has_object;

    int score;
    jmethodID method;
    jclass class;
    bool is_static;
    jvalue passed[MOST_ARGUMENTS];
};

static bool weigh_methods(jclass class, void *context)
{
    struct overload *best = context;
    jint count = 0, flags = 0;
    OWNED jmethodID *methods = NULL;
    JVMTI(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++) {
        const struct method_info *info = method_info_of(methods[i]);
        if (strcmp(info->name, best->name) != 0 || JVMTI(GetMethodModifiers, methods[i], &flags) ||
            !(best->has_object || (flags & JVM_ACC_STATIC)))
            continue;
        jvalue passed[MOST_ARGUMENTS];
        const char *type = info->signature + 1;
        int score = 1, taken = 0;
        for (; *type != ')' && taken < best->count; type = next_type(type), taken++) {
            int each = fit(best->jni, best->arguments[taken], type, &passed[taken]);
            if (!each)
                break;
            score += each;
        }
        if (*type != ')' || taken < best->count || score <= best->score)
            continue;
        best->score = score;
        best->method = methods[i];
        best->class = class;
        best->is_static = flags & JVM_ACC_STATIC;
        memcpy(best->passed, passed, (size_t)taken * sizeof *passed);
    }
    return false;
}

jvalue members_invoke(JNIEnv *jni, jclass class, jobject object, jmethodID method,
                      const jvalue *arguments)
{
    jvalue result = {.j = 0};
    switch (strchr(method_info_of(method)->signature, ')')[1]) {
#define X(tag, Name, member)                                                                       \
    case tag:                                                                                      \
        result.member = object ? JNI(Call##Name##MethodA, object, method, arguments)               \
                               : JNI(CallStatic##Name##MethodA, class, method, arguments);         \
        break;
        EACH_TYPE(X)
    case '[':
        X('L', Object, l)
#undef X
    default:
        if (object)
            JNI(CallVoidMethodA, object, method, arguments);
        else
            JNI(CallStaticVoidMethodA, class, method, arguments);
    }
    return result;
}

struct typed members_call(struct evaluation *evaluation, struct typed owner, const char *name,
                          const struct typed *arguments, int count)
{
    JNIEnv *jni = evaluation->jni;
    // String.equals() is the commonest call in a condition, and a real call needs a copy of the
    // process.
    if (owner.type == 'L' && count == 1 && !strcmp(name, "equals") && is_string(jni, owner.value.l))
        return (struct typed){.type = 'Z',
                              .value = {.z = operators_equal_strings(jni, owner, *arguments)}};
    evaluation->needs_call = !evaluation->may_call;
    if (evaluation->needs_call)
        return evaluation_fail(evaluation, "that would call %s()", name);
    if (!owner.type && evaluation->frame.method)
        owner = receiver_of(evaluation);
    struct overload best = {.jni = jni,
                            .name = name,
                            .arguments = arguments,
                            .count = count,
                            .has_object = is_reference(owner.type)};
    any_ancestor(jni, best.has_object ? JNI(GetObjectClass, owner.value.l) : owner.value.l,
                 weigh_methods, &best);
    if (!best.method)
        return evaluation_fail(evaluation, "there is no method %s for those arguments", name);
    struct typed result = {.type = strchr(method_info_of(best.method)->signature, ')')[1],
                           .value = members_invoke(jni, best.class,
                                                   best.is_static ? NULL : owner.value.l,
                                                   best.method, best.passed)};
    jvalue thrown = {.l = JNI(ExceptionOccurred)};
    if (!thrown.l)
        return result;
    JNI(ExceptionClear);
    char *text = preview(jni, 'L', thrown);
    evaluation_fail(evaluation, "%s() threw %s", name, text);
    free(text);
    return (struct typed){0};
}

struct evaluation members_evaluation_of(JNIEnv *jni, const struct jvm_query *query)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    struct evaluation evaluation = {.jni = jni,
                                    .thread = thread_numbered(query->thread),
                                    .at = (const char *)(query + 1),
                                    .may_call = query->licence == WITH_CALLS,
                                    .skipping = query->licence == ONLY_PARSE};
    int count = evaluation.thread ? frames_of(evaluation.thread, frames, &evaluation.depth) : 0;
    evaluation.depth += query->frame;
    if (query->frame >= 0 && query->frame < count)
        evaluation.frame = frames[query->frame];
    return evaluation;
}
