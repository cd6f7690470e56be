rule flat_start:
    """The global mean and variance, the floor, and the edits to sil and sp (HCompV, HHEd)."""
    input:
        unpack(plan.inputs("flat_start")),
    output:
        **plan.outputs("flat_start"),
    log:
        plan.log("flat_start"),
    group:
        plan.group("training")
    threads: plan.threads("flat_start")
    resources:
        **plan.resources("flat_start"),
    params:
        settings=plan.settings("flat_start"),
    run:
        plan.run("flat_start", wildcards, input, threads)


rule bootstrap:
    """For long recordings only: first models, trained from their ends inwards."""
    input:
        unpack(plan.inputs("bootstrap")),
    output:
        **plan.outputs("bootstrap"),
    log:
        plan.log("bootstrap"),
    group:
        plan.group("training")
    threads: plan.threads("bootstrap")
    resources:
        **plan.resources("bootstrap"),
    params:
        settings=plan.settings("bootstrap"),
    run:
        plan.run("bootstrap", wildcards, input, threads)
