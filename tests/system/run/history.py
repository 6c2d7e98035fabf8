#!/usr/bin/python3 -IS
"""history.py SEED [NAME...]: makes a few random edits here, among names that git sorts in awkward ways."""
import os
import random
import shutil
import sys

NAMES = ["a", "a-b", "a.b", "a0", "ab", "b", "é", "x" * 200, *sys.argv[2:]]


def clear(path):
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.remove(path)


def edit(chance):
    parts = [chance.choice(NAMES) for _ in range(chance.randint(1, 3))]
    for length in range(1, len(parts)):
        above = "/".join(parts[:length])
        if os.path.islink(above) or not os.path.isdir(above):
            clear(above)
            os.mkdir(above)
    path = "/".join(parts)
    clear(path)
    kind = chance.choice(["file", "file", "program", "link", "nothing"])
    if kind == "link":
        os.symlink(chance.choice(NAMES), path)
    elif kind != "nothing":
        with open(path, "w") as file:
            file.write(chance.choice(["one", "two", "three"]))
        os.chmod(path, 0o755 if kind == "program" else 0o644)


seeded = random.Random(int(sys.argv[1]))
for _ in range(6):
    edit(seeded)
