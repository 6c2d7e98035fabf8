#!/bin/sh
# pytest is the system's. The build's own requirements are wheels that Debian ships.
set -eu
python3 -m venv --system-site-packages .venv
.venv/bin/pip install --no-index --find-links /usr/share/python-wheels --editable .
