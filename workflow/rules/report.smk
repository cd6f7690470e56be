from asrkit.pipeline.packing import current_category


report: "../report/workflow.rst"


REPORT = Stage(plan, "report", "asrkit.report.stage", folder=".")


rule report:
    """The run on one page."""
    input:
        summary=REPORT.input("summary"),
        scores=REPORT.input("scores"),
        recognised=REPORT.input("recognised"),
        hypotheses=REPORT.input("hypotheses"),
        references=REPORT.input("references"),
        audio=REPORT.input("audio"),
        recordings=REPORT.input("recordings"),
        pieces=REPORT.input("pieces"),
        language_models=REPORT.input("language_models"),
        guesses=REPORT.input("guesses"),
        comparison=REPORT.input("comparison"),
        runs=REPORT.input("runs"),
    output:
        report=report(
            results("report.html"),
            "../report/report.rst",
            category=lambda wildcards: current_category(plan),
            labels={"result": "report"},
        ),
    log:
        results("logs/report.json"),
    localrule: True
    params:
        terms=REPORT.terms,
    run:
        REPORT.run(wildcards, input, output, log, threads)
