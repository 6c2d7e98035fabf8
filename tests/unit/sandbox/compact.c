#include "sandbox/seccomp/compact.h"

#include <criterion/criterion.h>
#include <linux/seccomp.h>

#define OURS 0xc000003eU
#define ALLOW SECCOMP_RET_ALLOW
#define REFUSE (SECCOMP_RET_ERRNO | 1)

static void add(struct program *program, uint16_t code, uint32_t value, uint8_t yes, uint8_t no)
{
    program->steps[program->count++] = (struct sock_filter){code, yes, no, value};
}

static void load(struct program *program, uint32_t offset)
{
    add(program, BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
}

static void give_if(struct program *program, uint32_t value, uint32_t action)
{
    add(program, BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1);
    add(program, BPF_RET | BPF_K, action, 0, 0);
}

/* Allows calls 0 to 299. Then `tested` calls, each if its first argument is its own number. */
static void make_filter(struct program *program, uint32_t tested)
{
    program->count = 0;
    load(program, offsetof(struct seccomp_data, arch));
    add(program, BPF_JMP | BPF_JEQ | BPF_K, OURS, 1, 0);
    add(program, BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS, 0, 0);
    load(program, offsetof(struct seccomp_data, nr));
    for (uint32_t number = 0; number < 300; number++)
        give_if(program, number, ALLOW);
    for (uint32_t number = 400; number < 400 + tested; number++) {
        add(program, BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4);
        load(program, offsetof(struct seccomp_data, args));
        give_if(program, number, ALLOW);
        add(program, BPF_RET | BPF_K, REFUSE, 0, 0);
    }
    add(program, BPF_RET | BPF_K, REFUSE, 0, 0);
}

static struct program whole, compact;

Test(compact, calls_that_are_treated_alike_share_one_test)
{
    make_filter(&whole, 0);
    cr_assert(program_compact(&whole, OURS, &compact));
    cr_assert_eq(compact.count, 7);
    cr_assert(programs_agree(&whole, &compact, OURS));
}

Test(compact, a_return_can_be_further_off_than_a_branch_reaches)
{
    make_filter(&whole, 200);
    cr_assert(program_compact(&whole, OURS, &compact));
    cr_assert_gt(compact.count, 2 * 255);
    cr_assert(programs_agree(&whole, &compact, OURS));
}

Test(compact, a_change_to_any_constant_is_noticed)
{
    make_filter(&whole, 5);
    cr_assert(program_compact(&whole, OURS, &compact));
    for (int at = 0; at < compact.count; at++) {
        struct program altered = compact;
        altered.steps[at].k += 4;
        cr_assert_not(programs_agree(&whole, &altered, OURS), "step %d", at);
    }
}

Test(compact, a_filter_with_a_strange_step_is_left_alone)
{
    make_filter(&whole, 1);
    whole.steps[4].code = BPF_JMP | BPF_JSET | BPF_K;
    cr_assert_not(program_compact(&whole, OURS, &compact));
    make_filter(&whole, 1);
    whole.count--;
    cr_assert_not(program_compact(&whole, OURS, &compact));
}
