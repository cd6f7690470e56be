rule clone:
    """A model for each word-internal triphone (HHEd CL)."""
    input:
        unpack(plan.inputs("clone")),
    output:
        **plan.outputs("clone"),
    log:
        plan.log("clone"),
    group:
        plan.group("training")
    localrule: True
    params:
        settings=plan.settings("clone"),
    run:
        plan.run("clone", wildcards, input, threads)


rule tie:
    """States tied by decision trees, and models for unseen contexts (HHEd TB, AU)."""
    input:
        unpack(plan.inputs("tie")),
    output:
        **plan.outputs("tie"),
    log:
        plan.log("tie"),
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: plan.threads("tie")
    resources:
        **plan.resources("tie"),
    params:
        settings=plan.settings("tie"),
    run:
        plan.run("tie", wildcards, input, threads)
