#include "replayer/jvm/agent/previews/previews.h"

#include "replayer/jvm/agent/previews/collections.h"
#include "replayer/jvm/agent/previews/labels.h"
#include "replayer/jvm/agent/previews/mocks.h"
#include "replayer/jvm/agent/previews/texts.h"

#include <inttypes.h>

// A holder such as an Optional is on the path, but does not count as a level.
enum { DEEPEST = 8, LONGEST_PATH = 2 * DEEPEST, LOCAL_REFERENCES = 64 };

static const struct limits {
    int depth, members;
    int text, inner_text; // in characters
    long total;           // in bytes; it may be exceeded by one text, and what closes the others
    int64_t steps;        // through one collection
} limits[] = {
    [DETAIL_BRIEF] =
        {.depth = 2, .members = 8, .text = 200, .inner_text = 40, .total = 200, .steps = 1 << 12},
    [DETAIL_LINE] =
        {.depth = 3, .members = 12, .text = 200, .inner_text = 80, .total = 400, .steps = 1 << 16},
    [DETAIL_FULL] = {.depth = 3,
                     .members = 100,
                     .text = 10000,
                     .inner_text = 200,
                     .total = 16 << 10,
                     .steps = 1 << 18},
    [DETAIL_JSON] = {.depth = DEEPEST,
                     .members = 10000,
                     .text = LONGEST_LABEL,
                     .inner_text = LONGEST_LABEL,
                     .total = 1 << 20,
                     .steps = 1 << 18},
};

struct preview {
    JNIEnv *jni;
    FILE *out;
    bool is_json;
    struct limits limits;
    int depth, path_length;
    jobject path[LONGEST_PATH];
};

static void write_value(struct preview *preview, char type, jvalue value);

static struct text_style style_of(const struct preview *preview, char quote)
{
    return (struct text_style){.longest = preview->depth ? preview->limits.inner_text
                                                         : preview->limits.text,
                               .quote = quote,
                               .is_json = preview->is_json};
}

// What JSON has no form for becomes a string. This frees the text.
static void write_words(struct preview *preview, char *text)
{
    const char *quote = preview->is_json ? "\"" : "";
    fputs(quote, preview->out);
    text_write_utf8(preview->out, text, style_of(preview, *quote));
    fputs(quote, preview->out);
    free(text);
}

static void write_primitive(struct preview *writer, char type, jvalue value)
{
    if (type == 'C') {
        char quote = writer->is_json ? '"' : '\'';
        fputc(quote, writer->out);
        text_write_character(writer->out, value.c, style_of(writer, quote));
        fputc(quote, writer->out);
        return;
    }
    FREED char *text = preview(writer->jni, type, value);
    bool is_word = type == 'V' || strpbrk(text, "NI"); // NaN or Infinity
    fprintf(writer->out, writer->is_json && is_word ? "\"%s\"" : "%s", text);
}

// Writes what comes before a member, or gives false if there is no room for one.
static bool begin_member(struct preview *preview, int64_t shown)
{
    if (shown >= preview->limits.members || ftell(preview->out) >= preview->limits.total)
        return false;
    fputs(!shown ? "" : preview->is_json ? "," : ", ", preview->out);
    return true;
}

// `left` is negative if it is not known.
static void write_rest(struct preview *preview, int64_t shown, int64_t left, const char *json_key)
{
    fputs(!shown ? "" : preview->is_json ? "," : ", ", preview->out);
    fputs(preview->is_json ? json_key : "", preview->out);
    write_words(preview, left < 0 ? format("…") : format("… %" PRId64 " more", left));
}

static bool has_own_fields(const struct shape *shape)
{
    return shape->field_count && !shape->fields->is_jdks;
}

// An inner object's link to its outer one is not in the source, and nor is a mock's machinery. Of a
// throwable's own fields, only the cause says more than its text does. It is the throwable itself
// if there is none.
static bool is_shown(JNIEnv *jni, jobject object, const struct shape *shape,
                     const struct shape_field *field)
{
    static const char throwables[] = " backtrace detailMessage stackTrace depth extendedMessage "
                                     "extendedMessageState fExpected fActual ";
    if (!field->is_jdks && !strncmp(field->name, "this$", strlen("this$")))
        return false;
    if (!strcmp(field->name, "mockitoInterceptor"))
        return false;
    if (!shape->is_throwable)
        return !field->is_jdks || !(shape->collection || shape->label) || shape->is_jdks;
    FREED char *word = format(" %s ", field->name);
    if (strstr(throwables, word))
        return false;
    if (!field->is_jdks || !is_reference(field->type))
        return true;
    jobject value = JNI(GetObjectField, object, field->id);
    struct excerpt list = {0};
    bool is_empty = collection_read(jni, value, &list) && !list.size;
    return value && !is_empty && !JNI(IsSameObject, value, object);
}

static int count_shown(JNIEnv *jni, jobject object, const struct shape *shape)
{
    int count = 0;
    for (int i = 0; i < shape->field_count; i++)
        count += is_shown(jni, object, shape, &shape->fields[i]);
    return count;
}

static void write_fields(struct preview *preview, jobject object, const struct shape *shape)
{
    JNIEnv *jni = preview->jni;
    int shown = 0, count = count_shown(jni, object, shape);
    fputc('{', preview->out);
    preview->depth++;
    for (int i = 0; i < shape->field_count; i++) {
        const struct shape_field *field = &shape->fields[i];
        if (!is_shown(jni, object, shape, field))
            continue;
        if (!begin_member(preview, shown))
            break;
        write_words(preview, strdup(field->name));
        fputs(preview->is_json ? ":" : ": ", preview->out);
        write_value(preview, field->type, read_field(jni, NULL, object, field->id, field->type));
        shown++;
    }
    preview->depth--;
    if (shown < count)
        write_rest(preview, shown, count - shown, "\"…\":");
    fputc('}', preview->out);
}

// Adds the fields that the text so far has not told of.
static void write_more_fields(struct preview *preview, jobject object, const struct shape *shape)
{
    if (preview->is_json || !(shape->is_throwable || has_own_fields(shape)) ||
        !count_shown(preview->jni, object, shape))
        return;
    fputc(' ', preview->out);
    if (preview->depth < preview->limits.depth)
        write_fields(preview, object, shape);
    else
        fputs("{…}", preview->out);
}

// What is inside the JDK's other objects is seldom wanted, so only one that is asked for opens, and
// only by one level.
static void write_plain(struct preview *preview, jobject object, const struct shape *shape)
{
    enum { FEW_FIELDS = 4 };
    int depth_limit = preview->limits.depth;
    bool is_intricate = shape->is_jdks && shape->field_count > FEW_FIELDS;
    if (preview->depth >= depth_limit || (is_intricate && preview->depth)) {
        write_words(preview, format("[%s]", shape->short_name));
        return;
    }
    if (!preview->is_json)
        write_words(preview, format("%s ", shape->short_name));
    if (is_intricate)
        preview->limits.depth = 1;
    write_fields(preview, object, shape);
    preview->limits.depth = depth_limit;
}

// Gives "int[3]" or "ArrayList(3)".
static char *title_of(const struct shape *shape, const struct excerpt *excerpt)
{
    int element = (int)strcspn(excerpt->title, "[") + 1;
    if (shape->element_type)
        return format("%.*s%" PRId64 "%s", element, excerpt->title, excerpt->size,
                      excerpt->title + element);
    if (excerpt->size == UNKNOWN_SIZE)
        return format("%s", excerpt->title);
    return format("%s(%" PRId64 ")", excerpt->title, excerpt->size);
}

static void write_member(struct preview *preview, const struct excerpt *excerpt,
                         struct member member)
{
    if (excerpt->form != FORM_MAP) {
        write_value(preview, excerpt->type, member.value);
        return;
    }
    fputs(preview->is_json ? "[" : "", preview->out);
    write_value(preview, 'L', (jvalue){.l = member.key});
    fputs(preview->is_json ? "," : " => ", preview->out);
    write_value(preview, 'L', member.value);
    fputs(preview->is_json ? "]" : "", preview->out);
}

static void write_members(struct preview *preview, const struct excerpt *excerpt)
{
    const char *brackets = preview->is_json || excerpt->form == FORM_LIST ? "[]" : "{}";
    int64_t shown = 0;
    fputc(brackets[0], preview->out);
    preview->depth++;
    for (; shown < excerpt->count && begin_member(preview, shown); shown++)
        write_member(preview, excerpt, excerpt->members[shown]);
    preview->depth--;
    if (shown < excerpt->count || excerpt_is_partial(excerpt))
        write_rest(preview, shown, excerpt->size > shown ? excerpt->size - shown : -1, "");
    fputc(brackets[1], preview->out);
}

static bool write_collection(struct preview *preview, jobject object, const struct shape *shape)
{
    bool opens = preview->depth < preview->limits.depth;
    struct excerpt excerpt = {.wanted = opens ? preview->limits.members : 0,
                              .steps = preview->limits.steps};
    bool is_read = collection_read(preview->jni, object, &excerpt);
    FREED char *title = is_read ? title_of(shape, &excerpt) : NULL;
    if (is_read && !opens && excerpt.size) {
        write_words(preview, format("[%s]", title));
    } else if (is_read) {
        if (!preview->is_json)
            write_words(preview, format("%s ", title));
        write_members(preview, &excerpt);
        write_more_fields(preview, object, shape);
    }
    free(excerpt.members);
    return is_read;
}

// Gives NULL if the fields do not tell the value.
static char *text_of_label(JNIEnv *jni, jobject object, const struct label_writer *label)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        abort();
    bool is_known = label->write(jni, object, out);
    fclose(out);
    if (is_known)
        return text;
    free(text);
    return NULL;
}

static void write_held(struct preview *preview, jobject object, const struct shape *shape)
{
    const struct shape_field *field = jdk_field(shape, shape->label->field);
    write_value(preview, field->type,
                read_field(preview->jni, NULL, object, field->id, field->type));
}

// `text` is NULL for a label that has no function. In JSON a label has no title.
static void write_label_content(struct preview *preview, jobject object, const struct shape *shape,
                                const char *text)
{
    enum label_form form = shape->label->form;
    bool is_quoted = form == LABEL_STRING || form == LABEL_QUOTED ||
                     (preview->is_json && text && form != LABEL_HOLDER);
    struct text_style style = style_of(preview, is_quoted ? '"' : 0);
    fputs(is_quoted ? "\"" : "", preview->out);
    if (text)
        text_write_utf8(preview->out, text, style);
    else if (form != LABEL_STRING)
        write_held(preview, object, shape);
    else if (shape->label->field)
        text_write_builder(preview->jni, preview->out, object, style);
    else
        text_write_string(preview->jni, preview->out, object, style);
    fputs(is_quoted ? "\"" : "", preview->out);
}

static bool write_label(struct preview *preview, jobject object, const struct shape *shape)
{
    const struct label_writer *label = shape->label;
    FREED char *text = label->write ? text_of_label(preview->jni, object, label) : NULL;
    if (label->write ? !text : label->field && !jdk_field(shape, label->field))
        return false;
    const char *title = label->title && shape->is_jdks ? label->title : shape->short_name;
    const char *emptiness =
        label->form == LABEL_HOLDER ? label_of_empty(preview->jni, object) : NULL;
    if (emptiness) {
        write_words(preview, format("%s%s", title, emptiness));
        return true;
    }
    bool is_bare = preview->is_json || !*title || label->form == LABEL_BARE ||
                   label->form == LABEL_BOX || (label->form == LABEL_STRING && !label->field);
    bool has_braces = !is_bare && label->form == LABEL_HOLDER;
    if (!is_bare)
        write_words(preview, format("%s %s", title, has_braces ? "{" : ""));
    write_label_content(preview, object, shape, text);
    fputs(has_braces ? "}" : "", preview->out);

    // A constant of an enum is known by its name alone.
    if (label->form != LABEL_BARE)
        write_more_fields(preview, object, shape);
    return true;
}

// A test may set the fields of its own classes in a mock. Those of the JDK's come last.
static void write_mock(struct preview *preview, jobject object, const struct shape *shape)
{
    FREED char *name = format("mock(%s)", shape->short_name);
    struct shape own = {.name = shape->name, .short_name = name, .fields = shape->fields};
    while (own.field_count < shape->field_count && !shape->fields[own.field_count].is_jdks)
        own.field_count++;
    write_plain(preview, object, &own);
}

static void write_object(struct preview *preview, jobject object, const struct shape *shape)
{
    if (mocks_is_inline(preview->jni, object, shape)) {
        write_mock(preview, object, shape);
        return;
    }
    if (shape->is_throwable) {
        // The names of its package and class take none of the room for its message.
        struct limits usual = preview->limits;
        preview->limits.inner_text += (int)strlen(shape->name);
        write_words(preview, throwable_text(preview->jni, object));
        preview->limits = usual;
        write_more_fields(preview, object, shape);
        return;
    }
    if (shape->label && write_label(preview, object, shape))
        return;
    if ((shape->collection || shape->element_type) && write_collection(preview, object, shape))
        return;
    write_plain(preview, object, shape);
}

static bool is_on_path(const struct preview *preview, jobject object)
{
    JNIEnv *jni = preview->jni;
    for (int i = 0; i < preview->path_length; i++)
        if (JNI(IsSameObject, preview->path[i], object))
            return true;
    return false;
}

static void write_value(struct preview *preview, char type, jvalue value)
{
    JNIEnv *jni = preview->jni;
    if (!is_reference(type) || !value.l) {
        write_primitive(preview, type, value);
    } else if (is_on_path(preview, value.l)) {
        write_words(preview, format("[Circular]"));
    } else if (preview->path_length == LONGEST_PATH) {
        write_words(preview, format("[%s]", shape_of(jni, value.l)->short_name));
    } else {
        JNI(PushLocalFrame, LOCAL_REFERENCES);
        preview->path[preview->path_length++] = value.l;
        write_object(preview, value.l, shape_of(jni, value.l));
        preview->path_length--;
        JNI(PopLocalFrame, NULL);
    }
}

static char *write_whole(struct preview preview, char type, jvalue value)
{
    char *text;
    size_t size;
    preview.out = open_memstream(&text, &size);
    if (!preview.out)
        abort();
    write_value(&preview, type, value);
    fclose(preview.out);
    return text;
}

char *preview_value(JNIEnv *jni, char type, jvalue value, enum detail detail)
{
    if (!is_reference(type) && type != 'C' && detail != DETAIL_JSON)
        return preview(jni, type, value);
    struct preview writer = {
        .jni = jni, .is_json = detail == DETAIL_JSON, .limits = limits[detail]};

    // JVMTI reports JNI's reads of a watched field too, and those must not count as hits.
    bool was_in_program = self.in_program;
    self.in_program = false;
    char *text = write_whole(writer, type, value);

    // A line gives up depth, so that one large member does not crowd out the others.
    while (detail <= DETAIL_LINE && writer.limits.depth > 1 &&
           strlen(text) >= (size_t)writer.limits.total) {
        free(text);
        writer.limits.depth--;
        text = write_whole(writer, type, value);
    }
    self.in_program = was_in_program;
    return text;
}
