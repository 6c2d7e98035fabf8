"""Holds the installed manual pages to --help."""
import re
import unittest

from commands import all_commands, help_of
from support import installed, run


def pages():
    return sorted(installed().glob("share/man/man?/*"))


def as_read(page):
    return re.sub(".\b", "", run("mandoc", "-T", "ascii", "-O", "width=1000", page).stdout)


def page_of(command):
    """The page of its own that names it, or else skep(1)."""
    own = [page for page in pages() if page.suffix == ".1" and page.name != "skep.1"
           and re.search(rf"^ +skep {command}\b", as_read(page).split("DESCRIPTION")[0], re.M)]
    return own[0] if own else installed() / "share/man/man1/skep.1"


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text))


class Manual(unittest.TestCase):
    def test_every_command_action_and_option_is_on_its_page(self):
        main = as_read(installed() / "share/man/man1/skep.1")
        # The other pages refer to these sections, and do not repeat them.
        shared = options_in("".join(re.findall(r"^(?:GRANTS|LIMITS)\n(?:(?: .*)?\n)+", main, re.M)))
        self.assertIn("--ro", shared)
        self.assertEqual(options_in(help_of().splitlines()[0]) - options_in(main), set())
        for words, options in all_commands().items():
            with self.subTest(" ".join(words)):
                page = page_of(words[0])
                named = rf"^\.(Ss|Nm|.*\bCm)\b.* {words[-1]}( |$)"
                self.assertTrue(re.search(named, page.read_text(), re.M), f"{page.name} lacks it")
                self.assertEqual(set(options) - options_in(as_read(page)) - shared, set(), page.name)

    def test_every_option_that_a_page_lists_exists(self):
        # skep(1) shows the syntax of options with --name.
        real = {"--help", "--name", *options_in(help_of())}.union(*all_commands().values())
        for page in pages():
            listed = {f"-{name}" for name in re.findall(r"\bFl (-[a-z][a-z0-9-]*)", page.read_text())}
            if page.suffix == ".1":
                self.assertEqual(listed - real, set(), page.name)

    def test_the_main_page_leads_to_every_other(self):
        main = as_read(installed() / "share/man/man1/skep.1")
        for page in pages():
            self.assertTrue(page.name == "skep.1" or f"{page.stem}({page.suffix[1:]})" in main, page.name)
