// Says how types are related to each other, by section 4.10.
#include "replayer/jvm/agent/evaluator/classes.h"

static const struct supertype *find_in(const struct lineage *lineage, const char *erased)
{
    for (int i = 0; i < lineage->count; i++)
        if (!strcmp(lineage->items[i].erased, erased))
            return &lineage->items[i];
    return NULL;
}

// Gives the generic signature of the class after its type parameters, which lists its supertypes.
static const char *bind_variables(const struct supertype *class, struct type_variables *variables)
{
    OWNED char *generic = NULL;
    if (JVMTI(GetClassSignature, class->class, NULL, &generic) || !generic)
        return "";
    const char *rest = signature_bind(generic, signature_arguments(class->type), variables);
    return signature_intern(rest, strlen(rest));
}

void classes_bind(const struct supertype *class, struct type_variables *variables)
{
    bind_variables(class, variables);
}

static void add_parent(struct lineage *lineage, const struct supertype *child, jclass class)
{
    struct supertype parent = {.class = class, .erased = loading_signature(class)};
    if (lineage->count == MOST_SUPERTYPES || find_in(lineage, parent.erased))
        return;
    struct type_variables variables = {0};
    for (const char *at = bind_variables(child, &variables); *at && !parent.type;
         at = signature_end(at))
        if (signature_erase(signature_first(at)) == parent.erased)
            parent.type = signature_substitute(at, &variables);
    parent.type = parent.type ?: parent.erased;
    lineage->items[lineage->count++] = parent;
}

static void add_ancestors(JNIEnv *jni, struct lineage *lineage)
{
    jclass class = lineage->items->class;
    while ((class = JNI(GetSuperclass, class)))
        add_parent(lineage, &lineage->items[lineage->count - 1], class);
    for (int i = 0; i < lineage->count; i++) {
        jint count = 0;
        OWNED jclass *interfaces = NULL;
        JVMTI(GetImplementedInterfaces, lineage->items[i].class, &count, &interfaces);
        for (int j = 0; j < count; j++)
            add_parent(lineage, &lineage->items[i], interfaces[j]);
    }
}

// Gives the class of that name that `class` is, extends or implements; or NULL.
static jclass ancestor_named(JNIEnv *jni, jclass class, const char *erased)
{
    if (!class || is_class(class, erased))
        return class;
    jint count = 0;
    OWNED jclass *interfaces = NULL;
    jclass found = ancestor_named(jni, JNI(GetSuperclass, class), erased);
    if (!found)
        JVMTI(GetImplementedInterfaces, class, &count, &interfaces);
    for (int i = 0; i < count && !found; i++)
        found = ancestor_named(jni, interfaces[i], erased);
    return found;
}

struct supertype classes_first(struct evaluation *evaluation, const char *type, jobject object)
{
    JNIEnv *jni = evaluation->jni;
    if (*type == UNION_MARK)
        type = classes_erase(evaluation, type);
    if (*type == '[' || !strcmp(type, NULL_TYPE))
        type = OBJECT_TYPE;
    const char *erased = signature_erase(type);
    jclass class = object ? ancestor_named(jni, JNI(GetObjectClass, object), erased) : NULL;
    return (struct supertype){
        .class = class ?: loading_require(evaluation, type), .erased = erased, .type = type};
}

void classes_lineage(struct evaluation *evaluation, const char *type, jobject object,
                     struct lineage *lineage)
{
    lineage->items[0] = classes_first(evaluation, type, object);
    lineage->count = lineage->items->class != NULL;
    if (!lineage->count)
        return;
    add_ancestors(evaluation->jni, lineage);
    if (!find_in(lineage, OBJECT_TYPE)) // an interface has the methods of Object too
        add_parent(lineage, lineage->items, loading_find(evaluation, OBJECT_TYPE));
}

const char *classes_as_supertype(struct evaluation *evaluation, const char *type,
                                 const char *erased)
{
    if (!strcmp(signature_erase(type), erased))
        return type;
    struct lineage lineage;
    classes_lineage(evaluation, type, NULL, &lineage);
    const struct supertype *found = find_in(&lineage, erased);
    return found ? found->type : NULL;
}

// That of a union is the first of one side's supertypes that the other side has too.
const char *classes_erase(struct evaluation *evaluation, const char *type)
{
    if (*type == '[')
        return signature_format("[%s", classes_erase(evaluation, type + 1));
    if (*type != UNION_MARK)
        return signature_erase(type);
    const char *first = classes_erase(evaluation, signature_first(type + 1));
    if (classes_is_subtype(evaluation, type, first))
        return first;
    struct lineage lineage;
    classes_lineage(evaluation, first, NULL, &lineage);
    for (int i = 0; i < lineage.count; i++)
        if (strcmp(lineage.items[i].erased, OBJECT_TYPE) != 0 &&
            classes_is_subtype(evaluation, type, lineage.items[i].erased))
            return lineage.items[i].erased;
    return OBJECT_TYPE;
}

// Says whether one type argument contains another (4.5.1). An argument that was inferred, or that
// is a variable, is spelt as a wildcard here, and is given the benefit of the doubt.
static bool contains(struct evaluation *evaluation, const char *outer, const char *inner)
{
    if (*outer == '*' || *outer == '-' || *outer == UNION_MARK || strchr("*-", *inner))
        return true;
    if (*inner == '+')
        return classes_is_subtype(evaluation, inner + 1, outer + (*outer == '+')) ||
               classes_is_subtype(evaluation, outer + (*outer == '+'), inner + 1);
    if (*outer == '+')
        return classes_is_subtype(evaluation, inner, outer + 1);
    return signature_erase(inner) == signature_erase(outer);
}

static bool is_supertype_of_arrays(const char *type)
{
    return !strcmp(type, OBJECT_TYPE) || !strcmp(type, "Ljava/lang/Cloneable;") ||
           !strcmp(type, "Ljava/io/Serializable;");
}

bool classes_is_subtype(struct evaluation *evaluation, const char *type, const char *supertype)
{
    if (!strcmp(type, supertype))
        return true;
    if (*type == UNION_MARK)
        return classes_is_subtype(evaluation, signature_first(type + 1), supertype) &&
               classes_is_subtype(evaluation, signature_end(type + 1), supertype);
    if (*supertype == UNION_MARK)
        supertype = classes_erase(evaluation, supertype);
    if (!is_reference(*type) || !is_reference(*supertype))
        return false;
    if (!strcmp(type, NULL_TYPE) || !strcmp(supertype, OBJECT_TYPE))
        return true;
    if (*type == '[')
        return *supertype == '[' ? classes_is_subtype(evaluation, type + 1, supertype + 1)
                                 : is_supertype_of_arrays(supertype);
    const char *found = *supertype == 'L'
                            ? classes_as_supertype(evaluation, type, signature_erase(supertype))
                            : NULL;
    if (!found)
        return false;
    const char *inner = signature_arguments(found), *outer = signature_arguments(supertype);
    for (; inner && outer && !strchr(">", *inner) && !strchr(">", *outer);
         inner = signature_end(inner), outer = signature_end(outer))
        if (!contains(evaluation, signature_first(outer), signature_first(inner)))
            return false;
    return true;
}

// This goes by names, so that the class need not have been loaded.
static bool is_subclass(JNIEnv *jni, jclass class, const char *erased)
{
    if (!strcmp(erased, OBJECT_TYPE))
        return is_reference(*loading_signature(class));
    if (*loading_signature(class) != '[')
        return ancestor_named(jni, class, erased);
    if (*erased != '[')
        return is_supertype_of_arrays(erased);
    return is_subclass(jni, OBJECT_FIELD(class, "componentType"), erased + 1);
}

bool classes_is_instance(struct evaluation *evaluation, jobject object, const char *type)
{
    JNIEnv *jni = evaluation->jni;
    return is_subclass(jni, JNI(GetObjectClass, object), classes_erase(evaluation, type));
}

struct typed classes_literal(struct evaluation *evaluation, const char *type)
{
    const char *argument = is_reference(*type) ? type
                           : *type == 'V'      ? "Ljava/lang/Void;"
                                               : signature_of_box(*type);
    jclass class = *type == 'L' ? loading_find(evaluation, type) : NULL;
    if (!class && !evaluation->only_types)
        class = loading_require(evaluation, type);
    return typed_as(signature_format("Ljava/lang/Class<%s>;", argument), (jvalue){.l = class});
}

static const char *simple_name_in(const char *erased)
{
    const char *slash = strrchr(erased, '/');
    return slash ? slash + 1 : erased + 1;
}

const char *classes_outer(const char *erased)
{
    const char *simple = simple_name_in(erased), *mark = strrchr(simple, '$');
    return mark && mark > simple ? signature_format("%.*s;", (int)(mark - erased), erased) : NULL;
}

bool classes_can_access(struct evaluation *evaluation, const char *class, jint flags)
{
    if (flags & JVM_ACC_PUBLIC)
        return true;
    jclass own_class = loading_frame_class(evaluation);
    if (!own_class)
        return false;
    const char *own = loading_signature(own_class);
    size_t package = (size_t)(simple_name_in(class) - class);
    if (simple_name_in(own) != own + package || strncmp(own, class, package) != 0)
        return (flags & JVM_ACC_PROTECTED) && ancestor_named(evaluation->jni, own_class, class);
    size_t top = package + strcspn(class + package, "$;");
    return !(flags & JVM_ACC_PRIVATE) || (!strncmp(own, class, top) && strchr("$;", own[top]));
}
