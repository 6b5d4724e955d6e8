"""`make test-yolo`. The networks are ultralytics' own, with random weights."""

import importlib.util
import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from skimage import data

from covey.core.errors import InputError
from covey.core.goals import Goal, encode_jpeg
from covey.models.detectors import choose_detector
from covey.models.detectors.yolo import clip_tokens, keep_ultralytics_offline
from covey.models.fetch import missing_models, prepare_models
from covey.perception.jobs import Detect, ReadGoals
from covey.perception.worker import Worker

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("ultralytics") is None, reason="it runs under `make test-yolo`"
)

IMAGES = {"wide": data.astronaut()[:300], "tall": data.astronaut()[:, :333]}
ASKED = ["chair", "dining table", "person"]
NETWORKS = ["yolov8n-worldv2", "yolov8n-world", "yoloe-11n", "yoloe-11n-seg", "yoloe-26n-seg"]


class BagOfTokens(torch.nn.Module):
    """Stands for MobileCLIP: token numbers in, an embedding out."""

    def __init__(self):
        super().__init__()
        self.table = torch.nn.EmbeddingBag(49408, 512, mode="sum", padding_idx=0)

    def forward(self, tokens):
        return self.table(tokens)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Checkpoints, with their text encoders beside them."""
    import transformers

    prepare_models()
    keep_ultralytics_offline()
    folder = tmp_path_factory.mktemp("yolo")
    torch.manual_seed(0)
    for name in NETWORKS:
        torch.save({"model": _lively(name), "train_args": {}}, folder / f"{name}.pt")
    mobileclip = torch.jit.trace(BagOfTokens(), clip_tokens(ASKED))
    for name in ("mobileclip_blt.ts", "mobileclip2_b.ts"):
        mobileclip.save(folder / name)
    small = {"num_hidden_layers": 1, "hidden_size": 16, "num_attention_heads": 2}
    config = transformers.CLIPConfig(text_config=small, vision_config=small)
    transformers.CLIPModel(config).save_pretrained(folder / "clip-vit-base-patch32")
    return folder


def _lively(name):
    """A fresh network gives one output everywhere, until its batch norms have seen a picture."""
    from ultralytics.nn import tasks

    kind = tasks.YOLOESegModel if "seg" in name else tasks.YOLOEModel
    network = (tasks.WorldModel if "world" in name else kind)(f"{name}.yaml", verbose=False)
    network.task = "segment" if "seg" in name else "detect"
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    for contrast in network.model[-1].cv4:
        contrast.bias.data.fill_(-3.0)
    picture = torch.from_numpy(data.astronaut()).permute(2, 0, 1)[None] / 255
    with torch.no_grad():
        network.train().predict(picture)
    return network.eval()


def by_the_library(weights, detector, image):
    import ultralytics

    model = ultralytics.YOLO(weights)
    with torch.no_grad():
        texts = detector._embedded(ASKED)[None].clone()
        if "world" in weights.name:
            model.model.txt_feats, model.model.model[-1].nc = texts, len(ASKED)
            model.model.names = dict(enumerate(ASKED))
        else:
            model.set_classes(ASKED, model.model.model[-1].get_tpe(texts))
    options = {"conf": 1e-4, "iou": 0.6, "max_det": 5, "agnostic_nms": True, "retina_masks": True}
    return model.predict(np.ascontiguousarray(image[..., ::-1]), device="cpu", **options)[0]


@pytest.mark.parametrize("shape", IMAGES)
@pytest.mark.parametrize("name", NETWORKS)
def test_the_best_boxes_and_masks_are_those_of_the_library_s_predictor(folder, name, shape):
    weights, image = folder / f"{name}.pt", IMAGES[shape]
    detector = choose_detector(str(weights)).load("cpu", 1)
    found, expected = detector.detect(image, ASKED), by_the_library(weights, detector, image)
    assert len(expected) >= 3
    assert (found.masks is not None) == ("seg" in name)
    for place, box in enumerate(expected.boxes):
        row = abs(found.boxes_px - box.xyxy.numpy()).sum(axis=1).argmin()
        assert found.boxes_px[row] == pytest.approx(box.xyxy[0].numpy(), abs=0.5)
        assert found.scores[row].max() == pytest.approx(box.conf.item(), abs=2e-3)
        assert found.scores[row].argmax() == box.cls.item()
        if found.masks is not None:
            mask = expected.masks.data[place].numpy() > 0
            assert (found.masks[row] != mask).sum() < 0.02 * mask.sum()


def test_words_are_tokenised_as_in_clip_s_own_example():
    tokens = clip_tokens(["a diagram", "A dog", "cat " * 99])
    assert tokens.shape == (3, 77)
    assert tokens[:2, :5].tolist() == [[49406, 320, 22697, 49407, 0], [49406, 320, 1929, 49407, 0]]
    assert tokens[2, -1] == 49407


@pytest.mark.parametrize("name", ["yolov8n-worldv2", "yoloe-11n-seg"])
def test_a_worker_reads_every_kind_of_goal_and_detects(folder, name):
    worker = Worker(1, "cpu", str(folder / f"{name}.pt"))
    goals = [
        Goal("g0", "category", "canoe"),
        Goal("g1", "description", "the red chair by the table"),
    ]
    goals += [Goal("g2", "photo", "photo.jpg", encode_jpeg(IMAGES["tall"], 512))]
    queries = worker.run(ReadGoals(0, tuple(goals))).queries
    detections = worker.run(Detect(1, IMAGES["wide"], queries)).detections
    assert len(queries) == 3
    assert {one.model for one in detections} == {query.detector for query in queries}
    assert {one.mask is not None for one in detections} == {"seg" in name}


def test_a_network_with_fixed_classes_is_refused(folder, tmp_path):
    from ultralytics.nn.tasks import DetectionModel

    weights = tmp_path / "my-world.pt"
    torch.save({"model": DetectionModel("yolo11n.yaml", verbose=False)}, weights)
    with pytest.raises(InputError, match="fixed list of classes"):
        choose_detector(str(weights)).load("cpu", 1)


def test_the_short_names_need_their_weights_and_text_encoders(folder, monkeypatch, tmp_path):
    assert missing_models(str(folder / "yoloe-11n.pt")) == []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert missing_models("yoloe")[-2:] == ["yoloe-11s-seg.pt", "mobileclip_blt.ts"]
    assert missing_models("yolo-world")[-2:] == [
        "yolov8s-worldv2.pt",
        "openai/clip-vit-base-patch32",
    ]


WATCHED = """
import json, sys
import numpy as np
seen = []
def watch(event, arguments):
    installs = event == "subprocess.Popen" and "install" in str(arguments[1])
    if installs or event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        seen.append(event)
        raise OSError("refused by the test")
sys.addaudithook(watch)
from covey.models.detectors import choose_detector
for weights in sys.argv[1:]:
    choose_detector(weights).load("cpu", 1).detect(np.zeros((48, 64, 3), np.uint8), ["cup"])
from ultralytics.utils import AUTOINSTALL, SETTINGS
print(json.dumps([seen, AUTOINSTALL, SETTINGS["sync"], "clip" in sys.modules]))
"""


def test_it_opens_no_connection_and_installs_nothing(folder, monkeypatch):
    for name in ("YOLO_OFFLINE", "YOLO_AUTOINSTALL", "YOLO_CONFIG_DIR", "YOLO_VERBOSE"):
        monkeypatch.delenv(name)
    weights = [folder / "yolov8n-worldv2.pt", folder / "yoloe-11n-seg.pt"]
    run = subprocess.run([sys.executable, "-c", WATCHED, *weights], capture_output=True, text=True)
    assert json.loads(run.stdout) == [[], False, False, False], run.stderr
