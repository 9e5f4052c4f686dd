import pytest


@pytest.fixture
def table(clpool, no_driver):
    """Each framework's row, from a run without a driver."""

    def rows(line):
        lines = clpool(f"shape {line}", env=no_driver).stdout.splitlines()[1:]
        return {name: " ".join(cells) for name, *cells in map(str.split, lines)}

    return rows


def test_frameworks_are_side_by_side_with_their_own_defaults(table):
    rows = table("20x16x50x32 --kernel 3 --stride 2")
    assert len(rows) == 7
    assert rows["pytorch"] == "20x16x24x15 2x2 0x0 0x0 0x0 kernel_size=3, stride=2"
    assert rows["chainer"] == "20x16x25x16 2x2 0x0 0x0 1x1 kernel_size=3, stride=2, ceil_mode=True"


def test_a_framework_that_refuses_says_why(table, clpool):
    window = "50x32 --kernel 3 --stride 2 --pad 2"
    rows = table(window)
    assert rows["pytorch"].startswith("refuses: ")
    assert rows["onnx"].startswith("26x17 2x2 2x2 2x2")
    assert "pytorch refuses: " in clpool.fails(f"shape {window} --like pytorch")


def test_same_padding_shows_the_real_padding(table):
    assert table("50x33 --kernel 3 --stride 2 --pad same --like mindspore --pool avg") == {
        "mindspore": "25x17 2x2 0x1 1x1 0x0 kernel_size=3, stride=2, padding=(0, 1), "
        "ceil_mode=True, count_include_pad=False"
    }


def test_it_says_when_pytorch_has_no_such_settings(table):
    assert " none: " in table("8 --dims 1 --kernel 2 --pad same --like onnx")["onnx"]


def test_it_fails_when_no_framework_takes_the_window(clpool):
    assert "every framework refuses" in clpool.fails("shape 4x4 --kernel 9999999999999")
