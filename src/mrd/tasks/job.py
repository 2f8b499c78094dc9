"""The documented place of what a task is handed and hands back."""

from mrd.training.job import Job as Job
from mrd.training.job import Outcome as Outcome
from mrd.training.job import Task as Task
