// A print statement is a breakpoint whose condition the agent knows by its mark.
#include "replayer/node/asking.h"
#include "replayer/node/queries/queries.h"
#include "replayer/queries/patterns.h"

#include <pthread.h>

// One script in which the print statement stands.
struct print_site {
    char *request, *url;
    int line;
};

struct logging {
    const struct log_options *options;
    json_t *urls;    // has the URL of every source as a key
    json_t *matched; // has those that match, each with true if it has code for the statement
    bool is_checked, has_code;

    struct js_thread *thread;
    size_t codes_tried;
    pthread_mutex_t lock; // for the sites, which the threads of the search read
    ARRAY(struct print_site) sites;
};

static bool check_syntax(struct asker asker, const char *what, const char *code,
                         struct error *error)
{
    char *enclosed = format_text("(%s\n)", code), *text = syntax_error_of(asker, enclosed);
    bool ok = !text || fail_as(error, ERROR_INVALID, "%s is not JavaScript: %s", what, text);
    free(text);
    free(enclosed);
    return ok;
}

static bool check_expressions(struct logging *logging, struct asker asker, struct error *error)
{
    const struct log_options *options = logging->options;
    logging->is_checked = true;
    asker.ask(asker.context, "Runtime.enable", NULL);
    return check_syntax(asker, "the expression", options->expression, error) &&
           (!options->condition || check_syntax(asker, "the condition", options->condition, error));
}

static char *condition_for(const struct log_options *options, size_t number)
{
    return format_text(PRINT_MARK "%zu %d */\n(() => { try { return (%s\n) ? [(%s\n)] : 0; } "
                                  "catch ($thrown) { return [0, $thrown]; } })()",
                       number, options->wants_json,
                       options->condition ? options->condition : "true", options->expression);
}

// The breakpoint is set by the script's hash, so it holds in each later script with the same text.
static void bind_to(struct logging *logging, struct asker asker, struct source source)
{
    const struct log_options *options = logging->options;
    const char *url = source_url(source);
    struct stopover stopover;
    bool found = find_stopover(
        asker, source, (struct spot){.line = options->line - 1, .column = options->column - 1},
        &stopover);
    bool known = json_is_true(json_object_get(logging->matched, url));
    json_object_set_new_nocheck(logging->matched, url, json_boolean(found || known));
    if (!found)
        return;
    logging->has_code = true;
    if (!known && stopover.original.line + 1 != options->line)
        query_scope_note(logging->thread->scope,
                         "line %d of %s has no code, so this is for line %d", options->line,
                         basename(url), stopover.original.line + 1);
    char *request = inspector_request_text(
        "Debugger.setBreakpointByUrl",
        json_pack("{ss si si so}", "scriptHash", source.code->hash, "lineNumber",
                  stopover.generated.line, "columnNumber", stopover.generated.column, "condition",
                  json_take_text(condition_for(options, logging->sites.count))));
    pthread_mutex_lock(&logging->lock);
    ARRAY_PUSH(&logging->sites, (struct print_site){.request = request,
                                                    .url = copy_text(url),
                                                    .line = stopover.original.line + 1});
    pthread_mutex_unlock(&logging->lock);
}

// A runner may give compiled code the name of its original, which is then the one that is meant.
static struct source source_meant(struct logging *logging, struct code *code)
{
    struct source meant = {0};
    EACH_SOURCE (source, code) {
        json_object_set_new_nocheck(logging->urls, source_url(source), json_null());
        if ((!meant.code || meant.original == OWN_TEXT) &&
            pattern_matches_url(logging->options->script, source_url(source)))
            meant = source;
    }
    return meant;
}

static bool bind_new_scripts(void *context, bool *any, struct error *error)
{
    struct logging *logging = context;
    struct js_thread *thread = logging->thread;
    struct conversation inspector = {.error = error};
    struct asker asker = {.ask = conversation_ask, .context = &inspector};
    bool ok = true;
    js_thread_catch_up(thread);
    while (ok && logging->codes_tried < thread->scripts.codes.count) {
        struct source source =
            source_meant(logging, thread->scripts.codes.items[logging->codes_tried++]);
        if (!source.code)
            continue;
        if (!inspector.replica)
            inspector.replica = cursor_latest(thread->cursor, error);
        ok = inspector.replica && (logging->is_checked || check_expressions(logging, asker, error));
        if (ok)
            bind_to(logging, asker, source);
    }
    *any = logging->sites.count;
    return conversation_end(&inspector) && ok;
}

static struct print_site site_numbered(struct logging *logging, size_t number)
{
    pthread_mutex_lock(&logging->lock);
    struct print_site site =
        number < logging->sites.count ? logging->sites.items[number] : (struct print_site){0};
    pthread_mutex_unlock(&logging->lock);
    return site;
}

static bool brief(void *logging, struct replica *replica, enum purpose purpose, struct error *error)
{
    if (purpose != FOR_LOGGING)
        return true;
    for (size_t i = 0;; i++) {
        const char *request = site_numbered(logging, i).request;
        if (!request)
            return true;
        if (!inspector_tell(replica, request, error))
            return false;
    }
}

// The text is passed on as it is, since jansson would respell its numbers.
static bool is_line_of_json(const char *text)
{
    json_t *json =
        json_loads(text, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    json_decref(json);
    return json && !strpbrk(text, "\r\n");
}

static void take_printed(void *context, struct message response, const void *data)
{
    struct logging *logging = context;
    struct printed printed;
    memcpy(&printed, data, sizeof printed);
    struct print_site site = site_numbered(logging, printed.number);
    if (!site.request)
        return;
    size_t offset = sizeof printed;
    const char *text = js_next_text(response, data, &offset);
    const char *json = js_next_text(response, data, &offset);
    struct log_hit hit = {
        .point = node_point(logging->thread->process->id, logging->thread->number,
                            printed.event_offset, &printed.sighting),
        .attempt = printed.event_offset.attempt,
        .url = site.url,
        .line = site.line,
        .kind = printed.kind == PRINTED_VALUE   ? LOGGED_VALUE
                : printed.kind == PRINTED_THROW ? LOGGED_THROW
                                                : LOGGED_NOTHING,
        .text = text,
        .json = json && is_line_of_json(json) ? json : NULL,
    };
    logging->options->on_hit(logging->options->context, &hit);
}

// Hits may be missing if the first pass has ended early, so that is a failure.
static bool print_all(struct logging *logging, struct error *error)
{
    struct js_thread *thread = logging->thread;
    if (cursor_is_empty(thread->cursor))
        return true;
    if (!cursor_print(thread->cursor, bind_new_scripts,
                      (struct observer){.handle = take_printed, .context = logging}, error))
        return false;
    const struct error *cause = timeline_first_pass(thread->timeline).error;
    if (cause)
        *error = *cause;
    return !cause;
}

static bool log_thread(struct logging *logging, struct js_thread *thread, struct error *error)
{
    logging->thread = thread;
    logging->codes_tried = 0;
    bool ok = js_thread_open(thread, brief, logging, error) && print_all(logging, error);
    ARRAY_EACH (site, &logging->sites) {
        free(site->request);
        free(site->url);
    }
    logging->sites.count = 0;
    return ok;
}

static bool fail_for_want_of_code(const struct logging *logging, struct error *error)
{
    const struct log_options *options = logging->options;
    if (json_object_size(logging->matched))
        return fail_as(error, ERROR_INVALID, "%s has no code at or after line %d", options->script,
                       options->line);
    char *nearest = pattern_list_nearest(options->script, logging->urls);
    fail_as(error, ERROR_INVALID, "no script called %s ran%s%s", options->script,
            *nearest ? "; the nearest are:" : "", nearest);
    free(nearest);
    return false;
}

bool node_query_log(const struct query_scope *scope, const struct log_options *options,
                    struct error *error)
{
    struct logging logging = {.options = options,
                              .urls = json_object(),
                              .matched = json_object(),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    js_thread_list threads = js_threads_in(scope);
    bool ok = true;
    ARRAY_EACH (thread, &threads) {
        ok = ok && log_thread(&logging, thread, error);
        js_thread_close(thread);
    }
    ok = ok && (logging.has_code || fail_for_want_of_code(&logging, error));
    free(threads.items);
    free(logging.sites.items);
    json_decref(logging.urls);
    json_decref(logging.matched);
    return ok;
}
