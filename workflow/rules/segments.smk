rule initialise:
    """Segmental Viterbi initialisation from the marked segments (HInit)."""
    input:
        unpack(plan.inputs("initialise")),
    output:
        **plan.outputs("initialise"),
    log:
        plan.log("initialise"),
    group:
        plan.group("training")
    threads: plan.threads("initialise")
    resources:
        **plan.resources("initialise"),
    params:
        settings=plan.settings("initialise"),
    run:
        plan.run("initialise", wildcards, input, threads)


rule converge:
    """Baum-Welch on each model's segments until it converges (HRest)."""
    input:
        unpack(plan.inputs("converge")),
    output:
        **plan.outputs("converge"),
    log:
        plan.log("converge"),
    group:
        plan.group("training")
    threads: plan.threads("converge")
    resources:
        **plan.resources("converge"),
    params:
        settings=plan.settings("converge"),
    run:
        plan.run("converge", wildcards, input, threads)
