from mrd.tasks.toy.task import Transformation as Transformation
