// The program sees the bytes of v8.serialize(), and of messages to a child process with "advanced"
// serialization. The forms of their values differ from run to run (value_forms.h), so those go on
// the tape, and a replay writes its own values in the recorded forms.
#include "recorder/node/agent/serializer.h"

#include "recorder/node/agent/v8.h"
#include "recorder/node/agent/value_forms.h"
#include "recorder/node/versions/v8_serializer.h"

#include <stdlib.h>

enum { RULES_WITH_FORMS = 2 };

// An outermost call of writeValue(). A getter may meanwhile use another serializer.
struct writing {
    const struct serializer *serializer;
    struct serialized_part *parts;
    size_t part_count, capacity;
    struct writing *outer;
};

NODE_FUNCTION(void, serialize_bytes, struct api_serializer *, const void *, size_t);

static THREAD_LOCAL struct writing *writings;

void (*serializer_on_message)(uint8_t *bytes, size_t size);

static struct writing *writing_of(const struct serializer *serializer)
{
    struct writing *writing = writings;
    while (writing && writing->serializer != serializer)
        writing = writing->outer;
    return writing;
}

static size_t begin_part(struct writing *writing, bool is_host)
{
    if (writing->part_count == writing->capacity) {
        writing->capacity = 2 * writing->capacity + 1;
        writing->parts = realloc(writing->parts, writing->capacity * sizeof *writing->parts);
        if (!writing->parts)
            abort();
    }
    writing->parts[writing->part_count] =
        (struct serialized_part){.start = writing->serializer->size, .is_host = is_host};
    return writing->part_count++;
}

static void end_part(struct writing *writing, size_t part)
{
    writing->parts[part].end = writing->serializer->size;
}

NODE_HOOK(struct maybe, serialize_host_object, struct serializer *serializer, v8_handle object)
{
    struct writing *writing = writing_of(serializer);
    if (!writing)
        return real_serialize_host_object(serializer, object);
    size_t part = begin_part(writing, true);
    struct maybe result = real_serialize_host_object(serializer, object);
    end_part(writing, part);
    return result;
}

static FILE *open_buffer(char **data, size_t *size)
{
    FILE *stream = open_memstream(data, size);
    if (!stream)
        abort();
    return stream;
}

static void record_forms(struct serialized_value value)
{
    char *forms;
    size_t size;
    FILE *stream = open_buffer(&forms, &size);
    value_forms_read(value, stream);
    fclose(stream);
    tape_begin(EVENT_SERIALIZED);
    tape_view(forms, &size);
    tape_end();
    free(forms);
}

static void replay_forms(struct api_serializer *api, struct serialized_value value)
{
    char *bytes;
    size_t size, forms_size = 0;
    tape_begin(EVENT_SERIALIZED);
    const uint8_t *forms = tape_view(NULL, &forms_size);
    outside_enter();
    FILE *stream = open_buffer(&bytes, &size);
    bool understood = value_forms_apply(value, forms, forms_size, stream);
    fclose(stream);
    if (understood) {
        api->private->serializer.size = value.start;
        serialize_bytes(api, bytes, size);
    }
    free(bytes);
    outside_leave();
    tape_end();
}

// Nobody sees the bytes of a message to a Worker, or of structuredClone().
static bool stays_in_process(const struct serializer *serializer)
{
    struct span vtable = node_spans[SYMBOL_message_delegate_vtable];
    return serializer->delegate && *serializer->delegate - vtable.start < vtable.size;
}

NODE_HOOK(struct maybe, serialize_value, struct api_serializer *api, v8_handle context,
          v8_handle object)
{
    const struct serializer *serializer = &api->private->serializer;
    if (serializer_on_message && stays_in_process(serializer)) {
        size_t start = serializer->size;
        struct maybe result = real_serialize_value(api, context, object);
        serializer_on_message(serializer->bytes + start, serializer->size - start);
        return result;
    }
    if (stays_in_process(serializer) || !on_tape() || !tape_has_rules(RULES_WITH_FORMS))
        return real_serialize_value(api, context, object);
    struct writing *under_way = writing_of(serializer);
    if (under_way) {
        size_t part = begin_part(under_way, false);
        struct maybe result = real_serialize_value(api, context, object);
        end_part(under_way, part);
        return result;
    }

    struct writing writing = {.serializer = serializer, .outer = writings};
    size_t start = serializer->size;
    writings = &writing;
    struct maybe result = real_serialize_value(api, context, object);
    writings = writing.outer;
    // A getter may have released the buffer.
    if (result.has_value && on_tape() && serializer->size > start) {
        struct serialized_value value = {.bytes = serializer->bytes,
                                         .start = start,
                                         .end = serializer->size,
                                         .parts = writing.parts,
                                         .part_count = writing.part_count};
        if (replaying)
            replay_forms(api, value);
        else
            record_forms(value);
    }
    free(writing.parts);
    return result;
}
