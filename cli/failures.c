// Finds a run's failures for a command, with notes and progress on the terminal.
#include "cli/command.h"

void know_failures(struct reader *reader, bool always)
{
    struct query_scope scope = terminal_scope(reader);
    findings_search_failures(&scope, always);
}

void list_failures(struct reader *reader)
{
    struct query_scope scope = terminal_scope(reader);
    findings_list_failures(&scope);
}
