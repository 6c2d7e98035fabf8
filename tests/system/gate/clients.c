/* Real programs reach a granted host, and need no setting for it. */
#include <unistd.h>

#include "tests/system/gate/world.h"

GATE_SUITE(gate_clients);

static void expect_reached(const char *options, const char *script, const char *output)
{
    expect_text(gated(options, script), output);
    expect_text(reported("denials"), "[]");
    expect_text(reported("connections.0.host"), "site.test");
}

static void make_repository(void)
{
    put("../repo/a.txt", "alpha\n");
    sh_ok("cd ../repo && git init -q --template= && git add . && "
          "git -c user.name=Ada -c user.email=ada@example.org commit -qm first");
}

Test(gate_clients, curl_gets_http_and_https)
{
    make_certificates();
    expect_reached("--network site.test", CURL "http://site.test/ https://SITE.test./",
                   HELLO(SITE, 80) "\n" HELLO(SITE, 443));
}

Test(gate_clients, git_clones_over_https)
{
    make_certificates();
    make_repository();
    expect_reached("--network site.test",
                   "GIT_SSL_CAINFO=$PWD/ca.pem git clone -q https://site.test/repo/.git ~/copy && "
                   "cat ~/copy/a.txt",
                   "alpha");
}

Test(gate_clients, an_authority_in_a_tools_settings_gets_the_variable_that_passes_it_on)
{
    make_certificates();
    unsetenv("CURL_CA_BUNDLE");
    unsetenv("PIP_CERT");
    put("../home/.curlrc", scratch_text("cacert = %s/work/ca.pem\r\n", getenv("SCRATCH")));
    put("../home/.pip/pip.conf", "[global]\n# cert = old.pem\nclient-cert = own.pem\n");
    const char *fetch = "curl -sS https://site.test/";
    in_world_ok(fetch);
    struct ran ran = in_world(job("--network site.test", fetch));
    expect_status(ran, 60);
    expect_has(ran.err,
               "in ~/.curlrc; if it needs that, export the file's path as CURL_CA_BUNDLE\n");
    expect_lacks(in_world(job("--network site.test", "false")).err, "authority");
    setenv("CURL_CA_BUNDLE", scratch_text("%s/work/ca.pem", getenv("SCRATCH")), 1);
    expect_text(gated("--network site.test", fetch), HELLO(SITE, 443));
}

Test(gate_clients, git_clones_over_ssh)
{
    make_repository();
    put("../etc/passwd", scratch_text("git:*:%u:%u::/:/bin/sh\n"
                                      "sshd:*:65533:65533::/run/sshd:/bin/false\n",
                                      getuid(), getgid()));
    put("../etc/shadow", "");
    /* Even ssh-keygen needs its user to be listed. */
    sh_ok("for key in ../host_key key; do "
          "probe toy-internet -- ssh-keygen -q -t ed25519 -N '' -f $key || exit; done");
    sh_ok("printf '%%s\\n' \"HostKey $SCRATCH/host_key\" \"AuthorizedKeysFile $PWD/key.pub\" "
          "'StrictModes no' > ../sshd_config; echo site.test $(cat ../host_key.pub) > known");
    expect_reached("--network site.test:22",
                   "GIT_SSH_COMMAND=\"ssh -i $PWD/key -o UserKnownHostsFile=$PWD/known "
                   "-o KexAlgorithms=curve25519-sha256\" "
                   "git clone -q git@site.test:${PWD%/*}/repo ~/copy && cat ~/copy/a.txt",
                   "alpha");
}

Test(gate_clients, python_gets_https)
{
    make_certificates();
    put("get.py", "import urllib.request\n"
                  "print(urllib.request.urlopen('https://site.test/').read().decode(), end='')\n");
    expect_reached("--network site.test", "SSL_CERT_FILE=ca.pem python3 get.py", HELLO(SITE, 443));
}

Test(gate_clients, nodes_fetch_gets_https)
{
    make_certificates();
    put("get.mjs", "const response = await fetch('https://site.test/');\n"
                   "process.stdout.write(await response.text());\n");
    expect_reached("--network site.test", "NODE_EXTRA_CA_CERTS=ca.pem node get.mjs",
                   HELLO(SITE, 443));
}

Test(gate_clients, a_jvm_gets_http)
{
    put("Get.java", "class Get { public static void main(String[] words) throws Exception {\n"
                    "    java.net.URI.create(words[0]).toURL().openStream().transferTo(System.out);"
                    "} }\n");
    expect_reached("--network site.test", "java Get.java http://site.test/", HELLO(SITE, 80));
}

Test(gate_clients, a_static_program_connects_by_name)
{
    expect_has(sh("ldd /bin/bash-static 2>&1").out, "not a dynamic executable");
    expect_reached("--network site.test:7001",
                   "bash-static -c 'exec 3<>/dev/tcp/site.test/7001; echo ping >&3; "
                   "read -u 3 line; echo $line'",
                   "ping");
}
