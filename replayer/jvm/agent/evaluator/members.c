// Reads fields, by section 15.11, and calls methods through JNI.
#include "replayer/jvm/agent/evaluator/classes.h"

static const char *type_of_field(const struct supertype *class, jfieldID field)
{
    OWNED char *descriptor = NULL, *generic = NULL;
    struct type_variables variables = {0};
    if (JVMTI(GetFieldName, class->class, field, NULL, &descriptor, &generic))
        return OBJECT_TYPE;
    if (!generic)
        return signature_first(descriptor);
    classes_bind(class, &variables);
    const char *type = signature_substitute(generic, &variables);
    return type && is_reference(*descriptor) ? type : signature_first(descriptor);
}

static struct typed read_from(struct evaluation *evaluation, struct typed owner,
                              const struct supertype *class, jfieldID field, const char *name)
{
    jint flags = 0;
    JVMTI(GetFieldModifiers, class->class, field, &flags);
    bool is_static = flags & JVM_ACC_STATIC;
    struct typed found = typed_as(type_of_field(class, field), (jvalue){.j = 0});
    found.place = (struct place){.kind = PLACE_FIELD,
                                 .class = class->class,
                                 .owner = is_static ? NULL : owner.value.l,
                                 .field = field};
    if (!is_static && owner.type == NAMES_CLASS)
        return evaluation_fail(evaluation, "%s is not static, and there is no such object here",
                               name);
    if (!is_static && !owner.value.l) {
        EVALUATION_THROW(evaluation, "null has no %s", name);
        return found;
    }
    found.is_constant = is_static && (flags & JVM_ACC_FINAL) &&
                        (!is_reference(found.type) || !strcmp(found.signature, STRING_TYPE)) &&
                        constant_pools_is_constant(class->class, field, name);
    if (is_static && !found.is_constant && !evaluation->only_types &&
        !loading_initialize(evaluation, class->class))
        return (struct typed){0};
    found.value = read_field(evaluation->jni, class->class, found.place.owner, field, found.type);
    return found;
}

struct typed members_find_field(struct evaluation *evaluation, struct typed owner, const char *name,
                                bool only_inherited)
{
    const char *type = owner.signature ?: conversions_type_of(evaluation, owner);

    // Most fields are the class's own, and to list its lineage takes longer than all the rest.
    struct supertype first = classes_first(evaluation, type, owner.value.l);
    jfieldID field = first.class ? own_field(first.class, name, &(char){0}) : NULL;
    if (field)
        return read_from(evaluation, owner, &first, field, name);
    struct lineage lineage;
    classes_lineage(evaluation, type, owner.value.l, &lineage);
    for (int i = 1; i < lineage.count; i++) {
        jint flags = 0;
        field = own_field(lineage.items[i].class, name, &(char){0});
        if (!field || JVMTI(GetFieldModifiers, lineage.items[i].class, field, &flags))
            continue;
        if (!only_inherited || !(flags & JVM_ACC_PRIVATE))
            return read_from(evaluation, owner, &lineage.items[i], field, name);
    }
    return (struct typed){0};
}

struct typed members_find(struct evaluation *evaluation, struct typed owner, const char *name)
{
    JNIEnv *jni = evaluation->jni;
    jobject object = owner.value.l;
    if (!strcmp(name, "length") && (owner.type == '[' || (object && element_type(jni, object)))) {
        if (!object)
            EVALUATION_THROW(evaluation, "null has no length");
        return (struct typed){.type = 'I', .value.i = object ? JNI(GetArrayLength, object) : 0};
    }
    struct typed found = members_find_field(evaluation, owner, name, false);
    if (owner.type != NAMES_CLASS)
        found.is_constant = false;
    if (found.type || owner.type == NAMES_CLASS || *evaluation->error)
        return found;
    if (!object)
        return evaluation_fail(evaluation, "null has no %s", name);
    owner.signature = NULL;
    return members_find_field(evaluation, owner, name, false);
}

jvalue members_invoke_nonvirtual(JNIEnv *jni, jclass class, jobject object, jmethodID method,
                                 const jvalue *arguments)
{
    jvalue result = {.j = 0};
    switch (strchr(method_info_of(method)->signature, ')')[1]) {
#define X(tag, Name, member)                                                                       \
    case tag:                                                                                      \
        result.member = JNI(CallNonvirtual##Name##MethodA, object, class, method, arguments);      \
        break;
        EACH_TYPE(X)
    case '[':
        X('L', Object, l)
#undef X
    default:
        JNI(CallNonvirtualVoidMethodA, object, class, method, arguments);
    }
    return result;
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
