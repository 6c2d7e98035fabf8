#!/usr/bin/python3 -IS
"""merges.py FIRST COUNT: for each seed, makes two random branches, and has skep and git merge them.

Prints how many merges were clean and how many were not, or fails at the first that differs.
"""
import json
import os
import random
import subprocess
import sys

DIRECTORIES = ["", "", "a/", "a/b/", "c/", "d/e/"]
NAMES = ["a", "a.b", "b", "c", "x.union", "y.whole", "z", "é"]
FILE, PROGRAM, LINK = "100644", "100755", "120000"
ATTRIBUTES = "*.union merge=union\n*.whole -merge\n"


def git(*words, text=None, check=True):
    return subprocess.run(["git", *words], input=text, check=check, capture_output=True, text=True)


def line(chance):
    return f"{chance.getrandbits(64):016x}\n"


def is_free(tree, path):
    return not any(f"{path}/".startswith(f"{other}/") or other.startswith(f"{path}/") for other in tree)


def place(chance, tree, entry):
    path = chance.choice(DIRECTORIES) + chance.choice(NAMES)
    if is_free(tree, path):
        tree[path] = entry


def add(chance, tree, _):
    text = "".join(line(chance) for _ in range(chance.choice([0, 3, 12, 12, 12])))
    kinds = [(FILE, text)] * 6 + [(PROGRAM, text), (LINK, line(chance).strip()), (FILE, text + "\0\n")]
    place(chance, tree, chance.choice(kinds))


def edit(chance, tree, path):
    mode, text = tree[path]
    lines = text.splitlines(keepends=True)
    at = chance.randint(0, len(lines))
    lines[at:at + chance.randint(0, 1)] = [line(chance)]
    tree[path] = mode, line(chance).strip() if mode == LINK else "".join(lines)


def remove(_, tree, path):
    del tree[path]


def rename(chance, tree, path):
    if chance.random() < 0.5:
        edit(chance, tree, path)
    place(chance, tree, tree.pop(path))


def change_mode(chance, tree, path):
    mode, text = tree[path]
    tree[path] = (LINK, "elsewhere") if chance.random() < 0.2 else (PROGRAM if mode == FILE else FILE, text)


def rename_directory(chance, tree, path):
    old, new = os.path.dirname(path), f"moved{chance.randint(0, 999)}"
    for inner in [inner for inner in tree if old and inner.startswith(f"{old}/")]:
        tree[new + inner[len(old):]] = tree.pop(inner)


EDITS = [add, add, edit, edit, edit, edit, remove, rename, rename, change_mode, rename_directory]


def changed(chance, tree):
    tree = dict(tree)
    for _ in range(chance.randint(1, 3)):
        if tree:
            chance.choice(EDITS)(chance, tree, chance.choice(sorted(tree)))
    return tree


def commit(branch, tree):
    def data(text):
        return f"data {len(text.encode())}\n{text}\n"
    files = {**tree, ".gitattributes": (FILE, ATTRIBUTES)}
    return (f"commit refs/heads/{branch}\ncommitter A <a@example.org> 1 +0000\n{data(branch)}"
            + ("" if branch == "start" else "from refs/heads/start\n") + "deleteall\n"
            + "".join(f"M {mode} inline {path}\n{data(text)}" for path, (mode, text) in files.items()))


def make_branches(seed):
    chance = random.Random(seed)
    start = {}
    for _ in range(7):
        add(chance, start, None)
    stream = commit("start", start) + "".join(commit(name, changed(chance, start)) for name in ("tip", "pr"))
    git("fast-import", "--force", text=stream)


def merge_with_git():
    git("checkout", "-qf", "--detach", "tip")
    if git("merge", "pr", "-m", "Merge", check=False).returncode:
        return None
    return git("rev-parse", "HEAD^{tree}").stdout.strip()


def main():
    git("init", "-q", "merges")
    os.chdir("merges")
    first, count = map(int, sys.argv[1:])
    clean = 0
    for seed in range(first, first + count):
        make_branches(seed)
        command = "skep run . --caste verifier --verify true --ref pr --diff-base tip --json --quiet"
        record = json.loads(subprocess.run(command.split(), stdout=subprocess.PIPE).stdout)
        tree = merge_with_git()
        reason = None if tree else "merge_conflict"
        if (record["diff_base"]["merge_tree"], record["reason"]) != (tree, reason):
            sys.exit(f"seed {seed}: git gives {tree}, and skep {record['diff_base']}: {record['summary']}")
        clean += bool(tree)
    print(clean, count - clean)


main()
