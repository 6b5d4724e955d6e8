"""From what the real models said in some houses to the stand-in's table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.models.networks import Networks
from covey.models.vocabulary import PHRASES
from covey.perception.records import unit
from covey.sim.catalogue import Label, labels
from covey.sim.library import Model
from covey.sim.modelled.dice import Occasion
from covey.sim.modelled.glimpses import (
    REAL_PX,
    Glimpse,
    Shot,
    conditions_of,
    frame_of,
    overlaps,
)
from covey.sim.modelled.impressions import mixture
from covey.sim.modelled.lexicon import Lexicon
from covey.sim.modelled.photos import neighbours, typical_direction
from covey.sim.modelled.proposals import occasion_of
from covey.sim.modelled.table import (
    FORMAT,
    SCALAR_WEIGHT,
    Clutter,
    Furniture,
    Parts,
    Photos,
    Rate,
    Response,
    Table,
    Texts,
    axes_of,
)
from covey.sim.props import prop_library
from tools.calibration.tours import Truth
from tools.modelling.estimators import (
    Sample,
    Signals,
    fit_noise,
    fit_rate,
    fit_response,
    fit_signals,
    variance_components,
)
from tools.modelling.houses import CLUTTER, PART, WHOLE, House, sort_boxes, views_of

_DETECTOR_DIMENSIONS, _CHECKER_DIMENSIONS = 128, 160
_STEP = 2**-9  # rounding to it costs nothing that can be measured, and lets the file compress
_PARTS_KEPT, _LEAST_PARTS_OF_A_MODEL, _CLUTTER_KEPT = 1700, 4, 300
_JITTERS_KEPT = 600
_LOOK_ALIKES = 5
_MOST_SURROUNDINGS = 5
_FARTHEST_M = 10.0
_FOLDS, _MAP_RIDGE = 5, 1.0


class _Sighted(NamedTuple):
    """An object on a keyframe."""

    glimpse: Glimpse
    thing: Truth
    model: int
    occasion: Occasion
    found: bool
    parts: int


class _Box(NamedTuple):
    """A real detection."""

    box: Floats
    kind: int
    on: _Sighted | None
    shot: Shot
    occasion: Occasion
    embedding: Floats
    scalars: tuple[float, float]
    crop: Floats | None


class _Vista(NamedTuple):
    sighted: list[_Sighted]
    occasion: Occasion
    embedding: Floats


def fit_table(houses: Sequence[House], networks: Networks) -> Table:
    return _Fitter(houses, networks).table()


class _Fitter:
    def __init__(self, houses: Sequence[House], networks: Networks) -> None:
        self._houses = houses
        self._rng = np.random.default_rng(0)
        self._models = [*labels(), *prop_library().models]
        self._ids = [*(model.id for model in self._models), ""]
        self._categories = [*(model.category for model in self._models), ""]
        self._sighted: list[_Sighted] = []
        self._boxes: list[_Box] = []
        self._vistas: list[_Vista] = []
        for house in houses:
            self._gather(house)

        # Only the names of the held-out furniture are used, and never a picture of it.
        phrases = sorted({*PHRASES, *(text for label in labels() for text in _texts_of(label))})
        texts = networks.read(phrases)
        pictures = [one.embedding for one in self._boxes]
        self._detector_axes = _axes(texts.detector, pictures, _DETECTOR_DIMENSIONS)
        pictures = [one.crop for one in self._boxes if one.crop is not None]
        self._checker_axes = _axes(texts.checker, pictures, _CHECKER_DIMENSIONS)
        self._texts = Texts(
            np.array(phrases),
            _rounded(texts.detector @ self._detector_axes),
            _rounded(texts.checker @ self._checker_axes),
        )

    def table(self) -> Table:
        wholes = [one for one in self._boxes if one.kind == WHOLE]
        detector_clues, checker_clues, kernels = self._clues()
        read = _sample(wholes, self._readings(wholes))
        detector_signals = fit_signals(read, detector_clues, kernels)
        look_alikes = self._look_alikes(detector_signals)
        detector_axes = axes_of(detector_signals.means, detector_signals.means[look_alikes])
        detector, misreadings = fit_response(read, detector_axes[read.models])

        checked = [one for one in self._boxes if one.crop is not None]
        crops = np.array([one.crop for one in checked]) @ self._checker_axes
        is_whole = np.array([one.kind == WHOLE for one in checked])
        readings = self._readings(checked)
        leads = readings.copy()
        leads[is_whole] = misreadings[[one.crop is not None for one in wholes]]
        mapping, followed = _linear_map(readings, crops, leads)
        whole, stray = (
            _sample([checked[row] for row in np.flatnonzero(rows)], crops[rows], followed[rows])
            for rows in (is_whole, ~is_whole)
        )
        checker_signals = fit_signals(whole, checker_clues, kernels)
        checker_axes = axes_of(checker_signals.means, checker_signals.means[look_alikes])
        crop, _ = fit_response(whole, checker_axes[whole.models])
        crop = crop._replace(rest_by_model=self._rest_by_model(wholes))
        hosts = checker_axes[stray.models] * (stray.models >= 0)[:, None, None]

        found, found_persistence = self._found()
        parts = self._parts(detector_signals.means)
        return Table(
            FORMAT,
            self._texts,
            np.array([np.linalg.norm(each, axis=1).mean() for each in (readings[:, :-2], crops)]),
            self._furniture(
                detector_signals, checker_signals, look_alikes, parts.hosts, kernels[0]
            ),
            found,
            found_persistence,
            self._jitters(wholes),
            detector,
            parts,
            self._clutter(),
            _rounded(mapping),
            crop,
            fit_response(stray, hosts)[0],
            self._vista(checker_signals.means),
            self._photos(detector_signals.means, checker_signals.means, detector, crop, mapping),
        )

    def _gather(self, house: House) -> None:
        tour = house.tour
        for number, (shot, seen) in enumerate(views_of(tour)):
            detections = house.detections[number]
            boxes, kinds, hosts = sort_boxes(detections, REAL_PX, shot, seen)
            sighted = []
            for row, glimpse in enumerate(seen):
                thing, own = tour.objects[glimpse.object_index], kinds[hosts == row]
                at = Occasion.of(thing.model_id, (tour.seed, thing.id), glimpse.side, number)
                model = self._ids.index(thing.model_id)
                sighted.append(_Sighted(glimpse, thing, model, at, WHOLE in own, sum(own == PART)))
            self._sighted += sighted

            place = Occasion(*((key, tour.seed) for key in occasion_of(shot)))
            crops = {}
            for box_px, embedding in (each[1:] for each in house.checks if each[0] == number):
                if box_px is None:
                    self._vistas.append(_Vista(sighted, place, embedding))
                elif (fits := overlaps(np.divide(box_px, REAL_PX * 2), boxes)).max(initial=0) > 0.8:
                    crops[int(fits.argmax())] = embedding
            for row, one in enumerate(detections):
                on = sighted[hosts[row]] if hosts[row] >= 0 else None
                at = (on.occasion if on else place)._replace(view=len(self._boxes))
                scalars = np.log(one.gain), one.bias
                self._boxes.append(
                    _Box(
                        boxes[row], kinds[row], on, shot, at, one.embedding, scalars, crops.get(row)
                    )
                )

    def _readings(self, boxes: Sequence[_Box]) -> Floats:
        reduced = np.array([one.embedding for one in boxes]) @ self._detector_axes
        return np.hstack([reduced, SCALAR_WEIGHT * np.array([one.scalars for one in boxes])])

    def _clues(self) -> tuple[list[Floats], list[Floats], list[Floats]]:
        """What the words for a model's category and look say of its signals, and of its kin."""
        lexicon = Lexicon(self._texts)
        texts = [*(_texts_of(model) for model in self._models), ("", "")]
        nouns, phrases = (np.array([lexicon.reduced(pair[n]) for pair in texts]) for n in (0, 1))
        clues = [nouns - nouns.mean(axis=0), phrases - nouns]
        alike = [clue @ clue.T / np.square(clue).sum(axis=1).mean() for clue in clues]
        same = np.equal.outer(self._categories, self._categories)
        return (
            [np.pad(clue[:, :_DETECTOR_DIMENSIONS], ((0, 0), (0, 2))) for clue in clues],
            [clue[:, _DETECTOR_DIMENSIONS:] for clue in clues],
            [*alike, same.astype(float), np.eye(len(texts))],
        )

    def _look_alikes(self, signals: Signals) -> Ints:
        """Surveyed models, each of another category than the model and than those before it."""
        surveyed, rows = np.flatnonzero(~np.isnan(signals.surprises[:, 0])), []
        for category, signal in zip(self._categories, signals.means, strict=True):
            nearest = surveyed[np.argsort(-unit(signals.means[surveyed]) @ signal)]
            firsts = {category: None}
            for row in nearest:
                firsts.setdefault(self._categories[row], row)
            rows.append(list(firsts.values())[1 : _LOOK_ALIKES + 1])
        return np.array(rows)

    def _rest_by_model(self, wholes: Sequence[_Box]) -> float:
        checked = [one for one in wholes if one.crop is not None]
        crops, models = np.array([one.crop for one in checked]), [one.on.model for one in checked]
        rest = unit(crops - crops @ self._checker_axes @ self._checker_axes.T)
        return float((rest @ rest.T)[np.triu(np.equal.outer(models, models), 1)].mean())

    def _furniture(
        self, detector: Signals, checker: Signals, look_alikes: Ints, hosts: Ints, kinship: Floats
    ) -> Furniture:
        signals = np.hstack([detector.means, checker.means])
        surprises = np.hstack([detector.surprises, checker.surprises])
        surveyed = ~np.isnan(surprises).any(axis=1)
        counts = np.bincount(hosts, minlength=len(signals))
        apart = kinship.diagonal() - 2 * kinship - 1e-5 * counts - 0.01 * np.eye(len(signals))
        return Furniture(
            np.array(self._ids),
            np.array(self._categories),
            _rounded(signals),
            np.stack([detector.novelty, checker.novelty], axis=1),
            fit_noise(
                surprises[surveyed], axes_of(signals - surprises, signals[look_alikes])[surveyed]
            ),
            look_alikes,
            np.where(counts >= _LEAST_PARTS_OF_A_MODEL, apart, np.inf).argmin(axis=1),
        )

    def _rate(self, counts: Floats, is_chance: bool) -> tuple[Rate, Floats]:
        conditions = np.array([one.glimpse.conditions for one in self._sighted])
        models = np.array([one.model for one in self._sighted])
        return fit_rate(counts, conditions, models, self._categories, is_chance)

    def _found(self) -> tuple[Rate, Floats]:
        found = np.array([one.found for one in self._sighted], float)
        rate, chances = self._rate(found, is_chance=True)
        errors = (found - chances) / np.sqrt(chances * (1 - chances)).clip(min=0.3)
        variances = variance_components(
            errors[:, None],
            [one.occasion for one in self._sighted],
            np.array([one.model for one in self._sighted]),
        )
        # Yes-or-no outcomes correlate less than the normal variables that decide them.
        lasting = variances[:-1].sum() / variances.sum()
        latent = np.sin(np.pi / 2 * lasting)
        return rate, np.r_[variances[:-1] / variances.sum() * latent / lasting, 1 - latent]

    def _jitters(self, wholes: Sequence[_Box]) -> Floats:
        rows = []
        for box, true in ((one.box, one.on.glimpse) for one in wholes):
            if not true.cut_off:
                sides = np.tile(true.box[2:] - true.box[:2], 2)
                rows.append([true.size_px, *((box - true.box) / sides)])
        return np.array(sorted(self._rng.permutation(rows)[:_JITTERS_KEPT].tolist()))

    def _parts(self, signals: Floats) -> Parts:
        rate, _ = self._rate(np.array([one.parts for one in self._sighted], float), False)
        parts = [one for one in self._boxes if one.kind == PART]
        readings, hosts = self._readings(parts), np.array([one.on.model for one in parts])
        centred = signals[hosts] - signals[hosts].mean(axis=0)
        host_share = float(np.sum(readings * centred) / np.sum(centred**2))
        readings -= host_share * signals[hosts]
        # A model keeps more of its parts the more of them show at once.
        shares = np.exp(rate.offsets) * np.isin(np.arange(len(signals)), hosts)
        room = np.maximum(_PARTS_KEPT * shares / shares.sum(), _LEAST_PARTS_OF_A_MODEL).astype(int)
        kept = np.concatenate(
            [self._rng.permutation(np.flatnonzero(hosts == row))[:n] for row, n in enumerate(room)]
        )
        places, sizes_m, views = map(np.array, zip(*(_placed(parts[i]) for i in kept), strict=True))
        return Parts(
            hosts[kept], places, sizes_m, views, _rounded(readings[kept]), host_share, rate
        )

    def _clutter(self) -> Clutter:
        clutter = [one for one in self._boxes if one.kind == CLUTTER]
        kept = [clutter[row] for row in self._rng.permutation(len(clutter))[:_CLUTTER_KEPT]]
        centres, sizes_m = map(np.array, zip(*(_in_world(one, -1) for one in kept), strict=True))
        return Clutter(
            centres[:, 2], sizes_m, _rounded(self._readings(kept)), rate=1.0
        )  # to be matched

    def _vista(self, signals: Floats) -> Response:
        mixtures = [
            mixture(
                signals[[one.model for one in vista.sighted]],
                np.array([one.glimpse.size_px for one in vista.sighted]),
            )
            for vista in self._vistas
        ]
        sample = Sample(
            np.array([vista.embedding for vista in self._vistas]) @ self._checker_axes,
            np.ones((len(mixtures), 1)),
            np.zeros(len(mixtures), int),
            [vista.occasion for vista in self._vistas],
        )
        return fit_response(sample, np.array(mixtures)[:, None])[0]

    def _photos(
        self,
        of_detector: Floats,
        of_checker: Floats,
        detector: Response,
        crop: Response,
        mapping: Floats,
    ) -> Photos:
        rows, readings, crops = zip(*self._pictured(), strict=True)
        readings, crops, rows = np.array(readings), np.array(crops), list(rows)
        first = _photo_qualities(readings, of_detector[rows], detector)
        crops -= crop.coupling * first.errors @ mapping
        second = _photo_qualities(crops, of_checker[rows], crop)
        qualities = [first.strengths, second.strengths, first.scales, second.scales]
        surroundings = np.array(list(self._surroundings(of_detector, detector.base)))
        return Photos(np.r_[first.base, second.base], np.stack(qualities, axis=1), surroundings)

    def _surroundings(self, signals: Floats, base: Floats) -> Iterator[Floats]:
        for house in self._houses:
            objects = house.tour.objects
            for index, pictured in house.photos.items():
                near = [
                    self._ids.index(one.model_id) for one in neighbours(objects[index], objects)
                ]
                directions = np.array([typical_direction(signals[[row]], base) for row in near])
                rows = np.zeros((_MOST_SURROUNDINGS, 3))
                for row, (embedding, score) in zip(rows, pictured.surroundings, strict=False):
                    cosines = directions @ unit(embedding @ self._detector_axes)
                    row[:] = score, cosines.argmax(), cosines.max()
                yield rows

    def _pictured(self) -> Iterator[tuple[int, Floats, Floats]]:
        for house in self._houses:
            for index, (looks, gain, *_) in house.photos.items():
                yield (
                    self._ids.index(house.tour.objects[index].model_id),
                    np.r_[looks.detector @ self._detector_axes, SCALAR_WEIGHT * np.log(gain), 0],
                    looks.checker @ self._checker_axes,
                )


class _Qualities(NamedTuple):
    base: Floats
    strengths: Floats
    scales: Floats
    errors: Floats


def _photo_qualities(values: Floats, signals: Floats, response: Response) -> _Qualities:
    base = np.mean(values - signals, axis=0)
    strengths = np.einsum("nd,nd->n", values - base, signals) / np.square(signals).sum(axis=1)
    errors = values - base - strengths[:, None] * signals
    noise = response.noise
    usual = np.sqrt(np.square(noise.directions).sum() + np.square(noise.floor).sum())
    return _Qualities(base, strengths, np.linalg.norm(errors, axis=1) / usual, errors)


def _sample(boxes: Sequence[_Box], values: Floats, followed: Floats | None = None) -> Sample:
    conditions = [
        one.on.glimpse.conditions if one.kind == WHOLE else conditions_of(one.box) for one in boxes
    ]
    models = np.array([one.on.model if one.on else -1 for one in boxes])
    return Sample(values, np.array(conditions), models, [one.occasion for one in boxes], followed)


def _placed(part: _Box) -> tuple[Floats, Floats, tuple[float, float]]:
    """Where a part is on its host, how large, and how the host was seen."""
    glimpse, thing = part.on.glimpse, part.on.thing
    centre, size_m = _in_world(part, glimpse.object_index)
    place = np.linalg.solve(frame_of(thing), centre - thing.box.center)
    return place, size_m, (np.log(glimpse.size_px), glimpse.bearing_rad)


def _in_world(box: _Box, owner: int) -> tuple[Floats, Floats]:
    """A box's centre, and its width and height, at the depth of what it is on."""
    shot, lens, window = box.shot, box.shot.lens, box.shot.window(box.box)
    own = shot.object_index == owner
    depths_m = shot.depth_m[window][own[window]] if own[window].any() else shot.depth_m[own]
    depth_m = np.nanmedian(depths_m.clip(max=_FARTHEST_M))
    corners = (box.box.reshape(2, 2) - 0.5) * (lens.width / lens.fx, lens.height / lens.fy)
    centre = shot.world_from_camera @ np.r_[corners.mean(axis=0) * depth_m, depth_m, 1]
    return centre[:3], np.ptp(corners, axis=0) * depth_m


def _linear_map(inputs: Floats, outputs: Floats, leads: Floats) -> tuple[Floats, Floats]:
    """Ridge regression, and its image of each of `leads` when fitted without that row."""

    def fitted(rows: Ints) -> Floats:
        centred = inputs[rows] - inputs[rows].mean(axis=0)
        ridge = _MAP_RIDGE * np.eye(inputs.shape[1])
        return np.linalg.solve(centred.T @ centred + ridge, centred.T @ outputs[rows])

    everything, images = np.arange(len(inputs)), np.empty_like(outputs)
    mapping, middle = fitted(everything), leads.mean(axis=0)
    for fold in np.array_split(everything, _FOLDS):
        others = np.setdiff1d(everything, fold)
        images[fold] = (leads[fold] - middle) @ fitted(others) + middle @ mapping
    return mapping, images


def _axes(texts: Floats, pictures: Sequence[Floats], count: int) -> Floats:
    """The directions that keep most of both words and pictures, as columns."""
    scatter = sum(rows.T @ rows / len(rows) for rows in (texts, np.array(pictures)))
    return np.linalg.eigh(scatter.astype(float))[1][:, : -count - 1 : -1]


def _texts_of(model: Label | Model) -> tuple[str, str]:
    return model.category, f"{model.look} {model.category}".strip()


def _rounded(values: Floats) -> Floats:
    return np.round(values / _STEP) * _STEP + 0.0  # without negative zeros
