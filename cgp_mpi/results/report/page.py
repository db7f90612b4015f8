"""Putting data, style and scripts into one page."""

import json
from importlib.resources import files
from string import Template

from cgp_mpi.results.reader import Results
from cgp_mpi.results.report.loci import pack_loci
from cgp_mpi.results.report.summary import summarize
from cgp_mpi.results.selection import Selection

SCRIPTS = "elements.js", "charts.js", "panels.js", "loci.js", "layout.js", "picture.js", "browser.js"


def render_report(results: Results, selection: Selection) -> str:
    static = files(__package__) / "static"
    data = {"loci": pack_loci(results, selection), "summary": summarize(results)}
    return Template((static / "page.html").read_text("utf-8")).substitute(
        style=(static / "style.css").read_text("utf-8"),
        data=json.dumps(data, allow_nan=False).replace("<", "\\u003c"),  # no name can close the script element
        scripts="\n".join((static / name).read_text("utf-8") for name in SCRIPTS),
    )
