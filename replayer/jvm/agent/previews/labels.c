#include "replayer/jvm/agent/previews/labels.h"

#include <inttypes.h>
#include <sys/param.h>

bool label_write_string(JNIEnv *jni, jstring string, FILE *out)
{
    FREED char *text = string ? string_text(jni, string, LONGEST_LABEL) : NULL;
    return text && fputs(text, out) >= 0;
}

// A constant with a body of its own has a class of its own, whose name ends in a number.
static bool write_constant(JNIEnv *jni, jobject object, FILE *out)
{
    jclass class = JNI(GetObjectClass, object), parent = JNI(GetSuperclass, class);
    FREED char *name = class_name(is_class(parent, "Ljava/lang/Enum;") ? class : parent);
    const char *start = name + strlen(name);
    while (start > name && !strchr(".$", start[-1]))
        start--;
    fprintf(out, "%s.", start);
    return label_write_string(jni, jdk_object(jni, object, "name"), out);
}

static bool write_class(JNIEnv *jni, jobject object, FILE *out)
{
    (void)jni;
    FREED char *name = class_name(object);
    return fprintf(out, "%s.class", name) > 0;
}

static bool write_uuid(JNIEnv *jni, jobject object, FILE *out)
{
    char digits[33];
    snprintf(digits, sizeof digits, "%016" PRIx64 "%016" PRIx64,
             (uint64_t)jdk_integer(jni, object, "mostSigBits"),
             (uint64_t)jdk_integer(jni, object, "leastSigBits"));
    return fprintf(out, "%.8s-%.4s-%.4s-%.4s-%s", digits, digits + 8, digits + 12, digits + 16,
                   digits + 20) > 0;
}

static bool write_unix_path(JNIEnv *jni, jobject object, FILE *out)
{
    jbyteArray bytes = jdk_object(jni, object, "path");
    for (jsize i = 0; i < MIN(length_of_array(jni, bytes), LONGEST_LABEL); i++)
        fputc(read_element(jni, bytes, i, 'B').b, out);
    return bytes;
}

// A URI that was made from parts gets its text only when it is first asked for that.
static bool write_text_field(JNIEnv *jni, jobject object, FILE *out)
{
    return label_write_string(jni, jdk_object(jni, object, shape_of(jni, object)->label->field),
                              out);
}

static bool write_sum(JNIEnv *jni, jobject object, FILE *out)
{
    uint64_t sum = (uint64_t)jdk_integer(jni, object, "base") +
                   (uint64_t)jdk_sum_of_cells(jni, jdk_object(jni, object, "cells"));
    return fprintf(out, "%" PRId64, (int64_t)sum) > 0;
}

static bool write_flag(JNIEnv *jni, jobject object, FILE *out)
{
    return fputs(jdk_integer(jni, object, "value") ? "true" : "false", out) >= 0;
}

static bool write_count(JNIEnv *jni, jobject object, FILE *out)
{
    jobject synchronizer = jdk_object(jni, object, "sync");
    fprintf(out, "%" PRId64, jdk_integer(jni, synchronizer, "state"));
    return synchronizer;
}

#define LANG "java.lang."
#define UTIL "java.util."
#define CONCURRENT UTIL "concurrent."
#define BOX(name)                                                                                  \
    {                                                                                              \
        .class = LANG name, .form = LABEL_BOX, .field = "value"                                    \
    }
#define BARE(name, function)                                                                       \
    {                                                                                              \
        .class = (name), .form = LABEL_BARE, .write = (function)                                   \
    }
#define HOLDER(name, ...)                                                                          \
    {                                                                                              \
        .class = (name), .form = LABEL_HOLDER, __VA_ARGS__                                         \
    }
#define QUOTED(name, text)                                                                         \
    {                                                                                              \
        .class = (name), .form = LABEL_QUOTED, .write = write_text_field, .field = (text)          \
    }

static const struct label_writer writers[] = {
    BOX("Boolean"),
    BOX("Byte"),
    BOX("Character"),
    BOX("Short"),
    BOX("Integer"),
    BOX("Long"),
    BOX("Float"),
    BOX("Double"),
    {.class = LANG "String", .form = LABEL_STRING},
    {.class = LANG "AbstractStringBuilder", .form = LABEL_STRING, .field = "count"},
    BARE(LANG "Enum", write_constant),
    BARE(LANG "Class", write_class),
    BARE("java.math.BigInteger", label_big_integer),
    BARE("java.math.BigDecimal", label_big_decimal),
    BARE(UTIL "UUID", write_uuid),
    {.class = "sun.nio.fs.UnixPath",
     .form = LABEL_QUOTED,
     .write = write_unix_path,
     .title = "Path"},
    QUOTED(LANG "Thread", "name"),
    QUOTED("java.io.File", "path"),
    QUOTED("java.net.URI", "string"),
    QUOTED(UTIL "regex.Pattern", "pattern"),
    QUOTED(UTIL "Currency", "currencyCode"),
    QUOTED("sun.util.calendar.ZoneInfo", "ID"),
    {.class = "java.nio.charset.Charset",
     .form = LABEL_QUOTED,
     .write = write_text_field,
     .field = "name",
     .title = "Charset"},
    HOLDER(UTIL "Optional", .field = "value"),
    HOLDER(UTIL "OptionalInt", .field = "value"),
    HOLDER(UTIL "OptionalLong", .field = "value"),
    HOLDER(UTIL "OptionalDouble", .field = "value"),
    HOLDER(LANG "ref.Reference", .field = "referent"),
    HOLDER(CONCURRENT "CompletableFuture", .field = "result"),
    HOLDER(CONCURRENT "CompletableFuture$AltResult", .field = "ex", .title = ""),
    HOLDER(CONCURRENT "CountDownLatch", .write = write_count),
    HOLDER(CONCURRENT "Semaphore", .write = write_count),
    HOLDER(CONCURRENT "atomic.AtomicBoolean", .write = write_flag),
    HOLDER(CONCURRENT "atomic.AtomicInteger", .field = "value"),
    HOLDER(CONCURRENT "atomic.AtomicLong", .field = "value"),
    HOLDER(CONCURRENT "atomic.AtomicReference", .field = "value"),
    HOLDER(CONCURRENT "atomic.LongAdder", .write = write_sum),
};

const struct label_writer *label_writer_for(const char *class_name)
{
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        if (!strcmp(writers[i].class, class_name))
            return &writers[i];
    return time_writer_for(class_name);
}

const char *label_of_empty(JNIEnv *jni, jobject holder)
{
    const struct shape *shape = shape_of(jni, holder);
    const char *class = shape->label->class;
    if (!strcmp(class, CONCURRENT "CompletableFuture"))
        return jdk_object(jni, holder, "result") ? NULL : " {<pending>}";
    if (!strcmp(class, UTIL "Optional"))
        return jdk_object(jni, holder, "value") ? NULL : ".empty";
    return jdk_field(shape, "isPresent") && !jdk_integer(jni, holder, "isPresent") ? ".empty"
                                                                                   : NULL;
}
