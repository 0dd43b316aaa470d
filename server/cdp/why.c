// TimeTravel.why, and `$why()` in a console. Both are answered later, when their job has ended.
#include "server/cdp/connection.h"

#include <stdlib.h>

static void tell_progress(void *cdp, const char *activity)
{
    cdp_emit(cdp, "TimeTravel.whyProgress", json_pack("{so}", "activity", json_text(activity)));
}

static json_t *read_question(const struct cdp *cdp, const json_t *params, struct error *error)
{
    const json_t *failure = json_object_get(params, "failure");
    const json_t *frame = json_object_get(params, "frame");
    const char *text = string_member(params, "point");
    const char *expression = string_member(params, "expression");
    if ((failure && (!json_is_integer(failure) || json_integer_value(failure) < 0)) ||
        (frame && (!json_is_integer(frame) || json_integer_value(frame) < 0))) {
        fail_as(error, ERROR_INVALID, "a failure and a frame are whole numbers, from 0");
        return NULL;
    }
    if (failure)
        return why_question_of_failure((size_t)json_integer_value(failure));
    size_t index = (size_t)json_integer_value(frame);
    if (!text)
        return why_question_of_present(cdp->debugger, index, expression);
    struct point point;
    return point_parse(text, &point, error) ? why_question_of_value(point, index, expression)
                                            : NULL;
}

void cdp_ask_why(struct cdp *cdp, const json_t *params)
{
    struct error error;
    json_t *question = read_question(cdp, params, &error);
    if (!question) {
        cdp_refuse(cdp, CDP_BAD_PARAMETERS, error.text);
        return;
    }
    struct job_waiter waiter = {.client = cdp,
                                .request = json_integer(cdp->request.id),
                                .on_progress = tell_progress,
                                .on_end = cdp_end_wait};
    jobs_ask_why(cdp->jobs, cdp->debugger, question, waiter);
}

void cdp_cancel_why(struct cdp *cdp, const json_t *params)
{
    job_queue_withdraw(cdp->jobs->why, cdp);
    cdp_reply_empty(cdp, params);
}

// A console shows a string on one line, so the chain is an entry. `node inspect` shows no entries,
// and gets the chain as the value.
static void end_command(const struct job_waiter *waiter, const void *answer,
                        const struct error *error)
{
    struct cdp *cdp = waiter->client;
    struct console_command command = {.has_failed = !answer,
                                      .text = answer ? why_answer_text(cdp->debugger, answer)
                                                     : copy_text(error->text)};
    if (answer && flag_member(waiter->request, "showsEntries")) {
        cdp_console_note(cdp, "info", command.text);
        free(command.text);
        command.text = NULL;
    }
    cdp_reply_to(cdp, json_integer_value(json_object_get(waiter->request, "id")),
                 cdp_command_result(&command));
    free(command.text);
}

void cdp_run_why_command(struct cdp *cdp, const struct console_command *command)
{
    const char *group = string_member(cdp->request.params, "objectGroup");
    struct job_waiter waiter = {.client = cdp,
                                .request = json_pack("{sI sb}", "id", cdp->request.id,
                                                     "showsEntries", text_is(group, "console")),
                                .on_end = end_command};
    json_t *question =
        why_question_of_present(cdp->debugger, command->frame.index, command->argument);
    jobs_ask_why(cdp->jobs, cdp->debugger, question, waiter);
}

void cdp_announce_why(void *context, struct frame_id frame, const char *expression)
{
    struct cdp *cdp = context;
    if (cdp->has_time_travel)
        cdp_emit(cdp, "TimeTravel.whyAsked",
                 why_question_of_present(cdp->debugger, frame.index, expression));
}
