// Turns the stop conditions into requests to V8. Checkpoints are never touched, so each new search
// process and inspection process is sent these first.
#include "base/json_text.h"
#include "replayer/node/target/target.h"

#include <stdlib.h>

// V8 has room for one breakpoint in a place, so one request stands for all that are there.
struct place {
    char *key;
    struct site site;
    char *condition;          // "" if it always stops, and NULL if it never does
    struct buffer statements; // that log
    uint32_t breakpoint;      // the last with a condition, which answers for them all; or 0
    UT_hash_handle hh;
};

char *node_site_request(const struct site *site, const char *condition)
{
    json_t *params = json_pack("{so*}", "condition", condition ? json_text(condition) : NULL);
    if (site->script) {
        struct location location = {.script = site->script, .spot = site->spot};
        json_object_set_new(params, "location", inspector_location_json(location));
        return inspector_request_text("Debugger.setBreakpoint", params);
    }
    json_object_set_new(params, "lineNumber", json_integer(site->spot.line));
    json_object_set_new(params, "columnNumber", json_integer(site->spot.column));
    json_object_set_new(params, site->url ? "url" : site->url_regex ? "urlRegex" : "scriptHash",
                        json_text(site->url ?: site->url_regex ?: site->hash));
    return inspector_request_text("Debugger.setBreakpointByUrl", params);
}

// A search may start before the script is loaded, when its id means nothing yet. Its hash does.
static struct site without_id(struct site site)
{
    site.script = 0;
    return site;
}

// The statements write to a console of their own, which collects the arguments.
static char *logging_request(const struct site *site, const char *statements, uint32_t breakpoint)
{
    char *condition =
        format_text(LOGPOINT_MARK
                    "{ const $said = [null], $say = (...words) => { $said.push(...words) };"
                    "const console = { log: $say, info: $say, debug: $say, dir: $say,"
                    "warn: $say, error: $say };"
                    "try { %s\n} catch ($error) { $say(`${$error}`) } $said }" BREAKPOINT_MARK "%u",
                    statements, breakpoint);
    struct site anywhere = without_id(*site);
    char *request = node_site_request(&anywhere, condition);
    free(condition);
    return request;
}

char *node_log_statement(const char *condition, const char *log_arguments)
{
    if (!log_arguments)
        return copy_text(condition);
    if (!condition)
        return format_text("console.log(%s\n)", log_arguments);
    return format_text(
        "{ let $holds; try { $holds = (%s\n) } catch ($error) { $said[0] = [$error, null] }"
        "if ($holds) console.log(%s\n) }",
        condition, log_arguments);
}

bool node_condition_logs(const char *condition)
{
    return strstr(condition, "console.");
}

// A condition may be any statements, and may throw. This takes `first`, which may be NULL.
static char *either_condition(char *first, const char *second)
{
    if (first && (!*first || !strcmp(first, second)))
        return first;
    char *both = first && *second ? json_finish(json_pack("[ss]", first, second)) : NULL;
    char *either =
        both ? format_text(
                   "(() => { let $thrown; for (const $code of %s)"
                   "try { if (eval($code)) return true } catch ($error) { $thrown = [$error] }"
                   "if ($thrown) throw $thrown[0] })()",
                   both)
             : copy_text(second);
    free(both);
    free(first);
    return either;
}

static struct place *place_of(struct place **places, const struct site *site)
{
    char *key = format_text("%d:%d:%c%s", site->spot.line, site->spot.column,
                            site->url ? 'u' : site->url_regex ? 'r' : 'h',
                            site->url ?: site->url_regex ?: site->hash);
    struct place *place;
    HASH_FIND_STR(*places, key, place);
    if (place) {
        free(key);
        return place;
    }
    place = allocate(sizeof *place);
    *place = (struct place){.key = key, .site = without_id(*site)};
    HASH_ADD_KEYPTR(hh, *places, key, strlen(key), place);
    return place;
}

static void add_to_place(struct place *place, const struct breakpoint *breakpoint,
                         const char *condition, const char *log_arguments)
{
    if (condition)
        place->breakpoint = breakpoint->id;
    if (breakpoint_stops_at_each_hit(breakpoint))
        place->condition = either_condition(place->condition, condition ?: "");
    if (!log_arguments && !(condition && node_condition_logs(condition)))
        return;
    char *statement = node_log_statement(condition, log_arguments);
    if (!place->statements.size || !strstr((char *)place->statements.data, statement)) {
        buffer_append(&place->statements, statement, strlen(statement));
        buffer_append(&place->statements, "\n;", 2);
    }
    free(statement);
}

// Expressions that have been rewritten hold only in the scripts with that text.
static struct site site_for(const struct site *site, const struct compiled_expressions *compiled)
{
    return (struct site){.hash = compiled->hash, .spot = site->spot};
}

static void add_site(struct place **places, const struct breakpoint *breakpoint,
                     const struct site *site)
{
    if (!site->compiled.count)
        add_to_place(place_of(places, site), breakpoint, breakpoint->condition,
                     breakpoint->log_arguments);
    ARRAY_EACH (compiled, &site->compiled) {
        struct site own = site_for(site, compiled);
        add_to_place(place_of(places, &own), breakpoint, compiled->condition,
                     compiled->log_arguments);
    }
}

// V8 names a breakpoint by its site, so this request has the site as the client gave it.
static void add_naming(struct v8_conditions *v8, struct place **names,
                       const struct breakpoint *breakpoint, const struct site *site)
{
    struct place by_id = {0}, *place = site->script ? &by_id : place_of(names, site);
    if (!site->compiled.count)
        place->condition = either_condition(place->condition, breakpoint->condition ?: "");
    ARRAY_EACH (compiled, &site->compiled)
        place->condition = either_condition(place->condition, compiled->condition ?: "");
    if (site->script)
        ARRAY_PUSH(&v8->naming, node_site_request(site, by_id.condition));
    free(by_id.condition);
}

static char *pausing_request(const struct place *place)
{
    char *marked = *place->condition
                       ? format_text("%s" BREAKPOINT_MARK "%u", place->condition, place->breakpoint)
                       : NULL;
    char *request = node_site_request(&place->site, marked ?: "");
    free(marked);
    return request;
}

// Frees the places. `pausing` gets the requests for those that stop.
static void add_requests(struct v8_conditions *v8, struct place *places, text_list *pausing)
{
    struct place *place = places;
    HASH_CLEAR(hh, places);
    while (place) {
        if (place->condition)
            ARRAY_PUSH(pausing, pausing_request(place));
        if (place->statements.size)
            ARRAY_PUSH(&v8->logging, logging_request(&place->site, (char *)place->statements.data,
                                                     place->breakpoint));
        struct place *next = place->hh.next;
        free(place->statements.data);
        free(place->condition);
        free(place->key);
        free(place);
        place = next;
    }
}

static void compile_breakpoints(struct v8_conditions *v8, const struct stop_conditions *conditions)
{
    struct place *places = NULL, *names = NULL;
    ARRAY_EACH (breakpoint, &conditions->breakpoints) {
        ARRAY_EACH (site, &(*breakpoint)->sites) {
            if ((*breakpoint)->rule.test == HIT_ALWAYS)
                add_site(&places, *breakpoint, site);
            if (breakpoint_stops_at_each_hit(*breakpoint))
                add_naming(v8, &names, *breakpoint, site);
        }
    }
    add_requests(v8, places, &v8->pausing);
    add_requests(v8, names, &v8->naming);
}

char *node_ignore_request(const struct ignore_list *list)
{
    json_t *patterns = json_array();
    ARRAY_EACH (pattern, &list->url_regexes)
        json_array_append_new(patterns, json_text(*pattern));
    if (list->has_runtime)
        json_array_append_new(patterns, json_string("^node:"));
    if (list->has_libraries)
        json_array_append_new(patterns, json_string("/node_modules/"));
    return inspector_request_text("Debugger.setBlackboxPatterns",
                                  json_pack("{so so*}", "patterns", patterns, "skipAnonymous",
                                            list->has_anonymous ? json_true() : NULL));
}

static char *ranges_request(const struct ignored_ranges *ranges)
{
    json_t *positions = json_array();
    ARRAY_EACH (edge, &ranges->edges)
        json_array_append_new(positions, json_pack("{si si}", "lineNumber", edge->line,
                                                   "columnNumber", edge->column));
    return inspector_request_text("Debugger.setBlackboxedRanges",
                                  json_pack("{so so}", "scriptId",
                                            json_sprintf("%d", ranges->script), "positions",
                                            positions));
}

// V8's patterns never hide the scripts of Node's start-up snapshot, so the agent must. If a client
// only gave such a pattern, a forward step keeps V8's habit and pauses where a live one would.
static void compile_ignoring(struct v8_conditions *v8, const struct stop_conditions *conditions)
{
    const struct ignore_list *list = conditions->ignore_list;
    v8->walk_hides_runtime = v8->all_hide_runtime = list->has_runtime;
    ARRAY_EACH (pattern, &list->url_regexes)
        v8->walk_hides_runtime |= strstr(*pattern, "^node:") != NULL;
    if (list->url_regexes.count || list->has_anonymous || list->has_runtime || list->has_libraries)
        ARRAY_PUSH(&v8->ignoring, node_ignore_request(list));
    ARRAY_EACH (ranges, &conditions->ignored_ranges)
        ARRAY_PUSH(&v8->ignoring, ranges_request(ranges));
}

static void compile_switches(struct v8_conditions *v8, const struct stop_conditions *conditions)
{
    static const char *const states[] = {
        [THROWS_CAUGHT] = "caught", [THROWS_UNCAUGHT] = "uncaught", [THROWS_ALL] = "all"};
    if (conditions->throws)
        ARRAY_PUSH(&v8->pausing,
                   inspector_request_text("Debugger.setPauseOnExceptions",
                                          json_pack("{ss}", "state", states[conditions->throws])));
    if (conditions->breakpoints_are_off)
        ARRAY_PUSH(&v8->pausing, inspector_request_text("Debugger.setBreakpointsActive",
                                                        json_pack("{sb}", "active", false)));
    if (conditions->skips_all)
        ARRAY_PUSH(&v8->pausing, inspector_request_text("Debugger.setSkipAllPauses",
                                                        json_pack("{sb}", "skip", true)));
}

// Clients set breakpoints one at a time, so the requests are made only when a search needs them.
// Several search threads may get here at once.
static const struct v8_conditions *compiled(struct node_target *node)
{
    struct v8_conditions *v8 = &node->v8;
    pthread_mutex_lock(&v8->lock);
    if (!v8->are_current) {
        compile_ignoring(v8, node->base.conditions);
        compile_switches(v8, node->base.conditions);
        compile_breakpoints(v8, node->base.conditions);
        v8->are_current = true;
    }
    pthread_mutex_unlock(&v8->lock);
    return v8;
}

void node_forget_conditions(struct node_target *node)
{
    struct v8_conditions *v8 = &node->v8;
    text_list_free(&v8->ignoring);
    text_list_free(&v8->pausing);
    text_list_free(&v8->logging);
    text_list_free(&v8->naming);
    v8->are_current = false;
}

static bool tell_each(struct replica *replica, const text_list *requests, struct error *error)
{
    ARRAY_EACH (request, requests)
        if (!inspector_tell(replica, *request, error))
            return false;
    return true;
}

static void add_counting(text_list *requests, const struct site *site, const char *condition,
                         uint32_t breakpoint)
{
    char *statement = node_log_statement(condition, "0");
    ARRAY_PUSH(requests, logging_request(site, statement, breakpoint));
    free(statement);
}

static bool tell_of_counted(struct replica *replica, const struct breakpoint *breakpoint,
                            struct error *error)
{
    text_list requests = {0};
    ARRAY_EACH (site, &breakpoint->sites) {
        if (!site->compiled.count)
            add_counting(&requests, site, breakpoint->condition, breakpoint->id);
        ARRAY_EACH (compiled, &site->compiled) {
            struct site own = site_for(site, compiled);
            add_counting(&requests, &own, compiled->condition, breakpoint->id);
        }
    }
    bool is_told = tell_each(replica, &requests, error);
    text_list_free(&requests);
    return is_told;
}

bool node_configure(void *context, struct replica *replica, enum purpose purpose,
                    struct error *error)
{
    struct node_target *node = context;
    const struct v8_conditions *v8 = compiled(node);
    replica_watch_conditions(replica, failed_conditions_observer(&node->base.failed_conditions));
    if (purpose == FOR_LOGGING)
        return node->counted ? tell_of_counted(replica, node->counted, error)
                             : tell_each(replica, &v8->logging, error);
    bool hides_runtime = purpose == FOR_WALKING ? v8->walk_hides_runtime : v8->all_hide_runtime;
    if (hides_runtime && !replica_run(replica, (struct message){.type = REQUEST_HIDE_RUNTIME}, NULL,
                                      (struct observer){0}, error))
        return false;
    return tell_each(replica, &v8->ignoring, error) &&
           (purpose == FOR_WALKING || tell_each(replica, &v8->pausing, error));
}

bool node_name_breakpoints(struct node_target *node, struct replica *replica, struct error *error)
{
    return tell_each(replica, &compiled(node)->naming, error);
}
