#include "runner/workspace/push.h"

#include <string.h>
#include <strings.h>

#include "runner/workspace/program.h"

#define SYMBOLIC "ref: "

/* Where a push would go, which need not be where a fetch does. */
static int find_destinations(const struct repository *repository, const char *remote,
                             struct strings *destinations, struct error *err)
{
    auto_strings struct strings names = {0};
    auto_strings struct strings source = {0};
    const struct git_call list = {.words = GIT_WORDS("remote")};
    const struct git_call fetches = {.words = GIT_WORDS("remote", "get-url", "--", remote)};
    const struct git_call pushes = {
        .words = GIT_WORDS("remote", "get-url", "--push", "--all", "--", remote)};
    if (git_program_run(repository, &list, &names, err) < 0)
        return -1;
    if (!strings_has(&names, remote)) {
        /* It is not quoted, as it may be a URL with a password. */
        auto_free char *known = strings_join(&names, ", ");
        error_set(err, "--push takes the name of a remote, and the repository has %s",
                  names.count ? known : "none");
        return error_fix(err, "add one, and approve again: git remote add NAME URL");
    }
    if (git_program_run(repository, &fetches, &source, err) < 0 ||
        git_program_run(repository, &pushes, destinations, err) < 0)
        return -1;
    /* By its name, a remote keeps its other settings, such as a proxy. */
    for (size_t i = 0; i < destinations->count; i++) {
        if (strings_has(&source, destinations->items[i]))
            replace_text(&destinations->items[i], copy_text(remote));
    }
    return 0;
}

/* What a listing of ls-remote gives for a name, after `prefix`; or NULL. The caller frees it. */
static char *listed(const struct strings *listing, const char *prefix, const char *name)
{
    strings_each (line, listing) {
        const char *tab = strchr(line, '\t');
        if (tab && text_is(tab + 1, name) && text_starts(line, prefix))
            return copy_span(line + strlen(prefix), (size_t)(tab - line) - strlen(prefix));
    }
    return NULL;
}

/* Gives 1 if the destination lacks the branch, and 0 if it has it with this commit. */
static int check_destination(const struct repository *repository, const char *destination,
                             const char *reference, const char *commit, struct error *err)
{
    const struct git_call call = {
        .words = GIT_WORDS("ls-remote", "--symref", "--", destination, "HEAD", reference)};
    auto_strings struct strings listing = {0};
    if (git_program_run(repository, &call, &listing, err) < 0)
        return -1;
    auto_free char *head = listed(&listing, SYMBOLIC, "HEAD");
    auto_free char *tip = listed(&listing, "", reference);
    if (!head) {
        error_set(err, "the remote does not say which is its default branch");
        return error_fix(err, "make its HEAD name a branch that exists, and approve again");
    }
    /* The remote's file system may ignore case. */
    if (strcasecmp(head, reference) == 0)
        error_set(err, "that is the remote's default branch");
    else if (tip && !text_is(tip, commit))
        error_set(err, "the remote has that branch, with another commit");
    else
        return !tip;
    return error_fix(err, "delete the local branch, and approve again with another --branch");
}

int push_branch(const struct repository *repository, const char *remote, const char *branch,
                const char *commit, bool *sent, struct error *err)
{
    auto_free char *reference = format("refs/heads/%s", branch);
    auto_strings struct strings destinations = {0};
    if (find_destinations(repository, remote, &destinations, err) < 0)
        return -1;
    *sent = false;
    strings_each (destination, &destinations) {
        int lacks = check_destination(repository, destination, reference, commit, err);
        if (lacks < 0)
            return -1;
        *sent |= lacks > 0;
    }
    /* The commit, not the local branch: that may have gained work which no one approved. */
    auto_free char *refspec = format("%s:%s", commit, reference);
    const struct git_call call = {.words = GIT_WORDS("push", "--quiet", "--no-verify",
                                                     "--no-follow-tags", "--recurse-submodules=no",
                                                     "--", remote, refspec)};
    return *sent ? git_program_run(repository, &call, NULL, err) : 0;
}
