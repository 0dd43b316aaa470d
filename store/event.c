#include "store/event.h"

uint64_t decode_long_varint(struct decoder *decoder)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && decoder->at < decoder->end && !decoder->failed; shift += 7) {
        uint8_t byte = *decoder->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    decoder->failed = true;
    return 0;
}

bool decode_event(struct decoder *decoder, struct event *event)
{
    uint64_t sequence = event->sequence + decode_varint(decoder);
    uint64_t kind = decode_varint(decoder);
    const uint8_t *fields = decoder->at;
    while (decode_field(decoder).type != FIELD_END)
        continue;
    if (decoder->failed)
        return false;
    *event = (struct event){.sequence = sequence,
                            .kind = kind,
                            .fields = fields,
                            .size = (size_t)(decoder->at - fields)};
    return true;
}
