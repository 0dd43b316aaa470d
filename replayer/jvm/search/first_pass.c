#include "base/clock.h"
#include "base/threads.h"
#include "replayer/jvm/search/past.h"

#include <stdlib.h>
#include <sys/eventfd.h>

enum { MOST_CHECKPOINTS = 64, MOST_NEWS_BYTES = 512 << 20 };

// For each move. Where memory is short, a new checkpoint may be the next to go.
enum { MOST_REFILLS = 12 };

// Measuring takes at most a fifth of the time, unless there is no room to spare.
enum { REST_PER_MEASURE = 4 };

struct tender {
    struct past *past;
    int64_t next_measure_ms;
};

static void keep_within_budget(struct tender *tender)
{
    struct past *past = tender->past;
    int64_t began = steady_ms();
    if (began < tender->next_measure_ms)
        return;
    uint64_t used = process_table_memory();
    tender->next_measure_ms =
        used > past->tending.memory ? 0 : began + (steady_ms() - began) * (REST_PER_MEASURE + 1);
    pthread_mutex_lock(&past->lock);
    past->most_checkpoints = process_table_affordable(past->checkpoints.count, MOST_CHECKPOINTS,
                                                      used, past->tending.memory);
    thin_out(past);
    pthread_mutex_unlock(&past->lock);
}

static void hear_news(void *context, struct message response, const void *data)
{
    struct past *past = context;
    pthread_mutex_lock(&past->lock);
    if (past->news.size + response.size < MOST_NEWS_BYTES) {
        buffer_append(&past->news, &response, sizeof response);
        buffer_append(&past->news, data, response.size + 1);
    }
    pthread_mutex_unlock(&past->lock);
}

static void make_first_pass(struct tender *tender)
{
    struct past *past = tender->past;
    struct error error;
    struct checkpoint runner = runner_for(past, past->start, past->closing, &error);
    for (bool fine = runner.replica, goes_on = true; goes_on;) {
        fine = fine &&
               (is_at_end(runner.replica) ||
                run_leg(past, &runner,
                        (struct message){.type = JVM_REQUEST_NARRATE,
                                         .run = {.until = END_OF_TIME, .milliseconds = LEG_MS}},
                        (struct observer){hear_news, past}, &error));
        goes_on = fine && !is_at_end(runner.replica);
        pthread_mutex_lock(&past->lock);
        past->passed = goes_on ? runner.event : END_OF_TIME;
        past->trouble = fine ? NULL : copy_text(error.text);
        bool is_used = past->users;
        pthread_mutex_unlock(&past->lock);
        if (is_used)
            past->tending.nudge(past->tending.context);
        keep_within_budget(tender);
    }
    replica_free(runner.replica);
}

// The nearest gap behind the present that is longer than its distance from there.
static bool find_gap(const struct past *past, uint64_t *from, struct message *request)
{
    const struct checkpoint *first = past->checkpoints.items;
    for (const struct checkpoint *end = first + past->checkpoints.count - 1; end > first; end--) {
        int64_t length = end->ms - end[-1].ms;
        if (end->event > past->present.event || end->event - end[-1].event < 2 ||
            length <= NEAR_MS || length <= present_ms(past) - end->ms)
            continue;
        *from = end[-1].event;
        *request = (struct message){
            .type = JVM_REQUEST_RUN,
            .run = {.until = end->event - 1, .milliseconds = (uint64_t)length / 2}};
        return true;
    }
    return false;
}

static void *tend(void *context)
{
    struct past *past = context;
    struct tender tender = {past};
    unsigned moves = 0, refills = 0;
    make_first_pass(&tender);
    pthread_mutex_lock(&past->lock);
    while (past->users) {
        uint64_t from;
        struct message request;
        refills = moves == past->moves ? refills : 0;
        moves = past->moves;
        if (refills >= MOST_REFILLS || !find_gap(past, &from, &request)) {
            pthread_cond_wait(&past->changed, &past->lock);
            continue;
        }
        refills++;
        pthread_mutex_unlock(&past->lock);
        struct error ignored; // a move meets it again
        struct checkpoint runner = runner_for(past, from, past->closing, &ignored);
        if (runner.replica)
            run_leg(past, &runner, request, (struct observer){0}, &ignored);
        replica_free(runner.replica);
        keep_within_budget(&tender);
        pthread_mutex_lock(&past->lock);
    }
    pthread_mutex_unlock(&past->lock);
    return NULL;
}

void history_tend(struct history *history, struct tending tending)
{
    struct past *past = history->past;
    past->tending = tending;
    past->closing = eventfd(0, EFD_CLOEXEC);
    past->passed = past->start;
    past->tender = start_thread(tend, past);
}

bool history_take_news(struct history *history, struct observer observer)
{
    struct past *past = history->past;
    struct buffer fresh = {0};
    pthread_mutex_lock(&past->lock);
    bool is_over = past->passed == END_OF_TIME;
    if (past->news.size > history->news_taken)
        buffer_append(&fresh, past->news.data + history->news_taken,
                      past->news.size - history->news_taken);
    history->news_taken = past->news.size;
    pthread_mutex_unlock(&past->lock);
    struct message response;
    for (size_t at = 0; at < fresh.size; at += sizeof response + response.size + 1) {
        memcpy(&response, fresh.data + at, sizeof response);
        observer.handle(observer.context, response, fresh.data + at + sizeof response);
    }
    free(fresh.data);
    return is_over;
}

const char *history_trouble(const struct history *history)
{
    pthread_mutex_lock(&history->past->lock);
    const char *trouble = history->past->trouble;
    pthread_mutex_unlock(&history->past->lock);
    return trouble;
}
