/* Symbols and scopes as each release of ocamlopt spells them: see Compilenv.make_symbol. */
#include "base/macros.h"
#include "runtime/names.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void assert_all(char *(*name_of)(const char *), const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *name = name_of(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

static void each_separator_gives_the_name_in_the_source(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"camlIndex__add_512", "Index.add"},
        {"camlIndex.add_512", "Index.add"},
        {"camlIndex$add_512", "Index.add"},
        {"camlStdlib__hashtbl__add_512", "Stdlib.Hashtbl.add"},
        {"camlStdlib__Hashtbl__add_512", "Stdlib.Hashtbl.add"},
        {"camlStdlib__Hashtbl.add_512", "Stdlib.Hashtbl.add"},
        {"camlStdlib__Hashtbl$add_512", "Stdlib.Hashtbl.add"},
        {"camlStdlib__print_endline_369", "Stdlib.print_endline"},
        {"camlDune__exe__Main__run_81", "Main.run"},
        {"camlDune__exe__Main.run_81", "Main.run"},
        {"camlT__f_3", "T.f"},
    };
    assert_all(name_of_symbol, cases, COUNT_OF(cases));
}

static void only_the_compilers_own_additions_are_removed(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"camlSha__round_256_1042", "Sha.round_256"},
        {"camlSha___hidden_12", "Sha._hidden"},
        {"camlSha__two__words_12", "Sha.two__words"},
        {"camlSha.two__words_12", "Sha.two__words"},
        {"camlSha__entry", "Sha"},
        {"camlSha.entry", "Sha"},
        {"camlSha__entry_77", "Sha.entry"},
        {"camlSha__fun_901", "Sha.(fun)"},
        {"camlSha.anon_fn$5bsha$2eml$3a3$2c9$2d$2d20$5d_41", "Sha.(fun)"},
    };
    assert_all(name_of_symbol, cases, COUNT_OF(cases));
}

static void operators_and_primes_are_unescaped(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"camlStdlib__$40_196", "Stdlib.(@)"},
        {"camlStdlib.$40_196", "Stdlib.(@)"},
        {"camlStdlib$$40_196", "Stdlib.(@)"},
        {"camlM__$3e$3e$3d_9", "M.(>>=)"},
        {"camlLib__M.$3e$3e$3d_9", "Lib.M.(>>=)"},
        {"camlM__loop$27_9", "M.loop'"},
        {"camlM.loop$27_9", "M.loop'"},
    };
    assert_all(name_of_symbol, cases, COUNT_OF(cases));
}

static void other_symbols_stay_as_they_are(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", ""},
        {"caml", "caml"},
        {"camlM", "camlM"},
        {"caml_alloc_shr", "caml_alloc_shr"},
        {"memcpy__avx_2", "memcpy__avx_2"},
    };
    assert_all(name_of_symbol, cases, COUNT_OF(cases));
}

static void a_scope_is_unwrapped_in_its_unit_alone(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"Dune__exe__Index.add", "Index.add"},
        {"Stdlib__list.map.(fun)", "Stdlib.List.map.(fun)"},
        {"Base__Map.Tree.two__words", "Base.Map.Tree.two__words"},
        {"Base__", "Base__"},
        {"", ""},
    };
    assert_all(name_of_scope, cases, COUNT_OF(cases));
}

/* The sanitizers watch the bounds. */
static void a_symbol_cut_anywhere_gives_a_name(void **state)
{
    (void)state;
    static const char whole[] = "camlDune__exe__Stdlib__m__$3e$$3d.x_12";
    for (size_t length = 1; length < sizeof whole; length++) {
        char *symbol = strndup(whole, length), *name = name_of_symbol(symbol);
        assert_in_range(strlen(name), 1, length);
        free(name);
        free(symbol);
    }
}

static void generated_code_is_told_from_the_runtime(void **state)
{
    (void)state;
    assert_true(name_is_partial_application("caml_curry3_1") &&
                name_is_ocaml_code("caml_curry3_1"));
    assert_true(name_is_glue("caml_apply2") && name_is_ocaml_code("caml_apply2"));
    assert_true(name_is_ocaml_code("camlM.f_1") && !name_is_glue("camlM.f_1"));
    assert_true(name_only_switches("caml_c_call") && !name_is_ocaml_code("caml_c_call"));
    assert_false(name_is_ocaml_code("caml_alloc_shr") || name_only_switches("caml_alloc_shr"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_separator_gives_the_name_in_the_source),
        cmocka_unit_test(only_the_compilers_own_additions_are_removed),
        cmocka_unit_test(operators_and_primes_are_unescaped),
        cmocka_unit_test(other_symbols_stay_as_they_are),
        cmocka_unit_test(a_scope_is_unwrapped_in_its_unit_alone),
        cmocka_unit_test(a_symbol_cut_anywhere_gives_a_name),
        cmocka_unit_test(generated_code_is_told_from_the_runtime),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
