"""Settings of the 2D face embedding, and of the `embedding_svm` method."""

from typing import Literal

from pydantic import Field

from face3d.settings import Settings

Network = Literal["dlib", "facenet", "sface", "arcface"]


class EmbeddingSettings(Settings):
    network: Network = Field("dlib", description="The kind of face embedding network.")
    file: str = Field(
        "", description="The network's ONNX file. dlib needs none, nor does a fetched sface."
    )
    raw_pixels: bool = Field(
        False, description="The facenet or arcface file scales its input itself, from 0-255."
    )
    detector: Literal["dlib", "mtcnn"] = Field(
        "dlib", description="The 2D face detector of every method but fused."
    )
    floor: float = Field(
        0.6, ge=0.0, lt=1.0, description="Confidence of the SVM below which a face is unknown."
    )
