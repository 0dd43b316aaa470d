#include "store/copy.h"

#include <stdlib.h>
#include <string.h>

struct copier {
    struct reader *reader;
    struct writer *writer;
    const struct edits *edits;
    ARRAY(int64_t) blobs; // the copy's id by the original's, or 0
    struct buffer content, fields;

    // The stream that is being copied.
    int process, thread;
    uint64_t sequence, end;
};

static void edit(const struct copier *copier, void *data, size_t size)
{
    if (copier->edits->bytes)
        copier->edits->bytes(copier->edits->context, data, size);
}

static char *edited_text(const struct copier *copier, const char *text)
{
    char *copy = copy_text(text);
    edit(copier, copy, strlen(copy));
    return copy;
}

static text_list edited_texts(const struct copier *copier, const text_list *texts)
{
    text_list copy = {0};
    ARRAY_EACH (text, texts)
        ARRAY_PUSH(&copy, edited_text(copier, *text));
    return copy;
}

// Turns an id in the original into that in the copy.
static bool copy_blob(struct copier *copier, int64_t *id, bool editable, struct error *error)
{
    enum { SMALLEST_ROW = 32 };
    if (*id < 1 || (uint64_t)*id > reader_file_size(copier->reader) / SMALLEST_ROW)
        return fail_damaged(error, reader_path(copier->reader), "blobs");
    while (copier->blobs.count <= (size_t)*id)
        ARRAY_PUSH(&copier->blobs, 0);
    int64_t *known = &copier->blobs.items[*id];
    if (!*known) {
        struct buffer *content = &copier->content;
        if (!reader_load_blob(copier->reader, *id, content, error))
            return false;
        if (editable)
            edit(copier, content->data, content->size);
        if (!writer_add_blob(copier->writer, content->data, content->size, known, error))
            return false;
    }
    *id = *known;
    return true;
}

// Other events may share its blob, so the field gets bytes of its own.
static bool append_patched(struct copier *copier, uint64_t sequence, struct field field,
                           struct error *error)
{
    if (field.type == FIELD_BLOB) {
        if (!reader_load_blob(copier->reader, field.integer, &copier->content, error))
            return false;
        field = (struct field){
            .type = FIELD_BYTES, .data = copier->content.data, .size = copier->content.size};
    }
    append_field(&copier->fields, field);
    uint8_t *data = copier->fields.data + copier->fields.size - field.size;
    edit(copier, data, field.size);
    copier->edits->patch(copier->edits->context, sequence, field.data, data, field.size);
    return true;
}

static bool copy_event(struct copier *copier, struct event event, struct error *error)
{
    struct buffer *out = &copier->fields;
    struct decoder decoder = event_fields(&event);
    struct field field;
    const struct edits *edits = copier->edits;
    bool awaits_patch = edits->has_patch && edits->has_patch(edits->context, event.sequence);
    int integers = 0;
    out->size = 0;
    do {
        field = decode_field(&decoder);
        if (awaits_patch && field.type > FIELD_INTEGER) {
            awaits_patch = false;
            if (!append_patched(copier, event.sequence, field, error))
                return false;
            continue;
        }
        if (field.type == FIELD_BLOB && !copy_blob(copier, &field.integer, true, error))
            return false;
        if (field.type == FIELD_INTEGER && copier->edits->integer)
            copier->edits->integer(copier->edits->context, &event, integers++, &field.integer);
        append_field(out, field);
        if (field.type == FIELD_BYTES)
            edit(copier, out->data + out->size - field.size, field.size);
    } while (field.type != FIELD_END);
    event.fields = out->data;
    event.size = out->size;
    return writer_add_event(copier->writer, copier->process, copier->thread, &event, error);
}

static bool copy_events(void *context, const uint8_t *data, size_t size, struct error *error)
{
    struct copier *copier = context;
    struct decoder decoder = {.at = data, .end = data + size};
    struct event event = {.sequence = copier->sequence};
    while (decoder.at < decoder.end && decode_event(&decoder, &event))
        if (event.sequence < copier->end && !copy_event(copier, event, error))
            return false;
    copier->sequence = event.sequence;
    return true;
}

static bool copy_modules(struct copier *copier, const struct process *original,
                         struct process *process, struct error *error)
{
    const struct edits *edits = copier->edits;
    ARRAY_EACH (module, &original->modules) {
        int64_t blob = 0;
        if (edits->embed &&
            !edits->embed(edits->context, original, module, copier->writer, &blob, error))
            return false;
        if (!blob && module->blob) {
            blob = module->blob;
            if (!copy_blob(copier, &blob, false, error))
                return false;
        }
        ARRAY_PUSH(&process->modules, (struct module){.role = module->role,
                                                      .path = edited_text(copier, module->path),
                                                      .build_id = copy_text(module->build_id),
                                                      .blob = blob});
    }
    return true;
}

static bool copy_description(struct copier *copier, const struct process *original,
                             struct error *error)
{
    struct process process = {.id = original->id,
                              .parent = original->parent,
                              .pid = original->pid,
                              .rules = original->rules,
                              .runtime = copy_text(original->runtime),
                              .directory = edited_text(copier, original->directory),
                              .argv = edited_texts(copier, &original->argv),
                              .environment = edited_texts(copier, &original->environment)};
    bool copied = copy_modules(copier, original, &process, error) &&
                  writer_add_process(copier->writer, &process, error);
    process_free(&process);
    ARRAY_EACH (worker, &original->workers) {
        struct worker copy = {.thread = worker->thread, .url = edited_text(copier, worker->url)};
        copied = copied && writer_add_worker(copier->writer, original->id, copy, error);
        free(copy.url);
    }
    return copied;
}

static bool copy_process(struct copier *copier, const struct process *process, struct error *error)
{
    const struct edits *edits = copier->edits;
    copier->process = process->id;
    copier->end = edits->tape_end ? edits->tape_end(edits->context, process) : WHOLE_TAPE;
    bool copied = copy_description(copier, process, error);
    for (int thread = 0; copied && copier->end && thread < process->threads; thread++) {
        copier->thread = thread;
        copier->sequence = 0;
        copied =
            reader_read_stream(copier->reader, process->id, thread, copy_events, copier, error);
    }
    return copied && writer_end_process(copier->writer, process->id, process->status,
                                        process->complete && copier->end == WHOLE_TAPE, error);
}

static bool copy_output(void *context, enum table_id table, const void *row, struct error *error)
{
    (void)table;
    struct copier *copier = context;
    const struct output_row *output = row;
    copier->content.size = 0;
    buffer_append(&copier->content, output->data.data, output->data.size);
    edit(copier, copier->content.data, copier->content.size);
    return writer_add_output(copier->writer, (int)output->process, (uint64_t)output->sequence,
                             (enum sink)output->sink, copier->content.data, copier->content.size,
                             error);
}

static bool copy_file(void *context, enum table_id table, const void *row, struct error *error)
{
    (void)table;
    struct copier *copier = context;
    const struct file_row *file = row;
    struct buffer *content = &copier->content;
    if (!reader_load_blob(copier->reader, file->blob, content, error))
        return false;
    char *path = format_text("%.*s", (int)file->path.size, (const char *)file->path.data);
    edit(copier, path, strlen(path));
    edit(copier, content->data, content->size);
    bool copied = writer_add_file(copier->writer, (int)file->process, path, content->data,
                                  content->size, error);
    free(path);
    return copied;
}

static bool copy_marks(struct copier *copier, struct error *error)
{
    mark_list marks;
    bool copied = reader_load_marks(copier->reader, &marks, error);
    ARRAY_EACH (mark, &marks) {
        char *texts[] = {mark->name, mark->file, mark->variant, mark->message};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            edit(copier, texts[i], strlen(texts[i]));
        copied = copied && writer_add_mark(copier->writer, mark, error);
    }
    mark_list_free(&marks);
    return copied;
}

static bool copy_run(struct copier *copier, const struct run *run, struct error *error)
{
    bool copied = true;
    ARRAY_EACH (process, &run->processes)
        copied = copied && copy_process(copier, process, error);
    ARRAY_EACH (warning, &run->warnings) {
        char *text = edited_text(copier, warning->text);
        copied = copied && writer_add_warning(copier->writer, warning->process, text, error);
        free(text);
    }
    ARRAY_EACH (fact, &run->facts) {
        bool has_path = strcmp(fact->name, FACT_SOURCE) == 0;
        char *value = has_path ? edited_text(copier, fact->value) : copy_text(fact->value);
        if (strcmp(fact->name, copier->edits->without_fact ?: "") != 0)
            copied =
                copied && writer_add_fact(copier->writer, fact->process, fact->name, value, error);
        free(value);
    }
    writer_end_run(copier->writer, run->duration_ms, run->status, run->complete);
    return copied && (copier->edits->without_marks || copy_marks(copier, error)) &&
           reader_read_files(copier->reader, copy_file, copier, error) &&
           (copier->edits->without_output ||
            reader_read_output(copier->reader, copy_output, copier, error));
}

struct writer *copy_recording(struct reader *reader, const char *path, bool overwrite,
                              const struct edits *edits, struct error *error)
{
    struct output_file output;
    bool is_open = edits->is_nameless ? output_file_open_nameless(&output, path, error)
                                      : output_file_open(&output, path, overwrite, error);
    if (!is_open)
        return NULL;
    struct copier copier = {.reader = reader, .edits = edits};
    struct run heading = *reader_run(reader);
    heading.command = edited_texts(&copier, &heading.command);
    copier.writer = writer_create_in(output, &heading, error);
    text_list_free(&heading.command);
    if (copier.writer && !copy_run(&copier, reader_run(reader), error)) {
        writer_discard(copier.writer);
        copier.writer = NULL;
    }
    free(copier.blobs.items);
    free(copier.content.data);
    free(copier.fields.data);
    return copier.writer;
}
