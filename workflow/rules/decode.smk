rule task:
    """The word network of the grammar, loop or language model (HParse, HBuild)."""
    input:
        unpack(plan.inputs("task")),
    output:
        **plan.outputs("task"),
    log:
        plan.log("task"),
    localrule: True
    params:
        settings=plan.settings("task"),
    run:
        plan.run("task", wildcards, input, threads)


rule decode:
    """What the final model hears in the test set (HVite)."""
    input:
        unpack(plan.inputs("decode")),
    output:
        **plan.outputs("decode"),
    log:
        plan.log("decode"),
    group:
        plan.group("results")
    localrule: plan.is_scattered
    threads: plan.threads("decode")
    resources:
        **plan.resources("decode"),
    params:
        settings=plan.settings("decode"),
    run:
        plan.run("decode", wildcards, input, threads)
