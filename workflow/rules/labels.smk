rule labels:
    """Training transcripts in words and in units (HLEd)."""
    input:
        unpack(plan.inputs("labels")),
    output:
        **plan.outputs("labels"),
    log:
        plan.log("labels"),
    group:
        plan.group("training")
    localrule: True
    params:
        settings=plan.settings("labels"),
    run:
        plan.run("labels", wildcards, input, threads)


rule realign:
    """The pronunciation that was spoken for each word (HVite -a)."""
    input:
        unpack(plan.inputs("realign")),
    output:
        **plan.outputs("realign"),
    log:
        plan.log("realign"),
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: plan.threads("realign")
    resources:
        **plan.resources("realign"),
    params:
        settings=plan.settings("realign"),
    run:
        plan.run("realign", wildcards, input, threads)


rule audit:
    """The training transcripts that do not seem to match their audio."""
    input:
        unpack(plan.inputs("audit")),
    output:
        **plan.outputs("audit"),
    log:
        plan.log("audit"),
    group:
        plan.group("results")
    localrule: plan.is_scattered
    threads: plan.threads("audit")
    resources:
        **plan.resources("audit"),
    params:
        settings=plan.settings("audit"),
    run:
        plan.run("audit", wildcards, input, threads)
