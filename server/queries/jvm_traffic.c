// Reads the log that recorder/jvm/jdwp_log.h describes.
#include "base/json_text.h"
#include "recorder/jvm/jdwp_log.h"
#include "server/queries/jvm.h"

#include <stdlib.h>

enum { TIME, EVENT, FROM_CLIENT, PEER, ID, COMMAND, SIZE, DETAIL, WORDS };

static json_int_t number_in(const char *word)
{
    return strtoll(word, NULL, 10);
}

// `requests` has the command of each packet that waits for its reply, by id.
static void tell_of_packet(const struct question *question, int process, char *const words[WORDS],
                           json_t *requests, void (*hear)(void *, const struct remark *),
                           void *context)
{
    json_int_t command = number_in(words[COMMAND]) & 0xffff;
    bool from_client = number_in(words[FROM_CLIENT]);
    char name[JDWP_NAME_SIZE], point[POINT_SIZE];
    if (from_client)
        json_object_set_new(requests, words[ID], json_integer(command));
    name_jdwp_command(
        name, (int)(command ? command : json_integer_value(json_object_get(requests, words[ID]))));
    point_format(point_from_jvm(process, (struct jvm_point){(uint64_t)number_in(words[EVENT])}),
                 point);
    json_t *message =
        json_pack("{sI sI}", "id", number_in(words[ID]), "bytes", number_in(words[SIZE]));
    if (command == JDWP_EXIT_COMMAND || number_in(words[DETAIL]))
        json_object_set_new(message,
                            !command      ? "error"
                            : from_client ? "exitCode"
                                          : "eventKind",
                            json_integer(number_in(words[DETAIL])));
    char *text = json_finish(message);
    double ms = (double)number_in(words[TIME]) / 1000 -
                (double)reader_run(question->recorded.reader)->started_ms;
    hear(context,
         &(struct remark){process, point, words[PEER], name, from_client, true, ms, text, true});
    free(text);
}

void answer_jvm_traffic(const struct question *question, const struct process *process,
                        void (*hear)(void *context, const struct remark *remark), void *context)
{
    char *name = format_text(JDWP_LOG_NAME, process->id);
    struct buffer log = {0};
    json_t *requests = json_object();
    char *rest = recorded_sources_read(&question->recorded, process->id, name, &log)
                     ? (char *)log.data
                     : NULL;
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *words[WORDS];
        for (int i = 0; i < WORDS; i++)
            words[i] = strsep(&line, " ");
        if (words[DETAIL])
            tell_of_packet(question, process->id, words, requests, hear, context);
    }
    json_decref(requests);
    free(log.data);
    free(name);
}
