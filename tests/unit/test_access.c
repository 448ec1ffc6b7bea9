#include "backend/linux/process/access.h"
#include "testing.h"

/* These restrictions are the whole machine's, or take another user, so no test can set them up. */
TEST(a_refusal_names_the_cause_that_the_user_has_to_deal_with)
{
    static const struct {
        struct access_facts facts;
        const char *advice;
    } cases[] = {
        {{{.user = 7}, .user = 7, .yama_scope = 1, .may_trace_own = true},
         "mixprof::allow_attach()"},
        {{{.user = 7}, .user = 7, .yama_scope = 1}, "--cap-add SYS_PTRACE"},
        {{{.user = 7}, .user = 7, .yama_scope = 2}, "ptrace_scope is 2); use sudo"},
        {{{.user = 7}, .may_trace_all = true, .yama_scope = 3}, "until the next boot"},
        {{{.user = 0}, .user = 7, .yama_scope = 1, .may_trace_own = true}, "sudo -u 'root'"},
        {{{.user = 4000000000}, .user = 7}, "sudo -u '#4000000000'"},
        {{{.user = 7, .is_guarded = true}, .user = 7, .may_trace_own = true}, "undumpable"},
        {{{.user = 7}, .may_trace_all = true, .yama_scope = 1, .may_trace_own = true},
         "security policy"},
        {{{.tracer = 9}, "gdb", .yama_scope = 1, .may_trace_own = true}, "(gdb, process 9)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error *error = access_explain(&cases[i].facts);
        if (!strstr(error->message, cases[i].advice))
            fail_msg("'%s' lacks '%s'", error->message, cases[i].advice);
        error_destroy(error);
    }
}

RUN_TESTS(CASE(a_refusal_names_the_cause_that_the_user_has_to_deal_with))
