import os
import re


def test_check_prints_a_row_for_each_layer_that_it_lists(clpool):
    chosen = "check --filter avg_pool/ad --variant general"
    assert clpool(f"{chosen} --list").stdout == "avg_pool/adaptive\n"
    _, heading, row, summary = clpool(chosen).stdout.splitlines()
    assert heading.split()[-3:] == ["gradient", "second-order", "calls"]
    assert re.fullmatch(r"avg_pool/adaptive +(ok +){5}- +ok +(ok \de-\d\d +){2}\d+", row)
    assert summary == "All 1 passed."


def test_check_names_what_a_faulty_driver_leaves_unwritten(clpool):
    env = {
        "LD_PRELOAD": os.environ["CLPOOL_IDLE_DRIVER"],
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }
    done = clpool.run("check --filter avg_pool/ad --variant general", env=env)
    assert done.returncode == 1
    assert "FAIL" in done.stdout
    assert "written: forward: y at (0, 0, 0, 0) was never written" in done.stdout
    assert "1 of 1 did not pass" in done.stderr


def test_check_refuses_a_filter_or_type_that_names_nothing(clpool):
    assert "no layer matches" in clpool.fails("check --filter sort", 2)
    assert "int8" in clpool.fails("check --dtype int8", 2)
