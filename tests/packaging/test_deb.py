"""make deb. dpkg installs the package in a root that has only what the package depends on."""
import re
import shutil
import subprocess
import unittest

from bare_root import BareRoot
from support import CLONE, MAIN_JOB, listing, make, run

PROFILE = "etc/apparmor.d/skep-sandbox"
SHIPPED = "usr/share/skep/apparmor-profile"


class Deb(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        make("deb", umask=0o077)
        cls.package, = (CLONE / "build").glob("*.deb")
        cls.root = BareRoot(run("dpkg-deb", "-f", cls.package, "Depends").stdout)
        shutil.copy(cls.package, cls.root.path / "skep.deb")
        shutil.copy(MAIN_JOB, cls.root.path)

    def install(self):
        self.addCleanup(self.root.as_root, "dpkg", "--purge", "skep")
        self.root.as_root("dpkg", "--install", "/skep.deb")

    def stand_in(self, name, script):
        """AppArmor's programs need a kernel that has it, and root."""
        path = self.root.path / "usr/local/bin" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        self.addCleanup(path.unlink, missing_ok=True)

    def test_lintian_finds_no_error_or_warning(self):
        run("lintian", "--fail-on", "error,warning", self.package)

    def test_a_second_build_gives_the_same_bytes(self):
        first = self.package.read_bytes()
        make("deb")
        self.assertTrue(self.package.read_bytes() == first)

    def test_the_main_job_needs_only_the_declared_dependencies(self):
        self.root.as_user("sh", "-c", "command -v skep || command -v python3 || command -v make", status=127)
        self.install()
        self.assertEqual(self.root.as_user("/main-job").stdout, "echo 5\n")

    def test_every_library_that_is_linked_or_loaded_is_there(self):
        self.install()
        for program in (self.root.path / "usr/libexec/skep").glob("skep-*"):
            linked = self.root.as_user("ldd", f"/usr/libexec/skep/{program.name}").stdout
            self.assertNotIn("not found", linked)
        self.assertIn("xn--bcher-kva.example", self.root.as_user(
            "skep", "template", "add", "books", "--network", "bücher.example", "--json").stdout)
        # libcurl brings libidn2 in too, which would hide that we had not asked for it.
        depends = run("dpkg-deb", "-f", self.package, "Depends").stdout
        loaded = run("git", "-C", CLONE, "grep", "-h", "dlopen(", "--", "*.c", ":!tests").stdout
        for name, version in re.findall(r'dlopen\("(\w+)\.so\.(\d+)"', loaded):
            self.assertRegex(depends, rf"\b{name}-?{version}\b")

    def test_the_version_is_the_programs(self):
        self.install()
        self.assertEqual(self.root.as_user("skep", "--version").stdout.split()[1],
                         run("dpkg-deb", "-f", self.package, "Version").stdout.strip())

    def test_purging_leaves_no_file(self):
        def ours():
            return [path for path in listing(self.root.path) if "skep" in path]
        self.install()
        self.assertIn("usr/share/man/man1/skep.1.gz", ours())
        self.assertIn("usr/share/zsh/vendor-completions/_skep", ours())
        self.assertEqual(self.root.as_root("dpkg", "--verify", "skep").stdout, "")
        self.root.as_root("dpkg", "--purge", "skep")
        self.assertEqual(ours(), ["skep.deb"])

    def test_the_profile_parses_and_names_the_programs_that_make_namespaces(self):
        self.install()
        text = (self.root.path / SHIPPED).read_text()
        for name in "skep-sandbox", "skep-inspector":
            self.root.as_user("test", "-x", re.search(rf"^profile \S+ (\S+/{name}) ", text, re.M)[1])
        self.assertEqual(text.count("\n  userns,\n"), 2)
        if int(re.search(r"version (\d+)", run("apparmor_parser", "--version").stdout)[1]) < 4:
            text = text.replace("abi/4.0", "abi/3.0").replace("userns,", "")
        parsed = subprocess.run(["apparmor_parser", "--skip-kernel-load", "--skip-cache", "--names"],
                                input=text, capture_output=True, text=True)
        self.assertEqual(sorted(parsed.stdout.split()), ["skep-inspector", "skep-sandbox"], parsed.stderr)

    def test_the_profile_is_in_force_only_while_the_parser_accepts_it(self):
        profile, calls = self.root.path / PROFILE, self.root.path / "calls"
        profile.parent.mkdir(exist_ok=True)
        self.stand_in("aa-enabled", "exit 0")
        self.stand_in("apparmor_parser", "exit 1")
        self.install()
        self.assertFalse(profile.exists())

        self.stand_in("apparmor_parser", 'echo "$*" >>/calls')
        self.root.as_root("dpkg-trigger", "--by-package=apparmor", "--no-await", "/etc/apparmor.d/abi")
        self.root.as_root("dpkg", "--configure", "--pending")
        self.assertEqual(profile.read_text(), (self.root.path / SHIPPED).read_text())
        self.assertRegex(calls.read_text(), f"--replace .*/{PROFILE}\n$")

        self.root.as_root("dpkg", "--remove", "skep")
        self.assertRegex(calls.read_text(), f"--remove /{PROFILE}\n$")
        self.assertFalse(profile.exists())

    def test_a_kernel_that_refuses_the_profile_does_not_fail_the_installation(self):
        (self.root.path / PROFILE).parent.mkdir(exist_ok=True)
        self.stand_in("aa-enabled", "exit 0")
        self.stand_in("apparmor_parser", '[ "$1" = --skip-kernel-load ]')
        self.install()
        self.assertIn("skep doctor", self.root.as_root("dpkg", "--install", "/skep.deb").stderr)
