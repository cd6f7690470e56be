"""What every hmmN holds: the acoustic model, the same for HTK, and a record of how it was made."""

from pathlib import Path
from typing import Any

from asrkit import __version__
from asrkit.acoustic.model import AcousticModel, save_acoustic_model
from asrkit.errors import Problem, raise_problems
from asrkit.formats.files import file_sha256, write_json
from asrkit.formats.htk.hmmdefs.writing import write_models
from asrkit.formats.htk.lists import write_model_list
from asrkit.formats.model_set import ModelSet
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator, PassStatistics, gather
from asrkit.pipeline.stages.options import Options, PassOptions

# An archive's index holds the digest of its values, encoded frames follow from those, and
# parts exist only on a cluster.
_UNRECORDED_INPUTS = ("values", "encoded", "parts")
_SKIPPED_SHOWN = 20


def write_acoustic_model(
    call: Call[Options], acoustic_model: AcousticModel, stats: PassStatistics | None = None
) -> str:
    """`stats` is that of a pass over the data. Returns a line that describes the result."""
    models = acoustic_model.models
    record: dict[str, Any] = {
        "model": call.name,
        "stage": call.stage,
        "states": models.state_count,
        "gaussians": len(models.component_weight),
    }
    line = f"{record['states']:,} states, {record['gaussians']:,} Gaussians"
    if stats:
        record |= _pass_record(stats)
        line += f", log-likelihood {record['log_likelihood']:.3f} a frame"
        line += f", {len(stats.rows)} utterances skipped" if stats.rows else ""
    digests = {
        name: [file_sha256(path)[:16] for path in paths]
        for name, paths in sorted(call.inputs.items())
        if name not in _UNRECORDED_INPUTS
    }
    save_acoustic_model(call.outputs["system"], acoustic_model)
    write_for_htk(call.outputs["hmmdefs"], call.outputs["hmmlist"], models)
    provenance = {"asrkit": __version__, "settings": call.settings.as_dict(), "inputs": digests}
    write_json(call.outputs["record"], record | provenance)
    return line


def write_for_htk(definitions: Path, listing: Path, models: ModelSet) -> None:
    write_models(definitions, models)
    write_model_list(listing, {name: models.hmms[hmm].name for name, hmm in models.names.items()})


def gather_pass(call: Call[PassOptions], chunk_accumulator: ChunkAccumulator) -> PassStatistics:
    return check_skipped(gather(call, chunk_accumulator), call.settings.max_skipped)


def check_skipped(
    stats: PassStatistics, max_skipped: float, what: str = "utterances"
) -> PassStatistics:
    used, skipped = int(stats.sums["totals"][2]), sorted(stats.rows.items())
    if not used or len(skipped) > max_skipped * (used + len(skipped)):
        remedy = (
            f"{len(skipped)} of {used + len(skipped)} {what} could not be used, and"
            f" training.max_skipped is {max_skipped:g}; mend their transcripts, or give the models"
            " fewer states"
        )
        raise_problems(
            [Problem(remedy), *(Problem(why, name) for name, why in skipped[:_SKIPPED_SHOWN])]
        )
    return stats


def _pass_record(stats: PassStatistics) -> dict[str, Any]:
    log_likelihood, frames, utterances = stats.sums["totals"].tolist()
    return {
        "log_likelihood": round(log_likelihood / frames, 6),
        "frames": int(frames),
        "utterances_used": int(utterances),
        "skipped": dict(sorted(stats.rows.items())),
    }
