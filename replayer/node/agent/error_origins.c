// In a search for failures, notes where errors are made and thrown, so that the error of a failed
// test can be traced to where it began.
#include "recorder/node/agent/tests/detached_maps.h"
#include "recorder/node/agent/tests/tests.h"
#include "replayer/node/agent/debugger.h"

#include <stdlib.h>
#include <string.h>

// A runner reports a failure only after the test's hooks have run, and they may throw many errors.
enum { NOTES_KEPT = 8192 };

enum { MOST_CAUSES = 8, OPEN_TESTS_KEPT = 1024, PLACE_SIZE = 64 };

struct error_note {
    v8_handle error; // a global handle
    struct error_origin origin;
    bool is_below_user;
    // The location of the user's innermost frame. It is only filled in until a runner reports a
    // test.
    char place[PLACE_SIZE];
};

static struct error_note notes[NOTES_KEPT];
static uint64_t count;
static uint64_t test_blocks[OPEN_TESTS_KEPT]; // where each attempt started, by its number
static uint32_t last_attempt;

bool probes_are_wanted(void)
{
    return image->purpose == TO_AMEND ||
           (image->purpose == TO_FIND_FAILURES && is_debugged_thread());
}

void detached_map_keep(const char *script, const char *map_url)
{
    (void)script, (void)map_url;
}

static struct error_note *note_at(uint64_t number)
{
    return &notes[number % NOTES_KEPT];
}

static uint64_t oldest(void)
{
    return count > NOTES_KEPT ? count - NOTES_KEPT : 0;
}

static bool describe_frame(struct call_frame call, void *context)
{
    struct error_note *entry = context;
    if (!entry->origin.depth++) {
        entry->origin.function = id_of_function(call.shared_info);
        entry->origin.instruction = instruction_of(call);
    }
    if (entry->is_below_user || owner_of_frame(call) != OWNER_USER)
        return true;
    entry->is_below_user = true;
    if (!last_attempt)
        describe_location(call, entry->place, sizeof entry->place);
    return true;
}

// An error at no position, as one from a native callback, is left out.
static bool note(v8_handle error, struct error_origin origin)
{
    HANDLE_SCOPE(debugged);
    struct error_note entry = {.origin = origin};
    outside_enter();
    each_frame(describe_frame, &entry);
    if (entry.origin.depth) {
        struct error_note *slot = note_at(count++);
        if (slot->error)
            v8_dispose_global(slot->error);
        entry.error = v8_global(debugged, error);
        *slot = entry;
    }
    outside_leave();
    return entry.origin.depth;
}

void origins_note_throw(v8_handle exception)
{
    static uint64_t last_block, throws_in_block;
    if (last_block != current_block())
        throws_in_block = 0;
    last_block = current_block();
    throws_in_block += note(exception, (struct error_origin){.how = ORIGIN_THROWN,
                                                             .block = last_block,
                                                             .throw_index = throws_in_block});
}

// Many assertions make an error and throw nothing.
NODE_HOOK(v8_handle, capture_error_stack, struct isolate *isolate, v8_handle error, int skip,
          v8_handle caller)
{
    if (probes_are_wanted() && is_in_segment())
        note(error, (struct error_origin){.how = ORIGIN_MADE, .block = current_block()});
    return real_capture_error_stack(isolate, error, skip, caller);
}

uint64_t origins_count(void)
{
    return count;
}

void origins_note_attempt(uint64_t attempt)
{
    if (attempt > last_attempt) {
        last_attempt = (uint32_t)attempt;
        test_blocks[last_attempt % OPEN_TESTS_KEPT] = current_block();
    }
    lineage_switch((uint32_t)attempt);
}

static bool has_same_text(v8_handle a, v8_handle b)
{
    OWNED_TEXT(first);
    OWNED_TEXT(second);
    text_add_value(&first, a);
    text_add_value(&second, b);
    return first.data && second.data && !strcmp(first.data, second.data);
}

static bool is_same(v8_handle a, v8_handle b)
{
    return *a == *b || (is_string(*a) && is_string(*b) && has_same_text(a, b));
}

static const struct error_note *first_note(v8_handle error, int how, uint64_t since)
{
    for (uint64_t i = since > oldest() ? since : oldest(); i < count; i++)
        if ((int)note_at(i)->origin.how == how && is_same(note_at(i)->error, error))
            return note_at(i);
    return NULL;
}

// A runner may keep only a copy. The original is then the latest error with the same message.
static v8_handle find_original(v8_handle copy, uint64_t since, uint8_t *is_uncertain)
{
    v8_handle message = js_get(copy, "message"), original = NULL;
    for (uint64_t i = count; js_is_true(message) && i-- > (since > oldest() ? since : oldest());) {
        HANDLE_SCOPE(debugged);
        v8_handle other = note_at(i)->error;
        if ((original && *other == *original) || !has_same_text(message, js_get(other, "message")))
            continue;
        *is_uncertain |= original && note_at(i)->is_below_user;
        original = original ?: other;
    }
    return original;
}

// Finds where an error began. One that the user's code did not throw, such as that of an awaited
// assertion, may still have been made there. One from before the test counts only if the test did
// not throw it again, as with the error of a `beforeAll` hook.
static const struct error_note *find_note(v8_handle error, uint64_t since)
{
    const struct error_note *thrown = first_note(error, ORIGIN_THROWN, since);
    const struct error_note *made = first_note(error, ORIGIN_MADE, since);
    if (!thrown && !made && js_is_object(error))
        return first_note(error, ORIGIN_THROWN, 0) ?: first_note(error, ORIGIN_MADE, 0);
    if (!thrown || (!thrown->is_below_user && made && made->is_below_user))
        return made;
    return thrown;
}

static bool says_time_ran_out(v8_handle error)
{
    char text[128];
    js_copy(js_get(error, "message") ?: error, text, sizeof text);
    return strcasestr(text, "timeout") || strcasestr(text, "timed out");
}

static struct error_origin find_origin(v8_handle error, uint64_t since)
{
    uint8_t is_uncertain = false;
    const struct error_note *entry = error ? find_note(error, since) : NULL;
    v8_handle original = entry ? NULL : find_original(error, since, &is_uncertain);
    if (original)
        entry = find_note(original, since);
    struct error_origin origin;
    memset(&origin, 0, sizeof origin); // Its padding is sent too.
    origin.block = current_block();
    if (entry)
        origin = entry->origin;
    origin.is_uncertain = is_uncertain;
    origin.is_timeout = error && says_time_ran_out(error);
    return origin;
}

static void send(enum node_response_type type, const struct error_origin *origin, v8_handle error)
{
    OWNED_TEXT(message);
    text_add_error(&message, error);
    char *whole = malloc(sizeof *origin + message.size);
    if (!whole)
        abort();
    memcpy(mempcpy(whole, origin, sizeof *origin), message.data, message.size);
    respond(type, whole, sizeof *origin + message.size);
    free(whole);
}

// An error and those that it wraps. They may form a cycle, so each is taken once.
struct error_chain {
    v8_handle items[1 + MOST_CAUSES];
    size_t count;
};

static void report_causes(struct error_chain *chain, v8_handle error);

static void report_cause(struct error_chain *chain, v8_handle cause)
{
    if (chain->count == COUNT_OF(chain->items) || !js_is_object(cause))
        return;
    for (size_t i = 0; i < chain->count; i++)
        if (chain->items[i] && *chain->items[i] == *cause)
            return;
    chain->items[chain->count++] = cause;
    struct error_origin origin = find_origin(cause, 0);
    origin.is_cause = true;
    if (origin.how != ORIGIN_UNKNOWN)
        send(RESPONSE_ORIGIN, &origin, cause);
    report_causes(chain, cause);
}

static void report_causes(struct error_chain *chain, v8_handle error)
{
    report_cause(chain, js_get(error, "cause"));
    JS_EACH (each, js_get(error, "errors"))
        report_cause(chain, each);
}

void origins_report(v8_handle error, uint64_t attempt, uint64_t since)
{
    if (!is_in_segment())
        return;
    struct error_origin origin = find_origin(error, since);
    origin.attempt = (uint32_t)attempt;
    if (attempt && last_attempt - attempt < OPEN_TESTS_KEPT)
        origin.test_block = test_blocks[attempt % OPEN_TESTS_KEPT];
    send(RESPONSE_ORIGIN, &origin, NULL);
    report_causes(&(struct error_chain){.items = {error}, .count = 1}, error);
}

void origins_each_of_user(user_error_visitor *visit, void *context)
{
    for (uint64_t i = count; i-- > oldest();) {
        const struct error_note *each = note_at(i);
        if (each->is_below_user && !visit(each->error, each->place, context))
            return;
    }
}

bool origins_know_of_tests(void)
{
    return last_attempt;
}

void origins_report_printed(v8_handle error)
{
    struct error_origin origin = find_origin(error, 0);
    send(RESPONSE_PRINTED_ERROR, &origin, error);
}
