"""The steps that recipes are written in."""

from typing import Any, Literal, NamedTuple

from asrkit.pipeline.config.settings import Settings
from asrkit.pipeline.intake.snapshot import Snapshot
from asrkit.pipeline.jobs import (
    PARTS,
    Job,
    JobGraph,
    Output,
    Source,
    in_folder,
)
from asrkit.pipeline.stages.options import (
    EncodeOptions,
    EncoderOptions,
    FeatureOptions,
    LanguageModelOptions,
    Options,
    PartOptions,
    PassOptions,
    PrototypeOptions,
    SplitOptions,
    TieOptions,
)

# The stages whose reading of the data can be spread over a job for each feature archive.
SCATTERED = frozenset(
    {
        "reestimate",
        "realign",
        "tie",
        "lda",
        "mllt",
        "adapt",
        "decode",
        "audit",
        "align",
        "project",
        "cut",
    }
)
# Those that read encoded frames too, if there is an encoder.
_READING_ENCODED = frozenset({"project", "fit_head", "teach", "tune", "calibrate", "decode"})
# A word expansion in which `sil` may stand before and after any word, and there is no `sp`.
OPTIONAL_SILENCE: dict[str, Any] = {
    "pause": "sil",
    "pause_probability": 0.5,
    "optional_boundary": True,
}


class Lane(NamedTuple):
    """The same steps run in each lane, on different parts of the training data."""

    folder: str
    leave_out: int | None  # the fold that is held back


class Copy(NamedTuple):
    """One form of the training audio. Only the recordings themselves have the speed 1."""

    speed: float = 1.0
    augmented: bool = False

    @property
    def suffix(self) -> str:
        return f"-speed{self.speed:g}" * (self.speed != 1) + "-augmented" * self.augmented


AS_RECORDED = (Copy(),)


class Step(NamedTuple):
    """A system in every lane. The first lane is the main one; the last makes the final model."""

    name: str
    systems: list[Source]
    labels: Output
    copies: tuple[Copy, ...] = AS_RECORDED
    scores: Source | None = None  # on dev, with its tuned weights
    share: float = 1.0  # of the training data, which the next passes read


class Builder:
    def __init__(
        self,
        graph: JobGraph,
        settings: Settings,
        snapshot: Snapshot,
        folder: str,
        pieces: dict[str, Source] | None = None,
        whole: "Builder | None" = None,
    ) -> None:
        """Where recordings are cut, `pieces` replaces files, and `whole` reads them uncut."""
        self.graph, self.settings, self.snapshot, self.folder = graph, settings, snapshot, folder
        files = {name: graph.files[digest] for name, digest in snapshot.digests.items()}
        self.files: dict[str, Source] = {**files, **(pieces or {})}
        self.whole = whole or self
        self.has_dev = "dev.json" in self.files
        self.lanes = [Lane(folder, 0 if snapshot.folds else None)]
        self.lanes += [Lane(in_folder(folder, f"fold{k + 1}"), k) for k in range(1, snapshot.folds)]
        self.dev_lanes = len(self.lanes)
        if snapshot.folds:
            self.lanes.append(Lane(in_folder(folder, "refit"), None))
        self._numbered = 0
        self._archives: dict[tuple[str, tuple[Copy, ...]], list[Job]] = {}
        self.labels = self.add(
            "labels", "labels", {"training": self.files["training.json"]}
        ).output("transcripts")

    def add(
        self,
        stage: str,
        name: str,
        inputs: dict[str, Source],
        settings: Options | None = None,
        archives: list[Job] | None = None,
        lane: Lane | None = None,
    ) -> Job:
        """A job in the folder `name`. If it reads `archives`, it may be scattered over them."""
        root = lane.folder if lane else self.folder
        folder, settings = (in_folder(root, name) if name else root), settings or Options()
        if not archives:
            return self.graph.add(Job(stage, folder, inputs, settings, 0.0))
        if not (self.settings.scatter and stage in SCATTERED):
            seconds = sum(archive.seconds for archive in archives)
            return self.graph.add(
                Job(stage, folder, inputs | self._reading(stage, archives), settings, seconds)
            )
        parts: list[Source] = []
        for index, archive in enumerate(archives):
            own = f"{PARTS}/{folder}/{index}"
            part = Job(
                "accumulate",
                own,
                inputs | self._reading(stage, [archive]),
                PartOptions(stage, settings),
                archive.seconds,
            )
            parts.append(self.graph.add(part).output("part"))
        indexes: Source = [archive.output("index") for archive in archives]
        return self.graph.add(
            Job(stage, folder, inputs | {"features": indexes, "parts": parts}, settings, 0.0)
        )

    def _reading(self, stage: str, archives: list[Job]) -> dict[str, Source]:
        inputs: dict[str, Source] = {
            "features": [archive.output("index") for archive in archives],
            "values": [archive.output("values") for archive in archives],
        }
        if self.snapshot.encoder and stage in _READING_ENCODED:
            inputs["encoded"] = [*map(self._encoded, archives)]
        return inputs

    def encoder(self) -> Source:
        options = EncoderOptions(*self.snapshot.encoder)
        return self.add("encoder", "encoder", {}, options).output("encoder")

    def _encoded(self, archive: Job) -> Output:
        own, name = archive.settings, archive.folder.rpartition("/")[2]
        assert isinstance(own, FeatureOptions)
        options = EncodeOptions(**vars(own), for_training=name.startswith("train"))
        inputs = archive.inputs | {"encoder": self.encoder(), "features": archive.output("index")}
        folder = in_folder(self.folder, f"encoded/{name}")
        job = Job("encode", folder, inputs, options, archive.seconds)
        return self.graph.add(job).output("encoded")

    def archives(self, split: str, copies: tuple[Copy, ...] = AS_RECORDED) -> list[Job]:
        if (split, copies) not in self._archives:
            self._archives[split, copies] = [
                self._archive(split, shard, copy)
                for copy in copies
                for shard in self.snapshot.shards[split]
            ]
        return self._archives[split, copies]

    def _archive(self, split: str, shard: str, copy: Copy) -> Job:
        name = f"{split}-{shard}{copy.suffix}"
        settings = FeatureOptions(self.settings.features, self.snapshot.rate, *copy)
        inputs: dict[str, Source] = {"audio": self.files[f"audio/{split}-{shard}.json"]}
        folder = in_folder(self.folder, f"features/{name}")
        return self.graph.add(
            Job("features", folder, inputs, settings, self.snapshot.shards[split][shard])
        )

    def prototypes(
        self, name: str, cmvn: Literal["none", "utterance"] = "none", **expansion: Any
    ) -> Step:
        settings = PrototypeOptions(
            self.settings.features, self.snapshot.rate, cmvn, expansion,
            **self.settings.models.model_dump(),
        )  # fmt: skip
        job = self.add("prototypes", name, {"labels": self.labels}, settings)
        return Step(name, [job.output("system")] * len(self.lanes), self.labels)

    def step(
        self,
        stage: str,
        parent: Step,
        kind: type[Options] = PassOptions,
        *,
        refit: bool = True,
        more: dict[str, Step | Output] | None = None,
        **settings: Any,
    ) -> Step:
        """Plans the next hmmN, whose `settings` are of the class `kind`.

        Without `refit`, the final model builds on the main lane's result.
        """
        name = f"hmm{self._numbered}"
        self._numbered += 1
        systems: list[Source] = []
        for index, lane in enumerate(self.lanes if refit else self.lanes[: self.dev_lanes]):
            inputs = {
                key: each.systems[index] if isinstance(each, Step) else each
                for key, each in {"system": parent, **(more or {})}.items()
            }
            if issubclass(kind, PassOptions):
                own = kind(**settings, **self.reading_settings(lane), share=parent.share)
                archives = self.archives("train", parent.copies)
                job = self.add(stage, name, inputs | {"labels": parent.labels}, own, archives, lane)
            else:
                job = self.add(stage, name, inputs, kind(**settings), lane=lane)
            systems.append(job.output("system"))
        systems += systems[:1] * (len(self.lanes) - len(systems))
        return parent._replace(name=name, systems=systems, scores=None)

    def reading_settings(self, lane: Lane) -> dict[str, Any]:
        wanted = {"beams", "max_skipped", "variance_floor", "variance_prior_frames"}
        return self.settings.training.model_dump(include=wanted) | {"leave_out": lane.leave_out}

    def passes(self, parent: Step, count: int, refit: bool = True) -> Step:
        for _ in range(count):
            parent = self.step("reestimate", parent, refit=refit)
        return parent

    def split(self, parent: Step, mixtures: int, passes: int, refit: bool = True) -> Step:
        # A copy at another speed is worth about half a new recording.
        frames = self.settings.training.frames_per_gaussian * (1 + len(parent.copies)) / 2
        grown = self.step(
            "split",
            parent,
            SplitOptions,
            refit=refit,
            mixtures=mixtures,
            frames_per_gaussian=frames,
        )
        return self.passes(grown, passes, refit)

    def tie(self, parent: Step, monophones: Step, contexts: str) -> Step:
        limits = self.settings.tying.model_dump(exclude={"questions"})
        return self.step(
            "tie", parent, TieOptions, refit=False, more={"monophones": monophones},
            contexts=contexts, questions=self.snapshot.questions, **limits,
        )  # fmt: skip

    def grow(self, parent: Step, mixtures: list[int], splits_made: int = 0) -> list[Step]:
        """A system of each size. `splits_made` says where `passes_after_split` goes on."""
        schedule, passes = [], self.settings.training.passes_after_split
        for index, size in enumerate(mixtures, splits_made):
            parent = self.split(parent, size, passes[min(index, len(passes) - 1)])
            schedule.append(parent)
        return schedule or [parent]

    def tasks(self) -> list[Source]:
        """An estimated n-gram is of the text that its lane trains on. Other tasks are shared."""
        tasks: list[Source] = []
        for lane in self.lanes:
            inputs: dict[str, Source] = {"description": self.files["task.json"]}
            if order := self.settings.lm_order:
                inputs["source"] = self._language_model(order, lane)
            elif source := self.files.get("copies/grammar") or self.files.get("copies/lm"):
                inputs["source"] = source
            tasks.append(self.add("task", "task", inputs, lane=lane).output("task"))
        return tasks

    def _language_model(self, order: int, lane: Lane) -> Output:
        files = {"description": "task.json", "dev": "dev.json", "text": "lm-text.txt"}
        inputs: dict[str, Source] = {"labels": self.labels}
        inputs |= {key: self.files[name] for key, name in files.items() if name in self.files}
        options = LanguageModelOptions(order, lane.leave_out)
        return self.add("language_model", "lm", inputs, options, lane=lane).output("model")
