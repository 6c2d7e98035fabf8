"""Every command and action of the installed skep, read from its help."""
import functools
import re

from support import installed, run


def help_of(*words):
    return run(installed() / "bin/skep", *words, "--help").stdout


@functools.cache
def all_commands():
    """Maps the words of each, such as ("project", "setup"), to its options."""
    found = {}
    for command in re.findall(r"^  (\S+)", help_of().split("Commands:")[1].split("\n\n")[0], re.M):
        actions = re.findall(rf"^(?:usage:| +) skep {command} (?:\[OPTIONS\] )?([a-z][a-z|-]*)",
                             help_of(command), re.M)
        for words in [(command, action) for action in "|".join(actions).split("|") if action] or [(command,)]:
            found[words] = re.findall(r"^  (--\S+)", help_of(*words), re.M)
    assert "--verify-command" in found["project", "setup"] and "--caste" in found["run",]
    return found
