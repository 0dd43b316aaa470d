// Makes arrays, by section 15.10.
#include "replayer/jvm/agent/evaluator/classes.h"

// JNI's own functions would initialise the class of the elements, and reflection's do not.
struct typed arrays_make(struct evaluation *evaluation, const char *type, const jint *lengths,
                         int count)
{
    typedef jobject maker(JNIEnv *, jclass element, jintArray lengths);
    JNIEnv *jni = evaluation->jni;
    struct typed array = typed_as(type, (jvalue){.l = NULL});
    if (evaluation->only_types || !evaluation_may_call(evaluation, "make", "an array"))
        return array;
    const char *element = classes_erase(evaluation, type + count);
    if (*element == 'V')
        return evaluation_fail(evaluation, "there are no arrays of void");
    jclass class = *element == 'L' ? loading_find(evaluation, element) : NULL;
    class = class ?: loading_require(evaluation, element);
    jintArray all = class ? JNI(NewIntArray, count) : NULL;
    if (all) {
        JNI(SetIntArrayRegion, all, 0, count, lengths);
        array.value.l = HOTSPOT("JVM_NewMultiArray", maker)(jni, class, all);
    }
    return loading_check(evaluation, "making the array") ? array : (struct typed){0};
}

static void store(JNIEnv *jni, jarray array, int index, struct typed element)
{
    switch (element.type) {
#define X(tag, Name, member)                                                                       \
    case tag:                                                                                      \
        JNI(Set##Name##ArrayRegion, array, index, 1, &element.value.member);                       \
        break;
        EACH_TYPE(X)
#undef X
    default:
        JNI(SetObjectArrayElement, array, index, element.value.l);
    }
}

struct typed arrays_of(struct evaluation *evaluation, const char *type,
                       const struct typed *elements, int count)
{
    struct typed array = arrays_make(evaluation, type, &count, 1);
    for (int i = 0; array.value.l && i < count; i++) {
        struct typed element =
            conversions_assign(evaluation, elements[i], classes_erase(evaluation, type + 1));
        if (*evaluation->error)
            return (struct typed){0};
        store(evaluation->jni, array.value.l, i, element);
        loading_check(evaluation, "filling the array");
    }
    return array;
}
