/* Costs added up by function, and as a tree. */
#include "analysis/call_tree.h"
#include "made_up_profile.h"

static void focus_and_library_patterns_select_by_whole_names(void **state)
{
    struct fixture *f = *state;
    add_interval(f);
    allocate(f, "Main.run Parser.parse Vendor.Map.add", 3000, 0, 1);
    allocate(f, "Main.run Parser_util.parse Vendor.Map.add", 1000, 0, 1);
    struct selection selection = {.focus = "Parser"};
    arrput(selection.libraries, "Vendor");
    analyse(f, GROUP_BY_CALLER, selection);
    assert_int_equal(arrlen(f->groups.rows), 1);
    assert_near(analysis_share(&f->analysis, &row(f, "Parser.parse")->self, METRIC_WORDS), 0.75,
                1e-6);

    struct call_node *nodes = call_tree_compute(&f->analysis, METRIC_WORDS, 0);
    assert_int_equal(arrlen(nodes), 2);
    assert_near(cost_value(&nodes[1].self, METRIC_WORDS), 9000, 1e-3);
    arrfree(nodes);

    analyse(f, GROUP_BY_MODULE, (struct selection){0});
    assert_near(cost_value(&row(f, "Vendor.Map")->self, METRIC_WORDS), 12000, 0);
    arrfree(selection.libraries);

    struct analysis unmatched;
    struct error err;
    assert_false(analysis_run(&unmatched, &f->profile, &(struct selection){.focus = "Pars"}, &err));
    assert_non_null(strstr(err.message, "did you mean Parser.parse?"));
}

static void recursion_a_million_deep_counts_once(void **state)
{
    struct fixture *f = *state;
    struct interval *interval = add_interval(f);
    uint64_t frames[2];
    for (int i = 0; i < 2; i++) {
        uint64_t alone = stack_of(f, i ? "Stdlib.odd" : "Stdlib.even");
        frames[i] = f->profile.stacks[alone].frame;
    }
    uint64_t stack = stack_of(f, "A.main");
    for (int depth = 0; depth < MILLION; depth++) {
        arrput(f->profile.stacks, ((struct stack){frames[depth % 2], stack}));
        stack = arrlenu(f->profile.stacks) - 1;
        if (depth % 100 == 99)
            arrput(interval->cpu_samples, ((struct cpu_samples){stack, 1, 7}));
    }
    analyse(f, GROUP_BY_CALLING_FUNCTION, (struct selection){0});
    assert_near(row(f, "A.main")->self.value[METRIC_CPU], 70000, 0);
    assert_near(row(f, "Stdlib.even")->total.value[METRIC_CPU], 70000, 0);
    struct call_node *nodes = call_tree_compute(&f->analysis, METRIC_CPU, 0.999);
    assert_int_equal(arrlen(nodes), 1 + 1100);
    arrfree(nodes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(focus_and_library_patterns_select_by_whole_names),
        TEST(recursion_a_million_deep_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
