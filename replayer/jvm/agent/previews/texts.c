#include "replayer/jvm/agent/previews/texts.h"

#include "replayer/jvm/agent/previews/shapes.h"

#include <sys/param.h>

enum { HIGH = 0xd800, LOW = 0xdc00, HALF = 0x3ff, REPLACEMENT = 0xfffd, DELETE = 0x7f };

static void write_code(FILE *out, uint32_t code, struct text_style style)
{
    bool is_half = code >= HIGH && code <= (LOW | HALF);
    if (style.is_json && is_half) { // which most parsers would refuse
        write_code(out, REPLACEMENT, style);
    } else if (code == '\n' || code == '\t' || code == '\r') {
        fputs(code == '\n' ? "\\n" : code == '\t' ? "\\t" : "\\r", out);
    } else if (code < ' ' || code == DELETE || is_half) {
        fprintf(out, "\\u%04x", code);
    } else if (style.quote && (code == (uint32_t)style.quote || code == '\\')) {
        fprintf(out, "\\%c", code);
    } else {
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        fputc_unlocked((int)((more ? 0xff80 >> more : 0) | code >> 6 * more), out);
        while (more--)
            fputc_unlocked((int)(0x80 | (code >> 6 * more & 0x3f)), out);
    }
}

void text_write_utf8(FILE *out, const char *text, struct text_style style)
{
    const uint8_t *at = (const uint8_t *)text;
    for (int count = 0; *at; at++) {
        bool continues = (*at & 0xc0) == 0x80;
        if (!continues && count++ == style.longest)
            break;
        if (*at < 0x80)
            write_code(out, *at, style);
        else
            fputc_unlocked(*at, out);
    }
    fputs(*at ? "…" : "", out);
}

void text_write_character(FILE *out, jchar character, struct text_style style)
{
    write_code(out, character, style);
}

// A character may take two units, so this many are enough to tell whether a text is too long.
static jsize units_to_read(int64_t length, struct text_style style)
{
    return (jsize)MIN(length, 2 * (int64_t)style.longest + 1);
}

static jchar *allocate_units(jsize count)
{
    jchar *units = calloc((size_t)count + 1, sizeof *units);
    if (!units)
        abort();
    return units;
}

static void write_units(FILE *out, const jchar *units, jsize count, struct text_style style)
{
    jsize at = 0;
    for (int written = 0; at < count && written < style.longest; written++) {
        uint32_t code = units[at++];
        if ((code & ~HALF) == HIGH && (units[at] & ~HALF) == LOW)
            code = 0x10000 + ((code & HALF) << 10 | (units[at++] & HALF));
        write_code(out, code, style);
    }
    fputs(at < count ? "…" : "", out);
}

void text_write_string(JNIEnv *jni, FILE *out, jstring string, struct text_style style)
{
    jsize count = units_to_read(JNI(GetStringLength, string), style);
    jchar *units = allocate_units(count);
    JNI(GetStringRegion, string, 0, count, units);
    write_units(out, units, count, style);
    free(units);
}

// A builder has one byte for each unit until it gets one outside Latin-1, and two after that.
void text_write_builder(JNIEnv *jni, FILE *out, jobject builder, struct text_style style)
{
    jbyteArray bytes = jdk_object(jni, builder, "value");
    int width = jdk_integer(jni, builder, "coder") ? 2 : 1;
    int64_t length = MIN(jdk_integer(jni, builder, "count"), length_of_array(jni, bytes) / width);
    if (length <= 0)
        return;
    jsize count = units_to_read(length, style);
    jchar *units = allocate_units(count);
    JNI(GetByteArrayRegion, bytes, 0, count * width, (jbyte *)units);
    for (jsize i = count; width == 1 && i--;)
        units[i] = ((const uint8_t *)units)[i];
    write_units(out, units, count, style);
    free(units);
}
