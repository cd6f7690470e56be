rule prototypes:
    """A model of the right shape for each unit (MakeProtoHMMSet)."""
    input:
        unpack(plan.inputs("prototypes")),
    output:
        **plan.outputs("prototypes"),
    log:
        plan.log("prototypes"),
    group:
        plan.group("training")
    localrule: True
    params:
        settings=plan.settings("prototypes"),
    run:
        plan.run("prototypes", wildcards, input, threads)


rule durations:
    """As many states as each word's duration can fill."""
    input:
        unpack(plan.inputs("durations")),
    output:
        **plan.outputs("durations"),
    log:
        plan.log("durations"),
    group:
        plan.group("training")
    localrule: True
    params:
        settings=plan.settings("durations"),
    run:
        plan.run("durations", wildcards, input, threads)
