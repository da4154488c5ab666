"""From surgical video to a real-time instrument detector. `Project` and `load_model` are the ways in."""

from importlib import import_module
from typing import TYPE_CHECKING

from trocar.core.errors import TrocarError
from trocar.core.offline import silence_telemetry

if TYPE_CHECKING:
    from trocar.api import Project as Project
    from trocar.api import download_weights as download_weights
    from trocar.api import load_model as load_model
    from trocar.api import watch as watch
    from trocar.core.boxes import Boxes as Boxes
    from trocar.core.devices import device as device
    from trocar.metrics.scores import ClassScores as ClassScores
    from trocar.metrics.scores import Scores as Scores
    from trocar.project.imports import PastImport as PastImport
    from trocar.project.models import ModelEntry as ModelEntry
    from trocar.project.queue import QueuedFrame as QueuedFrame
    from trocar.project.snapshots import Snapshot as Snapshot
    from trocar.project.videos import Video as Video
    from trocar.runtime.cluster import cluster as cluster
    from trocar.runtime.model import Model as Model
    from trocar.runtime.results import Detection as Detection
    from trocar.runtime.results import Detections as Detections
    from trocar.runtime.results import Keypoint as Keypoint
    from trocar.runtime.tracking import Tracker as Tracker
    from trocar.workflows.analysis.analyze import Analysis as Analysis
    from trocar.workflows.analysis.tables import Rows as Rows
    from trocar.workflows.audit.audit import Audit as Audit
    from trocar.workflows.audit.suspects import Suspect as Suspect
    from trocar.workflows.describe.describe import Description as Description
    from trocar.workflows.evaluation.compare import Comparison as Comparison
    from trocar.workflows.evaluation.evaluate import Evaluation as Evaluation
    from trocar.workflows.export.labels import Exported as Exported
    from trocar.workflows.export.video import ExportedVideo as ExportedVideo
    from trocar.workflows.importing.import_labels import Imported as Imported
    from trocar.workflows.inference.frames import DetectedFrame as DetectedFrame
    from trocar.workflows.inference.frames import FrameStream as FrameStream
    from trocar.workflows.inference.loading import SavedModel as SavedModel
    from trocar.workflows.inference.outputs import Detected as Detected
    from trocar.workflows.labels.labels import BoxedFrame as BoxedFrame
    from trocar.workflows.labels.labels import Tag as Tag
    from trocar.workflows.status.status import Status as Status
    from trocar.workflows.study.cross_validation import CrossValidation as CrossValidation
    from trocar.workflows.study.learning_curve import LearningCurve as LearningCurve
    from trocar.workflows.study.sweep import Study as Study
    from trocar.workflows.upkeep.videos import Relinked as Relinked
    from trocar.workflows.videos.add import Added as Added
    from trocar.workflows.videos.grouping import Placement as Placement

_HOMES = {
    "Added": "workflows.videos.add",
    "Analysis": "workflows.analysis.analyze",
    "Audit": "workflows.audit.audit",
    "BoxedFrame": "workflows.labels.labels",
    "Boxes": "core.boxes",
    "ClassScores": "metrics.scores",
    "Comparison": "workflows.evaluation.compare",
    "CrossValidation": "workflows.study.cross_validation",
    "Description": "workflows.describe.describe",
    "Detected": "workflows.inference.outputs",
    "DetectedFrame": "workflows.inference.frames",
    "Detection": "runtime.results",
    "Detections": "runtime.results",
    "Keypoint": "runtime.results",
    "Evaluation": "workflows.evaluation.evaluate",
    "Exported": "workflows.export.labels",
    "ExportedVideo": "workflows.export.video",
    "FrameStream": "workflows.inference.frames",
    "Imported": "workflows.importing.import_labels",
    "LearningCurve": "workflows.study.learning_curve",
    "Model": "runtime.model",
    "ModelEntry": "project.models",
    "PastImport": "project.imports",
    "Placement": "workflows.videos.grouping",
    "Project": "api",
    "QueuedFrame": "project.queue",
    "Relinked": "workflows.upkeep.videos",
    "Rows": "workflows.analysis.tables",
    "SavedModel": "workflows.inference.loading",
    "Scores": "metrics.scores",
    "Snapshot": "project.snapshots",
    "Status": "workflows.status.status",
    "Study": "workflows.study.sweep",
    "Suspect": "workflows.audit.suspects",
    "Tag": "workflows.labels.labels",
    "Tracker": "runtime.tracking",
    "Video": "project.videos",
    "cluster": "runtime.cluster",
    "device": "core.devices",
    "download_weights": "api",
    "load_model": "api",
    "watch": "api",
}
"""The module of each public name."""

__all__ = ["TrocarError", *_HOMES]

silence_telemetry()


def __getattr__(name: str) -> object:
    """Each name loads on first use, so that `trocar --help` need not wait for numpy and FFmpeg."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"trocar.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
