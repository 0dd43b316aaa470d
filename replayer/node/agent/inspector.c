// A session with V8's inspector, made behind Node's back: Node's own sessions wake the event loop,
// which would change the run.
#include "recorder/node/agent/sessions.h"
#include "replayer/node/agent/debugger.h"

#include <stdlib.h>
#include <string.h>

NODE_FUNCTION(void *, get_inspector, struct isolate *);
NODE_FUNCTION(void, inspector_connect, void **, void *, int, const void *, struct string_view, int,
              int);
NODE_FUNCTION(void, inspector_dispatch, void *, struct string_view);

static void *session;
static bool is_answering;

// V8 escapes all that is not ASCII, however wide its characters are.
static void notify(void *channel, struct string_buffer **message)
{
    (void)channel;
    struct string_view text = (*message)->methods->string(*message);
    char *narrow = text.is_8_bit ? NULL : malloc(text.length);
    for (size_t i = 0; narrow && i < text.length; i++)
        narrow[i] = (char)((const uint16_t *)text.characters)[i];
    if (text.length <= MAX_MESSAGE_SIZE && (narrow || text.is_8_bit))
        respond(RESPONSE_INSPECTOR, narrow ? narrow : text.characters, text.length);
    free(narrow);
}

static void take_answer_from_v8(void *channel, int id, struct string_buffer **message)
{
    (void)id;
    notify(channel, message);
}

static void do_nothing(void)
{
}

bool is_our_agent(void *const *agent)
{
    for (int i = 0; session && i < AGENT_FIELDS_WITH_SESSION; i++)
        if (agent[i] == session)
            return true;
    return false;
}

void *inspector_session(void)
{
    return session;
}

void inspector_require(void)
{
    if (!session)
        refuse("Node gave this process no inspector, as it does with `node --test` and `--watch`; "
               "use --process to debug one of its children");
}

void inspector_send(const char *message, size_t size)
{
    is_answering = true;
    inspector_dispatch(
        session, (struct string_view){.is_8_bit = true, .length = size, .characters = message});
    is_answering = false;
}

bool inspector_is_answering(void)
{
    return is_answering;
}

void inspector_attach(void)
{
    static const struct channel_methods methods = {.destructors = {do_nothing, do_nothing},
                                                   .respond = take_answer_from_v8,
                                                   .notify = notify,
                                                   .flush = do_nothing};
    static const struct channel_methods *const channel = &methods;
    static const char enable[] = "{\"id\":0,\"method\":\"Debugger.enable\"}";
    HANDLE_SCOPE(debugged);
    void *inspector = get_inspector(debugged);
    if (!inspector)
        return;
    inspector_connect(&session, inspector, NODE_CONTEXT_GROUP, &channel,
                      (struct string_view){.is_8_bit = true}, FULLY_TRUSTED,
                      NOT_WAITING_FOR_DEBUGGER);
    inspector_send(enable, strlen(enable));
    tasks_start();
}

// A Worker's timeline ends here. The session must not outlive the inspector.
NODE_HOOK(void, destroy_inspector, void *inspector)
{
    if (session && self.id == image->thread) {
        if (image->thread) {
            respond_with((struct message){.type = RESPONSE_THREAD_END, .event = current_event()},
                         NULL, 0);
            respond_and_exit(RESPONSE_ENDED);
        }
        outside_enter();
        delete_object(session);
        outside_leave();
        session = debugged = NULL;
    }
    real_destroy_inspector(inspector);
}

// Each script is kept, so that its source can be asked for at the end of the run.
NODE_HOOK(void, let_script_go, void *script)
{
    if (!session || self.id != image->thread)
        real_let_script_go(script);
}
