// The classes and the format of V8's ValueSerializer, in every release that reprise supports.
//
// Paths are in V8's source tree.
#pragma once

#include "recorder/node/versions/v8_api.h"

// The start of internal::ValueSerializer, in src/objects/value-serializer.h.
struct serializer {
    struct isolate *isolate;
    const uintptr_t *delegate;
    uint8_t *bytes;
    size_t size;
};

// The public ValueSerializer, whose PrivateData is in src/api/api.cc.
struct api_serializer {
    struct {
        struct isolate *isolate;
        struct serializer serializer;
    } * private;
};

// SerializationTag, in src/objects/value-serializer.cc, which also describes the format.
enum tag {
    TAG_PADDING = 0,
    TAG_UNDEFINED = '_',
    TAG_NULL = '0',
    TAG_TRUE = 'T',
    TAG_FALSE = 'F',
    TAG_INTEGER = 'I',
    TAG_DOUBLE = 'N',
    TAG_BIGINT = 'Z',
    TAG_NARROW_STRING = '"',
    TAG_WIDE_STRING = 'c',
    TAG_REFERENCE = '^',
    TAG_OBJECT = 'o',
    TAG_OBJECT_END = '{',
    TAG_SPARSE_ARRAY = 'a',
    TAG_SPARSE_END = '@',
    TAG_DENSE_ARRAY = 'A',
    TAG_DENSE_END = '$',
    TAG_DATE = 'D',
    TAG_TRUE_OBJECT = 'y',
    TAG_FALSE_OBJECT = 'x',
    TAG_NUMBER_OBJECT = 'n',
    TAG_BIGINT_OBJECT = 'z',
    TAG_STRING_OBJECT = 's',
    TAG_REGEXP = 'R',
    TAG_MAP = ';',
    TAG_MAP_END = ':',
    TAG_SET = '\'',
    TAG_SET_END = ',',
    TAG_BUFFER = 'B',
    TAG_IMMUTABLE_BUFFER = 'C',
    TAG_RESIZABLE_BUFFER = '~',
    TAG_TRANSFERRED_BUFFER = 't',
    TAG_SHARED_BUFFER = 'u',
    TAG_VIEW = 'V',
    TAG_HOST_OBJECT = '\\',
    TAG_ERROR = 'r',
};

// ErrorTag, in the same file.
enum { ERROR_MESSAGE = 'm', ERROR_STACK = 's', ERROR_CAUSE = 'c', ERROR_END = '.' };

// TAG_VIEW is followed by a type, an offset, a length and flags.
enum { VIEW_FIELDS = 4 };
