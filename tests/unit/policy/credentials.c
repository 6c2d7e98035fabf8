#include "policy/credentials.h"

#include <criterion/criterion.h>

#include "tests/unit/common/formats/git/dice.h"

/* All are invented. */
Test(credentials, knows_the_usual_forms)
{
    static const char *const cases[][2] = {
        {"CI uses ghp_0123456789abcdefghijABCDEFGHIJ012345.", "a GitHub token"},
        {"(AKIAEXAMPLE234567ABC)", "an AWS access key"},
        {"key sk-ant-api03-Example0123456789", "an API key"},
        {"bot xoxb-1234567890-abcdefghij", "a Slack token"},
        {"-----BEGIN OPENSSH PRIVATE KEY-----", "a private key"},
        {"postgres://app:hunter2@db.test/app", "a URL with a password"},
        {"the password is hunter2", "a password"},
        {"The password for staging is hunter2", "a password"},
        {"password for the admin user: Tr0ub4dor", "a password"},
        {"PASSWORD: swordfish", "a password"},
        {"export DB_PASS='correct horse'", "a password"},
        {"{\"password\": \"swordfish\"}", "a password"},
        {"mysql --password=swordfish", "a password"},
        {"AWS_SECRET_ACCESS_KEY=abcd1234efgh", "a secret's value"},
        {"api-key: 0123456789abcdef0123456789abcdef", "a secret's value"},
        {"The API key for billing is 0123456789abcdef0123", "a secret's value"},
        {"Authorization: Bearer abc123def456ghi789", "a secret's value"},
        {"log in with q7Zp2Xv9Lk4Rw8Tn3Bm6Yc1D", "a long random string"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *kind = credential_in(cases[i][0]);
        cr_expect(text_is(kind, cases[i][1]), "%s: %s", cases[i][0], kind ? kind : "nothing");
    }
}

Test(credentials, lets_talk_of_secrets_through)
{
    static const char *const notes[] = {
        "",
        "Never commit a password or an API key",
        "The password is in the vault",
        "The password for staging is kept in 1Password",
        "The token for CI is GITHUB_TOKEN",
        "The token for deploys is in ~/.config/deploy2",
        "Password reset is handled by auth0",
        "The token is read from $API_TOKEN; API_KEY=${API_KEY}",
        "password: <yours>",
        "postgres://app:$DB_PASSWORD@db.test/app and ssh://git@host.test:22/a",
        "max_token=4096",
        "Broken since 3f786850e387550fdab836ed7e6dc881de23001b",
        "See run 0192e4c8-7b1a-7c3d-9f2e-5a6b7c8d9e0f",
        "AbstractSingletonProxyFactoryBean and src/components/OAuth2LoginButton.tsx",
        "Set npm_config_registry_address, and use scikit sk-learn-compatible-estimators",
        "Build for x86_64-unknown-linux-gnu and aarch64-apple-darwin23",
    };
    for (size_t i = 0; i < LENGTH(notes); i++)
        cr_expect_null(credential_in(notes[i]), "%s: %s", notes[i], credential_in(notes[i]));
}

Test(credentials, a_name_may_be_random)
{
    cr_assert_null(credential_in_name("q7Zp2Xv9Lk4Rw8Tn3Bm6Yc1D"));
    cr_assert_not_null(credential_in_name("glpat-Example0123456789abc"));
}

Test(credentials, no_text_around_a_token_hides_it)
{
    static const char *const pieces[] = {"password", "token", " is", " for ", "=", ":", " ",
                                         "\"",       "$",     "://", "\n",    "é", "."};
    struct dice dice = dice_new();
    size_t harmless = 0;
    for (int round = 0; round < 3000; round++) {
        auto_buffer struct buffer text = {0};
        dice_text(&dice, pieces, LENGTH(pieces), 8, &text);
        auto_free char *exact = copy_text(buffer_text(&text));
        harmless += !credential_in(exact);
        dice_text(&dice, pieces, LENGTH(pieces), 8, &text);
        auto_free char *whole = format("%s hf_Example0123456789%s", exact, buffer_text(&text));
        if (!credential_in(whole))
            cr_assert_fail("%s", whole);
    }
    cr_assert_gt(harmless, 1000);
}
