// The library's limits that have no option. docs/library.md states them.
#pragma once

enum {
    SHORTEST_TOKEN = 16, // Guesses are not slowed down, so the token must be long.
    LONGEST_TOKEN = 256,
    SIGN_IN_SECONDS = 30 * 24 * 60 * 60,

    MOST_CONNECTIONS = 768, // These and their files must fit in the usual 1,024 descriptors.
    MOST_UPLOADS = 32,
    MOST_CHECKS = 4,     // Checking more uploads at once would slow the server's answers.
    LONGEST_LABEL = 200, // a project, a commit or a filter

    CHECK_SECONDS = 10 * 60,  // for reading all of an upload
    SEARCH_SECONDS = 30 * 60, // for finding what failed in it

    USUAL_PAGE = 50,
    LONGEST_PAGE = 500,

    // The index keeps this much of a run, and the recording has the rest.
    INDEXED_FAILURES = 100,
    INDEXED_WORDS = 32,
    INDEXED_TEXT = 500,
    LISTED_FAILURES = 3, // how many failures of each run a list shows
};
