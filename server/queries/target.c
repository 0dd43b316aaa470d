#include "server/queries/target.h"

#include <stdarg.h>

struct strand strand_of(const struct question *question, int process, int thread)
{
    return (struct strand){question,
                           &reader_run(question->recorded.reader)->processes.items[process - 1],
                           thread, scripts_open(&question->recorded, process)};
}

strand_list strands_asked_about(const struct question *question)
{
    strand_list strands = {0};
    ARRAY_EACH (process, &reader_run(question->recorded.reader)->processes) {
        if ((question->process && question->process != process->id) || !process->events)
            continue;
        if (runs_java(process)) // it has no strands
            continue;
        for (size_t i = 0; i <= process->workers.count; i++) {
            int thread = i ? process->workers.items[i - 1].thread : 0;
            if (question->thread == EVERY_THREAD || question->thread == thread)
                ARRAY_PUSH(&strands, strand_of(question, process->id, thread));
        }
    }
    return strands;
}

void strand_close(struct strand *strand)
{
    if (strand->cursor)
        cursor_close(strand->cursor);
    strand->cursor = NULL;
    scripts_close(&strand->scripts);
}

bool strand_open(struct strand *strand, briefing *brief, void *context, struct error *error)
{
    struct cursor_client client = {brief, NULL, context, -1, strand->question->memory};
    return (strand->cursor = cursor_open(strand->question->recorded.reader, strand->process,
                                         strand->thread, client, error));
}

void strand_hear(struct strand *strand, struct message response, const void *data)
{
    if (response.type == RESPONSE_THREAD_END)
        strand->last_event = response.event;
    node_scripts_hear(&strand->scripts, response, data);
}

static void hear_news(void *strand, struct message response, const void *data)
{
    strand_hear(strand, response, data);
}

void strand_catch_up(struct strand *strand)
{
    cursor_take_news(strand->cursor, (struct observer){hear_news, strand});
}

bool strand_go_to(struct strand *strand, const char *at, struct cursor_stop *stop,
                  struct error *error)
{
    struct cursor_move move = {!strcmp(at, "start") ? TO_START
                               : !strcmp(at, "end") ? TO_END
                                                    : TO_POSITION};
    *stop = (struct cursor_stop){0};
    if ((move.kind == TO_POSITION &&
         !cursor_find_point(strand->cursor, point_of(at), &move.position, error)) ||
        !cursor_plan(strand->cursor, &move, stop, error))
        return false;
    if (move.kind == TO_END && cursor_trouble(strand->cursor))
        notify(strand->question, "%s\nthe end is taken to be a little before that",
               cursor_trouble(strand->cursor));
    strand_catch_up(strand);
    return true;
}

struct source_spot strand_source(const struct strand *strand, int script, struct spot spot)
{
    return code_original(scripts_code(&strand->scripts, script), spot);
}

json_t *frame_json(const char *function, struct source_spot place)
{
    return json_pack("{so so sI sI}", "function", json_text(*function ? function : "(anonymous)"),
                     "url", json_text(place.source.code ? source_url(place.source) : ""), "line",
                     (json_int_t)place.spot.line + 1, "column", (json_int_t)place.spot.column + 1);
}

bool is_users_url(const char *url)
{
    return url && *url && !starts_with(url, "node:") && !strstr(url, "/node_modules/");
}

const char *next_text(struct message response, const void *data, size_t *at)
{
    if (*at >= response.size)
        return NULL;
    const char *text = (const char *)data + *at;
    *at += strlen(text) + 1;
    return text;
}

struct ranked {
    double size;
    const char *key;
    json_t *row;
};

static int by_size(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size) : strcmp(a->key, b->key);
}

json_t *ranked_by(json_t *rows, const char *member)
{
    ARRAY(struct ranked) ranking = {0};
    json_t *list = json_array(), *row;
    const char *key;
    json_object_foreach (rows, key, row)
        ARRAY_PUSH(&ranking,
                   (struct ranked){json_number_value(json_object_get(row, member)), key, row});
    if (ranking.count)
        qsort(ranking.items, ranking.count, sizeof *ranking.items, by_size);
    ARRAY_EACH (ranked, &ranking)
        json_array_append(list, ranked->row);
    free(ranking.items);
    json_decref(rows);
    return list;
}

const json_t *converse(void *context, const char *method, json_t *params)
{
    struct conversation *conversation = context;
    char *request = inspector_request_text(method, params), *answer = NULL;
    json_decref(conversation->answer);
    conversation->failed = conversation->failed || !conversation->replica ||
                           !inspector_ask(conversation->replica, request, &answer,
                                          conversation->events, conversation->error);
    conversation->answer = answer ? json_parse_loosely(answer) : NULL;
    free(answer);
    free(request);
    return json_object_get(conversation->answer, "result");
}

bool conversation_end(struct conversation *conversation)
{
    json_decref(conversation->answer);
    replica_free(conversation->replica);
    return !conversation->failed;
}

void notify(const struct question *question, const char *format, ...)
{
    struct error notice;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice.text, sizeof notice.text, format, arguments);
    va_end(arguments);
    question->notify(notice.text);
}
