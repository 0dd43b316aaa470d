// Counts the lines that Node's threads ran. A replay reports every statement that V8 compiles, with
// its hits, and this file chooses the one that stands for each line.
#include "replayer/queries/coverage.h"

#include "replayer/node/queries/queries.h"
#include "replayer/node/queries/tracer.h"
#include "replayer/node/scripts.h"
#include "replayer/process/responses.h"
#include "replayer/queries/text_lines.h"

#include <ctype.h>

struct chosen_source {
    struct source source;
    json_t *text;
    text_line_list lines;
};

struct counting {
    struct tally *tally;
    struct tracer tracer;
    int new_script; // at which the replay waits, or 0
    ARRAY(struct counted_statement) statements;
    ARRAY(struct chosen_source) sources;
    struct hash_map by_source; // indexes of those, by the code's first script and the original
    struct hash_map known_codes;
};

// A statement, placed in one of the chosen sources.
struct placed_statement {
    size_t source;
    struct spot original, generated;
    uint32_t site, function;
};

typedef ARRAY(struct placed_statement) placed_list;

static void take_response(void *context, struct message response, const void *data)
{
    struct counting *counting = context;
    const struct js_thread *thread = counting->tracer.thread;
    if (response.type == RESPONSE_NEW_SCRIPT) {
        counting->new_script = (int)response.caller.script;
    } else if (response.type == RESPONSE_STATEMENT && counting->statements.count < MOST_SITES) {
        ARRAY_PUSH(&counting->statements, RESPONSE_HEAD(struct counted_statement, data));
    } else if (response.type == RESPONSE_HITS) {
        tally_add(counting->tally, thread->process->id, thread->number,
                  RESPONSE_HEAD(struct site_hits, data));
    }
}

static bool choose_no_function(void *context, const struct traced_function *function)
{
    (void)context, (void)function;
    return false;
}

// A replay that fails here fails again at its next step.
static json_t *text_of(struct counting *counting, struct source source)
{
    if (source.original != OWN_TEXT)
        return json_incref((json_t *)source.code->originals.items[source.original].content);
    struct error error;
    struct conversation conversation = {.replica = counting->tracer.replica, .error = &error};
    const json_t *result =
        conversation_ask(&conversation, "Debugger.getScriptSource",
                         json_pack("{so}", "scriptId", json_sprintf("%d", counting->new_script)));
    json_t *ran = json_object_get(result, "scriptSource"), *text = NULL;
    if (json_is_string(ran))
        text = node_unstrip_types(&counting->tracer.scripts, source.code, ran) ?: json_incref(ran);
    json_decref(conversation.answer);
    return text;
}

static enum source_role role_of(struct source source)
{
    if (source.original == OWN_TEXT && code_segments(source.code)->count)
        return ROLE_COMPILED;
    return source_is_library(source) ? ROLE_LIBRARY : ROLE_USERS;
}

static bool choose_source(struct counting *counting, struct source source)
{
    if (!tally_wants(counting->tally, source_url(source), role_of(source)))
        return false;
    json_t *text = text_of(counting, source);
    if (!text || !tally_offer_source(counting->tally, source_url(source), text)) {
        json_decref(text);
        return false;
    }
    int key[] = {source.code->script, source.original};
    hash_map_set(&counting->by_source, key, sizeof key, counting->sources.count);
    ARRAY_PUSH(
        &counting->sources,
        (struct chosen_source){.source = source, .text = text, .lines = text_lines_split(text)});
    return true;
}

// A runner compiles a module anew for each test file, and one copy shows all of its lines.
static void meet_script(struct counting *counting)
{
    struct code *code = scripts_code(&counting->tracer.scripts, counting->new_script);
    if (!code || hash_map_find(&counting->known_codes, &code->script, sizeof code->script))
        return;
    hash_map_set(&counting->known_codes, &code->script, sizeof code->script, 0);
    bool any = false;
    EACH_SOURCE (source, code)
        any |= choose_source(counting, source);
    counting->tracer.next_request.follows = any && counting->tally->options->lists_all_lines;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

static const char *skip_modifiers(const char *line)
{
    static const char *const modifiers[] = {"import ", "export ", "default ", "async "};
    const char *rest = skip_spaces(line);
    for (size_t i = 0; i < COUNT_OF(modifiers); i++)
        if (starts_with(rest, modifiers[i]))
            rest = skip_spaces(rest + strlen(modifiers[i]));
    return rest;
}

static bool declares_function(const char *line)
{
    const char *rest = skip_modifiers(line);
    return starts_with(rest, "function ") || starts_with(rest, "function*");
}

// A variable may have the name of such a keyword, but then an operator follows it.
static bool declares_type(const char *line)
{
    static const char *const keywords[] = {"interface ", "type ", "declare "};
    const char *rest = skip_modifiers(line);
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (starts_with(rest, keywords[i]))
            return isalpha((unsigned char)rest[strlen(keywords[i])]) ||
                   rest[strlen(keywords[i])] == '{';
    return false;
}

// Compilers add statements, as to export a function. A map places those at its name, at a bracket
// nearby, or at whatever the file starts with.
static bool can_start_statement(struct text_line line, int column)
{
    size_t at = 0;
    for (int units = 0; at < line.size && (units < column || !utf16_units(line.start[at])); at++)
        units += utf16_units(line.start[at]);
    const char *rest = skip_spaces(line.start + at);
    if (declares_type(line.start) ||
        (declares_function(line.start) && !memchr(line.start, '(', at)))
        return false;
    return rest < line.start + line.size && !strchr("})]", *rest) && !starts_with(rest, "//") &&
           !starts_with(rest, "/*");
}

// V8 gives every way out of a function a statement, at its end. That is the only one that a
// `return` has if the statement before has left its value at hand.
static bool is_written(const struct chosen_source *chosen, struct spot spot, bool is_return)
{
    if ((size_t)spot.line >= chosen->lines.count)
        return false;
    struct text_line line = chosen->lines.items[spot.line];
    if (is_return)
        return starts_with(skip_spaces(line.start), "return ");
    return chosen->source.original == OWN_TEXT || can_start_statement(line, spot.column);
}

static void place_in(const struct counting *counting, uint32_t site, struct source_spot where,
                     placed_list *placed)
{
    const struct counted_statement *statement = &counting->statements.items[site];
    int key[] = {where.source.code->script, where.source.original};
    const size_t *index = hash_map_find(&counting->by_source, key, sizeof key);
    if (!index || !is_written(&counting->sources.items[*index], where.spot, statement->is_return))
        return;
    ARRAY_PUSH(placed, (struct placed_statement){
                           .source = *index,
                           .original = where.spot,
                           .generated = {.line = statement->location.line,
                                         .column = statement->location.column},
                           .site = site,
                           .function = statement->function,
                       });
}

static placed_list place_statements(const struct counting *counting)
{
    placed_list placed = {0};
    for (uint32_t site = 0; site < counting->statements.count; site++) {
        struct caller location = counting->statements.items[site].location;
        struct code *code = scripts_code(&counting->tracer.scripts, location.script);
        if (!code)
            continue;
        struct source_spot own = {.source = {.code = code, .original = OWN_TEXT},
                                  .spot = {.line = location.line, .column = location.column}};
        if (counting->statements.items[site].is_return && own.spot.column > 0)
            own.spot.column--; // V8 places it just after its last character.
        struct source_spot original = code_original(code, own.spot);
        place_in(counting, site, own, &placed);
        if (original.source.original != OWN_TEXT)
            place_in(counting, site, original, &placed);
    }
    return placed;
}

static int compare_placed(const void *left, const void *right)
{
    const struct placed_statement *a = left, *b = right;
    if (a->source != b->source)
        return a->source < b->source ? -1 : 1;
    if (a->original.line != b->original.line)
        return a->original.line < b->original.line ? -1 : 1;
    return (a->site > b->site) - (a->site < b->site);
}

static bool is_further_left(const struct placed_statement *a, const struct placed_statement *b)
{
    return (spot_compare(a->original, b->original) ?: spot_compare(a->generated, b->generated)) < 0;
}

// Takes the statements of one line. Within a function the first is the one that runs first, so that
// a `for` counts once and not once for each turn. Among functions, the leftmost wins. Each copy of
// the script has its own site for that statement.
static void choose_first(const struct counting *counting, const struct placed_statement *start,
                         const struct placed_statement *end, counted_line_list *lines)
{
    const struct placed_statement *first = start;
    for (const struct placed_statement *each = start + 1; each < end; each++)
        if (each->function != each[-1].function && is_further_left(each, first))
            first = each;
    for (const struct placed_statement *each = start; each < end; each++)
        if ((each == start || each->function != each[-1].function) &&
            !spot_compare(each->generated, first->generated))
            ARRAY_PUSH(lines, (struct counted_line){
                                  .site = each->site,
                                  .url = source_url(counting->sources.items[each->source].source),
                                  .line = each->original.line + 1});
}

static void emit_lines(struct counting *counting)
{
    placed_list placed = place_statements(counting);
    counted_line_list lines = {0};
    if (placed.count)
        qsort(placed.items, placed.count, sizeof *placed.items, compare_placed);
    for (size_t start = 0, end = 0; start < placed.count; start = end) {
        const struct placed_statement *first = &placed.items[start];
        while (end < placed.count && placed.items[end].source == first->source &&
               placed.items[end].original.line == first->original.line)
            end++;
        choose_first(counting, first, placed.items + end, &lines);
    }
    tally_emit(counting->tally, &lines);
    free(lines.items);
    free(placed.items);
}

static bool run_to_end(struct counting *counting, struct error *error)
{
    struct tracer *tracer = &counting->tracer;
    if (!tracer_start(tracer, REQUEST_COUNT_STATEMENTS, error))
        return false;
    tracer->next_request.size = counting->tally->query_size;
    tracer->next_data = counting->tally->query;
    while (!tracer->is_over) {
        counting->new_script = 0;
        if (!tracer_advance(tracer, error))
            return false;
        if (!tracer->is_over)
            meet_script(counting);
    }
    return true;
}

static bool count_thread(struct tally *tally, const struct js_thread *thread, struct error *error)
{
    struct counting counting = {.tally = tally};
    counting.tracer = (struct tracer){.thread = thread,
                                      .choose = choose_no_function,
                                      .observer = {.handle = take_response, .context = &counting}};
    bool ok = run_to_end(&counting, error);
    if (ok)
        emit_lines(&counting);
    ARRAY_EACH (chosen, &counting.sources) {
        json_decref(chosen->text);
        free(chosen->lines.items);
    }
    free(counting.sources.items);
    free(counting.statements.items);
    hash_map_free(&counting.by_source);
    hash_map_free(&counting.known_codes);
    tracer_close(&counting.tracer);
    return ok;
}

bool node_query_coverage(const struct query_scope *scope, const struct coverage_options *options,
                         struct error *error)
{
    struct tally tally;
    js_thread_list threads = js_threads_in(scope);
    bool ok = tally_open(&tally, scope, options, error);
    ARRAY_EACH (thread, &threads)
        ok = ok && count_thread(&tally, thread, error);
    free(threads.items);
    tally_close(&tally);
    return ok;
}
