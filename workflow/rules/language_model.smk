LANGUAGE_MODEL = Stage(
    plan, "language_model", "asrkit.pipeline.stages.data.language_model", folder="{trial}lm"
)


rule language_model:
    """An n-gram of the training transcripts, mixed with the text of `lm_text` (HLStats)."""
    input:
        description=LANGUAGE_MODEL.input("description"),
        labels=LANGUAGE_MODEL.input("labels"),
        dev=LANGUAGE_MODEL.input("dev"),
        text=LANGUAGE_MODEL.input("text"),
    output:
        model=results("{trial}lm/lm.arpa"),
        record=results("{trial}lm/lm.json"),
    log:
        results("logs/{trial}lm/language_model.json"),
    wildcard_constraints:
        **LANGUAGE_MODEL.wildcards,
    localrule: True
    params:
        terms=LANGUAGE_MODEL.terms,
    run:
        LANGUAGE_MODEL.run(wildcards, input, output, log, threads)
