// Answers questions of one kind on a thread of its own, so that the server goes on serving. A
// *job* is one question with its answer. Clients that ask the same share it, and it is cancelled
// when the last of them has withdrawn. The latest answers are kept, and errors are not.
//
// Call every function on the server's main thread, and job_queue_settle() after each wake. The
// thread starts with the first question, and has a reader and a cache of its own.
#pragma once

#include "replayer/queries/scope.h"

struct cancel;
struct job_queue;
struct timeline;

// What a job has to work with, on the queue's thread.
struct job_context {
    struct query_scope scope;
    struct cancel *cancel; // which is the thread's interrupt too
};

struct job_kind {
    // Gives NULL on failure.
    void *(*answer)(struct job_context *context, const json_t *question, struct error *error);
    void (*free_answer)(void *answer);
    size_t most_kept;
};

struct job_waiter {
    void *client;
    json_t *request; // or NULL; the queue releases it

    void (*on_progress)(void *client, const char *activity); // may be NULL

    // This is called exactly once, with either an answer or an error. It must not call the queue.
    // The answer lasts until `most_kept` others have been asked for.
    void (*on_end)(const struct job_waiter *waiter, const void *answer, const struct error *error);
};

struct job_queue_options {
    const struct reader *reader;
    uint64_t memory;
    void (*wake)(void *context); // from the queue's thread
    void *context;
};

struct job_queue *job_queue_open(const struct job_kind *kind, struct job_queue_options options);
void job_queue_close(struct job_queue *queue); // all waiters must have withdrawn

// It takes `question`. If `timeline` is not NULL, the job may start from its checkpoints. An answer
// that is known is given before this returns.
void job_queue_ask(struct job_queue *queue, json_t *question, struct timeline *timeline,
                   struct job_waiter waiter);

// Ends each of the client's waits with ERROR_INTERRUPTED.
void job_queue_withdraw(struct job_queue *queue, const void *client);

// Tells the waiters of progress and of answers.
void job_queue_settle(struct job_queue *queue);
