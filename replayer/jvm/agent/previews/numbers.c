// The labels of BigInteger and BigDecimal.
#include "replayer/jvm/agent/previews/labels.h"

#include <inttypes.h>

// Finding the digits takes quadratic time, and this many words have nearly 10,000 of them.
enum { MOST_WORDS = 1024 };

enum { GROUP = 1000000000, GROUP_DIGITS = 9, MOST_DIGITS_PER_WORD = 10 };

// Gives the digits without a sign, or NULL if there are too many. The first word is the highest.
static char *digits_of(JNIEnv *jni, jobject integer)
{
    uint32_t words[MOST_WORDS];
    jintArray magnitude = jdk_object(jni, integer, "mag");
    jsize count = length_of_array(jni, magnitude);
    if (!magnitude || count > MOST_WORDS)
        return NULL;
    JNI(GetIntArrayRegion, magnitude, 0, count, (jint *)words);
    char text[MOST_WORDS * MOST_DIGITS_PER_WORD + GROUP_DIGITS + 1];
    char *start = text + sizeof text - 1;
    *start = 0;
    for (jsize highest = 0; highest < count;) {
        uint64_t rest = 0;
        for (jsize i = highest; i < count; i++) {
            rest = rest << 32 | words[i];
            words[i] = (uint32_t)(rest / GROUP);
            rest %= GROUP;
        }
        for (int i = 0; i < GROUP_DIGITS; i++, rest /= 10)
            *--start = (char)('0' + rest % 10);
        while (highest < count && !words[highest])
            highest++;
    }
    start += strspn(start, "0");
    return format("%s", *start ? start : "0");
}

bool label_big_integer(JNIEnv *jni, jobject object, FILE *out)
{
    FREED char *digits = digits_of(jni, object);
    if (digits)
        fprintf(out, "%s%s", jdk_integer(jni, object, "signum") < 0 ? "-" : "", digits);
    return digits;
}

// This follows the rules of BigDecimal.toString().
static void write_scaled(const char *digits, int64_t scale, FILE *out)
{
    enum { SMALLEST_PLAIN_EXPONENT = -6 };
    int64_t before_point = (int64_t)strlen(digits) - scale, exponent = before_point - 1;
    if (!scale)
        fputs(digits, out);
    else if (scale < 0 || exponent < SMALLEST_PLAIN_EXPONENT)
        fprintf(out, "%c%s%sE%+" PRId64, *digits, digits[1] ? "." : "", digits + 1, exponent);
    else if (before_point > 0)
        fprintf(out, "%.*s.%s", (int)before_point, digits, digits + before_point);
    else
        fprintf(out, "0.%.*s%s", (int)-before_point, "000000", digits);
}

// The least long in `intCompact` says that the digits are in a BigInteger.
bool label_big_decimal(JNIEnv *jni, jobject object, FILE *out)
{
    int64_t compact = jdk_integer(jni, object, "intCompact");
    jobject large = compact == INT64_MIN ? jdk_object(jni, object, "intVal") : NULL;
    FREED char *digits =
        compact == INT64_MIN ? digits_of(jni, large) : format("%" PRId64, imaxabs(compact));
    if (!digits)
        return false;
    if ((large ? jdk_integer(jni, large, "signum") : compact) < 0)
        fputc('-', out);
    write_scaled(digits, jdk_integer(jni, object, "scale"), out);
    return true;
}
