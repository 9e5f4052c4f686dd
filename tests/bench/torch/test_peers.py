"""The PyTorch peer, on the CPU."""

import itertools
import math
import subprocess
import sys
from pathlib import Path

import pytest
import torch

SCRIPTS = Path(__file__).parents[3] / "bench"
sys.path.insert(0, str(SCRIPTS))

import peer_race  # noqa: E402
from peer_case import Case  # noqa: E402
from peer_torch import LAYERS, through_autograd  # noqa: E402

USUAL = "id=1 batch=2 channels=4 size=9x11 kernel=3x3 stride=2x2 pad=1x1 offset=0 extra="
USUAL += " op=max pass=forward layout=nchw dtype=float32"
LINE = "size=12 kernel=4 stride=4 pad=0"
VOLUME = "size=4x6x8 kernel=2x2x2 stride=2x2x2 pad=0x0x0"
WINDOWED = ["op=max", "op=avg", "op=unpool", "op=adaptive_max", "op=adaptive_avg"]
KINDS = [
    *(f"{op} {shape}" for op in WINDOWED for shape in ("offset=3", LINE, VOLUME)),
    "op=max size=10x10 pad=0x0 extra=ceil",
    "op=avg extra=ceil,exclude_pad",
    "op=adaptive_avg kernel=1x1",
    "op=concat extra=parts=3+5",
    "op=concat extra=parts=3+5,turned",
    "op=split extra=keep=0,2",
    "op=split extra=keep=0,2,turned",
]
CASES = [
    *(f"{kind} pass={name}" for kind in KINDS for name in ("forward", "backward")),
    *(
        f"op=conv {shape} pass={name}"
        for shape in ("extra=out=6", "extra=out=4,groups=4", f"extra=out=2 {LINE}")
        for name in ("forward", "input", "weights")
    ),
]


def case_of(text):
    fields = dict(word.split("=", 1) for word in f"{USUAL} {text}".split())
    return Case.parse(fields, torch.device("cpu"))


def converse(requests, *flags):
    done = subprocess.run(
        [sys.executable, SCRIPTS / "peers.py", *flags],
        input="".join(f"{line}\n" for line in requests),
        capture_output=True,
        text=True,
        timeout=600,
    )
    return done.returncode, done.stdout.splitlines(), done.stderr


@pytest.mark.parametrize("text", CASES)
def test_every_way_gives_what_autograd_gives(text):
    for layout, dtype in itertools.product(["nchw", "nhwc"], ["float32", "float16"]):
        case = case_of(f"{text} layout={layout} dtype={dtype}")
        if case.rank == 3 and case.op == "avg" and dtype == "float16":
            continue  # PyTorch has none on the CPU.
        layer = LAYERS[case.op](case)
        expected = [t.detach().clone() for t in through_autograd(layer, layer.forward)()]
        for way in layer.ways:
            peer_race.check(way, expected)


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
def test_tensors_have_the_layout_and_offset_asked_for(layout):
    case = case_of(f"layout={layout} offset=5 pass=backward")
    layer = LAYERS["max"](case)
    order = torch.channels_last if layout == "nhwc" else torch.contiguous_format
    for tensor in [*layer.inputs, *layer.gradients]:
        assert tensor.is_contiguous(memory_format=order)
        assert tensor.storage_offset() == 5
    assert layer.gradients[0].shape == (2, 4, 5, 6)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_no_window_holds_a_value_twice(dtype):
    x = case_of(f"size=40x40 kernel=31x31 dtype={dtype}").noise_without_ties()
    windows = x.unfold(2, 31, 1).unfold(3, 31, 1).flatten(4)
    assert (windows.sort().values.diff() > 0).all()


def test_max_pooling_is_timed_with_its_indices():
    layer = LAYERS["max"](case_of(""))
    with torch.profiler.profile() as profile:
        layer.ways[0]()
    assert "aten::max_pool2d_with_indices" in [event.name for event in profile.events()]


@pytest.mark.parametrize("fault", ["scaled", "nan", "shape", "stale"])
def test_a_peer_with_a_wrong_answer_is_not_timed(fault, monkeypatch, capsys):
    def wrong_ways(case, layer):
        (y,) = layer.ways[0]()
        faults = {
            "scaled": lambda: [layer.ways[0]()[0] * 1.001],
            "nan": lambda: [y * math.nan],
            "shape": lambda: [y[:1].clone()],
            "stale": lambda: [y],
        }
        return [faults[fault]]

    monkeypatch.setitem(peer_race.PEERS, "wrong", wrong_ways)
    assert list(peer_race.prepare(case_of(""), ["wrong", "pytorch"], "this")) == ["pytorch"]
    assert capsys.readouterr().err.startswith("wrong skips this: its answer is ")


def test_cases_open_together_and_one_that_pytorch_refuses_says_why():
    requests = [f"open {USUAL}", f"open {USUAL} id=2 pad=2x2", "run 1 pytorch 2", "close 1"]
    status, (ready, first, second, ms, closed), notes = converse(requests, "--device", "cpu")
    assert status == 0
    assert ready.startswith(f"ready PyTorch {torch.__version__}")
    assert (first, second, closed) == ("peers pytorch", "peers", "closed")
    assert float(ms.removeprefix("ms ")) > 0
    assert "pytorch skips max forward" in notes
    assert "pad should be at most half" in notes


def test_an_unknown_request_is_an_error():
    status, answers, _ = converse(["dance"], "--device", "cpu")
    assert (status, answers[1:]) == (1, ["error ValueError: unknown request 'dance'"])


def test_without_cuda_there_are_no_peers_and_a_reason(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    status, (ready, peers), _ = converse([f"open {USUAL}"], "--device", "cuda")
    assert (status, peers) == (0, "peers")
    assert "finds no CUDA device" in ready


def test_timed_runs_recycle_their_outputs():
    """Each would otherwise touch some 3000 new pages."""
    line = [sys.executable, SCRIPTS / "peers.py", "--device", "cpu"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(line, **pipes) as server:

        def page_faults_after(request):
            print(request, file=server.stdin, flush=True)
            assert not server.stdout.readline().startswith("error")
            return int(Path(f"/proc/{server.pid}/stat").read_text().split()[9])

        server.stdout.readline()
        page_faults_after(f"open {USUAL} layout=nhwc channels=64 size=180x180")
        before = page_faults_after("run 1 pytorch 1")
        assert page_faults_after("run 1 pytorch 8") - before < 500


def test_the_benchmark_times_pytorch_beside_clpool(bench, workloads):
    table = workloads("line max 1 1 3 16 4 4 0", "cut split 1 1 3 8x8 - - - keep=0,2")
    flags = f"--layout nhwc --indices window --peers pytorch --python '{sys.executable}'"
    rows = bench.results(f"--workloads {table} {flags}")
    assert len(rows) == 8
    for row in rows:
        assert row["peer"] == "pytorch"
        assert float(row["peer_ms"]) > 0
