#include "check.h"
#include "cli/profile/symbols/demangle.h"

static struct cli_cxx_demangler cxx;

static const char *demangled(const char *symbol)
{
    static struct jm_text name;
    jm_text_truncate(&name, 0);
    cli_demangle(&cxx, symbol, &name);
    return jm_text_string(&name);
}

#define assert_name(symbol, name) assert_string_equal(demangled(symbol), name)
#define assert_kept(symbol) assert_name(symbol, symbol)

TEST(other_names_stay_as_they_are)
{
    static const char *const names[] = {"f",      "main",   "dgemm_",       "MAIN__",
                                        "_Reset", "_R",     "_Z",           "_ZN3ab",
                                        "_Quit",  "a_mp_b", "__BN_MOD_exp", "free@plt"};
    for (size_t i = 0; i < JM_COUNT_OF(names); i++)
        assert_kept(names[i]);
}

TEST(fortran_procedures_are_named_with_their_modules)
{
    assert_name("__heat_flow_MOD_step", "heat_flow::step");
    assert_name("__heat_MOD_step._omp_fn.0", "heat::step._omp_fn.0");
    assert_name("heat_flow_mp_step_", "heat_flow::step");
    assert_name("_QMheat_flowPstep", "heat_flow::step");
    assert_name("_QMheatFstepPinner", "heat::step::inner");
    assert_name("_QPstep", "step");
}

TEST(rust_names_lose_their_hashes)
{
    assert_name(
        "_ZN4core3ptr42drop_in_place$LT$alloc..string..String$GT$17h0123456789abcdefE.llvm.7",
        "core::ptr::drop_in_place<alloc::string::String>");
    assert_name("_ZN1m4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE",
                "m::main::{{closure}}");
    assert_name("_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example");
    assert_name("_RNCNvCsgStHSCytQ6I_7mycrate4mains_0B3_", "mycrate::main::{closure#1}");
    assert_name("_RNvXCs15kBYyAo9fc_7mycrateNtB2_7ExampleNtB2_5Trait3foo",
                "<mycrate::Example as mycrate::Trait>::foo");
    assert_name("_RINvC1m1fTRShEAtj8_FUKCPcEbKb1_E",
                "m::f::<(&[u8],), [u16; 8], unsafe extern \"C\" fn(*const char) -> bool, true>");
    assert_name("_RINvC1m1fDINtC1m1TlEp4ItemeEL_E", "m::f::<dyn m::T<i32, Item = str>>");
    assert_kept("_RNvB_1a"); /* it refers to itself */
}

TEST(a_cxx_name_without_end_costs_only_itself)
{
    demangled("_Z1fv");
    if (cxx.is_missing)
        skip();
    assert_name("_ZN4mesh6Solver4stepEPKdi", "mesh::Solver::step(double const*, int)");
    assert_name("_Znwm@plt", "operator new(unsigned long)@plt");
    /* Each argument is a pair of the one before. */
    struct jm_text symbol = {0};
    jm_text_add(&symbol, "_Z1f1PIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        jm_text_printf(&symbol, "S_IS%c_S%c_E", *digit, *digit);
    assert_kept(symbol.bytes);
    assert_int_equal(cxx.failures, 1);
    assert_name("_Z1fv", "f()");
    jm_text_free(&symbol);
    cli_cxx_demangler_close(&cxx);
}

RUN_TESTS(CASE(other_names_stay_as_they_are), CASE(fortran_procedures_are_named_with_their_modules),
          CASE(rust_names_lose_their_hashes), CASE(a_cxx_name_without_end_costs_only_itself))
