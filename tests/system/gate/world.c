#include "tests/system/gate/world.h"

#include <stdlib.h>
#include <string.h>

#include "common/words.h"

EMBED(servers_script, "tests/system/gate/servers.py");
EMBED(client_script, "tests/system/gate/client.py");

#define NEW_CERTIFICATE                                                                            \
    "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 "

void world_enter(void)
{
    work_enter();
    put("../servers.py", servers_script);
    put("client.py", client_script);
    put("../etc/hosts", "127.0.0.1 localhost\n203.0.113.20 listed.test\n");
    put("../etc/resolv.conf", "nameserver 127.0.0.1\n");
    put("../etc/nsswitch.conf", "hosts: files dns\npasswd: files\ngroup: files\n");
    setenv("TOY_ETC", scratch_text("%s/etc", getenv("SCRATCH")), 1);
}

void make_certificates(void)
{
    sh_ok(NEW_CERTIFICATE "-subj /CN=authority -addext keyUsage=keyCertSign "
                          "-keyout ../ca.key -out ca.pem");
    sh_ok(NEW_CERTIFICATE "-subj /CN=site -CA ca.pem -CAkey ../ca.key "
                          "-addext basicConstraints=CA:FALSE "
                          "-addext subjectAltName=DNS:site.test,DNS:other.test,IP:" SITE " "
                          "-keyout ../site.key -out ../site.pem");
}

struct ran in_world(const char *script)
{
    auto_free char *quoted = words_quote(script);
    return sh("probe toy-internet -- python3 -S ../servers.py sh -c %s", quoted);
}

const char *in_world_ok(const char *script)
{
    struct ran ran = in_world(script);
    expect_status(ran, 0);
    return scratch_text("%.*s", (int)strlen(ran.out) - text_ends(ran.out, "\n"), ran.out);
}

const char *gated(const char *options, const char *script)
{
    return in_world_ok(job(options, script));
}

const char *python(const char *code)
{
    auto_free char *quoted = words_quote(scratch_text("from client import *\n%s", code));
    return scratch_text("python3 -BS -c %s", quoted);
}

struct ran while_paused(const char *options, const char *code, const char *script)
{
    return in_world(
        scratch_text("rm -f paused resume; %s & skep=$!\n"
                     "until test -e paused; do kill -0 $skep || exit; sleep 0.01; done\n"
                     "gate=$(pgrep -P $skep -x skep-gate)\n"
                     "%s\n"
                     "touch resume; wait $skep",
                     job(scratch_text("--rw . %s", options), python(code)), script));
}

const char *seen(void)
{
    return sh("cat ../seen").out;
}

const cJSON *denial_of(const char *target)
{
    const cJSON *report = last_report();
    json_each (denial, json_get(report, "denials")) {
        if (text_is(field(denial, "target"), target))
            return denial;
    }
    cr_assert_fail("%s is not among the denials: %.2000s", target, field(report, "denials"));
    return NULL;
}

const char *reported(const char *path)
{
    return field(last_report(), path);
}
