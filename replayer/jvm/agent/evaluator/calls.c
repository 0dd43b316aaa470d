// Calls methods and constructors, by sections 15.9 and 15.12.
#include "replayer/jvm/agent/evaluator/classes.h"

static const char *describe_arguments(struct evaluation *evaluation, struct call_site site)
{
    const char *text = "";
    for (int i = 0; i < site.count; i++) {
        struct typed argument = site.arguments[i];
        const char *name = argument.type == NAMES_CLASS
                               ? "a class's name"
                               : signature_name(conversions_type_of(evaluation, argument));
        text = signature_format("%s%s%s", text, i ? ", " : "", name);
    }
    return text;
}

// If no method fits the static types, this tries the class of the owner, and then those of the
// arguments too.
static void choose(struct evaluation *evaluation, struct typed owner, struct call_site site,
                   struct overload *chosen)
{
    overloads_choose(evaluation, owner, site, chosen);
    if (chosen->method || *evaluation->error)
        return;
    if (owner.value.l && !owner.is_super) {
        owner.signature = NULL;
        overloads_choose(evaluation, owner, site, chosen);
    }
    if (chosen->method || *evaluation->error)
        return;
    struct typed arguments[MOST_ARGUMENTS];
    for (int i = 0; i < site.count; i++) {
        arguments[i] = site.arguments[i];
        if (is_reference(arguments[i].type) && arguments[i].value.l)
            arguments[i].signature = NULL;
    }
    site.arguments = arguments;
    overloads_choose(evaluation, owner, site, chosen);
}

// Each is converted to the type in the method's descriptor, since JNI checks nothing.
static bool pass_arguments(struct evaluation *evaluation, struct call_site site,
                           const struct overload *method, jvalue passed[MOST_ARGUMENTS])
{
    const char *type = method_info_of(method->method)->signature + 1;
    for (int i = 0; i < method->count && !*evaluation->error; i++, type = signature_end(type)) {
        struct typed argument =
            method->gathers && i == method->count - 1
                ? arrays_of(evaluation, method->parameters[i], site.arguments + i, site.count - i)
                : site.arguments[i];
        passed[i] = conversions_assign(evaluation, argument, signature_first(type)).value;
    }
    return !*evaluation->error;
}

// javac checks the result of a generic method only where its type matters, so an object that is not
// what the signatures promise goes by its own class.
static struct typed invoke(struct evaluation *evaluation, struct call_site site,
                           const struct overload *method)
{
    JNIEnv *jni = evaluation->jni;
    jvalue passed[MOST_ARGUMENTS];
    jobject object = method->flags & JVM_ACC_STATIC ? NULL : site.owner.value.l;
    if (!pass_arguments(evaluation, site, method, passed) ||
        (!object && !loading_initialize(evaluation, method->class)))
        return (struct typed){0};
    struct typed result =
        typed_as(method->result,
                 object && site.owner.is_super
                     ? members_invoke_nonvirtual(jni, method->class, object, method->method, passed)
                     : members_invoke(jni, method->class, object, method->method, passed));
    if (!loading_check(evaluation, signature_format("%s()", site.name)))
        return (struct typed){0};
    if (is_reference(result.type) && result.value.l &&
        !classes_is_instance(evaluation, result.value.l, result.signature))
        result = (struct typed){.type = 'L', .value = result.value};
    if (evaluation->wants_place && object)
        result.place = accessors_place_of(evaluation, site, result);
    return result;
}

// The innermost class with a method of that name is the one to look in. A static import shows only
// in that the class uses the method.
static struct typed implicit_owner(struct evaluation *evaluation, struct call_site site)
{
    struct typed scopes[MOST_OUTER_CLASSES];
    int count = scopes_list(evaluation, scopes);
    for (int i = 0; i < count; i++)
        if (overloads_declarer(evaluation, scopes[i], site.name))
            return scopes[i];
    const char *classes[MOST_MENTIONS];
    count =
        count ? constant_pools_owners_of(loading_frame_class(evaluation), site.name, classes) : 0;
    struct typed found = {0};
    for (int i = 0; i < count; i++) {
        struct typed owner = {.type = NAMES_CLASS, .signature = classes[i]};
        struct overload method = {0};
        if (loading_find_or_load(evaluation, classes[i]))
            overloads_choose(evaluation, owner, site, &method);
        if (!(method.flags & JVM_ACC_STATIC))
            continue;
        if (found.type)
            return evaluation_fail(evaluation, "several classes have a method %s; name one",
                                   site.name);
        found = owner;
    }
    return found.type ? found
                      : evaluation_fail(evaluation, "there is no method %s here", site.name);
}

// This is the commonest call in a condition, and a real call needs a copy of the process.
static bool is_string_equals(JNIEnv *jni, struct call_site site)
{
    return site.count == 1 && !strcmp(site.name, "equals") && site.owner.type == 'L' &&
           is_string(jni, site.owner.value.l) && is_reference(site.arguments->type);
}

struct typed calls_method(struct evaluation *evaluation, struct call_site site)
{
    JNIEnv *jni = evaluation->jni;
    if (is_string_equals(jni, site))
        return (struct typed){
            .type = 'Z',
            .value.z = strings_are_equal(jni, site.owner.value.l, site.arguments->value.l)};
    if (!evaluation->only_types &&
        !evaluation_may_call(evaluation, "call", signature_format("%s()", site.name)))
        return (struct typed){0};
    if (!site.owner.type)
        site.owner = implicit_owner(evaluation, site);
    if (!is_reference(site.owner.type) && site.owner.type != NAMES_CLASS)
        return evaluation_fail(evaluation, "a primitive has no %s", site.name);

    struct overload method;
    choose(evaluation, site.owner, site, &method);
    if (!method.method)
        return evaluation_fail(evaluation, "there is no method %s(%s) there", site.name,
                               describe_arguments(evaluation, site));
    if (site.owner.type == '[' && !strcmp(site.name, "clone"))
        method.result = site.owner.signature;
    if (!(method.flags & JVM_ACC_STATIC) && site.owner.type == NAMES_CLASS)
        return evaluation_fail(evaluation, "%s() is not static, and there is no such object here",
                               site.name);
    if ((method.flags & JVM_ACC_NATIVE) && (method.flags & JVM_ACC_VARARGS) &&
        method_info_of(method.method)->is_boot)
        return evaluation_fail(evaluation, "calls through handles are not supported");
    if (!evaluation->only_types && !(method.flags & JVM_ACC_STATIC) && !site.owner.value.l)
        return evaluation_fail(evaluation, "null has no %s", site.name);
    struct typed result = evaluation->only_types ? typed_as(method.result, (jvalue){.j = 0})
                                                 : invoke(evaluation, site, &method);
    result.is_inferred = method.is_inferred;
    return result;
}

static bool has_captured(jclass class)
{
    jint count = 0;
    OWNED jfieldID *fields = NULL;
    bool found = false;
    JVMTI(GetClassFields, class, &count, &fields);
    for (int i = 0; i < count; i++) {
        OWNED char *name = NULL;
        found |=
            !JVMTI(GetFieldName, class, fields[i], &name, NULL, NULL) && !strncmp(name, "val$", 4);
    }
    return found;
}

// Gives the object that a constructor of an inner class takes first, or no value if it takes none.
// A local class takes one only if its method has one.
static struct typed outer_for(struct evaluation *evaluation, struct call_site site, jint flags)
{
    const char *erased = signature_erase(site.name), *outer = classes_outer(erased);
    if (!outer || (flags & JVM_ACC_STATIC))
        return (struct typed){0};
    if (site.owner.type == 'L' && !site.owner.value.l)
        return evaluation_fail(evaluation, "null has no inner objects");
    if (site.owner.type == 'L')
        return site.owner;
    struct typed scopes[MOST_OUTER_CLASSES];
    int count = scopes_list(evaluation, scopes);
    for (int i = 0; i < count; i++)
        if (scopes[i].value.l && classes_is_subtype(evaluation, scopes[i].signature, outer))
            return scopes[i];
    if (!isdigit((unsigned char)erased[strlen(outer)]))
        evaluation_fail(evaluation, "there is no %s here for an inner object to belong to",
                        signature_name(outer));
    return (struct typed){0};
}

struct typed calls_constructor(struct evaluation *evaluation, struct call_site site)
{
    JNIEnv *jni = evaluation->jni;
    const char *type = site.name, *name = signature_name(type);
    if (evaluation->only_types && !strstr(type, "<>"))
        return typed_as(type, (jvalue){.l = NULL});
    if (!evaluation->only_types && !evaluation_may_call(evaluation, "make a", name))
        return (struct typed){0};
    jclass class = loading_require(evaluation, type);
    jint flags = 0;
    if (!class || JVMTI(GetClassModifiers, class, &flags))
        return (struct typed){0};
    if (flags & (JVM_ACC_ABSTRACT | JVM_ACC_ENUM))
        return evaluation_fail(evaluation, "%s is abstract, or an enum", name);
    if (has_captured(class))
        return evaluation_fail(evaluation, "classes that capture variables are not supported");

    const char *written = describe_arguments(evaluation, site);
    struct typed arguments[MOST_ARGUMENTS];
    *arguments = outer_for(evaluation, site, flags);
    int count = arguments->type != 0;
    for (int i = 0; i < site.count; i++)
        arguments[count++] = site.arguments[i];
    site = (struct call_site){.name = "<init>", .arguments = arguments, .count = count};
    struct overload method;
    jvalue passed[MOST_ARGUMENTS];
    choose(evaluation, (struct typed){.type = NAMES_CLASS, .signature = type}, site, &method);
    if (!method.method)
        return evaluation_fail(evaluation, "there is no constructor %s(%s)", name, written);
    if (evaluation->only_types)
        return typed_as(method.result, (jvalue){.l = NULL});
    if (!pass_arguments(evaluation, site, &method, passed) ||
        !loading_initialize(evaluation, class))
        return (struct typed){0};
    jvalue made = {.l = JNI(NewObjectA, class, method.method, passed)};
    return loading_check(evaluation, "the constructor") ? typed_as(method.result, made)
                                                        : (struct typed){0};
}
