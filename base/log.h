// The debug log and run-time assertions, for code outside the agents.
//
// REPRISE_LOG names the topics to log, with commas between them, or is "all". Lines go to stderr.
// They never hold the recorded program's data, so a log can be attached to a bug report.
#pragma once

#include <stdbool.h>

bool log_is_on(const char *topic);
__attribute__((format(printf, 2, 3))) void log_line(const char *topic, const char *format, ...);

// The arguments are evaluated only if the topic is on.
#define LOG(topic, ...) (log_is_on(topic) ? log_line(topic, __VA_ARGS__) : (void)0)

__attribute__((noreturn)) void log_failed_assertion(const char *file, int line, const char *claim);

// Checks what reprise's own logic guarantees, in every build. What comes from a recording, a replay
// process or a client may be wrong, so it gets an error instead.
#define ASSERT(claim) ((claim) ? (void)0 : log_failed_assertion(__FILE__, __LINE__, #claim))
