/* What leaves in an export, and where the file goes. */
#include <stdlib.h>

#include "tests/system/travel/journey.h"

TRAVEL_SUITE(travel_export);

#define TOKEN                                                                                      \
    "ghp_"                                                                                         \
    "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

Test(travel_export, is_a_tar_file_with_no_typed_secret)
{
    depart("--verify 'GITHUB_TOKEN=" TOKEN " sh tests/run.sh'", ": " TOKEN "; " FIX);
    sh_ok("grep -q " TOKEN " $EVIDENCE/task-unmasked.json $EVIDENCE/request.json");
    sh_ok(
        "mkdir x; cd x; tar xf ../run.skep; sha256sum -c SHA256SUMS; test -s evidence/verify.log");
    expect_text(sh("grep -rl " TOKEN " x").out, "");
    expect_lacks(sh_ok("skep review $ID --markdown"), TOKEN);
    expect_text(sh_ok("stat -c %%a run.skep"), "600");
    expect_has(sh_ok("cat $SKEP_HOME/signing-keys"), "/key.pem");
}

Test(travel_export, refuses_by_name_what_must_stay)
{
    setenv("PLAIN", "a-dummy-value", 1);
    attempt("--secret-env PLAIN", FIX "; echo $PLAIN > leak");
    expect_failure("skep export $ID --out run.skep", "may hold a secret");
    put("repo/draft", "mine");
    attempt("--dirty", FIX);
    expect_failure("skep export $ID --out run.skep", "uncommitted changes");
    sh_ok("test ! -e run.skep");
}

Test(travel_export, writes_the_whole_file_or_nothing_and_through_no_link_in_a_checkout)
{
    attempt("", FIX);
    sh_ok("mkdir out; echo old > out/f; ln -s ../out repo/dir-link; ln -s ../out/f repo/link;"
          "ln -s repo/link chain; ln -s out mine");
    expect_refusal("skep export $ID --out repo/dir-link/f", "a link in a checkout");
    expect_refusal("cd repo; skep export $ID --out link", "a link in a checkout");
    expect_refusal("skep export $ID --out chain", "a link in a checkout");
    expect_refusal("skep export $ID --out out", "regular file");
    expect_refusal("skep export $ID", "--out");
    expect_refusal("skep export $ID --out out/f --key pub.pem", "is a public key");
    expect_refusal("skep export $ID --out key.pem --key key.pem", "would be lost");
    expect_failure("trap '' XFSZ; prlimit --fsize=4096 skep export $ID --out out/f", "too large");
    expect_text(sh_ok("ls -A out; cat out/f"), "f\nold");
    sh_ok("skep export $ID --out mine/f; tar tf out/f");
    sh_ok("echo more >> $EVIDENCE/verify.log");
    expect_failure("skep export $ID --out out/g", "is damaged");
}

Test(travel_export, tells_nothing_of_held_out_tests_nor_of_this_machine)
{
    sh_ok("mkdir -p held/tests; echo 'echo unseen; exit 1' > held/tests/test_unseen.sh");
    for (int verifier = 0; verifier <= 1; verifier++) {
        if (verifier)
            run_json("repo --caste verifier --held-out held");
        else
            attempt("--held-out held", FIX);
        sh_ok("grep -rq unseen $EVIDENCE; skep export $ID --key key.pem --out run.skep");
        expect_text(sh("grep -a -e unseen -e $SCRATCH run.skep").out, "");
        expect_has(sh_ok("skep review $ID"), "unseen");
        expect_lacks(sh_ok("skep review $ID --markdown"), "unseen");
        expect_field(arrive(KEYED), "state", "failed");
        expect_has(sh_ok(FAR "review $ID; " FAR "review $ID --markdown"), "had held-out tests");
    }
}

Test(travel_export, refuses_what_no_import_would_take)
{
    attempt("", FIX);
    sh_ok("truncate -s 8G $EVIDENCE/verify.log");
    expect_failure("skep export $ID --out run.skep", "too large for any import");
}
