"""An evaluation's further figures as tables, for the report and the terminal alike."""

from collections.abc import Mapping, Sequence

from trocar.core.words import percent
from trocar.metrics.errors import KINDS, ErrorSplit
from trocar.metrics.keypoints import NEAR_PIXELS, OKS_SIGMA, KeypointScores
from trocar.metrics.presence import Presence
from trocar.metrics.slices import Slice
from trocar.metrics.summary import Spread
from trocar.metrics.thresholds import MIN_OBJECTS, Threshold
from trocar.metrics.tracking import Tracking
from trocar.reports.tables import MISSING, Cell, Row, Section, Table, count_cell, percent_cell


def presence_section(presence: Presence) -> Section:
    classes = [
        Row([name], [count_cell(each.frames), count_cell(each.present), percent_cell(each.ap)])
        for name, each in presence.per_class.items()
    ]
    operations = [Row([name], [percent_cell(ap)]) for name, ap in presence.per_operation.items()]
    return Section(
        "Presence",
        "Whether a class is in view, wherever it is: the AP of its best score on the frames where tags or boxes "
        "say so. Guessing scores about the share of frames that show the class.",
        [Table("By class", ["Class"], ["Frames", "In view", "Presence AP"], classes)]
        + [Table("By operation", ["Operation"], ["Presence mAP"], operations)] * (len(operations) > 1),
    )


def keypoint_section(scores: KeypointScores | None) -> Section:
    tables = []
    if scores:
        points = [*scores.per_point.items(), *[("All", scores.overall)] * (len(scores.per_point) > 1)]
        rows = [
            Row(
                [name],
                [
                    count_cell(each.points),
                    count_cell(each.missed),
                    MISSING if each.median_error is None else Cell(f"{each.median_error:.1f} px"),
                    percent_cell(each.within_20_px),
                ],
            )
            for name, each in points
        ]
        similarity = Row(["All"], [count_cell(scores.frames), *map(percent_cell, (scores.oks_ap50, scores.oks_ap))])
        tables = [
            Table("By point", ["Point"], ["Visible", "Missed", "Median error", f"Within {NEAR_PIXELS} px"], rows),
            Table("Object keypoint similarity", ["Points"], ["Frames", "OKS AP50", "OKS AP"], [similarity]),
        ]
    return Section(
        "Keypoints",
        "On the frames that have labelled points. The points of an instrument that was not found are missed, and count "
        f"as infinitely far off. OKS AP is COCO's, scaled by the box's area, with σ = {OKS_SIGMA} for every point.",
        tables,
    )


def tracking_section(tracking: Tracking | None) -> Section:
    videos = (
        [*tracking.per_video.items(), *[("All", tracking.overall)] * (len(tracking.per_video) > 1)] if tracking else []
    )
    rows = [
        Row([name], [*map(percent_cell, (s.hota, s.deta, s.assa, s.idf1, s.mota)), count_cell(s.id_switches)])
        for name, s in videos
    ]
    return Section(
        "Tracking",
        "By TrackEval, on the boxed frames of the videos whose truth has tracks, without regard to class.",
        [Table("By video", ["Video"], ["HOTA", "DetA", "AssA", "IDF1", "MOTA", "ID switches"], rows)] * bool(rows),
    )


def error_section(errors: ErrorSplit, threshold: float, file: str) -> Section:
    return Section(
        "Why it fails",
        "The points of mAP50 that fixing one kind of error would gain, as in TIDE. They do not add up to what is "
        f"missing. The errors are counted from a score of {threshold:g}, and each is a row of {file}. "
        "An object that is found only below that score counts as a miss, though mAP50 credits it.",
        error_tables(errors),
    )


def error_tables(errors: ErrorSplit) -> list[Table]:
    rows = [Row([kind], [percent_cell(errors.lost_ap[kind]), count_cell(errors.counts[kind])]) for kind in KINDS]
    anything = any(errors.lost_ap.values()) or any(errors.counts.values())
    return [Table("By kind of error", ["Error"], ["mAP50 lost", "Count"], rows)] * anything


def slice_section(slices: Sequence[Slice]) -> Section:
    rows = [
        Row(
            [s.by.capitalize(), s.name],
            [*map(count_cell, (s.frames, s.objects)), *map(percent_cell, (s.map50, s.recall))],
        )
        for s in slices
    ]
    return Section(
        "Where it fails",
        "Size, blur and brightness are in thirds of these frames. Slices differ in their classes too, which moves "
        "their scores." + " Blur and brightness need --pictures." * all(each.by != "blur" for each in slices),
        [Table("By slice", ["Slice", ""], ["Frames", "Objects", "mAP50", "Recall"], rows)] * bool(rows),
    )


def fold_section(folds: Mapping[str, Mapping[str, float | None]], spreads: Mapping[str, Spread | None]) -> Section:
    means = [
        Cell(percent(each.mean), "" if each.sd is None else percent(each.sd)) if each else MISSING
        for each in spreads.values()
    ]
    rows = [Row([name], [*map(percent_cell, figures.values())]) for name, figures in folds.items()]
    return Section(
        "Folds",
        "Each fold is scored by a model that trained on the others. The spread is the standard deviation over folds. "
        "All other figures pool the folds’ detections.",
        [Table("By fold", ["Scored on"], ["mAP50", "mAP", "Presence mAP"], [*rows, Row(["Mean"], means)])],
    )


def threshold_section(thresholds: Mapping[str, Threshold], usual: float, model: str) -> Section:
    rows = [
        Row([name], [Cell(f"{t.threshold:.2f}"), *map(percent_cell, (t.precision, t.recall, t.f1, t.usual_f1))])
        for name, t in thresholds.items()
    ]
    return Section(
        "Thresholds",
        f"The score that gives the {model} its best F1, for each class with {MIN_OBJECTS} or more objects. It comes "
        "from training operations alone. The figures beside it are on the frames that chose it, so they flatter it.",
        [Table("By class", ["Class"], ["Threshold", "Precision", "Recall", "F1", f"F1 at {usual:g}"], rows)]
        * bool(rows),
    )
