"""What takes another process to show."""

from concurrent.futures import ThreadPoolExecutor

import torch
from test_training import loss_of, small_model
from torch.testing import assert_close


def test_checkpoint_opens_without_clpool(run_python, tmp_path):
    model = small_model().to("opencl")
    optimizer = torch.optim.Adam(model.parameters())
    loss_of(model).backward()
    optimizer.step()
    torch.save([model.state_dict(), optimizer.state_dict()], tmp_path / "saved.pt")
    script = f"""
        import sys, torch
        weights, _ = torch.load("{tmp_path}/saved.pt", map_location="cpu")
        assert "clpool" not in sys.modules
        print(weights["0.weight"].tolist())
    """
    assert run_python(script, register=False) == f"{model[0].weight.tolist()}\n"


def test_exit_waits_for_work_that_nobody_read(run_python):
    script = """
        x = torch.ones(1 << 20, device="opencl", requires_grad=True)
        for _ in range(20):
            x.exp().sum().backward()
        print("enqueued")
    """
    assert run_python(script) == "enqueued\n"


RANK = """
    import os
    import torch.distributed as dist
    from test_training import small_model
    rank, folder = int(os.environ["RANK"]), os.environ["FOLDER"]
    clpool.set_device(rank)
    dist.init_process_group("gloo", f"file://{folder}/ranks", rank=rank, world_size=2)
    results = {"name": torch.opencl.get_device_name()}
    for device in "cpu", "opencl":
        for unused in False, True, "static":
            torch.manual_seed(rank)
            model = small_model()
            model.spare = torch.nn.Parameter(torch.ones(2)) if unused else None
            parallel = torch.nn.parallel.DistributedDataParallel(
                model.to(device), find_unused_parameters=unused is True,
                static_graph=unused == "static"
            )
            optimizer = torch.optim.SGD(model.parameters(), 0.1)
            for _ in range(3):
                optimizer.zero_grad()
                parallel(torch.randn(4, 2, 6, 6).to(device)).square().mean().backward()
                optimizer.step()
            results[device, unused] = [each.detach().cpu() for each in model.parameters()]
    mine = torch.tensor([rank + 1.0], device="opencl")
    gathered = [torch.empty_like(mine) for _ in range(2)]
    dist.all_gather(gathered, mine)
    dist.all_reduce(mine, async_op=True).wait()
    dist.barrier()
    assert torch.cat([*gathered, mine]).tolist() == [1, 2, 3]
    torch.save(results, f"{folder}/{rank}.pt")
    dist.destroy_process_group()
"""


def test_two_ranks_on_two_devices_follow_two_on_the_cpu(run_python, tmp_path):
    environment = {
        "FOLDER": str(tmp_path),
        "GLOO_SOCKET_IFNAME": "lo",
        "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd",
        "POCL_DEVICES": "pthread basic",
    }
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda rank: run_python(RANK, RANK=rank, **environment), "01"))
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in range(2))
    assert first["name"] != second["name"]
    for unused in False, True, "static":
        assert_close(first["opencl", unused], second["opencl", unused], rtol=0, atol=0)
        assert_close(first["opencl", unused], first["cpu", unused])
