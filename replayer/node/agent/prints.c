// Evaluates the print statements that `reprise log` adds after the run. Whatever one does, the
// search goes on to the next.
#include "recorder/node/agent/termination.h"
#include "recorder/syscalls/clocks.h"
#include "replayer/agent/ticks.h"
#include "replayer/node/agent/peek.h"
#include "replayer/node/agent/previews.h"

#include <stdlib.h>
#include <string.h>

// An expression gets a second of processor time, and less each time that it has run out.
enum { TICK_US = 20000, FIRST_PATIENCE = 50, LEAST_PATIENCE = 3 };

enum { MARK_SIZE = 64, LARGEST_ANSWER = 4 << 20 };

struct print {
    struct printed head;
    bool wants_json;
    evaluation *evaluate;
    void *context;
};

NODE_FUNCTION(void, cancel_termination, struct isolate *);
NODE_FUNCTION(bool, is_array, v8_handle);
NODE_FUNCTION(uint32_t, array_length, v8_handle);

static const char endless[] = "the expression did not end in time";

static volatile int ticks_left; // 0 while no expression is running
static volatile bool timed_out, is_terminating;
static int patience = FIRST_PATIENCE;
static bool in_copy;

// A fork leaves its result in this shared memory. It has no channel to reprise, so that its own
// errors do not end the search.
static struct answer {
    enum { COPY_DIED, COPY_ANSWERED, COPY_TIMED_OUT } outcome;
    size_t size;
    char data[LARGEST_ANSWER];
} * answer;

bool is_print(v8_handle condition)
{
    char start[sizeof PRINT_MARK];
    return strcmp(v8_text(debugged, condition, start, sizeof start), PRINT_MARK) == 0;
}

static struct print read_mark(v8_handle condition, uint64_t block, evaluation *evaluate,
                              void *context)
{
    char mark[MARK_SIZE], *rest;
    v8_text(debugged, condition, mark, sizeof mark);
    uint32_t number = (uint32_t)strtoul(mark + strlen(PRINT_MARK), &rest, 10);
    return (struct print){.head = {.kind = PRINTED_VALUE,
                                   .number = number,
                                   .event_offset = event_offset_of(block),
                                   .hit = position_being_decided()},
                          .wants_json = strtoul(rest, NULL, 10),
                          .evaluate = evaluate,
                          .context = context};
}

static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    if (!ticks_left || --ticks_left)
        return;
    if (in_copy) {
        answer->outcome = COPY_TIMED_OUT;
        kernel_call(SYS_exit_group, 0);
    }
    timed_out = is_terminating = true;
    termination_request_off_tape(debugged);
    is_terminating = false;
}

// V8 would put the request off until it has left the breakpoint.
NODE_HOOK(bool, postpone_interrupt, void *scope, int flag)
{
    return !is_terminating && real_postpone_interrupt(scope, flag);
}

static v8_handle evaluate_patiently(const struct print *print)
{
    static bool ticking;
    if (!ticking || in_copy)
        start_ticking(ITIMER_PROF, on_tick, TICK_US);
    ticking = true;
    timed_out = false;
    ticks_left = patience;
    int64_t last_reading = own_steady_reading;
    own_steady_reading = evaluation_clock_at(print->head.hit.moment.block);
    v8_handle result = print->evaluate(print->context);
    own_steady_reading = last_reading;
    ticks_left = 0;
    if (timed_out)
        cancel_termination(debugged);
    return result;
}

static void report_fault(struct print print, const char *text)
{
    struct response_data response;
    print.head.kind = PRINTED_FAULT;
    response_begin(&response, &print.head, sizeof print.head);
    fwrite(text, 1, strlen(text) + 1, response.out);
    response_send(&response, RESPONSE_PRINTED);
    if (text == endless && patience / 2 >= LEAST_PATIENCE)
        patience /= 2;
}

// Only a copy may call getters. It returns false if they were needed.
static bool write_value(FILE *out, v8_handle value, enum detail detail)
{
    if (!in_copy)
        return write_preview(out, value, detail);
    ticks_left = patience;
    write_preview_with_getters(out, value, detail);
    ticks_left = 0;
    return true;
}

// `result` is an array. It returns false if the response lacks what only a copy can tell.
static bool write_result(struct print print, v8_handle result, struct response_data *response)
{
    FORBID_JAVASCRIPT;
    bool threw = array_length(result) > 1;
    v8_handle value = item_at(result, threw);
    print.head.kind = array_length(result) > 2 ? PRINTED_CONDITION_THROW
                      : threw                  ? PRINTED_THROW
                                               : PRINTED_VALUE;
    response_begin(response, &print.head, sizeof print.head);
    return write_value(response->out, value, DETAIL_FULL) &&
           (!print.wants_json || threw || write_value(response->out, value, DETAIL_JSON));
}

bool print_in_place(v8_handle condition, uint64_t block, evaluation *evaluate, void *context)
{
    struct print print = read_mark(condition, block, evaluate, context);
    struct response_data response;
    v8_handle result = evaluate_patiently(&print);
    if (!result && timed_out)
        report_fault(print, endless);
    if (!result || !is_array(result))
        return result || timed_out;
    bool is_whole = write_result(print, result, &response);
    if (is_whole)
        response_send(&response, RESPONSE_PRINTED);
    else
        response_drop(&response);
    return is_whole;
}

static int answer_in_copy(void *print)
{
    struct response_data response;
    in_copy = true;
    kernel_call(SYS_close, CHANNEL_FD);
    v8_handle result = evaluate_patiently(print);
    if (!result)
        return 0;
    if (is_array(result) && write_result(*(struct print *)print, result, &response) &&
        fclose(response.out) == 0 && response.size <= LARGEST_ANSWER) {
        memcpy(answer->data, response.data, response.size);
        answer->size = response.size;
    }
    answer->outcome = COPY_ANSWERED;
    return 0;
}

void print_in_copy(v8_handle condition, uint64_t block, evaluation *evaluate, void *context)
{
    struct print print = read_mark(condition, block, evaluate, context);
    if (!answer)
        answer = share_with_copies(sizeof *answer);
    answer->size = 0;
    answer->outcome = COPY_DIED;
    ask_copy(answer_in_copy, &print);
    if (answer->outcome == COPY_TIMED_OUT)
        report_fault(print, endless);
    else if (answer->outcome != COPY_ANSWERED)
        report_fault(print, "the expression is not allowed here, would wait, or ends the process");
    else if (answer->size && answer->size <= LARGEST_ANSWER)
        respond(RESPONSE_PRINTED, answer->data, answer->size);
}
