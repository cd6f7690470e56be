rule split:
    """More Gaussians for the states that have the frames for them (HHEd MU)."""
    input:
        unpack(plan.inputs("split")),
    output:
        **plan.outputs("split"),
    log:
        plan.log("split"),
    group:
        plan.group("training")
    localrule: True
    params:
        settings=plan.settings("split"),
    run:
        plan.run("split", wildcards, input, threads)
