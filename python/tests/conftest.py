import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

os.environ["CLPOOL_TUNING_FILE"] = "off"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def run_python():
    """Runs a script in a new interpreter. A hang fails the test."""

    def run(script, **environment):
        return subprocess.run(
            [sys.executable, "-c", "import clpool, numpy as np\n" + textwrap.dedent(script)],
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            timeout=180,
        )

    return run
