/* Reaching the server: its address, TLS and API keys. */
#include "tests/integration/temporal/cluster.h"

CLUSTER_SUITE(temporal_access);

#define CERTIFY "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 "
#define BY_US "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE "
#define FRONT "--address 127.0.0.1:7443 "
#define TRUSTING FRONT "--tls-ca ca.pem --tls-server-name temporal.test "
#define KNOWN TRUSTING "--tls-cert client.pem --tls-key client.key "

static void expect_no_start(const char *options, int status, const char *words)
{
    struct ran ran = sh("skep temporal-worker --task-queue skep %s", options);
    expect_status(ran, status);
    expect_has(ran.err, words);
}

Test(temporal_access, a_worker_that_cannot_serve_says_why)
{
    expect_no_start("--address 127.0.0.1", 2, "write HOST:PORT");
    expect_no_start("--address http://127.0.0.1:7233", 2, "write HOST:PORT");
    expect_no_start("--tls-ca absent.pem", 2, "cannot read absent.pem");
    expect_no_start("--s3-bucket logs", 2, "AWS_ACCESS_KEY_ID");
    expect_no_start("--address 127.0.0.1:1", 3, "check --address");
    expect_no_start("--namespace other", 3, "check --namespace");
    expect_no_start("--tls", 3, "whether the server speaks TLS");
}

Test(temporal_access, tls_checks_both_sides_and_the_key_can_be_replaced)
{
    sh_ok(CERTIFY
          "-subj /CN=ca -keyout ca.key -out ca.pem\n" CERTIFY BY_US
          "-subj /CN=client -keyout client.key -out client.pem\n" CERTIFY BY_US
          "-subj /CN=server -addext subjectAltName=DNS:temporal.test -keyout server.key "
          "-out server.pem; printf first > wanted-key; echo first > key; echo other > wrong-key");
    server_start("front", "node \"$SOURCE/tests/integration/temporal/front.js\"");
    server_await("front", 7443);
    expect_no_start(FRONT "--tls", 3, "certificate");
    expect_no_start(FRONT "--tls-ca ca.pem", 3, "subject name");
    expect_no_start(TRUSTING "--api-key-file key", 3, "cannot use Temporal");
    expect_no_start(KNOWN "--api-key-file wrong-key", 3, "wrong key");

    sh_ok("mkdir shown; cp key client.key shown; echo no secret > shown/note; chmod 644 shown/*");
    worker_start("a", TRUSTING "--tls-cert client.pem --tls-key shown/client.key "
                               "--api-key-file shown/key --ro shown");
    expect_text(field(job_do("skep.run", SCRIPT("cat $SCRATCH/shown/*; true")), "result.state"),
                "completed");
    const char *seen = sh_ok("cat state-a/runs/*/output.log");
    expect_has(seen, "no secret");
    expect_lacks(seen, "first");
    expect_lacks(seen, "PRIVATE KEY");
    sh_ok("printf second > wanted-key; echo second > shown/key");
    expect_text(field(job_do("skep.run", SCRIPT("true")), "result.state"), "completed");
}
