// A print statement is a breakpoint whose condition the agent knows by its mark.
#include "replayer/node/queries/queries.h"
#include "replayer/queries/patterns.h"

#include <pthread.h>

// One script in which the print statement stands.
struct print_site {
    char *request, *url;
    int line;
};

struct logging {
    const struct query_scope *scope;
    const struct log_options *options;
    json_t *urls;    // has the URL of every source as a key
    json_t *matched; // has those that match, each with true if it has code for the statement
    bool is_checked, has_code;

    struct target *target; // of the thread whose turn it is
    size_t codes_tried;
    time_span_list times;
    pthread_mutex_t lock; // for the sites, which the threads of the search read
    ARRAY(struct print_site) sites;
};

// `code` may be NULL.
static bool check_syntax(struct target *target, const char *what, const char *code,
                         struct error *error)
{
    if (!code)
        return true;
    char *enclosed = format_text("(%s\n)", code);
    bool ok = RETRY_IF_KILLED(error, node_check_syntax(target, enclosed, NULL, error));
    free(enclosed);
    if (!ok && error->code == ERROR_INVALID)
        fail_context(error, "%s is not JavaScript", what);
    return ok;
}

static bool check_expressions_once(struct logging *logging, struct error *error)
{
    if (logging->is_checked)
        return true;
    logging->is_checked = true;
    return check_syntax(logging->target, "the expression", logging->options->expression, error) &&
           check_syntax(logging->target, "the condition", logging->options->condition, error);
}

static char *condition_for(const struct logging *logging, struct location location)
{
    const struct log_options *options = logging->options;
    char *condition =
        node_compile_expression(logging->target, location, options->condition ?: "true", false);
    char *expression =
        node_compile_expression(logging->target, location, options->expression, false);
    char *code = format_text(
        PRINT_MARK "%zu %d */\n(() => {"
                   "try { if (!(%s\n)) return 0; } catch ($thrown) { return [0, $thrown, 0]; }"
                   "try { return [(%s\n)]; } catch ($thrown) { return [0, $thrown]; } })()",
        logging->sites.count, options->wants_json, condition, expression);
    free(expression);
    free(condition);
    return code;
}

// The breakpoint is set by the script's hash, so it holds in each later script with the same text.
static bool bind_to(struct logging *logging, struct source source, struct error *error)
{
    const struct log_options *options = logging->options;
    const char *url = source_url(source);
    struct spot wanted = {.line = options->line - 1, .column = options->column - 1};
    struct spot generated, original;
    bool found = logging->scope->debugger->find_breakable(logging->target, source, wanted,
                                                          &generated, &original, error);
    bool known = json_is_true(json_object_get(logging->matched, url));
    json_object_set_new_nocheck(logging->matched, url, json_boolean(found || known));
    if (!found)
        return error->code == ERROR_INVALID;
    logging->has_code = true;
    if (!known && original.line + 1 != options->line)
        query_scope_note(logging->scope, "line %d of %s has no code, so this is for line %d",
                         options->line, basename(url), original.line + 1);
    char *condition =
        condition_for(logging, (struct location){.script = source.code->script, .spot = generated});
    char *request =
        node_site_request(&(struct site){.hash = source.code->hash, .spot = generated}, condition);
    free(condition);
    pthread_mutex_lock(&logging->lock);
    ARRAY_PUSH(
        &logging->sites,
        (struct print_site){.request = request, .url = copy_text(url), .line = original.line + 1});
    pthread_mutex_unlock(&logging->lock);
    return true;
}

// If the pattern fits both compiled code and its original, the original is meant.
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
    const struct scripts *scripts = &logging->target->scripts;
    logging->scope->debugger->catch_up(logging->target);
    bool ok = true;
    while (ok && logging->codes_tried < scripts->codes.count) {
        struct source source = source_meant(logging, scripts->codes.items[logging->codes_tried++]);
        if (source.code)
            ok = check_expressions_once(logging, error) && bind_to(logging, source, error);
    }
    *any = logging->sites.count;
    return ok;
}

static struct print_site site_numbered(struct logging *logging, size_t number)
{
    pthread_mutex_lock(&logging->lock);
    struct print_site site =
        number < logging->sites.count ? logging->sites.items[number] : (struct print_site){0};
    pthread_mutex_unlock(&logging->lock);
    return site;
}

static bool send_times(const struct logging *logging, struct replica *replica, struct error *error)
{
    const time_span_list *times = &logging->times;
    struct message request = {.type = REQUEST_SET_TIMES,
                              .size = (uint32_t)(times->count * sizeof *times->items)};
    return !times->count ||
           replica_run(replica, request, times->items, (struct observer){0}, error);
}

static bool configure(void *logging, struct replica *replica, enum purpose purpose,
                      struct error *error)
{
    if (purpose != FOR_LOGGING)
        return true;
    for (size_t i = 0;; i++) {
        const char *request = site_numbered(logging, i).request;
        if (!request)
            return send_times(logging, replica, error);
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
        .point = node_point(logging->target->process->id, logging->target->thread,
                            printed.event_offset, &printed.hit),
        .attempt = printed.event_offset.attempt,
        .url = site.url,
        .line = site.line,
        .kind = printed.kind == PRINTED_VALUE             ? LOGGED_VALUE
                : printed.kind == PRINTED_THROW           ? LOGGED_THROW
                : printed.kind == PRINTED_CONDITION_THROW ? LOGGED_CONDITION_THROW
                                                          : LOGGED_NOTHING,
        .text = text,
        .json = json && is_line_of_json(json) ? json : NULL,
    };
    logging->options->on_hit(logging->options->context, &hit);
}

static bool names_clock(const char *code)
{
    static const char *const clocks[] = {"Date", "now", "hrtime", "uptime"};
    for (size_t i = 0; code && i < COUNT_OF(clocks); i++)
        if (strstr(code, clocks[i]))
            return true;
    return false;
}

// The estimate must wait for the first pass, so it is made only for code that names a clock.
static bool estimate_times(struct logging *logging, struct cursor *cursor, struct error *error)
{
    logging->times.count = 0;
    if (!names_clock(logging->options->expression) && !names_clock(logging->options->condition))
        return true;
    return cursor_estimate_times(cursor, logging->scope->reader, &logging->times, error);
}

// The search has a cursor of its own, since it sets other breakpoints than the debugger would. Hits
// may be missing if the first pass has ended early, so that is a failure.
static bool print_all(struct logging *logging, struct error *error)
{
    const struct target *target = logging->target;
    struct cursor_client client = {
        .configure = configure, .context = logging, .interrupt = target->interrupt};
    struct cursor *cursor = cursor_open_on(target->timeline, client);
    struct observer observer = {.handle = take_printed, .context = logging};
    bool ok = cursor_is_empty(cursor) || (estimate_times(logging, cursor, error) &&
                                          cursor_print(cursor, bind_new_scripts, observer, error) &&
                                          cursor_check_first_pass(cursor, error));
    cursor_close(cursor);
    return ok;
}

static bool log_thread(struct logging *logging, struct js_thread *thread, struct error *error)
{
    logging->target = js_thread_open(thread, error);
    logging->codes_tried = 0;
    bool ok = logging->target && print_all(logging, error);
    logging->scope->debugger->close(logging->target);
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
    return pattern_fail_unmatched(options->script, logging->urls, "", error);
}

bool node_query_log(const struct query_scope *scope, const struct log_options *options,
                    struct error *error)
{
    struct logging logging = {.scope = scope,
                              .options = options,
                              .urls = json_object(),
                              .matched = json_object(),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    js_thread_list threads = js_threads_in(scope);
    bool ok = true;
    ARRAY_EACH (thread, &threads)
        ok = ok && log_thread(&logging, thread, error);
    ok = ok && (logging.has_code || fail_for_want_of_code(&logging, error));
    free(threads.items);
    free(logging.sites.items);
    free(logging.times.items);
    json_decref(logging.urls);
    json_decref(logging.matched);
    return ok;
}
