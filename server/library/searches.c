#include "server/library/searches.h"

#include "base/json_text.h"
#include "base/memory.h"
#include "server/library/children.h"
#include "server/library/examine.h"
#include "server/library/quotas.h"

struct failure_search {
    struct library *library;
    char *path;
};

static void search_free(struct failure_search *search)
{
    free(search->path);
    free(search);
}

static void work(void *context)
{
    const struct failure_search *search = context;
    examine_failures(search->path, search->library->options->replay_memory);
}

static void on_end(void *context, const char *output, int signal)
{
    struct failure_search *search = context;
    struct library *library = search->library;
    struct error error;
    json_t *findings = examine_parse_report(output, signal, &error);
    if (!findings) {
        library->options->say("cannot find what failed in %s: %s", search->path, error.text);
        findings = json_pack("{sb so}", "searched", false, "trouble", json_text(error.text));
    }
    if (!index_set_findings(library->storage.index, library->last_searched, findings, &error))
        library->options->say("%s", error.text);
    json_decref(findings);
    search_free(search);
    library->searcher = NULL;
    searches_start_next(library);
}

void searches_start_next(struct library *library)
{
    if (library->searcher)
        return;
    struct error error;
    json_t *rows = index_next_unsearched(library->storage.index, library->last_searched, &error);
    const json_t *next = json_array_get(rows, 0);
    if (next) {
        struct failure_search *search = allocate(sizeof *search);
        *search =
            (struct failure_search){library, storage_path(&library->storage, text_at(next, "id"))};
        struct child_job job = {
            .work = work, .context = search, .seconds = SEARCH_SECONDS, .on_end = on_end};
        library->searcher = child_start(library, job, &error);
        if (library->searcher)
            library->last_searched = integer_at(next, "number");
        else
            search_free(search);
    }
    if (!rows || (next && !library->searcher))
        library->options->say("%s", error.text);
    json_decref(rows);
}
