rule lda:
    """Spliced frames, projected on the directions that tell states apart."""
    input:
        unpack(plan.inputs("lda")),
    output:
        **plan.outputs("lda"),
    log:
        plan.log("lda"),
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: plan.threads("lda")
    resources:
        **plan.resources("lda"),
    params:
        settings=plan.settings("lda"),
    run:
        plan.run("lda", wildcards, input, threads)


rule mllt:
    """A rotation under which diagonal Gaussians fit best."""
    input:
        unpack(plan.inputs("mllt")),
    output:
        **plan.outputs("mllt"),
    log:
        plan.log("mllt"),
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: plan.threads("mllt")
    resources:
        **plan.resources("mllt"),
    params:
        settings=plan.settings("mllt"),
    run:
        plan.run("mllt", wildcards, input, threads)


rule adapt:
    """A transform for each training speaker (fMLLR)."""
    input:
        unpack(plan.inputs("adapt")),
    output:
        **plan.outputs("adapt"),
    log:
        plan.log("adapt"),
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: plan.threads("adapt")
    resources:
        **plan.resources("adapt"),
    params:
        settings=plan.settings("adapt"),
    run:
        plan.run("adapt", wildcards, input, threads)
