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
    output:
        report=report(
            results("report.html"),
            "../report/report.rst",
            category="Results",
            labels={"result": "report"},
        ),
    log:
        results("logs/report.json"),
    group:
        plan.group("results")
    localrule: True
    params:
        terms=REPORT.terms,
    run:
        REPORT.run(wildcards, input, output, log, threads)
