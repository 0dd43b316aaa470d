// Counts the lines that a JVM ran. A replay reports where each method comes to each line, with the
// hits there, and this file chooses the method that stands for a line which several share.
#include "replayer/queries/coverage.h"

#include "base/urls.h"
#include "recorder/sources/source_maps.h"
#include "replayer/jvm/queries/queries.h"
#include "replayer/process/responses.h"
#include "replayer/queries/text_lines.h"

// To clear a breakpoint and set it again takes much longer than a hit, so only hot ones are
// cleared.
enum { ENOUGH_HITS = 100 };

struct chosen_source {
    char *url;
    json_t *text;
    text_line_list lines;
};

struct placed_site {
    struct jvm_site head;
    size_t source;
    uint32_t number;
};

struct counting {
    struct tally *tally;
    const struct query_scope *scope;
    int process;
    ARRAY(struct chosen_source) sources;
    struct hash_map by_path; // their indexes, or NOT_CHOSEN
    struct buffer files;     // as the agent takes them
    ARRAY(struct placed_site) sites;
    uint32_t site_count; // with those that have no place
};

#define NOT_CHOSEN SIZE_MAX

static size_t choose_source(struct counting *counting, const char *path)
{
    struct chosen_source source = {.url = path_to_url(path)};
    struct buffer file = {0};
    if (tally_wants(counting->tally, source.url, ROLE_USERS) &&
        recorded_sources_read(&counting->scope->recorded, counting->process, path, &file))
        source.text = source_text_of(&file);
    free(file.data);
    if (!source.text || !tally_offer_source(counting->tally, source.url, source.text)) {
        json_decref(source.text);
        free(source.url);
        return NOT_CHOSEN;
    }
    source.lines = text_lines_split(source.text);
    ARRAY_PUSH(&counting->sources, source);
    return counting->sources.count - 1;
}

static void meet_source(void *context, const char *path, const char *alias)
{
    struct counting *counting = context;
    if (!hash_map_find(&counting->by_path, path, strlen(path)))
        hash_map_set(&counting->by_path, path, strlen(path), choose_source(counting, path));
    if (*hash_map_find(&counting->by_path, path, strlen(path)) != NOT_CHOSEN)
        buffer_append(&counting->files, alias, strlen(alias) + 1);
}

// A compiler gives a block's closing brace the jump or the return that ends the block.
static bool has_statement(const struct chosen_source *source, int number)
{
    if (number < 1 || (size_t)number > source->lines.count)
        return false;
    struct text_line line = source->lines.items[number - 1];
    size_t skipped = strspn(line.start, " \t});");
    const char *rest = line.start + skipped;
    return skipped < line.size && !starts_with(rest, "//") && !starts_with(rest, "else {") &&
           !starts_with(rest, "finally {");
}

static void take_site(struct counting *counting, struct jvm_site head, const char *class_path)
{
    const char *path =
        jvm_sources_find_in(&counting->scope->recorded, counting->process, class_path);
    const size_t *source = path ? hash_map_find(&counting->by_path, path, strlen(path)) : NULL;
    uint32_t number = counting->site_count++;
    if (source && *source != NOT_CHOSEN &&
        has_statement(&counting->sources.items[*source], head.line))
        ARRAY_PUSH(&counting->sites,
                   (struct placed_site){.head = head, .source = *source, .number = number});
}

static void take_response(void *context, struct message response, const void *data)
{
    struct counting *counting = context;
    if (response.type == JVM_RESPONSE_SITE && counting->site_count < MOST_SITES)
        take_site(counting, RESPONSE_HEAD(struct jvm_site, data),
                  jvm_response_text(response, data, sizeof(struct jvm_site), 0));
    if (response.type == JVM_RESPONSE_HITS)
        tally_add(counting->tally, counting->process, 0, RESPONSE_HEAD(struct site_hits, data));
}

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

// A class file has no columns. So of the methods on one line, the first is taken to be the one
// that lies round the others.
static int compare_sites(const void *left, const void *right)
{
    const struct placed_site *a = left, *b = right;
    const int orders[] = {
        compare_numbers((int64_t)a->source, (int64_t)b->source),
        compare_numbers(a->head.line, b->head.line),
        compare_numbers(a->head.first_line, b->head.first_line),
        compare_numbers(b->head.last_line, a->head.last_line),
        compare_numbers(a->head.kind, b->head.kind),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return compare_numbers(a->number, b->number);
}

static void emit_lines(struct counting *counting)
{
    counted_line_list lines = {0};
    if (counting->sites.count)
        qsort(counting->sites.items, counting->sites.count, sizeof(struct placed_site),
              compare_sites);
    const struct placed_site *first = NULL;
    ARRAY_EACH (site, &counting->sites) {
        if (!first || first->source != site->source || first->head.line != site->head.line)
            first = site;
        if (site->head.method == first->head.method)
            ARRAY_PUSH(&lines,
                       (struct counted_line){.site = site->number,
                                             .url = counting->sources.items[site->source].url,
                                             .line = site->head.line});
    }
    tally_emit(counting->tally, &lines);
    free(lines.items);
}

// A JVM parks at `until`, where Node's replay ends.
static struct buffer describe_wishes(const struct counting *counting)
{
    const struct tally *tally = counting->tally;
    struct jvm_counting head = {.enough_hits = tally->options->is_exact ? 0 : ENOUGH_HITS,
                                .query_size = tally->query_size};
    struct count_query query = *tally->query;
    query.until = END_OF_TIME;
    struct buffer data = {0};
    buffer_append(&data, &head, sizeof head);
    buffer_append(&data, &query, sizeof query);
    buffer_append(&data, tally->query->edges, query.edge_count * sizeof *query.edges);
    buffer_append(&data, counting->files.data, counting->files.size);
    return data;
}

// A line that has had enough hits is counted again once a test has started or ended.
static uint64_t next_stop(const struct tally *tally, uint64_t event, size_t *edge)
{
    const struct count_query *query = tally->query;
    while (*edge < query->edge_count && query->edges[*edge] < event)
        ++*edge;
    bool has_edge = !tally->options->is_exact && *edge < query->edge_count;
    uint64_t last =
        has_edge && query->edges[*edge] < query->until ? query->edges[*edge] : query->until;
    return last == END_OF_TIME ? last : last + 1;
}

static bool run_to_end(struct counting *counting, struct replica *replica, struct error *error)
{
    struct buffer wishes = describe_wishes(counting);
    struct message request = {.type = JVM_REQUEST_COUNT, .size = (uint32_t)wishes.size};
    struct observer observer = {.handle = take_response, .context = counting};
    bool ok = true;
    for (size_t edge = 0; ok && !is_at_end(replica) &&
                          replica_status(replica).event <= counting->tally->query->until;
         request.size = 0) {
        request.run.until = next_stop(counting->tally, replica_status(replica).event, &edge);
        ok = jvm_request(replica, request, wishes.data, observer, error);
    }
    free(wishes.data);
    return ok;
}

static bool replay(struct counting *counting, const struct process *process, struct error *error)
{
    struct history *history = history_open(counting->scope->reader, process, error);
    struct replica *replica =
        history ? history_visit(history, (struct jvm_point){.event = history_start(history)}, error)
                : NULL;
    bool ok = replica && run_to_end(counting, replica, error);
    replica_free(replica);
    history_close(history);
    return ok;
}

static bool count_process(struct tally *tally, const struct query_scope *scope,
                          const struct process *process, struct error *error)
{
    struct counting counting = {.tally = tally, .scope = scope, .process = process->id};
    jvm_sources_each(&scope->recorded, meet_source, &counting);
    bool ok = !counting.sources.count || replay(&counting, process, error);
    if (ok)
        emit_lines(&counting);
    ARRAY_EACH (source, &counting.sources) {
        free(source->url);
        json_decref(source->text);
        free(source->lines.items);
    }
    free(counting.sources.items);
    free(counting.sites.items);
    free(counting.files.data);
    hash_map_free(&counting.by_path);
    return ok;
}

bool jvm_query_coverage(const struct query_scope *scope, const struct coverage_options *options,
                        struct error *error)
{
    struct tally tally;
    bool ok = tally_open(&tally, scope, options, error);
    ARRAY_EACH (process, &reader_run(scope->reader)->processes)
        if (ok && query_scope_has(scope, process, &jvm_runtime) && process->events &&
            !jvm_query_ops.is_tool(process))
            ok = count_process(&tally, scope, process, error);
    tally_close(&tally);
    return ok;
}
