"""Lays out the wheels in pip's cache in the folder that the argument names, for --find-links.

It runs in the set-up's sandbox, with whichever Python the project has.
"""
import io
import shutil
import sys
import zipfile
from pathlib import Path

END_RECORD = b"PK\x05\x06"
END_RECORD_SIZE = 22


def wheel_name(archive: zipfile.ZipFile) -> str:
    """The cache keeps no file names, but a wheel lists the parts of its own."""
    listing = next(name for name in archive.namelist()
                   if name.count("/") == 1 and name.endswith(".dist-info/WHEEL"))
    project, version = listing[:-len(".dist-info/WHEEL")].rsplit("-", 1)
    tags = [line.split()[1].split("-") for line in archive.read(listing).decode().splitlines()
            if line.startswith("Tag:")]
    parts = [".".join(sorted({tag[index] for tag in tags})) for index in range(3)]
    return "-".join([project.replace("-", "_"), version] + parts) + ".whl"


def lay_out(response: Path, folder: Path) -> None:
    """Before pip 23.3, a response's body lay between its other fields."""
    content = response.read_bytes()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        start = min(entry.header_offset for entry in archive.infolist())
        end = content.rindex(END_RECORD) + END_RECORD_SIZE + len(archive.comment)
        (folder / wheel_name(archive)).write_bytes(content[start:end])


def main() -> None:
    cache, folder = Path.home() / ".cache/pip", Path(sys.argv[1])
    folder.mkdir()
    for built in cache.glob("wheels/**/*.whl"):
        shutil.copy(built, folder)
    for response in cache.glob("http*/**/*"):
        try:
            lay_out(response, folder)
        except (OSError, ValueError, LookupError, StopIteration, zipfile.BadZipFile):
            continue


main()
