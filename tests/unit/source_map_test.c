#include "base/urls.h"
#include "recorder/sources/mappings.h"
#include "recorder/sources/source_maps.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// It needs those before it.
#include <cmocka.h>

// The context is a list of paths and contents.
static bool read_file(void *context, const char *path, struct buffer *content)
{
    for (const char **file = context; *file; file += 2)
        if (!strcmp(*file, path))
            buffer_append(content, file[1], strlen(file[1]));
    return content->size;
}

static segment_list segments_of(const char *text)
{
    const char *files[] = {"/a.map", text, NULL};
    json_t *map = source_map_load("/a.js", "a.map", (struct file_source){read_file, files});
    assert_non_null(map);
    segment_list segments = mappings_parse(map);
    json_decref(map);
    return segments;
}

static void assert_maps(const segment_list *segments, struct spot generated, int source,
                        struct spot original)
{
    const struct segment *found = mappings_find(segments, generated);
    assert_non_null(found);
    assert_int_equal(found->source, source);
    assert_memory_equal(&found->original, &original, sizeof original);
}

static void a_spot_belongs_to_the_segment_before_it_in_its_line(void **state)
{
    segment_list segments =
        segments_of("{\"sources\": [\"a\", \"b\"], \"mappings\": \"EAgBC,ICDEA,E;;KDAA,HAAD\"}");
    assert_null(mappings_find(&segments, (struct spot){0, 1}));
    assert_maps(&segments, (struct spot){0, 5}, 0, (struct spot){16, 1});
    assert_maps(&segments, (struct spot){0, 6}, 1, (struct spot){15, 3});
    assert_null(mappings_find(&segments, (struct spot){0, 8}));
    assert_null(mappings_find(&segments, (struct spot){1, 9}));
    assert_maps(&segments, (struct spot){2, 4}, 0, (struct spot){15, 2});
    assert_maps(&segments, (struct spot){2, 900}, 0, (struct spot){15, 3});
    assert_null(mappings_find(&segments, (struct spot){3, 900}));
    free(segments.items);
}

static void a_section_shifts_its_first_line_and_its_sources(void **state)
{
    segment_list segments =
        segments_of("{\"sections\": ["
                    "{\"offset\": {\"line\": 0, \"column\": 0},"
                    " \"map\": {\"sources\": [\"a\"], \"mappings\": \"AAAA\"}},"
                    "{\"offset\": {\"line\": 0, \"column\": 10},"
                    " \"map\": {\"sources\": [\"b\"], \"mappings\": \"AAAA;AACA\"}}]}");
    assert_maps(&segments, (struct spot){0, 9}, 0, (struct spot){0, 0});
    assert_maps(&segments, (struct spot){0, 10}, 1, (struct spot){0, 0});
    assert_maps(&segments, (struct spot){1, 0}, 1, (struct spot){1, 0});
    free(segments.items);
}

static void malformed_mappings_map_nothing(void **state)
{
    static const char *const faults[] = {"AA", "AAAAAA", "g", "!", "gggggggB", "ggggggE"};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        char *text = format_text("{\"sources\": [\"a\"], \"mappings\": \"AAAA,%s\"}", faults[i]);
        segment_list segments = segments_of(text);
        assert_int_equal(segments.count, 0);
        free(segments.items);
        free(text);
    }
}

static void a_segment_out_of_range_spoils_only_itself(void **state)
{
    // A negative generated column, a source that is not there, and a negative line.
    segment_list segments =
        segments_of("{\"sources\": [\"a\"], \"mappings\": \"DAAA,CACA,ECAA,EDFA,EAIA\"}");
    assert_maps(&segments, (struct spot){0, 1}, 0, (struct spot){1, 0});
    assert_null(mappings_find(&segments, (struct spot){0, 2}));
    assert_null(mappings_find(&segments, (struct spot){0, 4}));
    assert_maps(&segments, (struct spot){0, 6}, 0, (struct spot){3, 0});
    free(segments.items);
}

static void a_value_has_32_bits_and_any_number_of_digits(void **state)
{
    segment_list segments =
        segments_of("{\"sources\": [\"a\"], \"mappings\": \"iggggggggggggggggAA+/////DC\"}");
    assert_null(mappings_find(&segments, (struct spot){0, 0}));
    assert_maps(&segments, (struct spot){0, 1}, 0, (struct spot){INT32_MAX, 1});
    free(segments.items);
}

// Checks the sources of the map of /p/a.js, and their contents, which it takes.
static void assert_sources(const char *map_url, const char **files, json_t *expected)
{
    json_t *map = source_map_load("/p/a.js", map_url, (struct file_source){read_file, files});
    json_t *found =
        json_pack("[OO]", json_object_get(map, "sources"), json_object_get(map, "sourcesContent"));
    assert_true(json_equal(found, expected));
    json_decref(found);
    json_decref(expected);
    json_decref(map);
}

static void a_query_is_no_part_of_a_path_unless_the_file_has_it(void **state)
{
    const char *text = "{\"sources\": [\"a.ts?v=2\", \"c#/b.ts\"], \"mappings\": \"\"}";
    const char *files[] = {"/p/a.map", text, "/p/a.ts", "a", "/p/c#/b.ts", "b", NULL};
    assert_sources("a.map?v=x/y#z", files,
                   json_pack("[[ss][ss]]", "file:///p/a.ts", "file:///p/c%23/b.ts", "a", "b"));
}

static void an_absolute_source_is_below_the_root_unless_only_found_without(void **state)
{
    const char *text = "{\"sourceRoot\": \"/r\", \"sources\": [\"/a.ts\", \"/b.ts\"],"
                       " \"mappings\": \"\"}";
    const char *files[] = {"/p/a.map", text, "/r/a.ts", "a", "/a.ts", "no", "/b.ts", "b", NULL};
    assert_sources("a.map", files,
                   json_pack("[[ss][ss]]", "file:///r/a.ts", "file:///b.ts", "a", "b"));
}

static void bytes_that_are_not_utf8_are_replaced(void **state)
{
    const char *text = "{\"sources\": [\"a.ts\", \"b.ts\"], \"mappings\": \"\","
                       " \"sourcesContent\": [null, \"\xe9 \\ud800\"]}";
    const char *files[] = {"/p/a.map", text, "/p/a.ts", "\xa9 1", NULL};
    assert_sources(
        "a.map", files,
        json_pack("[[ss][ss]]", "file:///p/a.ts", "file:///p/b.ts", "\uFFFD 1", "\uFFFD \uFFFD"));
}

static void sources_are_found_from_the_map_and_its_root(void **state)
{
    const char *text =
        "{\"sourceRoot\": \"../src\", \"sources\": [\"é.ts\", \"gone.ts\", \"webpack://x/y\"],"
        " \"sourcesContent\": [null, null, \"kept\"], \"mappings\": \"\"}";
    const char *files[] = {"/p q/maps/a.map", text, "/p q/src/é.ts", "\uFEFFread", NULL};
    json_t *map = source_map_load("file:///p%20q/dist/a.js", "../maps/a.map",
                                  (struct file_source){read_file, files});
    json_t *expected = json_pack("{s[sss] s[sns] ss}", "sources", "file:///p%20q/src/%C3%A9.ts",
                                 "file:///p%20q/src/gone.ts", "webpack://x/y", "sourcesContent",
                                 "read", "kept", "mappings", "");
    assert_true(json_equal(map, expected));
    json_decref(expected);
    json_decref(map);
}

static void a_data_url_gives_back_its_text(void **state)
{
    static const char *const texts[] = {"1", "12", "123", "{\"é\": \"???~~~\"}"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char *url = data_url_of_json(texts[i]);
        struct buffer content = {0};
        assert_true(data_url_decode(url, &content));
        assert_string_equal(content.data, texts[i]);
        free(content.data);
        free(url);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spot_belongs_to_the_segment_before_it_in_its_line),
        cmocka_unit_test(a_section_shifts_its_first_line_and_its_sources),
        cmocka_unit_test(malformed_mappings_map_nothing),
        cmocka_unit_test(a_segment_out_of_range_spoils_only_itself),
        cmocka_unit_test(a_value_has_32_bits_and_any_number_of_digits),
        cmocka_unit_test(a_query_is_no_part_of_a_path_unless_the_file_has_it),
        cmocka_unit_test(an_absolute_source_is_below_the_root_unless_only_found_without),
        cmocka_unit_test(bytes_that_are_not_utf8_are_replaced),
        cmocka_unit_test(sources_are_found_from_the_map_and_its_root),
        cmocka_unit_test(a_data_url_gives_back_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
