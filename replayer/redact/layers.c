// Works out what must change in compressed and encrypted bytes so that their text has stand-ins.
// That goes from the inside out: parcels, then the headers of HTTP/2, and then the TLS records
// around both.
#include "replayer/redact/streams.h"
#include "replayer/redact/survey.h"

#include <stdlib.h>
#include <string.h>

struct layering {
    struct survey *survey;
    const struct scrubber *scrubber;
    struct swaps *swaps;
    struct buffer text; // the text that changes() last made
};

static struct buffer copy_of(struct buffer bytes)
{
    struct buffer copy = {0};
    buffer_append(&copy, bytes.data, bytes.size);
    return copy;
}

static bool changes(struct layering *layering, struct buffer text)
{
    layering->text.size = 0;
    buffer_append(&layering->text, text.data, text.size);
    swaps_apply(layering->swaps, layering->text.data, text.size);
    scrub(layering->scrubber, layering->text.data, text.size);
    return memcmp(layering->text.data, text.data, text.size) != 0;
}

static void swap_for_filler(struct swaps *swaps, const uint8_t *old, size_t size)
{
    uint8_t *filler = memset(allocate(size), 0xff, size);
    swaps_add(swaps, old, filler, size, false);
    free(filler);
}

static void note_headers(void *context, int process, struct buffer block, struct buffer text,
                         bool is_echo)
{
    struct layering *layering = context;
    if (is_echo || !changes(layering, text))
        return;
    ARRAY_PUSH(
        &layering->survey->blocks,
        (struct header_block){.bytes = copy_of(block), .text = copy_of(text), .process = process});
    swap_for_filler(layering->swaps, block.data, block.size);
}

static void note_record(void *context, struct tls_record *record)
{
    struct layering *layering = context;
    if (!changes(layering, record->text))
        return;
    ARRAY_PUSH(&layering->survey->records, *record);
    *record = (struct tls_record){0};
}

static void note_fragment(void *context, struct buffer bytes)
{
    struct layering *layering = context;
    ARRAY_PUSH(&layering->survey->fragments, copy_of(bytes));
}

void layers_free(struct survey *survey)
{
    ARRAY_EACH (record, &survey->records)
        tls_record_free(record);
    ARRAY_EACH (block, &survey->blocks) {
        free(block->bytes.data);
        free(block->text.data);
    }
    ARRAY_EACH (fragment, &survey->fragments)
        free(fragment->data);
    survey->records.count = survey->blocks.count = survey->fragments.count = 0;
}

// A frame may go on in a later record, so the records are looked at once all headers are known.
static bool find_in_streams(struct layering *layering, struct error *error)
{
    struct survey *survey = layering->survey;
    struct stream_visitor headers = {
        .context = layering, .headers = note_headers, .skips_files = true};
    struct stream_visitor records = {
        .context = layering, .record = note_record, .fragment = note_fragment, .skips_files = true};
    return streams_read(survey->original, &survey->echoes, &survey->keys, headers, error) &&
           streams_read(survey->original, &survey->echoes, &survey->keys, records, error);
}

bool layers_survey(struct survey *survey, size_t *count, struct error *error)
{
    struct scrubber *scrubber = scrubber_create(&survey->secrets, WITH_STAND_INS);
    struct layering layering = {.survey = survey, .scrubber = scrubber, .swaps = swaps_create()};
    layers_free(survey);
    parcels_add_swaps(&survey->parcels, scrubber, true, layering.swaps);
    bool fine = !survey->has_layers || find_in_streams(&layering, error);
    *count = survey->records.count + survey->blocks.count + survey->fragments.count;
    ARRAY_EACH (parcel, &survey->parcels.list)
        *count += parcel->may_hold_secrets;
    free(layering.text.data);
    swaps_free(layering.swaps);
    scrubber_free(scrubber);
    return fine;
}

// Seals the changed text into a record. A program may read the header apart from the body, so only
// the body is swapped.
static void swap_record(struct layering *layering, const struct tls_record *record)
{
    uint8_t *sealed = allocate(record->bytes.size);
    tls_seal(record, layering->text.data, sealed);
    swaps_add(layering->swaps, record->bytes.data + TLS_HEADER_SIZE, sealed + TLS_HEADER_SIZE,
              record->bytes.size - TLS_HEADER_SIZE, false);
    free(sealed);
}

struct swaps *layers_swaps(struct survey *survey, const struct scrubber *scrubber)
{
    struct layering layering = {.survey = survey, .scrubber = scrubber, .swaps = swaps_create()};
    parcels_add_swaps(&survey->parcels, scrubber, false, layering.swaps);
    // HTTP/2 headers are overwritten, because a stand-in has another length in their Huffman code,
    // and a frame must keep its size.
    ARRAY_EACH (block, &survey->blocks)
        if (changes(&layering, block->text))
            swap_for_filler(layering.swaps, block->bytes.data, block->bytes.size);
    ARRAY_EACH (record, &survey->records)
        if (changes(&layering, record->text))
            swap_record(&layering, record);
    // The program never got the end of these records, but anyone with the key could decrypt their
    // start.
    ARRAY_EACH (fragment, &survey->fragments)
        swap_for_filler(layering.swaps, fragment->data + TLS_HEADER_SIZE,
                        fragment->size - TLS_HEADER_SIZE);
    free(layering.text.data);
    return layering.swaps;
}

bool layers_were_overwritten(const struct survey *survey, int process)
{
    ARRAY_EACH (parcel, &survey->parcels.list)
        if (parcel->is_overwritten && parcel->process == process)
            return true;
    ARRAY_EACH (block, &survey->blocks)
        if (block->process == process)
            return true;
    return false;
}
