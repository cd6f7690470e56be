checkpoint tune:
    """Errors on dev, under the best insertion penalty and LM weight."""
    input:
        unpack(plan.inputs("tune")),
    output:
        **plan.outputs("tune"),
    log:
        plan.log("tune"),
    threads: plan.threads("tune")
    resources:
        **plan.resources("tune"),
    params:
        settings=plan.settings("tune"),
    run:
        plan.run("tune", wildcards, input, threads)


checkpoint decide:
    """A choice among systems by their dev errors."""
    input:
        unpack(plan.inputs("decide")),
    output:
        **plan.outputs("decide"),
    log:
        plan.log("decide"),
    localrule: True
    params:
        settings=plan.settings("decide"),
    run:
        plan.run("decide", wildcards, input, threads)


rule final:
    """The finished model."""
    input:
        unpack(plan.inputs("final")),
    output:
        **plan.outputs("final"),
    log:
        plan.log("final"),
    group:
        plan.group("results")
    localrule: True
    params:
        settings=plan.settings("final"),
    run:
        plan.run("final", wildcards, input, threads)
