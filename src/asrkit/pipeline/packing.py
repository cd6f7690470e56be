"""What Snakemake's --report may pack."""

from asrkit.errors import InputError
from asrkit.pipeline.console import reported
from asrkit.pipeline.plan import Plan


def current_category(plan: Plan) -> str:
    """Name the category of `report.html`, or refuse if its figures are out of date.

    Snakemake asks for a category only when it packs a report, and itself packs whatever is there.
    """
    if plan.is_planned:
        plan.ledger.survey(restamp=False)  # jobs have run since, under --report-after-run
        if ("report", ".") in plan.ledger.current:
            return "Results"
    with reported():
        raise InputError(
            f"the figures in {plan.results.absolute()} are out of date, so no report was packed;"
            " run the same command without --report first, or add --report-after-run"
        )
