SCORE = Stage(plan, "score", "asrkit.pipeline.stages.evaluate.score", folder="{trial}test")


rule score:
    """Word errors and the confusion matrix (HResults)."""
    input:
        recognised=SCORE.input("recognised"),
        references=SCORE.input("references"),
    output:
        scores=results("{trial}test/scores.json"),
        table=report(
            results("{trial}test/scores.txt"),
            "../report/scores.rst",
            category="Results",
            labels={"result": "{trial}scores"},
        ),
        references=results("{trial}test/references.trn"),
        hypotheses=results("{trial}test/hypotheses.trn"),
    log:
        results("logs/{trial}test/score.json"),
    wildcard_constraints:
        **SCORE.wildcards,
    group:
        plan.group("results")
    localrule: True
    params:
        terms=SCORE.terms,
    run:
        SCORE.run(wildcards, input, output, log, threads)


SUMMARY = Stage(plan, "summary", "asrkit.pipeline.stages.evaluate.summary", folder="{trial}")


rule summary:
    """The scores, and what was tried."""
    input:
        model=SUMMARY.input("model"),
        doubts=SUMMARY.input("doubts"),
        passes=SUMMARY.input("passes"),
        trials=SUMMARY.input("trials"),
        decisions=SUMMARY.input("decisions"),
        dev=SUMMARY.input("dev"),
        test=SUMMARY.input("test"),
    output:
        summary=report(
            results("{trial}summary.json"),
            "../report/summary.rst",
            category="Results",
            labels={"result": "{trial}summary"},
        ),
    log:
        results("logs/{trial}summary.json"),
    wildcard_constraints:
        **SUMMARY.wildcards,
    group:
        plan.group("results")
    localrule: True
    params:
        terms=SUMMARY.terms,
    run:
        SUMMARY.run(wildcards, input, output, log, threads)
