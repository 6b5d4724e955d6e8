"""The adapters, against what transformers' own processors make of the same models."""

import shutil

import numpy as np
import pytest
import torch
from skimage import data
from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

from covey.core.errors import CoveyError, InputError
from covey.models import runtime
from covey.models.detectors import choose_detector
from covey.models.detectors.grounding_dino import captions
from covey.models.vocabulary import WORDS
from tests.models.tiny import retype, save_grounding_dino, save_owl

IMAGES = {"wide": data.astronaut()[:120, :200], "tall": data.astronaut()[:210, :90]}
ASKED = ["chair", "dining table", "armchair"]


def load(folder):
    return choose_detector(str(folder)).load("cpu", 1)


def by_the_library(folder, image, text):
    processor = AutoProcessor.from_pretrained(folder)
    inputs = processor(images=image, text=[text], return_tensors="pt")
    with torch.no_grad():
        outputs = AutoModelForZeroShotObjectDetection.from_pretrained(folder)(**inputs)
    [result] = processor.post_process_grounded_object_detection(
        outputs, threshold=-1, target_sizes=[image.shape[:2]]
    )
    return result["boxes"].numpy(), outputs.logits[0].sigmoid().numpy()


@pytest.fixture(scope="module")
def dino(tmp_path_factory):
    return save_grounding_dino(tmp_path_factory.mktemp("dino"))


@pytest.mark.parametrize("shape", IMAGES)
@pytest.mark.parametrize("family", ["Owlv2", "OwlViT"])
def test_owl_gives_the_library_s_boxes_and_scores(tmp_path, family, shape):
    folder = save_owl(tmp_path, family)
    detector = load(folder)
    detector.detect(IMAGES[shape], ASKED[::-1][:2])  # so that some words have been read already
    found = detector.detect(IMAGES[shape], ASKED)
    boxes_px, scores = by_the_library(folder, IMAGES[shape], [f"a photo of a {w}" for w in ASKED])
    assert np.ptp(scores, axis=1).max() > 0.01
    assert found.boxes_px == pytest.approx(boxes_px, abs=1e-3)
    assert found.scores == pytest.approx(scores, abs=1e-5)


def test_owl_cuts_a_long_phrase_short(tmp_path):
    found = load(save_owl(tmp_path)).detect(IMAGES["wide"], ["very " * 99 + "long chair"])
    assert np.isfinite(found.scores).all()


@pytest.mark.parametrize("shape", IMAGES)
def test_grounding_dino_gives_the_library_s_boxes_and_each_phrase_its_tokens(dino, shape):
    found = load(dino).detect(IMAGES[shape], ASKED)
    boxes_px, by_token = by_the_library(dino, IMAGES[shape], ASKED)
    # [CLS] chair . dining table . arm ##chair . [SEP]
    by_word = np.stack([by_token[:, tokens].mean(axis=1) for tokens in ([1], [3, 4], [6, 7])], 1)
    assert np.ptp(by_word, axis=1).max() > 0.01
    assert found.boxes_px == pytest.approx(boxes_px, abs=1e-3)
    assert found.scores == pytest.approx(by_word, abs=1e-5)


def test_grounding_dino_is_asked_every_word_although_they_do_not_fit_one_caption(dino):
    tokenizer = AutoProcessor.from_pretrained(dino).tokenizer
    made = captions(tokenizer, WORDS, 256)
    assert len(made) == 2
    assert all(len(caption.token_ids) <= 256 for caption in made)
    read_back = [tokenizer.decode(ids[span]) for ids, spans in made for span in spans.values()]
    assert read_back == list(WORDS)
    assert (load(dino).detect(IMAGES["wide"], WORDS).scores.max(axis=0) > 0).all()


def test_a_full_stop_in_a_phrase_does_not_split_it(dino):
    tokenizer = AutoProcessor.from_pretrained(dino).tokenizer
    [(token_ids, spans)] = captions(tokenizer, ("dining. table?", "...", "cup"), 256)
    assert tokenizer.decode(token_ids).replace(" .", ".") == "[CLS] dining table. cup. [SEP]"
    assert list(spans) == [0, 2]


def test_a_detector_is_named_by_its_weights_and_not_by_its_folder(tmp_path):
    one, other = save_owl(tmp_path / "a" / "model"), save_owl(tmp_path / "b" / "model", seed=1)
    copy = shutil.copytree(one, tmp_path / "copy")
    assert load(one).name == load(copy).name != load(other).name


def test_damaged_weights_and_other_kinds_of_model_are_explained(tmp_path):
    folder = save_owl(tmp_path)
    retype(folder, "owlvit")
    with pytest.raises(InputError, match="lack owlvit"):
        load(folder)
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(CoveyError, match=r"cannot be loaded .* files are whole"):
        load(folder)
    retype(folder, "detr")
    with pytest.raises(InputError, match="is a 'detr' model, and covey runs"):
        load(folder)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("owlv3", "Did you mean 'owlv2'"),
        ("", "no detector called ''"),
        ("/no/such/folder", "is not a folder"),
        ("./yoloe-absent.pt", "does not exist"),
        ("yolo11n.pt", "does not take words"),
        ("yoloe-11s-seg-pf.pt", "does not take words"),
        ("no_such_module:Detector", "cannot be imported"),
        ("math:tau", "is not a class"),
        ("builtins:slice", "Derive it from"),
    ],
)
def test_a_wrong_detector_is_refused_with_the_remedy(given, said):
    with pytest.raises(InputError, match=said):
        load(given)


def test_yolo_without_its_extra_names_the_extra(monkeypatch):
    monkeypatch.setattr("covey.core.extras.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"AGPL.*\[yolo\]"):
        choose_detector("yoloe")


@pytest.mark.parametrize(
    ("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_best_device_that_torch_reports_is_chosen(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(runtime, "_has_cuda", lambda: cuda)
    monkeypatch.setattr(runtime, "_has_mps", lambda: mps)
    assert runtime.choose_device("auto") == chosen
