#include "replayer/redact/survey.h"

#include "replayer/redact/streams.h"
#include "store/copy.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char unreadable_tls[] = "it read TLS that reprise cannot look into";
static const char lost_parcel[] =
    "it unpacked a secret from data that it had decoded in some way of its own";

static struct secret_search *search_for(const struct survey *survey, bool is_echo)
{
    return is_echo ? survey->given_out : survey->taken_in;
}

// A bundle may have its sources only in an inline source map. The scrubber later finds such a
// secret in its base64.
static void search_inline_maps(struct secret_search *search, struct content content)
{
    static const char mark[] = "sourceMappingURL=data:application/json;";
    enum { LONGEST_PARAMETERS = 32 };
    const uint8_t *end = content.data + content.size;
    for (const uint8_t *at = content.data;;) {
        at = memmem(at, (size_t)(end - at), mark, strlen(mark));
        if (!at)
            return;
        at += strlen(mark);
        const uint8_t *start = memchr(at, ',', MIN((size_t)(end - at), LONGEST_PARAMETERS));
        if (!start)
            continue;
        for (at = ++start; at < end && (isalnum(*at) || *at == '+' || *at == '/' || *at == '=');)
            at++;
        int digits = (int)(at - start) / 4 * 4;
        uint8_t *map = allocate((size_t)digits);
        int size = EVP_DecodeBlock(map, start, digits);
        char *path = format_text("%s.map", content.path ?: "an inline source");
        if (size > 0)
            secret_search_content(search, path, map, (size_t)size);
        free(path);
        free(map);
    }
}

static void search_content(void *context, struct content content, bool is_echo)
{
    struct survey *survey = context;
    secret_search_content(search_for(survey, is_echo), content.path, content.data, content.size);
    search_inline_maps(search_for(survey, is_echo), content);
    if (!is_echo)
        parcels_find(&survey->parcels, content.process, content.data, content.size);
}

static void search_headers(void *context, int process, struct buffer block, struct buffer text,
                           bool is_echo)
{
    (void)process, (void)block;
    struct survey *survey = context;
    survey->has_layers = true;
    secret_search_content(search_for(survey, is_echo), NULL, text.data, text.size);
}

static void note_unreadable(void *context, int process, uint64_t sequence)
{
    struct survey *survey = context;
    survey->has_layers = true;
    if (sequence < survey->cuts[process].sequence)
        survey->cuts[process] = (struct cut){.sequence = sequence, .reason = unreadable_tls};
}

static void search_parcel(void *context, const uint8_t *text, size_t size)
{
    secret_search_content(((struct survey *)context)->taken_in, NULL, text, size);
}

static bool search_streams(struct survey *survey, bool skips_files, struct error *error)
{
    for (size_t id = 0; id <= reader_run(survey->original)->processes.count; id++)
        if (!survey->cuts[id].reason || survey->cuts[id].reason == unreadable_tls)
            survey->cuts[id] = (struct cut){.sequence = WHOLE_TAPE};
    struct stream_visitor visitor = {.context = survey,
                                     .content = search_content,
                                     .headers = search_headers,
                                     .unreadable = note_unreadable,
                                     .skips_files = skips_files};
    return streams_read(survey->original, &survey->echoes, &survey->keys, visitor, error);
}

// A tracer looks for the secrets that the run gave out among the bytes that it took in.
struct tracer {
    struct survey *survey;
    struct scrubber *scrubber;
    struct buffer copy;
};

static void trace_bytes(void *context, const uint8_t *data, size_t size)
{
    struct tracer *tracer = context;
    tracer->copy.size = 0;
    buffer_append(&tracer->copy, data, size);
    scrub_noting(tracer->scrubber, tracer->copy.data, size, tracer->survey->came_in.items);
}

static void trace_content(void *tracer, struct content content, bool is_echo)
{
    if (!is_echo)
        trace_bytes(tracer, content.data, content.size);
}

static void trace_texts(struct tracer *tracer, const text_list *texts)
{
    ARRAY_EACH (text, texts)
        trace_bytes(tracer, (const uint8_t *)*text, strlen(*text));
}

// A secret that the run wrote counts only if it also came in. A token that a test made for its own
// server is made again by any replay, and replacing it would only cause a divergence. But a header
// that was written may be the only sign that some input is a secret.
static bool trace_given_out(struct survey *survey, bool sees_more, struct error *error)
{
    const secret_list *given = secret_search_found(survey->given_out);
    struct tracer tracer = {.survey = survey};
    if (!given->count || (!sees_more && given->count == survey->came_in.count))
        return true;
    while (survey->came_in.count < given->count)
        ARRAY_PUSH(&survey->came_in, false);
    tracer.scrubber = scrubber_create(given, WITH_STAND_INS);
    const struct run *run = reader_run(survey->original);
    trace_texts(&tracer, &run->command);
    ARRAY_EACH (process, &run->processes) {
        trace_texts(&tracer, &process->argv);
        trace_texts(&tracer, &process->environment);
    }
    struct stream_visitor visitor = {.context = &tracer, .content = trace_content};
    bool fine = streams_read(survey->original, &survey->echoes, &survey->keys, visitor, error) &&
                parcels_open(&survey->parcels, 0, trace_bytes, &tracer, error);
    scrubber_free(tracer.scrubber);
    free(tracer.copy.data);
    return fine;
}

static bool gather_secrets(struct survey *survey, struct error *error)
{
    secret_list_free(&survey->secrets);
    const secret_list *given = secret_search_found(survey->given_out);
    ARRAY_EACH (secret, secret_search_found(survey->taken_in))
        ARRAY_PUSH(&survey->secrets, secret_copy(secret));
    for (size_t i = 0; i < survey->came_in.count; i++) {
        if (!survey->came_in.items[i])
            continue;
        // What a test sends only to its own server is likely to be a fixture.
        struct secret secret = secret_copy(&given->items[i]);
        secret.is_suspect |= i >= survey->was_sent.count || !survey->was_sent.items[i];
        ARRAY_PUSH(&survey->secrets, secret);
    }
    secret_list_free(&survey->excepted);
    ARRAY_EACH (secret, &survey->secrets)
        if (text_list_has(&survey->options->except, secret->name))
            ARRAY_PUSH(&survey->excepted, secret_copy(secret));
    secrets_drop_named(&survey->secrets, &survey->options->except);
    return secret_search_is_whole(survey->taken_in, reader_path(survey->original), error);
}

bool survey_open(struct survey *survey, struct reader *original,
                 const struct secret_options *options, struct error *error)
{
    const struct run *run = reader_run(original);
    *survey =
        (struct survey){.original = original,
                        .options = options,

                        .cuts = allocate((run->processes.count + 1) * sizeof(struct cut)),
                        .original_ends = allocate((run->processes.count + 1) * sizeof(uint64_t)),
                        .taken_in = secret_search_begin(options, &run->command),
                        .given_out = secret_search_begin(options, &(text_list){0})};
    ARRAY_EACH (process, &run->processes)
        secret_search_process(survey->taken_in, process);
    return echoes_find(original, &survey->echoes, error) && search_streams(survey, false, error) &&
           parcels_open(&survey->parcels, 0, search_parcel, survey, error) &&
           trace_given_out(survey, false, error) && gather_secrets(survey, error) &&
           layers_survey(survey, &survey->layer_count, error);
}

struct needle {
    struct buffer bytes;
    bool is_found;
};

static void seek_in_echo(void *context, struct content content, bool is_echo)
{
    enum { SIGNIFICANT_SIZE = 32 };
    struct needle *needle = context;
    needle->is_found |= is_echo && memmem(content.data, content.size, needle->bytes.data,
                                          MIN(needle->bytes.size, SIGNIFICANT_SIZE));
}

// The program has unpacked the old bytes of a parcel that was to be replaced. Unless it packed them
// itself, they are on its tape in an encoding that we do not know, so the process is left out.
static bool note_unreplaced(struct survey *survey, int process, size_t parcel, struct error *error)
{
    struct needle needle = {.bytes = survey->parcels.list.items[parcel].packed.bytes};
    struct stream_visitor visitor = {.context = &needle, .content = seek_in_echo};
    if (!survey->cuts[process].sequence)
        return true;
    if (!streams_read(survey->original, &survey->echoes, &survey->keys, visitor, error))
        return false;
    if (needle.is_found)
        survey->parcels.list.items[parcel].is_own = true;
    else
        survey->cuts[process] = (struct cut){.reason = lost_parcel};
    return true;
}

static bool learn_from_trial(struct survey *survey, int process, struct trial *trial,
                             bool is_original, struct error *error)
{
    ARRAY_EACH (key, &trial->keys) {
        if (hash_map_find(&survey->keys_seen, key, sizeof *key))
            continue;
        hash_map_set(&survey->keys_seen, key, sizeof *key, true);
        ARRAY_PUSH(&survey->keys, *key);
    }
    const secret_list *given = secret_search_found(survey->given_out);
    while (survey->was_sent.count < given->count)
        ARRAY_PUSH(&survey->was_sent, false);
    ARRAY_EACH (request, &trial->requests)
        secret_search_content(survey->given_out, NULL, trial->bytes.data + request->offset,
                              request->size);
    while (survey->was_sent.count < given->count)
        ARRAY_PUSH(&survey->was_sent, true);
    bool fine = true;
    ARRAY_EACH (packed, &trial->unpacked) {
        size_t index = parcels_add(&survey->parcels, process, *packed);
        const struct parcel *parcel = &survey->parcels.list.items[index];
        if (fine && !is_original && parcel->is_replaced && !parcel->is_own)
            fine = note_unreplaced(survey, process, index, error);
    }
    trial->unpacked.count = 0;
    return fine;
}

struct survey_counts {
    size_t keys, parcels, secrets, layers;
};

static struct survey_counts counts_of(const struct survey *survey)
{
    return (struct survey_counts){.keys = survey->keys.count,
                                  .parcels = survey->parcels.list.count,
                                  .secrets = survey->secrets.count,
                                  .layers = survey->layer_count};
}

// Searches whatever the survey has gained since `before`.
static bool catch_up(struct survey *survey, struct survey_counts before, bool trusts_less,
                     bool *has_grown, struct error *error)
{
    bool has_new_keys = survey->keys.count > before.keys;
    survey->has_layers |= has_new_keys;
    if (((has_new_keys || trusts_less) && !search_streams(survey, !trusts_less, error)) ||
        !parcels_open(&survey->parcels, before.parcels, search_parcel, survey, error))
        return false;
    bool sees_more = has_new_keys || trusts_less || survey->parcels.list.count > before.parcels;
    if (!trace_given_out(survey, sees_more, error) || !gather_secrets(survey, error))
        return false;
    if ((sees_more || survey->secrets.count > before.secrets) &&
        !layers_survey(survey, &survey->layer_count, error))
        return false;
    *has_grown = survey->secrets.count > before.secrets || survey->layer_count > before.layers;
    return true;
}

bool survey_learn(struct survey *survey, struct trial *trials, bool *has_grown, struct error *error)
{
    struct survey_counts before = counts_of(survey);
    for (size_t id = 1; id <= reader_run(survey->original)->processes.count; id++)
        if (!learn_from_trial(survey, (int)id, &trials[id], false, error))
            return false;
    return catch_up(survey, before, false, has_grown, error);
}

static bool learn_from_original(struct survey *survey, int process, struct error *error)
{
    struct trial trial;
    bool fine = trial_run(survey->original, process, &survey->echoes, 0, &trial, error) &&
                learn_from_trial(survey, process, &trial, true, error);
    survey->original_ends[process] = trial.tape_end ?: 1;
    trial_free(&trial);
    return fine;
}

bool survey_finish(struct survey *survey, struct trial *trials, bool *has_grown,
                   struct error *error)
{
    struct survey_counts before = counts_of(survey);
    for (size_t id = 1; id <= reader_run(survey->original)->processes.count; id++)
        if (trials[id].divergence && !survey->original_ends[id] &&
            !learn_from_original(survey, (int)id, error))
            return false;
    // This repeats, because a distrusted echo may be TLS that cannot be read, and that cut
    // distrusts more.
    *has_grown = false;
    for (bool trusts_less = true, grew; trusts_less; before = counts_of(survey)) {
        trusts_less = relays_distrust(survey, trials);
        if (!catch_up(survey, before, trusts_less, &grew, error))
            return false;
        *has_grown |= grew;
    }
    relays_distrust(survey, trials);
    return true;
}

bool survey_has_lost_process(const struct survey *survey)
{
    for (size_t id = 1; id <= reader_run(survey->original)->processes.count; id++)
        if (survey->cuts[id].reason == lost_parcel)
            return true;
    return false;
}

void survey_close(struct survey *survey)
{
    layers_free(survey);
    free(survey->records.items);
    free(survey->blocks.items);
    free(survey->fragments.items);
    free(survey->keys.items);
    hash_map_free(&survey->keys_seen);
    parcels_free(&survey->parcels);
    free(survey->came_in.items);
    free(survey->was_sent.items);
    secret_search_free(survey->taken_in);
    secret_search_free(survey->given_out);
    free(survey->cuts);
    free(survey->original_ends);
    secret_list_free(&survey->secrets);
    secret_list_free(&survey->excepted);
    echoes_free(&survey->echoes);
}
