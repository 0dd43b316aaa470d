// Finds the variables and the objects that a frame can see (6.5.6).
#include "replayer/jvm/agent/evaluator/classes.h"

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

// In the frame, the type variables of its class and of its method stand for their bounds.
static const char *type_of_local(const struct evaluation *evaluation,
                                 const jvmtiLocalVariableEntry *local)
{
    if (!local->generic_signature || !is_reference(*local->signature))
        return signature_first(local->signature);
    struct type_variables variables = {0};
    OWNED char *generic = NULL;
    classes_bind(&(struct supertype){.class = loading_frame_class(evaluation), .type = OBJECT_TYPE},
                 &variables);
    if (!JVMTI(GetMethodName, evaluation->frame.method, NULL, NULL, &generic) && generic)
        signature_bind(generic, NULL, &variables);
    return signature_substitute(local->generic_signature, &variables)
               ?: signature_first(local->signature);
}

static struct typed local_named(const struct evaluation *evaluation, const char *name)
{
    jint count = 0;
    struct typed found = {0};
    OWNED jvmtiLocalVariableEntry *locals = NULL;
    JVMTI(GetLocalVariableTable, evaluation->frame.method, &count, &locals);
    for (const jvmtiLocalVariableEntry *local = locals; count--; local++) {
        jvalue value;
        if (!strcmp(local->name, name) && is_in_scope(local, evaluation->frame.location) &&
            read_local(evaluation->thread, evaluation->depth, local->slot, *local->signature,
                       &value)) {
            found = typed_as(type_of_local(evaluation, local), value);
            found.place = (struct place){.kind = PLACE_VARIABLE,
                                         .index = local->slot,
                                         .is_parameter = !local->start_location};
        }
        release(local->name);
        release(local->signature);
        release(local->generic_signature);
    }
    return found;
}

// javac keeps an inner object's outer one in a field such as `this$0`.
static jobject outer_object(JNIEnv *jni, jclass class, jobject object)
{
    for (char name[] = "this$0"; object && name[5] <= '9'; name[5]++) {
        char type = 0;
        jfieldID field = own_field(class, name, &type);
        if (field && type == 'L')
            return JNI(GetObjectField, object, field);
    }
    return NULL;
}

int scopes_list(struct evaluation *evaluation, struct typed owners[MOST_OUTER_CLASSES])
{
    jclass class = loading_frame_class(evaluation);
    jobject object = NULL;
    if (class && JVMTI(GetLocalInstance, evaluation->thread, evaluation->depth, &object))
        object = NULL;
    int count = 0;
    while (class && count < MOST_OUTER_CLASSES) {
        const char *type = loading_signature(class), *outer = classes_outer(type);
        owners[count++] = (struct typed){
            .type = object ? 'L' : NAMES_CLASS, .value.l = object, .signature = type};
        object = outer_object(evaluation->jni, class, object);
        class = outer ? loading_find(evaluation, outer) : NULL;
    }
    return count;
}

// A static import shows only in that the class uses the member.
static struct typed imported_field(struct evaluation *evaluation, const char *name)
{
    const char *owners[MOST_MENTIONS];
    int count = constant_pools_owners_of(loading_frame_class(evaluation), name, owners);
    if (count != 1 || !loading_find(evaluation, *owners))
        return (struct typed){0};
    struct evaluation trial = *evaluation;
    struct typed owner = {.type = NAMES_CLASS, .signature = *owners};
    struct typed found = members_find_field(&trial, owner, name, false);
    if (trial.needs_call)
        *evaluation = trial;
    return found;
}

// javac keeps a variable that a class has captured in a field such as `val$name`. A private field
// of a superclass is not in scope, so it is the last resort.
static struct typed field_in_scope(struct evaluation *evaluation, const char *name)
{
    struct typed scopes[MOST_OUTER_CLASSES], found = {0};
    int count = scopes_list(evaluation, scopes);
    for (int i = 0; i < count && !found.type; i++) {
        found = members_find_field(evaluation, scopes[i], name, true);
        if (!found.type && scopes[i].value.l)
            found =
                members_find_field(evaluation, scopes[i], signature_format("val$%s", name), true);
    }
    for (int i = 0; i < count && !found.type; i++)
        found = members_find_field(evaluation, scopes[i], name, false);
    return found;
}

struct typed scopes_find_variable(struct evaluation *evaluation, const char *name)
{
    for (int i = evaluation->binding_count - 1; i >= 0; i--) {
        const struct binding *binding = &evaluation->bindings[i];
        if (!strcmp(binding->name, name))
            return (struct typed){
                .type = binding->type, .value = binding->value, .signature = binding->signature};
    }
    if (!evaluation->frame.method)
        return (struct typed){0};
    struct typed found = local_named(evaluation, name);
    if (!found.type)
        found = field_in_scope(evaluation, name);
    if (found.type || *evaluation->error)
        return found;

    // A name such as `Math` is not worth a search of the constant pool.
    if (isupper((unsigned char)*name) && strpbrk(name, "abcdefghijklmnopqrstuvwxyz"))
        return found;
    return imported_field(evaluation, name);
}

struct typed scopes_find_this(struct evaluation *evaluation, const char *class)
{
    struct typed scopes[MOST_OUTER_CLASSES];
    int count = scopes_list(evaluation, scopes);
    for (int i = 0; i < count; i++)
        if (!class || !strcmp(scopes[i].signature, class))
            return scopes[i].value.l ? scopes[i] : (struct typed){0};
    return (struct typed){0};
}

// `Name.super` is either an outer object as its superclass, or `this` as that interface.
struct typed scopes_find_super(struct evaluation *evaluation, const char *class)
{
    struct typed object = scopes_find_this(evaluation, class);
    const char *interface = object.type ? NULL : class;
    if (interface)
        object = scopes_find_this(evaluation, NULL);
    if (!object.type)
        return object;
    struct lineage lineage;
    classes_lineage(evaluation, object.signature, object.value.l, &lineage);
    for (int i = 1; i < lineage.count; i++)
        if (!interface || !strcmp(lineage.items[i].erased, interface))
            return (struct typed){.type = 'L',
                                  .value = object.value,
                                  .signature = lineage.items[i].type,
                                  .is_super = true};
    return (struct typed){0};
}
