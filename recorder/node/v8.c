#include "recorder/node/v8.h"

NODE_FUNCTION(void, open_handle_scope, struct handle_scope *, struct isolate *);
NODE_FUNCTION(void, close_handle_scope, struct handle_scope *);
NODE_FUNCTION(v8_handle, create_handle, struct isolate *, v8_object);
NODE_FUNCTION(struct isolate *, current_isolate, void);
NODE_FUNCTION(void, set_flags, const char *);
NODE_FUNCTION(v8_handle, make_string, struct isolate *, const char *, int, int);
NODE_FUNCTION(int, write_utf8, v8_handle, struct isolate *, char *, int, int *, int);
NODE_FUNCTION(void, dispose_global, v8_handle);
NODE_ADDRESS(uint32_t, flag_hash);

void handle_scope_open(struct handle_scope *scope, struct isolate *isolate)
{
    open_handle_scope(scope, isolate);
}

void handle_scope_close(struct handle_scope *scope)
{
    close_handle_scope(scope);
}

v8_handle v8_local(struct isolate *isolate, v8_object object)
{
    return create_handle(isolate, object);
}

struct isolate *v8_current_isolate(void)
{
    return current_isolate();
}

v8_handle v8_string(struct isolate *isolate, const char *text)
{
    enum { INTERNALIZED = 1 };
    return make_string(isolate, text, INTERNALIZED, -1);
}

char *v8_text(struct isolate *isolate, v8_handle string, char *text, int room)
{
    enum { WITHOUT_NUL = 2, REPLACE_INVALID = 8 };
    text[string ? write_utf8(string, isolate, text, room - 1, NULL, WITHOUT_NUL | REPLACE_INVALID)
                : 0] = 0;
    return text;
}

void v8_dispose_global(v8_handle global)
{
    dispose_global(global);
}

// None of our flags changes bytecode, so the hash stays, and with it the verdict on a code cache.
// They do not go on the command line, which the program can read.
void v8_set_flags(const char *flags)
{
    uint32_t hash = *flag_hash;
    set_flags(flags);
    *flag_hash = hash;
}
