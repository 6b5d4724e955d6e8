import numpy as np
import pytest
from PIL import Image as Pillow
from scipy.special import expit
from skimage import data

from covey.core.errors import InputError
from covey.models.catalogue import CHECKER, DETECTOR
from covey.models.fetch import prepare_models
from covey.models.hub import download
from covey.models.runtime import _load_tokenizer, choose_device, embed_texts
from covey.models.vision import Checker, Detector
from covey.models.vocabulary import NAMES, WORDS, load_phrases

ASTRONAUT = data.astronaut()


@pytest.fixture(scope="module")
def vocabulary():
    prepare_models()
    return load_phrases().rows(slice(len(WORDS)))


@pytest.fixture(scope="module")
def detector(vocabulary):
    return Detector("cpu", threads=1)


def best_person(proposals, vocabulary):
    scores = expit(proposals.logits(vocabulary.detector)[:, WORDS.index("person")])
    return proposals.boxes_px[scores.argmax()], scores.max()


def test_no_name_stands_for_two_things():
    names = [name for group in NAMES for name in group]
    assert len(names) == len(set(names))


def test_an_unknown_device_is_refused_with_the_nearest_name():
    with pytest.raises(InputError, match="Did you mean 'cuda'"):
        choose_device("cudaa")


@pytest.mark.models
def test_the_int8_detector_agrees_with_torch(detector, vocabulary):
    exact = Detector("torch-cpu", threads=1).propose(ASTRONAUT, skip_plain=True)
    box, score = best_person(detector.propose(ASTRONAUT, skip_plain=True), vocabulary)
    exact_box, exact_score = best_person(exact, vocabulary)
    assert box == pytest.approx(exact_box, abs=10)
    assert score == pytest.approx(exact_score, abs=0.08)


@pytest.mark.models
def test_the_int8_checker_agrees_with_torch(vocabulary):
    embedding = Checker("cpu", threads=1).embed(ASTRONAUT)
    assert embedding @ Checker("torch-cpu", threads=1).embed(ASTRONAUT) > 0.97
    assert WORDS[np.argmax(vocabulary.checker @ embedding)] == "person"


@pytest.mark.models
def test_the_exported_detector_scores_words_as_transformers_does(vocabulary):
    import torch
    from transformers import CLIPTokenizer, OwlViTForObjectDetection
    from transformers.utils.constants import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

    image = np.array(Pillow.fromarray(ASTRONAUT).resize(DETECTOR.input_px))
    pixels = torch.tensor((image / 255 - OPENAI_CLIP_MEAN) / OPENAI_CLIP_STD).float()
    text = CLIPTokenizer.from_pretrained(download(DETECTOR))(
        [DETECTOR.prompt.format("flag")], return_tensors="pt"
    )
    with torch.inference_mode():
        published = OwlViTForObjectDetection.from_pretrained(download(DETECTOR))(
            **text, pixel_values=pixels.permute(2, 0, 1)[None], interpolate_pos_encoding=True
        )
    word = np.stack(list(embed_texts(DETECTOR, ["flag"], threads=1)))
    ours = Detector("torch-cpu", threads=1).propose(image).logits(word)
    assert ours == pytest.approx(published.logits[0].numpy(), abs=0.15)


@pytest.mark.models
@pytest.mark.parametrize("size_px", [(1280, 720), (240, 320)])
def test_boxes_are_in_the_pixels_of_an_image_of_any_size(detector, vocabulary, size_px):
    stretched = np.asarray(Pillow.fromarray(ASTRONAUT).resize(size_px))
    box, _ = best_person(detector.propose(stretched), vocabulary)
    assert box / np.tile(size_px, 2) == pytest.approx([0.03, 0.03, 0.72, 1.0], abs=0.08)


@pytest.mark.models
def test_any_words_can_be_embedded(vocabulary):
    texts = ["couch", "Stuhl 椅子 🪑", "very " * 100]
    couch, *others = embed_texts(CHECKER, texts, threads=1)
    assert WORDS[np.argmax(vocabulary.checker @ couch)] == "sofa"
    assert np.linalg.norm(others, axis=1) == pytest.approx(1, abs=1e-3)


@pytest.mark.models
def test_the_checker_gets_the_tokens_that_its_published_tokenizer_gives(vocabulary):
    tokens_of = _load_tokenizer(CHECKER)
    assert (
        tokens_of("a photo of a café chair.")
        == [235250, 2686, 576, 476, 18688, 9205, 235265, 1] + [0] * 56
    )
    assert tokens_of("very " * 100)[-2:] == [1508, 1]
