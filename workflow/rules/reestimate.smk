rule reestimate:
    """One pass of embedded Baum-Welch (HERest)."""
    input:
        unpack(plan.inputs("reestimate")),
    output:
        **plan.outputs("reestimate"),
    log:
        plan.log("reestimate"),
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: plan.threads("reestimate")
    resources:
        **plan.resources("reestimate"),
    params:
        settings=plan.settings("reestimate"),
    run:
        plan.run("reestimate", wildcards, input, threads)


rule accumulate:
    """One feature archive's share of a pass, as a cluster job (HERest -p)."""
    input:
        unpack(plan.inputs("accumulate")),
    output:
        **plan.outputs("accumulate"),
    log:
        plan.log("accumulate"),
    threads: plan.threads("accumulate")
    resources:
        **plan.resources("accumulate"),
    params:
        settings=plan.settings("accumulate"),
    run:
        plan.run("accumulate", wildcards, input, threads)
