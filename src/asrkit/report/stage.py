"""The rule `report`: one page that needs no other file, no script and no network."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2

from asrkit.formats.files import read_json, write_text
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import ReportOptions
from asrkit.report.charts import likelihood_chart, size_chart
from asrkit.report.evaluation import read_evaluation
from asrkit.report.experiment import other_runs
from asrkit.report.mistakes import commonest_errors, confusion_matrix, speaker_errors
from asrkit.report.run_facts import listed_utterances, read_guesses, setting_groups, stage_times
from asrkit.report.utterances import worst_utterances

_TEMPLATES = Path(__file__).with_name("templates")
_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    optimized=False,  # for a single use, it costs more than it saves
)
_ENVIRONMENT.filters |= {
    "n": "{:,}".format,
    "percent": "{:.2f}%".format,
    "counted": lambda count, noun: f"{count:,} {noun}{'s' * (count != 1)}",
}
_PAGE = _ENVIRONMENT.get_template("page.html")


def run(call: Call[ReportOptions]) -> str:
    summary, page = read_json(call.input("summary")), call.outputs["report"]
    given = defaultdict(list, call.inputs)
    skipped, doubtful = listed_utterances(summary, given["recordings"], given["pieces"])
    parts: dict[str, Any] = {
        "summary": summary,
        "likelihood": likelihood_chart(summary["passes"], call.settings.parents),
        "sizes": size_chart(summary["tried"], summary["dev"]),
        "skipped": skipped,
        "doubtful": doubtful,
        "guesses": next(map(read_guesses, given["guesses"]), None),
        "language_models": [*map(read_json, given["language_models"])],
        "comparison": next(map(read_json, given["comparison"]), None),
        "runs": other_runs(given["runs"], page.parent, summary),
        "times": stage_times(page.parent, call.settings.logs, summary),
        "settings": setting_groups(summary["settings"]),
        "split": None,
    }
    if evaluation := read_evaluation(call, summary):
        parts |= {
            "split": evaluation.split,
            "matrix": confusion_matrix(evaluation.scores.confusions),
            "commonest": commonest_errors(evaluation.scores.confusions),
            "speakers": speaker_errors(evaluation),
            "worst": worst_utterances(evaluation, call.inputs["audio"]),
        }
    write_text(page, _PAGE.render(parts, style=(_TEMPLATES / "page.css").read_text("utf-8")))
    return f"the report is {page.absolute()}"
