"""The `[bench]` section of cutline.toml."""

from pydantic import BaseModel, ConfigDict, Field


class BenchSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    models: tuple[str, ...] = Field(
        default=(), description="Annotation: the models to run. Default: the quick ones."
    )
    vocabularies: tuple[str, ...] = Field(
        default=(), description="Annotation: the vocabularies to score. Default: those of the release."
    )
    categories: str | None = Field(
        default=None, description="A table of words and their categories, which overrides Cutline's."
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="Of held-out photos and of the models.")
    pool_seed: int = Field(default=0, ge=0, lt=2**32, description="Of the pool of photos for retrieval.")
    seeds: int = Field(default=3, ge=1, le=100, description="Runs of a model that declares itself random.")
    with_article: bool = Field(default=False, description="Captioning: show models each photo's article too.")
    prompt: str | None = Field(
        default=None, description="Captioning: what a model is asked. {article} stands for the article."
    )
    endpoint: str | None = Field(
        default=None, description="Captioning: the address of an OpenAI-compatible server of the models."
    )
    concurrency: int = Field(default=8, ge=1, le=256, description="Captioning: requests at a time.")
    limit: int | None = Field(default=None, ge=2, description="Captioning: the size of a seeded sample.")
