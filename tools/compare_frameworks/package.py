"""Imports this checkout's clpool, so that no framework's environment has to build or install it."""

import importlib.util
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "python" / "clpool"


def import_with(library: Path) -> None:
    # The package takes the first libclpool.so in its folders.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "libclpool.so").symlink_to(library.resolve())
        spec = importlib.util.spec_from_file_location(
            "clpool", SOURCE / "__init__.py", submodule_search_locations=[folder, str(SOURCE)]
        )
        assert spec and spec.loader
        sys.modules["clpool"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["clpool"])
