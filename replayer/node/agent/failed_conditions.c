#include "replayer/node/agent/failed_conditions.h"

#include "replayer/node/agent/peek.h"
#include "replayer/node/agent/previews.h"

#include <stdlib.h>

enum { MOST_REPORTED = 256, LONGEST_CONDITION = 1 << 20 };

NODE_FUNCTION(bool, is_array, v8_handle);

static uint32_t reported[MOST_REPORTED];
static size_t reported_count;

// Returns 0 if it has no mark.
static uint32_t breakpoint_of(v8_handle condition)
{
    char *text = v8_copy_text(debugged, condition, LONGEST_CONDITION);
    const char *line = strrchr(text, '\n');
    bool is_marked = line && !strncmp(line, BREAKPOINT_MARK, strlen(BREAKPOINT_MARK));
    uint32_t id = is_marked ? (uint32_t)strtoul(line + strlen(BREAKPOINT_MARK), NULL, 10) : 0;
    free(text);
    return id;
}

bool failure_is_news(v8_handle condition)
{
    uint32_t id = breakpoint_of(condition);
    for (size_t i = 0; i < reported_count; i++)
        if (reported[i] == id)
            return false;
    return id && reported_count < MOST_REPORTED;
}

void failure_note_reported(v8_handle condition)
{
    if (failure_is_news(condition))
        reported[reported_count++] = breakpoint_of(condition);
}

void failure_report(v8_handle condition, v8_handle thrown)
{
    if (!failure_is_news(condition))
        return;
    FORBID_JAVASCRIPT;
    struct response_data text;
    response_begin(&text, "", 0);
    write_preview(text.out, thrown, DETAIL_FULL);
    fclose(text.out);
    respond_with((struct message){.type = RESPONSE_CONDITION_FAILED,
                                  .condition.breakpoint = breakpoint_of(condition)},
                 text.data, text.size);
    free(text.data);
    failure_note_reported(condition);
}

// Only `eval` lets a syntax error be caught too.
static bool report_from_frame(struct call_frame call, void *condition)
{
    char *text = v8_copy_text(debugged, condition, LONGEST_CONDITION);
    struct response_data code;
    response_begin(&code, "try { eval('", strlen("try { eval('"));
    for (const unsigned char *at = (unsigned char *)text; *at; at++)
        fprintf(code.out, *at < ' ' || *at == '\'' || *at == '\\' ? "\\x%02x" : "%c", *at);
    fputs("'); 0 } catch ($thrown) { [$thrown, null] }", code.out);
    fclose(code.out);
    v8_handle caught = evaluate_in(call, code.data);
    if (caught && is_array(caught))
        failure_report(condition, v8_local(debugged, items_of_array(*caught)[0]));
    free(code.data);
    free(text);
    return false;
}

void failure_find_and_report(v8_handle condition)
{
    each_frame(report_from_frame, condition);
}
