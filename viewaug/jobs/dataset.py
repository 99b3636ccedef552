"""From the `data` and `protocol` settings to a split of sound clips."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from viewaug.config.settings import Settings
from viewaug.data.cache.catalogue import list_dataset
from viewaug.data.cache.entry import DamagedEntry
from viewaug.data.cache.fill import BadSources
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip, partition, with_columns
from viewaug.data.footage.identify import footage_of, is_published
from viewaug.data.frozen import FrozenClip
from viewaug.data.names import listed
from viewaug.data.protocol.rules import require_test_clips, require_training_clips, split_clips
from viewaug.data.protocol.stored import continued_split
from viewaug.data.protocol.untrimmed import Stretch, is_segment, untrimmed
from viewaug.data.spelling import in_one_spelling
from viewaug.data.split import Split, write_columns, write_split
from viewaug.data.survey.damage import decode_if_small, without_damage
from viewaug.data.survey.probes import Survey
from viewaug.data.survey.verify import BadRows, has_streams, intrinsics_of, verify
from viewaug.errors import UserError
from viewaug.events.background import Background
from viewaug.files import digest, natural_key
from viewaug.runs.folder import FAULTS, SPLIT, checkpoints
from viewaug.terminal import bulleted, say
from viewaug.video.depth import states_no_rate
from viewaug.video.info import VideoInfo
from viewaug.video.scans import scans_kept_in

_FAULTS_SHOWN = 200
_RENDERED = ("readers.synthetic.read_synthetic", "readers.nucla_rendered.read_nucla_rendered")


def at_rate(clip: Clip, fps: float) -> Clip:
    """The rate goes to folders of frames and arrays that the reader gave none."""
    unrated = clip.fps is None and any(map(states_no_rate, {clip.video, clip.depth or clip.video}))
    return replace(clip, fps=fps) if unrated else clip


@dataclass(frozen=True)
class Found:
    """What a dataset holds."""

    clips: list[Clip]
    lacking: list[Clip]
    """Clips without a stream that the run needs."""
    faults: list[str]
    survey: Survey


@dataclass(frozen=True)
class Dataset:
    settings: Settings
    sources: Collection[str]
    """The files of each clip that will be read, as for `Settings.sources`."""
    folder: Path
    """The job's, which gets split.csv and faults.csv."""

    def load(self, tested: bool = True) -> Split:
        """Read, verify and split it; say how, and write split.csv."""
        if not self.sources:
            return Split([], [], [], [])
        found = self.find()
        self.report(found.faults)
        split = self.split(found)
        write_split(split, self.folder / SPLIT)
        self.require_clips(split, tested)
        return split

    def find(self, search_damage: bool = False, list_losses: bool = False) -> Found:
        with scans_kept_in(self.settings.cache_folder):
            return self._find(search_damage, list_losses)

    def _find(self, search_damage: bool, list_losses: bool) -> Found:
        data, sources = self.settings.data, self.sources
        try:
            clips, faults = data.reader(**data.arguments(self.settings.cache_folder)), []
        except BadRows as bad:
            clips, faults = bad.clips, bad.faults
        list_dataset(self.memo, str(data.root or data.name), clips, data.target.endswith(_RENDERED))
        clips = [at_rate(clip, data.fps) for clip in clips] if data.fps else clips
        clips, lacking = partition(in_one_spelling(clips), lambda clip: has_streams(clip, sources))
        if lacking and not clips:
            other = "depth" if has_streams(lacking[0], ["depth"]) else "rgb"
            raise UserError(
                f"This run needs {' and '.join(sources)}, but the clips in {data.root} have only "
                f"{other}. Add the other stream, or use the RGB-D method with 'streams=[{other}]'."
            )
        if lacking:
            wanted = " or ".join(sources)
            say(f"Unused: {len(lacking):,} clips lack {wanted}:{bulleted(lacking, 20)}")
        survey = Survey(self.memo)
        if list_losses:
            decode_if_small(clips, sources, survey)
        clips, unreadable = verify(clips, sources, survey)
        damage_memo = self.memo.with_suffix(".damage.json")
        clips, damaged = without_damage(clips, sources, damage_memo, search_damage)
        learnt: dict[str, Sequence[object]] = {}
        if data.calibration and "rgb" in sources:
            learnt["intrinsics"] = intrinsics_of(clips, survey, data.calibration)
        learnt["footage"] = footage_of(clips, survey, published=is_published(data.target))
        return Found(with_columns(clips, **learnt), lacking, faults + unreadable + damaged, survey)

    @property
    def memo(self) -> Path:
        """Where what is known of its files is kept."""
        return self.settings.cache_folder / "probes" / f"{digest(self.settings.data.root)}.json"

    def report(self, faults: list[str]) -> None:
        """List every fault, and stop unless the user chose to skip bad clips."""
        path = self.folder / FAULTS
        if not faults:
            path.unlink(missing_ok=True)
            return
        faults = sorted(faults, key=natural_key)
        write_columns({"fault": faults}, path)
        listing = f"{bulleted(faults, _FAULTS_SHOWN)}\nThe list is also in {path}."
        count = "1 bad file or row" if len(faults) == 1 else f"{len(faults):,} bad files or rows"
        if not self.settings.data.skip_bad:
            remedy = "Correct them, or leave those clips out with data.skip_bad=true."
            raise UserError(f"Found {count}:{listing}\n{remedy}")
        say(f"Skipping {count}, as data.skip_bad asks:{listing}")

    def split(self, found: Found) -> Split:
        if not found.clips:
            root = self.settings.data.root
            raise UserError(f"No usable clip is left in {root}. Check data.root.")
        split = split_clips(found.clips, self.settings.full_protocol)
        split = replace(split, unused=split.unused + found.lacking)
        if checkpoints(self.folder) and (self.folder / SPLIT).exists():
            split = continued_split(split, self.folder / SPLIT)
        say(split.description)
        classes = set(split.classes)
        if split.train and (strange := [clip for clip in split.test if clip.label not in classes]):
            rows = [f"{clip} is '{clip.label}'" for clip in strange]
            say(
                f"Warning: classes missing from training: {listed(c.label for c in strange)}. "
                f"Their {len(rows):,} test clips will count as errors:{bulleted(rows, 10)}"
            )
        return split

    def stretches(self, split: Split, part: str) -> list[Stretch]:
        """The untrimmed footage of one part of a split."""
        if not (segments := list(filter(is_segment, split.parts[part]))):
            return []
        probed = Survey(self.memo).infos(segments, "rgb" if "rgb" in self.sources else "depth")
        infos = {
            c: own for c, own in zip(segments, probed, strict=True) if isinstance(own, VideoInfo)
        }
        return untrimmed(split, part, infos)

    def background(self, split: Split) -> Background:
        """What training may learn from besides the labels. Say how much that is."""
        stretches = self.stretches(split, "train") if self.settings.events.background else []
        background = Background.of(stretches, self.settings.clip.seconds)
        if stretches:
            say(background.description)
        return background

    def require_clips(self, split: Split, tested: bool = True) -> None:
        require_training_clips(split)
        if tested:
            require_test_clips(split, self.settings.full_protocol)

    def retry_after_damage(self, job: Callable[[Cache], None]) -> None:
        """Run a job that uses the cache. At the first damage, find all of it, and start again.

        A damaged entry is then made anew. A damaged file is a bad one, which the job lists.
        Clips are cut around the stretches that prove frozen.
        """
        cache, searched = Cache(self.settings.cache_folder), False
        met: set[str] = set()
        while True:
            try:
                with scans_kept_in(self.settings.cache_folder):
                    return job(cache)
            except DamagedEntry as error:
                cause = str(error).strip().splitlines()[-1].rpartition("DamagedEntry: ")[2]
                if cache.verify:
                    raise UserError(f"{cause} Set cache_dir to a sound disk.") from error
                say(f"{cause} Checking every entry, and making the damaged ones again.")
                cache = replace(cache, verify=True)
            except FrozenClip as error:
                if str(error) in met:
                    raise
                met.add(str(error))
                say("Decoding met frozen stretches. Starting again without them.")
            except BadSources as error:
                if searched:
                    raise
                say(f"{error}\nDecoding every clip, to find all such files at once.")
                if not (searched := bool(self.find(search_damage=True).faults)):
                    raise
