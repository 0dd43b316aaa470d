// The places where test runners give their verdicts. An error that a test expects never gets there.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The three in the middle are JavaScript, to be evaluated at that statement.
struct probe {
    const char *script;    // a part of its name
    const char *statement; // its first text in the script
    const char *failed;    // without side effects
    const char *error;
    const char *titles; // of the test and its groups, outermost first; or null if it is no test
    bool retries;       // the test gets another attempt
};

extern const struct probe probes[];
extern const size_t probe_count;
