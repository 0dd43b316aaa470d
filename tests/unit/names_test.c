#include "replayer/node/names/names.h"
#include "replayer/node/names/outline.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// It needs those before it.
#include <cmocka.h>

// In the texts here, a ~ and a letter mark the next token. The map pairs the marks that have the
// same letter, and the names are seen from the mark z.
enum { MARKS = 'z' + 1 };

struct marked {
    json_t *text;
    struct spot spots[MARKS];
    bool has[MARKS];
};

struct sample {
    struct marked original, compiled;
    struct code code;
    struct names *names;
};

// The samples have their segments already.
const segment_list *code_segments(struct code *code)
{
    return &code->segments;
}

static struct marked read_marks(const char *text)
{
    struct marked marked = {0};
    struct buffer plain = {0};
    for (struct spot spot = {0}; *text; text++) {
        if (*text == '~') {
            text++;
            marked.spots[(int)*text] = spot;
            marked.has[(int)*text] = true;
            continue;
        }
        buffer_append(&plain, text, 1);
        spot.column += utf16_units(*text);
        if (*text == '\n')
            spot = (struct spot){.line = spot.line + 1};
    }
    marked.text = json_string((char *)plain.data);
    free(plain.data);
    return marked;
}

static int compare_segments(const void *a, const void *b)
{
    return spot_compare(((const struct segment *)a)->generated,
                        ((const struct segment *)b)->generated);
}

static struct sample *open_sample(const char *original, const char *compiled)
{
    struct sample *sample = allocate(sizeof *sample);
    sample->original = read_marks(original);
    sample->compiled = read_marks(compiled);
    segment_list *segments = &sample->code.segments;
    for (int mark = 0; mark < MARKS; mark++)
        if (sample->compiled.has[mark])
            ARRAY_PUSH(segments, (struct segment){.generated = sample->compiled.spots[mark],
                                                  .original = sample->original.spots[mark]});
    qsort(segments->items, segments->count, sizeof *segments->items, compare_segments);
    ARRAY_PUSH(&sample->code.originals, (struct original){.content = sample->original.text});
    sample->names = names_open(&sample->code, sample->compiled.text, (struct spot){0});
    return sample;
}

static void close_sample(struct sample *sample)
{
    names_close(sample->names);
    json_decref(sample->original.text);
    json_decref(sample->compiled.text);
    free(sample->code.segments.items);
    free(sample->code.originals.items);
    free(sample);
}

// `wanted` is NULL if the name must throw.
static void assert_compiles(struct sample *sample, const char *written, const char *wanted)
{
    char *compiled = names_compile(sample->names, sample->compiled.spots['z'], written, false);
    if (wanted)
        assert_string_equal(compiled, wanted);
    else
        assert_non_null(strstr(compiled, "is not available here"));
    free(compiled);
}

static void only_the_free_names_of_an_expression_change(void **state)
{
    struct sample *sample =
        open_sample("import { a } from 'm'; function ~cf(~brate) { ~zg(~aa, rate) }",
                    "var _m = require('m'); function ~cf(~bt) { ~zg(~a_m.a, t) }");
    assert_compiles(sample, "a.a?.a + 'a' + `a${a}` + /a/.a // a",
                    "_m.a.a?.a + 'a' + `a${_m.a}` + /a/.a // a");
    assert_compiles(sample, "{ a, rate: a, [a]: 1, ...a, a() {} }",
                    "{ a: _m.a, rate: _m.a, [_m.a]: 1, ..._m.a, a() {} }");
    assert_compiles(sample, "x ? a : a(rate / 2 / rate)", "x ? _m.a : (0, _m.a)(t / 2 / t)");
    assert_compiles(sample, "f(a => a, ({ a }) => a, a)", "f(a => a, ({ a }) => a, _m.a)");
    assert_compiles(sample, "for (const a of b) if (a) { a } a",
                    "for (const a of b) if (a) { a } _m.a");
    assert_compiles(sample, "map(t => t * rate)", "map(t$typed => t$typed * t)");
    assert_compiles(sample, "b\na()", "b\n;(0, _m.a)()");
    close_sample(sample);
}

static void the_keyword_of_a_loop_is_no_import(void **state)
{
    struct sample *sample = open_sample("import { of } from 'm'; for (const x ~aof y) ~z~bof(x)",
                                        "var _m = require('m'); for (const x ~aof y) ~z~b_m.of(x)");
    assert_compiles(sample, "for (const x of of) ;", "for (const x of _m.of) ;");
    close_sample(sample);
}

static void a_name_without_a_variable_takes_no_other_value(void **state)
{
    struct sample *sample = open_sample(
        "let ~arate = 1, ~bouter;\nfunction ~cf(~dlong, ~ee) { const rate = 2, t = 3; ~zg() }",
        "let ~arate = 1, ~be;\nfunction ~cf(~dt, ~ee) { ~zg() }");
    assert_compiles(sample, "long + e", "t + e");
    assert_compiles(sample, "rate", NULL);
    assert_compiles(sample, "t", NULL);
    assert_compiles(sample, "outer", NULL);
    close_sample(sample);
}

static void a_name_out_of_its_scope_finds_no_namesake(void **state)
{
    struct sample *sample =
        open_sample("function ~af(~blist) { ~zg(); for (let ~ci of list) { let ~de } }",
                    "function ~af(~be) { ~zg(); for (var ~ci of e) { var ~dt } }");
    assert_compiles(sample, "list", "e");
    assert_compiles(sample, "e", NULL);
    assert_compiles(sample, "i", NULL);
    close_sample(sample);
}

static void a_function_that_the_compiler_made_up_lends_no_arguments(void **state)
{
    struct sample *sample =
        open_sample("async function ~af(~bx) { ~zg(this) }",
                    "function ~af(~bx) { return run(this, function* () { ~zg(this) }) }");
    assert_compiles(sample, "this", "this");
    assert_compiles(sample, "arguments", NULL);
    close_sample(sample);
}

static void an_import_is_found_behind_a_copy_or_an_indentation(void **state)
{
    struct sample *sample = open_sample("import { A, b } from 'm'; import c from 'c'; class B "
                                        "extends ~aA { f() { ~bb(); ~z~cc.d } }",
                                        "var c2 = require('c'), _m, _n; const A = _m.A; class B "
                                        "extends ~aA { f() {\n~b  _n.b(); ~z~cc2.d } }");
    char *path = names_compile_path(sample->names, sample->compiled.spots['z'], "A[b][c]",
                                    &(struct error){0});
    assert_string_equal(path, "_m.A[_n.b][c2]");
    free(path);
    close_sample(sample);
}

static void an_import_is_told_from_its_property_of_the_same_name(void **state)
{
    struct sample *sample =
        open_sample("import { a } from 'm'; import * as n from 'm'; ~z~aa.a; ~bn.a",
                    "var p = load(), q = load(); ~z~ap.a.a; ~bq.a");
    assert_compiles(sample, "a + n", "p.a + q");
    close_sample(sample);
}

static void an_import_that_is_never_used_is_found_by_its_statement(void **state)
{
    struct sample *sample =
        open_sample("import { a as b } from 'm';\nimport { c } from 'n';\n() => ~zg()",
                    "var _m = require('m');\nvar _n = require('n');\n() => ~zg(_m)");
    char *path =
        names_compile_path(sample->names, sample->compiled.spots['z'], "b", &(struct error){0});
    assert_string_equal(path, "_m.a");
    free(path);
    assert_compiles(sample, "c", NULL); // V8 keeps no `_n` for the arrow
    close_sample(sample);
}

static void types_and_markup_declare_nothing(void **state)
{
    struct sample *sample = open_sample("import { a, type b } from 'm';\n"
                                        "declare const c: number;\n"
                                        "type T = (a: 1) => 2;\n"
                                        "const ~ap = <p>It's {x}</p>;\n"
                                        "const ~bf: (a: T) => T = <U,>(~cm: Map<c, b> = new Map<c, "
                                        "b>(), ~dn?: { a: 1 }): T => ~z~ea;",
                                        "const ~aq = h(), ~bg = (~co, ~dr) => ~z~e_m.a + q + g;");
    assert_compiles(sample, "[a, b, c, p, f, m, n]", "[_m.a, b, c, q, g, o, r]");
    close_sample(sample);
}

static void a_map_with_only_lines_keeps_a_parameter_in_front(void **state)
{
    struct sample *sample =
        open_sample("~aimport { a } from 'm';\n~b~zconst f = (a) => a, g = () => a;",
                    "~avar _m = require('m');\n~bconst f = (a) => ~za, g = () => _m.a;");
    assert_compiles(sample, "a", "a");
    close_sample(sample);
}

static void any_text_is_read_quickly(void **state)
{
    static const char *const pieces[] = {"(",   "{[",        "`${",   "/[",      "'\\",
                                         "a=>", "var a=",    "if(a)", "for(;;)", "class ",
                                         "a<",  "const {a:", "}",     "type a\n"};
    enum { REPEATS = 5000 };
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        struct buffer text = {0};
        for (int n = 0; n < REPEATS; n++)
            buffer_append(&text, pieces[i], strlen(pieces[i]));
        struct outline outline = outline_read((char *)text.data, text.size, (struct spot){0});
        assert_in_range(outline_scope_at(&outline, (struct spot){.line = REPEATS}), TOP_SCOPE,
                        outline.scopes.count - 1);
        outline_free(&outline);
        free(text.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_free_names_of_an_expression_change),
        cmocka_unit_test(the_keyword_of_a_loop_is_no_import),
        cmocka_unit_test(a_name_without_a_variable_takes_no_other_value),
        cmocka_unit_test(a_name_out_of_its_scope_finds_no_namesake),
        cmocka_unit_test(a_function_that_the_compiler_made_up_lends_no_arguments),
        cmocka_unit_test(an_import_is_found_behind_a_copy_or_an_indentation),
        cmocka_unit_test(an_import_is_told_from_its_property_of_the_same_name),
        cmocka_unit_test(an_import_that_is_never_used_is_found_by_its_statement),
        cmocka_unit_test(types_and_markup_declare_nothing),
        cmocka_unit_test(a_map_with_only_lines_keeps_a_parameter_in_front),
        cmocka_unit_test(any_text_is_read_quickly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
