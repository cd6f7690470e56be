# Parts of a run, by name: `snakemake --cores all hmm5`, or all_features, or final_model.
for name in plan.models:

    rule:
        name:
            name
        input:
            results(f"{name}/hmmdefs"),


rule all_features:
    input:
        plan.all_features,


rule final_model:
    input:
        results("final.sha256"),


rule model_file:
    """A file of final/. The rule `final` writes them all at once, so this has nothing to do."""
    input:
        checksums=plan.checksums,
    output:
        results("{trial}final/{file}"),
    wildcard_constraints:
        trial=TRIAL,
        file=plan.model_file_names,
    localrule: True
