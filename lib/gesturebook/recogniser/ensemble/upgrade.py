"""Models of formats 1 and 2, as ensembles of kernels and GRUs alone."""

from typing import Any

import torch
from torch import Tensor


def upgraded(
    plan: dict[str, Any], tensors: dict[str, Tensor]
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Each view had a kernel, the networks took the views in turn, and both kinds weighed alike."""
    views, networks = plan["views"], plan["networks"]
    kernels = len(views) if plan["landmarks"] else 0
    members = [("kernel", view) for view in views[:kernels]]
    members += [("gru", views[i % len(views)]) for i in range(networks)]
    weights = [tensors["sharpness"] / kernels for _ in range(kernels)]
    weights += [torch.tensor(1.3 / networks) for _ in range(networks)]

    new = {"weights": torch.stack(weights) * (0.62 if kernels and networks else 1)}
    new |= {"typical": tensors["typical"]}
    new |= {f"experts.{i}.gamma": torch.tensor(1.5) for i in range(kernels)}
    new |= {f"experts.{kernels + i}.frames": tensors["frames"] for i in range(networks)}
    homes = {f"views.{i}": f"views.{view}" for i, view in enumerate(views)}
    homes |= {f"kernels.{i}": f"experts.{i}" for i in range(kernels)}
    homes |= {f"networks.{i}": f"experts.{kernels + i}.network" for i in range(networks)}
    for name, tensor in tensors.items():
        if name.count(".") > 1:
            kind, index, rest = name.split(".", 2)
            new[f"{homes[f'{kind}.{index}']}.{rest}"] = tensor

    layout = {
        name: plan[name] for name in ("channels", "n_classes", "point_dim", "views", "mirror")
    }
    layout["n_people"] = plan["n_people"] if plan["point_dim"] else 1  # only points were ordered
    return {"layout": layout, "members": members, "breaks_ties": False, "doubts": False}, new
