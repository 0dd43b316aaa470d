// Keeps the sources and the words of an explanation, and adds its steps.
#include "server/why/waits/trail.h"

#include "base/urls.h"
#include "server/why/source_lines.h"

#include <stdarg.h>
#include <stdlib.h>

// A larger source is made by a tool, and its shape says little.
enum { LARGEST_TEXT = 1 << 20 };

void trail_close(struct trail *trail)
{
    ARRAY_EACH (text, &trail->texts) {
        text_close(*text);
        free(*text);
    }
    ARRAY_FREE(&trail->texts);
    ARRAY_EACH (word, &trail->words)
        free(*word);
    ARRAY_FREE(&trail->words);
    graph_free(&trail->graph);
    flow_free(&trail->flow);
    free(trail->sites);
    waiting_free(&trail->waiting);
}

static const char *keep(struct trail *trail, char *text)
{
    ARRAY_PUSH(&trail->words, text);
    return text;
}

const char *trail_format(struct trail *trail, const char *format, ...)
{
    va_list arguments;
    char *text;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        abort();
    return keep(trail, text);
}

const char *trail_quote(struct trail *trail, const struct source_text *text,
                        struct text_range range)
{
    return keep(trail, text_quote(text, range));
}

const char *trail_where(struct trail *trail, struct place place)
{
    if (!place.text)
        return "an unknown place";
    const char *url = source_url(place.text->source);
    char *path = url_to_path(url, NULL);
    const char *where = trail_format(trail, "%s:%d", basename(path ?: url),
                                     text_line_of(place.text, place.offset) + 1);
    free(path);
    return where;
}

const char *trail_where_ran(struct trail *trail, uint32_t operation)
{
    return trail_where(trail, trail_place_of(trail, operation));
}

const char *trail_thread_of(struct trail *trail, uint32_t operation)
{
    ARRAY_EACH (thread, &trail->waiting.threads)
        if (thread->task == trail_task_of(trail, operation))
            return trail_format(trail, "\"%s\"", thread->name);
    return NULL;
}

// A source that the recording lacks gets empty lines, so that a place in it still has its line.
static struct source_text *open_text(struct trail *trail, struct source source)
{
    enum { LINES_OF_MISSING = 1 << 16 };
    struct error ignored;
    json_t *content = debugger_source_text(trail->debugger, source, &ignored);
    struct source_text *text = allocate(sizeof *text);
    if (json_is_string(content) && json_string_length(content) <= LARGEST_TEXT) {
        text_open(text, source, json_string_value(content));
    } else {
        char *blank = memset(allocate(LINES_OF_MISSING + 1), '\n', LINES_OF_MISSING);
        text_open(text, source, blank);
        free(blank);
    }
    json_decref(content);
    ARRAY_PUSH(&trail->texts, text);
    return text;
}

static const struct source_text *trail_text(struct trail *trail, struct source source)
{
    ARRAY_EACH (text, &trail->texts)
        if ((*text)->source.code == source.code && (*text)->source.original == source.original)
            return *text;
    return open_text(trail, source);
}

// A runner may compile a file several times, and the last is the one that is running.
const struct source_text *trail_text_of_file(struct trail *trail, const char *path)
{
    struct source found = {0};
    ARRAY_EACH (code, &trail->target->scripts.codes) {
        EACH_SOURCE (source, *code) {
            char *own = url_to_path(source_url(source), NULL);
            if (*path && text_is(own ?: source_url(source), path))
                found = source;
            free(own);
        }
    }
    return found.code ? trail_text(trail, found) : NULL;
}

struct place trail_place(struct trail *trail, struct location location)
{
    struct source_spot at = scripts_original(&trail->target->scripts, location);
    bool is_made_up =
        at.source.code && at.source.original == OWN_TEXT && at.source.code->originals.count;
    if (!at.source.code || is_made_up || source_is_library(at.source))
        return (struct place){0};
    const struct source_text *text = trail_text(trail, at.source);
    return (struct place){.text = text, .offset = text_offset(text, at.spot)};
}

struct chain_step *trail_add_step(struct trail *trail, struct point point, struct place place,
                                  const char *text)
{
    struct chain *chain = trail->chain;
    if (!point.process || !place.text || chain->steps.count == CHAIN_MOST_STEPS)
        return NULL;
    int line = text_line_of(place.text, place.offset) + 1;
    struct chain_step step = {.point = point,
                              .url = copy_text(source_url(place.text->source)),
                              .line = line,
                              .source = source_line_text(trail->debugger, place.text->source, line),
                              .text = copy_text(text),
                              .explains = chain->steps.count};
    ARRAY_PUSH(&chain->steps, step);
    return &chain->steps.items[chain->steps.count - 1];
}

struct chain_step *trail_add_link(struct trail *trail, const struct wait_link *link,
                                  const char *text)
{
    struct chain_step *step =
        trail_add_step(trail, link->point, trail_place(trail, link->location), text);
    if (step) {
        step->attempt = link->attempt;
        step->is_guess = link->is_guess && step->explains;
        trail->chain->is_guess |= link->is_guess;
    }
    return step;
}

struct chain_step *trail_add_line(struct trail *trail, const struct wait_link *link,
                                  struct place place, const char *text)
{
    struct line_search search = {.source = place.text->source,
                                 .line = text_line_of(place.text, place.offset),
                                 .task = link->task,
                                 .before = trail->waiting.until};
    struct point point = {0};
    if (!trail->has_failed && search.before.process)
        trail->has_failed = !trail->ops->find_line(trail->target, &search, &point, trail->error);
    return trail_add_step(trail, point, place, text);
}

struct chain_step *trail_extend_last(struct trail *trail, const char *text)
{
    if (!trail->chain->steps.count)
        return NULL;
    struct chain_step *last = &trail->chain->steps.items[trail->chain->steps.count - 1];
    char *before = last->text;
    last->text = format_text("%s; %s", before, text);
    free(before);
    return last;
}

void trail_add_sentence(struct trail *trail, const char *sentence)
{
    char *before = trail->chain->summary;
    trail->chain->summary = before ? format_text("%s %s", before, sentence) : copy_text(sentence);
    free(before);
}

// The cause is no surer than any link on the way to it.
void trail_blame_last(struct trail *trail, const char *pattern)
{
    struct chain *chain = trail->chain;
    chain->cause = chain->steps.count;
    chain->pattern = pattern;
    ARRAY_EACH (step, &chain->steps)
        chain->is_guess |= step->is_guess;
}

void trail_lose(struct trail *trail, const char *why)
{
    if (!trail->chain->lost)
        trail->chain->lost = format_text("The trail ends here: %s.", why);
}
