COMPARE = Stage(plan, "compare", "asrkit.pipeline.stages.evaluate.compare", folder=".")


rule compare:
    """The variants and folds of an experiment in one table, with paired tests."""
    input:
        dev=COMPARE.input("dev"),
        dev_references=COMPARE.input("dev_references"),
        test=COMPARE.input("test"),
        test_references=COMPARE.input("test_references"),
        folds=COMPARE.input("folds"),
        folds_references=COMPARE.input("folds_references"),
    output:
        table=results("comparison.txt"),
        csv=results("comparison.csv"),
        json=results("comparison.json"),
    log:
        results("logs/compare.json"),
    localrule: True
    params:
        terms=COMPARE.terms,
    run:
        COMPARE.run(wildcards, input, output, log, threads)
