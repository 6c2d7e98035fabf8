/* Runs during the build: compiles rules.h with libseccomp, and prints the filters as C. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sandbox/seccomp/compact.h"
#include "sandbox/seccomp/rules.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
/* An ioctl's type and number. The kernel drops the upper half of the argument; so must we. */
#define IOCTL_BITS 16

struct variant {
    const char *name;
    bool reports;         /* whatever is not allowed goes to pid 1, which gives the answer */
    bool watches_renames; /* they are left off the allow-list, to go there too */
    bool traces;          /* so are all the calls in `traced` */
    bool nested;
    bool for_gate;
    bool for_inspector;
    bool for_listener;
};

struct compiler {
    scmp_filter_ctx context;
    uint32_t architecture;
    bool failed;
    bool skips_traced;
};

/* Copies the next name of a list into `name`, or returns false at the end. */
static bool next_name(const char **list, char (*name)[64])
{
    int used = 0;
    if (sscanf(*list, "%63s%n", *name, &used) != 1)
        return false;
    *list += used;
    return true;
}

static bool is_listed(const char *wanted, const char *names)
{
    for (char name[64]; next_name(&names, &name);) {
        if (strcmp(name, wanted) == 0)
            return true;
    }
    return false;
}

static bool is_traced(const char *name)
{
    for (size_t i = 0; i < LENGTH(traced); i++) {
        if (is_listed(name, traced[i].names))
            return true;
    }
    return false;
}

/* Calls that libseccomp 2.5.0 does not know. Each has one number on all architectures. */
static const struct {
    const char *name;
    int number;
} recent_calls[] = {
    {"close_range", 436},
    {"openat2", 437},
    {"pidfd_getfd", 438},
    {"faccessat2", 439},
    {"process_madvise", 440},
    {"epoll_pwait2", 441},
    {"mount_setattr", 442},
    {"quotactl_fd", 443},
    {"landlock_create_ruleset", 444},
    {"landlock_add_rule", 445},
    {"landlock_restrict_self", 446},
    {"futex_waitv", 449},
    {"fchmodat2", 452},
    {"map_shadow_stack", 453},
    {"futex_wake", 454},
    {"futex_wait", 455},
    {"futex_requeue", 456},
    {"mseal", 462},
};

/* Negative if the architecture lacks the call, and __NR_SCMP_ERROR if nobody knows its name. */
static int call_number(uint32_t architecture, const char *name)
{
    for (size_t i = 0; i < LENGTH(recent_calls); i++) {
        if (strcmp(name, recent_calls[i].name) == 0)
            return recent_calls[i].number;
    }
    return seccomp_syscall_resolve_name_arch(architecture, name);
}

/* libseccomp finds the number of another architecture only through a name that it knows. */
static bool can_express(uint32_t architecture, const char *name)
{
    return architecture == seccomp_arch_native() ||
           seccomp_syscall_resolve_name_arch(architecture, name) >= 0;
}

static void add(struct compiler *compiler, const char *names, uint32_t action,
                const struct scmp_arg_cmp *tests, unsigned count)
{
    for (char name[64]; next_name(&names, &name);) {
        int number = call_number(compiler->architecture, name);
        if (number == __NR_SCMP_ERROR) {
            fprintf(stderr, "libseccomp does not know %s: add it to recent_calls\n", name);
            compiler->failed = true;
        }
        if (number < 0 || !can_express(compiler->architecture, name) ||
            (compiler->skips_traced && is_traced(name)))
            continue;
        int status = seccomp_rule_add_array(compiler->context, action,
                                            call_number(SCMP_ARCH_NATIVE, name), count, tests);
        if (status < 0) {
            fprintf(stderr, "cannot add a rule for %s: %s\n", name, strerror(-status));
            compiler->failed = true;
        }
    }
}

/* libseccomp has no "not equal under a mask", so allow every prefix that no refused request has. */
static void allow_ioctls(struct compiler *compiler, unsigned prefix, int free_bits)
{
    unsigned mask = ((1U << IOCTL_BITS) - 1) >> free_bits << free_bits;
    bool holds_refused = false;
    for (size_t i = 0; i < LENGTH(refused_ioctls); i++)
        holds_refused |= (refused_ioctls[i] & mask) == prefix;
    if (!holds_refused) {
        add(compiler, "ioctl", SCMP_ACT_ALLOW, &SCMP_A1(SCMP_CMP_MASKED_EQ, mask, prefix), 1);
    } else if (free_bits > 0) {
        allow_ioctls(compiler, prefix, free_bits - 1);
        allow_ioctls(compiler, prefix | 1U << (free_bits - 1), free_bits - 1);
    }
}

/* Whether some or all uses of a call are allowed. */
static bool has_rule(const char *name, const struct variant *variant)
{
    for (size_t i = 0; i < LENGTH(conditionals); i++) {
        if (is_listed(name, conditionals[i].names))
            return true;
    }
    return strcmp(name, "ioctl") == 0 || is_listed(name, attribute_setters) ||
           (variant->nested && is_listed(name, nesting));
}

static void add_conditionals(struct compiler *compiler, const struct conditional *rules,
                             size_t count)
{
    for (const struct conditional *rule = rules; rule < rules + count; rule++)
        add(compiler, rule->names, rule->error ? SCMP_ACT_ERRNO(rule->error) : SCMP_ACT_ALLOW,
            rule->tests, 1 + (rule->tests[1].op != 0) + (rule->tests[2].op != 0));
}

static void add_rules(struct compiler *compiler, const struct variant *variant)
{
    if (variant->for_inspector) {
        add(compiler, inspector_allowed, SCMP_ACT_ALLOW, NULL, 0);
        add_conditionals(compiler, inspector_conditionals, LENGTH(inspector_conditionals));
        return;
    }
    if (variant->for_listener) {
        add(compiler, listener_allowed, SCMP_ACT_ALLOW, NULL, 0);
        add_conditionals(compiler, listener_conditionals, LENGTH(listener_conditionals));
        return;
    }
    if (variant->for_gate) {
        add(compiler, gate_allowed, SCMP_ACT_ALLOW, NULL, 0);
        add_conditionals(compiler, gate_conditionals, LENGTH(gate_conditionals));
        return;
    }
    if (variant->traces)
        add(compiler, "rt_sigaction", SCMP_ACT_ALLOW, &SCMP_A0(SCMP_CMP_NE, SIGCHLD), 1);
    compiler->skips_traced = variant->traces;
    add(compiler, allowed, SCMP_ACT_ALLOW, NULL, 0);
    if (!variant->watches_renames)
        add(compiler, renames, SCMP_ACT_ALLOW, NULL, 0);
    /* libseccomp lets a rule without conditions replace those with. */
    add(compiler, variant->nested ? nesting : attribute_setters, SCMP_ACT_ALLOW, NULL, 0);
    if (variant->nested)
        add_conditionals(compiler, nested_conditionals, LENGTH(nested_conditionals));
    add_conditionals(compiler, conditionals, LENGTH(conditionals));
    allow_ioctls(compiler, 0, IOCTL_BITS);
    if (variant->reports) {
        add(compiler, probed, SCMP_ACT_ERRNO(ENOSYS), NULL, 0);
        if (!variant->nested)
            add(compiler, lookups, SCMP_ACT_ERRNO(ENOSYS), NULL, 0);
        return;
    }
    for (size_t i = 0; i < LENGTH(refused); i++) {
        const char *names = refused[i].names;
        for (char name[64]; next_name(&names, &name);) {
            if (!has_rule(name, variant))
                add(compiler, name, SCMP_ACT_ERRNO(refused[i].error), NULL, 0);
        }
    }
}

static bool read_program(const struct compiler *compiler, struct program *program)
{
    FILE *file = tmpfile();
    if (!file)
        return false;
    bool exported =
        seccomp_export_bpf(compiler->context, fileno(file)) == 0 && fseek(file, 0, SEEK_SET) == 0 &&
        (program->count = (int)fread(program->steps, sizeof(*program->steps), BPF_MAXINSNS, file));
    return fclose(file) == 0 && exported;
}

static bool print_program(const struct compiler *compiler, const char *name)
{
    struct program whole, compact;
    if (!read_program(compiler, &whole))
        return false;
    if (!program_compact(&whole, compiler->architecture, &compact)) {
        fprintf(stderr, "warning: %s stays as libseccomp wrote it, which loads slower\n", name);
        compact = whole;
    } else if (!programs_agree(&whole, &compact, compiler->architecture)) {
        fprintf(stderr, "shortening %s changed its meaning\n", name);
        return false;
    }
    printf("static const struct sock_filter %s[] = {\n", name);
    for (const struct sock_filter *at = compact.steps; at < compact.steps + compact.count; at++)
        printf("    {%#x, %u, %u, %#x},\n", at->code, at->jt, at->jf, at->k);
    printf("};\n\n");
    return true;
}

static bool print_filter(uint32_t architecture, const struct variant *variant)
{
    /* Ask for the notification action whatever the kernel of the build machine has. */
    seccomp_api_set(6);
    uint32_t otherwise = variant->reports ? SCMP_ACT_NOTIFY : SCMP_ACT_ERRNO(ENOSYS);
    struct compiler compiler = {.context = seccomp_init(otherwise), .architecture = architecture};
    if (!compiler.context)
        return false;
    if (architecture != seccomp_arch_native())
        compiler.failed = seccomp_arch_add(compiler.context, architecture) < 0 ||
                          seccomp_arch_remove(compiler.context, SCMP_ARCH_NATIVE) < 0;
    compiler.failed |= seccomp_attr_set(compiler.context, SCMP_FLTATR_ACT_BADARCH, otherwise) < 0 ||
                       seccomp_attr_set(compiler.context, SCMP_FLTATR_CTL_OPTIMIZE, 2) < 0;
    add_rules(&compiler, variant);
    bool printed = !compiler.failed && print_program(&compiler, variant->name);
    seccomp_release(compiler.context);
    return printed;
}

static void print_refusals(uint32_t architecture)
{
    printf("#define ARCHITECTURE %#xU\n\nconst struct refusal refusals[] = {\n", architecture);
    printf(
        "    {-1, ENOSYS, \"foreign_abi\", \"a job runs only this machine's 64-bit code\", 0},\n");
    for (size_t i = 0; i < LENGTH(refused); i++) {
        const char *names = refused[i].names;
        for (char name[64]; next_name(&names, &name);) {
            int number = call_number(architecture, name);
            /* A call that has lost its rules must get ENOSYS, for programs to do without it. */
            bool lost = !can_express(architecture, name) &&
                        has_rule(name, &(struct variant){.nested = true});
            if (number >= 0 && !lost)
                printf("    {%d, %d, \"%s\", \"%s\", %d},\n", number, refused[i].error, name,
                       refused[i].reason, is_listed(name, nesting));
        }
    }
    printf("    {0},\n};\n");
}

static void print_traced(uint32_t architecture)
{
    printf("\nconst struct traced_call traced_calls[] = {\n");
    for (const struct traced *row = traced; row < traced + LENGTH(traced); row++) {
        const char *names = row->names;
        for (char name[64]; next_name(&names, &name);) {
            int number = call_number(architecture, name);
            if (number >= 0)
                printf("    {%d, %d, %d, %d, %d},\n", number, row->effect, row->directory,
                       row->path, row->mode);
        }
    }
    printf("    {.number = -1},\n};\n");
}

int main(int argc, char **argv)
{
    static const struct variant variants[] = {
        {"reporting_filter", .reports = true},
        {"overlay_filter", .reports = true, .watches_renames = true},
        {"tracing_filter", .reports = true, .traces = true},
        {.name = "silent_filter"},
        {"nested_reporting_filter", .reports = true, .nested = true},
        {"nested_overlay_filter", .reports = true, .watches_renames = true, .nested = true},
        {"nested_tracing_filter", .reports = true, .traces = true, .nested = true},
        {"nested_silent_filter", .nested = true},
        {"gate_filter", .for_gate = true},
        {"inspector_filter", .for_inspector = true},
        {"listener_filter", .for_listener = true},
    };
    uint32_t architecture = argc == 2 ? seccomp_arch_resolve_name(argv[1]) : 0;
    if (architecture != SCMP_ARCH_X86_64 && architecture != SCMP_ARCH_AARCH64) {
        fputs("skep builds for x86_64 and aarch64 only\n", stderr);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < LENGTH(variants); i++) {
        if (!print_filter(architecture, &variants[i])) {
            fprintf(stderr, "libseccomp cannot compile %s\n", variants[i].name);
            return EXIT_FAILURE;
        }
    }
    print_refusals(architecture);
    print_traced(architecture);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
