from mrd.tasks.gan.task import ImageGeneration as ImageGeneration
