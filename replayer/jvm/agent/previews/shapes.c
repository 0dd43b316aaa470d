#include "replayer/jvm/agent/previews/shapes.h"

#include "replayer/jvm/agent/previews/collections.h"
#include "replayer/jvm/agent/previews/labels.h"

#include <classfile_constants.h>
#include <ctype.h>
#include <search.h>

enum { RECENT_SHAPES = 4, LOCAL_REFERENCES = 32, MOST_STATIC_OWNERS = 8 };

// Only the JDK may define a class in a package under `java`. Those of java.sql have a loader.
static bool is_jdk_class(jclass class, const char *name)
{
    jobject loader = NULL;
    JVMTI(GetClassLoader, class, &loader);
    return !loader || !strncmp(name, "java.", strlen("java."));
}

// What follows one of these differs from run to run, so `diff` would take it for a difference.
static size_t steady_length(const char *name)
{
    static const char *const makers[] = {"$$Lambda", "$ByteBuddy", "$HibernateProxy", "CGLIB"};
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        const char *maker = strstr(name, makers[i]);
        const char *rest = maker ? maker + strlen(makers[i]) : NULL;
        if (rest && !isalnum((unsigned char)*rest))
            return (size_t)(rest - name);
    }
    return strlen(name);
}

// The name of a generated class says little without that of the class which it was made for.
static char *shorten(const char *name)
{
    const char *mock = strstr(name, "$MockitoMock$");
    int length = (int)(mock ? (size_t)(mock - name) : steady_length(name));
    FREED char *whole = format("%.*s", length, name);
    const char *dot = strrchr(whole, '.');
    const char *outer = dot ? dot + 1 : whole;
    const char *inner = strrchr(outer, '$');
    bool is_generated = strstr(outer, "$$") || (!mock && strcmp(whole, name) != 0);
    bool is_member = inner && isupper((unsigned char)inner[1]) && !is_generated;
    return format(mock ? "mock(%s)" : "%s", is_member ? inner + 1 : outer);
}

static void add_fields(struct shape *shape, jclass class, bool is_jdks)
{
    jint count = 0;
    OWNED jfieldID *fields = NULL;
    JVMTI(GetClassFields, class, &count, &fields);
    shape->fields =
        realloc(shape->fields, (size_t)(shape->field_count + count + 1) * sizeof *shape->fields);
    if (!shape->fields)
        abort();
    for (int i = 0; i < count; i++) {
        OWNED char *name = NULL, *type = NULL;
        jint flags = 0;
        if (JVMTI(GetFieldModifiers, class, fields[i], &flags) || (flags & JVM_ACC_STATIC) ||
            JVMTI(GetFieldName, class, fields[i], &name, &type, NULL))
            continue;
        shape->fields[shape->field_count++] = (struct shape_field){
            .name = strdup(name), .id = fields[i], .type = *type, .is_jdks = is_jdks};
    }
}

static void add_ancestor(struct shape *shape, jclass class)
{
    FREED char *name = class_name(class);
    bool is_jdks = is_jdk_class(class, name);
    add_fields(shape, class, is_jdks);
    if (!is_jdks)
        return;
    shape->is_throwable |= !strcmp(name, "java.lang.Throwable");
    shape->collection = shape->collection ?: collection_reader_for(name);
    shape->label = shape->label ?: label_writer_for(name);
}

static struct shape *make_shape(JNIEnv *jni, jobject object, jclass class)
{
    struct shape *shape = malloc(sizeof *shape);
    if (!shape)
        abort();
    JNI(PushLocalFrame, LOCAL_REFERENCES);
    char *name = class_name(class);
    *shape = (struct shape){.name = name,
                            .short_name = shorten(name),
                            .element_type = element_type(jni, object),
                            .is_jdks = is_jdk_class(class, name),
                            .class = JNI(NewWeakGlobalRef, class)};
    for (; class; class = JNI(GetSuperclass, class))
        add_ancestor(shape, class);
    JNI(PopLocalFrame, NULL);
    return shape;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct shape *)left)->name, ((const struct shape *)right)->name);
}

// A class is looked up by name, since newer JDKs give an identity hash to an object with a tag.
static const struct shape *find_shape(JNIEnv *jni, jobject object, jclass class)
{
    static void *known;
    FREED char *name = class_name(class);
    struct shape **first = tfind(&(struct shape){.name = name}, &known, compare_names);
    for (const struct shape *each = first ? *first : NULL; each; each = each->namesake)
        if (JNI(IsSameObject, each->class, class))
            return each;
    struct shape *shape = make_shape(jni, object, class);
    first = tsearch(shape, &known, compare_names);
    if (first && *first != shape) {
        shape->namesake = *first;
        *first = shape;
    }
    return shape;
}

const struct shape *shape_of(JNIEnv *jni, jobject object)
{
    static const struct shape *recent[RECENT_SHAPES];
    static unsigned next;
    jclass class = JNI(GetObjectClass, object);
    const struct shape *shape = NULL;
    for (int i = 0; i < RECENT_SHAPES && !shape; i++)
        if (recent[i] && JNI(IsSameObject, recent[i]->class, class))
            shape = recent[i];
    if (!shape) {
        shape = find_shape(jni, object, class);
        recent[next++ % RECENT_SHAPES] = shape;
    }
    JNI(DeleteLocalRef, class);
    return shape;
}

const struct shape_field *jdk_field(const struct shape *shape, const char *field)
{
    for (int i = 0; i < shape->field_count; i++)
        if (shape->fields[i].is_jdks && !strcmp(shape->fields[i].name, field))
            return &shape->fields[i];
    return NULL;
}

jobject jdk_object(JNIEnv *jni, jobject object, const char *field)
{
    const struct shape_field *found = object ? jdk_field(shape_of(jni, object), field) : NULL;
    return found && is_reference(found->type) ? JNI(GetObjectField, object, found->id) : NULL;
}

int64_t jdk_integer(JNIEnv *jni, jobject object, const char *field)
{
    const struct shape_field *found = object ? jdk_field(shape_of(jni, object), field) : NULL;
    switch (found ? found->type : 0) {
    case 'Z':
        return JNI(GetBooleanField, object, found->id);
    case 'B':
        return JNI(GetByteField, object, found->id);
    case 'S':
        return JNI(GetShortField, object, found->id);
    case 'I':
        return JNI(GetIntField, object, found->id);
    case 'J':
        return JNI(GetLongField, object, found->id);
    default:
        return 0;
    }
}

// JNI's FindClass could run a class loader. This gives a lasting reference, or NULL.
static jclass find_loaded_class(JNIEnv *jni, const char *signature)
{
    static jclass found[MOST_STATIC_OWNERS];
    size_t known = 0;
    for (; known < MOST_STATIC_OWNERS && found[known]; known++)
        if (is_class(found[known], signature))
            return found[known];
    if (known == MOST_STATIC_OWNERS)
        abort();
    jint count = 0;
    OWNED jclass *classes = NULL;
    JVMTI(GetLoadedClasses, &count, &classes);
    for (int i = 0; i < count; i++) {
        if (!found[known] && is_class(classes[i], signature))
            found[known] = JNI(NewGlobalRef, classes[i]);
        JNI(DeleteLocalRef, classes[i]);
    }
    return found[known];
}

jvalue jdk_static(JNIEnv *jni, const char *class_signature, const char *field)
{
    char type = 0;
    jclass class = find_loaded_class(jni, class_signature);
    jfieldID id = class ? own_field(class, field, &type) : NULL;
    return id ? read_field(jni, class, NULL, id, type) : (jvalue){.j = 0};
}

int64_t jdk_sum_of_cells(JNIEnv *jni, jobjectArray cells)
{
    uint64_t sum = 0;
    for (jsize i = 0; i < length_of_array(jni, cells); i++)
        sum += (uint64_t)jdk_integer(jni, JNI(GetObjectArrayElement, cells, i), "value");
    return (int64_t)sum;
}
