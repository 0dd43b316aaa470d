// Lists the packets of JDWP, from the log that recorder/jvm/jdwp_log.h describes.
#include "recorder/jvm/jdwp_log.h"
#include "replayer/jvm/queries/queries.h"

// The words of a line of the log.
enum { TIME, EVENT, FROM_CLIENT, PEER, ID, COMMAND, SIZE, DETAIL, WORDS };

struct listing {
    const struct query_scope *scope;
    protocol_message_handler *on_message;
    void *context;
    int process;
    json_t *commands; // of the requests so far, by their ids
};

static json_int_t number_in(const char *word)
{
    return strtoll(word, NULL, 10);
}

// A reply has the command 0.
static void report_packet(const struct listing *listing, char *const words[WORDS])
{
    json_int_t command = number_in(words[COMMAND]) & 0xffff;
    bool from_client = number_in(words[FROM_CLIENT]);
    if (from_client)
        json_object_set_new(listing->commands, words[ID], json_integer(command));
    char method[JDWP_NAME_SIZE];
    name_jdwp_command(
        method,
        (int)(command ?: json_integer_value(json_object_get(listing->commands, words[ID]))));
    json_t *summary =
        json_pack("{sI sI}", "id", number_in(words[ID]), "bytes", number_in(words[SIZE]));
    const char *detail = !command ? "error" : from_client ? "exitCode" : "eventKind";
    if (command == JDWP_EXIT_COMMAND || number_in(words[DETAIL]))
        json_object_set_new(summary, detail, json_integer(number_in(words[DETAIL])));
    char *text = json_finish(summary);
    struct protocol_message message = {
        .point = point_from_jvm(listing->process,
                                (struct jvm_point){.event = (uint64_t)number_in(words[EVENT])}),
        .ms = (double)number_in(words[TIME]) / 1000 -
              (double)reader_run(listing->scope->reader)->started_ms,
        .peer = words[PEER],
        .method = method,
        .from_client = from_client,
        .is_answered = true,
        .text = text,
        .is_json = true,
    };
    listing->on_message(listing->context, &message);
    free(text);
}

// A JVM that had no debugger has no log.
static void list_process(struct listing *listing)
{
    char *name = format_text(JDWP_LOG_NAME, listing->process);
    struct buffer log = {0};
    bool has_log = recorded_sources_read(&listing->scope->recorded, listing->process, name, &log);
    listing->commands = json_object();
    for (char *rest = has_log ? (char *)log.data : NULL; rest;) {
        char *line = strsep(&rest, "\n"), *words[WORDS];
        for (int i = 0; i < WORDS; i++)
            words[i] = strsep(&line, " ");
        if (words[DETAIL])
            report_packet(listing, words);
    }
    json_decref(listing->commands);
    free(log.data);
    free(name);
}

bool jvm_query_traffic(const struct query_scope *scope, protocol_message_handler *on_message,
                       void *context, struct error *error)
{
    (void)error;
    struct listing listing = {.scope = scope, .on_message = on_message, .context = context};
    ARRAY_EACH (process, &reader_run(scope->reader)->processes) {
        listing.process = process->id;
        if (query_scope_has(scope, process, &jvm_runtime))
            list_process(&listing);
    }
    return true;
}
