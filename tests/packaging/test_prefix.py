"""make install and make uninstall."""
import os
import stat
import unittest

from support import CLONE, MAIN_JOB, installed, listing, make, new_directory, run, user_of


class Prefix(unittest.TestCase):
    def expect_main_job(self, prefix, home):
        """With the clone out of sight, so that nothing can come from there."""
        away = CLONE.rename(CLONE.with_name("away"))
        try:
            ran = run(MAIN_JOB, cwd=new_directory(), env=user_of(prefix, home))
        finally:
            away.rename(CLONE)
        self.assertEqual(ran.stdout, "echo 5\n")

    def test_the_main_job_runs_from_a_prefix_in_home_and_again_once_that_has_moved(self):
        home = new_directory()
        make("install", "PREFIX=~/.local", env={**os.environ, "HOME": str(home)})
        self.expect_main_job(home / ".local", home)
        moved = (home / ".local").rename(new_directory() / "it's moved")
        self.expect_main_job(moved, home)
        make("uninstall", f"PREFIX={moved}")
        self.assertEqual([path.name for path in moved.iterdir()], ["state"])

    def test_a_link_to_the_front_finds_the_other_programs(self):
        links = new_directory()
        (links / "bin").mkdir()
        (links / "bin/skep").symlink_to(installed() / "bin/skep")
        self.expect_main_job(links, new_directory())

    def test_every_program_page_document_and_example_is_installed(self):
        prefix = installed()
        for folder in "bin", "libexec":
            self.assertEqual(listing(prefix / folder), listing(CLONE / "build" / folder))
        self.assertEqual(sorted(page.name for page in prefix.glob("share/man/man?/*")),
                         listing(CLONE / "man"))
        for folder in "docs", "examples":
            self.assertEqual(listing(prefix / "share/doc/skep" / folder), listing(CLONE / folder))
        self.assertEqual(run("git", "-C", CLONE, "status", "--porcelain").stdout, "")

    def test_a_staged_tree_is_readable_under_any_umask_and_never_names_the_stage(self):
        stage = new_directory() / "a stage"
        make("install", f"DESTDIR={stage}", umask=0o077)
        self.assertEqual(listing(stage / "usr/local"), listing(installed()))
        for path in stage.rglob("*"):
            self.assertIn(stat.S_IMODE(path.stat().st_mode), (0o644, 0o755), path)
            self.assertFalse(path.is_file() and bytes(stage) in path.read_bytes(), path)
        make("uninstall", f"DESTDIR={stage}")
        self.assertEqual(listing(stage), ["usr"])

    def test_uninstall_leaves_exactly_what_was_not_ours(self):
        prefix = new_directory()
        (prefix / "share/man/man5").mkdir(parents=True)
        (prefix / "bin").mkdir()
        (prefix / "bin/skeptic").touch()
        before = listing(prefix)
        make("install", f"PREFIX={prefix}")
        make("install", f"PREFIX={prefix}/")
        (prefix / "libexec/skep/mine").touch()
        make("uninstall", f"PREFIX={prefix}")
        self.assertEqual(listing(prefix), sorted(before + ["libexec", "libexec/skep", "libexec/skep/mine"]))

    def test_an_upgrade_removes_what_only_the_earlier_version_had(self):
        prefix = new_directory() / "new"
        page = CLONE / "man/skep-earlier.8"
        page.touch()
        self.addCleanup(page.unlink, missing_ok=True)
        make("install", f"PREFIX={prefix}")
        self.assertIn("share/man/man8/skep-earlier.8", listing(prefix))
        page.unlink()
        make("install", f"PREFIX={prefix}")
        self.assertEqual(listing(prefix), listing(installed()))
        make("uninstall", f"PREFIX={prefix}")
        self.assertFalse(prefix.exists())

    def test_a_prefix_that_cannot_serve_is_refused_with_the_fix(self):
        locked = new_directory()
        locked.chmod(0o555)
        for words, fix in [(["install", "PREFIX=here"], "absolute path"),
                           (["install", f"PREFIX={locked}/skep"], "use sudo, or another PREFIX"),
                           (["uninstall", f"PREFIX={new_directory()}"], "where skep is now")]:
            self.assertIn(fix, make(*words, status=2).stderr)
