// The query `network`: the HTTP exchanges of a run, as a list, one by one, or as a HAR file.
#include "base/regex.h"
#include "base/threads.h"
#include "server/queries/exchange_json.h"
#include "server/queries/exchange_text.h"
#include "server/queries/har.h"
#include "store/input_file.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LARGEST_LISTED_BODY = 64 << 10, FIRST_ERROR_STATUS = 400 };

struct filter {
    int process, ordinal;      // of the one exchange that was asked for, or 0
    struct regex *pattern;     // or NULL
    const char *side, *status; // or NULL
    bool wants_failed;
};

// Arguments

static int take_number(const char **text)
{
    char *end;
    long number = **text >= '1' && **text <= '9' ? strtol(*text, &end, 10) : 0;
    if (!number || number > INT_MAX)
        return 0;
    *text = end;
    return (int)number;
}

static bool parse_id(const char *text, struct filter *filter)
{
    filter->process = strchr(text, ':') ? take_number(&text) : 1;
    text += *text == ':';
    filter->ordinal = take_number(&text);
    return filter->process && filter->ordinal && !*text;
}

static bool check_id(const char *option, const char *text, struct error *error)
{
    (void)option;
    return parse_id(text, &(struct filter){0}) ||
           fail_as(error, ERROR_INVALID,
                   "\"%s\" is no exchange; give one from the list's first column, such as 3 or 2:1",
                   text);
}

static bool check_side(const char *option, const char *text, struct error *error)
{
    return text_is(text, "client") || text_is(text, "server") ||
           fail_as(error, ERROR_INVALID, "%s takes client or server", option);
}

static bool check_status(const char *option, const char *text, struct error *error)
{
    return (strlen(text) == 3 && strspn(text, "0123456789x") == 3) ||
           fail_as(error, ERROR_INVALID, "%s takes a status such as 404 or 5xx", option);
}

static bool check_pattern(const char *option, const char *text, struct error *error)
{
    struct regex *pattern = regex_compile(text, error);
    regex_free(pattern);
    return pattern || fail_context(error, "%s", option);
}

// The filter

static bool has_status(const struct http_exchange *exchange, const char *wanted)
{
    char status[16];
    snprintf(status, sizeof status, "%03d", exchange->status);
    for (size_t i = 0; wanted[i]; i++)
        if (wanted[i] != 'x' && wanted[i] != status[i])
            return false;
    return exchange->status;
}

static bool matches(const struct regex *pattern, const struct http_exchange *exchange)
{
    json_t *line = json_take_text(format_text("%s %s", exchange->method, exchange->url));
    bool is_match = regex_matches(pattern, json_string_value(line));
    json_decref(line);
    return is_match;
}

static bool passes(const struct filter *filter, const struct http_exchange *exchange)
{
    return (!filter->ordinal || filter->ordinal == exchange->ordinal) &&
           (!filter->side || exchange->is_server == text_is(filter->side, "server")) &&
           (!filter->status || has_status(exchange, filter->status)) &&
           (!filter->wants_failed || exchange->failure || exchange->status >= FIRST_ERROR_STATUS) &&
           (!filter->pattern || matches(filter->pattern, exchange));
}

// The answer

// The archive has the run's secrets, so it lets in nobody whom the recording keeps out. An
// encrypted recording may well be readable by all.
static bool share_permissions(const struct reader *reader, FILE *file, struct error *error)
{
    struct stat recording, archive;
    if (stat(reader_path(reader), &recording) != 0 || fstat(fileno(file), &archive) != 0 ||
        !S_ISREG(archive.st_mode) || input_file_is_encrypted(reader_path(reader)))
        return true;
    mode_t allowed = recording.st_gid == archive.st_gid ? DEFFILEMODE : S_IRUSR | S_IWUSR;
    return fchmod(fileno(file), recording.st_mode & allowed) == 0 ||
           fail_errno(error, "cannot set the permissions of the HAR file");
}

static void emit(const struct query_request *request, const struct filter *filter,
                 const struct http_exchange *exchange, const char *test)
{
    json_t *item =
        exchange_json(exchange, filter->ordinal ? NETWORK_LARGEST_BODY : LARGEST_LISTED_BODY);
    test_filter_label(&request->tests, item, test);
    query_emit(request, item);
}

// Gives the number of exchanges that passed the filter.
static size_t give_exchanges(const struct query_request *request, const struct filter *filter,
                             const struct http_exchanges *exchanges)
{
    struct har har = {.file = request->output, .epoch_ms = exchanges->epoch_ms};
    size_t count = 0;
    if (har.file)
        har_begin(&har);
    ARRAY_EACH (exchange, &exchanges->list) {
        const char *test;
        if (thread_is_interrupted())
            break;
        if (!passes(filter, exchange) ||
            !test_filter_passes(&request->tests, exchange->call.point, exchange->attempt, &test))
            continue;
        count++;
        if (har.file)
            har_add(&har, exchange, test);
        if (!har.file || flag_member(request->arguments, "json"))
            emit(request, filter, exchange, test);
    }
    if (har.file)
        har_end(&har);
    return count;
}

static bool answer_with(struct query_request *request, const struct filter *filter,
                        const struct http_exchanges *exchanges, struct error *error)
{
    const struct query_scope *scope = &request->scope;
    query_scope_progress(scope, NULL);
    if (request->output && !share_permissions(scope->reader, request->output, error))
        return false;
    size_t count = give_exchanges(request, filter, exchanges), all = exchanges->list.count;
    ARRAY_EACH (note, &exchanges->notes)
        query_scope_note(scope, "%s", *note);
    if (filter->ordinal && (size_t)filter->ordinal > all)
        return fail_as(error, ERROR_INVALID, "there is no exchange %s; process %d has %zu",
                       string_member(request->arguments, "id"), filter->process, all);
    if (!all)
        query_scope_note(scope, "no HTTP exchange was found");
    else if (!count)
        query_scope_note(scope, "there are exchanges (%zu), but none is among those asked for",
                         all);
    if (request->output)
        query_scope_note(scope, "wrote %zu exchange%s to %s, with any secrets that they had", count,
                         count == 1 ? "" : "s", string_member(request->arguments, "har"));
    return true;
}

static json_t *answer_network(struct query_request *request, struct error *error)
{
    const json_t *arguments = request->arguments;
    struct selection selection = query_selection(request);
    struct filter filter = {.side = string_member(arguments, "side"),
                            .status = string_member(arguments, "status"),
                            .wants_failed = flag_member(arguments, "failed")};
    if (string_member(arguments, "id") && parse_id(string_member(arguments, "id"), &filter)) {
        selection.process = filter.process;
        selection.worker = 0;
    }
    if (string_member(arguments, "grep"))
        filter.pattern = regex_compile(string_member(arguments, "grep"), error);
    struct http_exchanges exchanges = {0};
    bool fine =
        test_filter_open(&request->tests, &request->scope, selection.test, TESTS_IF_RECORDED,
                         error) &&
        (selection.process || test_filter_process(&request->tests, &selection.process, error)) &&
        query_select_threads(&request->scope, selection, error) &&
        http_exchanges_list(&request->scope, thread_interrupt(), &exchanges, error) &&
        answer_with(request, &filter, &exchanges, error);
    http_exchanges_free(&exchanges);
    regex_free(filter.pattern);
    return fine ? json_null() : NULL;
}

static void print_exchange(const struct query_request *request, const json_t *item, FILE *file)
{
    if (string_member(request->arguments, "id"))
        exchange_print_whole(request, item, file);
    else
        exchange_print_line(request, item, file);
}

static const struct query_parameter parameters[] = {
    {.name = "id",
     .is_positional = true,
     .help = "one exchange to show in full, from the list's first column",
     .check = check_id},
    {.name = "failed",
     .type = PARAMETER_FLAG,
     .help = "only those with no whole response, or a status from 400 up"},
    {.name = "grep",
     .value_name = "REGEX",
     .help = "only those whose method and URL match, as in 'POST .*/orders'",
     .check = check_pattern},
    {.name = "status",
     .value_name = "N",
     .help = "only these, as in 404 or 5xx",
     .check = check_status},
    {.name = "side",
     .value_name = "SIDE",
     .help = "only the client's or the server's: client or server",
     .check = check_side},
    TEST_PARAMETER("only in this test"),
    {.name = "har",
     .type = PARAMETER_OUTPUT,
     .value_name = "OUT",
     .help = "write them to a HAR file, which holds the run's secrets"},
    JSON_PARAMETER("print a line of JSON for each, with its headers and bodies"),
    ALL_THREADS_PARAMETERS,
    {0},
};

const struct query network_query = {
    .name = "network",
    .summary = "list the HTTP requests that were made or served",
    .usage = "FILE [ID] [--failed] [--grep REGEX] [--har OUT] [OPTIONS]",
    .description =
        "Lists each HTTP exchange with its id, its side, its status, its time, and your call that "
        "made or\n"
        "took it. With an ID, it shows that one with its headers and bodies.",
    .example = "checkout.reprise --failed",
    .takes = "a recording, and perhaps the id of an exchange",
    .parameters = parameters,
    .replays = QUERY_REPLAYS_BRIEFLY,
    .is_streamed = true,
    .answer = answer_network,
    .print = print_exchange,
};
