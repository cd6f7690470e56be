rule score:
    """Word errors and the confusion matrix (HResults)."""
    input:
        unpack(plan.inputs("score")),
    output:
        **plan.outputs("score"),
    log:
        plan.log("score"),
    group:
        plan.group("results")
    localrule: True
    params:
        settings=plan.settings("score"),
    run:
        plan.run("score", wildcards, input, threads)


rule summary:
    """The scores, and what was tried."""
    input:
        unpack(plan.inputs("summary")),
    output:
        **plan.outputs("summary"),
    log:
        plan.log("summary"),
    group:
        plan.group("results")
    localrule: True
    params:
        settings=plan.settings("summary"),
    run:
        plan.run("summary", wildcards, input, threads)
