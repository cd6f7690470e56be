from pathlib import Path


report: "../report/workflow.rst"


# What `snakemake --report` shows. A run with no test rows has no scores.
results = Path(plan.targets[0]).parent
paths = {"report": plan.outputs("report")["report"], "summary": str(results / "summary.json")}
if ("score", "test") in plan.graph.jobs:
    paths["scores"] = str(results / "test/scores.txt")
shown = {
    name: report(path, f"../report/{name}.rst", category="Results", labels={"result": name})
    for name, path in paths.items()
}


rule report:
    """The run on one page."""
    input:
        unpack(plan.inputs("report")),
        shown=[ancient(path) for name, path in shown.items() if name != "report"],
    output:
        report=shown["report"],
    log:
        plan.log("report"),
    group:
        plan.group("results")
    localrule: True
    params:
        settings=plan.settings("report"),
    run:
        plan.run("report", wildcards, input, threads)
