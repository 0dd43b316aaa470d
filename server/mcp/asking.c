#include "server/mcp/asking.h"

#include "base/clock.h"
#include "server/debugger/cancel.h"
#include "store/output_file.h"

#include <stdlib.h>
#include <unistd.h>

// Measuring the memory takes longer than a quick query, which adds little to it.
enum { WORK_BETWEEN_MEASURES_MS = 300 };

// One run of a query.
struct asking {
    struct asker *asker;
    const struct query *query;
    struct query_request request;
    FILE *text, *notes;
    bool was_stopped;
};

static void take_item(void *context, const json_t *item)
{
    struct asking *asking = context;
    if (ftell(asking->text) < MCP_LONGEST_ANSWER) {
        query_print(asking->query, &asking->request, item, asking->text);
        return;
    }
    asking->was_stopped = true;
    if (!asking->request.output) // A file must be whole.
        cancel_raise(asking->asker->cancel);
}

static void take_note(void *context, const char *text)
{
    struct asking *asking = context;
    if (ftell(asking->notes) < MCP_LONGEST_ANSWER)
        fprintf(asking->notes, "%s\n", text);
}

static void take_progress(void *context, const char *activity)
{
    const struct asker *asker = ((struct asking *)context)->asker;
    asker->on_progress(asker->context, activity);
}

static struct query_scope scope_of(struct asking *asking, const struct open_recording *recording)
{
    return (struct query_scope){
        .reader = recording->reader,
        .cache = recording->cache,
        .memory = asking->asker->memory,
        .notifier = {.on_note = take_note, .on_progress = take_progress, .context = asking},
        .process = EVERY_PROCESS,
        .thread = EVERY_THREAD};
}

// An agent may name any path, so no file is ever replaced.
static json_t *answer_into_file(struct asking *asking, const char *path, struct error *error)
{
    struct stat unused;
    if (lstat(path, &unused) == 0) {
        fail_as(error, ERROR_INVALID, "%s already exists; name a new file", path);
        return NULL;
    }
    struct query_request *request = &asking->request;
    struct output_file destination;
    request->output = query_output_open(&destination, path, false, error);
    if (!request->output)
        return NULL;
    json_t *answer = query_answer(asking->query, request, error);
    bool keeps = answer || request->keeps_output;
    if (!query_output_close(&destination, request->output, keeps, error)) {
        json_decref(answer);
        return NULL;
    }
    if (keeps)
        query_scope_note(&request->scope, "wrote %s", path);
    return answer;
}

static char *take_visible(char *text)
{
    char *visible = mcp_make_visible(text);
    free(text);
    return visible;
}

// Says whether the query has come to its end, so that its answer is worth keeping.
static bool ask(struct asker *asker, const struct tool_use *use, struct open_recording *first,
                struct open_recording *second)
{
    char *text, *notes;
    size_t text_size, notes_size;
    struct asking asking = {.asker = asker,
                            .query = use->query,
                            .text = mcp_open_text(&text, &text_size),
                            .notes = mcp_open_text(&notes, &notes_size)};
    asking.request = (struct query_request){.arguments = use->arguments,
                                            .scope = scope_of(&asking, first),
                                            .cancel = asker->cancel,
                                            .on_item = take_item,
                                            .context = &asking};
    if (second)
        asking.request.other = scope_of(&asking, second);

    struct error error;
    const struct query_parameter *output = query_output_parameter(use->query);
    const char *path = output ? string_member(use->arguments, output->name) : NULL;
    json_t *answer = path ? answer_into_file(&asking, path, &error)
                          : query_answer(use->query, &asking.request, &error);
    if (answer && !use->query->is_streamed)
        query_print(use->query, &asking.request, answer, asking.text);
    bool is_cancelled = !answer && error.code == ERROR_INTERRUPTED;
    bool has_failed = !answer && !(asking.was_stopped && is_cancelled);
    json_decref(answer);
    reader_close(asking.request.masked);
    fclose(asking.text);
    fclose(asking.notes);
    asker->answer =
        (struct printed_answer){.text = take_visible(text),
                                .notes = take_visible(notes),
                                .failure = mcp_make_visible(has_failed ? error.text : ""),
                                .was_stopped = asking.was_stopped};
    return !has_failed;
}

static void forget_answer(struct asker *asker)
{
    printed_answer_free(&asker->answer);
    json_decref(asker->arguments);
    asker->arguments = NULL;
}

static json_t *answer_use(struct asker *asker, const struct tool_use *use,
                          struct open_recording *first, struct open_recording *second)
{
    uint64_t serials[] = {first->serial, second ? second->serial : 0};
    if (use->offset && asker->query == use->query && json_equal(asker->arguments, use->arguments) &&
        !memcmp(asker->serials, serials, sizeof serials))
        return mcp_result(use, &asker->answer);

    forget_answer(asker);
    if (asker->last_serial != first->serial)
        asker->memory = recordings_make_room(&asker->recordings);
    asker->last_serial = first->serial;
    int64_t began = steady_ms();
    if (ask(asker, use, first, second)) {
        asker->query = use->query;
        asker->arguments = json_incref(use->arguments);
        memcpy(asker->serials, serials, sizeof serials);
    }
    asker->unmeasured_ms += steady_ms() - began;
    recordings_restamp(first);
    if (second)
        recordings_restamp(second);
    return mcp_result(use, &asker->answer);
}

static bool open_named(struct asker *asker, const struct tool_use *use, const char *name,
                       struct open_recording **recording, struct error *error)
{
    const char *path = string_member(use->arguments, name);
    if (!path)
        return true;
    *recording = recordings_open(&asker->recordings, path, error);
    if (*recording || *path == '/')
        return *recording;

    // An agent need not know in which folder its client has started this server.
    char *folder = getcwd(NULL, 0);
    fail_as(error, error->code, "%s (relative paths start from %s)", error->text, folder ?: "?");
    free(folder);
    return false;
}

// Opening the first may close the second, if they are one file and that changes just then.
static bool open_both(struct asker *asker, const struct tool_use *use,
                      struct open_recording **first, struct open_recording **second,
                      struct error *error)
{
    if (!open_named(asker, use, "other", second, error))
        return false;
    uint64_t serial = *second ? (*second)->serial : 0;
    if (!open_named(asker, use, "recording", first, error))
        return false;
    bool is_open = !serial;
    ARRAY_EACH (recording, &asker->recordings.list)
        is_open |= (*recording)->serial == serial;
    return is_open || fail(error, "the recording is being written to; try again");
}

json_t *asker_answer(struct asker *asker, const struct query *query, const json_t *arguments)
{
    struct tool_use use;
    struct open_recording *first = NULL, *second = NULL;
    struct error error;
    bool is_ready = mcp_read_arguments(query, arguments, &use, &error) &&
                    open_both(asker, &use, &first, &second, &error);
    json_t *result =
        is_ready && first ? answer_use(asker, &use, first, second) : mcp_refusal(error.text);
    json_decref(use.arguments);
    return result;
}

void asker_tidy(struct asker *asker)
{
    if (asker->unmeasured_ms < WORK_BETWEEN_MEASURES_MS)
        return;
    asker->unmeasured_ms = 0;
    recordings_trim(&asker->recordings);
}

void asker_clear(struct asker *asker)
{
    forget_answer(asker);
    recordings_close_all(&asker->recordings);
}
