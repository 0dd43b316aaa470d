// Wraps the few parts of V8's API that the agents need: handles, scopes, strings and flags.
#pragma once

#include "recorder/node/agent/hooks.h"
#include "recorder/node/versions/node_internals.h"
#include "recorder/node/versions/v8_flags.h"

static inline v8_object *field_of(v8_object object, size_t offset)
{
    return (v8_object *)(object - HEAP_OBJECT_TAG + offset);
}

static inline v8_object *isolate_word(struct isolate *isolate, size_t offset)
{
    return (v8_object *)((char *)isolate + offset);
}

static inline v8_handle v8_undefined(struct isolate *isolate)
{
    return isolate_word(isolate, layout.isolate_undefined);
}

// What a builtin returns when it has thrown. No JavaScript value equals it.
static inline v8_object v8_thrown(struct isolate *isolate)
{
    return *isolate_word(isolate, layout.isolate_exception);
}

// Called around each collection, in which this thread's objects may move. They must not touch V8.
extern THREAD_LOCAL void (*before_collection)(void), (*after_collection)(void);

// V8 is asking Node's platform for the time, for its own heuristics.
extern THREAD_LOCAL bool engine_reads_clock;

v8_handle callback_result(const struct callback_info *info);
v8_handle callback_arguments(const struct callback_info *info);
int callback_argument_count(const struct callback_info *info);

void handle_scope_open(struct handle_scope *scope, struct isolate *isolate);
void handle_scope_close(struct handle_scope *scope);

// Opens a scope that lasts to the end of the block.
#define HANDLE_SCOPE(isolate)                                                                      \
    __attribute__((cleanup(handle_scope_close))) struct handle_scope handle_scope_;                \
    handle_scope_open(&handle_scope_, isolate)

void callback_scope_open(struct callback_scope *scope, struct isolate *isolate);
void callback_scope_close(struct callback_scope *scope);

#define CALLBACK_SCOPE(isolate)                                                                    \
    __attribute__((cleanup(callback_scope_close))) struct callback_scope callback_scope_;          \
    callback_scope_open(&callback_scope_, isolate)

v8_handle v8_local(struct isolate *isolate, v8_object object);
struct isolate *v8_current_isolate(void); // or NULL
v8_handle v8_string(struct isolate *isolate, const char *text);

// Copies as much of the string as fits, with a NUL. `string` may be NULL.
char *v8_text(struct isolate *isolate, v8_handle string, char *text, int room);

// Does the same and gives the size, since a string may hold a NUL of its own.
size_t v8_write(struct isolate *isolate, v8_handle string, char *text, int room);

// Copies the whole string, to be freed. The copy is empty if the string has more than `longest`
// characters.
char *v8_copy_text(struct isolate *isolate, v8_handle string, int longest);

v8_handle v8_global(struct isolate *isolate, v8_handle object);
void v8_dispose_global(v8_handle global);
void v8_set_flags(const char *flags);

// Deletes a C++ object that has a virtual destructor.
static inline void delete_object(void *object)
{
    void (**methods)(void *) = *(void (***)(void *))object;
    methods[DELETING_DESTRUCTOR](object);
}
