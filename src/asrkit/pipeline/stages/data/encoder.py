"""The weights of the pretrained encoder, fetched or read from the user's folder, in 8 bits."""

from asrkit.acoustic.encoder.encoder_file import write_encoder
from asrkit.acoustic.encoder.pretrained import pretrained_encoder
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import EncoderOptions


def run(call: Call[EncoderOptions]) -> str:
    encoder = pretrained_encoder(call.settings.source)
    write_encoder(call.outputs["encoder"], encoder)
    return f"{encoder.name}: {encoder.dimensions:,} values from {len(encoder.chosen)} layers"
