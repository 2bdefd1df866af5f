"""The built-in recipes: estimators that run records know by a name and a version.

A name never changes, so a class can move or be renamed freely. A change that moves a recipe's
golden fit must raise its version here; `gesturebook golden` then stores the new fit.
"""

import inspect
from pkgutil import resolve_name
from typing import Any, NamedTuple

Settings = dict[str, Any]  # an estimator as JSON: its "class", and its parameters
# By recipe, its version or EDITED and a fingerprint; under OWN_CODE, that of all other code.
Versions = dict[str, int | str]
EDITED, OWN_CODE = "edited", "code"


class Recipe(NamedTuple):
    version: int
    home: str  # within gesturebook; imported only when needed
    networks: bool = False  # whether it may train one, which magnifies any rounding


RECIPES = {
    "DeepGRUClassifier": Recipe(1, "models.deepgru_classifier:DeepGRUClassifier", True),
    "AblatedDeepGRU": Recipe(1, "models.ablated:AblatedDeepGRU", True),
    "PlainClassifier": Recipe(1, "models.baselines.plain:PlainClassifier", True),
    "PoseFeatures": Recipe(1, "features.pose:PoseFeatures"),
    "HybridMLP": Recipe(1, "models.hybrid_estimators:HybridMLP", True),
    "DeepAutoencoder": Recipe(1, "models.hybrid_estimators:DeepAutoencoder", True),
    "FewLabels": Recipe(1, "models.few_labels:FewLabels", True),
    "ExtremeLearningMachine": Recipe(1, "models.baselines.frame_models:ExtremeLearningMachine"),
    "FrameSVM": Recipe(1, "models.baselines.frame_models:FrameSVM"),
    "FramePCA": Recipe(1, "models.baselines.frame_models:FramePCA"),
    "Jackknife": Recipe(1, "models.baselines.jackknife:Jackknife"),
    "Dollar3": Recipe(1, "models.baselines.trace_matchers:Dollar3"),
    "Protractor3D": Recipe(1, "models.baselines.trace_matchers:Protractor3D"),
    "MiniRocket": Recipe(1, "models.baselines.minirocket:MiniRocket"),
    "BlendClassifier": Recipe(2, "recogniser.ensemble.classifier:EnsembleClassifier", True),
    "GestureClassifier": Recipe(3, "recogniser.classifier:GestureClassifier", True),
    "FrameMap": Recipe(1, "evaluation.embedding:FrameMap"),
    "Spotting": Recipe(3, "evaluation.streams:Spotting"),
    "SlidingJackknife": Recipe(2, "recogniser.streams.sliding:SlidingJackknife"),
}
# What `GestureClassifier` makes for each of its methods.
_BY_METHOD = {"deepgru": "DeepGRUClassifier", "jackknife": "Jackknife"}


def is_earlier(versions: Versions) -> bool:
    """Whether one of these recipes has since got a new version."""
    return any(
        isinstance(version, int) and (name not in RECIPES or version != RECIPES[name].version)
        for name, version in versions.items()
    )


def is_built_in(versions: Versions) -> bool:
    """Whether these are all recipes as gesturebook has them, or had them."""
    return all(isinstance(version, int) for version in versions.values())


def names_in(settings: Any) -> list[str]:
    """The recipes that these settings make use of."""
    if isinstance(settings, list):
        return sorted({name for item in settings for name in names_in(item)})
    if not isinstance(settings, dict):
        return []
    own = [name for name in RECIPES if name == settings.get("class")]
    if own == ["GestureClassifier"]:
        own.append(_BY_METHOD.get(settings["method"], "BlendClassifier"))
    return sorted({*own, *names_in(list(settings.values()))})


def estimator_class(name: str) -> Any:
    return resolve_name(f"gesturebook.{RECIPES[name].home}")


def name_of(kind: Any) -> str | None:
    """The recipe that this very class is. A subclass is not its parent's recipe."""
    home = f"{kind.__module__}:{kind.__qualname__}" if isinstance(kind, type) else None
    return next((n for n, r in RECIPES.items() if f"gesturebook.{r.home}" == home), None)


def build(settings: Any) -> Any:
    """The estimator that `settings` describe, with the estimators within it."""
    if not isinstance(settings, dict):
        return settings
    parameters = {name: build(value) for name, value in settings.items() if name != "class"}
    return estimator_class(settings["class"])(**parameters) if "class" in settings else parameters


def defaults(name: str) -> Settings:
    parameters = inspect.signature(estimator_class(name)).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}
