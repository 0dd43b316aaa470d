#include "recorder/node/agent/v8.h"

#include <stdlib.h>

NODE_FUNCTION(int, string_length, v8_handle);
NODE_FUNCTION(void, open_handle_scope, struct handle_scope *, struct isolate *);
NODE_FUNCTION(void, close_handle_scope, struct handle_scope *);
NODE_FUNCTION(v8_handle, create_handle, struct isolate *, v8_object);
NODE_FUNCTION(v8_handle, extend_handles, struct isolate *);
NODE_FUNCTION(void, shrink_handles, struct handle_scope *, struct isolate *);
NODE_FUNCTION(struct isolate *, current_isolate, void);
NODE_FUNCTION(void, set_flags, const char *);
NODE_FUNCTION(v8_handle, make_string, struct isolate *, const char *, int, int);
NODE_FUNCTION(int, write_utf8, v8_handle, struct isolate *, char *, int, int *, int);
NODE_FUNCTION(size_t, write_utf8_sized, v8_handle, struct isolate *, char *, size_t, int, size_t *);
NODE_FUNCTION(v8_handle, create_global, struct isolate *, uintptr_t);
NODE_FUNCTION(void, dispose_global, v8_handle);
NODE_FUNCTION(v8_handle, make_object, struct isolate *);
NODE_FUNCTION(void, open_callback_scope, void *, struct isolate *, v8_handle, double, double);
NODE_FUNCTION(void, close_callback_scope, void *);
NODE_ADDRESS(uint32_t, flag_hash);

// Gives NULL in the releases whose V8 has functions for handle scopes.
static struct handle_scope_data *handles_of(struct isolate *isolate)
{
    return layout.isolate_handles
               ? (struct handle_scope_data *)isolate_word(isolate, layout.isolate_handles)
               : NULL;
}

void handle_scope_open(struct handle_scope *scope, struct isolate *isolate)
{
    struct handle_scope_data *handles = handles_of(isolate);
    if (!handles) {
        open_handle_scope(scope, isolate);
        return;
    }
    *scope =
        (struct handle_scope){.isolate = isolate, .next = handles->next, .limit = handles->limit};
    handles->level++;
}

void handle_scope_close(struct handle_scope *scope)
{
    struct handle_scope_data *handles = handles_of(scope->isolate);
    if (!handles) {
        close_handle_scope(scope);
        return;
    }
    bool grew = handles->limit != scope->limit;
    handles->next = scope->next;
    handles->limit = scope->limit;
    handles->level--;
    if (grew)
        shrink_handles(scope, scope->isolate);
}

void callback_scope_open(struct callback_scope *scope, struct isolate *isolate)
{
    open_callback_scope(scope, isolate, make_object(isolate), 0, 0);
}

void callback_scope_close(struct callback_scope *scope)
{
    close_callback_scope(scope);
}

v8_handle v8_local(struct isolate *isolate, v8_object object)
{
    struct handle_scope_data *handles = handles_of(isolate);
    if (!handles)
        return create_handle(isolate, object);
    v8_handle handle = handles->next == handles->limit ? extend_handles(isolate) : handles->next;
    handles->next = handle + 1;
    *handle = object;
    return handle;
}

v8_handle callback_result(const struct callback_info *info)
{
    return layout.callback_info_is_frame
               ? (v8_handle)info + INFO_FRAME_RESULT
               : ((const v8_handle *)info)[INFO_IMPLICIT_ARGUMENTS] + IMPLICIT_RESULT;
}

v8_handle callback_arguments(const struct callback_info *info)
{
    return layout.callback_info_is_frame ? (v8_handle)info + INFO_FRAME_ARGUMENTS
                                         : ((const v8_handle *)info)[INFO_ARGUMENTS];
}

int callback_argument_count(const struct callback_info *info)
{
    return (int)((
        const uintptr_t *)info)[layout.callback_info_is_frame ? INFO_FRAME_COUNT : INFO_COUNT];
}

struct isolate *v8_current_isolate(void)
{
    return current_isolate();
}

v8_handle v8_string(struct isolate *isolate, const char *text)
{
    return make_string(isolate, text, STRING_INTERNALIZED, -1);
}

size_t v8_write(struct isolate *isolate, v8_handle string, char *text, int room)
{
    size_t size = 0;
    if (string && write_utf8)
        size = (size_t)write_utf8(string, isolate, text, room - 1, NULL,
                                  WRITE_WITHOUT_NUL | WRITE_REPLACING_INVALID);
    else if (string)
        size = write_utf8_sized(string, isolate, text, (size_t)room - 1,
                                WRITE_SIZED_REPLACING_INVALID, NULL);
    text[size] = 0;
    return size;
}

char *v8_text(struct isolate *isolate, v8_handle string, char *text, int room)
{
    v8_write(isolate, string, text, room);
    return text;
}

char *v8_copy_text(struct isolate *isolate, v8_handle string, int longest)
{
    enum { MOST_BYTES_PER_UNIT = 3 };
    int length = string ? string_length(string) : 0;
    int room = length <= longest ? length * MOST_BYTES_PER_UNIT + 1 : 1;
    char *text = malloc((size_t)room);
    if (!text)
        abort();
    return v8_text(isolate, room > 1 ? string : NULL, text, room);
}

v8_handle v8_global(struct isolate *isolate, v8_handle object)
{
    return create_global(isolate, layout.globalizes_values ? *object : (uintptr_t)object);
}

void v8_dispose_global(v8_handle global)
{
    dispose_global(global);
}

// None of the agents' flags changes bytecode, so V8's hash of the flags is kept, and a code cache
// is accepted as before. The flags do not go on the command line, which the program can read.
void v8_set_flags(const char *flags)
{
    uint32_t hash = *flag_hash;
    set_flags(flags);
    *flag_hash = hash;
}
