"""What the page may send: a line of JSON and, after it, any samples as 32-bit floats."""

import json

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from asrkit.corpus.utterances import Segment
from asrkit.errors import InputError
from asrkit.formats.audio import FULL_SCALE, Audio
from asrkit.formats.files import MEGABYTE

UPLOAD_LIMIT = 64 * MEGABYTE
SHORTEST_TAKE = 0.2  # seconds
_LATEST_TIME = 1e7  # seconds


class UselessTakeError(InputError):
    """The samples hold nothing that the page should keep."""


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: str = ""
    words: list[str] = Field([], max_length=100_000)
    tiers: list[list[Segment]] = []
    start: float = Field(0, ge=0, le=_LATEST_TIME)
    end: float | None = Field(None, gt=0, le=_LATEST_TIME)
    version: str = ""
    place: str = ""
    replace: bool = False
    rate: float = Field(16000, ge=3000, le=768_000)  # what browsers allow
    samples: bytes = b""

    def block(self) -> np.ndarray:
        """The samples, on the 16-bit scale."""
        samples = np.frombuffer(self.samples, "<f4", len(self.samples) // 4)
        return np.nan_to_num(samples).clip(-1, 1) * np.float32(FULL_SCALE)

    def audio(self) -> Audio:
        samples = self.block()
        if len(samples) < SHORTEST_TAKE * self.rate:
            raise UselessTakeError(f"The take is shorter than {SHORTEST_TAKE} s. Record it again.")
        if np.abs(samples).max() < 1:
            raise UselessTakeError(
                "The microphone gave no sound. See that it is chosen and not muted."
            )
        return Audio(samples, self.rate)


def parse_request(body: bytes) -> Request:
    line, _, samples = body.partition(b"\n")
    try:
        request = Request(**json.loads(line), samples=samples)
        segments = [segment for tier in request.tiers for segment in tier]
        names = [request.name, request.place, *request.words, *(s.name for s in segments)]
        # Bytes of a file that are not UTF-8 come back as they went out; other surrogates raise.
        has_nul = b"\0" in "".join(names).encode("utf-8", "surrogateescape")
    except (ValueError, TypeError, RecursionError):
        raise InputError("The request is malformed. Reload the page.") from None
    if has_nul or any(abs(time) > _LATEST_TIME for s in segments for time in s[:2]):
        raise InputError("The request holds an impossible name or time. Reload the page.")
    return request
