// Finds a run's failures and secrets when a command first needs them. None of these fails: each
// gives what it could find, and leaves a note if that may not be all.
#pragma once

#include "replayer/queries/scope.h"
#include "replayer/redact/secrets.h"

// Makes sure that the run's failures are known. A run that passed and has no marks of its tests is
// searched only if `always`.
void findings_search_failures(const struct query_scope *scope, bool always);

// The same, but it makes no replay, so the failures may have no points.
void findings_list_failures(const struct query_scope *scope);

// Gives one of the run's failures a point, if it has none yet.
void findings_locate_failure(const struct query_scope *scope, const struct failure *failure);

// Gives the test's name and the message, to be freed. With `brief`, it has only the first line.
char *describe_failure(const struct failure *failure, bool brief);

// These give the path from that folder, or from the one that the run started in. They give all of
// it if it is not below that.
const char *path_from_folder(const char *folder, const char *path);
const char *path_from_run(const struct run *run, const char *path);

// Gives a text such as "lib/cart.js:12", to be freed. The line is left out if it is 0.
char *describe_file_and_line(const struct run *run, const char *file, int line);

enum { NO_TIME_LIMIT = -1 };

// Looks at the data that the run read for `limit_ms` at most.
secret_list findings_secrets(const struct query_scope *scope, int64_t limit_ms);

// Does what reader_reopen() does, and gives the new reader the failures that have been found.
struct reader *findings_reopen(const struct reader *reader, struct error *error);

// Puts stars for the secrets in the run's texts, which are then only good for printing.
void mask_secrets(struct reader *reader, const secret_list *secrets);
