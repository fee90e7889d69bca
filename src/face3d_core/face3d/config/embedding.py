"""Settings of the 2D face embedding, and of the `embedding_svm` method."""

from typing import Literal

from pydantic import Field

from face3d.config.settings import Settings

Network = Literal["mbf", "mfn", "dlib", "facenet", "sface", "arcface"]


class EmbeddingSettings(Settings):
    network: Literal["auto", Network] = Field(
        "auto", description="The face embedding network. auto is mbf for fused, and else dlib."
    )
    file: str = Field("", description="The network's file. One that was fetched needs none.")
    table: str = Field(
        "", description="The score table that fused needs for a facenet, sface or arcface file."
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
