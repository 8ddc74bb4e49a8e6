"""The names of the benchmark's tasks, for settings and options that must not import the benchmark."""

from typing import Literal, get_args

TaskName = Literal["annotation", "retrieval", "captioning"]
TASK_NAMES: tuple[TaskName, ...] = get_args(TaskName)
