#include "recorder/node/agent/tests/tests.h"

#include "recorder/node/agent/tests/detached_maps.h"
#include "recorder/syscalls/map.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// The runner has a few frames on top of the user's, and a longer stack costs more to take.
enum { FEW_FRAMES = 6, MANY_FRAMES = 48 };

struct declaring_script {
    char *name;
    bool is_users;
    bool has_map_url; // it has been read, as the first test in the script was declared
    char *map_url;    // NULL once it has been sent
};

NODE_FUNCTION(v8_handle, capture_stack, struct isolate *, int, int);
NODE_FUNCTION(int, stack_size, v8_handle);
NODE_FUNCTION(v8_handle, stack_frame, v8_handle, struct isolate *, unsigned);
NODE_FUNCTION(int, stack_frame_script_id, v8_handle);
NODE_FUNCTION(v8_handle, stack_frame_file, v8_handle);
NODE_FUNCTION(struct text_location, stack_frame_location, v8_handle);

static THREAD_LOCAL struct map tests;        // by a number or a hash
static THREAD_LOCAL struct map scripts;      // by id
static THREAD_LOCAL v8_handle pending_error; // a global handle, or NULL

static void *zeroed(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        abort();
    return memory;
}

static struct known_test *test_of_key(uintptr_t key)
{
    struct known_test *test = map_get(&tests, key);
    if (!test) {
        map_put(&tests, key, test = zeroed(sizeof *test));
        test->number = (uint32_t)tests.count;
    }
    return test;
}

// The test's number is kept in a hidden property, since a handle would keep the object alive, and
// with it a test file's whole context.
struct known_test *test_of_object(v8_handle object)
{
    static THREAD_LOCAL int32_t last_number = 1;
    int32_t number = js_is_object(object) ? js_integer(js_get_hidden(object, "reprise test")) : 1;
    if (!number) {
        number = ++last_number;
        js_set_hidden(object, "reprise test", v8_local(v8_current_isolate(), smi_of(number)));
    }
    return test_of_key((uintptr_t)number);
}

struct known_test *test_of_text(v8_handle text)
{
    return test_of_key(js_hash_text(text));
}

struct known_test *test_of_child(const struct known_test *parent, int number)
{
    return test_of_key((uintptr_t)parent->number << 32 | (uint32_t)number);
}

static struct declaring_script *script_of(struct isolate *isolate, v8_handle frame)
{
    uintptr_t key = (uintptr_t)stack_frame_script_id(frame) + 1;
    struct declaring_script *script = map_get(&scripts, key);
    if (script)
        return script;
    map_put(&scripts, key, script = zeroed(sizeof *script));
    script->name = v8_copy_text(isolate, stack_frame_file(frame), PATH_MAX);
    script->is_users = strchr(script->name, '/') && !strstr(script->name, "/node_modules/") &&
                       strncmp(script->name, "node:", strlen("node:")) != 0;
    return script;
}

static bool is_file(const struct declaring_script *script, const char *file)
{
    static const char scheme[] = "file://";
    size_t skipped = strncmp(script->name, scheme, strlen(scheme)) == 0 ? strlen(scheme) : 0;
    return file && !strcmp(script->name + skipped, file);
}

static v8_handle find_declaring_frame(struct isolate *isolate, const char *file, int depth)
{
    v8_handle stack = capture_stack(isolate, depth, STACK_DETAILED | STACK_ACROSS_CONTEXTS),
              users = NULL;
    for (int i = 0; i < stack_size(stack); i++) {
        v8_handle frame = stack_frame(stack, isolate, (unsigned)i);
        const struct declaring_script *script = script_of(isolate, frame);
        if (is_file(script, file) || (!file && script->is_users))
            return frame;
        if (!users && script->is_users)
            users = frame;
    }
    return depth == FEW_FRAMES ? find_declaring_frame(isolate, file, MANY_FRAMES) : users;
}

struct test_declaration test_declared_here(const char *file)
{
    struct isolate *isolate = v8_current_isolate();
    v8_handle frame = find_declaring_frame(isolate, file, FEW_FRAMES);
    if (!frame)
        return (struct test_declaration){0};
    struct declaring_script *script = script_of(isolate, frame);
    if (!script->has_map_url) {
        script->has_map_url = true;
        script->map_url = detached_maps_url_of_frame(frame);
    }
    struct text_location location = stack_frame_location(frame);
    return (struct test_declaration){
        .script = script, .line = location.line + 1, .column = location.column + 1};
}

// A probe's handler runs outside, and the baton is only taken on the tape.
static void make_mark(const struct new_mark *mark)
{
    int depth = inside_enter();
    mark_make(mark);
    inside_leave(depth);
}

void test_start(struct known_test *test, struct test_start start)
{
    struct declaring_script *script = test->declaration.script;
    bool is_retry = start.is_retry || test->attempt;
    test->attempt = mark_next_attempt();
    test->is_running = true;
    test->has_error = false;
    test->first_seen = origins_count();
    make_mark(&(struct new_mark){
        .kind = is_retry ? MARK_RETRY : MARK_START,
        .attempt = test->attempt,
        .name = start.name,
        .variant = start.variant,
        .file = script ? script->name : start.file,
        .map_url = script ? script->map_url : NULL,
        .line = script ? test->declaration.line : start.line,
        .column = test->declaration.column,
    });
    origins_note_attempt(test->attempt);
    if (script) {
        free(script->map_url);
        script->map_url = NULL;
    }
}

void test_resume(struct known_test *test)
{
    make_mark(&(struct new_mark){.kind = MARK_RESUME, .attempt = test->attempt});
    origins_note_attempt(test->attempt);
}

static void mark_error(struct new_mark mark, v8_handle error, uint64_t since)
{
    OWNED_TEXT(message);
    if (!mark.message) {
        text_add_error(&message, error);
        mark.message = message.data;
        error = error ?: v8_undefined(v8_current_isolate());
    }
    mark.kind = MARK_ERROR;
    origins_report(error, mark.attempt, since);
    make_mark(&mark);
}

void test_error(struct known_test *test, v8_handle error, const char *message)
{
    test->has_error = true;
    if (test->attempt)
        mark_error((struct new_mark){.attempt = test->attempt, .message = message}, error,
                   test->first_seen);
}

void test_end(struct known_test *test, enum mark_kind result)
{
    test->is_running = false;
    if (test->attempt)
        make_mark(&(struct new_mark){.kind = result, .attempt = test->attempt});
}

void test_skip(struct known_test *test, struct test_start start)
{
    test_start(test, start);
    test_end(test, MARK_SKIP);
}

void tests_note_error(const char *name, const char *file, v8_handle error, const char *message)
{
    mark_error((struct new_mark){.name = name, .file = file, .message = message}, error, 0);
}

static void forget_pending_error(void)
{
    if (pending_error)
        v8_dispose_global(pending_error);
    pending_error = NULL;
}

void tests_hold_error(v8_handle error)
{
    struct isolate *isolate = v8_current_isolate();
    forget_pending_error();
    pending_error = v8_global(isolate, error ?: v8_undefined(isolate));
}

void tests_confirm_error(v8_handle error)
{
    if (!pending_error || *pending_error != *(error ?: v8_undefined(v8_current_isolate())))
        return;
    forget_pending_error();
    tests_note_error(NULL, NULL, error, NULL);
}

static void free_test(void *test)
{
    free(((struct known_test *)test)->name);
    free(test);
}

static void free_script(void *value)
{
    struct declaring_script *script = value;
    free(script->name);
    free(script->map_url);
    free(script);
}

void tests_end_thread(void)
{
    map_clear(&tests, free_test);
    map_clear(&scripts, free_script);
    detached_maps_end_thread();
    probes_end_thread();
}
