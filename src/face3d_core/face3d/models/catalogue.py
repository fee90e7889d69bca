"""Other people's trained models: which there are, and where they are looked for."""

import hashlib
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_data_path

from face3d.errors import Face3dError

MBF, MFN = "human_face_feat_mbf_s8_v1.espdl", "human_face_feat_mfn_s8_v1.espdl"
DLIB_EMBEDDING = "dlib_face_recognition_resnet_model_v1.dat"
DLIB_LANDMARKS = "shape_predictor_5_face_landmarks.dat"
SFACE = "face_recognition_sface_2021dec.onnx"
MTCNN = ("pnet.pt", "rnet.pt", "onet.pt")
YUNET = "face_detection_yunet_2023mar.onnx"
HAAR_FRONTAL, HAAR_PROFILE = "haarcascade_frontalface_alt.xml", "haarcascade_profileface.xml"
HEAD_MODEL = "ict_facekit.npz"
VGG16, RESNET50 = "vgg16.tv_in1k.safetensors", "resnet50.a1_in1k.safetensors"


@dataclass(frozen=True)
class Model:
    name: str
    group: str  # what `face3d models fetch` calls it
    url: str
    size: int  # this and the checksum are the file's once it is unpacked
    sha256: str
    twin: "Model | None" = None  # another file that serves as well, and is never fetched


_ESP = (
    "https://github.com/espressif/esp-dl/raw/12c0616de145b704e1149c474b9a1e852e631d67"
    "/models/human_face_recognition/models/p4"
)
_DLIB = "https://github.com/davisking/dlib-models/raw/fd81b6308a6a73d4ce08859eb2f4b628a21e27a2"
_MTCNN = "https://github.com/timesler/facenet-pytorch/raw/787da06156087cd6b616fe6608213722bddc30cd"
_HAAR = "https://raw.githubusercontent.com/opencv/opencv/4.11.0/data/haarcascades"
_ICT = "https://raw.githubusercontent.com/ICT-VGL/ICT-FaceKit"
_ICT_COMMIT = "da5f95a607f5e6b37755b38d3385d7f2853732e5"
_TIMM = "https://huggingface.co/timm"
CATALOGUE = (
    Model(
        MBF,
        "mbf",
        f"{_ESP}/{MBF}",
        3_522_832,
        "0cd2629f7111b821f419531d0d3ff33d81018391fa57039acd1022a4531cfd48",
    ),
    Model(
        MFN,
        "mfn",
        f"{_ESP}/{MFN}",
        1_295_200,
        "a90cbb14ddc731921931751581df9e5dfa32354435e5daf7cfb4a5dd47058945",
    ),
    Model(
        DLIB_EMBEDDING,
        "dlib",
        f"{_DLIB}/{DLIB_EMBEDDING}.bz2",
        22_466_066,
        "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
    ),
    Model(
        DLIB_LANDMARKS,
        "dlib",
        f"{_DLIB}/{DLIB_LANDMARKS}.bz2",
        9_150_489,
        "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888",
    ),
    Model(
        "pnet.pt",
        "mtcnn",
        f"{_MTCNN}/data/pnet.pt",
        28_570,
        "a2a71925e0b9996a42f63e47efc1ca19043e69558b5c523b978d611dfae49c8f",
    ),
    Model(
        "rnet.pt",
        "mtcnn",
        f"{_MTCNN}/data/rnet.pt",
        403_147,
        "bbb937de72efc9ef83b186c49f5f558467a1d7e3453a8ece0d71a886633f6a86",
    ),
    Model(
        "onet.pt",
        "mtcnn",
        f"{_MTCNN}/data/onet.pt",
        1_559_269,
        "165bfbe42940416ccfb977545cf0e976d5bf321f67083ae2aaaa5c764280118d",
    ),
    Model(
        SFACE,
        "sface",
        f"https://huggingface.co/opencv/face_recognition_sface/resolve/main/{SFACE}",
        38_696_353,
        "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    ),
    Model(
        YUNET,
        "photos",
        f"https://huggingface.co/opencv/face_detection_yunet/resolve/main/{YUNET}",
        232_589,
        "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
        twin=Model(
            "yunet_n_dynamic.onnx",
            "photos",
            "https://github.com/ShiqiYu/libfacedetection.train",
            322_906,
            "104ee26c71d5c270ce79a6b3dced91c91013260d29a6bf18f9296c5b8c4c2b12",
        ),
    ),
    # Made from the many files in that folder, which have fingerprints of their own.
    Model(HEAD_MODEL, "photos", f"{_ICT}/{_ICT_COMMIT}/FaceXModel", 0, ""),
    Model(
        HAAR_FRONTAL,
        "haar",
        f"{_HAAR}/{HAAR_FRONTAL}",
        676_709,
        "6281df13459cc218ff047d02b2ae3859b12ff14a93ffe8952f7b33fad7b9697b",
    ),
    Model(
        HAAR_PROFILE,
        "haar",
        f"{_HAAR}/{HAAR_PROFILE}",
        828_514,
        "b39a4a3be45539db146a7fc1d3e761a292c196eb88421185e6a615b3055e612d",
    ),
    Model(
        VGG16,
        "vgg16",
        f"{_TIMM}/vgg16.tv_in1k/resolve/b8d8aa2dd860af9233c8c67385a8097fd6c35d3f/model.safetensors",
        553_432_986,
        "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    ),
    Model(
        RESNET50,
        "resnet50",
        f"{_TIMM}/resnet50.a1_in1k/resolve/767268603ca0cb0bfe326fa87277f19c419566ef"
        "/model.safetensors",
        102_469_840,
        "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    ),
)

# Packages that hold copies, and the folder in each. They are never imported.
_PACKAGES = {"face_recognition_models": "models", "facenet_pytorch": "data", "cv2": "data"}


def models_folder() -> Path:
    """Where models are fetched to, and looked for first."""
    named = os.environ.get("FACE3D_MODELS")
    return Path(named).expanduser() if named else user_data_path("face3d") / "models"


def find_model(name: str) -> Path | None:
    """The model file called `name`. When FACE3D_MODELS is set, no other folder is searched."""
    names = [name, *(model.twin.name for model in CATALOGUE if model.name == name and model.twin)]
    paths = (folder / each for folder in _folders() for each in names)
    return next((path for path in paths if path.is_file()), None)


def require_model(name: str) -> Path:
    """As `find_model`, for a model that the user's choice of method cannot do without."""
    path = find_model(name)
    if path is None:
        group = next(model.group for model in CATALOGUE if model.name == name)
        raise Face3dError(f"{name} is not in {models_folder()}: run `face3d models fetch {group}`")
    return path


def is_intact(model: Model, path: Path) -> bool:
    """Of a model that is one file from its maker."""
    if not path.is_file():
        return False
    for each in (model, model.twin):
        if each and path.stat().st_size == each.size:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == each.sha256
    return False


def _folders() -> Iterator[Path]:
    yield models_folder()
    if os.environ.get("FACE3D_MODELS"):
        return
    yield Path(sys.prefix) / "share" / "face3d" / "models"
    for package, folder in _PACKAGES.items():
        spec = find_spec(package)
        if spec is not None and spec.origin is not None:
            yield Path(spec.origin).parent / folder
