"""Starts the wheel's `clpool` command. It is outside the package, whose import may fail."""

import os
import shutil
import subprocess
import sys


def main() -> None:
    try:
        import clpool
    except ImportError as error:  # it says what to install, where the system's loader would not
        sys.exit(str(error))
    name = "clpool.exe" if sys.platform == "win32" else "clpool"
    paths = (shutil.which(os.path.join(folder, name)) for folder in clpool.__path__)
    command = next(filter(None, paths), None) or sys.exit(f"{name} is missing from the package")
    if sys.platform == "win32":  # where execv would return to the prompt at once
        sys.exit(subprocess.call([command, *sys.argv[1:]]))
    os.execv(command, [command, *sys.argv[1:]])
