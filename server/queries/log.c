// A print statement is a breakpoint whose condition the agent knows by its mark.
#include "replayer/jvm/sources.h"
#include "server/queries/jvm.h"
#include "server/queries/patterns.h"
#include "server/queries/target.h"

#include <pthread.h>

struct binding {
    char *request, *url;
    int line;
};

struct logging {
    const struct print_statement *statement;
    void (*hear)(const struct hit *hit);
    json_t *urls;   // of every source, as keys
    json_t *placed; // likewise, of those that match; true if they have code for it
    bool checked, any_hit;

    struct strand *strand;
    size_t codes_tried;
    pthread_mutex_t lock; // for the bindings, which scouts' threads read
    ARRAY(struct binding) bindings;
};

static bool check_syntax(struct asker asker, const char *what, const char *code,
                         struct error *error)
{
    char *enclosed = format_text("(%s\n)", code), *text = syntax_error_of(asker, enclosed);
    bool fine = !text || fail(error, "%s is not JavaScript: %s", what, text);
    free(text);
    free(enclosed);
    return fine;
}

static bool check_statement(struct logging *logging, struct asker asker, struct error *error)
{
    const struct print_statement *statement = logging->statement;
    logging->checked = true;
    asker.ask(asker.context, "Runtime.enable", NULL);
    return check_syntax(asker, "the expression", statement->expression, error) &&
           (!statement->condition ||
            check_syntax(asker, "the condition", statement->condition, error));
}

static char *condition_for(const struct print_statement *statement, size_t number)
{
    return format_text(PRINT_MARK "%zu %d */\n(() => { try { return (%s\n) ? [(%s\n)] : 0; } "
                                  "catch ($thrown) { return [0, $thrown]; } })()",
                       number, statement->wants_json,
                       statement->condition ? statement->condition : "true", statement->expression);
}

// By its hash it also holds for each later script with the same text.
static void bind_to(struct logging *logging, struct asker asker, struct source source)
{
    const struct print_statement *statement = logging->statement;
    const char *url = source_url(source);
    struct stopover stopover;
    bool found = find_stopover(
        asker, source, (struct spot){statement->line - 1, statement->column - 1}, &stopover);
    bool known = json_is_true(json_object_get(logging->placed, url));
    json_object_set_new_nocheck(logging->placed, url, json_boolean(found || known));
    if (!found)
        return;
    if (!known && stopover.original.line + 1 != statement->line)
        notify(logging->strand->question, "line %d of %s has no code, so this is for line %d",
               statement->line, basename(url), stopover.original.line + 1);
    char *request = inspector_request_text(
        "Debugger.setBreakpointByUrl",
        json_pack("{ss si si so}", "scriptHash", source.code->hash, "lineNumber",
                  stopover.generated.line, "columnNumber", stopover.generated.column, "condition",
                  json_take_text(condition_for(statement, logging->bindings.count))));
    pthread_mutex_lock(&logging->lock);
    ARRAY_PUSH(&logging->bindings,
               (struct binding){request, copy_text(url), stopover.original.line + 1});
    pthread_mutex_unlock(&logging->lock);
}

// A runner may give compiled code the name of its original, which is then the one that is meant.
static struct source source_meant(struct logging *logging, struct code *code)
{
    struct source meant = {0};
    EACH_SOURCE (source, code) {
        json_object_set_new_nocheck(logging->urls, source_url(source), json_null());
        if ((!meant.code || meant.original == OWN_TEXT) &&
            url_matches(source_url(source), logging->statement->script))
            meant = source;
    }
    return meant;
}

static bool bind(void *context, bool *any, struct error *error)
{
    struct logging *logging = context;
    struct strand *strand = logging->strand;
    struct conversation librarian = {.error = error};
    struct asker asker = {converse, &librarian};
    bool fine = true;
    strand_catch_up(strand);
    while (fine && logging->codes_tried < strand->scripts.codes.count) {
        struct source source =
            source_meant(logging, strand->scripts.codes.items[logging->codes_tried++]);
        if (!source.code)
            continue;
        fine = (librarian.replica || (librarian.replica = cursor_latest(strand->cursor, error))) &&
               (logging->checked || check_statement(logging, asker, error));
        if (fine)
            bind_to(logging, asker, source);
    }
    *any = logging->bindings.count;
    return conversation_end(&librarian) && fine;
}

static struct binding binding_numbered(struct logging *logging, size_t number)
{
    pthread_mutex_lock(&logging->lock);
    struct binding binding =
        number < logging->bindings.count ? logging->bindings.items[number] : (struct binding){0};
    pthread_mutex_unlock(&logging->lock);
    return binding;
}

static bool brief(void *logging, struct replica *scout, enum purpose purpose, struct error *error)
{
    const char *request;
    for (size_t i = 0; purpose == FOR_LOGGING && (request = binding_numbered(logging, i).request);
         i++)
        if (!inspector_tell(scout, request, error))
            return false;
    return true;
}

// It is passed on as it is, since jansson would respell its numbers.
static bool is_line_of_json(const char *text)
{
    json_t *json =
        json_loads(text, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    json_decref(json);
    return json && !strpbrk(text, "\r\n");
}

static void hear_printed(void *context, struct message response, const void *data)
{
    struct logging *logging = context;
    struct printed printed;
    memcpy(&printed, data, sizeof printed);
    size_t at = sizeof printed;
    const char *text = next_text(response, data, &at), *json = next_text(response, data, &at);
    struct binding binding = binding_numbered(logging, printed.number);
    char point[POINT_SIZE];
    if (!binding.request)
        return;
    point_format(node_point(logging->strand->process->id, logging->strand->thread,
                            printed.event_offset, &printed.sighting),
                 point);
    logging->any_hit = true;
    logging->hear(&(struct hit){point, binding.url, binding.line, text,
                                json && is_line_of_json(json) ? json : NULL,
                                printed.kind == PRINTED_VALUE   ? HIT_VALUE
                                : printed.kind == PRINTED_THROW ? HIT_THREW
                                                                : HIT_FAULT,
                                printed.event_offset.attempt});
}

static bool log_strand(struct logging *logging, struct strand *strand, struct error *error)
{
    logging->strand = strand;
    logging->codes_tried = 0;
    bool fine =
        strand_open(strand, brief, logging, error) &&
        (cursor_is_empty(strand->cursor) ||
         (cursor_print(strand->cursor, bind, (struct observer){hear_printed, logging}, error) &&
          (!cursor_trouble(strand->cursor) || fail(error, "%s", cursor_trouble(strand->cursor)))));
    ARRAY_EACH (binding, &logging->bindings) {
        free(binding->request);
        free(binding->url);
    }
    logging->bindings.count = 0;
    return fine;
}

static bool explain_silence(struct logging *logging, const struct question *question,
                            struct error *error)
{
    const struct print_statement *statement = logging->statement;
    const char *url;
    json_t *has_code;
    json_object_foreach (logging->placed, url, has_code) {
        if (json_is_true(has_code)) {
            notify(question, statement->condition ? "that line never ran with the condition true"
                                                  : "that line never ran");
            return true;
        }
    }
    if (json_object_size(logging->placed))
        return fail(error, "%s has no code at or after line %d", statement->script,
                    statement->line);
    char *near = list_near_matches(logging->urls, statement->script);
    fail(error, "no script called %s ran%s%s", statement->script, *near ? "; the nearest are:" : "",
         near);
    free(near);
    return false;
}

static bool log_in_jvms(const struct question *question, const struct print_statement *statement,
                        void (*hear)(const struct hit *hit), struct error *error)
{
    bool bound = false;
    ARRAY_EACH (process, &reader_run(question->recorded.reader)->processes)
        if (runs_java(process) && (!question->process || question->process == process->id) &&
            !answer_jvm_log(question, process, statement, hear, &bound, error))
            return false;
    return bound || fail(error, "no class that a JVM loaded has code on line %d of %s",
                         statement->line, statement->script);
}

bool answer_log(const struct question *question, const struct print_statement *statement,
                void (*hear)(const struct hit *hit), struct error *error)
{
    if (is_java_source(statement->script))
        return log_in_jvms(question, statement, hear, error);
    struct logging logging = {statement, hear, json_object(), json_object(),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    strand_list strands = strands_asked_about(question);
    bool fine = true;
    ARRAY_EACH (strand, &strands) {
        fine = fine && log_strand(&logging, strand, error);
        strand_close(strand);
    }
    fine = fine && (logging.any_hit || explain_silence(&logging, question, error));
    free(strands.items);
    free(logging.bindings.items);
    json_decref(logging.urls);
    json_decref(logging.placed);
    return fine;
}
