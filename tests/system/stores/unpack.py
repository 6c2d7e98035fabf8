#!/usr/bin/python3 -IS
"""Lays out a fixture from write.py in the working directory.

The database and what was printed get this directory's path. The evidence stays byte for byte.
"""
import base64
import json
import os
import sqlite3
import sys
from pathlib import Path

fixture = json.loads(Path(sys.argv[1]).read_text())


def moved(text):
    return text.replace(fixture["top"], os.getcwd())


for name, content in fixture["files"].items():
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else base64.b64decode(content[0]))
database = sqlite3.connect("state/skep.db")
database.executescript(moved("\n".join(fixture["database"])))
database.close()
printed = {command: json.loads(moved(text)) for command, text in fixture["printed"].items()}
print(json.dumps({"runs": fixture["runs"], "printed": printed}))
