import torch

from gesturebook.common import runtime


def test_a_card_that_torch_cannot_run_on_is_passed_over(monkeypatch, capsys):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nfor debugging, pass")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(runtime, "has_usable_gpu", runtime.has_usable_gpu.__wrapped__)
    assert runtime.pick_device(None).type == "cpu"
    assert capsys.readouterr().err.endswith("CUDA error: no kernel image is available\n")
