"""The report's files: one self-contained page, and each table as Markdown, LaTeX and CSV."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from viewaug.data.split import write_table
from viewaug.evaluation.metrics import MOST_CLASSES
from viewaug.evaluation.printing import stacked
from viewaug.evaluation.report import markup, plots, tables
from viewaug.evaluation.report.results import Setting
from viewaug.evaluation.timeline_plot import MOST_STRETCHES, draw_timelines
from viewaug.evaluation.timelines import CAPTION, read_events
from viewaug.files import atomic
from viewaug.runs.claim import claimed
from viewaug.runs.folder import EVENTS
from viewaug.terminal import progress

SWEPT = ("max_angle", "block")
_PAGE = "report.html"
_TABLES = ("summary", "cameras", "event_scores")
_FILES = [_PAGE, *(f"{name}.{kind}" for name in _TABLES for kind in ("csv", "md", "tex"))]


def write_report(settings: Sequence[Setting], metric: str, folder: Path) -> Path:
    """Return the page. An earlier report gives way, unless someone has edited it."""
    with claimed(folder, [], replaceable=_FILES):
        _write_files(settings, metric, folder)
    return folder / _PAGE


def _write_files(settings: Sequence[Setting], metric: str, folder: Path) -> None:
    compared = {
        "summary": tables.summary(settings, metric),
        "cameras": tables.by_camera(settings, metric),
    }
    if not (events := tables.event_scores(settings)).empty:
        compared["event_scores"] = events
    for name, table in compared.items():
        write_table(table, folder / f"{name}.csv")
        compared[name] = stacked(table)
        _write(folder / f"{name}.md", markup.markdown(compared[name]))
        _write(folder / f"{name}.tex", markup.latex(compared[name]))

    with matplotlib.rc_context({"text.parse_math": False}):  # A class may be called "$5".
        figures = {key: plots.against(settings, key, metric) for key in SWEPT}
        curves = {key: _embedded(figure) for key, figure in figures.items() if figure}
        details = [
            (
                setting,
                _embedded(plots.confusions(setting)),
                tables.commonest_mistakes(setting),
                tables.worst_clips(setting),
            )
            for setting in progress(settings, "Drawing")
        ]
        timelines = [
            (setting, _embedded(draw_timelines(read_events(setting.results[0].folder / EVENTS))))
            for setting in settings
            if "events" in setting.results[0].metrics
        ]
    template = Environment(loader=PackageLoader(__package__, ""), autoescape=True).get_template(
        "page.html"
    )
    page = template.render(
        metric=metric.replace("_", " "),
        most=MOST_CLASSES,
        curves=curves,
        details=details,
        timelines=timelines,
        overlap=CAPTION,
        most_stretches=MOST_STRETCHES,
        **compared,
    )
    _write(folder / _PAGE, page)


def _embedded(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110, bbox_inches="tight")
    return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"


def _write(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, "utf-8")
