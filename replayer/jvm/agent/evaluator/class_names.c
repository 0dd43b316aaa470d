// Finds the class that a name stands for in a frame (6.5.5). A class file has no imports, so the
// classes that it mentions stand in for them.
#include "replayer/jvm/agent/evaluator/classes.h"

enum { CACHE_SIZE = 64 };

// These need no import, as in jshell.
static const char *const common_packages[] = {
    "java/util",
    "java/util/concurrent",
    "java/util/concurrent/atomic",
    "java/util/function",
    "java/util/regex",
    "java/util/stream",
    "java/io",
    "java/math",
    "java/net",
    "java/nio/charset",
    "java/nio/file",
    "java/text",
    "java/time",
};

// Only a name that looks like a class's is worth trying to load.
static const char *if_exists(struct evaluation *evaluation, const char *prefix, const char *name)
{
    const char *type = signature_format("L%s%s;", prefix, name);
    jclass class = isupper((unsigned char)*name) ? loading_find_or_load(evaluation, type)
                                                 : loading_find(evaluation, type);
    return class ? type : NULL;
}

static const char *member_type(const char *outer, const char *name)
{
    return signature_format("%.*s$%s;", (int)strlen(outer) - 1, outer, name);
}

static bool mentions(jclass class, const char *name, const char *type)
{
    const char *found[MOST_MENTIONS];
    int count = constant_pools_classes_named(class, name, found);
    for (int i = 0; i < count; i++)
        if (found[i] == type)
            return true;
    return false;
}

// A class file mentions all its member classes, whether they have been loaded or not.
const char *class_names_find_member(struct evaluation *evaluation, const char *outer,
                                    const char *name)
{
    struct lineage lineage;
    classes_lineage(evaluation, outer, NULL, &lineage);
    for (int i = 0; i < lineage.count; i++) {
        const char *type = member_type(lineage.items[i].erased, name);
        if (mentions(lineage.items[i].class, name, type))
            return type;
    }
    return NULL;
}

// The name of a local class has a number in front.
static const char *find_local(struct evaluation *evaluation, jclass class, const char *name)
{
    enum { MOST_NAMESAKES = 4 };
    const char *found = NULL;
    for (int number = 1; number <= MOST_NAMESAKES; number++) {
        const char *numbered = signature_format("%d%s", number, name);
        const char *type = member_type(loading_signature(class), numbered);
        if (!mentions(class, numbered, type))
            break;
        if (found)
            evaluation_fail(evaluation, "there are several local classes called %s", name);
        found = type;
    }
    return found;
}

static const char *fail_as_ambiguous(struct evaluation *evaluation, const char *name,
                                     const char *first, const char *second)
{
    evaluation_fail(evaluation, "%s could be %s or %s; give its whole name", name,
                    signature_name(first), signature_name(second));
    return NULL;
}

// The JDK's classes are left out, since which of those are loaded differs between replays.
static const char *find_anywhere(struct evaluation *evaluation, const char *name)
{
    JNIEnv *jni = evaluation->jni;
    FREED char *ending = format("%s;", name);
    jint count = 0;
    OWNED jclass *classes = NULL;
    const char *found = NULL;
    JVMTI(GetLoadedClasses, &count, &classes);
    for (int i = 0; i < count; i++) {
        OWNED char *type = NULL;
        jobject loader = NULL;
        JVMTI(GetClassSignature, classes[i], &type, NULL);
        const char *end = type && *type == 'L' ? strstr(type + 1, ending) : NULL;
        if (end && strchr("/$", end[-1]) && !JVMTI(GetClassLoader, classes[i], &loader) && loader) {
            if (found && strcmp(found, type) != 0)
                fail_as_ambiguous(evaluation, name, found, type);
            found = signature_first(type);
        }
        JNI(DeleteLocalRef, classes[i]);
    }
    return found;
}

static const char *package_of(jclass class)
{
    const char *type = class ? loading_signature(class) : "L;", *slash = strrchr(type, '/');
    return signature_intern(type + 1, slash ? (size_t)(slash - type) : 0);
}

// Looks at what one class declares, inherits or mentions.
static const char *find_near(struct evaluation *evaluation, jclass class, const char *name)
{
    const char *found[MOST_MENTIONS];
    int count = constant_pools_classes_named(class, name, found);
    const char *own = signature_format("L%s%s;", package_of(class), name);
    const char *chosen = NULL, *rival = NULL;
    for (int i = 0; i < count; i++) {
        if (found[i] == own)
            return own;
        // javac mentions nested classes that the source never names, such as MethodHandles.Lookup.
        if (!classes_outer(found[i]) || !chosen || classes_outer(chosen)) {
            bool is_rival = chosen && !classes_outer(chosen) == !classes_outer(found[i]);
            rival = is_rival ? chosen : NULL;
            chosen = found[i];
        }
    }
    return rival ? fail_as_ambiguous(evaluation, name, rival, chosen) : chosen;
}

static const char *find_in_frame(struct evaluation *evaluation, const char *name)
{
    struct typed scopes[MOST_OUTER_CLASSES];
    int count = scopes_list(evaluation, scopes);
    const char *found = NULL;
    for (int i = 0; i < count && !found; i++) {
        jclass class = loading_find(evaluation, scopes[i].signature);
        found = find_local(evaluation, class, name)
                    ?: class_names_find_member(evaluation, scopes[i].signature, name);
    }
    for (int i = 0; i < count && !found; i++)
        found = find_near(evaluation, loading_find(evaluation, scopes[i].signature), name);
    return found;
}

static const char *find_simple(struct evaluation *evaluation, const char *name)
{
    const char *found = find_in_frame(evaluation, name);
    found = found ?: if_exists(evaluation, package_of(loading_frame_class(evaluation)), name);
    found = found ?: if_exists(evaluation, "", name);
    if (found || !isupper((unsigned char)*name))
        return found;
    found = if_exists(evaluation, "java/lang/", name);
    for (size_t i = 0; i < COUNT_OF(common_packages) && !found; i++)
        found = if_exists(evaluation, signature_format("%s/", common_packages[i]), name);
    return found ?: find_anywhere(evaluation, name);
}

static const char *find_qualified(struct evaluation *evaluation, const char *qualifier,
                                  const char *name)
{
    const char *outer = class_names_find(evaluation, qualifier);
    if (outer)
        return class_names_find_member(evaluation, outer, name);
    FREED char *package = format("%s/", qualifier);
    for (char *dot = package; (dot = strchr(dot, '.'));)
        *dot = '/';
    const char *type = signature_format("L%s%s;", package, name);
    jclass own = loading_frame_class(evaluation);
    return own && mentions(own, name, type) ? type : if_exists(evaluation, package, name);
}

// A condition may be evaluated a million times. That the start of a package's name is no class is
// remembered too.
const char *class_names_find(struct evaluation *evaluation, const char *name)
{
    static struct cached_name {
        const char *name, *type;
        jmethodID asker;
    } cache[CACHE_SIZE];
    name = signature_intern(name, strlen(name));
    struct cached_name *entry = &cache[id_of_text(name, 0) / 2 % CACHE_SIZE];
    if (entry->name == name && entry->asker == evaluation->frame.method)
        return entry->type;
    const char *dot = strrchr(name, '.');
    const char *type =
        dot ? find_qualified(evaluation, signature_intern(name, (size_t)(dot - name)), dot + 1)
            : find_simple(evaluation, name);
    if (*evaluation->error)
        return NULL;
    if (type || islower((unsigned char)*(dot ? dot + 1 : name)))
        *entry =
            (struct cached_name){.name = name, .type = type, .asker = evaluation->frame.method};
    return type;
}
